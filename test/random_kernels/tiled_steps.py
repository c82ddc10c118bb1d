"""Products as people tile them, whose steps and order the compiler chooses anew."""

import math

from random_kernels.builder import I32
from random_kernels.cube_steps import leave

SIDES = [1, 16, 17, 32, 48, 64]


def factor_of(b, dtype, tile, sizes, place, **sharing):
    """A function that loads a factor at two offsets, from an array that may be transposed."""
    order = b.choice([slice(None), slice(None), slice(None, None, -1)])
    view = b.new_view(dtype, sizes[order], "small", may_skip=False, **sharing)

    def load(*offsets):
        type_, zero = b.tile_type(dtype, tile[order], place), b.constant(0, dtype)
        loaded = b.emit("asctile.load", type_, view.value, *offsets[order], zero, pad=True)
        if order.step is None:
            return loaded
        return b.emit("asctile.transpose", b.like(loaded, shape=tile), loaded, dims=[1, 0])

    return load


def product_of(b, tile, sizes, **sharing):
    """A function that sums, along K, the tile of a product at a row and a column."""
    dtype, step = b.choice(["f16", "f16", "bf16", "f32", "i8"]), b.choice([16, 24, 32, 64, 320])
    depth = b.between(0, min(64 * step, 700))
    left = factor_of(b, dtype, (tile[0], step), (sizes[0], depth), "L0A", **sharing)
    # The loop may end before the arrays do, and one array before the other.
    other = max(depth + b.choice([0, 0, 0, -9, 40]), 0)
    right = factor_of(b, dtype, (step, tile[1]), (other, sizes[1]), "L0B", **sharing)
    with b.at_start():
        first, end = b.choice([0, 0, 0, 32, 5, -32]), depth - b.choice([0, 0, 0, 50, -50])
        bounds = [b.number(first), b.number(end), b.constant(step)]

    def multiply(row, column):
        type_ = b.tile_type("i32" if dtype == "i8" else "f32", tile, "L0C")
        total = b.emit("asctile.accumulator", type_)
        with b.region([I32]) as body:
            (at,) = body.parameters
            b.emit("asctile.matmul_acc", None, total, left(row, at), right(at, column))
        b.nest("scf.for", [], bounds, [body])
        return total

    return multiply


def sum_along_k(b, is_mixed=True):
    """Alone, or in a loop over columns, whose left factor can stay in L1."""
    tile, across = (b.choice(SIDES), b.choice(SIDES)), b.between(0, 3)
    sizes = [max(tile[0] - b.choice([0, 0, 3]), 1), tile[1] * max(across, 1) + b.between(-1, 1)]
    multiply, row = product_of(b, tile, sizes, is_private=True), b.constant(0)
    if b.chance(0.5):
        return leave(b, multiply(row, row), is_mixed)
    bounds = [b.constant(0), b.number(across), b.constant(1)]
    with b.region([I32]) as body:
        b.counters.append(body.parameters[0])
        column = b.same("arith.muli", body.parameters[0], b.constant(tile[1]))
        b.observe(multiply(row, column))
    b.nest("scf.for", [], bounds, [body])
    return None


def grid_of_tiles(b):
    """The whole kernel: the blocks take the tiles of one result in turn."""
    tile, counts = (b.choice(SIDES), b.choice(SIDES)), (b.between(1, 9), b.between(1, 7))
    sizes = [max(n * count - b.choice([0, 0, 5]), 1) for n, count in zip(tile, counts, strict=True)]
    multiply = product_of(b, tile, sizes, is_private=True, is_common=True)
    blocks, across = b.emit("ascendc.get_block_num", I32), b.number(counts[1])
    bounds = [b.block, b.number(math.prod(counts) - b.choice([0, 0, 1])), blocks]
    with b.region([I32]) as body:
        places = [b.same(op, body.parameters[0], across) for op in ("arith.divsi", "arith.remsi")]
        at = [b.same("arith.muli", x, b.constant(n)) for x, n in zip(places, tile, strict=True)]
        total = multiply(*at)
        out = b.new_view(b.type(total).dtype, sizes, is_private=True, is_common=True)
        b.emit("asctile.store", None, total, out.value, *at)
    b.nest("scf.for", [], bounds, [body])
