"""Windows with steps, tensors in any layout, and the patches of convolutions."""

import numpy as np
from e2e.ops.cases.shapes import WIDTHS
from e2e.ops.kernel import UNWRITTEN
from e2e.ops.table import cases, special_values
from support.kernels import DTYPES

# The shape of an array in memory, and the tensor that views it.
VIEWS = {
    "dense": ((9, 70), lambda a: a),
    "dense 3": ((4, 7, 23), lambda a: a),
    "transposed": ((70, 9), lambda a: a.T),
    "every other": ((9, 139), lambda a: a[:, ::2]),
    "every third": ((70, 27), lambda a: a[:, 1::3].T),
    "column": ((100, 37), lambda a: a[:, 5]),
    "channels last": ((2, 7, 23, 4), lambda a: a.transpose(0, 3, 1, 2)),
}

# A view, a tile's shape, the offsets, the steps and the real shape.
WINDOWS = {
    "rows": ("dense", (5, 37), (-3, 40), (2, 1), None),
    "columns": ("dense", (5, 37), (6, -5), (1, 2), None),
    "both": ("dense", (4, 19), (-1, 22), (3, 3), (3, 17)),
    "fourths": ("dense", (2, 20), (1, 3), (1, 4), None),
    "far apart": ("dense", (3, 3), (1, -60), (1, 65), None),
    "rank 3": ("dense 3", (3, 4, 9), (1, -2, 0), (2, 2, 3), None),
    "lower rank": ("dense 3", (4, 19), (3, 1, 7), (2, 1), None),
    "outside": ("dense", (3, 8), (-7, 70), (3, 2), None),
    "transposed": ("transposed", (5, 37), (6, -3), None, (4, 30)),
    "transposed row": ("transposed", (37,), (2, 40), None, None),
    "transposed column": ("transposed", (12, 1), (-1, 5), None, None),
    "transposed with steps": ("transposed", (5, 19), (-1, 20), (2, 3), None),
    "every other": ("every other", (5, 37), (6, 40), None, None),
    "every third": ("every third", (5, 37), (-2, -3), (1, 2), (5, 20)),
    "column": ("column", (64,), (50,), None, None),
    "channels last": ("channels last", (5, 3, 19), (1, 0, 5, 7), None, None),
}
COMMON = ("columns", "transposed", "every other")


def is_chosen(dtype, window):
    return dtype == "f32" or (window in COMMON and dtype in (*WIDTHS, "f64"))


def numbers(k, dtype, shape):
    """Random ones, with special values all over."""
    array = k.random(dtype, shape)
    specials = np.array(special_values("f32" if dtype == "f64" else dtype), array.dtype)
    array.flat[::5] = np.resize(specials, array.flat[::5].shape)
    return array


def view_of(k, pointer, array, name):
    """Strides of up to 2 are constants, and the rest are known at run time."""
    view = VIEWS[name][1](array)
    if name.startswith("dense"):
        return k.view(pointer, view.shape)
    strides = [stride // array.itemsize for stride in view.strides]
    given = k.indices([stride if stride <= 2 else k.scalar(stride) for stride in strides])
    start = k.scalar((view.ctypes.data - array.ctypes.data) // array.itemsize)
    return k.view(pointer, view.shape, suffix=f" offset({start}) strides({given})")


def overlap(tensor, tile, at, steps, real):
    """Indexes the elements that a transfer moves, in the tensor and in the tile."""
    extra = len(tensor) - len(tile)
    in_tensor, in_tile = [], []
    axes = zip(tensor[extra:], real or tile, at[extra:], steps or [1] * len(tile), strict=True)
    for size, length, start, step in axes:
        places = start + step * np.arange(length)
        (inside,) = np.nonzero((places >= 0) & (places < size))
        in_tensor.append(places[inside])
        in_tile.append(inside)
    return (*at[:extra], *np.ix_(*in_tensor)), np.ix_(*in_tile)


def keywords(k, at, steps, real):
    return {
        "at": [k.scalar(v) for v in at],
        "real": real and [k.scalar(v) for v in real],
        "attributes": f"{{asctile.steps = array<i64: {str(list(steps))[1:-1]}>}}" if steps else "",
    }


@cases(dtype=[*WIDTHS, "f64"], window=WINDOWS, where=is_chosen)
def load_spaced(k, dtype, window):
    name, tile, *place = WINDOWS[window]
    array = numbers(k, dtype, VIEWS[name][0])
    view = VIEWS[name][1](array)
    in_tensor, in_tile = overlap(view.shape, tile, *place)
    expected = np.full(tile, -5, array.dtype)
    expected[in_tile] = view[in_tensor]
    source = view_of(k, k.pointer(array), array, name)
    k.expect(k.load(source, tile, pad=-5, **keywords(k, *place)), expected)


@cases(dtype=[*WIDTHS, "f64"], window=WINDOWS, where=is_chosen)
def store_spaced(k, dtype, window):
    name, tile, *place = WINDOWS[window]
    a, expected = numbers(k, dtype, tile), np.full(VIEWS[name][0], UNWRITTEN, DTYPES[dtype])
    view = VIEWS[name][1](expected)
    in_tensor, in_tile = overlap(view.shape, tile, *place)
    view[in_tensor] = a[in_tile]
    target = view_of(k, k.output_pointer(expected), expected, name)
    k.store(k.tile(a), target, **keywords(k, *place))


@cases(window=COMMON)
def atomic_spaced(k, window):
    name, tile, at, steps, _ = WINDOWS[window]
    a, before = k.random("i32", tile), k.random("i32", VIEWS[name][0])
    expected = before.copy()
    view = VIEWS[name][1](expected)
    in_tensor, in_tile = overlap(view.shape, tile, at, steps, None)
    view[in_tensor] = np.maximum(view[in_tensor], a[in_tile])
    target = view_of(k, k.output_pointer(expected, initial=before), expected, name)
    k.store(k.tile(a), target, op="atomic_rmw <Max>", **keywords(k, at, steps, None))


@cases()
def steps_in_place(k):
    before = k.random("f32", (3, 41))
    expected = before.copy()
    expected[:, 1::2] = before[:, :-1:2]
    view = k.output(expected, initial=before)
    k.store(
        k.load(view, (3, 21), **keywords(k, (0, 0), (1, 2), None)),
        view,
        **keywords(k, (0, 1), (1, 2), None),
    )


@cases(name=["transposed", "every other"])
def elements_and_sizes_of_views(k, name):
    array = k.random("i32", VIEWS[name][0])
    expected = np.full_like(array, UNWRITTEN)
    VIEWS[name][1](expected)[2, 8] = VIEWS[name][1](array)[3, 50]
    source = view_of(k, k.pointer(array), array, name)
    value = k.op(f"asctile.get_value {source}[{k.indices([3, 50])}] : {source.type}", "i32")
    k.store(value, view_of(k, k.output_pointer(expected), expected, name), [2, 8], op="set_value")
    k.expect(k.op(f"asctile.dim {source}, 1 : {source.type}", "i32"), np.int32(70))


@cases(store=["store", "store_fixpipe"])
def product_of_transposed_views(k, store):
    a, b = (k.random("i8", (70, 9), -4, 4).astype(np.float16) for _ in range(2))
    left = k.load(view_of(k, k.pointer(a), a, "transposed"), (16, 80), memory="L0A")
    rows = keywords(k, (-5, 0), (1, 2), None)
    right = k.load(k.input(b), (80, 16), memory="L0B", **rows)
    product = k.op(
        f"asctile.matmul {left}, {right} : {left.type}, {right.type} -> $T", "f32", (16, 16), "L0C"
    )
    expected = np.full((70, 9), UNWRITTEN, np.float32)
    expected[:16] = 0
    expected[:5] = b[:65, ::2].T.astype(np.float32) @ a[5:]
    k.store(product, view_of(k, k.output_pointer(expected), expected, "transposed"), op=store)


# A tensor's shape, the offsets, the counts of patches and channels, window, strides, dilations.
PATCHES = {
    "2-D": ((2, 9, 13, 40), (1, -1, -2, 0), (3, 7, 48), (2, 3), (2, 2), (1, 2)),
    "1-D": ((50, 70), (-3, 32), (20, 40), (3,), (3,), (2,)),
    "one tap": ((6, 11, 33), (1, 0, 0), (3, 6, 33), (1, 1), (2, 2), (1, 1)),
    "few channels": ((9, 13, 3), (-1, -1, 0), (5, 7, 3), (3, 3), (2, 2), (1, 1)),
    "frames": ((300, 1), (-20, 0), (17, 1), (41,), (19,), (1,)),
    "left of the channels": ((5, 9, 40), (0, 0, -3), (2, 8, 32), (1, 2), (1, 1), (1, 1)),
}


def load_patches(k, array, layout, pad):
    """The tile, and what it holds."""
    _, at, (*counts, channels), window, strides, dilations = PATCHES[layout]
    taps = []
    for tap in np.ndindex(window):
        corner = np.array(at)
        corner[-1 - len(window) : -1] += np.multiply(tap, dilations)
        taps.append(np.full((*counts, channels), pad, array.dtype))
        in_tensor, in_tile = overlap(array.shape, taps[-1].shape, corner, (*strides, 1), None)
        taps[-1][in_tile] = array[in_tensor]
    expected = np.concatenate(taps, axis=-1).reshape(np.prod(counts), -1)
    view = k.input(array)
    offsets = k.indices([k.scalar(v) for v in at[:-1]] + [at[-1]])
    text = (
        f"asctile.load_patches {view}[{offsets}], {k.constant(pad, view.dtype)} counts {counts} "
        f"window {list(window)} strides {list(strides)} dilations {list(dilations)}"
    )
    return k.op(f"{text} : {view.type}, $T", view.dtype, expected.shape, "auto"), expected


@cases(
    dtype=WIDTHS,
    layout=PATCHES,
    where=lambda dtype, layout: dtype == "f32" or layout in ("2-D", "few channels"),
)
def patches(k, dtype, layout):
    k.expect(*load_patches(k, numbers(k, dtype, PATCHES[layout][0]), layout, -5))


@cases(
    dtype=["f16", "f32", "i8"],
    layout=PATCHES,
    pad=[0, 3],
    where=lambda dtype, layout, pad: layout == "2-D" or (dtype, pad) == ("f16", 0),
)
def convolution(k, dtype, layout, pad):
    def whole_numbers(shape):
        bounds = () if dtype == "i8" else (-4, 4)
        return k.random("i8", shape, *bounds).astype(DTYPES[dtype])

    left, matrix = load_patches(k, whole_numbers(PATCHES[layout][0]), layout, pad)
    weights = whole_numbers((matrix.shape[1], 21))
    right, total = k.tile(weights, memory="auto"), "i32" if dtype == "i8" else "f32"
    text = f"asctile.matmul {left}, {right} : {left.type}, {right.type} -> $T"
    product = k.op(text, total, (len(matrix), 21), "auto")
    k.expect(product, matrix.astype(DTYPES[total]) @ weights.astype(DTYPES[total]))
