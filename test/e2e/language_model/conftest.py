import pytest
import tilewright as tw


@pytest.fixture(autouse=True)
def on_cpu():
    tw.set_target("cpu")
    yield
    tw.set_target(None)
