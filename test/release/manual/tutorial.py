import numpy as np
import tilewright as tw


@tw.jit
def normalize(x, out, rows, WIDTH: tw.ConstExpr[int], ROWS: tw.ConstExpr[int] = 8):
    xs, outs = tw.global_tensor(x, [rows, WIDTH]), tw.global_tensor(out, [rows, WIDTH])
    for row in range(tw.block_idx() * ROWS, rows, tw.block_num() * ROWS):
        tile = tw.copy_in(xs, [row, 0], [ROWS, WIDTH])
        tw.copy_out(tile / abs(tile).max(1, keep_dims=True), outs, [row, 0])


x = np.random.default_rng(0).standard_normal((1001, 300), np.float32)
out = np.empty_like(x)
normalize[8](x, out, len(x), WIDTH=300)
np.testing.assert_allclose(out, x / abs(x).max(1, keepdims=True), rtol=1e-6)


normalize[8](x, out, len(x), WIDTH=300, target="cpu")


compiled = normalize.compile(x, out, len(x), WIDTH=300)
print(compiled.memory)  # Bytes of each on-chip memory.
print(compiled.source)  # Ascend C, with your line beside each step.


@tw.jit
def row_sums(x, out, rows, width, PAD: tw.ConstExpr = None):
    for row in range(rows):
        tile = tw.copy_in(tw.global_tensor(x, [rows, width]), [row, 0], [512], pad_value=PAD)
        tw.copy_out(tile.sum(0, keep_dims=True), tw.global_tensor(out, [rows]), [row])


sums = np.empty(4, np.float32)
try:
    row_sums[1](x, sums, 4, 300)
except tw.KernelFault as fault:
    print(fault)
else:
    raise AssertionError("the padding went unnoticed")

row_sums[1](x, sums, 4, 300, PAD=0)
np.testing.assert_allclose(sums, x[:4].sum(1), atol=1e-4)


tuned = tw.autotune({"ROWS": 1}, {"ROWS": 8}, {"ROWS": 32})(normalize)
with tw.profile() as profile:
    tuned[8](x, out, len(x), WIDTH=300)
print(tuned.best_result.config, f"takes {profile.microseconds:.1f} modelled microseconds")
profile.save("report.html")
