"""Runs the hand-written kernels of cases/, which check the simulator's values and its faults."""

import os
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pytest
from support.tools import CHIPS, tilewright

FOLDER = Path(__file__).parent


@dataclass
class Case:
    name: str
    # Each is a file, a line and a pattern.
    reports: list = field(default_factory=list)


def read_cases():
    cases = []
    for path in sorted((FOLDER / "cases").glob("*.h")):
        for number, line in enumerate(path.read_text().splitlines(), start=1):
            if start := re.match(r"CASE\((\w+),", line):
                cases.append(Case(start[1]))
            elif mark := re.match(r" +// (error|note): (.*)", line):
                cases[-1].reports.append((path.name, number + 1, f"{mark[1]}: .*{mark[2]}"))
    return cases


STRICT = [case for case in read_cases() if case.name.startswith("strict_")]
OVERWRITES = [case for case in read_cases() if case.name.startswith("overwritten_")]
CASES = [case for case in read_cases() if case not in STRICT + OVERWRITES]


def build(folder, *options):
    program = folder / "cases"
    built = tilewright("cc", FOLDER / "cases.asc", *options, "-o", program)
    assert built.returncode == 0, built.stderr

    def run(*words, threads=2, **variables):
        environment = os.environ | {"TILEWRIGHT_THREADS": str(threads)} | variables
        return subprocess.run(
            [program, *words], capture_output=True, text=True, timeout=120, env=environment
        )

    return run


@pytest.fixture(scope="module", params=CHIPS)
def run_case(request, tmp_path_factory):
    return build(tmp_path_factory.mktemp("sim"), "--target", request.param)


def check_passes(result):
    assert (result.returncode, result.stderr) == (0, "")


def check_reported(result, case):
    assert result.returncode == 3, result.stderr
    for file, line, pattern in case.reports:
        assert re.search(f"{file}:{line}: {pattern}", result.stderr), result.stderr


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_correct_kernel_passes(run_case, case):
    check_passes(run_case(case.name))


@pytest.mark.parametrize("case", [c for c in CASES if c.reports], ids=lambda case: case.name)
def test_faulty_twin_is_reported(run_case, case):
    result = run_case(case.name, "faulty")
    check_reported(result, case)
    assert run_case(case.name, "faulty", threads=1).stderr == result.stderr


@pytest.mark.parametrize("case", STRICT, ids=lambda case: case.name)
def test_the_vendors_synchronisation_is_assumed(run_case, case):
    check_passes(run_case(case.name, "faulty"))


@pytest.mark.parametrize("case", OVERWRITES, ids=lambda case: case.name)
def test_overwritten_results_are_reported_on_request(run_case, case):
    check_passes(run_case(case.name, "faulty"))
    check_passes(run_case(case.name, TILEWRIGHT_CHECK_OVERWRITES="1"))
    check_reported(run_case(case.name, "faulty", TILEWRIGHT_CHECK_OVERWRITES="1"), case)


def test_strict_mode_assumes_nothing(tmp_path):
    run_strictly = build(tmp_path, "--strict-sync")
    for case in STRICT:
        check_passes(run_strictly(case.name))
        check_reported(run_strictly(case.name, "faulty"), case)


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_atomics_add_in_block_order(run_case, threads):
    terms = np.float32(1) / np.arange(1, 16001, dtype=np.float32)
    printed = run_case("sum_over_many_blocks", threads=threads).stdout.split()[-1]
    assert float.fromhex(printed) == np.cumsum(terms, dtype=np.float32)[-1]


def test_output_comes_in_block_order(run_case):
    assert run_case("printing", threads=3).stdout.splitlines()[:-1] == [
        "block 0:   1.5 text 200%",
        "block 1:   1.5 text 200%",
        "DumpTensor: desc=7, data_type=float, position=UB, dump_size=4",
        "[[0, 1],",
        " [2, ?]]",
        "block 2:   1.5 text 200%",
    ]


@pytest.mark.parametrize(
    ("name", "status"),
    [
        ("compute_before_load_ends", 0),
        ("blocks_write_one_range", 0),
        ("unwritten_data_reaches_the_output", 0),
        ("cross_core_flag_left_set", 0),
        ("read_past_an_array", 3),
    ],
)
def test_keep_going_reports_once_and_runs_on(run_case, name, status):
    result = run_case(name, "faulty", TILEWRIGHT_KEEP_GOING="1")
    assert result.returncode == status
    assert result.stderr.count("error: ") == 1
    assert ("y[0]" in result.stdout) == (status == 0)
