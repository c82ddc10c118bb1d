"""What a kernel cannot do is an error at the user's line, in the user's terms."""

import contextlib
import textwrap

import numpy as np
import pytest
import tilewright as tw
from e2e.python.sources import define, underlined
from e2e.python.targets import CHIPS

PRELUDE = """\
@tw.jit
def kernel(p, n, gain):
    g = tw.global_tensor(p, [4, 8])
    t = tw.copy_in(g, [0, 0], [4, 8])
    k = t.to(tw.int32)
"""


def refusal(body, error=tw.CompileError, **options):
    kernel = define(PRELUDE + textwrap.indent(body, "    ") + "\n")
    with pytest.raises(error) as caught:
        kernel[1](np.zeros((4, 8), np.float32), 3, 0.5, **options)
    return str(caught.value)


# The body, the part of it that is underlined, and a part of the message.
MISTAKES = [
    ("x = t + nothing", "nothing", "name 'nothing' is not defined"),
    ("x = y\ny = 1", "y", "'y' is used before it is assigned"),
    ("x = 1 + 1 // 0", "1 // 0", "ZeroDivisionError"),
    ("tw.copy_in(g, [0, n / 2 + 1])", "tw.copy_in(g, [0, n / 2 + 1])", "write `//`"),
    ("x = range(n / 2)", "range(n / 2)", "write `//`"),
    ("x = tw.reindex(t, k / 2)", "tw.reindex(t, k / 2)", "write `//`"),
    ("x = tw.full([4], n / 2, tw.int8)", "tw.full([4], n / 2, tw.int8)", "write `//`"),
    ("x = n / 2 & 1", "n / 2 & 1", "write `//`"),
    ("x = n // 0", "n // 0", "division by zero"),
    ("x = ~gain", "~gain", "`~` takes integers"),
    ("x = round(gain, 2)", "round(gain, 2)", "takes no digits"),
    ("x = k << 32", "k << 32", "cannot shift int32 by 32"),
    ("x = k.to(tw.int8) + 300", "k.to(tw.int8) + 300", "300 does not fit"),
    ("x = t + t.T", "t + t.T", "[4, 8] and [8, 4] do not broadcast"),
    ("x = tw.softmax(k)", "tw.softmax(k)", "softmax takes floats"),
    ("x = tw.exp(t, 2)", "tw.exp(t, 2)", "takes 1 positional argument"),
    ("x = t @ t", "t @ t", "the inner sizes 8 and 4 differ"),
    ("tw.matmul_acc(t @ t.T, t, t.T)", "tw.matmul_acc(t @ t.T, t, t.T)", "from `zeros_acc`"),
    ("x = t.reshape(5, 6)", "t.reshape(5, 6)", "cannot reshape"),
    ("x = t.sum(2)", "t.sum(2)", "axis 2 is out of range"),
    ("x = t.sum(1, -1)", "t.sum(1, -1)", "one axis twice"),
    ("x = t[n:]", "t[n:]", "use `copy`"),
    ("x = t[k]", "t[k]", "use `take_along_axis`"),
    ("x = t[gain]", "t[gain]", "must be an integer"),
    ("x = t[n > 1]", "t[n > 1]", "must be an integer"),
    ("x = t.reshape(-1, -1)", "t.reshape(-1, -1)", "only one size"),
    ("x = t.reshape(-1, 5)", "t.reshape(-1, 5)", "cannot reshape"),
    ("x = t.reshape(-1, 0)", "t.reshape(-1, 0)", "positive sizes"),
    ("x = t.split(3)", "t.split(3)", "list of the places"),
    ("x = t.split([2, 2])", "t.split([2, 2])", "an empty part"),
    ("x = tw.stack(t, k)", "tw.stack(t, k)", "cannot stack"),
    ("x = t.take_along_axis(k[0])", "t.take_along_axis(k[0])", "ranks must be equal"),
    ("x = t.take_along_axis(k[:3])", "t.take_along_axis(k[:3])", "must broadcast"),
    ("x = t.take_along_axis(t)", "t.take_along_axis(t)", "a tile of integers"),
    (
        "x = tw.stack(t, t) @ tw.stack([t.T] * 3)",
        "tw.stack(t, t) @ tw.stack([t.T] * 3)",
        "do not broadcast",
    ),
    ("x = t.reduce(0, 'sum')", "t.reduce(0, 'sum')", "must be a function"),
    ("x = k.reduce(0, tw.less)", "k.reduce(0, tw.less)", "must keep each dtype"),
    ("x = t.reduce(0, tw.concat)", "t.reduce(0, tw.concat)", "element by element"),
    ("x = tw.reduce((t, t), 0, max)", "tw.reduce((t, t), 0, max)", "one tile for each"),
    ("with tw.mask(count=n):\n    x = t.mean()", "t.mean()", "outside the `with`"),
    ("x = t[4]", "t[4]", "out of range"),
    ("t[0] = 1", "t[0] = 1", "a tile cannot be changed"),
    ("x = tw.zeros([n])", "tw.zeros([n])", "must be static"),
    ("x = tw.zeros([0])", "tw.zeros([0])", "positive sizes"),
    ("x = tw.zeros([4], float)", "tw.zeros([4], float)", "such as `float32`"),
    ("x = [1, 2][n]", "[1, 2][n]", "a static value is needed"),
    ("x = float(t)", "float(t)", "`cast` converts a tile"),
    ("tw.copy_in(p, [0], [8])", "tw.copy_in(p, [0], [8])", "made by `global_tensor`"),
    ("tw.copy_in(g, [0], [8])", "tw.copy_in(g, [0], [8])", "offsets must have 2 entries"),
    ("tw.copy_in(g, [0, gain])", "tw.copy_in(g, [0, gain])", "must be an integer"),
    ("tw.copy_out(k, g, [0, 0])", "tw.copy_out(k, g, [0, 0])", "cast it with `.to(float32)`"),
    ("tw.global_tensor(p, [4], [-2])", "tw.global_tensor(p, [4], [-2])", "`flip` the tiles"),
    (
        "tw.copy_in(g, [0, 0], [8], steps=[-1])",
        "tw.copy_in(g, [0, 0], [8], steps=[-1])",
        "to go backwards, `flip`",
    ),
    (
        "tw.copy_in(g, [0, 0], [8], steps=[1, 2])",
        "tw.copy_in(g, [0, 0], [8], steps=[1, 2])",
        "steps must have 1 entry",
    ),
    (
        "tw.copy_in(g, [0, 0], [8], steps=[tw.block_num()])",
        "tw.copy_in(g, [0, 0], [8], steps=[tw.block_num()])",
        "must be static",
    ),
    (
        "tw.copy_out(1.0, g, [0, 0], steps=[2])",
        "tw.copy_out(1.0, g, [0, 0], steps=[2])",
        "steps need a tile",
    ),
    (
        "tw.copy_patches(g, [0, 0], [8, 8, 1], 3)",
        "tw.copy_patches(g, [0, 0], [8, 8, 1], 3)",
        "one channel as [n, 1]",
    ),
    (
        "tw.copy_patches(g, [0, 0], [8, 1], 3, stride=0)",
        "tw.copy_patches(g, [0, 0], [8, 1], 3, stride=0)",
        "stride must be positive",
    ),
    ("if t > 0:\n    pass", "t > 0", "a tile is not a condition"),
    ("x = (t > 0) and (t < 1)", "t > 0", "masks combine with `&`"),
    ("x = t if n else k", "t if n else k", "changes from a float32 tile"),
    ("x = {1: 2}[n]", "{1: 2}[n]", "cannot be a key of a dict"),
    ("x = {1: 2}.get(n)", "{1: 2}.get(n)", "cannot be a key of a dict"),
    ("x = len({n, 3})", "{n, 3}", "member of a set"),
    ("x = [1, 2].count(n)", "[1, 2].count(n)", "neither true nor false"),
    ("x = sorted([n, 1])", "sorted([n, 1])", "neither true nor false"),
    ("x = (n > 0) is True", "(n > 0) is True", "compare numbers with `==`"),
    ("x = p == p + n", "p == p + n", "cannot compare an address"),
    ("x = t == [1, 2]", "t == [1, 2]", "cannot compare a float32 tile"),
    ("x = 1 in t", "1 in t", "cannot search"),
    ("x = t in [1, 2]", "t in [1, 2]", "a tile is not a condition"),
    ("x = f'{n}' == '3'", "f'{n}' == '3'", "can only be printed"),
    ("x = str(n) == '3'", "str(n) == '3'", "can only be printed"),
    ("x = type(n) is int", "type(n)", "use `isinstance(x, Scalar)`"),
    (
        "xs = iter([1, 2])\nfor x in xs:\n    if n > x:\n        break",
        "for x in xs",
        "advance an iterator",
    ),
    ("x = isinstance(n, int)", "isinstance(n, int)", "use `isinstance(x, Scalar)`"),
    ("x = [i for i in (1, 2) if n]", "[i for i in (1, 2) if n]", "neither true nor false"),
    ("t.shape = (32,)", "t.shape = (32,)", "cannot assign to an attribute"),
    (
        "while (n := n - 1) > 0:\n    pass\nelse:\n    pass",
        "while (n := n - 1) > 0",
        "cannot change a variable",
    ),
    ("x: tw.int32 = gain", "x: tw.int32 = gain", "'x' is of int32"),
    ("return t", "return t", "a kernel returns no value"),
    ("for i in range(n):\n    x = t\ny = x", "x", "only inside the loop at line 6"),
    ("if n:\n    x = t\ny = x", "x", "only inside the run-time `if` at line 6"),
    ("for i in range(n):\n    t = t.T", "t", "from a float32 tile of shape [4, 8] to"),
    ("xs = []\nfor i in range(n):\n    xs.append(t)", "xs.append(t)", "changes its length"),
    ("for i in range(0, n, 0):\n    pass", "range(0, n, 0)", "cannot be zero"),
    ("for i in tw.static_range(n):\n    pass", "tw.static_range(n)", "must be static"),
    ("while True:\n    pass", "while True", "never ends"),
    ("try:\n    pass\nfinally:\n    pass", "try:", "`try` is not supported"),
    ("tw.inline('x;')", "tw.inline", "tier 3"),
    ("x = tw.float8_e8m0fnuz", "tw.float8_e8m0fnuz", "tier 3"),
    ("assert t.rank == 3, 'rank!'", "assert t.rank == 3, 'rank!'", "assertion failed: rank!"),
    ("tw.static_assert(n > 0)", "tw.static_assert(n > 0)", "at compile time"),
    ("kernel[1](p, n, gain)", "kernel[1](p, n, gain)", "cannot launch another"),
    ("kernel(p, n)", "kernel(p, n)", "missing a required argument: 'gain'"),
    ("x = '宽é'; y = n ^ 0.5", None, "takes integers"),
    ("x = tw.static_range(10**12)", "tw.static_range(10**12)", "limit of 100000 items"),
    ("x = tw.zeros([2**20, 2**20])", "tw.zeros([2**20, 2**20])", "limit of 2147483647"),
    ("kernel(p, n, gain)", "kernel(p, n, gain)", "deeper than the limit"),
]


@pytest.mark.parametrize(("body", "culprit", "words"), MISTAKES, ids=[row[0] for row in MISTAKES])
def test_mistake(body, culprit, words):
    message = refusal(body)
    assert words in message.splitlines()[0]
    if culprit:
        assert underlined(message)[0] == culprit
    else:  # The wide letter takes two columns.
        assert message.endswith("\n" + " " * 19 + "^" * 7)


def plain_helper(tile):
    return tile.reshape(3)


@tw.jit
def jit_helper(tile):
    return plain_helper(tile) + 1


def test_an_error_shows_the_chain_of_calls():
    @tw.jit
    def kernel():
        jit_helper(tw.zeros([4]))

    with pytest.raises(tw.CompileError) as caught:
        kernel[1]()
    calls = ["tile.reshape(3)", "plain_helper(tile)", "jit_helper(tw.zeros([4]))"]
    assert underlined(str(caught.value)) == calls
    assert f"at {__file__}:{plain_helper.__code__.co_firstlineno + 1}:12" in str(caught.value)


@tw.jit
def read_far(p, SIZE: tw.ConstExpr):
    return tw.copy_in(tw.global_tensor(p, [SIZE]), [0], [SIZE])


def test_a_fault_shows_the_line_and_its_caller(target):
    @tw.jit
    def kernel(p):
        tw.copy_out(read_far(p, 64), tw.global_tensor(p, [8]), [0])

    with pytest.raises(tw.KernelFault) as caught:
        kernel[1](np.zeros(8, np.float32))
    assert underlined(str(caught.value))[1] == "read_far(p, 64)"


@pytest.mark.parametrize("chip", CHIPS)
def test_an_overflow_names_the_tile(chip):
    body = "tw.copy_out(tw.copy_in(g, [0, 0], [512, 512]), g, [1, 0])"
    message = refusal(body, tw.MemoryOverflowError, target=chip, fit=False)
    assert message.startswith("UB overflow")
    assert "tw.copy_in(g, [0, 0], [512, 512])" in underlined(message)


def test_check_nan_names_the_op():
    body = "tw.copy_out(tw.log(t - 1) + 1, g, [0, 0])"
    message = refusal(body, tw.KernelFault, target=CHIPS[0], check_nan=True)
    assert underlined(message)[0] == "tw.log(t - 1)"


def test_a_failed_assert_is_underlined():
    assert underlined(refusal("assert n > 5", tw.KernelFault, debug=True)) == ["assert n > 5"]


def test_division_by_zero_spares_the_interpreter(target):
    @tw.jit
    def kernel(out, a, b):
        outs = tw.global_tensor(out, [10])
        tw.copy_out(a // b + a % b, outs, [0])
        tw.copy_out(tw.full([8], a) // b, outs, [2])

    out = np.zeros(10, np.int32)
    for a, b in [(1, 0), (-(2**31), -1)]:
        with contextlib.suppress(tw.KernelFault):
            kernel[1](out, a, b)
    kernel[1](out, 7, 2)
    assert list(out) == [4, 0] + [3] * 8


def test_a_function_without_source_is_refused():
    names = {}
    exec(compile("def kernel(): pass", "<nowhere>", "exec"), names)
    with pytest.raises(tw.CompileError, match="in a file or in a notebook cell"):
        tw.jit(names["kernel"])[1]()


def test_the_language_is_for_kernels_only():
    with pytest.raises(RuntimeError, match="only inside a jit kernel"):
        tw.zeros([4])
    with pytest.raises(TypeError, match=r"launch it with jit_helper\[blocks\]"):
        jit_helper(1)
    assert tw.ceildiv(7, 2) == 4 and not hasattr(tw, "to_asc")


def test_a_definition_ends_where_python_says():
    source = '''\
if True:
\t@tw.jit(
debug=False)
\tdef kernel(
\t):
\t\t"""A
docstring."""
# A comment.

\t\ttw.zeros([
0])
\tother = 1
'''
    with pytest.raises(tw.CompileError, match=r">:10:3\n"):
        define(source)[1]()
