"""`profile`: the modelled time of the launches inside a `with`."""

from __future__ import annotations

from contextvars import ContextVar
from typing import Any

active_profile: ContextVar[Any] = ContextVar("active_profile", default=None)
