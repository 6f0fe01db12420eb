"""CPU, blocked and preempted time of real zones. How exact their shares are is for `make bench`."""

import pytest

from support.cpu_time import MODES, SOURCE, measure
from support.programs import compile_program
from support.recorded import Recorded

ROUNDS = 5
PARTS = ("cpu_ms", "blocked_ms", "preempted_ms")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return compile_program(SOURCE, tmp_path_factory.mktemp("cpu") / "cpu_time", "-D_GNU_SOURCE")


@pytest.mark.parametrize(
    "mode", [pytest.param(m, marks=[pytest.mark.threaded] * (m == "beside")) for m in MODES]
)
def test_zones_have_what_a_reading_at_every_edge_gives(program, tmp_path, mode):
    """CPU time is compared, not shares: a thread that is held up gets no more of it."""
    zones = measure(tmp_path, program, mode, ROUNDS)
    for ours, read in zones.values():
        assert sum(ours[part] for part in PARTS) == pytest.approx(ours["self_ms"], abs=0.01)
        cpu_ms = read["self_ms"] - read["blocked_ms"] - read["preempted_ms"]
        assert ours["cpu_ms"] == pytest.approx(cpu_ms, rel=0.2, abs=3), ours["name"]
    ours, read = zones["compute"]
    assert ours["blocked_ms"] < read["blocked_ms"] + 3
    assert zones["sleep long"][0]["blocked_ms"] > 17
    ours, read = zones["fault"]
    assert ours["faults"] == pytest.approx(read["faults"], rel=0.05)


def test_a_reading_is_no_part_of_the_call_that_it_comes_before(tmp_path):
    source = SOURCE.with_name("slow_readings.c")
    program = compile_program(source, tmp_path / "slow_readings", "-D_GNU_SOURCE")
    assert Recorded(tmp_path, program).zones["empty"]["per_call_ms"]["p50"] < 5


def test_a_thread_that_never_wakes_is_blocked(program, tmp_path):
    zone = Recorded(tmp_path, program, "alone", 1).zones["wait for ever"]
    assert zone["self_ms"] > 20 and zone["blocked_ms"] > 15 and zone["cpu_ms"] < 5


@pytest.mark.parametrize("setting", [{"IPROF_CPU": "Off"}, {"IPROF_CLOCK": "sampled"}])
def test_what_is_not_measured_is_absent(program, tmp_path, setting):
    zone = Recorded(tmp_path, program, "alone", 1, **setting).zones["sleep long"]
    assert zone["calls"] == 1 and not {*PARTS, "faults"} & set(zone)


def test_a_realtime_channel_has_none_and_its_neighbour_has(program, tmp_path):
    zones = Recorded(tmp_path, program, "realtime", 1).zones
    assert "cpu_ms" not in zones["sleep long"] and "cpu_ms" in zones["wait for ever"]
