"""Reductions along any axes, running sums, softmax and the norms."""

import math

import numpy as np
from e2e.ops.table import ALL, FLOATS, cases, wide
from support.kernels import DTYPES

KINDS = {"sum": np.sum, "max": np.max, "min": np.min, "prod": np.prod}
# A tile's shape, the reduced axes, and whether they are kept.
AXES = {
    "aligned rows": ((8, 128), (1,), False),
    "ragged rows": ((5, 75), (1,), True),
    "aligned columns": ((8, 64), (0,), True),
    "ragged columns": ((7, 37), (0,), False),
    "middle": ((3, 5, 11), (1,), False),
}
RARE_AXES = {
    "outer and inner": ((3, 4, 19), (0, 2), True),
    "all": ((6, 13), (0, 1), True),
    "rank 4": ((2, 3, 4, 5), (1, 3), False),
    "many rows": ((300, 5), (1,), False),
    "many columns": ((300, 5), (0,), False),
    "long row": ((2, 5001), (1,), True),
    "one column": ((9, 1), (1,), False),
    "rows of one repeat": ((3, 64), (1,), False),
    "many aligned rows": ((67, 256), (1,), True),
    "long aligned row": ((1, 8192), (1,), False),
}


def terms(k, kind, dtype, shape):
    """Values that padding of any likely value would spoil."""
    if kind == "prod" and dtype in FLOATS:
        return k.random(dtype, shape, 0.99, 1.01) * k.rng.choice([-1, 1], shape).astype(np.int8)
    if kind == "prod":
        return k.random(dtype, shape) | 1
    if kind == "sum":
        return k.random(dtype, shape)
    size = 90 if dtype in FLOATS else 2 ** (int(dtype[1:]) - 1) - 1
    return k.random(dtype, shape, *((-size, -1) if kind == "max" else (1, size)))


def expect_reduction(k, result, a, kind, **axes):
    if result.dtype not in FLOATS or kind in ("max", "min"):
        k.expect(result, KINDS[kind](a, **axes).astype(a.dtype))
        return
    exact = KINDS[kind](wide(a), **axes)
    magnitude = KINDS[kind](np.abs(wide(a)), **axes)
    if kind == "prod":
        # Each factor adds a rounding of the whole.
        magnitude = magnitude * math.sqrt(a.size / exact.size)
    k.expect(result, exact, result.dtype, magnitude=magnitude)


def reduce_tile(k, source, kind, dims, keep):
    shape = np.empty(source.shape).sum(dims, keepdims=keep).shape
    listed = ", ".join(f"{dim} : i32" for dim in dims)
    text = f"asctile.reduce <{kind}> {source} {{dims = [{listed}]}} : {source.type}, $T"
    return k.op(text, source.dtype, shape)


@cases(
    kind=KINDS,
    dtype=ALL,
    axes=AXES | RARE_AXES,
    where=lambda kind, dtype, axes: (
        axes in AXES or (kind, dtype) in [("sum", "f32"), ("max", "f16"), ("min", "i32")]
    ),
)
def reduce(k, kind, dtype, axes):
    shape, dims, keep = (AXES | RARE_AXES)[axes]
    a = terms(k, kind, dtype, shape).astype(DTYPES[dtype])
    result = reduce_tile(k, k.tile(a), kind, dims, keep)
    expect_reduction(k, result, a, kind, axis=dims, keepdims=keep)


@cases(kind=["sum", "max", "min"], dtype=ALL, shape=[(256,), (5, 37)])
def reduce_as_1d(k, kind, dtype, shape):
    a = terms(k, kind, dtype, shape)
    source, as_tile = k.tile(a), len(shape) == 1
    text = f"asctile.reduce_as_1d <{kind}> {source} : {source.type}, $T"
    result = k.op(text, dtype, (1,) if as_tile else None)
    expect_reduction(k, result, a, kind, keepdims=as_tile)


@cases(
    kind=["sum", "max", "min"],
    dtype=FLOATS,
    axis=[0, 1],
    width=[70, 128],
    where=lambda kind, dtype, axis, width: width == 70 or (dtype, axis) == ("f32", 1),
)
def reduce_special_values(k, kind, dtype, axis, width):
    a = k.random(dtype, (6, width))
    a[0, 0], a[1, -1], a[2, 30], a[3, 31], a[4] = np.nan, np.nan, np.inf, -np.inf, -np.inf
    result = reduce_tile(k, k.tile(a), kind, (axis,), False)
    expect_reduction(k, result, a, kind, axis=axis)


@cases(dtype=["f16", "bf16"])
def narrow_sum_is_taken_in_f32(k, dtype):
    a = k.random(dtype, (2, 4100), 1, 1)
    k.expect(reduce_tile(k, k.tile(a), "sum", (1,), False), np.full(2, 4100).astype(a.dtype))


@cases(dtype=["i32", "f32"], use=["adds", "muls", "splat"], rewritten=True)
def total_fed_back(k, dtype, use):
    """What `unscalarize-reduction` keeps in the vector unit."""
    a = k.random(dtype, (3, 21), -99, 99)
    source = k.tile(a)
    total = k.op(f"asctile.reduce_as_1d <max> {source} : {source.type}, $T", dtype)
    if use == "splat":
        k.expect(k.op(f"asctile.splat {total} : $T", dtype, a.shape), np.full_like(a, a.max()))
    else:
        k.expect(
            k.same(f"asctile.{use}", source, total), a + a.max() if use == "adds" else a * a.max()
        )


@cases(dtype=ALL, along=[((4, 64), 1), ((5, 37), 1), ((5, 37), 0)])
def cumsum(k, dtype, along):
    shape, axis = along
    a = k.random(dtype, shape)
    result = k.op(f"asctile.cumsum {k.tile(a)}, {axis} : $T", dtype, shape)
    if dtype in FLOATS:
        k.expect(result, wide(a).cumsum(axis), dtype, magnitude=np.abs(wide(a)).cumsum(axis))
    else:
        k.expect(result, a.cumsum(axis, a.dtype))


# A tile's shape, and how many elements of a row count.
ROWS = {
    "aligned": ((8, 128), None),
    "ragged": ((5, 75), None),
    "rank 1": ((1003,), None),
    "counted": ((3, 64), 41),
}


def count_clause(k, count):
    return "" if count is None else f" count({k.scalar(count)})"


def zero_extended(array, shape):
    return np.pad(
        array, [(0, whole - part) for whole, part in zip(shape, array.shape, strict=True)]
    )


def softmax_of(x):
    weights = np.exp(x - x.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


@cases(dtype=FLOATS, rows=ROWS, centre=[0, -100])
def softmax(k, dtype, rows, centre):
    shape, count = ROWS[rows]
    a = k.random(dtype, shape, centre - 4, centre + 4)
    a[..., 3] = -np.inf
    result = k.op(f"asctile.softmax {k.tile(a)}{count_clause(k, count)} : $T", dtype, shape)
    k.expect(result, zero_extended(softmax_of(wide(a)[..., :count]), shape), dtype)


@cases(dtype=FLOATS, rows=ROWS)
def rms_norm(k, dtype, rows):
    shape, count = ROWS[rows]
    # The squares overflow f16.
    a, g = k.random(dtype, shape, -400, 400), k.random(dtype, shape[-1:])
    source, gamma, epsilon = k.tile(a), k.tile(g), k.constant(64, dtype)
    text = f"asctile.rms_norm {source}, {gamma}, {epsilon}{count_clause(k, count)}"
    x = wide(a)[..., :count]
    exact = x * wide(g)[:count] / np.sqrt((x * x).mean(-1, keepdims=True) + 64)
    k.expect(k.op(f"{text} : $T, {gamma.type}", dtype, shape), zero_extended(exact, shape), dtype)


@cases(dtype=FLOATS, rows=ROWS)
def layer_norm(k, dtype, rows):
    shape, count = ROWS[rows]
    a, g, b = (
        k.random(dtype, shape, 5, 15),
        k.random(dtype, shape[-1:]),
        k.random(dtype, shape[-1:]),
    )
    source, gamma, beta = k.tile(a), k.tile(g), k.tile(b)
    gives_rstd = rows != "ragged"
    result = k.fresh(dtype, shape)
    mean, spread = (k.fresh("f32", shape[:-1] or (1,)) for _ in range(2))
    k.emit(
        f"{result}, {mean}, {spread} = asctile.layer_norm {source}, {gamma}, {beta}, "
        f"{k.constant(0.125, 'f32')}{count_clause(k, count)} {'{outputRstd}' * gives_rstd} : "
        + ", ".join(value.type for value in (source, gamma, beta, mean, spread))
    )
    x, g, b = wide(a)[..., :count], wide(g)[:count], wide(b)[:count]
    centre, variance = x.mean(-1, keepdims=True), x.var(-1, keepdims=True)
    rstd = 1 / np.sqrt(variance + 0.125)
    exact, magnitude = (x - centre) * rstd * g + b, (x + centre) * rstd * np.abs(g) + np.abs(b)
    k.expect(result, zero_extended(exact, shape), dtype, magnitude=zero_extended(magnitude, shape))
    k.expect(mean, centre.reshape(mean.shape), "f32")
    k.expect(spread, (rstd if gives_rstd else variance).reshape(spread.shape), "f32")
