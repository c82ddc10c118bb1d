"""Signals, threads, `fork` and exit in a Python program. Signals go only to our own children."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support.tools import CHIPS, targets

#: The chips differ in nothing that a process sees.
TARGETS = [target for target in targets() if target not in CHIPS[1:]]


@contextlib.contextmanager
def started(folder, scenario, target):
    # From 3.12 on, Python warns of any fork among threads.
    script = Path(__file__).with_name("scenarios.py")
    command = [sys.executable, "-Wignore::DeprecationWarning", script, scenario]
    environment = os.environ | {"TILEWRIGHT_TARGET": target, "TMPDIR": str(folder)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=folder, env=environment, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def processes_using(folder):
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            if os.fsencode(folder) in path.read_bytes():
                found.append(path.parent.name)
    return found


def wait_until(holds):
    deadline = time.monotonic() + 120
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def assert_passes(folder, scenario, target):
    with started(folder, scenario, target) as process:
        errors = process.communicate(timeout=300)[1]
    assert (process.returncode, errors) == (0, "")
    assert list(folder.glob("tilewright-*")) == []
    wait_until(lambda: not processes_using(folder))


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    "scenario",
    [
        "a_handler_that_raises",
        "a_handler_that_returns",
        "ctrl_c_spares_other_threads",
        "exit_while_daemons_work",
        "fork_during_a_compile",
        "a_callers_float_mode",
    ],
)
def test_every_target(tmp_path, scenario, target):
    assert_passes(tmp_path, scenario, target)


@pytest.mark.parametrize(
    ("scenario", "target"),
    [
        ("ctrl_c_during_a_compile", "cpu"),
        ("ctrl_c_during_a_compile", CHIPS[0]),
        ("fork_during_tuning", "cpu"),
        ("a_forked_child_can_be_terminated", "sme"),
    ],
)
def test_one_target(tmp_path, scenario, target):
    assert_passes(tmp_path, scenario, target)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT], ids=lambda number: number.name)
@pytest.mark.parametrize(
    ("scenario", "target"),
    [("endless_launch", "sme"), ("endless_export", CHIPS[0]), ("first_launch", CHIPS[0])],
)
def test_a_signal_ends_the_program_and_leaves_nothing(tmp_path, scenario, target, number):
    with started(tmp_path, scenario, target) as process:
        assert process.stdout.readline() == "ready\n", process.stderr.read()
        if scenario == "endless_export":
            time.sleep(0.3)
        else:
            wait_until(lambda: processes_using(tmp_path))
        process.send_signal(number)
        assert process.wait(timeout=120) == -number
    wait_until(lambda: not processes_using(tmp_path))
    assert list(tmp_path.iterdir()) == []


def test_the_emulator_does_not_outlive_a_killed_program(tmp_path):
    def is_running_the_kernel(emulator):
        return "/launch" in Path("/proc", emulator, "maps").read_text()

    with started(tmp_path, "endless_launch", "sme") as process:
        assert process.stdout.readline() == "ready\n", process.stderr.read()
        wait_until(lambda: any(map(is_running_the_kernel, processes_using(tmp_path))))
    wait_until(lambda: not processes_using(tmp_path))
