"""What DLPack does not say about PyTorch's tensors. The extension imports this at the first one."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any, NoReturn

import torch


def exportable(tensor: torch.Tensor) -> torch.Tensor | str:
    """The tensor in a form for DLPack, or else why a kernel cannot take it."""
    if _is_tracing():
        return (
            "is being traced by PyTorch, which cannot record a launch; launch inside a "
            "`torch.library.custom_op`"
        )
    if type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        return (
            "is a fake tensor or a wrapper, whose values are in no memory of its own; pass a "
            "plain tensor, or launch inside a `torch.library.custom_op`"
        )
    if not tensor.is_cpu:
        return "is not in the CPU's memory"
    if tensor.is_nested or tensor.layout is not torch.strided:
        return "is sparse, nested or in another special layout; pass a dense tensor"
    if tensor.is_quantized:
        return "is quantized; pass .dequantize(), or .int_repr() and the scale"
    if tensor.is_neg() or tensor.is_conj():
        return "is a lazily negated or conjugated view; pass .resolve_neg().resolve_conj()"
    if not _has_memory(tensor):
        return (
            "has no memory for its elements: its storage was freed or shrunk, or it stands in "
            "for a tensor inside a transform such as `vmap`"
        )
    return tensor.detach() if tensor.requires_grad else tensor


def before_writing(tensors: Sequence[torch.Tensor]) -> None:
    """Tells autograd what it would be told by an in-place operator, which may raise."""
    for tensor in tensors:
        has_tangent = torch.autograd.forward_ad.unpack_dual(tensor).tangent is not None
        if has_tangent or (tensor.requires_grad and torch.is_grad_enabled()):
            tensor.copy_(_WrittenByKernel.apply(tensor))  # Onto itself, so nothing moves.
    torch.autograd.graph.increment_version(tensors)


class _WrittenByKernel(torch.autograd.Function):  # type: ignore[misc]
    """Ends the history of a tensor, which says nothing about its new values."""

    @staticmethod
    def forward(context: Any, tensor: torch.Tensor) -> torch.Tensor:
        return tensor.detach()

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> NoReturn:
        raise RuntimeError(
            "a Tilewright kernel overwrote a tensor in place, and has no derivative; launch it "
            "inside a `torch.autograd.Function` that gives one"
        )

    jvp = backward


def _is_tracing() -> bool:
    # Slow to import, and it traces nothing until someone has.
    make_fx = sys.modules.get("torch.fx.experimental.proxy_tensor")
    return bool(torch.jit.is_tracing() or (make_fx and make_fx.get_proxy_mode()))


def _has_memory(tensor: torch.Tensor) -> bool:
    try:
        storage = tensor.untyped_storage()
        start = storage.data_ptr()
    except RuntimeError:
        return False
    count = tensor.numel()
    if count == 0:
        return True
    if not tensor.is_contiguous():
        axes = zip(tensor.shape, tensor.stride(), strict=True)
        count = 1 + sum((size - 1) * stride for size, stride in axes)
    return bool(start and (tensor.storage_offset() + count) * tensor.itemsize <= storage.nbytes())
