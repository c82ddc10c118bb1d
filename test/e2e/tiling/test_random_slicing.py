"""Random kernels give the same values before and after they are sliced.

A tile takes from a third of UB to more than all of it, and integers make every order of a sum
exact. Loads and stores share their arrays, so a slicing that reorders them shows.
TILEWRIGHT_SEEDS=FIRST:LAST runs other seeds.
"""

import os
import random
import subprocess

import numpy as np
from support.kernels import run
from support.tools import CHIPS, OPT

SEEDS = range(*map(int, os.environ.get("TILEWRIGHT_SEEDS", "0:15").split(":")))
TARGETS = ["cpu", *CHIPS]
SIDE = 480
GLOBAL = f"tensor<{SIDE}x{SIDE}xi32, #asctile.global>"


def tile(shape):
    return f"tensor<{'x'.join(map(str, shape))}xi32, #asctile.local<UB>>"


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines, self.count, self.depth = [], 0, 0
        self.shape = self.random.choice([(120, 200), (137, 120), (256, 256), (95, 225)])
        self.tiles, self.indices = [], []

    def name(self):
        self.count += 1
        return f"%v{self.count}"

    def emit(self, text):
        name = self.name()
        self.lines.append(f"{name} = {text}")
        return name

    def constant(self, value):
        return self.emit(f"arith.constant {value} : i32")

    def window(self, arrays):
        offsets = [
            self.random.choice(self.indices)
            if self.indices and self.random.random() < 0.3
            else self.constant(self.random.choice([0, 0, 0, -3, 5, 240, 400]))
            for _ in range(2)
        ]
        return f"%g{self.random.choice(arrays)}[{', '.join(offsets)}]"

    def real_shape(self):
        if self.random.random() < 0.7:
            return ""
        return f", ({', '.join(self.constant(self.random.randint(0, n)) for n in self.shape)})"

    def pick(self):
        return self.random.choice(self.tiles[-3:] if self.random.random() < 0.7 else self.tiles)

    def load(self):
        window, pad = self.window([0, 0, 0, 1, 2]), self.constant(7)
        return self.emit(
            f"asctile.load {window}, {pad}{self.real_shape()} : {GLOBAL}, {tile(self.shape)}"
        )

    def store(self):
        types = f"{tile(self.shape)}, {GLOBAL}"
        window = self.window([1, 2, 3, 3])
        if self.random.random() < 0.2:
            self.lines.append(f"asctile.atomic_rmw <Add> {self.pick()}, {window} : {types}")
        else:
            self.lines.append(f"asctile.store {self.pick()}, {window}{self.real_shape()} : {types}")

    def binary(self):
        op = self.random.choice(["addi", "subi", "muli", "maxsi"])
        return self.emit(f"arith.{op} {self.pick()}, {self.pick()} : {tile(self.shape)}")

    def fill(self):
        return self.emit(f"arith.constant dense<3> : {tile(self.shape)}")

    def reduce(self):
        dim, kind = self.random.randrange(2), self.random.choice(["sum", "max"])
        whole, kept = tile(self.shape), tile([1 if d == dim else self.shape[d] for d in range(2)])
        line = self.emit(
            f"asctile.reduce <{kind}> {self.pick()} {{dims = [{dim} : i32]}} : {whole}, {kept}"
        )
        if self.random.random() < 0.5:
            self.lines.append(f"asctile.store {line}, {self.window([3])} : {kept}, {GLOBAL}")
            return self.pick()
        return self.emit(f"asctile.broadcast {line} : {kept} to {whole}")

    def rearrange(self):
        whole, other = tile(self.shape), tile(self.shape[::-1])
        choice = self.random.randrange(4)
        if choice == 3:
            row, start = tile([1, self.shape[1]]), self.random.randrange(self.shape[0])
            line = self.emit(f"asctile.slice {self.pick()} [{start}, 0] [1, 1] : {whole} to {row}")
            return self.emit(f"asctile.broadcast {line} : {row} to {whole}")
        if choice == 0:
            return self.emit(f"asctile.cumsum {self.pick()}, {self.random.randrange(2)} : {whole}")
        if choice == 1:
            turned = self.emit(
                f"asctile.transpose {self.pick()}, [1 : i32, 0 : i32] : {whole} to {other}"
            )
            return self.emit(f"asctile.reshape {turned} : {other} to {whole}")
        flat = tile([self.shape[0] * self.shape[1]])
        ramp = self.emit(f"asctile.arange {self.constant(-5)} : {flat}")
        return self.emit(f"asctile.reshape {ramp} : {flat} to {whole}")

    def region(self, carried, results):
        outer = self.tiles
        self.tiles, self.depth = outer + carried, self.depth + 1
        self.statements(self.random.randint(1, 4))
        if results:
            yielded = ", ".join(self.pick() for _ in range(results))
            self.lines.append(f"scf.yield {yielded} : {', '.join([tile(self.shape)] * results)}")
        self.tiles, self.depth = outer, self.depth - 1

    def loop(self):
        index, result, first, second = (self.name() for _ in range(4))
        step = self.random.choice([4, 240])
        bounds = [self.constant(value) for value in (0, step * self.random.randint(0, 2), step)]
        self.lines.append(
            f"{result}:2 = scf.for {index} = {bounds[0]} to {bounds[1]} step {bounds[2]} "
            f"iter_args({first} = {self.pick()}, {second} = {self.pick()}) "
            f"-> ({tile(self.shape)}, {tile(self.shape)}) : i32 {{"
        )
        self.indices.append(index)
        self.region([first, second], 2)
        self.indices.pop()
        self.lines.append("} {hivm.loop_core_type = #hivm.tcore_type<VECTOR>}")
        self.tiles.append(f"{result}#0")
        return f"{result}#1"

    def branch(self):
        test = self.emit(f"arith.cmpi eq, %flag, {self.constant(self.random.randrange(2))} : i32")
        result = self.emit(f"scf.if {test} -> {tile(self.shape)} {{")
        self.region([], 1)
        self.lines.append("} else {")
        self.region([], 1)
        self.lines.append("}")
        return result

    def statements(self, count):
        kinds = [self.load, self.store, self.fill, self.reduce, self.rearrange, *[self.binary] * 3]
        for _ in range(count):
            nested = [self.loop, self.loop, self.branch] if self.depth < 2 else []
            if made := self.random.choice(kinds + nested)():
                self.tiles.append(made)

    def module(self):
        for array in range(4):
            self.lines.append(
                f"%g{array} = asctile.tensor %p{array}() : memref<*xi32, 22>, {GLOBAL}"
            )
        self.tiles.append(self.load())
        self.statements(self.random.randint(2, 6))
        self.store()
        pointers = ", ".join(f"%p{n}: memref<*xi32, 22> {{asctile.noalias}}" for n in range(4))
        body = "\n".join(self.lines)
        return f"func.func @random({pointers}, %flag: i32) {{\n{body}\nreturn\n}}"


def results_of(ir, target="cpu"):
    arrays = list(np.random.default_rng(0).integers(-9, 9, (4, SIDE, SIDE), np.int32))
    run(ir, *arrays, 1, target=target)
    return np.stack(arrays)


def test_slicing_keeps_every_value():
    sliced = 0
    for seed in SEEDS:
        ir, expected = Generator(seed).module(), None
        for flag in ("-asctile-fit-tiles", "-tile-cube-vector-loop=tile-mix-vector-loop=3"):
            done = subprocess.run([OPT, "-cse", flag], input=ir, text=True, capture_output=True)
            if done.returncode == 1 and "UB overflow" in done.stderr:
                continue
            assert done.returncode == 0, f"seed {seed}, {flag}: {done.stderr}"
            if "sub_tile" in done.stdout:
                sliced += 1
                expected = results_of(ir) if expected is None else expected
                # Only fitting promises that the result fits a chip.
                target = TARGETS[seed % len(TARGETS)] if "fit" in flag else "cpu"
                got = results_of(done.stdout, target)
                assert np.array_equal(got, expected), f"seed {seed}, {flag}"
    assert sliced >= len(SEEDS) // 2
