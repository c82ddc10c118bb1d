"""The selective scan of a state-space model: `associative_scan` with a function of your own."""

import numpy as np
import tilewright as tw

Tile = tw.LocalTensor


@tw.jit
def in_turn(decay: Tile, gain: Tile, next_decay: Tile, next_gain: Tile) -> tuple[Tile, Tile]:
    """Two steps of `state = decay * state + gain` as one."""
    return decay * next_decay, gain * next_decay + next_gain


@tw.jit
def selective_scan(
    x: tw.GlobalAddress,
    delta: tw.GlobalAddress,
    a: tw.GlobalAddress,
    b: tw.GlobalAddress,
    c: tw.GlobalAddress,
    y: tw.GlobalAddress,
    length: int,
    channels: int,
    STATES: tw.ConstExpr[int],
    STEPS: tw.ConstExpr[int] = 8,
    CHANNELS: tw.ConstExpr[int] = 32,
) -> None:
    """x, delta and y are [length, channels], a is [STATES, channels], b and c [length, STATES]."""
    xs, deltas, ys = [tw.global_tensor(each, [length, channels]) for each in (x, delta, y)]
    bs, cs = tw.global_tensor(b, [length, STATES]), tw.global_tensor(c, [length, STATES])
    for channel in range(tw.block_idx() * CHANNELS, channels, tw.block_num() * CHANNELS):
        rates = tw.copy_in(
            tw.global_tensor(a, [STATES, channels]), [0, channel], [STATES, CHANNELS]
        )
        state = tw.zeros([STATES, CHANNELS], tw.float32)
        for time in range(0, length, STEPS):
            # Everything broadcasts to [STEPS, STATES, CHANNELS].
            inputs = tw.copy_in(xs, [time, channel], [STEPS, CHANNELS])[:, None]
            steps = tw.copy_in(deltas, [time, channel], [STEPS, CHANNELS])[:, None]
            writes = tw.copy_in(bs, [time, 0], [STEPS, STATES])[:, :, None]
            reads = tw.copy_in(cs, [time, 0], [STEPS, STATES])[:, :, None]

            maps = tw.exp(steps * rates), steps * inputs * writes
            decays, gains = tw.associative_scan(maps, 0, in_turn)
            states = decays * state + gains
            tw.copy_out((states * reads).sum(1), ys, [time, channel])
            state = states[-1]


def main() -> None:
    length, channels, states = 45, 70, 16
    rng = np.random.default_rng(0)
    x = rng.standard_normal((length, channels), np.float32)
    delta = rng.uniform(0.001, 0.1, x.shape).astype(np.float32)
    a = -rng.uniform(1, states, (states, channels)).astype(np.float32)
    b, c = rng.standard_normal((2, length, states), np.float32)
    y = np.empty_like(x)
    selective_scan[2](x, delta, a, b, c, y, length, channels, STATES=states)

    state, expected = np.zeros(a.shape), np.empty(x.shape)
    for time in range(length):
        state = np.exp(delta[time] * a) * state + np.outer(b[time], delta[time] * x[time])
        expected[time] = c[time] @ state
    np.testing.assert_allclose(y, expected, rtol=1e-5, atol=1e-5)
    print(f"selective scan: {length} steps of {channels} channels match NumPy")


if __name__ == "__main__":
    main()
