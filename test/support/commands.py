"""A small kernel for the tests of the command line, and a check on how a command fails."""

import numpy as np

from support.tools import EXAMPLES, tilewright

ADD = EXAMPLES / "add.mlir"


def copy_kernel(dtype="f32", name="copy", source="x"):
    """`y[:n] = x[:n]`, for up to 64 elements."""
    return f"""
!p = memref<*x{dtype}, 22>
!g = tensor<?x{dtype}, #asctile.global>
!t = tensor<64x{dtype}, #asctile.local<UB>>
func.func @{name}(%{source}: !p, %y: !p, %n: i32) {{
  %zero = arith.constant 0 : i32
  %from = asctile.tensor %{source}(%n) : !p, !g
  %to = asctile.tensor %y(%n) : !p, !g
  %tile = asctile.load %from[%zero] : !g, !t
  asctile.store %tile, %to[%zero] : !t, !g
  return
}}
"""


def prepare(folder, count=10):
    """Writes `copy.mlir` and `x.npy`, and returns the array."""
    (folder / "copy.mlir").write_text(copy_kernel())
    array = np.arange(1, count + 1, dtype=np.float32)
    np.save(folder / "x.npy", array)
    return array


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def assert_fails(folder, words, status, text, **keywords):
    """The command exits with `status` and one error that has `text`, and changes no file."""
    before = snapshot(folder)
    result = tilewright(*words, cwd=folder, **keywords)
    assert result.returncode == status, result.stderr
    assert text in result.stderr
    assert result.stderr.count("error:") == 1, result.stderr
    assert result.stdout == ""
    assert snapshot(folder) == before
    return result.stderr
