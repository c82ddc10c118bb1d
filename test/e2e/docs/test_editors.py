"""Type checkers, and so editors, see the package's names and the types of a kernel's values."""

import inspect
import re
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
    for name in methods:
        others = ["t"] * (getattr(tw, name).__code__.co_argcount - 1)
        lines.append(f"    t = t.{name}({', '.join(others)})")
    lines.append("    t.no_such_method()")
    (tmp_path / "user.py").write_text("\n".join(lines))
    command = [sys.executable, "-m", "mypy", "--no-error-summary", "python", tmp_path / "user.py"]
    errors = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout.splitlines()
    assert errors and all(f"user.py:{len(lines)}: error" in error for error in errors), errors


def test_no_function_or_method_gives_any(tmp_path):
    names = [f"tw.{name}" for name in tw.__all__ if inspect.isfunction(getattr(tw, name))]
    names += [f"t.{name}" for name in dir(tw.LocalTensor) if name[0] != "_"]
    lines = ["import tilewright as tw", "t: tw.LocalTensor", *(f"reveal_type({n})" for n in names)]
    (tmp_path / "user.py").write_text("\n".join(lines))
    command = [sys.executable, "-m", "mypy", "--no-error-summary", "python", tmp_path / "user.py"]
    types = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout.splitlines()
    assert not [n for n, t in zip(names, types, strict=True) if re.search(r'(-> |")Any"$', t)]


ANNOTATED = """
from typing import assert_type

import numpy as np
import tilewright as tw
from tilewright import int64


@tw.jit
def centre(t: tw.LocalTensor, at: int, gain: float) -> tw.LocalTensor:
    return (t - t.max(1, keep_dims=True)) * gain + at


@tw.jit(cv_ratio=1)
def length(starts: tw.GlobalTensor, at: int) -> int:
    return tw.copy_in(starts, [at + 1]) - tw.copy_in(starts, [at])


@tw.jit
def kernel(
    x: tw.GlobalAddress,
    y: tw.float16,
    n: int,
    seed: tw.int64,
    gain: float,
    MODE: tw.ConstExpr,
    DTYPE: tw.ConstExpr[tw.DataType] = tw.float32,
    TILE: tw.ConstExpr[int] = 64,
    bias: tw.GlobalAddress | None = None,
) -> None:
    xs = tw.global_tensor(x + tw.block_idx() * n, [n, TILE])
    t = tw.copy_in(xs, [0, 0], [8, TILE])
    for each in (t + 1, 2.0 / t, t < 0, -t, t.exp(), tw.exp(t), t.T @ t, centre(t, n, gain)):
        assert_type(each, tw.LocalTensor)
    assert_type(tw.maximum(0, t).to(DTYPE), tw.LocalTensor)
    assert_type(t.sum(1, keep_dims=True), tw.LocalTensor)

    size, count, total, is_found = tw.copy_in(xs, [0, 0]), 0, 0.0, False
    wide: int64 = 0
    for i in tw.range(tw.block_idx(), min(size, n), tw.ceildiv(n, TILE), unroll_factor=2):
        size = min(size, i)
        count += length(xs, size) + t.argmax()
        total += t.sum() * gain
        is_found = size > 3
        wide += seed
        if is_found and size < n:
            t.mx(0)  # caught
    row = t[0]
    row = (1.0 / t.sum(0)).reshape(TILE) * tw.abs(row)
    tw.copy_out(tw.where(row > total, row, 0), xs, [t[0, 1] + 1, tw.abs(t[0, 0])])
    tw.copy_out((size * 2.0).to(x.dtype), xs, [count, wide])

    rows, columns = x.shape
    rows = min(rows, n) + x.strides[0]
    assert_type(tw.copy_in(tw.global_tensor(x), [rows, columns], [8]), tw.LocalTensor)

    tw.global_tensor(bias)  # caught
    size.exp()  # caught
    (t * size).sqr()  # caught
    (size * t).sqr()  # caught
    t[0].sqr()  # caught
    tw.where(t > 0, t, 0).sqr()  # caught
    tw.reduce_sum(t, 0).sqr()  # caught
    centre(t, size, 1).sqr()  # caught
    tw.copy_in(x, [0], [8])  # caught
    tw.copy_in(xs, [t], [8])  # caught
    tw.copy_out(xs, t, [0, 0])  # caught
    t + "1"  # caught
    t.sum(keepdim=True)  # caught


kernel[2, 3](np.zeros(8), np.zeros(8), tw.ConstExpr(8), 0, 1.0, MODE="a", target="cpu")
kernels: list[tw.JitFunction] = [kernel, centre]
"""

BARE = """
# mypy: allow-untyped-defs, allow-incomplete-defs
import tilewright as tw


@tw.jit
def kernel(x, n, gain, SHAPE: tw.ConstExpr):
    xs = tw.global_tensor(x, [n])
    for at in range(tw.block_idx() * 8, n, tw.block_num() * 8):
        t = tw.copy_in(xs, [at], SHAPE)
        tw.copy_out((tw.block_idx() * gain).exp() + tw.maximum(t, gain), xs, [at])
        t.mx(0)  # caught
        tw.maximum(t, gain).mx(0)  # caught
"""


def test_mypy_finds_the_mistakes_and_nothing_else(tmp_path):
    sources = {"annotated.py": ANNOTATED, "bare.py": BARE}
    for name, source in sources.items():
        (tmp_path / name).write_text(source)
    command = [sys.executable, "-m", "mypy", "python", *(tmp_path / name for name in sources)]
    report = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    assert set(re.findall(r"(\w+\.py):(\d+): error", report)) == {
        (name, str(number))
        for name, source in sources.items()
        for number, line in enumerate(source.splitlines(), 1)
        if line.endswith("# caught")
    }, report
