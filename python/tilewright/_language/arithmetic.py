"""Binary element-wise functions and `where`: each builds what the builder's rules decide."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, overload

from .. import _dtypes, _ir
from .._dtypes import DataType, float32, float64, int1
from .._errors import CompileError
from .._rules import COMPARISONS, Plan, Term, fits
from . import (
    casts,
    checks,
    comparisons,
    creation,
    debugging,
    float_division,
    integer_division,
    primitives,
    regions,
    scalars,
)
from .signatures import of_two
from .values import LocalTensor, Operand, Scalar, TileOrScalar, describe, is_number

_DIVISIONS = ("/", "rem", "//", "%", "ceildiv")
_ON_BITS = ("&", "|", "^", "<<", ">>", "mulhi")


def binary(operator: str, left: Operand, right: Operand) -> Any:
    left, right = (_operand(side, f"each operand of `{operator}`") for side in (left, right))
    plan = _ir.builder().rules.plan(operator, scalars.term(left), scalars.term(right))
    on_tiles = isinstance(left, LocalTensor) or isinstance(right, LocalTensor)
    if plan.operation in COMPARISONS:
        left, right = _rounded(left, right, plan), _rounded(right, left, plan)
        return comparisons.compare(plan.operation, left, right, plan.working)
    if plan.operation in _ON_BITS and plan.working.is_float():
        if scalars.dtype_of(left).is_int() and scalars.dtype_of(right).is_int():
            raise CompileError(
                f"`{operator}` has no integer dtype that holds both {describe(left)} and "
                f"{describe(right)}; cast one to the dtype of the other"
            )
        culprit = left if scalars.dtype_of(left).is_float() else right
        raise CompileError(f"`{operator}` takes integers, but got {describe(culprit)}")
    if on_tiles and _dtypes.is_storage(plan.result):
        regions.check_widening(plan.result)
    if on_tiles and plan.working is not plan.result and regions.counts_lanes_by_width():
        plan = plan._replace(working=plan.result)
        left, right = (casts.fitted(side, plan.result, as_normal=True) for side in (left, right))

    on_integers = scalars.dtype_of(left).is_int() and scalars.dtype_of(right).is_int()
    if on_integers and not on_tiles and plan.operation in _DIVISIONS:
        _check_divisor(right, plan)
    if plan.working.is_float():
        left, right = _rounded(left, right, plan), _rounded(right, left, plan)
        result = casts.cast(_on_floats(plan.operation, left, right, plan.working), plan.result)
        if on_integers:
            result._value.is_quotient = True
        return result
    return casts.wrapped(_on_integers(plan.operation, left, right, plan.working), plan.result)


def _operand(value: object, what: str) -> Operand:
    value = checks.operand(value, what)
    if isinstance(value, LocalTensor) and value.dtype is float64:
        raise CompileError("float64 tiles can only be copied")
    return value


def _rounded(value: Operand, other: Operand, plan: Plan) -> Operand:
    """A scalar beside a narrow float tile is rounded to the tile's dtype if that keeps its size."""
    is_widened = plan.working.is_float() and plan.working is not plan.result
    if not (is_widened and isinstance(value, Scalar) and isinstance(other, LocalTensor)):
        return value
    narrow = scalars.convert(value, plan.result)
    return scalars.select(casts.is_normal(value, plan.result), narrow, value, plan.working)


def _check_divisor(divisor: Operand, plan: Plan) -> None:
    """Integer scalars cannot be divided by zero, even to give a float."""
    low, high = scalars.bounds(divisor)
    if is_number(divisor) and divisor == 0:
        raise CompileError("integer division by zero")
    if plan.working.is_float() and low <= 0 <= high:
        debugging.device_assert(divisor != 0, "division by zero")


def _on_floats(operation: str, left: Operand, right: Operand, dtype: DataType) -> Any:
    if operation == "**":
        return _power(left, right, dtype)
    if operation not in ("//", "%", "ceildiv"):
        return primitives.apply(operation, left, right, dtype)
    if dtype._bits < 32 and primitives.shape_of(left, right) and regions.counts_lanes_by_width():
        raise CompileError(
            f"`{operation}` on {dtype} cannot stand in a mask of bits; cast to float32"
        )
    if operation == "ceildiv":
        return -float_division.divide("//", -primitives.convert(left, dtype), right, dtype)
    return float_division.divide(operation, left, right, dtype)


def _on_integers(operation: str, left: Operand, right: Operand, dtype: DataType) -> Any:
    if operation in ("minimum", "maximum"):
        left, right = (_short_of_the_end(operation, side, dtype) for side in (left, right))
    left = casts.fitted(left, dtype)
    if operation in ("<<", ">>"):
        return primitives.apply(operation, left, _count(operation, right, dtype), dtype)
    right = casts.fitted(right, dtype)
    if operation == "mulhi" and _dtypes.is_storage(dtype):
        return primitives.apply("*", left, right, dtype) >> dtype._bits
    if operation == "mulhi":
        name = "arith.mulsi_extended" if dtype.is_signed() else "arith.mului_extended"
        return primitives.of_several(name, [left, right], dtype, results=2)
    dtype = _dtypes.computed(dtype)
    if operation in ("//", "%", "ceildiv"):
        return integer_division.divide(operation, left, right, dtype)
    if operation == "**":
        if isinstance(right, Scalar) and scalars.bounds(right)[0] < 0:
            debugging.device_assert(right >= 0, "an integer has no negative power; cast it first")
        return _power(left, right, dtype)
    return primitives.apply(operation, left, right, dtype)


def _short_of_the_end(extreme: str, value: Operand, dtype: DataType) -> Operand:
    """A bound past the end of the dtype's range does no more than that end."""
    if isinstance(value, LocalTensor) or fits(scalars.term(value), dtype):
        return value
    end = _dtypes.limits(dtype)[extreme == "minimum"]
    if isinstance(value, Scalar):
        return scalars.binary(extreme, value, end) if _dtypes.holds(value.dtype, end) else value
    return min(value, end) if extreme == "minimum" else max(value, end)


def _count(shift: str, count: Operand, dtype: DataType) -> Operand:
    if isinstance(count, Scalar) and not dtype.is_signed() and scalars.bounds(count)[0] < 0:
        # A cast would make a negative count 0.
        return scalars.select(count < 0, dtype._bits, count, count.dtype)
    if isinstance(count, Scalar | LocalTensor):
        return count
    if count < 0 or (shift == "<<" and count >= dtype._bits):
        raise CompileError(f"cannot shift {dtype} by {count} bits")
    return min(count, dtype._bits - dtype.is_signed())


def _power(base: Operand, exponent: Any, dtype: DataType) -> Any:
    if is_number(exponent) and exponent == 2:
        base = primitives.convert(base, dtype)
        return primitives.apply("*", base, base, dtype)
    if _dtypes.is_unsigned(dtype) and scalars.bounds(exponent)[1] >= 2 ** (dtype._bits - 1):
        # Tile IR would take a highest bit for the sign. Powers repeat with the bit below it.
        below = 1 << (dtype._bits - 2)
        exponent = exponent if is_number(exponent) else primitives.convert(exponent, dtype)
        exponent = exponent & (2 * below - 1) | (exponent >> 1) & below
    if primitives.shape_of(base, exponent):
        return primitives.apply("**", base, exponent, dtype)
    if is_number(exponent) and (dtype.is_int() or exponent in (0, 1, 3, 4)):
        wide = float32 if dtype.is_float() and dtype._bits < 32 else dtype
        base = primitives.convert(primitives.convert(base, dtype), wide)
        return primitives.convert(_by_squaring(base, int(exponent)), dtype)
    if is_number(base) and base == 2 and dtype.is_int():
        return primitives.apply("<<", 1, exponent, dtype)
    if dtype is float64:
        raise CompileError("this power of a float64 is not supported; cast it to float32")
    # The scalar unit has no powers, so the vector unit takes one element.
    element = creation.full([1], primitives.convert(base, dtype))
    with_exponent: LocalTensor = primitives.apply("**", element, exponent, dtype)
    return with_exponent.max()


def _by_squaring(base: Scalar, exponent: int) -> Scalar:
    if exponent <= 1:
        return base if exponent else scalars.constant(1, base.dtype)
    root = _by_squaring(base, exponent // 2)
    square = scalars.binary("*", root, root)
    return scalars.binary("*", square, base) if exponent % 2 else square


def math(
    function: str, inputs: Sequence[Operand], on_integers: Callable[..., Any] | None = None
) -> Any:
    """The op of that name in the `math` dialect, on operands that meet as those of `+` do."""
    inputs = [_operand(x, f"each operand of {function}") for x in inputs]
    terms = sorted(map(scalars.term, inputs), key=lambda term: -term.form)
    dtype = terms[0].dtype
    for term in terms[1:]:
        dtype = _ir.builder().rules.common_dtype(Term(terms[0].form, dtype), term)
    if dtype.is_int() and on_integers:
        widened = (casts.fitted(x, dtype) for x in inputs)
        return on_integers(*(primitives.convert(x, dtype) for x in widened))
    if dtype is float64:
        raise CompileError(f"{function} of a float64 is not supported; cast it to float32")
    tiles = [x for x in inputs if isinstance(x, LocalTensor)]
    dtype = working = dtype if tiles and dtype.is_float() else float32
    if regions.counts_lanes_by_width():
        inputs = [casts.fitted(x, dtype, as_normal=dtype._bits < 32) for x in inputs]
    elif dtype._bits < 32 and not all(fits(term, dtype) for term in terms[len(tiles) :]):
        working = float32
        inputs = [_rounded(x, tiles[0], Plan(function, working, dtype)) for x in inputs]
    return casts.cast(primitives.of_several(f"math.{function}", inputs, working), dtype)


@overload
def clip(
    input: LocalTensor, min: Operand | None = ..., max: Operand | None = ...
) -> LocalTensor: ...
@overload
def clip(input: Operand, min: Operand | None = ..., max: Operand | None = ...) -> TileOrScalar: ...
def clip(input: Any, min: Operand | None = None, max: Operand | None = None) -> Any:
    """`minimum(maximum(input, min), max)`. Either bound may be `None`, and NaN wins."""
    input = _operand(input, "the input of clip")
    for extreme, bound in (("maximum", min), ("minimum", max)):
        if bound is not None:
            input = binary(extreme, input, _operand(bound, "each bound of clip"))
    return casts.cast(input, scalars.dtype_of(input))


def where(mask: Operand, src0: Operand, src1: Operand) -> TileOrScalar:
    """`src0` where `mask` is not zero and `src1` elsewhere. All three broadcast."""
    mask, src0, src1 = (_operand(x, "each operand of where") for x in (mask, src0, src1))
    dtype = _ir.builder().rules.select_dtype(*map(scalars.term, (mask, src0, src1)))
    src0, src1 = (casts.fitted(side, dtype) for side in (src0, src1))
    return primitives.select(casts.cast(mask, int1), src0, src1, dtype)


@overload
def ceildiv(x: int, y: int) -> int | Any: ...
@overload
def ceildiv(x: Operand, y: Operand) -> TileOrScalar: ...
def ceildiv(x: Any, y: Any) -> Any:
    """The quotient rounded up, in a kernel or on the host."""
    if isinstance(x, Scalar | LocalTensor) or isinstance(y, Scalar | LocalTensor):
        return binary("ceildiv", x, y)
    return x // y + (x % y != 0)


@of_two
def add(input: Operand, other: Operand) -> Any:
    """`input + other`."""
    return binary("+", input, other)


@of_two
def sub(input: Operand, other: Operand) -> Any:
    """`input - other`."""
    return binary("-", input, other)


@of_two
def mul(input: Operand, other: Operand) -> Any:
    """`input * other`."""
    return binary("*", input, other)


@of_two
def div(input: Operand, other: Operand) -> Any:
    """`input / other` for floats. Integers give an integer, rounded toward zero."""
    return binary("div", input, other)


@of_two
def true_divide(input: Operand, other: Operand) -> Any:
    """`input / other`. Integers give a float32."""
    return binary("/", input, other)


@of_two
def floor_divide(input: Operand, other: Operand) -> Any:
    """`input // other`."""
    return binary("//", input, other)


@of_two
def remainder(input: Operand, other: Operand) -> Any:
    """`input % other`, which has the sign of `other`."""
    return binary("%", input, other)


@of_two
def fmod(input: Operand, other: Operand) -> Any:
    """The exact rest of a division toward zero, which has the sign of `input`."""
    return binary("fmod", input, other)


@of_two
def mulhi(input: Operand, other: Operand) -> Any:
    """The upper half of a product of integers, of which `*` gives the lower."""
    for scalar, number in ((input, other), (other, input)):
        # To widen the scalar would change which half that is.
        if isinstance(scalar, Scalar) and scalar.dtype is not int1 and is_number(number):
            casts.fitted(number, scalar.dtype)
    return binary("mulhi", input, other)


@of_two
def pow(input: Operand, other: Operand) -> Any:
    """`input ** other`."""
    return binary("**", input, other)


@of_two
def maximum(input: Operand, other: Operand) -> Any:
    """The greater of each pair of elements. NaN wins."""
    return binary("maximum", input, other)


@of_two
def minimum(input: Operand, other: Operand) -> Any:
    """The lesser of each pair of elements. NaN wins."""
    return binary("minimum", input, other)


@of_two
def equal(input: Operand, other: Operand) -> Any:
    """`input == other`."""
    return binary("==", input, other)


@of_two
def not_equal(input: Operand, other: Operand) -> Any:
    """`input != other`. It is the one comparison that is true for NaN."""
    return binary("!=", input, other)


@of_two
def less(input: Operand, other: Operand) -> Any:
    """`input < other`."""
    return binary("<", input, other)


@of_two
def less_equal(input: Operand, other: Operand) -> Any:
    """`input <= other`."""
    return binary("<=", input, other)


@of_two
def greater(input: Operand, other: Operand) -> Any:
    """`input > other`."""
    return binary(">", input, other)


@of_two
def greater_equal(input: Operand, other: Operand) -> Any:
    """`input >= other`."""
    return binary(">=", input, other)


@of_two
def bitwise_and(input: Operand, other: Operand) -> Any:
    """`input & other`."""
    return binary("&", input, other)


@of_two
def bitwise_or(input: Operand, other: Operand) -> Any:
    """`input | other`."""
    return binary("|", input, other)


@of_two
def bitwise_xor(input: Operand, other: Operand) -> Any:
    """`input ^ other`."""
    return binary("^", input, other)


@of_two
def left_shift(input: Operand, other: Operand) -> Any:
    """`input << other`."""
    return binary("<<", input, other)


@of_two
def right_shift(input: Operand, other: Operand) -> Any:
    """`input >> other`, which keeps the sign."""
    return binary(">>", input, other)
