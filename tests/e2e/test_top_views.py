"""Each view and each key of iprof-top, on fixed figures."""

import re
import time

import pytest

from support.peer import COMPILED, CUT, FUNCTION, Peer
from support.top import Viewer, game, in_order, on, play, row, without


@pytest.fixture
def peer(collector):
    return game().send(collector.address)


@pytest.fixture
def top(collector, peer):
    with Viewer("--connect", collector.address, "--smoothing", "0") as viewer:
        viewer.wait_for("game 4182", on("collide"))
        viewer.press("G", on("vsync"))
        yield viewer


def test_zones_show_their_figures_and_a_pane(top):
    top.wait_for("live", "exact clock", "max 56", "2 hitches", "budget 16.7 ms", "% cost")
    top.wait_for(row("collide", "4.500", "28.1", "4.500", 150, "0.030"), "(outside)")
    top.wait_for(row("sort", "0.250", "1.6", "0.250", 10, "0.025"), "DEPTH")
    top.press("g", on("collide"), "sim.c:43", "per call   mean 30.0 µs", "p99 4.5")
    top.press("i", without("per call"))
    top.press("i G k", "per call", on("sort"), "recurses 4 deep")
    top.press("k", on("load texture"))
    top.press("g Down Down Up", on("job"))
    top.press("NPage", on("vsync"))
    top.press("PPage", on("collide"))


def test_modes_periods_and_reset(top, peer):
    top.press("m", "▼HIER ms", in_order("HEAT", "collide", "job", "physics", "render", "vsync"))
    top.press("m", "▼CALLS", in_order("CALLS", "collide", "sort", "job"))
    top.press("m S", "▼SELF ms", "smoothed over 0.8 s")
    top.press("S", "smoothed over 2.5 s")
    top.press("a", "Whole run: 1.98 s in 120 frames", row("collide", "540.000"))
    top.press("r", "Since the reset")
    play(peer, 2)
    peer.send()
    top.wait_for(row("collide", "9.000"))
    top.press("a", "Per frame")


def test_the_hitch_and_its_cause_take_one_key(top):
    top.press("w", "paused", "Frame 70 at 09:30:01.120: 56.0 ms", "● load texture +40.")
    top.wait_for("Frame 70 took 56.0 ms, 40.0 more than usual. load texture on main took 40.0 ms")
    top.wait_for(on("load texture"), "±USUAL")
    top.press("w", "Frame 100", on("physics"), "worst #2")
    top.press("W", "Frame 70")
    top.press("n", "Frame 100")
    top.press("n", "There is no later hitch")
    top.press("N Left h ,", "Frame 67")
    top.press("Right l . .", "Frame 71")
    top.press(">", "Frame 93")
    top.answer(":", "x", "A frame's number is whole", "Frame 93")
    top.answer(":", "12", "Frame 12 at")
    top.answer(":", "93", "Frame 93 at")
    top.press("< T", "Frame 70")
    top.press("Space", "live", "Per frame")


def test_a_pause_holds_while_collection_goes_on(top, peer):
    top.press("Space", "Frame 119")
    play(peer, 30, 20)
    peer.send()
    top.wait_for("150 frames", "Frame 119")
    top.press("l", "Frame 120", "20.0 ms")
    top.press("Escape", "live")


def test_a_range_shows_its_totals(top):
    top.press("w v l l", "Frames 70 to 72: 88.0 ms in 3 frames", row("load texture", "41.500"))
    top.press("v", "Frame 72")


def test_zooming_out_keeps_the_hitch_and_the_budget_can_be_set(top):
    top.press("+", without(" at 1:"))
    top.press("- - -", "at 1:8", "↑", "▲", "△")
    top.press("0", "at 1:2")
    top.answer("b", "30 fps", "budget 33.3 ms")
    top.press("b 8 9 0 0 0 u s Home DC Enter", "budget 9.00 ms")
    top.answer("b", "30hz", "budget 33.3 ms")
    top.answer("b", "soon", "A frame budget is a time or a rate", "budget 33.3 ms")


def test_search_and_filter(top):
    top.type("/OR")
    top.wait_for(on("sort"), "1 of 1")
    top.press("BSpace", on("collide"), "1 of 4")
    top.press("Down", on("job"), "2 of 4")
    top.press("Enter / Enter", on("load texture"))
    top.press("/ z z", "no match")
    top.press("Escape", without("Find:"))
    top.answer("f", "LL", 'with "LL"', on("collide"), without("physics"))
    top.answer("f", "zz", "No zone matches")
    top.press("Escape", "physics")


def test_the_filter_goes_to_every_view_of_zones(top):
    def dimmed(name):
        """A condition: the last text or background colour set before the name is a grey."""

        def is_grey(_):
            before = top.screen(colors=True).rpartition(name)[0]
            colours = re.findall(r"[34]8;5;(\d+)m", before)
            return colours and int(colours[-1]) in range(240, 245)

        return is_grey

    top.press("3", "CALL PATH")
    paths = in_order("main", "physics", "collide", "worker", "job", "collide")
    top.answer("f", "COLL", 'filter "COLL"', paths, without("render"))
    top.press("g Enter", "The filter decides", paths)
    top.answer("f", "zz", "No zone matches")
    top.press("Escape", "render", without('filter "'))
    top.answer("/", "collide", on("collide"))
    for key, sign in (("2", "called by"), ("4", "▏worker"), ("6", "CHANNEL")):
        top.press(key, sign, "job", lambda screen: not dimmed("job")(screen))
        top.answer("f", "coll", 'filter "coll"', dimmed("job"))
        top.press("f Escape", without('filter "'))
    top.press("1", "HISTORY")
    top.answer("f", "coll", without("physics"))
    top.press("w", "The filter is off", "load texture on main", on("load texture"))


def test_idle_channels_neither_lead_nor_hide_boxes(collector):
    peer = Peer()
    for _ in range(3):
        idle = {f"idle {i}": 16.001 for i in range(200)}
        peer.frame(16, {**idle, "main;render": 13, "main;audio": 3})
    peer.send(collector.address)
    with Viewer("--connect", collector.address) as top:
        top.wait_for(on("render"))
        top.press("3", in_order("CALL PATH", "main", "render", "idle 0"))
        top.press("4", "▏audio")


def test_a_frame_of_a_long_run_has_its_date(collector):
    peer = Peer()
    for length in (16, 16, 25 * 3600_000, 16):
        peer.frame(length, {"main;serve": length})
    peer.send(collector.address)
    with Viewer("--connect", collector.address) as top:
        top.wait_for(on("serve"))
        top.press("Space", "Frame 3 on 2026-12-26 at 10:30:00.032")


def test_a_message_leads_to_the_frame_of_its_own_process(collector, peer):
    newer = Peer("mixer", 88)
    play(newer, 80)
    newer.send(collector.address)
    with Viewer("--connect", collector.address, "--process", "all") as top:
        top.wait_for("(2 processes)")
        top.press("7", "cache miss")
        top.press("j Enter", "game 4182", "Frame 70", "56.0 ms")


def test_call_graph_walks(top):
    callers = (row("job", "1.500", "33.3"), row("physics", "3.000", "66.7"))
    top.press("g Enter", "called by", *callers, on("collide"), "calls no other zone")
    top.press("k Enter", on("physics"), "main (channel)", row("collide", "3.000", "75.0"))
    top.press("BSpace", "main is a channel")
    top.press("Escape", on("collide"))
    top.press("BSpace", on("physics"))
    top.press("w", on("load texture"), "±USUAL", in_order("called by", "render"))
    for wanted in (on("collide"), "HISTORY"):
        top.press("Escape", wanted)


def test_tree_folds_and_opens_the_hottest_path(top):
    top.press("3", "CALL PATH", row("main", "16.000", "100.0"), "▸ ● physics", on("vsync"))
    top.press("j Enter", "▾ ● physics", row("collide", "3.000", "18.8", "3.000", 100))
    top.press("l", on("collide"))
    top.press("h h", on("physics"), "▸ ● physics")
    top.press("BSpace h", on("main"), without("render"))
    top.press("G e", on("collide"), "▾ ● job")
    top.answer("/", "sort", on("sort"), "▾ ● render")
    top.press("w", on("load texture"), "±USUAL", "+40.")


def test_flame_zooms(top):
    top.press("4", "▏main", "▏worker", "▏physics", on("vsync"), "hier 8.25 ms, 51.6%")
    top.press("l j", on("collide"), "calls 100")
    top.press("k Enter", on("physics"), "zoomed", without("▏worker"), without("▏main"))
    top.press("BSpace", "▏main", without("▏worker"))
    top.press("Escape", "▏worker")
    top.press("w", on("load texture"), "(+40.")


def test_heat_has_its_hottest_cell_under_the_hitch(collector, peer):
    def is_under_the_hitch(screen):
        axis, cells = (re.search(f".*{text}.*|$", screen)[0] for text in ("└", "load texture"))
        return cells.count("▇") == 1 and cells.index("▇") == axis.find("▲")

    def marks_only_the_axis(_):
        reversed_glyphs = re.findall(r"[\[;]7m(?:\x1b\[[34]9m)*(.)", top.screen(colors=True))
        return "▲" in reversed_glyphs and "█" not in reversed_glyphs

    with Viewer("--connect", collector.address, variables=["NO_COLOR=1"]) as top:
        top.wait_for(on("collide"))
        top.press("5", "self in each frame", is_under_the_hitch)
        top.press("w", "Frame 70", on("load texture"), marks_only_the_axis)
        top.press("j Enter", "called by")


def test_timeline_has_lanes_notes_and_messages(top, peer):
    top.press("6", "Frame 70", "live", "main", "worker", "▏job", "◆ cache miss", "▏10 ms")
    top.wait_for(on("load texture: rock.png"), "40.5 ms from 5.000 ms")
    top.press("h", "paused", "collide  3.00 ms from 1.000 ms")
    top.press("Enter", "zoomed", "▏2.0 ms", without("vsync"))
    top.press("> > > >", "▏7.0 ms")
    top.press("<", without("▏7.0 ms"))
    top.press("0 j", "vsync", on("job"))
    top.press("+", "zoomed")
    top.press("-", without("zoomed"))
    top.press(".", "This frame has no timeline")
    play(peer, 1)
    peer.timeline([("main;physics", i / 10, 0.09) for i in range(100)], flags=CUT)
    peer.send()
    top.press("t", "Frame 120", "cut short", "physics, many calls")


def test_a_deep_lane_leaves_room_for_the_others(top, peer):
    play(peer, 1)
    deep = [("main" + ";sort" * depth, 0, 16 - depth / 10) for depth in range(1, 60)]
    peer.timeline([*deep, ("worker;job", 0, 4)])
    peer.send()
    top.press("6", "Frame 120", "↓ deeper", "job 4.00 ms")
    top.press("G k", on("sort 10.1 ms"), without("↓ deeper"))


def test_counters_and_messages(top):
    top.wait_for(lambda screen: screen.count("◆") == 2)
    top.press("7", on("entities"), "219 ", "100 to 219", in_order("cache miss", "level loaded"))
    top.press("j j Enter", "Frame 29", "129 ")
    top.answer("/", "cache", on("09:30:01.130  frame 70"))


def test_processes_channels_and_threads_can_be_picked(top, collector):
    twin = game(pid=77).send(collector.address)
    mixer = Peer("mixer", 88)
    for thread in (501, 502):
        mixer.channel(f"t{thread}", "pool", thread=thread)
    for _ in range(5):
        mixer.frame(10, {"t501;left": 1, "t502;right": 2})
        mixer.frame(2, {"audio;mix": 1.5, "audio": 0.5}, series="audio")
    twin.goodbye()
    twin.send()
    mixer.send(collector.address)
    top.wait_for("mixer 88", "+2 others")
    top.press("8", row("game", 77, "ended"), row("game", 4182, "live"), "audio (own frames)")
    top.answer("/", "502", on("pool"))
    top.press("Enter", "thread 502", "right", without("left"))
    top.press("8 M", "channel pool", "right", "left")
    top.press("8")
    top.answer("/", "audio", on("audio"))
    top.press("Enter", "channel audio", "500 fps", row("mix", "1.500", "75.0"))
    top.press("Escape", without("channel audio"))
    top.press("8")
    top.answer("/", "game 77", on("game"))
    top.press("Enter", "game 77  ended")
    top.press("8 M a", "game (2 processes)", row("collide", "1080.000"))
    top.press("w", "Frame 70")
    top.press("8 A", "(3 processes)")
    top.press("8 L", "mixer 88")


def test_help_lists_the_keys_and_tab_cycles(top):
    top.press("?", "Find a slow frame", "the worst frame", "↓ more")
    top.press("G", "a message; lost frames", without("↓ more"))
    top.press("Escape", "HISTORY")
    top.press("Tab", "called by")
    top.press("BTab BTab BTab", "PROCESS, CHANNEL")
    top.press("1 C-l o", "No command was launched")
    top.press("q")
    assert top.exit_status() == 0


def test_the_mouse_hovers_clicks_and_scrolls(top):
    column, line = top.place_of("physics")
    top.mouse("hover", column, line)
    top.wait_for(lambda _: "\x1b[4m" in top.screen(colors=True))
    top.mouse("click", column, line)
    top.wait_for(on("physics"))
    top.mouse("wheel up", column, line)
    top.wait_for(on("collide"))
    hitch = top.place_of("▲")
    top.mouse("hover", *hitch)
    top.wait_for("Frame 70", "live")
    top.mouse("click", *hitch)
    top.wait_for("paused", on("load texture"))
    top.mouse("wheel down", *hitch)
    top.wait_for("at 1:4")
    top.mouse("click", *top.place_of("CALLS"))
    top.wait_for("▼CALLS")
    column, line = top.place_of("Flame")
    top.type(f"\x1b[M {chr(32 + column)}{chr(32 + line)}")  # as older terminals report a click
    top.wait_for("▏main")


def test_a_stall_shows_the_open_zones(top, peer):
    stacks = [("main;render", 4200), ("main;render;load texture", 4100), ("worker;job", 30)]
    peer.heartbeat(stalled=4250, open_zones=stacks)
    peer.send()
    top.wait_for("stalled", "No frame for 4.", "render > load texture  for 4.", "job  for")
    play(peer, 1, 5000)
    peer.heartbeat()
    peer.send()
    top.wait_for(without("No frame for"))


def test_doubts_about_the_figures_are_told(top, peer):
    peer.zone("tiny", kind=FUNCTION, flags=COMPILED)
    peer.sequence += 7
    peer.numbers[0] += 7
    play(peer, 1, changes={"main;tiny": (1, 30000), "main;(overflow)": 0.5})
    problems = [("unmatched_end", 2, "a zone ended twice"), ("dropped", 5, "a ring was full")]
    peer.heartbeat(problems=problems, clock="sampled")
    peer.send()
    top.wait_for(
        "sampled clock", "tiny ~", "unmatched_end ×2", lambda screen: re.search("└.*×", screen)
    )
    top.press("!", "dropped ×5: a ring was full", "7 frames were lost", "IPROF_EXCLUDE='tiny'")
    top.wait_for("(overflow) holds")
    peer.close()
    top.wait_for("lost", "ended without a goodbye")


def test_rows_hold_still_for_two_seconds_after_a_key(top, peer):
    pressed = time.monotonic()
    top.press("g", on("collide"))
    play(peer, 1, changes={"main;render;sort": (9.5, 10)})
    peer.send()
    top.wait_for(row("sort", "9.500"), in_order("HISTORY", "sort", "job"), on("collide"))
    assert time.monotonic() - pressed > 1.9


def test_a_long_list_scrolls_and_is_searched(collector):
    peer = Peer()
    peer.frame(5000, {f"main;zone {i:04}": 3 - i / 1000 for i in range(2000)})
    peer.send(collector.address)
    with Viewer("--connect", collector.address, size=(80, 24)) as top:
        top.wait_for(on("zone 0000"), "/2000")
        top.press("j " * 25, on("zone 0025"), without("zone 0000"))
        top.press("End", on("zone 1999"))
        top.answer("/", "1234", on("zone 1234"))
        top.press("3", "CALL PATH", on("zone 1234"))
