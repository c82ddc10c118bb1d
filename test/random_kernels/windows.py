"""Views of global memory, and what a transfer moves, in NumPy."""

import itertools

import numpy as np

from random_kernels.arithmetic import require


def view_of(array, base, sizes, strides=None):
    strides = strides or np.cumprod([1, *sizes[:0:-1]])[::-1]
    last = base + sum((size - 1) * stride for size, stride in zip(sizes, strides, strict=True))
    require(base >= 0 and min(sizes) >= 0 and last < array.size, "the view is out of bounds")
    require(min(strides) > 0 or 0 in sizes, "the view overlaps itself")
    axes = sorted(axis for axis in zip(strides, sizes, strict=True) if axis[1] != 1)
    for (inner, size), (outer, _) in itertools.pairwise(axes):
        require(outer >= size * inner or 0 in sizes, "the view overlaps itself")
    steps = [stride * array.itemsize for stride in strides]
    storage = array.view(f"V{array.itemsize}")[base:]
    return np.lib.stride_tricks.as_strided(storage, sizes, steps).view(array.dtype)


def overlap(source, offsets, extents, real, steps=None):
    """The parts of a tensor and of a window, in the tensor's rank, that a transfer moves."""
    missing = source.ndim - len(extents)
    limits = [1] * missing + [min(pair) for pair in zip(extents, real or extents, strict=True)]
    outer, inner = [], []
    steps = [1] * missing + list(steps or [1] * len(extents))
    for size, offset, limit, step in zip(source.shape, offsets, limits, steps, strict=True):
        start = max(-(offset // step), 0)
        end = max(min(limit, -((offset - size) // step)), start)
        outer.append(slice(offset + start * step, offset + end * step, step))
        inner.append(slice(start, end))
    return tuple(outer), tuple(inner), (1,) * missing + tuple(extents)


def patches_of(source, offsets, shape, window, strides, dilations, pad):
    """The matrix of `copy_patches`."""
    taps = []
    for tap in np.ndindex(*window):
        corner = np.array(offsets)
        corner[-len(shape) : -1] += np.multiply(tap, dilations)
        outer, inner, padded = overlap(source, corner, shape, (), [*strides, 1])
        taps.append(np.full(padded, pad, source.dtype))
        taps[-1][inner] = source[outer]
    return np.concatenate(taps, axis=-1).reshape(np.prod(shape[:-1]), -1)
