"""Vector programs as the users of MLIR's own ArmSME dialect write them, run under QEMU."""

import re

import numpy as np
import pytest
from support.kernels import Refused, compile_ir, run

two_lengths = pytest.mark.parametrize("bits", [128, 512])


def program(parameters, body, declarations=""):
    return f"""
    !m = memref<?x?xf32>
    !s = vector<[4]xf32>
    !t = vector<[4]x[4]xf32>
    !wide = vector<[8]x[12]xf32>
    !tall = vector<[12]x[8]xf32>
    #transpose = affine_map<(r, c) -> (c, r)>
    func.func @main({parameters}) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %c3 = arith.constant 3 : index
      %pad = arith.constant -7.0 : f32
      {body}
      return
    }}
    {declarations}"""


def launch(ir, *arguments, bits=128):
    return run(ir, *arguments, target="sme", sme_vector_bits=bits, verify_each=False).stdout


def numbers(*shape):
    return np.random.default_rng(0).integers(-9, 10, shape).astype(np.float32)


def printed(rows):
    return "".join(f"( {', '.join(f'{x:g}' for x in row)} )\n" for row in rows)


@two_lengths
def test_a_filled_tile_is_printed_between_its_updates(bits):
    body = r"""
      %side = arm_sme.streaming_vl <word>
      %memory = memref.alloca(%side, %side) : !m
      linalg.fill ins(%pad : f32) outs(%memory : !m)
      %filled = vector.load %memory[%c0, %c0] : !m, !t
      %steps = llvm.intr.stepvector : vector<[4]xi32>
      %v = arith.sitofp %steps : vector<[4]xi32> to !s
      %once = vector.outerproduct %v, %v, %filled : !s, !s
      vector.print str "100%s \"once\"\n"
      vector.print %once : !t
      %twice = vector.outerproduct %v, %v, %once : !s, !s
      vector.print %twice : !t
      vector.print %steps : vector<[4]xi32>"""
    v = np.arange(bits // 32)
    tiles = printed([*np.outer(v, v) - 7, *2 * np.outer(v, v) - 7, v])
    assert launch(program("", body), bits=bits) == '100%s "once"\n' + tiles


@two_lengths
def test_scalars_and_lengths_are_printed(bits):
    body = """
      %bytes = arm_sme.streaming_vl <byte>
      %halves = arm_sme.streaming_vl <half>
      %doubles = arm_sme.streaming_vl <double>
      %sum = index.add %halves, %doubles
      vector.print %bytes : index punctuation <comma>
      vector.print %sum : index
      %small = arith.constant dense<[[-3, 4], [5, 6]]> : vector<2x2xi8>
      vector.print %small : vector<2x2xi8>
      %true = arith.constant true
      vector.print %true : i1
      vector.print %half : f16
      vector.print %brain : bf16"""
    output = launch(program("%half: f16, %brain: bf16", body), 0.25, -1.5, bits=bits)
    lengths = f"{bits // 8}, {bits // 16 + bits // 64}"
    assert output == f"{lengths}\n( ( -3, 4 ), ( 5, 6 ) )\n1\n0.25\n-1.5\n"


def test_the_runner_library_sets_the_length_and_prints_a_memref():
    body = """
      %bits = arith.constant 256 : i32
      func.call @setArmSVLBits(%bits) : (i32) -> ()
      %scale = vector.vscale
      vector.print %scale : index
      %any = memref.cast %x : !m to memref<*xf32>
      func.call @printMemrefF32(%any) : (memref<*xf32>) -> ()"""
    declarations = """
      func.func private @setArmSVLBits(i32)
      func.func private @printMemrefF32(memref<*xf32>)"""
    x = np.array([[1, 2, 3], [4, 5.5, 6]], np.float32)
    output = launch(program("%x: !m", body, declarations), x, bits=1024)
    assert re.sub("0x[0-9a-f]+", "ADDRESS", output) == (
        "2\nUnranked Memref base@ = ADDRESS rank = 2 offset = 0 sizes = [2, 3] strides = [3, 1] "
        "data = \n[[1,   2,   3], \n [4,   5.5,   6]]\n"
    )
    with pytest.raises(Refused, match=r":\d+:\d+: error: the vector length can be set only at"):
        compile_ir(program("%x: !m", "vector.print %c0 : index" + body, declarations), target="sme")


@two_lengths
def test_vertical_slices(bits):
    body = """
      %mask = vector.create_mask %c3, %c2 : vector<[4]x[4]xi1>
      %three = vector.create_mask %c3 : vector<[4]xi1>
      %turned = arm_sme.tile_load %x[%c0, %c0] layout<vertical> : !m, !t
      arm_sme.tile_store %turned, %a[%c0, %c0] layout<horizontal> : !m, !t
      %corner = arm_sme.tile_load %x[%c0, %c0], %pad, %mask layout<vertical> : !m, !t
      arm_sme.tile_store %corner, %b[%c0, %c0] : !m, !t
      arm_sme.tile_store %turned, %c[%c0, %c0], %mask layout<vertical> : !m, !t
      %blank = arm_sme.get_tile : !t
      %column = arm_sme.extract_tile_slice %turned[%c1] layout<vertical> : !s from !t
      %one = arm_sme.insert_tile_slice %column, %blank[%c2] layout<vertical> : !s into !t
      %two = arm_sme.load_tile_slice %x[%c3, %c0], %three, %one, %c0 layout<vertical>
          : !m, vector<[4]xi1>, !t
      vector.store %two, %d[%c0, %c0] : !m, !t
      arm_sme.store_tile_slice %turned, %c2, %three, %c[%c3, %c1] layout<vertical>
          : !m, vector<[4]xi1>, !t"""
    side = bits // 32
    x = numbers(side, side)
    outs = [np.zeros_like(x) for _ in range(4)]
    launch(program("%x: !m, %a: !m, %b: !m, %c: !m, %d: !m", body), x, *outs, bits=bits)
    corner, stored, built = np.full_like(x, -7), np.zeros_like(x), np.zeros_like(x)
    corner[:3, :2] = stored[:3, :2] = x[:3, :2]
    stored[3, 1:4] = x[2, :3]
    built[:, 2], built[:3, 0] = x[1], x[3, :3]
    np.testing.assert_array_equal(outs, [x.T, corner.T, stored, built])


@two_lengths
def test_transfers_of_several_tiles(bits):
    body = """
      %mask = vector.create_mask %rows, %columns : vector<[8]x[12]xi1>
      %turned = vector.transfer_read %x[%c1, %c2], %pad, %mask {permutation_map = #transpose}
          : !m, !tall
      vector.store %turned, %a[%c0, %c0] : !m, !tall
      %back = vector.transpose %turned, [1, 0] : !tall to !wide
      %twos = arith.constant dense<2.0> : !wide
      %doubled = arith.mulf %back, %twos : !wide
      vector.transfer_write %doubled, %b[%c0, %c0] {permutation_map = #transpose} : !wide, !m
      vector.mask %mask { vector.transfer_write %doubled, %c[%c0, %c0] : !wide, !m }
          : vector<[8]x[12]xi1>"""
    side = bits // 32
    rows, columns = side + 1, 2 * side + 3
    x = numbers(2 * side, 2 * side + 3)
    a, b = np.zeros((3 * side, 2 * side), np.float32), np.zeros((2 * side + 1, 7), np.float32)
    c = np.zeros((2 * side, 3 * side), np.float32)
    parameters = "%x: !m, %a: !m, %b: !m, %c: !m, %rows: index, %columns: index"
    launch(program(parameters, body), x, a, b, c, rows, columns, bits=bits)
    read, masked = np.full_like(c, -7), np.zeros_like(c)
    read[:rows, : columns - 2] = x[1 : 1 + rows, 2:]
    masked[:rows, :columns] = 2 * read[:rows, :columns]
    np.testing.assert_array_equal(a, read.T)
    np.testing.assert_array_equal(b, 2 * read.T[: len(b), :7])
    np.testing.assert_array_equal(c, masked)


@two_lengths
def test_rows_and_elements_of_several_tiles(bits):
    body = """
      %whole = vector.load %x[%c0, %c0] : !m, !wide
      %row = vector.extract %whole[%last] : vector<[12]xf32> from !wide
      %element = vector.extract %whole[1, %last] : f32 from !wide
      %rows = vector.broadcast %row : vector<[12]xf32> to !wide
      %sum = arith.addf %whole, %rows : !wide
      %one = vector.insert %row, %sum[2] : vector<[12]xf32> into !wide
      %two = vector.insert %element, %one[%last, 3] : f32 into !wide
      vector.print %two : !wide"""
    side = bits // 32
    x, last = numbers(2 * side, 3 * side), 2 * side - 1
    expected = x + x[last]
    expected[2], expected[last, 3] = x[last], x[1, last]
    assert launch(program("%x: !m, %last: index", body), x, last, bits=bits) == printed(expected)


@two_lengths
@pytest.mark.parametrize("dtype, element", [(np.float32, "f32"), (np.float16, "f16")])
def test_a_matmul_on_a_vector_of_four_tiles(dtype, element, bits):
    def factor(name, index):
        read = f"vector.transfer_read %{name}[%k, %{index}], %none : !in, vector<[8]x{element}>"
        if element == "f32":
            return f"%v{name} = {read}"
        return f"%n{name} = {read}\n%v{name} = arith.extf %n{name} : vector<[8]xf16> to !v"

    body = f"""
      %none = arith.constant 0.0 : {element}
      %step = arm_sme.streaming_vl <half>
      %depth = memref.dim %a, %c0 : !in
      %rows = memref.dim %c, %c0 : !m
      %columns = memref.dim %c, %c1 : !m
      scf.for %i = %c0 to %rows step %step {{
        scf.for %j = %c0 to %columns step %step {{
          %rows_left = arith.subi %limit, %i : index
          %columns_left = arith.subi %limit, %j : index
          %mask = vector.create_mask %rows_left, %columns_left : vector<[8]x[8]xi1>
          %start = vector.transfer_read %c[%i, %j], %pad : !m, !four
          %sum = scf.for %k = %c0 to %depth step %c1 iter_args(%acc = %start) -> !four {{
            {factor("a", "i")}
            {factor("b", "j")}
            %next = vector.mask %mask {{ vector.outerproduct %va, %vb, %acc : !v, !v }}
                : vector<[8]x[8]xi1> -> !four
            scf.yield %next : !four
          }}
          vector.transfer_write %sum, %c[%i, %j] : !four, !m
        }}
      }}"""
    ir = f"!in = memref<?x?x{element}> !v = vector<[8]xf32> !four = vector<[8]x[8]xf32>"
    ir += program("%a: !in, %b: !in, %c: !m, %limit: index", body)
    products = re.findall(
        r"fmopa\s+za(\d)\.s.*z\d+\.(\w)", compile_ir(ir, target="sme", emit="asm")
    )
    assert sorted(products) == [(tile, "s" if element == "f32" else "h") for tile in "0123"]
    a, b, c = numbers(5, 37).astype(dtype), numbers(5, 50).astype(dtype), numbers(37, 50)
    expected = c.copy()
    expected[:35, :35] += (a.T.astype(np.float32) @ b)[:35, :35]
    launch(ir, a, b, c, 35, bits=bits)
    np.testing.assert_array_equal(c, expected)


@pytest.mark.parametrize(
    "body, message",
    [
        ("%r = arith.truncf %whole : !wide to vector<[8]x[12]xf16>", "no lowering to SME"),
        ("%r = func.call @other(%whole) : (!wide) -> vector<[8]x[12]xf16>", "no lowering to SME"),
    ],
)
def test_what_cannot_be_split_is_refused_at_its_line(body, message):
    body = f"""%whole = vector.load %x[%c0, %c0] : !m, !wide
      {body}
      vector.print %r : vector<[8]x[12]xf16>"""
    other = "func.func private @other(!wide) -> vector<[8]x[12]xf16>"
    with pytest.raises(Refused, match=rf"<stdin>:15:\d+: error: .*{message}"):
        compile_ir(program("%x: !m", body, other), target="sme")


def test_a_function_that_nothing_defines_is_named():
    body = "%now = func.call @rtclock() : () -> f64 vector.print %now : f64"
    ir = program("", body, "func.func private @rtclock() -> f64")
    with pytest.raises(Refused, match="calls 'rtclock', which neither it nor the C library"):
        launch(ir)
