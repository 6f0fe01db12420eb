"""The sampled clock gives fair shares, and hands over to the exact one where it cannot."""

import csv
import os

import pytest

from support.programs import BUILD, REPORT, compile_program, run
from support.shares import ALLOWED_POINTS, SOURCE, sample, was_paused


@pytest.fixture(scope="module")
def shares(tmp_path_factory):
    return compile_program(SOURCE, tmp_path_factory.mktemp("sampled") / "shares")


@pytest.fixture(scope="module")
def always_sampled(tmp_path_factory):
    archives = (BUILD / "obj" / name for name in ("client.a", "protocol.a"))
    flags = (SOURCE.with_name("stubborn_ticker.c"), *archives, "-Wl,--wrap=tick_timing_update")
    program = tmp_path_factory.mktemp("sampled") / "always"
    return compile_program(SOURCE, program, *flags, libraries=())


def measure(folder, *command):
    """When the whole process stands still, the next tick may give that time to any zone."""
    report, off_points, stalled_points = sample(folder, *command)
    assert off_points < ALLOWED_POINTS + stalled_points, report
    calls = {zone["name"]: zone["calls"] for zone in report["zones"]}
    assert calls["brief"] == 50 * calls["compute"] == 50 * calls["paced"]
    return report


@pytest.mark.parametrize("mode", ["plain", "frames", "fork"])
def test_shares_are_fair(always_sampled, tmp_path, mode):
    report = measure(tmp_path, always_sampled, 3000 if mode == "plain" else 2000, mode)
    assert report["clock"] == "sampled" and not was_paused(report)
    assert not any("p50" in zone["per_call_ms"] for zone in report["zones"])
    if mode == "frames":
        rows = csv.DictReader(
            run(REPORT, "--format", "frames", *tmp_path.glob("*.iprof")).stdout.splitlines()
        )
        # Each call spins for 1 ms, so only a clock that stands between ticks can make one shorter.
        assert min(float(row["self (ms)"]) for row in rows if row["name"] == "compute") < 0.9


def test_shares_are_fair_whichever_clock_this_machine_allows(shares, tmp_path):
    report = measure(tmp_path, shares, 2000, "frames")
    assert report["clock"] == "sampled" or was_paused(report)


def test_on_one_cpu_the_exact_clock_takes_over(shares, tmp_path):
    report = measure(tmp_path, "taskset", "-c", min(os.sched_getaffinity(0)), shares, 300)
    assert report["clock"] == "exact" and was_paused(report)
    assert "the exact clock took over" in run(REPORT, *tmp_path.glob("*.iprof")).stdout


@pytest.mark.threaded
def test_time_goes_on_after_the_ticker_has_stopped(shares, tmp_path):
    measure(tmp_path, shares, 2000, "restart")
