"""Functions that rearrange the elements of a tile."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any

from .. import _ir
from .._dtypes import computed, float16, int1
from .._errors import CompileError
from . import checks
from .locations import Auto, anywhere, tile_op
from .values import LocalTensor, Scalar, TensorLocation, describe

_CUBE_INPUTS = (TensorLocation.L1, TensorLocation.L0A, TensorLocation.L0B)


def reshape(input: LocalTensor, *shape: int | Sequence[int]) -> LocalTensor:
    """The same elements, in row-major order, in another shape."""
    sizes = checks.shape(checks.spread(shape))
    if math.prod(sizes) != checks.tile(input).size:
        raise CompileError(f"cannot reshape {describe(input)} to {list(sizes)}")
    if sizes == input.shape:
        return input._now()
    return tile_op("asctile.reshape", [anywhere(input)], sizes, input.dtype)


def ravel(input: LocalTensor) -> LocalTensor:
    """The tile with rank 1."""
    return reshape(input, checks.tile(input).size)


def expand_dims(input: LocalTensor, *axis: int) -> LocalTensor:
    """Inserts axes of size 1, which stand at `axis` in the result."""
    sizes = list(checks.tile(input).shape)
    for at in sorted(checks.axes(axis, input.rank + len(checks.spread(axis)))):
        sizes.insert(at, 1)
    return reshape(input, sizes)


def squeeze(input: LocalTensor, *axis: int) -> LocalTensor:
    """Removes these axes of size 1, by default all of them. A tile keeps at least one axis."""
    sizes = checks.tile(input).shape
    removed = checks.axes(axis, input.rank) or [at for at, size in enumerate(sizes) if size == 1]
    for at in removed:
        if sizes[at] != 1:
            raise CompileError(f"cannot squeeze axis {at} of {describe(input)}")
    return reshape(input, [size for at, size in enumerate(sizes) if at not in removed] or [1])


def broadcast_shapes(*shapes: Sequence[int]) -> tuple[int, ...]:
    """The shape that all of `shapes` broadcast to, by NumPy's rule."""
    result = []
    for sizes in itertools.zip_longest(*map(reversed, shapes), fillvalue=1):
        if len({*sizes, 1}) > 2:
            listed = " and ".join(str(list(shape)) for shape in shapes)
            raise CompileError(f"the shapes {listed} do not broadcast together")
        result.append(max(sizes))
    return tuple(reversed(result))


def broadcast_to(input: LocalTensor, *shape: int | Sequence[int]) -> LocalTensor:
    """Repeats the axes that are missing on the left or have size 1."""
    sizes = checks.shape(checks.spread(shape))
    if sizes == checks.tile(input).shape:
        return input._now()
    if broadcast_shapes(input.shape, sizes) != sizes:
        raise CompileError(f"cannot broadcast {describe(input)} to {list(sizes)}")
    if math.prod(sizes) == input.size:
        return reshape(input, sizes)
    return tile_op("asctile.broadcast", [anywhere(input)], sizes, input.dtype)


def broadcast_tensors(*tensors: LocalTensor) -> tuple[LocalTensor, ...]:
    """The tiles, each broadcast to their common shape."""
    shape = broadcast_shapes(*(checks.tile(tensor).shape for tensor in tensors))
    return tuple(broadcast_to(tensor, shape) for tensor in tensors)


def transpose(input: LocalTensor, *axis: int) -> LocalTensor:
    """Axis k of the result is axis `axis[k]` of the input. By default the last two swap."""
    order = list(range(checks.tile(input).rank))
    permutation = checks.axes(axis, input.rank) or order[:-2] + order[-2:][::-1]
    if len(permutation) != input.rank:
        raise CompileError(f"transpose needs all {input.rank} axes, but got {permutation}")
    if permutation == order:
        return input._now()
    is_operand = input.location in _CUBE_INPUTS
    return tile_op(
        "asctile.transpose",
        [input._value if is_operand else anywhere(input)],
        [input.shape[at] for at in permutation],
        input.dtype,
        input.location if is_operand else Auto,
        dims=_ir.i32_list(permutation),
    )


def reindex(tile: LocalTensor, index: LocalTensor) -> LocalTensor:
    """Takes elements of the flattened tile by a tile of integers, whose shape the result has."""
    checks.tile(tile)
    if checks.tile(index, "the index").dtype is int1 or index.dtype.is_float():
        raise checks.wrong("the index", "a tile of integers", index)
    if tile.dtype is int1:
        return reindex(tile.to(float16), index).to(int1)
    index = index.to(computed(index.dtype))
    return tile_op("asctile.reindex", [anywhere(tile), anywhere(index)], index.shape, tile.dtype)


def subscript(tile: LocalTensor, key: Any) -> LocalTensor | Scalar:
    """NumPy's basic indexing, with static ints and slices, `None` and `...`."""
    parts = list(key) if isinstance(key, tuple) else [key]
    if not any(part is Ellipsis for part in parts):
        parts.append(Ellipsis)
    at = [part is Ellipsis for part in parts].index(True)
    unnamed = tile.rank - (sum(part is not None for part in parts) - 1)
    if unnamed < 0:
        raise CompileError(f"too many subscripts for {describe(tile)}")
    parts[at : at + 1] = [slice(None)] * unnamed

    picked: list[range] = []
    shape = []
    for part in parts:
        if part is not None:
            picked.append(_pick(part, tile.shape[len(picked)]))
        if part is None or isinstance(part, slice):
            shape.append(1 if part is None else len(picked[-1]))
    if picked != [range(size) for size in tile.shape]:
        tile = tile_op(
            "asctile.slice",
            [anywhere(tile)],
            [len(along) for along in picked],
            tile.dtype,
            starts=_ir.i64_array([along.start for along in picked]),
            steps=_ir.i64_array([along.step if len(along) > 1 else 1 for along in picked]),
        )
    result: LocalTensor | Scalar = reshape(tile, shape) if shape else tile.max()
    return result


def _pick(part: object, size: int) -> range:
    bounds = (part.start, part.stop, part.step) if isinstance(part, slice) else (part,)
    if any(isinstance(bound, Scalar | LocalTensor) for bound in bounds):
        raise CompileError(
            "a tile's subscripts must be static: use `copy` for a window at run-time offsets, "
            "or `reindex` for a tile of indices"
        )
    if isinstance(part, slice):
        if not range(size)[part]:
            raise CompileError(f"this slice of an axis of size {size} is empty")
        return range(size)[part]
    at = checks.static_int(part, "a tile's subscript")
    if not -size <= at < size:
        raise CompileError(f"subscript {at} is out of range for an axis of size {size}")
    return range(at % size, at % size + 1)
