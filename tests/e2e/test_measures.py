"""The further measures, from a scripted stream to every output."""

import csv
import json
import random

import pytest

from support.collector import Collector
from support.peer import BLOCKED, FAULTS, FRAME, LATE, PREEMPTED, Peer, ns
from support.programs import REPORT, report_json, run
from support.reports import zone_named
from support.serving import scrape
from support.top import Viewer, in_order, row

ALL = (BLOCKED, PREEMPTED, FAULTS)
KEYS = ("cpu_ms", "blocked_ms", "preempted_ms", "faults")


def game(frames=10):
    """`mix` runs on a channel that takes no further measure, and `log` on both."""
    peer = Peer()
    peer.channel("main", measured=ALL)
    for number in range(frames):
        wait = 24 if number == 7 else 4
        paths = {"main": 2, "main;load": 3, "main;load;read": wait + 1, "main;solve": 4}
        paths |= {"main;log": 1, "audio;mix": 2, "audio;log": 1}
        further = [
            ("main", BLOCKED, ns(1.5)),
            ("main;load", FAULTS, 12),
            ("main;load;read", BLOCKED, ns(wait)),
            ("main;load;read", FAULTS, 1),
            ("main;solve", PREEMPTED, ns(0.5)),
            ("main;solve", 40, 7),  # of a later release
        ]
        peer.frame(wait + 11, paths, further=further)
    return peer


def saved(peer, path):
    peer.goodbye()
    path.write_bytes(peer.data)
    return path


@pytest.fixture
def recording(tmp_path):
    return saved(game(), tmp_path / "game.iprof")


def table(*arguments):
    lines = run(REPORT, *arguments).stdout.split("\n\n")[0].splitlines()[1:]
    return [" ".join(line.split()) for line in lines]


def further_of(figures):
    return [figures.get(key) for key in KEYS]


def test_json_has_both_forms_and_leaves_out_what_was_not_measured(recording):
    report = report_json(recording)
    load = zone_named(report, "load")
    assert further_of(load) == [30, 0, 0, 120] and further_of(load["hier"]) == [40, 60, 0, 130]
    assert further_of(zone_named(report, "solve")) == [35, 0, 5, 0]
    for name in ("mix", "log"):
        assert not {*KEYS, "hier"} & set(zone_named(report, name))
    main = report_json(recording, "--channel", "main")
    assert further_of(zone_named(main, "log")) == [10, 0, 0, 0]
    assert further_of(main["outside"]) == [5, 15, 0, 0]


def test_text_adds_the_measures_that_were_taken_and_columns_picks_them(recording):
    rows = table(recording, "--sort", "Blocked")
    assert rows[0] == "zone self ms hier ms calls heat cpu ms blocked ms preempted ms faults"
    assert rows[1] == "read 70.000 70.000 10 1.00 10.000 60.000 0.000 10"
    assert "mix 20.000 20.000 10 0.00 - - - -" in rows
    assert table(recording, "--channel", "audio")[0] == "zone self ms hier ms calls heat"
    chosen = ("--columns", "name, hier_blocked ,CPU_ms,longest")
    assert table(recording, *chosen, "--sort", "hier faults")[:2] == [
        "zone hier blocked ms cpu ms longest ms",
        "load 60.000 30.000 3.000",
    ]
    assert "callee read 60.000 10.000 25.000" in table(recording, *chosen, "--callgraph", "load")
    assert "sim.c:41 load 60.000 30.000 3.000" in table(recording, *chosen, "--format", "tree")


def test_csv_keeps_its_columns_unless_asked(recording):
    def records(*arguments):
        return list(csv.reader(run(REPORT, recording, *arguments).stdout.splitlines()))

    plain = records("--format", "csv", "--sort", "cpu")
    assert plain[1] == ["name", "self (ms)", "hier (ms)", "calls"] and plain[2][0] == "solve"
    chosen = records("--format", "csv", "--columns", "cpu,hier_faults")
    assert chosen[1] == ["name", "cpu (ms)", "hier faults"]
    assert ["load", "30.000000", "130"] in chosen and ["mix", "", ""] in chosen
    frame = records("--format", "frames", "--frame", 7, "--columns", "hier_blocked,cpu,calls")
    assert ["7", "35.000000", "load", "24.000000", "3.000000", "1"] in frame
    assert ["7", "35.000000", "log", "", "", "2"] in frame


def test_folded_stacks_weigh_any_summed_measure(recording):
    folded = (recording, "--format", "folded", "--columns", "faults")
    lines = run(REPORT, *folded).stdout.splitlines()
    assert {"main;load 120", "main;load;read 10"} <= set(lines) and "audio" not in "".join(lines)
    assert "not measured" in run(REPORT, *folded, "--channel", "audio", status=1).stderr


def test_one_frame_and_smoothed_figures(recording):
    read = zone_named(report_json(recording, "--frame", "worst"), "read")
    assert further_of(read) == [1, 24, 0, 1] and further_of(read["over_median"]) == [0, 20, 0, 0]
    for speed in (0, 1, 2):
        solve = zone_named(report_json(recording, "--smoothing", speed), "solve")
        assert further_of(solve) == [3.5, 0, 0.5, 0]


@pytest.mark.parametrize(
    "budget, status, words",
    [
        ("load:cpu<=40ms", 0, ""),
        ("load:cpu<40ms", 3, "cpu is 40.000 ms"),
        ("load:self_cpu<=30ms", 0, ""),
        ("load:faults<130", 3, "faults is 130,"),
        ("load:faults<1ms", 2, "no unit"),
        ("mix:cpu<1s", 1, "cpu was not measured on all of its channels"),
    ],
)
def test_budgets_hold_callees_and_never_pass_on_what_is_absent(recording, budget, status, words):
    assert words in run(REPORT, recording, "--budget", budget, status=status).stderr


def test_the_frame_has_the_cpu_time_of_all_zones_and_outside_them(recording):
    done = run(REPORT, recording, "--channel", "main", "--budget", "(frame):cpu<1ms", status=3)
    assert "cpu is 90.000 ms" in done.stderr


def test_a_run_without_a_measure_does_not_count_as_0_in_a_merge(recording, tmp_path):
    old = Peer(pid=7)
    old.frame(5, {"main;solve": 5})
    report = report_json(recording, saved(old, tmp_path / "old.iprof"))
    assert "cpu_ms" not in zone_named(report, "solve") and "cpu_ms" in zone_named(report, "read")


def test_random_trees_have_the_same_figures_in_each_frame_and_once_saved(tmp_path):
    dice, peer, expected = random.Random(5), Peer(), []
    peer.channel("main", measured=ALL)
    # A zone under itself, by way of another, must not count twice.
    paths = ["main;a", "main;a;b", "main;a;b;a", "main;a;b;a;c", "main;c", "main;c;b"]
    for _ in range(40):
        blocked = {path: dice.choice([0, 0, 1, 3]) for path in dice.sample(paths, 4)}
        further = [(path, BLOCKED, ns(ms)) for path, ms in blocked.items() if ms]
        peer.frame(50, dict.fromkeys(paths, 5), further=further)
        under = {z: [path for path in paths if z in path.split(";")] for z in "abc"}
        expected.append({z: sum(blocked.get(path, 0) for path in under[z]) for z in "abc"})
    original, copy = saved(peer, tmp_path / "a.iprof"), tmp_path / "b.iprof"
    run(REPORT, original, "-o", copy)
    for path in (original, copy):
        frames = run(REPORT, path, "--format", "frames", "--columns", "hier_blocked").stdout
        found = [{} for _ in expected]
        for number, _, zone, ms in list(csv.reader(frames.splitlines()))[1:]:
            found[int(number)][zone] = float(ms)
        assert found == expected
        totals = {zone["name"]: zone["hier"]["blocked_ms"] for zone in report_json(path)["zones"]}
        assert totals == {z: sum(frame[z] for frame in expected) for z in "abc"}
    smoothed = [report_json(path, "--smoothing", 2)["zones"] for path in (original, copy)]
    assert json.dumps(smoothed[0]) == json.dumps(smoothed[1])


def test_a_late_value_amends_its_frame_and_no_metric_goes_down():
    def seconds(name):
        return page.get(f'iprof_zone_{name}_seconds_total{{process="game",zone="solve"}}')

    with Collector("--metrics", "127.0.0.1:0") as collector:
        peer = game(2).send(collector.address)
        page = scrape(collector)
        assert (seconds("cpu"), seconds("blocked"), seconds("preempted")) == (0.007, 0, 0.001)
        assert page['iprof_zone_faults_total{process="game",zone="load"}'] == 24
        assert not [series for series in page if "cpu" in series and "mix" in series]

        peer.sequence += 1
        late = [[], [], [], [peer.node("main;solve"), BLOCKED, ns(3)]]
        peer.add(FRAME, LATE, peer.sequence, 0, 1, ns(15), ns(15), late)
        peer.send()
        page = scrape(collector)
        assert (seconds("cpu"), seconds("blocked")) == (0.007, 0.003)
        assert further_of(zone_named(collector.json("--frame", 1), "solve")) == [0.5, 3, 0.5, 0]


def test_the_viewer_shows_sorts_and_picks_them(recording):
    with Viewer(recording, size=(160, 40)) as top:
        top.wait_for(in_order("CALLS", "CPU ms", "BLOCKED ms", "PREEMPTED ms", "FAULTS"))
        top.press("m m m", "▼CPU ms", in_order("CPU ms", "solve", "load", "read"))
        top.press("m", "▼BLOCKED ms", in_order("BLOCKED ms", "read", "load"))
        top.press("m m m", "▼SELF ms")
    with Viewer(recording, "--columns", "hier_cpu,faults", "--sort", "faults") as top:
        screen = top.wait_for("▼FAULTS", row("load", "17.6", "40.000", 120), row("11.8", "-", "-"))
        assert "SELF ms" not in screen


def test_a_real_time_channel_does_not_hide_what_threads_did_outside_their_zones(tmp_path):
    live_custom_realtime = 7
    peer = Peer()
    peer.channel("main", measured=ALL)
    peer.channel("audio", flags=live_custom_realtime)
    peer.frame(10, {"main": 10, "audio": 8, "audio;mix": 2}, further=[("main", PREEMPTED, ns(3))])
    peer.goodbye()
    (tmp_path / "run.iprof").write_bytes(peer.data)
    report = report_json(tmp_path / "run.iprof")
    assert further_of(report["outside"]) == [7, 8, 3, 0]
    assert "cpu_ms" not in zone_named(report, "mix")
