"""Linking changes nothing, the first event is safe anywhere, and our threads keep no rights."""

import os
import signal

import pytest

from support.hosts import SOURCES, host, host_in_library
from support.programs import BUILD, LINK_SHARED, calls_by_name, compile_program, report_json, run

pytestmark = pytest.mark.unsanitized

BOTH = {"first": 1, "second": 1}


def variant(folder, name, *flags, **options):
    source = SOURCES / f"host_{name}.c"
    return compile_program(source, folder / name, "-D_GNU_SOURCE", *flags, **options)


@pytest.fixture(scope="module", params=[[], ["-DAS_TCMALLOC"]], ids=["plain", "as tcmalloc"])
def own_allocator(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("allocator")
    return variant(folder, "first_event", "-DOWN_ALLOCATOR", "-fno-builtin", *request.param)


def footprint(program, frames, **env):
    before, after, *variables = run(program, "shows_its_footprint", frames, env=env).stdout.split(
        "\n"
    )
    return [*map(int, before.split()), *map(int, after.split()), variables]


def test_nothing_is_there_before_the_first_event_and_little_after(tmp_path, collector):
    plain = variant(tmp_path, "first_event", "-DIPROF_ENABLE=0", libraries=())
    file = {"IPROF_FILE": tmp_path / "run.iprof"}
    _, plain_kib, _, _, plain_variables = footprint(plain, 0, **file)
    threads, kib, later_threads, _, variables = footprint(host("first_event"), 0, **file)
    assert (threads, later_threads, variables) == (1, 1, plain_variables)
    assert kib - plain_kib < 768 and not (tmp_path / "run.iprof").exists()
    for env in (file, collector.env, {**collector.env, "IPROF_CLOCK": "sampled"}):
        *_, peak_kib, variables = footprint(host("first_event"), 50, **env)
        assert peak_kib - plain_kib < 4096 and len(variables) < len(plain_variables) + 3


def test_a_first_zone_in_the_allocator_leaves_the_start_to_the_next(own_allocator):
    assert calls_by_name(report_json("--", own_allocator, "in_the_allocator")) == BOTH


@pytest.mark.parametrize("flags", [0, 1, 2], ids=["blocking", "no defer", "one shot"])
def test_so_does_one_in_a_signal_handler(own_allocator, flags):
    for program, scenario in (
        (host("first_event"), "in_a_handler"),
        (own_allocator, "in_a_handler_in_the_allocator"),
    ):
        assert calls_by_name(report_json("--", program, scenario, flags)) == BOTH
        assert calls_by_name(report_json("--", program, scenario, flags, "exit")) == {"first": 1}


def test_a_blocked_signal_is_not_taken_for_a_handler():
    report = report_json("--", host("first_event"), "with_a_handled_signal_blocked", 0)
    assert calls_by_name(report) == BOTH


def test_large_thread_local_data_fits_on_our_stacks(tmp_path):
    program = variant(tmp_path, "first_event", "-DTHREAD_LOCAL_BYTES=9000000")
    run(program, "shows_its_footprint", 3, env={"IPROF_FILE": tmp_path / "run.iprof"})
    assert calls_by_name(report_json(tmp_path / "run.iprof")) == {"work": 30}


def test_memcheck_finds_nothing(tmp_path):
    # Debian 12's valgrind cannot read clang's debug information.
    run("strip", "-g", host("first_event"), "-o", tmp_path / "host")
    command = ["valgrind", "-q", "--error-exitcode=9", "--leak-check=full", tmp_path / "host"]
    done = run(*command, "has_many_names", env={"IPROF_FILE": tmp_path / "run.iprof"})
    assert done.stderr == "" and len(report_json(tmp_path / "run.iprof")["zones"]) == 20000


def test_a_plugin_needs_little_of_the_reserve_for_thread_local_data():
    segments = run("readelf", "-lW", BUILD / "lib/libiprof.so").stdout.splitlines()
    (size,) = (int(line.split()[5], 16) for line in segments if line.split()[:1] == ["TLS"])
    assert size <= 48


@pytest.fixture(scope="module", params=["archive", "shared", "static program", "library"])
def rights(request, tmp_path_factory):
    if request.param == "archive":
        return host("rights")
    if request.param == "library":
        return host_in_library("rights", tmp_path_factory.mktemp("rights"))
    flags, libraries = (LINK_SHARED, ()) if request.param == "shared" else (["-static"], ["iprof"])
    return variant(tmp_path_factory.mktemp("rights"), "rights", *flags, libraries=libraries)


def as_root():
    """Other users need a range of ids for a user namespace of their own."""
    return [] if os.geteuid() == 0 else ["unshare", "--map-auto", "--map-root-user"]


@pytest.mark.parametrize(
    "scenario",
    ["drops_root", "keeps_one_capability", "enters_namespaces", "enters_a_pid_namespace"],
)
def test_the_link_outlives_the_rights_that_opened_it(rights, collector, tmp_path, scenario):
    prefix = [] if scenario.startswith("enters") else as_root()
    env = {"IPROF_FILE": tmp_path / "run.iprof"}
    assert run(*prefix, rights, scenario, env=env).stderr == ""
    assert run(*prefix, rights, scenario, env=collector.env).stderr == ""
    for report in (report_json(*tmp_path.iterdir()), collector.json()):
        assert calls_by_name(report) == {"work": 100}
        assert [process["state"] for process in report["processes"]] == ["ended"]


def test_a_small_program_can_lock_all_its_memory():
    report = report_json("--", *as_root(), host("rights"), "locks_its_memory")
    assert calls_by_name(report) == {"work": 100}


def test_a_main_thread_that_is_killed_alone_kills_the_process(collector):
    run(host("rights"), "is_killed_alone", env=collector.env, status=-signal.SIGSYS)
    assert calls_by_name(collector.json()) == {"work": 100}
