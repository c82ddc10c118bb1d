"""Writes docs/reference/, the pages on every dialect and pass, from TableGen and the lit tests."""

import argparse
import re
import sys
from pathlib import Path

from docgen.pass_examples import ExampleError
from docgen.passes import pass_pages
from docgen.tablegen import LIB, ROOT, find_mlir, tablegen

REFERENCE = ROOT / "docs" / "reference"
GENERATED = "<!-- Generated "
NOTICE = f"{GENERATED}by `make docs`. -->\n\n"


def tidy(page: str) -> str:
    page = re.sub(r"[ \t]+$", "", page, flags=re.M)
    return NOTICE + re.sub(r"\n{3,}", "\n\n", page).strip() + "\n"


def dialect_pages(mlir: Path) -> dict[str, str]:
    pages = {}
    for folder in sorted(LIB.glob("Dialect/*")):
        sources = sorted(folder.glob("*.td"))
        text = "".join(source.read_text() for source in sources)
        roots = [source for source in sources if f'/{source.name}"' not in text]
        for name in re.findall(r':\s*Dialect\s*\{\s*let name = "(\w+)"', text):
            pages[f"dialect-{name}.md"] = tablegen(
                mlir, roots, "-gen-dialect-doc", f"-dialect={name}"
            )
    return pages


def index_page(dialects: dict[str, str], passes: str) -> str:
    names = [page.removeprefix("dialect-").removesuffix(".md") for page in dialects]
    links = "".join(f"- [`{name}`](dialect-{name}.md)\n" for name in names)
    return (
        f"# Dialects and passes\n\n## Dialects\n\n{links}\n## Passes\n\n"
        "`tilewright-opt` runs each pass by its flag. Each example is a case of the pass's test,\n"
        f"with what the pass makes of it.\n\n{passes}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build folder")
    parser.add_argument("--out", type=Path, default=REFERENCE, help="the folder of the pages")
    parser.add_argument("--tests", type=Path, default=ROOT / "test/lit", help="the lit tests")
    parser.add_argument("--check", action="store_true", help="only fail if a page is out of date")
    arguments = parser.parse_args()

    mlir = find_mlir(arguments.build)
    try:
        passes, index = pass_pages(mlir, arguments.build / "bin/tilewright-opt", arguments.tests)
    except ExampleError as error:
        sys.exit(f"error: {error}")
    dialects = dialect_pages(mlir)
    pages = dialects | passes | {"README.md": index_page(dialects, index)}
    wanted = {arguments.out / name: tidy(page) for name, page in pages.items()}
    present = {path: path.read_text() for path in arguments.out.glob("*.md")}
    # Pages that a person wrote may share the folder.
    present = {path: text for path, text in present.items() if text.startswith(GENERATED)}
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
