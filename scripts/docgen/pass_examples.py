"""Turns the case that a pass's lit test marks into a before and after.

    // EXAMPLE: -earlier-pass -the-pass -canonicalize
    func.func @case(...) {

The flags in front of the pass's own make the "before" from the case, and those behind it tidy the
"after". The pass is the one that the test is named after.
"""

import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .listing import Listings, parameters_of, with_parameter_names, without_module

#: The mark, and the function or module under it.
MARK = re.compile(r"^// EXAMPLE: (.*)\n((?:.*\}$)|(?:.*\n)+?\}.*)", re.M)


class ExampleError(Exception):
    pass


@dataclass(frozen=True)
class Example:
    test: Path
    #: The pass's flag, without its dash and options.
    flag: str
    flags_before: list[str]
    flags: list[str]
    aliases: str
    case: str


def example_in(test: Path) -> Example | None:
    text = test.read_text()
    mark = MARK.search(text)
    if not mark:
        return None
    flags = shlex.split(mark[1])
    names = [flag.partition("=")[0] for flag in flags]
    own = [at for at, name in enumerate(names) if name.endswith(f"-{test.stem}")]
    if not own:
        raise ExampleError(f"{test} is not named after a pass of its example")
    name = names[own[0]]
    commands = "".join(re.findall(r"^// RUN:.*\n", text, re.M))
    if not re.search(rf"{name}(?![\w-])", commands):
        raise ExampleError(f"no RUN line of {test} runs {name}")
    part = text[: mark.start()].rpartition("// -----")[2]
    aliases = "".join(re.findall(r"^!\w+ = .*\n", part, re.M))
    case = re.sub(r"^ *//.*\n", "", mark[2], flags=re.M) + "\n"
    return Example(test, name.lstrip("-"), flags[: own[0]], flags[own[0] :], aliases, case)


def markdown_of(example: Example, opt: Path) -> str:
    def run(flags: list[str]) -> subprocess.CompletedProcess[str]:
        source = example.aliases + example.case
        return subprocess.run([opt, *flags], input=source, capture_output=True, text=True)

    def show(printed: str) -> str:
        ir = printed if example.case.startswith("module") else without_module(printed)
        return listings.show(with_parameter_names(ir, parameters_of(example.case)))

    listings = Listings(example.aliases)
    if example.flags_before:
        before = show(run(example.flags_before).stdout)
        page = f"Before, as earlier passes leave it:\n\n```mlir\n{before}\n```\n\n"
    else:
        page = f"Before:\n\n```mlir\n{listings.show(example.case)}\n```\n\n"

    after = run(example.flags_before + example.flags)
    command = " ".join(re.sub(r"=(.* .*)", r'="\1"', flag) for flag in example.flags)
    if after.returncode:
        # Only a pass that checks may show an error, and the test must expect it.
        errors = re.findall(r"^<stdin>:\d+:\d+: (error: .*)", after.stderr, re.M)
        expected = re.findall(r"expected-error .*?\{\{(.*)\}\}", example.test.read_text())
        if not errors or not all(any(part in error for part in expected) for error in errors):
            raise ExampleError(f"the example of {example.test} fails:\n{after.stderr}")
        return page + f"`{command}` refuses it:\n\n```\n" + "\n".join(errors) + "\n```\n"
    return page + f"After `{command}`:\n\n```mlir\n{show(after.stdout)}\n```\n"
