"""Launches and moves that a device does not take, or that the vendor's headers assert on."""

import subprocess

import pytest
from support.tools import tilewright

PROGRAM = """
#include "kernel_operator.h"
#include <string>
using namespace AscendC;

__global__ __vector__ void idle() {}
__global__ __mix__(1, 2) void idleOnBoth() {}
__global__ __mix__(0, 1) void meet() { SyncAll(); }
__schedmode__(1) __global__ __mix__(0, 1) void meetInBatch() { SyncAll(); }

void fixpipe(int row) {
  static constexpr FixpipeConfig kToUB = {CO2Layout::ROW_MAJOR, true};
  LocalTensor<float> sums(TPosition::CO1, 0, 256), rows(TPosition::VECCALC, 0, 256);
  if ASCEND_IS_AIC
    Fixpipe<float, float, kToUB>(rows, sums[16 * row],
                                 FixpipeParamsArch3510<CO2Layout::ROW_MAJOR>(16, 1, 16, 16));
}
__global__ __mix__(1, 2) void fromRow(int row) { fixpipe(row); }
__global__ __mix__(1, 1) void toLoneCore(int row) { fixpipe(row); }

__global__ __cube__ void biased(int column) {
  LocalTensor<float> sums(TPosition::CO1, 0, 256), bias(TPosition::C2, 0, 64);
  LocalTensor<half> a(TPosition::A2, 0, 256), b(TPosition::B2, 0, 256);
  Mmad(sums, a, b, bias[column], MmadParams(16, 16, 16, 0, false, false));
}

int main(int, char **words) {
  const std::string name = words[1];
  const int n = std::stoi(words[2]);
  if (name == "idle") idle<<<n>>>();
  if (name == "idleOnBoth") idleOnBoth<<<n>>>();
  if (name == "meet") meet<<<n>>>();
  if (name == "meetInBatch") meetInBatch<<<n>>>();
  if (name == "fromRow") fromRow<<<1>>>(n);
  if (name == "toLoneCore") toLoneCore<<<1>>>(n);
  if (name == "biased") biased<<<1>>>(n);
}
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    (folder / "limits.asc").write_text(PROGRAM)
    built = tilewright(
        "cc", "limits.asc", "--target=Ascend950PR_9579", "--strict-sync", "-o", "limits", cwd=folder
    )
    assert built.returncode == 0, built.stderr
    return folder / "limits"


@pytest.mark.parametrize(
    ("legal", "illegal", "message"),
    [
        ("idle 65535", "idle 65536", "at most 65535 blocks"),
        ("idleOnBoth 28", "idleOnBoth 29", "at most 28 blocks on Ascend950PR_9579"),
        ("meetInBatch 2", "meet 2", "SyncAll needs a __schedmode__(1) kernel"),
        ("fromRow 4", "fromRow 3", "not a multiple of 256"),
        ("fromRow 0", "toLoneCore 0", "needs a __mix__(1, 2) kernel"),
        ("biased 32", "biased 16", "not a multiple of 128"),
    ],
)
def test_the_limit_is_reached_and_not_passed(program, legal, illegal, message):
    passed, refused = (
        subprocess.run([program, *words.split()], capture_output=True, text=True)
        for words in (legal, illegal)
    )
    assert (passed.returncode, passed.stderr) == (0, "")
    assert refused.returncode == 3
    assert message in refused.stderr
