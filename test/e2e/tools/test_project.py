"""`--emit project`, built against the simulator with `tilewright cc`."""

import subprocess

import numpy as np
import pytest
from support.commands import ADD, assert_fails, prepare
from support.tools import CHIPS, EXAMPLES, tilewright


def build(folder, target, *words):
    tilewright(
        "compile", *words, "--target", target, "--emit=project", "-o", "p", cwd=folder, check=True
    )
    result = tilewright(
        "cc", "p/kernel.asc", "--strict-sync", "--target", target, "-o", "check", cwd=folder
    )
    assert result.returncode == 0, result.stderr

    def check(*arguments):
        command = [folder / "check", *map(str, arguments)]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True)

    return check


@pytest.mark.parametrize("chip", CHIPS)
def test_the_program_repeats_compares_and_times_a_saved_launch(tmp_path, chip):
    rng = np.random.default_rng(0)
    a, b = (rng.integers(-3, 4, shape).astype(np.float16) for shape in [(100, 200), (200, 72)])
    np.save(tmp_path / "a.npy", a)
    np.save(tmp_path / "b.npy", b)
    launch = ["--blocks", 2, "a.npy", "b.npy", "c:100x72xf32", 100, 72, 200]
    check = build(tmp_path, chip, EXAMPLES / "matmul.mlir", "--no-alias", *launch)
    expected = tmp_path / "p/data/expected/c.npy"
    assert np.array_equal(np.load(expected), a.astype(np.float32) @ b.astype(np.float32))
    arch = {"ascend910b": "dav-2201", "ascend950": "dav-3510"}[chip]
    assert arch in (tmp_path / "p/CMakeLists.txt").read_text()

    result = check("--repeat", 2)
    assert result.returncode == 0, result.stderr
    assert "c: ok, 0 of 7200" in result.stdout
    assert "over 2 launches" in result.stdout
    # The command line overrides the saved launch.
    assert "--blocks must be positive" in check("--blocks", 0).stderr

    spoiled = np.load(expected)
    spoiled[99, 71] += 0.5
    np.save(expected, spoiled)
    result = check("--repeat", 0)
    assert (result.returncode, "c: FAILED, 1 of 7200" in result.stdout) == (1, True)
    # Arrays that are only read may overlap.
    assert check("--repeat", 0, "a.npy", "a.npy", *launch[4:]).returncode == 0


def test_the_program_takes_the_arguments_of_run(tmp_path):
    x = prepare(tmp_path, 9001)
    check = build(tmp_path, "ascend910b", ADD)
    assert check().returncode == 2
    result = check("--blocks", 2, "--out", ".", "x.npy", "x.npy@1", "z:3x3000xf32", 9000)
    assert result.returncode == 0, result.stderr
    assert np.array_equal(np.load(tmp_path / "z.npy"), (x[:-1] + x[1:]).reshape(3, 3000))
    result = check("x.npy", "x.npy", "z:10xf32", 9000)
    assert (result.returncode, "has 10 elements" in result.stderr) == (2, True)
    for size in (2**30, 2**40):
        result = check("x.npy", "x.npy", f"z:{size}x{size}xf32", 9000)
        assert (result.returncode, "too large" in result.stderr) == (2, True)
    result = check("--tolerance", "1%", "x.npy", "x.npy", "z:60xf32", 60)
    assert (result.returncode, "'1%' is not a value" in result.stderr) == (2, True)

    np.save(tmp_path / "f.npy", np.asfortranarray(x[:60].reshape(3, 4, 5), ">f4"))
    assert check("--out", ".", "f.npy", "x.npy", "z:60xf32", 60).returncode == 0
    assert np.array_equal(np.load(tmp_path / "z.npy"), 2 * x[:60])
    (tmp_path / "f.npy").write_bytes((tmp_path / "f.npy").read_bytes()[:-1])
    assert "truncated: its data has 239 of 240" in check("f.npy", "x.npy", "z:60xf32", 60).stderr


def test_scalars_of_every_type_and_awkward_names_survive(tmp_path):
    values = {"i8": -128, "i64": -(2**63), "f16": 6e-8, "bf16": -3.14, "f32": 0.1, "f64": 1e-300}
    values |= {"ui32": 2**32 - 1, "ui64": 2**64 - 1, "f8E4M3FN": -0.003, "f8E5M2": 5e4}
    names = ["class", "in", "blocks", "a.b", "a_b", "stream_", "u", "v", "w", "x"]
    parameters, body, words = [], [], []
    for name, (dtype, value) in zip(names, values.items(), strict=True):
        pointer, view = f"memref<*x{dtype}, 22>", f"tensor<1x{dtype}, #asctile.global>"
        parameters += [f"%to_{dtype}: {pointer}", f"%{name}: {dtype}"]
        body += [
            f"%view_{dtype} = asctile.tensor %to_{dtype}() : {pointer}, {view}",
            f"asctile.set_value %{name}, %view_{dtype}[%zero] : {dtype}, {view}",
        ]
        words += [f"{dtype}:1x{dtype}", value]
    lines = [
        f"func.func @main({', '.join(parameters)}) {{",
        "%zero = arith.constant 0 : i32",
        *body,
    ]
    (tmp_path / "k.mlir").write_text("\n".join([*lines, "return", "}"]))
    result = build(tmp_path, "ascend950", "k.mlir", *words)("--tolerance", 0)
    assert (result.returncode, result.stdout.count(": ok")) == (0, 10), (
        result.stdout + result.stderr
    )


def test_an_in_place_project_holds_the_code_that_run_uses(tmp_path):
    x = prepare(tmp_path, 250_001)
    # This tile must be split, which is safe only if the arrays are known to be one.
    (tmp_path / "k.mlir").write_text(ADD.read_text().replace("4096", "100000"))
    check = build(tmp_path, "ascend910b", "k.mlir", "x.npy", "x.npy", "x.npy", x.size)
    assert np.array_equal(np.load(tmp_path / "p/data/expected/x.npy"), x + x)
    assert "x: ok" in check("--repeat", 0).stdout


def test_a_launch_that_faults_leaves_no_project(tmp_path):
    prepare(tmp_path)
    words = ["compile", "copy.mlir", "--emit=project", "-o", "p", "x.npy", "y:10xf32", 20]
    assert_fails(tmp_path, words, 3, "copy.mlir:9:")
