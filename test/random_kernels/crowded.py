"""Kernels whose tiles have one shape and whose windows meet in three arrays.

Nearly every access then depends on another, and tiles live long. That strains synchronisation, the
memory plan and, where the tiles are too large for UB, slicing.
"""

import math
from dataclasses import replace

from random_kernels import cube_steps, memory_steps, vector_steps
from random_kernels.builder import Builder
from random_kernels.program import FLOATS


class Crowded(Builder):
    carried_counts = (1, 2, 3)
    # The widest tiles leave no room for a second slot.
    dtype_choices = ("i32", "i16", "f32")
    shapes = ((8,), (50,), (64,), (1000,), (4096,), (5000,), (3, 40), (16, 64))
    # How many tiles fit along an array's first axis, and how windows stray from that grid.
    length, shifts = 6, (0, 0, 0, 0, 5, -3, 1, -1)

    def __init__(self, seed, attempt):
        super().__init__(seed, attempt)
        self.dtypes, self.only_shape = [self.choice(self.dtype_choices)], self.choice(self.shapes)
        sizes = [self.length * self.only_shape[0] + 3, *self.only_shape[1:]]
        # One NaN would soon fill every tile, so floats start small, though they do not stay so.
        start = "small" if self.dtypes[0] in FLOATS else "any"
        self.shared = [
            replace(self.new_view(self.dtypes[0], sizes, start), contents="any") for _ in range(3)
        ]

    def shape(self, rank=None):
        return self.only_shape

    def view_for(self, dtype, shape, contents=None):
        return self.choice(self.shared)

    def window(self, view, shape):
        step = self.only_shape[0]
        row = self.number(
            self.between(0, min(2, self.length - 1)) * step + self.choice(self.shifts)
        )
        for counter in self.counters:
            if self.chance(0.6):
                moved = self.same(
                    "arith.muli", counter, self.constant(self.choice([step, step, 4]))
                )
                row = self.same("arith.addi", moved, row)
        return [row, *(self.number(self.choice(self.shifts)) for _ in view.sizes[1:])]


class Large(Crowded):
    """A tile takes from half of UB to more than all of it."""

    max_depth, carried_counts, marked_share = 2, (0, 1, 2), 0.5
    dtype_choices, shapes = ("i32", "i32", "f32"), ((120, 200), (137, 160), (256, 256), (95, 225))
    length = 2


class CrowdedCube(Crowded):
    """Its tiles are the factors of products, whose results go back to their arrays."""

    dtype_choices, shapes = ("f16",), ((16, 16), (32, 32), (64, 64))
    shifts = (0, 0, 0, 0, 0, 5)

    def __init__(self, seed, attempt):
        super().__init__(seed, attempt)
        self.total = self.emit("asctile.accumulator", self.tile_type("f32", self.shape(), "L0C"))

    def finish(self):
        super().observe(self.total)
        return super().finish()

    def is_in_ub(self, tile):
        return False

    def tile(self):
        return self.tile_of(self.tile_type("f16", self.shape(), self.choice(["L1", "L1", "L0A"])))

    def tile_of(self, type_):
        known = [tile for tile in self.tiles if self.type(tile) == type_]
        if known and self.chance(0.6):
            return self.recent(known)
        return self.load(type_.dtype, type_.shape, place=type_.place)

    def factor(self, place, tile=None):
        if tile is None and self.chance(0.3):
            return self.load("f16", self.shape(), place=place)
        if tile is None:
            source = self.choice(["L1", "L0A"]) if place == "L0A" else "L1"
            tile = self.tile_of(self.tile_type("f16", self.shape(), source))
        return tile if self.type(tile).place == place else cube_steps.moved(self, tile, place)

    def observe(self, tile):
        """A factor can only be seen through a product."""
        self.emit(
            "asctile.matmul_acc", None, self.total, self.factor("L0A", tile), self.factor("L0B")
        )


def add_product(b):
    b.observe(b.tile())


def store_product(b):
    product = b.emit("asctile.matmul", b.type(b.total), b.factor("L0A"), b.factor("L0B"))
    narrow = b.emit("asctile.cast", b.like(product, dtype="f16"), product, mode="rint")
    b.store(narrow, b.choice(b.shared[1:]))


def read_sum(b):
    Builder.observe(b, b.total)


def atomic(b):
    """Each block has its own part of an array, so the order of the updates is known."""
    tile, view = b.tile(), b.choice(b.shared)
    if view.dtype not in FLOATS:
        offsets, kind = b.window(view, b.shape()), b.choice(["Add", "Max"])
        b.emit("asctile.atomic_rmw", None, tile, view.value, *offsets, kind=kind)


def choose(b):
    x = b.tile()
    mask, y = vector_steps.condition(b, x), b.tile()
    # A reduction leaves tiles of another shape.
    return b.emit("asctile.select", b.type(x), mask, x, y if b.type(y) == b.type(x) else x)


def spread_line(b):
    """Reduces a tile to a row or a column, or takes a row. Stores that, or spreads it again."""
    x, axis, kind = b.tile(), b.between(0, 1), b.choice(["sum", "max", None])
    rows, columns = b.shape()
    if kind:
        type_ = b.like(x, shape=(rows, 1) if axis else (1, columns))
        x = vector_steps.reducible(b, x, kind)
        line = b.emit("asctile.reduce", type_, x, kind=kind, dims=[axis])
    else:
        type_, starts = b.like(x, shape=(1, columns)), [b.between(0, rows - 1), 0]
        line = b.emit("asctile.slice", type_, x, starts=starts, steps=[1, 1])
    if b.chance(0.3):
        return b.store(line, b.choice(b.shared))
    return b.emit("asctile.broadcast", b.type(x), line)


def reshaped_back(b):
    type_ = b.tile_type(b.dtypes[0], b.shape())
    if b.chance(0.5):
        other = vector_steps.transposed(b, b.tile())
    else:
        flat = replace(type_, shape=(math.prod(type_.shape),))
        other = b.emit("asctile.arange", flat, b.constant(-5, type_.dtype))
    return b.emit("asctile.reshape", type_, other)


VECTOR = {
    vector_steps.load: 3,
    vector_steps.plain_binary: 8,
    vector_steps.reduce_all: 1,
    vector_steps.masked: 1,
    memory_steps.store: 9,
    memory_steps.update: 4,
    memory_steps.scalar_access: 2,
    atomic: 2,
    choose: 2,
}
LARGE = {
    vector_steps.load: 3,
    vector_steps.plain_binary: 10,
    vector_steps.cumsum: 1,
    memory_steps.store: 5,
    atomic: 1,
    spread_line: 5,
    reshaped_back: 2,
}
CUBE = {add_product: 12, store_product: 8, read_sum: 4}
