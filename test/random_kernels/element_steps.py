"""Steps that reach global memory by a tile of indices, or update one element."""

import copy
import functools

from random_kernels.program import FLOATS, SMALL, Node, Type, regions_of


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
    """Every block updates one element, so its old value may be any."""
    dtype = b.choice(["i32", "f32"])
    view = b.new_view(dtype, [b.between(1, 9)], "small", is_common=True)
    operands = [b.number(b.between(-2, 2), dtype), view.value, b.number(view.sizes[0] - 1)]
    b.emit("asctile.atomic_update", Type(dtype), *operands, kind=b.choice(["Add", "Max", "Min"]))


def swap_one(b):
    """Updates an element that is the block's own, and so knows its old value."""
    dtype, kind = b.choice(["i32", "i64", "f32"]), b.choice(["Add", "Max", "Min", None, None])
    view = b.new_view(dtype, [b.between(1, 9)], "small", is_private=True)
    numbers = [b.number(b.between(-2, 2), dtype) for _ in range(1 + (not kind and b.chance(0.6)))]
    operands = [numbers[0], view.value, b.number(view.sizes[0] - 1), *numbers[1:]]
    b.keep([old := b.emit("asctile.atomic_update", Type(dtype), *operands, kind=kind, is_own=True)])
    return b.splat(b.tile_type(dtype, b.shape()), old)


def without_swaps(program):
    """For a chip that gives no old value: each `swap_one` as a read and a write."""
    program = copy.deepcopy(program)

    def spelt_out(node):
        value, view, offset, *expected = node.operands
        (old,), nodes = node.results, [Node("asctile.get_value", node.results, [view, offset])]
        is_float = program.types[old].dtype in FLOATS

        def emit(op, type_, *operands, **attributes):
            program.types.append(type_)
            nodes.append(Node(op, [len(program.types) - 1], list(operands), attributes))
            return len(program.types) - 1

        if kind := node.attributes["kind"]:
            ops = {"Add": "addi addf", "Max": "maxsi maximumf", "Min": "minsi minimumf"}
            value = emit(f"arith.{ops[kind].split()[is_float]}", program.types[old], old, value)
        if expected:
            op, predicate = ("arith.cmpf", "oeq") if is_float else ("arith.cmpi", "eq")
            holds = emit(op, Type("i1"), old, *expected, predicate=predicate)
            value = emit("arith.select", program.types[old], holds, value, old)
        return [*nodes, Node("asctile.set_value", [], [value, view, offset])]

    for region in list(regions_of(program.body)):
        region.nodes = [
            each
            for node in region.nodes
            for each in (spelt_out(node) if node.attributes.get("is_own") else [node])
        ]
    return program


def by_address(b):
    """`elements` as Python has it, from an array's address."""
    kind = b.choice([None] * 5 + ["add", "max", "min"])
    tile = b.tame(b.tile(dtypes=["i32", "f32"])) if kind else b.tile()
    type_ = b.type(tile)
    indices, mask, low, high = places(b, type_.shape)
    pointer, index = b.pointer(type_.dtype, high - low + 1, "small" if kind else "any", True)
    # Atomics meet in the first block's part.
    arena = 0 if kind else b.program.arrays[index].size // b.program.blocks
    base = f"{{0}} + (tw.block_idx() * {arena} + {-low}), {{1}}"
    operands, masked = [pointer, indices, tile, *mask], ", mask={3}" * len(mask)
    if kind or b.chance(0.5):
        call = f"atomic_{kind}({{2}}, {base}" if kind else f"store({base}, {{2}}"
        b.emit("python.expression", None, *operands, text=f"tw.{call}{masked})")
    if not kind and b.chance(0.7):
        return b.emit(
            "python.expression", type_, *operands, text=f"tw.load({base}{masked}, other=2)"
        )
    return None
