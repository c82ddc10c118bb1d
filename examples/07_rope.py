"""Rotary embedding, in place on a slice of a fused QKV array: strides and tile slices."""

import math

import numpy as np
import tilewright as tw


@tw.jit
def rope(
    x: tw.GlobalAddress,
    tokens: int,
    token_stride: int,
    HEADS: tw.ConstExpr[int],
    DIM: tw.ConstExpr[int],
) -> None:
    xs = tw.global_tensor(x, [tokens, HEADS, DIM], strides=[token_stride, DIM, 1])
    half = DIM // 2
    frequency = tw.exp(tw.arange(half, dtype=tw.float32) * (-math.log(10_000) / half))
    for token in range(tw.block_idx(), tokens, tw.block_num()):
        angle = frequency * token
        cos, sin = tw.cos(angle), tw.sin(angle)
        heads = tw.copy_in(xs, [token, 0, 0], [HEADS, DIM])
        low, high = heads[:, :half], heads[:, half:]
        turned = tw.concat(low * cos - high * sin, low * sin + high * cos, axis=1)
        tw.copy_out(turned, xs, [token, 0, 0])


def main() -> None:
    tokens, heads, dim = 37, 4, 64
    qkv = np.random.default_rng(0).standard_normal((tokens, 3, heads, dim), np.float32)
    expected = qkv.copy()
    angle = np.arange(tokens)[:, None, None] * 10_000 ** (-np.arange(dim // 2) / (dim // 2))
    low, high = np.split(qkv[:, 1], 2, axis=-1)
    turned = (low + 1j * high) * np.exp(1j * angle)
    expected[:, 1] = np.concatenate([turned.real, turned.imag], axis=-1)

    keys = qkv[:, 1]  # A view: the kernel writes through it.
    rope[8](keys, tokens, keys.strides[0] // keys.itemsize, heads, dim)
    np.testing.assert_allclose(qkv, expected, atol=1e-4)
    print(f"rope: the keys of {qkv.shape} match NumPy, and the rest is untouched")


if __name__ == "__main__":
    main()
