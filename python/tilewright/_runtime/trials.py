"""Times one configuration of a kernel. All that it needs can be pickled, to run anywhere."""

from __future__ import annotations

import ctypes
import json
import statistics
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from .. import _core, _dtypes
from .._errors import MemoryOverflowError
from .grid import Grid


class _ArrayPlace(NamedTuple):
    buffer: int
    start: int
    dtype: str
    shape: tuple[int, ...]
    #: In bytes.
    strides: list[int]


class SavedArguments:
    """A copy of a launch's arguments, whose arrays overlap just as the originals do."""

    def __init__(self, values: Sequence[object]) -> None:
        self._values = list(values)
        described = [_core.describe(value) for value in values]
        ranges: list[list[int]] = []
        arrays = [(at, argument) for at, argument in enumerate(described) if argument.has_address]
        for at, array in sorted(arrays, key=lambda entry: entry[1].address):
            if not ranges or array.address >= ranges[-1][1]:
                ranges.append([array.address, array.address])
            ranges[-1][1] = max(ranges[-1][1], array.address + array.size)
            dtype = _dtypes.BY_IR_NAME[array.dtype]
            strides = [stride * dtype.sizeof() for stride in array.strides]
            start = array.address - ranges[-1][0]
            self._values[at] = _ArrayPlace(len(ranges) - 1, start, dtype.name, array.shape, strides)
        self._buffers = [
            bytes((ctypes.c_char * (end - start)).from_address(start)) for start, end in ranges
        ]

    def restore(self) -> list[Any]:
        """Fresh arguments with the saved contents."""
        import ml_dtypes  # noqa: F401  It teaches NumPy the name bfloat16.
        import numpy as np

        buffers = [np.frombuffer(saved, np.uint8).copy() for saved in self._buffers]
        return [
            np.ndarray(value.shape, value.dtype, buffers[value.buffer], value.start, value.strides)
            if isinstance(value, _ArrayPlace)
            else value
            for value in self._values
        ]


class Outcome(NamedTuple):
    """The time of a configuration, or else the overflow that rules it out."""

    microseconds: float | None
    error: str | None = None


@dataclass(frozen=True)
class Trial:
    grid: Grid
    runs: int
    warmups: int
    is_modelled: bool

    def run(self, program: _core.Program, arguments: SavedArguments) -> Outcome:
        try:
            if self.is_modelled:  # The model gives the same time at every run.
                report = program.profile(arguments.restore(), self.grid, False)[0]
                return Outcome(json.loads(report)["microseconds"])
            program.compile(arguments.restore())
            times = [self._time(program, arguments) for _ in range(self.warmups + self.runs)]
        except MemoryOverflowError as error:
            return Outcome(None, str(error))
        return Outcome(statistics.median(times[self.warmups :]))

    def run_from_text(
        self, ir: str, settings: Sequence[tuple[str, str]], arguments: SavedArguments
    ) -> Outcome:
        return self.run(_core.Program.create(ir, settings), arguments)

    def _time(self, program: _core.Program, arguments: SavedArguments) -> float:
        values = arguments.restore()
        start = time.perf_counter()
        program.launch(values, self.grid)
        return (time.perf_counter() - start) * 1e6
