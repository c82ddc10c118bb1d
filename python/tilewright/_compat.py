"""The names that exist only so that PyAsc's programs run, and those of its that are left out."""

from __future__ import annotations

import enum
from typing import NoReturn

from ._dtypes import float32, int32
from ._errors import CompileError
from ._language import checks
from ._language.blocks import DistribMode
from ._language.values import LocalTensor
from ._runtime.targets import Platform, set_target

int_ = int32
float_ = float32
#: The older name of `DistribMode`.
SplitMode = DistribMode


def buffer(tensor: LocalTensor, id: object) -> LocalTensor:
    """PyAsc's hint to share storage. The memory planner needs none, so this gives `tensor`."""
    return checks.tile(tensor)


class Backend(enum.Enum):
    """Where PyAsc runs a kernel. Tilewright has the simulator, `Model`, alone."""

    Model = "Model"
    NPU = "NPU"


def set_platform(
    backend: Backend | str,
    soc_version: Platform | str | None = None,
    device_id: int | None = None,
    check: bool = True,
) -> None:
    """PyAsc's way to choose a chip. Without `soc_version` it restores the default target."""
    if Backend(backend) is Backend.NPU:
        raise RuntimeError(
            "Tilewright cannot launch on an NPU. Use Backend.Model for the simulator, or "
            "kernel.compile(...).export(folder) for a project that CANN builds for the device."
        )
    set_target(soc_version)


_REASONS = {
    "inline inline_vf": "pasted vendor C++ could not run on every target",
    "to_asc from_asc": "there is no low-level API to bridge to",
    "float8_e8m0fnuz bind_scale": "there are no products with block scales",
    "CompileOptions KernelType": "pass options as keywords; the kind of kernel is inferred",
    "profiling": "use `tilewright.profile()`",
    "runtime": "use `set_target`, or `export` for a device",
}


class LeftOut(CompileError, AttributeError):
    """An `AttributeError` too, so that `hasattr` answers no."""


def missing_name(name: str) -> NoReturn:
    """The package's `__getattr__`."""
    for names, reason in _REASONS.items():
        if name in names.split():
            raise LeftOut(
                f"`{name}` is in tier 3 of PyAsc's language, which is not supported: {reason}"
            )
    raise AttributeError(f"module 'tilewright' has no attribute '{name}'")
