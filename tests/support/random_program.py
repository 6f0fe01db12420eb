"""Writes a random script for tests/e2e/programs/puppet.c, and plays it to the reference."""

import itertools
import random
from dataclasses import dataclass, field

from support.reference import Reference, Stack

ZONES = 16
MOST_STACKS = 250
MOST_TOKENS = 1 << 16
SERIES_CHANNEL = "audio"


@dataclass(eq=False)
class Channel:
    number: int  # 0 for a thread's own
    stack: Stack
    tokens: list = field(default_factory=list)  # of the open calls; None where there is none
    spent: list = field(default_factory=list)  # the tokens of calls that have ended
    bound: bool = False


@dataclass(eq=False)
class Thread:
    number: int
    own: Channel
    current: Channel


class RandomProgram:
    def __init__(self, seed, rounds=200):
        self.random = random.Random(seed)
        self.reference = Reference()
        self.zone_count = self.random.choice([2, 5, ZONES])
        self.threads, self.channels = [], []
        self.numbers, self.tokens = itertools.count(1), itertools.cycle(range(MOST_TOKENS))
        self.series = None
        self.lines = [self.start_thread()]
        kinds = {self.solo: 8, self.together: 4, self.mark: 3, self.start_thread: 1}
        kinds.update({self.end_thread: 1, self.burst: 0.2})
        for kind in self.random.choices(list(kinds), list(kinds.values()), k=rounds):
            self.lines += [f"0 {self.tick()}", kind()]
        self.lines.append(f"0 {self.tick()}")
        self.reference.finish()

    def script(self):
        return "".join(f"{line}\n" for line in self.lines if line)

    def tick(self):
        """Steps are short enough that no automatic frame is cut before the first mark."""
        self.reference.advance(self.random.randint(1, 3000))
        return f"at {self.reference.now_ns}"

    def is_crowded(self):
        return len(self.reference.live) + len(self.reference.closed) >= MOST_STACKS

    def start_thread(self):
        if len(self.threads) >= 5 or self.is_crowded():
            return ""
        own = Channel(0, self.reference.open(self.random.choice(["main", "job", "io"])))
        self.threads.append(Thread(next(self.numbers), own, own))
        return f"{self.threads[-1].number} name {own.stack.name}"

    def end_thread(self):
        if len(self.threads) < 2:
            return ""
        thread = self.threads.pop(self.random.randrange(len(self.threads)))
        steps = self.bind(thread, thread.own)
        self.reference.close(thread.own.stack)
        return f"{thread.number} {steps} exit"

    def solo(self):
        thread = self.random.choice(self.threads)
        kinds = [lambda _: self.tick(), self.zone_step, self.scoped_call, self.channel_step]
        chosen = self.random.choices(kinds, [4, 6, 1, 2], k=self.random.randint(1, 20))
        return " ".join([str(thread.number), *(kind(thread) for kind in chosen)])

    def burst(self):
        """Enough events to fill a new ring, so that its owner has to fold it."""
        thread = self.random.choice(self.threads)
        steps = (self.zone_steps(thread, 8) + " " + self.tick() for _ in range(150))
        return " ".join([str(thread.number), *steps])

    def together(self):
        return " | ".join(f"{each.number} {self.zone_steps(each, 12)}" for each in self.threads)

    def mark(self):
        """The marking thread's own events fall on the right side, even at the same instant."""
        thread = self.random.choice(self.threads)
        steps = [self.zone_steps(thread, self.random.randint(0, 2))]
        for _ in range(self.random.choice([1, 1, 1, 2])):
            discard = self.random.random() < 0.2
            self.reference.frame(discard)
            steps.append("discard" if discard else "frame")
            steps.append("flush" if self.random.random() < 0.3 else "")
            steps.append(self.zone_steps(thread, self.random.randint(0, 2)))
        return " ".join([str(thread.number), *steps])

    def zone_steps(self, thread, count):
        return " ".join(self.zone_step(thread) for _ in range(count))

    def begin(self, channel, token):
        """Returns the zone's handle. Each name has two."""
        zone = self.random.randrange(self.zone_count)
        if channel.stack.zones and self.random.random() < 0.25:
            zone = int(channel.stack.zones[-1][1:])
        channel.stack.begin(f"z{zone}")
        channel.tokens.append(token)
        return zone + (ZONES if self.random.random() < 0.1 else 0)

    @staticmethod
    def unwind(channel, depth):
        channel.spent += [token for token in channel.tokens[depth:] if token is not None]
        del channel.tokens[depth:], channel.stack.zones[depth:]

    def zone_step(self, thread):
        channel = thread.current
        depth = len(channel.tokens)
        if self.random.random() < 0.02:
            return self.stray_end(channel)
        if self.random.randint(0, 10) >= depth:
            token = next(self.tokens)
            return f"begin {self.begin(channel, token)} {token}"
        outer = self.random.randrange(depth) if self.random.random() < 0.2 else depth - 1
        token = channel.tokens[outer]
        if token is None or self.random.random() < 0.4:
            self.unwind(channel, depth - 1)
            return "end"
        self.unwind(channel, outer)
        return f"leave {token}"

    def stray_end(self, channel):
        """Ending what is not open changes no figure."""
        if not channel.tokens:
            return "end"
        return f"leave {self.random.choice(channel.spent)}" if channel.spent else ""

    def scoped_call(self, thread):
        self.begin(thread.current, None)
        name = thread.current.stack.zones[-1]
        self.tick()
        self.unwind(thread.current, len(thread.current.tokens) - 1)
        return f"scoped {name} {self.reference.now_ns}"

    def bind(self, thread, channel):
        thread.current.stack.suspended, thread.current.bound = True, False
        channel.stack.suspended, channel.bound = False, True
        thread.current = channel
        return f"channel_bind {channel.number}"

    def open_channel(self):
        name = self.random.choice(["fiber", "job"]) if self.series else SERIES_CHANNEL
        channel = Channel(next(self.numbers), self.reference.open(name))
        self.series = self.series or channel
        self.channels.append(channel)
        return f"channel_open {channel.number} {name} {int(self.random.random() < 0.25)}"

    def channel_step(self, thread):
        free = [each for each in self.channels if not each.bound or each is thread.current]
        if not free or self.random.random() < 0.1:
            return self.open_channel() if len(self.channels) < 5 and not self.is_crowded() else ""
        channel = self.random.choice(free)
        kind = self.random.choices(["bind", "unbind", "begin", "end", "other"], [2, 2, 3, 3, 1])[0]
        if kind in ("bind", "unbind"):
            return self.bind(thread, channel if kind == "bind" else thread.own)
        if kind == "begin":
            return f"channel_begin {channel.number} {self.begin(channel, None)}"
        if kind == "end":
            if not channel.tokens:
                return ""
            self.unwind(channel, len(channel.tokens) - 1)
            return f"channel_end {channel.number}"
        if channel is self.series:
            self.reference.own_frame(channel.stack)
            return f"channel_frame {channel.number}"
        if channel is thread.current:
            self.bind(thread, thread.own)
        self.channels.remove(channel)
        self.reference.close(channel.stack)
        return f"channel_close {channel.number}"
