"""What functions on demand cost against the plain build, and whether their shares are true."""

import bisect
import shutil
import subprocess
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.bench_auto import UFTRACE_SHARE, WORK, compile_once, profiled, seconds, traced
from bench.harness import Table, interleave, ratios
from support import foreign_programs, ondemand
from support.collector import Collector
from support.foreign_programs import LINK_FLAGS, arguments
from support.instrumented import AUTO_FLAGS, AUTO_LIBRARIES, INSTRUMENT
from support.programs import BUILD, CC, CXX, ROOT, report_json, run

DRIVERS = ROOT / "tests/bench/programs/ondemand"
SOURCES: dict[str, tuple[Path, ...]] = {
    **foreign_programs.SOURCES,
    "json": (DRIVERS / "json_round_trip.cpp",),
}
# Each plain build then runs for about a second.
SCALES = {"duktape": 500, "stb_image": 30, "json": 150}
ROUNDS = 15
SLOW_ROUNDS = 3


def link_all(name: str) -> dict[str, Path]:
    to_compile, to_link = ondemand.flags(CC)
    variants = {"plain": [], "ondemand": to_compile, "hooked": [INSTRUMENT]}
    with ThreadPoolExecutor() as pool:
        jobs = {
            kind: [pool.submit(compile_once, source, *flags) for source in SOURCES[name]]
            for kind, flags in variants.items()
        }
    objects = {kind: [job.result() for job in each] for kind, each in jobs.items()}
    archives = [BUILD / "lib" / f"lib{library}.a" for library in AUTO_LIBRARIES]
    inputs = {
        "plain": objects["plain"],
        "sampled": [*objects["plain"], compile_once(DRIVERS / "sampler.c")],
        "ondemand": [*objects["ondemand"], *to_link, *ondemand.LIBRARIES],
        "iprof": [*objects["hooked"], *archives, *AUTO_FLAGS, "-pthread"],
    }
    if "-mfentry" in to_compile:
        # uftrace takes the very same entries, and replaces return addresses in place of exits.
        returns = WORK / "returns.c"
        returns.write_text('__asm__(".globl __return__\\n__return__: ret");')
        inputs["traced"] = [*objects["ondemand"], returns]
    else:
        inputs["traced"] = objects["ondemand"]
    for kind, files in inputs.items():
        run(CXX, *files, *LINK_FLAGS, "-o", WORK / f"{name}-{kind}")
    return {kind: WORK / f"{name}-{kind}" for kind in inputs}


def switched(program: Path, words: Sequence[str], functions: str) -> float:
    with Collector() as collector:
        return seconds(program, *words, IPROF_ADDR=collector.address, IPROF_FUNCTIONS=functions)


def cheap_ways(table: Table, name: str, programs: dict[str, Path]) -> None:
    words = arguments(name, SCALES[name])
    cases = {
        "plain": lambda: seconds(programs["plain"], *words),
        "IPROF_ENABLE=0": lambda: seconds(programs["ondemand"], *words, IPROF_ENABLE=0),
        "none": lambda: switched(programs["ondemand"], words, "none"),
        "auto": lambda: switched(programs["ondemand"], words, "auto"),
    }
    times = interleave(ROUNDS, cases)
    table.row(f"{name}: plain", times["plain"], "s")
    for kind, target in (("IPROF_ENABLE=0", 1.05), ("none", 1.05), ("auto", 1.15)):
        table.row(f"{name}: {kind} / plain", ratios(times[kind], times["plain"]), at_most=target)
    # Until it has settled, the program runs at a fraction of its speed.
    lost = [auto - plain for auto, plain in zip(times["auto"], times["plain"], strict=True)]
    table.row(f"{name}: all the time lost to auto, settling included", lost, "s", at_most=1)


def all_on(table: Table, name: str, programs: dict[str, Path]) -> None:
    words = arguments(name, SCALES[name])
    cases = {
        "plain": lambda: seconds(programs["plain"], *words),
        "all": lambda: switched(programs["ondemand"], words, "*"),
        "iprof-auto": profiled(programs["iprof"], words, "exact"),
    }
    times = interleave(SLOW_ROUNDS, cases)
    table.row(f"{name}: all on / plain", ratios(times["all"], times["plain"]))
    over_exact = ratios(times["all"], times["iprof-auto"])
    table.row(f"{name}: all on / iprof-auto", over_exact, at_most=0.5)
    few = arguments(name, SCALES[name] // UFTRACE_SHARE)
    try:
        ours = [switched(programs["ondemand"], few, "*") for _ in range(SLOW_ROUNDS)]
        uftrace = [traced(programs["traced"], few, []) for _ in range(SLOW_ROUNDS)]
        table.row(f"{name}: all on / uftrace, a tenth as long", ratios(ours, uftrace), at_most=1)
    except subprocess.CalledProcessError as error:
        print(f"  {name}: uftrace did not survive it (status {error.returncode})")


def functions_of(program: Path) -> list[tuple[int, str]]:
    """By address. A clone or a cold part has its function's name."""
    rows = [line.split() for line in run("nm", "-n", "--defined-only", program).stdout.splitlines()]
    return [(int(at, 16), name.split(".")[0]) for at, kind, name in rows if kind in "tTwW"]


def sampled_shares(program: Path, words: Sequence[str]) -> dict[str, float]:
    functions = functions_of(program)
    stacks = run(program, *words).stderr.splitlines()
    counts: Counter[str] = Counter()
    for stack in stacks:
        places = (bisect.bisect(functions, (int(address), "")) for address in stack.split())
        counts.update({functions[place - 1][1] for place in places if place < len(functions)})
    return {name: 100 * count / counts["main"] for name, count in counts.items()}


def truth(table: Table, name: str, programs: dict[str, Path]) -> None:
    words = arguments(name, SCALES[name])
    sampled = sampled_shares(programs["sampled"], words)
    # Stripped, its functions are named by their addresses, which lead to the symbols.
    run("strip", programs["ondemand"], "-o", WORK / "bare")
    symbols = {f"bare+{at:#x}": symbol for at, symbol in functions_of(programs["ondemand"])}
    with Collector() as collector:
        seconds(WORK / "bare", *words, IPROF_ADDR=collector.address)
        zones = report_json("--connect", collector.address)["zones"]
    hier = {symbols.get(zone["name"], zone["name"]): zone["hier_ms"] for zone in zones}
    whole = hier.pop("main")
    largest = sorted(hier, key=hier.__getitem__)[-5:]
    off = [abs(100 * hier[symbol] / whole - sampled.get(symbol, 0)) for symbol in largest]
    table.row(f"{name}: worst of the five largest shares", [max(off)], "points", at_most=5)


def start_up(table: Table) -> None:
    to_compile, to_link = ondemand.flags(CC)
    plain, hooked = WORK / "large-plain", WORK / "large-ondemand"
    source = DRIVERS / "hundred.c"
    run(CC, *[compile_once(source, "-g0")] * 1000, "-o", plain)
    objects = [compile_once(source, "-g0", *to_compile)] * 1000
    run(CC, *objects, *to_link, *ondemand.LIBRARIES, "-o", hooked)
    with Collector() as collector:
        cases = {
            "plain": lambda: seconds(plain),
            "IPROF_ENABLE=0": lambda: seconds(hooked, IPROF_ENABLE=0),
            "none": lambda: seconds(hooked, **collector.env, IPROF_FUNCTIONS="none"),
            "auto": lambda: seconds(hooked, **collector.env),
        }
        times = interleave(ROUNDS, cases)
    for kind in list(cases)[1:]:
        more = [1000 * (a - b) for a, b in zip(times[kind], times["plain"], strict=True)]
        table.row(f"start and exit with 100,000 functions, {kind}: more", more, "ms", at_most=50)


def light_game(table: Table, level: str) -> None:
    """The three run at once, as they mostly sleep. `none` has the cost of sending frames at all."""
    game = ondemand.build(DRIVERS / "light_game.cpp", WORK / "light_game", level, "-g")
    with Collector() as collector, ThreadPoolExecutor() as pool:
        ways = [
            {"IPROF_ENABLE": 0},
            {**collector.env, "IPROF_FUNCTIONS": "none"},
            collector.env,
        ]
        rounds = [
            list(pool.map(lambda env: float(run(game, env=env).stdout), ways)) for _ in range(5)
        ]
    # The limit that docs/auto.md states: IPROF_OVERHEAD, and the overdraft.
    limit_ms = round(min(off for off, _, _ in rounds) / 10 + 9)
    added = [auto - none for _, none, auto in rounds]
    table.row(f"a game that mostly sleeps, {level}: auto adds", added, "ms", at_most=limit_ms)


def main() -> None:
    assert shutil.which("uftrace"), "uftrace is not installed: run `make deps`"
    WORK.mkdir(parents=True, exist_ok=True)
    with Table("Functions on demand") as table:
        start_up(table)
        for level in ("-O0", "-O2"):
            light_game(table, level)
        programs = {name: link_all(name) for name in SOURCES}
        # The disk's work after uftrace's runs would disturb the others.
        for measure in (cheap_ways, truth, all_on):
            for name in SOURCES:
                measure(table, name, programs[name])


if __name__ == "__main__":
    main()
