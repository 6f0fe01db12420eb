"""How much of its end a program loses when it is killed."""

from bench.harness import PROGRAMS, Table
from support.programs import calls_by_name, report_json

RUNS = 20
# Its title, the program's argument, the calls of the shortest run, and the target.
CASES = (
    ("with frames", "frames", 110, 10),
    ("of the frames that ended 10 ms before, the last too early", "early", 110, 0),
    ("the same of a channel's own frame", "own", 110, 0),
    ("the same of a real-time channel's, after a pause", "audio", 12, 0),
    ("without", "none", 110, 50),
    ("without, with 20,000 active call paths", "wide", 310, 50),
    ("without, just after it was idle", "rested", 5, 50),
)


def lost_ms(length_ms: int, way: str) -> int:
    report = report_json("--", PROGRAMS / "crashing", length_ms, way, status=None)
    counted: int = calls_by_name(report).get("work", 0)
    return length_ms - counted - (10 if way in ("early", "own", "audio") else 0)


def main() -> None:
    with Table(f"What a program that is killed loses, at worst in {RUNS} runs") as table:
        for what, way, shortest_ms, limit_ms in CASES:
            worst_ms = max(lost_ms(shortest_ms + 5 * run, way) for run in range(RUNS))
            table.row(what, [worst_ms], "ms", at_most=limit_ms)


if __name__ == "__main__":
    main()
