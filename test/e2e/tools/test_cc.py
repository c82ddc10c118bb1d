"""`tilewright cc`: the launch syntax and the ACL calls. The simulator's own tests cover the API."""

import ctypes
import platform
import shutil
import subprocess

import pytest
from support.commands import assert_fails
from support.tools import tilewright

HEADER = """
#include "kernel_operator.h"
struct Tiling { int first, step; double padding[9]; };
namespace ops {
template <int Scale, typename T>
__global__ __vector__ void ramp(__gm__ T *out, Tiling tiling, GM_ADDR unused) {
  AscendC::GlobalTensor<T> to;
  to.SetGlobalBuffer(out);
  int block = AscendC::GetBlockIdx(); // Each has a cache line of its own.
  to.SetValue(16 * block, Scale * (tiling.first += tiling.step * block));
}
}
#define LAUNCH(kernel, blocks, ...) kernel<<<blocks, nullptr, nullptr>>>(__VA_ARGS__)
"""

PROGRAM = r"""
#include <cstdio>
#include <cstring>
#include <iostream>
#include <vector>
#include "acl/acl.h"
#include "kernels.h"

extern "C" __global__ __mix__(1, 2) void mixed(half value) {
  printf("%s %d %f\n", ASCEND_IS_AIC ? "cube" : "vector", AscendC::GetBlockIdx(), value);
}
__global__ __aicore__ void typed() {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIC_ONLY);
  AscendC::printf("typed %d <<<1>>>\n", ASCEND_IS_AIC);
}
__vector__ __global__ void divide(int *out, int by) { *out = 7 / by; }

int main(int argc, char **argv) {
  const char *mode = argc > 1 ? argv[1] : "";
  aclInit(nullptr);
  aclrtStream stream;
  aclrtCreateStream(&stream);
  int *results, evaluated = 0;
  std::vector<int> host(48);
  aclrtMalloc((void **)&results, 192, ACL_MEM_MALLOC_HUGE_FIRST);
  if (!strcmp(mode, "overrun"))
    ops::ramp<1><<<4, 0, stream>>>(results, Tiling{}, nullptr);
  else if (*mode)
    ::divide<<<1>>>(!strcmp(mode, "null") ? nullptr : results, mode[0] - 'z');

  constexpr int kScale = SCALE;
  ops::ramp<(kScale > 1 ? kScale : 1)>
      <<<12 >> 2, 0, stream>>>(results, Tiling{++evaluated, 10}, NULL);
  aclrtMemcpy(host.data(), 192, results, 192, ACL_MEMCPY_DEVICE_TO_HOST);
  std::cout << host[0] << ' ' << host[16] << ' ' << host[32] << ' ' << evaluated << std::endl;
  LAUNCH(mixed, 1, half(1.5f));
  typed<<<1, 0, stream>>>();
  printf("%d %d", aclrtSynchronizeStream(stream), __NPU_ARCH__);
  printf(" %d", aclrtMemcpy(results + 40, 192, host.data(), 192, ACL_MEMCPY_HOST_TO_DEVICE) != 0);
  printf(" %d", aclrtFree(results));
  printf(" %g\n", aclFloat16ToFloat(aclFloatToFloat16(2049)));
}
"""


@pytest.fixture(scope="module", params=["g++", "clang++-22"])
def program(request, tmp_path_factory):
    if not shutil.which(request.param):
        pytest.skip(f"needs {request.param}")
    folder = tmp_path_factory.mktemp("cc") / "a, b é"
    (folder / "more").mkdir(parents=True)
    (folder / "more" / "kernels.h").write_text(HEADER)
    (folder / "p.asc").write_bytes(PROGRAM.replace("\n", "\r\n").encode("utf-8-sig"))
    words = ["p.asc", "--target=ascend950", "-I", "more", "-DSCALE=2", "-o", "p"]
    result = tilewright("cc", *words, cwd=folder, env={"TILEWRIGHT_CXX": request.param})
    assert (result.returncode, result.stderr) == (0, "")
    return folder / "p"


def test_every_form_of_launch_runs(program):
    result = subprocess.run([program], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    lines = result.stdout.splitlines()
    assert lines[0] == "2 22 42 1"
    assert sorted(lines[1:4]) == ["cube 0 1.500000", "vector 0 1.500000", "vector 1 1.500000"]
    assert lines[4:] == ["typed 1 <<<1>>>", "0 3510 1 0 2048"]
    assert "aclrtMemcpy: the destination has 32 bytes left" in result.stderr


@pytest.mark.parametrize(
    ("mode", "texts"),
    [
        ("overrun", ["kernels.h:10", "out of bounds", "`results`", "`ramp`"]),
        ("zero", ["divided an integer by zero"]),
        ("null", ["followed a pointer outside"]),
    ],
)
def test_a_faulty_kernel_ends_the_program_with_status_3(program, mode, texts):
    result = subprocess.run([program, mode], capture_output=True, text=True)
    if mode == "zero" and platform.machine() != "x86_64":
        pytest.skip("this processor does not trap on division by zero")
    assert (result.returncode, result.stdout) == (3, "")
    assert [text for text in texts if text not in result.stderr] == []


def test_host_code_cannot_pass_a_bfloat16(tmp_path):
    (tmp_path / "p.asc").write_text(
        """#include "kernel_operator.h"
        __global__ __vector__ void kernel(bfloat16_t) {}
        int main() { kernel<<<1>>>(bfloat16_t()); }"""
    )
    result = tilewright("cc", "p.asc", "-o", "p", cwd=tmp_path)
    assert result.returncode == 1
    assert "host code can hold no bfloat16_t" in result.stderr


def test_a_library_returns_the_fault(tmp_path):
    (tmp_path / "l.asc").write_text(
        f"""#include "acl/acl.h"\n{HEADER}
        extern "C" int go(int blocks) {{
          void *memory;
          aclrtMalloc(&memory, 64, ACL_MEM_MALLOC_HUGE_FIRST);
          LAUNCH(ops::ramp<1>, blocks, (int *)memory, Tiling(), nullptr);
          return aclrtSynchronizeStream(nullptr);
        }}"""
    )
    tilewright("cc", "l.asc", "--shared", "-o", "l.so", cwd=tmp_path, check=True)
    go = ctypes.CDLL(str(tmp_path / "l.so")).go
    assert [go(blocks) != 0 for blocks in (1, 2, 1)] == [False, True, False]


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("plain<<<1>>>();", "plain is not a __global__ function"),
        ("kernel<<<1>>>(1, 2);", "too many arguments"),
        ("kernel<<<1>>(1);", "error"),
    ],
)
def test_a_bad_launch_is_an_error_at_its_line(tmp_path, line, text):
    source = f"void plain();\n__global__ void kernel(int) {{}}\nint main() {{\n{line}\n}}"
    (tmp_path / "p.asc").write_text(source)
    result = tilewright("cc", "p.asc", "-o", "p", cwd=tmp_path, env={"TILEWRIGHT_CXX": "g++"})
    assert (result.returncode, (tmp_path / "p").exists()) == (1, False)
    assert "p.asc:4:" in result.stderr
    assert text in result.stderr


@pytest.mark.parametrize(
    ("words", "status", "text"),
    [
        (["p.asc"], 2, "needs PROGRAM.asc and '-o PROGRAM'"),
        (["q.asc", "-o", "p"], 1, "cannot read 'q.asc'"),
        (["p.asc", "-o", "p.asc"], 2, "would overwrite the input"),
        (["p.asc", "-o", "p", "--target", "cpu"], 2, "needs an Ascend target"),
        (["p.asc", "-o", "p", "--fit"], 2, "unknown option '--fit'"),
    ],
)
def test_bad_usage(tmp_path, words, status, text):
    (tmp_path / "p.asc").write_text("int main() {}")
    assert_fails(tmp_path, ["cc", *words], status, text)
