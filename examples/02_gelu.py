"""GELU: helper functions, math on tiles, and one source for every float dtype."""

import math

import numpy as np
import tilewright as tw


@tw.jit
def gelu_tile(x: tw.LocalTensor) -> tw.LocalTensor:
    share: tw.LocalTensor = 0.5 + 0.5 * tw.erf(x * math.sqrt(0.5))
    return x * share


@tw.jit
def gelu(
    x: tw.GlobalAddress, out: tw.GlobalAddress, n: int, TILE: tw.ConstExpr[int] = 4096
) -> None:
    xs, outs = tw.global_tensor(x, [n]), tw.global_tensor(out, [n])
    for at in range(tw.block_idx() * TILE, n, tw.block_num() * TILE):
        wide = tw.copy_in(xs, [at], [TILE]).to(tw.float32)
        tw.copy_out(gelu_tile(wide).to(out.dtype), outs, [at])


def main() -> None:
    for dtype, tolerance in [(np.float32, 1e-5), (np.float16, 1e-3)]:
        x = np.linspace(-6, 6, 20_001).astype(dtype)
        out = np.empty_like(x)
        gelu[4](x, out, x.size)
        expected = [value / 2 * (1 + math.erf(value / math.sqrt(2))) for value in x.tolist()]
        np.testing.assert_allclose(out, expected, rtol=tolerance, atol=tolerance)
        print(f"gelu: {x.size} {x.dtype} elements match to {tolerance}")


if __name__ == "__main__":
    main()
