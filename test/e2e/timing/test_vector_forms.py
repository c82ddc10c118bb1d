"""The 950's forms that keep subnormals: where they are emitted, and what they cost."""

import numpy as np
import pytest
import tilewright as tw

REPEATS = 128


@tw.jit(target="ascend950")
def apply(x, y, out, OP: tw.ConstExpr[str]):
    size = [64 * REPEATS]
    a = tw.copy_in(tw.global_tensor(x, size), [0], size)
    b = tw.copy_in(tw.global_tensor(y, size), [0], size)
    tw.copy_out(a / b if OP == "divide" else tw.exp(a), tw.global_tensor(out, size), [0])


def launch(op, x, y):
    out = np.zeros_like(x)
    with tw.profile() as profile:
        apply[1](x, y, out, op)
    return out, profile.pipes["V"] / REPEATS


@pytest.mark.parametrize(("dtype", "least", "most"), [(np.float32, 85, 86), (np.float16, 4, 9)])
def test_a_quotient_keeps_subnormals_and_pays_for_its_form(dtype, least, most):
    info = np.finfo(dtype)
    values = np.array([info.smallest_subnormal, info.tiny / 3, info.tiny, 0.7, 3, info.max], dtype)
    x, y = np.random.default_rng(0).choice(values, (2, 64 * REPEATS))
    out, cycles = launch("divide", x, y)
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(out, x / y)
    assert least <= cycles <= most


@pytest.mark.parametrize(("dtype", "most"), [(np.float32, 5), (np.float16, 7)])
def test_exp_takes_the_fast_form_and_keeps_what_f16_calls_subnormal(dtype, most):
    x = np.linspace(-16, 2, 64 * REPEATS).astype(dtype)
    out, cycles = launch("exp", x, x.copy())
    np.testing.assert_allclose(out, np.exp(x.astype(np.float64)), rtol=1e-3, atol=3e-8)
    assert 4 <= cycles <= most
