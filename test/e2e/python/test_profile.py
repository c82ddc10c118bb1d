"""`profile` over the timing model."""

import json

import numpy as np
import pytest
import tilewright as tw
from support.tools import CHIPS


@tw.jit
def exponentiate(x, n):
    for at in range(0, n, 1024):
        tile = tw.copy_in(tw.global_tensor(x, [n]), [at], [1024])
        tw.copy_out(tw.exp(tile), tw.global_tensor(x, [n]), [at])


@pytest.mark.parametrize("chip", CHIPS)
def test_launches_add_up(chip, tmp_path):
    x = np.zeros(50_000, np.float32)
    with tw.profile() as both:
        with tw.profile() as short:
            exponentiate[1](x, 5000, target=chip)
        with tw.profile() as long:
            exponentiate[1](x, 50_000, target=chip)
    exponentiate[1](x, 0, target=chip)
    np.testing.assert_allclose(x[[0, -1]], [np.e, 1], rtol=1e-6)
    assert both.cycles == short.cycles + long.cycles and long.cycles > 2 * short.cycles
    assert both.microseconds == pytest.approx(short.microseconds + long.microseconds)
    assert long.cycles > long.pipes["V"] > 5 * short.pipes["V"] > 0 == both.pipes["M"]

    both.save(tmp_path / "trace.json")
    spans = [
        e for e in json.loads((tmp_path / "trace.json").read_text())["traceEvents"] if "dur" in e
    ]
    assert long.microseconds < max(e["ts"] + e["dur"] for e in spans) <= both.microseconds + 0.01
    both.save(tmp_path / "report.html")
    assert "tw.exp(tile)" in (tmp_path / "report.html").read_text()


def test_what_cannot_be_reported_says_why(tmp_path):
    with tw.profile() as profile:
        with pytest.raises(RuntimeError, match="no kernel was launched"):
            profile.save(tmp_path / "trace.json")
        exponentiate[1](np.zeros(4, np.float32), 4, target="cpu")
    with pytest.raises(RuntimeError, match="'cpu' has no modelled time"):
        print(profile.cycles)
    with pytest.raises(ValueError, match=r"\.json or \.html"):
        profile.save(tmp_path / "trace.txt")
