"""What counting allocations costs, beside heaptrack, and how much memory it takes."""

import json
import re
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from bench.harness import PROGRAMS, Table, interleave, ratios
from support.collector import Collector
from support.programs import BUILD, CC, REPORT, ROOT, run
from support.reports import problems, zone_named

ALLOC_COST = PROGRAMS / "alloc_cost"
DRIVERS = ROOT / "tests/bench/programs/auto"
PRELOAD = {"LD_PRELOAD": BUILD / "lib/libiprof-alloc.so"}
# heaptrack opens its viewer where it can.
NO_WINDOW: dict[str, object] = {"IPROF_ENABLE": "0", "DISPLAY": None, "WAYLAND_DISPLAY": None}
ROUNDS = 9
PAIRS = 30_000_000
# heaptrack takes a stack trace for each call, so it gets a shorter run.
HEAPTRACK_SHARE = 30
BLOCKS, BLOCK_LIMIT = 3_000_000, 25_165_824

Runner = Callable[[Sequence[object]], str]


def counted(command: Sequence[object]) -> str:
    with Collector() as collector:
        output: str = run(*command, env={**collector.env, **PRELOAD}).stdout
        return output


def plain(command: Sequence[object]) -> str:
    output: str = run(*command, env={"IPROF_ENABLE": "0"}).stdout
    return output


def under_heaptrack(command: Sequence[object]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        words = ("heaptrack", "-o", f"{folder}/data", *command)
        output: str = run(*words, env=NO_WINDOW, timeout=300).stdout
        return output


def pair_ns(runner: Runner, pairs: int) -> float:
    return float(re.findall(r"^\d+\.\d+$", runner([ALLOC_COST, "pairs", pairs]), re.M)[0])


def seconds(command: Sequence[object], env: dict[str, object]) -> float:
    start = time.perf_counter()
    run(*command, env=env, timeout=300)
    return time.perf_counter() - start


def time_pairs(table: Table) -> None:
    cases = {
        "plain": lambda: pair_ns(plain, PAIRS),
        "iprof": lambda: pair_ns(counted, PAIRS),
        "heaptrack": lambda: pair_ns(under_heaptrack, PAIRS // HEAPTRACK_SHARE),
    }
    runs = interleave(ROUNDS, cases)
    table.row("a malloc and a free", runs["plain"], "ns")
    table.row("with iprof-alloc, flat out", ratios(runs["iprof"], runs["plain"]), at_most=1.6)
    table.row("with heaptrack", ratios(runs["heaptrack"], runs["plain"]))


def time_duktape(table: Table, folder: Path) -> None:
    program = folder / "duktape"
    run(CC, "-O2", DRIVERS / "run_script.c", "-lduktape", "-o", program)
    command = [program, DRIVERS / "workload.js", 300]
    with Collector() as collector:
        cases = {
            "plain": lambda: seconds(command, {}),
            "iprof": lambda: seconds(command, {**collector.env, **PRELOAD}),
        }
        runs = interleave(ROUNDS, cases)
        traced = seconds(["heaptrack", "-o", folder / "data", *command], NO_WINDOW)
        totals = collector.json()
    table.row("Duktape", runs["plain"], "s")
    table.row("its allocations", [totals["outside"]["allocs"] / runs["plain"][0] / 1e6], "M/s")
    table.row("with iprof-alloc", ratios(runs["iprof"], runs["plain"]), at_most=1.15)
    table.row("with heaptrack", [traced / each for each in runs["plain"]])


def keep(blocks: int, folder: Path) -> tuple[list[int], dict[str, object]]:
    """The client's KiB with the blocks and after them, and the report."""
    saved = folder / "report.json"
    output = run(REPORT, "-o", saved, "--", ALLOC_COST, "keep", blocks, timeout=300).stdout
    return [int(word) for word in output.split()], json.loads(saved.read_text())


def weigh(table: Table, folder: Path) -> None:
    (kept_kib, left_kib), report = keep(BLOCKS, folder)
    assert not problems(report) and zone_named(report, "keep")["live_bytes"] == 0
    table.row(f"memory for each of {BLOCKS:,} live blocks", [kept_kib * 1024 / BLOCKS], "B", 48)
    table.row("what is left once they are freed", [left_kib / 1024], "MiB", at_most=16)
    (kept_kib, _), report = keep(BLOCK_LIMIT + BLOCKS, folder)
    assert problems(report) == {"block_limit": BLOCKS}
    table.row("memory past the limit", [kept_kib / 1024], "MiB", at_most=512 + 16)


def main() -> None:
    with Table("Counting allocations") as table, tempfile.TemporaryDirectory() as folder:
        time_pairs(table)
        time_duktape(table, Path(folder))
        weigh(table, Path(folder))


if __name__ == "__main__":
    main()
