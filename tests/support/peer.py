"""A client written from docs/protocol.md alone, which sends fixed figures."""

import random
import socket
import struct

import msgpack

from support.programs import DEADLINE_S

MAGIC = b"\x89iprof\r\n"
HELLO, WELCOME, REFUSAL, SYNC = 1, 2, 3, 4
REQUEST, REPLY = 6, 7
RUNNING_FRAME = 9
ZONE, CHANNEL, NODES, COUNTER, FRAME, SNAPSHOT, TIMELINE, HEARTBEAT, GOODBYE = range(10, 19)
CALL_LENGTHS = 25
QUERY, ANSWER = 32, 33
NAMED, FUNCTION, OWN_COST, OVERFLOW = range(4)
WAIT, GPU, COMPILED = 1, 2, 4
MORE, AUTOMATIC, UNFINISHED, LATE, CUT, CAPTURED = (1 << bit for bit in range(6))
BLOCKED, PREEMPTED, FAULTS = 4, 5, 6
MS = 1_000_000
STARTED_UNIX_NS = 1_798_191_000 * 10**9  # 2026-12-25T09:30:00Z
MAX_SAMPLES = 8192


def message(*fields):
    body = msgpack.packb(list(fields), unicode_errors="surrogateescape")
    return struct.pack(">I", len(body)) + body


def ns(ms):
    return round(ms * MS)


class Connection:
    def __init__(self, address):
        host, port = address.rsplit(":", 1)
        self.socket = socket.create_connection((host.strip("[]"), int(port)), DEADLINE_S)
        self._input = self.socket.makefile("rb")
        self._greeted = False

    def send(self, data):
        self.socket.sendall(data)

    def receive(self):
        """The collector's next message, or None once it has closed the connection."""
        try:
            if not self._greeted:
                self._greeted = True
                assert self._input.read(len(MAGIC)) in (MAGIC, b"")
            header = self._input.read(4)
        except ConnectionResetError:
            return None
        return msgpack.unpackb(self._input.read(struct.unpack(">I", header)[0])) if header else None

    def close(self):
        self._input.close()
        self.socket.close()


class Peer:
    """
    A scripted program. `data` is its stream so far, which is also a recording.

    A path is "channel;outer;inner" or a tuple of names, and is defined at its first use. A channel
    alone is its time outside any zone. Times are in ms.
    """

    def __init__(
        self,
        name="game",
        pid=4182,
        command=None,
        token="",
        version=1,
        session=None,
        parent=0,
        started_ns=STARTED_UNIX_NS,
    ):
        self.session = session or random.getrandbits(63) + 1
        command = f"./{name} --level 3" if command is None else command
        greeting = (version, 1, token, self.session, parent, "desk", pid, command, started_ns, name)
        self.data = bytearray(MAGIC + message(HELLO, *greeting))
        self.zones, self.channels, self.nodes, self.counters = {}, {}, {}, {}
        self.sequence, self.numbers, self.now_ns = 0, {}, {}
        self.connection, self._sent = None, 0
        self.stretches = 0

    def add(self, *fields):
        self.data += message(*fields)

    def zone(self, key, name=None, kind=None, flags=0, signature="", file="sim.c", color=0):
        """Defines a zone before its first use, where the defaults will not do."""
        if key not in self.zones:
            number = self.zones[key] = len(self.zones) + 1
            if kind is None:
                kind = {"(iprof)": OWN_COST, "(overflow)": OVERFLOW}.get(key, NAMED)
            self.add(ZONE, number, kind, flags, name or key, signature, file, 40 + number, color)
        return self.zones[key]

    def channel(self, key, name=None, flags=1, thread=None, measured=()):
        if key not in self.channels:
            number = self.channels[key] = len(self.channels) + 1
            declared = [sum(1 << measure for measure in measured)] if measured else []
            self.add(CHANNEL, number, flags, name or key, thread or 5000 + number, 0, *declared)
        return self.channels[key]

    def node(self, path):
        path = tuple(path.split(";")) if isinstance(path, str) else path
        if path not in self.nodes:
            root = len(path) == 1
            pair = (
                [0, self.channel(path[0])] if root else [self.node(path[:-1]), self.zone(path[-1])]
            )
            self.nodes[path] = len(self.nodes) + 1
            self.add(NODES, self.nodes[path], pair)
        return self.nodes[path]

    def counter(self, name):
        if name not in self.counters:
            self.counters[name] = len(self.counters) + 1
            self.add(COUNTER, self.counters[name], name)
        return self.counters[name]

    def frame(
        self,
        length,
        paths,
        flags=0,
        series=None,
        recursions=(),
        counters=(),
        messages=(),
        further=(),
    ):
        """
        `paths` maps a path to its self time, or to (self, calls) or (self, calls, longest).
        `recursions` maps one to (calls, deepest), `counters` a name to a value, and `messages` are
        (channel, offset, text). `further` are (path, measure, value), with times in ns.
        """
        samples = []
        for path, figures in paths.items():
            self_ms, calls, *longest = figures if isinstance(figures, tuple) else (figures, 1)
            calls = calls if ";" in path or (isinstance(path, tuple) and path[1:]) else 0
            longest_ms = longest[0] if longest else self_ms / calls if calls else 0
            samples.append((self.node(path), ns(self_ms), calls, ns(longest_ms)))
        repeats = [n for path, pair in dict(recursions).items() for n in (self.node(path), *pair)]
        values = [[self.counter(name), v, v, v] for name, v in dict(counters).items()]
        remarks = [[self.channel(channel), ns(at), text] for channel, at, text in messages]
        sparse = [n for path, *pair in further for n in (self.node(path), *pair)]
        series = self.channel(series) if series else 0
        number, start_ns = self.numbers.get(series, 0), self.now_ns.get(series, 0)
        self.sequence += 1
        head = (self.sequence, series, number, start_ns, ns(length))
        while len(samples) > MAX_SAMPLES:
            self.add(FRAME, flags | MORE, *head, [self._flat(samples[:MAX_SAMPLES])])
            samples = samples[MAX_SAMPLES:]
        self.add(FRAME, flags, *head, [self._flat(samples), repeats, values, sparse], remarks)
        self.numbers[series], self.now_ns[series] = number + 1, start_ns + ns(length)

    def running_frame(self, length, paths):
        """Of paths that have been in a frame before."""
        start, before = len(self.data), (self.sequence, dict(self.numbers), dict(self.now_ns))
        self.frame(length, paths, AUTOMATIC | UNFINISHED)
        self.data[start:] = message(RUNNING_FRAME, bytes(self.data[start:]))
        self.sequence, self.numbers, self.now_ns = before

    @staticmethod
    def _flat(samples):
        flat, previous = [], 0
        for node, *figures in samples:
            flat += [node - previous, *figures]
            previous = node
        return flat

    def timeline(self, spans, notes=(), flags=0):
        """For the last frame: (path, offset, length) spans and (path, offset, text) notes."""
        flat, remarks = [], []
        for path, offset, length in spans:
            channel, *zones = path.split(";")
            flat += [self.channel(channel), self.zone(zones[-1]), len(zones) - 1]
            flat += [ns(offset), ns(length)]
        for path, offset, text in notes:
            channel, *zones = path.split(";")
            remarks.append([self.channel(channel), ns(offset), text, len(zones) - 1])
        self.add(TIMELINE, flags, 0, self.numbers[0] - 1, flat, remarks)

    def heartbeat(self, stalled=0, problems=(), open_zones=(), clock="exact", zone_cost_ns=25):
        """`problems` are (kind, count, explanation); `open_zones` are (path, open for)."""
        marked_ns = self.now_ns.get(0, 0)
        now_ns = marked_ns + ns(stalled)
        flat = [n for path, age in open_zones for n in (self.node(path), now_ns - ns(age))]
        clock_fields = (clock, 2 * 10**9, False, zone_cost_ns)
        self.add(HEARTBEAT, now_ns, marked_ns, *clock_fields, list(problems), flat)

    def call_lengths(self, zone, calls_by_ms, is_sampled=False):
        """The next stretch of a zone's calls."""
        bins, before = [], 0
        for ms, calls in calls_by_ms.items():
            shift = max(ns(ms).bit_length() - 6, 0)
            bins += [32 * shift + (ns(ms) >> shift) - before, calls]
            before += bins[-2]
        self.stretches += 1
        self.add(CALL_LENGTHS, 2 * is_sampled, self.stretches, 0, 0, [[self.zone(zone), bins]])

    def goodbye(self):
        self.add(GOODBYE, self.now_ns.get(0, 0))

    def send(self, address=None):
        """Sends what is new, on a new connection if given one, and waits until it is taken in."""
        if address:
            self.connection, self._sent = Connection(address), 0
        self.connection.send(bytes(self.data[self._sent :]) + message(SYNC, len(self.data)))
        self._sent = len(self.data)
        while (reply := self.connection.receive()) not in (None, [SYNC, self._sent]):
            assert reply[0] != REFUSAL, reply
        return self

    def close(self):
        self.connection.close()
