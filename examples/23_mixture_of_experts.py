"""A mixture-of-experts layer, whose tokens travel by `load`, `store` and atomics at offsets."""

import numpy as np
import tilewright as tw

TILE = 64


@tw.jit
def route(
    x: tw.GlobalAddress,
    router: tw.GlobalAddress,
    choices: tw.GlobalAddress,
    shares: tw.GlobalAddress,
    WIDTH: tw.ConstExpr[int],
    EXPERTS: tw.ConstExpr[int],
    K: tw.ConstExpr[int],
) -> None:
    """Each token chooses K experts, and gives each a share."""
    at = [tw.block_idx() * TILE, 0]
    tokens = tw.copy_in(tw.global_tensor(x), at, [TILE, WIDTH])
    best, experts = tw.topk(
        tokens @ tw.copy_in(tw.global_tensor(router), [0, 0], [WIDTH, EXPERTS]), K
    )
    tw.copy_out(experts, tw.global_tensor(choices), at)
    tw.copy_out(tw.softmax(best), tw.global_tensor(shares), at)


@tw.jit
def group(choices: tw.GlobalAddress, lists: tw.GlobalAddress, counts: tw.GlobalAddress) -> None:
    """A block lists the numbers of the choices that name its expert."""
    expert, total = tw.block_idx(), choices.shape[0] * choices.shape[1]
    count = 0
    for start in range(0, total, 256):
        numbers = start + tw.arange(256)
        is_mine = tw.load(choices, numbers, numbers < total, other=-1) == expert
        tw.store(lists + expert * lists.shape[1], count + is_mine.cumsum() - 1, numbers, is_mine)
        count += is_mine.sum()
    tw.copy_out(count, tw.global_tensor(counts), [expert])


@tw.jit
def apply_experts(
    x: tw.GlobalAddress,
    up: tw.GlobalAddress,
    down: tw.GlobalAddress,
    lists: tw.GlobalAddress,
    counts: tw.GlobalAddress,
    shares: tw.GlobalAddress,
    y: tw.GlobalAddress,
    WIDTH: tw.ConstExpr[int],
    HIDDEN: tw.ConstExpr[int],
    K: tw.ConstExpr[int],
) -> None:
    """A block runs one expert on its tokens, and adds the results to `y`, which starts as 0."""
    expert = tw.block_idx()
    count = tw.copy_in(tw.global_tensor(counts), [expert])
    first = tw.copy_in(tw.global_tensor(up), [expert, 0, 0], [WIDTH, HIDDEN])
    second = tw.copy_in(tw.global_tensor(down), [expert, 0, 0], [HIDDEN, WIDTH])
    for start in range(0, count, TILE):
        is_listed = (start + tw.arange(TILE) < count)[:, None]
        numbers = tw.copy_in(tw.global_tensor(lists), [expert, start], [TILE])[:, None]
        places = numbers // K * WIDTH + tw.arange(WIDTH)
        hidden = tw.load(x, places, is_listed) @ first
        result = (hidden * tw.sigmoid(hidden)).to(x.dtype) @ second
        tw.atomic_add(result * tw.load(shares, numbers, is_listed), y, places, is_listed)


def main() -> None:
    tokens, width, hidden, experts, k = 150, 64, 96, 6, 2
    rng = np.random.default_rng(0)
    x, router, up, down = (
        (rng.standard_normal(shape) / 4).astype(np.float16)
        for shape in [
            (tokens, width),
            (width, experts),
            (experts, width, hidden),
            (experts, hidden, width),
        ]
    )
    choices, shares = np.empty((tokens, k), np.int32), np.empty((tokens, k), np.float32)
    lists, counts = np.zeros((experts, tokens), np.int32), np.empty(experts, np.int32)
    y = np.zeros((tokens, width), np.float32)
    route[tw.ceildiv(tokens, TILE)](x, router, choices, shares, width, experts, k)
    group[experts](choices, lists, counts)
    apply_experts[experts](x, up, down, lists, counts, shares, y, width, hidden, k)

    logits = x.astype(np.float32) @ router
    weights = np.where(logits >= np.sort(logits)[:, [-k]], np.exp(logits), 0)
    inner = x.astype(np.float32) @ up
    outputs = inner / (1 + np.exp(-inner)) @ down
    expected = np.einsum("te,etw->tw", weights / weights.sum(1, keepdims=True), outputs)
    np.testing.assert_allclose(y, expected, rtol=2e-3, atol=2e-3)
    print(f"mixture of experts: {counts.tolist()} tokens for each expert match NumPy")


if __name__ == "__main__":
    main()
