"""The functions of floats that are one op of tile IR each.

A line here makes both `tw.NAME` and the tiles' method. The package exports every name of this
module that has no underscore.
"""

import typing as _typing

if _typing.TYPE_CHECKING:
    # `values` imports this module, so these know a tile only by its base, and no scalar.
    _Tile = _typing.TypeVar("_Tile", bound="_Methods")

    class _Unary(_typing.Protocol):
        @_typing.overload
        def __call__(self, input: _Tile) -> _Tile: ...
        @_typing.overload
        def __call__(self, input: object) -> _typing.Any: ...

    class _Binary(_typing.Protocol):
        @_typing.overload
        def __call__(self, input: _Tile, other: object) -> _Tile: ...
        @_typing.overload
        def __call__(self, input: object, other: _Tile) -> _Tile: ...
        @_typing.overload
        def __call__(self, input: object, other: object) -> _typing.Any: ...

    class _Ternary(_typing.Protocol):
        @_typing.overload
        def __call__(self, input: _Tile, other: object, third: object) -> _Tile: ...
        @_typing.overload
        def __call__(self, input: object, other: object, third: object) -> _typing.Any: ...


class _Methods:
    """A base of `LocalTensor`."""

    if _typing.TYPE_CHECKING:
        # `methods` binds these three.
        _of_one: _typing.ClassVar[_typing.Any]
        _of_several: _typing.ClassVar[_typing.Any]
        _test: _typing.ClassVar[_typing.Any]

        def _method(self) -> _typing.Self: ...
        def _method_of_two(self, other: _typing.Any) -> _typing.Self: ...
        def _method_of_three(self, other: _typing.Any, third: _typing.Any) -> _typing.Self: ...

        # Type checkers see only the methods that are named here.
        exp = exp2 = log = log2 = sqrt = rsqrt = erf = _method
        sin = cos = tan = sinh = cosh = tanh = _method
        log10 = log1p = expm1 = atan = _method
        isnan = isinf = isfinite = _method
        atan2 = _method_of_two
        fma = _method_of_three


def _publish(name: str, summary: str, function: _typing.Any) -> None:
    function.__name__ = function.__qualname__ = name
    function.__doc__ = summary
    setattr(_Methods, name, function)


def _of_floats(name: str, summary: str) -> "_Unary":
    def function(input: _typing.Any) -> _typing.Any:
        return _Methods._of_one(name, input)

    _publish(name, summary, function)
    return function


def _test_of_floats(name: str, summary: str) -> "_Unary":
    def function(input: _typing.Any) -> _typing.Any:
        return _Methods._test(name, input)

    _publish(name, summary, function)
    return function


def _of_two_floats(name: str, summary: str) -> "_Binary":
    def function(input: _typing.Any, other: _typing.Any) -> _typing.Any:
        return _Methods._of_several(name, [input, other])

    _publish(name, summary, function)
    return function


def _of_three_floats(name: str, summary: str, on_integers: object = None) -> "_Ternary":
    def function(input: _typing.Any, other: _typing.Any, third: _typing.Any) -> _typing.Any:
        return _Methods._of_several(name, [input, other, third], on_integers)

    _publish(name, summary, function)
    return function


exp = _of_floats("exp", "e to the power of each element.")
exp2 = _of_floats("exp2", "2 to the power of each element.")
log = _of_floats("log", "The natural logarithm.")
log2 = _of_floats("log2", "The logarithm to base 2.")
log10 = _of_floats("log10", "The logarithm to base 10.")
log1p = _of_floats("log1p", "`log(1 + input)`, accurate near zero.")
expm1 = _of_floats("expm1", "`exp(input) - 1`, accurate near zero.")
sqrt = _of_floats("sqrt", "The square root.")
rsqrt = _of_floats("rsqrt", "`1 / sqrt(input)`.")
erf = _of_floats("erf", "The error function.")
sin = _of_floats("sin", "The sine.")
cos = _of_floats("cos", "The cosine.")
tan = _of_floats("tan", "The tangent.")
sinh = _of_floats("sinh", "The hyperbolic sine.")
cosh = _of_floats("cosh", "The hyperbolic cosine.")
tanh = _of_floats("tanh", "The hyperbolic tangent.")
atan = _of_floats("atan", "The inverse tangent.")
atan2 = _of_two_floats("atan2", "The angle of the point (other, input), from -pi to pi.")
fma = _of_three_floats("fma", "`input * other + third`, rounded once.", lambda x, y, z: x * y + z)
isnan = _test_of_floats("isnan", "Whether each element is NaN.")
isinf = _test_of_floats("isinf", "Whether each element is an infinity.")
isfinite = _test_of_floats("isfinite", "Whether each element is neither NaN nor an infinity.")
