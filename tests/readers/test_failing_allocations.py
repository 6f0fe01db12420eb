"""A host with a collector goes on, wherever the client gets no memory or thread."""

import itertools

import pytest

from support.hosts import fail_at
from support.programs import calls_by_name


@pytest.mark.parametrize("lasting", [None, 1], ids=["once", "from then on"])
def test_failures_at_each_point_never_break_the_stream(collector, lasting):
    env = {"IPROF_ADDR": collector.address.replace("127.0.0.1", "localhost"), "FAIL_ON": lasting}
    assert next(point for point in itertools.count(1) if not fail_at(point, env)) > 50
    assert calls_by_name(collector.json("--process", "all"))["often"] >= 1200
    assert "refused" not in collector.log()
