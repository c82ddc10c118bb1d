"""Arithmetic inside `count_mask` and `bitwise_mask` regions."""

import numpy as np
from e2e.ops.cases.arithmetic import reference
from e2e.ops.table import ALL, FLOATS, LAYOUTS, cases, wide

HIGH, LOW = 0x0F0F_1234_8001_7FFE, -0x5A5A_0000_FFFF_1235
OTHER = -7


def count_mask(k, count, shape):
    """The head of a region, and the lanes that it enables."""
    lanes = np.arange(np.prod(shape)).reshape(shape) < count
    return f"asctile.count_mask {k.scalar(count, 'i64')}", lanes


def bitwise_mask(k, shape, itemsize):
    bits = [(word >> bit) & 1 for word in (LOW, HIGH) for bit in range(64)]
    lanes = np.resize(np.array(bits[: 256 // itemsize], bool), shape)
    return f"asctile.bitwise_mask {k.scalar(HIGH, 'i64')}, {k.constant(LOW, 'i64')}", lanes


def with_other(k, head, value=OTHER):
    return f"{head}, {k.constant(value, 'f32')} : f32"


@cases(kind=["count", "bitwise"], dtype=ALL, layout=LAYOUTS)
def masked_binary(k, kind, dtype, layout):
    shape = LAYOUTS[layout][0]
    a, b = k.random(dtype, shape), k.random(dtype, shape)
    op = "mulf" if dtype in FLOATS else "subi"
    left, right = k.tile(a), k.tile(b)
    head, lanes = (
        count_mask(k, 150, shape) if kind == "count" else bitwise_mask(k, shape, a.itemsize)
    )
    with k.region(with_other(k, head)):
        expected = np.where(lanes, reference(op, a, b), a.dtype.type(OTHER))
        k.expect(k.same(f"arith.{op}", left, right), expected)


@cases(kind=["count", "bitwise"], op=["math.exp", "math.tanh", "asctile.relu", "asctile.subs"])
def masked_op(k, kind, op):
    a = k.random("f32", (200,))
    source = k.tile(a)
    head, lanes = count_mask(k, 70, a.shape) if kind == "count" else bitwise_mask(k, a.shape, 4)
    x = wide(a)
    exact = {"exp": np.exp(x), "tanh": np.tanh(x), "relu": np.maximum(x, 0), "subs": x - 2}
    operands = [source, k.constant(2, "f32")] if op.endswith("subs") else [source]
    with k.region(with_other(k, head)):
        k.expect(k.same(op, *operands), np.where(lanes, exact[op.split(".")[1]], OTHER), "f32")


@cases(count=[-1, 0, 1, 64, 65, 199, 200, 5000])
def count_at_its_edges(k, count):
    a = k.random("f32", (200,))
    source = k.tile(a)
    head, lanes = count_mask(k, count, a.shape)
    with k.region(with_other(k, head)):
        k.expect(k.same("arith.addf", source, source), np.where(lanes, a + a, np.float32(OTHER)))


@cases()
def mask_without_other(k):
    a = k.random("f16", (200,))
    source = k.tile(a)
    with k.region(count_mask(k, 133, a.shape)[0]):
        k.expect(k.same("arith.addf", source, source), (a + a)[:133])


@cases(rewritten=True)
def twins_across_a_mask(k):
    a = k.random("f32", (100,))
    source = k.tile(a)
    before = k.same("arith.mulf", source, source)
    head, lanes = count_mask(k, 30, a.shape)
    with k.region(with_other(k, head)):
        k.expect(k.same("arith.mulf", source, source), np.where(lanes, a * a, np.float32(OTHER)))
    k.expect(before, a * a)
    k.expect(k.same("arith.addf", source, source), a + a)


@cases(rewritten=True)
def nested_masks(k):
    a = k.random("f32", (100,))
    source = k.tile(a)
    (outer, counted), (inner, chosen) = count_mask(k, 70, a.shape), bitwise_mask(k, a.shape, 4)
    with k.region(with_other(k, outer)):
        with k.region(with_other(k, inner, 9)):
            expected = np.where(chosen, np.where(counted, a + a, OTHER), 9).astype(a.dtype)
            k.expect(k.same("arith.addf", source, source), expected)
        k.expect(k.same("arith.mulf", source, source), np.where(counted, a * a, np.float32(OTHER)))
