"""`//` and `%` on floats, with Python's and NumPy's results to the last bit.

`x - floor(x / y) * y` would not do: the quotient is rounded, so `1.0 // 0.1` would be 10. No chip
has an exact remainder, so it is taken in integers. With `x = a * 2**i` and `y = m * 2**j` it is
`(a * 2**(i - j) mod m) * 2**j`, and the power is raised by squaring, modulo `m`.

No step makes a NaN unless the result is one, so that `check_nan` stays true.
"""

from __future__ import annotations

import math
from typing import Any

from .. import _dtypes
from .._dtypes import DataType, float32, float64, int32, int64
from . import primitives, unary
from .primitives import apply, convert, select
from .values import LocalTensor, Operand, Scalar


class _Format:
    """The fields of float32 or float64, and the integer type of its width."""

    def __init__(self, real: DataType) -> None:
        self.real = real
        self.whole = int64 if real is float64 else int32
        self.fraction = real._fraction_bits
        self.bias = _dtypes.exponent_bias(real)

    def bits(self, value: Any) -> Any:
        return primitives.unary("arith.bitcast", value, self.whole)

    def from_bits(self, bits: Any) -> Any:
        return primitives.unary("arith.bitcast", bits, self.real)

    def sign(self, bits: Any) -> Any:
        """1.0 or -1.0, by the highest bit."""
        return self.from_bits(bits & _dtypes.limits(self.whole)[0] | self.bias << self.fraction)

    def split(self, size: Any) -> tuple[Any, Any]:
        """The significand as an integer, and the biased exponent, at most a finite float's."""
        bits = self.bits(size)
        exponent = apply("maximum", bits >> self.fraction, 1, self.whole)
        significand = bits - (exponent - 1 << self.fraction)
        return significand, apply("minimum", exponent, 2 * self.bias, self.whole)

    def power_of_two(self, exponent: Any) -> Any:
        return convert(self.from_bits(exponent + self.bias << self.fraction), self.whole)


class _Residues:
    """Arithmetic modulo a significand. A residue may be negative, and a little past the modulus.

    A quotient is estimated in floats. The rest is small, so integers that wrap give it exactly.
    """

    def __init__(self, modulus: Any, format: _Format) -> None:
        self._modulus = modulus
        self._format = format
        self._inverse = 1.0 / convert(modulus, format.real)

    def _subtract(self, value: Any, estimate: Any) -> Any:
        return value - convert(estimate * self._inverse, self._format.whole) * self._modulus

    def reduce(self, value: Any) -> Any:
        return self._subtract(value, convert(value, self._format.real))

    def multiply(self, a: Any, b: Any) -> Any:
        first = convert(a, self._format.real)
        estimate = first * (first if b is a else convert(b, self._format.real))
        return self.reduce(self._subtract(a * b, estimate))

    def least(self, value: Any) -> Any:
        """The residue between 0 and the modulus."""
        highest_bit = self._format.whole._bits - 1
        value = value - self._modulus
        for _ in range(3):
            value = value + (value >> highest_bit & self._modulus)
        return value


def _rest(size: Any, divisor: Any, format: _Format) -> Any:
    """The remainder of two sizes: 0 if the divisor is, and some number if `size` is not finite."""
    whole = format.whole
    (significand, exponent), (modulus, scale) = format.split(size), format.split(divisor)
    residues = _Residues(apply("maximum", modulus, 1, whole), format)
    gap = apply("maximum", exponent - scale, 0, whole)
    squarings = (2 * format.bias // whole._bits).bit_length()
    most_root = whole._bits - 3
    root = apply("minimum", gap >> squarings, most_root, whole)
    power = residues.reduce(residues.reduce(format.power_of_two(root)))
    for _ in range(squarings):
        power = residues.multiply(power, power)
    rest = residues.multiply(residues.reduce(significand), power)
    left = gap - (root << squarings)
    for _ in range(0, 2 * format.bias - (most_root << squarings), format.fraction):
        part = apply("minimum", left, format.fraction, whole)
        rest, left = residues.multiply(rest, format.power_of_two(part)), left - part
    unit = format.from_bits(scale << format.fraction)
    exact = convert(residues.least(rest), format.real) * 2.0**-format.fraction * unit
    return select(size < divisor, size, exact, format.real)


def _is_whole_power_of_two(value: Operand) -> bool:
    if isinstance(value, Scalar | LocalTensor):
        return False
    return 1 <= abs(value) <= 2**14 and math.frexp(abs(value))[0] == 0.5


def divide(operation: str, left: Operand, right: Operand, dtype: DataType) -> Any:
    """`operation` is "//" or "%". Floats of 16 bits are divided in float32, as in NumPy."""
    format = _Format(float64 if dtype is float64 else float32)
    real = format.real
    x, y = (convert(convert(side, dtype), real) for side in (left, right))
    size, divisor = unary.abs(x), unary.abs(y)
    if _is_whole_power_of_two(right):
        rest = size - unary.floor(size / divisor) * divisor
    else:
        rest = _rest(size, divisor, format) + (size - size)
    signs = format.bits(x) ^ format.bits(y)
    steps_down = (signs < 0) & (rest > 0)
    if operation == "%":
        undefined = select(divisor > 0, 0, math.inf, real) * 0.0
        result = select(steps_down, divisor - rest, rest, real) + undefined
        return convert(result * format.sign(format.bits(y)), dtype)
    rest = select(divisor > 0, rest, 0, real)
    sign = format.sign(signs)
    quotient = ((size - rest) / divisor + select(steps_down, 1, 0, real)) * sign
    # The quotient is whole but for its rounding.
    below = unary.floor(quotient)
    nearest = select(quotient > below + 0.5, below + 1, below, real)
    return convert(unary.abs(nearest) * sign, dtype)
