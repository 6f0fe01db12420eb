"""Builds programs for libiprof-auto, and reads the call trees that they give."""

import re

from support.programs import REPORT, ROOT, compile_program, run

PROGRAMS = ROOT / "tests/e2e/programs/auto"
INSTRUMENT = "-finstrument-functions"
AUTO_LIBRARIES = ("iprof-auto", "iprof")
AUTO_FLAGS = ("-Wl,-u,__cyg_profile_func_enter", "-ldw")
CXX_OF = {"gcc": "g++", "clang": "clang++"}


def build(source, output, *flags, compiler=None, instrument=True):
    """`source` is a name in PROGRAMS, or a path."""
    if compiler and str(source).endswith(".cpp"):
        compiler = CXX_OF[compiler]
    flags = [*([INSTRUMENT] if instrument else []), *flags, *AUTO_FLAGS]
    return compile_program(
        PROGRAMS / source, output, *flags, libraries=AUTO_LIBRARIES, compiler=compiler
    )


def record(recording, *command, **variables):
    return run(*command, env={"IPROF_FILE": recording, **variables})


def paths_of(rows):
    """{"channel;outer;inner": calls} of (indent, name, calls), without the client's own time."""
    paths, stack = {}, []
    for indent, name, calls in rows:
        stack = [above for above in stack if above[0] < indent] + [(indent, name)]
        if len(stack) > 1 and name != "(iprof)":
            paths[";".join(name for _, name in stack)] = int(calls or 0)
    return paths


def call_tree(*source, **options):
    lines = run(REPORT, "--format", "tree", *source, **options).stdout.splitlines()
    header = next(i for i, line in enumerate(lines) if line.startswith("source "))
    start, end = lines[header].index("name"), lines[header].index("count") + len("count")
    rows = (line[start:end] for line in lines[header + 1 :] if re.search(r"\d\.\d", line[end:]))
    return paths_of(split_row(row) for row in rows)


def split_row(row):
    indent, name, calls = re.fullmatch(r"( *)(.*?)(?: +(\d+))? *", row).groups()
    return len(indent), name, calls


def expected_tree(text):
    """The same from an indented outline, with a name and its calls on each line."""
    return paths_of(split_row(line) for line in text.splitlines() if line.strip())
