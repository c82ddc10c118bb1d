"""Arguments, options and the caches of a launch."""

import dataclasses
import os
import signal
import subprocess
import sys
import textwrap
import threading
import time
import types
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tilewright as tw
from e2e.python.cases import ALL, bf16, f32
from e2e.python.targets import CHIPS, QUICKEST
from support.tools import tilewright


@tw.jit
def scale(src, dst, n, gain=2, TILE: tw.ConstExpr[int] = 16):
    tw.static_print("traced")
    for at in range(tw.block_idx() * TILE, n, tw.block_num() * TILE):
        tile = tw.copy_in(tw.global_tensor(src, [n]), [at], [TILE])
        tw.copy_out(tile * gain, tw.global_tensor(dst, [n]), [at])


@tw.jit
def store(out, value):
    tw.copy_out(value, tw.global_tensor(out, [1]), [0])


def stored(kernel, *args, **kwargs):
    out = np.zeros(1, f32)
    kernel[1](out, *args, **kwargs)
    return out[0]


def python(script, *args, **environment):
    return subprocess.run(
        [sys.executable, "-c", textwrap.dedent(script), *args],
        env={**os.environ, "TILEWRIGHT_TARGET": QUICKEST, **environment},
        capture_output=True,
        text=True,
        timeout=120,
    )


def test_every_form_of_launch():
    x = np.arange(37, dtype=f32)
    for blocks in (1, 100, None, (2, None), np.int64(3)):
        out = np.zeros_like(x)
        assert scale[blocks](x, n=37, dst=out) is None
        np.testing.assert_array_equal(out, 2 * x)
    for blocks, error in [(-1, ValueError), (1.0, TypeError), (2**40, Exception)]:
        with pytest.raises(error, match="block"):
            scale[blocks](x, out, 37)


def test_arguments_are_typed_by_their_value(capsys):
    @tw.jit
    def kernel(a, b, c, d, e, f, g, h, i):
        tw.static_print(*[x.dtype for x in (a, b, c, d, e, f, g, h)], i)

    arrays = np.zeros(2, bool), np.zeros(2, np.float64)
    kernel[1](1, 2**31, 0.5, True, bf16(1), np.array(1, np.int16), *arrays, tw.ConstExpr("text"))
    assert capsys.readouterr().out == "int32 int64 float32 bool bfloat16 int16 bool float64 text\n"


SQUARE = np.zeros((4, 4), f32)


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ("text", "annotate the parameter with ConstExpr"),
        ((1, 2), "neither an array nor a number"),
        (2**70, "does not fit 64 bits"),
        (SQUARE.T, "strided view"),
        (SQUARE[:, ::2], "strided view"),
        (SQUARE[::-1], "negative stride"),
        (SQUARE[:, :2], "strided view"),
        (SQUARE.astype(">f4"), "byte-swapped"),
        (SQUARE.astype(np.complex64), "complex64 ndarray.*dtype that kernels lack"),
        (np.zeros(17, np.uint8)[1:].view(f32), "not aligned"),
        (np.ma.zeros(4, f32), "masked"),
        (np.frombuffer(bytes(16), f32), "read-only"),
    ],
)
def test_a_bad_argument_is_refused_by_name(value, words):
    scale[1](SQUARE, SQUARE.copy(), 4)
    with pytest.raises(TypeError, match=f"argument 'dst' of scale .*{words}"):
        scale[1](SQUARE, value, 4)


def test_empty_arrays_and_arrays_that_overlap():
    scale[2](np.zeros(0, f32), np.zeros((0, 3), f32), 0)
    x = np.ones(80, f32)
    scale[1](x[:64], x[16:], 64)
    np.testing.assert_array_equal(x, np.repeat([1, 2, 4, 8, 16], 16))


def test_mistakes_in_a_call():
    x = np.zeros(4, f32)
    with pytest.raises(TypeError, match="missing a required argument: 'n'"):
        scale[1](x, x)
    with pytest.raises(TypeError, match="multiple values"):
        scale[1](x, x, 4, n=4)
    with pytest.raises(TypeError, match="did you mean 'insert_sync'"):
        scale[1](x, x, 4, insert_syn=True)
    with pytest.raises(TypeError, match="unknown option 'fast'"):
        tw.jit(fast=True)(scale.fn)
    with pytest.raises(ValueError, match="from 0 to 2"):
        scale[1](x, x, 4, cv_ratio=3)
    with pytest.raises(TypeError, match=r"'TILE' of scale is a ConstExpr\[int\], but got 1.5"):
        scale[1](x, x, 4, TILE=1.5)

    @tw.jit
    def clash(debug):
        pass

    with pytest.raises(TypeError, match="has the name of a launch option"):
        clash[1](1)


def test_options():
    @tw.jit(target=CHIPS[1], reuse_alloc=2, static_alloc=None, vf_fusion=True, opt_level=3)
    def kernel(out, threads: "tw.ConstExpr[int]"):
        store(out, len([0] * threads))

    out = np.zeros(1, f32)
    assert kernel.compile(out, 1).target == CHIPS[1]
    assert kernel.compile(out, 1, target=tw.Platform.Ascend910B4_1).target == "Ascend910B4-1"
    assert stored(kernel, threads=5000) == 5000


def test_the_default_target(monkeypatch):
    arguments = np.zeros(1, f32), 1
    tw.set_target(None)
    monkeypatch.setenv("TILEWRIGHT_TARGET", "ascend950")
    assert store.compile(*arguments).target == "ascend950"
    monkeypatch.delenv("TILEWRIGHT_TARGET")
    assert store.compile(*arguments).target == "ascend910b"
    tw.set_platform("Model", "Ascend950PR_9599")
    assert store.compile(*arguments).target == "Ascend950PR_9599"
    with pytest.raises(RuntimeError, match="export"):
        tw.set_platform(tw.Backend.NPU)
    with pytest.raises(ValueError, match="gpu"):
        tw.set_target("gpu")


def test_compile_runs_nothing_and_its_ir_runs_from_the_command_line(tmp_path):
    x, out = np.arange(20, dtype=f32), np.zeros(20, f32)
    compiled = scale.compile(x, out, 20, target=CHIPS[0])
    assert not out.any() and compiled.memory["UB"] >= 64
    assert "AscendC::Muls" in compiled.source and "test_launch.py" in compiled.source
    (tmp_path / "scale.mlir").write_text(compiled.ir)
    np.save(tmp_path / "x.npy", x)
    tilewright("run", "scale.mlir", "--out", "out", "x.npy", "y:20xf32", 20, 3, cwd=tmp_path)
    np.testing.assert_array_equal(np.load(tmp_path / "out/y.npy"), 3 * x)


def test_only_dtypes_statics_and_options_compile_anew(capsys):
    kernel = tw.jit(scale.fn)

    def traces(blocks, dtype, n, *args, **kwargs):
        kernel[blocks](np.ones(n, dtype), np.ones(n, dtype), n, *args, **kwargs)
        return capsys.readouterr().out.count("traced")

    assert [traces(1, f32, 4), traces(3, f32, 50, 7), traces(1, f32, 4, TILE=16)] == [1, 0, 0]
    assert [traces(1, ALL[1], 4), traces(1, f32, 4, TILE=8), traces(1, f32, 4)] == [1, 1, 0]
    assert [traces(1, f32, 4, always_compile=True) for _ in range(2)] == [1, 1]


def test_statics_that_are_equal_in_python_stay_apart():
    @tw.jit
    def kernel(out, VALUE: tw.ConstExpr):
        store(out, len(repr(VALUE)))

    shape = [1]
    for value in (1, 1.0, True, 0.0, -0.0, (1,), (1.0,), {"k": 1}, {"k": 1.0}, 10**30, shape):
        assert stored(kernel, value) == len(repr(value))
    shape.append(2)
    assert stored(kernel, shape) == 6


@dataclasses.dataclass
class Settings:
    gain: int = 1

    def doubled(self):
        return 2 * self.gain


GAIN, TABLE, SETTINGS, MODULE = 1, [1], Settings(), types.ModuleType("settings")
MODULE.gain = HIDDEN = 1


def read_hidden():
    return HIDDEN * MODULE.gain


@tw.jit
def helper():
    return GAIN


def test_whatever_a_kernel_captures_is_part_of_the_key(monkeypatch):
    cell = 1

    @tw.jit
    def kernel(out):
        store(out, helper() * TABLE[0] * SETTINGS.doubled() * read_hidden() * cell)

    assert stored(kernel) == 2
    changes = [
        lambda: monkeypatch.setitem(globals(), "GAIN", 2),
        lambda: monkeypatch.setitem(globals(), "HIDDEN", 2),
        lambda: monkeypatch.setattr(MODULE, "gain", 2),
        lambda: monkeypatch.setattr(SETTINGS, "gain", 2),
        lambda: monkeypatch.setitem(globals(), "TABLE", [2]),
        lambda: TABLE.insert(0, 4),
    ]
    for count, change in enumerate(changes):
        change()
        assert stored(kernel) == 4 << count
    cell = 0
    assert stored(kernel) == 0


def test_a_function_passed_as_a_static_is_keyed_on_what_it_captures(capsys):
    @tw.jit
    def kernel(out, OP: tw.ConstExpr):
        tw.static_print("traced")
        store(out, OP(tw.cast(3, tw.float32)))

    def times(gain):
        return lambda x: x * gain

    assert [stored(kernel, op) for op in (times(2), times(5), times(2), tw.negative)] == [
        6,
        15,
        6,
        -3,
    ]
    assert capsys.readouterr().out.count("traced") == 3


SCRIPT = """
    import sys, numpy as np, tilewright as tw
    VALUE = int(sys.argv[1])
    @tw.jit
    def kernel(out):
        tw.copy_out(VALUE, tw.global_tensor(out, [1]), [0])
    out = np.zeros(1, np.int32)
    kernel[1](out)
    print(out[0])
"""


def test_the_disk_cache_serves_another_process_and_survives_damage(tmp_path):
    def run(value, **environment):
        done = python(SCRIPT, value, TILEWRIGHT_CACHE_DIR=str(tmp_path), **environment)
        assert (done.stdout, done.stderr) == (f"{value}\n", "")
        return {path: path.stat().st_ino for path in tmp_path.rglob("*") if path.is_file()}

    entries = run("1")
    assert entries and run("1") == entries
    for path in entries:
        path.write_bytes(path.read_bytes()[:-9])
    assert run("1").keys() == entries.keys()
    assert len(run("2")) > len(entries)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "latin-1"])
def test_source_files_as_users_save_them(tmp_path, encoding):
    script = textwrap.dedent(SCRIPT).replace("kernel", "été").replace("out)", "new)")
    script = script.replace("out, [", "new, [").replace("\nout =", "\nout = new =")
    header = "# coding: latin-1\n" if encoding == "latin-1" else ""
    path = tmp_path / 'a "é" \\ b.py'
    path.write_text(header + script, encoding=encoding, newline="\r\n")
    environment = os.environ | {"TILEWRIGHT_TARGET": CHIPS[0]}
    done = subprocess.run(
        [sys.executable, path, "7"], env=environment, capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == ("7\n", "")


def test_launches_from_several_threads(target):
    kernel = tw.jit(scale.fn)

    def work(gain):
        x = np.arange(500, dtype=f32)
        out = np.zeros_like(x)
        kernel[4](x, out, 500, gain, TILE=16 << gain % 2)
        return np.array_equal(out, gain * x)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(12)))


def test_a_variable_that_means_nothing_is_an_error_even_for_a_repeat_launch(monkeypatch):
    x = np.ones(8, f32)
    scale[1](x, x, 8, 2)
    monkeypatch.setenv("TILEWRIGHT_THREADS", "abc")
    with pytest.raises(ValueError, match="TILEWRIGHT_THREADS takes a number"):
        scale[1](x, x, 8, 2)


def test_an_exception_while_printing_stops_the_launch(target, monkeypatch):
    @tw.jit
    def greet(n):
        print("hello", n)

    class ClosedPipe:
        def write(self, text):
            raise BrokenPipeError

    monkeypatch.setattr("sys.stdout", ClosedPipe())
    with pytest.raises(BrokenPipeError):
        greet[1](3)


def test_ctrl_c_stops_a_kernel_that_never_ends(target):
    @tw.jit
    def spin(out, step):
        i = 1
        while i != 0:
            i = i * step | step
        store(out, i)

    def interrupt():  # It can run only if the launch has released the GIL.
        time.sleep(0.3)
        os.kill(os.getpid(), signal.SIGINT)

    out = np.ones(1, f32)
    spin[1](out, 0)
    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        spin[1](out, 3)
    assert stored(spin, 0) == 0
