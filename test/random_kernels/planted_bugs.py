"""Plants bugs in passes, one at a time, and counts how many the random kernels find.

From test/: python -m random_kernels.planted_bugs. One build holds them all, each behind an
environment variable. The sources are restored at once, and the build at the end.
"""

import argparse
import os
import shlex
import subprocess
from dataclasses import dataclass

from support.tools import BUILD, ROOT

from random_kernels.check import failure
from random_kernels.generator import generate

TILE = "lib/"
ASCEND = "lib/Ascend/Schedule/"


@dataclass(frozen=True)
class Bug:
    """`right` is an expression that occurs once in the file, and `wrong` takes its place."""

    what: str
    path: str
    right: str
    wrong: str
    target: str = "ascend910b"


BUGS = [
    Bug(
        "unrolling miscounts the trips when the step divides the span",
        TILE + "Transforms/UnrollLoop.cpp",
        "b.createOrFold<SubIOp>(span, one)",
        "span",
    ),
    Bug(
        "a chain of casts folds over one that rounds",
        TILE + "Transforms/FoldCast.cpp",
        "isExactCast(from, getElementTypeOrSelf(tile))",
        "true",
    ),
    Bug(
        "a comparison is not mirrored",
        TILE + "Transforms/TransformMathOps.cpp",
        "mirror(mode)",
        "mode",
    ),
    Bug(
        "two transposes of a matmul operand do not cancel",
        TILE + "Ascend/Simplify/CubeTransposeToLoad.cpp",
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
        "gap - x.extent",
        "gap - x.extent + 1",
    ),
    Bug(
        "a read of an accumulator moves past a matmul",
        TILE + "Analysis/Dependence.cpp",
        "mayChange(op, tile)",
        "false",
    ),
    Bug(
        "a count mask enables one lane too many",
        TILE + "Transforms/TileBuilder.cpp",
        "CompareMode::LT",
        "CompareMode::LE",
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
        "isa<Level2Op, FusedL2Op, CastL2Op>(call)",
        "true",
    ),
]


def switch(number):
    return f"TILEWRIGHT_PLANTED_BUG_{number}"


def build_with_bugs(build):
    sources = {ROOT / bug.path: (ROOT / bug.path).read_text() for bug in BUGS}
    try:
        for number, bug in enumerate(BUGS, 1):
            path = ROOT / bug.path
            if path.read_text().count(bug.right) != 1:
                raise SystemExit(f"{bug.path} no longer has exactly one '{bug.right}'")
            either = f'(::getenv("{switch(number)}") ? {bug.wrong} : {bug.right})'
            path.write_text(path.read_text().replace(bug.right, either))
        subprocess.run(build, check=True, stdout=subprocess.DEVNULL)
    finally:
        for path, source in sources.items():
            path.write_text(source)


def first_to_notice(number, seeds):
    """The first seed whose kernel fails with the bug, and passes without it."""
    target = BUGS[number - 1].target
    for seed in range(seeds):
        program = generate(seed)
        os.environ[switch(number)] = "1"
        fails = failure(program, target)
        del os.environ[switch(number)]
        if fails and not failure(program, target):
            return seed
    return None


def report(number, seeds):
    seed = first_to_notice(number, seeds)
    verdict = "missed" if seed is None else f"found by seed {seed}"
    print(f"{number}. {BUGS[number - 1].what}: {verdict}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=200, help="how many to try on each bug")
    parser.add_argument("--build", default=f"cmake --build {shlex.quote(str(BUILD))}")
    arguments = parser.parse_args()
    build = shlex.split(arguments.build)
    build_with_bugs(build)
    try:
        for number in range(1, len(BUGS) + 1):
            report(number, arguments.seeds)
    finally:
        subprocess.run(build, check=True, stdout=subprocess.DEVNULL)


if __name__ == "__main__":
    main()
