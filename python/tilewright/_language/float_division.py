"""`//` and `%` on floats, with Python's and NumPy's results to the last bit.

`x - floor(x / y) * y` would not do: the quotient is rounded, so `1.0 // 0.1` would be 10. Both
start from the exact remainder.

No NaN is used unless the result is one, so that `check_nan` stays true.
"""

from __future__ import annotations

import math
from typing import Any

from .. import _dtypes
from .._dtypes import DataType, float32, float64, int32, int64
from . import primitives, unary
from .primitives import apply, convert, select
from .values import LocalTensor, Operand, Scalar


def _bits(value: Any) -> Any:
    return primitives.unary("arith.bitcast", value, int64 if value.dtype is float64 else int32)


def _sign(bits: Any, real: DataType) -> Any:
    """1.0 or -1.0, by the highest bit."""
    one = _dtypes.exponent_bias(real) << real._fraction_bits
    return primitives.unary("arith.bitcast", bits & _dtypes.limits(bits.dtype)[0] | one, real)


def _is_whole_power_of_two(value: Operand) -> bool:
    if isinstance(value, Scalar | LocalTensor):
        return False
    return 1 <= abs(value) <= 2**14 and math.frexp(abs(value))[0] == 0.5


def divide(operation: str, left: Operand, right: Operand, dtype: DataType) -> Any:
    """`operation` is "//" or "%". Floats of 16 bits are divided in float32, as in NumPy."""
    real = float64 if dtype is float64 else float32
    x, y = (convert(convert(side, dtype), real) for side in (left, right))
    size, divisor = unary.abs(x), unary.abs(y)
    if _is_whole_power_of_two(right):
        rest = size - unary.floor(size / divisor) * divisor
    else:
        rest = apply("rem", size, divisor, real)
    if operation == "//":
        rest = select(divisor > 0, rest, 0, real)
    signs = _bits(x) ^ _bits(y)
    steps_down = (signs < 0) & (rest > 0)
    if operation == "%":
        result = select(steps_down, divisor - rest, rest, real)
        return convert(result * _sign(_bits(y), real), dtype)
    sign = _sign(signs, real)
    quotient = ((size - rest) / divisor + select(steps_down, 1, 0, real)) * sign
    # The quotient is whole but for its rounding.
    below = unary.floor(quotient)
    nearest = select(quotient > below + 0.5, below + 1, below, real)
    return convert(unary.abs(nearest) * sign, dtype)
