"""<iprof/gl.h>, on Mesa's llvmpipe and on a scripted driver."""

import json
import re

import pytest

from support.programs import BUILD, REPORT, compile_program, run
from support.recorded import PROGRAMS, Recorded

# Mesa keeps memory to the end, which is not this project's to free.
SOFTWARE = {"LIBGL_ALWAYS_SOFTWARE": 1, "LP_NUM_THREADS": 2, "ASAN_OPTIONS": "detect_leaks=0"}
HYBRID = ["both", "by hand", "quiet", "logged twice", "scope"]


@pytest.fixture(scope="module")
def gl(tmp_path_factory):
    return compile_program(PROGRAMS / "gl.c", tmp_path_factory.mktemp("gl") / "gl", "-lEGL")


@pytest.fixture(scope="module")
def script(tmp_path_factory):
    return compile_program(PROGRAMS / "gl_script.c", tmp_path_factory.mktemp("gl") / "script")


def log_lines(recorded):
    return re.findall(r"^log (.*)", re.sub(r"\d+\.\d\d ms", "T", recorded.stdout), re.MULTILINE)


@pytest.mark.parametrize("context", ["core", "es"])
def test_real_draws_are_timed_in_the_frame_that_issued_them(gl, tmp_path, context):
    recorded = Recorded(tmp_path, gl, context, **SOFTWARE)
    assert "renderer: llvmpipe" in recorded.stdout and "ten times as many" in recorded.stdout
    assert recorded.problems == {}
    assert recorded.calls == {
        **{"render": 8, "render (GPU)": 8, "light": 8, "heavy": 1, "logged": 1},
        **{name + side: 1 for name in HYBRID for side in ("", " (GPU)")},
    }
    assert {"GPU;render (GPU);light", "GPU;render (GPU);heavy", "main;render"} <= recorded.paths
    light, heavy = recorded.frames("light"), recorded.frames("heavy")
    assert list(light) == list(range(8)) and list(heavy) == [5]
    one_unit_ms = float(re.search(r"draws: ([\d.]+) ms", recorded.stdout)[1])
    assert heavy[5][0] > 3 * one_unit_ms and min(ms for ms, _ in light.values()) > one_unit_ms / 4
    assert recorded.zones["light"]["color"] == "#010203" and recorded.zones["light"]["gpu"]
    assert log_lines(recorded) == [
        "perf.gpu info: by hand: CPU T, GPU T",
        "perf.gpu debug: quiet: CPU T, GPU T",
        "perf.gpu info: logged: T",
        "perf.gpu info: logged twice: CPU T, GPU T",
        "perf.gpu info: scope: CPU T, GPU T",
    ]
    run(REPORT, "--budget", "(frame):cpu<1000s", recorded.path)


def test_timelines_have_the_gpus_zones_after_they_were_issued(gl, tmp_path):
    recorded = Recorded(tmp_path, gl, "core", IPROF_TIMELINE="all", **SOFTWARE)
    events = json.loads(recorded.text("trace"))["traceEvents"]
    cpu, gpu, heavy = (
        sorted((e["ts"], e.get("dur", 0)) for e in events if e["name"] == name)
        for name in ("render", "render (GPU)", "heavy")
    )
    assert len(cpu) == len(gpu) == 8
    total_ms = sum(length for _, length in gpu) / 1000
    assert total_ms == pytest.approx(recorded.zones["render (GPU)"]["hier_ms"], abs=0.001)
    assert all(drawn[0] > issued[0] - 100 for issued, drawn in zip(cpu, gpu))
    assert gpu[5][0] <= heavy[0][0] and sum(heavy[0]) <= sum(gpu[5]) + 0.001
    last_frame = max((e for e in events if e.get("cat") == "frame"), key=lambda e: e["ts"])
    assert gpu[0][0] < last_frame["ts"]


def test_the_stopwatches_work_with_profiling_off(gl):
    done = run(gl, "legacy", env={**SOFTWARE, "IPROF_ENABLE": 0})
    assert "ten times as many" in done.stdout and "info: logged: " in done.stdout


def test_without_a_context_the_cpu_side_goes_on(gl, tmp_path):
    recorded = Recorded(tmp_path, gl, "none", **SOFTWARE)
    assert log_lines(recorded)[:2] == [
        "perf.gpu info: no GPU times: no OpenGL context is current",
        "perf.gpu info: by hand: CPU T, GPU not measured",
    ]
    assert recorded.calls == {"render": 8, **dict.fromkeys(HYBRID, 1)}


@pytest.mark.parametrize(
    "scenario, cause",
    [
        ("old", "script (OpenGL ES 2.0) has no timestamp queries"),
        ("no loader", "iprof_gl_init was given no loader"),
        ("no init", "iprof_gl_init has not been called on this thread"),
    ],
)
def test_one_line_says_why_there_are_no_times(script, tmp_path, scenario, cause):
    recorded = Recorded(tmp_path, script, scenario)
    assert recorded.stderr == f"perf.gpu: no GPU times: {cause}\n"
    assert recorded.calls == {"goes on": 3}


def test_late_stamps_of_a_narrow_counter_give_exact_times_without_a_stall(script, tmp_path):
    recorded = Recorded(tmp_path, script, "steady")
    assert recorded.frames("shadows") == {n: (n + 1, 1) for n in range(20)}
    assert recorded.frames("scene") == {n: (n + 301, 1) for n in range(20)}
    assert recorded.calls == {"scene": 20, "shadows": 20}
    assert recorded.zones["shadows"]["per_call_ms"]["max"] == 20


def test_a_disjoint_clock_spoils_only_the_zones_under_way(script, tmp_path):
    recorded = Recorded(tmp_path, script, "disjoint")
    assert recorded.frames("scene") == {n: (0 if 3 <= n <= 5 else 1, 1) for n in range(10)}
    assert recorded.problems == {"gpu_disjoint": 1}


def test_misuse_is_counted_and_zones_are_dropped_whole(script, tmp_path):
    recorded = Recorded(tmp_path, script, "misuse")
    kept = recorded.zones["never collected"]
    assert kept["calls"] == kept["self_ms"] == 16384 - 3
    assert recorded.problems == {
        "gpu_drop": 20000 - kept["calls"],
        "unclosed_zone": 1,
        "bad_name": 3,
    }


def test_the_library_links_no_gl():
    assert not re.search(r"\be?gl[A-Z]", run("nm", "-u", BUILD / "lib/libiprof.so").stdout)
