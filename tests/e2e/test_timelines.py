"""Timelines across frame marks, with stalls, counters and the GPU."""

import json
import socket
import subprocess

import msgpack
import pytest

from support.peer import GPU, LATE, MAGIC, REPLY, REQUEST, TIMELINE, WELCOME, Peer, message, ns
from support.programs import DEADLINE_S, REPORT, compile_program, environment, run, wait_for
from support.recorded import PROGRAMS, Recorded
from support.top import Viewer, in_order, without

BLOCKED, PREEMPTED = 4, 5


def add_timeline(peer, spans, stalls=(), counters=(), flags=0, number=None):
    """A span is (path, offset, length), and for a call across a mark also (before, goes on)."""
    flat, crossings = [], []
    for index, (path, offset, length, *crossing) in enumerate(spans):
        channel, *zones = path.split(";")
        flat += [peer.channel(channel), peer.zone(zones[-1]), len(zones) - 1]
        flat += [ns(offset), ns(length)]
        crossings += [index, ns(crossing[0]), crossing[1]] if crossing else []
    stalls = [n for c, why, at, ms in stalls for n in (peer.channel(c), why, ns(at), ns(ms))]
    readings = [[peer.counter(name), ns(at), value] for name, at, value in counters]
    number = peer.numbers[0] - 1 if number is None else number
    peer.add(TIMELINE, flags, 0, number, flat, [], stalls, crossings, readings)


def loading_game():
    """Frames of 10 ms. `load` runs from 5 to 55 ms, and frames 1, 2, 3 and 5 have timelines."""
    peer = Peer()
    peer.zone("shadows", flags=GPU)
    for number in range(7):
        peer.frame(20 if number == 6 else 10, {"main;update": 4})
        load = ("loader;load", 0, 5 if number == 5 else 10, 10 * number - 5, int(number < 5))
        spans = [("main;update", 1, 4), load]
        spans += {1: [("loader;load;read", 6, 4, 0, 1)], 2: [("loader;load;read", 0, 7, 4, 0)]}.get(
            number, []
        )
        stalls = {1: [("loader", BLOCKED, 6, 4)], 2: [("loader", BLOCKED, 0, 6)]}.get(number, [])
        stalls += [("main", PREEMPTED, 2, 2.5)] if number == 2 else []
        if number in (1, 2, 3, 5):
            add_timeline(peer, spans, stalls, [("entities", 5, 100 + number)])
    peer.channel("GPU", flags=1 | 2 | 8)  # live, custom and late
    for _ in range(2):  # as after a new connection
        add_timeline(peer, [("GPU;shadows", 8, 5)], flags=LATE, number=2)
    add_timeline(peer, [("GPU;shadows", 8, 5)], flags=LATE, number=4)
    peer.goodbye()
    return peer


@pytest.fixture
def recording(tmp_path):
    (path := tmp_path / "game.iprof").write_bytes(loading_game().data)
    return path


def events_of(*arguments):
    events = json.loads(run(REPORT, "--format", "trace", *arguments).stdout)["traceEvents"]
    tracks = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    spans = [
        (tracks[e["tid"]], e["name"], round(e["ts"] / 1000, 3), round(e["dur"] / 1000, 3))
        for e in events
        if e["ph"] == "X"
    ]
    counters = [(e["name"], e["ts"] / 1000, e["args"]["value"]) for e in events if e["ph"] == "C"]
    return sorted(spans), counters


def test_a_trace_has_whole_calls_stalls_counters_and_the_gpu(recording, tmp_path):
    spans, counters = events_of(recording)
    assert spans == [
        ("GPU", "shadows", 28, 5),
        ("loader", "load", 5, 50),
        ("loader", "read", 16, 11),
        ("loader (off the processor)", "blocked", 16, 10),
        *[("main", "update", at, 4) for at in (11, 21, 31, 51)],
        ("main (off the processor)", "preempted", 22, 2.5),
    ]
    assert counters == [("entities", 10 * n + 5, 100 + n) for n in (1, 2, 3, 5)]
    run(REPORT, recording, "-o", tmp_path / "saved.iprof")
    assert events_of(tmp_path / "saved.iprof") == (spans, counters)
    assert events_of(recording, recording) == (spans, counters)


def test_one_frames_trace_has_the_true_start_of_its_calls(recording):
    spans, _ = events_of(recording, "--frame", 2, "--channel", "loader")
    assert spans[:2] == [("loader", "load", 5, 25), ("loader", "read", 16, 11)]


def test_top_shows_them_and_zooms_out_across_the_marks(recording):
    with Viewer(recording, "--frame", 2) as top:
        top.wait_for("Frame 2")
        top.press("6", "← load", "← read", "░blocked 6.00 ms", "▒preempted 2.50 ms", "shadows")
        top.wait_for(in_order("entities", "●102"), without("●101"))
        top.press("j", "10.0 ms here, begun 15.0 ms before, and goes on")
        top.press("-", in_order("▏1─", "▏2─", "▏3─"), in_order("●101", "●102", "●103"))
        top.wait_for("read 11.0 ms", "blocked 10.0 ms", "30.0 ms here, begun 5.00 ms before")
        top.press("-")
        top.press("-", "The frames beyond these have no timeline")
        top.press("0", without("●101"), "●102")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return compile_program(PROGRAMS / "timelines.c", tmp_path_factory.mktemp("c") / "timelines")


def frames_in(trace):
    events = json.loads(trace)["traceEvents"]
    return {int(e["name"].split()[1]): e for e in events if e.get("cat") == "frame"}


def test_a_program_captures_frames_and_its_calls_run_across_them(program, tmp_path):
    recorded = Recorded(tmp_path, program, "captures", IPROF_TIMELINE=100_000)
    frames = frames_in(recorded.text("trace"))
    assert list(frames) == [3, 5, 6, 10, 11]
    spans, counters = events_of(recorded.path)
    ((_, _, start, length),) = [span for span in spans if span[1] == "level"]
    ((_, at, value),) = counters
    frame_2_ms = recorded.frames("level")[2][0]
    assert start == pytest.approx(frames[3]["ts"] / 1000 - frame_2_ms, abs=0.003)
    end_ms = frames[6]["ts"] / 1000 + frames[6]["args"]["length_ms"]
    assert start + length == pytest.approx(end_ms, abs=0.003)
    assert value == 7 and frames[5]["ts"] <= at * 1000 + 0.001 <= frames[6]["ts"] + 0.002


def test_the_worst_frames_have_their_timelines(program, tmp_path):
    recorded = Recorded(tmp_path, program, "uneven")
    rows = [line.split(",") for line in recorded.text("frames").splitlines()[1:]]
    lengths = {int(row[0]): float(row[1]) for row in rows if row[0] != "0"}
    frames = frames_in(recorded.text("trace"))
    assert set(sorted(lengths, key=lengths.get)[-32:]) <= set(frames) < set(lengths)
    spans, _ = events_of(recorded.path)
    assert ("main (off the processor)", "blocked") in {span[:2] for span in spans}


@pytest.mark.threaded
def test_a_key_in_top_captures_frames_of_a_running_program(program, collector):
    def captured():
        return frames_in(collector.report("--format", "trace").stdout)

    env = environment(**collector.env, IPROF_TIMELINE=100_000)
    with subprocess.Popen([program, "steady"], env=env, stdin=subprocess.PIPE):
        with Viewer("--connect", collector.address) as top:
            top.wait_for("update")
            top.press("6", "No timeline yet")
            top.press("c", "Capturing the timelines of 120 frames", "captured")
        wait_for(lambda: len(captured()) >= 120)
    frames = captured()
    assert len(frames) == 120 == max(frames) - min(frames) + 1


@pytest.mark.parametrize("setting,status", [("auto", 0), ("off", 3)])
def test_a_program_checks_what_it_is_asked(program, setting, status):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(DEADLINE_S)
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        env = environment(IPROF_ADDR=address, IPROF_TIMELINE=setting)
        with subprocess.Popen([program, "steady"], env=env, stdin=subprocess.PIPE):
            with listener.accept()[0] as near, near.makefile("rb") as stream:
                asked = [(1, "text"), (99, 1), (1, 0), (1, 1 << 40), (1, 5)]
                requests = [message(REQUEST, n, 0, *fields) for n, fields in enumerate(asked)]
                near.sendall(MAGIC + message(WELCOME, 1, 0) + b"".join(requests))
                stream.read(len(MAGIC))
                replies = []
                while len(replies) < 4:
                    fields = msgpack.unpackb(stream.read(int.from_bytes(stream.read(4), "big")))
                    replies += [fields[1:3]] if fields[0] == REPLY else []
            listener.close()
    assert replies == [[1, 1], [2, 2], [3, 2], [4, status]]
