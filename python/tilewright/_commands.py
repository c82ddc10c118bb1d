"""The commands that `pip install` puts on the path. Each starts the package's own program."""

from __future__ import annotations

import os
import signal
import sys
from pathlib import Path


def _start(name: str) -> None:
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(Path(__file__).parent / "bin" / name, [name, *sys.argv[1:]])


def tilewright() -> None:
    _start("tilewright")


def tilewright_opt() -> None:
    _start("tilewright-opt")


def tilewright_lsp_server() -> None:
    _start("tilewright-lsp-server")
