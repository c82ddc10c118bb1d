"""The table of cases, and how a batch of them is run."""

import importlib
import itertools
import pkgutil
import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass

import ml_dtypes
import numpy as np
from e2e.ops.kernel import Kernel
from support.kernels import DTYPES, Failed, run

INTS = ["i8", "i16", "i32", "i64"]
FLOATS = ["f16", "bf16", "f32"]
ALL = INTS + FLOATS

# A tile's shape, and that of the data in it. The ragged tile has unaligned rows, and overhangs
# its tensor on both axes.
LAYOUTS = {"aligned": ((2, 128), (2, 128)), "ragged": ((5, 37), (4, 35))}

CASES_PER_KERNEL = 48


def special_values(dtype):
    if dtype in INTS:
        info = np.iinfo(DTYPES[dtype])
        return [0, 1, -1, 2, info.min, info.max, info.min + 1, info.max - 1]
    info = ml_dtypes.finfo(DTYPES[dtype])
    return [0.0, -0.0, np.inf, -np.inf, np.nan, 1.0, -1.0, float(info.max), float(info.tiny)]


def wide(array):
    return array.astype(np.float64)


@dataclass(frozen=True)
class Case:
    build: Callable
    settings: dict

    @property
    def name(self):
        return " ".join([self.build.__name__, *map(str, self.settings.values())])


@dataclass(frozen=True)
class Batch:
    """Cases that share a kernel."""

    name: str
    cases: list
    blocks: int
    rewritten: bool


_groups = {}


def cases(blocks=1, rewritten=False, where=lambda **_: True, **axes):
    """Makes a case of the function for each combination of the axes' values that `where` accepts.

    `rewritten` marks cases that the optional passes have work in.
    """

    def register(build):
        group = _groups.setdefault((build.__module__.split(".")[-1], blocks, rewritten), [])
        for values in itertools.product(*axes.values()):
            settings = dict(zip(axes, values, strict=True))
            if where(**settings):
                group.append(Case(build, settings))
        return build

    return register


def batches():
    package = importlib.import_module("e2e.ops.cases")
    for module in pkgutil.iter_modules(package.__path__):
        importlib.import_module(f"e2e.ops.cases.{module.name}")
    found, numbers = [], {}
    for (topic, blocks, rewritten), group in _groups.items():
        for start in range(0, len(group), CASES_PER_KERNEL):
            number = next(numbers.setdefault(topic, itertools.count()))
            part = group[start : start + CASES_PER_KERNEL]
            found.append(Batch(f"{topic}{number}", part, blocks, rewritten))
    return found


def assemble(chosen):
    """The kernel of these cases, and for each case its lines and its outputs."""
    kernel, parts = Kernel(), []
    for case in chosen:
        kernel.rng = np.random.default_rng(zlib.crc32(case.name.encode()))
        first_line, first_output = len(kernel.lines), len(kernel.outputs)
        with np.errstate(all="ignore"):
            case.build(kernel, **case.settings)
        outputs = kernel.outputs[first_output:]
        assert outputs, f"{case.name} checks nothing"
        parts.append((range(first_line + 2, len(kernel.lines) + 2), outputs))
    return kernel, parts


def failures(chosen, **options):
    """Runs the cases in one kernel, and says what went wrong in each that failed."""
    if not chosen:
        return {}
    kernel, parts = assemble(chosen)
    try:
        run(kernel.text(), *kernel.arguments, **options)
    except Failed as error:
        if len(chosen) == 1:
            return {chosen[0].name: str(error)}
        # Blame the case at the error's line and go on without it, or else halve.
        line = re.search(r"<stdin>:(\d+):\d+: error", str(error))
        for case, (lines, _) in zip(chosen, parts, strict=True):
            if line and int(line[1]) in lines:
                others = [other for other in chosen if other is not case]
                return {case.name: str(error)} | failures(others, **options)
        half = len(chosen) // 2
        found = failures(chosen[:half], **options) | failures(chosen[half:], **options)
        return found or {"the cases together": str(error)}
    return {
        case.name: problem
        for case, (_, outputs) in zip(chosen, parts, strict=True)
        for output in outputs
        if (problem := output.mismatch())
    }
