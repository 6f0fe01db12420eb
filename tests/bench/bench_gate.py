"""How often the recipe of docs/ci.md, as it stands there, is right on a busy machine."""

import os
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

from bench.harness import PROGRAMS, Table, interleave
from support.manual import block
from support.programs import BUILD, environment

TRIES = 20


def fails(folder: Path, new: str) -> bool:
    env = environment(PATH=f"{BUILD / 'bin'}:{os.environ['PATH']}")
    command = ["sh", "perf-gate.sh", "./base", f"./{new}"]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode in (0, 3), done.stderr
    return done.returncode == 3


def main() -> None:
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        folder = Path(name)
        (folder / "perf-gate.sh").write_text(block("ci.md", "sh", containing="perf-gate.sh"))
        for build in ("base", "same", "slower"):
            (folder / build).symlink_to(PROGRAMS / "gated_game")
        for core in os.sched_getaffinity(0):
            neighbour = subprocess.Popen([PROGRAMS / "neighbour", str(core + 1)])
            stack.enter_context(neighbour)
            stack.callback(neighbour.kill)
        with Table(f"The recipe for CI in {TRIES} tries, with a neighbour on each core") as table:
            failed = interleave(
                TRIES,
                {"same": lambda: fails(folder, "same"), "slower": lambda: fails(folder, "slower")},
            )
            table.row("fails a build that is 5% slower", [sum(failed["slower"])], "", at_least=19)
            table.row("fails an unchanged build", [sum(failed["same"])], "", at_most=1)


if __name__ == "__main__":
    main()
