"""Runs the manual's shell commands as a reader would."""

import os
import re
import shlex
import subprocess
import sys

from support.tools import BUILD, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks_of(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def commands_of(page):
    """Each command with its continuation lines."""
    return re.findall(r"(?:.*\\\n)*.+", "".join(blocks_of(page, "sh")))


def lay_out_checkout(folder):
    """Makes `folder` look like a checkout that has been built."""
    (folder / "examples").symlink_to(ROOT / "examples")
    (folder / "test").symlink_to(ROOT / "test")
    (folder / "build").symlink_to(BUILD)
    python = folder / ".venv/bin/python"
    python.parent.mkdir(parents=True)
    python.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
    python.chmod(0o700)


def run_in_shell(commands, folder, **variables):
    """Returns what they print."""
    path = [BUILD / "bin", os.path.dirname(sys.executable), os.environ["PATH"]]
    environment = os.environ | {"PATH": os.pathsep.join(map(str, path))} | variables
    result = subprocess.run(
        ["sh", "-exc", "\n".join(commands)],
        cwd=folder,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout
