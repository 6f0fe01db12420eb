"""The sampled clock. On a busy machine the exact one takes over, and the shares must still hold."""

import os

import pytest

from support.programs import REPORT, ROOT, compile_program, report_json, run

ALLOWED_POINTS = 5


@pytest.fixture(scope="module")
def shares(tmp_path_factory):
    output = tmp_path_factory.mktemp("sampled") / "shares"
    return compile_program(ROOT / "tests/e2e/programs/shares.c", output)


def measure(folder, *command):
    """Checks each zone's share and calls against the program's own figures."""
    env = {"IPROF_CLOCK": "sampled", "IPROF_FILE": folder / "%p.iprof"}
    words = run(*command, env=env).stderr.split()
    true_ms = dict(zip(words[::2], map(float, words[1::2])))
    report = report_json(*folder.glob("*.iprof"))
    zones = {zone["name"]: zone for zone in report["zones"]}
    for name, ms in true_ms.items():
        points = 100 * abs(zones[name]["self_ms"] - ms) / sum(true_ms.values())
        assert points < ALLOWED_POINTS, (name, true_ms, report)
    assert zones["brief"]["calls"] == 50 * zones["compute"]["calls"] == 50 * zones["paced"]["calls"]
    return report


def was_paused(report):
    return "sampling_paused" in [problem["kind"] for problem in report["problems"]]


@pytest.mark.parametrize("mode", ["plain", "frames", "fork"])
def test_shares_are_fair(shares, tmp_path, mode):
    report = measure(tmp_path, shares, 3000 if mode == "plain" else 2000, mode)
    assert report["clock"] == "sampled" or was_paused(report)


def test_on_one_cpu_the_exact_clock_takes_over(shares, tmp_path):
    report = measure(tmp_path, "taskset", "-c", min(os.sched_getaffinity(0)), shares, 300)
    assert report["clock"] == "exact" and was_paused(report)
    assert "the exact clock took over" in run(REPORT, *tmp_path.glob("*.iprof")).stdout


@pytest.mark.threaded
def test_time_goes_on_after_the_ticker_has_stopped(shares, tmp_path):
    measure(tmp_path, shares, 300, "restart")
