"""The private collector of a launched command."""

import fcntl
import os
import resource
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from support.programs import (
    DEADLINE_S,
    REPORT,
    ROOT,
    TOP,
    calls_by_name,
    environment,
    report_json,
    run,
)
from support.serving import played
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
    old.write_bytes(precious := played(2).data)
    done = run(REPORT, "--record", old, "--", tmp_path / "missing", status=1)
    assert "missing: No such file or directory" in done.stderr and done.stderr.count("\n") == 1
    assert old.read_bytes() == precious and os.listdir(tmp_path) == ["run.iprof"]


def test_one_recording_holds_every_process(tmp_path):
    path = tmp_path / "run.iprof"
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


@contextmanager
def launched(text, *before):
    """The script may wait for the end of its stdin."""
    command = [*before, REPORT, "--format", "csv", *script(text)]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, env=environment(), text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


DAEMON = """
connect(3).close()
if os.fork() == 0:
    os.setsid()
    os.close(1), os.close(2)
    os.read(0, 1)
    connect(4).close()
"""


def test_a_descendant_that_connects_after_the_command_ended_is_waited_for():
    with launched(DAEMON) as process:
        assert "has ended: waiting for python" in process.stderr.readline()
        output, _ = process.communicate(timeout=DEADLINE_S)
    assert process.returncode == 0 and "physics,7.000000,7.000000,7" in output


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_the_wait_for_descendants_with_a_report(number):
    with launched(DAEMON) as process:
        assert "waiting" in process.stderr.readline()
        process.send_signal(number)
        assert "physics,3.000000,3.000000,3" in process.stdout.read()
        assert "a part of the run" in process.stderr.read()
        assert process.wait(DEADLINE_S) == 1


def test_a_command_that_ignores_sigterm_is_left_running_and_reported():
    text = """
signal.signal(signal.SIGTERM, signal.SIG_IGN)
connect(3).close()
print("ready", flush=True)
os.read(0, 1)
print("alive")
"""
    with launched(text) as process:
        assert process.stdout.readline() == "ready\n"
        process.terminate()
        assert process.wait(DEADLINE_S) == 1
        output, _ = process.communicate(timeout=DEADLINE_S)
    assert "physics,3.000000,3.000000,3" in output and output.endswith("alive\n")


def test_under_nohup_a_hang_up_ends_neither_the_viewer_nor_the_command():
    text = """
os.kill(os.getppid(), signal.SIGHUP)
os.kill(os.getpid(), signal.SIGHUP)
connect(3).close()
"""
    assert "physics" in run("nohup", REPORT, *script(text)).stdout


def test_a_child_that_the_viewer_was_born_with_is_not_waited_for():
    shell = ("bash", "-c", 'exec "$@" > >(cat)', "bash")
    with launched(DAEMON, *shell) as process:
        assert " more" not in process.stderr.readline()
        output, _ = process.communicate(timeout=DEADLINE_S)
    assert "physics,7.000000,7.000000,7" in output


def test_orphans_are_reaped_while_the_command_runs():
    text = """
import subprocess, time
orphan = subprocess.check_output("true & echo $!", shell=True, text=True).strip()
while os.path.exists(f"/proc/{orphan}"):
    time.sleep(0.01)
connect(3).close()
"""
    assert "physics" in run(REPORT, *script(text)).stdout


def test_top_follows_a_descendant_and_says_that_it_waits(tmp_path):
    os.mkfifo(tmp_path / "go")
    text = DAEMON.replace("os.read(0, 1)", "open('go').read()")
    (tmp_path / "game.py").write_text(PRELUDE + text.replace("connect(3).close()", ""))
    with Terminal(cwd=tmp_path) as terminal:
        terminal.start(TOP, "--", sys.executable, "-B", "game.py")
        terminal.wait_for("waiting for python")
        (tmp_path / "go").write_text("")
        terminal.wait_for("physics")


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


def calls_in(folder):
    return {path.name: calls_by_name(report_json(path))["physics"] for path in folder.iterdir()}


@pytest.mark.parametrize("option", ["--record", "-o"])
def test_old_recordings_move_aside_and_new_ones_are_private(tmp_path, option):
    for frames in (1, 2, 3):
        run(REPORT, option, tmp_path / "run.iprof", *script(f"connect({frames})"), umask=0)
    assert calls_in(tmp_path) == {"run.1.iprof": 1, "run.2.iprof": 2, "run.iprof": 3}
    assert {path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == {0o600}


@pytest.mark.parametrize("option", ["--record", "-o"])
def test_a_file_that_is_no_recording_is_left_alone(tmp_path, option):
    (path := tmp_path / "run.iprof").write_text("precious")
    done = run(REPORT, option, path, "--", "touch", tmp_path / "ran", status=1)
    assert "is not an iprof recording" in done.stderr
    assert path.read_text() == "precious" and os.listdir(tmp_path) == ["run.iprof"]


def test_a_report_does_not_replace_a_recording(tmp_path):
    (path := tmp_path / "run.iprof").write_bytes(played(2).data)
    done = run(REPORT, "--format", "csv", "-o", path, *script("connect(1)"), status=1)
    assert "would replace the recording" in done.stderr and calls_in(tmp_path) == {"run.iprof": 2}


def test_a_recording_that_is_being_written_keeps_its_name(tmp_path):
    (path := tmp_path / "run.iprof").write_bytes(played(2).data)
    with open(path) as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        assert "run.1.iprof" in run(REPORT, "--record", path, *script("connect(5)")).stderr
    assert calls_in(tmp_path) == {"run.iprof": 2, "run.1.iprof": 5}


def test_a_link_goes_on_leading_to_the_newest_recording(tmp_path):
    (tmp_path / "run.iprof").write_bytes(played(2).data)
    (tmp_path / "link").symlink_to("run.iprof")
    run(REPORT, "--record", tmp_path / "link", *script("connect(5)"))
    assert calls_in(tmp_path) == {"run.1.iprof": 2, "run.iprof": 5, "link": 5}


@pytest.mark.parametrize("option,room", [("--record", 0), ("--record", 2000), ("-o", 2000)])
def test_a_full_disk_keeps_the_old_recording(tmp_path, option, room):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    (path := tmp_path / "run.iprof").write_bytes(old := played(2).data)
    text = "peer = connect(1); play(peer, 500); peer.send()"
    # ThreadSanitizer dies of the limit before main, unless it has no folder for its scratch file.
    env = {"TMPDIR": tmp_path / "absent"}
    done = run(REPORT, option, path, *script(text), env=env, preexec_fn=fill_disk, status=1)
    assert "File too large" in done.stderr and path.read_bytes() == old
    has_start = option == "--record" and room > 0
    assert (tmp_path / "run.1.iprof").exists() == ("run.1.iprof" in done.stderr) == has_start


def test_the_collector_raises_its_limit_on_descriptors_but_not_the_commands():
    text = """
import resource
soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
assert soft == 32
resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
peers = [connect(1) for _ in range(100)]
"""
    limit = (32, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
    report = report_json(
        "--process",
        "ALL",
        *script(text),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, limit),
    )
    assert calls_by_name(report) == {"physics": 100}
