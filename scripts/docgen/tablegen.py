"""Runs MLIR's TableGen on the files of `lib/`."""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LIB = ROOT / "lib"


def find_mlir(build: Path) -> Path:
    """The installation of MLIR that a build folder uses."""
    cache = build / "CMakeCache.txt"
    found = re.search(r"^MLIR_DIR:\w+=(.+)$", cache.read_text() if cache.exists() else "", re.M)
    if not found:
        sys.exit(f"{build} is not a configured build folder; run `make build` first")
    return Path(found[1]).resolve().parents[2]


def tablegen(mlir: Path, sources: list[Path], *flags: str) -> str:
    command = [str(mlir / "bin" / "mlir-tblgen"), *flags, f"-I{LIB}", f"-I{mlir / 'include'}"]
    text = "".join(f'include "{source.relative_to(LIB)}"\n' for source in sources)
    result = subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True)
    # The comment and the table-of-contents mark are for MLIR's own web site.
    return re.sub(r"<!--.*?-->|^\[TOC\]$", "", result.stdout, flags=re.M)
