"""The gradients of causal attention: five products in one loop, and two running accumulators."""

import numpy as np
import tilewright as tw


@tw.jit
def attention_backward(
    q: tw.GlobalAddress,
    k: tw.GlobalAddress,
    v: tw.GlobalAddress,
    o: tw.GlobalAddress,
    log_totals: tw.GlobalAddress,
    do: tw.GlobalAddress,
    dq: tw.GlobalAddress,
    dk: tw.GlobalAddress,
    dv: tw.GlobalAddress,
    tokens: int,
    HEAD: tw.ConstExpr[int],
    TILE: tw.ConstExpr[int] = 64,
) -> None:
    """A block takes one tile of keys of one head, and adds its share to `dq`, which starts as 0.

    `log_totals` is each query's log-sum-exp, from the forward pass. In modelled time a `TILE`
    of 64 is the quicker on the 910B, and 128 on the 950.
    """
    head, column = tw.block_idx(1), tw.block_idx(0) * TILE
    shape, window = [tw.block_num(1), tokens, HEAD], [TILE, HEAD]
    queries, keys, values = [tw.global_tensor(x, shape) for x in (q, k, v)]
    outs, d_outs = tw.global_tensor(o, shape), tw.global_tensor(do, shape)
    logs = tw.global_tensor(log_totals, [*shape[:2], 1])

    key = tw.copy_in(keys, [head, column, 0], window)
    value = tw.copy_in(values, [head, column, 0], window)
    d_key, d_value = tw.zeros_acc(window, tw.float32), tw.zeros_acc(window, tw.float32)
    for row in range(column, tokens, TILE):
        at = [head, row, 0]
        query, d_out = tw.copy_in(queries, at, window), tw.copy_in(d_outs, at, window, pad_value=0)
        scores = (query @ key.T) * HEAD**-0.5 - tw.copy_in(logs, at, [TILE, 1], pad_value=0)
        is_seen = tw.arange(TILE) + column <= (tw.arange(TILE) + row)[:, None]
        weights = tw.where(is_seen, tw.exp(scores), 0.0)

        out = tw.copy_in(outs, at, window, pad_value=0).to(tw.float32)
        d_weights = d_out @ value.T - (d_out * out).sum(1, keep_dims=True)
        d_scores = (weights * d_weights * HEAD**-0.5).to(q.dtype)
        tw.matmul_acc(d_value, weights.to(q.dtype).T, d_out)
        tw.matmul_acc(d_key, d_scores.T, query)
        tw.atomic_add(d_scores @ key, tw.global_tensor(dq, shape), at)
    tw.copy_out(d_key.to(dk.dtype), tw.global_tensor(dk, shape), [head, column, 0])
    tw.copy_out(d_value.to(dv.dtype), tw.global_tensor(dv, shape), [head, column, 0])


def main(tile: int = 64) -> None:
    heads, tokens, head = 2, 150, 128
    inputs = np.random.default_rng(0).standard_normal((4, heads, tokens, head)).astype(np.float16)
    q, k, v, do = inputs.astype(np.float32)
    scores = np.where(np.tri(tokens, dtype=bool), q @ k.swapaxes(1, 2) * head**-0.5, -np.inf)
    log_totals = np.logaddexp.reduce(scores, axis=-1)
    weights = np.exp(scores - log_totals[..., None])
    o = (weights @ v).astype(np.float16)

    dq, dk, dv = np.zeros_like(q), np.empty_like(o), np.empty_like(o)
    grid = tw.ceildiv(tokens, tile), heads
    attention_backward[grid](*inputs[:3], o, log_totals, inputs[3], dq, dk, dv, tokens, head, tile)

    d_weights = do @ v.swapaxes(1, 2)
    d_scores = weights * (d_weights - (weights * d_weights).sum(-1, keepdims=True)) * head**-0.5
    np.testing.assert_allclose(dq, d_scores @ k, rtol=2e-3, atol=2e-3)
    np.testing.assert_allclose(dk, d_scores.swapaxes(1, 2) @ q, rtol=2e-3, atol=2e-3)
    np.testing.assert_allclose(dv, weights.swapaxes(1, 2) @ do, rtol=2e-3, atol=2e-3)
    print(f"attention backward: the gradients for {heads} heads of {tokens} tokens match NumPy")


if __name__ == "__main__":
    main()
