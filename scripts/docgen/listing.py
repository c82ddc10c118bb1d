"""Prints IR for a reader: with short type aliases, and without locations."""

import itertools
import re
import textwrap

#: The long types, and what an alias of each is called.
LONG_TYPES = {
    "tile": r"tensor<\w+, #asctile\.local<(\w+)[^>]*>>",
    "tensor": r"tensor<[\w?]+, #asctile\.global>",
    "pointer": r"memref<\*x\w+, 22>",
    "buffer": r"!ascendc\.local_tensor<[^>]+>",
    "global": r"!ascendc\.global_tensor<\w+>",
}
ALIAS = re.compile(r"^(!\w+) = (.+)\n", re.M)
LOCATION = re.compile(r"loc = #loc\d*, |^#loc\d* =.*\n", re.M)
#: It is for the report, and says no more than the allocations do.
MEMORY_MAP = re.compile(r"(?<=ascendc\.memory_map = )\[.*\]")


def without_module(ir: str) -> str:
    found = re.search(r"^module .*\n((?:.*\n)*)\}$", ir, re.M)
    return textwrap.dedent(found[1]) if found else ir


def parameters_of(ir: str) -> list[str]:
    """The names of the first function's parameters."""
    signature = re.search(r"func\.func .*?(?:\{\n|\{ return)", ir, re.S)
    return re.findall(r"(%\w+):", signature[0]) if signature else []


def with_parameter_names(ir: str, names: list[str]) -> str:
    """Gives the first function's parameters back the names that MLIR drops."""
    printed = parameters_of(ir)
    if not names or len(printed) < len(names):
        return ir
    taken = set(re.findall(r"%\w+", ir))
    renamed = {old: new for old, new in zip(printed, names, strict=False) if new not in taken}

    def rename(function: re.Match[str]) -> str:
        return re.sub(r"%\w+", lambda name: renamed.get(name[0], name[0]), function[0])

    return re.sub(r"^func\.func .*?^\}", rename, ir, count=1, flags=re.S | re.M)


class Listings:
    """A series of listings. Each defines the aliases that it is the first to use."""

    def __init__(self, source: str = "") -> None:
        """The aliases that `source` defines keep their names."""
        self._types: dict[str, str] = dict(ALIAS.findall(source))
        self._defined: set[str] = set()

    def show(self, ir: str) -> str:
        ir = MEMORY_MAP.sub("[...]", LOCATION.sub("", ALIAS.sub("", ir)))
        for kind, pattern in LONG_TYPES.items():
            for found in re.finditer(pattern, ir):
                self._name(found[0], "_".join([*found.groups(), kind]).lower())
        for alias, spelling in self._types.items():
            ir = ir.replace(spelling, alias)
        new = [
            alias
            for alias in self._types
            if alias not in self._defined and re.search(rf"{alias}(?![\w.])", ir)
        ]
        self._defined.update(new)
        definitions = "".join(f"{alias} = {self._types[alias]}\n" for alias in new)
        return f"{definitions}\n{ir.strip()}".strip()

    def _name(self, spelling: str, stem: str) -> None:
        if spelling not in self._types.values():
            aliases = (f"!{stem}{number if number > 1 else ''}" for number in itertools.count(1))
            self._types[next(alias for alias in aliases if alias not in self._types)] = spelling
