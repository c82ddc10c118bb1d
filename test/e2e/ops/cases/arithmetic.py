"""What element-wise arithmetic must do beyond the meaning of each op."""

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
