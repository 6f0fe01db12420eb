"""Builds and runs programs/zone_cost.c, for iprof and for its peers."""

import json
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from support.programs import BUILD, CC, CXX, ROOT, environment, run

Result = dict[str, float]
COMPILERS = {"C": [CC, "-x", "c"], "C++": [CXX, "-x", "c++"]}
IPROF_INCLUDE = f"-I{ROOT}/client/include"
IPROF_FLAGS = {
    "static": [IPROF_INCLUDE, str(BUILD / "lib/libiprof.a")],
    "shared": [IPROF_INCLUDE, f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-liprof"],
}
PACED_FRAMES = 50
FLAT_FRAMES = 8_000  # 40 million zones


def build(output: Path, language: str, flags: Sequence[str]) -> Path:
    source = ROOT / "tests/bench/programs/zone_cost.c"
    common = ["-O2", "-pthread", "-D_GNU_SOURCE", f"-I{ROOT}"]
    run(*COMPILERS[language], *common, source, "-x", "none", *flags, "-o", output)
    return output


def cpu_ns(pid: int) -> int:
    """All that a process's threads have run, as the scheduler counts it."""
    tasks = Path(f"/proc/{pid}/task").iterdir()
    return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks)


def measure(
    program: Path,
    *arguments: object,
    env: Mapping[str, object],
    receiver: int | None = None,
    on_result: Callable[[], None] = lambda: None,
) -> Result:
    """`zone` is the cost on the program's thread, and `all` that with every other thread's CPU."""
    command = [str(word) for word in (program, *arguments)]
    with subprocess.Popen(command, env=environment(**env), stdout=subprocess.PIPE) as process:
        assert process.stdout and process.stdout.readline() == b"warm\n"
        before = cpu_ns(receiver) if receiver else 0
        result: Result = json.loads(process.stdout.readline())
        received_ns = cpu_ns(receiver) - before if receiver else 0
        on_result()
    assert process.returncode == 0
    result["zone"] = result["zone_ns"] / result["floor_ns"]
    order_ns = result["order_ns"]
    result["zone_in_order"] = (result["zone_ns"] + order_ns) / (result["floor_ns"] + order_ns)
    result["all"] = (result["cpu_ns"] + received_ns) / result["zones"] / result["floor_ns"]
    return result


def column(results: Sequence[Result], name: str) -> list[float]:
    return [result[name] for result in results]


def seconds(*command: object, env: Mapping[str, object] | None = None) -> float:
    """From starting a program to its end."""
    words, variables = [str(word) for word in command], environment(**(env or {}))
    start = time.perf_counter()
    subprocess.run(words, env=variables, check=True)
    return time.perf_counter() - start
