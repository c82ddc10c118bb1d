"""The cache, a missing compiler, a full disk and Ctrl-C."""

import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from support.commands import ADD, assert_fails, prepare, snapshot
from support.tools import TILEWRIGHT, targets, tilewright

COPY = ["run", "copy.mlir", "x.npy", "y:10xf32", "10"]
NO_COMPILER = {"TILEWRIGHT_CXX": "no-such-compiler"}


@pytest.fixture
def cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("TILEWRIGHT_CACHE_DIR", str(folder))
    return folder


def assert_copies(folder, expected, *words, **keywords):
    result = tilewright(*COPY, *words, cwd=folder, **keywords)
    assert (result.returncode, result.stderr) == (0, "")
    assert np.array_equal(np.load(folder / "out/y.npy"), expected)
    (folder / "out/y.npy").unlink()


def test_a_missing_compiler_is_named(tmp_path, cache):
    prepare(tmp_path)
    assert_fails(tmp_path, COPY, 1, "'no-such-compiler' that TILEWRIGHT_CXX", env=NO_COMPILER)
    assert_fails(tmp_path, COPY, 1, "install g++ or clang", env={"PATH": "", "TILEWRIGHT_CXX": ""})
    assert "compiles only" in tilewright("targets", env=NO_COMPILER, check=True).stdout
    assert "DataCopy" in tilewright("compile", ADD, env=NO_COMPILER, check=True).stdout


def test_a_cached_kernel_needs_no_compiler_until_its_source_changes(tmp_path, cache):
    x = prepare(tmp_path)
    assert_copies(tmp_path, x)
    assert_copies(tmp_path, x, env=NO_COMPILER)
    for flag in ("--always-compile", "--insert-sync=false", "--target=ascend950"):
        assert_fails(tmp_path, [*COPY, flag], 1, "no-such-compiler", env=NO_COMPILER)
    source = tmp_path / "copy.mlir"
    source.write_text(source.read_text().replace("constant 0", "constant 1"))
    assert_copies(tmp_path, [0, *x[1:]])


def test_a_fault_keeps_its_line_through_the_cache(tmp_path, cache):
    prepare(tmp_path)
    first, second = (assert_fails(tmp_path, [*COPY[:-1], 20], 3, "copy.mlir:9:") for _ in range(2))
    assert first == second


@pytest.mark.parametrize("target", targets())
def test_processes_share_the_cache_and_outlive_its_corruption(tmp_path, cache, target):
    x = prepare(tmp_path)
    command = [TILEWRIGHT, *COPY, f"--target={target}"]
    rivals = [subprocess.Popen([*command, f"--out={n}"], cwd=tmp_path) for n in range(3)]
    assert [rival.wait() for rival in rivals] == [0, 0, 0]
    assert all(np.array_equal(np.load(tmp_path / f"{n}/y.npy"), x) for n in range(3))
    assert {entry.suffix for entry in cache.iterdir()} == {".entry"}
    for entry in cache.iterdir():
        entry.write_bytes(entry.read_bytes()[:-20] + bytes(20 * [7]))
    assert_copies(tmp_path, x, f"--target={target}")


def test_a_cache_that_cannot_be_written_costs_only_time(tmp_path, cache):
    x = prepare(tmp_path)
    cache.chmod(0o500)
    assert_copies(tmp_path, x)
    assert_copies(tmp_path, x, env={"TILEWRIGHT_CACHE_DIR": str(tmp_path / "x.npy" / "cache")})


def test_the_cache_keeps_to_its_size(tmp_path, cache):
    assert_copies(tmp_path, prepare(tmp_path), env={"TILEWRIGHT_CACHE_MB": "0"})
    assert list(cache.iterdir()) == []


def test_running_out_of_space_keeps_the_earlier_results(tmp_path):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20))

    prepare(tmp_path)
    tilewright(*COPY, cwd=tmp_path, check=True)
    np.save(tmp_path / "x.npy", np.zeros(10, np.float32))
    words = ["run", "copy.mlir", "x.npy", "y:1000000xf32", 10]
    assert_fails(tmp_path, words, 1, "cannot write 'out/y.npy'", preexec_fn=limit_file_size)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_device_is_an_error():
    assert "No space left" in tilewright("compile", ADD, "-o", "/dev/full").stderr
    with open("/dev/full", "w") as full:
        result = tilewright(
            "compile", ADD, capture_output=False, stdout=full, stderr=subprocess.PIPE
        )
    assert (result.returncode, "No space left" in result.stderr) == (1, True)


ENDLESS = """
!g = tensor<64xi32, #asctile.global>
!t = tensor<64xi32, #asctile.local<UB>>
func.func @endless(%y: memref<*xi32, 22>, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %view = asctile.tensor %y() : memref<*xi32, 22>, !g
  scf.for %i = %zero to %n step %one : i32 {
    scf.for %j = %zero to %n step %one : i32 {
      %old = asctile.load %view[%zero] : !g, !t
      %new = arith.muli %old, %old : !t
      asctile.store %new, %view[%zero] : !t, !g
    }
  }
  return
}
"""


def catches_interrupts(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.split("SigCgt:")[1].split()[0], 16) >> (signal.SIGINT - 1) & 1


@pytest.mark.parametrize("target", targets())
@pytest.mark.parametrize("phase", ["building", "running"])
def test_ctrl_c_ends_a_launch_and_leaves_nothing(tmp_path, cache, target, phase):
    (tmp_path / "k.mlir").write_text(ENDLESS)
    words = ["run", "k.mlir", f"--target={target}", "y:64xi32"]
    if phase == "running":
        tilewright(*words, 1, cwd=tmp_path, check=True)
    before = snapshot(tmp_path)
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(
        [TILEWRIGHT, *words, str(2**30)], cwd=tmp_path, env=environment
    ) as process:
        try:
            while process.poll() is None and not catches_interrupts(process):
                time.sleep(0.005)
            time.sleep(0.5 if phase == "running" else 0.03)
            process.send_signal(signal.SIGINT)
            assert process.wait(timeout=60) == 130
        finally:
            process.kill()
    assert snapshot(tmp_path) == before
