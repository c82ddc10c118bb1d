"""Casts between every two dtypes in each rounding mode, against exact arithmetic."""

import math
from fractions import Fraction

import ml_dtypes
import numpy as np
from e2e.ops.table import ALL, FLOATS, INTS, LAYOUTS, cases, special_values
from support.kernels import DTYPES

ROUNDINGS = {
    "rint": round,
    "round": lambda x: math.trunc(x + Fraction(1 if x > 0 else -1, 2)),
    "floor": math.floor,
    "ceil": math.ceil,
    "trunc": math.trunc,
    "odd": lambda x: math.floor(x) if x.denominator == 1 else math.floor(x) | 1,
}
WIDENINGS = {("f16", "f32"), ("bf16", "f32"), ("i16", "f32")} | {("i8", to) for to in FLOATS}


def is_legal(source, result, mode, layout):
    if source == result or (layout == "aligned" and mode != "default"):
        return False
    if (source in INTS and result in INTS) or (source, result) in WIDENINGS:
        return mode in ("default", "noround")
    return mode != "noround" and (mode != "odd" or (source, result) == ("f32", "f16"))


def cast_number(value, result, rounding):
    if result in INTS:
        info = np.iinfo(DTYPES[result])
        return min(max(rounding(Fraction(value)), info.min), info.max)
    if value == 0 or not math.isfinite(value):
        return value
    info = ml_dtypes.finfo(DTYPES[result])
    exponent = abs(value).bit_length() if isinstance(value, int) else math.frexp(value)[1]
    step = Fraction(2) ** (max(exponent - 1, info.minexp) - info.nmant)
    return math.copysign(rounding(Fraction(value) / step) * step, value)


def reference(array, source, result, mode="default"):
    if mode in ("default", "noround"):
        mode = "rint" if source in FLOATS and result in FLOATS else "trunc"
    numbers = array.astype(np.float64 if source in FLOATS else np.int64).ravel().tolist()
    exact = np.array([cast_number(number, result, ROUNDINGS[mode]) for number in numbers])
    return exact.astype(DTYPES[result]).reshape(array.shape)


def largest(dtype):
    return int((np.iinfo if dtype in INTS else ml_dtypes.finfo)(DTYPES[dtype]).max)


def operands(k, source, result, shape):
    """Ties and their neighbours at every precision, then values of all sizes."""
    if source in INTS and result in INTS:
        edges = [edge for edge in special_values(result) if abs(edge) < largest(source)]
        return k.including(special_values(source) + edges, source, shape)
    # Overflow is left to the target.
    limit = min(largest(source), largest(result)) * 0.98
    ties = [
        sign * ((1 << top) + odd * (1 << (top - digits)) + nudge)
        for digits, top in [(8, 10), (11, 13), (8, 28), (24, 26), (24, 60)]
        for odd in (1, 3)
        for nudge in (-1, 0, 1)
        for sign in (1, -1)
    ]
    values = [0, *(tie for tie in ties if abs(tie) < limit)]
    if source in FLOATS:
        values += [-0.0, 0.5, -0.5, 1.5, 2.5, -2.5, 0.49999997, 0.9999, -0.9999, 1e-7, -3e-8, 3e-6]
        values += [np.inf, -np.inf, np.nan] if result in FLOATS else []
    count = math.prod(shape) - len(values)
    sizes = np.exp2(k.rng.uniform(0, math.log2(limit), count)) * k.rng.choice([-1, 1], count)
    values += [int(size) if source in INTS else size for size in sizes]
    return np.array(values).astype(DTYPES[source]).reshape(shape)


@cases(
    source=ALL, result=ALL, mode=["default", "noround", *ROUNDINGS], layout=LAYOUTS, where=is_legal
)
def cast(k, source, result, mode, layout):
    tile, shape = LAYOUTS[layout]
    a = operands(k, source, result, shape)
    converted = k.convert(f"asctile.cast <{mode}>", k.tile(a, tile), result)
    k.expect(converted, reference(a, source, result, mode))


@cases(pair=[("f32", "f16"), ("f32", "bf16"), ("bf16", "f16")])
def narrowing_overflows_to_infinity(k, pair):
    a = k.including([65519, 65520, -65520, 1e6, 3.38e38, -3.4e38], pair[0], (9,))
    k.expect(k.convert("asctile.cast <default>", k.tile(a), pair[1]), reference(a, *pair))


@cases(
    chain=[
        ("f32", "f16", "f32"),
        ("f32", "f16", "i32"),
        ("i32", "i16", "i32"),
        ("i16", "f32", "f16"),
        ("f16", "f32", "f16"),
        ("f16", "f32", "bf16"),
        ("i8", "i32", "f32"),
        ("i16", "i32", "i8"),
    ],
    rewritten=True,
)
def cast_chain(k, chain):
    """What `fold-cast` may fold, and what it must not."""
    edges = {"i8": [127], "i32": [70000, -70000]}.get(chain[0], [2049, 2051, -2051, 0.9999])
    a = k.including(edges, chain[0], (23,), -100, 100)
    middle = k.convert("asctile.cast <default>", k.tile(a), chain[1])
    result = k.convert("asctile.cast <default>", middle, chain[2])
    k.expect(result, reference(reference(a, *chain[:2]), *chain[1:]))
