"""The part of `stand_in` that works on whole tiles: shapes, reductions, scans and products."""

import functools
import itertools
import operator

import numpy as np
from e2e.python.cases import FLOAT8, f32, i32
from e2e.python.operator_tables import is_float
from support import order

from random_kernels import arithmetic
from random_kernels.arithmetic import require
from random_kernels.stand_in import Value, bool_, cast, int8, int16, uint8


def reshape(x, shape):
    return Value(x.array.reshape(shape))


def broadcast_to(x, shape):
    return Value(np.broadcast_to(x.array, shape))


def transpose(x, axes):
    return Value(x.array.transpose(axes))


def concat(*tiles, axis):
    return Value(np.concatenate([tile.array for tile in tiles], axis))


def copy(x, offsets, shape):
    window = x.array[tuple(slice(at, at + n) for at, n in zip(offsets, shape, strict=True))]
    require(min(map(operator.index, offsets)) >= 0, "the window is past the source")
    require(list(window.shape) == shape, "the window is past the source")
    return Value(window)


def stack(tiles, axis):
    return Value(np.stack([tile.array for tile in tiles], axis))


def split(x, indices_or_sections, axis):
    return [Value(part) for part in np.split(x.array, indices_or_sections, axis)]


def flip(x, axis):
    return Value(np.flip(x.array, axis))


def take_along_axis(x, indices, axis):
    places = indices.array.astype(np.int64)
    require((places >= -x.shape[axis]) & (places < x.shape[axis]), "an index is out of range")
    return Value(np.take_along_axis(x.array, places, axis))


def matmul(a, b):
    dtype = f32 if is_float(a.dtype) else i32
    return Value(np.asarray(arithmetic.product(a.array, b.array, 0)).astype(dtype))


def _summed(x):
    if x.dtype in (np.uint16, *FLOAT8):
        return x.array.astype(f32 if is_float(x.dtype) else np.uint32)
    return x.array.astype(i32) if x.dtype in (bool_, int8, uint8, int16) else x.array


def _reduce(kind, x, *dims, keep_dims=False):
    array = _summed(x) if kind in ("sum", "prod") or x.dtype is bool_ else x.array
    result = arithmetic.combine(
        kind, array, lambda f, x: f.reduce(x, dims or None, keepdims=keep_dims)
    )
    return Value(result if kind in ("sum", "prod") else result.astype(x.dtype))


reduce_sum, reduce_prod, reduce_max, reduce_min = (
    functools.partial(_reduce, kind) for kind in ("sum", "prod", "max", "min")
)


def _running(kind, x, axis, reverse=False):
    turn = functools.partial(np.flip, axis=axis if reverse else ())
    return Value(
        turn(arithmetic.combine(kind, turn(_summed(x)), lambda f, x: f.accumulate(x, axis)))
    )


cumsum, cumprod = (functools.partial(_running, kind) for kind in ("sum", "prod"))


def mean(x, axis):
    total = reduce_sum(cast(x, f32), axis)
    return cast(total / float(x.shape[axis]), x.dtype if is_float(x.dtype) else f32)


def any(x, axis):
    return Value((x.array != 0).any(axis))


def all(x, axis):
    return Value((x.array != 0).all(axis))


def associative_scan(tiles, axis, combine, reverse=False):
    """One element after another, each as a tile of size 1 along the axis."""
    if isinstance(tiles, Value):
        return associative_scan([tiles], axis, lambda a, b: [combine(a, b)], reverse)[0]
    step = -1 if reverse else 1
    elements = list(zip(*(split(x, x.shape[axis], axis) for x in tiles), strict=True))[::step]
    totals = list(itertools.accumulate(elements, lambda left, right: combine(*left, *right)))
    return [concat(*parts, axis=axis) for parts in zip(*totals[::step], strict=True)]


def reduce(tiles, axis, combine):
    scans = associative_scan(tiles, axis, combine)
    if isinstance(tiles, Value):
        return Value(scans.array.take(-1, axis))
    return [Value(scan.array.take(-1, axis)) for scan in scans]


def argmax(x, axis):
    return Value(np.asarray(np.argmax(x.array, axis), i32))


def argsort(x, axis, descending):
    return Value(order.stable_order(x.array, axis, descending))


def sort(x, axis, descending):
    return take_along_axis(x, argsort(x, axis, descending), axis)


def topk(x, k, axis):
    return [Value(part) for part in order.sorted_front(x.array, k, axis)]


def rand(seed, offsets, rounds):
    return Value(np.asarray(order.rand4x(seed.array, offsets.array, rounds)[0]))
