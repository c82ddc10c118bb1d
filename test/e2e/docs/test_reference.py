"""The reference pages come from TableGen and the lit tests, and the committed ones are current."""

import re
import shutil
import subprocess
import sys

import pytest
from support.tools import BUILD, OPT, ROOT


def generate(*flags):
    script = ROOT / "scripts" / "generate_docs.py"
    command = [sys.executable, script, "--build", BUILD, *flags]
    return subprocess.run(command, capture_output=True, text=True)


def test_committed_pages_are_current():
    result = generate("--check")
    assert result.returncode == 0, result.stderr


def test_every_pass_has_an_example_and_a_changed_page_is_noticed(tmp_path):
    assert generate("--out", tmp_path).returncode == 0
    text = "".join(page.read_text() for page in tmp_path.glob("passes-*.md"))
    usage = subprocess.run([OPT, "--help"], capture_output=True, text=True, check=True).stdout
    flags = re.findall(r"^ +--((?:asctile|asclower|ascendc|arm-sme)-[\w-]+)", usage, re.M)
    assert len(flags) >= 26
    sections = {section.split("`")[0]: section for section in text.split("\n## `-")[1:]}
    assert {*flags, "tilewright-select-chip"} <= set(sections)
    assert all("### Example" in section for section in sections.values())
    assert "CHECK" not in text and "#loc" not in text
    before, after = sections["asctile-fold-cast"].split("After `-asctile-fold-cast`")
    assert (before.count("asctile.cast <"), after.count("asctile.cast <")) == (2, 1)
    index = (tmp_path / "README.md").read_text()
    order = ["asctile-resolve-locations", "asclower-scf", "ascendc-plan-memory"]
    assert [flag for flag in re.findall(r"\[`-(.*?)`\]", index) if flag in order] == order

    page = tmp_path / "dialect-asctile.md"
    page.write_text(page.read_text().replace("asctile.load", "asctile.fetch"))
    result = generate("--out", tmp_path, "--check")
    assert result.returncode == 1
    assert "dialect-asctile.md" in result.stderr


@pytest.mark.parametrize(
    ("test", "old", "new", "message"),
    [
        ("Pipelines/select-chip", "// EXAMPLE", "//", "EXAMPLE line for -tilewright-select-chip"),
        ("Transforms/fold-cast", "%s -asctile-fold-cast", "%s", "no RUN line"),
        ("Transforms/fold-cast", "EXAMPLE: -asctile-fold-cast", "EXAMPLE: -cse", "not named after"),
        ("Import/check-scalars", "arith.remsi", "arith.unknown", "check-scalars.mlir fails"),
    ],
)
def test_a_pass_with_no_working_example_is_an_error(tmp_path, test, old, new, message):
    tests = shutil.copytree(ROOT / "test" / "lit", tmp_path / "lit")
    file = tests / f"{test}.mlir"
    file.write_text(file.read_text().replace(old, new))
    result = generate("--tests", tests, "--out", tmp_path / "pages")
    assert result.returncode == 1
    assert message in result.stderr
