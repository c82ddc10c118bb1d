"""Ops that create tiles or rearrange their elements."""

import numpy as np
from e2e.ops.kernel import literal
from e2e.ops.table import ALL, LAYOUTS, cases
from support.kernels import DTYPES

# Data movement depends only on the width, so the rarer shapes take one dtype of each.
WIDTHS = ["i8", "bf16", "f32", "i64"]


def in_every_dtype(count, table):
    """Takes the first `count` entries in every dtype, and the others in each width."""
    return {
        "dtype": ALL,
        "form": table,
        "where": lambda dtype, form: dtype in WIDTHS or table.index(form) < count,
    }


@cases(dtype=ALL, layout=LAYOUTS, kind=["run-time", "splat", "dense"])
def fill(k, dtype, layout, kind):
    shape = LAYOUTS[layout][0] if kind != "dense" else {"aligned": (32,), "ragged": (3, 5)}[layout]
    a = k.random(dtype, shape)
    if kind != "dense":
        a[...] = a.flat[0]
    if kind == "run-time":
        text = f"asctile.splat {k.scalar(a.flat[0], dtype)} : $T"
    else:
        text = (
            f"arith.constant dense<{literal(a if kind == 'dense' else np.asarray(a.flat[0]))}> : $T"
        )
    k.expect(k.op(text, dtype, shape), a)


@cases(dtype=ALL, length=[64, 101])
def arange(k, dtype, length):
    result = k.op(f"asctile.arange {k.scalar(-7, dtype)} : $T", dtype, (length,))
    k.expect(result, np.arange(-7, length - 7).astype(DTYPES[dtype]))


@cases(dtype=WIDTHS)
def empty_is_discarded(k, dtype):
    a = k.random(dtype, (3, 21))
    source, junk = k.tile(a), k.op("asctile.empty : $T", dtype, a.shape)
    mask = k.op(f"asctile.cmp EQ {source}, {source} : {source.type}", "i1", a.shape)
    k.expect(k.op(f"asctile.select {mask}, {source}, {junk} : $T", dtype, a.shape), a)


RESHAPES = [
    ((4, 64), (8, 32)),
    ((6, 35), (10, 21)),
    ((105,), (3, 5, 7)),
    ((7, 9), (63,)),
    ((13,), (13, 1)),
]


@cases(**in_every_dtype(2, RESHAPES))
def reshape(k, dtype, form):
    a = k.random(dtype, form[0])
    k.expect(k.convert("asctile.reshape", k.tile(a), shape=form[1]), a.reshape(form[1]))


BROADCASTS = [
    ((8, 1), (8, 64)),
    ((5, 1), (5, 75)),
    ((1, 64), (8, 64)),
    ((37,), (5, 37)),
    ((1,), (3, 21)),
    ((3, 1, 7), (3, 4, 7)),
    ((4, 1), (2, 3, 4, 5)),
    ((300, 1), (300, 3)),
]


@cases(**in_every_dtype(4, BROADCASTS))
def broadcast(k, dtype, form):
    a = k.random(dtype, form[0])
    k.expect(k.convert("asctile.broadcast", k.tile(a), shape=form[1]), np.broadcast_to(a, form[1]))


def transposed(k, source, dims):
    listed = ", ".join(f"{dim} : i32" for dim in dims)
    shape = tuple(source.shape[dim] for dim in dims)
    return k.convert("asctile.transpose", source, shape=shape, suffix=f", [{listed}]")


TRANSPOSES = [
    ((32, 64), (1, 0)),
    ((19, 37), (1, 0)),
    ((1, 21), (1, 0)),
    ((3, 5, 7), (2, 0, 1)),
    ((3, 5, 32), (1, 0, 2)),
    ((2, 3, 4, 5), (3, 1, 0, 2)),
]


@cases(**in_every_dtype(2, TRANSPOSES))
def transpose(k, dtype, form):
    a = k.random(dtype, form[0])
    source = k.tile(a)
    k.expect(transposed(k, source, form[1]), a.transpose(form[1]))
    # The second use keeps the transpose out of the load.
    k.expect(source, a)


@cases(dtype=["i8", "f16", "f32"], form=TRANSPOSES[:2] + TRANSPOSES[3:], rewritten=True)
def transposed_load(k, dtype, form):
    shape, dims = form
    a = k.random(dtype, [size - 1 for size in shape])
    padded = np.pad(a, [(0, 1)] * a.ndim, constant_values=5)
    k.expect(transposed(k, k.tile(a, shape, pad=5), dims), padded.transpose(dims))


CONCATS = [
    (0, [(2, 64), (3, 64)]),
    (0, [(6,), (7,), (33,)]),
    (0, [(2, 37), (1, 37), (4, 37)]),
    (1, [(3, 32), (3, 64)]),
    (1, [(3, 5), (3, 19)]),
    (1, [(2, 3, 5), (2, 1, 5)]),
]


def joined(k, tiles, axis, shape):
    names, types = ", ".join(map(str, tiles)), ", ".join(tile.type for tile in tiles)
    if axis == 0 and len(tiles) == 2:
        text = f"tensor.concat dim(0) {names} : ({types}) -> $T"
    else:
        text = f"asctile.concat {names} {{axis = {axis} : i32}} : {types} -> $T"
    return k.op(text, tiles[0].dtype, shape)


@cases(**in_every_dtype(2, CONCATS))
def concat(k, dtype, form):
    axis, shapes = form
    parts = [k.random(dtype, shape) for shape in shapes]
    expected = np.concatenate(parts, axis)
    k.expect(joined(k, [k.tile(part) for part in parts], axis, expected.shape), expected)


@cases(orders=[("aa",), ("ab", "ba"), ("ab", "ab", "a")], length=[6, 16], rewritten=True)
def concat_of_shared_operands(k, orders, length):
    """What `displace-concat` cannot build in place."""
    arrays = {name: k.random("f32", (length,)) for name in "ab"}
    tiles = {name: k.same("arith.negf", k.tile(array)) for name, array in arrays.items()}
    results = [joined(k, [tiles[n] for n in order], 0, (length * len(order),)) for order in orders]
    for order, result in zip(orders, results, strict=True):
        k.expect(result, -np.concatenate([arrays[name] for name in order]))


SLICES = [
    ((4, 128), np.s_[1:3:1, 32:96:1]),
    ((5, 37), np.s_[1:5:1, 3:30:1]),
    ((5, 38), np.s_[0:5:2, 1:38:2]),
    ((3, 21), np.s_[2::-1, 20::-1]),
]


@cases(**in_every_dtype(2, SLICES))
def static_slice(k, dtype, form):
    shape, window = form
    a = k.random(dtype, shape)
    suffix = f" {[axis.start for axis in window]} {[axis.step for axis in window]}"
    k.expect(k.convert("asctile.slice", k.tile(a), shape=a[window].shape, suffix=suffix), a[window])


@cases(dtype=WIDTHS, at=[(1, 32), (2, 3)])
def copy_window(k, dtype, at):
    a = k.random(dtype, (6, 75))
    source, offsets = k.tile(a), k.indices(k.scalar(offset) for offset in at)
    result = k.op(f"asctile.copy {source}[{offsets}] : {source.type}, $T", dtype, (3, 37))
    k.expect(result, a[at[0] :, at[1] :][:3, :37])


@cases(dtype=ALL, index=["i32", "i64"])
def reindex(k, dtype, index):
    shapes = ((2, 64), (64,)) if index == "i32" else ((5, 37), (3, 11))
    a = k.random(dtype, shapes[0])
    picks = k.random(index, shapes[1], 0, a.size - 1)
    source, indices = k.tile(a), k.tile(picks)
    text = f"asctile.reindex {source}, {indices} : {source.type}, {indices.type}, $T"
    k.expect(k.op(text, dtype, picks.shape), a.ravel()[picks])
