"""What needs a network namespace of its own, which some systems allow only to root."""

import os
import sys
import textwrap

from support.programs import BUILD, ROOT, compile_program, run
from support.recorded import PROGRAMS


def run_alone(script, folder):
    """Runs Python with a network and mounts of its own."""
    command = ("unshare", "-rnm", sys.executable, "-B", "-c", textwrap.dedent(script))
    path = os.environ["PATH"] + ":/usr/sbin:/sbin"
    env = {"PYTHONPATH": ROOT / "tests", "PATH": path, "IPROF_BUILD": BUILD}
    run(*command, cwd=folder, env=env)


def test_other_addresses_need_the_token(tmp_path):
    script = """
        from support.collector import Collector
        from support.peer import REFUSAL, Connection
        from support.programs import REPORT, SERVER, calls_by_name, run
        from support.serving import fetch, played

        run("ip", "link", "set", "lo", "up")
        run("ip", "address", "add", "192.0.2.1/32", "dev", "lo")
        for option in ("--listen", "--metrics"):
            for address in ("192.0.2.1:0", "0.0.0.0:0", "[::]:0"):
                assert "set IPROF_TOKEN" in run(SERVER, option, address, status=1).stderr
        with Collector(listen="") as collector:
            assert collector.address == "127.0.0.1:7470"

        secret = "open-sesame"
        options = ("--metrics", "192.0.2.1", "--record", ".")
        with Collector(*options, listen="192.0.2.1:0", env={"IPROF_TOKEN": secret}) as collector:
            assert collector.metrics == "192.0.2.1:7471"
            for wrong in ("", secret[:-1], secret * 2, secret.upper()):
                connection = Connection(collector.address)
                connection.send(played(1, token=wrong).data)
                kind, _, reason = connection.receive()
                assert kind == REFUSAL and "IPROF_TOKEN" in reason
                env = {**collector.env, "IPROF_TOKEN": wrong}
                assert "IPROF_TOKEN" in run(REPORT, env=env, status=1).stderr
                for path in ("/metrics", "/debug/pprof/profile?seconds=1"):
                    assert fetch(collector.metrics, path, token=wrong)[0] == 401
            played(3, token=secret).send(collector.address)
            report = collector.json()
            assert calls_by_name(report) == {"physics": 3}
            status, page = fetch(collector.metrics, "/metrics", token=secret)
            assert status == 200
            assert secret[:-1] not in collector.log() + str(report) + page.decode()
    """
    run_alone(script, tmp_path)
    (recording,) = tmp_path.iterdir()
    assert b"physics" in recording.read_bytes() and b"sesame" not in recording.read_bytes()


def test_the_default_stands_in_for_no_address_but_not_for_a_bad_one(tmp_path):
    api = compile_program(PROGRAMS / "api.c", tmp_path / "api")

    def log(address):
        env = {"IPROF_ADDR": address, "IPROF_LOG": 1}
        return run("unshare", "-rn", api, "footprint", env=env).stderr

    assert "127.0.0.1:7470" in log(None)
    (line,) = log(":x").splitlines()
    assert "ignoring IPROF_ADDR, and connecting nowhere" in line


def test_a_silent_name_server_does_not_freeze_the_viewer(tmp_path):
    (tmp_path / "hosts").write_text("")
    (tmp_path / "nsswitch.conf").write_text("hosts: files dns\n")
    (tmp_path / "resolv.conf").write_text("nameserver 127.0.0.1\noptions timeout:30 attempts:5\n")
    script = """
        import socket
        from pathlib import Path
        from support.collector import Collector
        from support.programs import REPORT, run
        from support.top import Viewer, game

        run("ip", "link", "set", "lo", "up")
        for name in ("hosts", "nsswitch.conf", "resolv.conf"):
            run("mount", "--bind", name, f"/etc/{name}")
        with socket.socket(type=socket.SOCK_DGRAM) as name_server:
            name_server.bind(("127.0.0.1", 53))
            name_server.settimeout(60)
            with Viewer("--connect", "desk.test") as top:
                assert b"desk" in name_server.recv(512)
                top.press("?", "Find a slow frame")
                top.press("q")
                assert top.exit_status() == 0

        error = run(REPORT, "--connect", "desk.test", status=1).stderr
        assert "cannot resolve 'desk.test'" in error
        with Collector(listen="") as collector, Viewer("--connect", "desk.test") as top:
            peer = game().send(collector.address)
            top.wait_for("cannot resolve")
            Path("hosts").write_text("::1 desk.test\\n127.0.0.1 desk.test\\n")
            top.wait_for("game 4182  live")
    """
    run_alone(script, tmp_path)
