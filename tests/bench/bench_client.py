"""What the client costs its program, with a collector attached."""

import json
import tempfile
from functools import partial
from pathlib import Path

from bench.harness import PROGRAMS, Table, interleave, ratios
from bench.zone_cost import FLAT_FRAMES, IPROF_FLAGS, IPROF_INCLUDE, PACED_FRAMES
from bench.zone_cost import Result, build, column, measure, seconds
from support import cpu_time
from support.collector import Collector, ReservedPort
from support.programs import BUILD, CC, ROOT, compile_program, report_json, run

ZONE_COST, CLIENT_COST = PROGRAMS / "zone_cost", PROGRAMS / "client_cost"
BARE_ZONES = ROOT / "tests/bench/programs/bare/bare_zones.c"
PATTERNS = {"mixed": "eight zones, mixed", "one": "one zone, repeated"}
THREAD_TARGETS = {"mixed": 1.12, "one": 1.06}
ALL_CPU_TARGET = 1.5
# One run of bursts differs from the next by more than the variants do.
PACED_ROUNDS, FLAT_ROUNDS = 7, 5


def zone_rows(table: Table, collector: Collector, folder: Path) -> None:
    attached = partial(measure, env=collector.env, receiver=collector.process.pid)
    programs = {name: build(folder / name, "C", flags) for name, flags in IPROF_FLAGS.items()}
    paced = {
        f"{pattern} {linking}": partial(attached, path, "paced", pattern, PACED_FRAMES, 1)
        for pattern in PATTERNS
        for linking, path in programs.items()
    }
    bare = build(folder / "bare", "C", [IPROF_INCLUDE, str(BARE_ZONES)])
    library = folder / "libbare.so"
    as_library = ["-shared", "-fPIC", "-ftls-model=initial-exec", "-fvisibility=hidden"]
    run(
        CC,
        "-O2",
        "-D_GNU_SOURCE",
        *as_library,
        IPROF_INCLUDE,
        f"-I{ROOT}",
        BARE_ZONES,
        "-o",
        library,
    )
    bares = {
        "static": bare,
        "shared": build(folder / "bare-shared", "C", [IPROF_INCLUDE, str(library)]),
    }
    flat = {name: partial(attached, ZONE_COST, "flat", name, FLAT_FRAMES, 1) for name in PATTERNS}
    for name in PATTERNS:
        for linking, path in bares.items():
            paced[f"{name} {linking} bare"] = partial(
                attached, path, "paced", name, PACED_FRAMES, 1
            )
        flat[f"{name} bare flat"] = partial(attached, bare, "flat", name, FLAT_FRAMES, 1)
    flat["tenth"] = partial(attached, ZONE_COST, "flat", "mixed", FLAT_FRAMES // 10, 1)
    flat["two"] = partial(attached, ZONE_COST, "flat", "mixed", FLAT_FRAMES // 4, 2)
    flat["dynamic"] = partial(attached, ZONE_COST, "flat", "dynamic", FLAT_FRAMES // 10, 1)
    off = {**collector.env, "IPROF_ENABLE": 0}
    flat["off"] = partial(measure, ZONE_COST, "flat", "one", FLAT_FRAMES // 10, 1, env=off)
    results: dict[str, list[Result]] = interleave(PACED_ROUNDS, paced)
    results |= interleave(FLAT_ROUNDS, flat)

    table.row("the floor: two clock reads", column(results["one"], "floor_ns"), "ns")
    for pattern, title in PATTERNS.items():
        for linking in programs:
            costs = column(results[f"{pattern} {linking}"], "zone")
            what = f"{title}: on the thread, paced, {linking}"
            table.row(what, costs, at_most=THREAD_TARGETS[pattern])
            table.row("  a bare profiler", column(results[f"{pattern} {linking} bare"], "zone"))
        if pattern == "mixed":
            whole = column(results["mixed static"], "zone_in_order")
            table.row("  static, with the cost of their order on both sides", whole)
        table.row("  on the thread, flat out", column(results[pattern], "zone"))
        all_cpu = column(results[pattern], "all")
        table.row("  all CPU with the collector, flat out", all_cpu, at_most=ALL_CPU_TARGET)
        table.row("  a bare profiler", column(results[f"{pattern} bare flat"], "all"))
        table.row("  iprof's, paced", column(results[f"{pattern} static"], "all"))
    table.row("mixed, flat out on two threads at once", column(results["two"], "zone"))
    peaks = column(results["mixed"], "peak_kib"), column(results["tenth"], "peak_kib")
    table.row("peak memory flat out, to a run a tenth as long", ratios(*peaks), at_most=1.1)
    table.row("a zone with IPROF_ENABLE=0", column(results["off"], "zone"), at_most=0.10)
    dynamic = column(results["dynamic"], "zone"), column(results["one"], "zone")
    table.row("a dynamic name seen before, to a static zone", ratios(*dynamic), at_most=3)


def physics_rows(table: Table, collector: Collector) -> None:
    runs = [run(PROGRAMS / "physics_cost", env=collector.env).stdout for _ in range(3)]
    # Chipmunk announces itself on the lines before.
    results = [json.loads(output.splitlines()[-1]) for output in runs]
    table.row("Chipmunk: zones in its callbacks, in a step", column(results, "zones"), "")
    table.row("  a zone, on the thread", column(results, "zone"))
    table.row("  a step, to one without zones", column(results, "slowdown"))


def cpu_time_rows(table: Table, folder: Path) -> None:
    """Where a zone both blocks and is preempted, the counts of switches give only the sum."""
    program = compile_program(cpu_time.SOURCE, folder / "cpu_time", "-D_GNU_SOURCE")
    for mode in cpu_time.MODES:
        zones = cpu_time.measure(folder, program, mode, 100, 1000)
        points = [cpu_time.points_off(pair, "blocked", "preempted") for pair in zones.values()]
        del zones["compute and sleep"]
        for part in ("blocked", "preempted"):
            points += [cpu_time.points_off(pair, part) for pair in zones.values()]
        what = f"CPU, blocked, preempted: the worst share, {mode}"
        table.row(what, [max(points)], "points", at_most=5)


def reported_cost(folder: Path, zones: int, sleepers: int) -> float:
    """The cost that iprof reports, to the CPU time that it really adds."""
    command, path = (PROGRAMS / "known_cost", zones, sleepers), folder / "cost.iprof"
    plain_ns = float(run(*command, env={"IPROF_ENABLE": 0}).stdout)
    profiled_ns = float(run(*command, env={"IPROF_FILE": path}).stdout)
    share: float = report_json(path)["cost"]["share"]
    path.unlink()
    return share / (1 - plain_ns / profiled_ns)


def honest_cost_rows(table: Table, folder: Path) -> None:
    for zones, sleepers in ((50_000, 0), (50_000, 32), (5000, 0), (50, 32)):
        factors = [reported_cost(folder, zones, sleepers) for _ in range(3)]
        what = f"reported cost to real: {zones:,} zones, {sleepers} idle threads"
        table.row(what, factors, at_most=1.5, at_least=1 / 1.5)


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
            physics_rows(table, collector)
            cpu_time_rows(table, folder)
            honest_cost_rows(table, folder)
            marks = [figure("marks", collector) for _ in range(3)]
            table.row("iprof_frame() with 60,000 zones, to a zone", marks, at_most=5)
            wire = [bytes_for_a_node(folder)]
            table.row("on the wire, for each of 200 nodes in a frame", wire, "bytes", at_most=16)
            for what, title in (("idle", ""), ("paused", " with a real-time channel")):
                idle = [100 * figure(what, collector) for _ in range(3)]
                table.row(f"an idle program{title}, of a core", idle, "%", at_most=0.2)
            start_up_rows(table, collector, folder)
            run("strip", BUILD / "lib/libiprof.so", "-o", folder / "stripped")
            size = [(folder / "stripped").stat().st_size / 1024]
            table.row("libiprof.so, stripped", size, "KiB", at_most=192)


main()
