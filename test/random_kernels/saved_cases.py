"""Writes a failing kernel down, for people and for `--case`, and finds those that are kept."""

from pathlib import Path

from random_kernels.check import symptom
from random_kernels.oracle import case_of
from random_kernels.program import from_json, to_json
from random_kernels.python_source import arguments_of, to_python
from random_kernels.shrinker import shrink
from random_kernels.spelling import to_ir

# A file's name starts with the target that had the fault.
CASES = {path.stem: path for path in sorted((Path(__file__).parent / "cases").glob("*.json"))}


def read_case(path):
    return case_of(from_json(path.read_text()))


def describe(case, target, message):
    """The kernel, over comments that say how it was launched and what happened."""
    program = case.program
    arrays = {i: f"a{i}:{a.size}x{program.arrays[i].dtype}" for i, a in case.initial.items()}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in program.options.items()]
    words = [f"--target={target}", f"--blocks={program.blocks}", *flags, "--"]
    launch = " ".join(words + [str(argument) for argument in arguments_of(program, arrays)])
    text, mark = (to_python(program), "#") if program.is_python else (to_ir(program), "//")
    return text + "".join(f"{mark} {line}\n" for line in [launch, *message.splitlines()])


def save_small_case(program, target, message, path, check):
    """Shrinks the program while `check` finds the symptom of `message`."""

    def fails(candidate):
        found = check(candidate, target)
        return found is not None and symptom(found) == symptom(message)

    small = case_of(shrink(program, fails))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_suffix(".json").write_text(to_json(small.program) + "\n")
    source = path.with_suffix(".py" if program.is_python else ".mlir")
    source.write_text(describe(small, target, check(small, target) or ""))
