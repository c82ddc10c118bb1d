"""The support routines and the detection of SME, on emulated machines with and without it."""

import subprocess

import pytest
from support.kernels import compile_ir
from support.tools import ROOT, tilewright

PROBE = r"""
#include "tilewright/native/Features.h"
#include <stdio.h>

__asm__(".include \"support.s\"");
long __arm_get_current_vg(void);
void __arm_tpidr2_save(void);

int main(void) {
  __arm_tpidr2_save();
  printf("%d %ld", tilewrightHasSME(), __arm_get_current_vg());
}
"""

CLANG = ["clang-22", "--target=aarch64-linux-gnu", "-fuse-ld=lld", "-static"]


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    path = tmp_path_factory.mktemp("sme") / "probe"
    folders = [f"-I{ROOT / 'runtime' / name}" for name in ("sme", "native/include")]
    subprocess.run([*CLANG, *folders, "-xc", "-", "-o", path], input=PROBE, text=True, check=True)
    return path


@pytest.mark.parametrize(
    "cpu, expected",
    [
        ("cortex-a72", "0 0"),
        ("max,sme=off,sve-default-vector-length=32", "0 4"),
        ("max,sve-default-vector-length=64", "1 8"),
    ],
)
def test_the_routines_work_on_any_processor(probe, cpu, expected):
    assert subprocess.check_output(["qemu-aarch64", "-cpu", cpu, probe], text=True) == expected


def test_an_object_leaves_the_toolchains_routines_alone(tmp_path):
    source, path = ROOT / "examples" / "sme" / "copy.mlir", tmp_path / "copy.o"
    assert "bl\t__arm_tpidr2_save" in compile_ir(source, target="sme", emit="asm")
    tilewright("compile", source, "--target=sme", "--emit=obj", "-o", path).check_returncode()
    visible = subprocess.check_output(["llvm-nm-22", "--extern-only", path], text=True)
    assert [line.split()[-1] for line in visible.splitlines()] == ["tilewright_copy_block"]
