"""What element-wise arithmetic must do beyond the meaning of each op."""

import itertools
import math

import numpy as np
from e2e.ops.table import FLOATS, INTS, LAYOUTS, cases, special_values, wide
from support.elementwise import by_mnemonic
from support.kernels import DTYPES

FLOAT_BINARY = by_mnemonic("arith", lambda op: op.operands == "xy" and op.takes("f32"))
INT_BINARY = by_mnemonic("arith", lambda op: op.operands == "xy" and op.takes("i32"))
# The tile-scalar ops, and the binary op that each does on floats and on integers.
WITH_SCALAR = {
    "adds": ("addf", "addi"),
    "subs": ("subf", "subi"),
    "muls": ("mulf", "muli"),
    "divs": ("divf", "divsi"),
    "maxs": ("maximumf", "maxsi"),
    "mins": ("minimumf", "minsi"),
    "shls": (None, "shli"),
    "shrs": (None, "shrsi"),
}


def reference(op, a, b):
    b = np.asarray(b, a.dtype)
    if op in INT_BINARY:
        return INT_BINARY[op](a, b)
    # In float64, rounding twice changes nothing.
    return FLOAT_BINARY[op](wide(a), wide(b)).astype(a.dtype)


@cases(op=["maxs", "mins", "adds", "subs", "muls"], value=[math.nan, -math.inf, -0.0, 0.0])
def with_special_scalar(k, op, value):
    a = k.including(special_values("f32"), "f32", (19,))
    result = k.same(f"asctile.{op}", k.tile(a), k.scalar(value, "f32"))
    k.expect(result, reference(WITH_SCALAR[op][0], a, value))


@cases(dtype=INTS, layout=LAYOUTS)
def integer_power(k, dtype, layout):
    tile, shape = LAYOUTS[layout]
    a, b = k.random(dtype, shape, -5, 5), k.random(dtype, shape, -3, 40)
    inverse = np.where(np.abs(a) == 1, np.power(a, np.abs(b)), 0)
    expected = np.where(b < 0, inverse, np.power(a, np.abs(b))).astype(a.dtype)
    k.expect(k.same("asctile.power", k.tile(a, tile), k.tile(b, tile)), expected)


def integers_of_every_size(k, dtype, shape):
    """Two arrays that start with every pair of special values."""
    pairs = list(itertools.product(special_values(dtype), repeat=2))
    for side in zip(*pairs, strict=True):
        array = k.random(dtype, math.prod(shape))
        array >>= k.random(dtype, array.size, 0, 8 * array.itemsize - 1)
        array[: len(side)] = side
        yield array.reshape(shape)


@cases(op=["divsi", "remsi", "floordivsi"], dtype=INTS, divisor=[None, 0, -1, -100], rows=[3, 111])
def division_of_every_size(k, op, dtype, divisor, rows):
    """By zero it gives 0, and the least number over -1 wraps."""
    a, b = (x[:rows] for x in integers_of_every_size(k, dtype, (111, 19)))
    if divisor is None:
        right = k.tile(b)
    else:
        right = k.op(f"asctile.splat {k.scalar(divisor, dtype)} : $T", dtype, a.shape)
        b = np.full_like(a, divisor)
    k.expect(k.same(f"arith.{op}", k.tile(a), right), np.where(b == 0, 0, reference(op, a, b)))


@cases(op=["shli", "shrsi"], dtype=INTS, kept=[-1, 5, 12], shape=[(3, 50), (9,)])
def shift_by_any_count(k, op, dtype, kept, shape):
    """A count past the width, or below zero, shifts every bit out. `kept` bounds the count."""
    a, width = k.random(dtype, shape), 8 * DTYPES[dtype].itemsize
    counts = k.including([*special_values(dtype), width], dtype, shape, -2, width + 2)
    bits = k.op(f"asctile.splat {k.constant(kept, dtype)} : $T", dtype, shape)
    result = k.same(f"arith.{op}", k.tile(a), k.same("arith.andi", k.tile(counts), bits))
    k.expect(result, reference(op, a, counts & kept))


@cases(sign="su", dtype=INTS, layout=[*LAYOUTS, "scalar"])
def wide_product(k, sign, dtype, layout):
    tile, shape = LAYOUTS.get(layout, LAYOUTS["aligned"])
    a, b = integers_of_every_size(k, dtype, shape)
    if layout == "scalar":
        a, b = k.random(dtype, (2, 1))
    operands = [k.scalar(x[0], dtype) if layout == "scalar" else k.tile(x, tile) for x in (a, b)]
    (low, high), binding = k.results(operands)
    k.emit(f"{binding}arith.mul{sign}i_extended {operands[0]}, {operands[1]} : {low.type}")
    kind = f"{'i' if sign == 's' else 'u'}{a.itemsize}"
    exact = a.view(kind).astype(object) * b.view(kind).astype(object)
    k.expect(low, a * b)
    k.expect(high, (exact >> 8 * a.itemsize).astype(kind).view(a.dtype))


@cases(pair=list(itertools.combinations(INTS[::-1], 2)), layout=LAYOUTS)
def truncation_wraps(k, pair, layout):
    tile, shape = LAYOUTS[layout]
    a = k.including(special_values(pair[0]) + special_values(pair[1]), pair[0], shape)
    k.expect(k.convert("arith.trunci", k.tile(a, tile), pair[1]), a.astype(DTYPES[pair[1]]))


@cases(
    pair=[("f16", "i16"), ("bf16", "i16"), ("f32", "i32"), ("i32", "f32"), ("i16", "bf16")],
    layout=LAYOUTS,
)
def bitcast(k, pair, layout):
    tile, shape = LAYOUTS[layout]
    a = k.including(special_values(pair[0]), pair[0], shape)
    k.expect(k.convert("arith.bitcast", k.tile(a, tile), pair[1]), a.view(DTYPES[pair[1]]))


@cases(pair=[("f16", "i16"), ("bf16", "i16"), ("f32", "i32")])
def negation_flips_the_sign_bit_of_nan(k, pair):
    a = k.including(special_values(pair[0]), pair[0], (24,))
    bits = a.view(DTYPES[pair[1]])
    result = k.convert("arith.bitcast", k.same("arith.negf", k.tile(a)), pair[1])
    k.expect(result, bits ^ np.iinfo(bits.dtype).min)


@cases(dtype=["i8", "f16", "f32"], shape=[(1,), (16400,), (300, 9), (2, 3, 5), (2, 3, 2, 17)])
def addition_of_any_shape(k, dtype, shape):
    """More than 255 repeats, more than 255 rows, one element, and every rank."""
    a, b = k.random(dtype, shape), k.random(dtype, shape)
    op = "addf" if dtype in FLOATS else "addi"
    k.expect(k.same(f"arith.{op}", k.tile(a), k.tile(b)), reference(op, a, b))


@cases(
    op=["addf", "subf", "mulf", "divf", "maximumf", "maxnumf", "minnumf", "subi", "shli", "shrsi"],
    side=["left", "right"],
    value=[0, 3],
    rewritten=True,
)
def with_splat(k, op, side, value):
    """What `transform-math-ops` turns into tile-scalar ops, and what it must leave."""
    dtype = "f32" if op in FLOAT_BINARY else "i32"
    a = k.including(special_values(dtype), dtype, (3, 11))
    if op.startswith("sh") and side == "left":
        a = k.random(dtype, a.shape, 0, 31)
    splat = k.op(f"tensor.splat {k.constant(value, dtype)} : $T", dtype, a.shape)
    order = slice(None, None, -1 if side == "left" else 1)
    result = k.same(f"arith.{op}", *[k.tile(a), splat][order])
    expected = reference(op, *[a, np.full_like(a, value)][order])
    k.expect(result, expected, specified=a != 0 if "num" in op else True)
