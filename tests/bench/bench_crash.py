"""How much of its end a program loses when it is killed."""

from bench.harness import PROGRAMS, Table
from support.programs import calls_by_name, report_json

LENGTHS_MS = range(110, 210, 5)


def lost_ms(length_ms: int, has_frames: bool) -> int:
    report = report_json("--", PROGRAMS / "crashing", length_ms, int(has_frames), status=None)
    counted: int = calls_by_name(report)["work"]
    return length_ms - counted


def main() -> None:
    with Table(f"What a program that is killed loses, at worst in {len(LENGTHS_MS)} runs") as table:
        for what, has_frames, limit_ms in (("with frames", True, 10), ("without", False, 50)):
            worst_ms = max(lost_ms(length_ms, has_frames) for length_ms in LENGTHS_MS)
            table.row(what, [worst_ms], "ms", at_most=limit_ms)


if __name__ == "__main__":
    main()
