"""Steps that compute on tiles. Each takes the builder, and returns a new tile or None."""

import math

from e2e.ops.cases.arithmetic import FLOAT_BINARY, INT_BINARY
from e2e.ops.cases.functions import APPROXIMATE, PREDICATES

from random_kernels.program import FLOATS, INTS, NUMBERS, Type

MODES = ["LT", "GT", "EQ", "LE", "GE", "NE"]
BITCASTS = {"i16": ["f16", "bf16"], "i32": ["f32"], "f16": ["i16"], "bf16": ["i16"], "f32": ["i32"]}


def is_float(b, tile):
    return b.type(tile).dtype in FLOATS


def load(b):
    return b.load(b.choice(b.dtypes), b.shape())


def create(b):
    dtype = b.choice(b.dtypes)
    if b.chance(0.5):
        return b.emit(
            "asctile.arange", b.tile_type(dtype, [b.between(1, 100)]), b.number(-9, dtype)
        )
    shape = (b.between(1, 3), b.between(1, 9))
    rows = [[b.between(-9, 9) for _ in range(shape[1])] for _ in range(shape[0])]
    return b.emit("arith.constant", b.tile_type(dtype, shape), value=rows)


def binary(b, x=None):
    x = b.tile() if x is None else x
    y = b.tile_of(b.type(x))
    name = b.choice(FLOAT_BINARY if is_float(b, x) else INT_BINARY)
    if name in ("divf", "divsi", "floordivsi", "remsi"):
        y = b.with_number(b.choice(["adds", "subs"]), b.tame(y), 7)
    elif name in ("shli", "shrsi", "shrui"):
        amount = b.full(b.type(x), b.between(0, 7))
        y = amount if b.chance(0.5) else b.same("arith.andi", y, amount)
    elif b.chance(0.5):
        x, y = y, x
    return b.same(f"arith.{name}", x, y)


def with_scalar(b, x=None):
    x = b.tile() if x is None else x
    dtype = b.type(x).dtype
    name = b.choice(["adds", "subs", "muls", "divs", "mins", "maxs", "leaky_relu", "shls", "shrs"])
    if name in ("divs", "shls", "shrs"):
        return b.with_number("divs" if dtype in FLOATS else name, x, b.between(1, 7))
    return b.same(f"asctile.{name}", x, b.scalar(dtype))


def unary(b, x=None):
    x = b.tile() if x is None else x
    floats = ["arith.negf", "math.absf", "math.sqrt", "math.floor", "math.ceil", "math.round"]
    floats += ["math.roundeven", "math.trunc"]
    ints = ["math.absi", "asctile.bitwise_not"]
    return b.same(b.choice([*(floats if is_float(b, x) else ints), "asctile.relu"]), x)


def compound(b):
    x = b.tile()
    y = b.tile_of(b.type(x))
    if is_float(b, x):
        return b.same("asctile.fused_abs_sub", x, y)
    return b.same(
        "asctile.power", x, b.tame(y) if b.chance(0.3) else b.full(b.type(x), b.between(0, 5))
    )


def fused_or_wide_product(b):
    x = b.tile()
    y = b.tile_of(b.type(x))
    if is_float(b, x):
        return b.same("math.fma", x, y, b.tile_of(b.type(x)))
    return b.nest(f"arith.mul{b.choice('su')}i_extended", [b.type(x)] * 2, [x, y], [])[1]


def condition(b, x):
    """A tile of i1 with the shape of `x`."""
    type_, dtype = b.like(x, dtype="i1"), b.type(x).dtype
    if b.chance(0.2):
        op = b.choice(["arith.andi", "arith.ori", "arith.xori"])
        return b.same(op, condition(b, x), condition(b, b.tile_of(b.type(x))))
    if b.chance(0.25):
        return b.emit("asctile.cmps", type_, x, b.scalar(dtype), mode=b.choice(MODES))
    if dtype in FLOATS and b.chance(0.2):
        # Zeros become NaN, and what is large an infinity.
        x = b.same("arith.remf", x, x) if b.chance(0.5) else b.same("arith.mulf", x, x)
        return b.emit(f"math.{b.choice(PREDICATES)}", type_, x)
    if b.chance(0.1):
        return b.emit("asctile.cast", type_, x, mode="default")
    y = b.splat(b.type(x), b.scalar(dtype)) if b.chance(0.5) else b.tile_of(b.type(x))
    if b.chance(0.3):
        x, y = y, x
    if b.chance(0.5):
        return b.emit("asctile.cmp", type_, y, x, mode=b.choice(MODES))
    if dtype in FLOATS:
        return b.emit(
            "arith.cmpf", type_, y, x, predicate=b.choice(["olt", "oge", "one", "ult", "une"])
        )
    return b.emit("arith.cmpi", type_, y, x, predicate=b.choice(["slt", "sge", "ne", "eq", "ult"]))


def select(b):
    x = b.tile()
    mask = condition(b, b.tile_of(b.like(x, dtype=b.choice([b.type(x).dtype, *b.dtypes]))))
    if b.chance(0.2):
        mask = b.choice([reshaped, transposed, broadcast, sliced])(b, mask)
        x = b.tile_of(b.like(mask, dtype=b.type(x).dtype))
    if b.chance(0.15):
        return b.emit("asctile.cast", b.type(x), mask, mode="default")
    op = b.choice(["asctile.select", "arith.select"])
    return b.emit(op, b.type(x), mask, x, b.tile_of(b.type(x)))


def convert(b, x, to):
    source, modes = b.type(x).dtype, ["default"]
    if source == to:
        return x
    if {source, to} <= set(INTS) and int(to[1:]) < int(source[1:]) and b.chance(0.4):
        return b.emit("arith.trunci", b.like(x, dtype=to), x)
    is_exact = (source, to) in [("f16", "f32"), ("bf16", "f32"), ("i16", "f32"), ("i8", "f16")]
    if not is_exact and (source in FLOATS or to in FLOATS):
        modes += ["rint", "round", "floor", "ceil", "trunc"] + ["odd"] * (
            (source, to) == ("f32", "f16")
        )
    mode = b.choice(modes) if b.chance(0.6) else "default"
    if source in FLOATS and to in INTS:
        x = b.clamp(x, 100)
    elif source not in ("i8", "i16") and to == "f16":
        x = b.clamp(x, 30000) if source in INTS or mode != "default" else x
    result = b.emit("asctile.cast", b.like(x, dtype=to), x, mode=mode)
    if x in b.small:
        b.small.add(result)
    return result


def cast(b):
    x = b.tile()
    for _ in range(b.choice([1, 1, 2, 3])):
        x = convert(b, x, b.choice(b.dtypes if b.chance(0.6) else NUMBERS))
    return x


def bitcast(b):
    x = b.tile(dtypes=list(BITCASTS))
    if is_float(b, x):
        x = b.with_number("adds", b.tame(x), 0.5)
    else:
        # Two set bits and a clear one in the exponent rule out subnormals and NaN.
        top = 1 << (int(b.type(x).dtype[1:]) - 2)
        x = b.same("arith.andi", x, b.full(b.type(x), ~top))
        x = b.same("arith.ori", x, b.full(b.type(x), top >> 1 | top >> 2))
    return b.emit("arith.bitcast", b.like(x, dtype=b.choice(BITCASTS[b.type(x).dtype])), x)


def reshaped(b, x):
    count, shape = math.prod(b.type(x).shape), []
    for _ in range(b.between(0, 2)):
        shape.append(b.choice(n for n in range(1, 40) if count % n == 0))
        count //= shape[-1]
    return b.emit("asctile.reshape", b.like(x, shape=(*shape, count)), x)


def transposed(b, x):
    shape = b.type(x).shape
    dims = b.random.sample(range(len(shape)), len(shape)) if len(shape) != 2 else [1, 0]
    return b.emit("asctile.transpose", b.like(x, shape=tuple(shape[d] for d in dims)), x, dims=dims)


def broadcast(b, x):
    shape = [b.choice([1, 3, 8, 19]) if size == 1 else size for size in b.type(x).shape]
    if len(shape) < 4 and b.chance(0.5):
        shape.insert(0, b.between(1, 4))
    if math.prod(shape) > 1500:
        return x
    return b.emit("asctile.broadcast", b.like(x, shape=tuple(shape)), x)


def sliced(b, x):
    starts, steps, shape = [], [], []
    for size in b.type(x).shape:
        step = b.choice([1, 1, 1, 2, 3, -1])
        start = size - 1 if step < 0 else b.choice([0, b.between(0, size - 1)])
        most = len(range(start, size if step > 0 else -1, step))
        starts.append(start)
        steps.append(step)
        shape.append(b.choice([most, b.between(1, most)]))
    return b.emit("asctile.slice", b.like(x, shape=tuple(shape)), x, starts=starts, steps=steps)


def windowed(b, x):
    whole = b.type(x).shape
    shape = tuple(b.choice([size, b.between(1, size)]) for size in whole)
    offsets = [b.number(b.between(0, size - part)) for size, part in zip(whole, shape, strict=True)]
    return b.emit("asctile.copy", b.like(x, shape=shape), x, *offsets)


def rearrange(b):
    x = b.tile()
    result = b.choice([reshaped, transposed, transposed, broadcast, sliced, windowed])(b, x)
    if x in b.small:
        b.small.add(result)
    return result


def transposed_load(b):
    return transposed(b, b.load(b.choice(b.dtypes), b.shape(b.choice([2, 2, 3, 4]))))


def concat(b):
    parts = [b.tile()]
    shape = list(b.type(parts[0]).shape)
    if math.prod(shape) > 700:
        return None
    axis = b.choice([0, b.between(0, len(shape) - 1)])
    for _ in range(b.between(1, 2)):
        shape[axis] = b.choice([shape[axis], b.between(1, 9)])
        parts.append(b.tile_of(b.like(parts[0], shape=tuple(shape))))
    shape[axis] = sum(b.type(part).shape[axis] for part in parts)
    op = b.choice(["asctile.concat", "tensor.concat"])
    return b.emit(op, b.like(parts[0], shape=tuple(shape)), *parts, axis=axis)


def reindex(b):
    x, indices = b.tile(), b.tile(dtypes=["i32"])
    last = math.prod(b.type(x).shape) - 1
    indices = b.same("arith.andi", indices, b.full(b.type(indices), last))
    return b.emit("asctile.reindex", b.like(indices, dtype=b.type(x).dtype), x, indices)


def reducible(b, x, kind):
    if not is_float(b, x) or kind in ("max", "min"):
        return x
    x = b.tame(x)
    return b.with_number("mins", b.with_number("maxs", x, -1), 1) if kind == "prod" else x


def reduce(b):
    kind, x = b.choice(["sum", "sum", "max", "min", "prod"]), b.tile()
    x, shape = reducible(b, x, kind), b.type(x).shape
    dims = sorted(b.random.sample(range(len(shape)), b.choice([1, 1, b.between(1, len(shape))])))
    kept = tuple(1 if d in dims else size for d, size in enumerate(shape))
    dropped = tuple(size for d, size in enumerate(shape) if d not in dims)
    if dropped and b.chance(0.4):
        return b.emit("asctile.reduce", b.like(x, shape=dropped), x, kind=kind, dims=dims)
    result = b.emit("asctile.reduce", b.like(x, shape=kept), x, kind=kind, dims=dims)
    return b.emit("asctile.broadcast", b.type(x), result) if b.chance(0.5) else result


def reduce_all(b):
    kind, x = b.choice(["sum", "max", "min"]), b.tile()
    x = reducible(b, x, kind)
    if b.chance(0.2):
        return b.emit("asctile.reduce_as_1d", b.like(x, shape=(1,)), x, kind=kind)
    b.scalars.append(b.emit("asctile.reduce_as_1d", Type(b.type(x).dtype), x, kind=kind))
    return b.same(b.choice(["asctile.subs", "asctile.maxs", "asctile.muls"]), x, b.scalars[-1])


def cumsum(b):
    x = reducible(b, b.tile(), "sum")
    return b.same("asctile.cumsum", x, axis=b.between(0, len(b.type(x).shape) - 1))


def sort(b):
    x = b.tile()
    shape = list(b.type(x).shape)
    axis = b.between(0, len(shape) - 1)
    shape[axis] = b.choice([shape[axis], b.between(1, min(shape[axis], 50))])
    types = [b.like(x, shape=tuple(shape)), b.like(x, shape=tuple(shape), dtype="i32")]
    results = b.nest("asctile.sort", types, [x], [], axis=axis, descending=b.chance(0.5))
    b.random.shuffle(results := list(results))
    b.observe(results[0])
    return results[1]


def philox(b):
    x = b.tile(dtypes=["i32"])
    others = [b.tile_of(b.type(x)) if b.chance(0.2) else b.scalar("i32") for _ in range(5)]
    return b.same("asctile.philox", x, *others, word=b.between(0, 3), rounds=b.between(1, 3))


def inexact_function(b):
    """Each result goes straight to an array that is compared within the tolerance."""
    x = b.tame(b.tile(dtypes=FLOATS))
    x = b.with_number("adds", b.with_number("muls", x, 0.25), 0.125)
    for name in b.random.sample([*APPROXIMATE, "power", "fused_exp_sub"], 4):
        dialect, count = (
            ("math", len(APPROXIMATE[name].operands)) if name in APPROXIMATE else ("asctile", 2)
        )
        others = [b.tame(b.tile_of(b.type(x))) for _ in range(count - 1)]
        b.observe(b.same(f"{dialect}.{name}", x, *others), "approximate")


def normalise(b, x=None):
    x = b.tame(b.tile(dtypes=FLOATS, rank=b.choice([1, 2, 2])) if x is None else x)
    shape = b.type(x).shape
    count = [b.number(b.between(1, shape[-1] + 2))] if b.chance(0.4) else []
    name = b.choice(["softmax", "rms_norm", "layer_norm"])
    vectors = {"softmax": 0, "rms_norm": 1, "layer_norm": 2}[name]
    operands = [b.tame(b.tile_of(b.like(x, shape=shape[-1:]))) for _ in range(vectors)]
    operands += [b.number(0.125, "f32")] * (vectors > 0)
    types = [b.type(x)] + [b.tile_type("f32", [math.prod(shape[:-1])])] * 2 * (vectors == 2)
    for result in b.nest(f"asctile.{name}", types, [x, *operands, *count], [], count=bool(count)):
        b.observe(result, "approximate")


def plain_binary(b, x=None, y=None):
    """Arithmetic that every vector unit has, and that is defined for any values."""
    x = b.tile() if x is None else x
    name = b.choice(["add", "sub", "mul"]) + ("f" if is_float(b, x) else "i")
    return b.same(f"arith.{name}", x, b.tile_of(b.type(x)) if y is None else y)


def repeated(b, x):
    """A loop with an op that may be hoisted out of it, though not out of a mask."""
    bounds = [b.constant(0), b.number(b.between(0, 3)), b.constant(1)]
    with b.region([Type("i32"), b.type(x)]) as body:
        body.results = [plain_binary(b, body.parameters[1], plain_binary(b, x, x))]
    return b.nest("scf.for", [b.type(x)], [*bounds, x], [body])[0]


def optional(b, x):
    taken = b.emit("arith.cmpi", Type("i1"), b.index(0, 1), b.constant(0), predicate="sgt")
    with b.region() as first:
        first.results = [plain_binary(b, x, x)]
    with b.region() as second:
        second.results = [x]
    return b.nest("scf.if", [b.type(x)], [taken], [first, second])[0]


def masked(b, x=None):
    is_nested, x = x is not None, b.tile() if x is None else x
    dtype, count = b.type(x).dtype, math.prod(b.type(x).shape)
    y = b.tile_of(b.type(x))
    other = b.number(b.between(-9, 9), b.choice([dtype, "i32", "f32"]))
    if b.chance(0.5):
        op, operands = "asctile.count_mask", [b.number(b.between(0, count + 1), "i64")]
    else:
        op = "asctile.bitwise_mask"
        operands = [b.number(b.between(-(2**63), 2**63 - 1), "i64") for _ in range(2)]
    has_result = is_nested or b.chance(0.5)
    # The same op outside the mask is another value, which CSE must not merge with it.
    twin = plain_binary(b, x, y) if not is_nested and b.chance(0.5) else None
    twin_op = twin and b.nodes[-1].op
    if twin:
        b.keep([twin])
    with b.region() as region:
        result = b.same(twin_op, x, y) if twin else plain_binary(b, x, y)
        if b.chance(0.6):
            steps = [unary, with_scalar, repeated, optional] + [masked] * (not is_nested)
            result = b.choice(steps)(b, result)
        if has_result:
            region.results = [result]
        else:
            b.observe(result)
    results = b.nest(op, [b.type(x)] * has_result, [*operands, other], [region])
    return results[0] if results else None


WEIGHTS = {
    load: 4,
    create: 1,
    binary: 8,
    with_scalar: 4,
    unary: 3,
    compound: 1,
    fused_or_wide_product: 2,
    select: 5,
    cast: 4,
    bitcast: 1,
    rearrange: 6,
    transposed_load: 1,
    concat: 2,
    reindex: 1,
    reduce: 3,
    reduce_all: 2,
    cumsum: 1,
    sort: 2,
    philox: 1,
    inexact_function: 1,
    normalise: 1,
    masked: 4,
}
