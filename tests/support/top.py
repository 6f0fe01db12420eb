"""iprof-top in a terminal, and a scripted game whose figures are known."""

import re

from support.peer import WAIT, Peer
from support.programs import TOP
from support.terminal import Terminal

USUAL_FRAME = {
    "main": 1,
    "main;physics": 1,
    "main;physics;collide": (3, 100),
    "main;render": 2,
    "main;render;load texture": 0.5,
    "main;render;sort": (0.25, 10),
    "main;vsync": 8.25,
    "worker": 12,
    "worker;job": (2.5, 2),
    "worker;job;collide": (1.5, 50),
}


def play(peer, frames, length=16, changes=None, **extras):
    for _ in range(frames):
        counters = {"entities": 100 + peer.numbers.get(0, 0)}
        paths = {**USUAL_FRAME, "worker": length - 4, **(changes or {})}
        recursions = {"main;render;sort": (9, 4)}
        peer.frame(length, paths, recursions=recursions, counters=counters, **extras)


def game(**identity):
    """120 frames of 16 ms, but for frame 70 (56 ms, load texture) and 100 (40 ms, physics)."""
    peer = Peer(**identity)
    peer.zone("vsync", flags=WAIT)
    play(peer, 29)
    play(peer, 1, messages=[("main", 1, "level loaded")])
    play(peer, 40)
    play(peer, 1, 56, {"main;render;load texture": 40.5}, messages=[("main", 10, "cache miss")])
    spans = [
        ("main;physics", 0, 4),
        ("main;physics;collide", 1, 3),
        ("main;render", 4, 42.75),
        ("main;render;load texture", 5, 40.5),
        ("main;vsync", 47, 8.25),
        ("worker;job", 0, 4),
    ]
    peer.timeline(spans, notes=[("main;render;load texture", 6, "rock.png")])
    play(peer, 29)
    play(peer, 1, 40, {"main;physics": 25})
    play(peer, 19)
    peer.heartbeat()
    return peer


def selected(screen):
    """From the selection marker to the end of its line."""
    return next((line[line.index("▶") + 1 :] for line in screen.splitlines() if "▶" in line), "")


def on(name):
    """A condition for Terminal.wait_for: the cursor is on this name."""
    return lambda screen: selected(screen).lstrip(" ●◐○◆▸▾").startswith(name)


def without(text):
    return lambda screen: text not in screen


def row(name, *figures):
    """A condition: some line has this name, and then these figures with only bars between."""
    pattern = "[ ▏▎▍▌▋▊▉█]+".join(map(re.escape, (name, *map(str, figures))))
    return lambda screen: re.search(pattern + r"(\s|$)", screen)


def in_order(*texts):
    return lambda screen: re.search(".*".join(map(re.escape, texts)), screen, re.DOTALL)


class Viewer(Terminal):
    """Starts iprof-top at once. `variables` are words such as "TERM=xterm"."""

    def __init__(self, *arguments, size=(120, 40), cwd=".", variables=()):
        super().__init__(*size, cwd=cwd, env={"TZ": "UTC"})
        self.start("env", *variables, TOP, *arguments)

    def press(self, keys, *wanted):
        """Presses the keys that `keys` names between spaces, and waits as wait_for does."""
        self.keys("--", *keys.split())
        return self.wait_for(*wanted)

    def answer(self, key, text, *wanted):
        """Opens a prompt, and answers it."""
        self.type(f"{key}{text}\r")
        return self.wait_for(*wanted)

    def place_of(self, text):
        """The column and line, from 1, of the first `text` on the screen."""
        lines = enumerate(self.wait_for(text).splitlines(), 1)
        return next((line.index(text) + 1, number) for number, line in lines if text in line)

    def mouse(self, action, column, line):
        button = {"click": 0, "hover": 35, "wheel up": 64, "wheel down": 65}[action]
        self.type(f"\x1b[<{button};{column};{line}M")

    def modes(self):
        """Whether the alternate screen and mouse reports are on, and the cursor shows."""
        flags = "#{alternate_on} #{mouse_all_flag} #{cursor_flag}"
        return tuple(flag == "1" for flag in self.describe(flags).split())

    def exit_status(self):
        self.wait_for_shell()
        self.type("echo status=$?.\r")
        status = re.compile(r"status=(\d+)\.")
        return int(status.search(self.wait_for(status.search))[1])
