"""`cast` as kernels call it, which may wrap, and `bitcast`."""

from __future__ import annotations

import math
from typing import Any, overload

from .. import _dtypes, _ir
from .._dtypes import DataType, float32, float64, int1, int32, int64, is_unsigned, signed
from .._errors import CompileError
from . import casts, checks, primitives, regions, scalars, unary
from .locations import anywhere, tile_op
from .values import AnyScalar, LocalTensor, RoundMode, Scalar, ScalarLike, describe


@overload
def cast(
    input: LocalTensor, dtype: DataType, round_mode: RoundMode = ..., *, saturate: bool = ...
) -> LocalTensor: ...
@overload
def cast(input: ScalarLike, dtype: DataType, *, saturate: bool = ...) -> AnyScalar: ...
def cast(
    input: Any, dtype: DataType, round_mode: RoundMode = RoundMode.Default, *, saturate: bool = True
) -> Any:
    """Converts a tile to `dtype`, or a number or a scalar to a scalar of `dtype`.

    With `saturate=False`, an integer that `dtype` lacks keeps its low bits.
    """
    input, dtype = checks.operand(input, "the input of cast"), checks.dtype(dtype)
    if saturate or dtype.is_float() or dtype is int1:
        return casts.cast(input, dtype, round_mode)
    if not isinstance(input, Scalar | LocalTensor):
        least = _dtypes.limits(dtype)[0]
        whole = int(input) if abs(input) < math.inf else 0
        input = (whole - least) % 2**dtype._bits + least
        return casts.cast(input, dtype, round_mode)
    wide = int64 if 64 in (dtype._bits, input.dtype._bits) else int32
    if input.dtype.is_float():
        input = casts.cast(_modulo(input, wide), wide, round_mode)
    if input.dtype._bits < dtype._bits:
        input = casts.cast(input, signed(dtype))
    elif input.dtype._bits > dtype._bits:
        input = _convert("arith.trunci", bitcast(input, signed(input.dtype)), signed(dtype))
    return bitcast(input, dtype)


def _modulo(value: Any, whole: DataType) -> Any:
    """A float less the multiple of 2**bits that brings it into `whole`, or 0 if it is not finite.

    One that has a fraction is in that range already.
    """
    if isinstance(value, LocalTensor):
        regions.check_unmasked("cast(floats, saturate=False)")
    real = float64 if value.dtype is float64 and isinstance(value, Scalar) else float32
    value, period = casts.cast(value, real), 2.0**whole._bits
    value = primitives.select(unary.test("isfinite", value), value, 0, real)
    rest = value - unary.round(value * (1 / period)) * period
    return primitives.select(rest < period / 2, rest, -period / 2, real)


@overload
def bitcast(input: LocalTensor, dtype: DataType) -> LocalTensor: ...
@overload
def bitcast(input: ScalarLike, dtype: DataType) -> AnyScalar: ...
def bitcast(input: Any, dtype: DataType) -> Any:
    """The same bits as another dtype of that width."""
    input, dtype = checks.operand(input, "the input of bitcast"), checks.dtype(dtype)
    input = casts.cast(input, scalars.dtype_of(input))
    if input.dtype._bits != dtype._bits:
        raise CompileError(
            f"bitcast needs two dtypes of one width, but got {describe(input)} and {dtype}; "
            "`cast` it first, with `saturate=False` to keep the low bits"
        )
    if is_unsigned(input.dtype) and input.dtype is not dtype:
        input = casts.with_other_sign(input, signed(dtype))
    if is_unsigned(dtype) and input.dtype is not dtype:
        return casts.with_other_sign(bitcast(input, signed(dtype)), dtype)
    return input if input.dtype is dtype else _convert("arith.bitcast", input, dtype)


def _convert(name: str, value: Scalar | LocalTensor, dtype: DataType) -> Any:
    """Unlike arithmetic, it takes no fill from an open mask."""
    if isinstance(value, Scalar):
        return Scalar(_ir.op(name, [value._value], dtype._ir), dtype)
    return tile_op(name, [anywhere(value)], value.shape, dtype)
