"""iprof-top stays readable on an engine's names, outliers and threads, and keeps red for faults."""

import re

import pytest

from support.peer import BLOCKED, FAULTS, FUNCTION, PREEMPTED, WAIT, Peer, ns
from support.programs import calls_by_name, report_json
from support.top import Viewer, in_order, on, row, without

RED = 203
LONG = f"engine::scene::Store<{'std::pair<int, float>, ' * 8}int>::update(int) const"
WORKERS = ["Worker 10", "Worker 2", "Audio", "Worker 1"]


def cells(top):
    """For each line, its characters with their colours, of the 256 or None."""
    lines, ink, paper = [[]], None, None
    for codes, glyph in re.findall(r"\x1b\[([\d;]*)m|(.)", top.screen(colors=True), re.S):
        for code in re.findall(r"[34]8;5;\d+|\d+", codes):
            ink = int(code[5:]) if code[:3] == "38;" else None if code in ("0", "39") else ink
            paper = int(code[5:]) if code[:3] == "48;" else None if code in ("0", "49") else paper
        if glyph == "\n":
            lines.append([])
        elif glyph:
            lines[-1].append((glyph, ink, paper))
    return lines


def red_lines(top):
    lines = [line for line in cells(top) if any(RED in cell for cell in line)]
    return ["".join(cell[0] for cell in line) for line in lines]


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    """40 frames of 16 ms, but for one of 900."""
    peer = Peer()
    peer.zone("wait", flags=WAIT)
    peer.zone(LONG, kind=FUNCTION)
    for number, name in enumerate([*WORKERS, "main"]):
        peer.channel(name, thread=100 + number, measured=(BLOCKED, PREEMPTED, FAULTS))
    for number in range(40):
        load = 885 if number == 25 else 1
        paths = {"main;load": load, ("main", LONG): 5, "main;wait": 8}
        paths |= {f"main;small {i}": 0.02 * (1 + 4 * (number % 3 == 0)) for i in range(20)}
        further = [("main;wait", BLOCKED, ns(8))]
        for name in WORKERS:
            paths |= {f"{name};job": 4, f"{name};wait": load + 3, name: 8}
            further += [(f"{name};wait", BLOCKED, ns(load + 3)), (name, BLOCKED, ns(8))]
        further += [("Worker 2;job", PREEMPTED, ns(3))]
        texts = [("main", 1, f"event {number}.{i};") for i in range(3)]
        peer.frame(load + 15, paths, further=further, messages=texts)
    peer.goodbye()
    path = tmp_path_factory.mktemp("engine") / "engine.iprof"
    path.write_bytes(peer.data)
    return path


def test_the_graph_fills_its_width_and_an_outlier_does_not_flatten_it(engine):
    with Viewer(engine) as top:
        top.wait_for("frame 40.0 ms", "↑", lambda screen: re.search("│[█]{94,95}\n", screen))


def test_the_list_leads_with_work_and_keeps_red_for_what_matters(engine):
    with Viewer(engine, size=(120, 50)) as top:
        top.wait_for(on("load"), row("engine::scene::Store::update", "200.000"))
        top.wait_for(in_order("small 9", "○ wait", "3.0 threads", "(outside)"), "q quit")
        assert [line.split()[1] for line in red_lines(top) if "●" in line[:3]] == ["load"]
        dots = [line[1][1] for line in cells(top) if line[1:] and line[1][0] == "●"]
        assert len(dots) == 23 and all(a != b for a, b in zip(dots, dots[1:]))

        top.press("5", "usual", " Store::update", row("small 0"), "q quit")
        assert [line.split()[1] for line in red_lines(top) if "●" in line[:3]] == ["load"]
        top.wait_for(lambda screen: re.search("small 0 +│[▁▇]{95}", screen))


def test_the_flame_graph_fills_its_pane_with_work(engine):
    with Viewer(engine, size=(100, 24)) as top:
        top.wait_for(on("load"))
        top.press("4", "without waits", without("▏wait"), lambda s: "▏" in s.splitlines()[19])
        top.press("i", "▏wait")


def test_small_callees_and_instances_of_a_template_stay_in_sight(tmp_path):
    peer = Peer()
    paths = {"main;systems": 1} | {f"main;systems;system {i}": 0.01 for i in range(600)}
    for number in (7, 15):
        name = f"TreeCollector<N>::CollideAgainstAllLayers(float) [with int N = {number}]"
        peer.zone(name, kind=FUNCTION)
        paths["main", name] = 1
    for _ in range(3):
        peer.frame(10, paths)
    peer.goodbye()
    (tmp_path / "run.iprof").write_bytes(peer.data)
    with Viewer(tmp_path / "run.iprof") as top:
        top.wait_for(row("systems"))
        top.press("4", "▏small callees", "▏18.0 ms")
        top.press("5", "usual", "…<7>", "…<15>")


def test_a_caller_has_no_self_time(engine):
    with Viewer(engine, "--callgraph", "job") as top:
        top.wait_for(row("Audio (channel)", "160.000", "25.0", 40))


def test_a_hitch_inside_the_budget_is_not_red(collector):
    peer = Peer()
    for number in range(60):
        length = 9 if number % 10 == 9 else 3
        peer.frame(length, {"main;step": length})
    peer.send(collector.address)
    with Viewer("--connect", collector.address) as top:
        top.wait_for("6 hitches", "△", "budget 16.7 ms", "q quit")
        assert [line for line in red_lines(top) if "●" not in line] == []
        top.answer("b", "5 ms", "budget 5.00 ms", lambda _: "△" in "".join(red_lines(top)))


def test_a_search_finds_a_message_that_is_off_the_screen(engine):
    with Viewer(engine) as top:
        top.wait_for(on("load"))
        top.press("7", "event 39.2;", without("event 3.1;"))
        top.type("/event 3.")
        top.wait_for("1 of 3", lambda screen: re.search("▶.*event 3.2;", screen))
        top.press("Down Enter Enter", "Frame 3 at", lambda s: re.search("▶.*event 3.1;", s))


def test_threads_are_in_natural_order_with_their_time_split(engine):
    with Viewer(engine) as top:
        top.wait_for(on("load"))
        order = in_order("THREAD", "main 104", "Audio", "Worker 1 ", "Worker 2", "Worker 10")
        top.press("9 : 7 Enter", "Frame 7", order, row("Worker 1 103", "25%"), "▒▒▒▒")
        top.answer("/", "worker 2", "ran 1.00 ms  blocked 12.0 ms  preempted 3.00 ms")
        top.wait_for("preempted 19%")
        top.press("Enter", "thread 101", "Frame 7", row("job", "4.000"), without("● load"))


def test_a_channel_may_be_a_glob(engine):
    assert calls_by_name(report_json("--channel", "Worker*", engine)) == {"job": 120, "wait": 120}
    with Viewer(engine, "--channel", "Worker ?") as top:
        top.wait_for(on("job"))
        top.press("9", "Worker 1 ", "Worker 2", without("Worker 10"), without("Audio"))


def test_a_channels_own_name_is_no_glob(tmp_path):
    peer = Peer()
    peer.frame(16, {"pool[0];a": 1, "pool0;b": 1})
    peer.goodbye()
    (tmp_path / "run.iprof").write_bytes(peer.data)
    assert calls_by_name(report_json("--channel", "pool[0]", tmp_path / "run.iprof")) == {"a": 1}


def test_long_names_stay_apart_on_a_small_terminal(tmp_path):
    peer = Peer()
    method = "engine::physics::detail::NarrowPhaseCollider::collide"
    workers = [f"JobSystem Worker Thread {number}" for number in (1, 2)]
    peer.zone(method, kind=FUNCTION)
    for number in range(200):
        ms = 40 if number == 150 else 2
        peer.frame(ms + 8, {("main", method): ms} | {f"{name};job": 1 for name in workers})
    peer.goodbye()
    (tmp_path / "run.iprof").write_bytes(peer.data)
    with Viewer(tmp_path / "run.iprof", size=(80, 24)) as top:
        top.wait_for("q quit", "collide")
        top.press("w", "usual. NarrowPhaseCollider::collide on", "main took 38.0 ms longer.")
        top.press("9", in_order("JobSyst…ad 1", "JobSyst…ad 2"))
        top.resize(160, 24)
        top.wait_for(lambda screen: re.search("│█{110,}\n.*collide", screen))


def test_lanes_are_in_the_order_of_the_threads(collector):
    peer = Peer()
    names = [*WORKERS, "main"]
    for length in (5, 5, 5, 50):
        peer.frame(length, {f"{name};job": 2 for name in names})
    peer.timeline([(f"{name};job", 0, 2) for name in names])
    peer.send(collector.address)
    with Viewer("--connect", collector.address) as top:
        top.wait_for(on("job"))
        top.press("w 6", in_order("CHANNEL", "main", "Audio", "Worker 1 ", "Worker 2", "Worker 10"))
