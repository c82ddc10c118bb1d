"""The two kinds of range: one makes a run-time loop, and the other is expanded."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Iterator
from typing import Any

from .. import _ir
from .._errors import CompileError
from . import checks, debugging, scalars
from .values import IndexLike, Scalar

MOST_STATIC_ITEMS = 100_000


def _bounds(arguments: tuple[Any, ...], function: str) -> tuple[Any, Any, Any]:
    if not 1 <= len(arguments) <= 3:
        raise CompileError(f"{function} takes 1 to 3 bounds, but got {len(arguments)}")
    start, stop, step = (0, *arguments, 1) if len(arguments) == 1 else (*arguments, 1)[:3]
    if not isinstance(step, Scalar) and step == 0:
        raise CompileError(f"the step of {function} cannot be zero")
    return start, stop, step


def _between(index: Scalar, low: Scalar, high: Scalar, shift: int = 0) -> Scalar:
    """Records that a loop's index lies from `low + shift` up to, but short of, `high + shift`."""
    least = _ir.builder().bounds(low._value, is_offset=True)[0] + shift
    most = int(scalars.bounds(high)[1]) + shift - 1
    if least <= most:
        _ir.builder().assume(index._value, least, most)
    return index


def static_range(*bounds: int) -> builtins.range:
    """`static_range([start,] stop[, step])`: a loop that is expanded. Its index is static."""
    what = "each bound of a range that is expanded"
    items = builtins.range(*(checks.static_int(x, what) for x in _bounds(bounds, "static_range")))
    if items[MOST_STATIC_ITEMS:]:
        raise CompileError(f"this range expands past the limit of {MOST_STATIC_ITEMS} items")
    return items


class Range:
    """`range([start,] stop[, step])`: in a `for`, a run-time loop, even with static bounds.

    `unroll_factor` copies the body, so that one iteration's transfers overlap another's work.
    `gm_barrier` is never needed: dependences through global memory are always honoured.
    """

    def __init__(
        self, *bounds: IndexLike, unroll_factor: int = 1, gm_barrier: bool = False
    ) -> None:
        self.start, self.stop, self.step = (
            checks.index(bound, "each bound of range") for bound in _bounds(bounds, "range")
        )
        self._unroll_factor = checks.static_int(unroll_factor, "unroll_factor")
        self._gm_barrier = bool(gm_barrier)
        if self._unroll_factor < 1:
            raise CompileError(f"unroll_factor must be at least 1, but got {unroll_factor}")

    def _expanded(self) -> builtins.range:
        bounds: tuple[Any, ...] = self.start, self.stop, self.step
        return static_range(*bounds)

    def __iter__(self) -> Iterator[int]:
        return iter(self._expanded())

    def __len__(self) -> int:
        return len(self._expanded())

    def __getitem__(self, key: Any) -> Any:
        return self._expanded()[key]

    def _attributes(self) -> dict[str, str | None]:
        factor = self._unroll_factor
        return {
            "asctile.unroll_factor": f"{factor} : index" if factor > 1 else None,
            "asctile.gm_barrier": _ir.flag(self._gm_barrier),
        }

    def _ascending(self) -> tuple[list[Scalar], Callable[[Scalar], Scalar]]:
        """The bounds of an `scf.for`, whose step is positive, and the index for its counter."""
        bounds = self.start, self.stop, self.step
        dtype = scalars.index_dtype(*bounds)
        start, stop, step = (scalars.convert(bound, dtype) for bound in bounds)
        if _ir.builder().bounds(step._value, is_offset=True)[0] > 0:
            return [start, stop, step], lambda counter: _between(counter, start, stop)
        if not isinstance(self.step, Scalar):
            return [-start, -stop, -step], lambda counter: _between(-counter, stop, start, 1)
        debugging.device_assert(step != 0, "the step of range is zero")
        # A step of zero has sign 0, and so no iterations.
        sign = step.min(1).max(-1)
        return [start * sign, stop * sign, (step * sign).max(1)], lambda counter: counter * sign
