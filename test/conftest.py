"""Keeps compiled kernels out of the user's cache, and skips what the emulator cannot run."""

import os
import signal

import pytest
from support.tools import BUILD

os.environ["TILEWRIGHT_CACHE_DIR"] = str(BUILD / "test" / "cache")

# A shell starts a background job with SIGINT ignored, and the tests' children would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# `make test-pytorch` names this folder, and runs it with a Python that has PyTorch.
collect_ignore = ["pytorch"]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except Exception as error:
        if "computes the i8 outer product wrongly" in f"{error} {getattr(error, 'stderr', '')}":
            pytest.skip("i8 products on sme need a newer QEMU: run scripts/install-qemu")
        raise
