"""The kernel that docs/architecture.md follows through the compiler. This prints its tile IR."""

import tilewright as tw


@tw.jit
def exp(x: tw.GlobalAddress, y: tw.GlobalAddress) -> None:
    xs, ys = tw.global_tensor(x, [1000]), tw.global_tensor(y, [1000])
    for at in range(0, 1000, 256):
        tw.copy_out(tw.exp(tw.copy_in(xs, [at], [256]) * 2), ys, [at])


if __name__ == "__main__":
    import numpy as np

    print(exp.compile(np.zeros(1000, np.float32), np.zeros(1000, np.float32)).ir)
