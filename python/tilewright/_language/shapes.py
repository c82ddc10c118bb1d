"""Functions that rearrange the elements of a tile."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

from .. import _ir
from .._errors import CompileError
from . import checks
from .locations import Auto, anywhere, tile_op
from .values import LocalTensor, TensorLocation, describe

_CUBE_INPUTS = (TensorLocation.L1, TensorLocation.L0A, TensorLocation.L0B)


def reshape(input: LocalTensor, *shape: int | Sequence[int]) -> LocalTensor:
    """The same elements, in row-major order, in another shape. One size may be -1: the rest."""
    given = [checks.static_int(size, "a tile's shape") for size in checks.spread(shape)]
    if given.count(-1) > 1:
        raise CompileError(f"only one size of a shape can be -1, but got {given}")
    rest = checks.tile(input).size // max(abs(math.prod(given)), 1)
    sizes = checks.shape([max(rest, 1) if size == -1 else size for size in given])
    if math.prod(sizes) != input.size:
        raise CompileError(f"cannot reshape {describe(input)} to {given}")
    if sizes == input.shape:
        return input._now()
    return tile_op("asctile.reshape", [anywhere(input)], sizes, input.dtype)


def ravel(input: LocalTensor) -> LocalTensor:
    """The tile with rank 1."""
    return reshape(input, checks.tile(input).size)


def expand_dims(input: LocalTensor, *axis: int) -> LocalTensor:
    """Inserts axes of size 1, which stand at `axis` in the result."""
    sizes = list(checks.tile(input).shape)
    for at in sorted(checks.axes(axis, input.rank + len(checks.spread(axis)))):
        sizes.insert(at, 1)
    return reshape(input, sizes)


def squeeze(input: LocalTensor, *axis: int) -> LocalTensor:
    """Removes these axes of size 1, by default all of them. A tile keeps at least one axis."""
    sizes = checks.tile(input).shape
    removed = checks.axes(axis, input.rank) or [at for at, size in enumerate(sizes) if size == 1]
    for at in removed:
        if sizes[at] != 1:
            raise CompileError(f"cannot squeeze axis {at} of {describe(input)}")
    return reshape(input, [size for at, size in enumerate(sizes) if at not in removed] or [1])


def broadcast_shapes(*shapes: Sequence[int]) -> tuple[int, ...]:
    """The shape that all of `shapes` broadcast to, by NumPy's rule."""
    result = []
    for sizes in itertools.zip_longest(*map(reversed, shapes), fillvalue=1):
        if len({*sizes, 1}) > 2:
            listed = " and ".join(str(list(shape)) for shape in shapes)
            raise CompileError(f"the shapes {listed} do not broadcast together")
        result.append(max(sizes))
    return tuple(reversed(result))


def broadcast_to(input: LocalTensor, *shape: int | Sequence[int]) -> LocalTensor:
    """Repeats the axes that are missing on the left or have size 1."""
    sizes = checks.shape(checks.spread(shape))
    if sizes == checks.tile(input).shape:
        return input._now()
    if broadcast_shapes(input.shape, sizes) != sizes:
        raise CompileError(f"cannot broadcast {describe(input)} to {list(sizes)}")
    if math.prod(sizes) == input.size:
        return reshape(input, sizes)
    return tile_op("asctile.broadcast", [anywhere(input)], sizes, input.dtype)


def broadcast_tensors(*tensors: LocalTensor) -> tuple[LocalTensor, ...]:
    """The tiles, each broadcast to their common shape."""
    shape = broadcast_shapes(*(checks.tile(tensor).shape for tensor in tensors))
    return tuple(broadcast_to(tensor, shape) for tensor in tensors)


def transpose(input: LocalTensor, *axis: int) -> LocalTensor:
    """Axis k of the result is axis `axis[k]` of the input. By default the last two swap."""
    order = list(range(checks.tile(input).rank))
    permutation = checks.axes(axis, input.rank) or order[:-2] + order[-2:][::-1]
    if len(permutation) != input.rank:
        raise CompileError(f"transpose needs all {input.rank} axes, but got {permutation}")
    if permutation == order:
        return input._now()
    is_operand = input.location in _CUBE_INPUTS
    return tile_op(
        "asctile.transpose",
        [input._value if is_operand else anywhere(input)],
        [input.shape[at] for at in permutation],
        input.dtype,
        input.location if is_operand else Auto,
        dims=_ir.i32_list(permutation),
    )


def sliced(tile: LocalTensor, picked: Sequence[range]) -> LocalTensor:
    """The elements at these positions along each axis."""
    if list(picked) == [range(size) for size in tile.shape]:
        return tile._now()
    return tile_op(
        "asctile.slice",
        [anywhere(tile)],
        [len(along) for along in picked],
        tile.dtype,
        starts=_ir.i64_array([along.start for along in picked]),
        steps=_ir.i64_array([along.step if len(along) > 1 else 1 for along in picked]),
    )


def part(tile: LocalTensor, axis: int, which: slice) -> LocalTensor:
    """A slice along one axis, which is not empty."""
    picked = [range(size) for size in tile.shape]
    picked[axis] = picked[axis][which]
    return sliced(tile, picked)


def flip(input: LocalTensor, axis: int | Sequence[int] | None = None) -> LocalTensor:
    """The elements in reverse order along `axis`, by default along all axes."""
    axes = checks.some_axes(axis, checks.tile(input).rank)
    steps = [-1 if at in axes else 1 for at in range(input.rank)]
    return sliced(input, [range(n)[::step] for n, step in zip(input.shape, steps, strict=True)])


def split(
    input: LocalTensor, indices_or_sections: int | Sequence[int], axis: int = 0
) -> list[LocalTensor]:
    """The tile cut along `axis`: into that many equal parts, or before each of a list of places."""
    axis = checks.axis(axis, checks.tile(input).rank)
    length = input.shape[axis]
    if isinstance(indices_or_sections, Sequence):
        cuts = [checks.static_int(at, "each place of a split") for at in indices_or_sections]
    else:
        count = checks.static_int(indices_or_sections, "the number of parts")
        if count < 1 or length % count:
            raise CompileError(
                f"cannot split an axis of size {length} into {count} equal parts; "
                "give a list of the places to cut at"
            )
        cuts = list(range(0, length, length // count))[1:]
    parts = [slice(*ends) for ends in itertools.pairwise([0, *cuts, length])]
    if not all(range(length)[which] for which in parts):
        raise CompileError(
            f"splitting an axis of size {length} at {cuts} leaves an empty part, "
            "and a tile cannot be empty"
        )
    return [part(input, axis, which) for which in parts]
