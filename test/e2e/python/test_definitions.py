"""How a kernel's text and its annotations are found, on each version of Python."""

import importlib.util
import os
import pty
import subprocess
import sys
import textwrap

import numpy as np
import pytest
import tilewright as tw
from e2e.python.cases import f32, i64
from e2e.python.targets import QUICKEST

FACTORY = """
def make_{0}():
    @tw.jit
    def kernel(out):
        for i in range(1):
            tw.copy_out({0} + sum([k for k in (0, 0)]), tw.global_tensor(out, [1]), [i])
    return kernel
"""


@pytest.fixture
def load(tmp_path):
    def load(source):
        path = tmp_path / "kernels.py"
        path.write_text(textwrap.dedent(source))
        spec = importlib.util.spec_from_file_location("kernels", path)
        module = importlib.util.module_from_spec(spec)
        module.tw = tw
        spec.loader.exec_module(module)
        return module

    return load


def stored(kernel, *args, dtype=f32):
    out = np.zeros(1, dtype)
    kernel[1](out, *args)
    return out[0]


def test_an_edit_above_a_kernel_does_not_change_it(load, tmp_path):
    module = load(FACTORY.format(1))
    (tmp_path / "kernels.py").write_text(FACTORY.format(2) + FACTORY.format(1))
    assert stored(module.make_1()) == 1


@pytest.mark.parametrize(
    ("old", "new"), [("(1 +", "(2 +"), ("1 +", "1 -"), ("(0, 0)", "(0, 1)"), ("def kernel", "# ")]
)
def test_a_kernel_that_was_edited_after_its_import_is_refused(load, tmp_path, old, new):
    module = load(FACTORY.format(1))
    (tmp_path / "kernels.py").write_text(FACTORY.format(1).replace(old, new) + "\n")
    with pytest.raises(tw.CompileError, match="has changed since it was imported"):
        stored(module.make_1())


def test_a_comprehensions_variable_does_not_hide_a_global(load):
    source = """
        k = 5
        class Kernels:
            @tw.jit
            def kernel(out):
                __total = sum([k for k in (1, 2)]) + k
                tw.copy_out(__total, tw.global_tensor(out, [1]), [0])
    """
    assert stored(load(source).Kernels.kernel) == 8


POSTPONED = "from __future__ import annotations\n"
NEW_ALIASES = pytest.mark.skipif(sys.version_info < (3, 12), reason="`type` needs Python 3.12")
LAZY = pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are lazy from 3.14")
HIDDEN = (
    "import typing\nif typing.TYPE_CHECKING:\n    from tilewright import ConstExpr as C, Array\n"
)


@pytest.mark.parametrize(
    ("top", "local", "annotation"),
    [
        (POSTPONED + "from tilewright import ConstExpr as C", "", "C[int]"),
        (
            POSTPONED + "import types\nlanguage = types.SimpleNamespace(C=tw.ConstExpr)",
            "",
            "language.C",
        ),
        (POSTPONED, "C = tw.ConstExpr[int]", "C"),
        (POSTPONED + HIDDEN, "", "C[int | Array]"),
        (POSTPONED, "", "tw.ConstExpr[int] | None"),
        ("from typing import Annotated", "", "Annotated[tw.ConstExpr[int], 'a size']"),
        ("from typing import Annotated", "", "Annotated[int, tw.ConstExpr]"),
        pytest.param("type C = tw.ConstExpr[int]", "", "C", marks=NEW_ALIASES),
        pytest.param("type C[T] = tw.ConstExpr[T]", "", "C[int]", marks=NEW_ALIASES),
        pytest.param(HIDDEN, "", "C[int]", marks=LAZY),
        pytest.param(HIDDEN, "", "tw.ConstExpr[int | Array]", marks=LAZY),
    ],
)
def test_every_spelling_of_a_static_parameter(load, top, local, annotation):
    out = "out: Array" if "Array" in top else "out"
    source = f"""
        def make():
            {local}
            @tw.jit
            def kernel({out}, N: {annotation}):
                tw.copy_out(len([0] * N), tw.global_tensor(out, [1]), [0])
            return kernel
    """
    assert stored(load(top + textwrap.dedent(source)).make(), 3) == 3


@tw.jit
def area(rows: tw.int64, cols: "tw.int64"):
    return rows * cols


def test_a_parameter_has_the_dtype_that_it_is_annotated_with(target):
    @tw.jit
    def kernel(out, rows: tw.int64, cols: tw.int64, n, gain: float, small: tw.int8 = 3):
        tw.static_assert([gain.dtype, small.dtype] == [tw.float32, tw.int8])
        total: tw.int64 = 1
        total *= n
        results = [rows * cols, area(n, n), total * n, (gain / 2 * 4).to(tw.int64)]
        for at, result in enumerate(results):
            tw.copy_out(result, tw.global_tensor(out, [4]), [at])

    for size in (100_000, np.int32(100_000), 100_000):
        out = np.zeros(4, i64)
        kernel[1](out, size, size, 100_000, 3)
        assert list(out) == [10**10] * 3 + [6]
    for small in (300, 0.5):
        with pytest.raises(TypeError, match=f"'small' of kernel is of int8, but got {small}"):
            kernel[1](out, 1, 1, 1, 1, small)


@pytest.mark.skipif(sys.version_info < (3, 13), reason="older prompts keep no text")
@pytest.mark.parametrize("is_terminal", [False, True])
def test_a_kernel_typed_at_the_prompt(is_terminal, tmp_path):
    typed = (
        "import numpy as np, tilewright as tw\n"
        "def kernel(out): tw.copy_out(6 * 7, tw.global_tensor(out, [1]), [0])\n\n"
        "out = np.zeros(1, np.int32); tw.jit(kernel)[1](out)\n"
        f"out.tofile({str(tmp_path / 'out')!r}); exit()\n"
    )
    settings = {"TILEWRIGHT_TARGET": QUICKEST, "PYTHON_HISTORY": str(tmp_path / "history")}
    keyboard, terminal = pty.openpty() if is_terminal else reversed(os.pipe())
    os.write(keyboard, typed.encode())
    environment = os.environ | settings | {"TERM": "vt100"}
    subprocess.run(
        [sys.executable, "-i"], stdin=terminal, env=environment, capture_output=True, timeout=100
    )
    os.close(keyboard)
    os.close(terminal)
    assert np.fromfile(tmp_path / "out", np.int32) == [42]
