"""Runs the Python examples of the README and the manual. Those of one page share their names."""

import ast
import re

import pytest
import tilewright as tw
from support.tools import ROOT
from tilewright._language import values

BLOCK = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name
)
def test_page(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tw.set_target(None)
    text, names = page.read_text(), {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        # With its own line numbers, the page is the source file of its kernels.
        above = "\n" * text.count("\n", 0, block.start(1))
        exec(compile(above + block[1], str(page), "exec"), names)


def test_the_reference_names_all_that_is_exported():
    words = set(re.findall(r"\w+", (ROOT / "docs/language.md").read_text()))
    assert not set(tw.__all__) - words


def test_every_method_that_editors_see_is_bound():
    source = ast.parse((ROOT / "python/tilewright/_language/values.py").read_text())
    declared = [
        (kind.name, name)
        for kind in source.body
        if isinstance(kind, ast.ClassDef)
        for block in kind.body
        if isinstance(block, ast.If)
        for line in block.body
        for name in (
            [each.id for each in line.targets] if hasattr(line, "targets") else [line.name]
        )
        if not re.match("_[a-z]", name)
    ]
    assert ("LocalTensor", "relu") in declared
    for kind, name in declared:
        assert getattr(getattr(values, kind), name) is not getattr(object, name, None)
