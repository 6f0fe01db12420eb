"""Programs and files that are hard to instrument or to name, in both builds."""

import os
import platform
import re
import shutil

import pytest

from support import instrumented, ondemand
from support.instrumented import PROGRAMS, call_tree
from support.programs import (
    CC,
    CXX,
    INCLUDES,
    IS_SANITIZED,
    ROOT,
    calls_by_name,
    report_json,
    run,
)
from support.recorded import Recorded

ALL_ON = {"IPROF_FUNCTIONS": "*"}
# A sanitizer's checks crash in a resolver, and it follows neither raw children nor these stacks.
UNSANITIZED = pytest.mark.skipif(IS_SANITIZED, reason="the sanitizer itself cannot run this")


class Exact:
    @staticmethod
    def program(source, output, *flags):
        return instrumented.build(source, output, "-D_GNU_SOURCE", *flags)

    @staticmethod
    def plugin(output, name):
        flags = ("-g", "-shared", "-fPIC", instrumented.INSTRUMENT, f"-DWORK={name}")
        run(CC, *flags, PROGRAMS / "plugin.c", "-o", output)
        return output


class OnDemand:
    @staticmethod
    def program(source, output, *flags):
        return ondemand.build(PROGRAMS / source, output, "-g", "-Wl,--no-as-needed", *flags)

    @staticmethod
    def plugin(output, name):
        return OnDemand.program("plugin.c", output, "-O0", "-shared", "-fPIC", f"-DWORK={name}")


@pytest.fixture(scope="module", params=[Exact, OnDemand], ids=["exact", "ondemand"])
def way(request):
    return request.param


@pytest.fixture(scope="module")
def awkward(way, tmp_path_factory):
    flags = () if IS_SANITIZED else ("-DWITH_IFUNC", "-Wl,-z,now")
    return way.program("awkward.c", tmp_path_factory.mktemp("awkward") / "awkward", *flags)


@pytest.fixture(scope="module")
def plugins(way, tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugins")
    return [way.plugin(folder / f"lib{name}.so", name) for name in ("one", "two")]


def report(*command, env=None, **options):
    return report_json("--", *command, env={**ALL_ON, **(env or {})}, **options)


def zone(of, name):
    return next(zone for zone in of["zones"] if zone["name"] == name)


def test_an_ifunc_resolver_runs_before_the_constructors(awkward):
    assert calls_by_name(report(awkward, "picked")) == {"main": 1, "leaf": 100}


@pytest.mark.parametrize("name", ["marked", "marked_late"])
def test_a_function_with_a_marker_counts_once(awkward, name):
    tree = call_tree("--", awkward, name, env=ALL_ON)
    if name == "marked_late":
        # On demand, its compiled zone stays known as one that went off, so its name has a place.
        tree = {re.sub(r" \(awkward.c:\d+\)", "", path): calls for path, calls in tree.items()}
    assert tree == {
        "main;main": 1,
        f"main;main;{name}": 100,
        f"main;main;{name};leaf": 100,
    }


def test_a_marker_takes_the_place_of_no_namesake(way, tmp_path):
    calls = calls_by_name(report(way.program("overrides.cpp", tmp_path / "overrides")))
    assert sorted(calls.values()) == [1, 10, 20, 31], calls


@pytest.mark.parametrize("compiler", [None] if IS_SANITIZED else ["gcc", "clang"])
def test_a_marker_is_known_however_its_function_is_spelt(tmp_path, compiler):
    flags = ("-O0", "-g")
    program = ondemand.build(PROGRAMS / "spellings.cpp", tmp_path / "a", *flags, compiler=compiler)
    calls = calls_by_name(report(program))
    assert list(calls.values()) == [1] * 14, calls


@UNSANITIZED
def test_a_program_that_locks_itself_in_keeps_its_names(awkward, tmp_path):
    as_root = [] if os.geteuid() == 0 else ["unshare", "--map-root-user"]
    env = {**ALL_ON, "IPROF_FILE": tmp_path / "run.iprof"}
    run(*as_root, awkward, "jailed", env=env, cwd=tmp_path)
    assert calls_by_name(report_json(tmp_path / "run.iprof")) == {"main": 1, "leaf": 1}


@UNSANITIZED
def test_each_fiber_has_its_own_calls_and_time(awkward):
    assert call_tree("--", awkward, "fibers", env=ALL_ON) == {
        "main;main": 1,
        "main;main;fibers": 1,
        "main;main;fibers;draw": 100,
        "main;job": 3,
        "main;job;yield": 300,
        "main;job;yield;leaf": 297,
    }


@UNSANITIZED
def test_fibers_on_a_channel_leave_the_threads_calls_open(awkward):
    tree = call_tree("--", awkward, "bound_fibers", env=ALL_ON)
    own = {path: calls for path, calls in tree.items() if path.startswith("main;")}
    assert own == {"main;main": 1, "main;main;fibers": 1, "main;main;fibers;draw": 100}


@pytest.fixture(scope="module")
def detours(way, tmp_path_factory):
    folder = tmp_path_factory.mktemp("detours")
    run(CXX, "-shared", "-fPIC", PROGRAMS / "catcher.cpp", "-o", folder / "catcher.so")
    lua = run("pkg-config", "--cflags", "--libs", "lua5.4").stdout.split()
    return way.program("detours.c", folder / "a", "-Wl,--no-as-needed", folder / "catcher.so", *lua)


@pytest.mark.parametrize("how", ["lua", "catch", "signal"])
def test_a_function_ends_where_it_is_left(detours, tmp_path, how):
    frames = Recorded(tmp_path, detours, how, **ALL_ON).frames
    assert set(frames("left")) == {1} and set(frames("main")) == {0, 1, 2, 3}


@UNSANITIZED
def test_the_child_of_vfork_is_not_in_its_parents_tree(detours, tmp_path):
    calls = Recorded(tmp_path, detours, "vfork", **ALL_ON).calls
    assert calls == {"main": 1, "spawn": 1, "handler": 1, "after": 1}


def test_a_jump_alone_gives_a_thread_no_channel(detours, tmp_path):
    paths = Recorded(tmp_path, detours, "thread", **ALL_ON).paths
    assert {path.split(";")[0] for path in paths} == {"main"}


JUMPING_HOST = """#include <dlfcn.h>
#include <setjmp.h>
int main(int count, char **words) {
    void *first = dlopen(words[1], RTLD_LAZY), *second = dlopen(words[2], RTLD_LAZY);
    int sum = ((int (*)(void))dlsym(first, "go"))() + ((int (*)(void))dlsym(second, "go"))();
    jmp_buf place;
    if (dlclose(second) == 0 && !setjmp(place)) longjmp(place, 1);
    return sum != 14;
}
"""
RETHROWS = 'extern "C" int go() { try { try { throw 7; } catch (...) { throw; } }'
RETHROWS += " catch (int number) { return number; } }"


@UNSANITIZED
def test_a_plugin_that_brings_it_all_along_harms_neither_host_nor_neighbour(way, tmp_path):
    (tmp_path / "host.c").write_text(JUMPING_HOST)
    (tmp_path / "go.cpp").write_text(RETHROWS)
    run(CC, tmp_path / "host.c", "-o", tmp_path / "host")
    run(CXX, "-shared", "-fPIC", tmp_path / "go.cpp", "-o", tmp_path / "plain.so")
    flags = ("-shared", "-fPIC", "-static-libstdc++")
    own = way.program(tmp_path / "go.cpp", tmp_path / "own.so", *flags)
    run(tmp_path / "host", tmp_path / "plain.so", own, env={"IPROF_ENABLE": 0})


@UNSANITIZED
def test_raw_children_leave_the_parents_figures_alone(awkward, tmp_path):
    expected = {"main": 1, "children": 1, "leaf": 4}
    found = report(awkward, "children")
    assert calls_by_name(found) == expected and not found["complete"]
    instrumented.record(tmp_path / "run.iprof", awkward, "children", **ALL_ON)
    assert calls_by_name(report_json(tmp_path / "run.iprof")) == expected


@UNSANITIZED
@pytest.mark.parametrize("starter", ["loader", "qemu"])
def test_a_program_that_another_starts_has_its_own_names(awkward, starter):
    loader = re.search(r"interpreter: (.*)\]", run("readelf", "-l", awkward).stdout)[1]
    first = loader if starter == "loader" else f"qemu-{platform.machine()}"
    found = report(first, "./awkward", "picked", cwd=awkward.parent)
    assert calls_by_name(found) == {"main": 1, "leaf": 100}


def test_a_debug_file_of_another_build_is_not_used(awkward, tmp_path):
    run("objcopy", "--only-keep-debug", awkward, tmp_path / "bare.debug")
    run("objcopy", "-S", "--add-gnu-debuglink=bare.debug", awkward, "bare", cwd=tmp_path)
    assert "leaf" in calls_by_name(report(tmp_path / "bare", "picked"))
    run("objcopy", "--redefine-sym", "leaf=stale", tmp_path / "bare.debug")
    names = calls_by_name(report(tmp_path / "bare", "picked"))
    assert len(names) == 2 and all(name.startswith("bare+0x") for name in names)


def assert_leaf_has_its_line(found):
    """clang gives a path from the folder that it ran in, where it can."""
    line = (PROGRAMS / "awkward.c").read_text().splitlines().index("KEPT void leaf(void)") + 1
    leaf = zone(found, "leaf")
    assert leaf["file"].endswith("tests/e2e/programs/auto/awkward.c") and leaf["line"] == line


def test_split_debug_information_has_lines(way, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found = report(way.program("awkward.c", tmp_path / "split", "-gsplit-dwarf"), "picked")
    assert list(tmp_path.glob("*.dwo"))
    assert_leaf_has_its_line(found)


@pytest.mark.parametrize("is_apart", [False, True])
def test_debug_information_in_zstd_has_lines(awkward, tmp_path, is_apart):
    packed, program = tmp_path / "packed", tmp_path / "bare"
    run("objcopy", "--compress-debug-sections=zstd", awkward, packed)
    assert "ZSTD" in run("readelf", "-t", packed).stdout
    run("objcopy", "-S", f"--add-gnu-debuglink={packed}", awkward, program)
    assert_leaf_has_its_line(report(program if is_apart else packed, "picked"))


def test_each_build_of_a_plugin_has_its_own_names(way, plugins, tmp_path):
    program = way.program("reloader.c", tmp_path / "reloader")
    calls = calls_by_name(report(program, *plugins, plugins[0], cwd=tmp_path))
    assert calls == {"main": 1, "run": 3, "one": 2, "two": 1, "helper": 3}


def test_a_librarys_function_is_not_that_of_a_non_pie_executable(way, plugins, tmp_path):
    library = shutil.copy(plugins[0], tmp_path)
    flags = ("-DLINKED", "-fno-pie", "-no-pie", library)
    program = way.program("reloader.c", tmp_path / "linked", *flags)
    found = report(program, env={"IPROF_MODULES": "libone.so"})
    assert calls_by_name(found) == {"run": 1, "one": 1, "helper": 1}
    assert zone(found, "run")["file"].endswith("plugin.c")


def test_the_hooks_find_signed_return_addresses_on_aarch64(tmp_path):
    cross = ("aarch64-linux-gnu-gcc", "-O1", "-D_GNU_SOURCE", f"-I{ROOT}", *INCLUDES)
    cross += ("-mbranch-protection=standard", "-ffunction-sections", "-idirafter/usr/include")
    own = tmp_path / "own.o"
    unseen = "-finstrument-functions-exclude-file-list=client/"
    run(*cross, "-c", instrumented.INSTRUMENT, unseen, PROGRAMS / "signed_returns.c", "-o", own)
    parts = ("auto/hooks", "auto/call_sites", "symbols/modules", "os/auto/loader", "os/memory")
    hooks = [f"-Wl,--defsym=__cyg_profile_func_{hook}=hooks_{hook}" for hook in ("enter", "exit")]
    sources = [ROOT / f"client/{part}.c" for part in parts]
    run(*cross, "-DNDEBUG", own, *sources, *hooks, "-Wl,--gc-sections", "-o", tmp_path / "signed")
    qemu = ("qemu-aarch64", "-cpu", "max", "-L", "/usr/aarch64-linux-gnu")
    assert run(*qemu, tmp_path / "signed").stdout == "200 events, 0 frames unmeasured\n"
