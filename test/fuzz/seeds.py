"""The inputs that the fuzzers start from. `python -m fuzz.seeds NAME FOLDER` writes them."""

import io
import re
import sys
from pathlib import Path

import numpy as np
from support.tools import ROOT


def lit_tests():
    return sorted(path for top in ("test", "examples") for path in (ROOT / top).rglob("*.mlir"))


def npy_seeds():
    for dtype in ("<f4", ">i2", "?", "V2", "u1"):
        for shape, order in [((), "C"), ((0, 2), "C"), ((2, 3, 2), "F")]:
            for version in [(1, 0), (3, 0)]:
                file = io.BytesIO()
                np.lib.format.write_array(file, np.zeros(shape, dtype, order), version)
                yield file.getvalue()


def argument_seeds():
    yield b"--blocks\n8\n--no-alias=false\n--target=ascend950\n--\n2x3xf32\n-1e5\n0xFF\ntrue"
    yield b"--cv_ratio=2\n--disable-passes=asctile-fold-cast\n-inf\n--sme-vector-bits\n128\n-"


def ir_seeds():
    for path in lit_tests():
        for part in path.read_text().split("// -----"):
            yield re.sub(r"^\s*//.*\n", "", part, flags=re.M).encode()


def launch_seeds():
    yield b'# 1 "a.h" 1 3\n<<<\n# 2 "p" 2\n__global__ __mix__(1, 2) k() { printf("\\\\""); }'
    yield b"__global__ void k() { KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_1); } // c"
    yield b'__cube__ __global__ void k(); a::k<(1 > 2)><<<1, s>>>(f(x, y), __null, R"x(,)x");'


SEEDS = {"launches": launch_seeds, "npy": npy_seeds, "arguments": argument_seeds, "ir": ir_seeds}


def write_seeds(fuzzer, folder):
    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for index, seed in enumerate(SEEDS[fuzzer]()):
        paths.append(folder / f"seed-{index}")
        paths[-1].write_bytes(seed)
    return paths


if __name__ == "__main__":
    write_seeds(sys.argv[1], Path(sys.argv[2]))
