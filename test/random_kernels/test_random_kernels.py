"""A fixed set of random kernels, the small cases of past faults, and the tools themselves."""

from pathlib import Path

import numpy as np
import pytest
from support.tools import targets
from tilewright._rules import Rules

from random_kernels import check
from random_kernels.arithmetic import Undefined
from random_kernels.check import failure
from random_kernels.generator import generate
from random_kernels.oracle import expected_arrays
from random_kernels.program import from_json, nodes_of, to_json
from random_kernels.shrinker import shrink
from random_kernels.spelling import to_ir

SEEDS = range(15)
CASES = sorted((Path(__file__).parent / "cases").glob("*.json"))


@pytest.mark.parametrize("target", targets())
@pytest.mark.parametrize("seed", SEEDS)
def test_random_kernel(seed, target):
    message = failure(generate(seed), target)
    assert message is None, message


@pytest.mark.parametrize("target", targets())
def test_random_python_kernels(target):
    seeds = range(30) if target == "cpu" else range(6)
    messages = {seed: failure(generate(seed, is_python=True), target) for seed in seeds}
    assert not {seed: message for seed, message in messages.items() if message}


def test_a_wrong_rule_of_the_front_end_is_noticed(monkeypatch):
    def toward_zero(operator, left, right):
        return plan(Rules(), "div" if operator == "//" else operator, left, right)

    plan = Rules.plan
    monkeypatch.setattr(Rules, "plan", staticmethod(toward_zero))
    messages = (failure(generate(seed, is_python=True), "cpu") for seed in range(30))
    assert next(filter(None, messages)).startswith("wrong values")


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_past_fault(path):
    """The file's name starts with the target that had the fault."""
    message = failure(from_json(path.read_text()), path.name.split("-")[0])
    assert message is None, message


def test_a_seed_gives_one_kernel_which_can_be_stored():
    text = to_ir(generate(2))
    assert text == to_ir(from_json(to_json(generate(2))))
    assert text != to_ir(generate(3))


def test_a_wrong_kernel_is_noticed(monkeypatch):
    program = from_json((Path(__file__).parent / "cases" / "cpu-store-in-loop.json").read_text())
    monkeypatch.setattr(check, "to_ir", lambda p: to_ir(p).replace("0x3F800000", "0x3F800001"))
    assert failure(program, "cpu").startswith("wrong values")


def test_the_oracle_refuses_a_store_of_unspecified_lanes():
    program = from_json((Path(__file__).parent / "cases" / "cpu-store-in-loop.json").read_text())
    load = next(node for node in nodes_of(program.body) if node.op == "asctile.load")
    start = next(node for node in nodes_of(program.body) if node.results == load.operands[1:2])
    load.attributes.clear()
    load.operands.pop()
    assert all(isinstance(array, np.ndarray) for array in expected_arrays(program).values())
    start.attributes["value"] = 20
    with pytest.raises(Undefined, match="lane is unspecified"):
        expected_arrays(program)


def test_shrinking_keeps_only_the_cause():
    def has_product(program):
        return any(node.op.startswith("asctile.matmul") for node in nodes_of(program.body))

    program = generate(2)
    small = shrink(program, has_product)
    assert has_product(small)
    assert len(nodes_of(small.body)) < min(40, len(nodes_of(program.body)) / 2)
