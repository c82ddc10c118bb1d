"""Random nests of loops, branches, jumps and closures, against plain Python."""

import os
import random

import numpy as np
import pytest
import tilewright as tw
from e2e.python.sources import define

COUNT = int(os.environ.get("CONTROL_SEEDS", 4))
INPUTS = 12


class Writer:
    """`a` and `b` are numbers, `c` is a list, and `p` and `q` move between two arrays."""

    def __init__(self, seed):
        self.random, self.names = random.Random(seed), 0

    def number(self, known):
        pick = self.random.choice
        return pick([*known, *known, "a", "b", "c[0]", "read(p)", str(self.random.randrange(7))])

    def test(self, known):
        simple = f"({self.number(known)} + {self.number(known)}) % {self.random.choice('235')}"
        joint = self.random.choice(["", "", "and", "or"])
        return f"{simple} {joint} {self.test(known)}" if joint else simple

    def block(self, known, depth, in_loop):
        lines = []
        for _ in range(self.random.randint(1, 3)):
            lines += self.statement(known, depth, in_loop)
        if depth < 3 and self.random.random() < 0.3:
            jumps = [f"return {self.number(known)}", *["break", "continue"] * (2 * in_loop)]
            lines.append(self.random.choice(jumps))
        return [f"    {line}" for line in lines]

    def statement(self, known, depth, in_loop):
        kinds = ["assign"] * 2 + ["swap"] + ["if", "if", "for", "while", "def"] * (depth > 0)
        kind = self.random.choice(kinds)
        self.names += 1
        name, target = f"v{self.names}", self.random.choice(["a", "b", "c[0]"])
        if kind == "assign":
            return [f"{target} = ({target} * 3 + {self.number(known)}) % 1009"]
        if kind == "swap":
            return [self.random.choice(["p, q = q, p", "p, q = q, p", "p = q"])]
        if kind == "def":
            body = self.block([*known, "x"], depth - 1, False)
            lines = [f"def {name}(x={self.number(known)}):", "    nonlocal a, b, p, q", *body]
            lines += ["    return x + a", f"{target} = {name}() % 1009"]
            return [*lines, "for _ in range(n % 3):", f"    b = {name}(b) % 1009"]
        if kind == "if":
            lines = [f"if {self.test(known)}:", *self.block(known, depth - 1, in_loop)]
        elif kind == "for":
            items = self.random.choice(["range(n % 4)", "range(3, 0, -1)", "[1, 4]"])
            lines = [f"for {name} in {items}:", *self.block([*known, name], depth - 1, True)]
        else:
            lines = [f"{name} = 0", f"while {name} < n % 4:", f"    {name} += 1"]
            lines += self.block([*known, name], depth - 1, True)
        if self.random.random() < 0.4:
            lines += ["else:", *self.block(known, depth - 1, in_loop)]
        return lines

    def source(self):
        body = "\n".join(self.block(["n"], 3, False))
        return f"def kernel(n, p, q):\n    a, b, c = 0, n, [1]\n{body}\n    return a + b + c[0]\n"


@tw.jit
def run(x, y, out, FUNCTION: tw.ConstExpr):
    for n in range(INPUTS):
        tw.copy_out(FUNCTION(n, x, y), tw.global_tensor(out), [n])


@pytest.mark.parametrize("seed", range(COUNT))
def test_control_agrees_with_python(target, seed):
    source = Writer(seed).source()
    plain = define(source, read=lambda p: int(p[0]))
    jitted = tw.jit(define(source, read=lambda p: tw.copy_in(tw.global_tensor(p), [0])))
    x, y, out = np.int32([5]), np.int32([8]), np.zeros(INPUTS, np.int32)
    run[1](x, y, out, jitted)
    assert out.tolist() == [plain(n, x, y) for n in range(INPUTS)], source
