"""Views of global memory, and the copies between it and tiles."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, overload

from .. import _ir
from .._dtypes import bfloat16, float16, float32, in_memory, int1, int16, int32, int64
from .._errors import CompileError
from . import casts, checks, creation, scalars
from .blocks import CVStrategy, DistribMode
from .locations import Auto, anywhere, move, tile_op
from .values import (
    AnyScalar,
    GlobalAddress,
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


def advance(address: GlobalAddress, elements: IndexLike) -> GlobalAddress:
    elements = checks.index(elements, "what is added to an address")
    if isinstance(elements, Scalar):
        elements = scalars.convert(elements, int64)
    is_at_start = not isinstance(address._offset, Scalar) and address._offset == 0
    return GlobalAddress(address._array, elements if is_at_start else address._offset + elements)


def global_tensor(
    base: GlobalAddress,
    shape: Sequence[IndexLike],
    strides: Sequence[IndexLike] | None = None,
    l2_cache: bool = True,
) -> GlobalTensor:
    """Views an array argument in row-major order. `strides` count elements, and end in 1."""
    if not isinstance(base, GlobalAddress):
        raise checks.wrong("the base of global_tensor", "an array argument", base)
    if isinstance(strides, bool):  # PyAsc's third parameter.
        strides, l2_cache = None, strides
    sizes = checks.indices(shape, "the shape")
    if not sizes or any(isinstance(size, int) and size < 0 for size in sizes):
        raise CompileError("a global tensor needs one or more sizes, none of them negative")
    steps: list[IndexLike] = []
    if strides is None:
        base._array.viewed_dense_at = base._array.viewed_dense_at or _ir.builder().position
    else:
        *steps, last = checks.indices(strides, "strides", len(sizes))
        if isinstance(last, Scalar) or last != 1:
            raise checks.wrong("the last stride", "a static 1", last)
        if any(isinstance(step, int) and step < 0 for step in steps):
            raise CompileError("strides cannot be negative")
    offset = base._offset
    dimensions = "x".join("?" if isinstance(size, Scalar) else str(size) for size in sizes)
    value = _ir.op(
        "asctile.tensor",
        [
            base._array.value,
            [scalars.as_index(size) for size in sizes if isinstance(size, Scalar)],
            scalars.as_index(offset) if isinstance(offset, Scalar) or offset else None,
            [scalars.as_index(step) for step in steps],
        ],
        f"tensor<{dimensions}x{in_memory(base.dtype)._ir}, #asctile.global>",
        disableL2Cache=_ir.flag(not l2_cache),
    )
    return GlobalTensor(value, base._array, tuple(sizes))


def _offsets(offsets: Sequence[IndexLike], count: int) -> list[_ir.Value]:
    return [scalars.as_index(offset) for offset in checks.indices(offsets, "offsets", count)]


def _real_shape(real_shape: Sequence[IndexLike] | None, shape: Sequence[int]) -> list[_ir.Value]:
    if real_shape is None:
        return []
    sizes = checks.indices(real_shape, "real_shape", len(shape))
    for size, most in zip(sizes, shape, strict=True):
        if isinstance(size, int) and size > most:
            raise CompileError(f"real_shape has {size} where the tile's shape has only {most}")
    return [scalars.as_index(max(size, 0) if isinstance(size, int) else size) for size in sizes]


def _check_rank(shape: Sequence[int], tensor: GlobalTensor) -> None:
    if len(shape) > tensor.rank:
        raise CompileError(f"a tile of shape {list(shape)} has more axes than {describe(tensor)}")


def _destination(dst: GlobalTensor, tile: LocalTensor | None = None) -> _ir.Value:
    array = checks.global_tensor(dst, "the destination")._array
    if tile is not None and tile.dtype is not dst.dtype:
        raise CompileError(
            f"cannot write {describe(tile)} to {describe(dst)}; cast it with `.to({dst.dtype})`"
        )
    array.written_at = array.written_at or _ir.builder().position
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
) -> LocalTensor: ...
def copy_in(
    src: GlobalTensor,
    offsets: Sequence[IndexLike],
    shape: Sequence[int] | None = None,
    location: TensorLocation | str = Auto,
    *,
    real_shape: Sequence[IndexLike] | None = None,
    pad_value: ScalarLike | None = None,
) -> Any:
    """Reads the tile of `shape` at `offsets`, or one scalar if there is no shape.

    The window is clipped to the tensor and to `real_shape`. With `real_shape` or `pad_value`,
    what is not read is `pad_value`, by default 0; otherwise it is undefined, and using it is a
    fault.
    """
    origin = _offsets(offsets, checks.global_tensor(src, "the source").rank)
    element = in_memory(src.dtype)
    if shape is None:
        if real_shape is not None or pad_value is not None:
            raise CompileError(
                "real_shape and pad_value need a shape; without one a scalar is read"
            )
        value = _ir.op("asctile.get_value", [src._value, origin], element._ir)
        return casts.cast(Scalar(value, element), src.dtype)
    shape, location = checks.shape(shape), checks.choice(TensorLocation, location)
    _check_rank(shape, src)
    if location in (TensorLocation.L0C, TensorLocation.FIX):
        raise CompileError(f"copy_in cannot load into {location.name}")
    pad = None
    if location not in (Auto, TensorLocation.UB):
        if isinstance(pad_value, Scalar) or pad_value:
            raise CompileError(f"a tile in {location.name} can only be padded with 0")
    elif real_shape is not None or pad_value is not None:
        pad = _pad(0 if pad_value is None else pad_value, src)
    operands: _ir.Operands = [src._value, origin, pad, _real_shape(real_shape, shape)]
    return tile_op("asctile.load", operands, shape, element, location).to(src.dtype)


def copy_out(
    src: Operand,
    dst: GlobalTensor,
    offsets: Sequence[IndexLike],
    *,
    real_shape: Sequence[IndexLike] | None = None,
) -> None:
    """Writes a tile at `offsets`, clipped to the tensor and to `real_shape`.

    A number, a scalar, a mask or a tile of one element is converted to the tensor's dtype.
    """
    origin = _offsets(offsets, checks.global_tensor(dst, "the destination").rank)
    src = checks.operand(src, "the source of copy_out")
    if not isinstance(src, LocalTensor):
        value = casts.implicitly(src, dst.dtype)
        if real_shape is None:
            element = scalars.convert(value, in_memory(dst.dtype))
            _ir.effect("asctile.set_value", [element._value, _destination(dst), origin])
            return
        src = creation.full([1] * len(checks.sequence(real_shape, "real_shape")), value)
    if src.size == 1 and src.rank > dst.rank and real_shape is None:
        src = src.ravel()
    if src.size == 1 or src.dtype is int1:
        src = casts.implicitly(src, dst.dtype)
    _check_rank(src.shape, dst)
    operands: _ir.Operands = [
        _stored(src)._value,
        _destination(dst, src),
        origin,
        _real_shape(real_shape, src.shape),
    ]
    _ir.effect("asctile.store", operands)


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
    origin = _offsets([0] * src.rank if offsets is None else offsets, src.rank)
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


def _atomic(kind: str, src: LocalTensor, dst: GlobalTensor, offsets: Sequence[IndexLike]) -> None:
    target = _destination(dst, checks.tile(src, "the source"))
    if src.dtype not in (int16, int32, float16, bfloat16, float32):
        raise CompileError(
            f"atomics take int16, int32, float16, bfloat16 or float32, but got {src.dtype}"
        )
    _check_rank(src.shape, dst)
    operands: _ir.Operands = [anywhere(src), target, _offsets(offsets, dst.rank)]
    _ir.effect("asctile.atomic_rmw", operands, kind=f"#asctile.atomic_kind<{kind}>")


def atomic_add(src: LocalTensor, dst: GlobalTensor, offsets: Sequence[IndexLike]) -> None:
    """Adds a tile to global memory, atomically for each element, clipped as `copy_out` is."""
    _atomic("Add", src, dst, offsets)


def atomic_max(src: LocalTensor, dst: GlobalTensor, offsets: Sequence[IndexLike]) -> None:
    """As `atomic_add`, but keeps the greater element."""
    _atomic("Max", src, dst, offsets)


def atomic_min(src: LocalTensor, dst: GlobalTensor, offsets: Sequence[IndexLike]) -> None:
    """As `atomic_add`, but keeps the lesser element."""
    _atomic("Min", src, dst, offsets)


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
        [src._value, _offsets(offsets, dim + 1), anywhere(casts.widened(index)), count, pad],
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
    target = _destination(dst, checks.tile(src, "the source"))
    dim, shape = _slab(dst, dim, index)
    if list(src.shape[:-1]) != shape[:-1]:
        raise CompileError(f"scatter needs a tile of shape {shape} here, but got {describe(src)}")
    count = _index_count(num_indices, index)
    _ir.effect(
        "asctile.scatter",
        [
            target,
            _offsets(offsets, dim + 1),
            anywhere(casts.widened(index)),
            anywhere(_stored(src)),
            count,
        ],
        dim=f"{dim} : i32",
        checkBounds=_ir.flag(check_bounds),
    )
