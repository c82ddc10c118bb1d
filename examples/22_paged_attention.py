"""Attention for one new token of each sequence, over a cache of pages, with grouped heads."""

import numpy as np
import tilewright as tw


@tw.jit
def paged_attention(
    q: tw.GlobalAddress,
    k: tw.GlobalAddress,
    v: tw.GlobalAddress,
    table: tw.GlobalAddress,
    lengths: tw.GlobalAddress,
    o: tw.GlobalAddress,
    GROUP: tw.ConstExpr[int],
    PAGE: tw.ConstExpr[int],
    HEAD: tw.ConstExpr[int],
) -> None:
    """A block takes the GROUP query heads of one sequence that share a head of the cache.

    q and o are [sequences, heads, HEAD], and k and v [pages, heads / GROUP, PAGE, HEAD]. A row of
    `table` lists a sequence's pages. What they hold past its length may be anything.
    """
    head, sequence = tw.block_idx(0), tw.block_idx(1)
    keys, values = tw.global_tensor(k), tw.global_tensor(v)
    length = tw.copy_in(tw.global_tensor(lengths), [sequence])
    query = tw.copy_in(tw.global_tensor(q), [sequence, head * GROUP, 0], [GROUP, HEAD])

    peak = tw.full([GROUP, 1], float("-inf"))
    total, result = tw.zeros([GROUP, 1], tw.float32), tw.zeros([GROUP, HEAD], tw.float32)
    for token in range(0, length, PAGE):
        page = tw.copy_in(tw.global_tensor(table), [sequence, token // PAGE])
        at, filled = [page, head, 0, 0], [min(length - token, PAGE), HEAD]
        key = tw.copy_in(keys, at, [PAGE, HEAD], real_shape=filled)
        scores = (query @ key.T) * HEAD**-0.5
        scores += tw.where(tw.arange(PAGE) < length - token, 0.0, float("-inf"))

        new_peak = tw.maximum(peak, scores.max(1, keep_dims=True))
        weights, decay = tw.exp(scores - new_peak), tw.exp(peak - new_peak)
        peak, total = new_peak, total * decay + weights.sum(1, keep_dims=True)
        value = tw.copy_in(values, at, [PAGE, HEAD], real_shape=filled)
        result = result * decay + weights.to(v.dtype) @ value
    tw.copy_out((result / total).to(o.dtype), tw.global_tensor(o), [sequence, head * GROUP, 0])


def main() -> None:
    cached_heads, group, page, head, pages = 2, 4, 64, 64, 16
    lengths = np.array([200, 1, 64, 77], np.int32)
    rng = np.random.default_rng(0)
    table = rng.permutation(pages).astype(np.int32).reshape(len(lengths), -1)
    q = rng.standard_normal((len(lengths), cached_heads * group, head)).astype(np.float16)
    cache = np.full((2, pages, cached_heads, page, head), np.nan, np.float16)
    expected = np.empty(q.shape, np.float32)
    for sequence, length in enumerate(lengths):
        own = rng.standard_normal((2, cached_heads, length, head)).astype(np.float16)
        for token in range(length):
            cache[:, table[sequence, token // page], :, token % page] = own[:, :, token]
        key, value = own.astype(np.float32).repeat(group, axis=1)
        weights = np.exp(np.einsum("hd,htd->ht", q[sequence], key) * head**-0.5)
        expected[sequence] = np.einsum("ht,htd->hd", weights / weights.sum(1)[:, None], value)

    o = np.empty_like(q)
    paged_attention[cached_heads, len(lengths)](q, *cache, table, lengths, o, group, page, head)
    np.testing.assert_allclose(o, expected, rtol=2e-3, atol=2e-3)
    print(f"paged attention: sequences of {lengths.tolist()} match NumPy")


if __name__ == "__main__":
    main()
