"""The model's CPU per sample against a bare msgpack unpack, and its time for a viewer's queries."""

import subprocess
from collections import defaultdict

from bench.harness import PROGRAMS, Table, interleave, ratios

TEN_MINUTES = 36_000


def run(mode: str, frames: int, active: int, idle: int, zones: int) -> str:
    command = [str(PROGRAMS / "model_speed"), mode, *map(str, (frames, active, idle, zones))]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def intake(idle: int) -> float:
    floor_ns, model_ns = map(float, run("intake", TEN_MINUTES, 200, idle, 200).split())
    return model_ns / floor_ns


def queries(table: Table, title: str, frames: int, active: int, zones: int) -> None:
    times_ms: dict[str, list[float]] = defaultdict(list)
    for line in run("queries", frames, active, 0, zones).splitlines():
        name, time_ms = line.split("\t")
        times_ms[name].append(float(time_ms))
    for name, values in times_ms.items():
        table.row(f"{title}: {name}", values[1:], "ms", at_most=50)
        table.row("    the first time, with nothing carried over", values[:1], "ms")


def main() -> None:
    with Table("The model") as table:
        rounds = interleave(7, {"plain": lambda: intake(0), "idle": lambda: intake(100_000)})
        table.row("CPU per sample / bare msgpack unpack", rounds["plain"], at_most=3)
        table.row("the same beside 100,000 idle nodes", rounds["idle"], at_most=3)
        table.row("with idle nodes / without", ratios(rounds["idle"], rounds["plain"]), at_most=1.1)
        queries(table, "10 minutes of 200 paths", TEN_MINUTES, 200, 200)
        queries(table, "100,000 active paths", 240, 100_000, 2_000)


if __name__ == "__main__":
    main()
