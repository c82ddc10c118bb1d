"""Cross-entropy and its gradient: `take_along_axis`, on rows that are larger than the chip."""

import numpy as np
import tilewright as tw

IGNORED = -100


@tw.jit
def cross_entropy(
    logits: tw.GlobalAddress,
    labels: tw.GlobalAddress,
    losses: tw.GlobalAddress,
    gradients: tw.GlobalAddress,
    tokens: int,
    VOCABULARY: tw.ConstExpr[int],
) -> None:
    """A token whose label is IGNORED has a loss and a gradient of 0."""
    shape = [tokens, VOCABULARY]
    for token in range(tw.block_idx(), tokens, tw.block_num()):
        row = tw.copy_in(tw.global_tensor(logits, shape), [token, 0], [VOCABULARY]).to(tw.float32)
        label = tw.copy_in(tw.global_tensor(labels, [tokens]), [token], [1]).to(tw.int32)
        is_counted = label != IGNORED

        peak = row.max()
        log_total = tw.log(tw.exp(row - peak).sum()) + peak
        loss = tw.where(is_counted, log_total - row.take_along_axis(label), 0.0)
        tw.copy_out(loss, tw.global_tensor(losses, [tokens]), [token])

        gradient = tw.exp(row - log_total) - (tw.arange(VOCABULARY) == label)
        gradient = tw.where(is_counted, gradient, 0.0).to(gradients.dtype)
        tw.copy_out(gradient, tw.global_tensor(gradients, shape), [token, 0])


def main() -> None:
    vocabulary = 151_936
    labels = np.array([0, 77_777, IGNORED, vocabulary - 1], np.int64)
    logits = np.random.default_rng(0).normal(0, 4, (len(labels), vocabulary)).astype(np.float16)
    losses, gradients = np.empty(len(labels), np.float32), np.empty_like(logits)
    cross_entropy[2](logits, labels, losses, gradients, len(labels), VOCABULARY=vocabulary)

    exact, is_counted = logits.astype(np.float64), labels != IGNORED
    logs = exact - np.logaddexp.reduce(exact, axis=1, keepdims=True)
    is_label = np.arange(vocabulary) == labels[:, None]
    np.testing.assert_allclose(losses, -(logs * is_label).sum(1), rtol=1e-5)
    expected = (np.exp(logs) - is_label) * is_counted[:, None]
    np.testing.assert_allclose(gradients, expected, rtol=1e-3, atol=1e-7)
    print(f"cross-entropy: {len(labels)} tokens over {vocabulary} classes match NumPy")


if __name__ == "__main__":
    main()
