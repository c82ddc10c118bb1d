"""The manual's commands do what it says."""

import platform
import re

import numpy as np
import pytest
from support.commands import ADD
from support.manual import PAGES, blocks_of, commands_of, lay_out_checkout, run_in_shell
from support.tools import ROOT, tilewright

PAGE = (ROOT / "docs" / "command-line.md").read_text()
NATIVE = ROOT / "docs" / "native.md"

#: These build, test or benchmark the project, or fetch something.
LONG = re.compile(r"^make |benchmarks/|random_kernels|pip install|install-pytorch|language_model")
#: Its commands need PyTorch, and `test/pytorch` runs them.
WITH_PYTORCH = "export.md"


def quick_commands_of(page):
    return [command for command in commands_of(page) if not LONG.search(command)]


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if quick_commands_of(page) and page.name != WITH_PYTORCH],
    ids=lambda page: page.name,
)
def test_the_commands_of_a_page_run_as_printed(tmp_path, page):
    lay_out_checkout(tmp_path)
    # The files that the pages take for the reader's own.
    for name, shape in {"x": 1000, "y": 1000, "at": (30, 50), "b": (30, 70)}.items():
        np.save(tmp_path / f"{name}.npy", np.ones(shape, np.float32))
    (tmp_path / "main.c").write_text("".join(blocks_of(page, "c")))
    printed = run_in_shell(quick_commands_of(page), tmp_path)
    if page.name == "command-line.md":
        assert "z: ok" in printed
    if page.name == "sme.md":
        assert (np.load(tmp_path / "result/c.npy") == 30).all()
    if page == NATIVE:
        assert printed.endswith("11 22 33\n")


def test_the_link_line_serves_a_kernel_that_calls_the_math_library(tmp_path):
    (tmp_path / "examples/ir").mkdir(parents=True)
    source = ADD.read_text().replace("arith.addf %left, %right", "math.floor %right")
    (tmp_path / "examples/ir/add.mlir").write_text(source)
    (tmp_path / "main.c").write_text("".join(blocks_of(NATIVE, "c")))
    compile_object, link = (c for c in commands_of(NATIVE) if "add.o" in c)
    if platform.machine() == "x86_64":  # The baseline has no instruction that rounds.
        compile_object = compile_object.replace("--target cpu", "--target cpu --mcpu=x86-64")
    assert run_in_shell([compile_object, link], tmp_path) == "10 20 30\n"


def test_every_make_command_has_a_rule():
    rules = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    named = {
        name for page in PAGES for name in re.findall(r"(?m)(?:^|`)make ([\w-]+)", page.read_text())
    }
    assert "test" in named
    assert named <= set(rules)


@pytest.mark.parametrize("command", ["compile", "run", "cc"])
def test_every_flag_is_described(command):
    flags = re.findall(r"^  (-[\w-]+)", tilewright(command, "--help", check=True).stdout, re.M)
    assert len(flags) > 5
    assert [flag for flag in flags if f"`{flag}" not in PAGE] == []
