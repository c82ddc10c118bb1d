"""Element-wise arithmetic, with every pair of special values."""

import itertools
import math

import numpy as np
from e2e.ops.table import ALL, FLOATS, INTS, LAYOUTS, cases, special_values, wide
from support.kernels import DTYPES


def maximum(a, b):
    """As `arith.maximumf`: NaN wins, and +0 is above -0."""
    return np.where((a == b) & np.signbit(a), b, np.where(a == b, a, np.maximum(a, b)))


def minimum(a, b):
    return -maximum(-a, -b)


def remainder(a, b):
    return np.fmod(a, b)


def quotient(a, b):
    return (a - remainder(a, b)) // b


def rounded(function):
    """A float operation done in float64, where rounding twice changes nothing."""
    return lambda a, b: function(wide(a), wide(b)).astype(a.dtype)


FLOAT_BINARY = {
    "addf": np.add,
    "subf": np.subtract,
    "mulf": np.multiply,
    "divf": np.divide,
    "maximumf": maximum,
    "minimumf": minimum,
    "maxnumf": np.fmax,
    "minnumf": np.fmin,
}
INT_BINARY = {
    "addi": np.add,
    "subi": np.subtract,
    "muli": np.multiply,
    "divsi": quotient,
    "remsi": remainder,
    "maxsi": np.maximum,
    "minsi": np.minimum,
    "andi": np.bitwise_and,
    "ori": np.bitwise_or,
    "xori": np.bitwise_xor,
    "shli": np.left_shift,
    "shrsi": np.right_shift,
}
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
    return rounded(FLOAT_BINARY[op])(a, b) if op in FLOAT_BINARY else INT_BINARY[op](a, b)


def operand_pair(k, dtype, shape):
    pairs = list(itertools.product(special_values(dtype), repeat=2))
    return [k.including(side, dtype, shape) for side in zip(*pairs, strict=True)]


def applies(op, dtype, **_):
    return (op in FLOAT_BINARY) == (dtype in FLOATS)


@cases(op=[*FLOAT_BINARY, *INT_BINARY], dtype=ALL, layout=LAYOUTS, where=applies)
def binary(k, op, dtype, layout):
    tile, shape = LAYOUTS[layout]
    a, b = operand_pair(k, dtype, shape)
    if op in ("divsi", "remsi"):
        b[-1] = k.random(dtype, shape[-1], -9, 9)
        b[(b == 0) | ((b == -1) & (a == np.iinfo(a.dtype).min))] = 3
    if op in ("shli", "shrsi"):
        b = k.random(dtype, shape, 0, 8 * a.itemsize - 1)
    # Of +0 and -0, the `num` forms may give either.
    specified = (a != 0) | (b != 0) if "num" in op else True
    result = k.same(f"arith.{op}", k.tile(a, tile), k.tile(b, tile))
    k.expect(result, reference(op, a, b), specified=specified)


@cases(
    op=WITH_SCALAR,
    dtype=ALL,
    layout=LAYOUTS,
    where=lambda op, dtype, **_: WITH_SCALAR[op][dtype in INTS],
)
def with_scalar(k, op, dtype, layout):
    tile, shape = LAYOUTS[layout]
    a = k.including(special_values(dtype), dtype, shape)
    value = 5 if op.startswith("sh") else -3
    scalar = k.scalar(value, dtype) if layout == "ragged" else k.constant(value, dtype)
    result = k.same(f"asctile.{op}", k.tile(a, tile), scalar)
    k.expect(result, reference(WITH_SCALAR[op][dtype in INTS], a, value))


@cases(op=["maxs", "mins", "adds", "subs", "muls"], value=[math.nan, -math.inf, -0.0, 0.0])
def with_special_scalar(k, op, value):
    a = k.including(special_values("f32"), "f32", (19,))
    result = k.same(f"asctile.{op}", k.tile(a), k.scalar(value, "f32"))
    k.expect(result, reference(WITH_SCALAR[op][0], a, value))


UNARY = {
    "arith.negf": (FLOATS, np.negative),
    "math.absf": (FLOATS, np.abs),
    "math.absi": (INTS, np.abs),
    "asctile.bitwise_not": (INTS, np.invert),
    "asctile.relu": (ALL, lambda a: maximum(a, np.zeros_like(a))),
}


@cases(op=UNARY, dtype=ALL, layout=LAYOUTS, where=lambda op, dtype, **_: dtype in UNARY[op][0])
def unary(k, op, dtype, layout):
    tile, shape = LAYOUTS[layout]
    a = k.including(special_values(dtype), dtype, shape)
    k.expect(k.same(op, k.tile(a, tile)), UNARY[op][1](a))


@cases(dtype=ALL, layout=LAYOUTS)
def leaky_relu(k, dtype, layout):
    tile, shape = LAYOUTS[layout]
    a = k.including(special_values(dtype), dtype, shape)
    scaled = reference("mulf" if dtype in FLOATS else "muli", a, 3)
    result = k.same("asctile.leaky_relu", k.tile(a, tile), k.scalar(3, dtype))
    k.expect(result, np.where(a < 0, scaled, a))


@cases(dtype=FLOATS, layout=LAYOUTS)
def fused_abs_sub(k, dtype, layout):
    tile, shape = LAYOUTS[layout]
    a, b = operand_pair(k, dtype, shape)
    result = k.same("asctile.fused_abs_sub", k.tile(a, tile), k.tile(b, tile))
    k.expect(result, np.abs(reference("subf", a, b)))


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
