"""Chooses the target of launches that name none."""

from __future__ import annotations

import enum

from .. import _core


class Platform(enum.Enum):
    """The vendor's parts. Each is a target with that part's cores and memories."""

    Ascend910B1 = "Ascend910B1"
    Ascend910B2 = "Ascend910B2"
    Ascend910B2C = "Ascend910B2C"
    Ascend910B3 = "Ascend910B3"
    Ascend910B4 = "Ascend910B4"
    Ascend910B4_1 = "Ascend910B4-1"
    Ascend910_9362 = "Ascend910_9362"
    Ascend910_9363 = "Ascend910_9363"
    Ascend910_9372 = "Ascend910_9372"
    Ascend910_9381 = "Ascend910_9381"
    Ascend910_9382 = "Ascend910_9382"
    Ascend910_9391 = "Ascend910_9391"
    Ascend910_9392 = "Ascend910_9392"
    Ascend950PR_950z = "Ascend950PR_950z"
    Ascend950PR_9579 = "Ascend950PR_9579"
    Ascend950PR_957b = "Ascend950PR_957b"
    Ascend950PR_957bx = "Ascend950PR_957bx"
    Ascend950PR_957c = "Ascend950PR_957c"
    Ascend950PR_957d = "Ascend950PR_957d"
    Ascend950PR_9589 = "Ascend950PR_9589"
    Ascend950PR_958b = "Ascend950PR_958b"
    Ascend950PR_9599 = "Ascend950PR_9599"
    Ascend950DT_950x = "Ascend950DT_950x"
    Ascend950DT_950y = "Ascend950DT_950y"
    Ascend950DT_9571 = "Ascend950DT_9571"
    Ascend950DT_9572 = "Ascend950DT_9572"
    Ascend950DT_9573 = "Ascend950DT_9573"
    Ascend950DT_9574 = "Ascend950DT_9574"
    Ascend950DT_9575 = "Ascend950DT_9575"
    Ascend950DT_9576 = "Ascend950DT_9576"
    Ascend950DT_9577 = "Ascend950DT_9577"
    Ascend950DT_9578 = "Ascend950DT_9578"
    Ascend950DT_9581 = "Ascend950DT_9581"
    Ascend950DT_9582 = "Ascend950DT_9582"
    Ascend950DT_9582x = "Ascend950DT_9582x"
    Ascend950DT_9583 = "Ascend950DT_9583"
    Ascend950DT_9584 = "Ascend950DT_9584"
    Ascend950DT_9585 = "Ascend950DT_9585"
    Ascend950DT_9586 = "Ascend950DT_9586"
    Ascend950DT_9587 = "Ascend950DT_9587"
    Ascend950DT_9588 = "Ascend950DT_9588"
    Ascend950DT_9591 = "Ascend950DT_9591"
    Ascend950DT_9592 = "Ascend950DT_9592"
    Ascend950DT_9595 = "Ascend950DT_9595"
    Ascend950DT_9596 = "Ascend950DT_9596"
    Ascend950DT_95A1 = "Ascend950DT_95A1"
    Ascend950DT_95A2 = "Ascend950DT_95A2"


def set_target(target: str | Platform | None) -> None:
    """Sets the target for the whole process. None restores `TILEWRIGHT_TARGET`, or `ascend910b`."""
    name = target.value if isinstance(target, Platform) else target
    _core.set_default_target("" if name is None else _core.target_name(name))
