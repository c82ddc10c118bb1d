"""Arrays in any layout, windows with steps, and the patches of convolutions."""

import numpy as np
import pytest
import tilewright as tw
from e2e.python.cases import f32, i32, sample
from e2e.python.targets import CHIPS
from numpy.lib.stride_tricks import sliding_window_view


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def channels_last(shape, dtype):
    batch, channels, *rest = shape
    memory = np.zeros((batch, *rest, channels), dtype)
    return memory, memory.transpose(0, 3, 1, 2)


def spaced(step):
    def make(shape, dtype):
        memory = np.zeros((*shape[:-1], shape[-1] * step), dtype)
        return memory, memory[..., 1::step]

    return make


def transposed(shape, dtype):
    memory = np.zeros(shape[::-1], dtype)
    return memory, memory.T


@tw.jit
def copy_and_add(x, out, sums):
    xs = tw.global_tensor(x)
    for image in range(tw.block_idx(), x.shape[0], tw.block_num()):
        for column in range(0, x.shape[3], 16):
            at = [image, 0, 0, column]
            tile = tw.copy_in(xs, at, [6, 4, 16])
            tw.copy_out(tile, tw.global_tensor(out), at)
            tw.atomic_add(tile, tw.global_tensor(sums), [0, 0, 0, column])


@pytest.mark.parametrize(
    "layouts",
    [(channels_last, spaced(2), transposed), (spaced(7), channels_last, spaced(4))],
    ids=["first", "second"],
)
def test_loads_stores_and_atomics_touch_only_the_view(target, layouts):
    shape = 3, 5, 3, 21
    (_, x), (around_out, out), (around_sums, sums) = (make(shape, i32) for make in layouts)
    x[:] = np.random.default_rng(0).integers(1, 1000, shape)
    copy_and_add[2](OnlyDLPack(x), out, OnlyDLPack(sums))
    np.testing.assert_array_equal(out, x)
    np.testing.assert_array_equal(sums[0], x.sum(0))
    assert around_out.sum() == around_sums.sum() == x.sum()


@tw.jit
def double(x, out):
    tw.static_print("traced")
    tile = tw.copy_in(tw.global_tensor(x), [0, 0], [8, 24])
    tw.copy_out(tile * 2, tw.global_tensor(out), [0, 0])


def test_only_the_closest_axis_and_a_small_stride_compile_again(capsys):
    memory = sample((200, 200), f32)
    memory.flags.writeable = False  # As a broadcast view is.
    for alike in (
        [memory.T[:7, :20], memory.T[:3, ::9], np.broadcast_to(memory[0, :5, None], (5, 9))],
        [memory[:7, :40:2], memory[::50, :9:2]],
        [memory[:7, ::10], memory.T[::30, ::11], np.broadcast_to(memory[0, 0], (5, 9))],
    ):
        for view in alike:
            out = np.zeros(view.shape, f32)
            double[1](view, out)
            np.testing.assert_array_equal(out, view * 2)
        assert capsys.readouterr().out.count("traced") == 1


def test_views_of_one_array_keep_their_order(target):
    @tw.jit
    def add_rows(x, y):
        xs, ys = tw.global_tensor(x), tw.global_tensor(y)
        for row in range(x.shape[0]):
            total = tw.copy_in(xs, [row, 0], [16]) + tw.copy_in(ys, [row, 0], [16])
            tw.copy_out(total, ys, [row, 0])

    memory = np.arange(121, dtype=i32).reshape(11, 11)
    expected = memory.copy()
    for row in range(11):
        expected.T[row] += expected[row].copy()
    add_rows[1](memory, memory.T)
    np.testing.assert_array_equal(memory, expected)


def test_a_wrong_last_stride_is_a_fault(target):
    @tw.jit
    def fill(x, n, stride):
        tw.copy_out(tw.full([32], 1.0), tw.global_tensor(x, [n], [stride]), [0])

    memory = np.zeros(60, f32)
    with pytest.raises(tw.KernelFault, match="between the"):
        fill[1](memory[::2], 10, 3)
    assert not memory[1::2].any()
    with pytest.raises(tw.KernelFault, match="writes"):
        fill[1](memory[::2], 31, 2)
    memory[:] = 0
    fill[1](memory[::2], 15, 4)
    np.testing.assert_array_equal(memory, np.arange(60) % 4 == 0)


def test_gathers_scatters_and_prints_of_views(target, capfd):
    @tw.jit
    def reverse(x, out):
        order = 4 - tw.arange(5)
        xs, outs = (tw.global_tensor(a, [5, 3, 4], a.strides) for a in (x, out))
        tw.scatter(tw.gather(xs, [0], 0, order), 0, tw.arange(5), outs, [0])
        print(tw.global_tensor(x, [2, 2], x.strides[1:]))

    x = np.arange(60, dtype=i32).reshape(5, 4, 3).transpose(0, 2, 1)
    out = np.zeros((4, 3, 5), i32).T
    reverse[1](x, out)
    np.testing.assert_array_equal(out, x[::-1])
    assert "".join(capfd.readouterr().out.split()) == "[[0,3],[1,4]]"


def test_a_tensor_moves_between_layouts():
    @tw.jit
    def back_and_forth(a, b, turns):
        source, target = tw.global_tensor(a), tw.global_tensor(b)
        for _ in range(turns):
            tw.copy_out(tw.copy_in(source, [0, 0], [8, 8]) + 1, target, [0, 0])
            source, target = target, source

    for make in (transposed, spaced(2)):
        a, b = np.arange(35, dtype=i32).reshape(5, 7), make((5, 7), i32)[1]
        back_and_forth[1](a, b, 3)
        np.testing.assert_array_equal([a, b - 1], [np.arange(35).reshape(5, 7) + 2] * 2)


def test_layouts_that_are_refused():
    @tw.jit
    def by_rows(x, pitch):
        tw.copy_out(1.0, tw.global_tensor(x, [4, 4], [pitch, 1]), [0, 1])

    square = np.zeros((4, 4), f32)
    with pytest.raises(ValueError, match=r"strided view.*its own `.strides`"):
        by_rows[1](square.T, 4)
    with pytest.raises(ValueError, match=r"negative stride.*`flip`"):
        double[1](square[:, ::-1], square)
    with pytest.raises(ValueError, match=r"'out' is written.*stride of 0"):
        double[1](square, np.lib.stride_tricks.as_strided(square.copy(), strides=(4, 0)))


@pytest.mark.parametrize("dtype", [np.uint8, np.bool_])
def test_blocks_share_an_array_by_steps(target, dtype):
    @tw.jit
    def interleave(x, out):
        xs, outs = tw.global_tensor(x), tw.global_tensor(out)
        tile = tw.copy_in(xs, [tw.block_idx() - 3], [40], steps=[3], pad_value=1)
        tw.copy_out(tile, outs, [tw.block_idx()], steps=[3])

    x = np.random.default_rng(0).choice([0, 1, 255], 100).astype(dtype)
    out = np.zeros(110, dtype)
    interleave[3](x, out)
    np.testing.assert_array_equal(out, np.pad(x, (3, 7), constant_values=1))


def test_lanes_that_steps_take_past_the_end_are_undefined(target):
    @tw.jit
    def total(x, out):
        tile = tw.copy_in(tw.global_tensor(x), [1, 0], [2, 8], steps=[2, 2])
        tw.copy_out(tile.sum(), tw.global_tensor(out), [0])

    out = np.zeros(1, f32)
    total[1](np.ones((4, 15), f32), out)
    assert out[0] == 16
    for shape in (3, 15), (4, 14):
        with pytest.raises(tw.KernelFault, match="no `pad_value`"):
            total[1](np.ones(shape, f32), out)


@pytest.mark.parametrize("chip", CHIPS)
def test_large_tiles_fit(chip):
    @tw.jit(target=chip)
    def thin(line, thinned, x, out):
        taken = tw.copy_in(tw.global_tensor(line), [1], [50_000], steps=[2])
        tw.copy_out(taken, tw.global_tensor(thinned), [0], steps=[3])
        tw.copy_out(
            tw.copy_in(tw.global_tensor(x), [0, 0], [300, 300]), tw.global_tensor(out), [0, 0]
        )

    line, thinned = sample((99_001,), f32), np.zeros(148_500, f32)
    x, out = sample((290, 299), f32).T, np.zeros((299, 290), f32)
    thin[1](line, thinned, x, out)
    np.testing.assert_array_equal(thinned.reshape(-1, 3), line[1::2, None] * [1, 0, 0])
    np.testing.assert_array_equal(out, x)


@tw.jit
def convolve(x, weights, out, SHAPE: tw.ConstExpr[tuple], FILTERS: tw.ConstExpr[int]):
    patches = tw.copy_patches(tw.global_tensor(x), [-1, -1, 0], SHAPE, 3, stride=[1, 2])
    bank = tw.copy_in(tw.global_tensor(weights), [0] * 4, [3, 3, SHAPE[-1], FILTERS])
    tw.copy_out(patches @ bank.reshape(-1, FILTERS), tw.global_tensor(out), [0, 0])


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("shape", [(30, 40, 256), (60, 50, 3)])
def test_large_patches_fit(chip, shape):
    rows, columns, channels = shape
    draw = np.random.default_rng(0).integers
    x = draw(-3, 4, (rows, 2 * columns - 1, channels)).astype(np.float16)
    weights, out = (
        draw(-3, 4, (3, 3, channels, 40)).astype(np.float16),
        np.zeros((rows * columns, 40), f32),
    )
    convolve[1](x, weights, out, shape, 48, target=chip)
    windows = sliding_window_view(np.pad(x.astype(f32), [(1, 1), (1, 1), (0, 0)]), (3, 3), (0, 1))
    expected = np.tensordot(windows[:, ::2], weights.astype(f32), [(3, 4, 2), (0, 1, 2)])
    np.testing.assert_array_equal(out, expected.reshape(out.shape))


@pytest.mark.parametrize("chip", CHIPS)
def test_wide_patches_go_straight_to_the_cube(chip):
    x, out = np.zeros((9, 9, 32), np.float16), np.zeros((40, 16), f32)
    kernel = convolve.compile(x, x[None], out, (8, 5, 32), 16, target=chip)
    assert kernel.memory["L1"] and not kernel.memory.get("UB")


def test_a_mask_leaves_patches_alone():
    @tw.jit
    def frames(x, out):
        with tw.mask(count=1):
            tile = tw.copy_patches(tw.global_tensor(x), [0, 0], [4, 1], 5, stride=2)
        tw.copy_out(tile, tw.global_tensor(out), [0, 0])

    x, out = np.arange(200, 211, dtype=np.uint8), np.zeros((4, 5), np.uint8)
    frames[1](x[:, None], out)
    np.testing.assert_array_equal(out, sliding_window_view(x, 5)[::2])
