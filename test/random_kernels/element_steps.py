"""Steps that reach global memory by a tile of indices, or update one element."""

import functools

from random_kernels.program import FLOATS, SMALL, Type


def along(b, shape, axis, line):
    """A tile of rank 1, laid along one axis of `shape`."""
    placed = tuple(size if at == axis else 1 for at, size in enumerate(shape))
    return b.emit("asctile.reshape", b.like(line, shape=placed), line)


def spread(b, tile, shape):
    if b.type(tile).shape == shape:
        return tile
    return b.emit("asctile.broadcast", b.like(tile, shape=shape), tile)


def places(b, shape):
    """Indices made of ranges and data, a mask or none, and the least and greatest index."""
    dtype, terms, masks, low, high = b.choice(["i32", "i32", "i64"]), [], [], 0, 0

    def compare(tile, mode, edge):
        mask = b.like(tile, dtype="i1")
        return spread(
            b, b.emit("asctile.cmps", mask, tile, b.number(edge, dtype), mode=mode), shape
        )

    pitch = 1
    for axis, size in reversed(list(enumerate(shape))):
        line = b.emit("asctile.arange", b.tile_type(dtype, [size]), b.constant(0, dtype))
        lanes, least, most = along(b, shape, axis, line), 0, size - 1
        if b.chance(0.4):
            masks.append(
                compare(lanes, b.choice(["LT", "LT", "LE", "GE"]), b.between(-1, size + 1))
            )
        if b.chance(0.2):
            lanes = along(b, shape, axis, b.tame(b.load(dtype, [size])))
            least, most = -SMALL, SMALL
            masks += [compare(lanes, "NE", 1)] * b.chance(0.5)
        slope = b.choice([pitch] * 5 + [pitch + 3, 1, 0, -pitch])
        terms.append(spread(b, lanes if slope == 1 else b.with_number("muls", lanes, slope), shape))
        low, high = low + min(least * slope, most * slope), high + max(least * slope, most * slope)
        pitch *= size
    if b.chance(0.15):
        masks.append(compare(b.load(dtype, shape), "GT", 0))

    def join(op, tiles):
        return functools.reduce(functools.partial(b.same, op), tiles)

    return join("arith.addi", terms), [join("arith.andi", masks)] if masks else [], low, high


def elements(b):
    kind = b.choice([None] * 5 + ["Add", "Max", "Min"])
    tile = b.tame(b.tile(dtypes=["i16", "i32", *FLOATS])) if kind else b.tile()
    type_ = b.type(tile)
    indices, mask, low, high = places(b, type_.shape)
    view = b.new_view(
        type_.dtype,
        [high - low + 1],
        "small" if kind else "any",
        is_common=bool(kind),
        may_skip=False,
    )
    operands = [view.value, b.number(-low), indices, *mask]
    if kind or b.chance(0.5):
        b.emit("asctile.store_elements", None, tile, *operands, kind=kind)
    if not kind and b.chance(0.7):
        return b.emit("asctile.load_elements", type_, b.number(2, type_.dtype), *operands)
    return None


def update_one(b):
    """Not every chip gives the old value, so it is not used."""
    dtype = b.choice(["i32", "f32"])
    view = b.new_view(dtype, [b.between(1, 9)], "small", is_common=True)
    operands = [b.number(b.between(-2, 2), dtype), view.value, b.number(view.sizes[0] - 1)]
    b.emit("asctile.atomic_update", Type(dtype), *operands, kind=b.choice(["Add", "Max", "Min"]))
