"""Random numbers from Philox 4x32, with the seed as its key and an offset as its counter."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol, overload

from .. import _ir
from .._dtypes import float32, int1, int32, int64, uint32
from .._errors import CompileError
from . import arithmetic, checks, conversions, primitives, regions, scalars, shapes, unary
from .locations import Auto, anywhere
from .values import LocalTensor, Operand, Scalar, TileOrScalar, tile_type

if TYPE_CHECKING:
    from .values import AnyScalar, ScalarLike, _Either

    class _Draws(Protocol):
        @overload
        def __call__(self, seed: Operand, offsets: _Either, n_rounds: int = 10) -> TileOrScalar: ...
        @overload
        def __call__(
            self, seed: Operand, offsets: LocalTensor, n_rounds: int = 10
        ) -> LocalTensor: ...
        @overload
        def __call__(
            self, seed: LocalTensor, offsets: Operand, n_rounds: int = 10
        ) -> LocalTensor: ...
        @overload
        def __call__(
            self, seed: ScalarLike, offsets: ScalarLike, n_rounds: int = 10
        ) -> AnyScalar: ...


_MOST_ROUNDS = 16
#: The greatest float32 that keeps 2**31 times it below 1.
_UNIT = 2.0**-31 - 2.0**-55


def _draws(function: Callable[..., Any]) -> _Draws:
    """Tells type checkers that the result is a tile if either operand is one."""
    return function


def _halves(value: Any, what: str, extends_sign: bool) -> list[Any]:
    """The lower and the upper 32 bits of an integer."""
    if isinstance(value, numbers.Integral) and -(2**63) <= int(value) < 2**64:
        number = int(value)
        upper = 0 if -(2**31) <= number < 0 and not extends_sign else number >> 32
        return [conversions.cast(word, int32, saturate=False) for word in (number, upper)]
    if not isinstance(value, Scalar | LocalTensor) or value.dtype.is_float() or value.dtype is int1:
        raise checks.wrong(what, "an integer of at most 64 bits, or a tile of them", value)
    lower = conversions.cast(value, int32, saturate=False)
    if value.dtype._bits == 64:
        return [lower, (conversions.bitcast(value, int64) >> 32).to(int32)]
    is_signed = extends_sign and value.dtype.is_signed()
    return [lower, lower >> 31 if is_signed else scalars.constant(0, int32)]


def _words(function: str, seed: Operand, offsets: Operand, n_rounds: int, count: int) -> list[Any]:
    """The first `count` of the generator's four int32."""
    rounds = checks.static_int(n_rounds, "`n_rounds`")
    if not 0 <= rounds <= _MOST_ROUNDS:
        raise CompileError(f"`n_rounds` must lie between 0 and {_MOST_ROUNDS}, but is {rounds}")
    shape = primitives.shape_of(seed, offsets)
    if shape:
        regions.check_unmasked(function)
    zero = scalars.constant(0, int32)
    counter = [*_halves(offsets, "the offsets", extends_sign=False), zero, zero]
    operands = [
        anywhere(shapes.broadcast_to(x, shape)) if isinstance(x, LocalTensor) else x._value
        for x in counter + _halves(seed, "the seed", extends_sign=True)
    ]
    type_ = tile_type(shape, int32, Auto) if shape else int32._ir
    words = [
        _ir.op("asctile.philox", operands, type_, word=f"{at} : i32", rounds=f"{rounds} : i32")
        for at in range(count)
    ]
    return [LocalTensor(x, shape, int32, Auto) if shape else Scalar(x, int32) for x in words]


def _uniform(word: Any) -> Any:
    return arithmetic.maximum(word, ~word).to(float32) * _UNIT


def _normals(first: Any, second: Any, *waves: str) -> list[Any]:
    """The Box-Muller transform."""
    radius = unary.math("sqrt", unary.math("log", arithmetic.maximum(_uniform(first), 1e-7)) * -2.0)
    angle = _uniform(second) * math.tau
    return [radius * unary.math(wave, angle) for wave in waves]


@_draws
def randint(seed: Operand, offsets: Operand, n_rounds: int = 10) -> Any:
    """A uint32 of random bits for each offset."""
    return _words("randint", seed, offsets, n_rounds, 1)[0].bitcast(uint32)


@_draws
def rand(seed: Operand, offsets: Operand, n_rounds: int = 10) -> Any:
    """A float32 for each offset, uniform in [0, 1)."""
    return _uniform(*_words("rand", seed, offsets, n_rounds, 1))


@_draws
def randn(seed: Operand, offsets: Operand, n_rounds: int = 10) -> Any:
    """A float32 for each offset, from the standard normal distribution."""
    first, second = _words("randn", seed, offsets, n_rounds, 2)
    return _normals(first, second, "cos")[0]


def randint4x(seed: Operand, offsets: Operand, n_rounds: int = 10) -> tuple[TileOrScalar, ...]:
    """Four independent results, at about the cost of `randint`, which gives the first."""
    return tuple(x.bitcast(uint32) for x in _words("randint4x", seed, offsets, n_rounds, 4))


def rand4x(seed: Operand, offsets: Operand, n_rounds: int = 10) -> tuple[TileOrScalar, ...]:
    """Four independent results, at about the cost of `rand`, which gives the first."""
    return tuple(map(_uniform, _words("rand4x", seed, offsets, n_rounds, 4)))


def randn4x(seed: Operand, offsets: Operand, n_rounds: int = 10) -> tuple[TileOrScalar, ...]:
    """Four independent results, of which `randn` gives the first."""
    a, b, c, d = _words("randn4x", seed, offsets, n_rounds, 4)
    return (*_normals(a, b, "cos", "sin"), *_normals(c, d, "cos", "sin"))
