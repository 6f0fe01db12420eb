"""Each limit, reached and passed by a real program. The largest are in tests/readers."""

import pytest

from support.hosts import Game, paths, profile
from support.programs import calls_by_name, wait_for
from support.reports import problems, zone_named


def numbered(stem, numbers):
    return {f"{stem} {number}" for number in numbers}


def names_in(rows):
    return {row["name"] for row in rows}


@pytest.mark.parametrize("excess", [0, 10])
def test_channel_names(collector, excess):
    _, report = profile(collector, "limits", "channel_names", 4096 + excess)
    past = {"(overflow)"} if excess else set()
    assert names_in(report["channels"]) == numbered("channel", range(4096)) | past
    assert calls_by_name(report) == {"work": 4096 + excess}
    assert problems(report) == ({"name_limit": excess} if excess else {})


@pytest.mark.parametrize("excess", [0, 10])
def test_counters(collector, excess):
    _, report = profile(collector, "limits", "counters", 1024 + excess)
    values = {counter["name"]: counter["last"] for counter in report["counters"]}
    assert values == {f"counter {number}": number for number in range(1024)}
    assert problems(report) == ({"name_limit": excess} if excess else {})


@pytest.mark.parametrize("excess", [0, 10])
def test_depth_of_distinct_callers(collector, excess):
    _, report = profile(collector, "limits", "depth", 1024 + excess)
    expected = numbered("zone", range(1024 + excess)) | {"after"}
    assert {n: calls for n, calls in calls_by_name(report).items() if calls} == dict.fromkeys(
        expected, 1
    )
    found = paths(collector)
    assert max(path.count(";zone") for path in found) == 1024 and "main;after" in found
    overflowed = {
        path.split(";")[2].replace("_", " ")
        for path in found
        if path.startswith("main;(overflow);")
    }
    assert overflowed == numbered("zone", range(1024, 1024 + excess))
    assert problems(report) == ({"depth_limit": excess} if excess else {})


@pytest.mark.parametrize("levels, found", [(1_000_000, set()), (1_200_000, {"depth_limit"})])
def test_direct_recursion(collector, levels, found):
    _, report = profile(collector, "limits", "recursion", levels)
    assert calls_by_name(report) == {"recursive": levels, "after": 1}
    zone = zone_named(report, "recursive")
    assert zone["recursion"] >= 1_000_000
    assert zone["hier_ms"] == zone["self_ms"] <= report["duration_ms"]
    assert paths(collector) == {"thread;recursive", "thread;after"}
    assert set(problems(report)) == found


@pytest.mark.parametrize("threads", [1024, 1500])
def test_live_threads(collector, threads):
    _, report = profile(collector, "limits", "live_threads", threads)
    assert (calls_by_name(report), problems(report)) == ({"live": threads}, {})


@pytest.mark.parametrize(
    "given, kept",
    [("é" * 512, "é" * 512), ("x" + "é" * 600, "x" + "é" * 511)],
    ids=["whole", "cut"],
)
def test_name_length(collector, given, kept):
    assert calls_by_name(profile(collector, "limits", "name", given)[1]) == {kept: 1}


@pytest.mark.parametrize("excess", [0, 10])
def test_messages_in_a_frame(collector, excess):
    _, report = profile(collector, "limits", "messages", 256 + excess)
    assert {message["text"] for message in report["messages"]} == numbered("message", range(256))
    assert problems(report) == ({"message_limit": excess} if excess else {})


def test_frames_marked_flat_out_keep_their_count_and_totals(collector):
    with Game(collector.address, 1) as game:
        game.play(2_000_000)

        def has_caught_up():
            game.play(1)  # merged frames are counted at the next mark that finds room
            game.flush()
            return calls_by_name(collector.json()) == game.calls()

        # The exit would give up on a collector that is seconds behind.
        wait_for(has_caught_up, "the collector")
    report = collector.json()
    assert (calls_by_name(report), report["frames"]) == (game.calls(), game.frames)
    assert set(problems(report)) <= {"merged_frames"}
