"""Keeps the tests' compiled kernels out of the user's own cache."""

import os

from support.tools import BUILD

os.environ["TILEWRIGHT_CACHE_DIR"] = str(BUILD / "test" / "cache")
