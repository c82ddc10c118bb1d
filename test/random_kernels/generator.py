"""Generates a well-defined program from a seed."""

import functools
import itertools

from random_kernels import cube_steps, memory_steps, python_steps, vector_steps
from random_kernels.arithmetic import Undefined
from random_kernels.builder import I32, Builder
from random_kernels.oracle import expected_arrays
from random_kernels.program import Type, nodes_of, regions_of
from random_kernels.shrinker import remove_dead_code

MAX_DEPTH = 3
OPTIONAL_PASSES = [
    "asctile-fold-cast",
    "asctile-transform-math-ops",
    "asctile-unroll-loop",
    "asctile-unscalarize-reduction",
    "asctile-vector-transpose-to-load",
]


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
    weights = b.weights | (CONTROL if b.depth < MAX_DEPTH else {})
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
        update = b.choice([vector_steps.binary, vector_steps.with_scalar, None])
        results.append(update(b, tile) if update else b.tile_of(b.type(tile)))
    made = b.tiles[first:] + b.scalars[first_scalar:] * b.program.is_python
    observe_unused(b, [value for value in made if value not in results])
    return results


def carried_values(b):
    tiles = [b.tile() for _ in range(b.choice([0, 1, 1, 2]))]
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
    b.keep(b.nest("scf.for", types_of(b, carried), bounds + carried, [body], unroll=unroll))


def comparison(b):
    value = b.recent(b.scalars) if b.scalars and b.chance(0.3) else b.index(-1, 2)
    dtype = b.type(value).dtype
    op, predicate = ("arith.cmpi", "sgt") if dtype.startswith("i") else ("arith.cmpf", "ogt")
    return b.emit(op, Type("i1"), value, b.number(1, dtype), predicate=predicate)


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
        before.results = [more, *before.parameters]
    with b.region(types) as after:
        b.counters.append(after.parameters[0])
        following = b.same("arith.addi", after.parameters[0], b.constant(1))
        after.results = [following, *fill(b, b.between(1, 3), after.parameters[1:])]
    b.keep(b.nest("scf.while", types, [start, *carried], [before, after])[1:])


def cube_loop(b):
    bounds = [b.constant(0), b.number(b.between(0, 3)), b.constant(1)]
    with b.region([I32]) as body:
        b.counters.append(body.parameters[0])
        cube_steps.matmul(b, is_mixed=False)
    b.nest("scf.for", [], bounds, [body], unroll=b.choice([0, 0, 2]))


CONTROL = {loop: 7, branch: 4, while_loop: 1}
VECTOR = vector_steps.WEIGHTS | memory_steps.WEIGHTS
MIXED = VECTOR | {cube_steps.matmul: 14, cube_steps.chain: 6}


def choose_options(b, kind):
    options = {"densify_load_store": b.chance(0.35), "multi_buffer": b.chance(0.8)}
    disabled = [name for name in OPTIONAL_PASSES if b.chance(0.1)]
    if disabled:
        options["disable_passes"] = ",".join(disabled)
    if kind == "mixed":
        options |= {"cv_ratio": b.between(1, 2), "cv_depth": b.between(1, 3)}
        options["tile_mix_cube_loop"] = b.choice([1, 1, 1, 2])
        options["tile_mix_vector_loop"] = b.choice([1, 1, 1, 2])
    if kind in ("cube", "mixed"):
        options["sme_vector_bits"] = b.choice([128, 256, 512, 512, 2048])
    return options


def kind_of(seed):
    return ["vector", "vector", "mixed", "vector", "cube"][seed % 5]


def draft(seed, attempt, is_python):
    b, kind = Builder(seed, attempt), "python" if is_python else kind_of(seed)
    b.program.is_python = is_python
    b.program.options = choose_options(b, kind)
    if kind == "cube":
        for _ in range(b.between(1, 2)):
            b.choice([cube_loop, functools.partial(cube_steps.matmul, is_mixed=False)])(b)
    else:
        b.weights = {"vector": VECTOR, "mixed": MIXED, "python": python_steps.WEIGHTS}[kind]
        fill(b, b.between(4, 8) + 4 * is_python)
    program = b.finish()
    remove_dead_code(program)
    return program


def is_worth_running(program):
    ops = [node.op for region in regions_of(program.body) for node in region.nodes]
    has_product = any("matmul" in op for op in ops)
    needs_product = not program.is_python and kind_of(program.seed) != "vector"
    return 15 <= len(ops) <= 450 and has_product == needs_product


def generate(seed, is_python=False):
    """The first draft for this seed that the oracle accepts."""
    for attempt in itertools.count():
        program = draft(seed, attempt, is_python)
        if not is_worth_running(program):
            continue
        try:
            expected_arrays(program)
        except Undefined:
            continue
        return program
