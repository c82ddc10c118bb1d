"""Kernels with rows that are too long for UB, or with products that overflow the cube."""

from random_kernels import crowded, cube_steps, memory_steps, vector_steps
from random_kernels.builder import I32


class LongRows(crowded.Large):
    """Not even one row fits UB."""

    carried_counts, marked_share = (0, 0, 1), 0
    shapes = ((1, 70001), (1, 65536), (2, 64130), (3, 66048))

    def tile(self):
        return super().tile(rank=2)


def columns(b, x, which):
    rows, width = b.type(x).shape
    picked = range(width)[which]
    type_ = b.like(x, shape=(rows, len(picked)))
    return b.emit("asctile.slice", type_, x, starts=[0, picked.start], steps=[1, picked.step])


def flipped(b):
    return columns(b, b.tile(), slice(None, None, -1))


def rejoined(b):
    """Two parts of the rows, put together in another order."""
    x, at = b.tile(), b.choice([1, 5, 4096, 33333])
    parts = b.choice(
        [
            [slice(at, None), slice(at)],
            [slice(at - 1, None, -1), slice(at, None)],
            [slice(1, None, 2), slice(0, None, 2)],
            [slice(-1, None, -2), slice(-2, None, -2)],
        ]
    )
    return b.emit("asctile.concat", b.type(x), *(columns(b, x, part) for part in parts), axis=1)


def spread_element(b):
    x = b.tile()
    rows, width = b.type(x).shape
    type_ = b.like(x, shape=(b.choice([1, rows]), 1))
    picked = b.emit("asctile.copy", type_, x, b.constant(0), b.index(20, width - 20))
    return b.emit("asctile.broadcast", b.type(x), picked)


def window(b):
    b.observe(vector_steps.windowed(b, b.tile()))


def take(b):
    x, type_ = b.tile(), b.tile_type("i32", [b.choice([1, 9, 20000])])
    indices = b.with_number("muls", b.emit("asctile.arange", type_, b.number(1)), 3)
    b.observe(b.emit("asctile.reindex", b.like(indices, dtype=b.type(x).dtype), x, indices))


def normalise(b):
    if b.dtypes[0] == "f32":
        vector_steps.normalise(b, b.tile())


LONG_ROWS = {
    vector_steps.load: 2,
    vector_steps.plain_binary: 6,
    vector_steps.reduce_all: 2,
    vector_steps.cumsum: 3,
    memory_steps.store: 3,
    crowded.spread_line: 2,
    flipped: 3,
    rejoined: 3,
    spread_element: 2,
    window: 1,
    take: 1,
    normalise: 2,
}


def factor(b, dtype, shape, place, is_mixed):
    if not is_mixed or b.chance(0.6):
        return cube_steps.operand(b, dtype, shape, place, is_mixed)
    loaded = b.load(dtype, b.choice([(shape[0] * shape[1],), shape[::-1]]), "small")
    tile = b.emit("asctile.reshape", b.like(loaded, shape=shape), loaded)
    return cube_steps.moved(b, cube_steps.moved(b, tile, "L1"), place)


def large_products(b):
    """Up to three accumulators in one K loop. Their products may share the left factor."""
    dtype, is_mixed = b.choice(["f16", "f16", "f32", "i8"]), b.chance(0.6)
    m, k = b.choice([128, 201, 400]), b.choice([40, 128, 201])
    sums = []
    for _ in range(b.between(1, 3)):
        type_ = b.tile_type("i32" if dtype == "i8" else "f32", (m, b.choice([128, 201])), "L0C")
        row = type_.shape[1:]
        bias = [cube_steps.operand(b, type_.dtype, row, "BT", False)] if b.chance(0.2) else []
        sums.append(b.emit("asctile.accumulator", type_, *bias))
    bounds = [b.constant(0), b.number(b.between(0, 3)), b.constant(1)]
    with b.region([I32]) as body:
        b.counters.append(body.parameters[0])
        left = None
        for total in sums:
            if left is None or b.chance(0.4):
                left = factor(b, dtype, (m, k), "L0A", is_mixed)
            right = factor(b, dtype, (k, b.type(total).shape[1]), "L0B", is_mixed)
            b.emit("asctile.matmul_acc", None, total, left, right)
        if b.chance(0.3):
            b.observe(b.emit("asctile.matmul", b.type(sums[-1]), left, right))
    b.nest("scf.for", [], bounds, [body], unroll=0)
    for total in sums:
        if (tile := cube_steps.leave(b, total, is_mixed)) is not None:
            b.observe(tile)
