"""What a `with` statement takes: `mask` here, and `cv_strategy` in `blocks`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NoReturn

from .. import _ir
from .._dtypes import DataType, computed, int64, is_unsigned, signed, uint64
from .._errors import CompileError
from . import casts, checks, scalars
from .values import IndexLike, Scalar, ScalarLike


class Region:
    """An op whose region is the body of a `with`."""

    def __init__(
        self, name: str, operands: Sequence[_ir.Value | None], **attributes: str | None
    ) -> None:
        self._name = name
        self._operands = operands
        self._attributes = attributes
        #: What a mask puts in the lanes that it leaves out.
        self._other: ScalarLike = 0

    def _create(self, body: _ir.Block, results: Sequence[str]) -> list[_ir.Value]:
        return _ir.builder().create(self._name, self._operands, results, self._attributes, [body])

    def __enter__(self) -> NoReturn:
        raise CompileError("this `with` must stand in a jit function, not in a plain one")

    def __exit__(self, *exception: object) -> None:
        pass


def counts_lanes_by_width() -> bool:
    """Whether a mask of bits is open. Which elements it picks depends on their width."""
    return any(
        isinstance(region, Region) and region._name == "asctile.bitwise_mask"
        for region in _ir.builder().regions
    )


def is_masked() -> bool:
    return any(
        isinstance(region, Region) and region._name.endswith("_mask")
        for region in _ir.builder().regions
    )


def check_unmasked(function: str) -> None:
    """Refuses a function whose inner arithmetic an open mask would change."""
    if is_masked():
        raise CompileError(f"`{function}` cannot stand in a mask; call it outside the `with`")


def check_fill(dtype: DataType) -> None:
    """Refuses an open mask's `other` if it is an integer that a result of `dtype` would cut."""
    for region in _ir.builder().regions:
        if not isinstance(region, Region):
            continue
        other, own = region._other, scalars.dtype_of(region._other)
        if own.is_int() or is_unsigned(dtype):
            casts.fitted(other, dtype)
        # Tile IR converts the fill as a signed number.
        if (own.is_float() and is_unsigned(dtype)) or (own is uint64 and dtype.is_float()):
            casts.fitted(other, signed(dtype) if own.is_float() else int64)


def check_widening(dtype: DataType) -> None:
    """Refuses the open masks that would not treat a storage dtype as they treat its wider one."""
    if counts_lanes_by_width():
        raise CompileError(
            f"arithmetic on {dtype} cannot stand in a mask of bits; cast to {computed(dtype)}"
        )
    check_fill(dtype)


def _word(value: object) -> _ir.Value:
    """64 bits of a mask, of which the highest may be set."""
    if isinstance(value, int) and 2**63 <= value < 2**64:
        value -= 2**64
    word = checks.index(value, "each entry of bits")
    if isinstance(word, Scalar) and word.dtype is uint64:
        return scalars.bits_of(word._value)
    return scalars.convert(word, int64)._value


def mask(
    *,
    count: IndexLike | None = None,
    bits: Sequence[IndexLike] | None = None,
    other: ScalarLike | None = None,
) -> Region:
    """For `with`: arithmetic computes only the first `count` elements of each tile, or the lanes
    set in `bits` = (high, low). The other elements of its results are `other`, by default 0."""
    if (count is None) == (bits is None):
        raise CompileError("mask takes exactly one of `count` and `bits`")
    other = checks.scalar(0 if other is None else other, "other")
    dtype = scalars.dtype_of(other)
    fill = scalars.bits_of(
        scalars.convert(other, uint64 if is_unsigned(dtype) else computed(dtype))._value
    )
    if count is not None:
        lanes = scalars.convert(checks.index(count, "count"), int64)
        region = Region("asctile.count_mask", [lanes._value, fill])
    else:
        words = map(_word, checks.sequence(bits, "bits", 2))
        region = Region("asctile.bitwise_mask", [*words, fill])
    region._other = other
    return region
