"""The targets of this build."""

from tilewright import _core

TARGETS = [name for name, _ in _core.targets()]
CHIPS = [name for name, is_modelled in _core.targets() if is_modelled]
QUICKEST = "cpu" if "cpu" in TARGETS else TARGETS[0]
