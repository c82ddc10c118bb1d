import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support.tools import BUILD, ROOT, tilewright

PAGE = (ROOT / "docs" / "command-line.md").read_text()


def test_the_examples_of_the_command_line_run(tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    path = os.pathsep.join(
        [str(BUILD / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]]
    )
    script = "".join(re.findall(r"```sh\n(.*?)```", PAGE, re.S))
    result = subprocess.run(
        ["sh", "-ec", script],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    assert "z: ok" in result.stdout


@pytest.mark.parametrize("command", ["compile", "run", "cc"])
def test_every_flag_is_described(command):
    flags = re.findall(r"^  (-[\w-]+)", tilewright(command, "--help", check=True).stdout, re.M)
    assert len(flags) > 5
    assert [flag for flag in flags if f"`{flag}" not in PAGE] == []
