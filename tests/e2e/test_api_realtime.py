"""A real-time channel is safe in an audio callback."""

import pytest

from support.programs import IS_SANITIZED, compile_program
from support.recorded import PROGRAMS, Recorded

ZONES_IN_A_BUFFER = 4
SINGLE_CALLS = 2


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    output = tmp_path_factory.mktemp("realtime") / "realtime"
    wrapped = "-Wl,--wrap=malloc,--wrap=pthread_mutex_lock"
    return compile_program(PROGRAMS / "realtime.c", output, "-D_GNU_SOURCE", wrapped)


def play(program, folder, scenario):
    recorded = Recorded(folder, program, scenario)
    # A sanitizer's shadow memory has page faults of its own.
    faults = "" if IS_SANITIZED else " 0 faults"
    assert recorded.stdout.startswith("0 allocations, 0 locks, 0 system calls," + faults)
    return recorded


def test_nothing_blocks_even_at_the_first_use_of_a_zone(program, tmp_path):
    recorded = play(program, tmp_path, "roomy")
    assert recorded.problems == {} and recorded.json("--channel", "audio")["frames"] == 2000
    assert sum(recorded.calls.values()) == 2000 * ZONES_IN_A_BUFFER + SINGLE_CALLS
    assert (recorded.calls["fill_buffer"], recorded.calls["va"]) == (2000, 100)
    assert recorded.report["counters"][0]["last"] == 20
    assert recorded.report["messages"][0]["text"] == "audio started"


def test_a_full_channel_drops_whole_zones_and_recovers(program, tmp_path):
    recorded = play(program, tmp_path, "full")
    lost_zones = 20000 * ZONES_IN_A_BUFFER + SINGLE_CALLS - sum(recorded.calls.values())
    lost_frames = 20000 - recorded.json("--channel", "audio")["frames"]
    assert lost_zones > 0 and recorded.problems == {"realtime_drop": lost_zones + lost_frames}
    assert {path.split(";")[1] for path in recorded.paths} <= {"fill_buffer", "fade", "afterwards"}
    assert recorded.calls["afterwards"] == 1
