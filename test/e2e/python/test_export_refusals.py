"""An exported kernel refuses, on the host, the arguments that would fault on `cpu`."""

import ctypes
import subprocess

import numpy as np
import pytest
import tilewright as tw
from support.tools import CHIPS

SHIM = """
#include "launch.h"
#include "refusals.h"
using namespace tilewright_project;
extern "C" const char *refusal(const Value *values, int count, int blocks) {
  static std::string text;
  text = findRefusal(signature_%(name)s(), {values, values + count}, blocks);
  return text.c_str();
}
"""


def exported_refusal(kernel, folder, *example):
    """The project's own `findRefusal`, as a function of a block count and the arguments."""
    kernel.compile(*example, target=CHIPS[0]).export(folder)
    (folder / "shim.cpp").write_text(SHIM % {"name": f"{kernel.__name__}_kernel"})
    checks = ["-Wall", "-Werror", "-fsanitize=undefined", "-fsanitize-undefined-trap-on-error"]
    command = ["c++", "-std=c++17", *checks, "-shared", "-fPIC", "shim.cpp", "-o", "shim.so"]
    # The launcher is never called.
    subprocess.run([*command, "-Wl,-z,lazy"], cwd=folder, check=True)
    libc = ctypes.CDLL(None)
    libc.dlopen.restype = ctypes.c_void_p
    handle = libc.dlopen(bytes(folder / "shim.so"), 1)
    function = ctypes.CDLL(None, handle=handle).refusal
    function.restype = ctypes.c_char_p

    def refusal(blocks, *values):
        rows = [(v.ctypes.data, v.nbytes, 0) if np.ndim(v) else (0, 0, v) for v in values]
        table = np.array(rows, np.int64)
        return function(table.ctypes, len(values), blocks).decode()

    return refusal


@tw.jit
def tiles(out, a, b):
    """The view is larger than what is touched."""
    for at in range(tw.block_idx() * 8, a, tw.block_num() * 8):
        tw.copy_out(tw.full([8], 1.0), tw.global_tensor(out, [a + b]), [at])


@tw.jit
def rows(out, a, b):
    """A view for each row, which overhangs."""
    for row in range(tw.block_idx(), a // 4, tw.block_num()):
        view = tw.global_tensor(out + row * b, [32])
        tw.copy_out(tw.full([32], 1.0), view, [0], real_shape=[b - 2])


@tw.jit
def strided(out, a, b):
    view = tw.global_tensor(out + (b - 9) // 4, [a % 7, 5], strides=[b, 1])
    if a > 9 or b == 3:
        tile = tw.copy_in(view, [tw.block_idx() - 2, -1], [3, 8], pad_value=0)
        tw.copy_out(tile, view, [tw.block_idx() - 2, -1])


@tw.jit
def elements(out, a, b):
    low, high = tw.block_idx() + 1, 1
    while low < a * 3:
        tw.copy_out(1.0, tw.global_tensor(out, [1]), [low ^ (b & 3)])
        low, high = high, low + high
    for step in range(b // 5):
        high += step if step % 2 else -3
    tw.copy_out(2.0, tw.global_tensor(out, [1]), [min(high, a << 1)])


@tw.jit
def stepped(out, a, b):
    """The step is an argument, two values trade places, and a product wraps."""
    total, last = tw.block_idx(), a // (b - 30)
    for at in range(last, a, b + 1):
        total, last = last + at, total
        tw.copy_out(1.0, tw.global_tensor(out, [1]), [abs(total) * 0x10001 * 0x10001 & 63])


@pytest.mark.parametrize("kernel", [tiles, rows, strided, elements, stepped])
def test_an_array_is_refused_exactly_when_it_is_too_short(kernel, tmp_path):
    refusal = exported_refusal(kernel, tmp_path, np.zeros(999, np.float32), 12, 12)
    random = np.random.default_rng(0)
    outcomes = set()
    for blocks, size, a, b in random.integers([1, 0, -2, 0], [5, 90, 40, 20], (600, 4)).tolist():
        out = np.zeros(size, np.float32)
        try:
            kernel[blocks](out, a, b, target="cpu", threads=1)
            faults = False
        except tw.KernelFault:
            faults = True
        text = refusal(blocks, out, a, b)
        assert text.startswith(f"'out' has {size} elements") == faults, (blocks, size, a, b)
        outcomes.add(faults)
    assert outcomes == {False, True}


def test_a_view_must_fit_whole_where_data_says_what_is_touched(tmp_path):
    @tw.jit
    def lookup(table, index, out, count, has_table):
        if has_table > 0:
            picks = tw.copy_in(tw.global_tensor(index, [4]), [0], [4])
            found = tw.gather(tw.global_tensor(table, [count, 8]), [0], 0, picks)
            for at in range(tw.copy_in(tw.global_tensor(index, [4]), [0])):
                tw.copy_out(found, tw.global_tensor(out, [count, 8]), [at, 0])

    table, out = np.zeros((2, 10, 8), np.float32)
    index = np.zeros(4, np.int32)
    refusal = exported_refusal(lookup, tmp_path, table, index, out, 10, 1)
    assert refusal(1, table, index, out, 10, 1) == ""
    assert refusal(1, table[:9], index, out, 10, 1).startswith("'table' has 72 elements")
    assert refusal(1, table, index, out[:9], 10, 1).endswith("reaches element 79")
    assert refusal(1, table[:0], index, out, 2**31 - 1, 0) == ""


def test_the_array_that_is_chosen_is_the_one_that_must_fit(tmp_path):
    @tw.jit
    def turns(a, b, steps):
        for step in range(steps):
            tw.copy_out(1.0, tw.global_tensor(a, [steps]), [step])
            a, b = b, a

    x, y = np.zeros((2, 8), np.float32)
    refusal = exported_refusal(turns, tmp_path, x, y, 8)
    assert refusal(1, x[:5], y[:4], 5) == refusal(1, x[:3], y[:4], 4) == ""
    assert refusal(1, x[:4], y, 5).startswith("'a' has 4 elements")
    assert refusal(1, x, y[:3], 5).startswith("'b' has 3 elements")


def test_arrays_overlap_only_as_they_were_compiled_to(tmp_path):
    @tw.jit
    def add(x, y, out):
        x, y, out = (tw.global_tensor(array, [8]) for array in (x, y, out))
        tw.copy_out(tw.copy_in(x, [0], [8]) + tw.copy_in(y, [0], [8]), out, [0])

    memory = np.zeros(32, np.float32)
    x, y, z, shifted = memory[:8], memory[12:20], memory[24:], memory[1:9]
    in_place = exported_refusal(add, tmp_path / "in_place", x, y, x)
    assert in_place(1, x, y, x) == in_place(1, x, y, z) == in_place(1, x, shifted, z) == ""
    assert "'x' overlaps 'out', but was compiled to start" in in_place(1, x, y, shifted)
    assert "'y' overlaps 'out', but was compiled not to" in in_place(1, x, y, y)
    anyhow = exported_refusal(add, tmp_path / "anyhow", shifted, y, x)
    assert anyhow(1, x, y, shifted) == anyhow(1, x, y, x) == ""
    assert "'y' overlaps 'out'" in anyhow(1, x, y, y)


def test_the_array_behind_a_tile_of_offsets_must_be_as_long_as_is_said(tmp_path):
    @tw.jit
    def squares(out):
        tw.store(out, tw.arange(8) * tw.arange(8), 1.0)

    out = np.zeros(50, np.float32)
    refusal = exported_refusal(squares, tmp_path, out)
    assert not refusal(1, out, 50)
    assert refusal(1, out, 51).startswith("'out' has 50 elements")
