"""Programs that are instrumented for Tracy build unchanged, and are recorded."""

import pytest

from support.programs import REPORT, ROOT, calls_by_name, compile_program, report_json, run
from support.recorded import PROGRAMS
from support.reports import problems, zone_named

FLAGS = [f"-I{ROOT}/client/tracy/include", "-Wall", "-Wshadow", "-Wpedantic", "-Werror"]
ON = {"libraries": ("iprof-tracy", "iprof")}
SOFTWARE = {"LIBGL_ALWAYS_SOFTWARE": 1, "ASAN_OPTIONS": "detect_leaks=0"}


def test_a_cpp_game(tmp_path):
    flags = [*FLAGS, "-std=c++11", "-DTRACY_ENABLE", "-lEGL"]
    game = compile_program(PROGRAMS / "tracy/game.cpp", tmp_path / "game", *flags, **ON)
    path = tmp_path / "run.iprof"
    run(game, "gpu", env={"IPROF_FILE": path, "IPROF_TIMELINE": "all", **SOFTWARE})
    report = report_json(path)
    calls = calls_by_name(report)
    assert [count for name, count in calls.items() if name.startswith("think")] == [4, 4]
    assert {name: count for name, count in calls.items() if not name.startswith("think")} == {
        **dict.fromkeys(["physics", "job", "decode", "upload"], 4),
        **{"sometimes": 2, "first": 1, "later": 3, "load": 1, "fetch": 1, "shadows": 1},
    }
    assert (problems(report), report["frames"]) == ({}, 5)
    decode = zone_named(report, "decode")
    assert (decode["allocs"], decode["live_bytes"]) == (8, 256)
    assert [(c["name"], c["last"], c["unit"]) for c in report["counters"]] == [
        ("heap", 3072, "bytes")
    ]
    assert report_json("--channel", "audio", path)["frames"] == 4
    assert calls_by_name(report_json("--channel", "fiber", path)) == {"job": 4, "decode": 4}
    assert [(lock["name"], lock["holders"][0]["zone"]) for lock in report["locks"]] == [
        ("cache", "load")
    ]
    trace = run(REPORT, "--format", "trace", path).stdout
    assert (
        all(text in trace for text in ('"hello"', "a note", "frame 2")) and "cut here" not in trace
    )


def test_a_c_program(tmp_path):
    flags = [*FLAGS, "-std=c99", "-DTRACY_ENABLE"]
    program = compile_program(PROGRAMS / "tracy/binding.c", tmp_path / "binding", *flags, **ON)
    report = report_json("--", program)
    assert calls_by_name(report) == {"work": 4, "sometimes": 2, "job": 4, "decode": 4, "bound": 4}
    assert (problems(report), report["frames"]) == ({}, 4)


@pytest.mark.unsanitized
@pytest.mark.parametrize("source", ["game.cpp", "binding.c"])
def test_without_tracy_enable_there_is_nothing_to_link(tmp_path, source):
    flags = [*FLAGS, "-O0", "-Wno-unused", "-lEGL"]
    compile_program(PROGRAMS / "tracy" / source, tmp_path / "off", *flags, libraries=())
    assert "iprof" not in run("nm", tmp_path / "off").stdout
