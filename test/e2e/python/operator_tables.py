"""Applies an operator to every pair of two lists of values, in a kernel and in NumPy.

The values reach it as tiles, as run-time scalars or as numbers. Many tables share one kernel.
"""

import math
import operator
from dataclasses import dataclass

import ml_dtypes
import numpy as np
import tilewright as tw
from e2e.python.cases import FLOAT8, STORED, bf16, e4m3, f16, f32, i32, i64, u64

DTYPES = [np.bool_, *STORED]
TILE, SCALAR, NUMBER = 2, 1, 0
Static = tw.ConstExpr
COMPARISONS = [operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne]
SHIFTS = [operator.lshift, operator.rshift]
LOGIC = [operator.and_, operator.or_, operator.xor]
DIVISIONS = [operator.truediv, operator.floordiv, operator.mod, tw.div, tw.ceildiv, tw.fmod]
EXTREMES = [tw.minimum, tw.maximum]
ARITHMETIC = [operator.add, operator.sub, operator.mul]
OPERATORS = [*ARITHMETIC, *DIVISIONS, *EXTREMES, *COMPARISONS, *LOGIC, *SHIFTS, operator.pow]
OPERATORS.append(tw.mulhi)
NUMBERS = [True, 3, -8, 300, 2**24 + 1, 2**40, 2**64 - 1, 2.0, -0.1, 1e-8, 1e5, math.nan]


def is_float(dtype):
    return np.dtype(dtype).kind not in "biu"


def hard_values(dtype):
    """Both signs, the ends of the range, and values that a narrower dtype lacks."""
    if dtype is np.bool_:
        return np.array([False, True])
    if is_float(dtype):
        info = ml_dtypes.finfo(dtype)
        ends = [float(info.max), -float(info.smallest_subnormal), math.inf, math.nan]
        with np.errstate(over="ignore"):
            return np.array([0, -0.0, 1, 0.1, -7.5, 2, 1e-8, 6e4, 1e5, 2**24, 2**31, *ends], dtype)
    info = np.iinfo(dtype)
    values = [0, 1, -1, 2, -7, 7, 100, 200, -300, 100_000, 2**24 + 1, 2**40, info.min, info.max]
    values += [info.max // 2, info.max // 2 + 1] * (info.min == 0)
    return np.array([value for value in values if info.min <= value <= info.max], dtype)


@dataclass(eq=False)
class Side:
    form: int
    #: An array, or for a number a list of one.
    values: object

    @property
    def dtype(self):
        if self.form != NUMBER:
            return self.values.dtype.type
        number = self.values[0]
        whole = i32 if abs(number) < 2**31 else i64 if number < 2**63 else u64
        return {bool: np.bool_, float: f32}.get(type(number), whole)

    def __str__(self):
        form = ["number", "scalar", "tile"][self.form]
        return repr(self.values[0]) if self.form == NUMBER else f"{np.dtype(self.dtype)} {form}"


def promoted(first, second):
    """NumPy's common dtype, with float32 for its float64."""
    if first is second or np.bool_ in (first, second):
        return second if first is np.bool_ else first
    if bf16 in (first, second):
        narrow = {first, second} <= {np.int8, np.uint8, bf16, *FLOAT8}
        return bf16 if narrow else f32
    dtype = np.promote_types(*(f16 if x in FLOAT8 else x for x in (first, second))).type
    return f32 if dtype is np.float64 else dtype


def holds(dtype, number):
    if is_float(dtype):
        info, size = ml_dtypes.finfo(dtype), abs(number)
        is_special = not size > 0 or (size == math.inf and dtype is not e4m3)
        return float(info.tiny) <= size <= float(info.max) or is_special
    return dtype is np.bool_ or np.iinfo(dtype).min <= number <= np.iinfo(dtype).max


def common_dtype(left, right):
    weak, strong = sorted((left, right), key=lambda side: side.form)
    kinds = [is_float(side.dtype) + (side.dtype is not np.bool_) for side in (weak, strong)]
    is_beside_scalar = (weak.form, strong.form, kinds[1]) == (NUMBER, SCALAR, 1)
    is_widened = is_beside_scalar and not holds(strong.dtype, weak.values[0])
    if weak.form != strong.form and kinds[0] <= kinds[1] and not is_widened:
        return strong.dtype
    dtype = promoted(left.dtype, right.dtype)
    return u64 if is_float(dtype) and kinds == [1, 1] and strong.form == SCALAR else dtype


def result_dtype(function, left, right):
    """None if the language refuses the two."""
    dtype = common_dtype(left, right)
    if function in COMPARISONS:
        return np.bool_
    if is_float(dtype):
        return None if function in [*LOGIC, *SHIFTS, tw.mulhi] else dtype
    is_reciprocal = function is operator.pow and right.form == NUMBER and right.values[0] < 0
    if function is operator.truediv or is_reciprocal:
        return f32
    as_logic = [operator.add, operator.mul] * (TILE in (left.form, right.form))
    return i32 if dtype is np.bool_ and function not in LOGIC + EXTREMES + as_logic else dtype


def on_integers(function, x, y, dtype, on_tiles):
    """Python's result, wrapped. None if it is a fault, or is refused."""
    bits = 8 * np.dtype(dtype).itemsize
    if function in DIVISIONS and y == 0:
        return 0 if on_tiles else None
    if function is tw.div:
        value = abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)
    elif function is tw.fmod:
        value = abs(x) % abs(y) * (-1 if x < 0 else 1)
    elif function is tw.mulhi:
        value = x * y >> bits
    elif function in SHIFTS:
        value = function(x, y if 0 <= y < bits else bits)
    elif function is operator.pow:
        value = pow(x, y, 2**bits) if y >= 0 else x ** (y % 2) * (abs(x) == 1)
    else:
        value = {tw.minimum: min, tw.maximum: max}.get(function, function)(x, y)
    if dtype is np.bool_:
        return bool(value)
    return (value - np.iinfo(dtype).min) % 2**bits + np.iinfo(dtype).min


_ON_FLOATS = {
    tw.div: np.divide,
    tw.ceildiv: lambda x, y: -(-x // y),
    tw.fmod: np.fmod,
    tw.minimum: np.minimum,
    tw.maximum: np.maximum,
}


def expected_value(function, left, right, x, y):
    """The result for one pair of Python numbers, or None if there is none."""
    common, dtype = common_dtype(left, right), result_dtype(function, left, right)
    sides, form = [(left, x), (right, y)], max(left.form, right.form)
    if is_float(common) or is_float(dtype):
        real = common if is_float(common) else dtype
        if not is_float(common) and function in DIVISIONS and y == 0 and form < TILE:
            return None
        # A number or scalar that a narrow float would spoil stays a float32.
        is_kept = [side.form < form and not holds(real, value) for side, value in sides]
        a, b = (f32(v) if kept else f32(real(v)) for v, kept in zip((x, y), is_kept, strict=True))
        if function not in COMPARISONS:
            return real(_ON_FLOATS.get(function, function)(a, b))
        is_exact = [side.form == form and not is_float(side.dtype) for side, _ in sides]
        is_exact = [is_exact[k] or (is_exact[1 - k] and not sides[k][0].form) for k in (0, 1)]
        return function(x if is_exact[0] else float(a), y if is_exact[1] else float(b))
    if function in COMPARISONS:
        return function(x, y)
    value = on_integers(function, int(x), int(y), dtype, form == TILE)
    if function in EXTREMES:
        return value if holds(dtype, (min if function is tw.minimum else max)(x, y)) else None
    is_free = function in SHIFTS + [operator.floordiv, tw.div, tw.ceildiv] * (
        np.dtype(dtype).kind == "i"
    )
    if not holds(dtype, x) or not (is_free or holds(dtype, y)):
        return None
    if function is tw.mulhi and left.form != right.form and form == SCALAR:
        scalar = left if left.form == SCALAR else right
        return value if scalar.dtype in (dtype, np.bool_) else None
    if function in SHIFTS and right.form == NUMBER:
        return (
            None if y < 0 or (function is operator.lshift and y >= 8 * dtype().itemsize) else value
        )
    return None if function is operator.pow and y < 0 and right.form != TILE else value


class Table:
    """Row `i` is the operator on row `i` of each input. A scalar's or a number's has one column."""

    def __init__(self, function, left, right):
        self.function, self.left, self.right = function, left, right
        self.name = f"{function.__name__}({left}, {right})"
        self.dtype = result_dtype(function, left, right)
        xs, ys = (np.array(side.values).astype(object).tolist() for side in (left, right))
        if left.form == right.form == TILE:
            rows = [[(x, y) for x in xs for y in ys]]
        elif TILE in (left.form, right.form):
            rows = [[(x, y) for y in ys] for x in xs]
            rows = rows if right.form == TILE else list(zip(*rows, strict=True))
        else:
            rows = [[(x, y)] for x in xs for y in ys]
        with np.errstate(all="ignore"):
            results = [
                [expected_value(function, left, right, *pair) for pair in row]
                for row in (rows if self.dtype else [])
            ]
        kept = [at for at, row in enumerate(results) if all(value is not None for value in row)]
        self.pairs = [rows[at] for at in kept]
        self.expected = np.array([results[at] for at in kept], self.dtype)

    def inputs(self):
        for k, side in enumerate((self.left, self.right)):
            values = np.array([[pair[k] for pair in row] for row in self.pairs], side.dtype)
            yield values if side.form == TILE else values[:, :1]

    def problem(self, found):
        expected = self.expected
        same = found == expected
        if is_float(self.dtype):
            a, b = found.astype(float), expected.astype(float)
            if self.function is operator.pow:
                info = ml_dtypes.finfo(self.dtype)
                same = np.isclose(a, b, 2e-5 + 2 * float(info.eps), float(info.tiny))
            elif self.function not in EXTREMES:
                same &= np.signbit(a) == np.signbit(b)
            same |= np.isnan(a) & np.isnan(b)
        if same.all():
            return None
        row, column = np.argwhere(~same)[0]
        values = f"{found[row, column]}, not {expected[row, column]}"
        return f"{self.name} of {self.pairs[row][column]} is {values}"


def fetch(tensor, side, row):
    if side.form == NUMBER:
        return side.values[0]
    return tw.copy_in(tensor, [row, 0], [tensor.shape[1]] if side.form == TILE else None)


def compute(table, left, right, result, row):
    value = table.function(fetch(left, table.left, row), fetch(right, table.right, row))
    assert value.dtype is result.dtype, f"{table.name} gives {value}"
    tw.copy_out(value, result, [row, 0])


@tw.jit
def run_tables(
    a, b, c, d, e, f, g, h, i, j, k, m, n, o, A, B, C, D, E, F, G, H, J, K, L, M, N, P, PLAN: Static
):
    arrays = [a, b, c, d, e, f, g, h, i, j, k, m, n, o, A, B, C, D, E, F, G, H, J, K, L, M, N, P]
    for table, places in PLAN:
        views = [tw.global_tensor(arrays[which] + start, shape) for which, start, shape in places]
        for row in range(views[0].shape[0]):
            compute(table, *views, row)


def problems_of(tables, **options):
    parts = [[np.zeros(1, dtype)] for dtype in DTYPES * 2]

    def place(array, is_result):
        which = DTYPES.index(array.dtype.type) + len(DTYPES) * is_result
        parts[which].append(np.ones_like(array).ravel() if is_result else array.ravel())
        return which, sum(part.size for part in parts[which][:-1]), array.shape

    plan = [
        (table, [*(place(x, False) for x in table.inputs()), place(table.expected, True)])
        for table in tables
        if table.pairs
    ]
    arrays = [np.concatenate(part) for part in parts]
    try:
        run_tables[1](*arrays, plan, **options)
    except RuntimeError as error:
        if len(tables) == 1:
            return [f"{tables[0].name}: {error}"]
        halves = tables[: len(tables) // 2], tables[len(tables) // 2 :]
        return (
            problems_of(halves[0], **options) or problems_of(halves[1], **options) or [str(error)]
        )
    return [
        problem
        for table, (*_, (which, start, shape)) in plan
        if (problem := table.problem(arrays[which][start:][: math.prod(shape)].reshape(shape)))
    ]


def every_case():
    """Each operator, on each pair of forms and dtypes, as the arguments of a `Table`."""
    sides = [Side(form, hard_values(dtype)) for form in (TILE, SCALAR) for dtype in DTYPES]
    sides += [Side(NUMBER, [number]) for number in NUMBERS]
    pairs = [(left, right) for left in sides for right in sides if left.form or right.form]
    return [(function, *pair) for function in OPERATORS for pair in pairs]
