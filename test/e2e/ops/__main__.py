"""Runs or dumps the cases whose names match. From test/:

python -m e2e.ops 'reduce sum .*16' --target ascend950
python -m e2e.ops --dump FOLDER     # each kernel's tile IR, and its Ascend C for both chips
"""

import argparse
import re
import sys
from pathlib import Path

from e2e.ops.table import assemble, batches, failures
from support.kernels import compile_ir
from support.tools import CHIPS

parser = argparse.ArgumentParser(
    description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
)
parser.add_argument("pattern", nargs="?", default="", help="matches a case's or a batch's name")
parser.add_argument("--target", action="append")
parser.add_argument("--option", action="append", default=[], metavar="NAME=VALUE")
parser.add_argument("--dump", type=Path, metavar="FOLDER")
parser.add_argument("--brief", action="store_true", help="one line for each failure")
arguments = parser.parse_args()
options = dict(option.split("=", 1) for option in arguments.option)

tried = failed = 0
for batch in batches():
    chosen = [c for c in batch.cases if re.search(arguments.pattern, f"{batch.name} {c.name}")]
    for target in (arguments.target or CHIPS) if chosen else []:
        tried += len(chosen)
        if arguments.dump:
            ir = assemble(chosen)[0].text()
            arguments.dump.mkdir(parents=True, exist_ok=True)
            (arguments.dump / f"{batch.name}.mlir").write_text(ir)
            if target in CHIPS:
                source = compile_ir(ir, target=target, no_alias=True, **options)
                (arguments.dump / f"{batch.name}.{target}.asc").write_text(source)
            continue
        for name, why in failures(chosen, target=target, blocks=batch.blocks, **options).items():
            failed += 1
            shown = why.splitlines()[0] if arguments.brief else why
            print(f"{target}: {name}: {shown}", flush=True)
print(f"{tried} cases, {failed} failed")
sys.exit(failed > 0 or tried == 0)
