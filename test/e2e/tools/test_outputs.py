"""What a command may do to the files that are already there."""

import json
import os
import stat
import subprocess

import numpy as np
import pytest
from support.commands import assert_fails, copy_kernel, prepare
from support.tools import tilewright

LAUNCH = ["x.npy", "y:10xf32", 10]
RUN = ["run", "copy.mlir", "--target=cpu", *LAUNCH]
SIMULATE = ["run", "copy.mlir", *LAUNCH]
PROJECT = ["compile", "copy.mlir", "--emit=project", "-o", "p"]
OBJECT = ["compile", "copy.mlir", "--target=cpu", "--emit=obj", "-o", "copy.o"]


@pytest.fixture
def folder(tmp_path):
    prepare(tmp_path)
    return tmp_path


def succeed(folder, *words, **keywords):
    result = tilewright(*words, cwd=folder, **{"umask": 0o022} | keywords)
    assert result.returncode == 0, result.stderr
    return result


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


UNNAMED = [
    (PROJECT, "p/README.md"),
    (PROJECT, "p/torch/CMakeLists.txt"),
    ([*PROJECT, *LAUNCH], "p/data/expected/y.npy"),
    (OBJECT, "copy.h"),
    (RUN, "out/y.npy"),
]


@pytest.mark.parametrize(("words", "name"), [*UNNAMED, (PROJECT, "p/data/arguments.txt")])
def test_a_file_of_the_users_is_never_replaced(folder, words, name):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text("mine")
    assert_fails(folder, words, 2, f"'{name}' would be lost, and Tilewright did not write it")


@pytest.mark.parametrize(("words", "name"), UNNAMED)
def test_our_own_file_is_replaced_until_the_user_edits_it(folder, words, name):
    succeed(folder, *words)
    first = (folder / name).read_bytes()
    (folder / "copy.mlir").write_text(copy_kernel(name="other"))
    np.save(folder / "x.npy", np.full(10, 7, np.float32))
    succeed(folder, *words)
    second = (folder / name).read_bytes()
    assert second != first
    (folder / name).write_bytes(second[:-1] + b"!")
    assert_fails(folder, words, 2, "has changed since Tilewright wrote it")


def test_a_project_can_be_moved_and_exported_again(folder):
    succeed(folder, *PROJECT, *LAUNCH)
    moved = (folder / "p").rename(folder / "q")
    (moved / "notes.txt").write_text("mine")
    succeed(folder, *PROJECT[:-1], f"{moved}/", "--target=ascend950")
    assert "ascend950" in (moved / "README.md").read_text()
    assert not (moved / "data/arguments.txt").exists()
    assert (moved / "notes.txt").read_text() == "mine"


def test_a_project_does_not_replace_its_inputs(folder):
    (folder / "p/data").mkdir(parents=True)
    np.save(folder / "p/data/y.npy", np.ones(10, np.float32))
    words = [*PROJECT, "p/data/y.npy", "z:10xf32", 10]
    assert_fails(folder, words, 2, "would overwrite the input 'p/data/y.npy'")


def test_a_named_output_is_replaced(folder):
    (folder / "report.json").write_text("mine")
    succeed(folder, *RUN, "--report", "report.json")
    assert json.loads((folder / "report.json").read_text())["kernel"] == "copy"


@pytest.mark.parametrize(
    "flags",
    [
        ["--report", "a.json", "--trace", "a.json"],
        ["--report", "a.json", "--trace", "new/../a.json"],
        ["--report", "a.json", "--trace", "link"],
        ["--report", "out/y.npy"],
        ["--report", "out"],
        ["--report", "a", "--trace", "a/b"],
        ["--report", "/dev/stdout", "--trace", "/dev/fd/1"],
    ],
)
def test_two_outputs_cannot_share_a_path(folder, flags):
    (folder / "link").symlink_to("a.json")
    assert_fails(folder, [*SIMULATE, *flags], 2, "two outputs would go to one place")


@pytest.mark.parametrize("out", ["out", "."])
def test_a_name_that_is_too_long_is_refused_before_the_launch(folder, out):
    faulty = [*RUN[:4], f"{'y' * 252}:10xf32", 20]
    assert_fails(folder, [*faulty, "--out", out], 1, "File name too long")


def test_the_longest_name_is_written(folder):
    succeed(folder, *RUN[:4], f"{'y' * 251}:10xf32", 10)
    assert np.load(folder / "out" / f"{'y' * 251}.npy")[9] == 10


@pytest.mark.parametrize("private", ["x.npy", "copy.mlir"])
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o400])
def test_results_are_no_more_readable_than_an_input(folder, private, mode):
    (folder / private).chmod(mode)
    succeed(folder, *RUN, "--report", "out/report.json")
    succeed(folder, *PROJECT, *LAUNCH)
    written = [p for name in ("out", "p") for p in (folder / name).rglob("*") if p.is_file()]
    assert {mode_of(path) for path in written} == {mode | 0o200}


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_file_keeps_its_mode(folder, mode):
    for name in ("x.npy", "copy.mlir"):
        (folder / name).chmod(0o666)
    words = [*RUN, "--report", "report.json"]
    succeed(folder, *words)
    outputs = [folder / "out/y.npy", folder / "report.json"]
    for path in outputs:
        assert mode_of(path) == 0o644
        path.chmod(mode)
    succeed(folder, *words)
    assert [mode_of(path) for path in outputs] == [mode, mode]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file to any group")
def test_another_group_gains_nothing(folder):
    os.chown(folder / "x.npy", -1, 4321)
    (folder / "x.npy").chmod(0o640)
    succeed(folder, *RUN)
    assert mode_of(folder / "out/x.npy") == 0o600


def test_a_program_is_as_private_as_its_source(folder):
    (folder / "main.asc").write_text("int main() { return 7; }")
    (folder / "main.asc").chmod(0o640)
    (folder / "main").write_text("an old file")
    succeed(folder, "cc", "main.asc", "-o", "main")
    assert mode_of(folder / "main") == 0o750
    assert subprocess.run([folder / "main"]).returncode == 7


@pytest.mark.parametrize("exists", [False, True])
def test_a_link_is_written_through(folder, exists):
    (folder / "link").symlink_to("real.asc")
    if exists:
        (folder / "real.asc").write_text("old")
    succeed(folder, "compile", "copy.mlir", "-o", "link")
    assert (folder / "link").is_symlink()
    assert "DataCopy" in (folder / "real.asc").read_text()


def test_a_link_does_not_lead_to_an_input_or_a_file_of_the_users(folder):
    (folder / "link").symlink_to("copy.mlir")
    assert_fails(folder, ["compile", "copy.mlir", "-o", "link"], 2, "overwrite the input")
    (folder / "copy.h").symlink_to("x.npy")
    assert_fails(folder, OBJECT, 2, "did not write it")


def test_standard_output_takes_a_report(folder):
    assert json.loads(succeed(folder, *RUN, "--report", "/dev/stdout").stdout)["kernel"] == "copy"
    succeed(folder, *SIMULATE, "--report", "/dev/null", "--trace", "/dev/null")


def test_a_log_behind_standard_output_is_appended_to(folder):
    (folder / "log").write_text("earlier\n")
    with open(folder / "log", "a") as log:
        succeed(
            folder, "compile", "copy.mlir", "-o", "/dev/stdout", capture_output=False, stdout=log
        )
    expected = succeed(folder, "compile", "copy.mlir").stdout
    assert (folder / "log").read_text() == "earlier\n" + expected


def test_a_pipe_gets_nothing_from_a_run_that_fails(folder):
    os.mkfifo(folder / "pipe")
    with open(os.open(folder / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        assert tilewright(*RUN[:-1], 20, "--report", "pipe", cwd=folder).returncode == 3
        assert pipe.read() == b""
        succeed(folder, *RUN, "--report", "pipe")
        assert json.load(pipe)["kernel"] == "copy"
