"""Functions on demand: the build, IPROF_FUNCTIONS and the governor."""

import re
import subprocess

import pytest

from support import ondemand
from support.instrumented import PROGRAMS as AUTO_PROGRAMS
from support.instrumented import call_tree, expected_tree, record
from support.programs import (
    BUILD,
    IS_SANITIZED,
    REPORT,
    calls_by_name,
    compile_program,
    environment,
    report_json,
    run,
)
from support.reports import problems

# A sanitizer's library goes with one compiler.
COMPILERS = [None] if IS_SANITIZED else ["gcc", "clang"]
CASES = ("jumps", "signals", "threads", "forks", "registers", "decoy")
TREE = """
main
  main 1
    jumps 1
      middle 3
        jumper 3
      after 3
      tail_caller 3
        leaf 3
    signals 1
      handler 4
        leaf 4
      after 4
    threads 1
    forks 1
      in_child 1
    registers 1
      mix 20000
      turn 20000
      divide 20000
    decoy 1
thread
  run_thread 1
    leaf 1
"""
THROWS = """
main
  main 1
    middle 100
      thrower<int> 100
      guard::~guard 100
    after 100
"""


@pytest.fixture(scope="module", params=COMPILERS)
def flow(request, tmp_path_factory):
    output = tmp_path_factory.mktemp("ondemand") / "flow"
    return ondemand.build("flow.c", output, compiler=request.param)


def tree_of(*command, **variables):
    return call_tree("--", *command, env=variables)


def test_jumps_signals_threads_forks_and_tail_calls(flow):
    tree = tree_of(flow, *CASES, IPROF_FUNCTIONS="*", IPROF_EXCLUDE="add_plainly")
    assert tree == expected_tree(TREE)


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_function_that_could_be_split_or_end_in_a_jump_is_whole(tmp_path, compiler):
    program = ondemand.build("whole.c", tmp_path / "whole", compiler=compiler)
    tree = {"main;main": 1, "main;main;check": 1000, "main;main;save": 1}
    assert tree_of(program) == {**tree, "main;main;update": 1, "main;main;update;physics": 1}
    run(REPORT, "--budget", "save:total<10ms", "--", program, status=3)


def test_gccs_tail_calls_can_be_had_back(tmp_path):
    flag = "-foptimize-sibling-calls"
    program = ondemand.build("flow.c", tmp_path / "flow", flag, compiler=COMPILERS[0])
    tree = tree_of(program, "jumps", IPROF_FUNCTIONS="*")
    places = ("main;main;jumps;leaf", "main;main;jumps;tail_caller;leaf")
    assert sorted(tree.get(place, 0) for place in places) == [0, 3]


@pytest.mark.unsanitized  # A sanitizer's own swapcontext returns only once.
def test_a_saved_context_can_be_resumed_again(flow):
    assert run(REPORT, "-o/dev/null", "--", flow, "resumes").stdout == "pass 1\npass 2\npass 3\n"


@pytest.mark.unsanitized
def test_a_static_program_has_such_a_swapcontext_too(tmp_path):
    libdw = run("pkg-config", "--static", "--libs", "libdw").stdout.split()
    libraries = (*ondemand.LIBRARIES, *libdw)
    flow = ondemand.build("flow.c", tmp_path / "flow", "-static", libraries=libraries)
    assert run(REPORT, "-o/dev/null", "--", flow, "resumes").stdout.endswith("pass 3\n")


def test_only_the_named_functions_are_on(flow):
    tree = tree_of(flow, *CASES, IPROF_FUNCTIONS=" jump?r , aft*,")
    assert tree == {"main;jumper": 3, "main;after": 7}


@pytest.mark.unsanitized  # The function that it looks into then has other calls.
@pytest.mark.parametrize("variables", [{"IPROF_FUNCTIONS": " None"}, {"IPROF_ENABLE": "0"}])
def test_with_all_off_no_call_is_left(flow, variables):
    report = run(REPORT, "--format", "json", "--", flow, "off", *CASES, env=variables, status=None)
    assert "no calls left" in report.stdout + report.stderr
    assert "leaf" not in report.stdout and "not_instrumented" not in report.stdout
    assert "no calls left" not in run(flow, "off", env={"IPROF_FILE": "/dev/null"}).stdout


@pytest.mark.unsanitized
@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("flags", ["", "-O0", "-fno-omit-frame-pointer -fstack-protector-all"])
def test_the_calls_that_objdump_finds_are_patched_and_nothing_else(tmp_path, compiler, flags):
    program = ondemand.build("shapes.c", tmp_path / "shapes", *flags.split(), compiler=compiler)
    listing = run("objdump", "-d", "--insn-width=16", program).stdout
    hooks = r"<(?:__fentry__|__return__|__cyg_profile_func_\w+)>$"
    found = re.findall(rf"^ +(\w+):\t([\w ]+?) *\t.*{hooks}", listing, re.M)
    calls = [range(int(at, 16), int(at, 16) + len(bytes.fromhex(code))) for at, code in found]
    code = subprocess.check_output([program], env=environment(IPROF_ENABLE=0))
    changed = {at for at, (now, was) in enumerate(zip(code, program.read_bytes())) if now != was}
    assert len(calls) >= 16 and all(changed.intersection(call) for call in calls)
    assert not changed.difference(*calls)


@pytest.mark.parametrize("compiler", COMPILERS)
def test_exceptions_with_link_time_optimisation(tmp_path, compiler):
    linker = ["-fuse-ld=lld"] if compiler == "clang" else []
    program = ondemand.build("throws.cpp", tmp_path / "throws", "-flto", *linker, compiler=compiler)
    assert tree_of(program) == expected_tree(THROWS)


@pytest.mark.threaded
def test_plug_ins_come_and_go(flow, tmp_path):
    for name in ("one", "two"):
        flags = ("-O0", "-fPIC", "-shared", f"-DWORK={name}")
        ondemand.build(AUTO_PROGRAMS / "plugin.c", tmp_path / f"{name}.so", *flags)
    plugins = [tmp_path / f"{name}.so" for name in ("one", "two", "one")]
    tree = tree_of(flow, *plugins, IPROF_FUNCTIONS="plug_in,one,two")
    assert tree == {"main;plug_in": 3, "main;plug_in;one": 2, "main;plug_in;two": 1}
    assert tree_of(flow, *plugins, IPROF_FUNCTIONS="none") == {}


def test_auto_follows_the_work_and_keeps_the_rest_exact(flow, tmp_path):
    recording = tmp_path / "run.iprof"
    calls = int(record(recording, flow, "phases", IPROF_EXCLUDE="add_plainly").stdout)
    path = "main;main;phases"
    expected = {"main;main": 1, path: 1, f"{path};coarse": calls, f"{path};coarse;rare": calls}
    assert call_tree(recording) == expected
    report = report_json(recording)
    assert report["problems"] == []
    assert set(report["functions_off"]) == {"tiny_early", "tiny_late", "between"}
    assert not any(zone.get("partial") for zone in report["zones"])
    assert "tiny_late" in run(REPORT, recording).stdout.partition("Functions that are off")[2]
    assert "tiny_late" in run(REPORT, "--format", "csv", recording).stderr
    gate = run(REPORT, "--budget", "between:calls<1000000000", recording, status=1)
    assert "'between' was switched off" in gate.stderr


def test_a_mistyped_function_is_named_at_the_start(flow):
    done = run(REPORT, "--functions", "jumper, Tail_call", "--", flow, "jumps")
    assert "there is no function 'Tail_call'; it has tail_caller" in done.stderr
    assert "jumper" not in done.stderr


def test_a_function_that_was_never_on_has_not_vanished(flow, tmp_path):
    def compared(cases, functions):
        path = tmp_path / f"{functions}.iprof"
        run(flow, *cases, env={"IPROF_FILE": path, "IPROF_FUNCTIONS": functions})
        return run(REPORT, "--diff", tmp_path / "auto.iprof", path).stdout

    assert "vanished" not in compared(["jumps"], "auto") + compared(["jumps"], "jumper")
    assert "vanished" in compared(["decoy"], "*")


def test_a_generous_overhead_leaves_all_on(flow):
    report = report_json("--", flow, "busy", env={"IPROF_OVERHEAD": " 100000,5 %"})
    assert calls_by_name(report)["tiny_early"] == 20 * 20000 and report["functions_off"] == []


def test_a_function_that_is_named_stays_on_under_auto(flow):
    report = report_json("--functions", "AUTO,tiny_early", "--", flow, "busy")
    assert calls_by_name(report)["tiny_early"] == 20 * 20000


def test_a_refusal_to_change_code_is_harmless_and_reported(flow):
    for selection in ("none", "after"):
        env = {"IPROF_FUNCTIONS": selection}
        report = report_json("--", flow, "refuse", "again", *CASES, env=env)
        assert calls_by_name(report) == ({"after": 7} if selection == "after" else {})
        assert list(problems(report)) == ["patching_refused"]


@pytest.mark.parametrize("overhead", ["0.1", "ten", "0%", "-5%"])
def test_a_bad_overhead_is_named(flow, overhead):
    done = record("/dev/null", flow, IPROF_OVERHEAD=overhead)
    assert f"ignoring IPROF_OVERHEAD='{overhead}': expected a percentage" in done.stderr


@pytest.mark.unsanitized  # No sanitizer sees code being fetched.
@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_million_flips_under_running_threads(tmp_path, compiler):
    folders = ("ondemand", "auto", "symbols")
    sources = [s for f in folders for s in (ondemand.ROOT / "client" / f).glob("*.c")]
    objects = [BUILD / "obj" / s.relative_to(ondemand.ROOT).with_suffix(".o") for s in sources]
    inside = [BUILD / "obj/os.a", BUILD / "obj/protocol.a", "-ldw"]
    libraries = [BUILD / "lib/libiprof-ondemand-stubs.a", *objects, *inside, *ondemand.LINK_SHARED]
    program = ondemand.build("flips.c", tmp_path / "flips", compiler=compiler, libraries=libraries)
    calls = calls_by_name(report_json("--", program, env={"IPROF_FUNCTIONS": "none"}))
    assert len(calls) == 256 and set(calls.values()) == {7}


def test_instructions_are_as_long_as_objdump_finds_them(tmp_path):
    decoder = ondemand.ROOT / "client/auto/instructions.c"
    program = compile_program(ondemand.PROGRAMS / "lengths.c", tmp_path / "lengths", decoder)
    libc = run("cc", "-print-file-name=libc.so.6").stdout.strip()
    listing = run("objdump", "-d", "--insn-width=16", "--no-addresses", libc).stdout
    # objdump joins a wait to the instruction after it, and on aarch64 prints whole words.
    found = set(re.findall(r"^\t(?!9b )((?:\w\w )*\w\w) +\t", listing, re.M))
    found |= {"0 0 0 0"} if re.search(r"^\t\w{8} ", listing, re.M) else set()
    assert len(found) > 10000 or found == {"0 0 0 0"}
    assert run(program, input="".join(f"{line}\n" for line in found)).stdout == ""
