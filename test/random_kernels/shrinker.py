"""Makes a failing program small, by edits that keep it well defined and failing."""

import copy

from random_kernels.arithmetic import Undefined
from random_kernels.oracle import case_of
from random_kernels.program import nodes_of, regions_of


def is_effect(node):
    return not node.results and not node.regions


def drop_result(node, position):
    """Stops a loop, branch or mask from giving one result."""
    del node.results[position]
    for region in node.regions:
        del region.results[position]
    if node.op == "scf.for":
        del node.operands[3 + position], node.regions[0].parameters[1 + position]


def remove_dead_code(program):
    while True:
        regions, nodes = list(regions_of(program.body)), nodes_of(program.body)
        used = {value for node in nodes for value in node.operands}
        used |= {value for region in regions for value in region.results}

        def is_live(node, used=used):
            inner = [inner for region in node.regions for inner in nodes_of(region)]
            return any(map(is_effect, [node, *inner])) or used.intersection(node.results)

        size = len(nodes) + sum(len(node.results) for node in nodes)
        for region in regions:
            region.nodes = list(filter(is_live, region.nodes))
        for node in nodes:
            if not node.regions or node.op == "scf.while":
                continue
            for position, result in reversed(list(enumerate(node.results))):
                carried = node.regions[0].parameters[1 + position :][:1]
                if not used.intersection([result, *carried]):
                    drop_result(node, position)
        nodes = nodes_of(program.body)
        if size == len(nodes) + sum(len(node.results) for node in nodes):
            program.body.parameters = [p for p in program.body.parameters if p in used]
            return


def substitute(program, replacements):
    for region in regions_of(program.body):
        region.results = [replacements.get(value, value) for value in region.results]
        for node in region.nodes:
            node.operands = [replacements.get(value, value) for value in node.operands]


def delete(program, doomed):
    for region in regions_of(program.body):
        region.nodes = [node for node in region.nodes if not any(node is d for d in doomed)]


def inline(program, node, arm):
    """Runs one of a node's regions once, in its place."""
    body = node.regions[arm]
    starts = node.operands[:1] + node.operands[3:] if node.op == "scf.for" else node.operands
    for region in regions_of(program.body):
        for position, other in enumerate(region.nodes):
            if other is node:
                region.nodes[position : position + 1] = body.nodes
    entry = dict(zip(body.parameters, starts, strict=False))
    results = [entry.get(value, value) for value in body.results]
    substitute(program, entry | dict(zip(node.results, results, strict=True)))


def edits_of(program, node):
    """Ways to simplify one node, as functions of a copy of the program and of that node."""
    if node.regions:
        for arm in range(2) if node.op == "scf.if" else [-1]:
            yield lambda p, n, arm=arm: inline(p, n, arm)
    if node.attributes.get("unroll") or node.attributes.get("is_marked"):
        yield lambda p, n: n.attributes.clear()
    for result in node.results:
        type_ = program.types[result]
        twins = [value for value in node.operands if program.types[value] == type_]
        # A changed index could make two blocks share memory, which the oracle cannot see.
        for twin in twins[: 2 if type_.shape else program.blocks == 1]:
            yield lambda p, n, result=result, twin=twin: substitute(p, {result: twin})
        is_vector_tile = type_.place in ("UB", "auto") and node.op != "asctile.accumulator"
        if is_vector_tile and len(node.results) == 1 and node.op != "arith.constant":
            yield make_constant


def make_constant(_, node):
    node.op, node.operands, node.attributes, node.regions = "arith.constant", [], {"value": 1}, []


class Shrinker:
    def __init__(self, program, fails):
        self.program, self.fails = program, fails

    def attempt(self, edit):
        candidate = copy.deepcopy(self.program)
        edit(candidate)
        remove_dead_code(candidate)
        if candidate == self.program:
            return False
        try:
            case = case_of(candidate)
        except Undefined:
            return False
        if not self.fails(case):
            return False
        self.program = candidate
        return True

    def effects(self, program):
        return list(filter(is_effect, nodes_of(program.body)))

    def drop_effects(self):
        size = len(self.effects(self.program))
        while size := size // 2:
            start = 0
            while start < len(self.effects(self.program)) > 1:
                chunk = slice(start, start + size)
                if not self.attempt(lambda p, chunk=chunk: delete(p, self.effects(p)[chunk])):
                    start += size

    def simplify_nodes(self):
        """Late nodes first, since one edit there can make many earlier nodes dead."""
        seen = set()
        while True:
            nodes = nodes_of(self.program.body)
            fresh = [i for i, node in enumerate(nodes) if self.key(node) not in seen]
            if not fresh:
                return
            position = max(fresh, key=lambda i: self.key(nodes[i]))
            seen.add(self.key(nodes[position]))
            for edit in edits_of(self.program, nodes[position]):
                if self.attempt(lambda p, e=edit, i=position: e(p, nodes_of(p.body)[i])):
                    break

    @staticmethod
    def key(node):
        inner = [value for region in node.regions for value in region.parameters]
        return bool(node.regions), max(node.results + inner or node.operands)

    def simplify_launch(self):
        self.attempt(lambda p: setattr(p, "blocks", 1))
        if not self.attempt(lambda p: p.options.clear()):
            for name in list(self.program.options):
                self.attempt(lambda p, name=name: p.options.pop(name))


def shrink(program, fails):
    """A small program for whose case `fails` still holds."""
    shrinker = Shrinker(program, fails)
    shrinker.drop_effects()
    shrinker.simplify_launch()
    shrinker.simplify_nodes()
    shrinker.drop_effects()
    return shrinker.program
