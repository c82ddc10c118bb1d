"""What each op that computes a value means, in NumPy."""

import math

import ml_dtypes
import numpy as np
from e2e.ops.cases.arithmetic import FLOAT_BINARY, INT_BINARY, WITH_SCALAR, reference
from e2e.ops.cases.functions import APPROXIMATE, FUNCTIONS, PREDICATES
from support.elementwise import fma, maximum
from support.order import philox
from support.tolerance import is_float

from random_kernels.program import DTYPES

# What an inexact op gives: the true value, and the size that its error is measured against.
ESTIMATE = np.dtype([("exact", np.float64), ("magnitude", np.float64)])


class Undefined(Exception):
    """The program does something whose result the language leaves open."""


def require(condition, reason):
    if not np.all(condition):
        raise Undefined(reason)


def wide(x):
    return np.asarray(x).astype(np.float64)


def require_normal(*values):
    for x in values:
        tiny = float(ml_dtypes.finfo(x.dtype).tiny)
        require((x == 0) | ~(np.abs(wide(x)) < tiny), "a chip may flush subnormals")


def require_whole(x, total):
    require((wide(x) == np.round(wide(x))) & (np.max(total) < 2**24), "the order of a sum matters")


def binary(name, a, b):
    b = np.asarray(b, a.dtype)
    if name in ("divsi", "floordivsi", "remsi"):
        require((b != 0) & (b != -1), "the division may overflow")
    if name in ("shli", "shrsi"):
        require((b >= 0) & (b < 8 * a.itemsize), "the shift is out of range")
    result = np.asarray(reference(name, a, b)).astype(a.dtype)
    if name == "divf":
        require(b != 0, "the sign of a zero is not kept")
        require_normal(a, b, result)
    return result


def rounded(x, mode):
    if mode == "round":
        return np.trunc(x + np.copysign(0.5, x))
    if mode == "odd":
        low = np.floor(x)
        return np.where((low != x) & (low % 2 == 0), low + 1, low)
    return getattr(np, mode)(x)


def cast(x, to, mode):
    """Works in long double, which holds every i64."""
    if to == "i1":
        return x != 0
    target, from_float = DTYPES[to], x.dtype != bool and is_float(x.dtype)
    if mode == "default":
        mode = "rint" if from_float and is_float(target) else "trunc"
    exact = (wide(x) if from_float else x).astype(np.longdouble)
    if not is_float(target):
        info, whole = np.iinfo(target), rounded(exact, mode)
        require(not from_float or (whole >= info.min) & (whole <= info.max), "the cast overflows")
        return np.clip(whole, info.min, info.max).astype(target)
    info = ml_dtypes.finfo(target)
    if not (from_float and mode == "rint"):
        require(~np.isfinite(exact) | (np.abs(exact) <= float(info.max)), "the cast overflows")
    exponent = np.maximum(np.frexp(exact)[1] - 1, info.minexp) - info.nmant
    return wide(np.ldexp(rounded(np.ldexp(exact, -exponent), mode), exponent)).astype(target)


def bitcast(x, to):
    if is_float(x.dtype):
        require(~np.isnan(x) & (x != 0), "the bits of a NaN or a zero are not kept")
    return x.view(DTYPES[to])


def compare(mode, a, b):
    if mode in ("ult", "une") and is_float(a.dtype):
        return ~compare({"ult": "GE", "une": "EQ"}[mode], a, b)
    if mode == "ult":
        return a.view(f"u{a.itemsize}") < b.view(f"u{a.itemsize}")
    less, greater, equal = a < b, a > b, a == b
    table = {"LT": less, "GT": greater, "EQ": equal, "LE": less | equal, "GE": greater | equal}
    return table.get(mode[-2:].upper(), less | greater)


def combine(kind, x, function):
    """Reduces or accumulates `x`: `function` takes a ufunc and the widened values."""
    ufunc = {"sum": np.add, "prod": np.multiply, "max": np.maximum, "min": np.minimum}[kind]
    if not is_float(x.dtype):
        widest = np.uint64 if x.dtype == np.uint64 else np.int64
        return np.asarray(function(ufunc, x.astype(widest))).astype(x.dtype)
    if kind == "sum":
        require_whole(x, function(ufunc, np.abs(wide(x))))
    if kind == "prod":
        require_whole(x, function(ufunc, np.maximum(np.abs(wide(x)), 1)))
    return np.asarray(function(ufunc, wide(x))).astype(x.dtype)


def product(a, b, start):
    for operand in (a, b):
        require_whole(operand, np.abs(wide(operand)) * 2**14)
    require_whole(start, np.abs(wide(a)) @ np.abs(wide(b)) + np.abs(wide(start)))
    return wide(a) @ wide(b) + wide(start)


def integer_power(a, b):
    size = np.power(a, np.abs(b.astype(np.int64))).astype(a.dtype)
    return np.where((b < 0) & (a != 1) & (a != -1), 0, size).astype(a.dtype)


def high_product(a, b):
    return np.asarray(a.astype(object) * b.astype(object) >> 8 * a.itemsize).astype(a.dtype)


def estimate(exact, magnitude=None):
    result = np.empty(exact.shape, ESTIMATE)
    result["exact"], result["magnitude"] = exact, exact if magnitude is None else magnitude
    return result


def rows(name, x, *operands, count=False):
    """`softmax`, `rms_norm` or `layer_norm`, as a list of results."""
    width = x.shape[-1]
    valid = np.arange(width) < (operands[-1] if count else width)
    require(valid.any(), "the row is empty")
    x, operands = wide(x), [wide(operand) for operand in operands]

    def mean(values):
        return np.where(valid, values, 0).sum(-1, keepdims=True) / valid.sum()

    if name == "softmax":
        weights = np.where(valid, np.exp(x - np.where(valid, x, -np.inf).max(-1)[..., None]), 0)
        return [estimate(weights / weights.sum(-1, keepdims=True))]
    if name == "rms_norm":
        return [estimate(np.where(valid, x * operands[0] / np.sqrt(mean(x * x) + operands[1]), 0))]
    gamma, beta, epsilon = operands[:3]
    centred, size = x - mean(x), np.abs(x) + mean(np.abs(x))
    scale = gamma / np.sqrt(mean(centred**2) + epsilon)
    return [
        estimate(np.where(valid, centred * scale + beta, 0), np.abs(size * scale) + np.abs(beta)),
        estimate(mean(x).ravel(), mean(size).ravel()),
        estimate(mean(centred**2).ravel(), mean(size**2).ravel()),
    ]


def element_wise(name, operands, attributes, type_):
    """The result of an element-wise op, or None for any other."""
    a, b = [*operands, None, None][:2]
    if name in ("andi", "ori", "xori") and a.dtype == bool:
        return INT_BINARY[name](a, b)
    if name in FLOAT_BINARY or name in INT_BINARY:
        return binary(name, a, b)
    if name in WITH_SCALAR:
        return binary(WITH_SCALAR[name][not is_float(a.dtype)], a, b)
    if name in ("sqrt", "ceil", "floor", "round", "roundeven", "trunc"):
        if name == "sqrt":
            require_normal(a)
        return FUNCTIONS[name](wide(a)).astype(a.dtype)
    if name in APPROXIMATE:
        require(a != 0 if name == "rsqrt" else True, "the sign of a zero is not kept")
        return estimate(APPROXIMATE[name](*map(wide, operands)))
    if name in PREDICATES:
        return PREDICATES[name](wide(a))
    multiply = "mulf" if type_.dtype[0] != "i" else "muli"
    table = {
        "negf": lambda: -a,
        "absf": lambda: np.abs(a),
        "absi": lambda: np.abs(a),
        "bitwise_not": lambda: ~a,
        "relu": lambda: maximum(a, np.zeros_like(a)),
        "leaky_relu": lambda: np.where(a < 0, binary(multiply, a, b), a),
        "fused_abs_sub": lambda: np.abs(binary("subf", a, b)),
        "fused_exp_sub": lambda: estimate(np.exp(wide(a) - wide(b))),
        "power": lambda: (
            estimate(wide(a) ** wide(b), 8 * wide(a) ** wide(b))
            if is_float(a.dtype)
            else integer_power(a, b)
        ),
        "cmp": lambda: compare(attributes["mode"], a, b),
        "cmps": lambda: compare(attributes["mode"], a, b),
        "cmpf": lambda: compare(attributes["predicate"], a, b),
        "cmpi": lambda: compare(attributes["predicate"], a, b),
        "select": lambda: np.where(*operands),
        "cast": lambda: cast(a, type_.dtype, attributes["mode"]),
        "bitcast": lambda: bitcast(a, type_.dtype),
        "fma": lambda: cast(fma(*map(wide, operands)), type_.dtype, "rint"),
        "trunci": lambda: a.astype(DTYPES[type_.dtype]),
        "philox": lambda: philox(operands[:4], operands[4:], attributes["rounds"])[
            attributes["word"]
        ].view(np.int32),
        "extsi": lambda: a.astype(np.int64),
    }
    return np.asarray(table[name]()) if name in table else None


def whole_tile(name, operands, attributes, type_):
    """The result of any other op that only computes."""
    a, shape, dtype = [*operands, None][0], type_.shape, DTYPES.get(type_.dtype, bool)
    axis = attributes.get("axis")

    def strided():
        starts, steps = attributes["starts"], attributes["steps"]
        picks = [s + np.arange(n) * step for s, step, n in zip(starts, steps, shape, strict=True)]
        return a[np.ix_(*picks)]

    def reindex():
        require((operands[1] >= 0) & (operands[1] < a.size), "an index is out of range")
        return a.ravel()[operands[1]]

    def reduce(dims):
        return combine(attributes["kind"], a, lambda f, x: f.reduce(x, dims)).reshape(shape)

    table = {
        "constant": lambda: np.broadcast_to(np.array(attributes["value"], dtype), shape),
        "splat": lambda: np.broadcast_to(a, shape),
        "broadcast": lambda: np.broadcast_to(a, shape),
        "arange": lambda: np.arange(math.prod(shape)) + (wide(a) if is_float(dtype) else a),
        "reshape": lambda: a.reshape(shape),
        "transpose": lambda: a.transpose(attributes["dims"]),
        "slice": strided,
        "concat": lambda: np.concatenate(operands, axis),
        "reindex": reindex,
        "reduce": lambda: reduce(tuple(attributes["dims"])),
        "reduce_as_1d": lambda: reduce(None),
        "cumsum": lambda: combine("sum", a, lambda f, x: f.accumulate(x, axis)),
        "matmul": lambda: product(*[*operands, 0][:3]),
        "accumulator": lambda: np.broadcast_to(0 if a is None else wide(a), shape),
    }
    return np.array(table[name]()).astype(dtype)
