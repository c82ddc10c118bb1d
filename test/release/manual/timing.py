import numpy as np
import tilewright as tw


@tw.jit
def clear(x, n):
    tw.copy_out(tw.zeros([1024], x.dtype), tw.global_tensor(x, [n]), [tw.block_idx() * 1024])


with tw.profile() as p:
    clear[48](np.ones(48_000, np.float32), 48_000)
p.save("report.html")  # or "trace.json"
