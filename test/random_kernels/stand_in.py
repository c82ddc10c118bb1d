"""As much of `tilewright` as the random Python kernels use, in NumPy, to run their source as it is.

NumPy computes every value. The manual decides the dtype, where it differs from NumPy's.
"""

import builtins
import enum
import functools
import operator

import numpy as np
from e2e.python import operator_tables as tables
from e2e.python.cases import FLOAT8, bf16, f32, i32

from random_kernels import arithmetic
from random_kernels.arithmetic import require
from random_kernels.program import DTYPES
from random_kernels.windows import overlap, patches_of, view_of

bool_, int8, int16, int32, int64 = np.bool_, np.int8, np.int16, i32, np.int64
uint8, float16, bfloat16, float32 = np.uint8, np.float16, bf16, f32
uint16, uint32, uint64 = np.uint16, np.uint32, np.uint64
float8_e4m3fn, float8_e5m2 = FLOAT8
NAMES = {dtype.type: name for name, dtype in DTYPES.items()} | {bool_: "i1"}
RoundMode = enum.Enum("RoundMode", "Default Rint Round Floor Ceil Trunc Odd")

UFUNCS = {
    tables.tw.div: lambda x, y: x / y if tables.is_float(x.dtype) else (x - np.fmod(x, y)) // y,
    tables.tw.ceildiv: lambda x, y: (
        -(-x // y) if tables.is_float(x.dtype) else x // y + (x % y != 0)
    ),
    tables.tw.minimum: np.minimum,
    tables.tw.maximum: np.maximum,
    tables.tw.fmod: np.fmod,
    tables.tw.mulhi: arithmetic.high_product,
}


def side_of(value):
    if not isinstance(value, Value):
        return tables.Side(tables.NUMBER, [value])
    return tables.Side(tables.TILE if value.shape else tables.SCALAR, value.array)


def converted(value, dtype, is_weak):
    """A number or scalar that a narrow float would spoil stays a float32."""
    array = np.asarray(getattr(value, "array", value))
    if dtype is uint64 and not array.shape:
        require(array.item() >= 0, "a scalar does not fit")
    if is_weak and not tables.holds(dtype, array.item()):
        require(tables.is_float(dtype), "a scalar does not fit")
        return array.astype(f32)
    return array.astype(dtype)


def compared(function, operands, weak, dtype):
    """An integer keeps its value, unless it is the weaker operand beside a float."""
    is_float = [tables.is_float(side_of(x).dtype) for x in operands]
    arrays = []
    for at, x in enumerate(operands):
        is_number_by_int = not isinstance(x, Value) and not is_float[1 - at]
        is_exact = is_number_by_int or not (is_float[at] or (weak[at] and is_float[1 - at]))
        array = np.asarray(getattr(x, "array", x)) if is_exact else converted(x, dtype, weak[at])
        arrays.append((arithmetic.wide(array) if is_float[at] else array).astype(np.longdouble))
    return function(*arrays)


def binary(function, *operands):
    sides = [side_of(x) for x in operands]
    dtype, form = tables.result_dtype(function, *sides), builtins.max(s.form for s in sides)
    require(dtype is not None, "the operator takes integers")
    weak = [side.form < form for side in sides]
    if function in tables.COMPARISONS:
        return Value(compared(function, operands, weak, tables.common_dtype(*sides)))
    x, y = (converted(x, dtype, is_weak) for x, is_weak in zip(operands, weak, strict=True))
    compute = UFUNCS.get(function, function)
    if tables.is_float(dtype):
        result = np.asarray(compute(x.astype(f32), y.astype(f32))).astype(dtype)
        if function in tables.DIVISIONS:
            require(y != 0, "the sign of a zero is not kept")
            arithmetic.require_normal(x, y, result)
        return Value(result)
    if function in tables.DIVISIONS and form < tables.TILE:
        require(y != 0, "a scalar is divided by zero")
    result = np.asarray(compute(x, y)).astype(dtype)
    if function is tables.tw.mulhi:
        scalars = [side.dtype for side in sides if side.form == tables.SCALAR]
        require(form != tables.SCALAR or dtype in scalars or bool_ in scalars, "a number is wide")
    elif dtype is i32 and form < tables.TILE:
        require(result == compute(x.astype(int64), y.astype(int64)), "an offset would not wrap")
    return Value(result)


class Value:
    """A scalar or a tile."""

    def __init__(self, array):
        self.array = np.asarray(array)
        self.shape, self.dtype = self.array.shape, self.array.dtype.type

    def __bool__(self):
        return bool(self.array)

    def __index__(self):
        return int(self.array)

    def __getitem__(self, key):
        parts = key if isinstance(key, tuple) else (key,)
        for part, size in zip(parts, self.shape, strict=False):
            require(isinstance(part, slice) or -size <= int(part) < size, "out of range")
        return Value(self.array[tuple(x if isinstance(x, slice) else int(x) for x in parts)])

    def __neg__(self):
        is_direct = tables.is_float(self.dtype) or self.array.dtype.kind == "u"
        return Value(-self.array) if is_direct else self * -1

    def __invert__(self):
        require(not tables.is_float(self.dtype), "`~` takes integers")
        return Value(~self.array)

    def __abs__(self):
        is_index = not self.shape and self.dtype is i32
        return maximum(self, -self) if is_index else Value(np.abs(self.array))


def _bind(function):
    name = function.__name__.rstrip("_")
    setattr(Value, f"__{name}__", lambda x, y: binary(function, x, y))
    setattr(Value, f"__r{name}__", lambda x, y: binary(function, y, x))


for _function in tables.OPERATORS:
    if _function not in UFUNCS:
        _bind(_function)
div, ceildiv, minimum, maximum, fmod, mulhi = (functools.partial(binary, f) for f in UFUNCS)
true_divide, floor_divide, remainder, right_shift = (
    functools.partial(binary, f)
    for f in (operator.truediv, operator.floordiv, operator.mod, operator.rshift)
)


def _low_bits(array, dtype):
    numbers = (arithmetic.wide(array) if tables.is_float(array.dtype) else array).ravel().tolist()
    whole = [int(number) % 2**64 if np.isfinite(number) else 0 for number in numbers]
    return np.array(whole, np.uint64).astype(dtype).reshape(array.shape)


def bitcast(x, dtype):
    return Value(arithmetic.bitcast(x.array, NAMES[dtype]))


def cast(x, dtype, round_mode=RoundMode.Default, saturate=True):
    array, mode = np.asarray(getattr(x, "array", x)), round_mode.name.lower()
    if dtype is bool_ or array.dtype == bool:
        return Value(array.astype(dtype))
    if not saturate and not tables.is_float(dtype):
        return Value(_low_bits(array, dtype))
    if mode == "default" and tables.is_float(dtype):
        # ml_dtypes alone would round an integer twice.
        is_double = dtype is bf16 and not tables.is_float(array.dtype)
        return Value(arithmetic.cast(array, "bf16", "rint") if is_double else array.astype(dtype))
    if mode == "default" and tables.is_float(array.dtype):
        info, exact = np.iinfo(dtype), np.nan_to_num(arithmetic.wide(array)).astype(np.longdouble)
        return Value(np.clip(exact, info.min, info.max).astype(dtype))
    return Value(arithmetic.cast(array, NAMES[dtype], mode))


def where(mask, x, y):
    sides = side_of(x), side_of(y)
    dtype, form = tables.common_dtype(*sides), builtins.max(side.form for side in sides)
    for value, side in zip((x, y), sides, strict=True):
        converted(value, dtype, side.form < form)
        require(side.form or dtype is not float8_e4m3fn or abs(value) <= 448, "it would be NaN")
    return Value(np.where(mask.array, cast(x, dtype).array, cast(y, dtype).array))


def _of_floats(function):
    return lambda x: Value(function(x.array)) if tables.is_float(x.dtype) else x


floor, ceil, round, trunc = map(_of_floats, (np.floor, np.ceil, np.rint, np.trunc))
for _name, _test in arithmetic.PREDICATES.items():
    globals()[_name] = lambda x, test=_test: Value(test(arithmetic.wide(x.array)))


def sign(x):
    return Value(np.sign(arithmetic.wide(x.array)).astype(x.dtype))


def clip(x, least, greatest):
    return minimum(maximum(x, least), greatest)


def fma(*tiles):
    exact = arithmetic.fma(*(arithmetic.wide(tile.array) for tile in tiles))
    return Value(arithmetic.cast(exact, NAMES[tiles[0].dtype], "rint"))


def sqrt(x):
    arithmetic.require_normal(x.array)
    return Value(np.sqrt(x.array))


def relu(x):
    return maximum(x, 0)


def full(shape, value):
    return Value(np.full(shape, value.array))


def arange(count):
    return Value(np.arange(count, dtype=i32))


class Address:
    def __init__(self, array, offset=0):
        self.array, self.offset = array, offset

    def __add__(self, elements):
        return Address(self.array, self.offset + operator.index(elements))


def _integers(values):
    return [operator.index(value) for value in values]


def global_tensor(base, shape, strides=None):
    return view_of(base.array, base.offset, _integers(shape), strides and _integers(strides))


def _element(tensor, offsets):
    at = np.array(_integers(offsets))
    require((at >= 0) & (at < tensor.shape), "out of bounds")
    return tuple(at)


def copy_in(tensor, offsets, shape=None, real_shape=(), pad_value=None, steps=None):
    if shape is None:
        return Value(tensor[_element(tensor, offsets)])
    outer, inner, padded = overlap(tensor, _integers(offsets), shape, _integers(real_shape), steps)
    # Only a product's factor comes without a pad.
    tile = np.full(padded, 0 if pad_value is None else pad_value.array, tensor.dtype)
    tile[inner] = tensor[outer]
    return Value(tile.reshape(shape))


def copy_patches(tensor, offsets, shape, window, stride, dilation, pad_value):
    corner = _integers(offsets)
    return Value(patches_of(tensor, corner, shape, window, stride, dilation, pad_value.array))


def copy_out(x, tensor, offsets, real_shape=(), steps=None):
    if not x.shape:
        tensor[_element(tensor, offsets)] = cast(x, tensor.dtype.type).array
        return
    outer, inner, padded = overlap(
        tensor, _integers(offsets), x.shape, _integers(real_shape), steps
    )
    tensor[outer] = x.array.reshape(padded)[inner]


def _lanes(base, offsets, mask):
    is_on = np.broadcast_to(True if mask is None else mask.array, offsets.shape)
    places = offsets.array[is_on].astype(int64) + base.offset
    require((places >= 0) & (places < base.array.size), "out of bounds")
    return is_on, places


def load(base, offsets, mask=None, other=0):
    is_on, places = _lanes(base, offsets, mask)
    tile = np.full(offsets.shape, other, base.array.dtype)
    tile[is_on] = base.array[places]
    return Value(tile)


def _write(combine, x, base, offsets, mask=None):
    is_on, places = _lanes(base, offsets, mask)
    for place, value in zip(places, x.array[is_on], strict=True):
        base.array[place] = combine(base.array[place], value)


def store(base, offsets, x, mask=None):
    _write(lambda _, new: new, x, base, offsets, mask)


atomic_add, atomic_max, atomic_min = (
    functools.partial(_write, combine) for combine in (np.add, np.maximum, np.minimum)
)


def range(*bounds, unroll_factor=1):
    indices = builtins.range(*bounds)
    require(len(indices) <= 64, "the loop is too long")
    return (Value(i32(index)) for index in indices)
