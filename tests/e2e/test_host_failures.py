"""A host goes on when the client gets no memory or thread, and hears nothing from TSan."""

import itertools

import pytest

from support.hosts import SOURCES, fail_at
from support.instrumented import AUTO_FLAGS, AUTO_LIBRARIES, INSTRUMENT
from support.programs import calls_by_name, compile_program, report_json, run
from support.reports import problems

pytestmark = pytest.mark.unsanitized

EXACT = {
    **{f"nested {depth}": 2 for depth in range(40)},
    **{"outer": 2, "often": 1200, "mixed": 1, "forked": 2},
}


def test_one_failure_at_each_point_in_turn_loses_nothing_silently(tmp_path):
    for point in itertools.count(1):
        folder = tmp_path / str(point)
        folder.mkdir()
        reached = fail_at(point, {"IPROF_FILE": folder / "%p.iprof"})
        report = report_json(*folder.iterdir())
        calls = calls_by_name(report)
        assert calls == EXACT or "out_of_memory" in problems(report), f"at point {point}"
        assert all(calls.get(name, 0) <= EXACT[name] for name in EXACT), f"at point {point}"
        if not reached:
            break
    assert point > 50 and calls == EXACT


@pytest.mark.parametrize(
    "thread, flags, libraries",
    [
        ("iprof-worker", [INSTRUMENT, *AUTO_FLAGS], AUTO_LIBRARIES),
        ("iprof-worker", ["-Wl,-u,iprof_local_anchor"], ["iprof-local", "iprof"]),
    ],
    ids=["looking up functions", "feeding the local model"],
)
def test_no_thread_of_ours_is_in_the_allocator_at_a_fork(tmp_path, thread, flags, libraries):
    source = SOURCES / "host_fork.c"
    program = compile_program(source, tmp_path / "fork", *flags, libraries=libraries)
    run(program, env={"IPROF_FILE": tmp_path / "run.iprof", "HOLD": thread})


def test_a_program_built_with_thread_sanitizer_hears_only_of_its_own_races(collector, tmp_path):
    flags = ["-D_GNU_SOURCE", "-fsanitize=thread"]
    program = compile_program(SOURCES / "host_threads.c", tmp_path / "threads", *flags)

    def errors(scenario, status=0, **env):
        env = {**collector.env, "TSAN_OPTIONS": "atexit_sleep_ms=0", **env}
        return run("setarch", "-R", program, scenario, env=env, status=status).stderr

    assert errors("shares_names") == ""
    assert calls_by_name(collector.json())["round"] == 2 * 4 * 300
    assert errors("shares_a_pipe") == ""
    assert errors("shares_a_pipe", IPROF_FILE=tmp_path / "run.iprof") == ""
    assert errors("forks") == ""
    assert "handed_over" in errors("races", status=66)
