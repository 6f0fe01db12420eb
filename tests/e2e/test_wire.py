"""Neither end of a connection trusts the other."""

import random
import socket
import struct
import threading

import pytest

from support.peer import (
    ANSWER,
    FRAME,
    HELLO,
    MAGIC,
    NODES,
    QUERY,
    REFUSAL,
    SYNC,
    WELCOME,
    Connection,
    Peer,
    message,
)
from support.programs import REPORT, calls_by_name, run
from support.serving import PART_TREE, connect_viewer, play, played


def framed(body):
    return struct.pack(">I", len(body)) + body


def refusal(connection):
    while (reply := connection.receive())[0] == WELCOME:
        pass
    assert reply[:2] == [REFUSAL, 1] and connection.receive() is None
    return reply[2]


START = bytes(played(1).data)
VIEWER = MAGIC + message(HELLO, 1, 2, "")
BAD_STREAMS = [
    (b"GET / HTTP/1.1\r\n\r\n", "not the iprof protocol"),
    (MAGIC + message(SYNC, 1), "not a greeting"),
    (MAGIC + struct.pack(">I", 20_000), "20000 bytes"),
    (Peer(version=7).data, "version 7"),
    (MAGIC + message(HELLO, 1, 9), "role 9"),
    (START + struct.pack(">I", 0xFFFFFFFF), "4294967295 bytes"),
    (START + struct.pack(">I", 0), "0 bytes"),
    (START + framed(b"\xc0"), "type"),
    (START + Peer().data[len(MAGIC) :], "second greeting"),
    (START + framed(b"\x93\x0c\x03\xdd\xff\xff\xff\xff"), "nodes"),
    (START + framed(b"\x92\x0e" + b"\x91" * 100_000 + b"\x00"), "flags"),
    (START + message(NODES, 3, [3, 1]), "parent"),
    (START + message(FRAME, 0, 2, 0, 1, 0, 5, [[99, 1, 1, 1]]), "node"),
    (START + message(FRAME, 0, 2, 0, 1, 0, 2**64 - 1), "length"),
    (START + message(SYNC, "one"), "number"),
    (VIEWER + message(QUERY, "one"), "id"),
]


def test_bad_streams_are_refused_by_cause_and_others_go_on(collector):
    bystander = played(1, name="bystander").send(collector.address)
    for stream, cause in BAD_STREAMS:
        connection = Connection(collector.address)
        connection.send(stream)
        assert cause in refusal(connection)
        play(bystander, 1)
        bystander.send()
    report = collector.json("--process", "bystander")
    assert calls_by_name(report) == {"physics": 1 + len(BAD_STREAMS)}


def test_silence_is_refused_unless_it_is_between_messages(collector):
    idle = played(1).send(collector.address)
    cases = [(b"", "no greeting"), (START[:20], "no greeting"), (START[:-3], "middle of a message")]
    connections = [Connection(collector.address) for _ in cases]
    for connection, (stream, _) in zip(connections, cases):
        connection.send(stream)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        done = run(REPORT, "--connect", f"127.0.0.1:{mute.getsockname()[1]}", status=1)
    assert "no answer within 5 s" in done.stderr
    for connection, (_, cause) in zip(connections, cases):
        assert cause in refusal(connection)
    idle.send()
    assert collector.log().count("\n") == len(cases)


def test_a_stream_that_ends_inside_a_message_keeps_its_whole_frames(collector):
    connection = Connection(collector.address)
    connection.send(played(5).data[:-3])
    connection.socket.shutdown(socket.SHUT_WR)
    assert "ended in the middle of a message" in refusal(connection)
    assert calls_by_name(collector.json()) == {"physics": 4}


def test_a_stream_may_arrive_in_any_pieces_and_hold_unknown_messages(collector):
    peer = played(20)
    peer.add(999, "from a later release", bytes(200_000))
    play(peer, 20)
    peer.goodbye()
    connection = Connection(collector.address)
    connection.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    chance, sent = random.Random(1), 0
    while sent < len(peer.data):
        size = 1 if sent < 200 else chance.randint(1, 300)
        connection.send(peer.data[sent : sent + size])
        sent += size
    assert connection.receive() == [WELCOME, 1, 0] and connection.receive() is None
    assert calls_by_name(collector.json()) == {"physics": 40} and collector.log() == ""


def test_a_new_connection_supersedes_the_old(collector):
    peer = played(5).send(collector.address)
    old = peer.connection
    play(peer, 2)
    new = Connection(collector.address)
    new.send(peer.data + message(SYNC, 1))
    assert [new.receive(), new.receive()] == [[WELCOME, 1, 5], [SYNC, 1]]
    assert "newer connection" in refusal(old)
    assert calls_by_name(collector.json()) == {"physics": 7}


def test_a_viewer_that_stops_reading_holds_up_nobody(collector):
    zones = [f"zone {number}" for number in range(2000)]
    peer = played(1, zones).send(collector.address)
    stuck = connect_viewer(collector.address)
    queries = 300  # their answers are far more than the sockets hold
    stuck.send(b"".join(message(QUERY, number, PART_TREE) for number in range(queries)))
    for _ in range(3):
        play(peer, 1, zones[:1])
        peer.send()
    assert calls_by_name(collector.json())["zone 0"] == 4
    assert [stuck.receive()[:2] for _ in range(40)] == [[ANSWER, n] for n in range(40)]


GREETING = MAGIC + message(WELCOME, 1, 0)
NO_ROWS = ["", [], [], [], [], [], [], [], [], []]  # the fields from `error` to `callees`


@pytest.mark.parametrize(
    "reply, cause",
    [
        (b"HTTP/1.1 400 Bad Request\r\n\r\n", "not the iprof protocol"),
        (b"", "closed the connection"),
        (MAGIC + message(WELCOME, 9, 0), "version 9"),
        (MAGIC + message(REFUSAL, 1, "go\x1b[2Jaway"), r"go\x1b[2Jaway"),
        (GREETING + struct.pack(">I", 1 << 30), "outside the limit"),
        (GREETING + message(ANSWER, 0, 77), "impossible status"),
        (GREETING + message(ANSWER, 0, 0, *NO_ROWS, [[1, 0, 5]], [0, 1]), "zone in the tree"),
        (GREETING + message(ANSWER, 0, 0, "", [], [], [[]] * 1_000_000), "memory"),
    ],
    ids=range(8),
)
def test_a_viewer_does_not_trust_its_collector(reply, cause):
    def serve():
        with listener.accept()[0] as connection:
            connection.sendall(reply)
            connection.shutdown(socket.SHUT_WR)
            while connection.recv(4096):
                pass

    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        done = run(REPORT, "--connect", f"127.0.0.1:{listener.getsockname()[1]}", status=1)
    assert cause in done.stderr and done.stderr.count("\n") == 1 and "\x1b" not in done.stderr
