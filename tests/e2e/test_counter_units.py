"""A counter's unit, from the program to every output."""

import json
import re

from support.collector import Collector
from support.programs import compile_program, report_json, run
from support.recorded import PROGRAMS
from support.reports import problems
from support.serving import fetch
from support.top import Viewer, in_order

UNITS = {"heap": "bytes", "lag": "seconds", "load": "percent", "plain": None}


def units(report):
    return {counter["name"]: counter.get("unit") for counter in report["counters"]}


def test_a_unit_reaches_every_output(tmp_path):
    program = compile_program(PROGRAMS / "counter_units.c", tmp_path / "units")
    with Collector("--metrics", "127.0.0.1:0") as collector:
        run(program, env=collector.env)
        assert units(collector.json()) == UNITS
        assert problems(collector.json()) == {"bad_value": 1}

        text = collector.report().stdout
        assert re.search(r"^heap +3145731 +3145728 +3145731 +bytes$", text, re.M)
        assert re.search(r"^plain( +123456789){3} *$", text, re.M)

        page = fetch(collector.metrics, "/metrics")[1].decode()
        assert 'name="lag",unit="seconds"} 0.0125\n' in page and 'name="plain"} 123456789\n' in page

        events = json.loads(collector.report("--format", "trace").stdout)["traceEvents"]
        keys = {event["name"]: list(event["args"]) for event in events if event["ph"] == "C"}
        assert keys == {name: [unit or "value"] for name, unit in UNITS.items()}

        collector.report("-o", tmp_path / "saved.iprof")
    assert units(report_json(tmp_path / "saved.iprof")) == UNITS
    with Viewer(tmp_path / "saved.iprof") as top:
        top.wait_for("ended")
        top.press("7", in_order("3.00 MiB (3145731)", "12.5 ms", "37.5%", "123456789"))
        top.press("6", "CHANNEL", "3.00 MiB", "37.5%")
