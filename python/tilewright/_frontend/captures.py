"""Records what a kernel reads from outside itself, so that a change compiles it again.

A name, an attribute or an item that the interpreter reads is read again before each launch. An
object that is put to any other use is *watched*, with all that it reaches. Where that is not enough
to tell, as for a file or the environment, the kernel is traced again at each launch.
"""

from __future__ import annotations

import inspect
import types
from collections.abc import Callable, Hashable
from typing import Any

from .._language.values import holds_run_time
from .keys import freeze
from .python_state import MISSING, Global, Reach, are_same, cell_contents, contents, is_inert

#: With more holders than this, tracing again is as quick as comparing them.
_MOST_HOLDERS = 500


class Captures:
    def __init__(self) -> None:
        #: The objects that did not come from the kernel's own code, by id.
        self.outside: dict[int, object] = {}
        self._watched: set[int] = set()
        #: (dict, key, value) and (cell, None, value), which the extension checks by identity.
        self._bindings: dict[tuple[int, str | None], tuple[object, str | None, object]] = {}
        self._reads: dict[Hashable, tuple[Callable[[], object], object]] = {}
        self._holders: list[tuple[object, tuple[object, ...]]] = []
        self._is_closed = True

    def guards(self) -> tuple[tuple[object, ...], object, Callable[[], bool] | None]:
        """The record in the form that the extension checks at each launch."""
        if not self._is_closed or len(self._holders) > _MOST_HOLDERS:
            return (), MISSING, lambda: False
        needs_python = self._reads or self._holders
        return tuple(self._bindings.values()), MISSING, self._unchanged if needs_python else None

    def _unchanged(self) -> bool:
        try:
            for read, old in self._reads.values():
                new = read()
                if new is not old and freeze(new) != freeze(old):
                    return False
        except Exception:  # Tracing again reports it, at the kernel's line.
            return False
        return all(are_same(old, contents(holder)) for holder, old in self._holders)

    def enter(self, value: Any) -> Any:
        """Notes that `value` comes from outside. Nothing of it has been read yet."""
        if not is_inert(value):
            self.outside[id(value)] = value
        return value

    def name(self, fn: types.FunctionType, name: str) -> Any:
        """The value of a closure variable or a global of `fn`, or MISSING."""
        free = fn.__code__.co_freevars
        if fn.__closure__ and name in free:
            return self.enter(self._bind(fn.__closure__[free.index(name)]))
        return self.enter(self._bind(Global(fn.__globals__, name)))

    def attribute(self, owner: object, name: str, value: Any) -> None:
        """Records that `value` was read as an attribute of `owner`."""
        if not isinstance(owner, types.ModuleType):
            self._part(owner, name, value, lambda: getattr(owner, name))
        elif owner.__name__ != "tilewright":
            self._bind(Global(vars(owner), name))
            self.enter(value)

    def item(self, owner: Any, key: object, value: Any) -> None:
        """Records that `value` was read as `owner[key]`."""
        if id(owner) in self.outside:
            self._part(owner, (freeze(key),), value, lambda: owner[key])

    def _part(self, owner: object, key: Hashable, value: Any, read: Callable[[], object]) -> None:
        if id(owner) not in self.outside:
            return
        if holds_run_time(value):  # It was computed, and cannot be outside a kernel.
            self.use(owner)
        else:
            self._reads.setdefault((id(owner), key), (read, self.enter(value)))

    def is_unwatched(self, value: object) -> bool:
        return id(value) in self.outside and id(value) not in self._watched

    def use(self, value: Any) -> Any:
        """Watches all that `value` reaches, if it comes from outside."""
        if not self.is_unwatched(value):
            return value
        reach = Reach([value], stop=self._watched)
        self._watched.update(reach.objects)
        self.outside.update(reach.objects)
        self._is_closed &= reach.is_closed
        for holder in reach.holders if self._is_closed else ():
            if isinstance(holder, Global | types.CellType):
                self._bind(holder)
            else:
                self._holders.append((holder, contents(holder)))
        return value

    def use_if_packed(self, kind: object, value: Any) -> bool:
        """Uses the items of `*args` and `**kwargs`, whose reads nothing records."""
        is_packed = kind in (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
        for item in (value.values() if isinstance(value, dict) else value) if is_packed else ():
            self.use(item)
        return is_packed

    def _bind(self, variable: Global | types.CellType) -> Any:
        holder: object
        if isinstance(variable, Global):
            holder, key = variable
            value = variable.namespace.get(variable.name, MISSING)
        else:
            holder, key, value = variable, None, cell_contents(variable)
        self._bindings.setdefault((id(holder), key), (holder, key, value))
        return value
