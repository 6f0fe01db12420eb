"""What a comparison calls noise, and comparing several runs."""

import random

import pytest

from support.peer import AUTOMATIC, Peer
from support.programs import BUILD, REPORT, report_json, run
from support.top import Viewer, in_order

# Logs its name and what it reads, and sends the next of its recordings.
PROGRAM = """#!/bin/bash
echo "${0##*/} $1 $(cat)" >>log
turn=$(grep -c "^${0##*/}" log)
[ -e "$0$turn.iprof" ] || exit 7
[ "$1" = interrupt ] && [ "$turn" = 2 ] && trap : INT && kill -INT $PPID
exec /usr/bin/python3 -S -c '
import os, socket, sys
token = os.environ["IPROF_TOKEN"].encode()
host, port = os.environ["IPROF_ADDR"].rsplit(":", 1)
with socket.create_connection((host, int(port))) as link:
    link.sendall(open(sys.argv[1], "rb").read().replace(b"?" * len(token), token))
    while link.recv(99):
        pass
' "$0$turn.iprof"
"""


def recorded(path, times_ms, token="", calls=1):
    peer = Peer(token=token)
    for ms in times_ms:
        peer.frame(ms + 1, {"main;physics": (ms, calls)})
    peer.goodbye()
    path.write_bytes(peer.data)
    return path


def uneven(seed, factor):
    dice = random.Random(seed)
    return [factor * dice.uniform(1, 5) for _ in range(400)]


RAMP = [0.05 * frame for frame in range(1, 200)]
DRIFT = [4] * 100 + [6] * 100


@pytest.mark.parametrize(
    "base, now, change, is_noise",
    [
        (RAMP, [0.7 * ms for ms in RAMP], -30, False),
        (RAMP, [1.02 * ms for ms in RAMP], 2, False),
        (uneven(1, 1), uneven(2, 1.25), 25, False),
        (uneven(1, 1), uneven(2, 1), 0, True),
        # Taken one by one, these 200 frames would prove a change of 5%.
        (DRIFT, [1.05 * ms for ms in reversed(DRIFT)], 5, True),
    ],
    ids=["ramp", "slight ramp", "uneven", "uneven and unchanged", "drift"],
)
def test_the_interval_of_two_runs_holds_the_change(tmp_path, base, now, change, is_noise):
    files = recorded(tmp_path / "base.iprof", base), recorded(tmp_path / "now.iprof", now)
    (zone,) = report_json("--diff", *files)["zones"]
    low, high = zone["interval_percent"]
    assert low <= change <= high and zone["within_noise"] == is_noise == (low <= 0 <= high)


def test_with_several_runs_their_spread_decides(tmp_path):
    bases = [f"--diff={recorded(tmp_path / f'{ms}.iprof', [ms] * 20)}" for ms in (9, 10, 11)]
    near, far = (recorded(tmp_path / f"{ms}.iprof", [ms] * 20) for ms in (12, 16))
    assert not report_json(bases[1], near)["zones"][0]["within_noise"]
    report = report_json(*bases, near)
    assert report["base"]["runs"] == 3 and report["zones"][0]["change_percent"] == 20
    assert report["zones"][0]["interval_percent"] == [-29.69, 69.69]
    assert not report_json(*bases, far)["zones"][0]["within_noise"]
    with Viewer(*bases, near, size=(160, 30)) as top:
        top.wait_for(in_order("physics", "10.000", "+2.000", "noise"))


@pytest.fixture
def builds(tmp_path):
    """The machine gets slower with each round, and the last run of the base is disturbed."""
    for name, times_ms in [("old", (10, 12, 14, 16, 90)), ("new", (11, 13, 15, 17, 19))]:
        (tmp_path / name).write_text(PROGRAM)
        (tmp_path / name).chmod(0o755)
        for turn, ms in enumerate(times_ms, 1):
            recorded(tmp_path / f"{name}{turn}.iprof", [ms] * 4, token="?" * 32)
    (tmp_path / "input").write_text("all")

    def against(*arguments, status):
        command = ("sh", "-c", '"$@" <input', "sh", REPORT, "--against", "./old", *arguments)
        return run(*command, cwd=tmp_path, status=status)

    return against


def test_two_builds_take_turns_and_are_compared_round_by_round(builds, tmp_path):
    options = ("--runs", 5, "--record", "kept.iprof", "--budget", "physics:mean<+5%")
    done = builds(*options, "--", "./new", "fast", status=3)
    order = "old new new old old new new old old new".split()
    assert (tmp_path / "log").read_text().splitlines() == [f"{name} fast all" for name in order]
    assert "5 runs against 5" in done.stdout
    assert "+8.3% on the base's 12.000 ms" in done.stderr and "+8.3% to +8.3%" in done.stderr
    assert report_json(tmp_path / "kept.iprof")["zones"][0]["self_ms"] == 44


def test_best_takes_each_frame_from_its_least_disturbed_run(builds, tmp_path):
    for name, ms in [("old", 10), ("new", 10.5)]:
        for turn, disturbed in [(1, (9, 0, 30)), (2, (0, 2 * ms, 0))]:
            times_ms = [ms + extra for extra in disturbed]
            recorded(tmp_path / f"{name}{turn}.iprof", times_ms, token="?" * 32)
    budgets = ("--budget", "physics:best<+2.5%", "--budget", "(frame):Best Total<34ms")
    first, second = builds("--runs", 2, *budgets, "--", "./new", status=3).stderr.splitlines()
    assert "best_total is 31.500 ms (+5.0% on the base's 30.000 ms)" in first
    assert "is 34.500 ms" in second


def test_best_is_not_swayed_by_a_few_lucky_runs(builds, tmp_path):
    def gate(slower, status):
        for turn in range(24):
            for name, ms, lucky in [("old", 10, (5, 6, 7)), ("new", 10 * slower, (8, 9))]:
                ms = lucky[turn] if turn < len(lucky) else ms + turn / 1000
                recorded(tmp_path / f"{name}{turn + 1}.iprof", [ms] * 3, token="?" * 32)
        return builds("--runs", 24, "--budget=physics:best<+2.5%", "--", "./new", status=status)

    gate(1, 0)
    (tmp_path / "log").unlink()
    assert "+5.0% on the base" in gate(1.05, 3).stderr


def test_best_is_not_checked_on_runs_that_are_not_alike(builds, tmp_path):
    recorded(tmp_path / "new2.iprof", [1] * 5, token="?" * 32)
    budget = ("--budget", "physics:best<+50%")
    assert "differ from run to run" in builds("--runs", 2, *budget, "--", "./new", status=1).stderr
    bases = [f"--diff={tmp_path}/old{turn}.iprof" for turn in (1, 2)]
    assert "as many runs" in run(REPORT, *bases, *budget, tmp_path / "new1.iprof", status=1).stderr


def test_best_is_checked_though_one_run_is_slow_to_its_first_mark(builds, tmp_path):
    for name in ("old1", "old2", "new1"):
        recorded(tmp_path / f"{name}.iprof", [10] * 3, token="?" * 32)
    late = Peer(token="?" * 32)
    late.frame(100, {"main;physics": 100}, AUTOMATIC)
    late.numbers.clear()
    for figures in ((20, 0), 10, 10):
        late.frame(21, {"main;physics": figures})
    late.goodbye()
    (tmp_path / "new2.iprof").write_bytes(late.data)
    builds("--runs", 2, "--budget=physics:best<=30ms", "--", "./new", status=0)


def test_best_sees_work_that_is_in_another_frame_in_each_run(builds, tmp_path):
    for turn in range(12):
        collected = [10 + 60 * (frame == turn) + turn / 100 for frame in range(12)]
        recorded(tmp_path / f"old{turn + 1}.iprof", [10] * 12, token="?" * 32)
        recorded(tmp_path / f"new{turn + 1}.iprof", collected, token="?" * 32)
    done = builds("--runs", 12, "--budget=physics:best<+2.5%", "--", "./new", status=3)
    assert "in other frames in each run" in done.stderr and "+50." in done.stderr


def test_the_same_work_in_fewer_frames_passes(tmp_path):
    base = recorded(tmp_path / "base.iprof", [10] * 100)
    now = recorded(tmp_path / "now.iprof", [20] * 50, calls=2)
    run(REPORT, "--diff", base, "--budget=physics:total<+10%", "--budget=physics:calls<=+0%", now)


def test_a_figure_that_stays_zero_has_not_grown(tmp_path):
    base = recorded(tmp_path / "base.iprof", [0] * 3)
    run(REPORT, "--diff", base, "--budget", "physics:total<+10%", base)
    run(REPORT, "--diff", base, "--budget", "physics:total<-10%", base, status=3)


def test_a_stretch_breaks_no_budget_by_being_longer(tmp_path):
    steady = recorded(tmp_path / "steady.iprof", [99] * 100)
    stretches = ("--base-from=1s", "--base-to=3s", "--from=3s", "--to=7s")
    done = run(REPORT, steady, *stretches, "--budget=physics:total<+10%", status=1)
    assert "100.0% longer" in done.stderr


def test_a_total_does_not_pass_because_the_run_has_fewer_frames(tmp_path):
    base = recorded(tmp_path / "base.iprof", [10] * 100)
    for budget in ("physics:total<+5%", "physics:best<+5%", "(frame):total<+5%"):
        options = ("--diff", base, "--budget", budget)
        done = run(REPORT, *options, recorded(tmp_path / "slow.iprof", [15] * 50), status=1)
        assert "50.0% shorter" in done.stderr
        run(REPORT, *options, recorded(tmp_path / "short.iprof", [10] * 50))


def test_a_glob_after_diff_does_not_put_runs_of_the_base_on_the_new_side(tmp_path):
    files = [tmp_path / f"{name}.iprof" for name in ("a", "b", "new")]
    for file in files:
        run(REPORT, "--record", file, "--", BUILD / "bin/iprof-demo", "--frames", 2)
    done = run(REPORT, "--budget=simulate:mean<+900%", "--diff", *files, status=1)
    assert "add up 2 runs" in done.stderr and done.stdout == ""


def test_a_side_is_complete_only_if_all_its_runs_are(tmp_path):
    whole, cut = recorded(tmp_path / "whole.iprof", [10] * 50), tmp_path / "cut.iprof"
    cut.write_bytes(whole.read_bytes()[:-100])
    report = report_json("--diff", cut, "--diff", whole, whole)
    assert (report["base"]["complete"], report["now"]["complete"]) == (False, True)


def test_a_run_that_fails_ends_the_series_and_no_budget_passes(builds, tmp_path):
    (tmp_path / "old3.iprof").unlink()
    done = builds("--budget", "physics:mean<+50%", "--", "./new", status=1)
    assert "./old exited with status 7" in done.stderr and "2 runs against 2" in done.stdout


def test_an_interrupt_ends_the_series_also_where_the_command_shrugs_it_off(builds, tmp_path):
    builds("--", "./new", "interrupt", status=1)
    assert len((tmp_path / "log").read_text().splitlines()) == 3


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("--against old a.iprof", "needs a command"),
        ("--runs 3 -- true", "needs a base"),
        ("--against old --runs 0 -- true", "from 1 to 64"),
        ("--against old --diff a.iprof -- true", "does not go with --diff"),
        ("--against old --frame 3 -- true", "does not go with --frame"),
        ("--against old --format folded -- true", "does not go with the format"),
    ],
)
def test_wrong_usage(arguments, cause):
    assert cause in run(REPORT, *arguments.split(), status=2).stderr
