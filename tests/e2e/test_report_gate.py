"""--diff and --budget."""

import csv
import io
import os
import re

import pytest

from support import recordings
from support.manual import block
from support.peer import FUNCTION, MAGIC, Peer
from support.programs import REPORT, ROOT, compile_program, report_json, run


@pytest.fixture
def base(tmp_path):
    return recordings.game(tmp_path / "base.iprof", extra={"main;old": 0.25})


@pytest.fixture
def now(tmp_path):
    """Twice as long as the base, so that only figures per frame compare."""
    return recordings.game(tmp_path / "now.iprof", physics=3, extra={"main;fresh": 1.5}, frames=20)


def test_diff_text_ranks_the_changes_per_frame(base, now):
    assert run(REPORT, "--diff", base, now).stdout.startswith(
        block("ci.md", "text", "95% interval")
    )


def test_diff_csv_and_json_agree(base, now):
    options = ("--diff", base, now, "--sort", "hier", "--min-hier", "1")
    rows = list(csv.DictReader(io.StringIO(run(REPORT, *options, "--format", "csv").stdout)))
    zones = report_json(*options)["zones"]
    assert [(row["name"], row["status"], float(row["change (ms)"])) for row in rows] == [
        (zone["name"], zone["status"], zone["change_ms"]) for zone in zones
    ]
    assert "old" not in [zone["name"] for zone in zones]
    assert zones[0]["base"] == {"self_ms": 1, "hier_ms": 4, "calls": 1}
    assert zones[0]["now"] == {"self_ms": 3, "hier_ms": 6, "calls": 1}
    assert (zones[0]["change_percent"], zones[1]["change_percent"]) == (50, None)
    assert (rows[0]["base hier (ms)"], rows[0]["within noise"]) == ("4.000000", "false")


def test_diff_compares_totals_where_a_run_has_no_frames(base, tmp_path):
    batch = recordings.batch(tmp_path / "batch.iprof", solve=20)
    for first, second, change in [(base, batch, 10), (batch, base, -10)]:
        zones = {zone["name"]: zone for zone in report_json("--diff", first, second)["zones"]}
        assert (zones["solve"]["per"], zones["solve"]["change_ms"]) == ("run", change)


def gate(*arguments, budgets, status):
    return run(REPORT, *arguments, *(f"--budget={text}" for text in budgets), status=status)


def test_budgets_that_hold_are_silent(base):
    budgets = ["physics:p99<4.1ms", "(frame):max<=40ms", "solve : CALLS < 61", "init:total<1 S"]
    assert gate(base, "--min-self", "1000", budgets=budgets, status=0).stderr == ""


def test_each_broken_budget_gives_its_value_and_limit(base):
    budgets = ["(frame):max<33ms", "physics:mean<1s", "solve:call_max<900us", "solve:calls<60"]
    done = gate(base, budgets=budgets, status=3)
    assert "physics" in done.stdout
    assert done.stderr.replace("iprof-report: budget ", "").splitlines() == [
        "'(frame):max<33ms' is broken: max is 40.000 ms, and the limit is 33.000 ms",
        "'solve:call_max<900us' is broken: call_max is 1.000 ms, and the limit is 900.000 us",
        "'solve:calls<60' is broken: calls is 60, and the limit is 60",
    ]


def test_a_budget_follows_the_channel(base):
    gate(base, "--channel", "worker", budgets=["solve:total<21ms"], status=0)
    gate(base, budgets=["solve:total<21ms"], status=3)


def test_relative_budgets_start_from_the_base(base, now):
    kept = ["physics:mean<+51%", "physics:mean<=+2ms", "load:mean<-40%"]
    gate("--diff", base, now, budgets=kept, status=0)
    error = gate("--diff", base, now, budgets=["physics:mean<+10%"], status=3).stderr
    assert "6.000 ms (+50.0% on the base's 4.000 ms), and the limit is 4.400 ms" in error


@pytest.mark.parametrize(
    "budget, cause",
    [
        ("old:max<1s", "'old' never ran"),
        ("fresh:mean<+10%", "in the base, the zone 'fresh' never ran"),
        ("init:p99<1s", "use total"),
        ("frame:max<1s", r"did you mean '\(frame\)'"),
    ],
)
def test_a_budget_that_cannot_be_checked_is_a_failure(base, now, budget, cause):
    done = gate("--diff", base, now, budgets=[budget, "physics:max<1ns"], status=1)
    assert re.search(cause, done.stderr.splitlines()[0])


@pytest.mark.parametrize("budget", ["solve:p99<1s", "(frame):mean<1s", "(frame):calls<9"])
def test_a_program_with_no_frames_has_no_budget_per_frame(tmp_path, budget):
    batch = recordings.batch(tmp_path / "batch.iprof", solve=20)
    assert re.search("marks no frames.*use total", gate(batch, budgets=[budget], status=1).stderr)
    gate(batch, budgets=["solve:total<61ms", "(frame):total<301ms"], status=0)


def spoiled(path, how):
    peer = Peer()
    for _ in range(3):
        peer.frame(2, {"main": 1, "main;work": 1})
        peer.numbers[0] += how == "gap" and peer.sequence == 1
    peer.heartbeat(problems=[(how, 1, "some were dropped")] * ("_" in how))
    if how != "killed":
        peer.goodbye()
    if how == "cut":
        peer.data += Peer().data[len(MAGIC) : -3]
    path.write_bytes(peer.data)
    return path


@pytest.mark.parametrize(
    "how, cause",
    [
        ("killed", "game 4182 ended without a goodbye"),
        ("cut", "a recording was cut"),
        ("realtime_drop", "some were dropped (realtime_drop)"),
        ("node_limit", "some were dropped (node_limit)"),
    ],
)
def test_a_part_of_a_run_can_break_a_budget_but_not_pass_one(tmp_path, how, cause):
    part, whole = spoiled(tmp_path / "part.iprof", how), spoiled(tmp_path / "whole.iprof", "")
    assert f"incomplete: {cause}" in gate(part, budgets=["work:calls<4"], status=1).stderr
    gate(part, budgets=["work:calls<3"], status=3)
    gate(whole, budgets=["work:calls<4"], status=0)
    error = gate("--diff", part, whole, budgets=["work:calls<=+0%"], status=1).stderr
    assert f"the base is incomplete: {cause}" in error
    assert [report_json(path)["complete"] for path in (part, whole)] == [False, True]
    assert report_json(part)["missing"] == cause


@pytest.mark.parametrize("how", ["gap", "merged_frames"])
def test_lost_frames_stop_only_budgets_per_frame(tmp_path, how):
    part = spoiled(tmp_path / "part.iprof", how)
    gate(part, budgets=["work:calls<4", "work:total<4ms", "(frame):calls<9"], status=0)
    for budget in ("work:max<1s", "(frame):call_max<1s"):
        assert "incomplete" in gate(part, budgets=[budget], status=1).stderr


def test_a_process_that_never_connects_is_missed(tmp_path):
    program = compile_program(ROOT / "tests/e2e/programs/unheard.c", tmp_path / "unheard")
    script = ["sh", "-c", 'echo "$IPROF_ROLL" >&2; exec "$@"', "sh", program]
    roll = run(REPORT, "--budget", "work:calls<=2", "--", *script).stderr.strip()
    assert roll.startswith("/dev/shm/") and not os.path.exists(roll)
    recorded, saved, copied = (tmp_path / f"{name}.iprof" for name in ("one", "two", "three"))
    options = ("--budget", "work:calls<=1", "--record", recorded, "-o", saved)
    cut_off = run(REPORT, *options, "--", program, "cut off", status=1)
    assert "incomplete: a process of the command died or was cut off" in cut_off.stderr
    run(REPORT, "-o", copied, recorded)
    for file in (recorded, saved, copied):
        assert "data never came" in gate(file, budgets=["work:calls<=1"], status=1).stderr


def test_every_one_of_many_recorded_processes_counts(tmp_path):
    many = recordings.many(tmp_path / "many.iprof", 9000)
    budgets = ["work:calls<=9000"]
    assert gate(many, "--process", "cc", budgets=budgets, status=0).stderr == ""
    assert "calls is 18000" in gate(many, budgets=budgets, status=3).stderr
    processes = report_json(many)["processes"]
    assert len(processes) < 4200
    assert sum(process.get("merged", 1) for process in processes) == 9000


def test_a_long_name_is_shown_short_and_may_be_given_so(tmp_path):
    grid = "engine::nav::Grid<std::vector<engine::Cell, std::allocator<engine::Cell> >, 4096>"
    query = "SELECT id::text, count(*) FROM " + "orders, " * 10
    functions = {f"{grid}::solve": 2, f"{grid}::at": 0.5, "other::Grid::at": 0.25}
    peer = Peer("game")
    for name in functions:
        peer.zone(name, kind=FUNCTION)
    for _ in range(3):
        times = {**functions, query: 1, "parse<json>": 1}
        peer.frame(4.75, {("main", name): ms for name, ms in times.items()})
    path = recordings.saved(peer, tmp_path / "run.iprof")

    def report(*options, status=0):
        return run(REPORT, path, *options, status=status)

    short = "engine::nav::Grid<std::vector<...>, 4096>::solve..."
    shown = report("--budget", f"{short}:max<3ms").stdout
    assert f"\n{short} " in shown and query in shown and grid not in shown
    assert "max is 2.000 ms" in report("--budget", "Grid::solve:max<1ms", status=3).stderr
    assert short in report("--callgraph", "engine::nav::Grid::solve").stdout
    for options in ("--budget", "Grid::at:max<1s"), ("--callgraph", "Grid::at"):
        assert "several zones" in report(*options, status=1).stderr
    assert "never ran" in report("--budget", "parse:max<1s", status=1).stderr
