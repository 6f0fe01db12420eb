"""What iprof-locks adds to a lock that nobody else wants."""

import functools

from bench.harness import PROGRAMS, Table, interleave, ratios
from support.programs import BUILD, run

ROUNDS = 7
KINDS = {"mutex": "a mutex", "read": "a read lock", "write": "a write lock"}


def pair_ns(kind: str, preload: str) -> float:
    variables = {"IPROF_FILE": "/dev/null", "LD_PRELOAD": preload}
    return float(run(PROGRAMS / "lock_pairs", kind, env=variables).stdout)


def main() -> None:
    preloads = {"plain": "", "timed": str(BUILD / "lib/libiprof-locks.so")}
    with Table("An uncontended lock and unlock, with iprof-locks against without") as table:
        for kind, title in KINDS.items():
            cases = {name: functools.partial(pair_ns, kind, it) for name, it in preloads.items()}
            times = interleave(ROUNDS, cases)
            table.row(f"{title}, without", times["plain"], "ns")
            table.row(title, ratios(times["timed"], times["plain"]), at_most=1.4)


if __name__ == "__main__":
    main()
