"""Atomics on one element, and the locks and queues that are built on them."""

import numpy as np
import pytest
import tilewright as tw
from e2e.python.sources import underlined
from e2e.python.targets import TARGETS

ABLE = [target for target in TARGETS if target != "ascend910b"]


@pytest.fixture(params=ABLE)
def able(request, quickest_target):
    tw.set_target(request.param)
    return request.param


def ints(*shape):
    return np.zeros(shape, np.int32)


@pytest.mark.parametrize("dtype", [np.int32, np.int64, np.float32])
def test_each_gives_the_old_value(able, dtype):
    @tw.jit
    def kernel(cells, values, olds):
        memory, out = tw.global_tensor(cells), tw.global_tensor(olds)
        for at in range(values.shape[0]):
            value = tw.copy_in(tw.global_tensor(values), [at])
            seen = [
                tw.atomic_add(value, memory, [0, at]),
                tw.atomic_max(value, memory, [1, at]),
                tw.atomic_min(value, memory, [2, at]),
                tw.atomic_exchange(value, cells + 3 * values.shape[0], at),
                tw.atomic_cas(value, 5, memory, [4, at]),
            ]
            for row, old in enumerate(seen):
                tw.copy_out(old, out, [row, at])

    if dtype is np.float32:
        ends = np.array([np.nan, np.inf, -np.inf, 0, -1.5], dtype)
    else:
        ends = np.array([np.iinfo(dtype).min, np.iinfo(dtype).max, 0, -1], dtype)
    old, values = (x.ravel() for x in np.meshgrid(ends, ends))
    cells, olds = np.tile(old, (5, 1)), np.empty((5, old.size), dtype)
    kernel[1](cells, values, olds)
    is_same = old.view(f"i{old.itemsize}") == values.view(f"i{old.itemsize}")
    with np.errstate(invalid="ignore"):
        combined = [f(old, values) for f in (np.add, np.maximum, np.minimum)]
    np.testing.assert_array_equal(cells, [*combined, values, np.where(is_same, 5, old)])
    np.testing.assert_array_equal(olds, np.tile(old, (5, 1)))


@tw.jit
def locked_sum(lock, total, rounds, LOCKS: tw.ConstExpr[bool] = True):
    for _ in range(rounds):
        if LOCKS:
            while tw.atomic_cas(0, 1, lock, 0) != 0:
                pass
        sums = tw.global_tensor(total)
        tw.copy_out(tw.copy_in(sums, [0], [100]) + tw.block_idx(), sums, [0])
        tw.atomic_exchange(0, lock, 0)


@pytest.mark.parametrize("blocks", [6, 100])
def test_a_lock(able, blocks):
    total = ints(100)
    locked_sum[blocks](ints(1), total, 3, threads=4)
    assert (total == 3 * sum(range(blocks))).all()


def test_without_the_lock_it_is_a_race():
    with pytest.raises(tw.KernelFault, match="race"):
        locked_sum[3](ints(1), ints(100), 1, LOCKS=False, target="ascend950")


def test_a_lock_that_is_never_released_is_a_deadlock(able):
    with pytest.raises(tw.KernelFault, match="deadlock"):
        locked_sum[2](np.ones(1, np.int32), ints(100), 1)


def test_tickets_are_served_in_turn(able):
    @tw.jit
    def kernel(counters, log):
        for _ in range(3):
            ticket = tw.atomic_add(1, counters, 0)
            while tw.atomic_add(0, counters, 1) != ticket:
                pass
            entries = tw.global_tensor(log)
            tw.copy_out(tw.copy_in(entries, [ticket]) + ticket, entries, [ticket + 1])
            tw.atomic_add(1, counters, 1)

    log = ints(13)
    kernel[4](ints(2), log, threads=4)
    assert log.tolist() == [0, *np.cumsum(range(12))]


@pytest.mark.parametrize("cv_ratio", [1, 2])
def test_a_queue_of_products(able, cv_ratio):
    @tw.jit
    def kernel(queue, a, out):
        while (job := tw.atomic_add(1, queue, 0)) < a.shape[0]:
            tile = tw.copy_in(tw.global_tensor(a), [job, 0, 0], [32, 32])
            tw.atomic_add(tw.abs(tile @ tile) + 1, tw.global_tensor(out), [job, 0, 0])

    a = np.random.default_rng(0).integers(-3, 4, (11, 32, 32)).astype(np.float16)
    queue, out = ints(1), np.zeros(a.shape, np.float32)
    kernel[3](queue, a, out, cv_ratio=cv_ratio, threads=3)
    np.testing.assert_array_equal(out, np.abs(a.astype(np.float32) @ a) + 1)
    assert queue[0] == 11 + 3


def test_both_vector_cores_work_under_one_lock(able):
    @tw.jit(cv_ratio=2)
    def kernel(lock, a, total, peak):
        tile, sums = tw.copy_in(tw.global_tensor(a), [0, 0], [32, 32]), tw.global_tensor(total)
        while tw.atomic_exchange(1, lock, 0) == 1:
            pass
        result = tw.copy_in(sums, [0, 0], [32, 32]) + tile @ tile
        tw.copy_out(result, sums, [0, 0])
        tw.atomic_max(result.max(), peak, 0)
        tw.atomic_exchange(0, lock, 0)

    total, peak = np.zeros((32, 32), np.float32), np.zeros(1, np.float32)
    kernel[5](ints(1), np.ones((32, 32), np.float16), total, peak)
    assert (total == 160).all()
    assert peak[0] == 160


def test_each_named_sub_block_takes_a_ticket(able):
    @tw.jit(cv_ratio=2)
    def kernel(queue, a, out):
        tile = tw.copy_in(tw.global_tensor(a), [0, 0], [32, 32])
        half = tw.copy(tile @ tile, distrib="SplitByM")
        tw.copy_out(half, tw.global_tensor(out), [tw.atomic_add(16, queue, 0), 0])

    out = np.zeros((64, 32), np.float32)
    kernel[2](ints(1), np.ones((32, 32), np.float16), out)
    assert (out == 32).all()


def test_the_last_block_sees_what_the_others_stored(able):
    @tw.jit
    def kernel(done, parts, total):
        rows = tw.global_tensor(parts)
        tw.copy_out(tw.arange(50) * tw.block_idx(), rows, [tw.block_idx(), 0])
        if tw.atomic_add(1, done, 0) == tw.block_num() - 1:
            tw.copy_out(tw.copy_in(rows, [0, 0], [7, 50]).sum(0), tw.global_tensor(total), [0])

    total = ints(50)
    kernel[7](ints(1), ints(7, 50), total, threads=4)
    np.testing.assert_array_equal(total, np.arange(50) * 21)


@tw.jit
def count(counter, at):
    tw.atomic_add(2, counter, at)


def test_every_target_counts_if_the_old_value_is_not_used(target):
    counter = ints(3)
    count[9](counter, 1)
    assert counter.tolist() == [0, 18, 0]
    with pytest.raises(tw.KernelFault, match="out of bounds"):
        count[1](counter, 3)


def test_an_element_of_a_transposed_view(target):
    @tw.jit
    def kernel(counters):
        tw.atomic_add(1, tw.global_tensor(counters), [2, 1])

    counters = ints(4, 6)
    kernel[3](counters[:, ::2].T)
    assert counters[1, 4] == counters.sum() == 3


def test_timing_changes_no_array():
    counter = ints(1)
    count[2](counter, 0, target="ascend950", timing_only=True)
    assert not counter.any()


def test_a_chip_without_them_is_named():
    with pytest.raises(tw.CompileError, match="ascend910b has no scalar atomics") as refusal:
        locked_sum[2](ints(1), ints(100), 1, target="ascend910b")
    assert underlined(str(refusal.value))[0] == "tw.atomic_cas(0, 1, lock, 0)"


def test_a_condition_may_assign():
    @tw.jit
    def kernel(out, n):
        total = 0
        while (n := n - 1) > 0:
            if n == 3:
                continue
            total += n
        tw.copy_out(total * 10 + n, tw.global_tensor(out), [0])

    out = ints(1)
    kernel[1](out, 6)
    assert out[0] == (5 + 4 + 2 + 1) * 10
