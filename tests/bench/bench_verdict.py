"""How often the verdict names the culprit and the reason that a seeded program planted."""

import tempfile
from collections import Counter
from pathlib import Path

from bench.harness import PROGRAMS, Table
from support.programs import BUILD, REPORT, report_json, run

SEEDS, HITCHES = (1, 2, 3, 4), 60
OUTCOMES = ("right", "wrong", "spread")


def judge(seed: int, recording: Path, outcomes: Counter[str]) -> None:
    options = ("--record", recording, "-o", "/dev/null")
    played = run(REPORT, *options, "--", PROGRAMS / "hitch_corpus", seed, HITCHES)
    for line in played.stdout.splitlines():
        number, *planted = line.split(",")
        if planted == ["spoiled"]:
            outcomes["spoiled"] += 1
            continue
        frame = report_json(recording, "--frame", number)["frame"]
        found = [frame.get(key) for key in ("culprit", "culprit_channel", "reason")]
        outcome = "right" if found == planted else "wrong" if any(found) else "spread"
        outcomes[outcome] += 1
        if outcome != "right":
            print(f"    seed {seed}, {', '.join(planted)}: {frame['verdict']}")


def main() -> None:
    outcomes: Counter[str] = Counter()
    with Table("The verdict on planted hitches") as table:
        with tempfile.TemporaryDirectory(dir=BUILD) as folder:
            for seed in SEEDS:
                judge(seed, Path(folder) / f"{seed}.iprof", outcomes)
        spoiled = outcomes.pop("spoiled", 0)
        table.row("hitches whose cause is known", [outcomes.total()], "", at_least=200)
        table.row("others, which delays that were not planted spoiled", [spoiled], "")
        percent = {name: [100 * outcomes[name] / outcomes.total()] for name in OUTCOMES}
        table.row("right in culprit, thread and reason", percent["right"], "%", at_least=95)
        table.row("wrong in any of them", percent["wrong"], "%", at_most=1)
        table.row("spread over many zones", percent["spread"], "%")


if __name__ == "__main__":
    main()
