"""--from and --to: on recordings, on a collector whose frames age out, and in iprof-top."""

import csv
import gzip
import json

import pytest

from support.collector import Collector
from support.peer import AUTOMATIC, STARTED_UNIX_NS, UNFINISHED, Peer, ns
from support.programs import IS_SANITIZED, REPORT, calls_by_name, report_json, run, wait_for
from support.reports import zone_named
from support.top import Viewer, row

CALL_LENGTHS = 25
BERLIN = {"TZ": "CET-1CEST,M3.5.0,M10.5.0/3"}  # the run starts at 10:30 there


def bin_of(length_ns):
    shift = max(length_ns.bit_length() - 6, 0)
    return shift * 32 + (length_ns >> shift)


def serve(peer, seconds, query_ms, frames=2, flags=0):
    """Each frame has 10 calls of `query`."""
    for _ in range(seconds):
        start_ns = peer.now_ns.get(0, 0)
        for _ in range(frames):
            paths = {"main;request": (1, 10), "main;request;query": (10 * query_ms, 10)}
            counters = {"open": peer.now_ns.get(0, 0) // 10**9}
            peer.frame(1000 / frames, paths, flags, counters=counters)
        lengths = [[peer.zone("query"), [bin_of(ns(query_ms)), 10 * frames]]]
        peer.add(CALL_LENGTHS, 0, start_ns // 10**9 + 1, start_ns, peer.now_ns[0], lengths)


def deployed(**options):
    """Two minutes of 2 ms queries, and two of 6 ms."""
    peer = Peer("shop")
    serve(peer, 120, 2, **options)
    serve(peer, 1, 6, **options)
    peer.timeline([("main;request", 0, 7)])
    serve(peer, 119, 6, **options)
    return peer


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    peer = deployed()
    peer.frame(30, {"main;shut down": 30}, UNFINISHED)
    peer.goodbye()
    path = tmp_path_factory.mktemp("stretch") / "shop.iprof"
    path.write_bytes(peer.data)
    return path


@pytest.mark.parametrize(
    "start, end",
    [
        ("90s", "2min"),
        ("1m 30 Sec", "0h2m"),
        ("-150.03s", "2.0005 min ago"),
        ("10:31:30", " 10:32 AM"),
        ("2026-12-25T09:31:30Z", "2026-12-25 10:32"),
        ("20261225T043130-0500", "2026-12-25 10:32:00.000 CET"),
    ],
)
def test_every_form_of_a_time_gives_the_same_stretch(recording, start, end):
    report = report_json("--from", start, "--to", end, recording, env=BERLIN)
    assert report["stretch"] == {
        "from": "2026-12-25T09:31:30.000Z",
        "to": "2026-12-25T09:32:00.000Z",
        "aged": False,
    }
    query = zone_named(report, "query")
    assert (report["frames"], report["duration_ms"], report["complete"]) == (60, 30000, True)
    assert (query["calls"], query["self_ms"], query["per_frame_ms"]["max"]) == (600, 1200, 20)
    assert query["per_call_ms"]["p999"] == pytest.approx(2, rel=0.02)
    assert [report["counters"][0][key] for key in ("min", "max", "last")] == [90, 119, 119]


@pytest.mark.parametrize("start, end", [("18:00", "10:40"), ("10:00", "23:30")])
def test_two_times_of_day_get_the_days_that_hold_the_run(recording, start, end):
    stretch = report_json(recording, "--from", start, "--to", end, env=BERLIN)
    assert stretch["frames"] == report_json(recording)["frames"]


def test_two_stretches_add_up_to_the_run(recording):
    before, after = (report_json(option, "100.2s", recording) for option in ("--to", "--from"))
    early, late = calls_by_name(before), calls_by_name(after)
    whole = calls_by_name(report_json(recording))
    assert {name: early.get(name, 0) + late[name] for name in late} == whole


@pytest.mark.parametrize(
    "options, status, words",
    [
        (["--from", "90"], 2, "not a time such as 90s"),
        (["--to", "2026-02-30"], 2, "not a time"),
        (["--from", "2min", "--to", "1min"], 2, "--from must come before --to"),
        (["--from", "1s", "--frame", "3"], 2, "does not go with --frame"),
        (["--from", "5min"], 1, "begins 60.0 s after the end of the run"),
        (["--from", "11:00"], 1, "after the end of the run"),
        (["--to", "10:29"], 1, "ends 60.0 s before the start"),
    ],
)
def test_a_wrong_time_is_named(recording, options, status, words):
    assert words in run(REPORT, *options, recording, env=BERLIN, status=status).stderr


def test_every_format_holds_only_the_stretch(recording, tmp_path):
    def export(name, *stretch):
        run(REPORT, *(stretch or ("--from=2min", "--to=121s")), "-o", tmp_path / name, recording)
        return tmp_path / name

    assert "09:32:00.000 to 09:32:01.000 UTC, 2 frames" in export("a.txt").read_text()
    assert "Total time: 1000.000 ms" in export("a.tree").read_text()
    assert "query,120.000000,120.000000,20" in export("a.csv").read_text()
    assert "main;request;query 120000000\n" in export("a.folded").read_text()
    assert b"shut down" not in gzip.decompress(export("a.pprof").read_bytes())
    rows = csv.DictReader(export("a.frames.csv").read_text().splitlines())
    assert {line["frame"] for line in rows} == {"240", "241"}
    assert "request" in export("a.trace").read_text()
    assert "request" not in export("b.trace", "--to=2min").read_text()

    copy = report_json(export("a.iprof", "--from=2min"))
    assert calls_by_name(copy) == {"request": 2400, "query": 2400, "shut down": 1}
    assert (copy["frames"], copy["complete"]) == (240, True)
    assert zone_named(copy, "query")["per_call_ms"]["p50"] == pytest.approx(6, rel=0.02)


def test_saved_stretches_of_one_run_add_up(recording, tmp_path):
    files = tmp_path / "a.iprof", tmp_path / "b.iprof"
    run(REPORT, "--to=10s", "-o", files[0], recording)
    run(REPORT, "--from=10s", "--to=30s", "-o", files[1], recording)
    assert calls_by_name(report_json(*files)) == {"request": 600, "query": 600}


def test_the_first_frame_of_a_saved_stretch_is_not_start_up(tmp_path):
    peer = Peer("game")
    for length_ms in (500, *[10] * 50, 90, *[10] * 50):
        peer.frame(length_ms, {"main;draw": length_ms})
    peer.goodbye()
    whole, early, late = (tmp_path / f"{name}.iprof" for name in ("whole", "early", "late"))
    whole.write_bytes(peer.data)
    run(REPORT, "--to=1s", "-o", early, whole)
    run(REPORT, "--from=1s", "-o", late, whole)
    budgets = ["--budget=(frame):max<20ms", "--budget=draw:max<20ms"]
    run(REPORT, *budgets, early)
    for again in ([], ["--from=0s"]):
        assert run(REPORT, *budgets, *again, late, status=3).stderr.count("broken") == 2
    assert "start-up" not in run(REPORT, "--frame=0", late).stdout


def test_a_total_does_not_pass_because_its_stretch_is_shorter(recording):
    deploy = ("--base-from=0s", "--from=2min", "--to=130s", "--budget=query:total<+10%")
    assert "shorter than the base" in run(REPORT, *deploy, recording, status=1).stderr


def test_budgets_and_comparisons_are_of_the_stretch(recording):
    budgets = ["--budget=query:call_p99<3ms", "--budget=query:max<30ms"]
    run(REPORT, "--to", "2min", *budgets, recording)
    assert run(REPORT, "--from=2min", *budgets, recording, status=3).stderr.count("broken") == 2
    deploy = ["--base-from", "10:31", "--from", "10:32", "--to", "10:33"]
    for base in ([], ["--diff", recording, "--base-to", "10:32"]):
        done = run(
            REPORT, *deploy, *base, "--budget=query:mean<+10%", recording, env=BERLIN, status=3
        )
        assert "+200.0% on the base's 20.000 ms" in done.stderr
        assert "10:31:00.000 to 10:32:00.000 CET" in done.stdout
    run(REPORT, "--from=2min", "--diff", recording, "--budget=query:total<=+0%", recording)


def test_a_percentile_does_not_pass_on_a_part_of_a_short_stretch(recording):
    short = ("--from=118s", "--to=120.4s", recording)
    assert "cuts" in run(REPORT, "--budget=query:call_p99<3ms", *short, status=1).stderr


def test_a_percentile_does_not_pass_where_the_cut_seconds_could_break_it(recording, tmp_path):
    """Ten calls of 6 ms, among 620, are in a second that is half inside."""
    stretch = ("--from=89.5s", "--to=120.4s", recording)
    assert "cuts" in run(REPORT, "--budget=query:call_p99<3ms", *stretch, status=1).stderr
    run(REPORT, "--budget=query:call_p95<3ms", "--budget=query:call_p99<7ms", *stretch)
    run(REPORT, "--budget=query:call_p99<3ms", "--from=89.5s", "--to=119.4s", recording)
    run(REPORT, "-o", tmp_path / "saved.iprof", *stretch)
    run(REPORT, "--budget=query:call_p99<3ms", tmp_path / "saved.iprof", status=3)
    run(REPORT, "-o", tmp_path / "short.iprof", "--from=119.5s", "--to=120.4s", recording)
    run(REPORT, "--budget=query:call_p50<9ms", tmp_path / "short.iprof", status=1)


def test_a_collector_answers_for_frames_that_have_aged_out(tmp_path):
    with Collector("--memory", "16M") as collector:
        # Enough also under a sanitizer, where the collector does not count its own overhead.
        peer = deployed(frames=320, flags=AUTOMATIC).send(collector.address)
        assert "aged out" in collector.report("--frame", "250", status=1).stderr
        report = collector.json("--from", "1min", "--to", "2min")
        query = zone_named(report, "query")
        assert report["stretch"]["aged"] and report["complete"]
        assert (query["calls"], query["self_ms"]) == (192000, 384000)
        assert query["per_call_ms"]["p99"] == pytest.approx(2, rel=0.02)
        assert calls_by_name(collector.json("--from", "0")) == calls_by_name(collector.json())
        collector.report("--from", "-1min", "--budget", "query:call_max<7ms")
        # Each cuts through a period. The one that has the change is the new side's.
        collector.report("--to", "122s", "--budget", "query:call_max<3ms", status=3)
        if not IS_SANITIZED:
            deploy = ("--base-from=113s", "--from=123s", "--to=133s")
            collector.report(*deploy, "--budget=query:call_max<+10%", status=3)
        assert (
            "still running"
            in collector.report("--to", "1h", "--budget", "query:call_max<7ms", status=1).stderr
        )
        collector.report("--from", "1min", "-o", tmp_path / "copy.iprof")
        assert calls_by_name(report_json(tmp_path / "copy.iprof"))["query"] == 576000
        peer.close()


def test_a_base_reaches_back_past_a_restart():
    with Collector() as collector:
        old = Peer("shop", pid=1)
        serve(old, 60, 2)
        old.goodbye()
        old.send(collector.address).close()
        new = Peer("shop", pid=2, started_ns=STARTED_UNIX_NS + 60 * 10**9)
        serve(new, 60, 3)
        new.send(collector.address)
        for before, after in [("2026-12-25T09:30Z", "2026-12-25T09:31Z"), ("-2min", "-1min")]:
            times = ["--base-from", before, "--from", after]
            done = collector.report(*times, "--format=json", "--budget=query:total<+10%", status=3)
            assert "+50.0%" in done.stderr and json.loads(done.stdout)["base"]["frames"] == 120
        new.close()


def test_lost_frames_make_a_stretch_incomplete(tmp_path):
    peer = Peer()
    serve(peer, 10, 2)
    kept = len(peer.data)
    serve(peer, 5, 2)
    del peer.data[kept:]
    serve(peer, 10, 2)
    peer.goodbye()
    (tmp_path / "gap.iprof").write_bytes(peer.data)
    assert report_json("--to", "10s", tmp_path / "gap.iprof")["complete"]
    assert report_json("--from", "15s", tmp_path / "gap.iprof")["complete"]
    report = report_json("--from", "5s", "--to", "20s", tmp_path / "gap.iprof")
    assert "10 frames" in report["missing"]
    assert "p50" not in zone_named(report, "query")["per_call_ms"]


def test_the_viewer_shows_the_stretch(recording):
    with Viewer("--from", "09:32", "--to", "09:33", recording) as top:
        top.wait_for("09:32:00.000 to 09:33:00.000", "in 120 frames", row("query"), "7200")


def test_time_outside_of_frames_counts_once():
    with Collector() as collector:
        peer = Peer()
        peer.frame(100, {"main;load": 100}, AUTOMATIC)
        peer.running_frame(40, {"main;load": 40})
        peer.send(collector.address).close()
        wait_for(lambda: collector.json()["processes"][0]["state"] == "lost")
        peer.frame(100, {"main;load": 100}, AUTOMATIC)
        peer.numbers[0] = 0
        peer.frame(10, {"main;draw": 10})
        peer.send(collector.address)
        report = collector.json("--from", "0")
        assert (report["frames"], report["duration_ms"]) == (1, 210)
        assert zone_named(report, "load")["self_ms"] == 200
        peer.close()
