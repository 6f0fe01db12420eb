"""On other people's code, libiprof-auto counts the calls that gcov counts in the same run."""

import json
from collections import Counter

import pytest

from support.foreign_programs import COMPILE_FLAGS, LINK_FLAGS, SOURCES, arguments
from support.instrumented import build, record
from support.programs import calls_by_name, report_json, run
from support.shares import was_paused

ROUNDS = {"duktape": 40, "stb_image": 2}


def gcov_calls(folder):
    calls = Counter()
    for line in run(
        "gcov", "--json-format", "--stdout", *folder.glob("*.gcda")
    ).stdout.splitlines():
        for file in json.loads(line)["files"]:
            for function in file["functions"]:
                calls[function["name"]] += function["execution_count"]
    return dict(+calls)


@pytest.mark.parametrize("name", SOURCES)
def test_calls_agree(tmp_path, name):
    first, *others = SOURCES[name]
    # gcov has no count for a function that is always inlined.
    flags = [*others, "-O0", "--coverage", "-Dalways_inline=unused", *COMPILE_FLAGS, *LINK_FLAGS]
    program = build(first, tmp_path / name, *flags, compiler="gcc")
    for clock in ("exact", "sampled"):
        recording = tmp_path / f"{clock}.iprof"
        record(recording, program, *arguments(name, ROUNDS[name]), IPROF_CLOCK=clock)
        expected = gcov_calls(tmp_path)
        assert sum(expected.values()) > 1_000_000
        report = report_json(recording)
        assert report["clock"] == clock or was_paused(report)
        calls = calls_by_name(report)
        assert {name: n for name, n in calls.items() if name != "(overflow)"} == expected
        for counts in tmp_path.glob("*.gcda"):
            counts.unlink()
