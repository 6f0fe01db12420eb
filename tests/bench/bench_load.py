"""One collector under its stated load, and its memory over a long run."""

import os
import statistics
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

from bench.harness import PROGRAMS, Table
from support.collector import Collector
from support.peer import Connection
from support.programs import calls_by_name, environment, wait_for
from support.serving import peak_kib, scrape

# The smaller load leaves a collector some of two cores.
GAME_COUNTS = (128, 256)
VIEWERS, ZONES = 32, 200
FRAMES = 15 * 60
MEMORY_MIB = 64
SHORT_RUN_SESSIONS, SESSION_FRAMES = 10, 5000


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def full_load(table: Table, game_count: int) -> None:
    with Collector("--metrics", "127.0.0.1:0") as collector, ExitStack() as stack:
        env = environment(**collector.env)
        start = time.perf_counter()
        games = [
            stack.enter_context(subprocess.Popen([PROGRAMS / "paced_game", str(FRAMES)], env=env))
            for _ in range(game_count)
        ]
        pipe = subprocess.PIPE
        commands = [[str(PROGRAMS / "watcher"), str(game.pid)] for game in games[:VIEWERS]]
        viewers = [
            stack.enter_context(subprocess.Popen(command, env=env, stdin=pipe, stdout=pipe))
            for command in commands
        ]
        assert [game.wait() for game in games] == [0] * game_count
        share = cpu_seconds(collector.process.pid) / (time.perf_counter() - start)
        ended = time.perf_counter()
        wait_for(lambda: scrape(collector)["iprof_collector_live_sessions"] == 0, "the last data")
        lag_s = time.perf_counter() - ended
        waits_ms = [int(line) for viewer in viewers for line in viewer.communicate()[0].split()]

        expected = {f"zone {zone}": FRAMES for zone in range(ZONES)}
        kept = {process["pid"] for process in collector.json("--process", "all")["processes"]}
        reports = [collector.json("--process", game.pid) for game in games if game.pid in kept]
        calls = [calls_by_name(report) for report in reports]
        right = sum({name: each.get(name) for name in expected} == expected for each in calls)
        page = scrape(collector)
        table.row("programs with a wrong count", [game_count - right], "", at_most=0)
        table.row("frames lost", [page["iprof_collector_lost_frames_total"]], "", at_most=0)
        failed = sum(viewer.returncode != 0 for viewer in viewers)
        table.row("viewers that gave up", [failed], "", at_most=0)
        table.row("from the last exit until all data is in", [lag_s], "s")
        table.row("the collector's share of one core", [share])
        table.row("answers a second for each viewer", [len(waits_ms) / VIEWERS / (FRAMES / 60)], "")
        if failed == VIEWERS:
            return
        table.row("wait for an answer, median", [statistics.median(waits_ms)], "ms")
        table.row("wait for an answer, p99", [statistics.quantiles(waits_ms, n=100)[-1]], "ms")


def peak_kib_after(sessions: int) -> int:
    """Half of the frames are those of one long session, and half of short ones beside it."""

    def start(frames: int, session: int) -> tuple[Connection, subprocess.Popen[bytes]]:
        connection = Connection(collector.address)
        connection.socket.setblocking(True)
        command = [str(PROGRAMS / "long_run"), str(frames), str(session)]
        return connection, subprocess.Popen(command, stdout=connection.socket.fileno())

    def finish(connection: Connection, process: subprocess.Popen[bytes]) -> None:
        assert process.wait() == 0
        while connection.receive():
            pass
        connection.close()

    with Collector("--memory", MEMORY_MIB, "--metrics", "127.0.0.1:0") as collector:
        lasting = start(sessions * SESSION_FRAMES, 1)
        for session in range(sessions):
            finish(*start(SESSION_FRAMES, 2 + session))
        finish(*lasting)
        assert scrape(collector)["iprof_collector_frames_total"] == 2 * sessions * SESSION_FRAMES
        return int(peak_kib(collector.process))


def main() -> None:
    with Table(
        f"Programs at 60 frames a second with {ZONES} zones, and {VIEWERS} viewers"
    ) as table:
        for game_count in GAME_COUNTS:
            print(f"\n{game_count} programs")
            full_load(table, game_count)
        print(f"\nA full collector, with --memory {MEMORY_MIB}")
        short_kib = peak_kib_after(SHORT_RUN_SESSIONS)
        long_kib = peak_kib_after(10 * SHORT_RUN_SESSIONS)
        table.row(
            "peak resident size against the limit", [long_kib / 1024 / MEMORY_MIB], at_most=1.25
        )
        table.row("a run ten times as long", [long_kib / short_kib], at_most=1.1)


if __name__ == "__main__":
    main()
