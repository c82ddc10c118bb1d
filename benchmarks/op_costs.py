"""Each op and dtype on one Ascend core, against an add: what shows an op with no vector form."""

import argparse
import itertools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import ml_dtypes
import numpy as np
import tilewright as tw
from _measure import print_table
from calibration import A2, A5

TILES, ROWS, COLUMNS = 32, 32, 128
FLOATS = {"f32": np.float32, "f16": np.float16, "bf16": ml_dtypes.bfloat16}
INTEGERS = {"i8": np.int8, "i16": np.int16, "i32": np.int32, "i64": np.int64}
UNSIGNED = {"u8": np.uint8, "u32": np.uint32, "u64": np.uint64}
DTYPES: dict[str, Any] = FLOATS | INTEGERS | UNSIGNED

Op = Callable[[Any, Any], Any]
OF_NUMBERS: dict[str, Op] = {
    "`x + y`": lambda x, y: x + y,
    "`x * y`": lambda x, y: x * y,
    "`div`": lambda x, y: tw.div(x, y),
    "`maximum`": lambda x, y: tw.maximum(x, y),
    "`abs`": lambda x, y: abs(x),
    "`where(x < y, x, y)`": lambda x, y: tw.where(x < y, x, y),
    "to `f32` and back": lambda x, y: (x.to(tw.float32) * 3).to(x.dtype),
    "`sum(1)`": lambda x, y: x.sum(1),
    "`max(1)`": lambda x, y: x.max(1),
    "`prod(1)`": lambda x, y: x.prod(1),
    "`argmax(1)`": lambda x, y: x.argmax(1),
    "`sum(0)`": lambda x, y: x.sum(0),
    "`max(0)`": lambda x, y: x.max(0),
    "`max()`": lambda x, y: tw.full([1], x.max()),
    "`cumsum(1)`": lambda x, y: x.cumsum(1),
    "`cumsum(0)`": lambda x, y: x.cumsum(0),
    "2x2 pool": lambda x, y: x.reshape(ROWS // 2, 2, COLUMNS // 2, 2).max(1, 3),
    "`x.T`": lambda x, y: x.T,
    "`x[:, ::2]`": lambda x, y: x[:, ::2],
    "`flip(1)`": lambda x, y: tw.flip(x, 1),
    "a column's broadcast": lambda x, y: x[:, :1].broadcast_to(ROWS, COLUMNS),
}
OF_INTEGERS: dict[str, Op] = {
    "`x % y`": lambda x, y: x % y,
    "`x ^ y`": lambda x, y: x ^ y,
    "`x >> 3`": lambda x, y: x >> 3,
    "`x << y`": lambda x, y: x << y,
    "`x >> y`": lambda x, y: x >> y,
}


@tw.jit
def apply(
    x: Any, y: Any, out: Any, OP: tw.ConstExpr[Op], WIDTH: tw.ConstExpr[int] = COLUMNS
) -> None:
    xs, ys = [tw.global_tensor(each, [TILES, ROWS, WIDTH]) for each in (x, y)]
    for tile in range(TILES):
        result = OP(*[tw.copy_in(each, [tile, 0, 0], [ROWS, WIDTH]) for each in (xs, ys)])
        outs = tw.global_tensor(out, [TILES, *result.shape])
        tw.copy_out(result.to(out.dtype), outs, [tile, *[0] * len(result.shape)])


def cycles(op: Op, dtype: Any, chip: str, width: int = COLUMNS, out_dtype: Any = None) -> int:
    x, y = np.ones((2, TILES, ROWS, width), dtype)
    with tw.profile() as profile:
        out = np.empty(x.shape, out_dtype or dtype)
        apply[1](x, y, out, OP=op, WIDTH=width, target=chip, timing_only=True)
    return profile.cycles


def main() -> None:
    ops = OF_NUMBERS | OF_INTEGERS
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--op", action="append", help="only the ops whose name holds this")
    parser.add_argument("--dtype", action="append", choices=DTYPES)
    parser.add_argument("--chip", action="append", choices=[A2, A5])
    options = parser.parse_args()
    names = [name for name in ops if any(part in name for part in options.op or [""])]
    dtypes = options.dtype or list(DTYPES)

    for chip in options.chip or [A2, A5]:
        add = {
            size: cycles(ops["`x + y`"], np.float32, chip, COLUMNS * size // 4)
            for size in (1, 2, 4, 8)
        }

        def cell(name: str, dtype: str, chip: str = chip, add: dict[int, int] = add) -> str:
            if name in OF_INTEGERS and dtype in FLOATS:
                return ""
            out_dtype = np.int32 if "argmax" in name else None
            taken = cycles(ops[name], DTYPES[dtype], chip, out_dtype=out_dtype)
            return f"{taken / add[np.dtype(DTYPES[dtype]).itemsize]:.1f}"

        with ThreadPoolExecutor() as pool:
            cells = pool.map(lambda pair: cell(*pair), itertools.product(names, dtypes))
            print_table(
                f"Ops on {chip}",
                f"Modelled time of {TILES} tiles of {ROWS}x{COLUMNS} on one core, each between a "
                "load and a store, over that of an f32 add whose tiles have as many bytes.",
                ["Op", *dtypes],
                ([name, *itertools.islice(cells, len(dtypes))] for name in names),
            )


if __name__ == "__main__":
    main()
