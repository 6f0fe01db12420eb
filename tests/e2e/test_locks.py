"""Waits for contended locks, with libiprof-locks linked or preloaded, and for a program's own."""

import contextlib
import functools
import json
import re
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.collector import Collector
from support.programs import BUILD, LINK_SHARED, REPORT, ROOT, TOP, compile_program
from support.programs import environment, report_json, run, wait_for
from support.reports import problems, zone_named
from support.serving import scrape
from support.terminal import Terminal

SOURCES = ROOT / "tests/e2e/programs"
FOLDER = tempfile.TemporaryDirectory(prefix="iprof-locks-")
ARCHIVES = [BUILD / "lib/libiprof-locks.a", BUILD / "lib/libiprof.a"]
# The flags of each way to link, and the options that it needs.
WAYS = {
    "archive": (ARCHIVES, []),
    "static client": ([BUILD / "lib/libiprof.a"], ["--locks", "--allocs"]),
    "shared client": (LINK_SHARED, ["--locks"]),
    "address sanitizer": (["-fsanitize=address", *LINK_SHARED], ["--locks"]),
    "thread sanitizer": (["-fsanitize=thread", *LINK_SHARED], ["--locks"]),
}


@functools.cache
def compiled():
    flags = ["-c", "-D_GNU_SOURCE", "-fPIC"]
    return compile_program(SOURCES / "locks.c", Path(FOLDER.name) / "locks.o", *flags, libraries=())


@functools.cache
def program(way="archive"):
    # clang's ThreadSanitizer waits on conditions past our wrapper, which leaves the holder unknown.
    options = {"libraries": (), "compiler": "gcc" if way == "thread sanitizer" else None}
    return compile_program(compiled(), Path(FOLDER.name) / way, *WAYS[way][0], **options)


def profile(scenario, *options, way="archive"):
    return report_json(*WAYS[way][1], *options, "--", program(way), scenario)


def sides(report):
    """For each lock: its waits, and its main waiter and holder."""

    def main(parties):
        return parties[0]["zone"], parties[0]["channel"]

    return {
        re.sub(r"\+0x\w+", "", lock["name"]): (
            lock["waits"],
            main(lock["waiters"]),
            main(lock["holders"]),
        )
        for lock in report["locks"]
    }


LOAD = ("load", "main")


# One replaces malloc, and the other's sanitizer cannot be combined with that of a build.
UNSANITIZED = ("static client", "thread sanitizer")


@pytest.mark.parametrize(
    "way", [pytest.param(w, marks=[pytest.mark.unsanitized] * (w in UNSANITIZED)) for w in WAYS]
)
def test_each_wait_is_filed_under_its_lock_waiter_and_holder(way):
    report = profile("each", way=way)
    found = sides(report)
    # A sanitizer's own wrapper is what calls ours.
    place = next(name for name in found if name.startswith("lock at "))
    assert place == "lock at contend" or "sanitizer" in way
    assert found == {
        "cache": (2, LOAD, ("decode", "loader")),
        "table": (1, LOAD, ("decode", "reader")),
        "own_lock": (1, LOAD, ("decode", "spinner")),
        "asset cache": (1, LOAD, ("decode", "loader")),
        "queue": (1, LOAD, ("decode", "consumer")),
        place: (1, LOAD, ("decode", "loader")),
    }
    waited_ms = sum(lock["wait_ms"] for lock in report["locks"])
    assert zone_named(report, "load")["lock_wait_ms"] == pytest.approx(waited_ms, rel=0.02)
    assert all(10 <= lock["max_wait_ms"] <= lock["wait_ms"] + 0.01 for lock in report["locks"])
    assert zone_named(report, "decode")["lock_wait_ms"] == 0
    assert report["complete"] and not problems(report)


def test_a_programs_own_locks_need_no_add_on():
    report = report_json("--", program("shared client"), "each")
    assert sides(report) == {"own_lock": (1, LOAD, ("decode", "spinner"))}


def test_special_locks_and_conditions_behave_as_without_iprof():
    run(program("shared client"), "behave", env={"IPROF_ENABLE": "0"})
    run(program(), "behave", env={"IPROF_ENABLE": "0"})
    assert sides(profile("behave")) == {"timed": (1, ("behave", "main"), ("hoard", "hog"))}


def test_the_locks_of_cxx_are_named_after_their_symbols_or_else_their_zone(tmp_path):
    built = compile_program(
        SOURCES / "locks_std.cpp", tmp_path / "std", "-O0", "-std=c++14", compiler="c++"
    )
    both = (1, ("query", "thread"), LOAD)
    assert sides(report_json("--locks", "--", built)) == dict.fromkeys(
        ["store::guard", "main::shared", "lock in query"], both
    )


def test_the_verdict_and_the_timeline_name_both_sides(tmp_path):
    recording = tmp_path / "hitch.iprof"
    report = profile("hitch", "--frame", "10", "--record", recording)
    frame = report["frame"]
    assert (frame["culprit"], frame["reason"]) == ("load", "lock")
    assert frame["verdict"].endswith(' ms on the lock "cache", which decode on loader held.')
    assert list(sides(report)) == ["cache"]
    assert report_json(recording, "--frame", "9")["locks"] == []

    trace = json.loads(run(REPORT, recording, "--format", "trace").stdout)["traceEvents"]
    threads = {event["name"]: event["tid"] for event in trace if event["ph"] in "bX"}
    assert threads["waits for cache"] == threads["load"]
    assert threads["holds cache"] == threads["decode"]
    with Terminal() as terminal:
        terminal.start(TOP, "--frame", "10", recording)
        terminal.wait_for('on the lock "cache"')
        terminal.keys("6")
        terminal.wait_for("waits for cache, held by decode", "holds cache, wanted by load")

    copy = tmp_path / "copy.iprof"
    run(REPORT, recording, "-o", copy)
    assert report_json(copy)["locks"] == report_json(recording)["locks"]
    run(REPORT, recording, "--budget", "load:lock_wait<1ms", status=3)


@pytest.mark.parametrize("slow", ["load", "request"])
def test_the_verdict_of_a_call_and_of_a_task_names_both_sides(slow):
    report = profile("hitch", "--slowest", slow)
    call = report["slowest_calls"][0]
    assert (call["culprit"], call["reason"]) == ("load", "lock")
    assert call["verdict"].endswith(' ms on the lock "cache", which decode on loader held.')


def run_report(collector):
    """The text, which is empty until the program has connected."""
    command = [REPORT, "--connect", collector.address]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


def test_a_deadlock_is_named_with_who_waits_for_whom():
    with contextlib.ExitStack() as stack:
        collector = stack.enter_context(Collector("--metrics", "127.0.0.1:0"))
        variables = environment(IPROF_ADDR=collector.address)
        stuck = stack.enter_context(subprocess.Popen([program(), "deadlock"], env=variables))
        stack.callback(stuck.kill)
        terminal = stack.enter_context(Terminal())
        terminal.start(TOP, "--connect", collector.address)
        terminal.wait_for("K locks")
        terminal.keys("K")
        terminal.wait_for("Deadlock", "for table, held by reindex on indexer", "decode on loader")

        wait_for(lambda: len(collector.json()["lock_waits"]) == 3)
        report = collector.json()
        assert {
            (wait["waiter"]["channel"], wait["lock"], wait["holder"]["zone"], wait["deadlock"])
            for wait in report["lock_waits"]
        } == {
            ("main", "table", "reindex", True),
            ("indexer", "cache", "save", True),
            ("bystander", "index_lock", "save", False),
        }
        assert "deadlock" in problems(report)
        seconds = scrape(collector)['iprof_lock_wait_seconds_total{process="archive",lock="cache"}']
        assert seconds == pytest.approx(report["locks"][0]["wait_ms"] / 1000, abs=1e-5)

        collector.stop()
        later = stack.enter_context(Collector(listen=collector.address))
        wait_for(lambda: "Deadlock: save on main" in run_report(later))
        assert later.json()["locks"] == report["locks"]


def test_a_million_named_locks_take_flat_memory_and_displace_no_name():
    done = run(REPORT, "--format", "json", "--", program(), "million")
    assert set(sides(json.loads(done.stdout))) == {"first", "last"}
    assert int(done.stderr) < 4096


def test_a_forked_child_counts_only_its_own_waits():
    assert sides(profile("fork")) == {
        "cache": (1, LOAD, ("decode", "loader")),
        "table": (1, LOAD, ("decode", "reader")),
    }
