"""Ops that look alike, or like nothing at all, but read an accumulator or stand under a mask."""

import numpy as np
from e2e.ops.cases.masks import OTHER, bitwise_mask, count_mask, with_other
from e2e.ops.cases.products import accumulate, whole_numbers
from e2e.ops.table import cases, wide

SHAPE = (19, 45)


def adding(k, memory):
    """An accumulator, a function that adds a product to it, and that product."""
    a, b = whole_numbers(k, "f16", (SHAPE[0], 21)), whole_numbers(k, "f16", (21, SHAPE[1]))
    left, right = k.tile(a, memory="L0A"), k.tile(b, memory="L0B")
    total = k.op("asctile.accumulator : $T", "f32", SHAPE, memory)
    product = (wide(a) @ wide(b) + 0.0).astype(np.float32)
    return total, lambda: accumulate(k, total, left, right), product


def filled(k, value, like, memory="UB"):
    return k.op(f"arith.constant dense<{value}> : $T", like.dtype, like.shape, memory)


@cases(
    identity=["cast", "reshape", "times one"],
    use=["store", "relu", "window", "atomic"],
    memory=["auto", "L0C"],
    where=lambda identity, use, memory: memory == "auto" or identity == "cast",
    rewritten=True,
)
def identity_keeps_the_moment(k, identity, use, memory):
    total, add, product = adding(k, memory)
    add()
    if identity == "times one":
        early = k.same("arith.mulf", total, filled(k, 1.0, total, memory))
    else:
        name = "asctile.cast <default>" if identity == "cast" else "asctile.reshape"
        early = k.convert(name, total, memory=memory)
    add()
    if use == "store":
        k.expect(early, product)
    elif use == "relu":
        k.expect(k.same("asctile.relu", early), np.maximum(product, 0))
    elif use == "window":
        text = f"asctile.copy {early}[{k.indices([2, 16])}] : {early.type}, $T"
        k.expect(k.op(text, "f32", (8, 16)), product[2:10, 16:32])
    else:
        out = k.output(product + 1, dynamic=False, initial=np.ones_like(product))
        k.store(early, out, op="atomic_rmw <Add>")
    k.expect(total, 2 * product)


@cases(op=["asctile.relu", "arith.negf"], rewritten=True)
def read_in_a_loop_is_not_invariant(k, op):
    total, add, product = adding(k, "auto")
    sums = np.stack([product, 2 * product, 3 * product])
    out = k.output(np.maximum(sums, 0) if op == "asctile.relu" else -sums, dynamic=False)

    def step(index):
        add()
        k.store(k.same(op, total), out, [index, 0, 0])

    k.loop((0, k.scalar(3), 1), step)


@cases(first=[0, 1], rewritten=True)
def branch_chooses_what_was_held(k, first):
    (one, add_one, a), (other, add_other, b) = adding(k, "auto"), adding(k, "auto")
    add_one()
    add_other()
    (chosen,) = k.branch(k.less(k.scalar(1 - first), 1), lambda: [one], lambda: [other], [one])
    add_one()
    add_other()
    k.expect(chosen, a if first else b)
    k.expect(k.same("arith.addf", one, other), 2 * a + 2 * b)


@cases(memory=["auto", "L0C"], rewritten=True)
def branch_yields_after_its_product(k, memory):
    (one, add, product), (other, _, _) = adding(k, memory), adding(k, memory)
    add()

    def then():
        add()
        return [one]

    (chosen,) = k.branch(k.less(k.scalar(0), 1), then, lambda: [other], [one])
    k.expect(chosen, 2 * product)


@cases(kind=["count", "bitwise"], shape=[(3, 64), (5, 37)], rewritten=True)
def masked_identity(k, kind, shape):
    a = k.random("f32", shape)
    source = k.tile(a)
    head, lanes = count_mask(k, 70, shape) if kind == "count" else bitwise_mask(k, shape, 4)
    with k.region(with_other(k, head)):
        same = k.same("arith.mulf", source, filled(k, 1.0, source))
        k.expect(same, np.where(lanes, a, np.float32(OTHER)))


@cases(shape=[(3, 64), (5, 37)], rewritten=True)
def only_the_mask_changes_in_a_loop(k, shape):
    a = k.random("f32", shape)
    source = k.tile(a)
    position = np.arange(a.size).reshape(shape)
    rounds = [np.where(position < 80 * n, a + a, np.float32(OTHER)) for n in range(3)]
    out = k.output(np.stack(rounds), dynamic=False)

    def step(index):
        count = k.same("arith.muli", k.convert("arith.extsi", index, "i64"), k.constant(80, "i64"))
        with k.region(with_other(k, f"asctile.count_mask {count}")):
            k.store(k.same("arith.addf", source, source), out, [index, 0, 0])

    k.loop((0, k.scalar(3), 1), step)


@cases(memory=["auto", "L0C"], rewritten=True)
def masked_relu_of_a_sum(k, memory):
    total, add, product = adding(k, memory)
    add()
    head, lanes = count_mask(k, 300, SHAPE)
    with k.region(with_other(k, head)):
        expected = np.where(lanes, np.maximum(product, 0), np.float32(OTHER))
        k.expect(k.same("asctile.relu", total), expected)
