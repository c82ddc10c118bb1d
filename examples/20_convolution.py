"""Strided, int8 and depthwise convolutions: `copy_patches`, `steps`, and arrays in any layout."""

import numpy as np
import tilewright as tw


@tw.jit
def convolve(
    x: tw.GlobalAddress,
    weights: tw.GlobalAddress,
    out: tw.GlobalAddress,
    WINDOW: tw.ConstExpr[int],
    STRIDE: tw.ConstExpr[int] = 1,
    DILATION: tw.ConstExpr[int] = 1,
    ROWS: tw.ConstExpr[int] = 8,
    COLUMNS: tw.ConstExpr[int] = 16,
    CHANNELS: tw.ConstExpr[int] = 64,
    FILTERS: tw.ConstExpr[int] = 128,
) -> None:
    """x is [batch, height, width, channels], and weights [WINDOW, WINDOW, channels, filters]."""
    images, filters, outs = tw.global_tensor(x), tw.global_tensor(weights), tw.global_tensor(out)
    batch, height, width, count = outs.shape
    down, across = tw.ceildiv(height, ROWS), tw.ceildiv(width, COLUMNS)
    banks, padding = tw.ceildiv(count, FILTERS), WINDOW // 2 * DILATION
    for tile in range(tw.block_idx(), batch * down * across * banks, tw.block_num()):
        place, first = tile // banks, tile % banks * FILTERS
        band, column = place // across, place % across * COLUMNS
        image, row = band // down, band % down * ROWS
        top, left = row * STRIDE - padding, column * STRIDE - padding
        acc = tw.zeros_acc([ROWS * COLUMNS, FILTERS], tw.int32 if x.dtype.is_int() else tw.float32)
        for channel in range(0, images.shape[3], CHANNELS):
            corner, shape = [image, top, left, channel], [ROWS, COLUMNS, CHANNELS]
            patches = tw.copy_patches(
                images, corner, shape, WINDOW, stride=STRIDE, dilation=DILATION
            )
            bank = tw.copy_in(filters, [0, 0, channel, first], [WINDOW, WINDOW, CHANNELS, FILTERS])
            tw.matmul_acc(acc, patches, bank.reshape(-1, FILTERS))
        result = acc.to(out.dtype).reshape(ROWS, COLUMNS, FILTERS)
        tw.copy_out(result, outs, [image, row, column, first])


@tw.jit
def depthwise(
    x: tw.GlobalAddress,
    weights: tw.GlobalAddress,
    out: tw.GlobalAddress,
    WINDOW: tw.ConstExpr[int],
    STRIDE: tw.ConstExpr[int] = 1,
    COLUMNS: tw.ConstExpr[int] = 16,
    CHANNELS: tw.ConstExpr[int] = 128,
) -> None:
    """Each channel has a filter of its own, so weights is [WINDOW, WINDOW, channels]."""
    images, filters, outs = tw.global_tensor(x), tw.global_tensor(weights), tw.global_tensor(out)
    batch, height, width, channels = outs.shape
    for channel in range(0, channels, CHANNELS):
        bank = tw.copy_in(filters, [0, 0, channel], [WINDOW, WINDOW, CHANNELS]).to(tw.float32)
        for line in range(tw.block_idx(), batch * height, tw.block_num()):
            image, row = line // height, line % height
            for column in range(0, width, COLUMNS):
                top, left = row * STRIDE - WINDOW // 2, column * STRIDE - WINDOW // 2
                total = tw.zeros([COLUMNS, CHANNELS], tw.float32)
                for i, j in np.ndindex(WINDOW, WINDOW):
                    corner = [image, top + i, left + j, channel]
                    tap = tw.copy_in(images, corner, total.shape, steps=[STRIDE, 1], pad_value=0)
                    total += tap.to(tw.float32) * bank[i, j]
                tw.copy_out(total.to(out.dtype), outs, [image, row, column, channel])


def windows_of(x: np.ndarray, window: int, stride: int, dilation: int = 1) -> np.ndarray:
    """[batch, rows, columns, channels, window, window], with padding that keeps the size."""
    span = (window - 1) * dilation + 1
    padded = np.pad(x.astype(np.float64), [(0, 0), *[(span // 2, span // 2)] * 2, (0, 0)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (span, span), (1, 2))
    return windows[:, ::stride, ::stride, :, ::dilation, ::dilation]


def main() -> None:
    rng = np.random.default_rng(0)

    # A first layer. Its image lies channel by channel, and is passed as a view.
    planes = rng.standard_normal((2, 3, 21, 37)).astype(np.float16)
    x, weights = planes.transpose(0, 2, 3, 1), rng.standard_normal((3, 3, 3, 20)).astype(np.float16)
    out = np.empty((2, 11, 19, 20), np.float16)
    convolve[2](x, weights, out, WINDOW=3, STRIDE=2, CHANNELS=3, FILTERS=32)
    expected = np.einsum("nhwcij,ijcf->nhwf", windows_of(x, 3, 2), weights)
    np.testing.assert_allclose(out, expected, rtol=1e-3, atol=1e-3)

    # Sums of int8 products are exact.
    shapes = [(1, 10, 19, 70), (3, 3, 70, 40)]
    codes, coded_weights = (rng.integers(-128, 128, shape, np.int8) for shape in shapes)
    sums = np.empty((1, 10, 19, 40), np.int32)
    convolve[2](codes, coded_weights, sums, WINDOW=3, DILATION=2, FILTERS=64)
    expected = np.einsum("nhwcij,ijcf->nhwf", windows_of(codes, 3, 1, 2), coded_weights)
    np.testing.assert_array_equal(sums, expected)

    x, weights = (rng.standard_normal(n).astype(np.float16) for n in [(2, 9, 37, 150), (3, 3, 150)])
    out = np.empty((2, 5, 19, 150), np.float16)
    depthwise[4](x, weights, out, WINDOW=3, STRIDE=2)
    expected = np.einsum("nhwcij,ijc->nhwc", windows_of(x, 3, 2), weights)
    np.testing.assert_allclose(out, expected, rtol=1e-3, atol=1e-3)
    print("convolution: strided, int8 and depthwise results match NumPy")


if __name__ == "__main__":
    main()
