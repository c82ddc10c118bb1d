"""Loops and branches, and the runs of steps that fill them."""

from random_kernels import python_steps
from random_kernels.builder import I32
from random_kernels.program import Type, nodes_of


def observe_unused(b, values):
    """Stores scalars, and the tiles that nothing uses, which would otherwise test nothing."""
    nodes = [*b.nodes, *(inner for node in b.nodes for r in node.regions for inner in nodes_of(r))]
    used = {value for node in nodes for value in node.operands}
    for value in values:
        if not b.type(value).shape:
            python_steps.observe(b, value)
        elif value not in used:
            b.observe(value)


def fill(b, count, carried=()):
    """Emits steps, and returns a new value for each carried one."""
    b.keep(carried)
    first, first_scalar = len(b.tiles), len(b.scalars)
    weights = b.weights | (WEIGHTS if b.depth < b.max_depth else {})
    for step in b.random.choices(list(weights), list(weights.values()), k=count):
        value = step(b)
        if value is not None and value not in b.tiles:
            b.keep([value])
    results = []
    for tile in carried:
        if not b.type(tile).shape:
            results.append(python_steps.update(b, tile))
            continue
        # Often a tile takes another's old value, as in `a, b = b, a`.
        update = b.choice([*b.updates, None])
        results.append(update(b, tile) if update else b.tile_of(b.type(tile)))
    made = b.tiles[first:] + b.scalars[first_scalar:] * b.program.is_python
    observe_unused(b, [value for value in made if value not in results])
    return results


def carried_values(b):
    tiles = [b.tile() for _ in range(b.choice(b.carried_counts))]
    tiles += [b.tile_of(b.type(tile)) for tile in tiles[: b.chance(0.4)]]
    return tiles + (python_steps.carried_scalars(b) if b.program.is_python else [])


def types_of(b, values):
    return [b.type(value) for value in values]


def loop(b):
    carried = carried_values(b)
    lower, step = b.choice([0, 0, 0, 1, -2, 5]), b.choice([1, 1, 1, 2, 3])
    upper = lower + b.between(-1, 5 - b.depth) * step - b.between(0, step - 1)
    bounds = [b.number(lower), b.number(upper), b.number(step)]
    if b.counters and b.chance(0.2):
        bounds[1] = b.same("arith.minsi", bounds[1], b.counters[-1])
    with b.region([I32, *types_of(b, carried)]) as body:
        b.counters.append(body.parameters[0])
        body.results = fill(b, b.between(1, 4), body.parameters[1:])
    unroll = b.choice([0, 0, 2, 2, 3, 4] if b.depth == 0 else [0, 0, 0, 2])
    marks = {"unroll": unroll, "is_marked": b.chance(b.marked_share)}
    b.keep(b.nest("scf.for", types_of(b, carried), bounds + carried, [body], **marks))


def exceeds_one(b, value):
    dtype = b.type(value).dtype
    op, predicate = ("arith.cmpi", "sgt") if dtype.startswith("i") else ("arith.cmpf", "ogt")
    return b.emit(op, Type("i1"), value, b.number(1, dtype), predicate=predicate)


def comparison(b):
    return exceeds_one(b, b.recent(b.scalars) if b.scalars and b.chance(0.3) else b.index(-1, 3))


def branch(b):
    carried = carried_values(b)
    condition = (python_steps.condition if b.program.is_python else comparison)(b)
    arms = []
    for count in (b.between(1, 3), b.between(0, 2)):
        with b.region() as arm:
            arm.results = fill(b, count, carried)
        arms.append(arm)
    b.keep(b.nest("scf.if", types_of(b, carried), [condition], arms))


def while_loop(b):
    carried = carried_values(b)
    types, start, end = [I32, *types_of(b, carried)], b.constant(0), b.number(b.between(0, 3))
    with b.region(types) as before:
        more = b.emit("arith.cmpi", Type("i1"), before.parameters[0], end, predicate="slt")
        if carried and not b.program.is_python and b.is_in_ub(carried[0]) and b.chance(0.4):
            # The scalar unit must wait for the vector unit to know whether to go on.
            tile, scalar = before.parameters[1], Type(types[1].dtype)
            peak = b.emit("asctile.reduce_as_1d", scalar, tile, kind="max")
            more = b.same("arith.andi", more, exceeds_one(b, peak))
        before.results = [more, *before.parameters]
    with b.region(types) as after:
        b.counters.append(after.parameters[0])
        following = b.same("arith.addi", after.parameters[0], b.constant(1))
        after.results = [following, *fill(b, b.between(1, 3), after.parameters[1:])]
    b.keep(b.nest("scf.while", types, [start, *carried], [before, after])[1:])


WEIGHTS = {loop: 7, branch: 4, while_loop: 1}
