"""The metrics endpoint. tests/readers/test_prometheus.py puts its real readers on it."""

import gzip
import time

import pytest

from support.collector import Collector
from support.peer import GPU, SNAPSHOT, Connection, Peer, ns
from support.programs import BUILD, run, wait_for
from support.serving import fetch, finish_request, play, played, scrape, start_request

CALLS = 'iprof_zone_calls_total{process="game",zone="physics"}'


@pytest.fixture
def served():
    with Collector("--metrics", "127.0.0.1:0") as collector:
        yield collector


def test_zones_frames_counters_and_health(served):
    peer = Peer()
    for length in (500, 16, 16, 40):
        paths = {"main;physics": 2, "main;physics;collide": (1, 10)}
        peer.frame(length, paths, counters={"entities": length, "bytes": 2**53 - 1})
    peer.send(served.address)
    connection = Connection(served.address)
    connection.send(b"rubbish")
    connection.receive()

    expected = {
        CALLS: 4,
        'iprof_zone_calls_total{process="game",zone="collide"}': 40,
        'iprof_zone_self_seconds_total{process="game",zone="physics"}': 0.008,
        'iprof_zone_hier_seconds_total{process="game",zone="physics"}': 0.012,
        'iprof_frame_seconds_bucket{process="game",le="0.012"}': 0,
        'iprof_frame_seconds_bucket{process="game",le="0.0175"}': 2,
        'iprof_frame_seconds_bucket{process="game",le="0.05"}': 3,
        'iprof_program_value{process="game",name="entities"}': 40,
        'iprof_program_value{process="game",name="bytes"}': 2**53 - 1,
        "iprof_collector_live_sessions": 1,
        "iprof_collector_frames_total": 4,
        "iprof_collector_refusals_total": 1,
        "iprof_collector_memory_limit_bytes": 512 << 20,
    }
    page = scrape(served)
    assert {series: page.get(series) for series in expected} == expected


def test_recycled_workers_add_no_series_and_counters_outlive_them():
    zones = ["physics", *(f"zone {number}" for number in range(300))]
    with Collector("--metrics", "127.0.0.1:0", "--memory", 16) as collector:
        pages = []
        while not pages or pages[-1]["iprof_collector_evicted_sessions_total"] < 3:
            for _ in range(10):
                worker = played(2, zones, pid=len(pages) + 1)
                worker.goodbye()
                worker.send(collector.address).close()
            pages.append(scrape(collector))
    assert [page[CALLS] for page in pages] == [20 * (n + 1) for n in range(len(pages))]
    assert pages[-1].keys() == pages[0].keys()


def test_a_snapshot_adds_only_what_is_new_and_takes_nothing_back(served):
    peer = played(5).send(served.address)
    for sequence, calls, expected in [(5, 5, 5), (9, 9, 9), (10, 2, 9)]:
        samples = [peer.node("main;physics"), ns(calls), calls, ns(1)]
        peer.add(SNAPSHOT, 0, sequence, [0, sequence, 0, ns(sequence)], [samples])
        peer.send()
        assert scrape(served)[CALLS] == expected


@pytest.mark.parametrize("is_older, expected", [(True, 1), (False, 1001)])
def test_a_restart_does_not_count_a_programs_past_again(served, is_older, expected):
    peer = Peer(started_ns=time.time_ns() - is_older * 3600 * 10**9)
    samples = [peer.node("main;physics"), ns(1000), 1000, ns(1)]
    peer.add(SNAPSHOT, 0, 1000, [0, 1000, 0, ns(1000)], [samples])
    peer.sequence = 1000
    peer.frame(2, {"main;physics": 1})
    peer.send(served.address)
    assert scrape(served)[CALLS] == expected


def test_a_task_has_no_time_and_is_not_mixed_with_a_zone_of_its_name(served):
    run(BUILD / "tests/tasks", "nested", env=served.env)
    labels = '{{process="tasks",zone="{}"}}'.format
    page = scrape(served)
    assert page["iprof_zone_call_seconds_count" + labels("item")] == 1
    assert "iprof_zone_hier_seconds_total" + labels("item") not in page
    batches = [
        n for key, n in page.items() if key.startswith("iprof_zone_calls") and "batch" in key
    ]
    assert batches == [1, 1]


def test_series_are_capped_and_the_rest_is_summed(served):
    played(1, [f"zone {number}" for number in range(5000)]).send(served.address)
    for number in range(300):
        played(1, name=f"worker {number}").send(served.address).close()
    calls = {k: v for k, v in scrape(served).items() if k.startswith("iprof_zone_calls_total")}
    assert sum(calls.values()) == 5300 and len(calls) == 4096 + 257
    assert calls['iprof_zone_calls_total{process="game",zone="(other)"}'] == 5000 - 4096
    assert calls['iprof_zone_calls_total{process="(other)",zone="(other)"}'] == 45


def test_a_gpu_zone_is_apart_from_its_namesake(served):
    peer = Peer()
    peer.zone("on the GPU", name="physics", flags=GPU)
    peer.frame(16, {"main;physics": 1, "GPU;on the GPU": (1, 5)})
    peer.send(served.address)
    page = scrape(served)
    assert (page[CALLS], page[CALLS.replace("physics", "physics (GPU)")]) == (1, 5)


def test_names_stay_text(served):
    played(1, ['a"} 1\n\\', "\x1b[2J", "\\x1b[2J"], name="é").send(served.address)
    page = scrape(served)
    for label in (r"a\"} 1\n\\", r"\\x1b[2J", r"\\x5cx1b[2J"):
        assert page[f'iprof_zone_calls_total{{process="é",zone="{label}"}}'] == 1


def test_a_profile_ends_after_its_seconds(served):
    played(5, ["before"]).send(served.address)
    start = time.monotonic()
    status, body = fetch(served.metrics, "/debug/pprof/profile?seconds=1")
    # The collector counts from the start of its loop's turn, which can precede the request.
    assert time.monotonic() - start > 0.5
    assert status == 200 and b"before" not in gzip.decompress(body)


def test_bad_requests_name_their_cause(served):
    for seconds in ("0", "-1", "1.5", "x", "", "3601"):
        status, body = fetch(served.metrics, f"/debug/pprof/profile?seconds={seconds}")
        assert (status, body) == (400, b"seconds must be from 1 to 3600\n")
    assert fetch(served.metrics, "/")[0] == 404
    assert fetch(served.metrics, "/metrics", method="POST")[0] == 405


def test_a_profile_blocks_nothing_and_sigterm_sends_it_as_far_as_it_got(served):
    peer = played(5, ["before"]).send(served.address)
    request = start_request(served.metrics, "/debug/pprof/profile?seconds=600")
    wait_for(lambda: scrape(served)["iprof_collector_profiles"] == 1)
    play(peer, 3, ["during"])
    peer.send()
    assert served.stop() == 0
    status, body = finish_request(request)
    assert status == 200 and b"during" in gzip.decompress(body)
    assert b"before" not in gzip.decompress(body)


def test_an_abandoned_profile_frees_its_slot(served):
    played(1).send(served.address).close()
    path = "/debug/pprof/profile?seconds=600"
    requests = [start_request(served.metrics, path) for _ in range(16)]
    wait_for(lambda: scrape(served)["iprof_collector_profiles"] == 16)
    for request in requests:
        request.close()
    wait_for(lambda: scrape(served)["iprof_collector_profiles"] == 0)


@pytest.mark.parametrize("size", ["1536", " 1.5 gb\r", "1.5GiB", "1572864k", "1610612736B"])
def test_sizes_take_units(size):
    with Collector("--metrics", "127.0.0.1:0", "--memory", size) as collector:
        assert scrape(collector)["iprof_collector_memory_limit_bytes"] == 1536 << 20


def test_only_so_many_zones_get_a_histogram_of_their_calls():
    zones = [f"zone {number}" for number in range(600)]
    peer = played(1, zones)
    for zone in zones:
        peer.call_lengths(zone, {1: 1})
    with Collector("--metrics", "127.0.0.1:0") as collector:
        peer.send(collector.address)
        page = scrape(collector)
    assert sum(series.startswith("iprof_zone_call_seconds") for series in page) == 512 * 26
    assert page["iprof_collector_hidden_histograms_total"] == 600 - 512


@pytest.mark.parametrize("has_sampled", [False, True])
def test_calls_that_the_sampled_clock_may_have_timed_have_no_percentiles(has_sampled):
    peer = played(1, ["work"])
    peer.call_lengths("work", {1: 1}, has_sampled)
    with Collector("--metrics", "127.0.0.1:0") as collector:
        peer.send(collector.address)
        has_series = any(
            series.startswith("iprof_zone_call_seconds") for series in scrape(collector)
        )
        (zone,) = (zone for zone in collector.json()["zones"] if zone["name"] == "work")
    assert has_series == ("p50" in zone["per_call_ms"]) == (not has_sampled)
