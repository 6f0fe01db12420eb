"""How every benchmark measures and prints: ratios from interleaved rounds of one run."""

import statistics
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from support.programs import BUILD

PROGRAMS = BUILD / "tests/bench/programs"
T = TypeVar("T")


def interleave(rounds: int, cases: Mapping[str, Callable[[], T]]) -> dict[str, list[T]]:
    """Runs each case once a round, so that a slow spell of the machine hits them all alike."""
    results: dict[str, list[T]] = {name: [] for name in cases}
    for _ in range(rounds):
        for name, case in cases.items():
            results[name].append(case())
    return results


def ratios(values: Sequence[float], floors: Sequence[float]) -> list[float]:
    return [value / floor for value, floor in zip(values, floors, strict=True)]


class Table:
    """Prints rows as they come. Leaving it exits with status 1 if a target was missed."""

    def __init__(self, title: str) -> None:
        self.missed = False
        print(f"\n{title}", flush=True)

    def row(
        self,
        what: str,
        values: Sequence[float],
        unit: str = "x",
        at_most: float | None = None,
        at_least: float | None = None,
    ) -> None:
        """Shows the median of the rounds, their quartiles, and the target if there is one."""
        median = statistics.median(values)
        spread = verdict = ""
        if len(values) > 1:
            low, _, high = statistics.quantiles(values, method="inclusive")
            spread = f"({low:.3f} to {high:.3f})"
        if at_most is not None or at_least is not None:
            met = (at_most is None or median <= at_most) and (
                at_least is None or median >= at_least
            )
            bounds = (">=", at_least), ("<=", at_most)
            target = ", ".join(f"{sign} {bound:.3g}" for sign, bound in bounds if bound is not None)
            verdict = f"target {target}: {'met' if met else 'MISSED'}"
            self.missed |= not met
        print(f"  {what:<58} {median:>9.3f} {unit:<5} {spread:<22} {verdict}".rstrip(), flush=True)

    def __enter__(self) -> "Table":
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        if kind is None and self.missed:
            sys.exit(1)
