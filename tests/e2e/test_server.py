"""iprof-server as a process: its options, its token, and its limits."""

import resource
import signal
import subprocess

import pytest

from support.collector import Collector
from support.peer import ANSWER, FRAME, MAGIC, QUERY, REFUSAL, Connection, Peer, message
from support.programs import IS_SANITIZED, SERVER, calls_by_name, environment, run, wait_for
from support.serving import PART_ZONES, connect_viewer, peak_kib, play, played


def test_help_and_version():
    assert "--record-max SIZE" in run(SERVER, "--help").stdout
    assert run(SERVER, "--version").stdout.startswith("iprof-server 0.")


@pytest.mark.parametrize(
    "options, cause",
    [
        (["--frobnicate"], "unknown option '--frobnicate'"),
        (["-z"], "unknown option '-z'"),
        (["--listen"], "--listen needs a value"),
        (["--listen", "127.0.0.1:70000"], "the port must be a number"),
        (["--memory", "lots"], "--memory takes a size"),
        (["--memory", "-64"], "--memory takes a size"),
        (["--memory", "1"], "from 16M"),
        (["--memory", "15000k"], "from 16M"),
        (["--memory", "1,5G"], "such as 512M or 1.5G"),
        (["--memory", "1.2.3G"], "such as 512M"),
        (["--memory", "64 M x"], "such as 512M"),
        (["--memory", "64Mx"], "such as 512M"),
        (["--memory", "9" * 30], "--memory takes a size"),
        (["--record-max", "10"], "--record-max needs --record"),
        (["--metrics", "::1"], "--metrics: bad address"),
        (["extra\x1b[2J"], r"unexpected argument 'extra\x1b[2J'"),
    ],
)
def test_wrong_usage_gets_one_line(options, cause):
    done = run(SERVER, *options, env={"IPROF_ADDR": "127.0.0.1:0"}, status=2)
    assert cause in done.stderr and done.stderr.count("\n") == 1 and not done.stdout


def test_what_cannot_be_opened_gets_one_line(collector, tmp_path):
    (tmp_path / "file").touch()
    for options, cause in [
        (["--listen", collector.address], f"{collector.address}: Address already in use"),
        (["--metrics", collector.address], f"{collector.address}: Address already in use"),
        (["--record", tmp_path / "file"], "file: Not a directory"),
        (["--record", tmp_path / "no/such"], "such: No such file or directory"),
    ]:
        done = run(SERVER, *options, env={"IPROF_ADDR": "127.0.0.1:0"}, status=1)
        assert cause in done.stderr and done.stderr.count("\n") == 1 and not done.stdout


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_signal_ends_it_cleanly_with_peers_connected(collector, number):
    peer = played(1).send(collector.address)
    viewer = connect_viewer(collector.address)
    collector.process.send_signal(number)
    assert collector.process.wait(30) == 0
    assert peer.connection.receive() is None and viewer.receive() is None
    assert collector.log() == ""


def test_out_of_descriptors_it_says_so_and_recovers():
    with Collector(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))) as c:
        first = played(1).send(c.address)
        crowd = [Connection(c.address) for _ in range(40)]
        wait_for(lambda: "out of descriptors (Too many open files)" in c.log())
        play(first, 1)
        first.send()
        for connection in crowd:
            connection.close()
        assert calls_by_name(c.json()) == {"physics": 2}
        wait_for(lambda: "accepting connections again" in c.log())


def test_the_log_cannot_be_flooded_or_fed_escapes(collector):
    for _ in range(200):
        connection = Connection(collector.address)
        connection.send(Peer(name="a\x1b[2J\nb").data + message(FRAME, "no frame"))
        while connection.receive():
            pass
        connection.close()
    log = collector.log()
    assert r"refused a\x1b[2J\nb 4182 at 127.0.0.1:" in log
    assert "\x1b" not in log and log.count("\n") <= 25


def test_a_log_that_nobody_reads_stops_nothing(full_pipe):
    _, writer = full_pipe
    command = [SERVER, "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=writer, env=environment()) as p:
        try:
            connection = Connection(p.stdout.readline().split()[-1].decode())
            connection.send(b"hello?\n")
            assert connection.receive()[0] == REFUSAL
        finally:
            p.kill()


def test_256_programs_and_32_viewers_at_once(collector):
    peers = [played(1, pid=pid).send(collector.address) for pid in range(1, 257)]
    viewers = [connect_viewer(collector.address) for _ in range(32)]
    for number, viewer in enumerate(viewers):
        viewer.send(message(QUERY, number, PART_ZONES, ["all"]))
    for peer in peers:
        play(peer, 9)
        peer.send()
    assert [viewer.receive()[:3] for viewer in viewers] == [[ANSWER, n, 0] for n in range(32)]
    report = collector.json("--process", "all")
    assert len(report["processes"]) == 256 and calls_by_name(report) == {"physics": 2560}


def send_until_refused(address, data):
    connection = Connection(address)
    try:
        connection.send(data)
    except OSError:
        pass
    return connection


def test_memory_is_bounded_whatever_peers_do():
    limit_mib = 32
    with Collector("--memory", limit_mib) as collector:
        keeper = played(10, name="keeper").send(collector.address)

        zones = [f"zone {number}" for number in range(1000)]
        wide = played(100, zones, session=1 << 62)
        wide.goodbye()
        stream = bytes(wide.data[len(Peer(session=1 << 62).data) :])
        for _ in range(100):
            connection = send_until_refused(collector.address, Peer().data + stream)
            while connection.receive():
                pass
            connection.close()

        half = (1 << 20).to_bytes(4, "big") + bytes((1 << 20) - 1)
        hoarders = [send_until_refused(collector.address, Peer().data + half) for _ in range(64)]
        hoarders += [send_until_refused(collector.address, MAGIC) for _ in range(300)]

        play(keeper, 10)
        keeper.send()
        assert calls_by_name(collector.json("--process", "keeper")) == {"physics": 20}
        wait_for(lambda: "no memory for its buffers" in collector.log(), collector.log)
        assert IS_SANITIZED or peak_kib(collector.process) <= limit_mib * 1024 * 1.25


def test_a_large_answer_takes_the_place_of_old_frames():
    limit_mib, paths = 64, 300 * 300
    with Collector("--memory", limit_mib) as collector:
        peer = Peer()
        peer.frame(paths, {("main", f"a{n // 300}", f"b{n % 300}"): 1 for n in range(paths)})
        peer.send(collector.address)
        flat = [peer.node("main;a0"), 1 << 40, 1 << 40, 1 << 40] + [1, *[1 << 40] * 3] * 8000
        for number in range(1, 400):
            peer.connection.send(message(FRAME, 0, number + 1, 0, number, 0, 1 << 53, [flat]))
        peer.goodbye()
        peer.send()
        for _ in range(2):
            stacks = collector.report("--format", "folded", "--min-hier=0").stdout
            assert stacks.count("\n") >= paths
        assert IS_SANITIZED or peak_kib(collector.process) <= limit_mib * 1024 * 1.25
