"""structure.py OBJECTS SOURCE...: checks that files and folders use each other one way only.

A source and its header are one file here. It uses another if it includes it, or if its object,
under OBJECTS, needs a symbol that the other's defines.
"""

import graphlib
import os
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

# A folder may use those on the lines above its own. docs/architecture.md gives their jobs.
ORDER = """
protocol
client/os
client/os/auto client/os/addon client/os/tracy
client/base
client/symbols
client/fold
client/send
client/host
client/runtime
client/record
client/gl client/auto client/alloc client/locks
client/auto/exact client/ondemand client/tracy
client/ondemand/stubs
server/model/store
server/model/ingest server/model/query server/model/persist
server/model
server/export
server/recording
server/daemon server/local
viewer/source
viewer/common
viewer/report viewer/top/screen
viewer/top/state
viewer/top/parts
viewer/top/views
viewer/top
"""
RANKS = {folder: rank for rank, line in enumerate(ORDER.splitlines()) for folder in line.split()}

ONLY_COMPUTES = (
    r"(__)?(mem|str|stp|v?snprintf|assert_|stack_chk_|errno_|ctype_|isoc\d+_str)\w*"
    r"|__libc_single_threaded"
    r"|[mc]alloc|realloc|free|abort|qsort|bsearch|tfind|tsearch|fnmatch|basename|frexp|ldexp"
)

# For each file, those that it uses, and how.
Uses = dict[str, dict[str, str]]


def output(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def file_of(path: str) -> str:
    return os.path.splitext(path)[0]


def includes(sources: list[str]) -> Iterator[tuple[str, str, str]]:
    for source in sources:
        for header in re.findall(r'^\s*#\s*include "(.*)"', Path(source).read_text(), re.M):
            beside = os.path.normpath(os.path.join(os.path.dirname(source), header))
            for found in {header, beside}.intersection(sources):
                yield file_of(source), file_of(found), "includes"


def symbols_of_libc() -> set[str]:
    libc = output("cc", "-print-file-name=libc.so.6").strip()
    return set(re.findall(r"^(\w+)", output("nm", "-DP", "--defined-only", libc), re.M))


def calls_of_the_system(objects: str, sources: list[str]) -> Iterator[str]:
    """A port of the client touches only client/os."""
    portable = [s for s in sources if re.fullmatch(r"(client/(?!os/)|protocol/).*\.c", s)]
    paths = [f"{objects}/{file_of(source)}.o" for source in portable]
    listing = output("nm", "-APu", *paths) if paths else ""
    of_libc = symbols_of_libc()
    for path, symbol in re.findall(r"^(.*): (\S+) .", listing, re.M):
        if symbol in of_libc and not re.fullmatch(ONLY_COMPUTES, symbol):
            yield f"{file_of(os.path.relpath(path, objects))} calls {symbol} outside client/os"


def calls(objects: str, sources: list[str]) -> Iterator[tuple[str, str, str]]:
    files = {f"{objects}/{file_of(s)}.o": file_of(s) for s in sources if s.endswith(".c")}
    # Who calls one of these means the C library's, also where the client wraps it.
    of_libc = symbols_of_libc()
    definers = defaultdict(list)
    needs = []
    for path, symbol, kind in re.findall(r"^(.*): (\S+) (.)", output("nm", "-APg", *files), re.M):
        if kind in "Uvw":
            needs.append((files[path], symbol))
        elif symbol not in of_libc:
            definers[symbol].append(files[path])
    for user, symbol in needs:
        if definers[symbol]:
            # Two programs may each have a symbol of one name.
            used = max(definers[symbol], key=lambda file: len(os.path.commonpath([user, file])))
            yield user, used, f"needs {symbol} from"


def misplaced(uses: Uses) -> Iterator[str]:
    for folder in sorted({os.path.dirname(file) for file in uses} - set(RANKS)):
        yield f"{folder} has no place in the order of folders in {sys.argv[0]}"
    for user, all_used in uses.items():
        for used, how in all_used.items():
            own, other = os.path.dirname(user), os.path.dirname(used)
            if own != other and own in RANKS and RANKS.get(other, -1) >= RANKS[own]:
                yield f"against the order of folders: {user} {how} {used}"


def cycles(uses: Uses) -> Iterator[str]:
    rest = {user: dict(all_used) for user, all_used in uses.items()}
    while True:
        try:
            graphlib.TopologicalSorter(rest).prepare()
            return
        except graphlib.CycleError as error:
            files = error.args[1][::-1]
        steps = list(zip(files, files[1:]))
        yield "cycle:" + "".join(f"\n  {user} {rest[user][used]} {used}" for user, used in steps)
        for user, used in steps:
            del rest[user][used]


def main(objects: str, *given: str) -> int:
    sources = sorted(given)
    uses: Uses = {file_of(source): {} for source in sources}
    for user, used, how in (*includes(sources), *calls(objects, sources)):
        if user != used:
            uses[user].setdefault(used, how)
    faults = [*misplaced(uses), *cycles(uses), *calls_of_the_system(objects, sources)]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
