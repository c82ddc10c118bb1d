"""Loops that wait for another block through global memory, and loops that never end."""

import os
import re
import signal
import subprocess
import threading

import numpy as np
import pytest
import tilewright as tw
from e2e.python.targets import CHIPS
from support.kernels import compile_ir
from support.tools import tilewright

# Scalar stores of two blocks must not share a cache line.
LINE = 16
N = 100

ONLY_WAITS = """
!g = tensor<1xi32, #asctile.global>
func.func @wait(%pointer: memref<*xi32, 22>) {
  %zero = arith.constant 0 : i32
  %flag = asctile.tensor %pointer() : memref<*xi32, 22>, !g
  scf.while : () -> () {
    %seen = asctile.get_value %flag[%zero] : !g
    %again = arith.cmpi eq, %seen, %zero : i32
    scf.condition(%again)
  } do {
    scf.yield
  }
  return
}"""


def ints(*shape):
    return np.zeros(shape, np.int32)


@tw.jit
def plainly(flags, at):
    while tw.copy_in(flags, [at]) == 0:
        pass


@tw.jit
def on_a_carried_value(flags, at):
    seen = tw.copy_in(flags, [at])
    while seen == 0:
        seen = tw.copy_in(flags, [at])


@tw.jit
def until_a_break(flags, at):
    while True:
        if tw.copy_in(flags, [at]) != 0:
            break


@tw.jit
def on_a_tile(flags, at):
    while tw.copy_in(flags, [at], [8]).max() == 0:
        pass


@tw.jit
def counting(flags, at):
    spins = 0
    while tw.copy_in(flags, [at]) == 0:
        spins += 1
    tw.copy_out(min(spins, 0) + 1, flags, [at + 8])


@tw.jit
def with_a_limit(flags, at):
    spins = 0
    while tw.copy_in(flags, [at]) == 0 and spins < 2_000_000_000:
        spins += 1


@tw.jit
def relay(flags_ptr, rows_ptr, blocks, wait: tw.ConstExpr):
    """From the last block to the first, each doubles the next one's row and adds 1."""
    flags = tw.global_tensor(flags_ptr, [blocks * LINE])
    rows = tw.global_tensor(rows_ptr, [blocks + 1, N])
    own = tw.block_idx()
    if own + 1 < blocks:
        wait(flags, (own + 1) * LINE)
    tw.copy_out(tw.copy_in(rows, [own + 1, 0], [1, N]) * 2 + 1, rows, [own, 0])
    tw.copy_out(1, flags, [own * LINE])


@pytest.mark.parametrize(
    "wait",
    [plainly, until_a_break, on_a_carried_value, on_a_tile, counting, with_a_limit],
    ids=lambda f: f.__name__,
)
def test_a_block_waits_for_a_later_one(target, wait):
    for threads in 1, 3:
        rows = ints(6, N)
        rows[5] = np.arange(N)
        relay[5](ints(5 * LINE), rows, 5, wait, threads=threads)
        scales = 2 ** np.arange(5, -1, -1)[:, None]
        np.testing.assert_array_equal(rows, (np.arange(N) + 1) * scales - 1)


def test_blocks_meet_at_a_counter(target):
    @tw.jit
    def rotate(count_ptr, rows_ptr, out_ptr, blocks):
        count = tw.global_tensor(count_ptr, [8])
        rows, out = (
            tw.global_tensor(rows_ptr, [3, blocks, N]),
            tw.global_tensor(out_ptr, [blocks, N]),
        )
        own = tw.block_idx()
        row = tw.full([1, 1, N], own, tw.int32)
        for turn in range(3):
            tw.copy_out(row, rows, [turn, own, 0])
            tw.atomic_add(tw.full([8], 1, tw.int32), count, [0])
            while tw.copy_in(count, [0]) < (turn + 1) * blocks:
                pass
            row = tw.copy_in(rows, [turn, (own + 1) % blocks, 0], [1, 1, N]) + 10
        tw.copy_out(row.reshape(1, N), out, [own, 0])

    for threads in 1, 2:
        out = ints(7, N)
        rotate[7](ints(8), ints(3, 7, N), out, 7, threads=threads)
        np.testing.assert_array_equal(out.T, np.tile((np.arange(7) + 3) % 7 + 30, (N, 1)))


@pytest.mark.parametrize("cv_ratio", [1, 2])
def test_a_product_is_handed_to_another_blocks_product(target, cv_ratio):
    @tw.jit(cv_ratio=cv_ratio)
    def chain(flag_ptr, a_ptr, square_ptr, out_ptr):
        flag = tw.global_tensor(flag_ptr, [1])
        a, square = tw.global_tensor(a_ptr, [32, 32]), tw.global_tensor(square_ptr, [32, 32])
        if tw.block_idx() == 1:
            x = tw.copy_in(a, [0, 0], [32, 32])
            tw.copy_out(x @ x, square, [0, 0])
            tw.copy_out(1, flag, [0])
        else:
            plainly(flag, 0)
            y = tw.copy_in(square, [0, 0], [32, 32]) @ tw.copy_in(a, [0, 0], [32, 32])
            tw.copy_out(y * y, tw.global_tensor(out_ptr, [32, 32]), [0, 0])

    a = np.random.default_rng(0).integers(-2, 3, (32, 32)).astype(np.float32)
    out = np.zeros_like(a)
    chain[2](ints(1), a, np.zeros_like(a), out)
    np.testing.assert_array_equal(out, (a @ a @ a) ** 2)


def test_a_wait_that_nothing_ends_is_a_deadlock(target):
    @tw.jit
    def wait(flag_ptr):
        flag = tw.global_tensor(flag_ptr, [1])
        while tw.copy_in(flag, [0]) == 0:
            pass

    wait[2](ints(1) + 1)
    with pytest.raises(tw.KernelFault, match=r"(?s)deadlock.*while tw\.copy_in"):
        wait[2](ints(1))


def test_blocks_that_each_wait_for_the_other_are_a_deadlock(target):
    @tw.jit
    def after_you(flags_ptr):
        flags = tw.global_tensor(flags_ptr, [2 * LINE])
        counting(flags, (1 - tw.block_idx()) * LINE)
        tw.copy_out(1, flags, [tw.block_idx() * LINE])

    with pytest.raises(tw.KernelFault, match="deadlock"):
        after_you[2](ints(2 * LINE))


def test_a_fault_ends_the_blocks_that_wait_for_it(target):
    @tw.jit
    def lost(flag_ptr, at):
        flag = tw.global_tensor(flag_ptr, [at + 1])
        if tw.block_idx() == 1:
            tw.copy_out(1, flag, [at])
        with_a_limit(flag, 0)

    with pytest.raises(tw.KernelFault, match="out of bounds"):
        lost[2](ints(1), 5)


def test_a_loop_without_effects_is_kept(target):
    @tw.jit
    def idle(n):
        while n > 0:
            pass

    idle[1](0)
    with pytest.raises(tw.KernelFault, match="deadlock"):
        idle[1](1)


@pytest.mark.parametrize("target", ["cpu", "sme"], indirect=True)
def test_ctrl_c_stops_a_loop_whose_result_is_unused(target):
    @tw.jit
    def spin(step):
        i = 1
        while i != 0:
            i = i * step | step

    spin[1](0)
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        spin[1](3)


def test_a_loop_that_only_looks_like_a_wait_runs_on_any_grid(target):
    @tw.jit
    def triangle(counts_ptr, blocks):
        counts, at = tw.global_tensor(counts_ptr, [blocks * LINE]), tw.block_idx() * LINE
        i, total = 0, 0
        while i < tw.copy_in(counts, [at]):
            i, total = i + 1, total + i
        tw.copy_out(total, counts, [at])

    counts, sizes = ints(1100, LINE), np.arange(1100) % 20 * (1 + 30 * (np.arange(1100) < 20))
    counts[:, 0] = sizes
    triangle[1100](counts, 1100)
    np.testing.assert_array_equal(counts[:, 0], sizes * (sizes - 1) // 2)


@pytest.mark.parametrize("cv_ratio", [1, 2])
def test_a_loop_reads_anew_after_each_wait(target, cv_ratio):
    """Two blocks take turns on one matrix, whose load looks the same in every iteration."""

    @tw.jit(cv_ratio=cv_ratio)
    def rally(turn_ptr, x_ptr, shift_ptr, rounds):
        turn, x = tw.global_tensor(turn_ptr, [1]), tw.global_tensor(x_ptr, [32, 32])
        for own in range(tw.block_idx(), 2 * rounds, 2):
            while tw.copy_in(turn, [0]) != own:
                pass
            shift = tw.copy_in(tw.global_tensor(shift_ptr, [32, 32]), [0, 0], [32, 32])
            tw.copy_out(tw.copy_in(x, [0, 0], [32, 32]) @ shift + own, x, [0, 0])
            tw.copy_out(own + 1, turn, [0])

    start = np.arange(1024, dtype=np.float32).reshape(32, 32)
    x, shift = start.copy(), np.roll(np.eye(32, dtype=np.float32), 1, 1)
    rally[2](ints(1), x, shift, 5)
    np.testing.assert_array_equal(x, np.roll(start, 10, 1) + 45)


@pytest.mark.parametrize("chip", CHIPS)
def test_a_device_refreshes_its_cache_and_starts_all_blocks(chip):
    source = compile_ir(ONLY_WAITS, target=chip)
    assert "__schedmode__(1)" in source
    assert re.search(r"(?s)while \(true\).*DataCacheCleanAndInvalid.*GetValue.*break", source)


def test_a_wait_in_an_object_file_ends_or_is_a_fault(tmp_path):
    flags = ["--target=cpu", "--emit=obj", "-o", tmp_path / "wait.o"]
    tilewright("compile", "-", *flags, input=ONLY_WAITS).check_returncode()
    main = """#include "wait.h"
    int main(void) {
      int32_t set = 1, clear = 0;
      return tilewright_wait_launch(3, &set, 1) || !tilewright_wait_launch(3, &clear, 1);
    }"""
    (tmp_path / "main.c").write_text(main)
    command = ["cc", "-Wall", "-Werror", "main.c", "wait.o", "-pthread", "-lm"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert subprocess.run([tmp_path / "a.out"]).returncode == 0
