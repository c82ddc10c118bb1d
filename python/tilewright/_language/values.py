"""The run-time values of a kernel: scalars, tiles, addresses and global tensors.

Their operators and methods are functions of the language, so they are only declared here, and
`methods` binds them.
"""

# mypy: disable-error-code="overload-overlap"

from __future__ import annotations

import enum
import math
import numbers
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NoReturn, Self, TypeAlias, TypeGuard, overload

from .. import _ir
from .._dtypes import DataType
from .._errors import CompileError
from .functions import _Methods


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


#: Ends a message about a None where a value is needed.
IF_NONE = "; test an argument that may be None with `is None` first"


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

    def __bool__(self) -> bool:
        raise CompileError(f"{self._describe()} is neither true nor false at compile time")

    def __hash__(self) -> NoReturn:
        raise CompileError(
            f"{self._describe()} cannot be a key of a dict or a member of a set: its value is "
            "not known at compile time"
        )

    def __deepcopy__(self, memo: object) -> Symbolic:
        return self

    def __index__(self) -> int:
        raise CompileError(
            f"a static value is needed here, but got {self._describe()}; "
            "make a parameter static with `ConstExpr`, or convert a run-time value with `cast`"
        )


class _Arithmetic(Symbolic):
    """What scalars and tiles share."""

    _value: _ir.Value
    dtype: DataType

    if TYPE_CHECKING:

        def _unary(self) -> Self: ...
        @overload
        def _binary(self: _Either, other: ScalarLike, /) -> TileOrScalar: ...  # type: ignore[misc]
        @overload
        def _binary(self: LocalTensor, other: Operand, /) -> LocalTensor: ...  # type: ignore[misc]
        @overload
        def _binary(self: Scalar, other: _Either, /) -> TileOrScalar: ...  # type: ignore[misc]
        @overload
        def _binary(self: Scalar, other: LocalTensor, /) -> LocalTensor: ...  # type: ignore[misc]
        @overload
        def _binary(self: Scalar, other: ScalarLike, /) -> AnyScalar: ...  # type: ignore[misc]
        def _binary(self, other: Any, /) -> Any: ...

        __neg__ = __invert__ = __abs__ = _unary
        __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _binary
        __truediv__ = __rtruediv__ = __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = _binary
        __pow__ = __rpow__ = __lshift__ = __rlshift__ = __rshift__ = __rrshift__ = _binary
        __and__ = __rand__ = __or__ = __ror__ = __xor__ = __rxor__ = _binary
        __lt__ = __le__ = __gt__ = __ge__ = __eq__ = __ne__ = _binary  # type: ignore[assignment]

    def __divmod__(self: Any, other: Operand) -> tuple[TileOrScalar, TileOrScalar]:
        return self // other, self % other

    def __rdivmod__(self: Any, other: Operand) -> tuple[TileOrScalar, TileOrScalar]:
        return other // self, other % self

    def _origin(self) -> str:
        """What a message adds about a float that may have been meant for an integer."""
        advice = (
            " (`/` on integers gives a float: write `//`, or `div` to round toward zero; "
            "so do tiles of uint64 and a signed dtype together: cast one)"
        )
        return advice if self._value.is_quotient else ""

    def _now(self) -> Self:
        """The value at this moment, which a function that has nothing to do must give."""
        return self

    def __pos__(self) -> Self:
        return self._now()


class Scalar(_Arithmetic):
    """A number that is known at run time."""

    def __init__(self, value: _ir.Value, dtype: DataType) -> None:
        self._value = value
        self.dtype = dtype

    def _describe(self) -> str:
        return f"a run-time {self.dtype}{self._origin()}"

    if TYPE_CHECKING:

        def __round__(self, digits: object = None) -> AnyScalar: ...
        def __floor__(self) -> AnyScalar: ...
        def __ceil__(self) -> AnyScalar: ...
        def __trunc__(self) -> AnyScalar: ...
        def cast(self, dtype: DataType, *, saturate: bool = True) -> AnyScalar: ...
        def to(self, dtype: DataType, *, saturate: bool = True) -> AnyScalar: ...
        def bitcast(self, dtype: DataType) -> AnyScalar: ...
        def ceildiv(self, y: ScalarLike) -> AnyScalar: ...
        def min(self, y: ScalarLike) -> AnyScalar: ...
        def max(self, y: ScalarLike) -> AnyScalar: ...


class LocalTensor(_Arithmetic, _Methods):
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

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def rank(self) -> int:
        return len(self.shape)

    def __setitem__(self, key: Any, value: Any) -> NoReturn:
        raise CompileError("a tile cannot be changed: build a new one with `where` or `concat`")

    def __iter__(self) -> NoReturn:
        raise CompileError(f"cannot iterate over or unpack {self._describe()}")

    if TYPE_CHECKING:

        def _of_each_element(self) -> Self: ...
        @overload
        def _reduces(self) -> AnyScalar: ...
        @overload
        def _reduces(self, *dims: int, keep_dims: Literal[True]) -> LocalTensor: ...
        @overload
        def _reduces(self, *dims: int | Sequence[int], keep_dims: bool = False) -> TileOrScalar: ...
        def _reduces(self, *dims: Any, keep_dims: bool = False) -> Any: ...
        @overload
        def _finds(self) -> AnyScalar: ...
        @overload
        def _finds(self, axis: int | None = None, *, keep_dims: bool = False) -> TileOrScalar: ...
        def _finds(self, axis: int | None = None, *, keep_dims: bool = False) -> Any: ...
        def _summarises(
            self, axis: int | Sequence[int] | None = None, *, keep_dims: bool = False
        ) -> TileOrScalar: ...
        def _scans(self, axis: int = -1, reverse: bool = False) -> LocalTensor: ...

        abs = ceil = floor = relu = sigmoid = round = sign = trunc = _of_each_element
        sum = max = min = prod = _reduces
        argmax = argmin = _finds
        mean = any = all = _summarises
        cumsum = cumprod = _scans

        @property
        def T(self) -> LocalTensor: ...
        def __matmul__(self, other: LocalTensor) -> LocalTensor: ...
        def __getitem__(self, key: Any) -> TileOrScalar: ...
        def to(
            self,
            dtype: DataType | TensorLocation | str | None = None,
            round_mode: RoundMode = RoundMode.Default,
            *,
            location: TensorLocation | str | None = None,
            saturate: bool = True,
        ) -> LocalTensor: ...
        def cast(
            self, dtype: DataType, round_mode: RoundMode = ..., *, saturate: bool = True
        ) -> LocalTensor: ...
        def bitcast(self, dtype: DataType) -> LocalTensor: ...
        def clip(self, min: Operand | None = None, max: Operand | None = None) -> LocalTensor: ...
        def reduce(
            self, axis: int | None, combine: Callable[..., Any], *, keep_dims: bool = False
        ) -> TileOrScalar: ...
        def associative_scan(
            self, axis: int, combine: Callable[..., Any], reverse: bool = False
        ) -> LocalTensor: ...
        def sort(self, axis: int = -1, descending: bool = False) -> LocalTensor: ...
        def argsort(self, axis: int = -1, descending: bool = False) -> LocalTensor: ...
        def topk(self, k: int, axis: int = -1) -> tuple[LocalTensor, LocalTensor]: ...
        def softmax(self, *, count: IndexLike | None = None) -> LocalTensor: ...
        def reshape(self, *shape: int | Sequence[int]) -> LocalTensor: ...
        def broadcast_to(self, *shape: int | Sequence[int]) -> LocalTensor: ...
        def flip(self, axis: int | Sequence[int] | None = None) -> LocalTensor: ...
        def split(
            self, indices_or_sections: int | Sequence[int], axis: int = 0
        ) -> list[LocalTensor]: ...
        def take_along_axis(self, indices: LocalTensor, axis: int | None = -1) -> LocalTensor: ...
        def ravel(self) -> LocalTensor: ...
        def expand_dims(self, *axis: int) -> LocalTensor: ...
        def squeeze(self, *axis: int) -> LocalTensor: ...
        def transpose(self, *axis: int | Sequence[int]) -> LocalTensor: ...


if TYPE_CHECKING:

    class _Number(Scalar, bool, float):  # type: ignore[misc]
        """Kernels annotate scalars as numbers, and a variable that was `0` goes on to hold one."""

    class _Either(Scalar, LocalTensor):
        """A type checker knows no ranks, so it lets `t[0]` and `t.sum(0)` be used as both."""

        def _same_kind(self, *args: Any, **kwargs: Any) -> TileOrScalar: ...

        bitcast = cast = to = min = max = _same_kind

else:
    _Number = _Either = _Arithmetic


class ArrayOfRankZero(Scalar):
    """Such an argument is a scalar, unless the kernel asks for its address."""

    shape = strides = ()

    def __init__(self, value: _ir.Value, dtype: DataType, name: str) -> None:
        super().__init__(value, dtype)
        self._name = name


@dataclass(eq=False)
class ArrayParameter:
    """An array that the kernel is given, and what the kernel does with it."""

    name: str
    #: Its place among the kernel's arrays.
    number: int
    value: _ir.Value
    dtype: DataType
    rank: int
    is_strided: bool
    index_dtype: DataType
    #: An axis, -1 for the last, and the stride that it has in every launch; 0 if none is fixed.
    closest: tuple[int, int]
    #: Its "shape" and "strides", once the kernel has asked for them.
    given: dict[str, tuple[IndexLike, ...]] = field(default_factory=dict)
    #: The first place that writes it, and the first that takes its layout for granted.
    written_at: _ir.Position | None = None
    viewed_dense_at: _ir.Position | None = None


class GlobalAddress(Symbolic):
    """An array argument, or a place in one. `global_tensor` makes a view of it."""

    def __init__(
        self, arrays: tuple[ArrayParameter, ...], chosen: IndexLike, offset: IndexLike = 0
    ) -> None:
        #: All that it may lie in, and the number of the one that it does.
        self._arrays = arrays
        self._chosen = chosen
        self._offset = offset
        self.dtype = arrays[0].dtype

    def _describe(self) -> str:
        return f"an address of {self.dtype}"

    def __bool__(self) -> bool:
        raise CompileError(f"{self._describe()} is neither true nor false{IF_NONE}")

    if TYPE_CHECKING:

        @property
        def shape(self) -> tuple[AnyScalar, ...]: ...
        @property
        def strides(self) -> tuple[AnyScalar, ...]: ...
        def __add__(self, elements: IndexLike) -> GlobalAddress: ...
        def __radd__(self, elements: IndexLike) -> GlobalAddress: ...
        def __sub__(self, elements: IndexLike) -> GlobalAddress: ...


class GlobalTensor(Symbolic):
    """A view of global memory."""

    def __init__(
        self,
        base: GlobalAddress,
        shape: tuple[IndexLike, ...],
        strides: tuple[IndexLike, ...] | None,
        l2_cache: bool,
    ) -> None:
        self._base = base
        self.shape: tuple[AnyScalar, ...] = shape
        self._strides = strides
        self._l2_cache = l2_cache
        self._made: _ir.Value | None = None
        self.dtype = base.dtype

    def _describe(self) -> str:
        return f"a {self.dtype} global tensor of rank {self.rank}"

    @property
    def rank(self) -> int:
        return len(self.shape)

    if TYPE_CHECKING:

        @property
        def strides(self) -> tuple[AnyScalar, ...]: ...
        @property
        def _value(self) -> _ir.Value: ...


IndexLike: TypeAlias = int | Scalar
ScalarLike: TypeAlias = float | Scalar
Operand: TypeAlias = float | Scalar | LocalTensor
#: Results. `Any` lets a variable that holds one be given a number, and hides no misspelt name.
AnyScalar: TypeAlias = _Number | Any
TileOrScalar: TypeAlias = _Either | Any
