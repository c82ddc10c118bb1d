"""Comparisons, selects, and the packed booleans between them."""

import numpy as np
from e2e.ops.cases.elementwise import operand_pair
from e2e.ops.kernel import literal
from e2e.ops.table import ALL, FLOATS, LAYOUTS, cases, special_values

# Each mode, with its predicates in `arith.cmpf` and `arith.cmpi`.
MODES = {
    "LT": (np.less, "olt", "slt"),
    "GT": (np.greater, "ogt", "sgt"),
    "EQ": (np.equal, "oeq", "eq"),
    "LE": (np.less_equal, "ole", "sle"),
    "GE": (np.greater_equal, "oge", "sge"),
    "NE": (lambda a, b: (a < b) | (a > b), "one", "ne"),
}


def positive(k, array, tile=None):
    source = k.tile(array, tile)
    zero = k.constant(0, source.dtype)
    return k.op(f"asctile.cmps GT {source}, {zero} : {source.type}", "i1", source.shape)


@cases(mode=MODES, dtype=ALL, layout=LAYOUTS)
def cmp(k, mode, dtype, layout):
    tile, shape = LAYOUTS[layout]
    a, b = operand_pair(k, dtype, shape)
    if dtype not in FLOATS:
        # Neighbours, which a comparison through floats would take for equal.
        b[-1] = a[-1] + k.random(dtype, shape[-1], -1, 1)
    oracle, on_floats, on_integers = MODES[mode]
    upstream = f"arith.cmpf {on_floats}," if dtype in FLOATS else f"arith.cmpi {on_integers},"
    op = upstream if layout == "aligned" else f"asctile.cmp {mode}"
    left, right = k.tile(a, tile), k.tile(b, tile)
    k.expect_mask(k.op(f"{op} {left}, {right} : {left.type}", "i1", tile), oracle(a, b))


@cases(mode=MODES, dtype=ALL, layout=LAYOUTS)
def cmps(k, mode, dtype, layout):
    tile, shape = LAYOUTS[layout]
    a = k.including(special_values(dtype), dtype, shape)
    value = a[0, 7]
    source = k.tile(a, tile)
    text = f"asctile.cmps {mode} {source}, {k.scalar(value, dtype)} : {source.type}"
    k.expect_mask(k.op(text, "i1", tile), MODES[mode][0](a, value))


@cases(dtype=ALL, compared=["i8", "f16", "f32"], layout=LAYOUTS)
def select(k, dtype, compared, layout):
    tile, shape = LAYOUTS[layout]
    c, (a, b) = k.random(compared, shape), operand_pair(k, dtype, shape)
    mask, left, right = positive(k, c, tile), k.tile(a, tile), k.tile(b, tile)
    if layout == "aligned":
        text = f"arith.select {mask}, {left}, {right} : {mask.type}, $T"
    else:
        text = f"asctile.select {mask}, {left}, {right} : $T"
    k.expect(k.op(text, dtype, tile), np.where(c > 0, a, b))


@cases(shape=[(1,), (12,), (3, 5), (9000,), (300, 3), (2, 3, 7)])
def mask_of_any_shape(k, shape):
    a = k.random("f32", shape)
    k.expect_mask(positive(k, a), a > 0)


@cases(op=["andi", "ori", "xori"], layout=LAYOUTS)
def mask_logic(k, op, layout):
    tile, shape = LAYOUTS[layout]
    a, b = k.random("f32", shape), k.random("i16", shape)
    oracle = {"andi": np.logical_and, "ori": np.logical_or, "xori": np.logical_xor}[op]
    result = k.same(f"arith.{op}", positive(k, a, tile), positive(k, b, tile))
    k.expect_mask(result, oracle(a > 0, b > 0))


@cases(shape=[(3, 5), (2, 64)], kind=["dense", "true", "run-time"])
def mask_constant(k, shape, kind):
    bits = k.random("i8", shape) > 0 if kind == "dense" else np.ones(shape, bool)
    if kind == "run-time":
        mask = k.op(f"asctile.splat {k.less(k.scalar(1), 2)} : $T", "i1", shape)
    else:
        mask = k.op(f"arith.constant dense<{literal(bits)}> : $T", "i1", shape)
    a = k.random("f16", shape)
    k.expect_mask(k.same("arith.xori", mask, positive(k, a)), bits ^ (a > 0))


@cases(op=["reshape", "broadcast", "transpose"])
def mask_rearranged(k, op):
    a = k.random("f32", (1, 21) if op == "broadcast" else (3, 21))
    expected = {
        "reshape": lambda: a.reshape(7, 9),
        "broadcast": lambda: np.broadcast_to(a, (5, 21)),
        "transpose": lambda: a.T,
    }[op]()
    suffix = ", [1 : i32, 0 : i32]" if op == "transpose" else ""
    result = k.convert(f"asctile.{op}", positive(k, a), shape=expected.shape, suffix=suffix)
    k.expect_mask(result, expected > 0)


@cases(dtype=ALL)
def mask_as_numbers(k, dtype):
    a = k.including(special_values(dtype), dtype, (3, 21), -1, 1)
    mask = k.convert("asctile.cast <default>", k.tile(a), "i1")
    k.expect(k.convert("asctile.cast <default>", mask, dtype), (a != 0).astype(a.dtype))


@cases(predicate=["une", "ult", "uno", "ord"], rewritten=True)
def unordered_comparison(k, predicate):
    a = k.including(special_values("f32"), "f32", (21,))
    source = k.tile(a)
    one = k.op("arith.constant dense<1.0> : $T", "f32", a.shape)
    expected = {"une": a != 1, "ult": ~(a >= 1), "uno": np.isnan(a), "ord": ~np.isnan(a)}
    mask = k.op(f"arith.cmpf {predicate}, {source}, {one} : {source.type}", "i1", a.shape)
    k.expect_mask(mask, expected[predicate])


@cases(mode=MODES, rewritten=True)
def splat_on_the_left(k, mode):
    a = k.including(special_values("f32"), "f32", (21,))
    one = k.op("arith.constant dense<1.0> : $T", "f32", a.shape)
    mask = k.op(f"asctile.cmp {mode} {one}, {k.tile(a)} : {one.type}", "i1", a.shape)
    k.expect_mask(mask, MODES[mode][0](1, a))
