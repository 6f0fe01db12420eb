"""The private collector of a launched command."""

import os
import signal
import subprocess
import sys

import pytest

from support.programs import (
    DEADLINE_S,
    REPORT,
    ROOT,
    calls_by_name,
    environment,
    report_json,
    run,
)
from support.terminal import Terminal

pytestmark = pytest.mark.threaded

PRELUDE = f"""
import os, signal, sys
sys.path.insert(0, {str(ROOT / "tests")!r})
from support.serving import play, played
def connect(frames, **identity):
    peer = played(frames, token=os.environ["IPROF_TOKEN"], **identity)
    return peer.send(os.environ["IPROF_ADDR"])
"""


def script(text):
    return ("--", sys.executable, "-B", "-c", PRELUDE + text)


def test_the_command_gets_our_collector_and_nothing_else_of_ours(tmp_path):
    def spoil():
        signal.signal(signal.SIGPIPE, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])

    def output(*command):
        env = {"IPROF_FILE": tmp_path / "unwanted", "IPROF_TOKEN": "mine", "IPROF_NAME": "kept"}
        options = ("--record", tmp_path / "run.iprof", "-o", tmp_path / "report")
        return run(REPORT, *options, "--", *command, env=env, status=1, preexec_fn=spoil).stdout

    variables = dict(line.split("=", 1) for line in output("env").splitlines() if "IPROF_" in line)
    assert variables["IPROF_ADDR"].startswith("127.0.0.1:") and len(variables["IPROF_TOKEN"]) == 32
    assert variables["IPROF_NAME"] == "kept" and "IPROF_FILE" not in variables
    assert output("ls", "/proc/self/fd").split() == ["0", "1", "2", "3"]  # 3 is its own
    masks = output("grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status").split()[1::2]
    assert [int(mask, 16) & 0x7FFFFFFF for mask in masks] == [0, 0]


def test_a_command_that_cannot_start_leaves_an_old_recording(tmp_path):
    old = tmp_path / "run.iprof"
    old.write_text("precious")
    done = run(REPORT, "--record", old, "--", tmp_path / "missing", status=1)
    assert "missing: No such file or directory" in done.stderr and done.stderr.count("\n") == 1
    assert old.read_text() == "precious"


def test_one_recording_holds_every_process(tmp_path):
    path = tmp_path / "run.iprof"
    path.write_bytes(bytes(100_000))
    text = """
peers = [connect(1, name=name) for name in ("left", "right")]
for peer in peers * 5:
    play(peer, 2, ("physics", f"zone {peer.sequence}"))
    peer.send()
for peer in peers:
    peer.goodbye()
    peer.send()
"""
    live = report_json("--record", path, *script(text))
    assert calls_by_name(live)["physics"] == 22 and len(live["processes"]) == 2
    assert report_json(path) == live
    assert run(REPORT, path).stderr == ""


def test_all_that_a_command_sent_is_taken_in():
    text = """
peer = connect(1)
sent = len(peer.data)
play(peer, 20000)
peer.connection.send(peer.data[sent:])
os._exit(0)
"""
    assert calls_by_name(report_json(*script(text))) == {"physics": 20001}


def test_a_process_that_stays_behind_does_not_hold_up_the_report():
    reader, writer = os.pipe()
    text = f"""
peer = connect(3)
if os.fork() == 0:
    os.close(1), os.close(2)
    os.read({reader}, 1)
"""
    try:
        assert calls_by_name(report_json(*script(text), pass_fds=[reader])) == {"physics": 3}
    finally:
        os.close(reader)
        os.close(writer)


WAITING = """
signal.signal(signal.SIGINT, signal.SIG_DFL)
peer = connect(3)
print("ready" * 2, flush=True)
signal.pause()
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_goes_to_the_command_and_the_report_is_written(number):
    command = [REPORT, "--format", "csv", *script(WAITING)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=environment(), text=True, **pipes) as process:
        assert process.stdout.readline() == "readyready\n"
        process.send_signal(number)
        output, _ = process.communicate(timeout=DEADLINE_S)
    assert process.returncode == 1 and "physics,3.000000,3.000000,3" in output


def test_ctrl_c_ends_the_command_and_the_report_is_written(tmp_path):
    (tmp_path / "game.py").write_text(PRELUDE + WAITING)
    with Terminal(cwd=tmp_path) as terminal:
        terminal.start(REPORT, "--format", "csv", "--", sys.executable, "-B", "game.py")
        terminal.wait_for("readyready")
        terminal.keys("C-c")
        terminal.wait_for("physics,3.000000,3.000000,3")


def test_a_recording_that_cannot_be_kept_is_a_failure():
    done = run(REPORT, "--record", "/dev/full", *script("connect(3)"), status=1)
    assert "physics" in done.stdout
    assert "cannot record to /dev/full: No space left on device" in done.stderr
