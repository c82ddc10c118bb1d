"""Conversions between dtypes."""

from __future__ import annotations

from typing import overload

from .. import _dtypes
from .._dtypes import DataType, float16, float32, float64, int1
from .._errors import CompileError
from . import checks, scalars
from .locations import anywhere, tile_op
from .values import LocalTensor, Operand, RoundMode, Scalar, ScalarLike


@overload
def cast(input: LocalTensor, dtype: DataType, round_mode: RoundMode = ...) -> LocalTensor: ...
@overload
def cast(input: ScalarLike, dtype: DataType) -> Scalar: ...
def cast(
    input: Operand, dtype: DataType, round_mode: RoundMode = RoundMode.Default
) -> LocalTensor | Scalar:
    """Converts a tile to `dtype`, or a number or a scalar to a scalar of `dtype`."""
    input, dtype = checks.operand(input, "the input of cast"), checks.dtype(dtype)
    round_mode = checks.choice(RoundMode, round_mode)
    if isinstance(input, Scalar | LocalTensor) and input.dtype is dtype:
        return input
    if not isinstance(input, LocalTensor):
        if round_mode is not RoundMode.Default:
            raise CompileError("`round_mode` applies to tiles only")
        value = input if isinstance(input, Scalar) else _truncated(input, dtype)
        return scalars.convert(value, dtype)
    if float64 in (input.dtype, dtype):
        raise CompileError("a tile cannot be cast to or from float64")
    if round_mode is RoundMode.Odd and (input.dtype, dtype) != (float32, float16):
        raise CompileError("RoundMode.Odd applies only from float32 to float16")
    if _is_exact(input.dtype, dtype):
        round_mode = RoundMode.Default
    mode = f"#asctile.round_mode<{round_mode.value}>"
    return tile_op("asctile.cast", [anywhere(input)], input.shape, dtype, mode=mode)


def _is_exact(source: DataType, target: DataType) -> bool:
    """Whether the cast has nothing to round, so that every mode means the same."""
    if int1 in (source, target) or (source.is_int() and target.is_int()):
        return True
    return target.is_float() and target._bits > source._bits


def _truncated(number: float, dtype: DataType) -> float:
    if dtype.is_float():
        return number
    if dtype is int1:
        return bool(number)
    least, greatest = _dtypes.limits(dtype)
    return int(max(least, min(number, greatest))) if number == number else 0


def fill_value(value: object, dtype: DataType, what: str) -> Scalar:
    """A value to fill a tile with. An infinity is an integer type's extreme."""
    value = checks.scalar(value, what)
    if not isinstance(value, Scalar) and abs(value) == float("inf"):
        value = _truncated(value, dtype)
    return scalars.convert(value, dtype)
