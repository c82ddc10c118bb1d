"""A kernel as data, which can be printed as tile IR or Python, interpreted, shrunk and stored."""

import json
from dataclasses import asdict, dataclass, field

from support import kernels

DTYPES = kernels.DTYPES
INTS = ["i8", "i16", "i32", "i64"]
FLOATS = ["f16", "bf16", "f32"]
NUMBERS = INTS + FLOATS
# The storage dtypes.
UNSIGNED = ["ui8", "ui16", "ui32", "ui64"]
FLOAT8 = ["f8E4M3FN", "f8E5M2"]

# The largest magnitude of a "small" value: a whole number whose sums are exact in any order.
SMALL = 4


@dataclass(frozen=True)
class Type:
    """`place` is "scalar", "pointer", "global" or a tile's location. A dynamic size is -1."""

    dtype: str
    shape: tuple = ()
    place: str = "scalar"

    def __str__(self):
        if self.place == "scalar":
            return self.dtype
        if self.place == "pointer":
            return f"memref<*x{self.dtype}, 22>"
        sizes = "x".join("?" if size < 0 else str(size) for size in self.shape)
        encoding = "global" if self.place == "global" else f"local<{self.place}>"
        return f"tensor<{sizes}x{self.dtype}, #asctile.{encoding}>"


@dataclass
class Region:
    parameters: list
    nodes: list
    results: list


@dataclass
class Node:
    """One op. Values are named by numbers, and typed by `Program.types`."""

    op: str
    results: list
    operands: list
    attributes: dict = field(default_factory=dict)
    regions: list = field(default_factory=list)


@dataclass
class Array:
    """`contents` is "any", "small", or "approximate" for the output of an inexact op."""

    dtype: str
    size: int
    contents: str


@dataclass
class Program:
    """`arguments` gives each parameter of `body` its number, or the index of its array."""

    seed: int
    types: list
    arrays: list
    arguments: dict
    body: Region
    blocks: int = 1
    options: dict = field(default_factory=dict)
    is_python: bool = False


def regions_of(region):
    """`region` and every region inside it."""
    yield region
    for node in region.nodes:
        for inner in node.regions:
            yield from regions_of(inner)


def nodes_of(region):
    return [node for inner in regions_of(region) for node in inner.nodes]


def to_json(program):
    """One line of JSON, without the types and arrays that shrinking left unused."""
    used = {value for region in regions_of(program.body) for value in region.parameters}
    used |= {value for node in nodes_of(program.body) for value in node.results}
    stored = asdict(program)
    stored["types"] = {value: list(stored["types"][value].values()) for value in sorted(used)}
    stored["arguments"] = {value: program.arguments[value] for value in program.body.parameters}
    pointers = [value for value in used if program.types[value].place == "pointer"]
    indices = sorted({program.arguments[value] for value in pointers})
    stored["arrays"] = {index: stored["arrays"][index] for index in indices}
    return json.dumps(stored, separators=(",", ":"))


def from_json(text):
    def region(stored):
        nodes = [
            Node(**node | {"regions": [region(inner) for inner in node["regions"]]})
            for node in stored["nodes"]
        ]
        return Region(stored["parameters"], nodes, stored["results"])

    def spread(table, build):
        size = max(map(int, table), default=-1) + 1
        return [build(table[str(key)]) if str(key) in table else None for key in range(size)]

    stored = json.loads(text)
    stored["types"] = spread(stored["types"], lambda t: Type(t[0], tuple(t[1]), t[2]))
    stored["arrays"] = spread(stored["arrays"], lambda array: Array(**array))
    stored["arguments"] = {int(value): given for value, given in stored["arguments"].items()}
    return Program(**stored | {"body": region(stored["body"])})
