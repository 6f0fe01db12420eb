"""However a program ends, its data arrives, and no run destroys another's recording."""

import signal
import stat
import subprocess

import pytest

from support.collector import Collector
from support.hosts import SOURCES, Running, host, host_in_library, profile
from support.peer import AUTOMATIC, Peer, ns
from support.programs import calls_by_name, compile_program, environment, report_json, run, wait_for

pytestmark = pytest.mark.unsanitized

WORK = {"work": 100}
EXECS = ["execl", "execle", "execlp", "execv", "execve", "execvp", "execvpe", "fexecve"]


def states(report):
    return [process["state"] for process in report["processes"]]


@pytest.fixture(scope="module", params=["dynamic", "static", "library", "sealed library"])
def endings(request, tmp_path_factory):
    if request.param == "dynamic":
        return host("endings")
    output = tmp_path_factory.mktemp("endings") / "endings"
    if request.param == "library":
        return host_in_library("endings", output.parent)
    if request.param == "sealed library":
        sealed = "-fno-plt", "-Wl,-z,relro,-z,now"
        return host_in_library("endings", output.parent, *sealed, linkage="static")
    return compile_program(SOURCES / "host_endings.c", output, "-D_GNU_SOURCE", "-static")


@pytest.mark.parametrize("way", ["_exit", "_Exit", "quick_exit", "handler", *EXECS])
def test_nothing_is_lost_without_the_exit_handlers(endings, tmp_path, way):
    env = {"IPROF_FILE": tmp_path / "run.iprof", "WHOSE": "inherited"}
    done = run(endings, "execs" if way in EXECS else "exits", way, env=env, status=7)
    if way in EXECS:
        assert done.stdout == f"word {'given' if way.endswith('e') else 'inherited'}\n"
    report = report_json(*tmp_path.iterdir())
    assert (calls_by_name(report), states(report), done.stderr) == (WORK, ["ended"], "")


def test_a_collector_hears_the_goodbye_after_an_exec_that_failed(collector):
    _, report = profile(collector, "endings", "execs", "execvp", status=7)
    assert (calls_by_name(report), states(report), report["frames"]) == (WORK, ["ended"], 100)


@pytest.mark.parametrize(
    "scenario, processes", [("preforks", 4), ("becomes_a_daemon", 2), ("has_idle_children", 1)]
)
def test_children_and_daemons_lose_nothing(endings, scenario, processes):
    report = report_json("--", endings, scenario)
    assert (calls_by_name(report), states(report)) == (WORK, ["ended"] * processes)


def test_a_crash_handler_may_flush(collector, tmp_path):
    scenario = "flushes_in_its_crash_handler"
    _, report = profile(collector, "endings", scenario, status=-signal.SIGABRT, cwd=tmp_path)
    assert calls_by_name(report) == WORK


@pytest.mark.parametrize("pause_ms", [0, 450])
@pytest.mark.parametrize("has_frames", [0, 1])
def test_what_has_ended_is_sent_unasked(collector, has_frames, pause_ms):
    """How soon is a matter for the benchmark."""
    program = Running("endings", "waits_to_be_killed", has_frames, pause_ms, env=collector.env)
    try:
        program.answer()
        wait_for(lambda: ",100\n" in collector.report("--format", "csv", status=None).stdout)
    finally:
        program.process.kill()
        program.process.communicate()
    assert calls_by_name(collector.json()) == {"start": 1, **WORK}


def test_a_frame_that_never_ends_keeps_its_calls():
    """Nothing shows that they have been sent, so a busy machine gets longer and longer."""
    command = (host("endings"), "dies_in_a_long_frame")
    reports = (report_json("--", *command, ms, status=None) for ms in (200, 1000, 5000))
    report = next(report for report in reports if "download" in calls_by_name(report))
    assert calls_by_name(report) == {"work": 5, "load": 100, "download": 1}
    assert report["frames"] == 5
    assert calls_by_name(report_json("--", *command, 200, "discards", status=None)) == {"work": 5}


@pytest.mark.parametrize("ending, calls", [("crash", 13), ("frame", 15), ("goodbye", 10)])
def test_a_running_frame_counts_only_where_nothing_follows(tmp_path, ending, calls):
    peer = Peer()
    peer.frame(100, {"main;work": (50, 10)}, AUTOMATIC)
    for so_far in (1, 3):
        peer.running_frame(20 * so_far, {"main;work": (so_far, so_far)})
    if ending == "frame":
        peer.frame(100, {"main;work": (50, 5)}, AUTOMATIC)
    elif ending == "goodbye":
        peer.goodbye()
    with Collector("--record", tmp_path) as collector:
        peer.send(collector.address).close()
        wait_for(lambda: states(collector.json()) != ["live"])
        assert calls_by_name(collector.json()) == {"work": calls}
    assert calls_by_name(report_json(*tmp_path.iterdir())) == {"work": calls}


def test_a_running_frame_that_is_discarded_after_a_reconnection_is_in_no_stretch(collector):
    peer = Peer()
    peer.frame(100, {"main;work": 50}, AUTOMATIC)
    start = bytes(peer.data)
    peer.running_frame(80, {"main;work": (80, 7)})
    peer.send(collector.address).close()
    wait_for(lambda: states(collector.json()) != ["live"])
    assert calls_by_name(collector.json("--from=1ms")) == {"work": 7}
    peer.data = bytearray(start)
    peer.now_ns[0] += ns(500)
    peer.frame(100, {"main;work": 50}, AUTOMATIC)
    peer.send(collector.address)
    assert calls_by_name(collector.json("--from=1ms")) == {"work": 1}


def plain(folder, zone, file="run.iprof"):
    return run(host("process"), "plain", zone, env={"IPROF_FILE": file}, cwd=folder)


def test_an_earlier_recording_is_moved_aside(tmp_path):
    plain(tmp_path, "earlier")
    pid = report_json(tmp_path / "run.iprof")["processes"][0]["pid"]
    assert plain(tmp_path, "later").stderr == ""
    found = {path.name: calls_by_name(report_json(path)) for path in tmp_path.iterdir()}
    assert found == {"run.iprof": {"later": 7}, f"run.{pid}.iprof": {"earlier": 7}}
    assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()} == {0o600}


def test_a_link_stays_and_leads_to_the_newest(tmp_path):
    (tmp_path / "latest").symlink_to("run.iprof")
    for zone in ("earlier", "later"):
        plain(tmp_path, zone, "latest")
    assert calls_by_name(report_json(tmp_path / "run.iprof")) == {"later": 7}
    assert calls_by_name(report_json(*tmp_path.glob("run.*.iprof"))) == {"earlier": 7}


def test_a_file_that_is_no_recording_is_left_alone(tmp_path):
    (tmp_path / "game.c").write_text("int main;")
    assert "game.c is no recording" in plain(tmp_path, "work", "game.c").stderr
    assert (tmp_path / "game.c").read_text() == "int main;"
    assert calls_by_name(report_json(*tmp_path.glob("game.*.c"))) == {"work": 7}


def test_processes_that_share_one_name_all_count(tmp_path):
    loop = 'for i in 1 2 3 4 5 6 7 8 9 10; do "$0" plain work; done'
    env = environment(IPROF_FILE=tmp_path / "run.iprof")
    shells = [subprocess.Popen(["sh", "-c", loop, host("process")], env=env) for _ in range(8)]
    assert [shell.wait() for shell in shells] == [0] * 8
    assert calls_by_name(report_json(*tmp_path.iterdir())) == {"work": 7 * 80}
