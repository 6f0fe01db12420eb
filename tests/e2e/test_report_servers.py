"""What real servers bring: short children, very many call paths, and counters to gate on."""

import csv
import gzip
import json

import pytest

from support.collector import Collector
from support.peer import AUTOMATIC, FAULTS, STARTED_UNIX_NS, UNFINISHED, WAIT, Peer, ns
from support.programs import REPORT, calls_by_name, report_json, run
from support.reports import zone_named
from support.top import Viewer, in_order, on, row, without


def saved(peer, folder):
    peer.goodbye()
    (folder / "run.iprof").write_bytes(peer.data)
    return folder / "run.iprof"


def test_viewers_open_on_the_program_and_not_on_its_child():
    server = Peer("store", pid=100)
    other = Peer("cron", pid=50, started_ns=STARTED_UNIX_NS - 10**9)
    child = Peer("store", pid=101, parent=server.session, started_ns=STARTED_UNIX_NS + 10**9)
    for peer in (server, server, other):
        peer.frame(100, {"main;serve": (5, 20)}, AUTOMATIC)
    child.frame(30, {"main;save": 30, "main;save;key": (0, 100)}, AUTOMATIC | UNFINISHED)
    child.goodbye()
    with Collector() as collector:
        for peer in (other, server, child):
            peer.send(collector.address)
        child.close()
        assert [process["pid"] for process in collector.json()["processes"]] == [100]
        save = zone_named(collector.json("--process", "101"), "save")
        assert save["per_call_ms"]["max"] == 30 and "per_frame_ms" not in save
        with Viewer("--connect", collector.address) as top:
            top.wait_for("serve")
            top.press("8", in_order("● store", " 100 ", "└ store", " 101 ", "cron"))
        server.close()
        other.close()


def test_a_master_that_leaves_the_work_to_its_children_is_shown_with_them():
    master = Peer("web", pid=100)
    workers = [Peer("web", pid=pid, parent=master.session) for pid in (101, 102)]
    master.frame(100, {"main;configure": 5}, AUTOMATIC)
    master.timeline([("main;configure", 0, 5)])
    with Collector() as collector:
        master.send(collector.address)
        for worker in workers:
            worker.frame(100, {"main;request": (50, 30)}, AUTOMATIC)
            worker.send(collector.address)
        assert calls_by_name(collector.json()) == {"configure": 1, "request": 60}
        assert calls_by_name(collector.json("--process", "100")) == {"configure": 1}
        assert "pick one by its pid" in collector.report("--frame", "0", status=1).stderr
        with Viewer("--connect", collector.address) as top:
            top.wait_for(row("request"))
            top.press("6", "configure", without("No timeline"), without("request"))
        for peer in (master, *workers):
            peer.close()


@pytest.mark.parametrize("master_runs", [True, False])
def test_workers_of_one_request_each_are_merged(master_runs):
    master = Peer("web", pid=100)
    master.zone("accept", flags=WAIT)
    master.frame(100, {"main;accept": (99, 50)}, AUTOMATIC)
    workers = [Peer("web", pid=pid, parent=master.session) for pid in (101, 102, 103)]
    if not master_runs:
        master.goodbye()
    with Collector() as collector:
        master.send(collector.address)
        for worker in workers:
            worker.frame(100, {"main;request": 5}, AUTOMATIC)
            worker.send(collector.address)
        assert calls_by_name(collector.json()) == {"accept": 50, "request": 3}
        assert zone_named(collector.json("--from", "0s"), "accept")["heat"] == 0
        for peer in (master, *workers):
            peer.close()


def test_workers_that_take_over_from_each_other_are_merged():
    master = Peer("web", pid=100)
    master.frame(400, {"main;supervise": (5, 200)}, AUTOMATIC)
    with Collector() as collector:
        master.send(collector.address)
        for pid in range(101, 105):
            worker = Peer("web", pid=pid, parent=master.session)
            worker.frame(100, {"main;request": (50, 100)}, AUTOMATIC)
            worker.goodbye()
            worker.send(collector.address)
            worker.close()
        assert calls_by_name(collector.json()) == {"supervise": 200, "request": 400}
        master.close()


def test_the_graph_has_the_calls_of_all_workers():
    master = Peer("web", pid=100)
    workers = [
        Peer("web", pid=pid, parent=master.session, started_ns=STARTED_UNIX_NS + ns(later_ms))
        for pid, later_ms in ((101, 30), (102, 60))
    ]
    with Collector() as collector:
        for _ in range(5):
            master.frame(100, {"main;supervise": (1, 0)}, AUTOMATIC)
            workers[0].frame(100, {"main;request": (40, 20, 3)}, AUTOMATIC)
            workers[1].frame(100, {"main;request": (50, 50, 7)}, AUTOMATIC)
        for peer in (master, *workers):
            peer.send(collector.address)
        with Viewer("--connect", collector.address) as top:
            top.wait_for(on("request"), "latency 8.00 ms", "calls/s 800 ", "live  560 ms")
        for peer in (master, *workers):
            peer.close()


@pytest.mark.parametrize("child_marks", [False, True])
def test_the_frames_are_those_of_the_process_that_marks_them(tmp_path, child_marks):
    parent = Peer(pid=100)
    child = Peer(pid=101, parent=parent.session, started_ns=STARTED_UNIX_NS + ns(1))
    game, helper = (child, parent) if child_marks else (parent, child)
    for number in range(20):
        length = 40 if number == 12 else 10
        game.frame(length, {"main;step": length})
        helper.frame(100, {"main;upload": 5}, AUTOMATIC)
    files = []
    for peer in (parent, child):
        peer.goodbye()
        files.append(tmp_path / f"{len(files)}.iprof")
        files[-1].write_bytes(peer.data)
    whole = report_json(*files)
    assert (whole["frames"], whole["frame_ms"]["max"]) == (20, 40)
    assert calls_by_name(whole) == {"step": 20, "upload": 20}
    smoothed = report_json(*files, "--smoothing", "1")
    share = zone_named(smoothed, "upload")["self_ms"] / zone_named(smoothed, "step")["self_ms"]
    assert share == pytest.approx(0.05, rel=0.01)
    assert calls_by_name(report_json(*files, "--from", "1s"))["upload"] == 10
    run(REPORT, *files, "--budget", "(frame):total<2.1s")
    assert "no whole frame" in run(REPORT, *files, "--budget", "upload:mean<1s", status=1).stderr
    assert report_json(*files, "--frame", "worst")["frame"]["culprit"] == "step"
    with Viewer(*files) as top:
        top.wait_for(row("upload"))
        top.press("w", "Frame 12 took 40.0 ms", on("step"))


def test_viewers_open_on_the_game_and_not_on_its_launcher():
    launcher = Peer(pid=100)
    game = Peer(pid=101, parent=launcher.session)
    launcher.frame(100, {"main;check updates": 5}, AUTOMATIC)
    for _ in range(20):
        game.frame(10, {"main;step": 10})
    with Collector() as collector:
        launcher.send(collector.address)
        game.send(collector.address)
        assert calls_by_name(collector.json()) == {"step": 20}
        assert calls_by_name(collector.json("--frame", "3")) == {"step": 1}
        launcher.close()
        game.close()


def test_a_launchers_game_is_compared_with_the_game_before_the_restart():
    with Collector() as collector:
        for number, step_ms in enumerate((10, 20)):
            started_ns = STARTED_UNIX_NS + number * ns(10000)
            launcher = Peer(pid=100 + number, started_ns=started_ns)
            game = Peer(pid=200 + number, parent=launcher.session, started_ns=started_ns)
            launcher.frame(100, {"main;check updates": 5}, AUTOMATIC)
            for _ in range(20):
                game.frame(step_ms, {"main;step": step_ms})
            for peer in (launcher, game):
                peer.goodbye()
                peer.send(collector.address)
                peer.close()
        text = collector.report("--base-from=-11s", "--base-to=-5s", "--from=-5s").stdout
        assert "+100.0" in text and "check updates" not in text


def test_hier_time_past_the_limit_on_paths_is_marked_and_holds_the_longest_call(tmp_path):
    peer = Peer()
    paths = {"main;eval": (2, 1, 9), "main;(overflow);parse": 7, "audio;mix": 1}
    peer.frame(10, paths)
    recording = saved(peer, tmp_path)
    report = report_json(recording)
    assert zone_named(report, "eval")["hier_is_lower_bound"]
    assert zone_named(report, "eval")["hier_ms"] == 9
    assert "hier_is_lower_bound" not in zone_named(report, "mix")
    for option in ("--format=text", "--format=tree", "--callgraph=eval"):
        assert " >9.000 " in run(REPORT, option, recording).stdout
    assert "lower bounds" in run(REPORT, "--sort=hier", "--diff", recording, recording).stdout
    with Viewer(recording) as top:
        top.wait_for(row("eval"), ">9.0")


def test_small_paths_merge_into_their_callers_and_the_sums_stay(tmp_path):
    peer = Peer()
    peer.channel("main", measured=[FAULTS])
    paths = {"main": 50, "main;(iprof)": 0.001, "main;eval": 100, "main;eval;sort": (2, 10**6)}
    paths |= {f"main;eval;tiny {i}x;leaf": 0.001 for i in range(100)} | {"main;tick": 0.002}
    peer.frame(200, paths, further=[("main;eval;tiny 7x;leaf", FAULTS, 9)])
    recording = saved(peer, tmp_path)

    def stacks(*options):
        lines = run(REPORT, "--format=folded", *options, recording).stdout.splitlines()
        return {stack: int(value) for stack, value in (line.rsplit(" ", 1) for line in lines)}

    assert stacks() == {"main": 2000, "main;eval": 100_100_000, "main;eval;sort": 2_000_000}
    assert stacks("--min-hier=5") == {"main": 2000, "main;eval": 102_100_000}
    every = stacks("--min-hier=0")
    assert len(every) == 203 and sum(every.values()) == sum(stacks().values())
    assert stacks("--columns=faults")["main;eval;tiny 7x;leaf"] == 9
    run(REPORT, "-o", tmp_path / "a.pprof", recording)
    profile = gzip.decompress((tmp_path / "a.pprof").read_bytes())
    assert b"tiny 7x" in profile and b"tiny 8x" not in profile


@pytest.fixture
def counted(tmp_path):
    peer = Peer()
    for counters in ({"queue": 3}, {"queue": 2048, "a,b": -1.5}, {}):
        peer.frame(10, {"main;serve": 5}, counters=counters)
    return saved(peer, tmp_path)


def test_the_frames_export_has_the_counters(counted):
    lines = csv.DictReader(run(REPORT, "--format=frames", counted).stdout.splitlines())
    values = [(line["queue (counter)"], line["a,b (counter)"]) for line in lines]
    assert values == [("3", ""), ("2048", "-1.5"), ("", "")]


@pytest.mark.parametrize("options", [(), ("--from", "0s")])
def test_the_trace_of_a_program_without_frames_has_its_counters(tmp_path, options):
    peer = Peer()
    for counters in ({"queue": 3}, {}, {"queue": 7}):
        peer.frame(100, {"main;serve": 5}, AUTOMATIC, counters=counters)
    trace = json.loads(run(REPORT, "--format=trace", *options, saved(peer, tmp_path)).stdout)
    values = [(event["ts"], event["args"]) for event in trace["traceEvents"] if event["ph"] == "C"]
    assert values == [(100_000, {"value": 3}), (300_000, {"value": 7})]


@pytest.mark.parametrize(
    "budget, status, words",
    [
        ("queue:counter_max<=2K", 0, ""),
        ("queue:counter_max<2048", 3, "counter_max is 2048, and the limit is 2048"),
        ("queue:counter_min>2", 0, ""),
        ("a,b:counter_min>-1", 3, "counter_min is -1.5"),
        ("queue:counter_max<5ms", 1, "a plain number"),
        ("serve:counter_max<5", 1, "never set"),
        ("serve:max>5ms", 2, "upper limit"),
    ],
)
def test_budgets_on_counters(counted, budget, status, words):
    assert words in run(REPORT, "--budget", budget, counted, status=status).stderr
