"""The manual's listings are what the compiler prints today."""

import runpy
import subprocess
import sys

import numpy as np
import pytest
from support.tolerance import assert_close
from support.tools import BUILD, ROOT, targets


def generate(*flags):
    command = [sys.executable, ROOT / "scripts" / "generate_listings.py", "--build", BUILD, *flags]
    return subprocess.run(command, capture_output=True, text=True)


def test_committed_listings_are_current():
    result = generate("--check")
    assert result.returncode == 0, result.stderr


def test_a_stale_listing_is_noticed_and_filled(tmp_path):
    page = tmp_path / "page.md"
    mark = "<!-- listing: examples/ir/add.mlir import around=arith.addf -->"
    page.write_text(f"Above.\n{mark}\nstale\n<!-- end -->\nBelow.\n")
    result = generate("--docs", tmp_path, "--check")
    assert result.returncode == 1 and "page.md" in result.stderr

    assert generate("--docs", tmp_path).returncode == 0
    text = page.read_text()
    assert text.startswith(f"Above.\n{mark}\n```mlir\n") and text.endswith("end -->\nBelow.\n")
    assert "!ub_tile = tensor<4096xf32, #asctile.local<UB>>\n" in text
    assert "scf.for" in text and "func.func" not in text and "stale" not in text
    assert generate("--docs", tmp_path, "--check").returncode == 0


@pytest.mark.parametrize("target", targets())
def test_the_kernel_of_the_listings_is_right(target):
    kernel = runpy.run_path(str(ROOT / "examples" / "stages.py"))["exp"]
    x, y = np.linspace(-4, 4, 1000, dtype=np.float32), np.zeros(1000, np.float32)
    kernel[1](x, y, target=target)
    assert_close(y, np.exp(2 * x.astype(np.float64)))
