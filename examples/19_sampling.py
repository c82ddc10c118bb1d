"""Top-k and top-p sampling: `topk` of rows that are larger than the chip, and `rand`."""

import numpy as np
import tilewright as tw


@tw.jit
def sample(
    logits: tw.GlobalAddress,
    tokens: tw.GlobalAddress,
    draws: tw.GlobalAddress,
    texts: int,
    temperature: float,
    top_p: float,
    seed: tw.int64,
    VOCABULARY: tw.ConstExpr[int],
    K: tw.ConstExpr[int],
) -> None:
    """Draws each text's next token from the fewest of its K likeliest that make up `top_p`."""
    for text in range(tw.block_idx(), texts, tw.block_num()):
        row = tw.copy_in(tw.global_tensor(logits, [texts, VOCABULARY]), [text, 0], [VOCABULARY])
        best, words = row.to(tw.float32).topk(K)
        shares = tw.softmax(best / temperature)
        running = shares.cumsum()
        last = min((running < top_p).sum(), (shares > 0).sum() - 1)

        draw = tw.rand(seed, text)
        chosen = min((running <= draw * running[last]).sum(), last)
        tw.copy_out(words[chosen], tw.global_tensor(tokens, [texts]), [text])
        tw.copy_out(draw, tw.global_tensor(draws, [texts]), [text])


def main() -> None:
    texts, vocabulary, k, temperature, top_p = 4, 151_936, 50, 0.8, 0.9
    logits = np.random.default_rng(0).normal(0, 2, (texts, vocabulary)).astype(np.float16)
    tokens, draws = np.empty(texts, np.int32), np.empty(texts, np.float32)
    sample[2](logits, tokens, draws, texts, temperature, top_p, 2024, VOCABULARY=vocabulary, K=k)

    for row, token, draw in zip(logits.astype(np.float64), tokens, draws, strict=True):
        words = np.argsort(-row, kind="stable")[:k]
        running = np.exp(row[words] / temperature).cumsum()
        kept = running[: np.searchsorted(running, top_p * running[-1]) + 1]
        assert token == words[np.searchsorted(kept, draw * kept[-1], side="right")]
    print(f"sampling: the tokens {tokens.tolist()}, out of {vocabulary}, match NumPy")


if __name__ == "__main__":
    main()
