"""`remarks=True` and `--remarks` say what the compiler did, at the line that it did it to."""

import re

import numpy as np
import pytest
import tilewright as tw
from e2e.python.sources import underlined
from e2e.python.targets import CHIPS
from support.tools import tilewright


@pytest.fixture
def remarks(capsys):
    """Compiles a kernel, and gives each remark's text with the source that it underlines."""

    def compile(kernel, *arguments, **options):
        tw.jit(kernel.fn).compile(*arguments, remarks=True, **options)
        printed = capsys.readouterr().err.split("remark: ")[1:]
        return [(text.splitlines()[0], underlined(text)[0]) for text in printed]

    return compile


def places(found, start):
    return [source for text, source in found if text.startswith(start)]


@tw.jit
def combine(x, y, out, n, TILE: tw.ConstExpr[int], OP: tw.ConstExpr, UNROLL: tw.ConstExpr[int] = 1):
    xs, ys, outs = tw.global_tensor(x, [n]), tw.global_tensor(y, [n]), tw.global_tensor(out, [n])
    for at in tw.range(0, n, TILE, unroll_factor=UNROLL):
        a = tw.copy_in(xs, [at], [TILE])
        b = tw.copy_in(ys, [at], [TILE], pad_value=1)
        tw.copy_out(OP(a, b), outs, [at])


@tw.jit
def add_relu(a, b):
    return tw.relu(a + b)


@tw.jit
def quotient(a, b):
    return tw.div(a, b)


@tw.jit
def centred(a, b):
    powers = tw.exp(b)
    return a - powers / powers.sum()


def arrays(dtype=np.float32):
    return *(np.ones(5000, dtype) for _ in range(3)), 5000


@pytest.mark.parametrize("chip", CHIPS)
def test_double_buffering(remarks, chip):
    found = remarks(combine, *arrays(), 1024, add_relu, target=chip)
    assert "tw.copy_in(xs, [at], [TILE])" in places(found, "double-buffered: this tile takes turns")
    assert not places(found, "not ") and not places(found, "fitted") and not places(found, "left")


@pytest.mark.parametrize(
    ("tile", "options", "why"),
    [
        (14 * 1024, {}, "UB has no room for another 57344 bytes"),
        (1024, {"multi_buffer": False}, "multi_buffer is off"),
        (1024, {"UNROLL": 2}, "this loop is unrolled instead"),
    ],
)
def test_why_a_tile_is_not_double_buffered(remarks, tile, options, why):
    found = remarks(combine, *arrays(), tile, add_relu, target="ascend910b", **options)
    assert places(found, f"not double-buffered: {why}")
    assert len(set(found)) == len(found)


@pytest.mark.parametrize("chip", CHIPS)
def test_fitting(remarks, chip):
    found = remarks(combine, *arrays(), 65536, add_relu, target=chip)
    (text,) = [text for text, _ in found if text.startswith("fitted")]
    words = r"fitted: UB needed (\d+) bytes and has (\d+), so an axis of 65536 is cut into .* (\d+)"
    needed, capacity, size = map(int, re.fullmatch(words, text).groups())
    assert needed > capacity >= 2 * 4 * size


@pytest.mark.parametrize("chip", CHIPS)
def test_fused_instructions(remarks, chip):
    found = remarks(combine, *arrays(), 1024, add_relu, target=chip)
    assert places(found, "fused: ") == ["tw.relu(a + b)"]


def test_the_scalar_unit(remarks):
    def found(dtype, tile, chip):
        return remarks(combine, *arrays(dtype), tile, quotient, target=chip)

    start = "left on the scalar unit: ascend910b has no vector form of 'div' on i64"
    assert places(found(np.int64, 16, "ascend910b"), start) == ["tw.div(a, b)"]
    for case in [(np.int64, 16, "ascend950"), (np.int64, 1024, "ascend910b")]:
        assert not places(found(*case), "left on the scalar unit")


@pytest.mark.parametrize("target", ["cpu", "sme"])
def test_fused_loops(remarks, target):
    found = remarks(combine, *arrays(), 1024, centred, target=target)
    assert places(found, "not fused: ") == ["tw.exp(b)"]
    assert places(found, "fused: ") == ["tw.copy_out(OP(a, b), outs, [at])"]


@tw.jit
def product(a, b, out):
    left = tw.copy_in(tw.global_tensor(a, [32, 32]), [0, 0], [32, 32])
    right = tw.copy_in(tw.global_tensor(b, [32, 32]), [0, 0], [32, 32])
    tw.copy_out(tw.relu(left @ right), tw.global_tensor(out, [32, 32]), [0, 0])


@pytest.mark.parametrize("target", [*CHIPS, "cpu", "sme"])
def test_what_follows_a_product_is_fused(remarks, target):
    a, b = np.ones((2, 32, 32), np.float16)
    found = remarks(product, a, b, np.empty((32, 32), np.float32), target=target)
    assert places(found, "fused: ") == ["tw.relu(left @ right)"]


def test_only_on_request_and_from_the_cache_too(capsys, tmp_path, monkeypatch):
    monkeypatch.setenv("TILEWRIGHT_CACHE_DIR", str(tmp_path))
    printed = []
    for wanted in (False, True, True, False):
        x, y, out, n = arrays()
        tw.jit(combine.fn)[1](x, y, out, n, 1024, add_relu, remarks=wanted)
        assert (out == 2).all()
        printed.append(capsys.readouterr().err)
    assert printed[0] == printed[3] == "" and printed[1] == printed[2] != ""


def test_the_command_line(tmp_path):
    (tmp_path / "kernel.mlir").write_text(combine.compile(*arrays(), 1024, add_relu).ir)
    quiet = tilewright("compile", "kernel.mlir", cwd=tmp_path)
    asked = tilewright("compile", "kernel.mlir", "--remarks", cwd=tmp_path)
    assert quiet.stderr == "" and quiet.stdout == asked.stdout != ""
    assert re.search(r"\.(py|mlir):\d+:\d+: remark: double-buffered: ", asked.stderr)
