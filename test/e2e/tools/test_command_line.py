import json
import re
import subprocess

import numpy as np
import pytest
from support.commands import ADD, assert_fails, copy_kernel, prepare
from support.kernels import compile_ir
from support.tools import CHIPS, OPT, targets, tilewright

RUN = ["run", "copy.mlir"]
GOOD = ["x.npy", "y:10xf32", "10"]


@pytest.mark.parametrize(
    ("words", "status", "text"),
    [
        (["frobnicate"], 2, "unknown command 'frobnicate'"),
        (["compile"], 2, "no FILE"),
        (["compile", "absent.mlir"], 1, "cannot read 'absent.mlir': No such file"),
        (["compile", "."], 1, "Is a directory"),
        (["compile", "x.npy"], 1, "binary file"),
        (["compile", "copy.mlir", "extra"], 2, "unexpected 'extra'"),
        (["compile", "copy.mlir", "--target", "gpu"], 2, "unknown target 'gpu'; the targets are"),
        (["compile", "copy.mlir", "--target"], 2, "'--target' needs a value"),
        (["compile", "copy.mlir", "--emit="], 2, "'--emit' needs a value"),
        (["compile", "copy.mlir", "--no-alias=yes"], 2, "takes true or false, but got 'yes'"),
        (["compile", "copy.mlir", "--out", "x"], 2, "unknown option 'out'"),
        (["compile", "copy.mlir", "--emit", "llvm"], 2, "takes ascendc, mlir, project"),
        (["compile", "copy.mlir", "--emit", "project"], 2, "needs '-o FOLDER'"),
        (["compile", "copy.mlir", "--kernel", "other"], 2, "no kernel 'other'"),
        (["compile", "copy.mlir", "--insert-synch=false"], 2, "did you mean 'insert-sync'"),
        (["compile", "copy.mlir", "--fit=perhaps"], 2, "takes true or false"),
        (["compile", "copy.mlir", "--cv-ratio=3"], 2, "an integer from 0 to 2"),
        (["compile", "copy.mlir", "--disable-passes=asclower-scf"], 2, "takes any of"),
        (["compile", "copy.mlir", "-o", "copy.mlir"], 2, "would overwrite the input"),
        (["compile", "copy.mlir", "-o", "x.npy/below"], 1, "cannot write 'x.npy/below'"),
        ([*RUN, "x.npy"], 2, "takes 3 arguments (x: f32 array, y: f32 array, n: i32), but got 1"),
        (
            [*RUN, "x.npy", "y:10xf16", "10"],
            2,
            "'y' takes an array of f32, but got an array of f16",
        ),
        ([*RUN, "x.npy", "y:10xfloat", "10"], 2, "not a shape and dtype"),
        ([*RUN, "x.npy", "7", "10"], 2, "parameter 'y': '7' is neither"),
        ([*RUN, "x.npy", "y:10xf32", "x.npy"], 2, "parameter 'n': 'x.npy' is not an integer"),
        ([*RUN, "x.npy", "y:10xf32", "3000000000"], 2, "does not fit in i32"),
        ([*RUN, "x.npy", "x:10xf32", "10"], 2, "would both be saved as 'x.npy'"),
        ([*RUN, "absent.npy", "y:10xf32", "10"], 1, "cannot read 'absent.npy': No such file"),
        ([*RUN, "--blocks", "0", *GOOD], 2, "a positive integer"),
        ([*RUN, "--out", "x.npy", *GOOD], 2, "'x.npy' is not a folder"),
        ([*RUN, "--out", ".", "y:10xf32", "x.npy", "10"], 2, "would overwrite the input"),
        ([*RUN, "--report", "x.npy", *GOOD], 2, "would overwrite the input"),
        ([*RUN, "--report", "x.npy/below", *GOOD], 1, "cannot write"),
    ],
)
def test_bad_usage_gets_one_message_and_leaves_nothing(tmp_path, words, status, text):
    prepare(tmp_path)
    assert_fails(tmp_path, words, status, text)


@pytest.mark.parametrize(
    ("source", "status", "text"),
    [
        (copy_kernel().replace("%from[%zero]", "%from[%zero"), 1, "bad.mlir:9:"),
        (copy_kernel().replace("%tile, %to", "%tyle, %to"), 1, "bad.mlir:10:17: error: use of"),
        ("", 1, "there is no kernel"),
        ("func.func @a() { return }\nfunc.func @b() { return }", 2, "--kernel: a, b"),
        ("func.func @a(%n: i32) -> i32 { return %n : i32 }", 1, "returns a value"),
        ("func.func @a(%t: tensor<4xf32>) { return }", 1, "but 't' is 'tensor<4xf32>'"),
        ("func.func @a() { call @a() : () -> ()\nreturn }", 1, "cannot recurse"),
        ('module attributes {asc.compilation_arch = "c1"} {}', 1, "names no known chip"),
    ],
)
def test_bad_source_is_refused(tmp_path, source, status, text):
    (tmp_path / "bad.mlir").write_text(source)
    assert_fails(tmp_path, ["compile", "bad.mlir", "-o", "new/bad.asc"], status, text)


@pytest.mark.parametrize("target", targets())
@pytest.mark.parametrize(("arrays", "line"), [(GOOD[:2], 9), (["z:20xf32", "y:10xf32"], 10)])
def test_an_array_that_is_too_small_is_a_fault_at_the_users_line(tmp_path, target, arrays, line):
    prepare(tmp_path)
    assert_fails(tmp_path, [*RUN, "--target", target, *arrays, "20"], 3, f"copy.mlir:{line}:")


@pytest.mark.parametrize("target", targets())
def test_run_saves_every_array_and_a_report(tmp_path, target):
    x = prepare(tmp_path)
    words = ["--target", target, "--out", "a/b", "--report", "report.json", "--blocks=1"]
    result = tilewright(*RUN, *words, "--", "x.npy", "y:2x6xf32", 10, cwd=tmp_path)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    assert np.array_equal(np.load(tmp_path / "a/b/x.npy"), x)
    assert np.array_equal(np.load(tmp_path / "a/b/y.npy"), np.append(x, [0, 0]).reshape(2, 6))
    report = json.loads((tmp_path / "report.json").read_text())
    assert (report["version"], report["kernel"], report["target"]) == (1, "copy", target)
    assert isinstance(report["memory"], dict)
    if target in CHIPS:
        assert report["memory"]["UB"] == 256


def test_results_may_sit_beside_inputs_that_are_only_read(tmp_path):
    x = prepare(tmp_path)
    written = (tmp_path / "x.npy").stat().st_mtime_ns
    tilewright(*RUN, "--out", ".", *GOOD, cwd=tmp_path, check=True)
    assert np.array_equal(np.load(tmp_path / "y.npy"), x)
    assert (tmp_path / "x.npy").stat().st_mtime_ns == written


@pytest.mark.parametrize("target", targets())
def test_an_array_that_is_given_twice_is_updated_in_place(tmp_path, target):
    x = prepare(tmp_path, 20000)
    words = ["--target", target, "x.npy", "./x.npy", "x.npy", 20000]
    assert "out/" in tilewright("run", ADD, *words, cwd=tmp_path, check=True).stdout
    assert np.array_equal(np.load(tmp_path / "out/x.npy"), x + x)
    assert np.array_equal(np.load(tmp_path / "x.npy"), x)


def test_a_negative_number_needs_no_separator(tmp_path):
    prepare(tmp_path)
    tilewright(*RUN, "x.npy", "y:10xf32", "-1", cwd=tmp_path, check=True)
    assert not np.load(tmp_path / "out/y.npy").any()


@pytest.mark.parametrize(
    "words",
    [
        "--target=ascend950 --insert-sync=false --cv-depth=3 --no-alias=true --",
        "-target ascend950 --insert_sync=0 --cv_depth 3 --no-alias --reuse_alloc --debug=False",
        "--no-alias=false --no-alias --target cpu --target ascend950 --insert-sync=false -o -",
    ],
)
def test_every_spelling_of_a_flag_means_the_same(words):
    expected = compile_ir(ADD, target="ascend950", insert_sync=False, no_alias=True)
    assert "SetFlag" not in expected
    assert tilewright("compile", *words.split(), ADD, check=True).stdout == expected


def test_compile_reads_standard_input_and_writes_a_file(tmp_path):
    tilewright("compile", "-", "-o", tmp_path / "k.asc", input=copy_kernel(), check=True)
    assert (tmp_path / "k.asc").read_text() == compile_ir(copy_kernel())
    assert "DataCopy" in compile_ir(copy_kernel())


def test_kernel_picks_one_function():
    two = copy_kernel(name="first") + "func.func @second() { return }"
    assert "second" not in compile_ir(two, kernel="first")
    assert "DataCopy" not in compile_ir(two, kernel="second")


@pytest.mark.parametrize(
    ("module", "options", "arch"),
    [
        ("c310", {}, "c310"),
        ("c310", {"target": "ascend910b"}, "c220"),
        ("c220", {"target": "Ascend950PR_9599"}, "Ascend950PR_9599"),
        ("Ascend910B4", {}, "Ascend910B4"),
    ],
)
def test_the_flag_chooses_the_chip_or_else_the_module_does(module, options, arch):
    source = (
        f'module attributes {{asc.compilation_arch = "{module}"}} {{func.func @k() {{return}}}}'
    )
    assert f'"{arch}"' in compile_ir(source, emit="mlir", **options)


@pytest.mark.parametrize("chip", CHIPS)
def test_the_named_pipeline_is_what_compile_runs(chip):
    def operations(text):
        return re.findall(r"\b(?:ascendc|arith|scf)\.\w+", text)

    stages = ["import", "simplify", "mix", "slice", "pad", "unroll", "lower", "schedule"]
    expected = operations(compile_ir(ADD, emit="mlir", target=chip))
    for names in (["ascend"], stages):
        flags = [f"--tilewright-{name}=target={chip}" for name in names]
        assert operations(subprocess.check_output([OPT, ADD, *flags], text=True)) == expected


def test_no_alias_marks_every_array():
    assert "noalias" not in compile_ir(ADD, emit="mlir")
    assert compile_ir(ADD, emit="mlir", no_alias=True).count("asctile.noalias") == 3


def test_targets_lists_sizes():
    listing = tilewright("targets", check=True).stdout
    assert "ascend910b (default)" in listing
    assert "UB 192 KiB" in listing
    assert "simulator" in listing


def test_version():
    assert re.match(r"tilewright \d+\.\d+\.\d+ ", tilewright("--version", check=True).stdout)
