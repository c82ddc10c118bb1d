"""Python's own objects: what a kernel changes in them at run time, and what it has read of them."""

import collections
import dataclasses
import functools
import itertools
import json
import operator
import os
import random
import textwrap
import types

import numpy as np
import pytest
import tilewright as tw
from e2e.python.cases import Case, check, f32, i32
from e2e.python.sources import define, underlined

LIBRARIES = {"json": json, "operator": operator, "random": random}


class Counter:
    made = 0

    def __init__(self):
        self.n = 0

    def bump(self):
        self.n += 1

    @classmethod
    def make(cls):
        cls.made += 1

    @property
    def following(self):
        self.n += 1
        return self.n

    @functools.cached_property
    def cached(self):
        return 3


class Slotted:
    __slots__ = ("n",)

    def __init__(self):
        self.n = 0


@dataclasses.dataclass
class Running:
    best: object
    total: object = 0

    def add(self, tile):
        self.best = tw.maximum(self.best, tile)
        self.total += tile


def closure():
    count = 0

    def bump():
        nonlocal count
        count += 1

    return bump


CALLS = 0


def bump_global():
    global CALLS
    CALLS += 1


def ones():
    yield from [1, 1, 2]


@tw.jit
def counts(n):
    counter, table = Counter(), collections.OrderedDict(k=0)
    for i in range(n):
        counter.bump()
        table.update(k=table["k"] + counter.following)
        if i & 1:
            counter.n += 10
        fresh = {1}
        fresh.add(next(iter([2])))
    return counter.n * 1000 + table["k"]


@tw.jit
def running(x, n):
    state = Running(x)
    for i in range(n):
        state.add(x * i)
    return state.best + state.total


def test_the_attributes_of_the_kernels_own_objects_are_carried(target):
    x = f32([1, -2, 3])
    check(
        [
            *(Case(f"counts({n})", counts, [i32(n)], i32(counts.fn(n))) for n in (0, 5)),
            Case("tiles", running, [x, i32(4)], f32([3, 0, 9]) + 6 * x),
        ]
    )


# What stands before the loop, the statement in it, and a part of the message.
CHANGES = [
    ("", "OUTSIDE.bump()", "from outside the kernel"),
    ("", "ARGUMENT.bump()", "from outside the kernel"),
    ("", "OUTSIDE.following", "from outside the kernel"),
    ("", "TABLE['k'] += 1", "from outside the kernel"),
    ("", "bump_global()", "the global 'CALLS'"),
    ("", "Counter.make()", "the class Counter"),
    ("", "random.random()", "a Python Random"),
    ("", "np.random.rand()", "a Python RandomState"),
    ("", "next(COUNT)", "advance an iterator"),
    ("x = np.random.default_rng(0)", "x.normal()", "a Python Generator"),
    ("x = Slotted()", "x.n += 1", "a Python Slotted"),
    ("x = Counter()", "x.other = 1", "added or removed"),
    ("x = {}", "x[0] = 1", "added or removed"),
    ("x = collections.defaultdict(int)", "x[0]", "added or removed"),
    ("x = {1}", "x.add(2)", "a Python set"),
    ("x = collections.deque([1, 2])", "x.rotate()", "a Python deque"),
    ("x = np.zeros(2)", "x[0] += 1", "a Python ndarray"),
    ("x = closure()", "x()", "a closure's variable"),
    ("x = iter([1, 2])", "next(x)", "advance an iterator"),
    ("x = ones()", "sum(x)", "advance an iterator"),
    ("x = (k for k in [1, 2])", "[*x]", "advance an iterator"),
    ("x = zip([1], [2])", "a, b = x", "advance an iterator"),
    ("a = [0]; x = a if n else [1]", "x[0] += 1", "may have another name"),
]


@pytest.mark.parametrize("header", ["for i in range(n):", "if n:", "while n > 9:"])
@pytest.mark.parametrize(("before", "statement", "words"), CHANGES, ids=[row[1] for row in CHANGES])
def test_a_change_that_cannot_be_carried_is_refused_at_its_line(header, before, statement, words):
    names = (
        globals()
        | LIBRARIES
        | {"OUTSIDE": Counter(), "TABLE": {"k": 0}, "COUNT": itertools.count()}
    )
    source = "@tw.jit\ndef kernel(n, ARGUMENT: tw.ConstExpr):\n"
    kernel = define(f"{source}    {before}\n    {header}\n        {statement}\n", **names)
    with pytest.raises(tw.CompileError, match=words) as caught:
        kernel[1](5, Counter())
    assert underlined(str(caught.value)) == [statement]


def value_of(kernel, *args):
    out = np.zeros(1, f32)
    kernel[1](out, *args)
    return out[0]


def storing(expression, **names):
    source = f"""
        @tw.jit
        def kernel(out, ARGUMENT: tw.ConstExpr = None):
            tw.static_print("traced")
            for i in range(1):
                tw.copy_out({expression}, tw.global_tensor(out, [1]), [i])
    """
    return define(textwrap.dedent(source), **globals() | LIBRARIES | names)


def test_reading_is_no_change():
    assert (
        value_of(storing("OUTSIDE.cached + random.Random(1).randint(2, 2)", OUTSIDE=Counter())) == 5
    )


@dataclasses.dataclass
class Inner:
    scale: int = 1


class Config:
    def __init__(self):
        self.inner, self.items, self.array = Inner(), [[1]], np.ones(2)
        self._hidden, self.slotted, self.unread = {"scale": 1}, Slotted(), 0
        self.slotted.n = 1

    def set(self, value):
        self.inner.scale = self.items[0][0] = self.array[1] = self.slotted.n = value
        self._hidden["scale"] = value

    def __getitem__(self, key):
        return self._hidden[key]

    def __rmul__(self, number):
        return number * self["scale"]

    def __iter__(self):
        yield self["scale"]

    def __format__(self, spec):
        return "x" * self["scale"]

    def __getattr__(self, name):
        if name != "dynamic":
            raise AttributeError(name)
        return self["scale"]


def by_name(owner, name):
    return getattr(owner, name)


@tw.jit
def inlined(config):
    inner = config.inner
    return inner.scale


READS = [
    "C['scale']",
    "getattr(C.inner, 'scale')",
    "getattr(C.inner, 'scale', 0)",
    "dataclasses.asdict(C.inner)['scale']",
    "by_name(C.inner, 'sc' + 'ale')",
    "operator.attrgetter('inner.scale')(C)",
    "C.inner.__dict__['scale']",
    "C.items[0][0]",
    "sum(C.items[0])",
    "json.loads(json.dumps(C.items))[0][0]",
    "C.array[1]",
    "C.array.sum() - 1",
    "by_name(C.slotted, 'n')",
    "1 * C",
    "[*C][0]",
    "len(f'{C}')",
    "C.dynamic",
    "inlined(C)",
    "[c['scale'] for c in [C]][0]",
]


@pytest.mark.parametrize("is_argument", [False, True])
@pytest.mark.parametrize("read", READS)
def test_a_launch_sees_the_new_value_however_it_was_read(read, is_argument, capsys):
    config = Config()
    kernel = storing(read.replace("C", "ARGUMENT") if is_argument else read, C=config)
    assert [value_of(kernel, config) for _ in range(2)] == [1, 1]
    assert capsys.readouterr().out == "traced\n"
    config.set(3)
    assert value_of(kernel, config) == 3


def test_a_change_to_what_was_not_read_costs_nothing(capsys):
    config = Config()
    kernel = storing("inlined(C) + C['scale']", C=config)
    for config.unread in range(3):
        assert value_of(kernel) == 2
    assert capsys.readouterr().out == "traced\n"


SETTINGS = types.ModuleType("settings")


def from_a_file():
    with open(os.environ["SCALE_FILE"]) as file:
        return int(file.read())


def from_an_import():
    from os import environ

    return int(environ["SCALE"])


@pytest.mark.parametrize(
    "read",
    [
        "int(os.environ['SCALE'])",
        "int(os.getenv('SCALE'))",
        "from_a_file()",
        "from_an_import()",
        "by_name(SETTINGS, 'scale')",
        "float(LARGE.max())",
    ],
)
def test_a_launch_sees_the_world_as_it_is_now(read, monkeypatch, tmp_path):
    large = np.zeros(1 << 16)
    kernel = storing(read, LARGE=large)
    monkeypatch.setenv("SCALE_FILE", str(tmp_path / "scale"))
    for scale in (1, 1, 3):
        monkeypatch.setenv("SCALE", str(scale))
        (tmp_path / "scale").write_text(str(scale))
        SETTINGS.scale = large[7] = scale
        assert value_of(kernel) == scale
