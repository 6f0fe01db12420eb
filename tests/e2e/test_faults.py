"""A real program's totals stay exact, whatever happens to the collector and the connection."""

import csv
import io
import random
import signal

import pytest

from support.collector import Collector, ReservedPort
from support.hosts import Game
from support.peer import SYNC, Peer
from support.programs import IS_SANITIZED, calls_by_name, wait_for
from support.proxy import Proxy
from support.reports import problems

# Frames of 1,000 zones that overfill the client's backlog and the kernel's buffers.
OUTAGE_FRAMES = 3000


def exact_report(collector, game):
    report = collector.json("--process", "all")
    assert (calls_by_name(report), report["frames"]) == (game.calls(), game.frames)
    assert len(report["processes"]) == 1
    return report


def has_caught_up(collector, game):
    return f",{2 * game.frames}" in collector.report("--format", "csv", status=None).stdout


def kept_frames(collector):
    rows = csv.DictReader(io.StringIO(collector.report("--format", "frames").stdout))
    return [int(row["frame"]) for row in rows if row["name"] == "zone 0"]


@pytest.mark.threaded
def test_a_collector_that_starts_late_gets_every_frame():
    with ReservedPort() as port, Game(port.address, 5) as game:
        game.play(100)
        game.flush()
        with Collector(listen=port.address) as collector:
            wait_for(lambda: has_caught_up(collector, game), "the client to connect by itself")
            game.finish()
            assert exact_report(collector, game)["lost_frames"] == 0
            assert kept_frames(collector) == list(range(100))


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
@pytest.mark.threaded
def test_totals_outlive_restarts_of_the_collector(number):
    with ReservedPort() as port, Game(port.address, 20) as game:
        for _ in range(3):
            with Collector(listen=port.address) as collector:
                game.play(50)
                game.flush()
                exact_report(collector, game)
                game.play(50)
                collector.process.send_signal(number)
                collector.process.wait()
            game.play(50)
        with Collector(listen=port.address) as collector:
            game.finish()
            assert exact_report(collector, game)["processes"][0]["state"] == "ended"
    assert game.errors == ""


def outlast(game):
    """Plays on while little or nothing gets through, and checks that memory is bounded."""
    for _ in range(OUTAGE_FRAMES // 50):
        peak_kib = game.play(50, 100)
        # Frames also pile up for a worker that gets no processor, which is another limit.
        game.wait_for_worker()
    assert IS_SANITIZED or peak_kib < 48 << 10


def check_gap(collector, game):
    wait_for(lambda: has_caught_up(collector, game), "the totals")
    last = ("--frame", game.frames - 1)
    wait_for(lambda: collector.report(*last, status=None).returncode == 0, "the last frame")
    game.finish()
    report = exact_report(collector, game)
    assert 0 < report["lost_frames"] < game.frames and problems(report) == {}
    assert "lost" in collector.report().stdout


def test_a_stopped_collector_costs_frames_but_no_totals(collector):
    with Game(collector.address, 1000) as game:
        game.play(10)
        game.flush()
        with collector.stopped():
            outlast(game)
        check_gap(collector, game)


def test_a_throttled_collector_costs_frames_but_no_totals(collector):
    with Proxy(collector.address, bytes_per_s=200_000) as proxy, Game(proxy.address, 1000) as game:
        game.play(10)
        game.flush()
        outlast(game)
        proxy.bytes_per_s = None
        check_gap(collector, game)


def test_the_exit_waits_while_the_systems_buffers_drain(collector):
    """The client has nothing left to send by then, and gets no answer for seconds."""
    with Proxy(collector.address) as proxy, Game(proxy.address, 100) as game:
        game.play(1)
        game.flush()
        proxy.bytes_per_s = 100_000
        game.play(400)
        game.play(1, 350_000)  # for a heartbeat, whose answer must not meet a closed socket
        game.play(400)
        game.finish()
        wait_for(lambda: collector.json()["processes"][0]["state"] != "live", "the last bytes")
        assert exact_report(collector, game)["processes"][0]["state"] == "ended"


def test_a_program_that_dies_while_the_collector_is_behind_keeps_what_it_wrote(collector):
    zones = {f"main;zone {zone}": 0.001 for zone in range(200)}
    peer = Peer().send(collector.address)
    start = len(peer.data)
    for _ in range(300):
        peer.frame(1, zones)
        peer.add(SYNC, 0)
    with collector.stopped():
        peer.connection.send(peer.data[start:])
        peer.close()
    wait_for(lambda: collector.json()["processes"][0]["state"] == "lost", "the last bytes")
    assert collector.json()["frames"] == 300


def test_a_sync_with_much_input_behind_it_is_answered_once_that_is_in(collector):
    peer = Peer().send(collector.address)
    start = len(peer.data)
    peer.add(SYNC, 7)
    for _ in range(100):
        peer.frame(1, {f"main;zone {zone}": 0.001 for zone in range(200)})
    with collector.stopped():
        peer.connection.send(peer.data[start:])
    assert peer.connection.receive() == [SYNC, 7]
    assert collector.json()["frames"] == 100


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.threaded
def test_cuts_at_random_bytes_lose_nothing_and_count_nothing_twice(collector, seed):
    chance = random.Random(seed)
    cuts = [chance.randrange(1, chance.choice([200, 3000, 12000])) for _ in range(60)]
    with Proxy(collector.address, cuts) as proxy, Game(proxy.address, 20) as game:
        while proxy.cuts_made < len(cuts):
            game.play(10)
            game.flush()
        game.finish()
    assert exact_report(collector, game)["lost_frames"] == 0
    assert kept_frames(collector) == list(range(game.frames))
    assert game.errors == ""


@pytest.mark.parametrize("cuts", [[2000, 3000], [20, 3000, 9000]])
@pytest.mark.threaded
def test_cuts_during_the_exit_are_not_taken_for_its_answer(collector, cuts):
    with Proxy(collector.address, cuts) as proxy, Game(proxy.address, 20) as game:
        game.play(100)
    assert exact_report(collector, game)["processes"][0]["state"] == "ended"
