"""The state of a program being generated, and ways to get a value of a wanted type."""

import contextlib
import math
import random
from dataclasses import dataclass, replace

from random_kernels.program import (
    FLOATS,
    NUMBERS,
    SMALL,
    UNSIGNED,
    Array,
    Node,
    Program,
    Region,
    Type,
)

I32 = Type("i32")
WIDTHS = [1, 2, 3, 5, 7, 8, 13, 16, 17, 31, 32, 33, 37, 64, 65, 100, 128, 130]
# Each block owns a multiple of this many elements of an array, so none shares a cache line.
ARENA = 128


@dataclass(frozen=True)
class View:
    value: int
    dtype: str
    sizes: tuple
    contents: str


class Builder:
    max_depth = 3
    # How many tiles a loop or branch may carry, and the share of loops marked to be sliced.
    carried_counts, marked_share = (0, 1, 1, 2), 0

    def __init__(self, seed, attempt):
        self.random = random.Random(f"{seed}.{attempt}")
        self.program = Program(seed, [], [], {}, Region([], [], []))
        self.program.blocks = self.choice([1, 1, 1, 2, 3])
        self.place = self.choice(["UB", "auto"])
        # A few dtypes make values meet more often than all seven would.
        self.dtypes = [*self.random.sample(NUMBERS, 2), self.choice(["f16", "f32", "f32"])]
        self.prologue, self.nodes = [], self.program.body.nodes
        self.tiles, self.scalars, self.counters, self.views, self.pointers = [], [], [], [], []
        self.small, self.depth = set(), 0
        # The steps to draw from, and those that give a carried tile its next value.
        self.weights, self.updates = {}, []
        with self.at_start():
            self.block = self.emit("ascendc.get_block_idx", I32)

    def finish(self):
        self.program.body.nodes[:0] = self.prologue
        return self.program

    def choice(self, options):
        return self.random.choice(list(options))

    def chance(self, probability):
        return self.random.random() < probability

    def between(self, low, high):
        return self.random.randint(low, high)

    def recent(self, values):
        """One of `values`, most likely a late one, so that chains grow long."""
        return values[-1 - int(self.random.expovariate(0.4)) % len(values)]

    def type(self, value):
        return self.program.types[value]

    def is_in_ub(self, tile):
        return self.type(tile).place == self.place

    def keep(self, values):
        """Offers tiles and scalars to later steps."""
        for value in values:
            (self.tiles if self.type(value).shape else self.scalars).append(value)

    def fresh(self, type_):
        self.program.types.append(type_)
        return len(self.program.types) - 1

    def emit(self, op, type_, *operands, **attributes):
        """Adds an op with one result, or with none if `type_` is None."""
        results = [self.fresh(type_)] if type_ else []
        self.nodes.append(Node(op, results, list(operands), attributes))
        return results[0] if results else None

    def same(self, op, first, *operands, **attributes):
        return self.emit(op, self.type(first), first, *operands, **attributes)

    def like(self, value, **changes):
        return replace(self.type(value), **changes)

    def tile_type(self, dtype, shape, place=None):
        is_chosen = place and self.place != "auto"
        return Type(dtype, tuple(shape), place if is_chosen else self.place)

    @contextlib.contextmanager
    def at_start(self):
        outer, self.nodes = self.nodes, self.prologue
        yield
        self.nodes = outer

    @contextlib.contextmanager
    def region(self, types=()):
        """Emits into a new region, whose values are forgotten at its end."""
        region = Region([self.fresh(type_) for type_ in types], [], [])
        saved = self.nodes, self.tiles[:], self.scalars[:], self.counters[:]
        self.nodes = region.nodes
        self.depth += 1
        yield region
        self.depth -= 1
        self.nodes, self.tiles, self.scalars, self.counters = saved

    def nest(self, op, types, operands, regions, **attributes):
        results = [self.fresh(type_) for type_ in types]
        self.nodes.append(Node(op, results, list(operands), attributes, regions))
        return results

    def parameter(self, type_, given):
        value = self.fresh(type_)
        self.program.body.parameters.append(value)
        self.program.arguments[value] = given
        return value

    def constant(self, number, dtype="i32"):
        return self.emit("arith.constant", Type(dtype), value=number)

    def number(self, number, dtype="i32"):
        """A constant, or a value that only the launch knows."""
        number = int(number) % 2 ** int(dtype[2:]) if dtype in UNSIGNED else number
        if self.chance(0.5) and (dtype not in UNSIGNED or self.program.is_python):
            return self.constant(number, dtype)
        return self.parameter(Type(dtype), number)

    def scalar(self, dtype):
        known = [value for value in self.scalars if self.type(value).dtype == dtype]
        if known and self.chance(0.6):
            return self.recent(known)
        return self.number(
            self.choice([0, 1, -1, 2, 3, -5] + [0.5, -2.25] * (dtype in FLOATS)), dtype
        )

    def index(self, low, high, stride=1):
        """An i32 that starts between the bounds, and often moves with a loop."""
        start = self.number(self.between(low, high))
        if not self.counters or self.chance(0.3):
            return start
        counter = self.recent(self.counters)
        if self.chance(0.2):
            counter = self.same(
                self.choice(["arith.divsi", "arith.remsi"]), counter, self.number(2)
            )
        step = self.choice([stride, stride, max(stride - 1, 1), 1, -1])
        return self.same("arith.addi", self.same("arith.muli", counter, self.constant(step)), start)

    def maybe_wide(self, index):
        return self.emit("arith.extsi", Type("i64"), index) if self.chance(0.1) else index

    def shape(self, rank=None):
        rank = rank or self.choice([1, 1, 2, 2, 2, 2, 3, 4])
        outer = [
            self.choice([1, 2, 3, 5, 8, 16, 17] if rank == 2 else [1, 2, 3])
            for _ in range(rank - 1)
        ]
        return (*outer, self.choice(w for w in WIDTHS if w * math.prod(outer) <= 640))

    def pointer(self, dtype, size, contents, is_private):
        """A pointer to at least `size` elements for each block, and the index of its array."""
        arrays, blocks = self.program.arrays, self.program.blocks
        known = [
            (pointer, index)
            for pointer, index in self.pointers
            if (arrays[index].dtype, arrays[index].contents) == (dtype, contents)
            and arrays[index].size >= size * blocks
        ]
        if known and not is_private and self.chance(0.6):
            pointer, index = self.choice(known)
            if self.chance(0.5):
                return pointer, index
        else:
            index = len(arrays)
            arrays.append(Array(dtype, (size // ARENA + 1) * ARENA * blocks, contents))
        pointer = self.parameter(Type(dtype, place="pointer"), index)
        if not is_private:
            self.pointers.append((pointer, index))
        return pointer, index

    def new_view(
        self,
        dtype,
        sizes,
        contents="any",
        is_private=False,
        is_common=False,
        static=0,
        may_skip=True,
    ):
        """A private view has its own array. A common one is the same for every block."""
        order, strides, span = list(range(len(sizes))), [0] * len(sizes), 1
        lacks_rows = math.prod(sizes) < 5000 and self.chance(0.08)
        if lacks_rows:
            order.append(order.pop(self.between(0, len(sizes) - 1)))
            span = self.choice([1, 1, 2, 3] if may_skip else [1] * 4)
        is_strided = lacks_rows or (len(sizes) > 1 and self.chance(0.15))
        for axis in reversed(order):
            strides[axis] = span
            span = max(span * sizes[axis], 1) + is_strided * self.between(0, 9)
        base = self.between(1, 40) if self.chance(0.2) else 0
        size = base + span
        pointer, index = self.pointer(dtype, size, contents, is_private or is_common)
        is_dynamic = [
            d < len(sizes) - static and (not n or self.chance(0.6)) for d, n in enumerate(sizes)
        ]
        with self.at_start():
            operands = [
                self.maybe_wide(self.number(n)) for n, d in zip(sizes, is_dynamic, strict=True) if d
            ]
            if self.program.blocks > 1 and not is_common:
                arena = self.constant(self.program.arrays[index].size // self.program.blocks)
                start = self.same("arith.muli", self.block, arena)
                operands.append(self.same("arith.addi", start, self.constant(base)))
            elif base or is_strided:
                operands.append(self.number(base))
            given = strides if lacks_rows else strides[:-1] * is_strided
            operands += [self.constant(1) if n == 1 else self.number(n) for n in given]
            shape = tuple(-1 if d else n for n, d in zip(sizes, is_dynamic, strict=True))
            value = self.emit("asctile.tensor", Type(dtype, shape, "global"), pointer, *operands)
        view = View(value, dtype, tuple(sizes), contents)
        if not is_private and not is_common:
            self.views.append(view)
        return view

    def view_for(self, dtype, shape, contents=None):
        """A view that a tile of this shape may be moved to or from, often a ragged one."""
        known = [
            view
            for view in self.views
            if view.dtype == dtype
            and len(view.sizes) >= len(shape)
            and contents in (None, view.contents)
        ]
        if known and self.chance(0.65):
            return self.recent(known)
        sizes = [
            max(n * self.choice([1, 1, 2, 3]) + self.choice([0, 0, -1, 1, 3]), 1) for n in shape
        ]
        if len(sizes) < 4 and self.chance(0.2):
            sizes.insert(0, self.between(1, 4))
        if self.chance(0.02):
            sizes[0] = 0
        return self.new_view(dtype, sizes, contents or self.choice(["any", "any", "small"]))

    def window(self, view, shape):
        """Offsets, which may overhang on either side."""
        extents = [1] * (len(view.sizes) - len(shape)) + list(shape)
        offsets = []
        for axis, (size, extent) in enumerate(zip(view.sizes, extents, strict=True)):
            high = max(size - extent, 0) + self.chance(0.3) * (extent // 2)
            if axis and self.chance(0.6):
                offsets.append(self.number(self.choice([0, 0, high])))
            else:
                offsets.append(self.maybe_wide(self.index(-3 * self.chance(0.1), high, extent)))
        return offsets

    def real_shape(self, shape):
        if self.chance(0.75):
            return []
        return [self.number(self.between(n // 2, n)) for n in shape]

    def steps(self, shape):
        """The attribute of a window that takes every nth element, now and then."""
        if math.prod(shape) > 5000 or self.chance(0.9):
            return {}
        return {"steps": [self.choice([1, 1, 2, 2, 3]) for _ in shape]}

    def load(self, dtype, shape, contents=None, place=None):
        view, type_ = self.view_for(dtype, shape, contents), self.tile_type(dtype, shape, place)
        pad = self.constant(0, dtype) if place else self.number(self.between(-SMALL, SMALL), dtype)
        operands = [view.value, *self.window(view, shape), pad, *self.real_shape(shape)]
        tile = self.emit("asctile.load", type_, *operands, pad=True, **self.steps(shape))
        if view.contents == "small":
            self.small.add(tile)
        return tile

    def store(self, tile, view):
        shape = self.type(tile).shape
        operands = [tile, view.value, *self.window(view, shape), *self.real_shape(shape)]
        self.emit("asctile.store", None, *operands, **self.steps(shape))

    def observe(self, tile, contents="any"):
        """Stores all of a tile where nothing overwrites it; in a loop, a row for each turn."""
        type_ = self.type(tile)
        rows = [4] if self.counters and len(type_.shape) < 4 else []
        view = self.new_view(type_.dtype, rows + list(type_.shape), contents, is_private=True)
        offsets = [self.constant(0)] * len(type_.shape)
        if rows:
            turn = self.same("arith.andi", self.counters[-1], self.constant(3))
            offsets.insert(0, turn)
        self.emit("asctile.store", None, tile, view.value, *offsets)

    def splat(self, type_, scalar):
        return self.emit(self.choice(["asctile.splat", "tensor.splat"]), type_, scalar)

    def full(self, type_, number):
        if self.chance(0.5):
            return self.emit("arith.constant", type_, value=number)
        return self.splat(type_, self.number(number, type_.dtype))

    def with_number(self, name, tile, number):
        return self.same(f"asctile.{name}", tile, self.number(number, self.type(tile).dtype))

    def tile(self, accepts=lambda _: True, dtypes=None, rank=None):
        """A known tile of an accepted type, or a new one of these dtypes and rank."""
        known = [
            tile
            for tile in self.tiles
            if self.type(tile).dtype in (dtypes or NUMBERS)
            and rank in (None, len(self.type(tile).shape))
            and accepts(self.type(tile))
        ]
        if known and self.chance(0.9):
            return self.recent(known)
        usual = [dtype for dtype in self.dtypes if dtype in (dtypes or NUMBERS)]
        return self.load(self.choice(usual or dtypes), self.shape(rank))

    def tile_of(self, type_):
        known = [tile for tile in self.tiles if self.type(tile) == type_]
        if known and self.chance(0.6):
            return self.choice(known)
        if self.chance(0.25):
            return self.splat(type_, self.scalar(type_.dtype))
        return self.load(type_.dtype, type_.shape)

    def clamp(self, tile, limit):
        """The tile without NaN, and within ±`limit`."""
        if tile in self.small:
            return tile
        if self.type(tile).dtype in FLOATS:
            is_number = self.emit("asctile.cmp", self.like(tile, dtype="i1"), tile, tile, mode="EQ")
            one = self.full(self.type(tile), 1)
            tile = self.emit("asctile.select", self.type(tile), is_number, tile, one)
        return self.with_number("mins", self.with_number("maxs", tile, -limit), limit)

    def tame(self, tile):
        """A small tile that depends on this one."""
        if tile in self.small:
            return tile
        if self.type(tile).dtype in FLOATS:
            tile = self.same("math.floor", self.clamp(tile, SMALL))
        else:
            tile = self.with_number(
                "subs", self.same("arith.andi", tile, self.full(self.type(tile), 7)), 3
            )
        self.small.add(tile)
        return tile
