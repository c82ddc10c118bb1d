import tilewright as tw


@tw.jit
def exponentiate(xs, outs, n, TILE: tw.ConstExpr[int]):
    for at in range(0, n, TILE):
        tw.copy_out(tw.exp(tw.copy_in(xs, [at], [TILE])), outs, [at])
