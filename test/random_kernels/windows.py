"""Views of global memory, and what a transfer moves, in NumPy."""

import numpy as np

from random_kernels.arithmetic import require


def view_of(array, base, sizes, strides=None):
    strides = strides or np.cumprod([1, *sizes[:0:-1]])[::-1]
    last = base + sum((size - 1) * stride for size, stride in zip(sizes, strides, strict=True))
    require(base >= 0 and min(sizes) >= 0 and last < array.size, "the view is out of bounds")
    for size, inner, outer in zip(sizes[1:], strides[1:], strides, strict=False):
        require(outer >= size * inner, "the view overlaps itself")
    steps = [stride * array.itemsize for stride in strides]
    storage = array.view(f"V{array.itemsize}")[base:]
    return np.lib.stride_tricks.as_strided(storage, sizes, steps).view(array.dtype)


def overlap(source, offsets, extents, real):
    """The parts of a tensor and of a window, in the tensor's rank, that a transfer moves."""
    missing = source.ndim - len(extents)
    limits = [1] * missing + [min(pair) for pair in zip(extents, real or extents, strict=True)]
    outer, inner = [], []
    for size, offset, limit in zip(source.shape, offsets, limits, strict=True):
        start = max(-offset, 0)
        end = max(min(limit, size - offset), start)
        outer.append(slice(offset + start, offset + end))
        inner.append(slice(start, end))
    return tuple(outer), tuple(inner), (1,) * missing + tuple(extents)
