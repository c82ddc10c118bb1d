"""What `kernel.compile` gives."""

from __future__ import annotations

import os
from collections.abc import Sequence

from .. import _native


class CompiledKernel:
    """A kernel compiled for one set of arguments."""

    def __init__(self, program: _native.Program, arguments: Sequence[object]) -> None:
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

    def export(self, folder: str | os.PathLike[str], blocks: int = 1) -> None:
        """Writes a CANN project for an Ascend kernel.

        Its checking program gets the arguments given to `compile`, as they are now, and the
        results of launching `blocks` blocks on the simulator. The arguments stay unchanged.
        """
        self._program.export(os.fsencode(folder), self._arguments, block_count(blocks))


def block_count(blocks: object) -> int:
    """The count in `kernel[blocks]` or `kernel[blocks, stream]`, with 0 for all cores."""
    if isinstance(blocks, tuple) and len(blocks) in (1, 2):
        blocks = blocks[0]
    if blocks is None:
        return 0
    if isinstance(blocks, bool) or not hasattr(blocks, "__index__"):
        raise TypeError(f"the number of blocks must be an int or None, but got {blocks!r}")
    count: int = blocks.__index__()
    if not 0 < count < 2**63:
        raise ValueError(f"the number of blocks must be positive and fit 64 bits, but got {count}")
    return count
