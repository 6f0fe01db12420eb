"""What a report and the overlay take of a frame, on the thread that draws, with 200 zones."""

from functools import partial

from bench.harness import PROGRAMS, Table, interleave
from support.programs import run

FRAME_MS = 1000 / 60
CASES = {
    "table": "a screen of rows, and the frame times",
    "zone": "a screen of rows, and a zone's history",
    "call-graph": "a call graph, and its zone's history",
    "held": "one held frame, and a zone's history",
    "reset": "after a reset, and a zone's history",
}


def percent_of_frame(case: str) -> float:
    done = run(PROGRAMS / "overlay_cost", case, 90, env={"IPROF_FILE": "/dev/null"})
    return 100 * float(done.stdout) / FRAME_MS


def main() -> None:
    with Table("Report and overlay with 200 zones, as a share of a 16.7 ms frame") as table:
        rounds = interleave(3, {case: partial(percent_of_frame, case) for case in CASES})
        for case, what in CASES.items():
            table.row(what, rounds[case], "%", at_most=1)


if __name__ == "__main__":
    main()
