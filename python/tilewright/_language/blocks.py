"""A kernel's place among the blocks of a launch, and among the cores of its block."""

from __future__ import annotations

import enum
from collections.abc import Sequence

from .. import _ir
from .._dtypes import int32
from .._errors import CompileError
from . import checks
from .regions import Region
from .values import Scalar


def _query(name: str) -> Scalar:
    return Scalar(_ir.op(f"ascendc.{name}", [], "i32"), int32)


def block_idx() -> Scalar:
    """The index of this block."""
    return _query("get_block_idx")


def block_num() -> Scalar:
    """The number of blocks launched."""
    return _query("get_block_num")


def sub_block_idx() -> Scalar:
    """The index of this vector core within its block."""
    return _query("get_sub_block_idx")


def sub_block_num() -> Scalar:
    """The number of cores of this kind in a block: `cv_ratio` on a vector core, else 1."""
    return _query("get_sub_block_num")


def sync_all() -> None:
    """A barrier across all blocks: what any stored before it, all see after it."""
    _ir.effect("asctile.sync_all")


class DistribMode(enum.Enum):
    """How the two vector cores of a block share a tile."""

    SplitByM = "split_by_m"
    SplitByN = "split_by_n"
    FullVec0 = "full_vec0"
    FullVec1 = "full_vec1"
    JoinByM = "join_by_m"
    JoinByN = "join_by_n"

    def _attribute(self) -> str:
        return f"#asctile.distrib_mode<{self.value}>"

    def _result_shape(self, window: Sequence[int]) -> list[int]:
        shape = list(window)
        if len(shape) != 2:
            raise CompileError(f"{self.name} needs a tile of rank 2, but got shape {shape}")
        axis = 0 if self.name.endswith("M") else 1
        if self.name.startswith("Split"):
            if shape[axis] % 2:
                raise CompileError(f"{self.name} cannot halve the odd size {shape[axis]}")
            shape[axis] //= 2
        elif self.name.startswith("Join"):
            shape[axis] *= 2
        return shape


class CVStrategy(Region):
    pass


def cv_strategy(split: DistribMode | str) -> Region:
    """For `with`: halves the body's vector work between two cores. It is written at full shape."""
    mode = checks.choice(DistribMode, split)
    if mode not in (DistribMode.SplitByM, DistribMode.SplitByN):
        raise CompileError(f"cv_strategy takes SplitByM or SplitByN, but got {mode.name}")
    if any(isinstance(region, CVStrategy) for region in _ir.builder().regions):
        raise CompileError("`cv_strategy` cannot be nested")
    return CVStrategy("asctile.cv_strategy", [], split=mode._attribute())
