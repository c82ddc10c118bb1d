"""Finds the built tools, and runs them."""

import functools
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TILEWRIGHT_BUILD_DIR", ROOT / "build")).absolute()
TILEWRIGHT = BUILD / "bin" / "tilewright"
OPT = BUILD / "bin" / "tilewright-opt"
EXAMPLES = ROOT / "examples" / "ir"

CHIPS = ["ascend910b", "ascend950"]


def tilewright(*words, env=None, **keywords):
    """Runs the `tilewright` command with `env` added to the environment."""
    keywords = {"capture_output": True, "text": True, "timeout": 600} | keywords
    return subprocess.run([TILEWRIGHT, *map(str, words)], env=os.environ | (env or {}), **keywords)


@functools.cache
def targets():
    """The name of every target, for `pytest.mark.parametrize`."""
    listing = tilewright("targets", check=True).stdout
    return [line.split()[0] for line in listing.splitlines() if not line.startswith(" ")]
