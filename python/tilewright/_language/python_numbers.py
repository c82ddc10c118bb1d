"""What `int`, `float` and `round`, and `floor`, `ceil` and `trunc` of `math`, give for a scalar."""

from __future__ import annotations

from typing import Any

from .. import _dtypes, _ir
from .._dtypes import float32, float64, uint64
from .._errors import CompileError
from . import checks, debugging, scalars
from .values import Scalar


def to_float(value: object) -> Scalar:
    scalar = _scalar(value, "float")
    return scalar if scalar.dtype is float64 else scalars.convert(scalar, float32)


def to_int(value: object) -> Scalar:
    """Rounds toward zero. Python's `int` has no limit, so to pass ours is a fault."""
    scalar = _scalar(value, "int")
    dtype = uint64 if scalar.dtype is uint64 else _ir.builder().rules.index_dtype(scalar.dtype)
    if scalar.dtype.is_float():
        real, least = to_float(scalar), _dtypes.limits(dtype)[0]
        is_held = (real >= least) & (real < -least)
        debugging.device_assert(is_held, f"this float is no {dtype}; `cast` would saturate")
    return scalars.convert(scalar, dtype)


def floor(value: Scalar) -> Any:
    inward = to_int(value)
    return inward - _is_past(inward, value, ">") if value.dtype.is_float() else inward


def ceil(value: Scalar) -> Any:
    inward = to_int(value)
    return inward + _is_past(inward, value, "<") if value.dtype.is_float() else inward


def nearest(value: Scalar, digits: object = None) -> Any:
    """Ties go to the even integer."""
    if digits is not None:
        raise CompileError("`round` of a run-time value takes no digits; scale the value first")
    inward = to_int(value)
    if value.dtype.is_int():
        return inward
    real = to_float(value)
    fraction = abs(real - scalars.convert(inward, real.dtype))
    goes_out = (fraction > 0.5) | ((fraction == 0.5) & (inward & 1 == 1))
    return inward + scalars.select(real < 0, -1, 1, inward.dtype) * goes_out


def _is_past(inward: Scalar, value: Scalar, relation: str) -> Scalar:
    real = to_float(value)
    return scalars.binary(relation, scalars.convert(inward, real.dtype), real)


def _scalar(value: object, function: str) -> Scalar:
    if not isinstance(value, Scalar):
        raise checks.wrong(
            f"the argument of `{function}`", "a scalar (`cast` converts a tile)", value
        )
    return value
