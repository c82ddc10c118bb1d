"""Loads, stores and atomics of the elements that a tile of indices names."""

import numpy as np
from e2e.ops.cases.transfers import ATOMICS, BLOCKS
from e2e.ops.kernel import UNWRITTEN
from e2e.ops.table import ALL, FLOATS, cases, special_values
from support.kernels import DTYPES

START, PAD = 7, -5
COMBINERS = {"Add": np.add, "Max": np.maximum, "Min": np.minimum}

# A tile's shape and the tensor's size. On Ascend these are one chunk of a span, several chunks,
# and too far apart for either.
SPREADS = {"close": ((5, 37), 90), "chunks": ((700,), 9000), "apart": ((3, 50), 150_000)}


def mask_of(k, lanes):
    tile = k.tile(lanes.astype(np.float16))
    return k.op(f"asctile.cmps GT {tile}, {k.constant(0, 'f16')} : {tile.type}", "i1", lanes.shape)


def places(k, view, indices, mask=None, count=None):
    text = f"{view}[{k.scalar(START)}], {indices}"
    text += f" mask({mask} : {mask.type})" if mask else ""
    return text + (f" count({k.scalar(count)})" if count is not None else "")


def load(k, view, indices, shape, **keywords):
    text = f"asctile.load_elements {places(k, view, indices, **keywords)}"
    text += f" pad({k.constant(PAD, view.dtype)}) : {view.type}, {indices.type}, $T"
    return k.op(text, view.dtype, shape)


def store(k, tile, view, indices, kind=None, **keywords):
    k.emit(
        f"asctile.store_elements {f'atomic <{kind}>' if kind else ''} {tile}, "
        f"{places(k, view, indices, **keywords)} : {tile.type}, {view.type}, {indices.type}"
    )


def picked(k, shape, size, index):
    """Places that start with both ends of the tensor, the lanes that are on, and their operands.

    The indices of the other lanes are the ends of their own range.
    """
    at = k.including([0, size - 1, *range(1, min(size, 8))], index, shape, 0, size - 1)
    is_on = k.rng.random(shape) < 0.8
    is_on.ravel()[:9] = True
    info = np.iinfo(at.dtype)
    wild = k.rng.choice([info.min, info.max, -START - 1, size - START], shape).astype(at.dtype)
    return at, is_on, k.tile(np.where(is_on, at - START, wild)), mask_of(k, is_on)


def alternate(dtype, spread):
    return "i64" if (ALL.index(dtype) + list(SPREADS).index(spread)) % 3 == 0 else "i32"


@cases(dtype=ALL, spread=SPREADS)
def load_elements(k, dtype, spread):
    shape, size = SPREADS[spread]
    table = k.including(special_values(dtype), dtype, (size,))
    at, is_on, indices, mask = picked(k, shape, size, alternate(dtype, spread))
    expected = np.where(is_on, table[at], table.dtype.type(PAD))
    k.expect(load(k, k.input(table), indices, shape, mask=mask), expected)


@cases(dtype=ALL, spread=["close", "chunks"])
def store_elements(k, dtype, spread):
    shape, size = SPREADS[spread]
    values = k.including(special_values(dtype), dtype, shape)
    at, is_on, indices, mask = picked(k, shape, size, alternate(dtype, spread))
    expected = np.full(size, UNWRITTEN, values.dtype)
    for place, value in zip(at[is_on], values[is_on], strict=True):
        expected[place] = value
    view = k.output(expected)
    store(k, k.tile(values), view, indices, mask=mask)
    k.expect(load(k, view, k.tile(at - START), shape), expected[at])


@cases(dtype=ALL, count=[None, 21, 0], where=lambda dtype, count: count != 0 or dtype == "f32")
def runs(k, dtype, count):
    table, width = k.including(special_values(dtype), dtype, (300,)), 37
    length = width if count is None else count
    starts = np.array([[0], [300 - length], [-9], [50], [60], [50], [24]], np.int32)
    is_on = starts >= 0
    indices, mask = k.tile(starts - START), mask_of(k, is_on)
    rows = np.full((len(starts), width), PAD, table.dtype)
    values = k.random(dtype, rows.shape)
    expected = np.full(300, UNWRITTEN, table.dtype)
    for row in np.flatnonzero(is_on):
        run = slice(starts[row, 0], starts[row, 0] + length)
        rows[row, :length], expected[run] = table[run], values[row, :length]
    k.expect(load(k, k.input(table), indices, rows.shape, mask=mask, count=count), rows)
    store(k, k.tile(values), k.output(expected), indices, mask=mask, count=count)


# The slopes of the indices of a tile of 5 x 37.
SLOPES = {
    "rows": (50, 1),
    "columns": (1, 6),
    "strided": (120, 3),
    "backwards": (-40, 1),
    "overlapping": (9, 1),
    "repeated": (0, 1),
}


@cases(slopes=SLOPES, dtype=["i8", "f32"], rewritten=True)
def elements_of_ranges(k, slopes, dtype):
    shape, (outer, inner) = (5, 37), SLOPES[slopes]
    rows, columns = np.indices(shape)
    at = 200 + rows * outer + columns * inner
    is_on = (rows >= 1) & (columns < 35)

    def coordinate(placed):
        line = k.op(f"asctile.arange {k.constant(0)} : $T", "i32", (max(placed),))
        return k.convert("asctile.reshape", line, shape=placed)

    def spread(tile):
        return k.convert("asctile.broadcast", tile, shape=shape)

    def compare(mode, tile, edge):
        text = f"asctile.cmps {mode} {tile}, {k.scalar(edge)} : {tile.type}"
        return spread(k.op(text, "i1", tile.shape))

    row, column = coordinate((5, 1)), coordinate((1, 37))
    down = k.same("asctile.muls", row, k.constant(1) if outer == 1 else k.scalar(outer))
    along = k.same("asctile.muls", column, k.constant(inner))
    indices = k.same("arith.addi", spread(down), spread(along))
    indices = k.same("asctile.adds", indices, k.scalar(200 - START))
    mask = k.same("arith.andi", compare("GE", row, 1), compare("LT", column, 35))

    table, values = k.random(dtype, (at[is_on].max() + 1,)), k.random(dtype, shape)
    loaded = np.where(is_on, table[at * is_on], table.dtype.type(PAD))
    k.expect(load(k, k.input(table), indices, shape, mask=mask), loaded)
    expected = np.full_like(table, UNWRITTEN)
    for place, value in zip(at[is_on], values[is_on], strict=True):
        expected[place] = value
    store(k, k.tile(values), k.output(expected), indices, mask=mask)


@cases(kind=ATOMICS, dtype=["i16", "i32", *FLOATS], blocks=BLOCKS)
def atomic_elements(k, kind, dtype):
    # Whole numbers, whose sum is the same in any order.
    shape, size = (4, 37), 60
    initial = k.random("i8", (size,), -3, 3).astype(DTYPES[dtype])
    values = k.random("i8", shape, -3, 3).astype(DTYPES[dtype])
    if dtype in FLOATS:
        values[0, :3] = np.inf, -np.inf, np.nan
    at, is_on, indices, mask = picked(k, shape, size, "i64" if kind == "Max" else "i32")
    expected = initial.copy()
    for _ in range(BLOCKS):
        COMBINERS[kind].at(expected, at[is_on], values[is_on])
    store(k, k.tile(values), k.output(expected, initial=initial), indices, kind, mask=mask)


@cases(kind=ATOMICS, dtype=["i32", "f32"], blocks=BLOCKS)
def atomic_update(k, kind, dtype):
    """Only some chips give the old value; `e2e/python/test_scalar_atomics.py` uses it."""
    parts = k.random("i8", (BLOCKS + 1, 1), -20, 20).astype(DTYPES[dtype])
    view = k.output(ATOMICS[kind](parts, axis=0).astype(parts.dtype), initial=parts[-1])
    block, source, zero = k.op("ascendc.get_block_idx : $T", "i32"), k.input(parts), k.constant(0)
    part = k.op(f"asctile.get_value {source}[{block}, {zero}] : {source.type}", dtype)
    k.op(f"asctile.atomic_update by <{kind}> {part}, {view}[{zero}] : {view.type}", dtype)
