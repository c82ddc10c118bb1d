"""Tiles that pass between the cube core and the vector cores, and the moves that need to."""

import numpy as np
from e2e.ops.cases.cube_transfers import copy, expect_operand, placed, sums, window
from e2e.ops.cases.products import OPERANDS, whole_numbers
from e2e.ops.table import cases
from support.kernels import DTYPES


@cases(
    mode=[("f16", "f32"), ("f16", "bf16"), ("i8", "i32"), ("i8", "f16")],
    part=[((0, 0), (40, 64)), ((5, 16), (30, 32)), ((5, 3), (30, 37))],
)
def product_goes_to_ub(k, mode, part):
    (at, shape), (result, values) = part, sums(k, mode[0], (40, 64), 3)
    flags = "" if mode[1] == result.dtype else "{quantize}"
    tile = copy(k, result, at, shape, "UB", mode[1], "copy_fixpipe", flags)
    k.expect(tile, window(values, at, shape).astype(DTYPES[mode[1]]))


@cases(dtype=OPERANDS, side=["L0A", "L0B"])
def tile_in_ub_becomes_an_operand(k, dtype, side):
    array = whole_numbers(k, dtype, (45, 80))
    staged = copy(k, k.tile(array), [k.scalar(2), k.scalar(7)], (40, 70), "L1")
    expect_operand(k, copy(k, staged, [0, 0], (40, 70), side), array[2:42, 7:77], side)


@cases(dtype=["f16", "f32"], column=[0, 3])
def window_of_a_product_becomes_an_operand(k, dtype, column):
    result, values = sums(k)
    op, flags = ("copy", "") if dtype == "f32" else ("copy_fixpipe", "{quantize}")
    staged = copy(k, result, [2, column], (35, 40), "L1", dtype, op, flags)
    expected = window(values, (2, column), (35, 40)).astype(DTYPES[dtype])
    expect_operand(k, copy(k, staged, [0, 0], (35, 40), "L0B"), expected, "L0B")


@cases(dtype=["f16", "f32", "i8"], column=[-37, -32, 5])
def load_overhangs_on_the_left(k, dtype, column):
    array = whole_numbers(k, dtype, (30, 50))
    tile = k.load(k.input(array), (32, 64), [-3, k.scalar(column)], memory="L0A")
    expect_operand(k, tile, window(array, (-3, column), (32, 64)), "L0A")


@cases(column=[-21, -16, 5])
def store_overhangs_on_the_left(k, column):
    result, values = sums(k)
    k.store(result, k.output(placed(values, (-3, column), (30, 40))), [-3, k.scalar(column)])


@cases(rewritten=True)
def window_of_l1_outlives_its_source(k):
    array = whole_numbers(k, "f16", (32, 48))
    source = k.output(np.zeros_like(array), initial=array, dynamic=False)
    staged = k.load(source, memory="L1")
    k.store(k.op("arith.constant dense<0.0> : $T", "f16", (32, 48)), source)
    tile = copy(k, staged, [k.scalar(3), k.scalar(5)], (20, 40), "L0A")
    expect_operand(k, tile, array[3:23, 5:45], "L0A")


@cases(rewritten=True)
def cast_that_the_fixpipe_cannot_do(k):
    result, values = sums(k, size=40)
    nearest = values.astype(np.float16)
    floor = np.where(nearest > values, np.nextafter(nearest, np.float16(-np.inf)), nearest)
    k.expect(k.convert("asctile.cast <floor>", result, "f16", memory="L0C"), floor)
