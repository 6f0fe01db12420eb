"""Reporting on a long recording, against a bare msgpack unpack of it. Needs 6 GB of disk."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench.harness import PROGRAMS, Table, interleave, ratios
from support.programs import BUILD, REPORT, calls_by_name, environment

HOUR_FRAMES = 60 * 60 * 60
ROUNDS = 3


def record(path: Path, frames: int) -> None:
    with path.open("wb") as file:
        subprocess.run([PROGRAMS / "long_run", str(frames), "1"], stdout=file, check=True)
        os.fsync(file.fileno())


def measure(*command: str | Path) -> tuple[float, int, bytes]:
    """Seconds, peak KiB and output."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment()) as process:
        assert process.stdout
        output = process.stdout.read()
        _, process.returncode, usage = os.wait4(process.pid, 0)
    assert process.returncode == 0
    return time.perf_counter() - start, usage.ru_maxrss, output


def unpack(path: Path, frames: int) -> float:
    seconds, _, output = measure(PROGRAMS / "unpack_recording", path)
    assert int(output) > frames
    return seconds


def report(path: Path, frames: int, peaks_kib: list[int]) -> float:
    seconds, peak_kib, output = measure(REPORT, "--format", "json", path)
    assert calls_by_name(json.loads(output)) == {
        f"zone {zone}": frames * (1 + zone % 4) for zone in range(1, 201)
    }
    peaks_kib.append(peak_kib)
    return seconds


def main(frames: int) -> None:
    title = f"A recording of {frames / HOUR_FRAMES:g} h at 60 frames a second, 200 active nodes"
    with Table(title) as table, tempfile.TemporaryDirectory(dir=BUILD) as folder:
        path = Path(folder) / "run.iprof"
        record(path, frames)
        peaks_kib: list[int] = []
        cases = {
            "unpack": lambda: unpack(path, frames),
            "report": lambda: report(path, frames, peaks_kib),
        }
        times = interleave(ROUNDS, cases)
        table.row("its size", [path.stat().st_size / 2**20], "MiB")
        table.row("iprof-report", times["report"], "s")
        table.row(
            "against a bare msgpack unpack", ratios(times["report"], times["unpack"]), at_most=3
        )
        table.row("peak memory", [kib / 1024 for kib in peaks_kib], "MiB")
        table.row("one early frame", [measure(REPORT, "--frame", "50", path)[0]], "s")

        record(path, 10 * frames)
        long_peaks_kib: list[int] = []
        growth = report(path, 10 * frames, long_peaks_kib) / statistics.median(times["report"])
        table.row("ten times as long: time for each frame", [growth / 10], at_most=1.25)
        table.row(
            "ten times as long: peak memory", [long_peaks_kib[0] / max(peaks_kib)], at_most=1.1
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else HOUR_FRAMES)
