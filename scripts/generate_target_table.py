"""Rewrites the table in docs/targets.md from the Ascend C that each op compiles to."""

import argparse
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs" / "targets.md"
ELEMENTWISE = ROOT / "lib" / "Dialect" / "AscTile" / "Elementwise.def"
START, END = "<!-- generated: ops -->", "<!-- end -->"

CHIPS = ["ascend910b", "ascend950"]
INTS, FLOATS = ["i8", "i16", "i32", "i64"], ["f16", "bf16", "f32"]
DTYPES = INTS + FLOATS
VALUES = {"x": "%a", "y": "%b", "z": "%z", "s": "%s"}


def only(dtypes: list[str], text: str) -> dict[str, str]:
    return dict.fromkeys(dtypes, text)


def reduction(kind: str) -> dict[str, str]:
    return only(DTYPES, f"asctile.reduce <{kind}> %a {{dims = [1 : i32]}} : !t, !column")


def elementwise_rows() -> dict[str, dict[str, str]]:
    """A row for each meaning in the compiler's table of element-wise ops."""
    rows: dict[str, dict[str, str]] = defaultdict(dict)
    pattern = r'^ELEMENTWISE\("(.+?)", +(\w+), +\w+, +"(.+)"\)'
    for op, elements, meaning in re.findall(pattern, ELEMENTWISE.read_text(), re.M):
        operands = [value for name, value in VALUES.items() if re.search(rf"\b{name}\b", meaning)]
        dtypes = {"Floats": FLOATS, "Tested": FLOATS, "Numbers": DTYPES}.get(elements, INTS)
        title = "`" + meaning.replace("|", "\\|") + "`"
        result = " // !mask" if elements == "Tested" else ""
        rows[title] |= only(dtypes, f"{op} {', '.join(operands)} : !t{result}")
    return rows


# Each row's op, by dtype. The result is a `!t` unless the text ends in another alias.
ROWS = elementwise_rows() | {
    "compare": only(DTYPES, "asctile.cmp LT %a, %b : !t // !mask"),
    "select": only(DTYPES, "asctile.select %m, %a, %b : !t"),
    "cast to f32": only(DTYPES[:-1], "asctile.cast <default> %a : !t to !floats"),
    "cast from f32": only(DTYPES[:-1], "asctile.cast <default> %f : !floats to !t"),
    "fill": only(DTYPES, "asctile.splat %s : !t"),
    "sum of rows": reduction("sum"),
    "maximum of rows": reduction("max"),
    "product of rows": reduction("prod"),
    "softmax": only(FLOATS, "asctile.softmax %a : !t"),
    "broadcast a column": only(DTYPES, "asctile.broadcast %c : !column to !t"),
    "transpose": only(DTYPES, "asctile.transpose %a, [1 : i32, 0 : i32] : !t to !t"),
    "reindex": only(DTYPES, "asctile.reindex %a, %i : !t, !indices, !t"),
}

PROLOGUE = """
!t = tensor<32x32x{0}, #asctile.local<UB>>
!column = tensor<32x1x{0}, #asctile.local<UB>>
!floats = tensor<32x32xf32, #asctile.local<UB>>
!indices = tensor<32x32xi32, #asctile.local<UB>>
!mask = tensor<32x32xi1, #asctile.local<UB>>
!g = tensor<96x32x{0}, #asctile.global>
!gf = tensor<32x32xf32, #asctile.global>
!gi = tensor<32x32xi32, #asctile.global>
func.func @k(%p: memref<*x{0}, 22>, %q: memref<*xf32, 22>, %r: memref<*xi32, 22>,
             %go: i1, %s: {0}) {{
%0 = arith.constant 0 : i32
%32 = arith.constant 32 : i32
%64 = arith.constant 64 : i32
%g = asctile.tensor %p() : memref<*x{0}, 22>, !g
%gf = asctile.tensor %q() : memref<*xf32, 22>, !gf
%gi = asctile.tensor %r() : memref<*xi32, 22>, !gi
"""
# Each row loads its own operands, so that no two rows share a step.
OPERANDS = """scf.if %go {
%a = asctile.load %g[%0, %0] : !g, !t
%b = asctile.load %g[%32, %0] : !g, !t
%z = asctile.load %g[%64, %0] : !g, !t
%c = asctile.load %g[%0, %0] : !g, !column
%f = asctile.load %gf[%0, %0] : !gf, !floats
%i = asctile.load %gi[%0, %0] : !gi, !indices
%m = asctile.cmp EQ %i, %i : !indices
"""
STORES = {
    "!t": "asctile.store %v, %g[%0, %0] : !t, !g",
    "!column": "asctile.store %v, %g[%0, %0] : !column, !g",
    "!floats": "asctile.store %v, %gf[%0, %0] : !floats, !gf",
    "!mask": "%w = asctile.select %v, %b, %a : !t\nasctile.store %w, %g[%0, %0] : !t, !g",
}


def classify(code: str) -> str:
    # A loop under a test of the data is a rare path, as for the widest angles.
    if "SetValue" in re.sub(r"^( +)if \(v\d+ != 0\) \{\n.*?^\1\}", "", code, flags=re.M | re.S):
        return "s"
    calls = re.findall(r"^\s*AscendC::(\w+)", code, re.M)
    return (
        "1" if len([call for call in calls if not call.endswith(("Flag", "Barrier"))]) == 1 else "n"
    )


def column(tilewright: Path, chip: str, dtype: str) -> dict[str, str]:
    source, rows = PROLOGUE.format(dtype), {}
    for title, ops in ROWS.items():
        if dtype in ops:
            source += OPERANDS
            rows[title] = source.count("\n") + 1
            source += f"%v = {ops[dtype]}\n{STORES[ops[dtype].split()[-1]]}\n}}\n"
    command: list[str | Path] = [tilewright, "compile", "-", f"--target={chip}"]
    emitted = subprocess.check_output(command, input=source + "return\n}", text=True)
    code: dict[int, str] = defaultdict(str)
    for part in emitted.split("// <stdin>:")[1:]:
        line, _, text = part.partition("\n")
        code[int(line)] += text
    return {title: classify(code[line]) for title, line in rows.items()}


def table(tilewright: Path) -> str:
    columns = [[column(tilewright, chip, dtype) for chip in CHIPS] for dtype in DTYPES]
    lines = [f"| Op | {' | '.join(DTYPES)} |", "|---" * (len(DTYPES) + 1) + "|"]
    alike: dict[tuple[str, str], list[str]] = defaultdict(list)
    for title in ROWS:
        cells = [" / ".join(chip[title] for chip in chips if title in chip) for chips in columns]
        # Only element-wise ops share a line.
        alike[" | ".join(cells), "" if title.startswith("`") else title].append(title)
    lines += [f"| {', '.join(titles)} | {cells} |" for (cells, _), titles in alike.items()]
    return "\n".join(lines)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--check", action="store_true", help="only say whether it is current")
    options = parser.parse_args()

    old = PAGE.read_text()
    head, tail = old[: old.index(START)], old[old.index(END) :]
    new = f"{head}{START}\n{table(options.build / 'bin' / 'tilewright')}\n{tail}"
    if options.check and new != old:
        print(f"{PAGE} is out of date: run `make docs`", file=sys.stderr)
        return 1
    if new != old:
        PAGE.write_text(new)
    return 0


if __name__ == "__main__":
    sys.exit(main())
