"""What tasks cost, alone and in the server of docs/servers.md."""


import re
import subprocess
import time
from functools import partial

from bench.harness import PROGRAMS, Table, interleave, ratios
from support.collector import Collector
from support.programs import BUILD, calls_by_name, environment, run, status_field

SHOP = BUILD / "examples/shop"
REQUESTS = 30000  # so many that the one slow request is over before the last
COUNT = 2000000
THROUGHPUT_ROUNDS = 41


def cost_ns(collector: Collector, what: str) -> list[float]:
    done = run(PROGRAMS / "task_cost", what, COUNT, env=collector.env)
    return [float(word) for word in done.stdout.split()]


def add_costs(table: Table, collector: Collector) -> None:
    titles = {"tasks": "a task", "crowded": "with 100,000 open", "scoped": "with a scope"}
    costs = interleave(7, {what: partial(cost_ns, collector, what) for what in ("zones", *titles)})
    for column, whose in enumerate(("of its thread", "with the worker")):
        zones = [cost[column] for cost in costs["zones"]]
        for what, title in titles.items():
            values = ratios([cost[column] for cost in costs[what]], zones)
            table.row(
                f"{title}, CPU time {whose}", values, "zones", None if what == "scoped" else 3
            )


def rate(collector: Collector, **settings: int) -> float:
    done = run(SHOP, REQUESTS, env={**collector.env, **settings})
    return float(done.stderr.split()[0])


def add_throughput(table: Table, collector: Collector) -> None:
    """Against the same file, as another build's search loop lies elsewhere and differs by more."""
    cases = {
        "plain": partial(rate, collector, IPROF_ENABLE=0),
        "throughput that it loses": partial(rate, collector),
        "with IPROF_CPU=0": partial(rate, collector, IPROF_CPU=0),
    }
    rates = interleave(THROUGHPUT_ROUNDS, cases)
    assert calls_by_name(collector.json("--process", "shop"))["request"] % REQUESTS == 0
    plain = rates.pop("plain")
    table.row("the shop with IPROF_ENABLE=0", [value / 1000 for value in plain], "k/s")
    for (what, values), target in zip(rates.items(), (3, None)):
        table.row(what, [100 - 100 * share for share in ratios(values, plain)], "%", target)


def peaks_kib(requests: int) -> tuple[int, int]:
    """Of the shop, and of a collector of its own."""
    with Collector() as collector:
        command = [str(SHOP), str(requests)]
        shop = subprocess.Popen(command, env=environment(**collector.env), stderr=subprocess.PIPE)
        peak = 0
        # The peak that wait4 gives is that of this process, from before the exec.
        while shop.poll() is None:
            with open(f"/proc/{shop.pid}/status") as status:
                found = re.search(r"VmHWM:\s+(\d+)", status.read())
            peak = int(found[1]) if found else peak
            time.sleep(0.02)
        assert shop.returncode == 0
        return peak, status_field(f"/proc/{collector.process.pid}", "VmHWM")


def main() -> None:
    with Table("Tasks, and a libuv server with five zones and a task for each request") as table:
        with Collector() as collector:
            add_costs(table, collector)
            add_throughput(table, collector)
        short, long = peaks_kib(2 * REQUESTS), peaks_kib(20 * REQUESTS)
        for whose, before, after in zip(("the shop", "its collector"), short, long):
            table.row(f"peak memory of {whose} at ten times the run", [after / before], at_most=1.1)


if __name__ == "__main__":
    main()
