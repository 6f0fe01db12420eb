"""What the figures mean, worked out the slow way: each instant is charged to every open stack."""

from collections import Counter


class Stack:
    def __init__(self, name):
        self.name = name
        self.zones = []
        self.suspended = False
        self.own_frames = None
        self.pending = Counter()

    def path(self):
        """A zone that calls itself stays in one node."""
        pairs = zip([None, *self.zones], self.zones)
        return ";".join([self.name, *(zone for caller, zone in pairs if zone != caller)])

    def begin(self, zone):
        self.zones.append(zone)
        self.pending[zone, "calls"] += 1

    def earn(self, ns):
        if self.suspended or not self.zones:
            return
        self.pending[self.path(), "path"] += ns
        for zone in set(self.zones):
            self.pending[zone, "hier"] += ns
        self.pending[self.zones[-1], "self"] += ns

    def take(self):
        taken, self.pending = self.pending, Counter()
        return taken


class Reference:
    """Figures are Counters of (zone, "self" | "hier" | "calls") and (path, "path")."""

    def __init__(self):
        self.now_ns = 0
        self.frame_start_ns = 0
        self.live, self.closed = [], []
        self.frames = []  # of (length in ns, figures)
        self.totals = Counter()

    def open(self, name):
        self.live.append(Stack(name))
        return self.live[-1]

    def close(self, stack):
        self.live.remove(stack)
        self.closed.append(stack)

    def advance(self, ns):
        self.now_ns += ns
        for stack in self.live:
            stack.earn(ns)

    def frame(self, discard=False):
        figures = Counter()
        for stack in self.live + self.closed:
            if stack.own_frames is None:
                figures += stack.take()
        if not discard:
            self.frames.append((self.now_ns - self.frame_start_ns, figures))
            self.totals += figures
        self.frame_start_ns = self.now_ns

    def own_frame(self, stack):
        stack.own_frames = [*(stack.own_frames or []), stack.take()]
        self.totals += stack.own_frames[-1]

    def finish(self):
        """The time after the last mark counts in the totals only."""
        for stack in self.live + self.closed:
            self.totals += stack.take()
