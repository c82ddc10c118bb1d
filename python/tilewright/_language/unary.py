"""Unary element-wise functions. They keep a tile's shape and dtype."""

from __future__ import annotations

from typing import Any

from .. import _ir
from .._dtypes import float32, float64, int1
from .._errors import CompileError
from . import casts, checks, scalars
from .locations import anywhere, tile_op
from .values import LocalTensor, Operand, Scalar


def _operand(input: Operand, function: str) -> Scalar | LocalTensor:
    input = checks.operand(input, f"the input of {function}")
    if not isinstance(input, LocalTensor):
        return scalars.convert(input, scalars.dtype_of(input))
    if input.dtype is float64:
        raise CompileError("float64 tiles can only be copied")
    return input


def _apply(name: str, input: Scalar | LocalTensor) -> Any:
    if isinstance(input, Scalar):
        return Scalar(_ir.op(name, [input._value], input.dtype._ir), input.dtype)
    return tile_op(name, [anywhere(input)], input.shape, input.dtype)


def _math(function: str, input: Operand) -> Any:
    """A function of floats. A number or a scalar gives a float32 scalar."""
    input = _operand(input, function)
    if isinstance(input, Scalar):
        return _apply(f"math.{function}", scalars.convert(input, float32))
    return _apply(f"math.{function}", checks.float_tile(input, function))


def negative(input: Operand) -> Any:
    """`-input`."""
    input = _operand(input, "negative")
    return _apply("arith.negf", input) if input.dtype.is_float() else input * -1


def abs(input: Operand) -> Any:
    """The magnitude of each element."""
    input = _operand(input, "abs")
    if input.dtype is int1:
        return input
    if isinstance(input, Scalar) and input.dtype.is_int():
        return input.max(-input)
    return _apply("math.absf" if input.dtype.is_float() else "math.absi", input)


def bitwise_not(input: Operand) -> Any:
    """`~input`, for a tile of integers or a mask."""
    if isinstance(input, Scalar):
        raise CompileError("`~` is not supported on scalars: write `not x`, or `x ^ -1`")
    tile = checks.tile(input, "the input of `~`")
    if tile.dtype.is_float():
        raise CompileError(f"`~` takes integers, but got {tile.dtype}")
    return tile ^ True if tile.dtype is int1 else _apply("asctile.bitwise_not", tile)


def relu(input: Operand) -> Any:
    """The greater of each element and zero."""
    input = _operand(input, "relu")
    if isinstance(input, Scalar):
        return input.max(0)
    return input if input.dtype is int1 else _apply("asctile.relu", input)


def floor(input: Operand) -> Any:
    """Each element rounded down, in the same dtype."""
    input = _operand(input, "floor")
    return input if input.dtype.is_int() else _math("floor", input)


def ceil(input: Operand) -> Any:
    """Each element rounded up, in the same dtype."""
    input = _operand(input, "ceil")
    return input if input.dtype.is_int() else _math("ceil", input)


def sigmoid(input: Operand) -> Any:
    """`1 / (1 + exp(-input))`, computed in float32."""
    input = _operand(input, "sigmoid")
    dtype = float32 if isinstance(input, Scalar) else checks.float_tile(input, "sigmoid").dtype
    return casts.cast(1.0 / (exp(-casts.cast(input, float32)) + 1.0), dtype)


def exp(input: Operand) -> Any:
    """e to the power of each element."""
    return _math("exp", input)


def exp2(input: Operand) -> Any:
    """2 to the power of each element."""
    return _math("exp2", input)


def log(input: Operand) -> Any:
    """The natural logarithm."""
    return _math("log", input)


def log2(input: Operand) -> Any:
    """The logarithm to base 2."""
    return _math("log2", input)


def sqrt(input: Operand) -> Any:
    """The square root."""
    return _math("sqrt", input)


def rsqrt(input: Operand) -> Any:
    """`1 / sqrt(input)`."""
    return _math("rsqrt", input)


def erf(input: Operand) -> Any:
    """The error function."""
    return _math("erf", input)


def sin(input: Operand) -> Any:
    """The sine."""
    return _math("sin", input)


def cos(input: Operand) -> Any:
    """The cosine."""
    return _math("cos", input)


def tan(input: Operand) -> Any:
    """The tangent."""
    return _math("tan", input)


def sinh(input: Operand) -> Any:
    """The hyperbolic sine."""
    return _math("sinh", input)


def cosh(input: Operand) -> Any:
    """The hyperbolic cosine."""
    return _math("cosh", input)


def tanh(input: Operand) -> Any:
    """The hyperbolic tangent."""
    return _math("tanh", input)
