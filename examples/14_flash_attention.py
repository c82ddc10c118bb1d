"""Flash attention over packed sequences, with no locations and no synchronisation.

Each step goes from the cube core to the vector cores, back, and over again. The
compiler partitions the loop and pipelines it; see docs/mixed-kernels.md.
"""

import itertools

import numpy as np
import tilewright as tw


@tw.jit
def attention(
    q: tw.GlobalAddress,
    k: tw.GlobalAddress,
    v: tw.GlobalAddress,
    o: tw.GlobalAddress,
    starts: tw.GlobalAddress,
    heads: int,
    tokens: int,
    sequences: int,
    longest: int,
    HEAD: tw.ConstExpr[int],
    CAUSAL: tw.ConstExpr[bool] = False,
    TILE_Q: tw.ConstExpr[int] = 128,
    TILE_K: tw.ConstExpr[int] = 128,
) -> None:
    """q, k, v and o are [heads, tokens, HEAD]; sequence s is starts[s] to starts[s + 1]."""
    shape = [heads, tokens, HEAD]
    queries, keys = tw.global_tensor(q, shape), tw.global_tensor(k, shape)
    values, out = tw.global_tensor(v, shape), tw.global_tensor(o, shape)
    bounds = tw.global_tensor(starts, [sequences + 1])
    tiles = tw.ceildiv(longest, TILE_Q)
    for job in range(tw.block_idx(), heads * sequences * tiles, tw.block_num()):
        head, sequence = job // (tiles * sequences), job // tiles % sequences
        row = job % tiles * TILE_Q
        first = tw.copy_in(bounds, [sequence])
        length = tw.copy_in(bounds, [sequence + 1]) - first
        if row < length:
            rows = [min(length - row, TILE_Q), HEAD]
            query = tw.copy_in(queries, [head, first + row, 0], [TILE_Q, HEAD], real_shape=rows)
            peak = tw.full([TILE_Q, 1], float("-inf"))
            total = tw.zeros([TILE_Q, 1], tw.float32)
            result = tw.zeros([TILE_Q, HEAD], tw.float32)
            for column in range(0, min(length, row + TILE_Q) if CAUSAL else length, TILE_K):
                at, columns = [head, first + column, 0], [min(length - column, TILE_K), HEAD]
                key = tw.copy_in(keys, at, [TILE_K, HEAD], real_shape=columns)
                scores = (query @ key.T) * HEAD**-0.5
                # Only a tile on the diagonal, or at the end, has keys to hide.
                if column + TILE_K > (row + 1 if CAUSAL else length):
                    last = (tw.arange(TILE_Q) + row).reshape(TILE_Q, 1) if CAUSAL else length - 1
                    scores += tw.where(tw.arange(TILE_K) + column <= last, 0.0, float("-inf"))

                new_peak = tw.maximum(peak, scores.max(1, keep_dims=True))
                weights = tw.exp(scores - new_peak)
                decay = tw.exp(peak - new_peak)
                peak, total = new_peak, total * decay + weights.sum(1, keep_dims=True)

                value = tw.copy_in(values, at, [TILE_K, HEAD], real_shape=columns)
                result = result * decay + weights.to(v.dtype) @ value
            result = result * (1 / total)
            tw.copy_out(result.to(o.dtype), out, [head, first + row, 0], real_shape=rows)


def reference(
    q: np.ndarray, k: np.ndarray, v: np.ndarray, starts: np.ndarray, causal: bool
) -> np.ndarray:
    out = np.empty(q.shape, np.float32)
    for first, end in itertools.pairwise(starts):
        query, key, value = (x[:, first:end].astype(np.float32) for x in (q, k, v))
        scores = query @ key.transpose(0, 2, 1) / np.sqrt(q.shape[-1], dtype=np.float32)
        if causal:
            scores = np.where(np.tri(end - first, dtype=bool), scores, -np.inf)
        weights = np.exp(scores - scores.max(-1, keepdims=True, initial=-np.inf))
        out[:, first:end] = weights / weights.sum(-1, keepdims=True) @ value
    return out


def main() -> None:
    heads, head, lengths = 2, 64, [300, 0, 77]
    starts = np.cumsum([0, *lengths], dtype=np.int32)
    tokens = sum(lengths)
    q, k, v = np.random.default_rng(0).standard_normal((3, heads, tokens, head)).astype(np.float16)
    o = np.empty_like(q)
    attention[4](q, k, v, o, starts, heads, tokens, len(lengths), max(lengths), head, CAUSAL=True)
    np.testing.assert_allclose(o, reference(q, k, v, starts, causal=True), rtol=2e-3, atol=2e-3)
    print(f"flash attention: sequences of {lengths} match NumPy")


if __name__ == "__main__":
    main()
