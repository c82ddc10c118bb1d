"""Conversions between dtypes."""

from __future__ import annotations

import math
from typing import Any, overload

from .. import _dtypes, _ir
from .._dtypes import DataType, float16, float32, float64, int1, int64, uint64
from .._errors import CompileError
from .._rules import fits
from . import checks, debugging, scalars
from .locations import Auto, anywhere, tile_op
from .values import LocalTensor, Operand, RoundMode, Scalar, ScalarLike, describe, tile_type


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
        return input._now()
    if not isinstance(input, LocalTensor):
        if round_mode is not RoundMode.Default:
            raise CompileError("`round_mode` applies to tiles only")
        value = input if isinstance(input, Scalar) else _truncated(input, dtype)
        return scalars.convert(value, dtype)
    if float64 in (input.dtype, dtype):
        raise CompileError("a tile cannot be cast to or from float64")
    if round_mode is RoundMode.Odd and (input.dtype, dtype) != (float32, float16):
        raise CompileError("RoundMode.Odd applies only from float32 to float16")
    conversion = _ir.builder().rules.conversion(input.dtype, dtype)
    if _is_exact(input.dtype, dtype):
        if dtype is not int1 and dtype.is_int() and not conversion.saturates:
            input = _low_bits(input, dtype)
        round_mode = RoundMode.Default
    elif round_mode is RoundMode.Default:
        round_mode = RoundMode(conversion.round_mode)
    mode = f"#asctile.round_mode<{round_mode.value}>"
    return tile_op("asctile.cast", [anywhere(input)], input.shape, dtype, mode=mode)


def _is_exact(source: DataType, target: DataType) -> bool:
    """Whether the cast has nothing to round, so that every mode means the same."""
    if int1 in (source, target) or (source.is_int() and target.is_int()):
        return True
    return _dtypes.includes(target, source)


def _truncated(number: float, dtype: DataType) -> float:
    if dtype.is_float():
        return number
    if dtype is int1:
        return bool(number)
    least, greatest = _dtypes.limits(dtype)
    return int(max(least, min(number, greatest))) if number == number else 0


def _low_bits(value: Any, dtype: DataType) -> Any:
    """An integer as `dtype` would wrap it, in a dtype that includes both."""
    if fits(scalars.term(value), dtype):
        return value
    wide = _ir.builder().rules.promote(value.dtype, dtype)
    if wide.is_float():
        word = value if value.dtype is uint64 else cast(value, int64)
        return _low_bits(with_other_sign(word, int64 if dtype.is_signed() else uint64), dtype)
    value = cast(value, wide)
    spare = value.dtype._bits - dtype._bits
    return value << spare >> spare if dtype.is_signed() else value & _dtypes.limits(dtype)[1]


def with_other_sign(value: Scalar | LocalTensor, dtype: DataType) -> Any:
    """The bits of an integer, as another of that width."""
    if isinstance(value, Scalar):
        return Scalar(scalars.from_bits(scalars.bits_of(value._value), dtype._ir), dtype)
    bits = scalars.from_bits(scalars.bits_of(anywhere(value)), tile_type(value.shape, dtype, Auto))
    return LocalTensor(bits, value.shape, dtype, Auto)


def as_indices(tile: LocalTensor) -> LocalTensor:
    """Integers in a signed dtype. One that saturates is out of range either way."""
    is_kept = not _dtypes.is_unsigned(tile.dtype)
    return tile if is_kept else cast(tile, _ir.builder().rules.index_dtype(tile.dtype))


def widened(tile: LocalTensor) -> LocalTensor:
    """The tile in the dtype that ops work in."""
    return cast(tile, _dtypes.computed(tile.dtype)) if _dtypes.is_storage(tile.dtype) else tile


def wrapped(value: Scalar | LocalTensor, dtype: DataType) -> Any:
    """An integer that was computed in a wider dtype, as `dtype` itself would have given it."""
    return cast(_low_bits(value, dtype), dtype)


def is_normal(value: Scalar, dtype: DataType) -> Scalar:
    """Whether a float type holds a scalar's size at its full precision."""
    smallest, largest = _dtypes.normal_range(dtype)
    size = abs(value if value.dtype is float64 else scalars.convert(value, float32))
    result: Scalar = (size >= smallest) & (size <= largest)
    return result


def fitted(value: Any, dtype: DataType, as_normal: bool = False) -> Any:
    """`value`, refused or checked at run time if `dtype` cannot hold it.

    A float type takes anything, to infinity or zero, unless it must hold the value `as_normal`,
    or a number would become NaN.
    """
    if isinstance(value, LocalTensor):
        return value
    is_lost = _dtypes.lacks_infinity(dtype) and not isinstance(value, Scalar) and abs(value) > 1
    if dtype.is_float() and not (as_normal or is_lost):
        return value
    if fits(scalars.term(value), dtype):
        return value
    advice = f"does not fit {dtype}; cast it, or give the tile a wider dtype"
    if not isinstance(value, Scalar):
        raise CompileError(f"{value!r} {advice}")
    if dtype.is_float():
        is_finite = value - value == 0
        is_held = is_normal(value, dtype) | (value == 0) | ~is_finite
    else:
        least, greatest = _dtypes.limits(dtype)
        is_held = (value >= least) & (value <= greatest)
    debugging.device_assert(is_held, f"this {value.dtype} scalar {advice}")
    return value


def implicitly(value: Operand, dtype: DataType) -> Any:
    """A cast that the kernel did not spell out, which must not drop a quotient's fraction."""
    if isinstance(value, Scalar | LocalTensor) and value._value.is_quotient and dtype.is_int():
        raise CompileError(f"{dtype} is needed here, but got {describe(value)}")
    return cast(value, dtype)


def fill_value(value: object, dtype: DataType, what: str) -> Scalar:
    """A value to fill a tile with. An infinity is the extreme of a dtype that has none."""
    value = checks.scalar(value, what)
    if isinstance(value, Scalar):
        is_narrowed = value.dtype.is_int() and dtype is not int1
        result: Scalar = implicitly(fitted(value, dtype) if is_narrowed else value, dtype)
        return result
    if dtype is int1 or abs(value) == float("inf"):
        value = _truncated(value, dtype)
    if _dtypes.lacks_infinity(dtype) and abs(value) == math.inf:
        value = math.copysign(_dtypes.normal_range(dtype)[1], value)
    return scalars.convert(fitted(value, dtype) if dtype.is_float() else value, dtype)
