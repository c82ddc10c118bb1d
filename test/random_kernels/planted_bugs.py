"""Plants bugs in passes, one at a time, and checks that the kernels of `make test` find each.

From test/: python -m random_kernels.planted_bugs. One build holds them all, each behind an
environment variable. The sources are restored at once, and the build at the end.
"""

import argparse
import functools
import os
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from support.tools import BUILD, ROOT

from random_kernels.check import failure
from random_kernels.generator import QUICK_SEEDS, generate
from random_kernels.sandbox import Died, Sandbox
from random_kernels.saved_cases import CASES, read_case, save_small_case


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
        "lib/Transforms/UnrollLoop.cpp",
        "b.createOrFold<SubIOp>(span, one)",
        "span",
    ),
    Bug(
        "a chain of casts folds over one that rounds",
        "lib/Transforms/FoldCast.cpp",
        "isExactCast(from, getElementTypeOrSelf(tile))",
        "true",
    ),
    Bug(
        "a comparison is not mirrored",
        "lib/Transforms/TransformMathOps.cpp",
        "mirror(mode)",
        "mode",
    ),
    Bug(
        "two transposes of a matmul operand do not cancel",
        "lib/Ascend/Simplify/TransposeToLoad.cpp",
        "setFlag(copy, flag, !wasTransposed)",
        "setFlag(copy, flag, true)",
    ),
    Bug(
        "densifying sinks a store past what it conflicts with",
        "lib/Transforms/UnrollGroups.cpp",
        "mustKeepOrder(op, next)",
        "(upward && mustKeepOrder(op, next))",
    ),
    Bug(
        "windows that share one row are taken as disjoint",
        "lib/Analysis/GlobalOverlap.cpp",
        "gap - x.extent",
        "gap - x.extent + 1",
    ),
    Bug(
        "a read of an accumulator moves past a matmul",
        "lib/Analysis/Dependence.cpp",
        "mayChange(op, tile)",
        "false",
    ),
    Bug(
        "a count mask enables one lane too many",
        "lib/Transforms/TileBuilder.cpp",
        "CompareMode::LT",
        "CompareMode::LE",
        "cpu",
    ),
    Bug(
        "a write does not wait for an earlier read",
        "lib/Ascend/Schedule/Sync/Dependences.cpp",
        "!isWrite && !later.isWrite",
        "!isWrite",
    ),
    Bug(
        "any instruction may overwrite its input",
        "lib/Ascend/Schedule/InPlace.cpp",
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
            either = f'(::getenv("{switch(number)}") ? {bug.wrong} : {bug.right})'
            path.write_text(path.read_text().replace(bug.right, either))
        subprocess.run(build, check=True, stdout=subprocess.DEVNULL)
    finally:
        for path, source in sources.items():
            path.write_text(source)


def failure_with_bug(number, case, target):
    with mock.patch.dict(os.environ, {switch(number): "1"}):
        return failure(case, target)


def check_with_bug(sandbox, number, case, target):
    try:
        return sandbox.call(failure_with_bug, number, case, target)
    except Died as error:
        return str(error)


def is_noticed(number, seeds, folder, sandbox):
    """Prints the first kernel that fails with the bug, and passes without it."""
    bug, check = BUGS[number - 1], functools.partial(check_with_bug, sandbox, number)
    kernels = {name: functools.partial(read_case, path) for name, path in CASES.items()}
    kernels |= {f"seed {seed}": functools.partial(generate, seed) for seed in seeds}
    for name, make in kernels.items():
        case = make()
        if (message := check(case, bug.target)) and not sandbox.call(failure, case, bug.target):
            print(f"{number}. {bug.what}: found by {name}", flush=True)
            if folder and name not in CASES:
                path = folder / f"{bug.target}-bug-{number}"
                save_small_case(case.program, bug.target, message, path, check)
            return True
    print(f"{number}. {bug.what}: missed", flush=True)
    return False


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=len(QUICK_SEEDS), help="how many to try")
    parser.add_argument("--shrink", type=Path, metavar="DIR", help="save small cases here")
    parser.add_argument("--build", default=f"cmake --build {shlex.quote(str(BUILD))}")
    arguments = parser.parse_args()
    build, seeds = shlex.split(arguments.build), range(arguments.seeds)
    try:
        build_with_bugs(build)
        with Sandbox() as sandbox:
            numbers = range(1, len(BUGS) + 1)
            found = [is_noticed(number, seeds, arguments.shrink, sandbox) for number in numbers]
    finally:
        subprocess.run(build, check=True, stdout=subprocess.DEVNULL)
    return not all(found)


if __name__ == "__main__":
    raise SystemExit(main())
