"""Atomics: of a window, of the elements at a tile of offsets, and of one element."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Protocol, overload

from .. import _ir
from .._dtypes import DataType, bfloat16, float16, float32, int16, int32, int64, is_unsigned, signed
from .._errors import CompileError
from . import arrays, casts, checks, elements, scalars, transfers
from .locations import anywhere
from .values import (
    AnyScalar,
    GlobalAddress,
    GlobalTensor,
    IndexLike,
    LocalTensor,
    Operand,
    Scalar,
    ScalarLike,
)

Memory = GlobalTensor | GlobalAddress
Place = Sequence[IndexLike] | IndexLike


def _as_combined(dtype: DataType, kind: str | None) -> DataType:
    """An unsigned sum or exchange has the bits of a signed one, but an extreme has not."""
    if is_unsigned(dtype) and kind and "Add" not in kind:
        raise CompileError(f"atomic_max and atomic_min take no {dtype}; use a signed array")
    return signed(dtype) if is_unsigned(dtype) else dtype


def _update(
    value: ScalarLike,
    dst: Memory,
    offsets: Place,
    kind: str | None = None,
    expected: ScalarLike | None = None,
) -> Any:
    if isinstance(dst, GlobalTensor):
        target = transfers.destination(dst)
        origin = arrays.origin(checks.sequence(offsets, "offsets"), dst.rank)
    else:
        dst = arrays.advance(
            arrays.address(dst, "the destination"), checks.index(offsets, "the offset")
        )
        arrays.note_write(dst)
        target, origin = arrays.flat(dst), [scalars.as_index(dst._offset)]
    dtype = dst.dtype
    if _as_combined(dtype, kind) not in (int32, int64, float32):
        raise CompileError(
            f"an atomic on one element takes int32, int64 or float32, but got {dtype}; use a wider "
            "array, or a tile of one element if the old value is not needed"
        )

    def operand(number: ScalarLike, what: str) -> _ir.Value:
        return scalars.convert(casts.implicitly(checks.scalar(number, what), dtype), dtype)._value

    wanted = None if expected is None else operand(expected, "the expected value")
    operands: _ir.Operands = [operand(value, "the value"), target, origin, wanted]
    return Scalar(_ir.op("asctile.atomic_update", operands, dtype._ir, kind=kind), dtype)


class _Atomic(Protocol):
    @overload
    def __call__(self, src: ScalarLike, dst: Memory, offsets: Place) -> AnyScalar: ...
    @overload
    def __call__(
        self, src: LocalTensor, dst: GlobalTensor, offsets: Sequence[IndexLike]
    ) -> None: ...
    @overload
    def __call__(
        self, src: Operand, dst: GlobalAddress, offsets: LocalTensor, mask: Operand | None = None
    ) -> None: ...


def _atomic(name: str, summary: str) -> _Atomic:
    function, kind = f"atomic_{name}", f"#asctile.atomic_kind<{name.title()}>"

    def atomic(src: Any, dst: Any, offsets: Any, mask: Operand | None = None) -> Any:
        is_by_element = isinstance(offsets, LocalTensor)
        if mask is not None and not is_by_element:
            raise CompileError("a mask needs a tile of offsets; put one element under an `if`")
        if not is_by_element and not isinstance(src, LocalTensor):
            return _update(src, dst, offsets, kind)
        dtype = getattr(dst, "dtype", int32)
        if _as_combined(dtype, kind) not in (int16, int32, float16, bfloat16, float32):
            raise CompileError(
                f"atomics take int16, int32, float16, bfloat16 or float32, but got {dtype}"
            )
        if is_by_element:
            return elements.write(function, dst, offsets, src, mask, kind)
        target = transfers.destination(dst, src)
        transfers.check_rank(src.shape, dst)
        operands: _ir.Operands = [anywhere(src), target, arrays.origin(offsets, dst.rank)]
        return _ir.effect("asctile.atomic_rmw", operands, kind=kind)

    atomic.__name__ = atomic.__qualname__ = function
    atomic.__doc__ = f"""{summary}, atomically for each element.

    A tile goes to a window, clipped as by `copy_out`, or to a tile of offsets from an address, as
    by `store`. A scalar goes to one element, whose old value is the result.
    """
    return atomic


atomic_add = _atomic("add", "Adds to global memory")
atomic_max = _atomic("max", "Keeps the greater of `src` and global memory")
atomic_min = _atomic("min", "Keeps the lesser of `src` and global memory")


def atomic_exchange(src: ScalarLike, dst: Memory, offsets: Place) -> AnyScalar:
    """Replaces one element atomically, and gives its old value."""
    old: AnyScalar = _update(src, dst, offsets)
    return old


def atomic_cas(expected: ScalarLike, src: ScalarLike, dst: Memory, offsets: Place) -> AnyScalar:
    """As `atomic_exchange`, but replaces the element only if it has the bits of `expected`."""
    old: AnyScalar = _update(src, dst, offsets, None, checks.scalar(expected, "the expected value"))
    return old
