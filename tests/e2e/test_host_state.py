"""The client leaves its host's descriptors, signals, scheduling, errno and locale alone."""

import contextlib
import itertools
import os
import re
import signal
import socket
import threading

import pytest

from support.collector import Collector, ReservedPort
from support.hosts import Game, Running, host, profile
from support.peer import MAGIC, REFUSAL, message
from support.programs import IS_SANITIZED, REPORT, calls_by_name, report_json, run, wait_for

OWN_THREADS = ("iprof-monitor", "iprof-worker")


def targets(task):
    """None where one was closed meanwhile."""
    with contextlib.suppress(FileNotFoundError):
        return sorted(os.readlink(link).split(":")[0] for link in (task / "fd").iterdir())


@pytest.mark.parametrize("old_kernel", [0, 1])
def test_the_worker_and_the_program_share_no_descriptor(collector, old_kernel):
    with Running("state", "holds_a_pipe", old_kernel, env=collector.env) as program:
        program.answer()
        assert targets(program.thread("state")) == ["pipe"] * 3
        # Now and then the worker reads a thread's name from /proc.
        worker, lasting = program.thread("iprof-worker"), ["/dev/null"] * 3 + ["socket"]
        wait_for(lambda: targets(worker) == lasting, lambda: targets(worker))


@pytest.mark.parametrize("to_file", [False, True])
def test_a_daemons_files_are_never_written(collector, tmp_path, to_file):
    recording, own = tmp_path / "run.iprof", tmp_path / "own"
    env = {**collector.env, "IPROF_LOG": 1, "IPROF_FILE": recording if to_file else None}
    run(host("state"), "closes_every_descriptor", own, env=env)
    assert own.read_bytes() == b""
    assert calls_by_name(report_json(recording) if to_file else collector.json()) == {"work": 5000}


def test_a_line_for_stderr_never_lands_in_the_file_that_replaces_it(tmp_path):
    with ReservedPort() as port:
        env = {"IPROF_ADDR": port.address, "IPROF_CLOCK": "bad"}
        for delay_us in range(0, 600, 10):
            run(host("state"), "replaces_stderr", tmp_path / "own", delay_us, env=env)
    assert (tmp_path / "own").read_bytes() == b""


@pytest.mark.parametrize("restarted", [0, 1])
def test_our_threads_inherit_no_priority_or_pinning(collector, restarted):
    def scheduling(thread):
        nice = os.getpriority(os.PRIO_PROCESS, thread)
        return os.sched_getscheduler(thread), os.sched_getaffinity(thread), nice

    with Running("state", "pins_itself", restarted, env=collector.env) as program:
        program.answer()
        assert os.sched_getscheduler(program.process.pid) != os.SCHED_OTHER
        for name in OWN_THREADS:
            assert scheduling(int(program.thread(name).name)) == scheduling(0)


@pytest.mark.unsanitized
def test_signals_are_the_programs_alone(collector):
    with Running("state", "counts_on_signals", env=collector.env) as program:
        program.answer()
        for name in OWN_THREADS:
            status = (program.thread(name) / "status").read_text()
            blocked = int(re.search(r"SigBlk:\s+(\w+)", status)[1], 16)
            passed = {number for number in signal.valid_signals() if not blocked >> number - 1 & 1}
            assert passed == {signal.SIGKILL, signal.SIGSTOP}


@pytest.mark.parametrize("pipe", ["closed", "full"])
def test_a_stderr_that_takes_nothing_neither_kills_nor_blocks(collector, full_pipe, pipe):
    reading, writing = full_pipe
    if pipe == "closed":
        reading.close()
    with Game(collector.address, 1, stderr=writing, IPROF_LOG=1, IPROF_CLOCK="bad") as game:
        game.play(3)
    assert calls_by_name(collector.json()) == game.calls()


@pytest.mark.threaded
def test_errno_is_unchanged():
    with ReservedPort() as port:
        run(host("state"), "reads_errno", int(IS_SANITIZED), env={"IPROF_ADDR": port.address})


@pytest.mark.unsanitized
def test_floating_point_traps_and_flags_stay_the_programs(collector):
    run(host("state"), "traps_floating_point", env=collector.env)
    assert calls_by_name(collector.json())["sleep"] == 20


def test_a_decimal_comma_stays_the_programs(collector, decimal_comma):
    env = {**collector.env, **decimal_comma}
    done = run(host("state"), "uses_a_decimal_comma", env=env)
    assert done.stdout == "0,5\n" and re.fullmatch(r"perf: load: \d+\.\d+ ms\n", done.stderr)
    assert collector.json()["counters"][0]["last"] == 0.75
    assert re.search(
        r"^load,\d+\.\d+,\d+\.\d+,1", run(REPORT, "--format=csv", env=env).stdout, re.M
    )


@pytest.mark.parametrize(
    "path, cause",
    [("/dev/full", "No space left"), ("a", "File too large"), ("b/c", "No such file")],
)
def test_a_file_that_takes_no_more_is_reported_once(tmp_path, path, cause):
    done = run(host("state"), "fills_the_disk", env={"IPROF_FILE": path}, cwd=tmp_path)
    assert done.stdout == "done\n"
    assert re.fullmatch(f"iprof: cannot write .*{path}: {cause}.*\n", done.stderr)
    if path == "a":
        report = report_json(tmp_path / "a")
        assert calls_by_name(report) == {"work": report["frames"]} and report["frames"] >= 50


def errors_after_several_tries(address, **env):
    with Game(address, 1, **env) as game:
        for _ in range(6):
            game.play(1)
            game.flush()
    return game.errors


def test_a_wrong_token_is_reported_once():
    with Collector(env={"IPROF_TOKEN": "right-secret"}) as collector:
        errors = errors_after_several_tries(collector.address, IPROF_TOKEN="wrong-secret")
        assert collector.log().count("token") > 1
    assert re.fullmatch("iprof: collector at .*: refused: .*(?i:token).*\n", errors)
    assert "secret" not in errors


def test_another_version_is_reported_once_whatever_happens_between():
    def serve():
        with contextlib.suppress(OSError):
            for reply in itertools.cycle([MAGIC + message(REFUSAL, 9, "too old"), b""]):
                with listener.accept()[0] as connection:
                    connection.recv(65536)
                    connection.sendall(reply)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        threading.Thread(target=serve, daemon=True).start()
        (line,) = errors_after_several_tries(address).splitlines()
        listener.shutdown(socket.SHUT_RDWR)
    assert {"1", "9"} <= set(re.findall(r"\d+", line.split(address)[1]))


@pytest.mark.parametrize("name", ["localhost", "127.1"])
def test_a_host_name_is_looked_up(collector, name):
    env = {"IPROF_ADDR": collector.address.replace("127.0.0.1", name)}
    _, report = profile(collector, "process", "plain", "work", env=env)
    assert calls_by_name(report) == {"work": 7}
