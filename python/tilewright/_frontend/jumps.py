"""`return`, `break` and `continue` as data.

Each is a hidden variable that says whether it is under way. It is merged and carried like any
other, so it is static where it can be, and a scalar where a run-time condition decides.
"""

from __future__ import annotations

import ast
import functools
import operator
from collections.abc import Iterable, Sequence
from typing import Any

from .._language import scalars
from .._language.values import Scalar
from .snapshot import Slot

RETURN, BREAK, CONTINUE = "<return>", "<break>", "<continue>"
ALL = RETURN, BREAK, CONTINUE
#: The jumps that end a loop.
EXITS = RETURN, BREAK
#: What a `return` gives. It is not bound before the first.
RESULT = "<result>"
RESULT_SLOT = Slot(0, RESULT)
#: What an arm of a branch gives if it is taken only while some jump is under way.
JUMPING = object()


def clear(variables: dict[str, Any], kinds: Iterable[str] = ALL) -> None:
    variables.update(dict.fromkeys(kinds, False))


def under_way(variables: dict[str, Any], kinds: Iterable[str] = ALL) -> bool | Scalar:
    flags = [variables[kind] for kind in kinds]
    if any(flag is True for flag in flags):
        return True
    run_time = [scalars.truth(flag) for flag in flags if flag is not False]
    return functools.reduce(operator.or_, run_time) if run_time else False


def hides_new_names(variables: dict[str, Any], is_jumping: bool, is_expanding: bool) -> bool:
    """Whether control is certain to jump to where no name that is unassigned now can be read.

    What an expanded loop assigns is visible after it, unlike what a run-time loop does.
    """
    kinds = [kind for kind in ALL if variables[kind] is not False]
    is_certain = is_jumping or any(variables[kind] is True for kind in kinds)
    return is_certain and (kinds == [RETURN] or not is_expanding)


def always_jumps(body: Sequence[ast.stmt]) -> bool:
    """Whether the text shows that control never reaches the end of `body`."""
    while body and isinstance(body[-1], ast.If):
        if not always_jumps(body[-1].body):
            return False
        body = body[-1].orelse
    return bool(body) and isinstance(body[-1], ast.Return | ast.Break | ast.Continue)
