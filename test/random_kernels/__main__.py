"""Runs random kernels, and shrinks those that fail. From test/: python -m random_kernels 0 2000"""

import argparse
import functools
import sys
from pathlib import Path

from support.tools import targets

from random_kernels.check import arguments_of, failure, symptom
from random_kernels.generator import generate, kind_of
from random_kernels.oracle import initial_arrays
from random_kernels.program import from_json, to_json
from random_kernels.python_source import to_python
from random_kernels.shrinker import shrink
from random_kernels.spelling import to_ir


def describe(program, target, message):
    """The kernel, under comments that say how it was launched and what happened."""
    arrays = {
        i: f"a{i}:{a.size}x{program.arrays[i].dtype}" for i, a in initial_arrays(program).items()
    }
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in program.options.items()]
    words = [f"--target={target}", f"--blocks={program.blocks}", *flags, "--"]
    launch = " ".join(words + [str(argument) for argument in arguments_of(program, arrays)])
    text, mark = (to_python(program), "#") if program.is_python else (to_ir(program), "//")
    return text + "".join(f"{mark} {line}\n" for line in [launch, *message.splitlines()])


def save_small_case(program, target, message, folder, check):
    def fails(candidate):
        found = check(candidate, target)
        return found is not None and symptom(found) == symptom(message)

    small = shrink(program, fails)
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{program.seed}-{target}"
    path.with_suffix(".json").write_text(to_json(small) + "\n")
    source = path.with_suffix(".py" if program.is_python else ".mlir")
    source.write_text(describe(small, target, check(small, target) or ""))


def main():
    parser = argparse.ArgumentParser(prog="random_kernels", description=__doc__)
    parser.add_argument("first", type=int, nargs="?", default=0, help="the first seed")
    parser.add_argument("count", type=int, nargs="?", default=1, help="how many seeds")
    parser.add_argument("--target", action="append", help="by default, every target")
    kinds = parser.add_mutually_exclusive_group()
    kinds.add_argument("--kind", action="append", choices=["vector", "cube", "mixed"])
    kinds.add_argument("--python", action="store_true", help="kernels in Python, not in tile IR")
    parser.add_argument("--shrink", type=Path, metavar="DIR", help="save small failing cases here")
    parser.add_argument("--case", type=Path, metavar="JSON", help="run one saved case instead")
    parser.add_argument("--stop", action="store_true", help="stop at the first failure")
    parser.add_argument("--compile", action="store_true", help="only compile the kernels")
    parser.add_argument("--print", action="store_true", help="only print the kernels")
    arguments = parser.parse_args()

    check = functools.partial(failure, only_compile=arguments.compile)
    if arguments.case:
        program = from_json(arguments.case.read_text())
        for target in arguments.target or targets():
            print(describe(program, target, check(program, target) or "passed"))
        return False
    count = failed = 0
    for seed in range(arguments.first, arguments.first + arguments.count):
        if arguments.kind and kind_of(seed) not in arguments.kind:
            continue
        program, symptoms = generate(seed, arguments.python), set()
        if arguments.print:
            print(describe(program, (arguments.target or targets())[0], ""))
            continue
        for target in arguments.target or targets():
            if message := check(program, target):
                print(f"seed {seed} on {target}: {message.splitlines()[0]}", flush=True)
                if arguments.shrink and symptom(message) not in symptoms:
                    save_small_case(program, target, message, arguments.shrink, check)
                symptoms.add(symptom(message))
        count, failed = count + 1, failed + bool(symptoms)
        if count % 50 == 0:
            print(f"up to seed {seed}: {count} kernels, {failed} failed", file=sys.stderr)
        if failed and arguments.stop:
            break
    print(f"{count} kernels, {failed} failed", file=sys.stderr)
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
