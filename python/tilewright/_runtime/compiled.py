"""What `kernel.compile` gives."""

from __future__ import annotations

import os
from collections.abc import Sequence

from .. import _core
from .grid import Blocks, grid_of


class CompiledKernel:
    """A kernel compiled for one set of arguments."""

    def __init__(self, program: _core.Program, arguments: Sequence[object]) -> None:
        self._program = program
        self._arguments = arguments
        self._kernel = program.compile(arguments)

    @property
    def target(self) -> str:
        return self._program.target

    @property
    def ir(self) -> str:
        """The tile IR, as `tilewright run` and `tilewright-opt` take it."""
        return self._program.tile_ir

    @property
    def source(self) -> str:
        """The generated code: Ascend C, or LLVM IR for `cpu` and `sme`."""
        return self._kernel.source

    @property
    def memory(self) -> dict[str, int]:
        """The peak use of each on-chip memory, in bytes."""
        return self._kernel.memory

    def export(self, folder: str | os.PathLike[str], blocks: Blocks = 1) -> None:
        """Writes a CANN project for an Ascend kernel.

        Its checking program gets the arguments given to `compile`, as they are now, and the
        results of launching `kernel[blocks]` on the simulator. The arguments stay unchanged.
        """
        grid = grid_of(blocks, lambda: self._program.takes_grid)
        if grid is None:
            raise ValueError("an export saves a launch to check, so it needs at least one block")
        self._program.export(os.fsencode(folder), self._arguments, grid)
