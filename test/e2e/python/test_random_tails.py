"""Random chains of ops on a tile with a tail fault exactly when NumPy stores an undefined lane.

NumPy marks those lanes with NaN. The sizes and offsets are scalars, so one compiled chain meets
many tails.
"""

import random

import numpy as np
import pytest
import tilewright as tw

SIDE = 8
SHAPE = [SIDE, SIDE]
COLUMN = np.arange(SIDE)
ROW = COLUMN[:, None]


def columns():
    return tw.arange(SIDE)


def rows():
    return tw.arange(SIDE)[:, None]


def window(x, row, column):
    padded = np.pad(x, (SIDE, 2 * SIDE), constant_values=np.nan)
    return padded[SIDE + row :, SIDE + column :][:SIDE, :SIDE]


def counted_softmax(x, count):
    weights = np.where(count > COLUMN, np.exp(x), 0)
    return np.where(count > COLUMN, weights / weights.sum(1, keepdims=True), 0)


@tw.jit
def rotated(x, turns):
    a, b = x, tw.zeros(SHAPE, tw.float32)
    for _ in range(turns):
        a, b = b, tw.maximum(a.T, b)
    return b


def rotated_in_numpy(x, turns):
    a, b = x, np.zeros(SHAPE)
    for _ in range(turns):
        a, b = b, np.maximum(a.T, b)
    return b


@tw.jit
def flipped_if(x, k):
    if k > 4:
        x = x[::-1]
    return x


# Each step, in a kernel and in NumPy, of the tile so far, the loaded tile and a scalar.
STEPS = [
    (lambda x, t, k: tw.maximum(x, t), lambda x, t, k: np.maximum(x, t)),
    (lambda x, t, k: x.T, lambda x, t, k: x.T),
    (lambda x, t, k: x[:, ::-1], lambda x, t, k: x[:, ::-1]),
    (lambda x, t, k: x[1], lambda x, t, k: x[1]),
    (lambda x, t, k: x.max(0), lambda x, t, k: x.max(0)),
    (lambda x, t, k: x.min(1, keep_dims=True), lambda x, t, k: x.min(1, keepdims=True)),
    (lambda x, t, k: x.cumsum(0) / SIDE, lambda x, t, k: x.cumsum(0) / SIDE),
    (lambda x, t, k: x[::-1].cumsum(0) / SIDE, lambda x, t, k: x[::-1].cumsum(0) / SIDE),
    (lambda x, t, k: tw.where(columns() < k, x, 0), lambda x, t, k: np.where(k > COLUMN, x, 0)),
    (lambda x, t, k: tw.where(rows() >= k, 1, x), lambda x, t, k: np.where(k <= ROW, 1, x)),
    (
        lambda x, t, k: tw.where(~(columns() + 1 > k) & (rows() < k), x, 0),
        lambda x, t, k: np.where((k > COLUMN) & (k > ROW), x, 0),
    ),
    (
        lambda x, t, k: tw.where((columns() * 2 < k) | (rows() == k), x, t),
        lambda x, t, k: np.where((k > COLUMN * 2) | (k == ROW), x, t),
    ),
    (
        lambda x, t, k: tw.where(columns() <= rows() - k, 0, x),
        lambda x, t, k: np.where(ROW - k >= COLUMN, 0, x),
    ),
    (lambda x, t, k: tw.copy(x, [0, k - 7], SHAPE), lambda x, t, k: window(x, 0, k - 7)),
    (lambda x, t, k: tw.softmax(x, count=k), lambda x, t, k: counted_softmax(x, k)),
    (
        lambda x, t, k: tw.concat(x[:, ::2], t[:, :4], axis=1),
        lambda x, t, k: np.hstack([x[:, ::2], t[:, :4]]),
    ),
    (
        lambda x, t, k: x.reshape(SIDE, 2, 4).transpose(1, 0, 2).reshape(SHAPE),
        lambda x, t, k: x.reshape(SIDE, 2, 4).transpose(1, 0, 2).reshape(SHAPE),
    ),
    (
        lambda x, t, k: tw.reindex(x, rows() * k + columns()),
        lambda x, t, k: np.append(x, [np.nan] * 64)[ROW * k + COLUMN],
    ),
    (lambda x, t, k: (x + 1) @ (t + 1) / 64, lambda x, t, k: (x + 1) @ (t + 1) / 64),
    (lambda x, t, k: rotated(x, k % 3), lambda x, t, k: rotated_in_numpy(x, k % 3)),
    (lambda x, t, k: flipped_if(x, k), lambda x, t, k: x[::-1] if k > 4 else x),
]


@tw.jit
def chain(source, result, height, width, row, column, k, kept_rows, kept, PARTS: tw.ConstExpr):
    x = loaded = tw.copy_in(tw.global_tensor(source, [height, width]), [row, column], SHAPE)
    for part in PARTS:
        x = part(x, loaded, k).broadcast_to(SHAPE)
    tw.copy_out(x, tw.global_tensor(result, SHAPE), [0, 0], real_shape=[kept_rows, kept])


@pytest.mark.parametrize("seed", range(24))
def test_a_chain_faults_when_an_undefined_lane_is_stored(seed):
    rng = random.Random(seed)
    steps = [STEPS[seed % len(STEPS)], *rng.choices(STEPS, k=rng.randint(0, 3))]
    rng.shuffle(steps)
    parts = tuple(part for part, _ in steps)
    for _ in range(150):
        height, width, k, kept_rows, kept = rng.choices([1, 3, 4, 5, 7, 7, 8, 8, 8, 9], k=5)
        row, column = rng.choices([0, 0, 0, 0, 1, -1], k=2)
        source = np.random.default_rng(k).random((height, width), np.float32)
        x = loaded = window(source, row, column)
        for _, reference in steps:
            x = np.broadcast_to(reference(x, loaded, k), SHAPE)
        expected = np.where((kept_rows > ROW) & (kept > COLUMN), x, 0)
        scalars = height, width, row, column, k, kept_rows, kept
        result = np.zeros(SHAPE, np.float32)
        try:
            chain[1](source, result, *scalars, parts)
        except tw.KernelFault as fault:
            assert np.isnan(expected).any(), f"{scalars}: {fault}"
        else:
            np.testing.assert_allclose(result, expected, rtol=1e-4, err_msg=str(scalars))
