"""Steps with a matmul. Small operands make every sum exact."""

from random_kernels import control_steps, memory_steps, vector_steps
from random_kernels.builder import I32
from random_kernels.program import FLOAT8

SIZES = [1, 5, 16, 16, 17, 24, 32, 33, 48, 70]


def moved(b, tile, place):
    """A copy, which `auto` locations leave to the compiler."""
    if b.place == "auto":
        return tile
    zeros = [b.constant(0)] * len(b.type(tile).shape)
    return b.emit("asctile.copy", b.like(tile, place=place), tile, *zeros)


def operand(b, dtype, shape, place, is_mixed):
    """A tile in L0A, L0B or BT: loaded, windowed from L1 or computed, and maybe transposed."""
    if len(shape) == 2 and b.chance(0.25):
        tile = operand(b, dtype, shape[::-1], place, is_mixed)
        return b.emit("asctile.transpose", b.like(tile, shape=shape), tile, dims=[1, 0])
    if is_mixed and len(shape) == 2 and b.chance(0.4):
        tile = b.tame(b.tile_of(b.tile_type("f16" if dtype in FLOAT8 else dtype, shape)))
        if dtype in FLOAT8:
            tile = b.emit("asctile.cast", b.like(tile, dtype=dtype), tile, mode="default")
        return moved(b, moved(b, tile, "L1"), place)
    if len(shape) == 1 or b.chance(0.7):
        return b.load(dtype, shape, "small", place)
    starts = [b.choice([0, 0, 32, 64]) for _ in shape]
    staged = b.load(
        dtype, [n + start for n, start in zip(shape, starts, strict=True)], "small", "L1"
    )
    type_ = b.tile_type(dtype, shape, place)
    return b.emit("asctile.copy", type_, staged, *[b.number(start) for start in starts])


def leave(b, product, is_mixed):
    """Takes a product out of L0C: to global memory, or to the vector unit."""
    if b.chance(0.3):
        product = b.same("asctile.relu", product)
    if b.chance(0.4):
        narrow = b.choice(["f16", "bf16"] if b.type(product).dtype == "f32" else ["f16", "i8"])
        mode = "default" if narrow == "i8" else "floor" if is_mixed and b.chance(0.2) else "rint"
        product = b.emit("asctile.cast", b.like(product, dtype=narrow), product, mode=mode)
    type_ = b.type(product)
    if is_mixed and b.chance(0.7):
        return b.emit("asctile.copy", b.like(product, place=b.place), product, *[b.constant(0)] * 2)
    if b.chance(0.5):
        return b.observe(product)
    return b.store(product, b.view_for(type_.dtype, type_.shape, "any"))


def matmul(b, is_mixed=True):
    dtype = b.choice(["f16", "f16", "bf16", "f32", "i8", b.choice(FLOAT8)])
    m, n, k = (b.choice(SIZES) for _ in range(3))
    type_ = b.tile_type("i32" if dtype == "i8" else "f32", (m, n), "L0C")
    flags = {"hf32": dtype == "f32" and b.chance(0.3)}

    def factors():
        return operand(b, dtype, (m, k), "L0A", is_mixed), operand(
            b, dtype, (k, n), "L0B", is_mixed
        )

    bias_type = "i32" if dtype == "i8" else b.choice(["f16" if dtype in FLOAT8 else dtype, "f32"])
    bias = [operand(b, bias_type, (n,), "BT", is_mixed)] if b.chance(0.25) else []
    style = b.choice(["once", "accumulate", "accumulate", "add"])
    if style == "accumulate":
        total = b.emit("asctile.accumulator", type_, *bias)
    else:
        total = b.emit("asctile.matmul", type_, *factors(), *bias, **flags)
    if style == "once":
        return leave(b, total, is_mixed)

    carried = [total] * (style == "add")
    bounds = [b.constant(0), b.number(b.between(0, 4)), b.constant(1)]
    with b.region([I32] + [type_] * len(carried)) as body:
        b.counters.append(body.parameters[0])
        if carried:
            product = b.emit("asctile.matmul", type_, *factors(), **flags)
            add = "arith.addi" if dtype == "i8" else "arith.addf"
            body.results = [b.same(add, body.parameters[1], product)]
        else:
            b.emit("asctile.matmul_acc", None, total, *factors(), **flags)
    results = b.nest(
        "scf.for", [type_] * len(carried), bounds + carried, [body], unroll=b.choice([0, 2])
    )
    return leave(b, results[0] if carried else total, is_mixed)


def products_in_loop(b):
    bounds = [b.constant(0), b.number(b.between(0, 3)), b.constant(1)]
    with b.region([I32]) as body:
        b.counters.append(body.parameters[0])
        matmul(b, is_mixed=False)
    b.nest("scf.for", [], bounds, [body], unroll=b.choice([0, 0, 2]))


def running_sum(b, is_mixed=True):
    """An accumulator that is read between its products, in any loops and branches."""
    dtype = b.choice(["f16", "f16", "bf16", "f32", "i8"])
    m, n, k = (b.choice(SIZES) for _ in range(3))
    type_ = b.tile_type("i32" if dtype == "i8" else "f32", (m, n), "L0C")
    bias = [operand(b, type_.dtype, (n,), "BT", False)] if b.chance(0.25) else []
    total = b.emit("asctile.accumulator", type_, *bias)
    # Every read is the same op on the same value, and yet must see the sum as it is then.
    view = b.choice([None, "relu", "cast"])

    def add(b):
        factors = operand(b, dtype, (m, k), "L0A", False), operand(b, dtype, (k, n), "L0B", False)
        b.emit("asctile.matmul_acc", None, total, *factors)

    def read(b):
        seen = b.same("asctile.relu", total) if view == "relu" else total
        if view == "cast":
            seen = b.emit("asctile.cast", b.like(total, dtype="f16"), total, mode="rint")
        if is_mixed and b.chance(0.5):
            seen = b.emit("asctile.copy", b.like(seen, place=b.place), seen, *[b.constant(0)] * 2)
        if is_mixed and b.chance(0.5):
            add(b)
        b.observe(seen)

    add(b)
    saved = b.weights, b.carried_counts
    b.weights, b.carried_counts = {add: 12, read: 14}, [0]
    control_steps.fill(b, b.between(2, 4))
    b.weights, b.carried_counts = saved
    return leave(b, total, is_mixed)


def chain(b):
    """Multiplies a tile that the vector unit made, as attention does."""
    left = b.tame(b.tile(lambda type_: max(type_.shape) <= 130, rank=2))
    left = vector_steps.convert(b, left, "f16")
    (m, k), n = b.type(left).shape, b.choice(SIZES)
    factors = moved(b, moved(b, left, "L1"), "L0A"), operand(b, "f16", (k, n), "L0B", False)
    return leave(b, b.emit("asctile.matmul", b.tile_type("f32", (m, n), "L0C"), *factors), True)


def convolution(b):
    dtype = b.choice(["f16", "bf16", "f32", "i8"])
    left = memory_steps.patches(b, dtype, b.constant(b.choice([0, 0, 0, 1]), dtype))
    (m, k), n = b.type(left).shape, b.choice(SIZES)
    type_ = b.tile_type("i32" if dtype == "i8" else "f32", (m, n), "L0C")
    right = b.load(dtype, (k, n), "small", "auto")
    return leave(b, b.emit("asctile.matmul", type_, left, right), True)
