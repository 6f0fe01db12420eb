"""The client through its host's forks, execs, exits and libraries."""

import signal

import pytest

from support.collector import ReservedPort
from support.hosts import SOURCES, Running, host, paths, profile
from support.programs import DEADLINE_S, LINK_SHARED, calls_by_name, compile_program, report_json
from support.programs import run, wait_for
from support.reports import problems, zone_named


def calls_of_each(collector, report):
    pids = [process["pid"] for process in report["processes"]]
    return [calls_by_name(collector.json("--process", pid)) for pid in pids]


def recordings(folder):
    return {path.name: calls_by_name(report_json(path)) for path in folder.iterdir()}


def test_a_forked_child_is_a_new_session_with_the_open_zones(collector):
    _, report = profile(collector, "process", "forks")
    assert sorted(calls_of_each(collector, report), key=len) == [
        {"around": 0, "child": 5},
        {"around": 1, "before": 3, "parent": 5},
    ]
    assert "main;around;child" in paths(collector, "--process", "all")
    assert problems(report) == {}


def test_a_child_inherits_no_lock_from_busy_threads(collector):
    _, report = profile(collector, "process", "forks_among_busy_threads")
    assert [process["state"] for process in report["processes"]] == ["ended"] * 26
    assert calls_by_name(report)["child"] == 25 * 5000
    assert calls_by_name(report)["spinning"] == 2


def test_a_channel_ends_in_the_child_though_a_lost_thread_had_it_bound(collector):
    _, report = profile(collector, "process", "child_closes_a_channel_of_another_thread")
    assert zone_named(report, "left open")["hier_ms"] < zone_named(report, "around")["hier_ms"] + 1


def test_the_forking_threads_wait_before_its_first_zone_is_no_cpu_time(collector):
    _, report = profile(collector, "process", "child_only_waits_for_a_thread")
    outside = report["outside"]
    assert outside["blocked_ms"] + outside["preempted_ms"] > 300  # the parent's, and the child's


def test_a_childs_first_zone_may_be_on_a_new_thread(collector):
    _, report = profile(collector, "process", "child_starts_threads_first")
    assert calls_by_name(report) == {"around": 1, "first": 5000, "second": 5000, "forker": 5000}
    assert {"main;around;forker", "thread;second"} <= paths(collector, "--process", "all")
    assert problems(report) == {}


@pytest.mark.unsanitized
def test_a_child_that_ran_no_fork_handlers_leaves_the_session_alone(collector):
    _, report = profile(collector, "process", "child_runs_no_fork_handlers")
    assert calls_of_each(collector, report) == [{"parent": 1}]


@pytest.mark.unsanitized
@pytest.mark.parametrize("calls", [0, 300000])
def test_zones_in_such_a_child_do_not_hang_it_and_are_missed(calls):
    report = report_json("--", host("process"), "raw_children_have_zones", calls)
    assert calls_by_name(report) == {"parent": 4000000}
    assert report["complete"] == (calls == 0)


def test_no_descriptor_is_inherited(collector):
    listing, _ = profile(collector, "process", "execs", "ls", "/proc/self/fd")
    assert listing == run("ls", "/proc/self/fd").stdout


@pytest.mark.parametrize("scenario", ["forks", "spawns 0", "spawns 1", "execs HOST plain child"])
def test_a_child_never_takes_its_parents_file(tmp_path, scenario):
    words = [host("process") if word == "HOST" else word for word in scenario.split()]
    run(host("process"), *words, env={"IPROF_FILE": "run.iprof"}, cwd=tmp_path)
    found = recordings(tmp_path)
    parents = found.pop("run.iprof")
    (childs,) = found.values()
    assert "parent" in parents and "child" not in parents
    assert "child" in childs and "parent" not in childs


def test_a_child_gets_the_file_that_it_names_itself(tmp_path):
    run(host("process"), "child_names_its_own_file", cwd=tmp_path)
    assert recordings(tmp_path) == {"parent.iprof": {"parent": 1}, "child.iprof": {"child": 1}}


@pytest.mark.unsanitized
@pytest.mark.parametrize("arguments, status", [((), 0), (("with exit",), 3)])
def test_the_process_ends_with_the_programs_last_thread(collector, arguments, status):
    output, report = profile(collector, "process", "main_ends_first", *arguments, status=status)
    assert output == "exit ran\n"
    assert calls_by_name(report) == {"in main": 1, "after main": 4, "at exit": 1}
    assert report["processes"][0]["state"] == "ended"


@pytest.mark.threaded
@pytest.mark.parametrize("by_exit", [0, 1])
def test_exit_closes_the_zones_of_running_threads(collector, by_exit):
    _, report = profile(collector, "process", "exits_among_threads", by_exit)
    assert calls_by_name(report)["spinning"] == 3
    assert 45 <= zone_named(report, "blocked")["per_call_ms"]["max"] <= report["duration_ms"]
    assert report["processes"][0]["state"] == "ended"


def ms_waited_to_stop(program):
    """By a clock that only the client's own waiting moves."""
    output, errors = program.process.communicate(timeout=DEADLINE_S)
    assert errors == ""
    return int(output)


@pytest.mark.unsanitized
def test_exit_does_not_wait_for_an_absent_collector():
    with ReservedPort() as port:
        with Running("clock", "times_its_stop", env={"IPROF_ADDR": port.address}) as program:
            program.answer()
            assert ms_waited_to_stop(program) < 100


@pytest.mark.unsanitized
def test_exit_gives_up_on_a_stopped_collector(collector):
    with Running("clock", "times_its_stop", env=collector.env) as program:
        program.answer()
        with collector.stopped():
            assert 1000 < ms_waited_to_stop(program) < 2000


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSEGV])
def test_a_killed_program_keeps_its_frames_and_shows_no_goodbye(collector, tmp_path, number):
    _, report = profile(collector, "process", "dies", int(number), status=-number, cwd=tmp_path)
    assert (calls_by_name(report), report["frames"]) == ({"work": 60}, 20)
    wait_for(lambda: collector.json()["processes"][0]["state"] == "lost")
    assert "goodbye" in collector.report().stdout


@pytest.mark.threaded
def test_a_restarted_program_or_client_has_no_stale_ids(collector):
    for zone in ("first", "second"):
        profile(collector, "process", "plain", zone)
    _, report = profile(collector, "process", "restarts_client")
    assert len(report["processes"]) == 3
    assert calls_by_name(report) == {"first": 7, "second": 7, "on": 50}


@pytest.mark.parametrize(
    "rounds", [pytest.param(1, marks=pytest.mark.threaded), pytest.param(4, id="every round")]
)
def test_zones_count_in_constructors_and_destructors_and_under_exceptions(collector, rounds):
    _, report = profile(collector, "lifetimes", rounds)
    once = ["first constructor", "static constructor", "static destructor", "last destructor"]
    assert calls_by_name(report) == {
        **dict.fromkeys([*once, "atexit", "thread"], 1),
        **dict.fromkeys(["scoped", "begun", "caught"], 2000),
        "thread-local destructor": 2,
        "key destructor": rounds,
    }
    assert {"main;scoped;begun", "main;caught"} <= paths(collector)
    assert problems(report) == {"unclosed_zone": 2000}


@pytest.mark.unsanitized
def test_no_thread_of_ours_outlasts_a_stop(tmp_path):
    run(host("process"), "needs_to_be_alone", env={"IPROF_FILE": tmp_path / "run.iprof"})
    assert recordings(tmp_path) == {"run.iprof": {"work": 100}}


def build_plugin(path, linkage, *flags):
    libraries, linked = ((), LINK_SHARED) if linkage == "shared" else (("iprof",), [])
    flags = ["-shared", "-fPIC", *flags, *linked]
    return compile_program(SOURCES / "host_plugin.c", path, *flags, libraries=libraries)


@pytest.mark.parametrize("linkage", ["shared", "static"])
def test_a_plugin_that_brought_the_client_in_can_be_reloaded(collector, tmp_path, linkage):
    plugin = build_plugin(tmp_path / "plugin.so", linkage)
    loader = compile_program(
        SOURCES / "host_loader.c", tmp_path / "loader", "-rdynamic", libraries=()
    )
    run(loader, plugin, plugin, plugin, env=collector.env)
    report = collector.json("--process", "all")
    assert [(zone["name"], zone["calls"]) for zone in report["zones"]].count(("plugin", 3)) == 1
    assert calls_by_name(report) == {"plugin": 3, "inside": 3}
    assert [counter["name"] for counter in report["counters"]] == ["plugged"]
    assert [process["state"] for process in report["processes"]] == ["ended"]


@pytest.mark.unsanitized
def test_a_plugin_rebinds_only_what_led_to_the_c_library(collector, tmp_path):
    sources = {
        "own": "int daemon(void) { return 42; } int setns(void) { return 43; }",
        "namesake": "int daemon(void), setns(void); int call_daemon(void) { return daemon(); }"
        "int call_setns(void) { return setns(); }",
        "private": "int setuid(void) { return 1; }",
    }
    built = {}
    for name, text in sources.items():
        (tmp_path / f"{name}.c").write_text(text)
        flags = ["-shared", "-fPIC", *([built["own"]] if name == "namesake" else [])]
        files = tmp_path / f"{name}.c", tmp_path / f"{name}.so"
        built[name] = compile_program(*files, *flags, libraries=())
    flags = ["-shared", "-fPIC", *LINK_SHARED, "-Wl,--no-as-needed", built["private"]]
    plugin = compile_program(SOURCES / "host_plugin.c", tmp_path / "p.so", *flags, libraries=())
    files = SOURCES / "host_importer.c", tmp_path / "importer"
    importer = compile_program(*files, "-D_GNU_SOURCE", libraries=())
    run(importer, built["namesake"], plugin, env=collector.env)


@pytest.mark.parametrize(
    "linkage", ["shared", pytest.param("static", marks=pytest.mark.unsanitized)]
)
def test_several_libraries_share_one_session(tmp_path, linkage):
    libraries = [build_plugin(tmp_path / f"{n}.so", linkage, f"-DENTRY={n}") for n in ("a", "b")]
    source = tmp_path / "main.c"
    source.write_text("void a(void), b(void);\nint main(void) { a(); b(); }\n")
    program = compile_program(source, tmp_path / "main", *libraries, libraries=())
    (tmp_path / "out").mkdir()
    run(program, env={"IPROF_FILE": tmp_path / "out/run.iprof"})
    assert recordings(tmp_path / "out") == {"run.iprof": {"a": 1, "b": 1, "inside": 2}}
