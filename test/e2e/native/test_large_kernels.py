"""What `cpu` and `sme` do only for large arrays and for long kernels."""

import platform

import numpy as np
import pytest
import tilewright as tw

native = pytest.mark.parametrize("target", ["cpu", "sme"])


@tw.jit
def add_row(x, row, out, rows, width, shift, WIDTH: tw.ConstExpr[int]):
    xs, outs = tw.global_tensor(x, [rows, width]), tw.global_tensor(out, [rows, width])
    bias = tw.copy_in(tw.global_tensor(row, [width]), [0], [WIDTH], pad_value=0)
    for at in range(tw.block_idx() * 3, rows, tw.block_num() * 3):
        tw.copy_out(tw.copy_in(xs, [at, 0], [3, WIDTH], pad_value=0) + bias, outs, [at, shift])


@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.float32, np.int64])
@pytest.mark.parametrize(("width", "shift"), [(1024, 0), (1001, 0), (1001, -7), (5, 2)])
def test_stores_past_the_caches_at_any_alignment(dtype, width, shift):
    rows = (9 << 20) // np.dtype(dtype).itemsize // width
    x = np.resize(np.arange(61, dtype=dtype), (rows, width))
    row = np.resize(np.arange(7, dtype=dtype), width)
    framed = np.full(x.size + 3 + 64, 99, dtype)
    out = framed[3:-64].reshape(x.shape)
    add_row[3](x, row, out, rows, width, shift, WIDTH=1024, target="cpu")
    # A negative shift brings padding, which is 0, into the last columns.
    expected = np.roll(x + row, shift, 1)
    expected[:, slice(shift) if shift >= 0 else slice(shift, None)] = 99 if shift > 0 else 0
    np.testing.assert_array_equal(out, expected)
    assert (framed[:3] == 99).all() and (framed[-64:] == 99).all()


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86 stores past the caches")
def test_an_array_that_is_also_read_is_stored_as_usual():
    x, row, out = np.zeros((3, 1024), np.float32)

    def streams(result):
        compiled = add_row.compile(x, row, result, 1, 1024, 0, WIDTH=1024, target="cpu")
        return "!nontemporal" in compiled.source

    assert streams(out) and not streams(x)


@tw.jit
def recurrence(x, out, STEPS: tw.ConstExpr[int]):
    oldest = older = last = tw.copy_in(tw.global_tensor(x, [3, 50]), [0, 0], [3, 50])
    for _ in tw.static_range(STEPS):
        oldest, older, last = older, last, last * last + oldest
    tw.copy_out(last - older, tw.global_tensor(out, [3, 50]), [0, 0])


@native
def test_a_long_formula_is_cut_without_repeating_its_parts(target):
    x = np.arange(150, dtype=np.int32).reshape(3, 50)
    out, terms = np.empty_like(x), [x, x, x]
    for _ in range(500):
        terms.append(terms[-1] * terms[-1] + terms[-3])
    recurrence[1](x, out, 500, target=target)
    np.testing.assert_array_equal(out, terms[-1] - terms[-2])
    short, long = (
        recurrence.compile(x, out, steps, target=target).source.count("\n") for steps in (100, 500)
    )
    assert long < 6 * short


@tw.jit
def many_products(a, b, out, n, rounds, STEPS: tw.ConstExpr[int] = 12):
    right = tw.copy_in(tw.global_tensor(b, [16, 16]), [0, 0], [16, 16])
    lefts, outs = tw.global_tensor(a, [n, 16]), tw.global_tensor(out, [n, 16])
    total = tw.zeros([16, 16], tw.float32)
    for _ in range(rounds):
        for step in tw.static_range(STEPS):
            total += tw.copy_in(lefts, [16 * step, 0], [16, 16]) @ right
            tw.copy_out(total, outs, [16 * step, 0])


@native
def test_a_kernel_that_is_split_into_functions(target):
    a = np.resize(np.arange(5, dtype=np.float32), (192, 16))
    b, out = np.eye(16, dtype=np.float32)[::-1].copy(), np.zeros_like(a)
    assert "many_products.part" in many_products.compile(a, b, out, 192, 2, target=target).source
    many_products[1](a, b, out, 192, 2, target=target)
    sums = np.cumsum((a @ b).reshape(12, 16, 16), 0)
    np.testing.assert_array_equal(out, (sums + sums[-1]).reshape(a.shape))

    out[:] = -1
    with pytest.raises(tw.KernelFault, match="reads element 1023 of 'a'"):
        many_products[1](a[:50], b, out, 192, 2, target=target)
    assert (out[:48] >= 0).all() and (out[48:] == -1).all()


@tw.jit
def normalise(x, out, rows, width, STEPS: tw.ConstExpr[int]):
    xs, outs = tw.global_tensor(x, [rows, width]), tw.global_tensor(out, [rows, width])
    for at in range(tw.block_idx() * 8, rows, tw.block_num() * 8):
        tile = tw.copy_in(xs, [at, 0], [8, 1001], pad_value=0)
        for _ in tw.static_range(STEPS):
            tile = tw.exp(tile - tile.max(1, keep_dims=True))
        tw.copy_out(tile, outs, [at, 0])


@pytest.mark.parametrize("steps", [1, 5])
def test_code_that_is_generated_in_shares_gives_the_same_bits(steps, monkeypatch):
    x = np.random.default_rng(0).standard_normal((19, 1001), np.float32)
    results = np.zeros((4, *x.shape), np.float32)
    for shares, out in enumerate(results, 1):
        monkeypatch.setenv("TILEWRIGHT_THREADS", str(shares))
        normalise[2](x, out, *x.shape, steps, target="cpu", always_compile=True)
        with pytest.raises(tw.KernelFault, match="x"):
            normalise[2](x[:9], out.copy(), *x.shape, steps, target="cpu", always_compile=True)
    for _ in range(steps):
        x = np.exp(x - x.max(1, keepdims=True))
    np.testing.assert_allclose(results[0], x, rtol=1e-5)
    assert (results == results[0]).all()
