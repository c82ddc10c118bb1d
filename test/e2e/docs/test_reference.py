"""The reference pages come from TableGen, and the committed ones are current."""

import re
import subprocess
import sys

from support.tools import BUILD, OPT, ROOT


def generate(*flags):
    script = ROOT / "scripts" / "generate_docs.py"
    command = [sys.executable, script, "--build", BUILD, *flags]
    return subprocess.run(command, capture_output=True, text=True)


def test_committed_pages_are_current():
    result = generate("--check")
    assert result.returncode == 0, result.stderr


def test_every_pass_has_a_section_and_a_changed_page_is_noticed(tmp_path):
    assert generate("--out", tmp_path).returncode == 0
    text = "".join(page.read_text() for page in tmp_path.glob("passes-*.md"))
    usage = subprocess.run([OPT, "--help"], capture_output=True, text=True, check=True).stdout
    flags = re.findall(r"^ +--((?:asctile|asclower|ascendc|arm-sme)-[\w-]+)", usage, re.M)
    assert len(flags) >= 26
    assert [flag for flag in flags if f"`-{flag}`" not in text] == []

    page = tmp_path / "dialect-asctile.md"
    page.write_text(page.read_text().replace("asctile.load", "asctile.fetch"))
    result = generate("--out", tmp_path, "--check")
    assert result.returncode == 1
    assert "dialect-asctile.md" in result.stderr
