"""`profile` over the timing model."""

import json
import locale
import subprocess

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


@pytest.fixture
def decimal_commas(tmp_path, monkeypatch):
    # `localedef` warns of the categories that are left out, and still writes this one.
    definition = b'LC_NUMERIC\ndecimal_point ","\nthousands_sep ""\ngrouping -1\nEND LC_NUMERIC\n'
    subprocess.run(["localedef", "-c", tmp_path / "commas"], input=definition, capture_output=True)
    monkeypatch.setenv("LOCPATH", str(tmp_path))
    before = locale.setlocale(locale.LC_NUMERIC)
    locale.setlocale(locale.LC_NUMERIC, "commas")
    yield
    locale.setlocale(locale.LC_NUMERIC, before)


def test_the_locale_changes_no_report(tmp_path, decimal_commas):
    x = np.zeros(5000, np.float32)
    with tw.profile() as native:
        exponentiate[1](x, 5000, target="cpu")
    with tw.profile() as modelled:
        exponentiate[1](x, 5000, target=CHIPS[0])
    assert native.reports[0]["wall_microseconds"] > 0 and 1 < modelled.microseconds < 20
    modelled.save(tmp_path / "trace.json")
    assert json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    modelled.save(tmp_path / "report.html")
    assert 'viewBox="0 0 1000.0 ' in (tmp_path / "report.html").read_text()
    assert locale.str(1.5) == "1,5"


def test_what_cannot_be_reported_says_why(tmp_path):
    with tw.profile() as profile:
        with pytest.raises(RuntimeError, match="no kernel was launched"):
            profile.save(tmp_path / "trace.json")
        exponentiate[1](np.zeros(4, np.float32), 4, target="cpu")
    with pytest.raises(RuntimeError, match="'cpu' has no modelled time"):
        print(profile.cycles)
    with pytest.raises(ValueError, match=r"\.json or \.html"):
        profile.save(tmp_path / "trace.txt")
