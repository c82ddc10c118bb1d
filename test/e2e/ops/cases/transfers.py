"""Loads, stores, scalar accesses, gathers and atomics, with their clipping."""

import numpy as np
from e2e.ops.cases.shapes import WIDTHS
from e2e.ops.kernel import UNWRITTEN
from e2e.ops.table import ALL, FLOATS, cases
from support.kernels import DTYPES

# A tensor's shape, a tile's shape, the offsets and the real shape.
WINDOWS = {
    "inside": ((9, 200), (4, 64), (2, 64), None),
    "corner": ((9, 50), (5, 37), (6, 21), None),
    "real shape": ((9, 50), (5, 37), (1, 3), (3, 10)),
    "rank 1": ((100,), (64,), (71,), None),
    "rank 3": ((4, 5, 23), (3, 2, 19), (2, 4, 7), None),
    "rank 4": ((3, 4, 5, 11), (2, 3, 2, 8), (1, 2, 1, 5), (2, 3, 1, 7)),
    "lower rank": ((4, 5, 23), (3, 19), (2, 3, 7), None),
    "before the start": ((9, 50), (5, 37), (-2, -3), None),
    "outside": ((9, 50), (5, 37), (9, 60), None),
    "no rows": ((9, 50), (5, 37), (1, 3), (0, 10)),
    "one column": ((40, 7), (33, 1), (3, 5), None),
    "4200 rows": ((4300, 3), (4200, 2), (7, 1), None),
}


def overlap(tensor, tile, at, real):
    """Indexes the elements that a transfer moves, in the tensor and in the tile."""
    extra = len(tensor) - len(tile)
    in_tensor, in_tile = list(at[:extra]), []
    for size, length, start in zip(tensor[extra:], real or tile, at[extra:], strict=True):
        low = max(start, 0)
        high = max(min(start + length, size), low)
        in_tensor.append(slice(low, high))
        in_tile.append(slice(low - start, high - start))
    return tuple(in_tensor), tuple(in_tile)


def window_keywords(k, dtype, at, real):
    """Run-time offsets, some of them i64; bf16 takes the constant path."""
    number = k.constant if dtype == "bf16" else k.scalar
    index = "i64" if dtype == "i64" else "i32"
    return {"at": [number(v, index) for v in at], "real": real and [number(v) for v in real]}


def common_or_width(dtype, window):
    return dtype in WIDTHS or window in ("inside", "corner")


@cases(dtype=[*ALL, "f64"], window=WINDOWS, where=common_or_width)
def load(k, dtype, window):
    tensor, tile, at, real = WINDOWS[window]
    a = k.random(dtype, tensor)
    in_tensor, in_tile = overlap(*WINDOWS[window])
    expected = np.full(tile, -5, a.dtype)
    expected[in_tile] = a[in_tensor]
    view = k.input(a, dtype != "bf16")
    k.expect(k.load(view, tile, pad=-5, **window_keywords(k, dtype, at, real)), expected)


@cases(dtype=[*ALL, "f64"], window=WINDOWS, where=common_or_width)
def store(k, dtype, window):
    tensor, tile, at, real = WINDOWS[window]
    a = k.random(dtype, tile)
    in_tensor, in_tile = overlap(*WINDOWS[window])
    expected = np.full(tensor, UNWRITTEN, a.dtype)
    expected[in_tensor] = a[in_tile]
    view = k.output(expected, dynamic=dtype != "bf16")
    k.store(k.tile(a), view, **window_keywords(k, dtype, at, real))


@cases(shape=[(70000,), (2, 66000)])
def transfer_longer_than_a_field(k, shape):
    a = k.random("i8", shape)
    k.expect(k.tile(a), a)


@cases(dtype=["i8", "f32"], pitch=[70, 2_200_000])
def strided_view(k, dtype, pitch):
    a = k.random(dtype, (2, pitch))
    suffix = f" offset({k.scalar(9)}) strides({k.scalar(pitch, 'i64')} : i64)"
    tile = k.load(k.view(k.pointer(a), (2, 21), suffix=suffix), (3, 32))
    expected = np.full_like(a, UNWRITTEN)
    expected[:, 9:30] = a[:, 9:30]
    k.store(tile, k.view(k.output_pointer(expected), (2, 21), suffix=suffix))


@cases()
def dim(k):
    view = k.input(k.random("f32", (7, 3)), dynamic=1)
    for axis, size in enumerate(view.shape):
        k.expect(k.op(f"asctile.dim {view}, {axis} : {view.type}", "i32"), np.int32(size))


@cases(dtype=[*ALL, "f64"], written=["scalar", "tile"])
def get_and_set_value(k, dtype, written):
    a = k.random(dtype, (5, 7))
    source = k.input(a)
    value = k.op(
        f"asctile.get_value {source}[{k.indices([3, k.scalar(5)])}] : {source.type}", dtype
    )
    if written == "tile":
        value = k.op(f"asctile.splat {value} : $T", dtype, (1,))
    expected = np.full((3, 9), UNWRITTEN, a.dtype)
    expected[1, 4] = a[3, 5]
    k.store(value, k.output(expected), [1, k.scalar(4)], op="set_value")


@cases(rewritten=True)
def scalars_and_tiles_see_each_other(k):
    a = k.random("i32", (40,), 0, 99)
    expected = a.copy()
    expected[3] = a[20]
    view = k.output(expected)
    k.store(k.tile(a), view)
    value = k.op(f"asctile.get_value {view}[{k.constant(20)}] : {view.type}", "i32")
    k.store(value, view, [3], op="set_value")
    k.expect(k.load(view), expected)


@cases(dtype=ALL, index=["i32", "i64"])
def gather(k, dtype, index):
    is_checked = index == "i64"
    table = k.random(dtype, (11, 21 if is_checked else 64))
    picks = np.array([3, -4, 9, 10, 3, 0, 5] if is_checked else [3, 0, 9, 3], DTYPES[index])
    view, indices = k.input(table, dynamic=1), k.tile(picks)
    expected = table[np.clip(picks + 1, 0, 10)]
    middle = "0"
    if is_checked:
        expected[[1, 3, 6]] = -5
        middle = f"{k.scalar(6)}, 0, {k.constant(-5, dtype)} {{checkBounds}}"
    text = f"asctile.gather {view}[{k.scalar(1)}], {indices}, {middle}"
    k.expect(k.op(f"{text} : {view.type}, {indices.type}, $T", dtype, expected.shape), expected)


@cases(dtype=ALL, index=["i32", "i64"])
def scatter(k, dtype, index):
    is_checked = index == "i64"
    picks = np.array([3, -4, 9, 10, 3, 0, 5] if is_checked else [3, 0, 9], DTYPES[index])
    rows = k.random(dtype, (len(picks), 21 if is_checked else 64))
    expected = np.full((11, rows.shape[1]), UNWRITTEN, rows.dtype)
    for pick, row in zip(picks[:6] + 1, rows, strict=False):
        if 0 <= pick < 11:
            expected[pick] = row
    view, indices, tile = k.output(expected, dynamic=1), k.tile(picks), k.tile(rows)
    middle = f"{k.scalar(6)}, 0 {{checkBounds}}" if is_checked else "0"
    k.emit(
        f"asctile.scatter {view}[{k.scalar(1)}], {indices}, {tile}, {middle} : "
        f"{view.type}, {indices.type}, {tile.type}"
    )


ATOMICS = {"Add": np.sum, "Max": np.max, "Min": np.min}
BLOCKS = 5


@cases(kind=ATOMICS, dtype=["i16", "i32", *FLOATS], width=[64, 35], blocks=BLOCKS)
def atomic(k, kind, dtype, width):
    # Whole numbers, whose sum is the same in any order. The last is what memory starts with.
    parts = k.random("i8", (BLOCKS + 1, 3, width), -20, 20).astype(DTYPES[dtype])
    view = k.output(ATOMICS[kind](parts, axis=0).astype(parts.dtype), initial=parts[-1])
    block = k.op("ascendc.get_block_idx : $T", "i32")
    tile = k.load(k.input(parts), (3, 64) if width == 64 else (4, 37), [block, 0, 0])
    k.store(tile, view, op=f"atomic_rmw <{kind}>")
    # A plain store that follows must not be atomic.
    k.store(tile, k.output(parts[:BLOCKS]), [block, 0, 0])


@cases(blocks=3)
def sync_all(k):
    a = k.random("f32", (3, 100))
    block = k.op("ascendc.get_block_idx : $T", "i32")
    shared = k.output(a)
    k.store(k.load(k.input(a), (100,), [block, 0]), shared, [block, 0])
    k.emit("asctile.sync_all")
    opposite = k.same("arith.subi", k.constant(2), block)
    k.store(k.load(shared, (100,), [opposite, 0]), k.output(a[::-1]), [block, 0])
