"""The copies between global memory and tiles."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, overload

from .. import _ir
from .._dtypes import in_memory, int1
from .._errors import CompileError
from . import arrays, casts, checks, creation, scalars
from .blocks import CVStrategy, DistribMode
from .locations import Auto, anywhere, move, tile_op
from .values import (
    AnyScalar,
    GlobalTensor,
    IndexLike,
    LocalTensor,
    Operand,
    Scalar,
    ScalarLike,
    TensorLocation,
    describe,
)

_BLOCK_BYTES = 32


def _real_shape(real_shape: Sequence[IndexLike] | None, shape: Sequence[int]) -> list[_ir.Value]:
    if real_shape is None:
        return []
    sizes = checks.indices(real_shape, "real_shape", len(shape))
    for size, most in zip(sizes, shape, strict=True):
        if isinstance(size, int) and size > most:
            raise CompileError(f"real_shape has {size} where the tile's shape has only {most}")
    return [scalars.as_index(max(size, 0) if isinstance(size, int) else size) for size in sizes]


def _per_axis(given: object, what: str, count: int) -> list[int]:
    entries = checks.sequence(given, what, count)
    numbers = [checks.static_int(entry, f"each entry of {what}") for entry in entries]
    if min(numbers) < 1:
        way_round = "; to go backwards, `flip` the tile" if min(numbers) < 0 else ""
        raise CompileError(f"{what} must be positive, but got {numbers}{way_round}")
    if math.prod(numbers) > checks.MOST_TILE_ELEMENTS:
        raise CompileError(f"{what} {numbers} is past the limit of {checks.MOST_TILE_ELEMENTS}")
    return numbers


def _array(numbers: Sequence[int]) -> str:
    return f"array<i64: {', '.join(map(str, numbers))}>"


def _steps(steps: Sequence[int] | None, rank: int) -> dict[str, Any]:
    return {} if steps is None else {"asctile.steps": _array(_per_axis(steps, "steps", rank))}


def check_rank(shape: Sequence[int], tensor: GlobalTensor) -> None:
    if len(shape) > (tensor.rank or 1):
        raise CompileError(f"a tile of shape {list(shape)} has more axes than {describe(tensor)}")


def destination(dst: GlobalTensor, tile: LocalTensor | None = None) -> _ir.Value:
    arrays.note_write(checks.global_tensor(dst, "the destination")._base)
    if tile is not None and tile.dtype is not dst.dtype:
        raise CompileError(
            f"cannot write {describe(tile)} to {describe(dst)}; cast it with `.to({dst.dtype})`"
        )
    return dst._value


def _pad(value: ScalarLike, tensor: GlobalTensor) -> _ir.Value:
    fill = casts.fill_value(value, tensor.dtype, "pad_value")
    return scalars.convert(fill, in_memory(tensor.dtype))._value


def _stored(value: LocalTensor) -> LocalTensor:
    """A tile in the form that an array holds."""
    return casts.cast(value, in_memory(value.dtype))


@overload
def copy_in(src: GlobalTensor, offsets: Sequence[IndexLike]) -> AnyScalar: ...
@overload
def copy_in(
    src: GlobalTensor,
    offsets: Sequence[IndexLike],
    shape: Sequence[int],
    location: TensorLocation | str = Auto,
    *,
    real_shape: Sequence[IndexLike] | None = None,
    pad_value: ScalarLike | None = None,
    steps: Sequence[int] | None = None,
) -> LocalTensor: ...
def copy_in(
    src: GlobalTensor,
    offsets: Sequence[IndexLike],
    shape: Sequence[int] | None = None,
    location: TensorLocation | str = Auto,
    *,
    real_shape: Sequence[IndexLike] | None = None,
    pad_value: ScalarLike | None = None,
    steps: Sequence[int] | None = None,
) -> Any:
    """Reads the tile of `shape` at `offsets`, or one scalar if there is no shape.

    The window is clipped to the tensor and to `real_shape`. With `real_shape` or `pad_value`,
    what is not read is `pad_value`, by default 0; otherwise it is undefined, and using it is a
    fault. With `steps`, element `k` of the tile is element `offsets + k * steps` of the tensor.
    """
    checks.global_tensor(src, "the source")
    if shape is None:
        if real_shape is not None or pad_value is not None or steps is not None:
            raise CompileError(
                "steps, real_shape and pad_value need a shape; without one a scalar is read"
            )
        return arrays.element(src, offsets)
    origin, element = arrays.origin(offsets, src.rank), in_memory(src.dtype)
    shape, location = checks.shape(shape), checks.choice(TensorLocation, location)
    check_rank(shape, src)
    if location in (TensorLocation.L0C, TensorLocation.FIX):
        raise CompileError(f"copy_in cannot load into {location.name}")
    pad = None
    if location not in (Auto, TensorLocation.UB):
        if isinstance(pad_value, Scalar) or pad_value:
            raise CompileError(f"a tile in {location.name} can only be padded with 0")
    elif real_shape is not None or pad_value is not None:
        pad = _pad(0 if pad_value is None else pad_value, src)
    operands: _ir.Operands = [src._value, origin, pad, _real_shape(real_shape, shape)]
    stepped = _steps(steps, len(shape))
    return tile_op("asctile.load", operands, shape, element, location, **stepped).to(src.dtype)


def copy_patches(
    src: GlobalTensor,
    offsets: Sequence[IndexLike],
    shape: Sequence[int],
    window: int | Sequence[int],
    *,
    stride: int | Sequence[int] = 1,
    dilation: int | Sequence[int] = 1,
    pad_value: ScalarLike = 0,
) -> LocalTensor:
    """The patches of a convolution as a matrix, one to a row, for the left of a product.

    `src` ends in the axes that the window slides along, and then in its channels. `shape` counts
    the patches along each of those axes, and then the channels. The first patch starts at
    `offsets`. A row holds the window's taps in row-major order, each with its channels. What lies
    outside the tensor is `pad_value`.
    """
    origin = arrays.origin(offsets, checks.global_tensor(src, "the source").rank)
    *counts, channels = checks.shape(shape)
    if not 0 < len(counts) < src.rank:
        raise CompileError(
            f"the shape must count patches along one axis or more, and then channels, of "
            f"{describe(src)}, but is {list(shape)}; view a signal of one channel as [n, 1]"
        )

    def for_each_axis(given: object, what: str) -> list[int]:
        entries = given if isinstance(given, Sequence) else [given] * len(counts)
        return _per_axis(entries, what, len(counts))

    taps = for_each_axis(window, "window")
    return tile_op(
        "asctile.load_patches",
        [src._value, *origin, _pad(pad_value, src)],
        checks.shape([math.prod(counts), math.prod(taps) * channels]),
        in_memory(src.dtype),
        counts=_array(counts),
        window=_array(taps),
        strides=_array(for_each_axis(stride, "stride")),
        dilations=_array(for_each_axis(dilation, "dilation")),
    ).to(src.dtype)


def copy_out(
    src: Operand,
    dst: GlobalTensor,
    offsets: Sequence[IndexLike],
    *,
    real_shape: Sequence[IndexLike] | None = None,
    steps: Sequence[int] | None = None,
) -> None:
    """Writes a tile at `offsets`, clipped to the tensor and to `real_shape`.

    With `steps` its elements go that far apart, and those between are not touched.
    A number, a scalar, a mask or a tile of one element is converted to the tensor's dtype.
    """
    origin = arrays.origin(offsets, checks.global_tensor(dst, "the destination").rank)
    src = checks.operand(src, "the source of copy_out")
    if steps is not None and not isinstance(src, LocalTensor):
        raise CompileError("steps need a tile; make one with `full`")
    stepped = _steps(steps, src.rank) if isinstance(src, LocalTensor) and src.size > 1 else {}
    if not isinstance(src, LocalTensor):
        value = casts.implicitly(src, dst.dtype)
        if real_shape is None:
            element = scalars.convert(value, in_memory(dst.dtype))
            _ir.effect("asctile.set_value", [element._value, destination(dst), origin])
            return
        src = creation.full([1] * len(checks.sequence(real_shape, "real_shape")), value)
    if src.size == 1 and src.rank > dst.rank and real_shape is None:
        src = src.ravel()
    if src.size == 1 or src.dtype is int1:
        src = casts.implicitly(src, dst.dtype)
    check_rank(src.shape, dst)
    operands: _ir.Operands = [
        _stored(src)._value,
        destination(dst, src),
        origin,
        _real_shape(real_shape, src.shape),
    ]
    _ir.effect("asctile.store", operands, **stepped)


def copy(
    src: LocalTensor,
    offsets: Sequence[IndexLike] | None = None,
    shape: Sequence[int] | None = None,
    location: TensorLocation | str | None = None,
    distrib: DistribMode | str | None = None,
    *,
    split: DistribMode | str | None = None,
) -> LocalTensor:
    """A window of a tile, by default all of it, in `location`.

    `distrib`, once called `split`, shares the window between the two vector cores of a block.
    """
    if checks.tile(src, "the source of copy").dtype is int1:
        return copy(_stored(src), offsets, shape, location, distrib, split=split).to(int1)
    location = checks.choice(TensorLocation, location or Auto)
    window = src.shape if shape is None else checks.shape(shape)
    if len(window) != src.rank:
        raise CompileError(f"cannot take a window of shape {list(window)} from {describe(src)}")
    distrib = distrib or split
    origin = arrays.origin([0] * src.rank if offsets is None else offsets, src.rank)
    if distrib is None:
        is_whole = window == src.shape and all(type(at) is int and not at for at in offsets or ())
        if is_whole:
            return move(src, location)
        return tile_op("asctile.copy", [src._value, origin], window, src.dtype, location)
    if any(isinstance(region, CVStrategy) for region in _ir.builder().regions):
        raise CompileError("`distrib` cannot be used inside `cv_strategy`")
    mode = checks.choice(DistribMode, distrib)
    operands: _ir.Operands = [src._value, origin]
    shared = mode._result_shape(window)
    return tile_op("asctile.copy", operands, shared, src.dtype, location, distrib=mode._attribute())


def _slab(tensor: GlobalTensor, dim: int, index: LocalTensor) -> tuple[int, list[int]]:
    """The indexed axis, and the shape of a tile that holds one slab for each index."""
    dim = checks.axis(dim, tensor.rank)
    if dim == tensor.rank - 1:
        raise CompileError(
            "cannot index the last axis of a global tensor: view it with one more axis of size 1, "
            "or use `reindex` on a tile"
        )
    if checks.tile(index, "the index").rank != 1 or index.dtype.is_float() or index.dtype is int1:
        raise checks.wrong("the index", "a rank-1 tile of integers", index)
    what = "each size after the indexed axis"
    return dim, [index.size, *(checks.static_int(size, what) for size in tensor.shape[dim + 1 :])]


def _index_count(num_indices: IndexLike | None, index: LocalTensor) -> _ir.Value | None:
    if num_indices is None:
        return None
    return scalars.as_count(checks.index(num_indices, "num_indices"), index.size)


def gather(
    src: GlobalTensor,
    offsets: Sequence[IndexLike],
    dim: int,
    index: LocalTensor,
    check_bounds: bool = True,
    num_indices: IndexLike | None = None,
    pad_value: ScalarLike | None = None,
) -> LocalTensor:
    """Slab `i` of the result is that of `src` at `offsets`, with `index[i]` added on axis `dim`.

    The last axis is rounded up to 32 bytes. That padding, the slabs from `num_indices` on and
    those out of range are `pad_value`, by default 0. Without `check_bounds` those are a fault.
    """
    dim, shape = _slab(checks.global_tensor(src, "the source"), dim, index)
    shape[-1] += -shape[-1] % (_BLOCK_BYTES // src.dtype.sizeof())
    pad = None if pad_value is None else _pad(pad_value, src)
    count = _index_count(num_indices, index)
    return tile_op(
        "asctile.gather",
        [
            src._value,
            arrays.origin(offsets, dim + 1),
            anywhere(casts.as_indices(index)),
            count,
            pad,
        ],
        checks.shape(shape),
        in_memory(src.dtype),
        dim=f"{dim} : i32",
        checkBounds=_ir.flag(check_bounds),
    ).to(src.dtype)


def scatter(
    src: LocalTensor,
    dim: int,
    index: LocalTensor,
    dst: GlobalTensor,
    offsets: Sequence[IndexLike],
    check_bounds: bool = True,
    num_indices: IndexLike | None = None,
) -> None:
    """The reverse of `gather`. A slab out of range is skipped, or a fault if it is unchecked."""
    target = destination(dst, checks.tile(src, "the source"))
    dim, shape = _slab(dst, dim, index)
    if list(src.shape[:-1]) != shape[:-1]:
        raise CompileError(f"scatter needs a tile of shape {shape} here, but got {describe(src)}")
    count = _index_count(num_indices, index)
    _ir.effect(
        "asctile.scatter",
        [
            target,
            arrays.origin(offsets, dim + 1),
            anywhere(casts.as_indices(index)),
            anywhere(_stored(src)),
            count,
        ],
        dim=f"{dim} : i32",
        checkBounds=_ir.flag(check_bounds),
    )
