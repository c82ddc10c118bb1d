"""The unsigned integers and the 8-bit floats: their casts, moves, reductions and products."""

import math
from fractions import Fraction

import ml_dtypes
import numpy as np
from e2e.ops.cases.casts import ROUNDINGS
from e2e.ops.cases.products import SIZES, accumulate, operand, product, whole_numbers
from e2e.ops.table import ALL, FLOATS, INTS, LAYOUTS, cases, special_values, wide
from support.kernels import DTYPES

UNSIGNED = ["ui8", "ui16", "ui32", "ui64"]
FLOAT8 = ["f8E4M3FN", "f8E5M2"]
DIRECTED = ["round", "floor", "ceil", "trunc"]


def is_real(dtype):
    return dtype in FLOATS + FLOAT8


def every_value(dtype):
    return np.arange(256, dtype=np.uint8).view(DTYPES[dtype])


def cast_number(value, result, mode):
    if not is_real(result):
        info = np.iinfo(DTYPES[result])
        within = min(max(value, info.min), info.max) if value == value else 0
        return ROUNDINGS[mode](Fraction(within))
    if value == 0 or not math.isfinite(value):
        return value
    info = ml_dtypes.finfo(DTYPES[result])
    exponent = abs(value).bit_length() if isinstance(value, int) else math.frexp(value)[1]
    step = Fraction(2) ** (max(exponent - 1, info.minexp) - info.nmant)
    size = abs(ROUNDINGS[mode](Fraction(value) / step) * step)
    is_inward = mode in ("trunc", "floor" if value > 0 else "ceil")
    return math.copysign(min(size, float(info.max)) if is_inward else size, value)


def reference(array, source, result, mode):
    numbers = (wide(array) if is_real(source) else array).tolist()
    exact = [cast_number(number, result, mode) for number in numbers]
    return np.array(exact, float if is_real(result) else DTYPES[result]).astype(DTYPES[result])


def boundaries(dtype):
    """Every value of an 8-bit float, every tie, and the first steps past its range."""
    sizes = np.unique(np.abs(np.nan_to_num(wide(every_value(dtype)), posinf=0, neginf=0)))
    sizes = np.append(sizes, sizes[-1] + (sizes[-1] - sizes[-2]) * np.arange(1, 3))
    sizes = np.concatenate([sizes, (sizes[1:] + sizes[:-1]) / 2])
    return np.concatenate([sizes, -sizes])


def operands(k, source, result):
    """Both dtypes' ends and ties, each with its neighbours, and values of all sizes."""
    if source in FLOAT8:
        return np.resize(every_value(source), 259)
    ties = [(8, 10), (11, 13), (8, 31), (24, 31), (24, 26), (8, 63), (24, 63)]
    edges = [(1 << top) + odd * (1 << (top - digits)) for digits, top in ties for odd in (1, 3)]
    edges += [sign << n for n in (0, 7, 8, 15, 16, 31, 32, 63, 64) for sign in (1, -1)]
    edges += [0, 65504, 65520, *(int(x) for x in np.exp2(k.rng.uniform(0, 64, 20)))]
    edges += boundaries(result).tolist() if result in FLOAT8 else [0.5, 1.5, 2.5, -0.5]
    if not is_real(source):
        info = np.iinfo(DTYPES[source])
        near = {int(edge) + nudge for edge in edges for nudge in (-1, 0, 1)}
        return np.array([n for n in sorted(near) if info.min <= n <= info.max], DTYPES[source])
    reals = np.array([*edges, *special_values(source)], float).astype(DTYPES[source])
    bits = reals.view(f"u{reals.itemsize}")
    return np.concatenate([bits - 1, bits, bits + 1]).view(reals.dtype)


def is_worth_casting(source, result, mode):
    if source == result or (source in ALL and result in ALL):
        return False
    # The other signed and narrow dtypes take the same formulas, and then a plain cast.
    if mode == "rint" and {source, result} & set(FLOAT8):
        return (
            bool({source, result} & {"f32", "f16", "i32", "ui64"}) or source[0] == result[0] == "f"
        )
    if mode == "rint":
        return not {source, result} & {"i8", "i16"} or "ui16" in (source, result)
    pairs = [("ui32", "f32"), ("ui64", "f32"), ("ui64", "f16"), ("ui32", "bf16"), ("f32", "ui32")]
    pairs += [("f32", "ui64"), ("f16", "ui16"), ("f32", FLOAT8[0]), ("f32", FLOAT8[1])]
    return (source, result) in [*pairs, (FLOAT8[1], "ui8"), ("ui16", FLOAT8[0])]


@cases(
    source=ALL + UNSIGNED + FLOAT8,
    result=ALL + UNSIGNED + FLOAT8,
    mode=["rint", *DIRECTED],
    where=is_worth_casting,
)
def cast(k, source, result, mode):
    a = operands(k, source, result)
    expected = reference(a, source, result, mode)
    # A cast that has nothing to round takes no mode.
    is_plain = not is_real(result) and not is_real(source)
    is_plain |= is_real(result) and source in FLOAT8
    is_plain |= is_real(result) and (source == "ui8" or (source, result) == ("ui16", "f32"))
    name = f"asctile.cast <{'default' if is_plain and result not in FLOAT8 else mode}>"
    k.expect(k.convert(name, k.tile(a, (a.size + 5,)), result), expected)


@cases(source=["f16", "bf16", "f32"], result=FLOAT8)
def as_in_ml_dtypes(k, source, result):
    a = operands(k, source, result)
    k.expect(k.convert("arith.truncf", k.tile(a), result), a.astype(DTYPES[result]))
    stored = every_value(result)
    k.expect(k.convert("arith.extf", k.tile(stored), source), stored.astype(DTYPES[source]))


@cases(whole=INTS, real=["f16", "f32"])
def casts_of_arith(k, whole, real):
    a, x = operands(k, f"u{whole}", real), operands(k, real, f"u{whole}")
    bits = k.tile(a.view(DTYPES[whole]))
    k.expect(k.convert("arith.uitofp", bits, real), reference(a, f"u{whole}", real, "rint"))
    expected = reference(x, real, f"u{whole}", "trunc").view(DTYPES[whole])
    k.expect(k.convert("arith.fptoui", k.tile(x), whole), expected)
    if real == "f32":
        for wider in INTS[INTS.index(whole) + 1 :]:
            k.expect(k.convert("arith.extui", bits, wider), a.astype(DTYPES[wider]))


@cases(
    dtype=INTS,
    predicate=["ult", "ule", "ugt", "uge"],
    splat=[False, True],
    where=lambda dtype, predicate, **_: dtype == "i32" or predicate == "ult",
)
def unsigned_order(k, dtype, predicate, splat):
    tile, shape = LAYOUTS["ragged"]
    a = k.including(special_values(dtype) * 8, dtype, shape)
    b = k.including(np.repeat(special_values(dtype), 8), dtype, shape)
    b = np.full_like(b, -2) if splat else b
    right = (
        k.op(f"asctile.splat {k.scalar(-2, dtype)} : $T", dtype, tile) if splat else k.tile(b, tile)
    )
    mask = k.op(f"arith.cmpi {predicate}, {k.tile(a, tile)}, {right} : {right.type}", "i1", tile)
    test = {"ult": np.less, "ule": np.less_equal, "ugt": np.greater, "uge": np.greater_equal}
    k.expect_mask(mask, test[predicate](a.view(DTYPES[f"u{dtype}"]), b.view(DTYPES[f"u{dtype}"])))


@cases(
    op=["divui", "remui", "ceildivui", "shrui", "maxui"],
    dtype=INTS,
    form=["tile", "few", "splat"],
    where=lambda op, dtype, form: (
        form == "tile" or (op != "ceildivui" and (form == "splat" or dtype == "i32"))
    ),
)
def unsigned_at_any_size(k, op, dtype, form):
    """With divisors of zero, and counts past the width."""
    natural, count = DTYPES[f"u{dtype}"], 13 if form == "few" else 333
    bits = 8 * natural.itemsize
    a, b = (
        k.random(f"u{dtype}", count) >> k.random(f"u{dtype}", count, 0, most)
        for most in (3, bits - 1)
    )
    b[:4], a[4:6] = [0, 1, bits, 2**bits - 1], b[4:6]
    left = k.tile(a.view(DTYPES[dtype]))
    for y in [b] if form != "splat" else [np.full_like(b, n) for n in (0, 5, 2**bits - 3)]:
        signed = y.view(DTYPES[dtype])
        right = (
            k.op(f"asctile.splat {k.scalar(signed[0], dtype)} : $T", dtype, a.shape)
            if form == "splat"
            else k.tile(signed)
        )
        results = {"divui": a // y, "remui": a % y, "shrui": a >> y, "maxui": np.maximum(a, y)}
        expected = results.get(op, a // y + (a % y != 0))
        k.expect(k.same(f"arith.{op}", left, right), expected.view(DTYPES[dtype]))


@cases(dtype=UNSIGNED, kind=["max", "min", "sum", "prod"])
def unsigned_reduction(k, dtype, kind):
    a = k.random(dtype, (5, 37))
    a[1] >>= 1
    a[2, :2] = 0, np.iinfo(a.dtype).max
    tile, function = k.tile(a), getattr(np, kind)
    text = f"asctile.reduce <{kind}> {tile} {{dims = [1 : i32]}} : {tile.type}, $T"
    k.expect(k.op(text, dtype, (5,)), function(a, 1).astype(a.dtype))
    if kind != "prod":
        whole = k.op(f"asctile.reduce_as_1d <{kind}> {tile} : {tile.type}, $T", dtype)
        k.expect(whole, function(a).astype(a.dtype))
    if kind == "sum":
        k.expect(k.op(f"asctile.cumsum {tile}, 1 : $T", dtype, a.shape), a.cumsum(1, a.dtype))


@cases(dtype=UNSIGNED + FLOAT8)
def padded_and_transposed(k, dtype):
    a = every_value(dtype)[4:].reshape(7, 36) if is_real(dtype) else k.random(dtype, (7, 36))
    pad = -1.5 if is_real(dtype) else np.iinfo(a.dtype).max - 1
    tile = k.tile(a, (9, 45), pad=k.scalar(pad, dtype))
    expected = np.full((9, 45), pad, a.dtype)
    expected[:7, :36] = a
    turned = k.convert("asctile.transpose", tile, shape=(45, 9), suffix=", [1 : i32, 0 : i32]")
    k.expect(turned, expected.T)


@cases(
    left=FLOAT8,
    right=FLOAT8,
    sizes=SIZES,
    transposed=[False, True],
    where=lambda left, right, sizes, **_: sizes == "ragged" or (left, right) == tuple(FLOAT8),
    rewritten=True,
)
def float8_product(k, left, right, sizes, transposed):
    (m, n, depth), data = SIZES[sizes]
    a = (wide(whole_numbers(k, left, (data[0], data[2]))) / 4).astype(DTYPES[left])
    b = whole_numbers(k, right, (data[2], data[1]))
    factors = (
        operand(k, a, (m, depth), "L0A", transposed and left != right),
        operand(k, b, (depth, n), "L0B", transposed),
    )
    exact = (wide(a) @ wide(b) + 0.0).astype(np.float32)
    k.expect(product(k, *factors), exact)
    total = k.op("asctile.accumulator : $T", "f32", (m, n), "L0C")
    k.loop((0, k.scalar(2), 1), lambda _: accumulate(k, total, *factors))
    k.expect(total, 2 * exact)


@cases(dtype=FLOAT8)
def product_of_every_float8(k, dtype):
    """NaN, infinities and subnormals too."""
    column = every_value(dtype).reshape(256, 1)
    row = np.array([[1, -0.25, 448]], DTYPES[dtype])
    result = product(k, k.tile(column, memory="L0A"), k.tile(row, memory="L0B"))
    k.expect(result, (wide(column) * wide(row) + 0.0).astype(np.float32))
