"""The metrics endpoint, read by promtool, Prometheus and `go tool pprof`."""

import json
import os
import re
import subprocess
import time
import urllib.parse
from contextlib import contextmanager

from pytest import approx

from support.collector import Collector, ReservedPort
from support.peer import Peer
from support.programs import BUILD, DEADLINE_S, environment, run, wait_for
from support.serving import fetch, play, played, scrape

TOOLS = {"PATH": f"{BUILD}/tools/prometheus/usr/bin:{os.environ['PATH']}"}
METRICS = ("--metrics", "127.0.0.1:0")
AWKWARD = 'map<int, "a">\\n\n é}'
REQUESTS = 'sum by (le) (iprof_zone_call_seconds_bucket{zone="request"})'


def test_promtool_finds_nothing_wrong():
    with Collector(*METRICS) as collector:
        peer = Peer(name=AWKWARD)
        for _ in range(3):
            peer.frame(16, {("main", AWKWARD): 2, "main;\x1b[2J": 1}, counters={AWKWARD: -1e300})
        peer.call_lengths(AWKWARD, {2: 3})
        peer.send(collector.address)
        page = fetch(collector.metrics, "/metrics")[1].decode()
    assert "iprof_program_value{" in page and "iprof_zone_call_seconds_bucket{" in page
    done = run("promtool", "check", "metrics", input=page, env=TOOLS)
    assert done.stdout + done.stderr == ""


@contextmanager
def prometheus(folder, targets, token):
    job = {
        "job_name": "iprof",
        "authorization": {"credentials": token},
        "static_configs": [{"targets": targets}],
    }
    settings = {"global": {"scrape_interval": "200ms"}, "scrape_configs": [job]}
    (folder / "prometheus.yml").write_text(json.dumps(settings))
    with ReservedPort() as port:
        command = ["prometheus", f"--web.listen-address={port.address}"]
        command += [f"--config.file={folder}/prometheus.yml", f"--storage.tsdb.path={folder}/data"]
        with subprocess.Popen(command, env=environment(**TOOLS)) as process:
            try:
                yield lambda expression: ask(port.address, expression)
            finally:
                process.kill()


def ask(address, expression):
    try:
        status, body = fetch(address, "/api/v1/query?query=" + urllib.parse.quote(expression))
    except ConnectionError:
        return None
    rows = json.loads(body)["data"]["result"] if status == 200 else []
    return {row["metric"].get("zone"): float(row["value"][1]) for row in rows}


def test_prometheus_answers_a_query_across_two_collectors(tmp_path):
    env = {"IPROF_TOKEN": "fleet"}
    with Collector(*METRICS, env=env) as one, Collector(*METRICS, env=env) as two:
        played(100, ["physics"], token="fleet").send(one.address)
        played(50, ["physics", AWKWARD], token="fleet").send(two.address)
        for collector, tail_ms in ((one, 3), (two, 300)):
            run(BUILD / "tests/requests", tail_ms, env=collector.env)
        with prometheus(tmp_path, [one.metrics, two.metrics], "fleet") as query:
            expected = {
                "sum(up)": {None: 2},
                'sum by (zone) (iprof_zone_calls_total{process="game"})': {
                    "physics": 150,
                    AWKWARD: 50,
                },
                # Of 2000 requests, 20 are in the bucket from 2 to 5 ms, and 20 from 200 to 500 ms.
                f"histogram_quantile(0.984, {REQUESTS})": {None: approx(0.0035)},
                f"histogram_quantile(0.995, {REQUESTS})": {None: approx(0.35)},
                "count(iprof_frame_seconds_count)": {None: 2},
                "histogram_quantile(1, sum by (le) (iprof_frame_seconds_bucket))": {None: 0.0025},
            }

            def answers():
                return {expression: query(expression) for expression in expected}

            # A scrape that times out takes its series away until the next.
            wait_for(lambda: answers() == expected, answers)


def test_go_tool_pprof_fetches_the_next_seconds(tmp_path):
    with Collector(*METRICS) as collector:
        peer = played(100, ["physics", "before"]).send(collector.address)
        url = f"http://{collector.metrics}/debug/pprof/profile?seconds=600"
        env = environment(PPROF_TMPDIR=tmp_path, HOME=tmp_path)
        command = ["go", "tool", "pprof", "-top", "-unit=ms", url]
        start = time.monotonic()
        with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as pprof:
            wait_for(lambda: scrape(collector)["iprof_collector_profiles"] == 1)
            time.sleep(0.01)  # the length is in whole ms
            play(peer, 30, ["physics"])
            peer.send()
            played(7, ["newcomer"], name="other").send(collector.address)
            assert collector.stop() == 0  # which ends the profile
            table = pprof.communicate(timeout=DEADLINE_S)[0]
    rows = re.findall(r"^ *(\d+)ms .* (\w+)$", table, re.MULTILINE)
    assert rows == [("30", "physics"), ("7", "newcomer")], table
    length, unit = re.search(r"Duration: ([\d.]+)(m?s)", table).groups()
    assert 0 < float(length) / {"s": 1, "ms": 1000}[unit] <= time.monotonic() - start
