"""libiprof-auto. The other compilers' and levels' trees are in readers/test_auto_matrix.py."""

import re
import shutil

import pytest

from support.instrumented import (
    AUTO_FLAGS,
    INSTRUMENT,
    PROGRAMS,
    build,
    call_tree,
    expected_tree,
    record,
)
from support.instrumented_trees import check_calls, check_throws
from support.peer import COMPILED, FUNCTION, Peer
from support.programs import (
    CC,
    LINK_SHARED,
    REPORT,
    TEST_CFLAGS,
    calls_by_name,
    compile_program,
    report_json,
    run,
)
from support.recordings import saved
from support.reports import calls_in_csv, problems

# A sanitizer's library goes with one compiler.
GCC, CLANG = (None, None) if TEST_CFLAGS else ("gcc", "clang")


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    return build("calls.c", tmp_path_factory.mktemp("auto") / "calls", "-O2")


@pytest.fixture(scope="module")
def loader(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugins")
    for name in ("one", "two"):
        flags = ["-g", "-O1", "-fPIC", "-shared", INSTRUMENT, f"-DWORK={name}"]
        run(CC, *flags, PROGRAMS / "plugin.c", "-o", folder / f"lib{name}.so")
    return build("loader.c", folder / "loader")


@pytest.mark.parametrize("compiler, flags", [(GCC, "-O0"), (GCC, "-O2 -flto"), (CLANG, "-O2")])
def test_calls_jumps_threads_signals_and_zones(tmp_path, compiler, flags):
    check_calls(tmp_path, compiler, *flags.split())


@pytest.mark.threaded
@pytest.mark.parametrize("compiler", [GCC, CLANG])
def test_exceptions_and_cpp_names(tmp_path, compiler):
    check_throws(tmp_path, compiler, "-O2")


def test_files_and_lines(calls):
    zones = {zone["name"]: zone for zone in report_json("--", calls, "plain")["zones"]}
    lines = (PROGRAMS / "calls.c").read_text().splitlines()
    for name in ("main", "leaf", "inlined", "fibonacci"):
        assert zones[name]["file"].endswith("calls.c")
        assert f" {name}(" in lines[zones[name]["line"] - 1]


def test_stripped_code_is_named_by_offset(calls, tmp_path):
    stripped = shutil.copy(calls, tmp_path / "bare")
    run("strip", stripped)
    offset = int(re.search(r"(\w+) t fibonacci\n", run("nm", calls).stdout)[1], 16)
    assert calls_by_name(report_json("--", stripped, "plain"))[f"bare+{offset:#x}"] == 177


def test_separate_debug_file(calls, tmp_path):
    run("objcopy", "--only-keep-debug", calls, tmp_path / "bare.debug")
    run("objcopy", "-S", "--add-gnu-debuglink=bare.debug", calls, "bare", cwd=tmp_path)
    assert calls_by_name(report_json("--", tmp_path / "bare", "plain"))["fibonacci"] == 177


def test_jumps_without_debug_information(calls, tmp_path):
    run("objcopy", "--strip-debug", calls, tmp_path / "calls")
    tree = call_tree("--", tmp_path / "calls", "main_loop")
    assert tree == call_tree("--", calls, "main_loop")
    assert tree["main;main;main_loop;after"] == 1000


def test_jumps_wherever_the_stack_lies_in_its_page(tmp_path):
    tree = call_tree("--", build("alignments.c", tmp_path / "alignments", "-O0"))
    after = {path: calls for path, calls in tree.items() if path.endswith(";after")}
    assert after == {"main;main;shifted;run_tasks;after": 512}


def test_plugins_at_one_address_and_namesakes(loader):
    plugins = ["./libone.so", "./libtwo.so", "./libone.so"]
    assert calls_by_name(report_json("--", loader, *plugins, cwd=loader.parent)) == {
        "main": 1,
        "helper (loader.c)": 3,
        "run": 3,
        "one": 2,
        "two": 1,
        "helper (plugin.c)": 3,
    }


def test_modules_filter(loader):
    command = ["--", loader, "./libone.so", "./libtwo.so"]
    tree = call_tree(*command, cwd=loader.parent, env={"IPROF_MODULES": "nothing, libt*.so"})
    assert tree == {"main;run": 1, "main;run;two": 1, "main;run;two;helper": 1}


def test_exclude_gives_callees_to_the_caller(calls):
    tree = call_tree("--", calls, "plain", "many", env={"IPROF_EXCLUDE": "br*,shifted,tiny,a*"})
    assert tree == expected_tree(
        """
        main
          main 1
            plain 1
              leaf 13
              inlined 3
                leaf 3
              fibonacci 177
              called_back 1
              with_alloca 10
                inlined 10
                  leaf 10
            many 1
              leaf 1000000
        """
    )


def test_exclude_gives_time_to_the_caller(calls):
    report = report_json("--", calls, "many", env={"IPROF_EXCLUDE": "tiny,leaf"})
    main, many = sorted(report["zones"], key=lambda zone: zone["name"])
    assert (main["calls"], many["calls"]) == (1, 1)
    assert many["self_ms"] == many["hier_ms"] > 0.5


def test_min_size(calls):
    symbols = re.findall(r"(\w+) [tT] (\w+)\n", run("nm", "-S", calls).stdout)
    sizes = {name: int(size, 16) for size, name in symbols}
    everything = calls_by_name(report_json("--", calls, "plain"))
    least = sizes["fibonacci"]
    kept = calls_by_name(report_json("--", calls, "plain", env={"IPROF_MIN_SIZE": least}))
    assert kept == {name: n for name, n in everything.items() if sizes[name] >= least}
    assert "fibonacci" in kept and "leaf" not in kept


def test_blanks_around_a_filter_are_no_part_of_it(calls, tmp_path):
    filters = {"IPROF_MIN_SIZE": " 1\r", "IPROF_EXCLUDE": "fibonacci,\tleaf\r"}
    assert record(tmp_path / "run.iprof", calls, "plain", **filters).stderr == ""
    kept = calls_by_name(report_json(tmp_path / "run.iprof"))
    assert "plain" in kept and not {"fibonacci", "leaf"} & set(kept)


def test_bad_min_size_gets_one_line(calls, tmp_path):
    done = record(tmp_path / "run.iprof", calls, "plain", IPROF_MIN_SIZE="big")
    assert re.fullmatch(r"iprof: ignoring IPROF_MIN_SIZE='big': .*\n", done.stderr)
    assert calls_by_name(report_json(tmp_path / "run.iprof"))["leaf"] == 26


def test_the_report_suggests_what_to_exclude(calls, tmp_path):
    # Fixed times, as a busy machine makes any call look long.
    peer = Peer()
    for name in ("many", "leaf"):
        peer.zone(name, kind=FUNCTION, flags=COMPILED)
    peer.frame(50, {"main;many": 25, "main;many;leaf": (25, 1_000_000)})
    peer.heartbeat()
    report = run(REPORT, saved(peer, tmp_path / "many.iprof")).stdout
    advice = re.search(r"IPROF_EXCLUDE='(.*)'", report)[1]
    left = calls_by_name(report_json("--", calls, "many", env={"IPROF_EXCLUDE": advice}))
    assert "leaf" not in left and "many" in left


def test_forked_children(calls):
    tree = call_tree("--", calls, "forks")
    assert tree["main;main;forks"] == tree["main;main;forks;branch"] == 1
    assert tree["main;main;forks;in_child;leaf"] == 3


def test_deep_recursion_keeps_its_counts(calls):
    report = report_json("--", calls, "deep")
    counts = calls_by_name(report)
    assert (counts["descend"], counts["ping"], counts["pong"]) == (20000, 2000, 2000)
    assert list(problems(report)) == ["depth_limit"]


@pytest.mark.unsanitized
def test_instrumented_allocator_and_handler(tmp_path):
    program = build("allocator.c", tmp_path / "allocator", "-fno-builtin")
    rounds, ticks = map(int, record(tmp_path / "run.iprof", program).stderr.split())
    tree = call_tree(tmp_path / "run.iprof")
    assert tree["main;main;work"] == tree["main;main;work;malloc;take"] == rounds
    assert sum(n for path, n in tree.items() if path.endswith(";on_alarm;tick")) == ticks


def test_a_build_without_the_flag_is_told(tmp_path):
    program = build("loader.c", tmp_path / "loader", instrument=False)
    assert list(problems(report_json("--", program))) == ["not_instrumented"]
    assert "-finstrument-functions" in run(REPORT, "--", program).stdout


def test_with_the_shared_client(tmp_path):
    source = [*TEST_CFLAGS, INSTRUMENT, PROGRAMS / "loader.c"]
    run(CC, *source, "-liprof-auto", *LINK_SHARED, *AUTO_FLAGS, "-o", tmp_path / "loader")
    assert "libiprof.so" in run("readelf", "-d", tmp_path / "loader").stdout
    assert call_tree("--", tmp_path / "loader") == {"main;main": 1}


def test_a_report_at_exit_with_no_collector(tmp_path):
    libraries = ("iprof-auto", "iprof-local", "iprof")
    flags = [INSTRUMENT, *AUTO_FLAGS, "-Wl,-u,iprof_local_anchor"]
    program = compile_program(PROGRAMS / "calls.c", tmp_path / "calls", *flags, libraries=libraries)
    record(tmp_path / "run.iprof", program, "plain", "main_loop", IPROF_REPORT=tmp_path / "out.csv")
    counts = calls_in_csv((tmp_path / "out.csv").read_text())
    assert counts == calls_by_name(report_json(tmp_path / "run.iprof"))
    assert (counts["fibonacci"], counts["jumper"], counts["quit"]) == (177, 2000, 1)


def test_switched_off(calls, tmp_path):
    assert record(tmp_path / "run.iprof", calls, "plain", "jumps", IPROF_ENABLE=0).stderr == ""
    assert not (tmp_path / "run.iprof").exists()


@pytest.mark.threaded
@pytest.mark.parametrize("compiler, flags", [(GCC, "-O2"), (CLANG, "-O2 -fno-plt")])
def test_a_function_that_is_left_out_is_patched_out(tmp_path, compiler, flags):
    shared = ("-fPIC", "-shared", "-g", INSTRUMENT, *flags.split())
    run(compiler or CC, *shared, PROGRAMS / "patched.c", "-o", tmp_path / "patched.so")
    loader = build("loader.c", tmp_path / "loader", compiler=compiler)
    report = report_json("--", loader, tmp_path / "patched.so", env={"IPROF_EXCLUDE": "tiny*"})
    assert calls_by_name(report) == {"main": 1, "helper": 1, "run": 1, "kept": 2000}
