"""Type checkers, and so editors, see the names that the package makes at run time."""

import subprocess
import sys

import tilewright as tw
from support.tools import ROOT
from tilewright._language import functions


def test_mypy_sees_every_name_and_every_method(tmp_path):
    methods = [name for name in vars(functions) if not name.startswith("_")]
    assert "cosh" in methods and set(methods) <= set(tw.__all__)
    lines = ["import tilewright as tw", f"from tilewright import {', '.join(methods)}"]
    lines += [f"print(tw.{name})" for name in tw.__all__]
    lines += ["def use(t: tw.LocalTensor) -> None:"]
    lines += [f"    t = t.{name}()" for name in [*methods, "no_such_method"]]
    (tmp_path / "user.py").write_text("\n".join(lines))
    command = [sys.executable, "-m", "mypy", "--no-error-summary", "python", tmp_path / "user.py"]
    errors = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout.splitlines()
    assert errors and all(f"user.py:{len(lines)}: error" in error for error in errors), errors
