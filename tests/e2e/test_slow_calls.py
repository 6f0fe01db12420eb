"""Per-call percentiles and the slowest calls of a real program, in every output."""

import csv
import json

import pytest
from pytest import approx

from support.collector import Collector
from support.hosts import Running
from support.programs import BUILD, REPORT, ROOT, report_json, run
from support.reports import zone_named
from support.serving import scrape
from support.top import Viewer, in_order, on, without

pytestmark = pytest.mark.threaded
REQUESTS = BUILD / "tests/requests"


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    path = tmp_path_factory.mktemp("calls") / "server.iprof"
    run(REQUESTS, 2, env={"IPROF_FILE": path, "IPROF_TIMELINE": 20})
    return path


def test_a_request_that_sleeps_is_blamed_on_its_blocked_query():
    report = report_json("--slowest", "request", "--", REQUESTS, "real")
    call = next(call for call in report["slowest_calls"] if call["note"].startswith("GET /slow"))
    assert (call["culprit"], call["reason"], call["channel"]) == ("query", "blocked", "main")
    assert call["ms"] >= call["zones"][0]["blocked_ms"] > 200


def test_reports_have_the_percentiles(recording):
    expected = {"mean": 0.169, "p50": 0.05, "p95": 0.05, "p99": 2, "p999": 2, "max": 80}
    per_call = zone_named(report_json(recording), "request")["per_call_ms"]
    assert per_call == approx(expected, rel=0.02)
    text = run(REPORT, recording).stdout
    assert in_order("per call", "p99.9", "request", "49.6", " us", "2.0", " ms", "80.000 ms")(text)
    done = run(REPORT, recording, "--format", "csv", "--columns", "calls, Call_P99.9,call_p50")
    _, header, *rows = csv.reader(done.stdout.splitlines())
    assert header == ["name", "calls", "call p50 (ms)", "call p99.9 (ms)"]
    assert ["parse", "1000", "0.020000", "0.020000"] in rows


def test_budgets_and_the_comparison_see_a_slower_tail(recording):
    run(REPORT, recording, "--budget", "request:call_p99<5ms", "--budget", "query:call_p50<40us")
    options = ("--diff", recording, "--budget", "request:call_p99<+10%", "--format", "json")
    done = run(REPORT, *options, "--", REQUESTS, 3, status=3)
    assert "call_p99 is 2.9" in done.stderr
    changes = zone_named(json.loads(done.stdout), "request")["per_call"]
    assert changes["p50"]["within_noise"] and not changes["p99"]["within_noise"]
    assert changes["p99"]["change_percent"] == approx(50, abs=5)


def test_an_old_recording_has_none_and_passes_no_budget_on_them():
    old = ROOT / "tests/recordings/version-1.iprof"
    zone = report_json(old)["zones"][0]
    assert set(zone["per_call_ms"]) == {"mean", "max"}
    done = run(REPORT, old, "--budget", f"{zone['name']}:call_p99<1s", status=1)
    assert "it has no call_p99" in done.stderr
    assert "None is kept" in run(REPORT, old, "--slowest", zone["name"]).stdout


def test_the_slowest_calls_are_printed_and_survive_saving(recording, tmp_path):
    copy = tmp_path / "copy.iprof"
    run(REPORT, recording, "-o", copy)
    calls = report_json(copy, "--slowest", "request")["slowest_calls"]
    assert calls == report_json(recording, "--slowest", "request")["slowest_calls"]
    assert [call["ms"] for call in calls] == [80] + [2] * 7
    assert [(zone["name"], zone["self_ms"]) for zone in calls[0]["zones"]] == [
        ("query", 79.98),
        ("parse", 0.02),
        ("request", 0),
    ]
    text = run(REPORT, copy, "--slowest", "request").stdout
    assert in_order("80.000 ms", "on main", "GET /slow", "query on main took", "parse")(text)
    assert "\x1b" not in text
    assert "no zone is named" in run(REPORT, copy, "--slowest", "nothing", status=1).stderr
    run(REPORT, copy, "--slowest", "request", "--format", "folded", status=2)


def test_a_trace_has_the_calls_over_the_limit_or_those_asked_for(recording):
    def spans(*options):
        events = json.loads(run(REPORT, recording, "--format", "trace", *options).stdout)
        return [(e["name"], round(e["dur"])) for e in events["traceEvents"] if e["ph"] == "X"]

    assert spans() == [("request", 80000), ("parse", 20), ("query", 79980)]
    assert spans("--slowest", "query") == [("query", 79980)] + [("query", 1980)] * 7


def test_w_goes_to_the_slow_request_and_not_to_a_wait(recording):
    with Viewer(recording) as top:
        top.wait_for("latency", "calls/s", "CALL P99", "calls, log scale", "p99.9 1.98 ms")
        top.press("w", on("request"), "1 of ", "GET /slow", "query on main took", "INSIDE IT")
        assert "epoll" not in top.press("w", "2 of ", "request took 2.0 ms")
        top.press("W Enter Down Enter", "zoomed", without("STARTED"))
        top.press("Escape", without("zoomed"))
        top.press("Escape", "STARTED")
        top.press("C", "1 of 8 slowest")
        top.press("Escape", "CALL P99")
    with Viewer(recording, "--slowest", "epoll", size=(80, 24)) as top:
        top.wait_for(on("epoll"), "1 of 4 slowest", "900 ms")


def test_w_tells_of_a_request_that_hangs():
    with Collector() as collector, Running("hanging", env=collector.env):
        with Viewer("--connect", collector.address) as top:
            top.wait_for("request")
            top.press("w", "A call of request on main has not ended after")


def test_the_metrics_add_up_processes_and_have_no_empty_frame_histogram():
    with Collector("--metrics", "127.0.0.1:0") as collector:
        for tail_ms in (3, 6):
            run(REQUESTS, tail_ms, env=collector.env)
        page = scrape(collector)
    labels = 'process="requests",zone="request"'
    buckets = {"0.0001": 1958, "0.002": 1958, "0.005": 1978, "0.01": 1998, "0.1": 2000}
    for limit, count in buckets.items():
        assert page[f'iprof_zone_call_seconds_bucket{{{labels},le="{limit}"}}'] == count
    assert page[f"iprof_zone_call_seconds_sum{{{labels}}}"] == approx(0.438, rel=0.02)
    assert not any(series.startswith("iprof_frame_seconds") for series in page)
