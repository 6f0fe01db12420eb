"""libiprof-local in whole programs. Its figures and drawing are in tests/unit/local."""

import os
import subprocess

import pytest

from support.collector import ReservedPort
from support.programs import BUILD, CC, CXX, DEADLINE_S, INCLUDES, ROOT, TEST_CFLAGS
from support.programs import LINK_SHARED, compile_program, environment, run, wait_for
from support.reports import calls_in_csv

PROGRAMS = ROOT / "tests/e2e/programs/local"
LIBRARIES = ("iprof-local", "iprof")


@pytest.fixture(scope="module")
def life(tmp_path_factory):
    output = tmp_path_factory.mktemp("local") / "life"
    return compile_program(PROGRAMS / "life.c", output, libraries=LIBRARIES)


@pytest.fixture
def alone():
    """The environment of a program with no collector."""
    with ReservedPort() as port:
        yield {"IPROF_ADDR": port.address}


@pytest.mark.threaded
def test_totals_equal_the_collectors(life, collector, tmp_path):
    path = tmp_path / "run.csv"
    run(life, "threads", env={**collector.env, "IPROF_REPORT": path})
    assert calls_in_csv(path.read_text()) == {"job": 600, "step": 600, "play": 2, "clean up": 1}
    assert path.read_text() == collector.report("--format", "csv").stdout


def test_a_plugin_with_the_static_library_can_be_unloaded(alone, tmp_path):
    flags = ["-shared", "-fPIC", "-Wl,-u,iprof_local_anchor", *LINK_SHARED]
    plugin = compile_program(
        PROGRAMS.parent / "host_plugin.c", tmp_path / "plugin.so", *flags, libraries=LIBRARIES[:1]
    )
    loader = compile_program(PROGRAMS.parent / "host_loader.c", tmp_path / "loader", libraries=())
    run(loader, plugin, plugin, env={**alone, "IPROF_REPORT": tmp_path / "run.csv"})
    assert calls_in_csv((tmp_path / "run.csv").read_text()) == {"plugin": 2, "inside": 2}


def test_final_report_goes_to_stderr(life, alone):
    done = run(life, env={**alone, "IPROF_REPORT": "-"})
    assert done.stdout == ""
    assert "whole run, 2 frames" in done.stderr and "clean up" in done.stderr
    assert "Warning" not in done.stderr


def test_a_report_harms_no_log_and_no_recording(life, alone, tmp_path):
    log, recording = tmp_path / "log", tmp_path / "run.iprof"
    log.write_text("earlier\n")
    run("sh", "-c", '"$0" >>"$1"', life, log, env={**alone, "IPROF_REPORT": "/dev/stdout"})
    assert log.read_text().startswith("earlier\n") and "clean up" in log.read_text()
    run(life, env={"IPROF_FILE": recording})
    before = recording.read_bytes()
    run(life, env={**alone, "IPROF_REPORT": recording})
    assert recording.read_bytes() == before


def test_a_report_does_not_land_in_the_file_that_replaces_stderr(tmp_path):
    source, own = tmp_path / "daemon.c", tmp_path / "own"
    source.write_text(
        "#include <fcntl.h>\n#include <iprof/iprof.h>\n#include <unistd.h>\n"
        "int main(int n, char **words) {"
        '  IPROF_ZONE("work"); return dup2(open(words[1], O_WRONLY | O_CREAT, 0600), 2) != 2; }'
    )
    anchor = "-Wl,-u,iprof_local_anchor"
    program = compile_program(source, tmp_path / "daemon", anchor, libraries=LIBRARIES)
    run(program, own, env={"IPROF_FILE": "/dev/null", "IPROF_REPORT": "-"})
    assert own.read_bytes() == b""


def test_relative_path_is_that_of_the_start(life, alone, tmp_path):
    run(life, env={**alone, "IPROF_REPORT": "report.txt"}, cwd=tmp_path)
    assert "self ms" in (tmp_path / "report.txt").read_text()


def test_a_windows_line_end_is_no_part_of_the_path(life, alone, tmp_path):
    run(life, env={**alone, "IPROF_REPORT": "report.csv\r"}, cwd=tmp_path)
    assert "name,self (ms)" in (tmp_path / "report.csv").read_text()


def test_failed_final_report_leaves_the_exit_status_alone(life, alone, tmp_path):
    done = run(life, env={**alone, "IPROF_REPORT": tmp_path / "missing/report.txt"})
    assert "missing/report.txt: No such file or directory" in done.stderr
    reading, writing = os.pipe()
    os.close(reading)
    env = environment(**alone, IPROF_REPORT="-")
    assert subprocess.run([life], env=env, stderr=writing, timeout=DEADLINE_S).returncode == 0
    os.close(writing)


def test_callbacks_run_in_order_on_the_programs_thread(life, alone):
    lines = run(life, "callbacks", env=alone).stdout.splitlines()
    assert lines == ["set", "start", "started", "frame 1", "frame 2", "final 3"]


def test_program_without_frames_sees_its_totals(life, alone):
    text = run(life, "frameless", env=alone).stdout
    assert text.splitlines()[0] == f"{life} frameless"
    assert calls_in_csv(text) == {"clean up": 1}


@pytest.mark.parametrize("scenario", ["children", "adopted children"])
def test_children_start_afresh_and_keep_off_the_parents_file(life, alone, tmp_path, scenario):
    path = tmp_path / "run.csv"
    done = run(life, scenario, env={**alone, "IPROF_REPORT": path})
    assert "ERROR" not in done.stderr
    assert calls_in_csv(done.stdout) == {"child": 5}
    assert calls_in_csv(path.read_text()) == {"parent": 2}
    children = [calls_in_csv(child.read_text()) for child in tmp_path.glob("run.*.csv")]
    assert sorted(children, key=len) == [{"child": 5}, {"play": 2, "clean up": 1}]


def test_each_run_of_a_script_replaces_the_report(life, alone, tmp_path):
    env = {**alone, "IPROF_REPORT": tmp_path / "run.csv"}
    run("sh", "-c", '"$0" threads && "$0" threads && exec "$0"', life, env=env)
    assert [path.name for path in tmp_path.iterdir()] == ["run.csv"]
    assert calls_in_csv((tmp_path / "run.csv").read_text()) == {"play": 2, "clean up": 1}


def test_switched_off_at_run_time(life, alone, tmp_path):
    env = {**alone, "IPROF_ENABLE": 0, "IPROF_REPORT": tmp_path / "run.csv"}
    done = run(life, "callbacks", env=env)
    assert (done.stdout, done.stderr) == ("set\nstarted\n", "")
    assert "profiling is off" in run(life, "frameless", env=env, status=1).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("shared", [False, True])
def test_program_that_calls_nothing_gets_its_report(shared, alone, tmp_path):
    kept = ["-Wl,--push-state,--no-as-needed", "-liprof-local", "-Wl,--pop-state", "-liprof"]
    program = compile_program(
        PROGRAMS / "silent.c",
        tmp_path / "silent",
        *(f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib,--as-needed,--gc-sections"),
        "-Wl,-u,iprof_local_anchor",
        *(kept if shared else ["-Wl,-Bstatic", *kept, "-Wl,-Bdynamic"]),
        libraries=(),
    )
    assert "everything" in run(program, env={**alone, "IPROF_REPORT": "-"}).stderr


def test_instrumented_functions_are_named_in_reports(alone, tmp_path):
    libraries = ("iprof-auto", *LIBRARIES)
    flags = ("-finstrument-functions", "-ldw", "-lelf")
    program = compile_program(PROGRAMS / "life.c", tmp_path / "auto", *flags, libraries=libraries)
    env = {**alone, "IPROF_MIN_SIZE": 0, "IPROF_REPORT": tmp_path / "run.csv"}
    at_once = run(program, "frameless", env=env).stdout
    for text in (at_once, (tmp_path / "run.csv").read_text()):
        assert calls_in_csv(text) == {"main": 1, "clean_up": 1, "clean up": 1}


@pytest.mark.unsanitized
def test_drawing_allocates_nothing(alone, tmp_path):
    program = compile_program(PROGRAMS / "allocations.c", tmp_path / "draw", libraries=LIBRARIES)
    setting_up, drawing, pieces = map(int, run(program, env=alone).stdout.split())
    assert setting_up > 0 and pieces > 400 * 100
    assert drawing == 0


@pytest.mark.parametrize("compiler, language", [(CC, "c99"), (CXX, "c++11")])
@pytest.mark.parametrize("enabled", [0, 1])
def test_headers_are_clean_and_compile_away(compiler, language, enabled, alone, tmp_path):
    strict = ["-Wall", "-Wextra", "-Wshadow", "-pedantic", "-Werror", f"-std={language}"]
    source = ["-x", language.rstrip("0123456789"), PROGRAMS / "every_call.c", "-x", "none"]
    archives = [BUILD / f"lib/lib{name}.a" for name in LIBRARIES if enabled]
    flags = [*strict, *TEST_CFLAGS, *INCLUDES, f"-DIPROF_ENABLE={enabled}"]
    run(compiler, *flags, *source, *archives, "-pthread", "-lm", "-o", tmp_path / "calls")
    printed = run(tmp_path / "calls", env=alone).stdout
    assert printed.startswith("3 1 Self time, whole run" if enabled else "0 1 no report")


@pytest.fixture
def display():
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "960x540x24", "-nolisten", "tcp"]
    # Or it would drop new clients for a moment each time that its last one leaves.
    command.append("-noreset")
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield f":{int(server.stdout.readline())}"
        server.terminate()


def test_example_answers_the_mouse_and_keys(display, alone, tmp_path):
    env = {**alone, "DISPLAY": display, "SDL_VIDEODRIVER": "x11", "SDL_RENDER_DRIVER": "software"}
    # SDL's own libraries leak at exit.
    env.update(SDL_FRAMEBUFFER_ACCELERATION=0, LSAN_OPTIONS="detect_leaks=0")
    printed = tmp_path / "printed"

    def shows(text, *actions):
        run("xdotool", *actions, "key", "p", env=env)
        return text in printed.read_text()

    with printed.open("w") as out:
        example = subprocess.Popen([BUILD / "examples/overlay"], env=environment(**env), stdout=out)
    try:
        wait_for(lambda: shows("find neighbours"), "the report")
        first_row = ("mousemove", 99, 300, "mousemove", 100, 74, "sleep", 0.05, "click", 1)
        wait_for(lambda: shows("share %", *first_row), "a call graph")
        run("xdotool", "key", "q", env=env)
        assert example.wait(DEADLINE_S) == 0
    finally:
        example.kill()


def test_a_fork_that_waits_for_a_report_does_not_hang(alone, tmp_path):
    program = compile_program(PROGRAMS / "fork_handler.c", tmp_path / "fork", libraries=LIBRARIES)
    assert run(program, env=alone).stdout == "-1 a fork is under way\n0\n"
