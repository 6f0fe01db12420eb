import pytest

from support.collector import Collector


@pytest.fixture
def collector():
    with Collector() as running:
        yield running
