"""Steps that only Python can spell: operators on mixed dtypes, scalar logic, and jumps."""

import re

import numpy as np
from e2e.ops.cases.functions import PREDICATES

from random_kernels import element_steps, memory_steps, stand_in, vector_steps
from random_kernels.arithmetic import Undefined
from random_kernels.program import DTYPES, FLOAT8, INTS, UNSIGNED, Type
from random_kernels.python_source import DTYPE_NAMES, scope

NUMBERS = ["0", "1", "2", "7", "-3", "300", "True", "0.5", "-2.25", "0.1", "1e-8", "1e5"]
OPERATORS = [f"{{0}} {symbol} {{1}}" for symbol in ["+", "-", "*", "/", "//", "%", "&", "|", "^"]]
FUNCTIONS = [f"{name}({{0}}, {{1}})" for name in ("min", "max", "tw.div", "tw.ceildiv")]
_NAMED = ["true_divide", "floor_divide", "remainder", "fmod", "mulhi"]
FUNCTIONS += [f"tw.{name}({{0}}, {{1}})" for name in _NAMED]
RELATIONS = [f"{{0}} {symbol} {{1}}" for symbol in ["<", "<=", ">", ">=", "==", "!="]]
UNARY = ["-{0}", "~{0}", "abs({0})", "tw.floor({0})", "{0} ** 2", "{0} << 3", "{0} >> 2"]
UNARY += [f"tw.{name}({{0}})" for name in ("sign", "round", "trunc", *PREDICATES)]
UNARY += ["tw.clip({0}, 1, 7)"]
# The divisions fault unless their guard keeps them from running.
TESTS = [
    "{0} and not {1}",
    "not {0} or {1}",
    "{2} != 0 and 7 // {2} > 1",
    "{2} == 0 or 9 % {2} < 2 and {0}",
    "-2 < {2} <= {3}",
    "{2} in (1, 3, -5)",
    "{0} if {2} > 1 else {1}",
]


def expression(b, text, *operands):
    """Emits `text`, whose type NumPy gives. None if the language would refuse it."""
    types = [b.type(value) for value in operands]
    samples = [stand_in.Value(np.ones(t.shape, DTYPES.get(t.dtype, bool))) for t in types]
    source = text.format(*(f"v[{at}]" for at in range(len(operands))))
    try:
        with np.errstate(all="ignore"):
            result = eval(source, scope() | {"v": samples})
    except Undefined:
        return None
    dtype = stand_in.NAMES[result.dtype]
    type_ = b.tile_type(dtype, result.shape) if result.shape else Type(dtype)
    return b.emit("python.expression", type_, *operands, text=text)


def any_dtype(b):
    return b.choice([*b.dtypes, "i32", "i1", b.choice(UNSIGNED), b.choice(UNSIGNED + FLOAT8)])


def any_scalar(b):
    known = b.scalars + b.counters
    return b.recent(known) if known and b.chance(0.6) else b.scalar(any_dtype(b))


def any_value(b):
    if b.chance(0.4):
        return any_scalar(b)
    if b.chance(0.1):
        return expression(b, f"tw.arange({b.between(1, 40)})")
    return b.recent(b.tiles) if b.tiles and b.chance(0.8) else b.load(any_dtype(b), b.shape())


def partner(b, x):
    """A scalar, or a tile that broadcasts with `x`."""
    if not b.type(x).shape or b.chance(0.5):
        return any_scalar(b)
    shape = b.type(x).shape
    return b.load(any_dtype(b), b.choice([shape, shape, shape[-1:]]))


def binary(b, x=None, forms=OPERATORS + FUNCTIONS + RELATIONS[:4]):
    x, text = any_value(b) if x is None else x, b.choice(forms)
    first, second = "{0}", "{1}"
    if b.chance(0.4):
        operands, second = [x], f"({b.choice(NUMBERS)})"
    else:
        operands = [x, partner(b, x)]
    if b.chance(0.3):
        first, second = second, first
    if re.search("/|%|div|fmod|remainder", text) and second.startswith("{"):
        second = f"tw.where({second} == 0, 3, {second})" if b.chance(0.9) else second
    return expression(b, text.format(first, second), *operands)


def compare(b, x=None):
    return binary(b, x, RELATIONS)


def unary(b):
    return expression(b, b.choice(UNARY), any_value(b))


def cast(b):
    wraps = ", saturate=False" * b.chance(0.4)
    return expression(b, f"tw.cast({{0}}, {DTYPE_NAMES[any_dtype(b)]}{wraps})", any_value(b))


def choose(b):
    x = any_value(b)
    if b.chance(0.5):
        return expression(b, f"tw.where({{0}}, {b.choice(NUMBERS)}, {{1}})", compare(b, x), x)
    return expression(b, "tw.where({0}, {1}, {2})", compare(b, x), x, partner(b, x))


def reduce(b):
    x = b.tile(dtypes=INTS) if b.chance(0.6) else compare(b, b.tile())
    name = b.choice(["reduce_sum", "reduce_sum", "reduce_prod", "reduce_max", "cumsum", "argmax"])
    return expression(b, f"tw.{name}({{0}}, {b.between(-len(b.type(x).shape), 0)})", x)


def sort(b):
    x = b.tile() if b.chance(0.7) else b.load(any_dtype(b), b.shape())
    axis = b.between(-len(b.type(x).shape), 0)
    k = b.between(1, b.type(x).shape[axis])
    forms = [f"{name}({{0}}, {axis}, {b.chance(0.5)})" for name in ("sort", "argsort")]
    return expression(b, "tw." + b.choice([*forms, f"topk({{0}}, {k}, {axis})[{k % 2}]"]), x)


def draw(b):
    offsets = b.tile(dtypes=INTS) if b.chance(0.7) else b.scalar(b.choice(INTS))
    text = f"tw.rand({{0}}, {{1}}, {b.between(1, 3)})"
    return expression(b, text, b.scalar(b.choice(INTS)), offsets)


def condition(b):
    truths = [compare(b, any_scalar(b)) for _ in range(2)]
    if b.chance(0.3):
        return truths[0]
    operands = *truths, b.index(-1, 2), any_scalar(b)
    return b.emit("python.test", Type("i1"), *operands, text=b.choice(TESTS))


def jump(b):
    word = b.choice(["break", "continue", "break", "continue", "return"])
    if b.counters or b.chance(0.1):
        b.emit("python.jump", None, condition(b), any_value(b), word=word)


def carried_scalars(b):
    return [any_scalar(b) for _ in range(b.between(0, 2))]


def update(b, scalar):
    """The next value of a carried scalar, in its own dtype."""
    changed = binary(b, scalar, OPERATORS[:3] + FUNCTIONS[:2])
    text = f"tw.cast({{0}}, {DTYPE_NAMES[b.type(scalar).dtype]})"
    return scalar if changed is None else expression(b, text, changed)


def observe(b, scalar):
    view = b.new_view(b.choice([b.type(scalar).dtype, "f32"]), [4], is_private=True)
    turn = b.same("arith.andi", b.counters[-1], b.constant(3)) if b.counters else b.constant(0)
    b.emit("asctile.set_value", None, scalar, view.value, turn)


WEIGHTS = {binary: 22, compare: 3, unary: 7, cast: 4, choose: 4, reduce: 4, condition: 3, jump: 7}
WEIGHTS |= {sort: 2, draw: 1}
_SHARED = "binary with_scalar unary select cast rearrange concat reduce reduce_all cumsum"
_SHARED += " bitcast fused_or_wide_product"
WEIGHTS |= {getattr(vector_steps, name): 1 for name in _SHARED.split()}
WEIGHTS |= {memory_steps.store: 3, memory_steps.update: 1, memory_steps.scalar_access: 2}
WEIGHTS |= {memory_steps.patches: 1, element_steps.by_address: 3}
