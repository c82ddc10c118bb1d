"""Writes many cases into one kernel, and remembers what each must give."""

import contextlib
import itertools
import math
from dataclasses import dataclass

import numpy as np
from support.kernels import DTYPES
from support.tolerance import close, identical, is_float

NAMES = {dtype: name for name, dtype in DTYPES.items()}

# What an output holds before the launch, and the elements that guard its end.
UNWRITTEN = 77
CANARIES = 40


def tile_type(shape, dtype, memory="UB"):
    return f"tensor<{'x'.join(map(str, shape))}x{dtype}, #asctile.local<{memory}>>"


def literal(values):
    """MLIR's spelling of an array's elements; floats go as their bits."""
    if values.ndim:
        return f"[{', '.join(literal(np.asarray(row)) for row in values)}]"
    if values.dtype == bool:
        return str(values).lower()
    if is_float(values.dtype):
        return f"0x{int(values.view(f'u{values.itemsize}')):0{2 * values.itemsize}X}"
    return str(values)


@dataclass(frozen=True)
class Value:
    """An SSA value. It formats as its name."""

    name: str
    type: str
    dtype: str
    shape: tuple = ()

    def __str__(self):
        return self.name


@dataclass
class Output:
    storage: np.ndarray
    expected: np.ndarray
    is_exact: bool
    magnitude: np.ndarray | None
    specified: np.ndarray | bool

    def mismatch(self):
        """What is wrong with the result, if anything."""
        if (self.storage[self.expected.size :] != UNWRITTEN).any():
            return "wrote past the end of its output"
        got = self.storage[: self.expected.size].reshape(self.expected.shape)
        if self.is_exact:
            right = identical(got, self.expected)
        else:
            right = close(got, self.expected, self.magnitude)
        wrong = np.argwhere(~right & self.specified)
        shown = [
            f"{at.tolist()} is {got[tuple(at)]}, not {self.expected[tuple(at)]}" for at in wrong[:3]
        ]
        return f"{len(wrong)} of {got.size} wrong: {'; '.join(shown)}" if shown else None


class Kernel:
    """A kernel under construction. Each case gets arrays of its own."""

    def __init__(self):
        self.rng = None
        self.lines = []
        self.outputs = []
        self.arguments = []
        self._parameters = []
        self._scalars = {}
        self._counter = itertools.count()

    def text(self):
        """The IR, in which `lines[i]` is line `i + 2`."""
        head = f"func.func @cases({', '.join(self._parameters)}) {{"
        return "\n".join([head, *self.lines, "return", "}", ""])

    def emit(self, text):
        self.lines.append(text)

    def fresh(self, dtype, shape=None, memory="UB"):
        """A name for a scalar, or for a tile if `shape` is given."""
        name = f"%{next(self._counter)}"
        if shape is None:
            return Value(name, dtype, dtype)
        return Value(name, tile_type(shape, dtype, memory), dtype, tuple(shape))

    def op(self, text, dtype, shape=None, memory="UB"):
        """Emits an op with one result, whose type replaces `$T` in the text."""
        result = self.fresh(dtype, shape, memory)
        self.emit(f"{result} = {text.replace('$T', result.type)}")
        return result

    def same(self, name, *operands):
        """Emits an op whose result has the type of its first operand."""
        first = operands[0]
        result = Value(self.fresh(first.dtype).name, first.type, first.dtype, first.shape)
        self.emit(f"{result} = {name} {', '.join(map(str, operands))} : {first.type}")
        return result

    def convert(self, name, source, dtype=None, shape=None, suffix="", memory="UB"):
        """Emits an op that is spelled `name %source suffix : T to T2`."""
        text = f"{name} {source}{suffix} : {source.type} to $T"
        return self.op(text, dtype or source.dtype, shape or source.shape or None, memory)

    def constant(self, value, dtype="i32"):
        if isinstance(value, Value):
            return value
        return self.op(
            f"arith.constant {literal(np.array(value, DTYPES.get(dtype, int)))} : $T", dtype
        )

    def _parameter(self, type_, argument):
        name = f"%p{len(self._parameters)}"
        self._parameters.append(f"{name}: {type_}")
        self.arguments.append(argument)
        return name

    def scalar(self, value, dtype="i32"):
        """A number that is known only at run time."""
        number = float(value) if is_float(DTYPES[dtype]) else int(value)
        key = (repr(number), dtype)
        if key not in self._scalars:
            self._scalars[key] = Value(self._parameter(dtype, number), dtype, dtype)
        return self._scalars[key]

    def pointer(self, storage):
        dtype = NAMES[storage.dtype]
        type_ = f"memref<*x{dtype}, 22>"
        return Value(self._parameter(type_, storage), type_, dtype)

    def view(self, pointer, shape, dynamic=True, suffix=""):
        """A global tensor whose first `dynamic` sizes, or all of them, are run-time ones."""
        count = len(shape) if dynamic is True else int(dynamic)
        sizes = ", ".join(str(self.scalar(size)) for size in shape[:count])
        dims = "x".join(["?"] * count + [str(size) for size in shape[count:]])
        type_ = f"tensor<{dims}x{pointer.dtype}, #asctile.global>"
        name = self.fresh(pointer.dtype).name
        self.emit(f"{name} = asctile.tensor {pointer}({sizes}){suffix} : {pointer.type}, {type_}")
        return Value(name, type_, pointer.dtype, tuple(shape))

    def input(self, array, dynamic=True):
        return self.view(self.pointer(np.array(array, order="C")), array.shape, dynamic)

    def output_pointer(self, expected, dtype=None, magnitude=None, initial=None, specified=True):
        """An array that must come to hold `expected` wherever `specified`.

        With `dtype`, `expected` is a float64 array that the result must be close to.
        """
        storage = np.full(expected.size + CANARIES, UNWRITTEN, DTYPES.get(dtype, expected.dtype))
        if initial is not None:
            storage[: expected.size] = initial.ravel()
        self.outputs.append(
            Output(storage, np.array(expected, order="C"), dtype is None, magnitude, specified)
        )
        return self.pointer(storage)

    def output(self, expected, dtype=None, dynamic=True, **keywords):
        return self.view(self.output_pointer(expected, dtype, **keywords), expected.shape, dynamic)

    def indices(self, values):
        named = [self.constant(value) for value in values]
        return ", ".join(f"{v} : i64" if v.dtype == "i64" else str(v) for v in named)

    def _window(self, view, at):
        return f"{view}[{self.indices([0] * len(view.shape) if at is None else at)}]"

    def load(self, view, shape=None, at=None, pad=None, real=None, memory="UB", attributes=""):
        text = f"asctile.load {self._window(view, at)}"
        if pad is not None:
            text += f", {self.constant(pad, view.dtype)}"
        if real is not None:
            text += f", ({self.indices(real)})"
        text += f" {attributes} : {view.type}, $T"
        return self.op(text, view.dtype, shape or view.shape, memory)

    def store(self, tile, view, at=None, real=None, op="store", attributes=""):
        text = f"asctile.{op} {tile}, {self._window(view, at)}"
        if real is not None:
            text += f", ({self.indices(real)})"
        self.emit(f"{text} {attributes} : {tile.type}, {view.type}")

    def tile(self, array, shape=None, **keywords):
        """Loads an array. A `shape` beyond the array's is ragged, and has run-time sizes."""
        is_ragged = shape is not None and tuple(shape) != array.shape
        return self.load(self.input(array, is_ragged), shape, **keywords)

    def expect(self, value, expected, dtype=None, **keywords):
        """Stores a tile or a scalar, which must equal `expected` as in `output_pointer`."""
        expected = np.asarray(expected)
        if not value.shape:
            view = self.output(expected.reshape(1), dtype, False, **keywords)
            self.store(value, view, op="set_value")
        else:
            self.store(
                value, self.output(expected, dtype, value.shape != expected.shape, **keywords)
            )

    def expect_mask(self, mask, expected):
        one, zero = (
            self.op(f"arith.constant dense<{v}> : $T", "f16", mask.shape) for v in (1.0, 0.0)
        )
        chosen = self.op(f"asctile.select {mask}, {one}, {zero} : $T", "f16", mask.shape)
        self.expect(chosen, expected.astype(np.float16))

    def results(self, like):
        """Names for the results of a region op, and the text that binds them."""
        values = [Value(self.fresh(v.dtype).name, v.type, v.dtype, v.shape) for v in like]
        return values, f"{', '.join(map(str, values))} = " if values else ""

    def finish(self, values, op="scf.yield"):
        if values:
            self.emit(f"{op} {', '.join(map(str, values))} : {', '.join(v.type for v in values)}")

    def loop(self, bounds, body, carried=(), unroll=1):
        """Emits `scf.for`. `body` takes the index and the carried values, and returns the next."""
        lower, upper, step = (self.constant(bound) for bound in bounds)
        index = self.fresh(lower.dtype)
        (results, binding), (inside, _) = self.results(carried), self.results(carried)
        head = f"{binding}scf.for {index} = {lower} to {upper} step {step}"
        if carried:
            pairs = ", ".join(f"{a} = {b}" for a, b in zip(inside, carried, strict=True))
            head += f" iter_args({pairs}) -> ({', '.join(v.type for v in carried)})"
        self.emit(f"{head} : {index.type} {{")
        self.finish(body(index, *inside))
        self.emit(f"}} {{asctile.unroll_factor = {unroll} : index}}" if unroll > 1 else "}")
        return results

    def branch(self, condition, then, otherwise=lambda: (), like=()):
        """Emits `scf.if`, whose results have the types of `like`."""
        results, binding = self.results(like)
        self.emit(f"{binding}scf.if {condition} -> ({', '.join(v.type for v in like)}) {{")
        self.finish(then())
        self.emit("} else {")
        self.finish(otherwise())
        self.emit("}")
        return results

    def less(self, left, right):
        return self.op(f"arith.cmpi slt, {left}, {self.constant(right)} : i32", "i1")

    @contextlib.contextmanager
    def region(self, head):
        self.emit(f"{head} {{")
        yield
        self.emit("}")

    def random(self, dtype, shape, low=None, high=None):
        """Floats in [-4, 4) and integers of the whole range, unless bounds are given."""
        numpy_type = DTYPES[dtype]
        if is_float(numpy_type):
            bounds = (-4, 4) if low is None else (low, high)
            return self.rng.uniform(*bounds, shape).astype(numpy_type)
        info = np.iinfo(numpy_type)
        bounds = (info.min, info.max) if low is None else (low, high)
        return self.rng.integers(*bounds, shape, numpy_type, endpoint=True)

    def including(self, values, dtype, shape, low=None, high=None):
        """As `random`, but starting with `values`."""
        array = self.random(dtype, math.prod(shape), low, high)
        array[: len(values)] = np.array(values, array.dtype)
        return array.reshape(shape)
