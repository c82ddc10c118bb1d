"""Random kernels that stress scheduling, and a NumPy reading of the same source.

Their arithmetic is exact, so any difference is a lost dependence or a clobbered buffer.
"""

import random
import types

import numpy as np

#: Run-time trip counts and conditions, passed as `n0`, `n1` and `n2`.
COUNTS = [(0, 1, 2), (3, 0, 5), (2, 4, 1), (1, 2, 0)]


class Writer:
    """Writes nested loops and branches; a subclass gives the statements."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.lines = []
        self.counters = []
        self.names = 0

    def emit(self, text):
        self.lines.append("    " * self.indent + text)

    indent = 1

    def pick(self, *choices):
        return self.rng.choice(choices)

    def index(self):
        terms = [name for name in self.counters if self.rng.random() < 0.7]
        return " + ".join([*terms, str(self.rng.randrange(3))])

    def nested(self, head, counter=None, last=None):
        self.emit(head)
        self.indent += 1
        self.counters += [counter] if counter else []
        self.block(self.rng.randint(1, 5))
        if last:
            self.emit(last)
        if counter:
            self.counters.pop()
        self.indent -= 1

    def condition(self):
        return f"({self.index()} + n{self.rng.randrange(3)}) % 2 == 0"

    def block(self, size):
        for _ in range(size):
            roll = self.rng.random() * (1 if self.indent < 4 else 0.6)
            self.names += 1
            counter, bound = f"i{self.names}", f"n{self.rng.randrange(3)}"
            if roll < 0.68:
                self.statement()
            elif roll < 0.84:
                factor = self.pick(1, 1, 1, 2, 3) if self.indent < 3 else 1
                self.nested(f"for {counter} in tw.range({bound}, unroll_factor={factor}):", counter)
            elif roll < 0.96:
                self.nested(f"if {self.condition()}:")
                if self.rng.random() < 0.5:
                    self.nested("else:")
            else:
                self.emit(f"{counter} = n0 * 0")
                self.nested(f"while {self.test(counter, bound)}:", counter, f"{counter} += 1")

    def test(self, counter, bound):
        return f"{counter} < {bound}"

    def source(self):
        self.start()
        self.block(self.rng.randint(4, 8))
        self.finish()
        return "def kernel(p, q, r, n0, n1, n2):\n" + "\n".join(self.lines) + "\n"


class VectorWriter(Writer):
    def __init__(self, seed):
        super().__init__(seed)
        # The widest tiles leave no room for slots.
        self.width = self.pick(8, 50, 64, 1000, 4096, 5000)
        self.size = 9 * self.width + 3

    def arrays(self, rng):
        return [rng.integers(-9, 9, self.size).astype(np.float32) for _ in range(3)]

    def tile(self):
        return f"t{self.rng.randrange(4)}"

    def place(self):
        shift = self.pick("", "", "", " + 5", " - 3")
        return f"{self.pick('a', 'b', 'c')}, [({self.index()}) * {self.width}{shift}]"

    def load(self):
        return f"tw.copy_in({self.place()}, [{self.width}], pad_value=1)"

    def test(self, counter, bound):
        return super().test(counter, bound) + self.pick("", f" and {self.tile()}.max() > -5")

    def start(self):
        self.emit(f"a, b, c = [tw.global_tensor(x, [{self.size}]) for x in (p, q, r)]")
        for tile in range(4):
            self.emit(f"t{tile} = {self.load()}")

    def statement(self):
        x, y, z = self.tile(), self.tile(), self.tile()
        element = f"{self.pick('a', 'b', 'c')}, [{self.index()}]"
        self.emit(
            self.pick(
                f"{x} = {self.load()}",
                f"{x} = tw.maximum({y}, {self.load()}) - 1",
                f"{x} = tw.minimum({y} + {z}, 9)",
                f"{x} = tw.relu({y} - {z})",
                f"{x} = {y} - {self.load()}.max()",
                f"{x} = {y} + tw.copy_in({element})",
                f"{x}, {y} = {y}, {x}",
                f"{x}, {y} = {y}, {self.load()}",
                f"tw.copy_out({x}, {self.place()})",
                f"tw.copy_out({self.load()} + {x}, {self.place()})",
                f"tw.copy_out({self.load()}, {self.place()})",
                f"tw.copy_out({x}.min(), {element})",
                f"tw.atomic_max({x}, {self.place()})",
            )
        )

    def finish(self):
        for tile in range(self.rng.randint(1, 4)):
            self.emit(f"tw.copy_out(t{tile}, c, [{(tile + 5) * self.width}])")


class CubeWriter(Writer):
    def __init__(self, seed):
        super().__init__(seed)
        self.side = self.pick(16, 32, 64)
        self.shape = [9 * self.side - 5, self.side]

    def arrays(self, rng):
        # Permutations, so that products stay exact however often they are multiplied.
        rows = [np.eye(self.side)[rng.permutation(self.side)] for _ in range(27)]
        return list(np.concatenate(rows).reshape(3, -1, self.side)[:, :-5].astype(np.float16))

    def place(self, arrays="abc"):
        return f"{self.pick(*arrays)}, [({self.index()}) * {self.side}, 0]"

    def load(self, memory):
        return f"tw.copy_in({self.place()}, {[self.side] * 2}, '{memory}')"

    def factors(self):
        staged = f"tw.copy(s{self.rng.randrange(2)}, location='L0B')"
        return self.pick("left", self.load("L0A")), self.pick(staged, self.load("L0B"))

    def start(self):
        self.emit(f"a, b, c = [tw.global_tensor(x, {self.shape}) for x in (p, q, r)]")
        self.emit(f"s0, s1, left = {self.load('L1')}, {self.load('L1')}, {self.load('L0A')}")
        self.emit(f"acc = tw.zeros_acc({[self.side] * 2}, tw.float32)")

    def statement(self):
        x, y = self.factors()
        self.emit(
            self.pick(
                f"s{self.rng.randrange(2)} = {self.load('L1')}",
                f"s0, s1 = s1, {self.pick('s0', self.load('L1'))}",
                f"left = {self.load('L0A')}",
                f"tw.matmul_acc(acc, {x}, {y})",
                f"tw.matmul_acc(acc, {x}, {y})",
                f"tw.copy_out(({x} @ {y}).to(tw.float16), {self.place('bc')})",
            )
        )

    def finish(self):
        self.emit(f"tw.copy_out(acc.to(tw.float16), c, [{7 * self.side}, 0])")


class Tile(np.ndarray):
    def to(self, dtype):
        return self.astype(dtype)

    def __matmul__(self, other):
        return np.matmul(self.astype(np.float32), other.astype(np.float32))


def _overlap(array, offsets, shape):
    """The slices of a tile and of an array that a clipped transfer joins."""
    first = min(max(-offsets[0], 0), shape[0])
    last = max(min(len(array) - offsets[0], shape[0]), first)
    return slice(first, last), slice(offsets[0] + first, offsets[0] + last)


def _copy_in(array, offsets, shape=None, location=None, pad_value=0):
    if shape is None:
        return array[offsets[0]]
    tile = np.full(shape, pad_value, array.dtype).view(Tile)
    inside, window = _overlap(array, offsets, shape)
    if inside.start < inside.stop:
        tile[inside] = array[window]
    return tile


def _copy_out(tile, array, offsets, combine=lambda old, new: new):
    tile = np.atleast_1d(tile)
    inside, window = _overlap(array, offsets, tile.shape)
    if inside.start < inside.stop:
        array[window] = combine(array[window], tile[inside])


#: The part of the kernel language that the programs use.
NUMPY = types.SimpleNamespace(
    float16=np.float16,
    float32=np.float32,
    global_tensor=lambda array, shape: array,
    range=lambda bound, unroll_factor: range(bound),
    copy_in=_copy_in,
    copy_out=_copy_out,
    copy=lambda tile, location: tile,
    atomic_max=lambda *where: _copy_out(*where, combine=np.maximum),
    maximum=np.maximum,
    minimum=np.minimum,
    relu=lambda tile: np.maximum(tile, 0),
    zeros_acc=lambda shape, dtype: np.zeros(shape, dtype).view(Tile),
    matmul_acc=lambda acc, left, right: np.add(acc, left @ right, out=acc),
)
