"""A bug of the compiler, as the command line and Python show it."""

import os
import re
import shlex
import subprocess
import sys

import pytest
from support.tools import BUILD, EXAMPLES, tilewright

# Takes the place of a function of MLIR's that the `symbol-dce` pass is made with.
FAILING_ASSERTION = """
namespace tilewright { [[noreturn]] void reportBug(const char *, const char *, int); }
namespace mlir { void createSymbolDCEPass() { tilewright::reportBug("it holds", "Bug.cpp", 7); } }
"""

PROGRAM = """
import os
import numpy as np
import tilewright as tw

@tw.jit
def copy(x):
    tw.copy_out(tw.copy_in(tw.global_tensor(x, [8]), [0], [8]), tw.global_tensor(x, [8]), [0])

for target in ("cpu", "ascend910b"):
    try:
        copy[1](np.ones(8, np.float32), target=target, always_compile=True)
    except RuntimeError as error:
        print(type(error).__name__, error)
if os.fork() == 0:
    os._exit(0)
os.wait()
print("alive")
"""
CAUSE = (
    'this is a bug in Tilewright, not in your kernel: the assertion "it holds" failed at Bug.cpp:7'
)


@pytest.fixture
def broken(tmp_path):
    """An environment in which every compile fails an assertion."""
    library, folder = tmp_path / "bug.so", tmp_path / "100%"
    folder.mkdir()
    compiler = ["c++", "-shared", "-fPIC", "-o", library, "-xc++", "-", f"-L{BUILD}/lib"]
    links = ["-lTilewright", f"-Wl,-rpath,{BUILD}/lib"]
    subprocess.run(compiler + links, input=FAILING_ASSERTION, text=True, check=True)
    return {"LD_PRELOAD": str(library), "TMPDIR": str(folder)}


def test_the_command_line_leaves_a_reproducer_that_compiles(broken):
    result = tilewright("compile", EXAMPLES / "add.mlir", "--target=ascend950", env=broken)
    assert (result.returncode, result.stdout) == (70, "")
    assert CAUSE in result.stderr
    path = re.search(r"reproducer '(.*)'", result.stderr)[1]
    assert path.startswith(broken["TMPDIR"])
    with open(path) as reproducer:
        words = shlex.split(reproducer.readline().split(": tilewright ")[1])
    words = [path if word == "THIS_FILE" else word for word in words]
    assert tilewright(*words, env=broken).returncode == 70
    assert "for ascend950" in tilewright(*words, check=True).stdout


def test_python_lives_on(broken, tmp_path):
    (script := tmp_path / "program.py").write_text(PROGRAM)
    command = [sys.executable, script]
    output = subprocess.check_output(command, env=os.environ | broken, text=True, timeout=120)
    assert output.count(f"RuntimeError {CAUSE}") == 2
    assert output.endswith("alive\n")
    assert len(os.listdir(broken["TMPDIR"])) == 2
