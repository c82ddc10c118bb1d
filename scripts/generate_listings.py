"""Fills the marked blocks of the manual with what the compiler makes of an example.

    <!-- listing: FILE FORM [FLAG...] [around=TEXT] -->
    <!-- end -->

FILE is tile IR, or a Python program that prints it. Its arrays are taken not to overlap. FORM is
`source`, `traced`, a stage such as `lower`, or `emit=` and a form of `tilewright compile`. A stage
runs after all the earlier ones. The FLAGs go to the tool. With `around`, only the loops and
branches that directly hold TEXT are shown.
"""

import argparse
import functools
import re
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path

from docgen.listing import Listings, parameters_of, with_parameter_names, without_module
from docgen.passes import ASCEND_STAGES
from docgen.tablegen import ROOT

BLOCK = re.compile(r"^(<!-- listing: (.*) -->\n)(?:.*\n)*?(?=<!-- end -->)", re.M)
LANGUAGES = {".py": "python", ".mlir": "mlir", "emit=ascendc": "cpp", "emit=llvm": "llvm"}


def output_of(*command: str | Path, given: str = "") -> str:
    return subprocess.check_output(command, input=given, text=True)


@functools.cache
def tile_ir_of(file: Path) -> str:
    return output_of(sys.executable, file) if file.suffix == ".py" else file.read_text()


def after_stage(stage: str, flags: list[str], ir: str, opt: Path) -> str:
    stages = [f"--tilewright-{name}" for name in ASCEND_STAGES[: ASCEND_STAGES.index(stage) + 1]]
    # A launch marks the arrays that overlap no other.
    distinct = re.sub(r"(%\w+: memref<\*x\w+, 22>)(?=[,)])", r"\1 {asctile.noalias}", ir)
    printed = output_of(opt, *stages, *flags, given=distinct)
    return with_parameter_names(without_module(printed), parameters_of(ir))


def blocks_around(text: str, code: str) -> str:
    """The innermost blocks in braces that have `text` in a line."""
    holder = rf"^( *)\S.*\{{\n(?:\1 .*\n)*?\1  (?! ).*{re.escape(text)}.*\n(?:\1 .*\n)*\1\}}.*\n"
    blocks = [textwrap.dedent(found[0]) for found in re.finditer(holder, code, re.M)]
    if not blocks:
        sys.exit(f"error: no block holds '{text}' in\n{code}")
    return "".join(blocks)


def listing_of(mark: str, tools: Path, listings: Listings) -> str:
    name, form, *flags = shlex.split(mark)
    around = flags.pop().removeprefix("around=") if flags and "around=" in flags[-1] else ""
    file, language = ROOT / name, "mlir"
    if form == "source":
        # Without its opening comment, and without what runs it.
        code = re.sub(r'\A""".*?"""|^if __name__.*', "", file.read_text(), flags=re.S | re.M)
        language = LANGUAGES[file.suffix]
    elif form == "traced":
        code = without_module(tile_ir_of(file))
    elif form.startswith("emit="):
        command = ["compile", "-", "--no-alias", f"--{form}", *flags]
        code = output_of(tools / "tilewright", *command, given=tile_ir_of(file))
        code = re.sub(r"^ *// <stdin>:\d+\n", "", code, flags=re.M)
        language = LANGUAGES.get(form, "")
    else:
        code = after_stage(form, flags, tile_ir_of(file), tools / "tilewright-opt")
    if around:
        code = blocks_around(around, code)
    return f"```{language}\n{listings.show(code) if language == 'mlir' else code.strip()}\n```\n"


def filled(page: str, tools: Path) -> str:
    listings = Listings()
    return BLOCK.sub(lambda block: block[1] + listing_of(block[2], tools, listings), page)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build folder")
    parser.add_argument("--docs", type=Path, default=ROOT / "docs", help="the folder of the pages")
    parser.add_argument("--check", action="store_true", help="only fail if a page is out of date")
    arguments = parser.parse_args()

    for page in sorted(arguments.docs.glob("*.md")):
        old = page.read_text()
        new = filled(old, arguments.build / "bin")
        if new != old and arguments.check:
            sys.exit(f"run `make docs`: {page.name} is out of date")
        if new != old:
            page.write_text(new)


if __name__ == "__main__":
    main()
