"""Without a token, a collector and its viewers deal only with their own user and root."""

import os
import socket
import subprocess
import sys

import pytest

from support.collector import Collector
from support.hosts import host
from support.peer import HELLO, MAGIC, REFUSAL, STARTED_UNIX_NS, WELCOME, Connection, message
from support.programs import DEADLINE_S, REPORT, environment, run, wait_for
from support.proxy import Proxy
from support.serving import finish_request, played, start_request

OTHER_UID = 4242
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")


def greet(collector, *fields, uid=None):
    """The collector's reply to a hello from a socket of that user, and the connection."""
    with collector.stopped():
        connection = Connection(collector.address)
        os.fchown(connection.socket.fileno(), os.geteuid() if uid is None else uid, -1)
    connection.send(MAGIC + message(HELLO, 1, *fields))
    reply = connection.receive()
    connection.close()
    return reply


def program(session, parent=0, token=""):
    return (1, token, session, parent, "desk", 7, "./game", STARTED_UNIX_NS, "game")


@as_root
@pytest.mark.parametrize("listen", ["127.0.0.1:0", "[::1]:0"])
def test_another_user_is_refused_and_told_of_the_token(listen):
    with Collector(listen=listen) as collector:
        for fields in (program(11), (2, ""), (2, "a guess")):
            kind, _, reason = greet(collector, *fields, uid=OTHER_UID)
            assert kind == REFUSAL and "another user" in reason and "IPROF_TOKEN" in reason
        assert "no program" in collector.report(status=1).stderr.lower()


@as_root
def test_a_token_lets_another_user_in():
    with Collector(env={"IPROF_TOKEN": "secret"}) as collector:
        assert greet(collector, *program(11, token="secret"), uid=OTHER_UID)[0] == WELCOME
        assert greet(collector, 2, "secret", uid=OTHER_UID)[0] == WELCOME


@as_root
def test_a_daemon_that_changed_user_resumes_and_its_workers_follow():
    with Collector() as collector:
        assert greet(collector, *program(11))[0] == WELCOME
        for session, parent in ((11, 0), (12, 11), (13, 12)):
            assert greet(collector, *program(session, parent), uid=OTHER_UID)[0] == WELCOME
        assert greet(collector, *program(14, 99), uid=OTHER_UID)[0] == REFUSAL
        assert greet(collector, *program(15, 14), uid=OTHER_UID)[0] == REFUSAL
        assert greet(collector, 2, "", 11, 11, uid=OTHER_UID)[0] == REFUSAL


def test_a_peer_that_has_closed_is_not_taken_for_root():
    with Collector() as collector:
        with collector.stopped():
            connection = Connection(collector.address)
            connection.send(played(1).data)
            connection.close()
        wait_for(lambda: "cannot be identified" in collector.log())
        assert "no program" in collector.report(status=1).stderr.lower()


def test_a_collector_without_a_token_refuses_a_program_that_brings_one():
    with Collector() as collector:
        kind, _, reason = greet(collector, *program(11, token="secret"))
        assert kind == REFUSAL and "IPROF_TOKEN" in reason and "secret" not in reason


def test_a_tunnel_of_our_own_user_works():
    with Collector() as collector:
        played(3).send(collector.address).close()
        with Proxy(collector.address) as tunnel:
            assert "physics" in run(REPORT, "--connect", tunnel.address).stdout


@as_root
def test_the_http_pages_are_closed_to_another_user():
    with Collector("--metrics", "127.0.0.1:0") as collector:
        for path in ("/metrics", "/debug/pprof/profile"):
            with collector.stopped():
                request = start_request(collector.metrics, path)
                os.fchown(request.sock.fileno(), OTHER_UID, -1)
            status, body = finish_request(request)
            assert status == 403 and b"IPROF_TOKEN" in body


@as_root
def test_a_viewer_tells_another_users_listener_nothing():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        os.fchown(listener.fileno(), OTHER_UID, -1)
        command = [REPORT, "--connect", f"127.0.0.1:{listener.getsockname()[1]}"]
        done = subprocess.run(command, env=environment(), capture_output=True, timeout=DEADLINE_S)
        assert done.returncode == 1
        assert b"another user" in done.stderr and b"IPROF_TOKEN" in done.stderr
        with listener.accept()[0] as accepted:
            assert accepted.recv(100) == b""


@as_root
def test_a_program_tells_another_users_listener_nothing():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        os.fchown(listener.fileno(), OTHER_UID, -1)
        env = {"IPROF_ADDR": f"127.0.0.1:{listener.getsockname()[1]}"}
        errors = run(host("process"), "plain", "secret", env=env).stderr
        with listener.accept()[0] as connection:
            assert connection.recv(100) == b""
    assert errors.count("\n") == 1 and "another user: set IPROF_TOKEN" in errors


def test_a_mistyped_address_is_not_taken_for_the_default():
    alone = [
        "unshare",
        "--map-root-user",
        "--net",
        "sh",
        "-c",
        'ip link set lo up && exec "$@"',
        "",
    ]
    listen = "import socket, subprocess, sys, select; s = socket.create_server(('127.0.0.1', 7470))"
    tell = "; subprocess.run(sys.argv[1:]); print(len(select.select([s], [], [], 0)[0]))"
    command = [*alone, sys.executable, "-c", listen + tell, host("process"), "plain", "work"]
    assert run(*command).stdout == "1\n"
    done = run(*command, env={"IPROF_ADDR": "localhost:99999"})
    assert done.stdout == "0\n" and "IPROF_ADDR" in done.stderr
