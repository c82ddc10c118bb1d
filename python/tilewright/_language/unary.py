"""Unary element-wise functions. They keep a tile's shape."""

from __future__ import annotations

from typing import Any

from .._dtypes import float32, float64, int1, int64, is_unsigned, limits
from .._errors import CompileError
from . import casts, checks, primitives, scalars
from .signatures import of_one
from .values import LocalTensor, Operand, Scalar, describe


def _operand(input: Operand, function: str) -> Scalar | LocalTensor:
    input = checks.operand(input, f"the input of {function}")
    if not isinstance(input, LocalTensor):
        return scalars.convert(input, scalars.dtype_of(input))
    if input.dtype is float64:
        raise CompileError("float64 tiles can only be copied")
    return input._now()


def _real(input: Operand, function: str) -> Scalar | LocalTensor:
    """The input of a function of floats: float32, unless it is a tile of other floats."""
    input = _operand(input, function)
    is_kept = isinstance(input, LocalTensor) and input.dtype.is_float()
    return input if is_kept else casts.cast(input, float32)


def math(function: str, input: Operand) -> Any:
    """The op of that name in the `math` dialect."""
    return primitives.unary(f"math.{function}", _real(input, function))


def test(function: str, input: Operand) -> Any:
    """The predicate of that name in the `math` dialect."""
    input = _operand(input, function)
    real = input if input.dtype.is_float() else casts.cast(input, float32)
    return primitives.unary(f"math.{function}", real, int1)


@of_one
def negative(input: Operand) -> Any:
    """`-input`."""
    input = _operand(input, "negative")
    if is_unsigned(input.dtype):
        return 0 - input
    return primitives.unary("arith.negf", input) if input.dtype.is_float() else input * -1


@of_one
def abs(input: Operand) -> Any:
    """The magnitude of each element."""
    input = _operand(input, "abs")
    if not input.dtype.is_signed():
        return input
    if isinstance(input, Scalar) and input.dtype.is_int():
        return input.max(-input)
    return primitives.unary("math.absf" if input.dtype.is_float() else "math.absi", input)


@of_one
def bitwise_not(input: Operand) -> Any:
    """`~input`: each bit of an integer flipped, or the opposite of a boolean."""
    input = _operand(input, "`~`")
    if input.dtype.is_float():
        raise CompileError(f"`~` takes integers, but got {describe(input)}")
    if not input.dtype.is_signed():
        return input ^ True if input.dtype is int1 else limits(input.dtype)[1] - input
    if isinstance(input, Scalar):
        return input ^ -1
    return primitives.unary("asctile.bitwise_not", input)


@of_one
def relu(input: Operand) -> Any:
    """The greater of each element and zero."""
    input = _operand(input, "relu")
    if not input.dtype.is_signed():
        return input
    return input.max(0) if isinstance(input, Scalar) else primitives.unary("asctile.relu", input)


@of_one
def sign(input: Operand) -> Any:
    """-1, 0 or 1, in the same dtype, and NaN for NaN."""
    input = _operand(input, "sign")
    dtype = input.dtype
    if dtype is int1:
        return input
    if is_unsigned(dtype):
        return casts.cast(primitives.apply("minimum", input, 1, dtype), dtype)
    if dtype.is_int():
        at_most_one = primitives.apply("minimum", input, 1, dtype)
        return primitives.apply("maximum", at_most_one, -1, dtype)
    negative_or_zero = primitives.select(input < 0, -1, input, dtype)
    # The sum makes -0 into +0.
    return primitives.select(input > 0, 1, negative_or_zero, dtype) + 0


def _whole(function: str, input: Operand) -> Any:
    input = _operand(input, function)
    if input.dtype.is_int():
        return input
    if input.dtype is not float64:
        name = "roundeven" if function == "round" else function
        return casts.cast(math(name, input), input.dtype)
    if function == "trunc":
        return primitives.select(input < 0, ceil(input), floor(input), float64)
    # No vector unit has float64. From this size on, every one is whole.
    has_fraction = (abs(input) < 2.0**float64._fraction_bits) & (input != 0)
    if function == "round":
        size = abs(input) + 2.0**float64._fraction_bits - 2.0**float64._fraction_bits
        nearest = primitives.select(input < 0, -size, size, float64)
        return primitives.select(has_fraction, nearest, input, float64)
    down = input if function == "floor" else -input
    inward = casts.cast(casts.cast(down, int64), float64)
    below = inward - (inward > down)
    return primitives.select(has_fraction, below if down is input else -below, input, float64)


@of_one
def floor(input: Operand) -> Any:
    """Each element rounded down, in the same dtype."""
    return _whole("floor", input)


@of_one
def ceil(input: Operand) -> Any:
    """Each element rounded up, in the same dtype."""
    return _whole("ceil", input)


@of_one
def trunc(input: Operand) -> Any:
    """Each element rounded toward zero, in the same dtype."""
    return _whole("trunc", input)


@of_one
def round(input: Operand) -> Any:
    """Each element rounded to the nearest whole number, with ties to even, in the same dtype."""
    return _whole("round", input)


@of_one
def sigmoid(input: Operand) -> Any:
    """`1 / (1 + exp(-input))`, computed in float32."""
    input = _real(input, "sigmoid")
    return casts.cast(1.0 / (math("exp", -casts.cast(input, float32)) + 1.0), input.dtype)
