import numpy as np
import tilewright as tw


@tw.jit
def scale(src, dst, n, gain, TILE: tw.ConstExpr[int] = 256):
    xs, ys = tw.global_tensor(src, [n]), tw.global_tensor(dst, [n])
    for at in range(tw.block_idx() * TILE, n, tw.block_num() * TILE):
        tw.copy_out(tw.copy_in(xs, [at], [TILE]) * gain, ys, [at])


x = np.arange(1000, dtype=np.float32)
y = np.empty_like(x)
scale[8](x, y, x.size, 0.5)
assert (y == x / 2).all()


tuned = tw.autotune({"TILE": 16}, {"TILE": 512})(scale)
tuned[2](x, y, x.size, 0.5)
assert tuned.best_result.config == {"TILE": 512}
