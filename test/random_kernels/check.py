"""Runs a program on a target, with every check on, and compares it with the oracle."""

import re
import runpy
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import tilewright as tw
from support.kernels import Failed, compile_ir, run
from support.tolerance import close, identical

from random_kernels import python_source
from random_kernels.arithmetic import ESTIMATE
from random_kernels.oracle import expected_arrays, initial_arrays
from random_kernels.spelling import to_ir


def arguments_of(program, arrays):
    return [
        arrays[program.arguments[value]]
        if program.types[value].place == "pointer"
        else program.arguments[value]
        for value in program.body.parameters
    ]


def launch_python(program, target, arrays, only_compile):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "kernel.py"
        path.write_text("import tilewright as tw\n@tw.jit\n" + python_source.to_python(program))
        kernel = runpy.run_path(str(path))["kernel"]
        launch = kernel.compile if only_compile else kernel[program.blocks]
        arguments = python_source.arguments_of(program, arrays)
        launch(*arguments, target=target, always_compile=True, **program.options)


def launch_ir(program, target, arrays, only_compile):
    if only_compile:
        compile_ir(to_ir(program), target=target, verify_each=True, **program.options)
    else:
        arguments = arguments_of(program, arrays)
        options = program.options | {"always_compile": True}
        run(to_ir(program), *arguments, target=target, blocks=program.blocks, **options)


def failure(program, target, only_compile=False):
    """What went wrong, or None."""
    arrays = initial_arrays(program)
    try:
        (launch_python if program.is_python else launch_ir)(program, target, arrays, only_compile)
    except (Failed, subprocess.TimeoutExpired, tw.CompileError, tw.KernelFault) as error:
        # Remarks may come before the error.
        return re.sub(r"\A(.*: remark: .*\n)+", "", str(error))
    if only_compile:
        return None
    for index, expected in expected_arrays(program).items():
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


def symptom(message):
    """The part of a failure that a smaller case must share: its first line, without numbers."""
    first = message.splitlines()[0].split("error: ", 1)[-1]
    return re.sub(r"/\S+|\d+", "", first)[:60]
