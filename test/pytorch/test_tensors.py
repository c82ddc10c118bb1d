"""PyTorch's tensors as the arguments of a launch."""

import subprocess
import sys

import pytest
import tilewright as tw
import torch
from torch._subclasses import FakeTensorMode
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx


@tw.jit(target="cpu")
def scale(src, dst, n, gain=2):
    for at in range(tw.block_idx() * 16, n, tw.block_num() * 16):
        tile = tw.copy_in(tw.global_tensor(src, [n]), [at], [16])
        tw.copy_out(tile * gain, tw.global_tensor(dst, [n]), [at])


def test_tensors_are_passed_without_a_copy():
    for dtype in (torch.float32, torch.bfloat16, torch.int64):
        x = torch.arange(20).to(dtype).requires_grad_(dtype.is_floating_point)
        out = torch.zeros(20, dtype=dtype)
        scale[2](x, out, 20, torch.tensor(3))
        assert torch.equal(out, 3 * x)
    with pytest.raises(ValueError, match="strided view"):
        scale[2](torch.zeros(4, 5, dtype=out.dtype).T, out, 20)


@pytest.mark.parametrize("name", ["uint16", "uint32", "uint64", "float8_e4m3fn", "float8_e5m2"])
def test_unsigned_and_8_bit_float_tensors(name):
    x = torch.arange(20).to(getattr(torch, name))
    out = torch.empty_like(x)
    scale[2](x, out, 20)
    assert torch.equal(out.float(), 2 * x.float())


def test_channels_last_tensors_are_passed_without_a_copy():
    @tw.jit
    def double(x, out):
        tile = tw.copy_in(tw.global_tensor(x), [0] * 4, [2, 8, 4, 8])
        tw.copy_out(tile * 2, tw.global_tensor(out), [0] * 4)

    x = torch.randn(2, 5, 3, 7).contiguous(memory_format=torch.channels_last)
    for out in (torch.empty_like(x), torch.empty(2, 5, 3, 14)[..., ::2]):
        double[1](x, out)
        assert torch.equal(out, 2 * x)


def doubled(x):
    out = torch.empty_like(x)
    scale[2](x, out, x.shape[0])
    return out


@pytest.fixture
def x():
    """After a launch with plain tensors, so that a refusal is a repeat launch's too."""
    x = torch.arange(20.0)
    doubled(x)
    return x


def fake(x):
    return FakeTensorMode().from_tensor(x)


def with_storage_of(count):
    def make(x):
        view = torch.cat([x, x])[20:]
        view.untyped_storage().resize_(count * x.itemsize)
        return view

    return make


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("make", "words"),
    [
        (fake, "fake tensor or a wrapper"),
        (lambda x: torch.masked.masked_tensor(x, x > 3), "fake tensor or a wrapper"),
        (with_storage_of(0), "no memory"),
        (with_storage_of(39), "no memory"),
        (lambda x: torch._efficientzerotensor(20), "no memory"),
        (lambda x: x.to("meta"), "not in the CPU's memory"),
        (lambda x: x.to_sparse(), "sparse"),
        (lambda x: x.to_mkldnn(), "special layout"),
        (lambda x: torch.nested.nested_tensor([x, x[1:]]), "nested"),
        (lambda x: torch.quantize_per_tensor(x, 0.5, 0, torch.qint8), "quantized"),
        (torch._neg_view, "lazily negated"),
        (lambda x: (x * 1j).conj(), "conjugated"),
    ],
)
def test_a_tensor_whose_memory_is_not_its_value_is_refused(x, make, words):
    with pytest.raises(TypeError, match=f"'src' .*{words}"):
        scale[2](make(x), x.clone(), 20)
    with pytest.raises(TypeError, match=f"'dst' .*{words}"):
        scale[2](x, make(x), 20)


def test_parameters_and_plain_subclasses_are_tensors(x):
    class Tagged(torch.Tensor):
        pass

    for tensor in (torch.nn.Parameter(x), x.as_subclass(Tagged)):
        assert doubled(tensor).tolist() == (2 * x).tolist()
    with torch.inference_mode():
        assert torch.equal(doubled(x), 2 * x)


def error_of(action):
    with pytest.raises(RuntimeError) as caught:
        action()
    return str(caught.value)


@pytest.mark.parametrize("first_launch", [False, True])
def test_overwriting_a_saved_tensor_fails_the_backward_pass(x, first_launch):
    weight, saved = torch.ones(20, requires_grad=True), torch.ones(20)
    loss = (weight * saved).sum()
    scale[2](saved, x, 20, always_compile=first_launch)
    loss.backward(retain_graph=True)
    scale[2](x, saved[4:], 16, always_compile=first_launch)
    assert "modified by an inplace operation" in error_of(loss.backward)


def test_a_leaf_that_needs_a_gradient_is_written_only_under_no_grad(x):
    leaf = torch.ones(20, requires_grad=True)
    for target in (leaf, leaf[4:]):
        assert error_of(lambda: scale[2](x, target, 16)) == error_of(lambda: target.mul_(2))  # noqa: B023
    assert leaf.tolist() == [1] * 20
    with torch.no_grad():
        scale[2](x, leaf, 20)
    assert torch.equal(leaf, 2 * x)


def test_no_gradient_flows_through_what_a_kernel_overwrote(x):
    for part in (slice(None), slice(4, None)):
        middle = torch.ones(20, requires_grad=True) + 1
        scale[2](x, middle[part], 16)
        assert torch.equal(middle[part][:16], 2 * x[:16])
        assert "has no derivative" in error_of(middle.sum().backward)
    with forward_ad.dual_level():
        dual = forward_ad.make_dual(x.clone(), x.clone())
        assert "has no derivative" in error_of(lambda: scale[2](x, dual, 20))


def test_a_function_gives_a_kernel_its_derivative(x):
    class Double(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            return doubled(x)

        @staticmethod
        def backward(context, gradient):
            return doubled(gradient.contiguous())

    Double.apply(x.requires_grad_()).square().sum().backward()
    assert torch.equal(x.grad, 8 * x)


class PlusOne(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x) + 1


TRANSFORMS = {
    "jit.trace": lambda module, x: torch.jit.trace(module, x),
    "make_fx": lambda module, x: make_fx(module)(x),
    "make_fx before dispatch": lambda module, x: make_fx(module, pre_dispatch=True)(x),
    "make_fx of fakes": lambda module, x: make_fx(module, tracing_mode="fake")(x),
    "export": lambda module, x: torch.export.export(module, (x,)).module(),
    "functionalize": lambda module, x: torch.func.functionalize(module),
    "vmap": lambda module, x: lambda x: torch.vmap(module)(x[None])[0],
}


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("name", TRANSFORMS)
def test_a_transform_refuses_a_bare_launch_and_follows_a_custom_op(x, name):
    with pytest.raises(TypeError, match="argument 'src' of scale"):
        TRANSFORMS[name](PlusOne(doubled), x)(x)

    schema = "(Tensor x) -> Tensor"
    op = torch.library.custom_op("test::doubled", doubled, mutates_args=(), schema=schema)
    op.register_fake(torch.empty_like)
    assert torch.equal(TRANSFORMS[name](PlusOne(op), x)(x + 5), 2 * x + 11)


@pytest.mark.filterwarnings("ignore:Dynamo does not know")
def test_torch_compile_leaves_a_launch_between_its_graphs(x):
    @tw.autotune({"TILE": 8}, {"TILE": 32}, progress=False)
    @tw.jit(target="cpu")
    def add_one(out, TILE: tw.ConstExpr[int]):
        outs = tw.global_tensor(out, [20])
        for at in range(0, 20, TILE):
            tw.copy_out(tw.copy_in(outs, [at], [TILE]) + 1, outs, [at])

    def model(x):
        out = doubled(x.sin())
        add_one[1](out)
        return out.cos()

    graphs = []

    def backend(graph, inputs):
        graphs.extend(str(node.target) for node in graph.graph.nodes if node.op == "call_method")
        return graph

    compiled = torch.compile(model, backend=backend)
    for given in (x, x + 1):
        assert torch.equal(compiled(given), (2 * given.sin() + 1).cos())
    assert graphs == ["sin", "cos"]


@pytest.mark.parametrize("order", ["torch, tilewright", "tilewright, torch"])
def test_either_package_may_be_imported_first(order):
    script = f"import {order}; assert torch.ones(2).sum() == tilewright.ceildiv(3, 2)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_a_tensor_gives_its_own_shape_and_may_be_an_output_of_rank_0():
    @tw.jit(target="cpu")
    def total(x, out):
        tile = tw.copy_in(tw.global_tensor(x), [0, 0], [4, 8], pad_value=0)
        tw.copy_out(tile.sum() * x.strides[0], tw.global_tensor(out), [])

    x, out = torch.arange(24.0).reshape(4, 6)[::2, 1:], torch.zeros(())
    for version in 1, 2:
        total[1](x, out)
        assert (out, out._version) == (x.sum() * 12, version)
