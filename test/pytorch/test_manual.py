"""The commands of the manual that need PyTorch."""

import re
import subprocess
import sys
from pathlib import Path

import torch
from support.manual import blocks_of, commands_of, run_in_shell
from support.tools import BUILD, ROOT

PAGE = ROOT / "docs" / "export.md"

USE = """
x, out = torch.arange(10_000.0), torch.zeros(10_000)
torch.ops.tilewright.double_kernel(x, out, 10_000, blocks=8)
assert torch.equal(out, 2 * x)
"""


def test_the_operator_builds_and_loads_as_printed(tmp_path):
    (tmp_path / "export.py").write_text(blocks_of(PAGE, "python")[0])
    subprocess.run([sys.executable, "export.py"], cwd=tmp_path, check=True)
    project = tmp_path / "double"
    folders = {"TORCH": str(Path(torch.__file__).parent), "TW": str(BUILD)}
    # Conda keeps PyTorch's headers in its prefix.
    run_in_shell(commands_of(PAGE), project, CPATH=f"{sys.prefix}/include", **folders)
    load = re.search(r"`(torch\.ops\.load_library\(.*?\))`", PAGE.read_text())[1]
    # From inside the folder, a library that is named like a module would hide it.
    subprocess.run([sys.executable, "-c", f"import torch\n{load}{USE}"], cwd=project, check=True)
