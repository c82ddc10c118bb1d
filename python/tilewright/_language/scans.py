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
    along = axes[0]
    # Only neighbours meet, which keeps the order. An odd element waits at the end.
    odd_ones = []
    while (length := rest[0].shape[along]) > 1:
        if length % 2:
            odd_ones.append(_parts(rest, along, slice(-1, None)))
        left, right = (_parts(rest, along, slice(at, length // 2 * 2, 2)) for at in (0, 1))
        rest = _combined(combine, left, right)
    for odd in reversed(odd_ones):
        rest = _combined(combine, rest, odd)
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
    totals = _parts(totals, axis, order)
    # Each element holds the total of `reach` elements, or of all that come before it.
    reach = 1
    while reach < totals[0].shape[axis]:
        left, right = (_parts(totals, axis, at) for at in (slice(-reach), slice(reach, None)))
        halves = _parts(totals, axis, slice(reach)), _combined(combine, left, right)
        totals = [creation.concat(pair, axis=axis) for pair in zip(*halves, strict=True)]
        reach *= 2
    totals = _parts(totals, axis, order)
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
