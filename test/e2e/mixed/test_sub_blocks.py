"""Kernels that tell their two vector cores apart, or say how to share the work."""

import numpy as np
import pytest
import tilewright as tw
from support.tools import CHIPS

every_target = pytest.mark.parametrize("target", [*CHIPS, "cpu"])

SIDE = 64
Mode = tw.DistribMode


def factors(count):
    return np.random.default_rng(0).integers(-2, 3, (count, SIDE, SIDE)).astype(np.float16)


@tw.jit
def tile_of(pointer, index):
    return tw.copy_in(
        tw.global_tensor(pointer, [index + 1, SIDE, SIDE]), [index, 0, 0], [SIDE, SIDE]
    )


@tw.jit(cv_ratio=2)
def who_am_i(out):
    rows = tw.global_tensor(out, [2 * tw.block_num(), 16])
    tw.copy_out(
        tw.full([16], tw.sub_block_idx() + 10 * tw.sub_block_num()), rows, [tw.block_idx(), 0]
    )


@every_target
def test_block_index_counts_vector_cores(target):
    out = np.zeros((6, 16), np.int32)
    who_am_i[3](out, target=target)
    np.testing.assert_array_equal(out[:, 0], [20, 21] * 3)
    out[:] = 0
    who_am_i[3](out, target=target, cv_ratio=1)
    np.testing.assert_array_equal(out[:, 0], [10, 10, 10, 0, 0, 0])


@tw.jit(cv_ratio=2)
def split_and_join(a, halves, out, count, SPLIT: tw.ConstExpr, JOIN: tw.ConstExpr):
    for index in range(tw.block_idx() // tw.sub_block_num(), count, tw.block_num()):
        half = tw.copy(tile_of(a, index) @ tile_of(a, 0), location="UB", distrib=SPLIT)
        kept = tw.global_tensor(halves, [count, 2, *half.shape])
        tw.copy_out(half, kept, [index, tw.sub_block_idx(), 0, 0])
        joined = tw.copy((half + tw.sub_block_idx()).to(tw.float16), location="L1", distrib=JOIN)
        tw.copy_out(
            joined @ tile_of(a, 0), tw.global_tensor(out, [count, SIDE, SIDE]), [index, 0, 0]
        )


@pytest.mark.parametrize(
    ("axis", "modes"), [(1, (Mode.SplitByM, Mode.JoinByM)), (2, (Mode.SplitByN, Mode.JoinByN))]
)
@every_target
def test_split_and_join(target, axis, modes):
    a = factors(7)
    first, second = np.split(a.astype(np.float32) @ a[0], 2, axis)
    halves, out = np.empty((7, 2, *first.shape[1:]), np.float32), np.empty(a.shape, np.float32)
    split_and_join[2](a, halves, out, len(a), *modes, target=target)
    np.testing.assert_array_equal(halves, np.stack([first, second], 1))
    np.testing.assert_array_equal(out, np.concatenate([first, second + 1], axis) @ a[0])


@tw.jit(cv_ratio=2)
def on_the_second_core(a, kept, out):
    product = tile_of(a, 0) @ tile_of(a, 1)
    if tw.sub_block_idx() == 1:
        whole = tw.copy(product, location="UB", distrib=Mode.FullVec1)
        tw.copy_out(whole, tw.global_tensor(kept, [SIDE, SIDE]), [0, 0])
    mine = tile_of(a, 0) + tw.sub_block_idx()
    theirs = tw.copy(mine, location="L1", distrib=Mode.FullVec1)
    tw.copy_out(theirs @ tile_of(a, 1), tw.global_tensor(out, [SIDE, SIDE]), [0, 0])


@every_target
def test_one_core_takes_the_whole_tile(target):
    a = factors(2)
    kept, out = np.empty(a.shape, np.float32)
    on_the_second_core[1](a, kept, out, target=target)
    np.testing.assert_array_equal(kept, a[0].astype(np.float32) @ a[1])
    np.testing.assert_array_equal(out, (a[0].astype(np.float32) + 1) @ a[1])


@every_target
def test_distrib_needs_two_cores(target):
    a = factors(2)
    with pytest.raises(tw.CompileError, match="needs cv_ratio=2"):
        on_the_second_core[1](a, *np.empty(a.shape, np.float32), target=target, cv_ratio=1)


@tw.jit(cv_ratio=2)
def by_strategy(a, out, marks, count, SPLIT: tw.ConstExpr):
    tw.copy_out(
        tw.full([16], 1), tw.global_tensor(marks, [2 * tw.block_num(), 16]), [tw.block_idx(), 0]
    )
    for index in range(tw.block_idx() // tw.sub_block_num(), count, tw.block_num()):
        product = tile_of(a, index) @ tile_of(a, 0)
        with tw.cv_strategy(SPLIT):
            again = (product + 1).to(tw.float16) @ tile_of(a, 0)
            tw.atomic_add(again * 2, tw.global_tensor(out, [count, SIDE, SIDE]), [index, 0, 0])


@pytest.mark.parametrize("split", [Mode.SplitByM, Mode.SplitByN])
@every_target
def test_strategy_does_each_element_once(target, split):
    a, marks = factors(5), np.zeros((4, 16), np.int32)
    out = np.zeros(a.shape, np.float32)
    by_strategy[2](a, out, marks, len(a), split, target=target)
    np.testing.assert_array_equal(out, (a.astype(np.float32) @ a[0] + 1) @ a[0] * 2)
    np.testing.assert_array_equal(marks, 1)


@tw.jit(cv_ratio=2)
def lopsided(a, out):
    if tw.sub_block_idx() == 0:
        product = (tile_of(a, 0) + 1) @ tile_of(a, 1)
        tw.copy_out(product, tw.global_tensor(out, [SIDE, SIDE]), [0, 0])


@pytest.mark.parametrize("target", CHIPS)
def test_hand_over_that_one_core_skips_is_refused(target):
    with pytest.raises(tw.CompileError, match="all the cores of a block must take part"):
        lopsided[1](factors(2), np.empty((SIDE, SIDE), np.float32), target=target)


@tw.jit
def put(tile, pointer, index):
    tw.copy_out(tile, tw.global_tensor(pointer, [index + 1, SIDE, SIDE]), [index, 0, 0])


@tw.jit(cv_ratio=2)
def each_its_own_scalar(a, choices, out, count):
    for turn in range(count):
        choice = tile_of(choices, 2 * turn + tw.sub_block_idx()).max()
        put(tile_of(a, choice) @ tile_of(a, 0) + choice, out, 2 * turn + tw.sub_block_idx())


@every_target
def test_scalar_for_the_cube_core_stays_each_cores_own(target):
    a, chosen = factors(4), np.array([1, 3, 2, 0, 3, 1], np.int32)[:, None, None]
    out = np.empty((6, SIDE, SIDE), np.float32)
    each_its_own_scalar[1](a, np.tile(chosen, (SIDE, SIDE)), out, 3, target=target)
    firsts = a[chosen.ravel()[::2].repeat(2)].astype(np.float32)
    np.testing.assert_array_equal(out, firsts @ a[0] + chosen)


@tw.jit(cv_ratio=2)
def lopsided_scalar(a, choices, out):
    if tw.sub_block_idx() == 0:
        put(tile_of(a, tile_of(choices, 0).max()) @ tile_of(a, 0), out, 0)


@pytest.mark.parametrize("target", CHIPS)
def test_scalar_that_one_core_skips_is_refused(target):
    choices, out = np.ones((SIDE, SIDE), np.int32), np.empty((SIDE, SIDE), np.float32)
    with pytest.raises(tw.CompileError, match="must take part in moving a scalar"):
        lopsided_scalar[1](factors(2), choices, out, target=target)


@tw.jit(cv_ratio=2)
def from_a_carried_start(a, out, rounds):
    start = 0
    for _ in range(rounds):
        start = start + tw.sub_block_idx()
    for index in range(start, start + 2):
        put(tile_of(a, 0) @ tile_of(a, 1) + index, out, index)


@every_target
def test_loop_starts_from_a_carried_sub_block(target):
    a, out = factors(2), np.zeros((4, SIDE, SIDE), np.float32)
    from_a_carried_start[1](a, out, 2, target=target)
    np.testing.assert_array_equal(out, a[0].astype(np.float32) @ a[1] + np.arange(4)[:, None, None])
