"""Array arguments: their addresses, their own sizes, and the views that a kernel makes of them.

An address may lie in any of several arrays, if run-time control chose. Only the array's number
travels through loops and branches, and each access selects its pointer from the kernel's arguments.
"""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Callable, Sequence

from .. import _ir
from .._dtypes import in_memory, int64
from .._errors import CompileError
from . import checks, scalars
from .values import (
    IF_NONE,
    ArrayOfRankZero,
    ArrayParameter,
    GlobalAddress,
    GlobalTensor,
    IndexLike,
    Scalar,
    describe,
)

Indices = tuple[IndexLike, ...]

#: The `closest` of an array whose last axis is contiguous.
_ROWS = (-1, 1)


class AddressNeeded(BaseException):
    """An array of rank 0 was taken for a scalar. No handler may keep the trace from restarting."""


def address(value: object, what: str) -> GlobalAddress:
    if isinstance(value, ArrayOfRankZero):
        raise AddressNeeded(value._name)
    if value is None:
        raise CompileError(f"{what} must be an array argument, but got None{IF_NONE}")
    if isinstance(value, Scalar):
        raise CompileError(
            f"{what} must be an array argument, but got {describe(value)}; an array of rank 0 is "
            "one only until it is computed with or chosen at run time, so view it first"
        )
    if not isinstance(value, GlobalAddress):
        raise checks.wrong(what, "an array argument", value)
    return value


def advance(address: GlobalAddress, elements: IndexLike) -> GlobalAddress:
    elements = checks.index(elements, "what is added to an address")
    if isinstance(elements, Scalar):
        elements = scalars.convert(elements, int64)
    offset = elements if _is_at_start(address) else address._offset + elements
    return GlobalAddress(address._arrays, address._chosen, offset)


def _is_at_start(address: GlobalAddress) -> bool:
    return not isinstance(address._offset, Scalar) and address._offset == 0


def _choose(address: GlobalAddress, value_of: Callable[[ArrayParameter], _ir.Value]) -> _ir.Value:
    """The value for the array in which `address` lies."""
    *others, last = address._arrays
    result = value_of(last)
    for array in others:
        is_it = scalars.truth(scalars.convert(address._chosen, int64) == array.number)
        result = _ir.op("arith.select", [is_it._value, value_of(array), result], result.type)
    return result


def _given(array: ArrayParameter, what: str, count: int) -> Indices:
    """Sizes or strides that each launch passes after the kernel's own arguments."""
    if what not in array.given:
        builder, dtype = _ir.builder(), array.index_dtype
        names = (f"{array.name}.{what}.{axis}" for axis in range(count))
        values = [builder.add_parameter(dtype._ir, name) for name in names]
        for value in values:
            builder.assume(value, 0, builder.bounds(value)[1])
        array.given[what] = tuple(Scalar(value, dtype) for value in values)
    return array.given[what]


def _shape(array: ArrayParameter) -> Indices:
    return _given(array, "shape", array.rank)


def _strides(array: ArrayParameter) -> Indices:
    shape = _shape(array)
    if not array.is_strided:
        return dense_strides(shape)
    if array.closest == _ROWS:
        return *_given(array, "strides", array.rank - 1), 1
    strides = list(_given(array, "strides", array.rank))
    axis, fixed = array.closest
    strides[axis] = fixed or strides[axis]
    return tuple(strides)


def has_rows(strides: Indices | None) -> bool:
    """Whether the last axis of a view with these strides is known to be contiguous."""
    return not strides or (not isinstance(strides[-1], Scalar) and strides[-1] == 1)


def dense_strides(shape: Sequence[IndexLike]) -> Indices:
    products = itertools.accumulate(reversed(shape[1:]), operator.mul)
    return (*reversed(list(products)), 1) if shape else ()


def _own(address: GlobalAddress, read: Callable[[ArrayParameter], Indices]) -> Indices:
    """The sizes or the strides of the array that starts at `address`."""
    if not _is_at_start(address):
        raise CompileError(
            "an address that has been moved has no shape or strides; read them from the argument "
            "itself, and give them to global_tensor"
        )
    if len({array.rank for array in address._arrays}) > 1:
        names = " or ".join(f"'{array.name}'" for array in address._arrays)
        raise CompileError(f"this may be {names}, whose ranks differ; give global_tensor a shape")

    def choose(*options: IndexLike) -> IndexLike:
        if all(option is options[0] for option in options):
            return options[0]
        dtype = scalars.index_dtype(*options)
        by_array = dict(zip(address._arrays, options, strict=True))
        return Scalar(_choose(address, lambda a: scalars.convert(by_array[a], dtype)._value), dtype)

    return tuple(map(choose, *map(read, address._arrays)))


shape_of = functools.partial(_own, read=_shape)
strides_of = functools.partial(_own, read=_strides)


def global_tensor(
    base: GlobalAddress,
    shape: Sequence[IndexLike] | None = None,
    strides: Sequence[IndexLike] | None = None,
    l2_cache: bool = True,
) -> GlobalTensor:
    """Views an array argument, by default with its own shape and strides.

    `strides` count elements. A shape without them is viewed in row-major order.
    """
    base = address(base, "the base of global_tensor")
    if isinstance(strides, bool):  # PyAsc's third parameter.
        strides, l2_cache = None, strides
    if shape is None:
        if strides is not None:
            raise CompileError("`strides` needs a shape; the array's own is its `.shape`")
        shape = base.shape
        strides = base.strides if any(array.is_strided for array in base._arrays) else None
    sizes = tuple(checks.indices(shape, "the shape"))
    if any(isinstance(size, int) and size < 0 for size in sizes):
        raise CompileError("the sizes of a global tensor cannot be negative")
    steps = () if strides is None else tuple(checks.indices(strides, "strides", len(sizes)))
    if any(isinstance(step, int) and step < 0 for step in steps):
        raise CompileError("strides cannot be negative; read forwards, and `flip` the tiles")
    for array in base._arrays:
        assumes_rows = has_rows(steps) and array.closest != _ROWS and "strides" not in array.given
        if strides is None or assumes_rows:
            array.viewed_dense_at = array.viewed_dense_at or _ir.builder().position
    tensor = GlobalTensor(base, sizes, steps or None, bool(l2_cache))
    tensor._made = view(tensor)
    return tensor


def view(tensor: GlobalTensor) -> _ir.Value:
    """The tensor in tile IR, where one of rank 0 has one element. Only its parts are carried."""
    if tensor._made and tensor._made.block.is_open:
        return tensor._made
    offset, sizes = tensor._base._offset, tensor.shape or (1,)
    strides = (tensor._strides or ())[: -1 if has_rows(tensor._strides) else None]
    dimensions = "x".join("?" if isinstance(size, Scalar) else str(size) for size in sizes)
    return _ir.op(
        "asctile.tensor",
        [
            pointer(tensor._base),
            [scalars.as_index(size) for size in sizes if isinstance(size, Scalar)],
            None if _is_at_start(tensor._base) else scalars.as_index(offset),
            [scalars.as_index(step) for step in strides],
        ],
        f"tensor<{dimensions}x{in_memory(tensor.dtype)._ir}, #asctile.global>",
        disableL2Cache=_ir.flag(not tensor._l2_cache),
    )


def origin(offsets: Sequence[IndexLike], count: int) -> list[_ir.Value]:
    """The offsets of an access, for a `view`."""
    return [scalars.as_index(at) for at in checks.indices(offsets, "offsets", count) or [0]]


def element(tensor: GlobalTensor, offsets: Sequence[IndexLike]) -> Scalar:
    stored = in_memory(tensor.dtype)
    value = _ir.op("asctile.get_value", [view(tensor), origin(offsets, tensor.rank)], stored._ir)
    return scalars.convert(Scalar(value, stored), tensor.dtype)


def pointer(address: GlobalAddress) -> _ir.Value:
    """The start of the array in which `address` lies."""
    return _choose(address, operator.attrgetter("value"))


def note_write(address: GlobalAddress) -> None:
    for array in address._arrays:
        array.written_at = array.written_at or _ir.builder().position


def _span(array: ArrayParameter) -> _ir.Value:
    """How many elements lie from the array's first to its last."""
    sizes = [scalars.convert(size, int64) for size in _shape(array)]
    span = functools.reduce(operator.mul, sizes, scalars.constant(1, int64))
    if array.is_strided:
        last = sum((size - 1) * step for size, step in zip(sizes, _strides(array), strict=True))
        span = scalars.select(span > 0, last + 1, 0, int64)
    return span._value


def flat(address: GlobalAddress) -> _ir.Value:
    """A tensor of rank 1 over all the memory of the array in which `address` lies."""
    return _ir.op(
        "asctile.tensor",
        [pointer(address), _choose(address, _span), None, None],
        f"tensor<?x{in_memory(address.dtype)._ir}, #asctile.global>",
    )
