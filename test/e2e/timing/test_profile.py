"""The report, the trace and the page of a modelled launch."""

import itertools
import json
from collections import defaultdict
from html.parser import HTMLParser

import numpy as np
import pytest
import tilewright as tw
from support.kernels import run
from support.tools import CHIPS, EXAMPLES, tilewright

ADD = EXAMPLES / "add.mlir"


def add_report(length=200_000, **options):
    x = np.ones(length, np.float32)
    return run(ADD, x, x + 1, x + 2, length, report=True, **options).report


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("chip", CHIPS)
def test_the_report_adds_up(chip):
    report = add_report(target=chip, blocks=8)
    gigahertz = {"ascend910b": 1.85, "ascend950": 1.65}[chip]
    assert report["microseconds"] == pytest.approx(report["cycles"] / gigahertz / 1000, rel=1e-3)
    assert [pipe for pipe, busy in sorted(report["pipes"].items()) if busy] == [
        "MTE2",
        "MTE3",
        "S",
        "V",
    ]
    assert report["roofline_cycles"] < max(report["pipes"].values()) < report["cycles"]
    assert report["traffic"]["read_bytes"] == 2 * report["traffic"]["written_bytes"] == 1_600_000
    assert report["cross_core_waits"] == 0
    assert report["stalls"][0]["file"].endswith("add.mlir")


def test_the_time_depends_on_the_kernel_alone():
    first = add_report(blocks=5, threads=1)
    assert add_report(blocks=5, threads=3) == first
    assert add_report(blocks=5, timing_only=True) == first


def test_the_sentence_names_what_bounds_the_kernel():
    def bound(length, blocks):
        arrays = [f"{name}:{length}xf32" for name in "xyz"]
        return tilewright("run", ADD, "--timing-only", "--blocks", blocks, *arrays, length).stdout

    assert "bound by the bandwidth of global memory" in bound(1 << 24, 48)
    assert "bound by MTE2" in bound(1 << 20, 1)
    assert "on 1 of the 48 vector cores" in bound(1 << 20, 1)
    assert "launch" in bound(1, 1)


def test_the_trace_has_a_thread_for_each_pipe(tmp_path):
    report = add_report(blocks=2, trace=tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    names = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    threads = defaultdict(list)
    for event in events:
        if event["ph"] == "X":
            threads[event["tid"]].append(event)
    assert sorted(names[thread] for thread in threads) == sorted(["MTE2", "MTE3", "V"] * 2)
    for calls in threads.values():
        assert calls[-1]["args"]["source"].startswith("add.mlir:")
        assert calls[-1]["ts"] + calls[-1]["dur"] <= report["microseconds"]
        for call, following in itertools.pairwise(calls):
            assert call["ts"] + call["dur"] <= following["ts"] + 1e-6


def test_the_page_keeps_the_users_text_as_text(tmp_path):
    source = tmp_path / "<b>größe&.mlir"
    text = ADD.read_text().replace("@add", '@"<script>"')
    text = text.replace("%right : !tile", "%right : !tile // </code><img src=x> {{bound}}")
    source.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    arrays = [f"{name}:99999xf32" for name in "xyz"]
    page = tmp_path / "report.html"
    tilewright("run", source, "--timing-only", "--report", page, *arrays, 99999, check=True)
    parsed = Page(page.read_text(encoding="utf-8"))
    assert not {"script", "img", "link"} & set(parsed.tags)
    assert not {"src", "href"} & parsed.attributes
    assert parsed.tags.count("svg") >= 3
    for words in ("<script>", "<b>größe&.mlir:", "<img src=x> {{bound}}", "Modelled", "Roofline"):
        assert words in parsed.text


@tw.jit
def activated_product(a, b, c, steps):
    for step in range(steps):
        left = tw.copy_in(tw.global_tensor(a, [steps * 64, 64]), [step * 64, 0], [64, 64])
        right = tw.copy_in(tw.global_tensor(b, [64, 64]), [0, 0], [64, 64])
        tw.copy_out(tw.exp(left @ right), tw.global_tensor(c, [steps * 64, 64]), [step * 64, 0])


@pytest.mark.parametrize("chip", CHIPS)
def test_a_mixed_kernel_in_python(chip, tmp_path):
    a, c = np.zeros((512, 64), np.float16), np.zeros((512, 64), np.float32)
    with tw.profile() as profile:
        activated_product[1](a, a[:64].copy(), c, 8, target=chip)
    assert (c == 1).all()
    assert all(profile.pipes.values())
    assert profile.reports[0]["cross_core_waits"] >= 4
    profile.save(tmp_path / "report.html")
    text = Page((tmp_path / "report.html").read_text(encoding="utf-8")).text
    assert "another core" in text
    assert "tw.exp(left @ right)" in text
