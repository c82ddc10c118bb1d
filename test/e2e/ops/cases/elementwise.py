"""Each op of the compiler's table against its meaning, at special values and over its range."""

import itertools
import math

import numpy as np
from e2e.ops.table import ALL, FLOATS, LAYOUTS, cases, special_values, wide
from support.elementwise import OPS
from support.kernels import DTYPES

# The errors of these grow with their operands, so they have cases of their own.
ILL_CONDITIONED = ["asctile.power", "asctile.fused_exp_sub"]
# Ties, the last floats with a fraction, and arguments at which functions level off or overflow.
EDGES = [0.5, -0.5, 1.5, 2.5, -2.5, -0.25, 0.49999997, 1023.5, 8388607.5, 8388609, 3e9, -3e9]
EDGES += [1e-3, -1e-4, 10, 200, -200]


def operand_pair(k, dtype, shape):
    """Two arrays that start with every pair of special values."""
    pairs = list(itertools.product(special_values(dtype), repeat=2))
    return [k.including(side, dtype, shape) for side in zip(*pairs, strict=True)]


def of_every_size(k, dtype, shape):
    """Special values, and then thirds: about 1, about 10, and of any exponent."""
    if dtype not in FLOATS:
        return k.including(special_values(dtype), dtype, shape)
    first = special_values(dtype) + EDGES
    count = math.prod(shape) - len(first)
    exponent = np.log2(float(special_values(dtype)[-2]))
    sizes = np.resize([1.1, 10.0, 0.0], count)
    sizes[2::3] = np.exp2(k.rng.uniform(-exponent, exponent, count // 3))
    rest = k.rng.uniform(-1, 1, count) * sizes
    return np.append(first, rest).astype(DTYPES[dtype]).reshape(shape)


def operands_of(k, op, dtype, shape):
    """Values for which the op is defined."""
    if "y" not in op.operands:
        scalar = np.array(5 if "shl" in op.name or "shr" in op.name else -3, DTYPES[dtype])
        return [of_every_size(k, dtype, shape), scalar][: len(op.operands)]
    x, y = operand_pair(k, dtype, shape)
    if dtype not in FLOATS and ("div" in op.name or "rem" in op.name):
        y[-1] = k.random(dtype, shape[-1], -9, 9)
        y[(y == 0) | ((y == -1) & (x == np.iinfo(x.dtype).min))] = 3
    if "shl" in op.name or "shr" in op.name:
        y = k.random(dtype, shape, 0, 8 * x.itemsize - 1)
    return [x, y, k.rng.permuted(of_every_size(k, dtype, shape))][: len(op.operands)]


def expect_meaning(k, op, dtype, result, operands):
    if op.elements == "Tested" and result.shape:
        k.expect_mask(result, op(*map(wide, operands)))
    elif op.elements == "Tested":
        k.expect(
            k.op(f"arith.extui {result} : i1 to $T", "i32"), np.int32(op(*map(wide, operands)))
        )
    elif dtype not in FLOATS:
        k.expect(result, op(*operands).astype(DTYPES[dtype]))
    elif op.accuracy == "Close":
        k.expect(result, op(*map(wide, operands)), dtype)
    else:
        # Of +0 and -0, the `num` forms may give either.
        specified = (operands[0] != 0) | (operands[1] != 0) if "num" in op.name else True
        k.expect(result, op(*map(wide, operands)).astype(DTYPES[dtype]), specified=specified)


@cases(
    op=[op for name, op in OPS.items() if name not in ILL_CONDITIONED],
    dtype=ALL,
    layout=LAYOUTS,
    where=lambda op, dtype, **_: op.takes(dtype),
)
def on_tiles(k, op, dtype, layout):
    tile, shape = LAYOUTS[layout]
    operands = operands_of(k, op, dtype, shape)
    scalar = k.scalar if layout == "ragged" else k.constant
    values = [k.tile(x, tile) if x.ndim else scalar(x, dtype) for x in operands]
    expect_meaning(k, op, dtype, k.same(op.name, *values), operands)


@cases(
    op=[op for op in OPS.values() if "y" in op.operands and op.name.startswith("math.")]
    + [OPS["arith.remf"]],
    dtype=FLOATS,
)
def at_any_ratio(k, op, dtype):
    operands = [k.rng.permuted(of_every_size(k, dtype, (1000,))) for _ in op.operands]
    expect_meaning(k, op, dtype, k.same(op.name, *map(k.tile, operands)), operands)


@cases(
    op=[op for name, op in OPS.items() if name.startswith("math.") or name == "arith.remf"],
    dtype=["f32", "f16"],
    where=lambda op, dtype: op.takes(dtype) and (dtype == "f32" or op.accuracy != "Close"),
)
def on_scalars(k, op, dtype):
    operands = [np.array(x, DTYPES[dtype]) for x in (0.75, -0.3, 5)][: len(op.operands)]
    result = k.same(op.name, *(k.scalar(x, dtype) for x in operands))
    expect_meaning(k, op, dtype, result, operands)
