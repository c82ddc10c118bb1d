"""Runs a program in NumPy, and refuses one whose result is not well defined.

Targets may differ in the sign of a zero and the bits of a NaN, so those are never observed.
"""

from dataclasses import dataclass

import numpy as np
from support.order import sorted_front
from support.tolerance import is_float

from random_kernels import arithmetic
from random_kernels.arithmetic import ESTIMATE, require
from random_kernels.program import DTYPES, SMALL, Program
from random_kernels.python_source import run_in_numpy
from random_kernels.windows import overlap, patches_of, view_of

UNMASKED = {"cast", "bitcast", "select", "extsi", "trunci"}


def initial_arrays(program):
    """What each array holds at the launch, by its index."""
    arrays = {}
    for value in program.body.parameters:
        if program.types[value].place != "pointer":
            continue
        index = program.arguments[value]
        array, rng = program.arrays[index], np.random.default_rng([program.seed, index])
        dtype = DTYPES.get(array.dtype, bool)
        if dtype is bool:
            numbers = rng.integers(0, 2, array.size)
        elif array.contents != "any":
            numbers = rng.integers(-SMALL, SMALL, array.size, endpoint=True)
        elif is_float(dtype):
            numbers = rng.uniform(-8, 8, array.size)
            special = rng.random(array.size) < 0.01
            numbers[special] = rng.choice([0, np.inf, -np.inf, np.nan], special.sum())
        else:
            info = np.iinfo(dtype)
            word = np.uint64 if info.max >> 63 else np.int64
            numbers = rng.integers(info.min, info.max, array.size, word, endpoint=True)
            numbers >>= rng.integers(0, info.bits, array.size, word)
        arrays[index] = numbers.astype(dtype)
    return arrays


class Block:
    """One block's run. `unspecified` marks the lanes that a load left without a value."""

    def __init__(self, program, arrays, index):
        self.program, self.index = program, index
        self.values, self.unspecified, self.masks = {}, {}, []
        for value in program.body.parameters:
            type_, given = program.types[value], program.arguments[value]
            is_pointer = type_.place == "pointer"
            self.values[value] = (
                arrays[given] if is_pointer else np.array(given, DTYPES[type_.dtype])
            )

    def run(self, region, arguments=()):
        self.values.update(zip(region.parameters, arguments, strict=False))
        for node in region.nodes:
            operands = [self.values[value] for value in node.operands]
            name = node.op.split(".")[1]
            results = getattr(self, f"do_{name}", self.compute)(node, *operands)
            self.values.update(zip(node.results, results or (), strict=True))
        self.require_specified(region.results)
        return [self.values[value] for value in region.results]

    def require_specified(self, values):
        for value in values:
            require(not np.any(self.unspecified.get(value, False)), "a lane is unspecified")

    def compute(self, node, *operands):
        name, type_ = node.op.split(".")[1], self.program.types[node.results[0]]
        require(all(x.dtype != ESTIMATE for x in operands), "an inexact result is used")
        if name in ("softmax", "rms_norm", "layer_norm"):
            self.require_specified(node.operands)
            return arithmetic.rows(name, *operands, **node.attributes)
        if name.endswith("i_extended"):
            self.require_specified(node.operands)
            factors = [x.view(f"u{x.itemsize}") if "u" in name[3:] else x for x in operands]
            high = arithmetic.high_product(*factors).view(operands[0].dtype)
            return [np.multiply(*operands), high]
        result = arithmetic.element_wise(name, operands, node.attributes, type_)
        if result is None:
            self.require_specified(node.operands)
            return [arithmetic.whole_tile(name, operands, node.attributes, type_)]
        if name in ("divsi", "floordivsi", "remsi", "shli", "shrsi"):
            self.require_specified(node.operands[1:])
        lanes = [self.unspecified.get(value, False) for value in node.operands]
        self.unspecified[node.results[0]] = np.any(np.broadcast_arrays(*lanes), axis=0)
        if type_.shape and type_.dtype != "i1" and name not in UNMASKED:
            for enabled, other in self.masks:
                result = np.where(enabled(result), result, other.astype(result.dtype))
        return [result]

    def do_sort(self, node, tile):
        self.require_specified(node.operands)
        require(tile.dtype != ESTIMATE, "an inexact result is used")
        shape = self.program.types[node.results[0]].shape
        return sorted_front(tile, shape[node.attributes["axis"]], **node.attributes)

    def do_get_block_idx(self, _):
        return [np.array(self.index, np.int32)]

    def do_tensor(self, node, array, *numbers):
        numbers = [int(number) for number in numbers]
        shape = self.program.types[node.results[0]].shape
        sizes = [numbers.pop(0) if size < 0 else size for size in shape]
        base = numbers.pop(0) if numbers else 0
        return [view_of(array, base, sizes, numbers and [*numbers, 1][: len(sizes)])]

    def read(self, node, source, rest, fill):
        type_, rank = self.program.types[node.results[0]], source.ndim
        numbers = [int(number) for number in rest]
        steps = node.attributes.get("steps")
        outer, inner, shape = overlap(source, numbers[:rank], type_.shape, numbers[rank:], steps)
        tile, missing = np.full(shape, fill, source.dtype), np.ones(shape, bool)
        tile[inner], missing[inner] = source[outer], False
        return tile.reshape(type_.shape), missing.reshape(type_.shape)

    def do_load(self, node, source, *rest):
        rest, has_pad = list(rest), node.attributes.get("pad")
        tile, missing = self.read(node, source, rest, rest.pop(source.ndim) if has_pad else 0)
        is_zeroed = self.program.types[node.results[0]].place not in ("UB", "auto")
        self.unspecified[node.results[0]] = False if has_pad or is_zeroed else missing
        return [tile]

    def do_load_patches(self, node, source, *rest):
        return [patches_of(source, [int(at) for at in rest[:-1]], **node.attributes, pad=rest[-1])]

    def do_copy(self, node, source, *offsets):
        self.require_specified(node.operands)
        tile, missing = self.read(node, source, offsets, 0)
        require(~missing, "the window is past the source")
        return [tile]

    def do_store(self, node, tile, target, *rest):
        numbers, rank = [int(number) for number in rest], target.ndim
        steps = node.attributes.get("steps")
        outer, inner, shape = overlap(target, numbers[:rank], tile.shape, numbers[rank:], steps)
        lanes = np.broadcast_to(self.unspecified.get(node.operands[0], False), tile.shape)
        require(~lanes.reshape(shape)[inner], "an unspecified lane is stored")
        require(tile.dtype == target.dtype, "an exact and an inexact result are mixed")
        part = tile.reshape(shape)[inner]
        if node.op == "asctile.atomic_rmw":
            kind = {"Add": "sum", "Max": "max", "Min": "min"}[node.attributes["kind"]]
            both = np.stack([target[outer], part])
            if is_float(part.dtype):
                require(np.abs(arithmetic.wide(both)) < 100, "the order of the blocks matters")
            part = arithmetic.combine(kind, both, lambda f, x: f.reduce(x)) if part.size else part
        target[outer] = part

    do_atomic_rmw = do_store

    def element(self, source, offsets):
        require((np.array(offsets) >= 0) & (np.array(offsets) < source.shape), "out of bounds")
        return tuple(map(int, offsets))

    def do_get_value(self, _, source, *offsets):
        return [np.array(source[self.element(source, offsets)])]

    def do_set_value(self, node, value, target, *offsets):
        self.require_specified(node.operands)
        target[self.element(target, offsets)] = value.ravel()[0]

    def slabs(self, node, source, offset, indices, count):
        self.require_specified(node.operands)
        chosen = [(k, int(offset) + int(index)) for k, index in enumerate(indices) if k < count]
        return [(k, row) for k, row in chosen if 0 <= row < len(source)]

    def do_gather(self, node, source, offset, indices, count, pad):
        tile = np.full(self.program.types[node.results[0]].shape, pad, source.dtype)
        for k, row in self.slabs(node, source, offset, indices, count):
            tile[k] = source[row]
        return [tile]

    def do_scatter(self, node, target, offset, indices, count, tile):
        for k, row in self.slabs(node, target, offset, indices, count):
            target[row] = tile[k]

    def lanes(self, node, source, start, indices, mask=True):
        self.require_specified(node.operands)
        is_on = np.broadcast_to(mask, indices.shape)
        at = indices[is_on].astype(np.int64) + start
        require((at >= 0) & (at < source.size), "out of bounds")
        return is_on, at

    def do_load_elements(self, node, pad, source, *places):
        is_on, at = self.lanes(node, source, *places)
        tile = np.full(is_on.shape, pad, source.dtype)
        tile[is_on] = source[at]
        return [tile]

    def do_store_elements(self, node, tile, target, *places):
        require(tile.dtype == target.dtype, "an exact and an inexact result are mixed")
        is_on, at = self.lanes(node, target, *places)
        combine = {"Add": np.add, "Max": np.maximum, "Min": np.minimum}.get(node.attributes["kind"])
        if combine:
            reach = np.abs(arithmetic.wide(target))
            np.add.at(reach, at, np.abs(arithmetic.wide(tile[is_on])))
            require(reach < 80, "the order of the lanes matters")
        for place, value in zip(at, tile[is_on], strict=True):
            target[place] = combine(target[place], value) if combine else value

    def do_atomic_update(self, node, value, target, offset, *expected):
        old = np.array(target[offset])
        if all(old.tobytes() == bits.tobytes() for bits in expected):
            self.do_store_elements(node, value.reshape(1), target, offset, np.zeros(1, int))
        if not node.attributes.get("is_own"):
            self.unspecified[node.results[0]] = True
        return [old]

    def do_get_block_num(self, _):
        return [np.array(self.program.blocks, np.int32)]

    def do_matmul_acc(self, node, accumulator, a, b):
        self.require_specified(node.operands)
        accumulator[...] = arithmetic.product(a, b, accumulator)

    def do_for(self, node, lower, upper, step, *carried):
        self.require_specified(node.operands)
        require(step > 0 and int(upper) - int(lower) <= 64 * int(step), "the loop is too long")
        for index in range(int(lower), int(upper), int(step)):
            carried = self.run(node.regions[0], [np.array(index, lower.dtype), *carried])
        return carried

    def do_if(self, node, condition):
        return self.run(node.regions[0 if condition else 1])

    def do_while(self, node, *carried):
        self.require_specified(node.operands)
        for _ in range(16):
            condition, *carried = self.run(node.regions[0], carried)
            if not condition:
                return carried
            carried = self.run(node.regions[1], carried)
        raise arithmetic.Undefined("the loop is too long")

    def masked(self, node, enabled, other):
        self.masks.append((enabled, other))
        results = self.run(node.regions[0])
        self.masks.pop()
        return results

    def do_count_mask(self, node, count, other):
        return self.masked(node, lambda x: np.arange(x.size).reshape(x.shape) < count, other)

    def do_bitwise_mask(self, node, high, low, other):
        bits = np.unpackbits(np.array([low, high], "<i8").view(np.uint8), bitorder="little")
        return self.masked(
            node, lambda x: np.resize(bits[: 256 // x.itemsize], x.shape).astype(bool), other
        )


@dataclass(frozen=True)
class Case:
    """A program, and its arrays before and after. One for inexact results ends with estimates."""

    program: Program
    initial: dict
    expected: dict


def case_of(program):
    initial = initial_arrays(program)
    arrays = {
        index: arithmetic.estimate(arithmetic.wide(array))
        if program.arrays[index].contents == "approximate"
        else array.copy()
        for index, array in initial.items()
    }
    with np.errstate(all="ignore"):
        if program.is_python:
            run_in_numpy(program, arrays)
        else:
            for index in range(program.blocks):
                Block(program, arrays, index).run(program.body)
    return Case(program, initial, arrays)
