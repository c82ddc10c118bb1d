"""Binds the language's functions to its values, as their operators and methods."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .._dtypes import DataType
from . import (
    arithmetic,
    arrays,
    checks,
    conversions,
    indexing,
    locations,
    matrix,
    norms,
    python_numbers,
    reductions,
    scans,
    shapes,
    sorting,
    unary,
)
from .functions import _Methods
from .values import (
    GlobalAddress,
    GlobalTensor,
    LocalTensor,
    Operand,
    RoundMode,
    Scalar,
    TensorLocation,
    _Arithmetic,
    is_number,
)

_OPERATORS = {
    **{"add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%"},
    **{"pow": "**", "lshift": "<<", "rshift": ">>", "and": "&", "or": "|", "xor": "^"},
}
#: Python reflects these by itself.
_COMPARISONS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}


def _bind(kind: type, *functions: Callable[..., Any], **renamed: object) -> None:
    for name, method in ({each.__name__: each for each in functions} | renamed).items():
        setattr(kind, name, method)


def _operator(symbol: str, is_reflected: bool = False) -> Callable[[Any, Any], Any]:
    def method(self: Operand, other: Operand) -> Any:
        if not (isinstance(other, _Arithmetic) or is_number(other)):
            return NotImplemented
        return arithmetic.binary(symbol, *((other, self) if is_reflected else (self, other)))

    return method


def _to(
    tile: LocalTensor,
    dtype: DataType | TensorLocation | str | None = None,
    round_mode: RoundMode = RoundMode.Default,
    *,
    location: TensorLocation | str | None = None,
    saturate: bool = True,
) -> LocalTensor:
    """Casts the tile to a dtype, or moves it to a location."""
    if isinstance(dtype, TensorLocation | str) and location is None:
        return locations.move(tile, dtype)
    if dtype is not None or location is None:
        tile = conversions.cast(tile, checks.dtype(dtype), round_mode, saturate=saturate)
    return tile if location is None else locations.move(tile, location)


def _now(tile: LocalTensor) -> LocalTensor:
    return locations.place(tile, TensorLocation.Auto) if tile._is_accumulator else tile


_bind(
    _Arithmetic,
    **{f"__{name}__": _operator(symbol) for name, symbol in (_OPERATORS | _COMPARISONS).items()},
    **{f"__r{name}__": _operator(symbol, is_reflected=True) for name, symbol in _OPERATORS.items()},
    __neg__=unary.negative,
    __invert__=unary.bitwise_not,
    __abs__=unary.abs,
)
_bind(
    Scalar,
    conversions.cast,
    conversions.bitcast,
    arithmetic.ceildiv,
    to=conversions.cast,
    min=lambda x, y: arithmetic.minimum(x, y),
    max=lambda x, y: arithmetic.maximum(x, y),
    __round__=python_numbers.nearest,
    __floor__=python_numbers.floor,
    __ceil__=python_numbers.ceil,
    __trunc__=python_numbers.to_int,
)
_bind(
    _Methods,
    _of_one=staticmethod(unary.math),
    _of_several=staticmethod(arithmetic.math),
    _test=staticmethod(unary.test),
)
_bind(
    LocalTensor,
    *(unary.abs, unary.ceil, unary.floor, unary.relu, unary.sigmoid),
    *(unary.round, unary.sign, unary.trunc, arithmetic.clip, conversions.bitcast),
    *(conversions.cast, norms.softmax, reductions.argmax, reductions.argmin),
    *(reductions.mean, reductions.any, reductions.all),
    *(scans.cumsum, scans.cumprod, scans.reduce, scans.associative_scan),
    *(sorting.sort, sorting.argsort, sorting.topk),
    *(shapes.reshape, shapes.broadcast_to, shapes.ravel, shapes.expand_dims, shapes.squeeze),
    *(shapes.transpose, shapes.flip, shapes.split, indexing.take_along_axis, _now),
    to=_to,
    sum=reductions.reduce_sum,
    max=reductions.reduce_max,
    min=reductions.reduce_min,
    prod=reductions.reduce_prod,
    T=property(shapes.transpose),
    __matmul__=matrix.matmul,
    __getitem__=indexing.subscript,
)
_bind(
    GlobalAddress,
    shape=property(arrays.shape_of),
    strides=property(arrays.strides_of),
    __add__=arrays.advance,
    __radd__=arrays.advance,
    __sub__=lambda address, elements: arrays.advance(address, -elements),
)
_bind(
    GlobalTensor,
    strides=property(lambda tensor: tensor._strides or arrays.dense_strides(tensor.shape)),
    _value=property(arrays.view),
)
