"""Steps for the functions that the Python front end composes from several ops."""

import math

from random_kernels import vector_steps
from random_kernels.program import FLOATS, INTS, NUMBERS
from random_kernels.python_steps import any_dtype, expression


def tile_and_axis(b, dtypes=(*NUMBERS, "ui8", "i1")):
    dtype = any_dtype(b)
    x = b.load(dtype, b.shape()) if dtype in dtypes and b.chance(0.3) else b.tile(dtypes=dtypes)
    rank = len(b.type(x).shape)
    return x, b.between(-rank, rank - 1)


def rearrange(b):
    x, axis = tile_and_axis(b)
    shape = b.type(x).shape
    count = b.choice(n for n in range(1, 9) if shape[axis] % n == 0)
    texts = [
        f"tw.reshape({{0}}, {b.choice([[-1], [count, -1], [-1, count]])})",
        f"tw.flip({{0}}, {b.choice([axis, None])})",
        f"tw.split({{0}}, {count}, {axis})[{b.between(0, count - 1)}]",
    ]
    if shape[axis] > 1:
        texts.append(f"tw.split({{0}}, [{b.between(1, shape[axis] - 1)}], {axis})[{count % 2}]")
    return expression(b, b.choice(texts), x)


def stack(b):
    x, axis = tile_and_axis(b)
    if math.prod(b.type(x).shape) > 700 or len(b.type(x).shape) > 3:
        return None
    return expression(b, f"tw.stack([{{0}}, {{1}}], axis={axis})", x, b.tile_of(b.type(x)))


def subscript(b):
    x, axis = tile_and_axis(b)
    shape = b.type(x).shape
    parts = [b.choice([":", ":", "::-1", "-1"]) for _ in shape]
    parts[axis] = f"{{1}} % {shape[axis]} - {b.choice([0, shape[axis]])}"
    return expression(b, f"{{0}}[{', '.join(parts)}]", x, b.index(0, 200))


def take(b):
    x, axis = tile_and_axis(b)
    shape = [b.choice([size, size, 1]) for size in b.type(x).shape]
    length, shape[axis] = b.type(x).shape[axis], b.between(1, 9)
    indices = b.load(b.choice(["i16", "i32", "i64"]), shape)
    text = f"tw.take_along_axis({{0}}, {{1}} % {2 * length} - {length}, {axis})"
    return expression(b, text, x, indices)


def summarise(b):
    name = b.choice(["mean", "any", "all"])
    x, axis = tile_and_axis(b)
    if name == "mean" and b.type(x).dtype in NUMBERS:
        x = b.tame(x)
    return expression(b, f"tw.{name}({{0}}, {axis})", x)


def running(b):
    kind, (x, axis) = b.choice(["sum", "prod"]), tile_and_axis(b)
    if b.type(x).dtype in FLOATS:
        x = vector_steps.reducible(b, x, kind)
    return expression(b, f"tw.cum{kind}({{0}}, {axis}, reverse={b.chance(0.6)})", x)


def combined(b):
    call = b.choice(["reduce({})", "associative_scan({})", "associative_scan({}, reverse=True)"])
    if b.chance(0.5):
        x, axis = tile_and_axis(b)
        combine = b.choice(["last_nonzero", "tw.maximum"])
        return expression(b, "tw." + call.format(f"{{0}}, {axis}, {combine}"), x)
    x, axis = tile_and_axis(b, INTS)
    text = "tw." + call.format(f"({{0}}, {{1}}), {axis}, affine") + "[1]"
    return expression(b, text, x, b.tile_of(b.type(x)))


def factor(b, dtype, shape):
    """A load, which mostly has no pad, and the text that makes a factor of this shape from it."""
    text, forms = "{}", [shape, shape, [math.prod(shape[:-1]), 1, shape[-1]]]
    loaded = b.choice(forms)
    if loaded != shape:
        text = f"tw.reshape({{}}, {shape})"
    elif len(shape) > 1 and b.chance(0.4):
        order = [*range(len(shape) - 2), len(shape) - 1, len(shape) - 2]
        text, loaded = f"tw.transpose({{}}, {order})", [shape[axis] for axis in order]
    if b.chance(0.3):
        return b.load(dtype, loaded, "small"), text
    view = b.view_for(dtype, loaded, "small")
    operands = [view.value, *b.window(view, loaded), *b.real_shape(loaded)]
    return b.emit("asctile.load", b.tile_type(dtype, loaded), *operands), text


def product(b):
    dtype = b.choice(["f16", "bf16", "f32", "i8"])
    m, n, k = (b.choice([1, 5, 16, 17]) for _ in range(3))
    batches = b.choice([([2], [2]), ([3], []), ([], [2]), ([2, 1], [2]), ([], [])])
    shapes = [*batches[0], m, k], [*batches[1], k, n]
    (x, left), (y, right) = (factor(b, dtype, [k] if b.chance(0.1) else s) for s in shapes)
    return expression(b, f"tw.matmul({left.format('{0}')}, {right.format('{1}')})", x, y)


WEIGHTS = {rearrange: 3, stack: 2, subscript: 3, take: 2, summarise: 3, running: 2, combined: 3}
WEIGHTS[product] = 2
