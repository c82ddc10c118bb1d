"""A kernel's place among the blocks of a launch, and among the cores of its block."""

from __future__ import annotations

import enum
from collections.abc import Sequence

from .. import _ir
from .._dtypes import int32
from .._errors import CompileError
from . import checks
from .regions import Region
from .values import AnyScalar, Scalar

GRID_AXES = 3


def _scalar(name: str, *operands: Scalar) -> Scalar:
    return Scalar(_ir.op(name, [operand._value for operand in operands], "i32"), int32)


def _grid() -> list[Scalar]:
    """The counts along axes 1 and 2, which a launch passes, and the index of the block."""
    builder = _ir.builder()
    if not builder.grid:
        names = "grid.y", "grid.z", "block"
        builder.grid = [builder.add_parameter("i32", name) for name in names]
        for value, like in zip(builder.grid, (block_num(), block_num(), block_idx()), strict=True):
            builder.assume(value, *builder.bounds(like._value))
    return [Scalar(value, int32) for value in builder.grid]


def finish_grid(body: _ir.Block) -> None:
    """Computes the index for `_grid`. How depends on whether any line names a sub-block."""
    builder = _ir.builder()
    if not builder.grid:
        return
    prologue = builder.new_block()
    with builder.inside(prologue):
        index = block_idx()
        if builder.names_sub_blocks:
            index = _scalar("arith.divsi", index, sub_block_num())
    builder.native.define_last_argument(body.handle, prologue.handle, index._value.handle)
    body.arguments.pop()


def _axis(axis: object) -> int:
    number = checks.static_int(axis, "the axis of the grid")
    if not 0 <= number < GRID_AXES:
        raise checks.wrong("the axis of the grid", "0, 1 or 2", axis)
    return number


def block_idx(axis: int | None = None) -> AnyScalar:
    """The index of this block: among all, or along one axis of the grid. Axis 0 runs fastest."""
    if axis is None:
        return _scalar("ascendc.get_block_idx")
    axis, index = _axis(axis), _grid()[-1]
    for faster in range(axis):
        index = _scalar("arith.divsi", index, block_num(faster))
    if axis < GRID_AXES - 1:
        index = _scalar("arith.remsi", index, block_num(axis))
    return index


def block_num(axis: int | None = None) -> AnyScalar:
    """The number of blocks launched: in all, or along one axis of the grid."""
    if axis is None:
        return _scalar("ascendc.get_block_num")
    axis, (y, z, _) = _axis(axis), _grid()
    if axis > 0:
        return y if axis == 1 else z
    return _scalar("arith.divsi", _scalar("arith.divsi", block_num(), y), z)


def sub_block_idx() -> AnyScalar:
    """The index of this vector core within its block."""
    _ir.builder().names_sub_blocks = True
    return _scalar("ascendc.get_sub_block_idx")


def sub_block_num() -> AnyScalar:
    """The number of cores of this kind in a block: `cv_ratio` on a vector core, else 1."""
    _ir.builder().names_sub_blocks = True
    return _scalar("ascendc.get_sub_block_num")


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
