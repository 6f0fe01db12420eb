"""What a zone costs through Tracy's macros, beside iprof's own."""

import tempfile
from functools import partial
from pathlib import Path

from bench.harness import Table, interleave, ratios
from bench.zone_cost import IPROF_FLAGS, PACED_FRAMES, build, column, measure
from support.programs import BUILD, ROOT

TRACY_FLAGS = [
    "-DTRACY_ENABLE",
    f"-I{ROOT}/client/tracy/include",
    str(BUILD / "lib/libiprof-tracy.a"),
    *IPROF_FLAGS["static"],
]


def main() -> None:
    with Table("iprof-tracy") as table, tempfile.TemporaryDirectory() as folder:
        paced = partial(measure, env={"IPROF_FILE": "/dev/null"})
        for language in ("C", "C++"):
            cases = {
                name: partial(
                    paced,
                    build(Path(folder, name), language, flags),
                    "paced",
                    "one",
                    PACED_FRAMES,
                    1,
                )
                for name, flags in (("own", IPROF_FLAGS["static"]), ("tracy", TRACY_FLAGS))
            }
            results = interleave(5, cases)
            costs = ratios(column(results["tracy"], "zone"), column(results["own"], "zone"))
            table.row(f"a zone in {language}, to IPROF_ZONE", costs, at_most=1.05)


if __name__ == "__main__":
    main()
