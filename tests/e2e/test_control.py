"""Requests from a viewer to a running program, through the collector."""

import pytest

from support.collector import Collector
from support.peer import REFUSAL, REPLY, REQUEST, SYNC, message
from support.serving import connect_viewer, played
from support.top import Viewer, game

CAPTURE = 1
DONE, UNKNOWN_KIND, OUT_OF_RANGE, TIMELINES_OFF = range(4)
NOT_CONNECTED, BUSY, SILENCE = range(16, 19)

pytestmark = pytest.mark.threaded


def ask(viewer, session, number=7, kind=CAPTURE, count=3, *extra):
    viewer.send(message(REQUEST, number, session, kind, count, *extra))


def test_a_request_and_its_reply_reach_only_those_they_are_for(tmp_path):
    with Collector("--record", tmp_path) as collector:
        target, other = (played(1).send(collector.address) for _ in range(2))
        viewers = [connect_viewer(collector.address) for _ in range(2)]
        ids = []
        for count, viewer in enumerate(viewers, 1):
            ask(viewer, target.session, 7, CAPTURE, count, "", "/etc/passwd")
            kind, number, *rest = target.connection.receive()
            assert (kind, rest) == (REQUEST, [target.session, CAPTURE, count, ""])
            ids.append(number)
        other.add(REPLY, ids[0], UNKNOWN_KIND)
        other.send()
        target.add(REPLY, ids[1], TIMELINES_OFF)
        target.add(REPLY, ids[0], DONE)
        target.send()
        assert [viewer.receive() for viewer in viewers] == [
            [REPLY, 7, DONE, ""],
            [REPLY, 7, TIMELINES_OFF, ""],
        ]
    assert all(message(REPLY, ids[0], DONE) not in path.read_bytes() for path in tmp_path.iterdir())


def test_a_program_cannot_ask_another(collector):
    target, other = (played(1).send(collector.address) for _ in range(2))
    other.add(REQUEST, 1, target.session, CAPTURE, 3)
    other.send()
    target.connection.send(message(SYNC, 1))
    assert target.connection.receive() == [SYNC, 1]


def test_every_request_gets_a_reply(collector):
    leaving, silent = (played(1).send(collector.address) for _ in range(2))
    viewer, impatient = (connect_viewer(collector.address) for _ in range(2))
    ask(viewer, 12345, 1)
    assert viewer.receive() == [REPLY, 1, NOT_CONNECTED, ""]
    ask(viewer, leaving.session, 2)
    leaving.connection.receive()
    leaving.close()
    assert viewer.receive() == [REPLY, 2, NOT_CONNECTED, ""]
    ask(impatient, silent.session)
    silent.connection.receive()
    impatient.close()
    for number in range(2000):
        ask(viewer, silent.session, number)
    replies = [viewer.receive() for _ in range(2000)]
    assert sorted(reply[1] for reply in replies) == list(range(2000))
    assert {reply[2] for reply in replies} == {BUSY, SILENCE}
    viewer.send(message(REQUEST, "text"))
    assert viewer.receive()[0] == REFUSAL


def test_top_says_why_nothing_is_captured(collector, tmp_path):
    peer = game().send(collector.address)
    with Viewer("--connect", collector.address) as top:
        top.wait_for("physics")
        top.press("c", "Asking for")
        _, number, *_ = peer.connection.receive()
        peer.connection.send(message(REPLY, number, TIMELINES_OFF))
        top.wait_for("process 4182 runs with IPROF_TIMELINE=off")
        top.press("c", "did not answer: it is stopped, or has libiprof 0.1")
    (tmp_path / "game.iprof").write_bytes(peer.data)
    with Viewer(tmp_path / "game.iprof") as top:
        top.wait_for("physics")
        top.press("c", "Nothing is captured")
