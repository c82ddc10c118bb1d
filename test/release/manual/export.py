import numpy as np
import tilewright as tw


@tw.jit
def double(x, out, n):
    for at in range(tw.block_idx() * 1024, n, tw.block_num() * 1024):
        tile = tw.copy_in(tw.global_tensor(x, [n]), [at], [1024])
        tw.copy_out(tile * 2, tw.global_tensor(out, [n]), [at])


x = np.arange(10_000, dtype=np.float32)
double.compile(x, np.empty_like(x), x.size, target="ascend910b").export("double", blocks=8)
