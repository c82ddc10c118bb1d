"""Scans, and reductions by a function of the user's. Each step works on whole tiles."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, overload

from .._dtypes import float32
from .._errors import CompileError
from . import arithmetic, checks, creation, reductions, regions, shapes
from .locations import anywhere, tile_op
from .values import LocalTensor, TileOrScalar, describe

_Tiles = list[LocalTensor]
_Combine = Callable[..., Any]

_GROUP = 128


def _inputs(function: str, tiles: object, combine: object) -> _Tiles:
    regions.check_unmasked(function)
    if not callable(combine):
        raise checks.wrong("`combine`", "a function", combine)
    given = [checks.tile(tile, f"each input of {function}") for tile in checks.spread([tiles])]
    if not given:
        raise CompileError(f"{function} needs at least one tile")
    return list(shapes.broadcast_tensors(*given))


def _parts(tiles: _Tiles, axis: int, which: slice) -> _Tiles:
    return [shapes.part(tile, axis, which) for tile in tiles]


def _combined(combine: _Combine, left: _Tiles, right: _Tiles) -> _Tiles:
    given = combine(*left, *right)
    results = list(checks.spread([given]))
    if len(results) != len(left):
        raise CompileError(
            f"`combine` must give one tile for each of the {len(left)} that are combined, "
            f"but gave {describe(given)}"
        )
    for result, model in zip(results, left, strict=True):
        if not isinstance(result, LocalTensor) or result.shape != model.shape:
            raise CompileError(
                f"`combine` must work element by element, but gave {describe(result)} "
                f"from tiles of shape {list(model.shape)}"
            )
        if result.dtype is not model.dtype:
            raise CompileError(
                f"`combine` must keep each dtype, but gave {result.dtype} for {model.dtype}; "
                "cast its result, or the tile"
            )
    return results


def _joined(front: _Tiles, back: _Tiles, axis: int) -> _Tiles:
    return [creation.concat(pair, axis=axis) for pair in zip(front, back, strict=True)]


def _spread(tiles: _Tiles, like: _Tiles) -> _Tiles:
    return [tile.broadcast_to(like[0].shape) for tile in tiles]


def _is_long(tile: LocalTensor, axis: int) -> bool:
    """Whether to take the axis in groups: that is less work, and they can be cut apart to fit."""
    length, whole = tile.shape[axis], 16 * _GROUP
    # The groups of a ragged row transpose slowly.
    return length > (4 * whole if axis == tile.rank - 1 and length % whole else whole)


def _in_groups(tiles: _Tiles, axis: int) -> _Tiles:
    """The whole groups, counted along `axis`. A new first axis is the place within a group."""
    shape = tiles[0].shape
    count = shape[axis] // _GROUP
    order = [axis + 1, *range(axis + 1), *range(axis + 2, len(shape) + 1)]
    return [
        tile.reshape(*shape[:axis], count, _GROUP, *shape[axis + 1 :]).transpose(*order)
        for tile in _parts(tiles, axis, slice(count * _GROUP))
    ]


def _reduced(tiles: _Tiles, axis: int, combine: _Combine) -> _Tiles:
    """The axis stays, with a size of 1."""
    length = tiles[0].shape[axis]
    if length == 1:
        return tiles
    # Only neighbours meet, which keeps the order. What is left over waits at the end.
    if _is_long(tiles[0], axis):
        fewer = [tile[0] for tile in _reduced(_in_groups(tiles, axis), 0, combine)]
        left_over = length % _GROUP
    else:
        left, right = (_parts(tiles, axis, slice(at, length // 2 * 2, 2)) for at in (0, 1))
        fewer, left_over = _combined(combine, left, right), length % 2
    if not left_over:
        return _reduced(fewer, axis, combine)
    last = _reduced(_parts(tiles, axis, slice(-left_over, None)), axis, combine)
    return _combined(combine, _reduced(fewer, axis, combine), last)


def _scanned(tiles: _Tiles, axis: int, combine: _Combine) -> _Tiles:
    length, reach = tiles[0].shape[axis], 1
    if _is_long(tiles[0], axis):
        return _scanned_in_groups(tiles, axis, combine)
    # Each element holds the total of `reach` elements, or of all that come before it.
    while reach < length:
        left, right = (_parts(tiles, axis, at) for at in (slice(-reach), slice(reach, None)))
        tiles = _joined(_parts(tiles, axis, slice(reach)), _combined(combine, left, right), axis)
        reach *= 2
    return tiles


def _scanned_in_groups(tiles: _Tiles, axis: int, combine: _Combine) -> _Tiles:
    """Scans each group, then their totals, and puts in front of each what came before it."""
    shape = tiles[0].shape
    count, left_over = divmod(shape[axis], _GROUP)
    within = _scanned(_in_groups(tiles, axis), 0, combine)
    totals = _scanned([tile[-1] for tile in within], axis, combine)
    # Nothing comes before the first group, so it gets a stand-in, whose outcome is dropped.
    before = _joined(_parts(totals, axis, slice(1)), _parts(totals, axis, slice(-1)), axis)
    later = _combined(combine, _spread(before, within), within)
    is_later = creation.arange(count).reshape(count, *[1] * (len(shape) - axis - 1)) > 0
    order = [*range(1, axis + 2), 0, *range(axis + 2, len(shape) + 1)]
    front = [
        arithmetic.where(is_later, *pair)
        .transpose(*order)
        .reshape(*shape[:axis], -1, *shape[axis + 1 :])
        for pair in zip(later, within, strict=True)
    ]
    if not left_over:
        return front
    back = _scanned(_parts(tiles, axis, slice(-left_over, None)), axis, combine)
    total = _spread(_parts(totals, axis, slice(-1, None)), back)
    return _joined(front, _combined(combine, total, back), axis)


@overload
def reduce(
    tiles: LocalTensor, axis: int | None, combine: _Combine, *, keep_dims: bool = False
) -> TileOrScalar: ...
@overload
def reduce(
    tiles: Sequence[LocalTensor], axis: int | None, combine: _Combine, *, keep_dims: bool = False
) -> tuple[TileOrScalar, ...]: ...
def reduce(tiles: Any, axis: int | None, combine: _Combine, *, keep_dims: bool = False) -> Any:
    """Reduces a tile, or several together, along `axis` or in row-major order over all axes.

    `combine` takes the left elements and then the right ones. It must be associative.
    """
    rest = _inputs("reduce", tiles, combine)
    axes = checks.some_axes(None if axis is None else [axis], rest[0].rank)
    shape = reductions.reduced_shape(rest[0], axes, keep_dims)
    if axis is None:
        rest = [tile.ravel() for tile in rest]
    rest = _reduced(rest, axes[0], combine)
    results = tuple(tile.reshape(shape) if shape else tile.max() for tile in rest)
    return results[0] if isinstance(tiles, LocalTensor) else results


@overload
def associative_scan(
    tiles: LocalTensor, axis: int, combine: _Combine, reverse: bool = False
) -> LocalTensor: ...
@overload
def associative_scan(
    tiles: Sequence[LocalTensor], axis: int, combine: _Combine, reverse: bool = False
) -> tuple[LocalTensor, ...]: ...
def associative_scan(tiles: Any, axis: int, combine: _Combine, reverse: bool = False) -> Any:
    """The inclusive scan of a tile, or of several together, with a `combine` as for `reduce`.

    With `reverse` it is the scan of the flipped tiles, flipped back.
    """
    totals = _inputs("associative_scan", tiles, combine)
    axis = checks.axis(axis, totals[0].rank)
    order = slice(None, None, -1 if reverse else 1)
    totals = _parts(_scanned(_parts(totals, axis, order), axis, combine), axis, order)
    return totals[0] if isinstance(tiles, LocalTensor) else tuple(totals)


def cumsum(input: LocalTensor, axis: int = -1, reverse: bool = False) -> LocalTensor:
    """The inclusive running sums along `axis`, from its end if `reverse`."""
    input = reductions.summable(input)
    axis = checks.axis(axis, input.rank)
    if reverse:
        return shapes.flip(cumsum(shapes.flip(input, axis), axis), axis)
    along = f"{axis} : i32"
    return tile_op("asctile.cumsum", [anywhere(input)], input.shape, input.dtype, axis=along)


def cumprod(input: LocalTensor, axis: int = -1, reverse: bool = False) -> LocalTensor:
    """The inclusive running products along `axis`, as for `cumsum`."""
    regions.check_unmasked("cumprod")
    input = reductions.summable(input)
    factors = input.to(float32) if input.dtype.is_float() else input
    return associative_scan(factors, axis, arithmetic.mul, reverse).to(input.dtype)
