"""Newer releases of the libraries, and another processor."""

import gzip
import itertools
import json
import shutil
import time

import pytest

from install.installation import (
    GAME_CALLS,
    QUICK_AND_STRICT,
    Installation,
    build,
    own_report,
    unpack,
)
from support.collector import Collector
from support.ondemand import PROGRAMS
from support.programs import BUILD, ROOT, calls_by_name, run
from support.reports import zone_named
from support.symbols import defined_symbols

CROSS_CC = "aarch64-linux-gnu-gcc"
QEMU = ("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu")


def test_msgpack_6_and_protobuf_c_1_5_build_and_talk_to_the_systems(from_clone, from_tarball, game):
    six, source = from_clone, from_clone.source
    headers = (source / "build/obj/protocol/decode.d").read_text()
    assert "newer/include/msgpack/unpack_template.h" in headers
    generated = (source / "build/generated/profile.pb-c.h").read_text()
    assert "#elif 1005" in generated
    profile = game.with_suffix(".pb.gz")
    build(six.command("iprof-report"), "-o", profile, "--", six.link(game))
    assert b"collide" in gzip.decompress(profile.read_bytes())
    for client, collector in ((six, six), (six, from_tarball), (from_tarball, six)):
        assert collector.profile(client.link(game)) == GAME_CALLS


@pytest.fixture(scope="module")
def aarch64(tarball, tmp_path_factory):
    assert shutil.which(CROSS_CC), "install gcc-aarch64-linux-gnu, which replaces gcc-multilib"
    folder = tmp_path_factory.mktemp("aarch64")
    settings = (f"CC={CROSS_CC}", "BUILD=build/aarch64", "WERROR=-Werror")
    source = unpack(tarball, folder)
    return Installation(source, folder / "prefix", *settings, goal="install-client")


@pytest.mark.parametrize("static, clock", [(False, "exact"), (True, "exact"), (False, "sampled")])
def test_aarch64_reports_to_this_machines_collector(aarch64, from_tarball, game, static, clock):
    program = aarch64.link(game, static=static, compiler=CROSS_CC)
    assert "AArch64" in run("readelf", "-h", program).stdout
    with Collector(program=from_tarball.command("iprof-server")) as collector:
        started = time.monotonic()
        build(*QEMU, program, env={**collector.env, "IPROF_CLOCK": clock})
        took_ms = (time.monotonic() - started) * 1000
        answer = run(from_tarball.command("iprof-report"), "--format", "json", env=collector.env)
    report = json.loads(answer.stdout)
    assert (calls_by_name(report), report["frames"]) == (GAME_CALLS, 120)
    # On a busy machine the sampled clock is meant to hand over to the exact one.
    assert {problem["kind"] for problem in report["problems"]} <= {"sampling_paused"}
    # The counter's rate is right: the program sleeps 120 times for 10 ms.
    assert 1150 < report["duration_ms"] < took_ms * 1.05


def test_aarch64_counts_exactly_on_several_threads(aarch64, from_tarball, tmp_path):
    source = shutil.copy(ROOT / "tests/install/programs/busy_threads.c", tmp_path)
    program = aarch64.link(source, compiler=CROSS_CC)
    assert from_tarball.profile(*QEMU, program) == {"job": 4 * 2000, "größe": 4 * 2000 * 100}


def test_the_threads_start_without_pie_where_the_stack_cannot_be_copied(aarch64, tmp_path):
    """qemu has no process_vm_readv, as some sandboxes do not."""
    source, program = ROOT / "tests/install/programs/counts_threads.c", tmp_path / "program"
    client = (f"-I{aarch64.prefix}/include", aarch64.prefix / "lib/libiprof.a", "-lm")

    def threads(*flags, **variables):
        build(CROSS_CC, *flags, source, *client, "-o", program)
        return int(run(*QEMU, program, env=variables).stdout.split()[1])

    assert threads("-fno-pie", "-no-pie", IPROF_FILE="/dev/null") == threads(IPROF_ENABLE=0) + 2


def test_coroutines_take_their_zones_along_on_aarch64(aarch64, from_tarball, tmp_path):
    inner = "build/aarch64/obj/client.a", "build/aarch64/obj/protocol.a"
    aarch64.make(*inner)
    flags = ("-std=c++20", "-O2", f"-I{ROOT}/client/include", "-o", tmp_path / "coroutines")
    source = ROOT / "tests/e2e/programs/coroutines.cpp"
    build("aarch64-linux-gnu-g++", source, *inner, *flags, cwd=aarch64.source)
    command = ("--format=json", "--", *QEMU, tmp_path / "coroutines", "threads")
    report = json.loads(run(from_tarball.command("iprof-report"), *command).stdout)
    assert report["problems"] == []
    assert zone_named(report, "fetch")["hier_ms"] == pytest.approx(16)


def test_the_model_runs_on_aarch64(aarch64, game):
    libraries = [f"build/aarch64/lib/lib{name}.a" for name in ("iprof-local", "iprof")]
    aarch64.make(*libraries)
    flags = ("-Iclient/include", "-Wl,-u,iprof_local_anchor", *libraries, "-lm", "-pthread")
    build(CROSS_CC, game, *flags, "-o", game.with_suffix(""), cwd=aarch64.source)
    assert own_report(game.with_suffix(""), *QEMU) == GAME_CALLS


@pytest.mark.parametrize("compiler", [CROSS_CC, "clang --target=aarch64-linux-gnu"])
def test_functions_are_switched_on_aarch64(aarch64, from_tarball, tmp_path, compiler):
    libdw = BUILD / "tools/arm64"
    found = f"{libdw}/usr/lib/aarch64-linux-gnu:{libdw}/lib/aarch64-linux-gnu"
    # The libraries too are built by each compiler, as their hooks read the stack.
    folder = "build/aarch64-clang" if "clang" in compiler else "build/aarch64"
    made = aarch64.source / folder
    goals = ("lib/libiprof-ondemand.so", "lib/libiprof-ondemand-stubs.a", "tests/ondemand.flags")
    aarch64.make(
        f"CC={compiler}",
        f"BUILD={folder}",
        f"DW_CFLAGS=-isystem {libdw}/usr/include",
        f"DW_LIBS={libdw}/usr/lib/aarch64-linux-gnu/libdw.so",
        *(f"{folder}/{goal}" for goal in goals),
    )
    gcc, clang, link = (made / goals[-1]).read_text().splitlines()
    flags = f"{compiler} -O2 -D_GNU_SOURCE {clang if 'clang' in compiler else gcc} {link}".split()
    paths = (f"-I{ROOT}/client/include", f"-L{made}/lib", f"-Wl,-rpath-link,{found}")
    libraries = ("-liprof-ondemand-stubs", "-liprof-ondemand", "-liprof", "-lm")
    build(*flags, *paths, PROGRAMS / "flow.c", *libraries, "-o", tmp_path / "flow")

    qemu = (*QEMU, "-E", f"LD_LIBRARY_PATH={made}/lib:{found}", tmp_path / "flow")

    def calls(functions, *cases):
        return from_tarball.profile("env", f"IPROF_FUNCTIONS={functions}", *qemu, *cases)

    cases = ("jumps", "signals", "threads", "registers", "decoy")
    assert calls("none", *cases) == {}
    # mix, turn and divide; then leaf, after, handler, and the three of a jump.
    assert sorted(calls("*", *cases).values())[::-1][:10] == [*[20000] * 3, 8, 7, 4, 3, 3, 3, 1]
    report = (from_tarball.command("iprof-report"), "--format=folded", "--min-hier=0")
    folded = run(*report, "--", *qemu, "jumps", env={"IPROF_FUNCTIONS": "*"}).stdout
    assert ";main;jumps;middle;jumper " in folded and ";main;jumps;after " in folded
    assert run(*report, "-o/dev/null", "--", *qemu, "resumes").stdout.endswith("pass 3\n")
    assert calls("*", "vforks") == {"main": 1, "vforks": 1, "add_plainly": 1}
    # This ends only once the governor has had two functions patched out. The third is `between`.
    governed = sorted(calls("auto", "phases").values())
    assert governed == [1, 1, 1, governed[-1], governed[-1]]

    # A destructor that runs while an exception unwinds is not under the function that threw.
    cxx = flags[0].replace("gcc", "g++").replace("clang", "clang++")
    source = PROGRAMS / "throws.cpp"
    build(cxx, *flags[1:], "-flto", *paths, source, *libraries, "-o", tmp_path / "flow")
    folded = run(*report, "--", *qemu, env={"IPROF_FUNCTIONS": "*"}).stdout
    assert ";main;middle;guard::~guard " in folded and "<int>;guard" not in folded


def test_aarch64_exports_the_same_symbols(aarch64, from_tarball):
    for name in ("libiprof.a", "libiprof.so"):
        assert defined_symbols(aarch64.prefix / "lib" / name) == from_tarball.symbols()


def test_the_client_builds_and_passes_on_musl(tarball, from_tarball, tmp_path):
    headers = tmp_path / "include"
    headers.mkdir()
    for name in ("msgpack", "msgpack.h"):
        (headers / name).symlink_to(f"/usr/include/{name}")
    settings = (*QUICK_AND_STRICT, "CC=musl-gcc", f"CPPFLAGS=-isystem {headers}")
    source = unpack(tarball, tmp_path)
    musl = Installation(source, tmp_path / "prefix", *settings, goal="install-client")
    scenarios = {
        "endings": ["exits quick_exit", "exits handler", "execs execlp", "preforks"],
        "rights": ["enters_namespaces"],
    }
    for static, (name, commands) in itertools.product((False, True), scenarios.items()):
        program = tmp_path / f"{name}.c"
        program.write_text(f'#define _GNU_SOURCE\n#include "tests/e2e/programs/host_{name}.c"\n')
        built = musl.link(program, static=static, compiler=("musl-gcc", f"-I{ROOT}"))
        for command in commands:
            ignoring_status = ("sh", "-c", f"{built} {command}; true")
            assert from_tarball.profile(*ignoring_status) == {"work": 100}, command
