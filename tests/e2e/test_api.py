"""Each call and variable of <iprof/iprof.h>, from C with libiprof.a and from C++ with the .so."""

import json
import re
import struct
import subprocess

import msgpack
import pytest

from support.collector import Collector, ReservedPort
from support.peer import MAGIC, TIMELINE
from support.programs import (
    DEADLINE_S,
    LINK_SHARED,
    ROOT,
    calls_by_name,
    compile_program,
    environment,
    report_json,
    run,
)
from support.recorded import PROGRAMS, Recorded

SOURCE = PROGRAMS / "api.c"


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    return compile_program(SOURCE, tmp_path_factory.mktemp("c") / "api")


@pytest.fixture(scope="module", params=["c-static", "cpp-shared"])
def each_api(request, api, tmp_path_factory):
    if request.param == "c-static":
        return api
    source = tmp_path_factory.mktemp("cpp") / "api.cpp"
    source.write_text(f'#include "{SOURCE}"\n')
    return compile_program(source, source.with_suffix(""), *LINK_SHARED, libraries=())


def line_of(text):
    return next(n for n, line in enumerate(SOURCE.read_text().splitlines(), 1) if text in line)


def test_zones_of_every_kind(each_api, tmp_path):
    recorded = Recorded(tmp_path, each_api, "zones")
    block = f"zones (api.c:{line_of('IPROF_SCOPE()')})"
    assert (recorded.stderr, recorded.problems, recorded.report["frames"]) == ("", {}, 3)
    assert recorded.calls == {
        **dict.fromkeys(["outer", "wait", "begun", "pear", "disk", block], 3),
        **{"descend": 9, "work": 9, "apple 0": 2, "apple 1": 1, "script": 1},
    }
    assert {n: calls for n, (_, calls) in recorded.frames("work").items()} == {0: 1, 1: 3, 2: 4}
    assert {"main;outer;begun", "main;outer;wait", "main;outer;descend"} <= recorded.paths
    zones = recorded.zones
    assert {name for name, zone in zones.items() if zone["wait"]} == {"wait", "script"}
    assert 6 <= zones["wait"]["self_ms"] < zones["outer"]["hier_ms"]
    assert zones["descend"]["recursion"] == 3
    colors = [zones[name]["color"] for name in ("disk", "pear", "script")]
    assert colors == ["#dcd214", "#000000", "#010203"]
    assert (zones["disk"]["file"], zones["disk"]["line"]) == (str(SOURCE), line_of('"disk"'))
    assert (zones["script"]["file"], zones["script"]["line"]) == ("script.lua", 12)
    assert recorded.report["counters"] == [
        {"name": "entities", "last": 7, "min": 7, "max": 10},
        {"name": "load", "last": 0.75, "min": 0, "max": 0.75},
    ]
    messages = [(message["frame"], message["text"]) for message in recorded.report["messages"]]
    assert messages == [(0, "tick"), (1, "level loaded"), (2, "tick")]


def test_a_default_color_depends_on_the_name_alone(api, tmp_path):
    first, second = (Recorded(tmp_path, api, name).zones for name in ("zones", "channels"))
    assert first["work"]["color"] == second["work"]["color"] != first["outer"]["color"]


def test_null_empty_and_long_names(each_api, tmp_path):
    recorded = Recorded(tmp_path, each_api, "bad_names")
    cut = "x" + "é" * 511
    assert recorded.calls == {"(unnamed)": 5, cut: 1}
    assert recorded.problems == {"bad_name": 13, "bad_value": 1}
    assert [message["text"] for message in recorded.report["messages"]] == [cut]
    assert recorded.report["counters"] == []


def test_ends_that_match_no_begin(each_api, tmp_path):
    recorded = Recorded(tmp_path, each_api, "bad_ends")
    assert recorded.problems == {"unmatched_end": 2, "unclosed_zone": 1}
    assert recorded.calls == {"scope": 1, "left open": 1, "work": 1, "twice": 1}
    assert recorded.paths <= {"main;scope", "main;scope;left open", "main;work", "main;twice"}


def test_strict_mode_aborts_at_the_first_unmatched_end(api, tmp_path):
    recorded = Recorded(tmp_path, api, "bad_ends", status=-6, IPROF_STRICT=1)
    assert recorded.stdout == "so far so good\n" and "IPROF_STRICT" in recorded.stderr
    assert Recorded(tmp_path, api, "zones", IPROF_STRICT=1).calls["work"] == 9


def test_closed_and_wrong_channels(each_api, tmp_path):
    recorded = Recorded(tmp_path, each_api, "bad_channels")
    assert recorded.problems == {"unmatched_end": 2, "closed_channel": 9}
    assert calls_by_name(recorded.json("--channel", "main")) == {"on main": 1, "work": 1}
    assert calls_by_name(recorded.json("--channel", "closed")) == {"open at the close": 1}
    assert "lost" not in recorded.calls


def test_a_channel_outlasts_its_close_while_bound_and_is_suspended_by_a_threads_end(api, tmp_path):
    recorded = Recorded(tmp_path, api, "held_channels")
    assert calls_by_name(recorded.json("--channel", "closed")) == {"work": 2}
    assert calls_by_name(recorded.json("--channel", "opened next")) == {"next": 1}
    assert recorded.zones["parked"]["hier_ms"] < float(recorded.stdout) + 1
    assert (recorded.calls["work"], recorded.problems) == (3, {})


def test_channels_are_bound_suspended_and_driven_from_any_thread(each_api, tmp_path):
    recorded = Recorded(tmp_path, each_api, "channels")
    assert recorded.problems == {}
    for channel, calls in {
        "main": {"outer": 1, "work": 1},
        "queue": {"job": 1, "suspended": 1},
        "loader": {"work": 3, "asleep": 1},
        "unbound": {"aside": 1},
    }.items():
        assert calls_by_name(recorded.json("--channel", channel)) == calls
    ms = {name: zone["hier_ms"] for name, zone in recorded.zones.items()}
    assert ms["job"] >= 2.9 and ms["asleep"] >= 19.9
    # They take turns on one thread, so none of them can have earned another's time.
    assert ms["outer"] + ms["suspended"] + ms["asleep"] <= recorded.report["duration_ms"]


def test_a_channel_has_frames_of_its_own(each_api, tmp_path):
    recorded = Recorded(tmp_path, each_api, "own_frames")
    assert (recorded.report["frames"], recorded.json("--channel", "audio")["frames"]) == (3, 12)
    assert [calls for _, calls in recorded.frames("work").values()] == [4, 4, 4]
    buffers = recorded.frames("mix", "--channel", "audio")
    assert [calls for _, calls in buffers.values()] == list(range(1, 13))
    assert recorded.calls == {"mix": 79, "work": 12}


def test_thread_names(each_api, tmp_path):
    recorded = Recorded(tmp_path, each_api, "threads")
    channels = [channel["name"] for channel in recorded.report["channels"]]
    assert {name: calls_by_name(recorded.json("--channel", name)) for name in channels} == {
        "main": {"work": 1},
        "first": {"first": 2, "work": 2},
        "inside": {"inside": 2, "work": 2},
        "by system": {"by system": 1, "work": 1},
        "thread": {"none": 2, "work": 2},
    }


def test_a_name_from_the_system_may_follow_the_first_zone(api, tmp_path):
    recorded = Recorded(tmp_path, api, "late_name")
    assert calls_by_name(recorded.json("--channel", "late")) == {"late": 1, "work": 1}
    assert "thread" not in [channel["name"] for channel in recorded.report["channels"]]


def test_stopwatches_log_and_are_zones(each_api, tmp_path):
    recorded = Recorded(tmp_path, each_api, "stopwatches")
    lines = re.findall(r"perf: (\w+): (\d+\.\d\d) ms\n", recorded.stderr)
    assert [name for name, _ in lines] == ["returned", "load"] * 2
    assert all(float(ms) >= 2 for _, ms in lines)
    assert (recorded.calls, recorded.problems) == ({"load": 2, "returned": 2}, {})
    assert "main;load;returned" in recorded.paths


def test_cpp_functions_and_exceptions(tmp_path):
    program = compile_program(PROGRAMS / "classes.cpp", tmp_path / "classes")
    recorded = Recorded(tmp_path, program)
    scales = {name: calls for name, calls in recorded.calls.items() if name.startswith("scale")}
    assert {("double" in name, calls) for name, calls in scales.items()} == {(False, 1), (True, 2)}
    assert recorded.calls == {
        **{"Body::step": 1, "Fluid::step": 2, "static constructor": 1, **scales},
        **dict.fromkeys(["tried", "thrown", "caught"], 3),
    }
    assert recorded.problems == {} and "failing;thrown" in recorded.paths
    assert calls_by_name(recorded.json("--channel", "failing")) == {"thrown": 3}


def test_the_fiber_example_keeps_a_stack_for_each_fiber(tmp_path):
    program = compile_program(ROOT / "docs/examples/fibers.c", tmp_path / "fibers")
    recorded = Recorded(tmp_path, program)
    assert (recorded.calls, recorded.problems) == ({"request": 3, "step": 12, "schedule": 5}, {})
    assert recorded.paths == {"fiber;request", "fiber;request;step", "scheduler;schedule"}
    assert 11.9 <= recorded.zones["request"]["hier_ms"] <= recorded.report["duration_ms"]


def test_a_late_collector_gets_exact_totals_through_flush_stop_and_start(each_api):
    with ReservedPort() as port, subprocess.Popen(
        [each_api, "steps"],
        env=environment(IPROF_ADDR=port.address),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as program:

        def go_on_until(line):
            print(file=program.stdin, flush=True)
            assert program.stdout.readline() == line

        def state():
            report = collector.json()
            return calls_by_name(report)["work"], report["frames"], report["processes"][0]["state"]

        assert program.stdout.readline() == "alone\n"
        with Collector(listen=port.address) as collector:
            go_on_until("flushed\n")
            assert state() == (50007, 51, "live")
            go_on_until("stopped\n")
            assert state() == (50007, 51, "ended")
            go_on_until("")
            assert program.wait(DEADLINE_S) == 0
            assert state() == (50027, 52, "ended")


def test_options_reach_the_collector_and_lines_the_callback(each_api, collector):
    done = run(each_api, "options", env={"OPTION_ADDRESS": collector.address})
    assert re.fullmatch(r"start 0\nperf info load: \d+\.\d\d ms\n", done.stdout) and not done.stderr
    report = collector.json()
    assert report["processes"][0]["name"] == "from options"
    assert calls_by_name(report) == {"load": 1, "work": 2}


def test_a_variable_wins_over_its_option(api, tmp_path):
    unused = tmp_path / "unused.iprof"
    recorded = Recorded(tmp_path, api, "options", OPTION_FILE=unused, IPROF_NAME="from outside")
    assert recorded.report["processes"][0]["name"] == "from outside" and not unused.exists()


def test_a_bad_option_fails_the_start_and_gets_the_default(api, tmp_path):
    recorded = Recorded(tmp_path, api, "options", OPTION_TIMELINE="soon")
    assert "iprof info ignoring IPROF_TIMELINE='soon'" in recorded.stdout and not recorded.stderr
    assert "start -1\n" in recorded.stdout and recorded.calls["work"] == 2


def test_a_bad_variable_is_told_once_though_the_start_reads_it_again(api, tmp_path):
    recorded = Recorded(tmp_path, api, "options", IPROF_CLOCK="fast")
    assert (recorded.stdout + recorded.stderr).count("ignoring IPROF_CLOCK") == 1


def test_profiling_off_is_inert_but_stopwatches_work(api, tmp_path):
    assert Recorded(tmp_path, api, "footprint", IPROF_ENABLE=0).stdout == "1 threads\n"
    assert Recorded(tmp_path, api, "stopwatches", IPROF_ENABLE=0).stderr.count("perf: load") == 2
    assert Recorded(tmp_path, api, "disabled").stdout == "1 threads\n"
    for scenario in ("zones", "bad_names", "bad_ends", "bad_channels", "own_frames", "threads"):
        assert Recorded(tmp_path, api, scenario, IPROF_ENABLE=0).stderr == ""
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "variable, good, bad",
    [
        ("IPROF_ENABLE", ["1", "", "1\r", " ", "yes", "On", "TRUE"], ["maybe"]),
        ("IPROF_LOG", ["0", "off", "No", "false"], ["2"]),
        ("IPROF_STRICT", ["0"], ["\x1b[2J\n"]),
        ("IPROF_CLOCK", ["exact", "sampled", " exact "], ["fast"]),
        ("IPROF_TIMELINE", ["auto", "16.7", "20ms", "20 ms"], ["-1", "1,5", "1e99"]),
        ("IPROF_ADDR", ["localhost", "[::1]:9", ":9"], ["host:70000", "[::1"]),
    ],
)
def test_a_bad_value_gets_one_line_and_the_default(api, tmp_path, variable, good, bad):
    for value in good + bad:
        recorded = Recorded(tmp_path, api, "zones", **{variable: value})
        line = f"iprof: ignoring {variable}[^\n\x1b]+\n" if value in bad else ""
        assert re.fullmatch(line, recorded.stderr) and recorded.calls["work"] == 9
        assert value == "sampled" or recorded.report["clock"] == "exact"


def test_a_windows_line_end_is_no_part_of_a_value(api, tmp_path):
    run(api, "zones", env={"IPROF_FILE": "run.iprof\r", "IPROF_NAME": "my game \r"}, cwd=tmp_path)
    assert report_json(tmp_path / "run.iprof")["processes"][0]["name"] == "my game"


def test_the_log_says_where_it_connects_and_why_that_fails(api, collector):
    lines = run(api, "footprint", env={**collector.env, "IPROF_LOG": 1}).stderr
    assert f"connected to {collector.address}" in lines
    with ReservedPort() as port:
        assert run(api, "footprint", env={"IPROF_ADDR": port.address}).stderr == ""
        lines = run(api, "footprint", env={"IPROF_ADDR": port.address, "IPROF_LOG": 1}).stderr
    assert port.address in lines and "refused" in lines


def test_a_wrong_token_is_told_once(api):
    with Collector(env={"IPROF_TOKEN": "secret"}) as collector:
        done = run(api, "steps", env={**collector.env, "IPROF_TOKEN": "guess"})
        assert done.stderr.count("\n") == 1 and "token" in done.stderr.lower()
        assert run(api, "zones", env=collector.env).stderr == ""
        assert calls_by_name(collector.json("--process", "all"))["work"] == 9


def test_a_file_is_named_by_pid_and_session_and_uses_no_network(api, tmp_path, collector):
    for _ in range(2):
        run(api, "zones", env={**collector.env, "IPROF_FILE": "a-%p-%s.iprof"}, cwd=tmp_path)
    names = [re.fullmatch(r"a-(\d+)-([0-9a-f]{16})\.iprof", p.name) for p in tmp_path.iterdir()]
    assert len({name[2] for name in names}) == 2
    for name in names:
        assert report_json(tmp_path / name[0])["processes"][0]["pid"] == int(name[1])
    assert collector.report(status=1).stdout == ""


def test_a_file_that_cannot_be_written_gets_one_line(api, tmp_path):
    stderr = Recorded(tmp_path / "missing", api, "hitch").stderr
    assert stderr.count("\n") == 1 and "missing/run.iprof" in stderr and "No such file" in stderr


def timelines_on_the_wire(path):
    data, numbers = path.read_bytes()[len(MAGIC) :], set()
    while data:
        (size,) = struct.unpack_from(">I", data)
        message = msgpack.unpackb(data[4 : 4 + size])
        if message[0] == TIMELINE:
            numbers.add(message[3])
        data = data[4 + size :]
    return numbers


def trace(recorded):
    """The events of the timelines, and what is said about each of their frames."""
    events = json.loads(recorded.text("trace"))["traceEvents"]
    return events, {int(e["name"].split()[1]): e["args"] for e in events if e.get("cat") == "frame"}


def test_a_hitch_has_every_span_of_every_channel_and_its_notes(each_api, tmp_path):
    events, frames = trace(Recorded(tmp_path, each_api, "hitch"))
    assert frames[6]["captured"] and not frames[12]["captured"] and not frames[12]["cut_short"]
    assert set(frames) == set(range(1, 16))  # as they are the worst so far
    start = next(e["ts"] for e in events if e["name"] == "frame 12")
    end = start + 1000 * frames[12]["length_ms"]
    lanes = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    inside = [e for e in events if e.get("tid") in lanes and start <= e.get("ts", -1) < end]
    inside = [e for e in inside if e["name"] != "(iprof)" and e["cat"] != "stall"]
    assert sorted((lanes[e["tid"]], e["cat"], e["name"]) for e in inside) == [
        ("loader", "message", "loading"),
        ("loader", "note", "bricks.png"),
        ("loader", "zone", "load"),
        ("main", "wait", "wait"),
        ("main", "zone", "frame"),
        *[("main", "zone", "work")] * 3,
    ]
    assert next(e["dur"] for e in inside if e["name"] == "load") >= 149000


@pytest.mark.parametrize("setting", ["100", "all", "off"])
def test_other_frames_put_no_timeline_on_the_wire(api, tmp_path, setting):
    recorded = Recorded(tmp_path, api, "hitch", IPROF_TIMELINE=setting)
    rows = (line.split(",") for line in recorded.text("frames").splitlines()[1:])
    slow = {int(row[0]) for row in rows if float(row[1]) > 100}
    expected = {"100": slow | {6, 12}, "all": set(range(16)), "off": set()}[setting]
    assert timelines_on_the_wire(recorded.path) == expected
    assert (b"bricks.png" in recorded.path.read_bytes()) == (setting != "off")


def test_a_crowded_timeline_is_cut_short_and_the_totals_are_not(api, tmp_path):
    recorded = Recorded(tmp_path, api, "crowded")
    events, frames = trace(recorded)
    assert frames[1]["cut_short"] and len(events) < 140000
    assert any(event["name"] == "frame" for event in events)
    assert recorded.calls == {"frame": 1, "work": 300000}
