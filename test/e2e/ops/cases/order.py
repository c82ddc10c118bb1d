"""Sorts, top-k and Philox."""

import math

import ml_dtypes
import numpy as np
from e2e.ops.table import ALL, FLOATS, LAYOUTS, cases, special_values
from support import order
from support.kernels import DTYPES

# A tile's shape, the sorted axis, and how many elements are kept.
FORMS = {
    "ragged rows": ((5, 37), 1, 37),
    "few of a row": ((1, 700), 1, 3),
}
RARE_FORMS = {
    "aligned rows": ((4, 128), 1, 128),
    "columns": ((19, 6), 0, 7),
    "middle": ((2, 9, 3), 1, 9),
    "one element": ((3, 1), 1, 1),
    "many short rows": ((300, 3), 1, 1),
    "a list left over": ((2, 150), 1, 150),
    "few of long rows": ((2, 2100), 1, 7),
    "many of a row": ((1100,), 0, 200),
}
INTEGER_FORMS = [("i32", "one element", False), ("i32", "a list left over", False)]


def with_ties(k, dtype, shape):
    """The special values and their neighbours, several times over, among others."""
    pool = np.array(special_values(dtype), DTYPES[dtype])
    bits = pool.view(f"u{pool.itemsize}")
    if dtype in FLOATS:
        least = ml_dtypes.finfo(pool.dtype).smallest_subnormal
        pool = np.concatenate([pool, -pool, np.array([least, -least], pool.dtype)])
    else:
        shifts = np.arange(0, 8 * pool.itemsize, 15, bits.dtype)
        pool = np.concatenate([pool, (bits[4:6, None] ^ (1 << shifts)).ravel().view(pool.dtype)])
    share = min(0.6, 30 / max(shape))
    return np.where(k.rng.random(shape) < share, k.rng.choice(pool, shape), k.random(dtype, shape))


def expect_sorted(k, a, shape, axis, count, descending):
    source = k.tile(a, shape)
    kept = [count if at == axis else size for at, size in enumerate(shape)]
    results = k.fresh(source.dtype, kept), k.fresh("i32", kept)
    k.emit(
        f"{results[0]}, {results[1]} = asctile.sort {'descending' * descending} {source}, {axis} "
        f": {source.type} to {results[0].type}, {results[1].type}"
    )
    expected = order.sorted_front(a, count, axis, descending)
    for result, values in zip(results, expected, strict=True):
        k.expect(result, values)


def is_tried(dtype, form, descending):
    """Back ends see only f32, i32 and i64, so the other dtypes take one direction."""
    if form in RARE_FORMS:
        return (dtype, descending) == ("f32", True) or (dtype, form, descending) in INTEGER_FORMS
    return dtype in ("f32", "i32") or descending == (form == "few of a row")


@cases(dtype=ALL, form=FORMS | RARE_FORMS, descending=[False, True], where=is_tried)
def sort(k, dtype, form, descending):
    shape, axis, count = (FORMS | RARE_FORMS)[form]
    expect_sorted(k, with_ties(k, dtype, shape), shape, axis, count, descending)


@cases(dtype=["f32", "i32"])
def sort_with_undefined_rows(k, dtype):
    expect_sorted(k, with_ties(k, dtype, (3, 21)), (5, 21), 1, 4, descending=True)


@cases(pattern=["rising", "least", "nan"])
def top_of_a_pattern(k, pattern):
    ramp = np.arange(555, dtype=np.float32)
    table = {"rising": ramp, "least": ramp - np.inf, "nan": ramp * np.nan}
    expect_sorted(k, table[pattern], ramp.shape, 0, 9, descending=pattern != "nan")


@cases(dtype=["f16", "i64"], shape=[(45,), (2, 3, 11)])
def sort_by(k, dtype, shape):
    a, names = with_ties(k, dtype, shape), k.random("i32", shape)
    keys, labels = k.tile(a), k.tile(names)
    text = f"asctile.sort_by {keys}, {labels} : {keys.type}, {labels.type} to $T"
    k.expect(k.op(text, "i32", shape), np.take_along_axis(names, order.stable_order(a), -1))


def philox_word(k, word, inputs, rounds=10):
    shape = max(value.shape for value in inputs) or None
    counter, key = (", ".join(map(str, part)) for part in (inputs[:4], inputs[4:]))
    types = ", ".join(value.type for value in inputs)
    text = f"asctile.philox {word} counter({counter}) key({key}) {{rounds = {rounds} : i32}}"
    return k.op(f"{text} : {types} -> $T", "i32", shape)


# From Random123's kat_vectors: the rounds, the counter, the key and the result.
KNOWN_ANSWERS = [
    (10, "0 0 0 0 0 0 6627e8d5 e169c58d bc57ac4c 9b00dbd8"),
    (10, "ffffffff " * 6 + "408f276d 41c83b0e a20bc7c6 6d5451fd"),
    (
        10,
        "243f6a88 85a308d3 13198a2e 03707344 a4093822 299f31d0 d16cfe09 94fdcceb 5001e420 24126ea1",
    ),
    (7, "0 0 0 0 0 0 5f6fb709 0d893f64 4f121f81 4f730a48"),
]


@cases(row=range(len(KNOWN_ANSWERS)))
def philox_known_answer(k, row):
    rounds, text = KNOWN_ANSWERS[row]
    words = np.array([int(word, 16) for word in text.split()], np.uint32)
    assert order.philox(words[:4], words[4:6], rounds) == list(words[6:])
    words = words.view(np.int32)
    inputs = [(k.scalar if row % 2 else k.constant)(word) for word in words[:6]]
    for word, expected in enumerate(words[6:]):
        k.expect(philox_word(k, word, inputs, rounds), expected)


@cases(form=[("aligned", "0", 10), ("ragged", "012345", 3), ("ragged", "5", 1)])
def philox(k, form):
    layout, tiles, rounds = form
    shape, data = LAYOUTS[layout]
    ends = [*special_values("i32"), 0xFFFF, 0x8000, -0x10000, 0x7FFF0000]
    arrays = [
        k.including(ends, "i32", data) if str(at) in tiles else k.random("i32", ())
        for at in range(6)
    ]
    inputs = [k.tile(a, shape) if a.size == math.prod(data) else k.scalar(a) for a in arrays]
    for word, expected in enumerate(order.philox(arrays[:4], arrays[4:], rounds)):
        k.expect(philox_word(k, word, inputs, rounds), expected.view(np.int32))
