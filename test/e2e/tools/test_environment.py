"""The cache, the host compiler, environment variables, a full disk and Ctrl-C."""

import json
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


def test_a_failed_emulator_is_noticed_without_its_exit_status(tmp_path, cache):
    expected = prepare(tmp_path)
    deaf = {"preexec_fn": lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN)}
    assert_copies(tmp_path, expected, "--target=sme", **deaf)
    env = {"TILEWRIGHT_QEMU": "false"}
    result = tilewright(*COPY, "--target=sme", cwd=tmp_path, env=env, **deaf)
    assert result.returncode == 1 and "ended before the kernel did" in result.stderr
    assert not (tmp_path / "out/y.npy").exists()


def test_a_missing_compiler_is_named(tmp_path, cache):
    prepare(tmp_path)
    assert_fails(tmp_path, COPY, 1, "'no-such-compiler' that TILEWRIGHT_CXX", env=NO_COMPILER)
    unset = {"TILEWRIGHT_CXX": "", "CXX": ""}
    assert_fails(tmp_path, COPY, 1, "install g++ or clang", env=unset | {"PATH": ""})
    assert_fails(tmp_path, COPY, 1, "'absent' that CXX", env=unset | {"CXX": "absent -m64"})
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


def write_script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o700)


def test_the_compiler_is_named_as_for_a_build_tool_and_is_in_the_key(tmp_path, cache):
    x = prepare(tmp_path)
    launcher, log = tmp_path / "a launcher", tmp_path / "log"
    write_script(launcher, 'echo "$2" >>log; exec "$@"')
    for flag in ("-DTRY=1", "-DTRY=1", "-DTRY=2"):
        assert_copies(tmp_path, x, env={"TILEWRIGHT_CXX": "", "CXX": f"'{launcher}' c++ {flag}"})
    assert log.read_text().split() == ["-DTRY=1", "-DTRY=2"]


@pytest.mark.parametrize("target", ["ascend910b", "ascend950"])
@pytest.mark.parametrize(
    ("compiler", "flag", "is_precompiled"),
    [("g++", "", True), ("g++", "-O1", False), ("clang++-22", "", False)],
)
def test_the_precompiled_header_serves_only_the_build_that_it_fits(
    tmp_path, cache, target, compiler, flag, is_precompiled
):
    write_script(tmp_path / "c++", f'exec {compiler} "$@" {flag} -H 2>headers')
    named = {"TILEWRIGHT_CXX": str(tmp_path / "c++")}
    assert_copies(tmp_path, prepare(tmp_path), f"--target={target}", env=named)
    # `-H` marks the one that is used with `!`.
    assert ("! " in (tmp_path / "headers").read_text()) == is_precompiled


def test_a_binary_that_does_not_load_is_built_again(tmp_path, cache):
    x = prepare(tmp_path)
    compiler, hidden = tmp_path / "my c++", tmp_path / "hidden"
    write_script(compiler, 'exec ./hidden "$@"')
    write_script(hidden, 'while [ "$1" != -o ]; do shift; done; echo for another machine >"$2"')
    named = {"TILEWRIGHT_CXX": str(compiler)}
    assert_fails(tmp_path, COPY, 1, "cannot load the kernel", env=named)
    write_script(hidden, 'exec c++ "$@"')
    assert_copies(tmp_path, x, env=named)


@pytest.mark.parametrize("mode", [0o777, 0o1777, 0o770])
def test_a_cache_that_others_can_write_is_not_used(tmp_path, cache, mode):
    x = prepare(tmp_path)
    assert_copies(tmp_path, x)
    cache.chmod(mode)
    before = snapshot(cache)
    assert tilewright(*COPY, cwd=tmp_path, env=NO_COMPILER).returncode == 1
    result = tilewright(*COPY, "--target=cpu", cwd=tmp_path, check=True)
    assert result.stderr.count("is not used, since other users can write to it") == 1
    assert snapshot(cache) == before


def test_an_entry_that_others_can_write_is_a_miss(tmp_path, cache):
    assert_copies(tmp_path, prepare(tmp_path))
    for entry in cache.iterdir():
        entry.chmod(0o666)
    assert_fails(tmp_path, COPY, 1, "no-such-compiler", env=NO_COMPILER)


@pytest.mark.parametrize(
    ("variable", "value"),
    [("CACHE_MB", "1G"), ("CACHE_MB", "-1"), ("THREADS", "abc"), ("THREADS", "-2")],
)
def test_a_variable_that_means_nothing_is_refused(tmp_path, variable, value):
    prepare(tmp_path)
    name = f"TILEWRIGHT_{variable}"
    assert f"but is '{value}'" in assert_fails(tmp_path, COPY, 2, name, env={name: value})


def test_threads_follow_the_affinity_and_openmp(tmp_path):
    def threads(cores=None, **variables):
        words = [*COPY, "--target=cpu", "--blocks=all", "--report=/dev/stdout"]
        variables = {"TILEWRIGHT_THREADS": "", "OMP_NUM_THREADS": ""} | variables
        pin = cores and (lambda: os.sched_setaffinity(0, cores))
        result = tilewright(*words, cwd=tmp_path, env=variables, preexec_fn=pin, check=True)
        return json.loads(result.stdout)["blocks"]

    prepare(tmp_path)
    one = [min(os.sched_getaffinity(0))]
    assert threads(one) == threads(one, OMP_NUM_THREADS="8") == 1
    assert threads(OMP_NUM_THREADS="1") == threads(OMP_NUM_THREADS="1,4") == 1
    assert threads(OMP_NUM_THREADS="many") == threads()
    assert threads(one, OMP_NUM_THREADS="1", TILEWRIGHT_THREADS="3") == 3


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
    assert {entry.suffix for entry in cache.glob("llvmcache-*")} == {""}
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
@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, -15)])
def test_a_signal_ends_a_launch_and_leaves_nothing(tmp_path, cache, target, phase, number, status):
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
            process.send_signal(number)
            assert process.wait(timeout=60) == status
        finally:
            process.kill()
    assert snapshot(tmp_path) == before
