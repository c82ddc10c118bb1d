"""Hands the keyword options of `jit` and of a launch to the driver, which lists and checks them."""

from __future__ import annotations

import enum
from collections.abc import Mapping

from .. import _core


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
        self.remarks = self._read("remarks") == "true"
        self.target = _core.target_name(self._read("target") or _core.targets()[0][0])

    def _read(self, flag: str) -> str:
        return _core.read_option(self.settings, flag)


def _text(value: object) -> str:
    if isinstance(value, list | tuple):
        return ",".join(map(_text, value))
    return str(value.value if isinstance(value, enum.Enum) else value)
