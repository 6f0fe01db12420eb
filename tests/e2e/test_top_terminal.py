"""iprof-top fits the terminal that it is given, and leaves it as it was."""

import os
import random
import re
import signal
import time
import unicodedata
from contextlib import closing
from pathlib import Path

import pytest

from support.collector import Collector, ReservedPort
from support.peer import Peer
from support.programs import TOP, run, wait_for
from support.top import Viewer, game, on, play, row, without

TAKEN, GIVEN_BACK = (True, True, False), (False, False, True)
SIGN_OF_VIEW = (
    "HEAT",
    "called by",
    "CALL PATH",
    "hier ",
    "in each",
    "CHANNEL",
    "Messages",
    "STATE",
    "THREAD",
)


@pytest.fixture
def peer(collector):
    return game().send(collector.address)


def pid_of(top):
    shell = top.describe("#{pane_pid}")
    while Path(f"/proc/{shell}/comm").read_text().strip() != "iprof-top":
        shell = Path(f"/proc/{shell}/task/{shell}/children").read_text().split()[0]
    return int(shell)


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


def every_view(top, *wanted):
    for number, sign in enumerate(SIGN_OF_VIEW, 1):
        top.press(str(number), sign, *wanted)


def test_it_resizes_live(collector, peer):
    with Viewer("--connect", collector.address, size=(80, 24)) as top:
        top.wait_for(
            "SELF ms", "HIER ms", "CALLS", "HEAT", "8 Procs", "9 Threads", without("P99 ms")
        )
        every_view(top)
        top.resize(300, 100)
        every_view(top)
        top.press("1", "P99 ms", lambda screen: "q quit" in screen.splitlines()[99][280:])
        top.mouse("hover", 299, 5)
        top.wait_for("Frame 119")
        for size in ((40, 10), (20, 2)):
            top.resize(*size)
            top.wait_for("Terminal too small", "{}x{}".format(*size))
            top.press("2 j 3 j 4 j 5 j 6 j 7 j 8 j 9 j ? j 1")
        top.resize(60, 18)
        top.wait_for("load texture")


@pytest.mark.parametrize(
    "variable, wanted, unwanted",
    [
        ("TERM=tmux-256color", r"38;5;\d+m", r"\[4[07]m"),
        ("TERM=xterm", r"[\[;]3[1-6]m", r"8;5;|\[4[07]m"),
        ("TERM=xterm-direct", r"38;2;", r"8;5;"),
        ("NO_COLOR=1", r"[\[;]7m", r"[\[;][34][0-8][;m]"),
        ("TERM=vt100", r"[\[;]7m", r"[\[;][34][0-8][;m]"),
    ],
)
def test_colours_follow_the_terminal(collector, peer, variable, wanted, unwanted):
    with Viewer("--connect", collector.address, variables=[variable]) as top:
        top.wait_for(on("collide"), "q quit")
        screen = top.screen(colors=True)
        assert re.search(wanted, screen) and not re.search(unwanted, screen)


def test_it_is_ascii_outside_utf8(collector, peer):
    def is_plain(screen):
        rest = re.sub(r"gr\?\??e?|\? help|\?  +this help", "", screen)
        return screen.isascii() and "?" not in rest

    play(peer, 1, changes={"main;größe": 1})
    peer.send()
    with Viewer("--connect", collector.address, variables=["LC_ALL=C"]) as top:
        top.wait_for(">* collide", "o vsync", "gr??e")
        every_view(top, is_plain)
        top.press("?", "Find a slow frame", is_plain)


def test_names_stay_text_and_wide_ones_line_up(collector):
    hostile = "a\x1b]2;owned\x07\x1b[2J\n\u202e%s%n"
    names = ["物理演算", "e\u0301té", hostile, "bad\udcff", "wide 幅" * 60]
    peer = Peer("x\x1b[2J/../y" + "幅" * 9)
    paths = {(hostile, name): 1 for name in names}
    for _ in range(3):
        peer.frame(16, paths, counters={hostile: 1}, messages=[(hostile, 1, hostile)])
    peer.send(collector.address)

    def width(text):
        wide = sum(unicodedata.east_asian_width(glyph) == "W" for glyph in text)
        return len(text) + wide - sum(map(bool, map(unicodedata.combining, text)))

    def lines_up(screen):
        starts = [width(line.split("1.000")[0]) for line in screen.splitlines() if "1.000" in line]
        return len(starts) == len(names) and len(set(starts)) == 1

    with Viewer("--connect", collector.address) as top:
        top.wait_for("物理演算", r"a\x1b]2;owned", "%s%n", r"bad\xff", "…", r"x\x1b[2J", lines_up)
        top.wait_for("幅 4182")
        for key, sign in zip(
            "2345798", ("called by", "CALL PATH", "hier ", "in each", "◆ ", "THREAD", "STATE")
        ):
            top.press(key, sign, r"\x1b")
        top.press("s", "Save as: x__2J____y" + "_" * 27 + "-4182.csv")
        assert "owned" not in top.describe("#{pane_title}")


@pytest.mark.parametrize("way_out", ["q", "C-c", "SIGTERM", "C-z"])
def test_the_terminal_is_left_as_it_was(collector, peer, way_out):
    with Viewer("--connect", collector.address) as top:
        top.wait_for(on("collide"))
        assert top.modes() == TAKEN
        if way_out == "SIGTERM":
            os.kill(pid_of(top), signal.SIGTERM)
        else:
            top.keys(way_out)
        wait_for(lambda: top.modes() == GIVEN_BACK)
        wait_for(top.is_cooked)
        if way_out == "C-z":
            top.wait_for("Stopped")
            top.start("fg")
            top.wait_for(on("collide"))
            top.press("Down", on("job"))
            assert top.modes() == TAKEN


def test_it_ends_when_the_terminal_hangs_up(collector, peer):
    # LeakSanitizer can spin for ever when a hang-up's signals reach it.
    unchecked = ["ASAN_OPTIONS=detect_leaks=0"]
    with closing(Viewer("--connect", collector.address, "--no-mouse", variables=unchecked)) as top:
        top.wait_for(on("collide"))
        assert top.modes() == (True, False, False)
        pid = pid_of(top)
    wait_for(lambda: has_ended(pid), "the viewer to end")


@pytest.mark.parametrize("form", ["sgr", "legacy"])
def test_a_mouse_report_may_arrive_in_two_parts(collector, peer, form):
    with Viewer("--connect", collector.address) as top:
        top.wait_for(on("collide"))
        # Later on, the graph's label has these names too.
        places = {name: top.place_of(f" {name} ") for name in ("job", "render")}
        for cut, name in zip((2, 3, 4, 5, -1), ("job", "render") * 3):
            x, y = places[name]
            report = f"<0;{x};{y}M" if form == "sgr" else f"M {chr(32 + x)}{chr(32 + y)}"
            report = f"\x1b[{report}".encode()
            top.keys("-H", *report[:cut].hex(" ").split())
            time.sleep(0.08)  # the fault itself: longer than the wait for the rest of a key
            top.keys("-H", *report[cut:].hex(" ").split())
            top.wait_for(on(name), "HEAT")


def test_escdelay_says_how_long_a_key_may_take(collector, peer):
    with Viewer("--connect", collector.address, variables=["ESCDELAY=20000"]) as top:
        top.wait_for(on("collide"))
        top.keys("-H", "1b")
        time.sleep(0.1)
        top.type("[B")
        top.wait_for(on("job"))


def test_it_needs_a_terminal(collector):
    assert "must be a terminal" in run(TOP, "--connect", collector.address, status=1).stderr
    with Viewer("--connect", collector.address, variables=["TERM=nonesuch"]) as top:
        top.wait_for("cannot draw on a terminal of type 'nonesuch'")


def test_it_waits_for_a_collector_and_a_program_and_survives_a_restart():
    with ReservedPort() as port, Viewer("--connect", port.address) as top:
        top.wait_for("Waiting for a collector", f"iprof-server --listen {port.address}", "refused")
        top.press("s", "nothing to save")
        with Collector(listen=port.address):
            top.wait_for("Waiting for a program", f"IPROF_ADDR={port.address}")
            peer = game().send(port.address)
            top.wait_for("game 4182", on("collide"))
            top.press("w", "Frame 70")
        top.wait_for("offline", "Lost the collector", "load texture")
        with Collector(listen=port.address):
            peer = game(pid=99).send(port.address)
            top.wait_for("game 99  live")
            peer.close()


def test_a_stuck_collector_freezes_nothing(collector, peer, tmp_path):
    with Viewer("--connect", collector.address, cwd=tmp_path) as top:
        top.wait_for(on("collide"))
        with collector.stopped():
            top.press("j", on("job"))
            top.press("?", "Find a slow frame")
            top.press("?", "has not answered")
            top.answer("s", "late.csv", "Saving late.csv")
            top.press("Escape", "Not saved", "cancelled")
        top.press("w", "Frame 70")
        assert not list(tmp_path.iterdir())


def test_viewers_do_not_affect_each_other(collector, peer):
    with Viewer("--connect", collector.address) as one, Viewer(
        "--connect", collector.address
    ) as two:
        for top in (one, two):
            top.wait_for(on("collide"))
            top.press("a", row("collide", "540.000"))
        one.press("r", "Since the reset")
        one.answer("f", "coll", 'with "coll"')
        one.press("Space", "paused")
        play(peer, 2)
        peer.send()
        two.wait_for(row("collide", "549.000"), "live", "physics", "Whole run")


@pytest.mark.parametrize("size", [(60, 18), (160, 48)])
def test_keys_and_clicks_in_any_order_break_nothing(collector, peer, size):
    chance = random.Random(size[0])
    keys = [*"123456789wWnNtThjkl,.<>v+-0gGmaSrideMAL!o? \t\r\r\x7f", "\x1b[5~", "\x1b[6~", "/o\r"]
    with Viewer("--connect", collector.address, size=size) as top:
        top.wait_for(on("collide"))
        for _ in range(2):
            # Not on the last line, where a click could quit.
            places = [(chance.randint(1, size[0]), chance.randint(1, size[1] - 1)) for _ in keys]
            clicks = [f"\x1b[<{chance.choice((0, 0, 35, 64))};{x};{y}M" for x, y in places[:20]]
            top.type("".join(chance.choices(keys + clicks, k=300)))
            play(peer, 3)
            peer.send()
        top.type("1q")
        assert top.exit_status() == 0
