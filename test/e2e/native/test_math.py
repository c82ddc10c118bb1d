"""The accuracy of the vectorised math functions, over the whole range of f32."""

import re

import numpy as np
import pytest
from support.elementwise import by_mnemonic
from support.kernels import compile_ir, run

MOST_ULPS = 4
FUNCTIONS = by_mnemonic("math", lambda op: op.accuracy == "Close")
SPECIAL = [0.0, 1.0, 2.0, 3.0, 0.5, 1e-45, 88.7, 89.4, 103.9, 3.4e38, 2.0**24, np.inf, np.nan]
SPECIAL = np.float32(SPECIAL + [-x for x in SPECIAL])

LINES = [f"{op} {', '.join(f'%{v}' for v in op.operands)}" for op in FUNCTIONS.values()]
LINES.append("asctile.power %x, %y")
BODY = "".join(
    f"""
    %r{row} = {line} : !t
    %row{row} = arith.constant {row} : i32
    asctile.store %r{row}, %outs[%row{row}, %i] : !t, !rows"""
    for row, line in enumerate(LINES)
)
KERNEL = f"""
!t = tensor<1000xf32, #asctile.local<UB>>
!g = tensor<?xf32, #asctile.global>
!rows = tensor<{len(LINES)}x?xf32, #asctile.global>
!p = memref<*xf32, 22>
func.func @functions(%px: !p, %py: !p, %out: !p, %n: i32) {{
  %c0 = arith.constant 0 : i32
  %step = arith.constant 1000 : i32
  %xs = asctile.tensor %px(%n) : !p, !g
  %ys = asctile.tensor %py(%n) : !p, !g
  %outs = asctile.tensor %out(%n) : !p, !rows
  scf.for %i = %c0 to %n step %step : i32 {{
    %x = asctile.load %xs[%i] : !g, !t
    %y = asctile.load %ys[%i] : !g, !t
    {BODY}
  }}
  return
}}"""


def inputs(count):
    """Any bits at all, ordinary sizes, the nearest floats to multiples of pi/2, special values."""
    rng = np.random.default_rng(0)
    x = np.concatenate(
        [
            rng.integers(0, 2**32, count, np.uint32).view(np.float32),
            *(rng.uniform(-limit, limit, count).astype(np.float32) for limit in (1.1, 5, 105)),
            (rng.integers(1, 10**7, count) * np.pi / 2).astype(np.float32),
            np.repeat(SPECIAL, len(SPECIAL)),
        ]
    )
    y = rng.uniform(-30, 30, x.size).astype(np.float32)
    y[::2] = np.round(y[::2])
    y[-(len(SPECIAL) ** 2) :] = np.tile(SPECIAL, len(SPECIAL))
    return x, y


def ulps(actual, exact):
    rounded = exact.astype(np.float32)
    is_same = (actual == rounded) & (np.signbit(actual) == np.signbit(rounded))
    error = np.abs(actual - exact) / np.spacing(np.minimum(np.abs(rounded), np.float32(3e38)))
    error[np.isnan(error) | ((exact == 0) & ~is_same)] = np.inf
    return np.where(is_same | (np.isnan(actual) & np.isnan(exact)), 0, error)


@pytest.mark.parametrize("target, count", [("cpu", 100_000), ("sme", 2_000)])
def test_every_function(target, count):
    x, y = inputs(count)
    out = np.zeros((len(LINES), x.size), np.float32)
    run(KERNEL, x, y, out, x.size, target=target)
    with np.errstate(all="ignore"):
        wide = x.astype(np.float64), y.astype(np.float64)
        exact = [f(*wide[: len(f.operands)]) for f in FUNCTIONS.values()] + [np.power(*wide)]
        errors = [ulps(*pair) for pair in zip(out, exact, strict=True)]
    worst = {
        line: (error.max(), x[error.argmax()], y[error.argmax()])
        for line, error in zip(LINES, errors, strict=True)
    }
    assert not {line: found for line, found in worst.items() if found[0] > MOST_ULPS}


@pytest.mark.parametrize("target", ["cpu", "sme"])
def test_no_function_is_left_to_the_c_library(target):
    code = compile_ir(KERNEL, target=target, emit="llvm")
    called = set(re.findall(r"^declare .*?@(?:llvm\.)?([a-z0-9]+?)f?[.(]", code, re.M))
    assert "sqrt" in called
    assert not called & {*FUNCTIONS, "pow"}
