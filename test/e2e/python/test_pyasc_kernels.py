"""One kernel of each kind that people write for PyAsc, in its idiom, on every target."""

import numpy as np
import pytest
import tilewright as asctile
from e2e.python.cases import bf16, f16, f32, i8, i32, i64, sample
from tilewright import ConstExpr, DistribMode, TensorLocation


def softmax(x):
    weights = np.exp(x - x.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def test_select_on_flags(target):
    @asctile.jit(reuse_alloc=2)
    def kernel(flags_ptr, x_ptr, out_ptr, size, slope, tile: ConstExpr[int], per_block):
        flags, x, out = (asctile.global_tensor(p, [size]) for p in (flags_ptr, x_ptr, out_ptr))
        first = asctile.block_idx() * tile * per_block
        for i in asctile.range(per_block, unroll_factor=2):
            at = first + i * tile
            values = asctile.copy_in(x, [at], [tile])
            leaky = asctile.where(values >= 0, values, values * slope)
            chosen = asctile.where(asctile.copy_in(flags, [at], [tile]) != 0, leaky, 0)
            asctile.copy_out(chosen, out, [at])

    flags, x, out = sample(1000, f32, seed=1) > 0, sample(1000, bf16), np.zeros(1000, bf16)
    kernel[3](flags, x, out, 1000, 0.25, 128, asctile.ceildiv(1000, 3 * 128))
    np.testing.assert_array_equal(out, np.where(flags, np.where(x >= 0, x, x / 4), 0))


def test_one_hot_and_broadcast(target):
    @asctile.jit
    def kernel(ids_ptr, ramp_ptr, hot_ptr, wide_ptr, n, depth: ConstExpr, on, off):
        ids = asctile.global_tensor(ids_ptr, [n, 1])
        ramp = asctile.copy_in(asctile.global_tensor(ramp_ptr, [depth]), [0], [depth])
        for row in asctile.range(asctile.block_idx(), n, asctile.block_num(), gm_barrier=True):
            index = asctile.copy_in(ids, [row, 0])
            if index >= 0 and index < depth:
                hot = asctile.where(ramp == index, on, off)
            else:
                hot = asctile.full([depth], off)
            asctile.copy_out(hot, asctile.global_tensor(hot_ptr, [n, depth]), [row, 0])
            wide = asctile.full([1, 64], index)
            asctile.copy_out(wide, asctile.global_tensor(wide_ptr, [n, 64]), [row, 0])

    ids, hot, wide = sample((21, 1), i32, -2, 12), np.zeros((21, 10), f32), np.zeros((21, 64), i32)
    kernel[4](ids, np.arange(10, dtype=i32), hot, wide, 21, 10, 5.0, -1.0)
    np.testing.assert_array_equal(hot, np.where(ids == np.arange(10), 5, -1))
    np.testing.assert_array_equal(wide, ids.repeat(64, 1))


def test_transpose_of_rank_4(target):
    @asctile.jit
    def kernel(src_ptr, dst_ptr, shape: ConstExpr, order: ConstExpr, rows: ConstExpr[int]):
        dst_shape = []
        for axis in asctile.static_range(len(shape)):
            dst_shape += [shape[order[axis]]]
        src, dst = asctile.global_tensor(src_ptr, shape), asctile.global_tensor(dst_ptr, dst_shape)
        offsets, window = [0] * len(shape), list(shape)
        offsets[1], window[1] = asctile.block_idx() * rows, rows
        real = [*window]
        real[1] = min(rows, shape[1] - offsets[1])
        tile = asctile.copy_in(src, offsets, window, real_shape=real).transpose(*order)
        dst_offsets = []
        for axis in asctile.static_range(len(shape)):
            dst_offsets.append(offsets[order[axis]])
        asctile.copy_out(tile, dst, dst_offsets)

    x, out = sample((3, 10, 5, 7), f16), np.zeros((7, 10, 3, 5), f16)
    kernel[3](x, out, x.shape, [3, 1, 0, 2], 4)
    np.testing.assert_array_equal(out, x.transpose(3, 1, 0, 2))


@asctile.jit
def mean_square(x_gm, row, width, chunk: ConstExpr[int]):
    total = asctile.zeros([2, 1], asctile.float32)
    for column in range(0, width, chunk):
        real = [2, min(chunk, width - column)]
        x = asctile.copy_in(x_gm, [row, column], [2, chunk], real_shape=real).to(asctile.float32)
        total = total + asctile.reduce_sum(x**2, 1, keep_dims=True)
    return total / width


def test_rms_norm_of_rows_wider_than_a_tile(target):
    @asctile.jit
    def kernel(x_ptr, y_ptr, rows, width, eps, chunk: ConstExpr[int]):
        x_gm, y_gm = (asctile.global_tensor(p, [rows, width]) for p in (x_ptr, y_ptr))
        for row in range(asctile.block_idx() * 2, rows, asctile.block_num() * 2):
            rstd = 1.0 / asctile.sqrt(mean_square(x_gm, row, width, chunk) + eps)
            for column in range(0, width, chunk, unroll_factor=2):
                x = asctile.copy_in(x_gm, [row, column], [2, chunk]).to(asctile.float32)
                asctile.copy_out((x * rstd).to(y_ptr.dtype), y_gm, [row, column])

    x, y = sample((7, 300), f16), np.zeros((7, 300), f16)
    kernel[2](x, y, 7, 300, 1e-6, 128)
    np.testing.assert_allclose(y, x / np.sqrt((f32(x) ** 2).mean(1, keepdims=True)), rtol=1e-3)


def test_attention_residual_with_many_blocks(target):
    @asctile.jit
    def kernel(past_ptr, now_ptr, out_ptr, layers, width: ConstExpr[int]):
        token, tokens = asctile.block_idx(), asctile.block_num()
        past = asctile.global_tensor(past_ptr, [layers, tokens, width])
        peak, weight, mix = float("-inf"), 0.0, asctile.zeros([width], asctile.float32)
        for layer in range(layers + 1):
            if layer < layers:
                v = asctile.copy_in(past, [layer, token, 0], [width])
            else:
                now = asctile.global_tensor(now_ptr, [tokens, width])
                v = asctile.copy_in(now, [token, 0], [width])
            score = v.sum() / asctile.sqrt(width)
            new_peak = max(peak, score)
            old, new = asctile.exp(peak - new_peak), asctile.exp(score - new_peak)
            peak, weight, mix = new_peak, weight * old + new, mix * old + v * new
        asctile.copy_out(mix / weight, asctile.global_tensor(out_ptr, [tokens, width]), [token, 0])

    v, out = sample((3, 200, 50), f32, -1, 1), np.zeros((200, 50), f32)
    kernel[200](v[:2], v[2], out, 2, 50)
    shares = softmax(v.sum(-1).T / np.sqrt(50)).T
    np.testing.assert_allclose(out, (v * shares[..., None]).sum(0), atol=1e-5)


def test_sinkhorn_with_prefetch_by_hand(target):
    @asctile.jit
    def kernel(x_ptr, swap_ptr, out_ptr, tokens, rounds: ConstExpr[int]):
        x_gm, out_gm = (asctile.global_tensor(p, [tokens * 4, 4]) for p in (x_ptr, out_ptr))
        swap_gm = asctile.global_tensor(swap_ptr, [4, 4])
        swap = asctile.copy_in(swap_gm, [0, 0], [4, 8], pad_value=7)
        ahead = asctile.copy_in(x_gm, [0, 0], [4, 8], pad_value=0)
        for token in range(tokens):
            m, ahead = ahead, asctile.copy_in(x_gm, [token * 4 + 4, 0], [4, 8], pad_value=0)
            for _ in asctile.static_range(2 * rounds):
                m = asctile.reindex(m / m.sum(1, keep_dims=True), swap)
            asctile.copy_out(m, out_gm, [token * 4, 0])

    x, out = sample((5, 4, 4), f32, 1, 2), np.zeros((5, 4, 4), f32)
    kernel[1](x, i32(np.arange(4) * 8 + np.arange(4)[:, None]), out, 5, 2)
    for _ in range(2):
        x /= x.sum(2, keepdims=True)
        x /= x.sum(1, keepdims=True)
    np.testing.assert_allclose(out, x, rtol=1e-5)


def test_stream_k_matmul(target):
    @asctile.jit
    def kernel(a_ptr, b_ptr, work_ptr, c_ptr, k, M: ConstExpr, N: ConstExpr, K: ConstExpr):
        a, b = asctile.global_tensor(a_ptr, [M, k]), asctile.global_tensor(b_ptr, [N, k])
        work = asctile.global_tensor(work_ptr, [asctile.block_num(), M, N])
        block = asctile.block_idx()
        acc = asctile.zeros_acc([M, N], dtype=asctile.float32)
        for depth in range(block * K, k, asctile.block_num() * K, unroll_factor=2):
            left = asctile.copy_in(a, [0, depth], [M, K], location=TensorLocation.L0A)
            right = asctile.copy_in(b, [0, depth], [N, K], location=TensorLocation.L0B)
            asctile.matmul_acc(acc, left, right.T)
        asctile.copy_out(acc, work, [block, 0, 0])
        asctile.sync_all()
        rows = asctile.zeros([8, N], asctile.float32)
        for part in range(asctile.block_num()):
            rows += asctile.copy_in(work, [part, block * 8, 0], [8, N])
        asctile.copy_out(rows.to(c_ptr.dtype), asctile.global_tensor(c_ptr, [M, N]), [block * 8, 0])

    a, b = sample((30, 500), i8, -2, 2).astype(f16), sample((48, 500), i8, -2, 2, 1).astype(f16)
    c = np.zeros((30, 48), f16)
    kernel[4](a, b, np.zeros((4, 30, 48), f32), c, 500, 30, 48, 64)
    np.testing.assert_array_equal(c, f32(a) @ f32(b).T)


def test_chunked_linear_attention(target):
    @asctile.jit
    def kernel(q_ptr, k_ptr, v_ptr, bounds_ptr, o_ptr, total, C: ConstExpr, D: ConstExpr):
        bounds = asctile.global_tensor(bounds_ptr, [asctile.block_num() + 1])
        begin = asctile.copy_in(bounds, [asctile.block_idx()])
        end = asctile.copy_in(bounds, [asctile.block_idx() + 1])
        q_gm, k_gm, v_gm, o_gm = (
            asctile.global_tensor(p, [end, D]) for p in (q_ptr, k_ptr, v_ptr, o_ptr)
        )
        causal = asctile.arange(C)[:, None] >= asctile.arange(C)
        state = asctile.zeros([D, D], asctile.float32)
        for at in range(begin, end, C):
            q, k, v = (asctile.copy_in(g, [at, 0], [C, D], pad_value=0) for g in (q_gm, k_gm, v_gm))
            scores = asctile.where(causal, q @ k.T, 0).to(asctile.float16)
            asctile.copy_out(scores @ v + q @ state.to(asctile.float16), o_gm, [at, 0])
            state = state + k.T @ v

    q, k, v = sample((3, 100, 32), i8, -1, 1).astype(f16)
    out, bounds = np.zeros((100, 32), f32), i64([0, 70, 70, 100])
    kernel[3](q, k, v, bounds, out, 100, 32, 32)
    for part in (slice(0, 70), slice(70, 100)):
        np.testing.assert_array_equal(out[part], np.tril(f32(q[part]) @ k[part].T) @ v[part])


@pytest.mark.parametrize("mode", [DistribMode.SplitByM, DistribMode.SplitByN])
def test_sub_blocks_share_a_product(target, mode):
    @asctile.jit(cv_ratio=2)
    def kernel(a_ptr, b_ptr, c_ptr, m, mode: ConstExpr):
        a, c = asctile.global_tensor(a_ptr, [m, 40]), asctile.global_tensor(c_ptr, [m, 64])
        right = asctile.copy_in(asctile.global_tensor(b_ptr, [40, 64]), [0, 0], [40, 64], "L1")
        first = asctile.block_idx() // asctile.sub_block_num()
        for row in range(first * 32, m, asctile.block_num() * 32):
            product = asctile.copy_in(a, [row, 0], [32, 40]) @ asctile.copy(right)
            half = asctile.copy(product, location=TensorLocation.UB, distrib=mode)
            mine = asctile.sub_block_idx()
            corner = [row + mine * 16, 0] if mode == DistribMode.SplitByM else [row, mine * 32]
            asctile.copy_out(half + mine, c, corner)

    a, b = sample((150, 40), i8).astype(f16), sample((40, 64), i8, seed=1).astype(f16)
    c = np.zeros((150, 64), f32)
    kernel[2](a, b, c, 150, mode)
    mine = (
        np.arange(150)[:, None] // 16 % 2 if mode is DistribMode.SplitByM else np.arange(64) // 32
    )
    np.testing.assert_array_equal(c, f32(a) @ b + mine)


def test_sub_blocks_join_an_operand(target):
    @asctile.jit(cv_ratio=2)
    def kernel(a_ptr, b_ptr, c_ptr):
        a, b = (asctile.global_tensor(p, [32, 32]) for p in (a_ptr, b_ptr))
        half = asctile.copy_in(a, [asctile.sub_block_idx() * 16, 0], [16, 32]).abs()
        left = asctile.copy(half, location="L1", split=asctile.SplitMode.JoinByM)
        product = left @ asctile.copy_in(b, [0, 0], [32, 32])
        asctile.copy_out(product, asctile.global_tensor(c_ptr, [32, 32]), [0, 0])

    (a, b), c = sample((2, 32, 32), i8).astype(f16), np.zeros((32, 32), f32)
    kernel[1](a, b, c)
    np.testing.assert_array_equal(c, f32(abs(a)) @ b)


@asctile.jit
def online_softmax(scores, peak, weight):
    new_peak = asctile.maximum(peak, scores.max(1, keep_dims=True))
    shares, decay = asctile.exp(scores - new_peak), asctile.exp(peak - new_peak)
    return shares, decay, new_peak, weight * decay + shares.sum(1, keep_dims=True)


def test_flash_attention_with_cv_strategy(target):
    @asctile.jit(cv_ratio=2)
    def kernel(q_ptr, k_ptr, v_ptr, o_ptr, length, B: ConstExpr, D: ConstExpr):
        q_gm, k_gm, v_gm, o_gm = (
            asctile.global_tensor(p, [length, D]) for p in (q_ptr, k_ptr, v_ptr, o_ptr)
        )
        row = asctile.block_idx() * B
        q = asctile.copy_in(q_gm, [row, 0], [B, D], "L1")
        peak = asctile.full([B, 1], float("-inf"))
        weight, out = asctile.zeros([B, 1], asctile.float32), asctile.zeros([B, D], asctile.float32)
        for at in range(0, length, B):
            scores = q.to("L0A") @ asctile.copy_in(k_gm, [at, 0], [B, D], "L1").to("L0B").T
            with asctile.cv_strategy(DistribMode.SplitByM):
                shares, decay, peak, weight = online_softmax(
                    scores.to("UB") * D**-0.5, peak, weight
                )
                staged = shares.to(asctile.bfloat16).to(TensorLocation.L1)
            update = staged.to("L0A") @ asctile.copy_in(v_gm, [at, 0], [B, D], "L0B")
            with asctile.cv_strategy(DistribMode.SplitByM):
                out = out * decay + update.to("UB")
        with asctile.cv_strategy(DistribMode.SplitByM):
            asctile.copy_out((out / weight).to(asctile.bfloat16), o_gm, [row, 0])

    (q, k, v), out = sample((3, 96, 64), bf16, -1, 1), np.zeros((96, 64), bf16)
    kernel[3](q, k, v, out, 96, 32, 64)
    np.testing.assert_allclose(f32(out), softmax(f32(q) @ f32(k).T / 8) @ f32(v), atol=4e-3)
