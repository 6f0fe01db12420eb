"""Timelines across frame marks, with stalls, counters and the GPU."""

import json

import pytest

from support.peer import GPU, LATE, TIMELINE, Peer, ns
from support.programs import REPORT, run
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
        top.wait_for("read 11.0 ms", "30.0 ms here, begun 5.00 ms before")
        top.press("-")
        top.press("-", "The frames beyond these have no timeline")
        top.press("0", without("●101"), "●102")
