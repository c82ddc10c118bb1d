"""The guide to extending the compiler shows files and lines that exist."""

import re

from support.tools import ROOT

PAGE = (ROOT / "docs/extending.md").read_text()


def test_the_lines_shown_are_in_the_files_named():
    shown = re.findall(r"^ *\+\+\+ (\S+)\n((?: *(?:@@|\+(?!\+\+ )).*\n)+)", PAGE, re.M)
    assert shown
    for path, lines in shown:
        source = (ROOT / path).read_text()
        for line in re.findall(r"^ *\+(.+)", lines, re.M):
            assert line.strip() in source, f"{path} has lost: {line}"


def test_the_paths_exist():
    paths = re.findall(r"`((?:docs|include|lib|python|runtime|scripts|test)/[\w./]*)`", PAGE)
    assert paths
    assert not [path for path in paths if not (ROOT / path).exists()]
