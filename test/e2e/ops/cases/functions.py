"""Math functions, over their domains and at the special values."""

import math

import ml_dtypes
import numpy as np
from e2e.ops.cases.arithmetic import operand_pair
from e2e.ops.table import FLOATS, LAYOUTS, cases, special_values, wide
from support.kernels import DTYPES


def round_away(x):
    return np.copysign(
        np.where(np.abs(x - np.trunc(x)) >= 0.5, np.trunc(np.abs(x)) + 1, np.trunc(x)), x
    )


EXACT = {"sqrt": np.sqrt, "ceil": np.ceil, "floor": np.floor, "round": round_away}
# Each function, and the range of its random arguments.
APPROXIMATE = {
    "exp": (np.exp, -10, 10),
    "exp2": (np.exp2, -14, 14),
    "rsqrt": (lambda x: 1 / np.sqrt(x), 0, 100),
    "log": (np.log, 0, 9),
    "log2": (np.log2, 0, 9),
    "erf": (np.vectorize(math.erf), -4, 4),
    "sin": (np.sin, -20, 20),
    "cos": (np.cos, -20, 20),
    "tan": (np.tan, -1.5, 1.5),
    "asin": (np.arcsin, -1.1, 1.1),
    "acos": (np.arccos, -1.1, 1.1),
    "sinh": (np.sinh, -9, 9),
    "cosh": (np.cosh, -9, 9),
    "tanh": (np.tanh, -10, 10),
}
PERIODIC = ("sin", "cos", "tan")


@cases(op=EXACT, dtype=FLOATS, layout=LAYOUTS)
def exact_function(k, op, dtype, layout):
    tile, shape = LAYOUTS[layout]
    edges = [0.5, -0.5, 1.5, 2.5, -2.5, -0.25, 0.49999997, 1023.5, 8388607.5, 8388609, 3e9, -3e9]
    a = k.including(special_values(dtype) + edges, dtype, shape, -9, 9)
    k.expect(k.same(f"math.{op}", k.tile(a, tile)), EXACT[op](wide(a)).astype(a.dtype))


@cases(op=APPROXIMATE, dtype=FLOATS, layout=LAYOUTS)
def function(k, op, dtype, layout):
    tile, shape = LAYOUTS[layout]
    oracle, low, high = APPROXIMATE[op]
    a = k.including([*special_values(dtype), 1e-3, -1e-4, 10, 200, -200], dtype, shape, low, high)
    k.expect(k.same(f"math.{op}", k.tile(a, tile)), oracle(wide(a)), dtype)


@cases(op=PERIODIC, dtype=["bf16", "f32"], layout=LAYOUTS)
def wide_angle(k, op, dtype, layout):
    tile, shape = LAYOUTS[layout]
    count = math.prod(shape)
    # The last is the f32 that lies nearest to a multiple of pi / 2.
    edges = [65499, 65500, 65501, 65504, 65536, 1e5, 2.0**79, 2.0**80, 16367173 * 2.0**72]
    sizes = np.exp2(np.linspace(10, 127.9, count - len(edges)))
    a = (np.append(edges, sizes) * k.rng.choice([-1, 1], count)).astype(DTYPES[dtype])
    a = a.reshape(shape)
    k.expect(k.same(f"math.{op}", k.tile(a, tile)), APPROXIMATE[op][0](wide(a)), dtype)


@cases(op=["sqrt", "log", "log2", "rsqrt"], dtype=FLOATS)
def of_subnormal(k, op, dtype):
    info = ml_dtypes.finfo(DTYPES[dtype])
    least, tiny = float(info.smallest_subnormal), float(info.tiny)
    a = k.including([least, 3 * least, tiny / 2, tiny, -least], dtype, (19,), 0, 9)
    oracle = EXACT.get(op) or APPROXIMATE[op][0]
    k.expect(k.same(f"math.{op}", k.tile(a)), oracle(wide(a)), dtype)


@cases(op=["exp", "sqrt", "erf", "log", "tanh"])
def scalar_function(k, op):
    oracle = EXACT.get(op) or APPROXIMATE[op][0]
    k.expect(k.same(f"math.{op}", k.scalar(1.75, "f32")), oracle(np.float64(1.75)), "f32")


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
