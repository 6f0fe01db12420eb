"""Tasks, coroutines, and the examples of docs/servers.md."""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from pytest import approx

from support.programs import (
    BUILD,
    CXX,
    INCLUDES,
    IS_SANITIZED,
    REPORT,
    ROOT,
    calls_by_name,
    compile_program,
    environment,
    report_json,
    run,
    wait_for,
)
from support.recorded import PROGRAMS, Recorded
from support.top import Viewer, in_order, on

pytestmark = pytest.mark.threaded
TASKS = BUILD / "tests/tasks"
COROUTINES = PROGRAMS / "coroutines.cpp"
STRICT = "-std=c++20", "-Wall", "-Wextra", "-Wshadow", "-Wpedantic", "-Werror"


def slowest(recorded, name):
    return recorded.json("--slowest", name)["slowest_calls"]


def inside(call):
    return {
        zone["name"]: tuple(round(zone[key], 3) for key in ("self_ms", "hier_ms", "calls"))
        for zone in call["zones"]
    }


@pytest.fixture(scope="module")
def requests(tmp_path_factory):
    return Recorded(tmp_path_factory.mktemp("tasks"), TASKS, "requests", IPROF_CPU=0)


def test_a_task_has_calls_and_percentiles_and_no_time(requests):
    task = requests.zones["request"]
    assert (task["task"], task["calls"], task["self_ms"], task["hier_ms"]) == (True, 50, 0, 0)
    expected = {"mean": 12.4, "p50": 10, "p95": 10, "p99": 90, "p999": 90, "max": 90}
    assert task["per_call_ms"] == approx(expected, rel=0.02)
    assert not requests.zones["query"]["task"] and "(waiting)" not in requests.zones
    assert requests.zones["query"]["self_ms"] == approx(180) and not requests.problems


def test_a_slow_task_has_the_zones_that_ran_for_it_and_its_waiting(requests):
    slow, queued, *_ = slowest(requests, "request")
    assert slow["note"] == "GET /slow, with more text than one part holds"
    assert (slow["ms"], slow["waiting_ms"]) == approx((90, 4.5))
    assert inside(slow) == {
        "request": (0.5, 90, 1),
        "(waiting)": (4.5, 4.5, 1),
        "parse": (1, 1, 1),
        "search": (1, 83, 1),
        "query": (82, 82, 1),
        "reply": (1, 1, 1),
    }
    assert (slow["culprit"], slow["culprit_channel"]) == ("query", "pool")
    assert slow["excess_ms"] == approx(80, abs=0.1)
    assert (queued["culprit"], queued["waiting_ms"]) == ("(waiting)", approx(44.5))
    text = requests.text("text", "--slowest", "request")
    assert in_order("4.500 ms of it waiting: GET /slow", "query on pool", "lay waiting for 40")(
        text
    )


def test_a_slow_task_has_a_timeline_across_threads(requests):
    events = json.loads(requests.text("trace", "--slowest", "request"))["traceEvents"]
    spans = {(event["name"], round(event["dur"])) for event in events if event["ph"] == "X"}
    assert {("request", 90000), ("(waiting)", 44500), ("query", 82000), ("parse", 1000)} <= spans
    assert "unrelated" not in dict(spans)


def test_a_budget_holds_a_task(requests):
    command = "--budget", "request:call_p99<20ms", requests.path
    assert "request" in run(BUILD / "bin/iprof-report", *command, status=3).stderr


@pytest.mark.parametrize("statistic", ["p99", "max", "total", "self", "best"])
def test_a_budget_on_time_that_a_task_does_not_have_cannot_pass(requests, statistic):
    command = "--budget", f"request:{statistic}<1s", requests.path
    assert "a task has no" in run(BUILD / "bin/iprof-report", *command, status=1).stderr


def test_the_innermost_scope_gets_a_zone_and_sums_outlast_the_timeline(tmp_path):
    recorded = Recorded(tmp_path, TASKS, "nested", IPROF_CPU=0)
    (batch,), (item,) = slowest(recorded, "batch"), slowest(recorded, "item")
    assert inside(batch)["step"] == (5, 5, 5000) and inside(batch)["batch (zone)"] == (7, 7, 1)
    assert "resize" not in inside(batch) and batch["waiting_ms"] == 0
    assert inside(item)["resize"] == (7, 7, 1) and item["waiting_ms"] == approx(5)


def test_a_task_waits_while_its_fiber_does(tmp_path):
    (call,) = slowest(Recorded(tmp_path, TASKS, "on_a_fiber", IPROF_CPU=0), "request")
    assert (call["ms"], call["waiting_ms"]) == approx((8, 5))
    assert inside(call)["handle"] == (3, 3, 1)


@pytest.mark.parametrize("count", [100000, 150000])
def test_tasks_past_the_limit_are_counted(tmp_path, count):
    recorded = Recorded(tmp_path, TASKS, "many", count)
    assert set(recorded.problems) == ({"task_limit"} if count > 131072 else set())
    assert recorded.calls["connection"] + recorded.problems.get("task_limit", 0) == count


@pytest.mark.parametrize("clock", ["exact", "sampled"])
def test_no_task_is_lost_between_threads(tmp_path, clock):
    recorded = Recorded(tmp_path, TASKS, "handed_over", IPROF_CLOCK=clock)
    assert recorded.calls["job"] == 30000 and "unmatched_task" not in recorded.problems


def test_mistakes_are_counted_and_harm_nothing(tmp_path):
    recorded = Recorded(tmp_path, TASKS, "mistakes")
    assert recorded.calls == {"twice": 1, "still counted": 1, "never ended": 0}
    assert recorded.problems == {"unmatched_task": 4, "bad_name": 1}


def test_a_child_has_its_own_tasks():
    report = report_json("--", TASKS, "forked")
    assert calls_by_name(report) == {"request": 1, "both": 2, "save": 1} and not report["problems"]


def test_every_task_over_the_limit_is_kept(tmp_path):
    recorded = Recorded(tmp_path, TASKS, "requests", IPROF_CPU=0, IPROF_TIMELINE=9)
    assert len(slowest(recorded, "request")) == 50


def test_the_first_task_and_an_only_one_are_explained(tmp_path):
    recording = tmp_path / "cold.iprof"
    run(TASKS, "cold_start", env={"IPROF_FILE": recording, "IPROF_CPU": 0})
    first = report_json(recording, "--slowest", "request")["slowest_calls"][0]
    assert (first["ms"], first["culprit"]) == (70, "connect")
    assert re.search(r"^once .* 12\.0* ms$", run(REPORT, recording).stdout, re.M)


def test_a_stretch_keeps_its_slow_calls_in_a_recording_and_a_trace(tmp_path):
    whole, part = tmp_path / "whole.iprof", tmp_path / "part.iprof"
    run(TASKS, "cold_start", env={"IPROF_FILE": whole, "IPROF_CPU": 0, "IPROF_TIMELINE": 60})
    run(REPORT, whole, "--from", "0s", "-o", part)
    assert report_json(part, "--slowest", "request")["slowest_calls"][0]["ms"] == 70
    assert '"connect"' in run(REPORT, whole, "--from", "0s", "--format", "trace").stdout


def test_a_call_that_hangs_breaks_a_budget_while_it_is_open(collector):
    budgets = [f"--budget={name}:call_max<900ms" for name in ("request", "query")]
    command, env = (TASKS, "hangs"), environment(**collector.env)
    with subprocess.Popen(command, env=env, stdin=subprocess.PIPE):
        wait_for(lambda: collector.report(*budgets, status=None).stderr.count("is broken") == 2)
    assert "no call_mean" in collector.report("--budget=request:call_mean<1s", status=1).stderr
    assert "had not ended" in collector.report("--slowest", "query").stdout


def test_coroutines(tmp_path):
    """One test, so that the program is built once."""
    inner = BUILD / "obj/client.a", BUILD / "obj/protocol.a"
    program = compile_program(COROUTINES, tmp_path / "coroutines", *inner, *STRICT, libraries=())

    def play(scenario):
        (tmp_path / scenario).mkdir()
        return Recorded(tmp_path / scenario, program, scenario, IPROF_CPU=0)

    for recorded in play("one"), play("threads"):
        figures = {
            name: (round(zone["hier_ms"], 3), zone["calls"], round(zone["per_call_ms"]["max"], 3))
            for name, zone in recorded.zones.items()
            if name != "request"
        }
        assert figures == {
            "fetch": (16, 2, 8),
            "read": (12, 2, 6),
            "child": (4, 2, 2),
            "decode": (8, 2, 4),
            "idle": (600, 6, 100),
        }
        assert recorded.zones["fetch"]["per_call_ms"]["p50"] == approx(8, rel=0.02)
        call = slowest(recorded, "request")[0]
        assert call["ms"] - call["waiting_ms"] == approx(8) and not recorded.problems
    destroyed = play("destroyed")
    assert destroyed.zones["fetch"]["hier_ms"] == approx(4) and not destroyed.problems
    assert destroyed.zones["fetch"]["per_call_ms"]["max"] == approx(2)
    wrapped = play("plain-wrapped")
    assert wrapped.zones["plain"]["hier_ms"] == approx(1)
    assert wrapped.problems == {"zone_across_await": 2}  # at the suspension, and at its end
    assert play("plain").problems == {"zone_across_await": 1}
    assert play("plain-threads").problems["zone_across_await"] == 1
    assert not play("grown").problems
    assert play("loop").problems == {"zone_across_await": 1}


def test_the_coroutine_header_compiles_away(tmp_path):
    output = tmp_path / "coroutines.o"
    run(CXX, *STRICT, *INCLUDES, "-DIPROF_ENABLE=0", "-c", COROUTINES, "-o", output)
    assert "iprof" not in run("nm", output).stdout


def test_the_slow_request_of_the_shop_is_found_in_three_keys(tmp_path):
    def undisturbed_run():
        """Where the machine stops for long, all requests that are under way are slower."""
        recorded = Recorded(Path(tempfile.mkdtemp(dir=tmp_path)), BUILD / "examples/shop", 2000)
        return recorded if "/archive" in slowest(recorded, "request")[0]["note"] else None

    recorded = wait_for(undisturbed_run, "a run whose slowest request is the planted one")
    zones = "request", "parse", "query", "rank", "render", "reply"
    assert recorded.calls == dict.fromkeys(zones, 2000) and not recorded.problems
    call = slowest(recorded, "request")[0]
    assert {zone["name"] for zone in call["zones"]} == {*zones, "(waiting)"}
    assert call["zones"][0]["name"] == "query" and call["zones"][0]["blocked_ms"] > 200
    with Viewer(recorded.path) as top:
        top.wait_for("◆ request")
        top.press("w", on("request"), "GET /archive", "query on pool was blocked", "(waiting)")


def test_python_records_through_the_handles():
    if IS_SANITIZED:
        pytest.skip("Python cannot load a library that needs a sanitizer's runtime")
    jobs = sys.executable, "-B", ROOT / "docs/examples/python/jobs.py"
    report = report_json("--slowest", "job", "--", *jobs, env={"LD_LIBRARY_PATH": BUILD / "lib"})
    call = next(call for call in report["slowest_calls"] if call["note"] == "job 42")
    assert call["waiting_ms"] > 390 and inside(call)["hash"][2] == 1


def test_a_python_worker_that_ends_without_exit_handlers_loses_nothing():
    if IS_SANITIZED:
        pytest.skip("Python cannot load a library that needs a sanitizer's runtime")
    script = (
        "import iprof, multiprocessing\n"
        "def work():\n"
        "    with iprof.zone('hash'): pass\n"
        "work()\n"
        "multiprocessing.get_context('fork').Process(target=work).start()\n"
    )
    env = {"LD_LIBRARY_PATH": BUILD / "lib", "PYTHONPATH": ROOT / "docs/examples/python"}
    report = report_json("--", sys.executable, "-B", "-c", script, env=env)
    assert calls_by_name(report) == {"hash": 2} and report["complete"]
