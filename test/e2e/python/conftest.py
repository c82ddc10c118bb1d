import pytest
import tilewright as tw
from e2e.python.targets import QUICKEST, TARGETS


@pytest.fixture(autouse=True)
def quickest_target():
    """What does not depend on the target runs where it compiles soonest."""
    tw.set_target(QUICKEST)
    yield
    tw.set_target(None)


@pytest.fixture(params=TARGETS)
def target(request, quickest_target):
    tw.set_target(request.param)
    return request.param
