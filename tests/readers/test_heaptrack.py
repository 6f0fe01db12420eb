"""iprof-alloc counts in a real program what heaptrack counts."""

import re

from support.programs import CC, ROOT, report_json, run

DRIVERS = ROOT / "tests/bench/programs/auto"
NO_WINDOW = {"DISPLAY": None, "WAYLAND_DISPLAY": None}


def heaptrack(folder, *command):
    """The calls, and their bytes."""
    run("heaptrack", "-o", folder / "data", *command, env=NO_WINDOW)
    (data,) = folder.glob("data.*")
    sizes = folder / "sizes"
    summary = run("heaptrack_print", "--print-histogram", sizes, data).stdout
    rows = [tuple(map(int, line.split())) for line in sizes.read_text().splitlines()]
    calls = int(re.search(r"calls to allocation functions: (\d+)", summary)[1])
    return calls, sum(size * count for size, count in rows)


def test_duktape(tmp_path):
    program = tmp_path / "duktape"
    # heaptrack loads the C++ library, which allocates as it starts.
    libraries = ("-lduktape", "-Wl,--no-as-needed", "-lstdc++")
    run(CC, "-O2", DRIVERS / "run_script.c", *libraries, "-o", program)
    command = (program, DRIVERS / "workload.js", 20)
    calls, size = heaptrack(tmp_path, *command)
    ours = report_json("--allocs", "--", *command)["outside"]
    assert calls > 50_000
    assert (ours["allocs"], ours["alloc_bytes"]) == (calls, size)
