"""Runs e2e/programs/cpu_time.c, and compares the report with its own readings at every edge."""

import json
from pathlib import Path

from support.programs import ROOT, report_json, run

SOURCE = ROOT / "tests/e2e/programs/cpu_time.c"
MODES = ("alone", "crowded", "beside", "fibers")
Zone = dict[str, float]


def measure(folder: Path, *command: object) -> dict[str, tuple[Zone, Zone]]:
    """For each zone, what iprof reports and what the program read."""
    path = folder / "cpu.iprof"
    lines = run(*command, env={"IPROF_FILE": path}).stdout.splitlines()
    reported = {zone["name"]: zone for zone in report_json(path)["zones"]}
    path.unlink()
    return {zone["name"]: (reported[zone["name"]], zone) for zone in map(json.loads, lines)}


def points_off(pair: tuple[Zone, Zone], *parts: str) -> float:
    """How far the two disagree on the share of those parts in self time."""
    ours, theirs = (sum(zone[f"{part}_ms"] for part in parts) / zone["self_ms"] for zone in pair)
    return 100 * abs(ours - theirs)
