"""Prints a program as tile IR."""

import numpy as np
from e2e.ops.kernel import literal

from random_kernels.program import DTYPES

VECTOR_LOOP = "hivm.loop_core_type = #hivm.tcore_type<VECTOR>"
# {v} is the operands, {t} their types and {T} the results' types; the rest are attributes.
SAME_TYPE = "{op} {v} : {t[0]}"
CONVERTS = "{op} {v} : {t[0]} to {T}"
FORMATS = {
    "ascendc.get_block_idx": "{op} : i32",
    "ascendc.get_block_num": "{op} : i32",
    "arith.extsi": CONVERTS,
    "arith.trunci": CONVERTS,
    "arith.bitcast": CONVERTS,
    "arith.cmpi": "{op} {predicate}, {v} : {t[0]}",
    "arith.cmpf": "{op} {predicate}, {v} : {t[0]}",
    "arith.select": "{op} {v} : {t[0]}, {T}",
    "tensor.splat": "{op} {v} : {T}",
    "tensor.concat": "{op} dim({axis}) {v} : ({t}) -> {T}",
    "asctile.splat": "{op} {v} : {T}",
    "asctile.arange": "{op} {v} : {T}",
    "asctile.cmp": "{op} {mode} {v} : {t[0]}",
    "asctile.cmps": "{op} {mode} {v} : {t[0]}",
    "asctile.select": "{op} {v} : {T}",
    "asctile.cast": "{op} <{mode}> {v} : {t} to {T}",
    "asctile.reshape": CONVERTS,
    "asctile.broadcast": CONVERTS,
    "asctile.transpose": "{op} {v}, {dims} : {t} to {T}",
    "asctile.slice": "{op} {v} {starts} {steps} : {t} to {T}",
    "asctile.concat": "{op} {v} {{axis = {axis} : i32}} : {t} -> {T}",
    "asctile.reindex": "{op} {v} : {t}, {T}",
    "asctile.atomic_update": "{op} {by}{v[0]}, {v[1]}[{v[2]}]{expected} : {t[1]}",
    "asctile.reduce": "{op} <{kind}> {v} {{dims = {dims}}} : {t}, {T}",
    "asctile.reduce_as_1d": "{op} <{kind}> {v} : {t}, {T}",
    "asctile.cumsum": "{op} {v}, {axis} : {T}",
    "asctile.sort": "{op} {descending}{v}, {axis} : {t} to {T}",
    "asctile.philox": "{op} {word} counter({v[0]}, {v[1]}, {v[2]}, {v[3]}) key({v[4]}, {v[5]}) "
    "{{rounds = {rounds} : i32}} : {t} -> {T}",
    "asctile.softmax": "{op} {v[0]}{count} : {T}",
    "asctile.rms_norm": "{op} {v[0]}, {v[1]}, {v[2]}{count} : {t[0]}, {t[1]}, {t[2]}",
    "asctile.layer_norm": "{op} {v[0]}, {v[1]}, {v[2]}, {v[3]}{count} "
    ": {t[0]}, {t[1]}, {t[2]}, {T[1]}, {T[2]}",
    "asctile.matmul": "{op} {v} {flags} : {t} -> {T}",
    "asctile.matmul_acc": "{op} {v} {flags} : {t}",
}


class Items(list):
    """A list that formats with commas."""

    def __format__(self, _):
        return ", ".join(map(str, self))


class Speller:
    def __init__(self, program):
        self.types = program.types
        self.lines = []

    def names(self, values):
        return Items(f"%{value}" for value in values)

    def types_of(self, values):
        return Items(self.types[value] for value in values)

    def indices(self, values):
        return ", ".join(f"%{v}" + " : i64" * (self.types[v].dtype == "i64") for v in values)

    def constant(self, node):
        type_ = self.types[node.results[0]]
        values = np.array(node.attributes["value"], DTYPES.get(type_.dtype, bool))
        text = literal(values)
        return f"arith.constant {f'dense<{text}>' if type_.shape else text} : {type_}"

    def view(self, node):
        pointer, *rest = node.operands
        type_ = self.types[node.results[0]]
        count = type_.shape.count(-1)
        text = f"asctile.tensor %{pointer}({self.indices(rest[:count])})"
        if rest[count:]:
            text += f" offset({self.indices(rest[count : count + 1])})"
        if rest[count + 1 :]:
            text += f" strides({self.indices(rest[count + 1 :])})"
        return f"{text} : {self.types[pointer]}, {type_}"

    def patches(self, node):
        source, *offsets, pad = node.operands
        lists = "counts {0} window {window} strides {strides} dilations {dilations}".format(
            node.attributes["shape"][:-1], **node.attributes
        )
        types = self.types_of([source, *node.results])
        return f"{node.op} %{source}[{self.indices(offsets)}], %{pad} {lists} : {types:}"

    def access(self, node):
        """Operands are the data if it is written, the tensor, offsets, a pad, a real shape."""
        operands, name = list(node.operands), node.op.removeprefix("asctile.")
        data = None if node.results else operands.pop(0)
        source = operands.pop(0)
        rank = len(self.types[source].shape)
        text, rest = f"%{source}[{self.indices(operands[:rank])}]", operands[rank:]
        if node.attributes.get("pad"):
            text += f", %{rest.pop(0)}"
        if rest:
            text += f", ({self.indices(rest)})"
        if steps := node.attributes.get("steps"):
            text += f" {{asctile.steps = array<i64: {str(steps)[1:-1]}>}}"
        if data is not None:
            kind = f"<{node.attributes['kind']}> " if name == "atomic_rmw" else ""
            return f"{node.op} {kind}%{data}, {text} : {self.types_of([data, source]):}"
        types = [source] if name == "get_value" else [source, *node.results]
        return f"{node.op} {text} : {self.types_of(types):}"

    def indexed(self, node):
        source, offset, rows, count, last = node.operands
        head = f"{node.op} %{source}[%{offset}], %{rows}, "
        if node.results:
            head += f"%{count}, 0, %{last}"
        else:
            head += f"%{last}, %{count}, 0"
        types = self.types_of([source, rows, *(node.results or [last])])
        return f"{head} {{checkBounds}} : {types:}"

    def elements(self, node):
        """The first operand is the pad of a load, or the tile of a store."""
        first, source, start, indices, *mask = node.operands
        text = f"%{source}[{self.indices([start])}], %{indices}"
        text += "".join(f" mask(%{lanes} : {self.types[lanes]})" for lanes in mask)
        if node.results:
            types = self.types_of([source, indices, *node.results])
            return f"{node.op} {text} pad(%{first}) : {types:}"
        kind = f"atomic <{kind}> " if (kind := node.attributes["kind"]) else ""
        return f"{node.op} {kind}%{first}, {text} : {self.types_of([first, source, indices]):}"

    def plain(self, node):
        if node.op == "arith.constant":
            return self.constant(node)
        if node.op == "asctile.tensor":
            return self.view(node)
        name = node.op.removeprefix("asctile.")
        if name in ("load", "store", "copy", "get_value", "set_value", "atomic_rmw"):
            return self.access(node)
        if name == "load_patches":
            return self.patches(node)
        if name in ("gather", "scatter"):
            return self.indexed(node)
        if name.endswith("_elements"):
            return self.elements(node)
        if name == "accumulator":
            types = self.types_of(node.results + node.operands)
            return f"{node.op} {self.names(node.operands):} : {types:}"
        fields = dict(node.attributes)
        fields["dims"] = f"[{', '.join(f'{d} : i32' for d in fields.get('dims', []))}]"
        fields["count"] = f" count(%{node.operands[-1]})" if fields.get("count") else ""
        fields["descending"] = "descending " if fields.get("descending") else ""
        fields["by"] = f"by <{fields['kind']}> " if fields.get("kind") else ""
        fields["expected"] = "".join(f" if %{value}" for value in node.operands[3:])
        fields["flags"] = "{hf32}" if fields.get("hf32") else ""
        values, types = self.names(node.operands), self.types_of(node.operands)
        return FORMATS.get(node.op, SAME_TYPE).format(
            op=node.op, v=values, t=types, T=self.types_of(node.results), **fields
        )

    def region(self, region, terminator, depth):
        for node in region.nodes:
            self.node(node, depth)
        results = region.results
        if terminator == "scf.condition":
            terminator, results = f"scf.condition(%{results[0]})", results[1:]
        if results:
            terminator += f" {self.names(results):} : {self.types_of(results):}"
        self.lines.append("  " * depth + terminator)

    def node(self, node, depth):
        def line(text):
            self.lines.append("  " * depth + text)

        def bound(parameters, values):
            return ", ".join(f"%{a} = %{b}" for a, b in zip(parameters, values, strict=True))

        head = f"{self.names(node.results):} = " if node.results else ""
        if not node.regions:
            line(head + self.plain(node))
            return
        head += node.op
        v, first, types = self.names(node.operands), node.regions[0], self.types_of(node.results)
        if node.op == "scf.for":
            head += f" %{first.parameters[0]} = {v[0]} to {v[1]} step {v[2]}"
            if types:
                head += f" iter_args({bound(first.parameters[1:], node.operands[3:])})"
                head += f" -> ({types:})"
            line(f"{head} : {self.types[node.operands[0]]} {{")
            self.region(first, "scf.yield", depth + 1)
            unroll = node.attributes.get("unroll")
            marks = Items([f"asctile.unroll_factor = {unroll} : index"] if unroll else [])
            marks += [VECTOR_LOOP] * node.attributes.get("is_marked", False)
            line(f"}} {{{marks:}}}" if marks else "}")
            return
        if node.op == "scf.if":
            line(f"{head} {v[0]} -> ({types:}) {{")
            self.region(first, "scf.yield", depth + 1)
            line("} else {")
        elif node.op == "scf.while":
            line(f"{head} ({bound(first.parameters, node.operands)}) : ({types:}) -> ({types:}) {{")
            self.region(first, "scf.condition", depth + 1)
            line("} do {")
            line(f"^body({self.signature(node.regions[1])}):")
        else:
            head += f" {v:} : {self.types[node.operands[-1]]}"
            line(f"{head} -> {types:} {{" if types else f"{head} {{")
        is_mask = node.op.startswith("asctile")
        self.region(node.regions[-1], "asctile.yield" if is_mask else "scf.yield", depth + 1)
        line("}")

    def signature(self, region):
        return ", ".join(f"%{value}: {self.types[value]}" for value in region.parameters)


def to_ir(program):
    speller = Speller(program)
    speller.region(program.body, "return", 1)
    head = f"func.func @random_kernel({speller.signature(program.body)}) {{"
    return "\n".join([head, *speller.lines, "}", ""])
