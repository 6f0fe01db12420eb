"""iprof beside conda-forge's shared build of Tracy's client, which is slower than one compiled in.

`make bench-peers` runs it in a network namespace of its own.
"""

import os
import re
import socket
import struct
import tempfile
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bench.harness import Table, interleave, ratios
from bench.zone_cost import FLAT_FRAMES, IPROF_FLAGS, IPROF_INCLUDE, PACED_FRAMES
from bench.zone_cost import Result, build, column, measure, seconds
from support.collector import Collector, ReservedPort
from support.programs import CXX, wait_for

PEERS = Path(os.environ["PEERS"])
TRACY_DEFINES = ["-DTRACY_ENABLE", "-DTRACY_IMPORTS", f"-I{PEERS}/include/tracy"]
TRACY_FLAGS = [*TRACY_DEFINES, f"-L{PEERS}/lib", f"-Wl,-rpath,{PEERS}/lib", "-lTracyClient"]
TRACY_ENV = {"TRACY_ONLY_LOCALHOST": 1, "TRACY_ONLY_IPV4": 1, "TRACY_NO_SYS_TRACE": 1}
TRACY_WELCOME = b"\x01"


class TracyReader(threading.Thread):
    """Attaches and discards the data. Its own CPU is not counted against Tracy."""

    def __init__(self, port: int) -> None:
        super().__init__(daemon=True)
        self.port, self.socket, self.received = port, socket.socket(), 0
        header = (PEERS / "include/tracy/common/TracyProtocol.hpp").read_text()
        self.version = int(re.findall(r"ProtocolVersion = (\d+)", header)[0])

    def run(self) -> None:
        wait_for(lambda: self.socket.connect_ex(("127.0.0.1", self.port)) == 0, "Tracy")
        self.socket.sendall(b"TracyPrf" + struct.pack("<I", self.version))
        assert self.socket.recv(1) == TRACY_WELCOME
        space = bytearray(1 << 20)
        while size := self.socket.recv_into(space):
            self.received += size

    def detach(self) -> None:
        assert self.received > 100_000, "Tracy was not attached"
        self.socket.shutdown(socket.SHUT_RD)
        self.join()
        self.socket.close()


def measure_tracy(program: Path, *arguments: object) -> Result:
    with ReservedPort() as reserved:
        port = int(reserved.address.rsplit(":")[1])
    reader = TracyReader(port)
    reader.start()
    env = {**TRACY_ENV, "TRACY_PORT": port}
    return measure(program, *arguments, env=env, on_result=reader.detach)


def compare(table: Table, what: str, cases: dict[str, Callable[[], Result]], rounds: int) -> None:
    results = interleave(rounds, cases)
    for name, rows in results.items():
        table.row(f"{what}: {name}", column(rows, "zone"))
        table.row("  all CPU", column(rows, "all"))
        table.row("  peak memory", [kib / 1024 for kib in column(rows, "peak_kib")], "MiB")
    for name, rows in results.items():
        if name != "Tracy":
            ours = ratios(column(rows, "zone"), column(results["Tracy"], "zone"))
            table.row(f"{what}: {name} to Tracy", ours, at_most=1)


def zone_rows(table: Table, collector: Collector, folder: Path, language: str) -> None:
    tracy = build(folder / "tracy", language, TRACY_FLAGS)
    ours = {name: build(folder / name, language, flags) for name, flags in IPROF_FLAGS.items()}
    attached = partial(measure, env=collector.env, receiver=collector.process.pid)
    for what, arguments, rounds in (
        ("5,000 a frame", ("paced", "mixed", PACED_FRAMES, 1), 5),
        ("flat out", ("flat", "mixed", FLAT_FRAMES, 1), 1),
    ):
        cases: dict[str, Callable[[], Result]] = {
            f"iprof {name}": partial(attached, path, *arguments) for name, path in ours.items()
        }
        cases["Tracy"] = partial(measure_tracy, tracy, *arguments)
        compare(table, f"{language}, {what}", cases, rounds)


def header_row(table: Table, folder: Path) -> None:
    cases = {}
    for name, line in (
        ("nothing", ""),
        ("iprof", "#include <iprof/iprof.h>"),
        ("tracy", "#include <tracy/Tracy.hpp>"),
    ):
        source = folder / f"{name}.cpp"
        source.write_text(line + "\n")
        cases[name] = partial(seconds, CXX, "-fsyntax-only", IPROF_INCLUDE, *TRACY_DEFINES, source)
    times = interleave(15, cases)
    table.row(
        "compiling iprof.h, to Tracy.hpp", ratios(times["iprof"], times["tracy"]), at_most=0.1
    )
    table.row("compiling an empty file, to Tracy.hpp", ratios(times["nothing"], times["tracy"]))


def main() -> None:
    routes = Path("/proc/net/route").read_text().splitlines()[1:]
    assert not routes, "run it with make bench-peers, which leaves Tracy only loopback"
    with Table("Beside Tracy: ratios to two clock reads") as table, Collector() as collector:
        with tempfile.TemporaryDirectory() as name:
            for language in ("C++", "C"):
                zone_rows(table, collector, Path(name), language)
            header_row(table, Path(name))


main()
