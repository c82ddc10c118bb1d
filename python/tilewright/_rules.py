"""The rules of arithmetic: which dtype operands meet in, how division rounds, how casts convert.

They only decide. The language builds what they say, so another front end can bring its own.
"""

from __future__ import annotations

import enum
import functools
import math
import numbers
from typing import NamedTuple

from . import _dtypes
from ._dtypes import DataType, float32, float64, int1, int32, int64, uint16, uint32, uint64

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
#: What each operator that has a meaning of its own on booleans does to them.
_LOGIC = {"&": "&", "|": "|", "^": "^", "minimum": "&", "maximum": "|"}
#: Here a rounded operand gives another result than the exact one, rounded afterwards.
_SENSITIVE = ("+", "-", "*", "/", "//", "%", "rem", "ceildiv", "**", *COMPARISONS)


class Form(enum.IntEnum):
    """Of two operands of one kind, the greater form gives the dtype."""

    NUMBER = 0
    SCALAR = 1
    TILE = 2


class Term(NamedTuple):
    """An operand, as the rules see it."""

    form: Form
    dtype: DataType
    #: Its least and greatest value: known for a number, a constant and any integer.
    bounds: tuple[float, float] | None = None


class Plan(NamedTuple):
    """How to compute a binary operator."""

    #: An operator or function of the language. On integers "/" and "rem" round toward zero, and
    #: "//" and "%" round down.
    operation: str
    #: The dtype that the operands are brought to.
    working: DataType
    #: The dtype of the result, or for a comparison the one that a number or scalar is rounded to.
    result: DataType


class Conversion(NamedTuple):
    #: How a cast of a tile rounds if it is not told, as tile IR names it.
    round_mode: str
    #: Whether an integer that the target lacks becomes its extreme, or else keeps its low bits.
    saturates: bool


def _kind(dtype: DataType) -> int:
    return 2 if dtype.is_float() else int(dtype is not int1)


@functools.cache
def _narrowest_including(first: DataType, second: DataType) -> DataType | None:
    """Of the higher of their kinds. It is float64 only if one of them is."""
    if float64 in (first, second):
        return float64
    kind = max(_kind(first), _kind(second))
    options = [
        dtype
        for dtype in (first, second, *_dtypes.BY_IR_NAME.values())
        if _kind(dtype) == kind and dtype is not float64
        if _dtypes.includes(dtype, first) and _dtypes.includes(dtype, second)
    ]
    return min(options, key=lambda dtype: dtype._bits, default=None)


def fits(term: Term, dtype: DataType) -> bool:
    """Whether `dtype` is certain to hold the value, at its full precision if it is a float."""
    if dtype.is_int():
        least, greatest = _dtypes.limits(dtype)
        return term.bounds is not None and least <= term.bounds[0] and term.bounds[1] <= greatest
    if term.bounds is None:
        return term.dtype is dtype
    smallest, largest = _dtypes.normal_range(dtype)
    sizes = [abs(bound) for bound in term.bounds]
    if math.inf in sizes and _dtypes.lacks_infinity(dtype):
        return False
    return all(smallest <= size <= largest or not 0 < size < math.inf for size in sizes)


class Rules:
    """Python's and NumPy's rules, with float32 and int32 where they would take 64 bits."""

    def number_dtype(self, number: float) -> DataType:
        """The dtype of a number that meets nothing else."""
        if isinstance(number, bool):
            return int1
        if not isinstance(number, numbers.Integral):
            return float32
        return int32 if _dtypes.holds(int32, number) else int64 if number < 2**63 else uint64

    def promote(self, first: DataType, second: DataType) -> DataType:
        """The dtype in which two tiles meet."""
        return _narrowest_including(first, second) or float32

    def promote_scalars(self, first: DataType, second: DataType) -> DataType:
        """Beside uint64 a signed scalar is like a Python int, so `seed + i` stays whole."""
        dtype = self.promote(first, second)
        return uint64 if dtype.is_float() and first.is_int() and second.is_int() else dtype

    def common_dtype(self, left: Term, right: Term) -> DataType:
        """The dtype in which any two operands meet."""
        if left.form == right.form:
            promote = self.promote if left.form is Form.TILE else self.promote_scalars
            return promote(left.dtype, right.dtype)
        weak, strong = sorted((left, right), key=lambda term: term.form)
        if _kind(weak.dtype) > _kind(strong.dtype):
            dtype = self.promote(strong.dtype, weak.dtype)
            return float32 if dtype is float64 else dtype
        if strong.form is Form.SCALAR and strong.dtype.is_int() and not fits(weak, strong.dtype):
            return self.promote_scalars(strong.dtype, weak.dtype)
        return strong.dtype

    def select_dtype(self, condition: Term, chosen: Term, other: Term) -> DataType:
        """The dtype of `where`. No tile computes in float64."""
        dtype = self.common_dtype(chosen, other)
        return float32 if dtype is float64 and condition.form is Form.TILE else dtype

    def carries(self, dtype: DataType, scalar: DataType, was_number: bool) -> bool:
        """Whether a variable of `dtype` takes a scalar, at the edge of a loop or a branch."""
        if scalar is dtype or scalar is int1:
            return True
        if dtype.is_int():
            return _dtypes.includes(dtype, scalar)
        return was_number and scalar._bits <= dtype._bits

    def plan(self, operator: str, left: Term, right: Term) -> Plan:
        """How to compute `left operator right`. A name, such as "div", is that function."""
        dtype = self.common_dtype(left, right)
        if dtype is int1:
            # Scalars add up as Python's booleans do, and tiles as NumPy's.
            is_tile = Form.TILE in (left.form, right.form)
            logic = _LOGIC | {"+": "|", "*": "&"} if is_tile else _LOGIC
            if operator in logic:
                return Plan(logic[operator], int1, int1)
            dtype = int32
        is_reciprocal = operator == "**" and right.bounds is not None and right.bounds[1] < 0
        if dtype.is_int() and (operator == "/" or (is_reciprocal and right.form is Form.NUMBER)):
            return Plan(operator, float32, float32)

        operation = {"div": "/", "fmod": "rem"}.get(operator, operator)
        weak = min(left, right, key=lambda term: term.form)
        if left.form == right.form or fits(weak, dtype):
            return Plan(operation, dtype, dtype)
        is_sensitive = operation in _SENSITIVE or _dtypes.lacks_infinity(dtype)
        if dtype.is_float() and dtype._bits < 32 and is_sensitive:
            return Plan(operation, float32, dtype)
        # An unsigned quotient could not follow a divisor below zero.
        if dtype._kind == "signed" and weak is right and operation in ("/", "//", "ceildiv"):
            wide = self.promote(dtype, weak.dtype)
            return Plan(operation, wide if wide.is_int() else int64, dtype)
        return Plan(operation, dtype, dtype)

    def sum_dtype(self, dtype: DataType) -> DataType:
        """The dtype of a sum, a product or a running sum."""
        if dtype is uint16:
            return uint32
        return int32 if dtype.is_int() and dtype._bits < 32 else dtype

    def product_dtype(self, dtype: DataType) -> DataType:
        """The dtype of a matrix product."""
        return self.promote(dtype, float32 if dtype.is_float() else int32)

    def index_dtype(self, *dtypes: DataType) -> DataType:
        """The dtype in which scalars of these serve as offsets, sizes or a loop's bounds."""
        is_wide = any(dtype._bits - dtype.is_signed() > 31 for dtype in dtypes)
        return int64 if is_wide else int32

    def conversion(self, source: DataType, target: DataType) -> Conversion:
        """What a cast does with a value that `target` lacks."""
        return Conversion("rint" if source.is_int() and target.is_float() else "default", True)
