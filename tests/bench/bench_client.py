"""What the client costs its program, with a collector attached."""

import tempfile
from functools import partial
from pathlib import Path

from bench.harness import PROGRAMS, Table, interleave, ratios
from bench.zone_cost import FLAT_FRAMES, IPROF_FLAGS, IPROF_INCLUDE, PACED_FRAMES
from bench.zone_cost import Result, build, column, measure, seconds
from support.collector import Collector, ReservedPort
from support.programs import BUILD, CC, ROOT, run

ZONE_COST, CLIENT_COST = PROGRAMS / "zone_cost", PROGRAMS / "client_cost"
# One run of bursts differs from the next by more than the variants do.
BURST_ROUNDS = 15
BARE = "  only storing the stamps and adding them up"


def zone_rows(table: Table, collector: Collector, folder: Path) -> None:
    attached = partial(measure, env=collector.env, receiver=collector.process.pid)
    programs = {
        f"{language}, {linking}": build(folder / f"{language}-{linking}", language, flags)
        for language in ("C", "C++")
        for linking, flags in IPROF_FLAGS.items()
    }
    bursts = {
        name: partial(attached, path, "paced", PACED_FRAMES, 1) for name, path in programs.items()
    }
    cases = {"flat": partial(attached, ZONE_COST, "flat", FLAT_FRAMES, 1)}
    cases["tenth"] = partial(attached, ZONE_COST, "flat", FLAT_FRAMES // 10, 1)
    cases["two"] = partial(attached, ZONE_COST, "flat", FLAT_FRAMES // 2, 2)
    cases["nested"] = partial(attached, ZONE_COST, "flat", FLAT_FRAMES // 5, 1, "nested")
    cases["dynamic"] = partial(attached, ZONE_COST, "paced", PACED_FRAMES // 2, 1, "dynamic")
    off = {**collector.env, "IPROF_ENABLE": 0}
    cases["off"] = partial(measure, ZONE_COST, "flat", FLAT_FRAMES // 10, 1, env=off)
    bare = partial(measure, build(folder / "bare", "C", ["-DBARE_PROFILER"]), env={})
    bursts["bare paced"] = partial(bare, "paced", PACED_FRAMES, 1)
    cases["bare flat"] = partial(bare, "flat", FLAT_FRAMES // 2, 1)
    cases["bare two"] = partial(bare, "flat", FLAT_FRAMES // 4, 2)
    results: dict[str, list[Result]] = interleave(BURST_ROUNDS, bursts) | interleave(5, cases)

    table.row("the floor: two clock reads", column(results["flat"], "floor_ns"), "ns")
    for name in programs:
        table.row(f"a zone, 5,000 a frame: {name}", column(results[name], "zone"), at_most=1.05)
    table.row(BARE, column(results["bare paced"], "zone"))
    table.row("a zone, 100 million flat out", column(results["flat"], "zone"), at_most=1.25)
    table.row("the same on two threads at once", column(results["two"], "zone"), at_most=1.25)
    table.row(BARE, column(results["bare two"], "zone"))
    peaks = column(results["flat"], "peak_kib"), column(results["tenth"], "peak_kib")
    table.row("its peak memory, to that of 10 million", ratios(*peaks), at_most=1.1)
    table.row(
        "all CPU, program and collector: flat out", column(results["flat"], "all"), at_most=1.25
    )
    table.row(BARE, column(results["bare flat"], "all"))
    mixed = results["nested"]
    table.row(
        "four nested zones in turn, flat out: on the thread", column(mixed, "zone"), at_most=1.25
    )
    table.row("  all CPU", column(mixed, "all"), at_most=1.25)
    paced = column(results["C, static"], "all")
    table.row("all CPU, with 5,000 zones in each of 60 frames a second", paced, at_most=1.25)
    table.row(BARE, column(results["bare paced"], "all"))
    table.row("a zone with IPROF_ENABLE=0", column(results["off"], "zone"), at_most=0.10)
    dynamic = column(results["dynamic"], "dynamic_ns"), column(results["dynamic"], "zone_ns")
    table.row("a dynamic name seen before, to a static zone", ratios(*dynamic), at_most=3)


def figure(what: str, collector: Collector) -> float:
    return float(run(CLIENT_COST, what, env=collector.env).stdout)


def bytes_for_a_node(folder: Path) -> float:
    """A collector's recording is what it was sent."""
    with Collector("--record", folder / "wire") as collector:
        samples = figure("nodes", collector)
    return sum(path.stat().st_size for path in (folder / "wire").iterdir()) / samples


def start_up_rows(table: Table, collector: Collector, folder: Path) -> None:
    source, plain = ROOT / "tests/bench/programs/client_cost.c", folder / "plain"
    run(CC, "-O2", "-DIPROF_ENABLE=0", IPROF_INCLUDE, f"-I{ROOT}", source, "-o", plain)
    with ReservedPort() as nobody:
        cases = {
            "plain": partial(seconds, plain),
            "with": partial(seconds, CLIENT_COST, env=collector.env),
            "without": partial(seconds, CLIENT_COST, env={"IPROF_ADDR": nobody.address}),
        }
        times = interleave(101, cases)
    for name in ("with", "without"):
        added = [1e3 * (a - b) for a, b in zip(times[name], times["plain"], strict=True)]
        table.row(f"start-up and exit {name} a collector, added", added, "ms", at_most=2)


def main() -> None:
    with Table("The client") as table, Collector() as collector:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            zone_rows(table, collector, folder)
            marks = [figure("marks", collector) for _ in range(3)]
            table.row("iprof_frame() with 60,000 zones, to a zone", marks, at_most=5)
            wire = [bytes_for_a_node(folder)]
            table.row("on the wire, for each of 200 nodes in a frame", wire, "bytes", at_most=16)
            idle = [100 * figure("idle", collector) for _ in range(3)]
            table.row("an idle program, of a core", idle, "%", at_most=0.2)
            start_up_rows(table, collector, folder)
            run("strip", BUILD / "lib/libiprof.so", "-o", folder / "stripped")
            size = [(folder / "stripped").stat().st_size / 1024]
            table.row("libiprof.so, stripped", size, "KiB", at_most=96)


main()
