"""Math functions, at wide angles and subnormals, and those whose error grows."""

import itertools
import math
from fractions import Fraction

import ml_dtypes
import numpy as np
from e2e.ops.cases.casts import cast_number
from e2e.ops.cases.elementwise import operand_pair
from e2e.ops.table import FLOATS, LAYOUTS, cases, special_values, wide
from support.elementwise import OPS, by_mnemonic
from support.kernels import DTYPES

FUNCTIONS = by_mnemonic("math", lambda op: op.operands == "x" and op.elements == "Floats")
APPROXIMATE = by_mnemonic("math", lambda op: op.accuracy == "Close")
PREDICATES = by_mnemonic("math", lambda op: op.elements == "Tested")


@cases(op=["sin", "cos", "tan"], dtype=["bf16", "f32"], layout=LAYOUTS)
def wide_angle(k, op, dtype, layout):
    tile, shape = LAYOUTS[layout]
    count = math.prod(shape)
    # The last is the f32 that lies nearest to a multiple of pi / 2.
    edges = [65499, 65500, 65501, 65504, 65536, 1e5, 2.0**79, 2.0**80, 16367173 * 2.0**72]
    sizes = np.exp2(np.linspace(10, 127.9, count - len(edges)))
    a = (np.append(edges, sizes) * k.rng.choice([-1, 1], count)).astype(DTYPES[dtype])
    a = a.reshape(shape)
    k.expect(k.same(f"math.{op}", k.tile(a, tile)), FUNCTIONS[op](wide(a)), dtype)


@cases(op=FUNCTIONS, dtype=FLOATS)
def of_subnormal(k, op, dtype):
    info = ml_dtypes.finfo(DTYPES[dtype])
    least, tiny = float(info.smallest_subnormal), float(info.tiny)
    a = k.including([least, 3 * least, tiny / 2, tiny, -least], dtype, (19,), 0, 9)
    k.expect(k.same(f"math.{op}", k.tile(a)), FUNCTIONS[op](wide(a)), dtype)


@cases()
def log10_of_a_power_of_ten_is_whole(k):
    exponents = np.arange(-30, 31)
    powers = (10.0**exponents).astype(np.float32)
    k.expect(k.same("math.log10", k.tile(powers)), exponents.astype(np.float32))


@cases()
def exp2_is_accurate_to_the_ends_of_its_range(k):
    x = np.float32(k.rng.uniform(-151, 129, 999))
    k.expect(k.same("math.exp2", k.tile(x)), np.exp2(wide(x)), "f32")
    whole = np.arange(-151, 130, dtype=np.float32)
    k.expect(k.same("math.exp2", k.tile(whole)), np.exp2(wide(whole)).astype(np.float32))


@cases(dtype=FLOATS)
def fma_of_special_values(k, dtype):
    values = [*special_values(dtype), 2, *(-x for x in special_values(dtype)[-2:])]
    operands = np.array(list(itertools.product(values, repeat=3)), DTYPES[dtype]).T
    expected = OPS["math.fma"](*map(wide, operands)).astype(DTYPES[dtype])
    k.expect(k.same("math.fma", *map(k.tile, operands)), expected)


@cases(dtype=FLOATS, where_it_ends=["anywhere", "subnormal", "overflow"])
def fma_rounds_once(k, dtype, where_it_ends):
    """Sums that cancel, and products at or near a tie, which the addend decides."""
    info, count = ml_dtypes.finfo(DTYPES[dtype]), 1500
    low, high = {
        "anywhere": (info.minexp, info.maxexp),
        "subnormal": (info.minexp - info.nmant - 3, info.minexp + 3),
        "overflow": (info.maxexp - 2, info.maxexp + 1),
    }[where_it_ends]
    exponent = k.rng.integers(low, high, count)
    bits = k.rng.choice([2, (info.nmant + 1) // 2, info.nmant // 2 + 1, info.nmant], (2, count))
    x, y = (k.rng.integers(2**bits, 2 * 2**bits) / 2**bits) * k.rng.choice([-1, 1], (2, count))
    x, y = (np.ldexp(v, (exponent + n) // 2).astype(DTYPES[dtype]) for n, v in enumerate((x, y)))
    below = k.rng.choice([0, 0, 1, info.nmant, info.nmant + 1, 2 * info.nmant, 99], count)
    z = np.clip(np.ldexp(-wide(x) * wide(y), -below), -float(info.max), float(info.max))
    z = np.where(below == 99, np.sign(z) * float(info.smallest_subnormal), z).astype(DTYPES[dtype])
    exact = [
        Fraction(a) * Fraction(b) + Fraction(c)
        for a, b, c in zip(*map(wide, (x, y, z)), strict=True)
    ]
    expected = np.array([float(cast_number(value, dtype, round)) for value in exact])
    k.expect(k.same("math.fma", *map(k.tile, (x, y, z))), expected.astype(DTYPES[dtype]))


@cases(dtype=FLOATS, layout=LAYOUTS)
def power(k, dtype, layout):
    tile, shape = LAYOUTS[layout]
    a, b = operand_pair(k, dtype, shape)
    b[-1] = np.round(wide(b[-1]))
    exact = np.power(wide(a), wide(b))
    # The error of a logarithm is multiplied by the exponent.
    growth = np.nan_to_num(np.abs(np.log(np.abs(exact))), posinf=0)
    result = k.same("asctile.power", k.tile(a, tile), k.tile(b, tile))
    k.expect(result, exact, dtype, magnitude=exact * (1 + growth))


@cases(dtype=FLOATS, layout=LAYOUTS)
def fused_exp_sub(k, dtype, layout):
    tile, shape = LAYOUTS[layout]
    # Sixteenths, whose differences are exact in every dtype.
    a, b = (
        np.round(wide(x) * 16).astype(x.dtype) / x.dtype.type(16)
        for x in operand_pair(k, dtype, shape)
    )
    result = k.same("asctile.fused_exp_sub", k.tile(a, tile), k.tile(b, tile))
    k.expect(result, np.exp(wide(a) - wide(b)), dtype)
