"""The state of a kernel's own variables and objects where a loop, a branch or a `with` begins.

A *slot* is a variable, or an item of a list or a dict that a variable reaches. An object's
attributes are the items of its dict.
"""

from __future__ import annotations

import collections
from collections.abc import Container, Hashable, Iterable
from typing import Any, NamedTuple

from .._errors import CompileError
from .carried import keys_of, rebuilt
from .python_state import MISSING, Reach


class Slot(NamedTuple):
    """Item `key` of the container at index `container` of a `Snapshot`."""

    container: int
    key: Any

    @property
    def is_variable(self) -> bool:
        return self.container == 0


class Snapshot:
    def __init__(self, roots: Iterable[object], outside: Container[int], construct: str) -> None:
        """The first root is the dict of variables. `construct` is for messages."""
        reach = Reach(roots, stop=outside, through_code=False)
        self.construct = construct
        self.objects = reach.objects
        self.containers = [holder for holder in reach.holders if isinstance(holder, list | dict)]
        self._saved = {id(container): _copy(container) for container in self.containers}

    def __getitem__(self, slot: Slot) -> Any:
        return self.as_saved(self.bound_to(slot))

    def structure(self) -> Hashable:
        """Equal for two snapshots whose slots correspond."""
        return tuple(tuple(keys_of(saved) or ()) for saved in list(self._saved.values())[1:])

    def bound_to(self, slot: Slot) -> Any:
        """The object that the slot held, which may have changed since if it is a list."""
        saved = self._saved[id(self.containers[slot.container])]
        return saved.get(slot.key, MISSING) if isinstance(saved, dict) else saved[slot.key]

    def as_saved(self, value: Any) -> Any:
        """`value`, with a copy of what each list in it held."""
        if not isinstance(value, list | tuple | dict):
            return value
        saved = self._saved.get(id(value), value)
        return rebuilt(value, {key: self.as_saved(saved[key]) for key in keys_of(saved) or ()})

    def current(self, slot: Slot) -> Any:
        return self.containers[slot.container][slot.key]

    def assign(self, slot: Slot, value: Any) -> None:
        self.containers[slot.container][slot.key] = value

    def can_carry(self, holder: Any) -> bool:
        """Whether what `holder` holds now differs from what it held only in its slots' values."""
        saved = self._saved.get(id(holder))
        return saved is not None and keys_of(saved) == keys_of(holder)

    def changes(self) -> dict[Slot, Any]:
        """The slots that hold another object now, with that object."""
        changed = {}
        for index, container in enumerate(self.containers):
            if index > 0 and not self.can_carry(container):
                raise CompileError(length_problem(container, self.construct))
            for key in keys_of(container) or ():
                if container[key] is not self.bound_to(Slot(index, key)):
                    changed[Slot(index, key)] = container[key]
        return changed

    def holders_of(self) -> collections.Counter[int]:
        """For each list or dict, by id, how many slots held it."""
        return collections.Counter(
            id(item)
            for saved in self._saved.values()
            for item in (saved.values() if isinstance(saved, dict) else saved)
            if isinstance(item, list | dict)
        )

    def restore(self) -> None:
        for container in self.containers:
            saved = self._saved[id(container)]
            if isinstance(container, list):
                container[:] = saved
                continue
            for key in container.keys() - saved.keys():
                del container[key]
            for key, value in saved.items():
                container[key] = value


def _copy(container: list[Any] | dict[Any, Any]) -> Any:
    return dict(container) if isinstance(container, dict) else list(container)


def length_problem(container: object, construct: str) -> str:
    if isinstance(container, list):
        return (
            f"a list changes its length in {construct}, but lengths are fixed at compile time; "
            "to build a list, use `static_range`"
        )
    return (
        f"a key or an attribute is added or removed in {construct}, but which there are is "
        "fixed at compile time; give it a value before that"
    )
