"""The script in docs/ci.md, as it stands there."""

import os
import re

from support.manual import block
from support.programs import BUILD, report_json, run

SCRIPT = block("ci.md", "sh", containing="perf-gate.sh")
DEMO = BUILD / "bin/iprof-demo"


def test_the_script_runs_on_the_demo_and_fails_a_build_that_does_more(tmp_path):
    """tests/bench/bench_gate.py tells how fine a change it catches, with all its runs."""
    short, found = re.subn(r"--runs \d+", "--runs 2", SCRIPT)
    assert found == 1
    (tmp_path / "perf-gate.sh").write_text(short)
    for name, frames in [("base", 1), ("new", 8)]:
        (tmp_path / name).write_text(f"#!/bin/sh\nexec {DEMO} --frames {frames}\n")
        (tmp_path / name).chmod(0o755)
    env = {"PATH": f"{BUILD / 'bin'}:{os.environ['PATH']}"}
    done = run("sh", "perf-gate.sh", "./base", "./new", cwd=tmp_path, env=env, status=3)
    budgets = re.findall(r"--budget '(.*)'", SCRIPT)
    assert re.findall(r"budget '(.*)' is broken", done.stderr) == budgets
    assert "2 runs against 2" in done.stdout
    assert [report_json(tmp_path / f"perf/{n}.iprof")["frames"] for n in ("base", "new")] == [1, 8]
    (tmp_path / "perf-gate.sh").write_text(short.replace("+2.5%", "+900%"))
    run("sh", "perf-gate.sh", "./new", "./new", cwd=tmp_path, env=env, status=0)
