"""Recordings with fixed figures, for the tests of reports."""

from support.peer import AUTOMATIC, MAGIC, WAIT, Peer

AWKWARD_NAMES = ['a,"b"', "=SUM(1)", "x;y", "two\nlines", "\x1b[2J\x9b", "物理", "apple 3", "<b>&"]


def saved(peer, path):
    peer.goodbye()
    path.write_bytes(peer.data)
    return path


def game(path, physics=1, extra=None, frames=10, hitch=True, name="game"):
    """
    Start-up, then `frames` frames of 16 ms. The eighth is a hitch of 40 ms, which "load" causes.
    `physics` is that zone's self time in each, and `extra` adds paths to each.
    """
    peer = Peer(name)
    peer.zone("vsync", flags=WAIT)
    peer.frame(100, {"main": 10, "main;init": 90}, messages=[("main", 95, "ready")])
    for number in range(1, frames + 1):
        slow = hitch and number == 8
        paths = {
            "main;physics": (physics, 1, physics + 3),
            "main;physics;solve": (3, 4, 1),
            "main;load": 24.5 if slow else 0.5,
            "main;vsync": 8,
            "worker;solve": (2, 2),
            **(extra or {}),
        }
        length = 40 if slow else 16
        for channel in ("main", "worker"):
            times = [t for p, t in paths.items() if p.startswith(channel)]
            paths[channel] = length - sum(t[0] if isinstance(t, tuple) else t for t in times)
        peer.frame(length, paths, counters={"entities": 100 - number})
    peer.heartbeat(problems=[("unmatched_end", 2, "a zone was ended that was not open")])
    return saved(peer, path)


def batch(path, solve):
    """A program that marks no frames."""
    peer = Peer("batch")
    for _ in range(3):
        peer.frame(100, {"main": 100 - solve, "main;solve": solve}, flags=AUTOMATIC)
    return saved(peer, path)


def awkward(path):
    """Each of AWKWARD_NAMES takes 1 ms more than the one before it, from 1 ms."""
    peer = Peer("od\x1bd", command='=odd "a,b"')
    paths = {("ma;in", name): 1 + index for index, name in enumerate(AWKWARD_NAMES)}
    peer.frame(50, paths, counters={"c\x1b": 0.5}, messages=[("ma;in", 1, "\x1b]0;title\x07")])
    peer.timeline([])
    return saved(peer, path)


def many(path, processes):
    """Processes with two names, each of which calls "work" twice."""
    with path.open("wb") as file:
        for number in range(processes):
            peer = Peer(("cc", "ld")[number % 2], pid=number + 1)
            peer.frame(2, {"main": 1, "main;work": (1, 2)})
            peer.goodbye()
            file.write(peer.data[len(MAGIC) if number else 0 :])
    return path
