"""Each export, opened by the program that users would open it with, has iprof's totals."""

import collections
import csv
import json
import os
import random
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support import recordings
from support.peer import Peer
from support.programs import BUILD, REPORT, report_json, run

FLAMEGRAPH = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """A real run, with a timeline of every frame."""
    path = tmp_path_factory.mktemp("demo") / "demo.iprof"
    command = (BUILD / "bin" / "iprof-demo", "--frames", 10)
    run(REPORT, "--record", path, "--", *command, env={"IPROF_TIMELINE": "all"})
    return path


@pytest.fixture(params=["fixed", "demo"])
def recording(request, tmp_path):
    if request.param == "demo":
        return request.getfixturevalue("demo")
    return recordings.game(tmp_path / "game.iprof")


def exported(recording, path):
    run(REPORT, recording, "-o", path)
    return path


def ours(recording, key, scale=10**6):
    return {zone["name"]: round(zone[key] * scale) for zone in report_json(recording)["zones"]}


def flame_graph(recording, tmp_path):
    """The width of each box, added up by name."""
    done = run("perl", FLAMEGRAPH, "--minwidth", "0", exported(recording, tmp_path / "a.folded"))
    assert done.stderr == ""
    widths = {}
    for title in ElementTree.fromstring(done.stdout).findall(".//{*}title"):
        name, count = re.fullmatch(r"(.*) \(([\d,]+) samples, [\d.]+%\)", title.text).groups()
        widths[name] = widths.get(name, 0) + int(count.replace(",", ""))
    return widths


def test_flamegraph_has_our_hier_times(recording, tmp_path):
    widths = flame_graph(recording, tmp_path)
    assert widths["all"] == sum(ours(recording, "self_ms").values())
    assert ours(recording, "hier_ms").items() <= widths.items()


def test_flamegraph_keeps_awkward_names_apart(tmp_path):
    widths = flame_graph(recordings.awkward(tmp_path / "odd.iprof"), tmp_path)
    assert len(widths) == len(recordings.AWKWARD_NAMES) + 2
    assert (widths["all"], widths["x:y"], widths["apple_3"]) == (36e6, 3e6, 7e6)


def pprof_top(profile, *options):
    """Each name's flat and cumulative value."""
    top = ("go", "tool", "pprof", "-top", "-nodefraction=0", *options, profile)
    done = run(*top, env={"PPROF_TMPDIR": profile.parent})
    assert done.stderr == ""
    rows = re.findall(r"^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+% +(.*)$", done.stdout, re.M)
    return {name: (int(flat), int(cumulative)) for flat, cumulative, name in rows}


def test_pprof_has_our_times_and_calls(recording, tmp_path):
    profile = exported(recording, tmp_path / "a.pb.gz")
    self_ns, hier_ns = ours(recording, "self_ms"), ours(recording, "hier_ms")
    assert pprof_top(profile, "-unit=ns") == {n: (self_ns[n], hier_ns[n]) for n in self_ns}
    calls = pprof_top(profile, "-sample_index=calls")
    assert {name: flat for name, (flat, _) in calls.items()} == ours(recording, "calls", 1)


def test_pprof_knows_channels_and_lines(tmp_path):
    profile = exported(recordings.game(tmp_path / "game.iprof"), tmp_path / "a.pprof")
    top = pprof_top(profile, "-unit=ms", "-lines", "-tagfocus=channel=worker")
    assert top == {"solve sim.c:44": (20, 20)}


def speedscope(path):
    script = Path(__file__).with_name("speedscope_totals.js")
    opened = json.loads(run("node", script, os.environ["IPROF_SPEEDSCOPE"], path).stdout)
    assert opened["warnings"] == []
    return opened["profiles"]


def assert_trace_has_our_totals(recording, profiles, names):
    """Those of the marked frames: a slow frame 0 loses its start to an automatic one."""
    self_ns, hier_ns = collections.Counter(), collections.Counter()
    for row in csv.DictReader(run(REPORT, "--format", "frames", recording).stdout.splitlines()):
        self_ns[row["name"]] += float(row["self (ms)"]) * 1e6
        hier_ns[row["name"]] += float(row["hier (ms)"]) * 1e6
    for name in names:
        weights_us = [profile["zones"][name] for profile in profiles if name in profile["zones"]]
        totals_ns = [sum(column) * 1000 for column in zip(*weights_us)]
        # The client rounds each span to whole nanoseconds on its own.
        assert totals_ns == pytest.approx([self_ns[name], hier_ns[name]], abs=100), name


def test_speedscope_nests_spans_that_share_their_edges(tmp_path):
    peer, lengths = Peer(), random.Random(1)
    peer.frame(1.090827, {"main": 1.090827})
    for _ in range(20):
        a, b = (lengths.randrange(10**7) / 1e6 for _ in range(2))
        peer.frame(2 * a + b, {"main;outer": a, "main;outer;inner": b, "main;next": a})
        spans = [("main;outer", 0, a + b), ("main;outer;inner", a, b), ("main;next", a + b, a)]
        peer.timeline(spans, notes=[("main;outer", 0, "a note")])
    recording = recordings.saved(peer, tmp_path / "edges.iprof")
    (profile,) = speedscope(exported(recording, tmp_path / "a.trace.json"))
    assert "game" in profile["name"] and "main" in profile["name"]
    assert_trace_has_our_totals(recording, [profile], ["outer", "inner", "next"])


def random_spans(choices, path, start, end):
    """Callees of `path` on a coarse grid, so that many share an edge or have no length."""
    edges = sorted(choices.randint(start, end) for _ in range(6))
    for first, last in zip(edges, edges[1:]):
        if path.count(";") < 3 and choices.random() < 0.8:
            callee = f"{path};{choices.choice('ab')}{path.count(';')}"
            yield callee, first, last - first
            yield from random_spans(choices, callee, first, last)


def test_speedscope_nests_spans_of_no_length(tmp_path):
    peer, choices, step_ms = Peer(), random.Random(1), 0.123457
    hier_ms = collections.Counter()
    for _ in range(20):
        spans = [(p, a * step_ms, b * step_ms) for p, a, b in random_spans(choices, "main", 0, 12)]
        peer.frame(12 * step_ms, {"main": 12 * step_ms})
        peer.timeline(spans)
        for path, _, length in spans:
            hier_ms[path[-2:]] += length
    recording = recordings.saved(peer, tmp_path / "edges.iprof")
    (profile,) = speedscope(exported(recording, tmp_path / "a.trace.json"))
    read_ms = {name: hier_us / 1000 for name, (_, hier_us) in profile["zones"].items()}
    assert read_ms == pytest.approx(dict(hier_ms))


def test_speedscope_has_the_totals_of_a_real_run(demo, tmp_path):
    profiles = speedscope(exported(demo, tmp_path / "a.trace.json"))
    of_stalls = [profile for profile in profiles if "(off the processor)" in profile["name"]]
    assert len(profiles) - len(of_stalls) == 3 and 1 <= len(of_stalls) <= 3
    assert all(set(profile["zones"]) <= {"blocked", "preempted"} for profile in of_stalls)
    assert_trace_has_our_totals(demo, profiles, ["simulate", "gravity", "render", "blur"])
