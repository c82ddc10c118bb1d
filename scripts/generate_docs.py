"""Writes docs/reference/, the pages on every dialect and pass, from TableGen."""

import argparse
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LIB = ROOT / "lib"
REFERENCE = ROOT / "docs" / "reference"
NOTICE = "<!-- Generated from TableGen by `make docs`. -->\n\n"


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


def tidy(page: str) -> str:
    page = re.sub(r"[ \t]+$", "", page, flags=re.M)
    return NOTICE + re.sub(r"\n{3,}", "\n\n", page).strip() + "\n"


def dialect_pages(mlir: Path) -> dict[str, str]:
    pages = {}
    for folder in sorted(LIB.glob("Dialect/*")):
        sources = sorted(folder.glob("*.td"))
        text = "".join(source.read_text() for source in sources)
        for name in re.findall(r':\s*Dialect\s*\{\s*let name = "(\w+)"', text):
            pages[f"dialect-{name}.md"] = tablegen(
                mlir, sources, "-gen-dialect-doc", f"-dialect={name}"
            )
    return pages


def pass_pages(mlir: Path) -> dict[str, str]:
    pages: dict[str, str] = {}
    for source in sorted(LIB.rglob("*Passes.td")):
        folder = source.parent
        body = tablegen(mlir, [source], "-gen-pass-doc")
        name = f"passes-{folder.name.lower()}.md"
        pages[name] = pages.get(name, f"# {folder.name} passes\n") + re.sub(
            r"^#(##+ )", r"\1", body, flags=re.M
        )
    return pages


def index_page(pages: dict[str, str]) -> str:
    lines = ["# Dialects and passes", "", "`tilewright-opt` runs each pass by its flag.", ""]
    for name, page in pages.items():
        title = next(line for line in page.splitlines() if line.startswith("# "))
        lines.append(f"- [{title.removeprefix('# ')}]({name})")
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build folder")
    parser.add_argument("--out", type=Path, default=REFERENCE, help="the folder of the pages")
    parser.add_argument("--check", action="store_true", help="only fail if a page is out of date")
    arguments = parser.parse_args()

    mlir = find_mlir(arguments.build)
    pages = dialect_pages(mlir) | pass_pages(mlir)
    pages["README.md"] = index_page(pages)
    wanted = {arguments.out / name: tidy(page) for name, page in pages.items()}
    present = {path: path.read_text() for path in arguments.out.glob("*.md")}
    # Pages that a person wrote may share the folder.
    present = {path: text for path, text in present.items() if text.startswith(NOTICE)}
    stale = sorted(path for path in wanted | present if wanted.get(path) != present.get(path))
    if arguments.check and stale:
        sys.exit(f"run `make docs`: {', '.join(path.name for path in stale)} out of date")

    for path in stale:
        if path in wanted:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(wanted[path])
        else:
            path.unlink()


if __name__ == "__main__":
    main()
