"""Runs e2e/programs/shares.c on the sampled clock, and compares the report with its own times."""

from support.programs import ROOT, report_json, run

SOURCE = ROOT / "tests/e2e/programs/shares.c"
ALLOWED_POINTS = 5


def sample(folder, *command):
    """The report, the most that a zone's share is off by, and the share of stalls, in points."""
    env = {"IPROF_CLOCK": "sampled", "IPROF_FILE": folder / "%p.iprof"}
    words = run(*command, env=env).stderr.split()
    true_ms = dict(zip(words[::2], map(float, words[1::2])))
    del true_ms["stalled"]
    stalled_ms = sum(float(ms) for word, ms in zip(words[::2], words[1::2]) if word == "stalled")
    report = report_json(*folder.glob("*.iprof"))
    self_ms = {zone["name"]: zone["self_ms"] for zone in report["zones"]}
    worst_ms = max(abs(self_ms[name] - ms) for name, ms in true_ms.items())
    return report, *(100 * ms / sum(true_ms.values()) for ms in (worst_ms, stalled_ms))


def was_paused(report):
    return "sampling_paused" in [problem["kind"] for problem in report["problems"]]
