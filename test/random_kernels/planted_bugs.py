"""Plants bugs in passes, one at a time, and counts how many the random kernels find.

From test/: python -m random_kernels.planted_bugs. It edits the sources, and restores them.
"""

import argparse
import shlex
import subprocess
from dataclasses import dataclass

from support.tools import BUILD, ROOT

from random_kernels.check import failure
from random_kernels.generator import generate

TILE = "lib/Dialect/AscTile/"
ASCEND = "lib/Dialect/AscendC/Transforms/"


@dataclass(frozen=True)
class Bug:
    what: str
    path: str
    right: str
    wrong: str
    target: str = "ascend910b"


BUGS = [
    Bug(
        "unrolling runs an empty loop's remainder",
        TILE + "Transforms/UnrollLoop.cpp",
        "CmpIPredicate::sgt",
        "CmpIPredicate::ne",
    ),
    Bug(
        "a chain of casts folds over one that rounds",
        TILE + "Transforms/FoldCast.cpp",
        "!isExactCast(from, getElementTypeOrSelf(tile)) ||",
        "",
    ),
    Bug(
        "a comparison is not mirrored",
        TILE + "Transforms/TransformMathOps.cpp",
        "mirror(mode)",
        "mode",
    ),
    Bug(
        "two transposes of a matmul operand do not cancel",
        TILE + "Transforms/CubeTransposeToLoad.cpp",
        "setFlag(copy, flag, !wasTransposed)",
        "setFlag(copy, flag, true)",
    ),
    Bug(
        "densifying sinks a store past what it conflicts with",
        TILE + "Transforms/DensifyUnrollGroups.cpp",
        "mustKeepOrder(store, below)",
        "false",
    ),
    Bug(
        "windows that share one row are taken as disjoint",
        TILE + "Analysis/GlobalOverlap.cpp",
        "gap - x.extent)",
        "gap - x.extent + 1)",
    ),
    Bug(
        "a read of an accumulator moves past a matmul",
        TILE + "Analysis/Dependence.cpp",
        "if (mayChange(op, tile))",
        "if (false)",
        "cpu",
    ),
    Bug(
        "a count mask enables one lane too many",
        TILE + "Transforms/TileBuilder.cpp",
        "CompareMode::LT, positions",
        "CompareMode::LE, positions",
        "cpu",
    ),
    Bug(
        "a write does not wait for an earlier read",
        ASCEND + "Sync/Dependences.cpp",
        "!isWrite && !later.isWrite",
        "!isWrite",
    ),
    Bug(
        "any instruction may overwrite its input",
        ASCEND + "InPlace.cpp",
        "if (isa<Level2Op, FusedL2Op, CastL2Op>(call))",
        "if (call)",
    ),
]


def first_to_notice(bug, seeds, build):
    path = ROOT / bug.path
    source = path.read_text()
    if source.count(bug.right) != 1:
        raise SystemExit(f"{bug.path} no longer has exactly one '{bug.right}'")
    try:
        path.write_text(source.replace(bug.right, bug.wrong))
        subprocess.run(build, check=True, stdout=subprocess.DEVNULL)
    finally:
        path.write_text(source)
    return next((seed for seed in range(seeds) if failure(generate(seed), bug.target)), None)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=200, help="how many to try on each bug")
    parser.add_argument("--bug", type=int, action="append", help="only this one, from 1")
    parser.add_argument("--build", default=f"cmake --build {shlex.quote(str(BUILD))}")
    arguments = parser.parse_args()
    build = shlex.split(arguments.build)
    try:
        for number, bug in enumerate(BUGS, 1):
            if number in (arguments.bug or [number]):
                seed = first_to_notice(bug, arguments.seeds, build)
                verdict = "missed" if seed is None else f"found by seed {seed}"
                print(f"{number}. {bug.what}: {verdict}", flush=True)
    finally:
        subprocess.run(build, check=True, stdout=subprocess.DEVNULL)


if __name__ == "__main__":
    main()
