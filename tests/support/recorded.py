"""Runs a program that records itself, and reads the recording with iprof-report."""

import csv
import io
import json
from functools import cached_property

from support.programs import REPORT, ROOT, calls_by_name, run
from support.reports import paths_in_folded, problems

PROGRAMS = ROOT / "tests/e2e/programs"


class Recorded:
    def __init__(self, folder, *command, status=0, **variables):
        self.path = folder / "run.iprof"
        done = run(*command, status=status, env={"IPROF_FILE": self.path, **variables})
        self.stdout, self.stderr = done.stdout, done.stderr

    def text(self, kind, *options):
        return run(REPORT, "--format", kind, *options, self.path).stdout

    def json(self, *options):
        return json.loads(self.text("json", *options))

    @cached_property
    def report(self):
        return self.json()

    @property
    def zones(self):
        return {zone["name"]: zone for zone in self.report["zones"]}

    @property
    def calls(self):
        return calls_by_name(self.report)

    @property
    def problems(self):
        return problems(self.report)

    @property
    def paths(self):
        return paths_in_folded(self.text("folded", "--min-hier=0"))

    def frames(self, zone, *options):
        """The zone's hier ms and calls in each frame in which it ran."""
        rows = csv.DictReader(io.StringIO(self.text("frames", *options)))
        return {
            int(row["frame"]): (float(row["hier (ms)"]), int(row["calls"]))
            for row in rows
            if row["name"] == zone
        }
