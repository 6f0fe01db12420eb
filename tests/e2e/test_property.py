"""Random programs go through the real client, wire and model, and equal a naive reference.

PROPERTY_SEEDS=1000 tries that many programs instead of the usual few.
"""

import csv
import os
from collections import Counter, defaultdict
from decimal import Decimal

import pytest

from support.programs import BUILD, REPORT, calls_by_name, report_json, run
from support.random_program import SERIES_CHANNEL, RandomProgram

pytestmark = pytest.mark.threaded
SEEDS = range(int(os.environ.get("PROPERTY_SEEDS", 32)))
PUPPET = BUILD / "tests/puppet"


def ns(milliseconds):
    return int(Decimal(milliseconds) * 1000000)


def figures_of(rows):
    figures = Counter()
    for row in rows:
        figures[row["name"], "self"] += ns(row["self (ms)"])
        figures[row["name"], "hier"] += ns(row["hier (ms)"])
        figures[row["name"], "calls"] += int(row["calls"])
    return dict(+figures)


def zones_of(figures):
    return {key: value for key, value in (+figures).items() if key[1] in ("self", "hier", "calls")}


def report(source, form, *options):
    return run(REPORT, "--format", form, *options, *source).stdout.splitlines()


def frames_of(source, *options):
    frames = defaultdict(list)
    for row in csv.DictReader(report(source, "frames", *options)):
        frames[int(row["frame"])].append(row)
    return frames


def assert_frames(frames, expected):
    assert set(frames) <= set(range(len(expected)))
    for number, figures in enumerate(expected):
        assert figures_of(frames[number]) == zones_of(figures), f"frame {number}"


def assert_equals_reference(source, program):
    reference = program.reference
    frames = frames_of(source)
    assert_frames(frames, [figures for _, figures in reference.frames])
    for number, rows in frames.items():
        assert {ns(row["frame (ms)"]) for row in rows} <= {reference.frames[number][0]}

    if program.series.stack.own_frames:
        own_frames = frames_of(source, "--channel", SERIES_CHANNEL)
        assert_frames(own_frames, program.series.stack.own_frames)

    assert figures_of(csv.DictReader(report(source, "csv")[1:])) == zones_of(reference.totals)

    stacks = Counter()
    for path, self_ns in map(str.split, report(source, "folded", "--min-hier=0")):
        stacks[path] += int(self_ns)
    paths = {path: time for (path, kind), time in reference.totals.items() if kind == "path"}
    assert dict(+stacks) == paths


@pytest.mark.parametrize("seed", SEEDS)
def test_through_a_recording(tmp_path, seed):
    program = RandomProgram(seed)
    recording = tmp_path / "run.iprof"
    timeline = ("auto", "all", "off")[seed % 3]
    run(PUPPET, input=program.script(), env={"IPROF_FILE": recording, "IPROF_TIMELINE": timeline})
    assert_equals_reference([recording], program)


@pytest.mark.parametrize("seed", SEEDS[::4])
def test_through_a_collector(collector, seed):
    program = RandomProgram(len(SEEDS) + seed)
    run(PUPPET, input=program.script(), env={"IPROF_ADDR": collector.address})
    assert_equals_reference(["--connect", collector.address], program)


def test_a_nearly_full_channel_is_suspended_for_a_real_time_one(tmp_path):
    script = f"""1 name main frame channel_open 1 audio 1 flush {"begin 1 1 end " * 480} begin 0 0
        1 at 2 channel_bind 1 at 7 channel_bind 0 at 8 end frame
    """
    source = [tmp_path / "run.iprof"]
    run(PUPPET, input=script.strip(), env={"IPROF_FILE": source[0]})
    assert figures_of(frames_of(source)[1])["z0", "self"] == 3


@pytest.mark.parametrize("mark, calls", [("frame", 1), ("discard", 0)])
def test_own_frames_take_nothing_from_the_earlier_user_of_a_stack(tmp_path, mark, calls):
    script = f"""1 name main frame at 1
        1 channel_open 1 fiber 0 channel_begin 1 0 at 6 channel_close 1
        1 channel_open 2 {SERIES_CHANNEL} 0 channel_begin 2 1 at 8 channel_frame 2 at 9 {mark}
    """
    source = [tmp_path / "run.iprof"]
    run(PUPPET, input=script.strip(), env={"IPROF_FILE": source[0]})
    earlier = Counter({("z0", "self"): 5, ("z0", "hier"): 5, ("z0", "calls"): 1} if calls else {})
    own = Counter({("z1", "self"): 2, ("z1", "hier"): 2, ("z1", "calls"): 1})
    assert_frames(frames_of(source), [Counter(), earlier])
    assert_frames(frames_of(source, "--channel", SERIES_CHANNEL), [own])
    assert calls_by_name(report_json(*source)).get("z0", 0) == calls
