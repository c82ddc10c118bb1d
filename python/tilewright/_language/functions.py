"""The functions of floats that are one op of tile IR each.

A line here makes both `tw.NAME` and the tiles' method. The package exports every name of this
module that has no underscore.
"""

import typing as _typing

if _typing.TYPE_CHECKING:
    from . import signatures as _signatures


class _Methods:
    """A base of `LocalTensor`."""

    if _typing.TYPE_CHECKING:

        @staticmethod
        def _math(function: str, input: _typing.Any) -> _typing.Any:
            """`methods` binds this."""

        def _method(self) -> _typing.Self: ...

        # Type checkers see only the methods that are named here.
        exp = exp2 = log = log2 = sqrt = rsqrt = erf = _method
        sin = cos = tan = sinh = cosh = tanh = _method
        log10 = _method


def _of_floats(name: str, summary: str) -> "_signatures.Unary":
    def function(input: _typing.Any) -> _typing.Any:
        return _Methods._math(name, input)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = summary
    setattr(_Methods, name, function)
    return _typing.cast("_signatures.Unary", function)


exp = _of_floats("exp", "e to the power of each element.")
exp2 = _of_floats("exp2", "2 to the power of each element.")
log = _of_floats("log", "The natural logarithm.")
log2 = _of_floats("log2", "The logarithm to base 2.")
log10 = _of_floats("log10", "The logarithm to base 10.")
sqrt = _of_floats("sqrt", "The square root.")
rsqrt = _of_floats("rsqrt", "`1 / sqrt(input)`.")
erf = _of_floats("erf", "The error function.")
sin = _of_floats("sin", "The sine.")
cos = _of_floats("cos", "The cosine.")
tan = _of_floats("tan", "The tangent.")
sinh = _of_floats("sinh", "The hyperbolic sine.")
cosh = _of_floats("cosh", "The hyperbolic cosine.")
tanh = _of_floats("tanh", "The hyperbolic tangent.")
