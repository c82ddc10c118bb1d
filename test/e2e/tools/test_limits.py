"""Past each stated limit, the refusal names it, within 2 GB and 10 s of processor time."""

import resource

import numpy as np
import pytest
import tilewright as tw
from support.commands import assert_fails, copy_kernel, prepare
from support.kernels import compile_ir, run
from support.tools import BUILD, targets

# A sanitizer reserves terabytes of address space, and is slow.
IS_SANITIZED = "fsanitize" in (BUILD / "compile_commands.json").read_text()


def capped():
    if not IS_SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9, 2 * 10**9))
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


def nested(depth, head="scf.if %c {", tail="}"):
    """A kernel that stores 7 from inside `depth` regions."""
    store = "asctile.set_value %seven, %view[%zero] : i32, !g\n"
    return (
        "!g = tensor<1xi32, #asctile.global>\n"
        "func.func @k(%y: memref<*xi32, 22>, %c: i1, %n: i32) {\n"
        "%zero = arith.constant 0 : i32\n%seven = arith.constant 7 : i32\n"
        "%view = asctile.tensor %y() : memref<*xi32, 22>, !g\n"
        + "".join(head.replace("@", str(level)) + "\n" for level in range(depth))
        + store
        + f"{tail}\n" * depth
        + "return\n}\n"
    )


def unrolled(depth, factor):
    head = "scf.for %i@ = %zero to %n step %n : i32 {"
    return nested(depth, head, f"}} {{asctile.unroll_factor = {factor} : index}}")


def calls(depth, each):
    lines = ["func.func private @f0() { asctile.sync_all\nreturn }"]
    for level in range(1, depth + 1):
        body = f"call @f{level - 1}() : () -> ()\n" * each
        lines.append(f"func.func {'private' * (level < depth)} @f{level}() {{ {body} return }}")
    return "\n".join(lines)


PAST_A_LIMIT = {
    "source": (lambda: "// padding\n" * 3_100_000, "limit of 32 MiB"),
    "regions": (lambda: nested(50_000), "limit of 200 levels"),
    "brackets": (lambda: "#a = " + "[" * 10**6, "limit of 200 levels"),
    "calls": (lambda: calls(20_000, 1), "limit of 200 levels"),
    "one factor": (lambda: unrolled(1, 2**40), "limit of 200000 operations"),
    "nested factors": (lambda: unrolled(30, 2), "limit of 200000 operations"),
    "doubling calls": (lambda: calls(60, 2), "limit of 200000 operations"),
    "tile": (lambda: copy_kernel().replace("<64x", f"<{2**40}x"), "limit of 16777216 elements"),
}


@pytest.mark.parametrize("limit", PAST_A_LIMIT)
def test_a_kernel_past_a_limit_is_refused(tmp_path, limit):
    source, text = PAST_A_LIMIT[limit]
    (tmp_path / "k.mlir").write_text(source())
    assert_fails(tmp_path, ["compile", "k.mlir"], 1, text, preexec_fn=capped)


def test_endless_input_is_refused(tmp_path):
    assert_fails(tmp_path, ["compile", "/dev/zero"], 1, "limit of 32 MiB", preexec_fn=capped)


@pytest.mark.parametrize(
    ("words", "status", "text"),
    [
        ([f"y:{2**40}xf32"], 1, f"limit of {2**40} bytes"),
        ([f"y:{2**40}x{2**40}xf32"], 1, f"limit of {2**40} bytes"),
        (["y:10xf32", f"--blocks={2**24 + 1}"], 2, f"limit of {2**24}"),
    ],
)
def test_a_launch_past_a_limit_is_refused(tmp_path, words, status, text):
    prepare(tmp_path)
    assert_fails(
        tmp_path, ["run", "copy.mlir", "x.npy", *words, 10], status, text, preexec_fn=capped
    )


@pytest.mark.parametrize("target", targets())
def test_nesting_just_inside_the_limit_runs(target):
    y = np.zeros(1, np.int32)
    run(nested(190, "%c@ = arith.cmpi slt, %zero, %n : i32\nscf.if %c@ {"), y, 1, 1, target=target)
    assert y[0] == 7


def test_a_deep_chain_of_calls_inside_the_limit_compiles():
    assert "SyncAll" in compile_ir(calls(150, 1))


@pytest.mark.parametrize("target", targets())
def test_the_end_of_an_array_beyond_4_gib_is_reached(target):
    @tw.jit
    def shift(array, rows, columns):
        view = tw.global_tensor(array, [rows, columns])
        tile = tw.copy_in(view, [rows - 2, columns - 40], [2, 64])
        tw.copy_out(tile + 1, view, [rows - 2, columns - 40])

    # Pages that are never touched take no memory.
    array = np.zeros((66_000, 33_000), np.int16)
    array[-2:, -40:] = np.arange(80).reshape(2, 40)
    shift[1](array, *array.shape, target=target)
    assert np.array_equal(array[-2:, -40:], np.arange(1, 81).reshape(2, 40))
    assert np.count_nonzero(array[-3:]) == 80
