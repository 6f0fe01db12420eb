"""iprof-report's formats and views, on fixed figures."""

import csv
import gzip
import io
import json
import re

import pytest

from support import recordings
from support.peer import CAPTURED, CUT, Peer
from support.programs import BUILD, CC, REPORT, ROOT, TEST_CFLAGS, report_json, run


@pytest.fixture
def game(tmp_path):
    return recordings.game(tmp_path / "game.iprof")


def report(*arguments, **options):
    return run(REPORT, *arguments, **options).stdout


def cells(text):
    return [re.split(r"  +", line.strip()) for line in text.splitlines()]


def records(text):
    return list(csv.reader(io.StringIO(text)))


def test_text_has_a_title_a_header_and_a_line_for_each_zone(game):
    text = report(game, env={"TZ": "UTC"})
    lines = cells(text)
    assert lines[0] == ["game 4182: whole run, 11 frames in 284.000 ms, exact clock"]
    assert lines[1] == ["zone", "self ms", "hier ms", "calls", "heat"]
    assert [line[:4] for line in lines[2:8]] == [
        ["init", "90.000", "90.000", "1"],
        ["solve", "50.000", "50.000", "60"],
        ["load", "29.000", "29.000", "10"],
        ["physics", "10.000", "40.000", "10"],
        ["vsync", "80.000", "80.000", "10"],
        ["(outside)", "209.000"],
    ]
    assert "Frame ms: mean 18.400" in text and "max 40.000" in text
    assert "at 25 ns a zone" in text
    assert "Problem: unmatched_end, 2 times: a zone was ended that was not open" in text
    assert ["entities", "90", "90", "99"] in lines
    assert ["0", "2026-12-25 09:30:00.095 UTC", "main", "ready"] in lines


def test_json_has_every_figure(game):
    whole = report_json(game)
    expected = {"version": 1, "clock": "exact", "frames": 11, "automatic_frames": False}
    assert {**expected, "duration_ms": 284, "outside_ms": 209}.items() <= whole.items()
    assert whole["processes"] == [
        {
            "name": "game",
            "host": "desk",
            "pid": 4182,
            "command": "./game --level 3",
            "started": "2026-12-25T09:30:00Z",
            "state": "ended",
        }
    ]
    frame_ms = {"mean": 18.4, "p50": 16, "p95": 40, "p99": 40, "max": 40}
    assert whole["frame_ms"] == pytest.approx(frame_ms, rel=0.02)
    assert [channel["name"] for channel in whole["channels"]] == ["main", "worker"]
    physics = whole["zones"][-1]
    expected = {"name": "physics", "file": "sim.c", "line": 43, "self_ms": 10, "hier_ms": 40}
    assert {
        **expected,
        "calls": 10,
        "per_call_ms": {"mean": 4, "max": 4},
    }.items() <= physics.items()
    assert physics["per_frame_ms"] == pytest.approx(dict.fromkeys(frame_ms, 4), rel=0.02)
    assert re.fullmatch("#[0-9a-f]{6}", physics["color"])
    assert whole["counters"] == [{"name": "entities", "last": 90, "min": 90, "max": 99}]
    assert [(p["kind"], p["count"]) for p in whole["problems"]] == [("unmatched_end", 2)]
    assert [(m["frame"], m["text"]) for m in whole["messages"]] == [(0, "ready")]


@pytest.mark.parametrize(
    "options, names",
    [
        (["--sort", " Calls"], "solve load physics vsync init"),
        (["--sort=HIER"], "init vsync solve physics load"),
        (["--min-self", "50"], "init vsync solve"),
        (["--min-hier", "0.04 s"], "init vsync solve physics"),
        (["--channel", "worker"], "solve"),
        (["--frame", "0"], "init"),
        (["--smoothing", "0", "--min-self", "1000us"], "vsync solve physics"),
    ],
)
def test_options_pick_and_order_the_rows(game, options, names):
    rows = records(report(game, "--format", "csv", *options))
    assert rows[:2] == [["./game --level 3"], ["name", "self (ms)", "hier (ms)", "calls"]]
    assert [row[0] for row in rows[2:]] == names.split()


def test_the_worst_frame_comes_with_its_time_of_day_and_culprit(game):
    text = report(game, "--frame", "Worst", env={"TZ": "CET-1"})
    assert "frame 8 at 2026-12-25 10:30:00.212 CET, 40.000 ms" in text
    load = cells(text)[2]
    assert load[:2] == ["load", "24.500"] and float(load[-1]) == pytest.approx(24, abs=0.02)
    verdict = "Frame 8 took 40.0 ms, 24.0 more than usual. load on main took 24.0 ms longer."
    assert verdict in text.splitlines() and "ready" not in text
    frame = report_json(game, "--frame", "worst")["frame"]
    assert (frame["number"], frame["culprit"]) == (8, "load")
    assert (frame["culprit_channel"], frame["verdict"]) == ("main", verdict)
    assert (frame["usual_ms"], frame["excess_ms"], "reason" in frame) == (16, 24, False)
    assert frame["started"] == "2026-12-25T09:30:00.212Z"


def test_the_call_graph_has_callers_above_and_callees_below(game):
    assert cells(report(game, "--callgraph", "solve"))[2:5] == [
        ["caller", "physics", "-", "30.000", "40", "60.0"],
        ["channel", "worker", "-", "20.000", "20", "40.0"],
        ["zone", "solve", "50.000", "50.000", "60", "100.0"],
    ]
    listed = cells(report(game, "--callgraph", "solve", "--columns", "self,hier,calls"))
    assert listed[2] == ["caller", "physics", "-", "30.000", "40"]
    graph = report_json(game, "--callgraph", "physics")["callgraph"]
    assert [(edge["name"], edge["share"]) for edge in graph["callees"]] == [("solve", 0.75)]


def test_the_tree_is_indented_under_the_total_time(game):
    text = report(game, "--format", "tree", "--channel", "main", "--min-self", "30")
    assert text.splitlines()[1:8] == [
        "Total time: 284.000 ms",
        "source     name       count  child calls     cycles  self ms  hier ms  self %"
        "  % with children",
        "(channel)  main                       31   90000000   45.000  284.000    15.8"
        "            100.0",
        "sim.c:42     init         1            0  180000000   90.000   90.000    31.7"
        "             31.7",
        "sim.c:41     vsync       10            0  160000000   80.000   80.000    28.2"
        "             28.2",
        "sim.c:43     physics     10           40   20000000   10.000   40.000     3.5"
        "             14.1",
        "sim.c:44       solve     40            0   60000000   30.000   30.000    10.6"
        "             10.6",
    ]
    assert "load" not in text


def test_folded_has_a_line_for_each_node(game):
    assert sorted(report(game, "--format", "folded").splitlines()) == [
        "main;init 90000000",
        "main;load 29000000",
        "main;physics 10000000",
        "main;physics;solve 30000000",
        "main;vsync 80000000",
        "worker;solve 20000000",
    ]


def test_frames_has_every_frame_once_across_pages(tmp_path):
    long_run = recordings.game(tmp_path / "long.iprof", frames=8000)
    header, *rows = records(report(long_run, "--format", "frames"))
    assert header[:6] == ["frame", "frame (ms)", "name", "self (ms)", "hier (ms)", "calls"]
    assert [int(row[0]) for row in rows if row[2] == "load"] == list(range(1, 8001))
    assert len(rows) == 1 + 4 * 8000
    worst = records(report(long_run, "--format", "frames", "--frame", "worst", "--min-self", "9"))
    assert [row[:6] for row in worst[1:]] == [
        ["8", "40.000000", "load", "24.500000", "24.500000", "1"]
    ]


def test_frames_of_several_processes_follow_each_other(game, tmp_path):
    batch = recordings.batch(tmp_path / "batch.iprof", solve=1)
    rows = records(report(game, batch, "--format", "frames"))[1:]
    frames = [int(row[0]) for row in rows if row[2] == "solve"]
    assert frames in ([*range(1, 11), 0, 1, 2], [0, 1, 2, *range(1, 11)])


def test_the_trace_has_spans_notes_and_messages_in_place(tmp_path):
    peer = Peer()
    peer.channel("fiber 1", name="fiber", thread=7)
    peer.channel("fiber 2", name="fiber", thread=7)
    peer.frame(10, {"main": 10})
    peer.frame(5, {"fiber 1;a": 2, "fiber 2;b": 2}, messages=[("fiber 2", 4, "hello")])
    spans = [("fiber 1;a", 1, 2), ("fiber 2;b", 2, 2)]
    peer.timeline(spans, notes=[("fiber 1;a", 1.5, "note")], flags=CUT | CAPTURED)
    trace = report(recordings.saved(peer, tmp_path / "a.iprof"), "--format", "trace")
    events = {event["name"]: event for event in json.loads(trace)["traceEvents"]}
    assert {"ph": "X", "pid": 4182, "ts": 11000, "dur": 2000}.items() <= events["a"].items()
    assert events["a"]["tid"] == events["note"]["tid"] != events["b"]["tid"]
    assert (events["note"]["ts"], events["hello"]["ts"]) == (11500, 14000)
    assert events["frame 1"]["args"]["cut_short"] and events["frame 1"]["args"]["captured"]


def test_a_trace_with_no_timelines_says_how_to_get_some(game):
    done = run(REPORT, game, "--format", "trace")
    assert [event["ph"] for event in json.loads(done.stdout)["traceEvents"]] == ["M"]
    assert "IPROF_TIMELINE=all" in done.stderr


def test_a_saved_recording_gives_the_same_report(game, tmp_path):
    run(REPORT, game, "-o", tmp_path / "copy.iprof")
    assert report_json(tmp_path / "copy.iprof") == report_json(game)


def test_names_stay_text(tmp_path):
    odd = recordings.awkward(tmp_path / "odd.iprof")
    names = recordings.AWKWARD_NAMES[::-1]
    assert [zone["name"] for zone in report_json(odd)["zones"]] == names
    rows = records(report(odd, "--format", "csv"))
    assert rows[0] == ['\'=odd "a,b"']
    assert [row[0] for row in rows[2:]] == ["'" + n if n[0] == "=" else n for n in names]
    views = [["--format", name] for name in ("text", "tree", "json", "folded", "trace")]
    for view in [*views, ["--callgraph", names[3]], ["--diff", odd]]:
        assert not re.search("[\0-\t\v-\x1f\x7f-\x9f]|^lines", report(odd, *view), re.M), view


def test_text_tells_of_gaps_and_of_a_program_that_hangs(collector):
    peer = Peer()
    for number in range(8):
        if number == 4:
            peer.sequence += 3
            peer.numbers[0] += 3
        peer.frame(16, {"main;update": 16})
    peer.heartbeat(stalled=9000, open_zones=[("main;update", 8000)], clock="sampled")
    peer.send(collector.address)
    text = collector.report().stdout
    assert "sampled clock" in text and "Gaps: 3 frames lost" in text
    assert "marked no frame for 9.000 s.\n  main has been in update for 8.000 s" in text
    peer.close()


def test_the_formats_of_a_host_need_only_libc_and_keep_the_decimal_point(decimal_comma, tmp_path):
    source = ROOT / "tests/e2e/programs/report_in_locale.c"
    archives = [BUILD / "obj" / name for name in ("export.a", "protocol.a")]
    run(CC, *TEST_CFLAGS, f"-I{ROOT}", source, *archives, "-o", tmp_path / "host")
    text = run(tmp_path / "host", env=decimal_comma).stdout
    assert text.count("1234.500") == 8 and "0.75" in text and "2.500" in text
    assert text.endswith("the host's own: 0,5\n")


def test_pprof_is_named_after_a_program_only_if_it_is_of_no_other(tmp_path):
    names = ["game", "game", "editor"]
    files = [recordings.game(tmp_path / f"{i}.iprof", name=name) for i, name in enumerate(names)]
    for count, name in [(2, b"game"), (3, b"several programs")]:
        run(REPORT, *files[:count], "-o", tmp_path / "run.pb.gz")
        assert name in gzip.decompress((tmp_path / "run.pb.gz").read_bytes())


def test_names_that_differ_only_in_bytes_that_are_not_utf_8_stay_apart(tmp_path):
    names = [b"caf\xe9", b"caf\xe8", b"\xff" * 900 + b"1", b"\xff" * 900 + b"2"]
    peer = Peer()
    texts = [name.decode(errors="surrogateescape") for name in names]
    peer.frame(9, {("main", text): 1 for text in texts}, counters=dict.fromkeys(texts, 1))
    peer.goodbye()
    (tmp_path / "a.iprof").write_bytes(peer.data)
    run(REPORT, tmp_path / "a.iprof", "-o", tmp_path / "saved.iprof")
    report = report_json(tmp_path / "saved.iprof")
    shown = {zone["name"] for zone in report["zones"]}
    assert len(shown) == 4 and {"caf\\xe9", "caf\\xe8"} < shown
    assert shown == {counter["name"] for counter in report["counters"]}
    for name in ("text", "tree", "csv", "frames", "folded"):
        output = run(REPORT, tmp_path / "a.iprof", "--format", name).stdout
        assert all(each in output for each in shown), name


def test_counters_keep_all_their_digits(tmp_path):
    peer = Peer()
    peer.frame(9, {"main;a": 1}, counters={"bytes": 2**53 - 1, "id": 1e18, "share": 0.1 + 0.2})
    peer.goodbye()
    (tmp_path / "a.iprof").write_bytes(peer.data)
    for name in ("text", "json"):
        output = run(REPORT, tmp_path / "a.iprof", "--format", name).stdout
        for digits in ("9007199254740991", "1000000000000000000", "0.30000000000000004"):
            assert output.count(digits) == 3
