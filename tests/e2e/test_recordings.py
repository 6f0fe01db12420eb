"""Recordings: what the collector writes, and what the viewers make of it."""

import json
import random
import re
import resource

import pytest

from support.collector import Collector
from support.peer import FRAME, Connection, Peer, message
from support.programs import REPORT, ROOT, calls_by_name, report_json, run, wait_for
from support.serving import play, played

pytestmark = pytest.mark.threaded
WIDE = [f"zone {number}" for number in range(100)]


def finished(peer):
    peer.goodbye()
    return peer


def total_bytes(folder):
    return sum(path.stat().st_size for path in folder.glob("game-*.iprof"))


def test_a_recording_gives_the_same_reports_as_the_live_collector(tmp_path):
    peer = Peer()
    for number in range(100):
        slow = 40 if number == 70 else 0
        paths = {"main;physics": 2 + number % 3, "main;physics;collide": (1 + slow, 9), "main": 1}
        remarks = [("main", 1, "level loaded")] if slow else []
        peer.frame(4 + number % 3 + slow, paths, counters={"entities": number}, messages=remarks)
        if slow:
            peer.timeline([("main;physics", 0, 44), ("main;physics;collide", 1, 41)])
    views = [("--format", name) for name in ("json", "tree", "frames", "folded", "trace")]
    views += [("--frame", "worst"), ("--smoothing", "1"), ("--callgraph", "physics")]
    with Collector("--record", tmp_path / "new") as collector:
        finished(peer).send(collector.address)
        live = [collector.report(*view).stdout for view in views]
    (path,) = (tmp_path / "new").iterdir()
    assert re.fullmatch(r"game-4182-\d{8}T\d{6}Z-000001\.iprof", path.name)
    assert path.read_bytes() == peer.data
    assert [run(REPORT, *view, path).stdout for view in views] == live


def test_sigterm_finishes_the_recordings_of_live_programs(tmp_path):
    with Collector("--record", tmp_path) as collector:
        peer = played(1).send(collector.address)
        sent = len(peer.data)
        play(peer, 500)
        with collector.stopped():
            peer.connection.send(peer.data[sent:])
            collector.process.terminate()
        assert collector.process.wait(30) == 0
    assert calls_by_name(report_json(*tmp_path.iterdir())) == {"physics": 501}


def test_a_name_never_decides_a_path(tmp_path):
    names = ["../../out", "/etc/out", "..", "", "-rf", "a b\n\x1b[2J", "é" * 500]
    folder = tmp_path / "a/b"
    folder.mkdir(parents=True)
    with Collector("--record", folder) as collector:
        for name in names:
            finished(played(1, name=name)).send(collector.address)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert len(files) == len(names) and {path.parent for path in files} == {folder}
    assert all(re.fullmatch(r"\w[\w-]{1,100}\.iprof", path.name, re.ASCII) for path in files)


def test_rotation_bounds_the_directory_and_each_piece_stands_alone(tmp_path):
    stranger = tmp_path / "older-1-20200101T000000Z-000001.iprof"
    stranger.write_bytes(bytes(2 << 20))
    with Collector("--record", tmp_path, "--record-max", 1) as collector:
        peer = played(1, WIDE).send(collector.address)
        for _ in range(20):
            play(peer, 100, WIDE)
            peer.send()
        finished(peer).send()
        live = collector.json()
    assert len(peer.data) > 2 << 20 and 1 << 19 < total_bytes(tmp_path) <= 1 << 20
    assert stranger.stat().st_size == 2 << 20 and collector.process.returncode == 0

    pieces = sorted(tmp_path.glob("game-*.iprof"))
    totals = [calls_by_name(report_json(piece))["zone 0"] for piece in pieces]
    assert len(pieces) > 4 and totals == sorted(set(totals)) and totals[-1] == 2001

    random.Random(1).shuffle(pieces)
    merged = report_json(*pieces, pieces[0])
    assert calls_by_name(merged) == calls_by_name(live) and merged["frames"] == 2001
    assert merged["frame_ms"] == live["frame_ms"]
    rows = run(REPORT, "--format", "frames", *pieces).stdout.splitlines()[1:]
    numbers = [int(row.split(",")[0]) for row in rows[:: len(WIDE)]]
    assert numbers == sorted(set(numbers))
    assert set(numbers) >= set(range(totals[0] - 1, 2001))


def test_pieces_stay_near_an_eighth_of_the_limit_and_want_no_goodbye(tmp_path):
    with Collector("--record", tmp_path, "--record-max", "1M") as collector:
        peer = played(1).send(collector.address)
        for number in range(300):
            peer.frame(1 + number, {"main;physics": 1 + number})
            peer.timeline([("main;physics", at / 1000, 0.001) for at in range(500)])
            peer.send()
        finished(peer).send()
    pieces = sorted(tmp_path.iterdir())
    assert len(pieces) > 5 and all(120 << 10 < p.stat().st_size < 144 << 10 for p in pieces[:-1])
    assert {piece.stat().st_mode & 0o777 for piece in pieces} == {0o600}
    done = run(REPORT, pieces[0])
    assert "goodbye" not in done.stdout + done.stderr
    assert report_json(pieces[0])["processes"][0]["state"] == "continued"
    assert report_json(*pieces)["processes"][0]["state"] == "ended"


def test_the_limit_counts_the_pieces_of_earlier_runs(tmp_path):
    (kept := tmp_path / "keep.iprof").write_bytes(played(1).data)
    for name in ("first", "second", "third"):
        with Collector("--record", tmp_path, "--record-max", "1M") as collector:
            finished(played(400, WIDE, name=name)).send(collector.address)
        assert total_bytes(tmp_path) - kept.stat().st_size <= 1 << 20
    names = {path.name.split("-")[0] for path in tmp_path.iterdir()}
    assert names == {"keep.iprof", "second", "third"}


def test_a_full_disk_is_reported_and_recording_goes_on_afterwards(tmp_path):
    with Collector("--record", tmp_path) as collector:
        peer = played(10, WIDE).send(collector.address)
        wait_for(lambda: total_bytes(tmp_path) == len(peer.data))
        unlimited = resource.prlimit(collector.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(collector.process.pid, resource.RLIMIT_FSIZE, (1000, unlimited[1]))
        play(peer, 10, WIDE)
        peer.send()
        wait_for(lambda: f"cannot record to {tmp_path}: File too large" in collector.log())
        resource.prlimit(collector.process.pid, resource.RLIMIT_FSIZE, unlimited)
        play(peer, 10, WIDE)
        finished(peer).send()
        assert calls_by_name(collector.json())["zone 0"] == 30
    pieces = sorted(tmp_path.iterdir())
    assert [calls_by_name(report_json(piece))["zone 0"] for piece in pieces] == [10, 30]
    assert run(REPORT, *pieces).stderr == ""


def test_a_refused_message_is_not_recorded(tmp_path):
    peer = played(3)
    with Collector("--record", tmp_path) as collector:
        connection = Connection(collector.address)
        connection.send(peer.data + message(FRAME, "no frame"))
        while connection.receive():
            pass
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [peer.data]


def test_different_programs_merge_also_from_files_put_end_to_end(tmp_path):
    streams = [finished(played(frames, pid=frames)).data for frames in (3, 4)]
    for name, data in zip("abc", [*streams, b"".join(streams)]):
        (tmp_path / name).write_bytes(data)
    merged = report_json(tmp_path / "a", tmp_path / "b")
    assert calls_by_name(merged) == {"physics": 7} and len(merged["processes"]) == 2
    assert calls_by_name(report_json(tmp_path / "c")) == {"physics": 7}


@pytest.mark.parametrize(
    "spoil, warning",
    [
        (lambda data: data[:-2], "was cut short"),
        (lambda data: data, "the file was cut, or the program was killed"),
        (lambda data: data + bytes(100), "is damaged at byte"),
        (lambda data: data + message(FRAME, 0, 9, 0, 9, 0, 5, [[99, 1, 1, 1]]), "is damaged"),
    ],
)
def test_a_broken_file_opens_up_to_the_break_and_says_so(tmp_path, spoil, warning):
    peer = played(5)
    peer.heartbeat()
    (tmp_path / "run").write_bytes(spoil(peer.data))
    done = run(REPORT, "--format", "csv", tmp_path / "run")
    assert "physics,5.000000,5.000000,5" in done.stdout and warning in done.stderr


@pytest.mark.parametrize(
    "data, cause",
    [
        (b"", "is empty"),
        (b"\x89PNG\r\n\x1a\n" + bytes(50), "is not an iprof recording"),
        (Peer().data[:20], "was cut inside its greeting"),
        (Peer(version=2).data, "later version 2; this iprof reads version 1"),
        (None, "No such file or directory"),
    ],
    ids=range(5),
)
def test_what_is_no_recording_gets_one_line(tmp_path, data, cause):
    if data is not None:
        (tmp_path / "run").write_bytes(data)
    done = run(REPORT, tmp_path / "run", status=1)
    assert cause in done.stderr and str(tmp_path / "run") in done.stderr
    assert done.stderr.count("\n") == 1 and not done.stdout


def test_a_program_in_place_of_a_recording_gets_a_hint():
    assert "recording (a command to run goes after --)" in run(REPORT, REPORT, status=1).stderr


def holds(actual, expected):
    """A later release may add keys to JSON, but must keep those that are there."""
    if isinstance(expected, dict):
        return all(key in actual and holds(actual[key], value) for key, value in expected.items())
    if isinstance(expected, list):
        return len(actual) == len(expected) and all(map(holds, actual, expected))
    return actual == expected


@pytest.mark.parametrize("name", ["csv", "frames", "folded", "json", "trace"])
def test_the_recording_of_version_1_still_gives_its_reports(name):
    recording = ROOT / "tests/recordings/version-1.iprof"
    expected = recording.with_suffix(f".{name}").read_text()
    without_counters = ["--columns", "self,hier,calls"] if name == "frames" else []
    done = run(REPORT, "--format", name, *without_counters, recording)
    assert done.stderr == "" and "load texture" in expected
    if name in ("json", "trace"):
        assert holds(json.loads(done.stdout), json.loads(expected)), done.stdout
    else:
        assert done.stdout == expected
