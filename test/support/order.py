"""Sorting and Philox in NumPy, written apart from the compiler's."""

import numpy as np

from support.tolerance import is_float


def stable_order(x, axis=-1, descending=False):
    """NumPy's stable argsort. In descending order too, the first of equals comes first."""
    x = x.astype(np.float64) if x.dtype != bool and is_float(x.dtype) else x
    if not descending:
        return np.argsort(x, axis, kind="stable").astype(np.int32)
    return x.shape[axis] - 1 - np.flip(stable_order(np.flip(x, axis), axis), axis)


def sorted_front(x, count, axis=-1, descending=True):
    """The first values of a sort, and their indices."""
    order = stable_order(x, axis, descending).take(range(count), axis)
    return np.take_along_axis(x, order, axis), order


def philox(counter, key, rounds=10):
    """The four uint32 of Philox 4x32. Only the low 32 bits of each given word count."""
    words = np.broadcast_arrays(*(np.asarray(x).astype(np.uint32) for x in (*counter, *key)))
    a, b, c, d, low, high = (x.astype(np.uint64) for x in words)
    for step in range(rounds):
        first, second = a * np.uint64(0xD2511F53), c * np.uint64(0xCD9E8D57)
        a = (second >> 32) ^ b ^ (low + np.uint64(step * 0x9E3779B9))
        c = (first >> 32) ^ d ^ (high + np.uint64(step * 0xBB67AE85))
        a, b, c, d = (x & 0xFFFFFFFF for x in (a, second, c, first))
    return [np.asarray(x).astype(np.uint32) for x in (a, b, c, d)]


def randint4x(seed, offsets, rounds=10):
    seed, offsets = np.asarray(seed).astype(np.uint64), np.asarray(offsets)
    upper = offsets >> 32 if offsets.itemsize == 8 else 0
    return philox((offsets, upper, 0, 0), (seed, seed >> 32), rounds)


def rand4x(seed, offsets, rounds=10):
    words = (x.view(np.int32) for x in randint4x(seed, offsets, rounds))
    return [np.where(x < 0, ~x, x).astype(np.float32) * np.float32(4.6566127342e-10) for x in words]


def randn4x(seed, offsets):
    uniform, results = rand4x(seed, offsets), []
    for size, turn in (uniform[:2], uniform[2:]):
        radius = np.sqrt(-2 * np.log(np.maximum(size, np.float32(1e-7)).astype(np.float64)))
        angle = (turn * np.float32(2 * np.pi)).astype(np.float64)
        results += [radius * np.cos(angle), radius * np.sin(angle)]
    return results
