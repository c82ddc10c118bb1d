"""Products that crowd each other out of the cube's memories give NumPy's values."""

import runpy

import numpy as np
import pytest
import tilewright as tw
from support.tools import CHIPS, ROOT, targets

TARGETS = pytest.mark.parametrize("target", targets())


def small_integers(*shape, dtype=np.float32):
    """Their products and sums are exact in any order."""
    return np.random.default_rng(sum(shape)).integers(-3, 4, shape).astype(dtype)


def whole(x, shape):
    return tw.copy_in(tw.global_tensor(x, shape), [0] * len(shape), shape)


def put(tile, x):
    tw.copy_out(tile, tw.global_tensor(x, tile.shape), [0, 0])


@TARGETS
@pytest.mark.parametrize("formula", ["x @ x.T, x.T @ x", "(x @ w) @ w.T, x @ w.T"])
def test_products_that_share_an_operand(target, formula):
    products = eval(f"lambda x, w: ({formula})")

    @tw.jit
    def kernel(x, w, first, second):
        results = products(whole(x, [400, 201]), whole(w, [201, 201]))
        put(results[0], first)
        put(results[1], second)

    x, w = small_integers(400, 201), small_integers(201, 201)
    expected = products(x, w)
    found = [np.zeros_like(result) for result in expected]
    kernel[1](x, w, *found, target=target)
    for pair in zip(found, expected, strict=True):
        np.testing.assert_array_equal(*pair)


@TARGETS
@pytest.mark.parametrize("stored", [(20, 20, 201), (201, 400)])
def test_an_operand_that_is_reshaped_inside_a_k_loop(target, stored):
    @tw.jit
    def kernel(x, w, out, steps):
        acc = tw.zeros_acc([400, 201], tw.float32)
        for step in range(steps):
            left = whole(x + step * 400 * 201, stored).reshape(400, 201)
            tw.matmul_acc(acc, left, whole(w + step * 201 * 201, [201, 201]))
        put(acc, out)

    x, w = small_integers(3, 400, 201), small_integers(3, 201, 201)
    out = np.zeros((400, 201), np.float32)
    kernel[1](x, w, out, 3, target=target)
    np.testing.assert_array_equal(out, (x @ w).sum(0))


@tw.jit
def both_ways(a, b, bias, rows, columns, each, steps, N: tw.ConstExpr[int]):
    """No axis runs through both accumulators and the product that is stored in the loop."""
    block, size = tw.block_idx(), N * N
    first = tw.zeros_acc([N, N], each.dtype, bias=whole(bias, [N]))
    second = tw.zeros_acc([N, N], each.dtype)
    for step in range(block, steps):
        left, right = whole(a + step * size, [N, N]), whole(b, [N, N])
        tw.matmul_acc(first, left, right)
        tw.matmul_acc(second, right.T, left)
        put(left @ left, each + (block * steps + step) * size)
    put(first.relu().to(tw.float16), rows + block * size)
    tw.atomic_add(second, tw.global_tensor(columns, [N, N]), [0, 0])


@TARGETS
@pytest.mark.parametrize(
    ("dtype", "wide", "cv_ratio"), [(np.float16, np.float32, 2), (np.int8, np.int32, 1)]
)
def test_accumulators_that_are_live_together(target, dtype, wide, cv_ratio):
    # Nothing overflows on the native targets, and emulation is slow.
    n, steps = 190 if target in CHIPS else 50, 2
    a, b = small_integers(steps, n, n, dtype=dtype), small_integers(n, n, dtype=dtype)
    bias, rows = small_integers(n, dtype=wide), np.zeros((3, n, n), np.float16)
    columns, each = np.zeros((n, n), wide), np.zeros((3, steps, n, n), wide)
    both_ways[3](a, b, bias, rows, columns, each, steps, N=n, target=target, cv_ratio=cv_ratio)
    a, b = a.astype(wide), b.astype(wide)
    sums = np.stack([a[block:].sum(0, dtype=wide) for block in range(3)])
    np.testing.assert_array_equal(rows, np.maximum(sums @ b + bias, 0).astype(np.float16))
    np.testing.assert_array_equal(columns, (b.T @ sums).sum(0))
    np.testing.assert_array_equal(each[0], a @ a)


@pytest.mark.parametrize("chip", CHIPS)
def test_an_accumulator_in_global_memory_gets_a_remark(chip, capfd):
    arrays = [np.zeros(1, dtype) for dtype in "eefeff"]
    both_ways.compile(*arrays, 2, N=190, target=chip, remarks=True)
    assert "its products are added up in global memory" in capfd.readouterr().err


@pytest.mark.parametrize("target", CHIPS)
def test_attention_backward_at_tiles_of_128(target, monkeypatch, capsys):
    monkeypatch.setenv("TILEWRIGHT_TARGET", target)
    main = runpy.run_path(str(ROOT / "examples" / "15_attention_backward.py"))["main"]
    kernel = main.__globals__["attention_backward"]
    monkeypatch.setitem(main.__globals__, "attention_backward", tw.jit(kernel.fn, remarks=True))
    main(tile=128)
    printed = capsys.readouterr()
    assert "match NumPy" in printed.out
    assert ("fitted: L0C" in printed.err) == (target == "ascend910b")
    assert "added up in global memory" not in printed.err


def test_a_kernel_that_names_sub_blocks_keeps_its_accumulators_in_l0c():
    @tw.jit(cv_ratio=2)
    def kernel(a, b, bias, rows, columns, each, steps):
        both_ways(a, b, bias, rows, columns, each, steps, 190)
        tw.copy_out(tw.full([64], 1.0), tw.global_tensor(bias, [128]), [tw.sub_block_idx() * 64])

    arrays = [np.zeros(1, dtype) for dtype in "eefeff"]
    with pytest.raises(tw.MemoryOverflowError, match=r"(?s)L0C overflow.*zeros_acc.*smaller tiles"):
        kernel.compile(*arrays, 2, target="ascend910b")
