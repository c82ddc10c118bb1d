"""Generates a well-defined program from a seed."""

import functools
import itertools
import random

from random_kernels import (
    crowded,
    cube_steps,
    memory_steps,
    oversize,
    python_steps,
    shape_steps,
    storage_steps,
    tiled_steps,
    vector_steps,
)
from random_kernels.arithmetic import Undefined
from random_kernels.builder import Builder
from random_kernels.control_steps import fill
from random_kernels.oracle import case_of
from random_kernels.program import nodes_of
from random_kernels.shrinker import remove_dead_code

OPTIONAL_PASSES = [
    "asctile-choose-vector-forms",
    "asctile-fold-cast",
    "asctile-mark-streams",
    "asctile-merge-transfers",
    "asctile-order-tiles",
    "asctile-split-words",
    "asctile-stage-products",
    "asctile-transform-math-ops",
    "asctile-unroll-loop",
    "asctile-unscalarize-reduction",
    "asctile-vector-transpose-to-load",
]
UPSTREAM_PASSES = ["canonicalize", "cse", "loop-invariant-code-motion"]

# Seeds take these in turn.
KINDS = [
    *["vector", "crowded", "mixed", "vector", "cube"],
    *["vector", "crowded-cube", "mixed", "vector", "cube"],
    *["vector", "crowded", "mixed", "vector", "large-cube"],
    *["vector", "large", "mixed", "vector", "long"],
]
# Those that `make test` runs.
QUICK_SEEDS = range(30)
VECTOR = vector_steps.WEIGHTS | memory_steps.WEIGHTS
MIXED = VECTOR | {cube_steps.matmul: 11, cube_steps.running_sum: 6, cube_steps.chain: 6}
MIXED |= {cube_steps.convolution: 4, tiled_steps.sum_along_k: 4}
CUBE_STEPS = [
    cube_steps.products_in_loop,
    functools.partial(cube_steps.matmul, is_mixed=False),
    functools.partial(cube_steps.running_sum, is_mixed=False),
    functools.partial(tiled_steps.sum_along_k, is_mixed=False),
]
UPDATES = [vector_steps.binary, vector_steps.with_scalar]
# The builder, the steps, the updates of a carried tile, and the bounds on the number of steps.
RECIPES = {
    "vector": (Builder, VECTOR, UPDATES, (4, 8)),
    "mixed": (Builder, MIXED, UPDATES, (4, 8)),
    "cube": (Builder, {}, [], (1, 2)),
    "crowded": (crowded.Crowded, crowded.VECTOR, [vector_steps.plain_binary], (4, 8)),
    "crowded-cube": (crowded.CrowdedCube, crowded.CUBE, [], (3, 6)),
    "large": (crowded.Large, crowded.LARGE, [vector_steps.plain_binary], (2, 5)),
    "long": (oversize.LongRows, oversize.LONG_ROWS, [vector_steps.plain_binary], (2, 4)),
    "large-cube": (Builder, {}, [], (1, 1)),
    "python": (Builder, python_steps.WEIGHTS | shape_steps.WEIGHTS, UPDATES, (8, 12)),
}


def kind_of(seed):
    return KINDS[seed % len(KINDS)]


def has_products(kind):
    return kind in ("mixed", "cube", "crowded-cube", "large-cube")


def choose_options(b, kind):
    densify = b.chance(0.7 if kind.startswith("crowded") else 0.35)
    options = {"densify_load_store": densify, "multi_buffer": b.chance(0.8)}
    disabled = [name for name in OPTIONAL_PASSES if b.chance(0.1)]
    if disabled:
        options["disable_passes"] = ",".join(disabled)
    if kind == "mixed":
        options |= {"cv_ratio": b.between(0, 2), "cv_depth": b.between(1, 3)}
        options["tile_mix_cube_loop"] = b.choice([1, 1, 1, 2])
        options["tile_mix_vector_loop"] = b.choice([1, 1, 1, 2])
    if kind == "large-cube":
        options |= {"cv_ratio": b.between(0, 2), "cv_depth": b.between(1, 2)}
    if kind == "large":
        options["tile_mix_vector_loop"] = b.choice([1, 3])
    if has_products(kind):
        options["sme_vector_bits"] = b.choice([128, 256, 512, 512, 2048])
    return options


def upstream_passes(seed):
    """For half of the seeds. They have a generator of their own, and so change no kernel."""
    rng = random.Random(f"{seed}.upstream")
    passes = rng.sample(UPSTREAM_PASSES, rng.choice([0, 0, 0, 0, 1, 2, 3, 3]))
    return {"between_stages": ",".join(passes)} if passes else {}


def draft(seed, attempt, kind):
    builder, weights, updates, counts = RECIPES[kind]
    b = builder(seed, attempt)
    b.weights, b.updates, b.program.is_python = weights, updates, kind == "python"
    b.program.options = choose_options(b, kind) | upstream_passes(seed)
    if kind == "cube" and b.chance(0.3):
        tiled_steps.grid_of_tiles(b)
    elif kind == "cube":
        for _ in range(b.between(*counts)):
            b.choice(CUBE_STEPS)(b)
    elif kind == "large-cube":
        oversize.large_products(b)
    else:
        fill(b, b.between(*counts))
    if kind == "vector" and b.chance(0.6):
        storage_steps.storage(b)
    program = b.finish()
    remove_dead_code(program)
    return program


def is_worth_running(program, kind):
    ops = [node.op for node in nodes_of(program.body)]
    return 15 <= len(ops) <= 450 and any("matmul" in op for op in ops) == has_products(kind)


def generate(seed, is_python=False):
    """The case of the first draft for this seed that the oracle accepts."""
    kind = "python" if is_python else kind_of(seed)
    for attempt in itertools.count():
        program = draft(seed, attempt, kind)
        if not is_worth_running(program, kind):
            continue
        try:
            return case_of(program)
        except Undefined:
            continue
