"""Matrix products."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator, Sequence

from .. import _ir
from .._dtypes import DataType, bfloat16, float8_e4m3fn, float8_e5m2, float16, float32, int8, int32
from .._errors import CompileError
from . import checks, creation, shapes
from .locations import Auto, place, tile_op
from .values import LocalTensor, TensorLocation, describe


def _product(input: LocalTensor, other: LocalTensor, hf32: bool) -> tuple[list[int], DataType]:
    """The shape and the dtype of a product."""
    left, right = (checks.tile(tile, "each operand of matmul").shape for tile in (input, other))
    depth = right[-2:][0]
    if left[-1] != depth:
        raise CompileError(
            f"cannot multiply shapes {list(left)} and {list(right)}: "
            f"the inner sizes {left[-1]} and {depth} differ"
        )
    is_plain = input.dtype is other.dtype and input.dtype in (float16, bfloat16, float32, int8)
    if not (is_plain or {input.dtype, other.dtype} <= {float8_e4m3fn, float8_e5m2}):
        raise CompileError(
            "matmul takes two tiles of one dtype from float16, bfloat16, float32 and int8, "
            f"or of any 8-bit floats, but got {input.dtype} and {other.dtype}; "
            "cast them, as with `.to(float16)`"
        )
    if hf32 and input.dtype is not float32:
        raise CompileError(f"hf32 applies to float32 operands, but got {input.dtype}")
    shape = [*shapes.broadcast_shapes(left[:-2], right[:-2]), *left[-2:-1], *right[1:][-1:]]
    return shape, _ir.builder().rules.product_dtype(input.dtype)


def _operand(tile: LocalTensor, home: TensorLocation) -> _ir.Value:
    return (tile if tile.location is home else place(tile, Auto))._value


def _operands(input: LocalTensor, other: LocalTensor) -> list[_ir.Value]:
    return [_operand(input, TensorLocation.L0A), _operand(other, TensorLocation.L0B)]


def _bias(bias: LocalTensor | None, shape: Sequence[int], dtype: DataType) -> _ir.Value | None:
    if bias is None:
        return None
    if checks.tile(bias, "the bias").shape != (shape[1],):
        raise CompileError(f"the bias must have shape [{shape[1]}], but got {describe(bias)}")
    if bias.dtype not in ((int32,) if dtype is int32 else (float16, bfloat16, float32)):
        raise CompileError(f"a {dtype} product cannot take a {bias.dtype} bias")
    return _operand(bias, TensorLocation.BT)


def matmul(
    input: LocalTensor, other: LocalTensor, bias: LocalTensor | None = None, *, hf32: bool = False
) -> LocalTensor:
    """`input @ other`, with `bias` added to each row: float32 from floats, int32 from int8.

    Axes before the last two are a batch, and broadcast. A tile of rank 1 is a row on the left, and
    a column on the right; two of them give a scalar.
    """
    shape, dtype = _product(input, other, hf32)
    if input.rank == other.rank == 2:
        operands = [*_operands(input, other), _bias(bias, shape, dtype)]
        return tile_op("asctile.matmul", operands, shape, dtype, hf32=_ir.flag(hf32))
    input = input.expand_dims(0) if input.rank == 1 else input
    other = other.expand_dims(1) if other.rank == 1 else other
    if all(size == 1 for size in other.shape[:-2]):
        # The whole batch meets one matrix, so its rows make one product.
        rows, matrix = input.reshape(-1, input.shape[-1]), other.reshape(other.shape[-2:])
        result = matmul(rows, matrix, bias, hf32=hf32)
    else:
        batch = shapes.broadcast_shapes(input.shape[:-2], other.shape[:-2])
        pairs = zip(_matrices(input, batch), _matrices(other, batch), strict=True)
        result = creation.stack([matmul(*pair, bias, hf32=hf32) for pair in pairs])
    return result.reshape(shape) if shape else result[0, 0]


def _matrices(tile: LocalTensor, batch: Sequence[int]) -> Iterator[LocalTensor]:
    """The tile's matrix for each position in `batch`, to which its leading axes broadcast."""
    own = tile.shape[:-2]
    matrix_at = functools.cache(tile.__getitem__)
    for position in itertools.product(*map(range, batch)):
        last = position[len(batch) - len(own) :]
        yield matrix_at(tuple(at % size for at, size in zip(last, own, strict=True)))


def zeros_acc(
    shape: Sequence[int], dtype: DataType, *, bias: LocalTensor | None = None
) -> LocalTensor:
    """An accumulator for `matmul_acc`, whose rows start as zeros or as `bias`."""
    shape = checks.shape(shape)
    if len(shape) != 2 or checks.dtype(dtype) not in (float32, int32):
        raise CompileError(
            f"an accumulator has rank 2 and is float32 or int32, but got {list(shape)} of {dtype}"
        )
    operands = [_bias(bias, shape, dtype)]
    accumulator = tile_op("asctile.accumulator", operands, shape, dtype, TensorLocation.L0C)
    accumulator._is_accumulator = True
    return accumulator


def matmul_acc(
    acc: LocalTensor, input: LocalTensor, other: LocalTensor, *, hf32: bool = False
) -> None:
    """Adds `input @ other` to `acc`, in place."""
    if not checks.tile(acc, "the accumulator")._is_accumulator:
        raise CompileError(
            "the accumulator must come from `zeros_acc`, and not be chosen or replaced at run "
            "time; for any other tile write `acc = acc + a @ b`"
        )
    shape, dtype = _product(input, other, hf32)
    if (input.rank, other.rank) != (2, 2):
        raise CompileError("matmul_acc takes tiles of rank 2; for a batch write `acc + a @ b`")
    if (tuple(shape), dtype) != (acc.shape, acc.dtype):
        raise CompileError(f"cannot add a {dtype} product of shape {shape} to {describe(acc)}")
    _ir.effect("asctile.matmul_acc", [acc._value, *_operands(input, other)], hf32=_ir.flag(hf32))
