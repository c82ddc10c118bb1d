"""Math functions, at wide angles and subnormals, and those whose error grows."""

import math

import ml_dtypes
import numpy as np
from e2e.ops.cases.elementwise import operand_pair
from e2e.ops.table import FLOATS, LAYOUTS, cases, wide
from support.elementwise import by_mnemonic
from support.kernels import DTYPES

FUNCTIONS = by_mnemonic("math", lambda op: op.operands == "x" and op.takes("f32"))
APPROXIMATE = [name for name, op in FUNCTIONS.items() if op.accuracy == "Close"]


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
