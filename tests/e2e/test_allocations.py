"""Allocations for each zone, with libiprof-alloc linked or preloaded, and for pools."""

import csv
import functools
import json
import tempfile
from pathlib import Path

import pytest

from support import ondemand
from support.collector import Collector
from support.programs import BUILD, CC, LINK_SHARED, REPORT, ROOT, compile_program
from support.programs import report_json, run
from support.reports import problems, zone_named
from support.serving import scrape
from support.top import Viewer, in_order, on, without

SOURCES = ROOT / "tests/e2e/programs"
FOLDER = tempfile.TemporaryDirectory(prefix="iprof-heap-")
KEEP = "-Wl,-u,iprof_alloc_anchor,--no-as-needed"
ARCHIVES = [KEEP, BUILD / "lib/libiprof-alloc.a", BUILD / "lib/libiprof.a"]
# The flags of each way to link, and whether it needs --allocs.
WAYS = {
    "static client": ([BUILD / "lib/libiprof.a", "-s"], True),
    "shared client": (LINK_SHARED, True),
    "archive": (ARCHIVES, False),
    "shared library": ([KEEP, *LINK_SHARED, "-liprof-alloc"], False),
    "static C++ library": ([*ARCHIVES, "-static-libstdc++"], False),
    "address sanitizer": (["-fsanitize=address", *LINK_SHARED], True),
    "thread sanitizer": (["-fsanitize=thread", *ARCHIVES], False),
    "static program": ([*ARCHIVES, "-static"], False),
}
ALLOCATORS = ["libjemalloc.so.2", "libtcmalloc_minimal.so.4", "libmimalloc.so.2"]
# These programs leak on purpose, and ask for more memory than there is.
LENIENT = {"LSAN_OPTIONS": "detect_leaks=0"}


@functools.cache
def compiled(source, *more):
    output = Path(FOLDER.name) / f"{source}{len(more)}.o"
    flags = ["-c", "-D_GNU_SOURCE", "-fno-builtin", "-fPIC", *more]
    flags += ["-std=c++17", "-fsized-deallocation"] if source.endswith("pp") else []
    return compile_program(SOURCES / source, output, *flags, libraries=())


@functools.cache
def program(way, source="heap.c"):
    output = Path(FOLDER.name) / f"{source} {way}"
    compiler = "c++" if source.endswith("pp") else CC
    flags = WAYS[way][0]
    code = compiled(source, *[flag for flag in flags if flag == "-fsanitize=thread"])
    return compile_program(code, output, *flags, libraries=(), compiler=compiler)


def profile(*arguments, way="archive", source="heap.c", options=(), env=None):
    """Returns the report, and the numbers that the program printed."""
    preload = ["--allocs"] if WAYS[way][1] else []
    command = [*preload, *options, "--", program(way, source), *arguments]
    done = run(REPORT, "--format", "json", *command, env={**LENIENT, **(env or {})})
    return json.loads(done.stdout), [int(word) for word in done.stderr.split()]


def figures(report, zone, hier=False):
    row = zone_named(report, zone)
    row = row["hier"] if hier else row
    return row["allocs"], row["alloc_bytes"], row["live_bytes"]


def check_family(report):
    assert figures(report, "family") == (10, 1023, 0)
    assert figures(report, "keep") == (1, 1000, 1000)
    assert figures(report, "quiet") == figures(report, "update") == (0, 0, 0)
    assert figures(report, "update", hier=True) == (11, 2023, 1000)
    assert len(report["processes"]) == 1 and report["complete"] and not problems(report)


def test_each_call_of_the_family_counts_once_for_the_innermost_zone():
    check_family(profile("family")[0])


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "way",
    ["static client", "shared client", "shared library", "address sanitizer"],
)
def test_every_way_to_link_counts_alike(way):
    check_family(profile("family", way=way)[0])


@pytest.mark.unsanitized
@pytest.mark.parametrize("way", ["static client", "shared client", "archive"])
def test_the_clients_own_allocations_are_not_counted(way):
    assert profile("family", way=way)[0]["outside"]["allocs"] == 0


@pytest.mark.unsanitized
def test_leak_sanitizer_sees_no_leak_in_what_the_loader_allocates():
    strict = {"LSAN_OPTIONS": "detect_leaks=1"}
    report, _ = profile(way="address sanitizer", source="heap_loader.c", env=strict)
    assert zone_named(report, "load")["allocs"] > 0


@pytest.mark.unsanitized
def test_thread_sanitizer_has_nothing_to_say():
    report, live = profile("swaps", 3000, way="thread sanitizer")
    assert [figures(report, f"swap {thread}")[2] for thread in range(6)] == live


@pytest.mark.unsanitized
def test_a_program_that_does_not_link_the_client_still_reaches_its_wrappers():
    """The one needs to have a single thread, and the other ends with _exit."""
    report = report_json("--allocs", "--", "unshare", "--user", "sh", "-c", "/bin/true; :")
    assert report["complete"]


@pytest.mark.unsanitized
def test_preloading_what_is_linked_counts_nothing_twice():
    check_family(profile("family", options=["--allocs"])[0])
    report, _ = profile(source="heap_new.cpp", options=["--allocs"])
    assert figures(report, "new") == (8, 1020, 4)


@pytest.mark.unsanitized
@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_it_stands_in_front_of_another_allocator(allocator):
    env = {"LD_PRELOAD": allocator}
    check_family(profile("family", way="static client", env=env)[0])
    report, _ = profile(way="shared client", source="heap_new.cpp", env=env)
    assert figures(report, "new") == (8, 1020, 4)


@pytest.mark.unsanitized
@pytest.mark.parametrize("way", ["shared client", "static C++ library"])
def test_new_counts_once_and_fails_as_the_standard_says(way):
    report, _ = profile("may fail", way=way, source="heap_new.cpp")
    assert figures(report, "new") == (8, 1020, 4)


@pytest.mark.unsanitized
def test_new_works_in_a_plugin_whose_host_has_no_cpp_library(tmp_path):
    plugin = tmp_path / "plugin.so"
    run("c++", "-shared", compiled("heap_new.cpp"), *LINK_SHARED, "-o", plugin)
    script = f"import ctypes, sys; sys.exit(ctypes.CDLL('{plugin}').use_new(1))"
    report = report_json("--allocs", "--", "/usr/bin/python3", "-S", "-I", "-c", script)
    assert figures(report, "new") == (8, 1020, 4)


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "way, env", [("shared library", {"LD_PRELOAD": ALLOCATORS[0]}), ("static program", {})]
)
def test_behind_another_malloc_it_says_so_and_passes_no_budget(way, env):
    report, _ = profile("family", way=way, env=env)
    assert "malloc_not_wrapped" in problems(report)
    assert "allocs" not in zone_named(report, "family")
    gate = [REPORT, "--budget", "give back:allocs<=0", "--", program(way), "pools"]
    assert "malloc" in run(*gate, env=env, status=1).stderr


@pytest.mark.unsanitized
def test_a_call_that_fails_counts_nothing_and_frees_nothing():
    report, _ = profile("failures")
    assert figures(report, "old") == (1, 100, 100)
    assert figures(report, "young") == (1, 200, 200)
    assert figures(report, "fail") == (1, 1, 0)


def test_a_pools_blocks_are_apart_from_mallocs_and_replace_those_at_their_address():
    report, _ = profile("pools")
    assert figures(report, "arena") == (1, 4096, 4096)
    assert figures(report, "pool") == (30, 480, 144)
    assert figures(report, "give back") == (0, 0, 0)


def test_pools_need_no_library_and_without_them_nothing_is_measured():
    plain = program("static client")
    assert figures(report_json("--", plain, "pools", env=LENIENT), "pool") == (30, 480, 144)
    assert "allocs" not in zone_named(report_json("--", plain, "family", env=LENIENT), "family")
    done = run(REPORT, "--budget", "quiet:allocs<=0", "--", plain, "family", env=LENIENT, status=1)
    assert "allocs was not measured" in done.stderr


def test_what_a_discarded_frame_allocated_is_live_all_the_same():
    assert figures(profile("discards")[0], "load") == (0, 0, 300)


def test_fibers_and_real_time_channels_count_too():
    report, _ = profile("on_channels")
    assert figures(report, "fiber") == figures(report, "audio") == (2, 110, 60)


@pytest.mark.threaded
@pytest.mark.parametrize("clock", ["exact", "sampled"])
def test_every_frame_is_exact_when_another_thread_frees(tmp_path, clock):
    recording = tmp_path / "run.iprof"
    report, _ = profile("hand_over", options=["--record", recording], env={"IPROF_CLOCK": clock})
    sizes = range(24, 44, 2)
    assert figures(report, "produce") == (30000, 3000 * sum(sizes), sum(sizes))
    assert figures(report, "consume") == (0, 0, 0)
    columns = ["--columns", "allocs,alloc_bytes,live_bytes"]
    rows = csv.reader(run(REPORT, "--format", "frames", *columns, recording).stdout.splitlines())
    frames = [tuple(map(int, row[-3:])) for row in rows if "produce" in row]
    pairs = [[(3000, 3000 * size, 3000 * size), (0, 0, -2999 * size)] for size in sizes]
    assert frames[:20] == sum(pairs, [])
    assert figures(report_json("--frame", "3", recording), "produce") == (0, 0, -2999 * 26)


@pytest.mark.threaded
def test_live_bytes_are_exact_when_threads_pass_addresses_around():
    report, live = profile("swaps", 60000)
    rows = [figures(report, f"swap {thread}") for thread in range(6)]
    assert [(calls, bytes) for calls, _, bytes in rows] == [(60000, bytes) for bytes in live]


@pytest.mark.unsanitized
def test_a_forked_child_counts_its_own_blocks_only():
    report, _ = profile("forks", options=["--process", "all"])
    assert figures(report, "parent") == (1, 700, 700)
    assert figures(report, "child") == (5, 50, 50)


@pytest.mark.unsanitized
def test_a_signal_handler_may_use_a_pool_while_malloc_is_counted():
    report, (made, handled) = profile("signals")
    assert figures(report, "interrupted") == (made, 32 * made, 0)
    assert figures(report, "handler") == (2 * handled, 16 * handled, 8)


@pytest.mark.parametrize(
    "budget, status",
    [
        ("quiet:allocs<=0", 0),
        ("update:allocs<=0", 3),
        ("update:self_allocs<=0", 0),
        ("update:alloc_bytes<2 KiB", 0),
        ("update:alloc_bytes<1.9k", 3),
        ("keep:live_bytes<1000B", 3),
        ("(frame):live_bytes<1M", 0),
        ("keep:live_bytes<2ms", 2),
        ("keep:allocs<2M", 2),
    ],
)
def test_budgets(budget, status):
    run(REPORT, "--budget", budget, "--", program("archive"), "family", env=LENIENT, status=status)


def test_a_verdict_says_when_the_culprit_allocated_far_more_than_usual():
    verdict = profile("hitches", options=["--frame", "40"])[0]["frame"]["verdict"]
    assert verdict.endswith(". It allocated 5000 times instead of 5, for 5000 KiB.")
    assert "allocated" not in profile("hitches", options=["--frame", "43"])[0]["frame"]["verdict"]


def test_one_key_shows_whose_live_bytes_keep_growing(tmp_path):
    recording = tmp_path / "run.iprof"
    profile("leaks", 200, options=["--record", recording])
    with Viewer(recording) as viewer:
        viewer.wait_for("H heap")
        screen = viewer.press("H", "GROWS", on("leak"), in_order("leak", "level", "cache"))
        lines = {line.split("●")[1].split()[0]: line for line in screen.splitlines() if "●" in line}
        assert "200 KiB" in lines["leak"] and "3.00 MiB" in lines["level"]
        assert [name for name, line in lines.items() if "+" in line] == ["leak"]
        viewer.press("Escape", without("GROWS"))


def test_the_bytes_are_a_metric():
    with Collector("--metrics", "127.0.0.1:0") as collector:
        run(program("archive"), "family", env={**LENIENT, **collector.env})
        series = scrape(collector)
    labels = '{process="heap.c archive",zone="family"}'
    assert series[f"iprof_zone_allocated_bytes_total{labels}"] == 1023
    assert series[f"iprof_zone_allocations_total{labels}"] == 10


@pytest.mark.unsanitized
def test_a_function_that_goes_off_leaves_its_live_blocks_to_its_caller(tmp_path):
    built = ondemand.build(SOURCES / "heap_on_demand.c", tmp_path / "program", "-fno-builtin")
    report = report_json("--allocs", "--", built)
    assert "take" in report["functions_off"]
    assert figures(report, "fill") == (2_000_000, 48_000_000, 24)


def test_allocs_needs_a_command():
    assert "--allocs needs a command" in run(REPORT, "--allocs", status=2).stderr
