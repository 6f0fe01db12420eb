"""Zones in allocators and signal handlers, misused zones, odd names and jumping clocks."""

import csv
import io
import signal

import pytest

from support.collector import Collector
from support.hosts import Running, host, paths, profile
from support.programs import calls_by_name, run, wait_for
from support.reports import problems, zone_named
from support.serving import scrape
from support.top import Viewer


@pytest.mark.unsanitized
def test_zones_inside_the_allocator_count_in_threads_and_children(collector):
    with Running("allocator", "allocates", env=collector.env):

        def arrived():
            done = collector.report("--process", "all", "--format", "csv", status=None)
            return any(
                r.startswith("realloc,") and r.endswith(",60000") for r in done.stdout.split()
            )

        wait_for(arrived, "the calls of the parent and of the child, while both run")
    assert problems(collector.json("--process", "all")) == {}


@pytest.mark.threaded
def test_zones_in_a_signal_handler_all_count(collector):
    output, report = profile(collector, "zones", "handles_signals")
    assert calls_by_name(report) == dict(zip(["loop", "handler"], map(int, output.split())))
    assert problems(report) == {}


def test_a_handler_may_jump_out_of_an_edge(collector):
    _, report = profile(collector, "zones", "jumps_out_of_handlers")
    calls = calls_by_name(report)
    assert (calls["round"], calls["handler"], calls["after"]) == (300, 300, 10)
    assert "main;after" in paths(collector)
    assert set(problems(report)) <= {"unclosed_zone", "interrupted_edge"}


def test_depth_does_not_creep_under_longjmp(collector):
    _, report = profile(collector, "zones", "jumps")
    assert calls_by_name(report) == {"outer": 2000, "inner": 6000, "after": 1}
    assert paths(collector) == {"main;outer", "main;outer;inner", "main;after"}
    assert zone_named(report, "inner")["recursion"] == 3


def test_an_end_without_a_zone_is_a_problem(collector):
    _, report = profile(collector, "zones", "ends_too_often")
    assert calls_by_name(report) == {"before": 1, "after": 1}
    assert problems(report) == {"unmatched_end": 2}
    assert "not open" in collector.report().stdout


def test_strict_makes_that_an_assertion_and_nothing_else(collector, tmp_path):
    env = {**collector.env, "IPROF_STRICT": 1}
    done = run(host("zones"), "ends_too_often", env=env, status=-signal.SIGABRT, cwd=tmp_path)
    assert done.stdout == "" and "IPROF_STRICT" in done.stderr
    profile(collector, "zones", "jumps", env=env)
    assert calls_by_name(collector.json())["inner"] == 6000


def test_a_zone_that_never_ends_shows_in_every_frame(collector):
    profile(collector, "zones", "never_ends")
    rows = list(csv.DictReader(io.StringIO(collector.report("--format", "frames").stdout)))
    assert [(row["name"], row["calls"]) for row in rows] == [("forever", c) for c in "10000"]
    for row in rows[1:]:
        assert float(row["hier (ms)"]) == pytest.approx(float(row["frame (ms)"]), rel=0.001)


@pytest.mark.unsanitized
@pytest.mark.parametrize("counter_leads_ms", [1000, -3_600_000], ids=["leaps", "stands still"])
def test_times_follow_the_system_when_the_counter_jumps(collector, counter_leads_ms):
    output, report = profile(collector, "clock", "jumps", counter_leads_ms)
    assert (calls_by_name(report), report["frames"]) == ({"work": 30, "asleep": 1}, 30)
    assert 60 <= report["duration_ms"] <= int(output) + 500
    assert 55 <= zone_named(report, "work")["hier_ms"] <= report["duration_ms"]
    assert 0 <= zone_named(report, "asleep")["per_call_ms"]["max"] <= report["duration_ms"]
    assert 0 <= zone_named(report, "asleep")["hier_ms"] <= report["duration_ms"]


def test_names_stay_text_everywhere(tmp_path):
    names = ['a,"b"', "=SUM(1)", "x;y", "two\nlines", "\x1b[2Jclear", "物理", "bad\udcff\udcc3"]
    with Collector("--metrics", "127.0.0.1:0") as collector:
        _, report = profile(collector, "zones", "uses_names", *names)
        found = set(calls_by_name(report))
        (repaired,) = found - set(names)
        assert len(found) == len(names) and repaired.startswith("bad")

        def output(kind):
            collector.report("--format", kind, "-o", tmp_path / kind)
            return (tmp_path / kind).read_bytes().decode()

        rows = list(csv.reader(io.StringIO(output("csv"))))[2:]
        assert [len(row) for row in rows] == [4] * len(names)
        assert {'a,"b"', "'=SUM(1)", "two\nlines", "物理"} <= {row[0] for row in rows}
        assert [line.count(";") for line in output("folded").splitlines()] == [1] * len(names)
        assert "\x1b" not in output("text")
        assert sum(series.startswith("iprof_zone_calls") for series in scrape(collector)) == 7
        with Viewer("--connect", collector.address, "--smoothing", "0") as viewer:
            viewer.wait_for("物理", "[2Jclear", 'a,"b"')
