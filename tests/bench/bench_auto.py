"""What instrumenting every function costs, on Duktape and stb_image, beside uftrace."""

import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.harness import Table, interleave, ratios
from support import shares
from support.collector import Collector
from support.foreign_programs import COMPILE_FLAGS, DRIVERS, LINK_FLAGS, SOURCES, arguments
from support.instrumented import AUTO_FLAGS, AUTO_LIBRARIES, INSTRUMENT, build
from support.programs import BUILD, CC, ROOT, compile_program, environment, report_json, run

WORK = BUILD / "bench/auto"
ROUNDS = 5
# A neighbour on just one of the two cores slows the sampled build and not the empty one.
SAMPLED_ROUNDS = 15
SCALES = {"duktape": 500, "stb_image": 30}
UFTRACE_BYTES_A_CALL = 32
# That makes 13 GB of a whole run, so it is compared on a shorter run.
UFTRACE_SHARE = 10


def compile_once(source: Path, *flags: str) -> Path:
    output: Path = WORK / f"{source.stem}{''.join(flags)}.o"
    if not output.exists() or output.stat().st_mtime < source.stat().st_mtime:
        run(CC, "-O2", *COMPILE_FLAGS, *flags, "-c", source, "-o", output, timeout=900)
    return output


def link_all(name: str) -> dict[str, Path]:
    with ThreadPoolExecutor() as pool:
        plain = pool.map(compile_once, SOURCES[name])
        hooked = list(pool.map(lambda source: compile_once(source, INSTRUMENT), SOURCES[name]))
    archives = [BUILD / "lib" / f"lib{library}.a" for library in AUTO_LIBRARIES]
    inputs: dict[str, list[Path | str]] = {
        "plain": list(plain),
        "empty": [*hooked, compile_once(DRIVERS / "empty_hooks.c")],
        "bare": [*hooked, DRIVERS / "bare_hooks.c", "-O2", f"-I{ROOT}", "-pthread"],
        "iprof": [*hooked, *archives, *AUTO_FLAGS, "-pthread"],
        "uftrace": [*hooked],
    }
    for kind, files in inputs.items():
        run(CC, *files, *LINK_FLAGS, "-o", WORK / f"{name}-{kind}")
    return {kind: WORK / f"{name}-{kind}" for kind in inputs}


def seconds(*command: object, **variables: object) -> float:
    words, env = [str(word) for word in command], environment(**variables)
    start = time.perf_counter()
    subprocess.run(words, env=env, check=True, capture_output=True)
    return time.perf_counter() - start


def profiled(program: Path, words: Sequence[str], clock: str) -> Callable[[], float]:
    def case() -> float:
        with Collector() as collector:
            return seconds(program, *words, IPROF_ADDR=collector.address, IPROF_CLOCK=clock)

    return case


def traced(program: Path, words: Sequence[str], calls: list[float]) -> float:
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        # It misses longjmps, and at its default depth it stops recording after a few hundred.
        record = ["uftrace", "record", "--no-libcall", "--max-stack=65535", "-d", f"{folder}/data"]
        taken = seconds(*record, program, *words)
        size = sum(path.stat().st_size for path in Path(folder).glob("data/*.dat"))
    calls.append(size / UFTRACE_BYTES_A_CALL)
    return taken


def count_calls(program: Path, words: Sequence[str]) -> int:
    with Collector() as collector:
        seconds(program, *words, IPROF_ADDR=collector.address)
        return sum(zone["calls"] for zone in report_json("--connect", collector.address)["zones"])


def compare_with_uftrace(table: Table, name: str, programs: dict[str, Path]) -> None:
    words = arguments(name, SCALES[name] // UFTRACE_SHARE)
    calls: list[float] = []
    cases = {
        "exact": profiled(programs["iprof"], words, "exact"),
        "uftrace": lambda: traced(programs["uftrace"], words, calls),
    }
    try:
        times = interleave(ROUNDS, cases)
    except subprocess.CalledProcessError as error:
        if error.cmd[0] != "uftrace":
            raise
        print(f"  {name}: uftrace did not survive it (status {error.returncode})")
        return
    for kind, values in times.items():
        table.row(f"{name}, 1/{UFTRACE_SHARE} of the work: {kind}", values, "s")
    ours = count_calls(programs["iprof"], words)
    table.row(f"{name}: calls that uftrace recorded / ours", [count / ours for count in calls])
    table.row(f"{name}: uftrace / exact", ratios(times["uftrace"], times["exact"]), at_least=3)


def foreign_program(table: Table, name: str) -> None:
    programs = link_all(name)
    words = arguments(name, SCALES[name])
    others = {
        "plain": lambda: seconds(programs["plain"], *words),
        "exact": profiled(programs["iprof"], words, "exact"),
    }
    compared = {
        "bare hooks": lambda: seconds(programs["bare"], *words),
        "empty hooks": lambda: seconds(programs["empty"], *words),
        "sampled": profiled(programs["iprof"], words, "sampled"),
    }
    times = interleave(ROUNDS, others) | interleave(SAMPLED_ROUNDS, compared)
    for kind, values in times.items():
        table.row(f"{name}: {kind}", values, "s")
    over_empty = ratios(times["sampled"], times["empty hooks"])
    table.row(f"{name}: sampled / empty hooks", over_empty, at_most=2)
    table.row("  only storing the events", ratios(times["bare hooks"], times["empty hooks"]))
    compare_with_uftrace(table, name, programs)


def manual_zone(table: Table) -> None:
    program = compile_program(DRIVERS / "sampled_zone.c", WORK / "sampled_zone", "-O2")
    with Collector() as collector:
        env = {"IPROF_ADDR": collector.address, "IPROF_CLOCK": "sampled"}
        figures = [float(word) for word in run(program, env=env).stdout.split()]
        clock = report_json("--connect", collector.address)["clock"]
    over_floor = ratios(figures[::2], figures[1::2])
    table.row(f"a manual zone, mostly {clock} / two clock reads", over_floor, at_most=0.45)


def fairness(table: Table) -> None:
    program = compile_program(shares.SOURCE, WORK / "shares", "-O2")
    for mode in ("plain", "frames"):
        off, sampled = [], 0
        for _ in range(3):
            with tempfile.TemporaryDirectory() as folder:
                report, off_points, _ = shares.sample(Path(folder), program, 3000, mode)
            off.append(off_points)
            sampled += not shares.was_paused(report)
        what = f"worst share, {mode} ({sampled} of 3 runs sampled throughout)"
        table.row(what, off, "points", at_most=shares.ALLOWED_POINTS)


def memory(table: Table) -> None:
    program = build(DRIVERS / "many_paths.c", WORK / "many_paths")
    with Collector() as collector:
        output = run(program, 12, env={"IPROF_ADDR": collector.address}, timeout=300).stdout
    *resident, peak = (int(kib) / 1024 for kib in output.split())
    table.row("most memory at the node limit", [peak], "MiB", at_most=256)
    growth = max(resident[8:]) / max(resident[:4])
    table.row("memory in the last 4 rounds of 12 / in the first 4", [growth], at_most=1.05)


def main() -> None:
    assert shutil.which("uftrace"), "uftrace is not installed: run `make deps`"
    WORK.mkdir(parents=True, exist_ok=True)
    with Table("Automatic instrumentation and the sampled clock") as table:
        # First, as the disk's work after uftrace's runs makes the ticker late.
        manual_zone(table)
        fairness(table)
        for name in SOURCES:
            foreign_program(table, name)
        memory(table)


if __name__ == "__main__":
    main()
