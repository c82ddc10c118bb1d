"""What is particular to `cpu` and `sme`: faults, threads, fusion and the emitted code."""

import platform
import re
import runpy
import shutil
import subprocess

import numpy as np
import pytest
import tilewright as tw
from support.kernels import DTYPES, Failed, compile_ir
from support.tools import EXAMPLES, ROOT, tilewright

native = pytest.mark.parametrize("target", ["cpu", "sme"])
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="names x86 processors")


def example(pattern):
    return runpy.run_path(str(next((ROOT / "examples").glob(pattern))))


MATMUL = example("11_*.py")["matmul"]
SOFTMAX = example("03_*.py")["softmax"]


def integers(*shape, dtype=np.float32):
    return np.random.default_rng(sum(shape)).integers(-4, 5, shape).astype(dtype)


def check_matmul(m, k, n, tiles, dtype=np.float32, **options):
    a, b, bias = integers(m, k, dtype=dtype), integers(k, n, dtype=dtype), integers(n)
    framed = np.full(m * n + 64, 99, np.float32)
    c = framed[32:-32].reshape(m, n)
    MATMUL[3](a, b, bias, c, m, n, k, *tiles, **options)
    np.testing.assert_array_equal(c, a.astype(np.float32) @ b.astype(np.float32) + bias)
    assert (framed[:32] == 99).all() and (framed[-32:] == 99).all()


@pytest.mark.parametrize("tiles", [(50, 200, 24, 12), (64, 128, 37, 37), (5, 17, 8, 8)])
@pytest.mark.parametrize("m, k, n", [(100, 48, 400), (71, 37, 203), (1, 1, 1), (9, 0, 20)])
def test_products_on_cpu(m, k, n, tiles):
    check_matmul(m, k, n, tiles, target="cpu")


def test_a_product_wider_than_the_cache():
    check_matmul(13, 2100, 333, (13, 333, 2100, 2100), target="cpu")


@pytest.mark.parametrize("bits", [128, 256, 512, 2048])
@pytest.mark.parametrize("dtype", ["f32", "f16", "bf16"])
def test_products_at_each_vector_length(dtype, bits):
    check_matmul(71, 45, 150, (70, 140, 22, 11), DTYPES[dtype], target="sme", sme_vector_bits=bits)


@pytest.mark.parametrize("bits", [128, 256, 2048])
@pytest.mark.parametrize("name", ["02", "05", "06", "08", "13", "14"])
def test_examples_at_other_vector_lengths(name, bits):
    """The other tests run at 512 bits."""
    namespace = example(f"{name}_*.py")["main"].__globals__

    class AtLength:
        def __init__(self, kernel):
            self.kernel = kernel

        def __getitem__(self, blocks):
            options = {"target": "sme", "sme_vector_bits": bits}
            return lambda *arguments, **named: self.kernel[blocks](*arguments, **named, **options)

    launched = set(re.findall(r"(\w+)\[\w+\]\(", (ROOT / namespace["__file__"]).read_text()))
    assert launched
    namespace.update({kernel: AtLength(namespace[kernel]) for kernel in launched})
    namespace["main"]()


@tw.jit
def transpose(x, out, ROWS: tw.ConstExpr[int], COLUMNS: tw.ConstExpr[int]):
    tile = tw.copy_in(tw.global_tensor(x, [ROWS, COLUMNS]), [0, 0], [ROWS, COLUMNS])
    tw.copy_out(tile.T, tw.global_tensor(out, [COLUMNS, ROWS]), [0, 0])


@on_x86
@pytest.mark.parametrize("mcpu", ["x86-64", "x86-64-v3", ""])
@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.float32, np.int64])
def test_transposes_at_each_width_of_lane_and_register(dtype, mcpu):
    x = np.random.default_rng(0).integers(-128, 128, (37, 21)).astype(dtype)
    out = np.empty((21, 37), dtype)
    transpose[1](x, out, *x.shape, target="cpu", mcpu=mcpu)
    np.testing.assert_array_equal(out, x.T)


@on_x86
@pytest.mark.parametrize("mcpu", ["x86-64", "x86-64-v3"])
def test_narrower_processors(mcpu):
    check_matmul(71, 37, 203, (50, 100, 24, 12), np.float16, target="cpu", mcpu=mcpu)
    x = integers(9, 333)
    out = np.empty_like(x)
    SOFTMAX[2](x, out, len(x), WIDTH=333, target="cpu", mcpu=mcpu)
    np.testing.assert_allclose(out, np.exp(x) / np.exp(x).sum(1, keepdims=True), rtol=1e-5)


def test_an_unknown_processor_is_named():
    with pytest.raises(Failed, match=r"no .* processor 'abacus'"):
        compile_ir(EXAMPLES / "add.mlir", target="cpu", mcpu="abacus")


@tw.jit
def shifted_copy(x, out, n, shift, TILE: tw.ConstExpr[int] = 64):
    xs, outs = tw.global_tensor(x, [n]), tw.global_tensor(out, [n])
    at = tw.block_idx() * TILE
    tw.copy_out(tw.copy_in(xs, [at], [TILE]) * 2, outs, [at + shift])


@native
def test_an_access_past_the_array_faults_before_it_happens(target):
    x, framed = np.ones(200, np.float32), np.zeros(200, np.float32)
    with pytest.raises(tw.KernelFault, match=r"block 2 writes element 191 of 'out', which has 130"):
        shifted_copy[4](x, framed[:130], 200, 0, target=target, threads=1)
    assert framed[:128].all() and not framed[128:].any()
    with pytest.raises(tw.KernelFault, match=r"(?s)reads element 63 of 'x'.*copy_in"):
        shifted_copy[4](x[:10], framed, 200, 0, target=target, threads=4)


@native
def test_a_tile_is_not_read_in_place_while_it_is_overwritten(target):
    x = np.arange(80, dtype=np.float32)
    shifted_copy[1](x, x, 80, 3, target=target)
    np.testing.assert_array_equal(x[3:67], 2 * np.arange(64))


@tw.jit
def clamp_scalars(x, out, LOW: tw.ConstExpr[int], HIGH: tw.ConstExpr[int]):
    for at in range(5):
        whole = tw.copy_in(tw.global_tensor(x, [5]), [at], [1]).to(tw.int64)
        clamped = tw.minimum(tw.maximum(whole, LOW), HIGH)
        tw.copy_out(clamped, tw.global_tensor(out, [5]), [at])


@native
@pytest.mark.parametrize("bounds", [(-(2**31), 2**31 - 1), (0, 2**32 - 1), (-128, 127)])
def test_a_clamp_after_a_scalar_conversion(target, bounds):
    x, out = np.array([-1e12, -2, 0, 100, 1e12], np.float32), np.zeros(5, np.int64)
    clamp_scalars[1](x, out, *bounds, target=target)
    np.testing.assert_array_equal(out, np.clip(x.astype(np.int64), *bounds))


@tw.jit
def count(total, rounds):
    for _ in range(rounds):
        tw.atomic_add(tw.full([40], 1), tw.global_tensor(total, [40]), [0])


def test_atomics_from_many_threads():
    total = np.zeros(40, np.int32)
    count[16](total, 2000, target="cpu", threads=4)
    assert (total == 16 * 2000).all()


@tw.jit
def pass_on(x, out, waiting):
    xs = tw.global_tensor(x, [tw.block_num()])
    tw.copy_out(tw.block_idx() * 10, xs, [tw.block_idx()])
    if tw.block_idx() < waiting:
        tw.sync_all()
    following = tw.copy_in(xs, [(tw.block_idx() + 1) % tw.block_num()])
    tw.copy_out(following, tw.global_tensor(out, [tw.block_num()]), [tw.block_idx()])


@native
def test_a_barrier_and_a_deadlock(target):
    x, out = np.zeros((2, 9), np.int32)
    pass_on[9](x, out, 9, target=target, threads=1)
    np.testing.assert_array_equal(out, np.roll(np.arange(9) * 10, -1))
    with pytest.raises(tw.KernelFault, match="deadlock"):
        pass_on[9](x, out, 8, target=target)


@tw.jit(cv_ratio=2)
def halves(a, b, out, ids):
    """Each vector core scales its half of a product, and the joined halves are multiplied again."""
    block = tw.block_idx() // tw.sub_block_num()
    left = tw.copy_in(tw.global_tensor(a, [64, 16]), [block * 32, 0], [32, 16], "L0A")
    right = tw.copy_in(tw.global_tensor(b, [16, 16]), [0, 0], [16, 16], "L0B")
    total = tw.zeros([16, 16], tw.float32)
    for _ in range(2):
        half = tw.copy(left @ right, location="UB", distrib=tw.DistribMode.SplitByM)
        total += half * (tw.sub_block_idx() + 1).cast(tw.float32)
    joined = tw.copy(total, location="L1", distrib=tw.DistribMode.JoinByM)
    tw.copy_out(joined.to("L0A") @ right, tw.global_tensor(out, [64, 16]), [block * 32, 0])
    tw.copy_out(tw.block_idx(), tw.global_tensor(ids, [4]), [tw.block_idx()])


@native
def test_two_sub_blocks(target):
    a, b = integers(64, 16), integers(16, 16)
    out, ids = np.zeros((64, 16), np.float32), np.full(4, -1, np.int32)
    halves[2](a, b, out, ids, target=target)
    scales = np.tile(np.repeat([2, 4], 16), 2)[:, None]
    np.testing.assert_array_equal(out, (a @ b * scales) @ b)
    assert list(ids) == [0, 1, 2, 3]


def test_an_element_wise_chain_needs_no_memory_but_for_a_ragged_tile():
    x = np.zeros(10, np.float32)
    compiled = example("02_*.py")["gelu"].compile(x, x.copy(), 10, TILE=1024, target="cpu")
    assert compiled.memory == {"scratch": x.itemsize * 1024}


@native
def test_code_does_not_grow_with_the_tile(target):
    a = np.zeros((2, 2), np.float32)
    arrays = [a.copy() for _ in range(4)]
    small, large = (
        MATMUL.compile(*arrays, 2, 2, 2, side, side, 256, 256, target=target).source.count("\n")
        for side in (384, 3072)
    )
    assert large < 1.25 * small


def instructions_of(assembly, symbol):
    body = assembly.split(f"\n{symbol}:")[1].split(".Lfunc_end")[0]
    return [line.strip() for line in body.splitlines() if re.match(r"\t[a-z]", line)]


@pytest.mark.parametrize("name", ["softmax", "matmul"])
def test_sme_code_needs_neither_sve_nor_sme2(name):
    """The body is all streaming and calls nothing; the entry has no scalable instruction."""
    assembly = compile_ir(EXAMPLES / f"{name}.mlir", target="sme", emit="asm")
    assert '"target-features"="+sme"' in compile_ir(EXAMPLES / f"{name}.mlir", target="sme")
    entry = "\n".join(instructions_of(assembly, f"tilewright_{name}_block"))
    assert "smstart\tsm" in entry
    assert not re.search(r"\b([zp]\d+|cnt[bhwd]|rdvl|addvl|addpl)\b", entry)
    body = "\n".join(instructions_of(assembly, f"tilewright_{name}_block.body"))
    assert set(re.findall(r"^bl\s+(\S+)", body, re.M)) <= {"__arm_tpidr2_save"}
    assert not re.search(r"\bv\d+\.\d+[bhsd]\b|vgx[24]|smstop\tsm", body)
    if name == "matmul":
        assert set(re.findall(r"fmopa\s+za(\d)", body)) == set("0123")


PROGRAM = """
#include "add.h"
int main(void) {
  float x[300], y[300], out[300];
  for (int i = 0; i < 300; ++i)
    x[i] = i, y[i] = 2 * i;
  if (tilewright_add_launch(3, x, 300, y, 300, out, 300, 300))
    return 1;
  printf("%g ", out[299]);
  printf("%d", tilewright_add_launch(3, x, 300, y, 300, out, 299, 300) != 0);
  if (!tilewright_add_launch((1 << 24) + 1, x, 300, y, 300, out, 300, 0))
    return 2;
  // A caller that flushes subnormals.
#ifdef __aarch64__
  const uint64_t flushing = 1 << 24;
#else
  const uint64_t flushing = 0x9FC0;
#endif
  x[0] = y[0] = 1e-40f;
  uint64_t usual = tilewrightSwapFloatMode(flushing);
  tilewright_add_launch(1, x, 300, y, 300, out, 300, 1);
  printf(" %d", tilewrightSwapFloatMode(usual) == flushing);
  printf(" %.0e", out[0]);
  return 0;
}"""


@pytest.mark.parametrize(
    "target, compiler, emulator",
    [
        ("cpu", ["cc"], []),
        (
            "sme",
            ["clang-22", "--target=aarch64-linux-gnu", "-fuse-ld=lld", "-static"],
            ["qemu-aarch64", "-cpu", "max,sme_fa64=off"],
        ),
    ],
)
def test_a_c_program_links_the_object(target, compiler, emulator, tmp_path):
    if not shutil.which(compiler[0]):
        pytest.skip(f"needs {compiler[0]}")
    flags = ["--target", target, "--emit", "obj", "-o", tmp_path / "add.o"]
    tilewright("compile", EXAMPLES / "add.mlir", *flags, check=True)
    (tmp_path / "main.c").write_text(PROGRAM)
    strict = ["-std=c99", "-Wall", "-Wextra", "-Werror"]
    subprocess.run([*compiler, *strict, "main.c", "add.o", "-o", "main"], cwd=tmp_path, check=True)
    assert subprocess.check_output([*emulator, tmp_path / "main"], text=True) == "897 1 1 2e-40"


@tw.jit
def sums_of_row(x, out, WIDTH: tw.ConstExpr[int]):
    row, outs = tw.copy_in(tw.global_tensor(x), [0], [WIDTH]), tw.global_tensor(out)
    tw.copy_out(row.sum(), outs, [0])
    tw.copy_out(tw.exp(row).sum(), outs, [1])


@native
def test_the_error_of_a_sum_does_not_grow_with_a_long_row(target):
    x, out = np.full(151_937, 0.1, np.float32), np.empty(2, np.float32)
    sums_of_row[1](x, out, len(x), target=target)
    exact = x.astype(np.float64)
    np.testing.assert_allclose(out, [exact.sum(), np.exp(exact).sum()], rtol=4e-6)
