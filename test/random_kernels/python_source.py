"""Prints a program as a Python kernel, and runs that source with NumPy in place of the compiler.

What a node means here is what its source means, so a spelling has only to keep the node's type.
"""

import types

import numpy as np
from e2e.ops.cases.functions import PREDICATES

from random_kernels import stand_in, stand_in_shapes
from random_kernels.program import DTYPES
from random_kernels.spelling import Items

DTYPE_NAMES = {name: f"tw.{dtype.name}" for name, dtype in DTYPES.items()} | {"i1": "tw.bool_"}
RELATIONS = {"lt": "<", "gt": ">", "eq": "==", "le": "<=", "ge": ">=", "ne": "!="}
WITHOUT_SIGN = "tw.bitcast(?(tw.bitcast({v[0]}, {u}), tw.bitcast({v[1]}, {u})), {dtype})"
# {v} is the operands, {dtype} and {shape} are the result's, and the rest are attributes.
SPELLINGS = {
    "addi addf adds": "{v[0]} + {v[1]}",
    "subi subf subs": "{v[0]} - {v[1]}",
    "muli mulf muls": "{v[0]} * {v[1]}",
    "divf divs": "tw.div({v})",
    "divsi": "{v[0]} // {v[1]}",
    "remsi": "{v[0]} % {v[1]}",
    "floordivsi": "tw.floor_divide({v})",
    "divui": WITHOUT_SIGN.replace("?", "tw.floor_divide"),
    "ceildivui": WITHOUT_SIGN.replace("?", "tw.ceildiv"),
    "remui": WITHOUT_SIGN.replace("?", "tw.remainder"),
    "shrui": WITHOUT_SIGN.replace("?", "tw.right_shift"),
    "maxui": WITHOUT_SIGN.replace("?", "tw.maximum"),
    "minui": WITHOUT_SIGN.replace("?", "tw.minimum"),
    "mului_extended": "{v[0]} * {v[1]}, " + WITHOUT_SIGN.replace("?", "tw.mulhi"),
    "remf": "tw.fmod({v})",
    "mulsi_extended": "{v[0]} * {v[1]}, tw.mulhi({v})",
    " ".join(["fma", "trunc", *PREDICATES]): "tw.{name}({v})",
    "roundeven": "tw.round({v})",
    "trunci": "tw.cast({v}, {dtype}, saturate=False)",
    "bitcast": "tw.bitcast({v}, {dtype})",
    "maxsi maximumf maxnumf maxs": "tw.maximum({v})",
    "minsi minimumf minnumf mins": "tw.minimum({v})",
    "andi": "{v[0]} & {v[1]}",
    "ori": "{v[0]} | {v[1]}",
    "xori": "{v[0]} ^ {v[1]}",
    "shli shls": "{v[0]} << {v[1]}",
    "shrsi shrs": "{v[0]} >> {v[1]}",
    "leaky_relu": "tw.where({v[0]} < 0, {v[0]} * {v[1]}, {v[0]})",
    "negf": "-{v}",
    "absf absi": "abs({v})",
    "bitwise_not": "~{v}",
    "floor round": "tw.floor({v})",
    "ceil": "tw.ceil({v})",
    "sqrt": "tw.sqrt({v})",
    "relu": "tw.relu({v})",
    "cmp cmps cmpi cmpf": "{v[0]} {relation} {v[1]}",
    "select": "tw.where({v})",
    "extsi": "tw.cast({v}, {dtype})",
    "cast": "tw.cast({v}, {dtype}, tw.RoundMode.{Mode})",
    "get_block_idx": "tw.block_idx()",
    "arange": "tw.cast(tw.arange({shape[0]}), {dtype}) + {v}",
    "splat": "tw.full({shape}, {v})",
    "reshape": "tw.reshape({v}, {shape})",
    "broadcast": "tw.broadcast_to({v}, {shape})",
    "transpose": "tw.transpose({v}, {dims})",
    "concat": "tw.concat({v}, axis={axis})",
    "cumsum": "tw.cast(tw.cumsum({v}, {axis}), {dtype})",
}
FORMATS = {name: text for names, text in SPELLINGS.items() for name in names.split()}
# For scans and reductions. Both are exactly associative, and neither is commutative.
COMBINES = """
def last_nonzero(a, b):
    return tw.where(b != 0, b, a)

def affine(a, b, c, d):
    return a * c, b * c + d
"""


def names(values):
    return Items(f"v{value}" for value in values)


class Writer:
    def __init__(self, program):
        self.types, self.lines, self.depth = program.types, [], 1
        self.loops, self.tests = [], {}

    def line(self, text):
        self.lines.append("    " * self.depth + text)

    def assign(self, targets, values):
        if targets:
            self.line(f"{names(targets):} = {names(values):}")

    def open_if(self, condition):
        self.line(f"if {self.tests.get(condition, f'v{condition}')}:")

    def view(self, node):
        base, *rest = names(node.operands)
        sizes = [rest.pop(0) if n < 0 else n for n in self.types[node.results[0]].shape]
        base += f" + {rest.pop(0)}" if rest else ""
        strides = f", [{Items([*rest, 1][: len(sizes)]):}]" if rest else ""
        return f"tw.global_tensor({base}, [{Items(sizes):}]{strides})"

    def access(self, node):
        is_load = bool(node.results)
        operands = names(node.operands)
        end = 2 - is_load + len(self.types[node.operands[1 - is_load]].shape)
        arguments, rest = Items(operands[: 2 - is_load]), operands[end:]
        arguments.append(f"[{Items(operands[2 - is_load : end]):}]")
        if node.op == "asctile.load":
            arguments.append(list(self.types[node.results[0]].shape))
        if node.attributes.get("pad"):
            arguments.append(f"pad_value={rest.pop(0)}")
        if steps := node.attributes.get("steps"):
            arguments.append(f"steps={steps}")
        arguments += [f"real_shape=[{Items(rest):}]"] * bool(rest)
        return f"tw.copy_{'in' if is_load else 'out'}({arguments:})"

    def expression(self, node):
        name, v, fields = node.op.split(".")[1], names(node.operands), node.attributes
        if name in ("load", "store", "get_value", "set_value"):
            return self.access(node)
        if name == "expression":
            return fields["text"].format(*v)
        type_ = self.types[node.results[0]]
        dtype, shape = DTYPE_NAMES[type_.dtype], list(type_.shape)
        if name == "test":
            self.tests[node.results[0]] = fields["text"].format(*v)
            return f"tw.cast({fields['text'].format(*v)}, {dtype})"
        if name == "load_patches":
            lists = "{shape}, {window}, stride={strides}, dilation={dilations}".format(**fields)
            return f"tw.copy_patches({v[0]}, [{Items(v[1:-1]):}], {lists}, pad_value={v[-1]})"
        if name == "tensor":
            return self.view(node)
        if name == "constant":
            scalar = f"tw.cast({fields['value']}, {dtype})"
            return f"tw.full({shape}, {scalar})" if shape else scalar
        if name == "copy":
            return f"tw.copy({v[0]}, [{Items(v[1:]):}], {shape})"
        if name == "slice":
            parts = zip(fields["starts"], fields["steps"], shape, strict=True)
            stops = [(start, start + step * n, step) for start, step, n in parts]
            return f"{v:}[{Items(f'{a}:{b if b >= 0 else None}:{c}' for a, b, c in stops):}]"
        if name.startswith("reduce"):
            arguments = Items([*v, *fields.get("dims", []), f"keep_dims={bool(shape)}"])
            text = f"tw.cast(tw.reduce_{fields['kind']}({arguments:}), {dtype})"
            return f"tw.reshape({text}, {shape})" if shape else text
        mode = fields.get("mode") or fields.get("predicate", "")
        relation = RELATIONS.get(mode[-2:].lower())
        fields = fields | {"u": dtype.replace("int", "uint")}
        return FORMATS[name].format(
            name=name, v=v, dtype=dtype, shape=shape, relation=relation, Mode=mode.title(), **fields
        )

    def jump(self, node):
        """Leaves early, after a change to a carried value, which must not be lost."""
        condition, value = node.operands
        word = node.attributes["word"] if self.loops else "return"
        self.open_if(condition)
        self.depth += 1
        if word != "return":
            loop = self.loops[-1]
            counter, *carried = loop.regions[0].parameters
            self.assign([p for p in carried if self.types[p] == self.types[value]][:1], [value])
            if loop.op == "scf.while":
                self.line(f"v{counter} += 1")
        self.line(word)
        self.depth -= 1

    def region(self, region, targets):
        self.depth += 1
        first = len(self.lines)
        for node in region.nodes:
            self.node(node)
        self.assign(targets, region.results)
        if len(self.lines) == first:
            self.line("pass")
        self.depth -= 1

    def loop(self, node):
        first, body = node.regions[0], node.regions[-1]
        if node.op == "scf.for":
            carried, unroll = first.parameters[1:], node.attributes.get("unroll") or 1
            self.assign(carried, node.operands[3:])
            bounds = f"{names(node.operands[:3]):}, unroll_factor={unroll}"
            self.line(f"for v{first.parameters[0]} in tw.range({bounds}):")
        else:
            carried = first.parameters
            self.assign(carried, node.operands)
            self.line(f"while {self.expression(first.nodes[0])}:")
            self.line(f"    {names(body.parameters):} = {names(carried):}")
        self.loops.append(node)
        self.region(body, carried)
        self.loops.pop()
        self.assign(node.results, carried)

    def node(self, node):
        if node.op == "scf.if":
            self.open_if(node.operands[0])
            self.region(node.regions[0], node.results)
            self.line("else:")
            self.region(node.regions[1], node.results)
        elif node.regions:
            self.loop(node)
        elif node.op == "python.jump":
            self.jump(node)
        else:
            self.line(f"{names(node.results):} = " * bool(node.results) + self.expression(node))


def to_python(program):
    """The source of a function `kernel`, which needs only the name `tw`."""
    writer = Writer(program)
    writer.depth = 0
    writer.region(program.body, [])
    return "\n".join([f"def kernel({names(program.body.parameters):}):", *writer.lines, COMBINES])


def scope(block=0):
    """The globals under which the source runs in NumPy."""
    block_idx = stand_in.Value(np.int32(block))
    tw = types.SimpleNamespace(
        **vars(stand_in) | vars(stand_in_shapes), block_idx=lambda: block_idx
    )
    names_ = {"tw": tw, "min": stand_in.minimum, "max": stand_in.maximum}
    exec(COMBINES, names_)
    return names_


def arguments_of(program, arrays):
    """What a launch is given: the arrays, and NumPy scalars."""
    return [
        arrays[given]
        if type_.place == "pointer"
        else DTYPES.get(type_.dtype, np.dtype(bool)).type(given)
        for type_, given in (
            (program.types[value], program.arguments[value]) for value in program.body.parameters
        )
    ]


def run_in_numpy(program, arrays):
    code = compile(to_python(program), "<random kernel>", "exec")
    arguments = [
        stand_in.Address(x) if isinstance(x, np.ndarray) else stand_in.Value(x)
        for x in arguments_of(program, arrays)
    ]
    for block in range(program.blocks):
        names_ = scope(block)
        exec(code, names_)
        names_["kernel"](*arguments)
