"""The run-time values of a kernel: scalars, tiles, addresses and global tensors."""

from __future__ import annotations

import enum
import math
import numbers
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NoReturn, Self, TypeAlias, TypeGuard

from .. import _ir
from .._dtypes import DataType
from .._errors import CompileError


class TensorLocation(enum.Enum):
    """The on-chip memory that holds a tile. With `Auto`, the tile's uses decide."""

    UB = "UB"
    L1 = "L1"
    L0A = "L0A"
    L0B = "L0B"
    L0C = "L0C"
    BT = "BT"
    FIX = "FIX"
    Auto = "auto"


class RoundMode(enum.Enum):
    """How a cast rounds. `Rint` takes ties to even, and `Round` away from zero."""

    Default = "default"
    NoRound = "noround"
    Rint = "rint"
    Round = "round"
    Floor = "floor"
    Ceil = "ceil"
    Trunc = "trunc"
    Odd = "odd"


def tile_type(shape: Sequence[int], dtype: DataType, location: TensorLocation) -> str:
    return f"tensor<{'x'.join(map(str, shape))}x{dtype._ir}, #asctile.local<{location.value}>>"


def is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, int | float | numbers.Real)


def holds_run_time(value: object) -> bool:
    if isinstance(value, list | tuple):
        return any(map(holds_run_time, value))
    return isinstance(value, Symbolic)


def describe(value: object) -> str:
    """Names a value in an error message."""
    if isinstance(value, Symbolic):
        return value._describe()
    if isinstance(value, list | tuple):
        return f"a {type(value).__name__} of {len(value)}"
    text = repr(value)
    return text if len(text) < 120 else f"a {type(value).__name__}"


class Symbolic:
    """A value that is known only when the kernel runs."""

    # Makes a NumPy scalar on the left of an operator defer to us.
    __array_ufunc__ = None

    def _describe(self) -> str:
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"<{self._describe()}>"

    def __bool__(self) -> NoReturn:
        raise CompileError(f"{self._describe()} is neither true nor false at compile time")

    def __hash__(self) -> NoReturn:
        raise CompileError(
            f"{self._describe()} cannot be a key of a dict or a member of a set: its value is "
            "not known at compile time"
        )

    def __deepcopy__(self, memo: object) -> Symbolic:
        return self

    def __index__(self) -> NoReturn:
        raise CompileError(
            f"a static value is needed here, but got {self._describe()}; "
            "make a parameter static with `ConstExpr`, or convert a run-time value with `cast`"
        )


def _operator(name: str, is_reflected: bool = False) -> Callable[[Any, Any], Any]:
    def method(self: Operand, other: Operand) -> Any:
        if not (isinstance(other, _Arithmetic) or is_number(other)):
            return NotImplemented
        return arithmetic.binary(name, *((other, self) if is_reflected else (self, other)))

    return method


class _Arithmetic(Symbolic):
    """The operators that scalars and tiles share."""

    _value: _ir.Value
    dtype: DataType

    __add__, __radd__ = _operator("+"), _operator("+", True)
    __sub__, __rsub__ = _operator("-"), _operator("-", True)
    __mul__, __rmul__ = _operator("*"), _operator("*", True)
    __truediv__, __rtruediv__ = _operator("/"), _operator("/", True)
    __floordiv__, __rfloordiv__ = _operator("//"), _operator("//", True)
    __mod__, __rmod__ = _operator("%"), _operator("%", True)
    __pow__, __rpow__ = _operator("**"), _operator("**", True)
    __lshift__, __rlshift__ = _operator("<<"), _operator("<<", True)
    __rshift__, __rrshift__ = _operator(">>"), _operator(">>", True)
    __and__, __rand__ = _operator("&"), _operator("&", True)
    __or__, __ror__ = _operator("|"), _operator("|", True)
    __xor__, __rxor__ = _operator("^"), _operator("^", True)
    __lt__, __le__ = _operator("<"), _operator("<=")
    __gt__, __ge__ = _operator(">"), _operator(">=")

    def __eq__(self, other: object) -> Any:
        return _operator("==")(self, other)

    def __ne__(self, other: object) -> Any:
        return _operator("!=")(self, other)

    __hash__ = Symbolic.__hash__

    def __divmod__(self, other: Operand) -> tuple[Any, Any]:
        return self // other, self % other

    def __rdivmod__(self, other: Operand) -> tuple[Any, Any]:
        return other // self, other % self

    def _origin(self) -> str:
        """What a message adds about a float that may have been meant for an integer."""
        advice = " (`/` on integers gives a float: write `//`, or `div` to round toward zero)"
        return advice if self._value.facts.is_quotient else ""

    def _now(self) -> Self:
        """The value at this moment, which a function that has nothing to do must give."""
        return self

    def __pos__(self) -> Any:
        return self._now()

    def __neg__(self: Any) -> Any:
        return unary.negative(self)

    def __invert__(self: Any) -> Any:
        return unary.bitwise_not(self)

    def __abs__(self: Any) -> Any:
        return unary.abs(self)


class Scalar(_Arithmetic):
    """A number that is known at run time."""

    def __init__(self, value: _ir.Value, dtype: DataType) -> None:
        self._value = value
        self.dtype = dtype

    @property
    def _is_positive(self) -> bool:
        """Whether it is an integer above zero, unless something wrapped on the way."""
        unwrapped = self._value.facts.unwrapped
        return unwrapped is not None and unwrapped[0] > 0

    def _describe(self) -> str:
        return f"a run-time {self.dtype}{self._origin()}"

    def __round__(self, digits: object = None) -> Any:
        return python_numbers.nearest(self, digits)

    def __floor__(self) -> Any:
        return python_numbers.floor(self)

    def __ceil__(self) -> Any:
        return python_numbers.ceil(self)

    def __trunc__(self) -> Any:
        return python_numbers.to_int(self)

    def cast(self, dtype: DataType) -> Scalar:
        return casts.cast(self, dtype)

    def to(self, dtype: DataType) -> Scalar:
        return casts.cast(self, dtype)

    def ceildiv(self, y: ScalarLike) -> Scalar:
        result: Scalar = arithmetic.ceildiv(self, y)
        return result

    def min(self, y: Operand) -> Any:
        return arithmetic.minimum(self, y)

    def max(self, y: Operand) -> Any:
        return arithmetic.maximum(self, y)


def _unary(name: str) -> Callable[[LocalTensor], LocalTensor]:
    def method(self: LocalTensor) -> LocalTensor:
        result: LocalTensor = getattr(unary, name)(self)
        return result

    return method


class LocalTensor(_Arithmetic):
    """A tile: an array of static shape in on-chip memory. Only an accumulator ever changes."""

    def __init__(
        self, value: _ir.Value, shape: tuple[int, ...], dtype: DataType, location: TensorLocation
    ) -> None:
        self._value = value
        self.shape = shape
        self.dtype = dtype
        self.location = location
        self._is_accumulator = False

    def _describe(self) -> str:
        return f"a {self.dtype} tile of shape {list(self.shape)}{self._origin()}"

    def _now(self) -> LocalTensor:
        return locations.place(self, TensorLocation.Auto) if self._is_accumulator else self

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def T(self) -> LocalTensor:
        return shapes.transpose(self)

    if TYPE_CHECKING:

        def _gives_a_tile(self, other: Any, /) -> LocalTensor: ...

        __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _gives_a_tile
        __truediv__ = __rtruediv__ = __pow__ = __and__ = __or__ = __xor__ = _gives_a_tile

    def __matmul__(self, other: LocalTensor) -> LocalTensor:
        return matrix.matmul(self, other)

    def __getitem__(self, key: Any) -> Any:
        return shapes.subscript(self, key)

    def __setitem__(self, key: Any, value: Any) -> NoReturn:
        raise CompileError("a tile cannot be changed: build a new one with `where` or `concat`")

    def __iter__(self) -> NoReturn:
        raise CompileError(f"cannot iterate over or unpack {self._describe()}")

    def to(
        self,
        dtype: DataType | TensorLocation | str | None = None,
        round_mode: RoundMode = RoundMode.Default,
        *,
        location: TensorLocation | str | None = None,
    ) -> LocalTensor:
        """Casts the tile to a dtype, or moves it to a location."""
        if isinstance(dtype, TensorLocation | str) and location is None:
            return locations.move(self, dtype)
        if location is None:
            return casts.cast(self, checks.dtype(dtype), round_mode)
        return locations.move(self if dtype is None else self.to(dtype, round_mode), location)

    def cast(self, dtype: DataType, round_mode: RoundMode = RoundMode.Default) -> LocalTensor:
        return casts.cast(self, dtype, round_mode)

    abs, ceil, floor, relu = _unary("abs"), _unary("ceil"), _unary("floor"), _unary("relu")
    exp, exp2, log, log2 = _unary("exp"), _unary("exp2"), _unary("log"), _unary("log2")
    sqrt, rsqrt, erf, sigmoid = _unary("sqrt"), _unary("rsqrt"), _unary("erf"), _unary("sigmoid")
    sin, cos, tan = _unary("sin"), _unary("cos"), _unary("tan")
    sinh, cosh, tanh = _unary("sinh"), _unary("cosh"), _unary("tanh")

    def sum(self, *dims: int, keep_dims: bool = False) -> Any:
        return reductions.reduce_sum(self, *dims, keep_dims=keep_dims)

    def max(self, *dims: int, keep_dims: bool = False) -> Any:
        return reductions.reduce_max(self, *dims, keep_dims=keep_dims)

    def min(self, *dims: int, keep_dims: bool = False) -> Any:
        return reductions.reduce_min(self, *dims, keep_dims=keep_dims)

    def prod(self, *dims: int, keep_dims: bool = False) -> Any:
        return reductions.reduce_prod(self, *dims, keep_dims=keep_dims)

    def argmax(self, axis: int | None = None, *, keep_dims: bool = False) -> Any:
        return reductions.argmax(self, axis, keep_dims=keep_dims)

    def argmin(self, axis: int | None = None, *, keep_dims: bool = False) -> Any:
        return reductions.argmin(self, axis, keep_dims=keep_dims)

    def cumsum(self, axis: int = -1) -> LocalTensor:
        return reductions.cumsum(self, axis)

    def softmax(self, *, count: IndexLike | None = None) -> LocalTensor:
        return norms.softmax(self, count=count)

    def reshape(self, *shape: int | Sequence[int]) -> LocalTensor:
        return shapes.reshape(self, *shape)

    def broadcast_to(self, *shape: int | Sequence[int]) -> LocalTensor:
        return shapes.broadcast_to(self, *shape)

    def ravel(self) -> LocalTensor:
        return shapes.ravel(self)

    def expand_dims(self, *axis: int) -> LocalTensor:
        return shapes.expand_dims(self, *axis)

    def squeeze(self, *axis: int) -> LocalTensor:
        return shapes.squeeze(self, *axis)

    def transpose(self, *axis: int) -> LocalTensor:
        return shapes.transpose(self, *axis)


@dataclass(eq=False)
class ArrayParameter:
    """An array that the kernel is given, and what the kernel does with it."""

    value: _ir.Value
    dtype: DataType
    #: The first place that writes it, and the first that views it without strides.
    written_at: _ir.Position | None = None
    viewed_dense_at: _ir.Position | None = None


class GlobalAddress(Symbolic):
    """An array argument. It has no shape: `global_tensor` gives it one."""

    def __init__(self, array: ArrayParameter, offset: IndexLike = 0) -> None:
        self._array = array
        self._offset = offset
        self.dtype = array.dtype

    def _describe(self) -> str:
        return f"an address of {self.dtype}"

    def __add__(self, elements: IndexLike) -> GlobalAddress:
        return transfers.advance(self, elements)

    __radd__ = __add__

    def __sub__(self, elements: IndexLike) -> GlobalAddress:
        return transfers.advance(self, -elements)


class GlobalTensor(Symbolic):
    """A row-major view of global memory."""

    def __init__(
        self, value: _ir.Value, array: ArrayParameter, shape: tuple[IndexLike, ...]
    ) -> None:
        self._value = value
        self._array = array
        self.shape: tuple[Any, ...] = shape
        self.dtype = array.dtype

    def _describe(self) -> str:
        return f"a {self.dtype} global tensor of rank {self.rank}"

    @property
    def rank(self) -> int:
        return len(self.shape)


IndexLike: TypeAlias = int | Scalar
ScalarLike: TypeAlias = float | Scalar
Operand: TypeAlias = float | Scalar | LocalTensor

from . import (  # noqa: E402
    arithmetic,
    casts,
    checks,
    locations,
    matrix,
    norms,
    python_numbers,
    reductions,
    shapes,
    transfers,
    unary,
)
