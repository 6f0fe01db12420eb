"""The limits that take too long to reach for `make test`, through the real client and collector."""

import platform
from contextlib import ExitStack

import pytest

from support.collector import Collector
from support.hosts import Game, host, profile
from support.programs import calls_by_name, run
from support.reports import problems
from support.serving import connect_viewer, peak_kib

ZONES = 65_536


def test_as_many_zones_as_the_limit(collector):
    _, report = profile(collector, "limits", "names", ZONES)
    assert calls_by_name(report) == {f"zone {number}": 1 for number in range(1, ZONES + 1)}
    assert problems(report) == {}


def test_millions_of_names_go_to_overflow_in_flat_memory(collector):
    output, report = profile(collector, "limits", "names", 3_000_000)
    calls = calls_by_name(report)
    assert calls.pop("(overflow)") == 3_000_000 - ZONES == problems(report)["name_limit"]
    assert list(calls.values()) == [1] * ZONES
    early_kib, late_kib = map(int, output.split())
    assert late_kib <= 1.1 * early_kib


@pytest.mark.parametrize("callers, found", [(1000, set()), (2100, {"node_limit"})])
def test_call_paths(collector, callers, found):
    _, report = profile(collector, "limits", "nodes", callers)
    calls = calls_by_name(report)
    assert ("(overflow)" in calls, calls.pop("(overflow)", 0)) == (bool(found), 0)
    assert calls == {
        **{f"caller {number}": 1 for number in range(callers)},
        **{f"callee {number}": callers for number in range(999)},
    }
    assert set(problems(report)) == found and report["processes"][0]["state"] == "ended"


@pytest.mark.parametrize("excess", [0, 10])
def test_open_channels(collector, excess):
    _, report = profile(collector, "limits", "open_channels", 16_384 + excess)
    assert calls_by_name(report) == {"zone 0": 16_384}
    assert problems(report) == ({"channel_limit": excess} if excess else {})


def test_short_threads_lose_no_zone_in_flat_memory(collector):
    output, report = profile(collector, "zones", "starts_short_threads", 100_000)
    assert (calls_by_name(report), problems(report)) == ({"short": 100_000}, {})
    early_kib, late_kib = map(int, output.split())
    assert late_kib <= 1.1 * early_kib


@pytest.mark.parametrize("programs, viewers", [(256, 32), (300, 40)])
def test_programs_and_viewers_on_one_collector(collector, programs, viewers):
    with ExitStack() as stack:
        games = [stack.enter_context(Game(collector.address, 3)) for _ in range(programs)]
        for _ in range(viewers):
            stack.callback(connect_viewer(collector.address).close)
        for game in games:
            game.play(10)
            game.flush()
        report = collector.json("--process", "all")
    assert [process["state"] for process in report["processes"]] == ["live"] * programs
    assert calls_by_name(report) == {name: programs * n for name, n in games[0].calls().items()}


def play_ten_minutes(collector):
    with Game(collector.address, 200) as game:
        for _ in range(60):
            game.play(600)
            game.flush()
    report = collector.json()
    assert (calls_by_name(report), report["frames"]) == (game.calls(), 36_000)
    assert report["lost_frames"] == 0
    sampled = range(1, 36_000, 3599)
    return [collector.report("--frame", number, status=None).returncode == 0 for number in sampled]


def test_ten_minutes_of_history_fit_the_default_memory(collector):
    assert all(play_ten_minutes(collector))


def test_history_past_the_memory_loses_its_oldest_frames():
    with Collector("--memory", 16) as collector:
        kept = play_ten_minutes(collector)
        assert kept[-1] and not all(kept)
        assert peak_kib(collector.process) <= 1.25 * 16 * 1024


def test_a_counter_that_is_not_steady_is_not_used(collector):
    """The emulated x86-64 processor has no invariant TSC. On aarch64 the counter is steady."""
    is_x86 = platform.machine() == "x86_64"
    emulator = ["qemu-x86_64", "-cpu", "qemu64"] if is_x86 else []
    reads = int(run(*emulator, host("clock"), "counts_reads", env=collector.env).stdout)
    assert reads >= 200 if is_x86 else reads < 200
    report = collector.json()
    assert calls_by_name(report) == {"work": 10, "counted": 100}
    assert 20 <= report["zones"][0]["hier_ms"] <= report["duration_ms"] < 60_000
