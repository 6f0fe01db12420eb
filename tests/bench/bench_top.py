"""iprof-top: the time from a key to its redraw, its cost when idle, and its terminal output."""

# mypy: allow-untyped-calls

import fcntl
import os
import random
import select
import struct
import subprocess
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.harness import Table
from support.collector import Collector
from support.peer import Peer
from support.programs import TOP, environment

COLUMNS, LINES = 120, 40
FRAME_MS = 1000 / 60
VIEWS = ("Zones", "Call graph", "Tree", "Flame", "Heat", "Timeline", "Counters", "Processes")


class Screen:
    """The other end of the viewer's terminal."""

    def __init__(self, fd: int, pid: int) -> None:
        self.fd, self.pid = fd, pid

    def read_for(self, seconds: float) -> int:
        size, end = 0, time.monotonic() + seconds
        while select.select([self.fd], [], [], max(end - time.monotonic(), 0))[0]:
            size += len(os.read(self.fd, 1 << 16))
        return size

    def ms_until(self, keys: bytes, wanted: bytes) -> float:
        """Times the keys until text that only their answer holds is drawn."""
        start, seen = time.monotonic(), b""
        os.write(self.fd, keys)
        while wanted not in seen:
            if not select.select([self.fd], [], [], 30)[0]:
                raise TimeoutError(f"{keys!r} did not draw {wanted!r}")
            seen += os.read(self.fd, 1 << 16)
        return (time.monotonic() - start) * 1000

    def cpu_seconds(self) -> float:
        tasks = Path(f"/proc/{self.pid}/task").glob("*/schedstat")
        return sum(int(task.read_text().split()[0]) for task in tasks) / 1e9


@contextmanager
def viewer(address: str) -> Iterator[Screen]:
    ours, theirs = os.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", LINES, COLUMNS, 0, 0))
    command, env = [TOP, "--connect", address], environment(TERM="xterm-256color")
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, env=env) as process:
        os.close(theirs)
        try:
            screen = Screen(ours, process.pid)
            screen.ms_until(b"", b"HISTORY")
            yield screen
        finally:
            os.close(ours)
            process.terminate()


def many_paths() -> Peer:
    """100,000 call paths of 2,110 zones. All run in the first 4 frames, and 2,000 in the rest."""
    peer = Peer()
    paths = [
        f"main;system{i % 10};stage{i // 10 % 100};leaf{i // 1000 * 20 + i % 20}"
        for i in range(100_000)
    ]
    for frame in range(600):
        active = paths if frame < 4 else random.sample(paths, 2000)
        peer.frame(FRAME_MS, {path: random.uniform(0.001, 0.01) for path in active})
    peer.heartbeat()
    return peer


def measure_keys(table: Table) -> None:
    # A view is drawn only from its own answer, and each text is new on the screen.
    steps = (
        ("Call graph", b"2", b"called"),
        ("Tree", b"3", b"PATH"),
        ("Flame", b"4", b"main"),
        ("Heat", b"5", b"each"),
        ("Zones", b"1", b"HISTORY"),
        ("pause on a frame", b" ", b"USUAL"),
        ("back to live", b" ", b"smoothed"),
        ("whole run", b"a", b"Whole"),
        ("per frame", b"a", b"smoothed"),
    )
    times: dict[str, list[float]] = {name: [] for name, _, _ in steps}
    with Collector() as collector:
        peer = many_paths().send(collector.address)
        with viewer(collector.address) as screen:
            for _ in range(9):
                for name, keys, wanted in steps:
                    screen.read_for(0.1)
                    times[name].append(screen.ms_until(keys, wanted))
        peer.close()
    for name, values in times.items():
        table.row(f"key to redraw, 100,000 call paths: {name}", values, "ms", at_most=50)


def noisy_frame(peer: Peer) -> None:
    """200 nodes whose times all change, so that no cell of the screen holds still."""
    paths = {f"main;system{i % 10};zone{i}": random.uniform(0, 0.16) for i in range(200)}
    counters = {f"counter{i}": random.random() for i in range(8)}
    peer.frame(FRAME_MS * random.uniform(0.8, 1.2), paths, counters=counters)


def output_rate(peer: Peer, screen: Screen, frames: int) -> float:
    size, start = 0, time.monotonic()
    for frame in range(frames):
        noisy_frame(peer)
        peer.send()
        size += screen.read_for(start + (frame + 1) / 60 - time.monotonic())
    return size / 1000 / (time.monotonic() - start)


def idle_percent(screen: Screen) -> float:
    before, start = screen.cpu_seconds(), time.monotonic()
    screen.read_for(1)
    return (screen.cpu_seconds() - before) / (time.monotonic() - start) * 100


def measure_output_and_idling(table: Table) -> None:
    peer = Peer()
    for _ in range(1000):
        noisy_frame(peer)
    with Collector() as collector:
        peer.send(collector.address)
        with viewer(collector.address) as screen:
            for number, name in enumerate(VIEWS, 1):
                os.write(screen.fd, str(number).encode())
                screen.read_for(0.2)
                rate = output_rate(peer, screen, 180)
                table.row(f"terminal output, live at 120x40: {name}", [rate], "KB/s", at_most=50)
            screen.ms_until(b"1", b"HISTORY")
            screen.read_for(1)
            idle = [idle_percent(screen) for _ in range(5)]
            table.row("idle viewer, of one core", idle, "%", at_most=1)
        peer.close()


def main() -> None:
    random.seed(1)
    with Table("iprof-top") as table:
        measure_keys(table)
        measure_output_and_idling(table)


if __name__ == "__main__":
    main()
