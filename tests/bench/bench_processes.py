"""Reporting on very many short processes: exact totals, flat memory and linear time."""

import json
import tempfile
from pathlib import Path

from bench.bench_recording import measure
from bench.harness import Table, interleave, ratios
from support import recordings
from support.programs import BUILD, REPORT, calls_by_name

FEW, MANY = 20_000, 100_000


def report(path: Path, processes: int) -> tuple[float, int]:
    """Seconds for each process, and peak KiB."""
    seconds, peak_kib, output = measure(REPORT, "--format", "json", path)
    result = json.loads(output)
    assert result["complete"] and calls_by_name(result) == {"work": 2 * processes}
    return seconds / processes, peak_kib


def main() -> None:
    title = f"A recording of {MANY:,} processes, against one of {FEW:,}"
    with Table(title) as table, tempfile.TemporaryDirectory(dir=BUILD) as folder:
        few = recordings.many(Path(folder) / "few.iprof", FEW)
        many = recordings.many(Path(folder) / "many.iprof", MANY)
        runs = interleave(3, {"few": lambda: report(few, FEW), "many": lambda: report(many, MANY)})
        few_s, few_kib = zip(*runs["few"], strict=True)
        many_s, many_kib = zip(*runs["many"], strict=True)
        table.row("iprof-report", [seconds * MANY for seconds in many_s], "s")
        table.row("its peak memory", [kib / 1024 for kib in many_kib], "MiB")
        table.row("time for each process", ratios(many_s, few_s), at_most=1.25)
        table.row("peak memory", ratios(many_kib, few_kib), at_most=1.25)


if __name__ == "__main__":
    main()
