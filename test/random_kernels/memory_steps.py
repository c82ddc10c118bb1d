"""Steps that write global memory, or depend on its order."""

import math

from random_kernels import element_steps, vector_steps
from random_kernels.builder import I32
from random_kernels.program import FLOATS, Type


def storable(b, tile, view):
    return b.tame(tile) if view.contents == "small" else tile


def store(b, tile=None):
    tile = b.tile() if tile is None else tile
    view = b.view_for(b.type(tile).dtype, b.type(tile).shape)
    b.store(storable(b, tile, view), view)


def update(b):
    """Reads a window and writes one nearby, so that iterations may depend on each other."""
    dtype, shape = b.choice(b.dtypes), b.shape()
    view = b.view_for(dtype, shape, "any")
    offsets = b.window(view, shape)
    pad = b.number(1, dtype)
    tile = b.emit("asctile.load", b.tile_type(dtype, shape), view.value, *offsets, pad, pad=True)
    tile = b.with_number("adds", tile, 1)
    axis = max(len(offsets) - len(shape), 0)
    shift = b.constant(b.choice([0, 1, shape[0] - 1, shape[0], -1]), b.type(offsets[axis]).dtype)
    offsets[axis] = b.same("arith.addi", offsets[axis], shift)
    b.emit("asctile.store", None, tile, view.value, *offsets)
    return tile


def scalar_access(b):
    dtype = b.choice(b.dtypes)
    view = b.view_for(dtype, (b.between(1, 20),), "any")
    if 0 in view.sizes:
        return
    offsets = [b.number(b.between(0, size - 1)) for size in view.sizes]
    if b.chance(0.5):
        b.scalars.append(b.emit("asctile.get_value", Type(dtype), view.value, *offsets))
    else:
        b.emit("asctile.set_value", None, b.scalar(dtype), view.value, *offsets)


def atomic(b):
    """Every block updates one array, by one kind of update, so the order does not matter."""
    tile = b.tame(b.tile(dtypes=["i16", "i32", *FLOATS]))
    type_ = b.type(tile)
    sizes = [size + b.between(0, 3) for size in type_.shape]
    view = b.new_view(type_.dtype, sizes, "small", is_common=True)
    offsets = b.window(view, type_.shape)
    kind = b.choice(["Add", "Add", "Max", "Min"])
    b.emit(
        "asctile.atomic_rmw", None, tile, view.value, *offsets, kind=kind, **b.steps(type_.shape)
    )


def indexed(b):
    tile = b.tile(rank=2)
    (rows, width), dtype = b.type(tile).shape, b.type(tile).dtype
    view = b.new_view(dtype, [b.between(1, 9), width], static=1)
    indices = b.tame(b.load(b.choice(["i32", "i64"]), [rows]))
    operands = [view.value, b.number(b.between(0, 4)), indices, b.number(b.between(0, rows))]
    if b.chance(0.5):
        return b.emit("asctile.scatter", None, *operands, tile)
    return b.emit("asctile.gather", b.type(tile), *operands, b.number(2, dtype))


def patches(b, dtype=None, pad=None):
    """Small numbers, if they are for a product."""
    sliding = range(b.between(1, 2))
    shape = [*(b.between(1, 6) for _ in sliding), b.choice([1, 3, 16, 17, 32])]
    lists = {key: [b.between(1, 3) for _ in sliding] for key in ("window", "strides", "dilations")}
    view = b.view_for(dtype or b.choice(b.dtypes), shape, dtype and "small")
    matrix = math.prod(shape[:-1]), math.prod(lists["window"]) * shape[-1]
    operands = [view.value, *b.window(view, shape), pad or b.number(3, view.dtype)]
    type_ = Type(view.dtype, matrix, "auto") if dtype else b.tile_type(view.dtype, matrix)
    return b.emit("asctile.load_patches", type_, *operands, shape=shape, **lists)


def stream(b):
    """The usual vector kernel: a ragged tail, no pad, and now and then a tile beyond UB."""
    dtype = b.choice(b.dtypes)
    is_huge = b.depth == 0 and b.chance(0.08)
    shape = b.choice([(60000,), (150, 401)]) if is_huge else b.shape(b.choice([1, 2]))
    tiles = 2 if is_huge else b.choice([5, 64])
    sizes = [b.between(0, tiles * shape[0]), *shape[1:]]
    source = b.new_view(dtype, sizes)
    target = source if b.chance(0.3) else b.new_view(dtype, sizes, is_private=b.chance(0.7))
    bounds = [b.constant(0), b.number(sizes[0]), b.constant(shape[0])]
    with b.region([I32]) as body:
        offsets = body.parameters + [b.constant(0)] * (len(shape) - 1)
        tile = b.emit("asctile.load", b.tile_type(dtype, shape), source.value, *offsets)
        for _ in range(b.between(1, 3)):
            steps = [vector_steps.unary, vector_steps.with_scalar]
            tile = b.choice(steps + [vector_steps.binary] * (math.prod(shape) < 1000))(b, tile)
        b.emit("asctile.store", None, tile, target.value, *offsets)
    b.nest("scf.for", [], bounds, [body], unroll=b.choice([0, 0, 0, 2, 3]))


WEIGHTS = {store: 7, update: 3, scalar_access: 2, atomic: 1, indexed: 1, patches: 1, stream: 2}
WEIGHTS |= {element_steps.elements: 2, element_steps.update_one: 0.3}
WEIGHTS[element_steps.swap_one] = 0.7
