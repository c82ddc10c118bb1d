"""Launches on a grid of several axes."""

import ctypes
import itertools

import numpy as np
import pytest
import tilewright as tw
from e2e.python.targets import CHIPS


@tw.jit
def locate(out, WIDTH: tw.ConstExpr[int] = 16):
    """Each block fills a row: its index and the count on each axis, and then the total."""
    tw.static_print("traced")
    rows = tw.global_tensor(out, [tw.block_num(), WIDTH])
    for axis in tw.static_range(3):
        tw.copy_out(tw.block_idx(axis), rows, [tw.block_idx(), axis])
        tw.copy_out(tw.block_num(axis), rows, [tw.block_idx(), 3 + axis])
    tw.copy_out(tw.block_num(), rows, [tw.block_idx(), 6])


@tw.jit
def count(out):
    tw.copy_out(tw.block_num(), tw.global_tensor(out, [64, 16]), [tw.block_idx(), 0])


def places(*grid):
    x, y, z = [*grid, 1, 1][:3]
    order = itertools.product(range(z), range(y), range(x))
    return [[i, j, k, x, y, z, x * y * z] for k, j, i in order]


def located(kernel, blocks, **options):
    out = np.zeros((1024, 16), np.int32)
    kernel[blocks](out, **options)
    return out[out[:, 6] > 0, :7].tolist()


def test_each_block_knows_its_place_and_no_grid_recompiles(target, capsys):
    for grid in [(2, 3), (5,), (3, 1, 2), (2, 3, 4), (1, 7), (2, 3)]:
        assert located(locate, grid) == places(*grid)
    assert located(locate, 4) == places(4)
    everywhere = located(locate, None)
    assert everywhere == places(len(everywhere))
    assert capsys.readouterr().out.count("traced") <= 1


def test_a_kernel_that_reads_no_axis_runs_every_block(target):
    out = np.zeros((64, 16), np.int32)
    count[2, 3](out)
    assert out[:, 0].tolist() == [6] * 6 + [0] * 58


@pytest.mark.parametrize("stream", [None, 0, object(), ctypes.c_void_p(8)])
def test_a_stream_is_no_axis(stream):
    out = np.zeros((64, 16), np.int32)
    count[2, stream](out)
    assert out[:3, 0].tolist() == [2, 2, 0]
    assert located(locate, ((2, 3), stream)) == places(2, 3)
    assert located(locate, (None, stream)) == located(locate, None)
    if stream != 0:
        assert located(locate, (2, stream)) == places(2)
        assert located(locate, (2, 3, stream)) == places(2, 3)


@pytest.mark.parametrize("grid", [0, np.int64(0), (0, 3), (3, 0), (2, 3, 0), ((2, 0), None)])
def test_no_blocks_do_nothing(grid, tmp_path):
    assert located(locate, 1) == places(1)
    tuned = tw.autotune({"WIDTH": 16}, progress=False)(locate)
    with tw.profile() as profile:
        assert located(locate, grid) == located(tuned, grid) == []
    assert located(locate, grid) == tuned.results == profile.reports == []
    with pytest.raises(TypeError, match="missing a required argument"):
        locate[grid]()
    with pytest.raises(ValueError, match="at least one block"):
        locate.compile(np.zeros(16, np.int32), target=CHIPS[0]).export(tmp_path, grid)


def test_a_grid_may_be_a_list_or_hold_numpy_integers():
    assert located(locate, [2, np.int64(3)]) == places(2, 3)


@pytest.mark.parametrize(
    "grid",
    [(), (2, -1), (0, -1), (2, 3.0), (2, True), (None, 3), (1, 1, 1, 1), (2**16, 2**16)],
)
def test_a_bad_grid_is_refused(grid):
    located(locate, 1)
    with pytest.raises((TypeError, ValueError), match="block"):
        located(locate, grid)


def test_a_bad_axis_is_refused():
    @tw.jit
    def kernel(axis):
        tw.block_idx(axis)

    with pytest.raises(tw.CompileError, match="must be static"):
        kernel[1](0)
    with pytest.raises(tw.CompileError, match="must be 0, 1 or 2, but got 3"):
        kernel[1](tw.ConstExpr(3))


def test_both_vector_cores_of_a_block_have_its_place(target):
    @tw.jit(cv_ratio=2)
    def kernel(out):
        i, j = tw.block_idx(0), tw.block_idx(1)
        place = tw.full([8], 10 * i + j + 1, tw.int32)
        tw.copy_out(place, tw.global_tensor(out, [2, 3, 2, 8]), [i, j, tw.sub_block_idx(), 0])

    out = np.zeros((2, 3, 2, 8), np.int32)
    kernel[2, 3](out)
    assert (out == np.array([[1, 2, 3], [11, 12, 13]])[..., None, None]).all()


def test_dividing_an_index_needs_no_care_for_signs():
    @tw.jit
    def kernel(out):
        tw.copy_out(tw.block_idx(1) // 3, tw.global_tensor(out, [1]), [0])

    assert "select" not in kernel.compile(np.zeros(1, np.int32)).ir


def test_a_matmul_on_a_grid(target):
    @tw.jit
    def matmul(a, b, c, m, n):
        row, column = tw.block_idx(0) * 32, tw.block_idx(1) * 16
        left = tw.copy_in(tw.global_tensor(a, [m, 32]), [row, 0], [32, 32])
        right = tw.copy_in(tw.global_tensor(b, [32, n]), [0, column], [32, 16])
        tw.copy_out(tw.relu(left @ right) + 1, tw.global_tensor(c, [m, n]), [row, column])

    random = np.random.default_rng(0)
    a, b = (random.integers(-3, 4, shape).astype(np.float16) for shape in [(50, 32), (32, 41)])
    c = np.zeros((50, 41), np.float32)
    matmul[2, 3](a, b, c, 50, 41)
    np.testing.assert_array_equal(c, np.maximum(a @ b, 0) + 1)


def test_tuning_and_profiling_take_a_grid():
    tuned = tw.autotune({"WIDTH": 16}, progress=False)(locate)
    assert located(tuned, (2, 3)) == places(2, 3)
    assert located(tuned, (3, 2), target=CHIPS[0]) == places(3, 2)
    with tw.profile() as profile:
        assert located(locate, (2, 3), target=CHIPS[0]) == places(2, 3)
    assert profile.reports[0]["blocks"] == 6
