"""Tiles carried through loops and branches, and the hazards of overlapping iterations."""

import numpy as np
from e2e.ops.cases.arithmetic import reference
from e2e.ops.cases.comparisons import positive
from e2e.ops.cases.reductions import reduce_tile, softmax_of
from e2e.ops.cases.shapes import joined
from e2e.ops.kernel import UNWRITTEN
from e2e.ops.table import ALL, FLOATS, cases, wide


def add(k, left, right):
    return k.same("arith.addf" if left.dtype in FLOATS else "arith.addi", left, right)


@cases(dtype=ALL, shape=[(2, 64), (3, 21)])
def carried_through_for(k, dtype, shape):
    rows, total = k.random(dtype, (5, *shape)), k.random(dtype, shape)
    view, start = k.input(rows), k.tile(total)
    (result,) = k.loop(
        (0, k.scalar(5), 1), lambda i, t: [add(k, t, k.load(view, shape, [i, 0, 0]))], [start]
    )
    k.expect(start, total)
    for row in rows:
        total = reference("addf" if dtype in FLOATS else "addi", total, row)
    k.expect(result, total)


@cases(step=["swap", "fibonacci", "delay"], trips=[0, 1, 4, 5], unroll=[1, 2], rewritten=True)
def carried_pair(k, step, trips, unroll):
    """`a, b = b, a`, `a, b = b, a + b` and `older, old = old, x`."""
    rows = k.random("i32", (7, 37))
    view = k.input(rows)

    def body(index, first, second):
        if step == "delay":
            return second, k.load(view, (37,), [index, 0])
        return second, first if step == "swap" else add(k, first, second)

    starts = [k.load(view, (37,), [row, 0]) for row in (5, 6)]
    results = k.loop((0, k.scalar(trips), 1), body, starts, unroll)
    a, b = rows[5:]
    for row in rows[:trips]:
        a, b = b, {"swap": a, "fibonacci": a + b, "delay": row}[step]
    k.expect(results[0], a)
    k.expect(results[1], b)


@cases(dtype=["i8", "f16", "f32"], taken=[0, 1], rewritten=True)
def carried_through_if(k, dtype, taken):
    a, b = k.random(dtype, (3, 21)), k.random(dtype, (3, 21))
    first, view = k.tile(a), k.input(b)
    results = k.branch(
        k.less(k.constant(0), k.scalar(taken)),
        lambda: [k.load(view), first],
        lambda: [first, add(k, first, first)],
        like=[first, first],
    )
    for result, expected in zip(results, (b, a) if taken else (a, a + a), strict=True):
        k.expect(result, expected)


@cases(limit=[0, 1000], rewritten=True)
def carried_through_while(k, limit):
    a = k.random("i32", (3, 21), 1, 9)
    start = k.tile(a)
    result, before, after = (k.fresh("i32", a.shape) for _ in range(3))
    k.emit(f"{result} = scf.while ({before} = {start}) : ({start.type}) -> {start.type} {{")
    peak = k.op(f"asctile.reduce_as_1d <max> {before} : {before.type}, $T", "i32")
    k.emit(f"scf.condition({k.less(peak, k.scalar(limit))}) {before} : {before.type}")
    k.emit(f"}} do {{ ^bb0({after}: {after.type}):")
    k.finish([add(k, add(k, after, after), start)])
    k.emit("}")
    expected = a
    while expected.max() < limit:
        expected = 2 * expected + a
    k.expect(result, expected)


@cases(rewritten=True)
def carried_mask(k):
    rows = k.random("f32", (4, 21))
    view = k.input(rows)

    def body(index, seen):
        row = k.load(view, (21,), [index, 0])
        mask = k.op(f"asctile.cmps GT {row}, {k.constant(0, 'f32')} : {row.type}", "i1", (21,))
        return [k.same("arith.xori", seen, mask)]

    (result,) = k.loop((1, k.scalar(4), 1), body, [positive(k, rows[0])])
    k.expect_mask(result, (rows > 0).sum(0) % 2)


@cases(rewritten=True)
def carried_concat(k):
    rows = k.random("f32", (3, 16))
    view, out = (
        k.input(rows),
        k.output(np.vstack([np.zeros(32), np.hstack([rows, -rows])[:2]]).astype(np.float32)),
    )

    def body(index, previous):
        row = k.load(view, (16,), [index, 0])
        pair = joined(k, [row, k.same("arith.negf", row)], 0, (32,))
        k.store(previous, out, [index, 0])
        return [pair]

    k.loop((0, k.scalar(3), 1), body, [k.op("arith.constant dense<0.0> : $T", "f32", (32,))])


@cases(
    bounds=[(0, trips, 1) for trips in range(6)] + [(1, 6, 1), (0, 6, 2), (20, 4, 8), (3, 23, 7)],
    unroll=[2, 3],
    rewritten=True,
)
def unrolled(k, bounds, unroll):
    a = k.random("f32", (24, 70))
    expected = np.full_like(a, UNWRITTEN)
    expected[slice(*bounds)] = (a * a)[slice(*bounds)]
    source, out = k.input(a), k.output(expected)

    def body(index):
        row = k.load(source, (70,), [index, 0])
        k.store(k.same("arith.mulf", row, row), out, [index, 0])

    k.loop([k.scalar(bound) for bound in bounds], body, unroll=unroll)


@cases(length=[1, 255, 257, 13243], blocks=3, rewritten=True)
def tails(k, length):
    a, b = k.random("f32", length), k.random("f32", length)
    left, right, out = k.input(a), k.input(b), k.output(a + b)
    first, hop = (
        k.same("arith.muli", k.op(f"ascendc.get_block_{what} : $T", "i32"), k.constant(256))
        for what in ("idx", "num")
    )

    def body(at):
        k.store(add(k, k.load(left, (256,), [at]), k.load(right, (256,), [at])), out, [at])

    k.loop((first, k.scalar(length), hop), body, unroll=2)


@cases(tile=[(4, 126), (4, 128)])
def unaligned_rows_between_canaries(k, tile):
    a = k.random("f32", (4, 126))
    expected = np.pad(a, [(1, 1), (3, 1)], constant_values=UNWRITTEN)
    k.store(k.tile(a, tile), k.output(expected), [1, 3], real=a.shape)


@cases(rewritten=True)
def padding_in_a_reduction(k):
    a = k.random("f32", (34, 130), -9, -1)
    view = k.input(a)

    def body(at, peak):
        part = reduce_tile(k, k.load(view, (34, 128), [0, at], pad=-np.inf), "max", (1,), False)
        return [k.same("arith.maximumf", peak, part)]

    lowest = k.op(f"asctile.splat {k.constant(-np.inf, 'f32')} : $T", "f32", (34,))
    k.expect(k.loop((0, k.scalar(130), 128), body, [lowest])[0], a.max(1))
    weights = k.same("asctile.softmax", k.load(view, (34, 256), pad=-np.inf))
    k.expect(weights, softmax_of(wide(a)), "f32")


@cases(trips=[0, 2], rewritten=True)
def loop_that_may_not_run(k, trips):
    a = k.random("f32", (100,))
    source = k.tile(a)
    inside = k.output(a * a if trips else np.full_like(a, UNWRITTEN))
    k.loop((0, k.scalar(trips), 1), lambda _: k.store(k.same("arith.mulf", source, source), inside))
    k.expect(add(k, source, source), a + a)


@cases(remaining=[0, 3, 5], unroll=[1, 2], rewritten=True)
def work_under_a_branch(k, remaining, unroll):
    a = k.random("f32", (5, 70))
    expected = np.where(np.arange(5)[:, None] < remaining, -a, np.float32(UNWRITTEN))
    source, out = k.input(a), k.output(expected)

    def body(index):
        k.branch(
            k.less(index, k.scalar(remaining)),
            lambda: k.store(
                k.same("arith.negf", k.load(source, (70,), [index, 0])), out, [index, 0]
            ),
        )

    k.loop((0, k.scalar(5), 1), body, unroll=unroll)


@cases(rewritten=True)
def reading_what_was_just_stored(k):
    a = k.random("f32", (100,))
    view = k.output(a + 1)
    k.store(k.tile(a), view)
    k.store(k.same("asctile.adds", k.load(view), k.constant(1, "f32")), view)


@cases(through=["one view", "two views", "two pointers"], unroll=[1, 2, 4], rewritten=True)
def reading_the_last_iteration(k, through, unroll):
    initial = k.random("i32", (8, 37))
    pointer = k.output_pointer(initial[0] + np.arange(8, dtype=np.int32)[:, None], initial=initial)
    written = read = k.view(pointer, initial.shape)
    if through != "one view":
        read = k.view(
            pointer if through == "two views" else k.pointer(k.outputs[-1].storage), initial.shape
        )

    def body(index):
        row = k.same("asctile.adds", k.load(read, (37,), [index, 0]), k.constant(1))
        k.store(row, written, [add(k, index, k.constant(1)), 0])

    k.loop((0, k.scalar(7), 1), body, unroll=unroll)


@cases(rewritten=True)
def overlapping_stores_keep_their_order(k):
    rows = k.random("f32", (5, 24))
    source, out = k.input(rows), k.output(np.concatenate([rows[:4, :8].ravel(), rows[4]]))

    def body(index):
        k.store(
            k.load(source, (24,), [index, 0]), out, [k.same("arith.muli", index, k.constant(8))]
        )

    k.loop((0, k.scalar(5), 1), body, unroll=4)
