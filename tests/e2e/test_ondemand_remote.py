"""Switching the functions of a running program, from iprof-report and iprof-top."""

import subprocess
from contextlib import contextmanager

import pytest

from support import ondemand
from support.collector import Collector
from support.instrumented import call_tree, record
from support.programs import REPORT, calls_by_name, environment, report_json, run, wait_for
from support.reports import zone_named
from support.top import Viewer, on, without

pytestmark = pytest.mark.threaded


@pytest.fixture(scope="module")
def flow(tmp_path_factory):
    return ondemand.build("flow.c", tmp_path_factory.mktemp("remote") / "flow", "-O1")


@contextmanager
def running(collector, *command, functions="none"):
    """Yields a function that has the program call `on_request` so often."""
    env = environment(**collector.env, IPROF_FUNCTIONS=functions)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*command, "frames"], env=env, bufsize=0, **pipes) as program:

        def request(count, in_child=False):
            byte = b"f" if in_child else b"."
            for _ in range(count):
                program.stdin.write(byte)
                assert program.stdout.read(1) == byte

        wait_for(lambda: "update" in run(REPORT, env=collector.env, status=None).stdout)
        yield request
    assert program.returncode == 0


def test_a_function_is_exact_from_then_on_and_never_taken_for_the_whole(flow, tmp_path):
    late, whole = tmp_path / "late.iprof", tmp_path / "whole.iprof"
    with Collector() as collector:
        with running(collector, flow, functions="on_request") as request:
            request(3)
            off = report_json("--functions", "none", env=collector.env)
            assert (list(calls_by_name(off)), off["functions_off"]) == (["update"], ["on_request"])
            request(4)
            wrong = run(REPORT, "--functions", "Request", env=collector.env, status=1)
            assert "has no function 'Request'; it has on_request" in wrong.stderr
            text = run(REPORT, "--functions", "on_re*, inner", env=collector.env).stdout
            assert "since they came on: " in text and "inner (since " in text
            request(5)
        run(REPORT, "--format", "recording", "-o", late, env=collector.env)
    zones = {zone["name"]: zone for zone in report_json(late)["zones"]}
    assert zones["on_request"]["calls"] == 5 and zones["on_request"]["on_since_ms"] > 1000
    assert zones["on_request"]["partial"] and "partial" not in zones["update"]
    assert "main;update;inner" in call_tree(late)

    unproven = run(REPORT, "--budget", "on_request:calls<6", late, status=1)
    assert "on for only a part of the run" in unproven.stderr
    run(REPORT, "--budget", "on_request:calls<5", late, status=3)
    run(flow, "frames", input="." * 12, env={"IPROF_FILE": whole, "IPROF_FUNCTIONS": "on_request"})
    for base, now in ((whole, late), (late, whole)):
        compared = run(REPORT, "--format", "csv", "--diff", base, now).stdout
        assert "update" in compared and "on_request" not in compared


def test_a_function_that_one_process_never_had_on_passes_no_budget(flow):
    def gate(second, status):
        case = "frames" if second == "none" else ""
        script = f'echo | "$0" frames; echo | IPROF_FUNCTIONS={second} "$0" {case}'
        options = ("--functions=on_request", "--budget=on_request:calls<2", "-o", "/dev/null")
        return run(REPORT, *options, "--", "sh", "-c", script, flow, status=status).stderr

    assert "only a part of the run" in gate("none", 1)
    gate("on_request", 0)


@pytest.mark.unsanitized
def test_a_child_that_inherits_a_late_function_does_not_stand_for_earlier_ones(flow):
    with Collector() as collector:
        with running(collector, flow) as request:
            request(2, in_child=True)
            run(REPORT, "--functions", "on_request", env=collector.env)
            request(1, in_child=True)
        options = ("--process=all", "--budget=on_request:calls<2")
        assert "only a part of the run" in collector.report(*options, status=1).stderr
        assert zone_named(collector.json("--process=all"), "on_request")["on_since_ms"] > 1000


@pytest.mark.parametrize("now", ["auto", "inner"])
def test_self_time_is_not_held_against_a_base_with_other_functions_on(flow, tmp_path, now):
    base = tmp_path / "base.iprof"
    run(flow, "frames", input=".", env={"IPROF_FILE": base, "IPROF_FUNCTIONS": "none"})
    command = ("--diff", base, "--budget=update:self<+1s", "--", flow, "frames")
    done = run(REPORT, *command, input=".", status=1, env={"IPROF_FUNCTIONS": now})
    assert "other functions on" in done.stderr and "chose other functions" in done.stdout


def test_keys_open_close_and_find(flow, collector):
    with running(collector, flow), Viewer("--connect", collector.address) as top:
        top.wait_for(on("update"))
        top.press("3", "▶")
        top.wait_for(on("update"))
        top.press("x", "◐ outer")
        assert set(call_tree(env=collector.env)) == {"main;update", "main;update;outer"}
        top.press("j", on("outer"))
        top.press("x", "◐ inner")
        top.press("k", on("update"))
        top.press("X", "Closed update")
        wait_for(lambda: set(call_tree(env=collector.env)) == {"main;update"})
        top.press("X", "has not opened that zone")
        top.press("F", "Switch on:")
        top.type("elsewhere")
        top.press("Enter", on("elsewhere"))
        top.wait_for(without("inner  "))


def test_a_marked_function_that_was_watched_counts_once(tmp_path, collector):
    program = ondemand.build("marked.cpp", tmp_path / "marked", "-g")
    with running(collector, program), Viewer("--connect", collector.address) as top:
        top.wait_for("update")
        top.press("/", "")
        top.type("update")
        top.press("Enter", on("update"))
        top.press("x", "")
        wait_for(lambda: any("lambda" in path for path in call_tree(env=collector.env)))
        run(REPORT, "--functions", "draw", env=collector.env)
        frames = report_json(env=collector.env)["frames"]
        wait_for(lambda: report_json(env=collector.env)["frames"] > frames + 3)
        zones = report_json(env=collector.env)["zones"]
    assert [zone["name"] for zone in zones if "draw" in zone["name"]] == ["draw"]
    assert [zone["line"] for zone in zones if "lambda" in zone["name"]] == [16]


def test_a_stripped_program_takes_a_glob_for_all(flow, tmp_path, collector):
    run("strip", flow, "-o", tmp_path / "bare")
    with running(collector, tmp_path / "bare"):
        run(REPORT, "--functions", "*", env=collector.env)
        wait_for(lambda: "bare+0x" in run(REPORT, env=collector.env).stdout)


def test_a_program_that_may_no_longer_change_its_code_says_so(flow, collector):
    with running(collector, flow, "refuse"):
        refused = run(REPORT, "--functions", "inner", env=collector.env, status=1)
        assert "is not allowed to change its code" in refused.stderr
        assert list(calls_by_name(report_json(env=collector.env))) == ["update"]


def test_functions_needs_a_running_program(flow, tmp_path):
    record(tmp_path / "run.iprof", flow)
    done = run(REPORT, "--functions", "inner", tmp_path / "run.iprof", status=2)
    assert "needs a running program" in done.stderr
