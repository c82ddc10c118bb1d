"""Top-k routing for a mixture of experts: `topk` of each row, and a `softmax`."""

import numpy as np
import tilewright as tw


@tw.jit
def route(
    logits: tw.GlobalAddress,
    weights: tw.GlobalAddress,
    experts: tw.GlobalAddress,
    tokens: int,
    EXPERTS: tw.ConstExpr[int],
    K: tw.ConstExpr[int],
    ROWS: tw.ConstExpr[int] = 16,
) -> None:
    """Takes K distinct experts. NaN counts as the greatest score, and the first of equals wins."""
    for row in range(tw.block_idx() * ROWS, tokens, tw.block_num() * ROWS):
        scores = tw.copy_in(tw.global_tensor(logits, [tokens, EXPERTS]), [row, 0], [ROWS, EXPERTS])
        best, ids = scores.topk(K)
        tw.copy_out(tw.softmax(best), tw.global_tensor(weights, [tokens, K]), [row, 0])
        tw.copy_out(ids.to(experts.dtype), tw.global_tensor(experts, [tokens, K]), [row, 0])


def main() -> None:
    logits = np.random.default_rng(0).standard_normal((101, 60), np.float32)
    k = 6
    weights, experts = np.empty((len(logits), k), np.float32), np.empty((len(logits), k), np.int64)
    route[4](logits, weights, experts, len(logits), EXPERTS=logits.shape[1], K=k)
    np.testing.assert_array_equal(experts, np.argsort(-logits, axis=1, kind="stable")[:, :k])
    shares = np.exp(np.take_along_axis(logits, experts, axis=1))
    np.testing.assert_allclose(weights, shares / shares.sum(1, keepdims=True), rtol=1e-5)
    print(f"top_k: {k} of {logits.shape[1]} experts for {len(logits)} tokens match NumPy")


if __name__ == "__main__":
    main()
