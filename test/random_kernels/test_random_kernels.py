"""A fixed set of random kernels, the small cases of past faults, and the tools themselves."""

import os
import time

import pytest
from support.tools import ROOT, targets
from tilewright._rules import Rules

from random_kernels import check
from random_kernels.arithmetic import Undefined
from random_kernels.check import failure
from random_kernels.generator import QUICK_SEEDS, generate
from random_kernels.oracle import case_of
from random_kernels.planted_bugs import BUGS
from random_kernels.program import from_json, nodes_of, to_json
from random_kernels.python_source import to_python
from random_kernels.sandbox import Died, Sandbox
from random_kernels.saved_cases import CASES, read_case
from random_kernels.shrinker import shrink
from random_kernels.spelling import to_ir


@pytest.mark.parametrize("target", targets())
@pytest.mark.parametrize("seed", QUICK_SEEDS)
def test_random_kernel(seed, target):
    message = failure(generate(seed), target)
    assert message is None, message


@pytest.mark.parametrize("target", targets())
def test_random_python_kernels(target):
    seeds = range(30) if target == "cpu" else range(6)
    messages = {seed: failure(generate(seed, is_python=True), target) for seed in seeds}
    assert not {seed: message for seed, message in messages.items() if message}


def test_the_first_seeds_have_bytes_and_every_composed_function():
    source = "".join(to_python(generate(seed, is_python=True).program) for seed in range(80))
    functions = (
        "stack split flip take_along_axis matmul mean any all reduce associative_scan cumprod"
    )
    functions += " true_divide floor_divide remainder fmod mulhi fma sign round trunc clip bitcast"
    functions += " isnan isinf isfinite sort argsort topk rand load store atomic_add"
    words = [f"tw.{name}(" for name in functions.split()]
    words += ["tw.uint8", "reverse=True", "saturate=False"]
    assert not [word for word in words if word not in source]
    assert any("ui8" in to_ir(generate(seed).program) for seed in QUICK_SEEDS)


def test_a_wrong_rule_of_the_front_end_is_noticed(monkeypatch):
    def toward_zero(operator, left, right):
        return plan(Rules(), "div" if operator == "//" else operator, left, right)

    plan = Rules.plan
    monkeypatch.setattr(Rules, "plan", staticmethod(toward_zero))
    messages = (failure(generate(seed, is_python=True), "cpu") for seed in range(30))
    assert next(filter(None, messages)).startswith("wrong values")


@pytest.mark.parametrize("name", CASES)
def test_saved_case(name):
    message = failure(read_case(CASES[name]), name.split("-")[0])
    assert message is None, message


@pytest.mark.parametrize("bug", BUGS, ids=lambda bug: bug.what)
def test_a_planted_bug_still_has_its_place(bug):
    assert (ROOT / bug.path).read_text().count(bug.right) == 1


def test_a_sandbox_outlives_a_crash_and_a_hang():
    with Sandbox() as sandbox:
        assert sandbox.call(os.getpid) == sandbox.call(os.getpid) != os.getpid()
        with pytest.raises(Died, match="raised ValueError"):
            sandbox.call(int, "x")
        with pytest.raises(Died, match="crashed with status 3"):
            sandbox.call(os._exit, 3)
        assert sandbox.call(abs, -1) == 1
        sandbox.patience = 0.1
        with pytest.raises(Died, match="hung"):
            sandbox.call(time.sleep, 60)
        assert sandbox.process is None


def test_a_seed_gives_one_kernel_which_can_be_stored():
    text = to_ir(generate(2).program)
    assert text == to_ir(from_json(to_json(generate(2).program)))
    assert text != to_ir(generate(3).program)


def test_a_wrong_kernel_is_noticed(monkeypatch):
    case = read_case(CASES["cpu-store-in-loop"])
    monkeypatch.setattr(check, "to_ir", lambda p: to_ir(p).replace("0x3F800000", "0x3F800001"))
    assert failure(case, "cpu").startswith("wrong values")


def test_the_oracle_refuses_a_store_of_unspecified_lanes():
    program = read_case(CASES["cpu-store-in-loop"]).program
    load = next(node for node in nodes_of(program.body) if node.op == "asctile.load")
    start = next(node for node in nodes_of(program.body) if node.results == load.operands[1:2])
    load.attributes.clear()
    load.operands.pop()
    assert case_of(program).expected
    start.attributes["value"] = 20
    with pytest.raises(Undefined, match="lane is unspecified"):
        case_of(program)


def test_shrinking_keeps_only_the_cause():
    def has_product(case):
        return any(node.op.startswith("asctile.matmul") for node in nodes_of(case.program.body))

    program = generate(2).program
    small = shrink(program, has_product)
    assert has_product(case_of(small))
    assert len(nodes_of(small.body)) < min(40, len(nodes_of(program.body)) / 2)
