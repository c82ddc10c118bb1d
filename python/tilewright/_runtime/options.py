"""Hands the keyword options of `jit` and of a launch to the driver, which lists and checks them."""

from __future__ import annotations

import enum
from collections.abc import Mapping

from .. import _core

#: PyAsc's options, which no parameter may be named after. A parameter hides any other option of
#: its name, so that a new option never breaks a kernel.
RESERVED_NAMES = """
    always_compile auto_sync auto_sync_log bisheng_options capture_exceptions cv_ratio debug
    insert_sync ir_multithreading kernel_type matmul_cube_only opt_level print_ir_before_all
    reuse_alloc run_passes static_alloc strip_loc verify_sync vf_fusion
""".split()  # noqa: SIM905


class Options:
    def __init__(self, given: Mapping[str, object]) -> None:
        #: Names and values as the driver reads them. None leaves an option at its default.
        self.settings: list[tuple[str, str]] = []
        for name, value in given.items():
            text = _text(value)
            if not _core.is_option(name):
                try:
                    _core.read_option([(name, text)], "target")
                except ValueError as error:
                    raise TypeError(str(error)) from None
            if value is not None:
                self.settings.append((name, text))
        if given.get("target") is None:
            self.settings.append(("target", _core.default_target()))
        self.always_compile = self._read("always-compile") == "true"
        self.target = _core.target_name(self._read("target") or _core.targets()[0][0])

    def _read(self, flag: str) -> str:
        return _core.read_option(self.settings, flag)


def _text(value: object) -> str:
    if isinstance(value, list | tuple):
        return ",".join(map(_text, value))
    return str(value.value if isinstance(value, enum.Enum) else value)
