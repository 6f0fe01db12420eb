"""The script in docs/ci.md, as it stands there."""

import os
import re
import sys

import pytest

from support.manual import block
from support.programs import BUILD, ROOT, calls_by_name, report_json, run

SCRIPT = block("ci.md", "sh", containing="perf-gate.sh")
# It stands in for a build of the demo, with figures that no machine's load changes.
PROGRAM = """#!{python} -B
import os, sys
from support.peer import Peer

peer = Peer(token=os.environ["IPROF_TOKEN"])
for _ in range(int(sys.argv[sys.argv.index("--frames") + 1])):
    paths = {{"main;simulate": {simulate_ms}, "main;simulate;split cell": (1, {splits}, 0.01)}}
    peer.frame({frame_ms}, paths)
peer.goodbye()
peer.send(os.environ["IPROF_ADDR"])
"""
USUAL = {"simulate_ms": 3, "splits": 500, "frame_ms": 16}


def executable(path, text):
    path.write_text(text)
    path.chmod(0o755)
    return path


@pytest.mark.parametrize(
    "change, broken",
    [
        ({}, []),
        ({"simulate_ms": 3.5, "splits": 499}, []),
        ({"simulate_ms": 4.5}, ["simulate:p50<+25%"]),
        ({"splits": 501}, ["split cell:calls<=+0%"]),
        ({"frame_ms": 21}, ["(frame):p50<20ms"]),
    ],
    ids=["same", "within", "slower", "more calls", "long frames"],
)
def test_the_script_fails_just_the_regressions(tmp_path, change, broken):
    script = executable(tmp_path / "perf-gate.sh", SCRIPT)
    base, new = (
        executable(tmp_path / name, PROGRAM.format(python=sys.executable, **figures))
        for name, figures in [("base", USUAL), ("new", {**USUAL, **change})]
    )
    env = {"PATH": f"{BUILD / 'bin'}:{os.environ['PATH']}", "PYTHONPATH": ROOT / "tests"}
    done = run(script, base, new, cwd=tmp_path, env=env, status=3 if broken else 0)
    assert re.findall(r"budget '(.*)' is broken", done.stderr) == broken
    assert "against the base" in done.stdout
    assert report_json(tmp_path / "perf/new.iprof")["frames"] == 600
    assert "simulate" in (tmp_path / "perf/worst-frame.txt").read_text()


def test_the_demo_has_the_zones_of_the_script():
    zones = set(re.findall(r"--budget '(\w.*):", SCRIPT))
    calls = calls_by_name(report_json("--", BUILD / "bin/iprof-demo", "--frames", 2))
    assert len(zones) == 2 and zones <= set(calls)
