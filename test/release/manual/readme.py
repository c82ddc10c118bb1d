import numpy as np
import tilewright as tw


@tw.jit
def softmax(x, out, rows, WIDTH: tw.ConstExpr[int]):
    xs, outs = tw.global_tensor(x, [rows, WIDTH]), tw.global_tensor(out, [rows, WIDTH])
    for row in range(tw.block_idx() * 4, rows, tw.block_num() * 4):
        tile = tw.copy_in(xs, [row, 0], [4, WIDTH])  # The last tile clips itself.
        weights = tw.exp(tile - tile.max(1, keep_dims=True))
        tw.copy_out(weights / weights.sum(1, keep_dims=True), outs, [row, 0])


x = np.random.default_rng(0).standard_normal((301, 1000), np.float32)
out = np.empty_like(x)
softmax[8](x, out, len(x), WIDTH=1000)  # Or target="ascend950", "sme" or "cpu".
np.testing.assert_allclose(out, np.exp(x) / np.exp(x).sum(1, keepdims=True), rtol=1e-5)
print(softmax.compile(x, out, len(x), WIDTH=1000).source)  # The Ascend C.
