"""Max and average pooling: windows that hang over the edge, strided slices, `stack` and `mean`."""

import numpy as np
import tilewright as tw


@tw.jit
def pool(
    x: tw.GlobalAddress,
    out: tw.GlobalAddress,
    height: int,
    width: int,
    channels: int,
    WINDOW: tw.ConstExpr[int],
    STRIDE: tw.ConstExpr[int],
    PADDING: tw.ConstExpr[int],
    AVERAGE: tw.ConstExpr[bool],
    COLUMNS: tw.ConstExpr[int] = 16,
    CHANNELS: tw.ConstExpr[int] = 64,
) -> None:
    """x is [height, width, channels]. In an average the padding counts, as zeros."""
    rows, columns = [(size + 2 * PADDING - WINDOW) // STRIDE + 1 for size in (height, width)]
    image = tw.global_tensor(x, [height, width, channels])
    outs = tw.global_tensor(out, [rows, columns, channels])
    span, pad = (COLUMNS - 1) * STRIDE + WINDOW, 0.0 if AVERAGE else float("-inf")
    for row in range(tw.block_idx(), rows, tw.block_num()):
        for column in range(0, columns, COLUMNS):
            for channel in range(0, channels, CHANNELS):
                corner = [row * STRIDE - PADDING, column * STRIDE - PADDING, channel]
                strip = tw.copy_in(image, corner, [WINDOW, span, CHANNELS], pad_value=pad)
                taps = [strip[:, at::STRIDE][:, :COLUMNS] for at in tw.static_range(WINDOW)]
                windows = tw.stack(taps)
                pooled = windows.mean((0, 1)) if AVERAGE else windows.max(0, 1)
                tw.copy_out(pooled, outs, [row, column, channel])


def main() -> None:
    x = np.random.default_rng(0).standard_normal((13, 37, 70)).astype(np.float16)
    for average, pad in [(False, -np.inf), (True, 0)]:
        padded = np.pad(x.astype(np.float32), [(1, 1), (1, 1), (0, 0)], constant_values=pad)
        windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (0, 1))[::2, ::2]
        out = np.empty(windows.shape[:3], x.dtype)
        pool[4](x, out, *x.shape, WINDOW=3, STRIDE=2, PADDING=1, AVERAGE=average)
        expected = windows.mean((3, 4)) if average else windows.max((3, 4))
        np.testing.assert_allclose(out.astype(np.float32), expected, rtol=1e-3, atol=1e-6)
    print(f"pooling: maxima and averages of {x.shape} match NumPy")


if __name__ == "__main__":
    main()
