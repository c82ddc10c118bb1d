"""Runs a program on a target, with every check on, and compares it with the oracle."""

import re
import runpy
import tempfile
from pathlib import Path

import numpy as np
from support.tolerance import close, identical
from tilewright import _core

from random_kernels.arithmetic import ESTIMATE
from random_kernels.element_steps import without_swaps
from random_kernels.python_source import arguments_of, to_python
from random_kernels.sandbox import Died
from random_kernels.spelling import to_ir


def launch_python(program, options, arguments, only_compile):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "kernel.py"
        path.write_text("import tilewright as tw\n@tw.jit\n" + to_python(program))
        kernel = runpy.run_path(str(path))["kernel"]
        (kernel.compile if only_compile else kernel[program.blocks])(*arguments, **options)


def launch_ir(program, options, arguments, only_compile):
    parsed = _core.Program.create(to_ir(program), [(k, str(v)) for k, v in options.items()])
    if only_compile:
        parsed.compile(arguments)
    else:
        parsed.launch(arguments, (program.blocks, 1, 1))


def failure(case, target, only_compile=False):
    """What went wrong, or None."""
    program, arrays = case.program, {i: array.copy() for i, array in case.initial.items()}
    if target == "ascend910b":
        program = without_swaps(program)
    options = program.options | {"target": target, "verify_each": True, "always_compile": True}
    launch = launch_python if program.is_python else launch_ir
    try:
        launch(program, options, arguments_of(program, arrays), only_compile)
    except RuntimeError as error:
        return str(error)
    if only_compile:
        return None
    for index, expected in case.expected.items():
        got = arrays[index]
        if expected.dtype == ESTIMATE:
            right = close(got, expected["exact"], expected["magnitude"])
            expected = expected["exact"]
        else:
            right = identical(got, expected) | (got == expected)
        if not right.all():
            wrong = np.flatnonzero(~right)
            shown = "; ".join(f"[{at}] is {got[at]}, not {expected[at]}" for at in wrong[:3])
            return f"wrong values\n{len(wrong)} in array {index}: {shown}"
    return None


def failure_in(sandbox, case, target, only_compile=False):
    """Like `failure`, to which a crash or a hang is one more."""
    try:
        return sandbox.call(failure, case, target, only_compile)
    except Died as error:
        return str(error)


def symptom(message):
    """The part of a failure that a smaller case must share: its first line, without numbers."""
    first = message.splitlines()[0]
    return re.sub(r"/\S+|\d+", "", first)[:60]
