"""The element-wise ops of tile IR, and their meanings, as the compiler's own table has them."""

import math
import re
from dataclasses import dataclass

import numpy as np

from support.tolerance import is_float
from support.tools import ROOT


def maximum(a, b):
    """As NumPy's, but +0 is above -0."""
    return np.where(a == b, np.where(np.signbit(a), b, a), np.maximum(a, b))


def minimum(a, b):
    return np.where(a == b, np.where(np.signbit(a), a, b), np.minimum(a, b))


def quotient(a, b):
    """Integers round toward zero."""
    return a / b if is_float(a.dtype) else (a - np.fmod(a, b)) // b


def round_away(x):
    whole = np.trunc(x)
    return np.where(np.abs(x - whole) >= 0.5, whole + np.sign(x), whole)


def fma(x, y, z):
    """Of operands that f32 holds. Rounded to odd, so that it can be rounded again."""
    product = x.astype(np.float64) * y
    total = np.asarray(product + z)
    part = total - product
    lost = (product - (total - part)) + (z - part)
    is_even_and_inexact = (total.view(np.int64) & 1 == 0) & (np.abs(lost) > 0)
    return np.where(is_even_and_inexact, np.nextafter(total, np.copysign(np.inf, lost)), total)


NAMES = vars(np) | {
    "ceildiv": lambda a, b: a // b + (a % b != 0),
    "erf": np.vectorize(math.erf),
    "fma": fma,
    "maximum": maximum,
    "minimum": minimum,
    "quotient": quotient,
    "round_away": round_away,
    "u": lambda x: x.view(f"u{x.itemsize}"),
}


@dataclass(frozen=True)
class Op:
    name: str
    elements: str
    accuracy: str
    meaning: str

    def __str__(self):
        return self.name

    @property
    def operands(self):
        """Their names, in order: `x`, `y` and `z` are tiles, and `s` is a scalar."""
        return "".join(sorted(set(re.findall(r"\b[xyzs]\b", self.meaning)), key="xyzs".index))

    def takes(self, dtype):
        takes_floats = self.elements in ("Floats", "Tested")
        return self.elements == "Numbers" or takes_floats == (dtype[0] != "i")

    def __call__(self, *operands):
        """The meaning, in the operands' own dtype."""
        return eval(self.meaning, NAMES, dict(zip(self.operands, operands, strict=True)))


OPS = {
    row[0]: Op(*row)
    for row in re.findall(
        r'^ELEMENTWISE\("(.+?)", +(\w+), +(\w+), +"(.+)"\)',
        (ROOT / "lib/Dialect/AscTile/Elementwise.def").read_text(),
        re.M,
    )
}


def by_mnemonic(dialect, keep):
    """The ops of a dialect that `keep` accepts, by their names within it."""
    return {
        name.removeprefix(f"{dialect}."): op
        for name, op in OPS.items()
        if name.startswith(f"{dialect}.") and keep(op)
    }
