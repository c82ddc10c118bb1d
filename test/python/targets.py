"""The targets of this build."""

from tilewright import _native

TARGETS = [name for name, _ in _native.targets()]
CHIPS = [name for name, is_modelled in _native.targets() if is_modelled]
QUICKEST = "cpu" if "cpu" in TARGETS else TARGETS[0]
