"""The names of PyAsc's tier 3, which raise an error that says why they are missing."""

from __future__ import annotations

from typing import NoReturn

from ._errors import CompileError

_REASONS = {
    "inline inline_vf": "pasted vendor C++ could not run on every target",
    "to_asc from_asc": "there is no low-level API to bridge to",
    "float8_e4m3fn float8_e5m2 float8_e8m0fnuz bind_scale": "there are no fp8 types",
    "CompileOptions KernelType": "pass options as keywords; the kind of kernel is inferred",
    "profiling": "use `tilewright.profile()`",
    "runtime": "use `set_target`, or `export` for a device",
}


class LeftOut(CompileError, AttributeError):
    """An `AttributeError` too, so that `hasattr` answers no."""


def __getattr__(name: str) -> NoReturn:
    for names, reason in _REASONS.items():
        if name in names.split():
            raise LeftOut(
                f"`{name}` is in tier 3 of PyAsc's language, which is not supported: {reason}"
            )
    raise AttributeError(f"module 'tilewright' has no attribute '{name}'")
