"""Random programs on ZA tiles of mixed widths give the values that they mean.

Each statement is written twice: as IR, and as a function on NumPy arrays.
"""

import itertools
import os
import random

import numpy as np
import pytest
from support.kernels import run

ELEMENTS = {1: "i8", 2: "i16", 4: "f32", 8: "i64", 16: "i128"}
DTYPES = {1: np.int8, 2: np.int16, 4: np.float32, 8: np.int64, 16: np.dtype("V16")}
INPUTS = 4
PROGRAMS_IN_A_KERNEL = 8
SEEDS = range(int(os.environ.get("TILEWRIGHT_ALLOCATOR_SEEDS", "5")))


def tile_type(width):
    return f"vector<[{16 // width}]x[{16 // width}]x{ELEMENTS[width]}>"


def row_type(width):
    return f"vector<[{16 // width}]x{ELEMENTS[width]}>"


def memory_type(width):
    return f"memref<?x?x?x{ELEMENTS[width]}>"


class Program:
    """A scope is a list of (name, width); a state maps names and memories to arrays."""

    def __init__(self, rng):
        self.rng, self.lines, self.outputs = rng, [], 0
        self.names = (f"%v{i}" for i in itertools.count())

    def write(self, seed_widths):
        self.widths = seed_widths
        return self.block([], depth=0, length=self.rng.randint(6, 14), stores_all=True)

    def block(self, scope, depth, length, stores_all=False):
        steps = [self.statement(scope, depth) for _ in range(length)]
        if stores_all:
            steps += [self.store([tile]) for tile in scope if self.rng.random() < 0.6]

        def execute(state):
            for step in steps:
                step(state)

        return execute

    def statement(self, scope, depth):
        kinds = [self.load, self.zero]
        if any(width < 16 for _, width in scope):
            kinds += [self.update] * 5
        if scope:
            kinds += [self.store, self.transpose]
        if scope and depth < 2:
            kinds += [lambda s: self.loop(s, depth), lambda s: self.branch(s, depth)]
        return self.rng.choice(kinds)(scope)

    def define(self, scope, width, text, compute):
        name = next(self.names)
        self.lines.append(f"{name} = {text}")
        scope.append((name, width))
        return lambda state: state.__setitem__(name, compute(state))

    def pick(self, scope, width):
        return self.rng.choice([name for name, other in scope if other == width])

    def load(self, scope):
        width, slot = self.rng.choice(self.widths), self.rng.randrange(INPUTS)
        text = f"vector.load %in{width}[%c{slot}, %c0, %c0] : {memory_type(width)}, "
        return self.define(scope, width, text + tile_type(width), lambda s: s["in", width][slot])

    def zero(self, scope):
        width = self.rng.choice(self.widths)
        text = f"arm_sme.zero : {tile_type(width)}"
        return self.define(scope, width, text, lambda s: np.zeros_like(s["in", width][0]))

    def transpose(self, scope):
        name, width = self.rng.choice(scope)
        text = f"vector.transpose {name}, [1, 0] : {tile_type(width)} to {tile_type(width)}"
        return self.define(scope, width, text, lambda s: s[name].T)

    def update(self, scope):
        """An op that works in place, whether or not its tile is needed later."""
        name, width = self.rng.choice([tile for tile in scope if tile[1] < 16])
        other, row = self.pick(scope, width), next(self.names)
        tile, vector = tile_type(width), row_type(width)
        if width == 4 and self.rng.random() < 0.7:
            self.lines.append(
                f"{row} = vector.load %in4[%c1, %c0, %c0] : {memory_type(4)}, {vector}"
            )
            text = f"vector.outerproduct {row}, {row}, {name} : {vector}, {vector}"
            return self.define(
                scope, 4, text, lambda s: s[name] + np.outer(s["in", 4][1, 0], s["in", 4][1, 0])
            )
        if width in (2, 8) and self.rng.random() < 0.3:
            text = f"arith.addi {name}, {other} : {tile}"
            return self.define(scope, width, text, lambda s: s[name] + s[other])

        def replace_row(state):
            result = state[name].copy()
            result[0] = state[other][1]
            return result

        self.lines.append(f"{row} = vector.extract {other}[1] : {vector} from {tile}")
        text = f"vector.insert {row}, {name}[0] : {vector} into {tile}"
        return self.define(scope, width, text, replace_row)

    def store(self, scope):
        name, width = self.rng.choice(scope)
        slot, index = self.outputs, next(self.names)
        self.outputs += 1
        self.lines.append(f"{index} = arith.constant {slot} : index")
        self.lines.append(
            f"vector.store {name}, %out{width}[{index}, %c0, %c0]"
            f" : {memory_type(width)}, {tile_type(width)}"
        )
        return lambda state: state["out", width].__setitem__(slot, state[name])

    def region(self, scope, depth, widths, counter=""):
        inner = list(scope)
        body = self.block(inner, depth + 1, self.rng.randint(0, 4))
        yielded = [self.pick(inner[::-1][: len(widths) + 3] + scope, width) for width in widths]
        types = ", ".join(map(tile_type, widths)) + (counter and ", index")
        self.lines.append(f"scf.yield {', '.join(yielded)}{counter} : {types}")

        def execute(state):
            body(state)
            return [state[name] for name in yielded]

        return execute

    def loop(self, scope, depth):
        initial = self.rng.choices(scope, k=self.rng.randint(1, 4))
        widths, trips = [width for _, width in initial], self.rng.randrange(4)
        carried, results = ([next(self.names) for _ in initial] for _ in range(2))
        pairs = ", ".join(f"{new} = {old}" for new, (old, _) in zip(carried, initial, strict=True))
        types, i = ", ".join(map(tile_type, widths)), next(self.names)
        counter = ""
        if self.rng.random() < 0.7:
            self.lines.append(
                f"{', '.join(results)} = scf.for {i} = %c0 to %n{trips} step %c1"
                f" iter_args({pairs}) -> ({types}) {{"
            )
        else:
            arguments = ", ".join(
                f"{n}: {tile_type(w)}" for n, w in zip(carried, widths, strict=True)
            )
            counter = f", {i}_next"
            self.lines.append(f"""
                {", ".join(results)}, {i}_end = scf.while ({pairs}, {i} = %c0)
                    : ({types}, index) -> ({types}, index) {{
                  {i}_more = arith.cmpi slt, {i}, %n{trips} : index
                  scf.condition({i}_more) {", ".join(carried)}, {i} : {types}, index
                }} do {{
                ^bb0({arguments}, {i}: index):
                  {i}_next = arith.addi {i}, %c1 : index""")
        body = self.region(scope + list(zip(carried, widths, strict=True)), depth, widths, counter)
        self.lines.append("}")
        scope += zip(results, widths, strict=True)

        def execute(state):
            values = [state[name] for name, _ in initial]
            for _ in range(trips):
                state.update(zip(carried, values, strict=True))
                values = body(state)
            state.update(zip(results, values, strict=True))

        return execute

    def branch(self, scope, depth):
        widths = [width for _, width in self.rng.choices(scope, k=self.rng.randint(1, 3))]
        results, is_taken = [next(self.names) for _ in widths], self.rng.random() < 0.5
        types = ", ".join(map(tile_type, widths))
        self.lines.append(f"{', '.join(results)} = scf.if %is{is_taken} -> ({types}) {{")
        then = self.region(scope, depth, widths)
        self.lines.append("} else {")
        otherwise = self.region(scope, depth, widths)
        self.lines.append("}")
        scope += zip(results, widths, strict=True)
        taken = then if is_taken else otherwise
        return lambda state: state.update(zip(results, taken(state), strict=True))


# Trip counts and conditions come from an argument, so that nothing folds.
PARAMETERS = ", ".join(f"%{way}_bytes{w}: memref<?xi8>" for way in ("in", "out") for w in ELEMENTS)
PROLOGUE = [
    *(f"%c{i} = arith.constant {i} : index" for i in range(4)),
    *(f"%n{i} = arith.muli %one, %c{i} : index" for i in range(4)),
    "%isTrue = arith.cmpi eq, %one, %c1 : index",
    "%isFalse = arith.cmpi ne, %one, %c1 : index",
    "%vscale = vector.vscale",
    *(
        f"""%lanes{w} = arith.constant {16 // w} : index
        %side{w} = arith.muli %vscale, %lanes{w} : index
        %in{w} = memref.view %in_bytes{w}[%c0][%slots, %side{w}, %side{w}]
            : memref<?xi8> to {memory_type(w)}
        %out{w} = memref.view %out_bytes{w}[%c0][%slots, %side{w}, %side{w}]
            : memref<?xi8> to {memory_type(w)}"""
        for w in ELEMENTS
    ),
]


@pytest.mark.parametrize("seed", SEEDS)
def test_random_programs(seed):
    rng = random.Random(seed)
    program, functions, programs = Program(rng), [], []
    signature = f"({PARAMETERS}, %slots: index, %one: index)"
    for index in range(PROGRAMS_IN_A_KERNEL):
        program.lines = []
        widths = rng.choice([[4], [2, 4, 8], [4, 8, 16], [8, 16], [1, 2, 4, 8, 16]])
        programs.append(program.write(widths))
        lines = [f"func.func private @program{index}{signature} {{", *PROLOGUE, *program.lines]
        functions += [*lines, "return", "}"]
    names, types = zip(*(p.split(": ") for p in signature[1:-1].split(", ")), strict=True)
    calls = [
        f"func.call @program{index}({', '.join(names)}) : ({', '.join(types)}) -> ()"
        for index in range(PROGRAMS_IN_A_KERNEL)
    ]
    ir = "\n".join([*functions, f"func.func @kernel{signature} {{", *calls, "return", "}"])

    bits, data = rng.choice([128, 256, 512]), np.random.default_rng(seed)
    slots, state = max(program.outputs, INPUTS), {}
    for width, dtype in DTYPES.items():
        shape = (slots, bits // 8 // width, bits // 8 // width)
        noise = data.integers(-128, 128, (*shape, width), np.int8).view(dtype)[..., 0]
        state["in", width] = data.integers(1, 5, shape).astype(dtype) if width == 4 else noise
        state["out", width] = np.zeros(shape, dtype)
    arrays = {key: np.frombuffer(array.tobytes(), np.int8).copy() for key, array in state.items()}
    arguments = [arrays[way, width] for way in ("in", "out") for width in ELEMENTS]
    run(ir, *arguments, slots, 1, target="sme", sme_vector_bits=bits)

    for execute in programs:
        execute(state)
    for width in ELEMENTS:
        assert arrays["out", width].tobytes() == state["out", width].tobytes(), f"width {width}"
