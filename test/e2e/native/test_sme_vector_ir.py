"""Vector IR on ZA tiles, run under QEMU at several vector lengths."""

import re
import subprocess

import numpy as np
import pytest
from support.kernels import DTYPES, Failed, Refused, compile_ir, run
from support.tools import OPT, ROOT

EXAMPLES = ROOT / "examples" / "sme"
every_length = pytest.mark.parametrize("bits", [128, 256, 512, 2048])

CONSTANTS = """
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %vscale = vector.vscale
"""


def launch(ir, *arguments, bits=512):
    # The cache is used, so one link serves every vector length.
    run(ir, *arguments, target="sme", sme_vector_bits=bits, verify_each=False)


def small_integers(shape, dtype, seed=0):
    return np.random.default_rng(seed).integers(-9, 10, shape).astype(dtype)


def kernel(parameters, body, element="f32"):
    lanes = 16 // DTYPES[element].itemsize
    return f"""
    !m = memref<?x?x{element}>
    !s = vector<[{lanes}]x{element}>
    !t = vector<[{lanes}]x[{lanes}]x{element}>
    !mask = vector<[{lanes}]x[{lanes}]xi1>
    func.func @kernel({parameters}) {{
      {CONSTANTS}
      %lanes = arith.constant {lanes} : index
      %side = arith.muli %vscale, %lanes : index
      {body}
      return
    }}"""


@every_length
def test_copy_moves_exactly_one_tile(bits):
    side = bits // 32
    source = small_integers((side + 1, side + 3), np.int32)
    target = np.full((side + 2, side + 1), 77, np.int32)
    expected = target.copy()
    expected[:side, :side] = source[:side, :side]
    launch(EXAMPLES / "copy.mlir", source, target, bits=bits)
    np.testing.assert_array_equal(target, expected)


@every_length
def test_a_write_of_zeros_stores_the_whole_of_za(bits):
    body = """
      %zeros = arith.constant dense<0> : !t
      vector.transfer_write %zeros, %out[%c0, %c0] {in_bounds = [true, true]} : !t, !m"""
    ir, side = kernel("%out: !m", body, "i8"), bits // 8
    assert re.search(r"zero\s+\{za\}.*str\s+za\[", compile_ir(ir, target="sme", emit="asm"), re.S)
    out = np.ones((side + 1, side + 5), np.int8)
    launch(ir, out, bits=bits)
    assert not out[:side, :side].any() and out.sum() == out.size - side * side


@every_length
@pytest.mark.parametrize("element", ["i8", "f16", "f32", "i64"])
def test_ragged_transposes(element, bits):
    """By a vertical load, by a vertical store, and of a tile that is used twice."""
    body = f"""
      %pad = arith.constant {"0" if element[0] == "i" else "0.0"} : {element}
      %rows = memref.dim %x, %c0 : !m
      %columns = memref.dim %x, %c1 : !m
      scf.for %i = %c0 to %rows step %side {{
        scf.for %j = %c0 to %columns step %side {{
          %t = vector.transfer_read %x[%i, %j], %pad
              {{permutation_map = affine_map<(r, c) -> (c, r)>}} : !m, !t
          vector.transfer_write %t, %a[%j, %i] : !t, !m
          %u = vector.transfer_read %x[%i, %j], %pad : !m, !t
          vector.transfer_write %u, %b[%j, %i]
              {{permutation_map = affine_map<(r, c) -> (c, r)>}} : !t, !m
          %v = vector.transpose %u, [1, 0] : !t to !t
          vector.transfer_write %v, %c[%j, %i] : !t, !m
        }}
      }}"""
    x = small_integers((37, 70), DTYPES[element])
    outs = [np.zeros((70, 37), x.dtype) for _ in range(3)]
    launch(kernel("%x: !m, %a: !m, %b: !m, %c: !m", body, element), x, *outs, bits=bits)
    for out in outs:
        np.testing.assert_array_equal(out, x.T)


@every_length
def test_masks_padding_and_slices(bits):
    body = """
      %pad = arith.constant 7.0 : f32
      %mask = vector.create_mask %c3, %c2 : !mask
      %padded = vector.transfer_read %x[%c0, %c0], %pad, %mask : !m, !t
      vector.store %padded, %a[%c0, %c0] : !m, !t
      %row = vector.load %x[%c1, %c0] : !m, !s
      %rows = vector.broadcast %row : !s to !t
      %merged = vector.maskedload %x[%c0, %c0], %mask, %rows : !m, !mask, !t into !t
      %element = vector.extract %padded[2, 1] : f32 from !t
      %poked = vector.insert %element, %merged[%c3, 0] : f32 into !t
      %column = arm_sme.extract_slice %padded[%c1] vertical : !t
      %crossed = arm_sme.insert_slice %column, %poked[%c2] vertical : !t
      %twos = arith.constant dense<2.0> : !t
      %doubled = arith.mulf %crossed, %twos : !t
      vector.store %doubled, %b[%c0, %c0] : !m, !t
      vector.maskedstore %c[%c1, %c1], %mask, %rows : !m, !mask, !t"""
    side = bits // 32
    x = small_integers((side, side), np.float32)
    a, b, c = np.zeros((3, side, side), np.float32)
    launch(kernel("%x: !m, %a: !m, %b: !m, %c: !m", body), x, a, b, c, bits=bits)

    padded, merged, stored = np.full_like(x, 7), np.tile(x[1], (side, 1)), np.zeros_like(x)
    padded[:3, :2] = merged[:3, :2] = x[:3, :2]
    merged[3, 0], merged[:, 2] = x[2, 1], padded[:, 1]
    stored[1:4, 1:3] = x[1, :2]
    np.testing.assert_array_equal(np.stack([a, b, c]), np.stack([padded, 2 * merged, stored]))


def product_kernel(source, extend, result, count):
    """C += transpose(At) * B by `count` chained products, the last with a mask of its own."""
    lanes = 16 // DTYPES[result].itemsize
    narrow = f"vector<[{lanes}]x{source}>"
    lines = []
    for k in range(count):
        for name, index in ("a", "i"), ("b", "j"):
            read = f"vector.transfer_read %{name}[%c{k}, %{index}], %pad : !in, {narrow}"
            lines += (
                [f"%n{name}{k} = {read}", f"%{name}{k} = {extend} %n{name}{k} : {narrow} to !s"]
                if extend
                else [f"%{name}{k} = {read}"]
            )
        product = f"vector.outerproduct %a{k}, %b{k}, %t{k} : !s, !s"
        if k == count - 1:
            product = f"vector.mask %mask {{ {product} }} : !mask -> !t"
        lines.append(f"%t{k + 1} = {product}")
    body = f"""
      %pad = arith.constant {"0" if source[0] == "i" else "0.0"} : {source}
      %none = arith.constant {"0" if result[0] == "i" else "0.0"} : {result}
      %rows = memref.dim %c, %c0 : !m
      %columns = memref.dim %c, %c1 : !m
      scf.for %i = %c0 to %rows step %side {{
        scf.for %j = %c0 to %columns step %side {{
          %rows_left = arith.subi %limit, %i : index
          %columns_left = arith.subi %limit, %j : index
          %mask = vector.create_mask %rows_left, %columns_left : !mask
          %t0 = vector.transfer_read %c[%i, %j], %none : !m, !t
          {chr(10).join(lines)}
          vector.transfer_write %t{count}, %c[%i, %j] : !t, !m
        }}
      }}"""
    parameters = "%a: !in, %b: !in, %c: !m, %limit: index"
    return f"!in = memref<?x?x{source}>" + kernel(parameters, body, result)


@every_length
@pytest.mark.parametrize(
    "source, extend, result, instruction",
    [
        ("f32", None, "f32", r"fmopa.*z\d+\.s"),
        ("f16", "arith.extf", "f32", r"\tfmopa.*z\d+\.h"),
        ("bf16", "arith.extf", "f32", r"bfmopa"),
        ("i8", "arith.extsi", "i32", r"smopa"),
        ("i8", "arith.extui", "i32", r"umopa"),
        ("i64", None, "i64", r"mla|mad"),
    ],
)
def test_outer_products(source, extend, result, instruction, bits):
    ir = product_kernel(source, extend, result, count=5)
    assert re.search(instruction, compile_ir(ir, target="sme", emit="asm"))
    a, b = small_integers((5, 21), DTYPES[source]), small_integers((5, 67), DTYPES[source], 1)
    c = small_integers((21, 67), DTYPES[result], 2)
    left, right = (x.view(np.uint8) if extend == "arith.extui" else x for x in (a, b))
    left, right = left.astype(c.dtype), right.astype(c.dtype)
    expected = c + left[:4].T @ right[:4]
    expected[:13, :13] += np.outer(left[4, :13], right[4, :13])
    launch(ir, a, b, c, 13, bits=bits)
    np.testing.assert_array_equal(c, expected)


@every_length
@pytest.mark.parametrize("m, n, k", [(128, 128, 16), (37, 131, 19), (1, 1, 1), (5, 3, 0)])
def test_matmul_on_four_tiles(m, n, k, bits):
    at, b = small_integers((k, m), np.float32), small_integers((k, n), np.float32, 1)
    c = np.ones((m, n), np.float32)
    launch(EXAMPLES / "matmul.mlir", at, b, c, bits=bits)
    np.testing.assert_array_equal(c, at.T @ b)


def test_matmul_neither_copies_nor_spills():
    assembly = compile_ir(EXAMPLES / "matmul.mlir", target="sme", emit="asm")
    assert re.findall(r"fmopa\s+za(\d)", assembly) == list("0123")
    assert not re.search(r"(mov|ld1w)\s.*za\d[hv]", assembly)


def accumulating_loop(name, count, first_row):
    tiles, types = range(count), ", ".join(["!t"] * count)
    products = "".join(
        f"""
        %r{i} = arith.constant {first_row + i} : index
        %a{i} = vector.load %x[%r{i}, %c0] : !m, !s
        %t{i} = vector.outerproduct %a{i}, %b, %s{i} : !s, !s"""
        for i in tiles
    )
    return f"""
      %{name}:{count} = scf.for %k = %c0 to %depth step %c1
          iter_args({", ".join(f"%s{i} = %zero" for i in tiles)}) -> ({types}) {{
        %b = vector.load %x[%k, %c0] : !m, !s
        {products}
        scf.yield {", ".join(f"%t{i}" for i in tiles)} : {types}
      }}"""


def accumulators(counts):
    """Loops with these numbers of accumulators, all of which are stored at the end."""
    body = "%zero = arith.constant dense<0.0> : !t\n%depth = memref.dim %x, %c0 : !m"
    sums = []
    for loop, count in enumerate(counts):
        body += accumulating_loop(f"sum{loop}", count, len(sums))
        sums += [f"%sum{loop}#{i}" for i in range(count)]
    for i, value in enumerate(sums):
        body += f"""
          %o{i} = arith.constant {i} : index
          vector.store {value}, %out[%o{i}, %c0, %c0] : memref<?x?x?xf32>, !t"""
    return kernel("%x: !m, %out: memref<?x?x?xf32>", body)


def za_transfers_in_product_loops(ir):
    """For each loop that holds outer products, how many slice loops it holds."""
    flags = ["-convert-vector-to-arm-sme", "-convert-vector-to-llvm=enable-arm-sme"]
    text = subprocess.run(
        [OPT, *flags], input=ir, text=True, capture_output=True, check=True
    ).stdout
    loops = re.findall(r"^    \S+ = scf\.for.*?^    \}", text, re.S | re.M)
    return [loop.count("intr.ld1w") for loop in loops if "intr.mopa" in loop]


@every_length
@pytest.mark.parametrize("counts, transfers", [([5], [2]), ([4, 4], [0, 0])])
def test_spills(counts, transfers, bits):
    """Only the fifth accumulator is swapped in and out; idle ones wait outside the loop."""
    ir, side = accumulators(counts), bits // 32
    assert za_transfers_in_product_loops(ir) == transfers
    x = small_integers((9, side), np.float32)
    out = np.zeros((sum(counts), side, side), np.float32)
    launch(ir, x, out, bits=bits)
    np.testing.assert_array_equal(out, [np.outer(row, x.sum(0)) for row in x[: len(out)]])


def test_an_unsupported_type_is_an_error_at_its_line():
    body = """%t = vector.load %x[%c0, %c0] : !m, vector<[6]x[8]xf32>
      vector.store %t, %x[%c1, %c0] : !m, vector<[6]x[8]xf32>"""
    with pytest.raises(Refused, match=r"<stdin>:\d+:\d+: error: .*not made of whole ZA tiles"):
        compile_ir(kernel("%x: !m", body), target="sme")


def test_a_vector_length_is_a_power_of_two():
    x = np.zeros((16, 16), np.int32)
    with pytest.raises(Failed, match="128, 256, 512, 1024 or 2048"):
        launch(EXAMPLES / "copy.mlir", x, x.copy(), bits=384)


def test_an_emulator_either_multiplies_i8_or_is_refused(monkeypatch):
    """Debian's own QEMU, whichever version that is."""
    monkeypatch.setenv("TILEWRIGHT_QEMU", "qemu-aarch64")
    a, c = small_integers((5, 16), np.int8), np.zeros((16, 16), np.int32)
    try:
        launch(product_kernel("i8", "arith.extsi", "i32", 5), a, a.copy(), c, 16)
    except Failed as refusal:
        assert "computes the i8 outer product wrongly" in str(refusal)
    else:
        np.testing.assert_array_equal(c, a.T.astype(np.int32) @ a)
