"""A program's frame time while its collector is in trouble, and its memory over a long run."""

import itertools
import random
import signal
import statistics
import subprocess
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import NamedTuple

from bench.harness import PROGRAMS, Table, ratios
from support.collector import Collector, ReservedPort
from support.programs import environment
from support.proxy import Proxy

ROUNDS, FRAMES = 5, 1000
# Enough to fill the backlog of a client that has no collector.
SHORT_RUN_FRAMES = 5000  # enough to fill the backlog

Trouble = Callable[[], AbstractContextManager[None]]


class Run(NamedTuple):
    peak_kib: int
    median_ns: float
    p99_ns: float


def play(address: str, frames: int, trouble: Trouble = nullcontext) -> Run:
    """The trouble lasts from the first timed frame to the last."""
    command = [str(PROGRAMS / "steady_game"), str(frames)]
    env, pipe = environment(IPROF_ADDR=address), subprocess.PIPE
    with subprocess.Popen(command, env=env, stdin=pipe, stdout=pipe, text=True) as game:
        assert game.stdin and game.stdout and game.stdout.readline() == "ready\n"
        with trouble():
            print(file=game.stdin, flush=True)
            peak_kib, *lengths_ns = map(int, iter(game.stdout.readline, "done\n"))
        game.kill()
    p99_ns = statistics.quantiles(lengths_ns, n=100)[-1]
    return Run(peak_kib, statistics.median(lengths_ns), p99_ns)


def healthy(frames: int) -> Run:
    with Collector() as collector:
        return play(collector.address, frames)


def absent(frames: int) -> Run:
    with ReservedPort() as port:
        return play(port.address, frames)


def stopped(frames: int) -> Run:
    @contextmanager
    def trouble() -> Iterator[None]:
        collector.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            collector.process.send_signal(signal.SIGCONT)

    with Collector() as collector:
        return play(collector.address, frames, trouble)


def restarted(frames: int) -> Run:
    def keep_killing() -> None:
        while not over.is_set():
            with Collector(listen=port.address) as collector:
                over.wait(0.4)
                collector.process.kill()
                collector.process.wait()

    over = threading.Event()
    with ReservedPort() as port:
        killer = threading.Thread(target=keep_killing)
        killer.start()
        try:
            return play(port.address, frames)
        finally:
            over.set()
            killer.join()


def throttled(frames: int) -> Run:
    with Collector() as collector, Proxy(collector.address, bytes_per_s=200_000) as proxy:
        return play(proxy.address, frames)


def cut(frames: int) -> Run:
    chance = random.Random(1)
    cuts = (chance.randrange(1, 300_000) for _ in itertools.count())
    with Collector() as collector, Proxy(collector.address, cuts) as proxy:
        return play(proxy.address, frames)


FAULTS = {
    "absent": absent,
    "stopped": stopped,
    "killed and restarted": restarted,
    "throttled": throttled,
    "cut at random bytes": cut,
}


def frame_times(table: Table) -> None:
    rounds = [
        {name: case(FRAMES) for name, case in {"healthy": healthy, **FAULTS}.items()}
        for _ in range(ROUNDS)
    ]
    for name in FAULTS:
        for label, field, target in (("median", "median_ns", 1.05), ("p99", "p99_ns", 1.25)):
            values, floors = ([getattr(r[n], field) for r in rounds] for n in (name, "healthy"))
            table.row(f"collector {name}: {label}", ratios(values, floors), at_most=target)


def memory(table: Table) -> None:
    for name, case in (("healthy", healthy), ("absent", absent)):
        short_kib, long_kib = (case(SHORT_RUN_FRAMES * n).peak_kib for n in (1, 10))
        table.row(f"collector {name}: peak resident size", [long_kib / 1024], "MiB")
        table.row("    against a run a tenth as long", [long_kib / short_kib], at_most=1.1)


def main() -> None:
    with Table("A program's frame time, against that with a healthy collector") as table:
        frame_times(table)
        print("\nIts memory")
        memory(table)


if __name__ == "__main__":
    main()
