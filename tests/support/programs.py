"""Finds, builds and runs real programs."""

import json
import os
import re
import shlex
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("IPROF_BUILD", ROOT / "build"))
SERVER, TOP, REPORT = (str(BUILD / "bin" / f"iprof-{name}") for name in ("server", "top", "report"))
CC = os.environ.get("CC") or "cc"
CXX = os.environ.get("CXX") or "c++"
# What the build was instrumented with, which programs that link it need too.
TEST_CFLAGS = shlex.split(os.environ.get("TEST_CFLAGS", ""))
IS_SANITIZED = any(flag.startswith("-fsanitize") for flag in TEST_CFLAGS)
INCLUDES = [f"-I{ROOT / folder}" for folder in (".", "client/include", "server/local/include")]
LINK_SHARED = [f"-L{BUILD / 'lib'}", f"-Wl,-rpath,{BUILD / 'lib'}", "-liprof"]
DEADLINE_S = 60


def wait_for(condition, what="the condition", deadline_s=DEADLINE_S):
    """Returns the first true value of condition(). `what` may be a function that describes it."""
    end = time.monotonic() + deadline_s
    while True:
        value = condition()
        if value:
            return value
        if time.monotonic() > end:
            raise AssertionError(f"timed out waiting for {what() if callable(what) else what}")
        time.sleep(0.02)


def environment(**variables):
    """This process's environment without the user's iprof settings. None unsets a variable."""
    base = {k: v for k, v in os.environ.items() if not k.startswith(("IPROF_", "TMUX", "NO_COLOR"))}
    merged = {**base, "LC_ALL": "C.UTF-8", **variables}
    return {name: str(value) for name, value in merged.items() if value is not None}


def run(*command, status=0, env=None, **options):
    """Runs to the end, and checks the exit status unless that is None."""
    options.setdefault("timeout", DEADLINE_S)
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    done = subprocess.run(
        [str(word) for word in command],
        env=environment(**(env or {})),
        capture_output=True,
        encoding="utf-8",
        errors="backslashreplace",
        **options,
    )
    assert status in (None, done.returncode), f"{command}: {done.returncode}\n{done.stderr}"
    return done


def status_field(task, field):
    """A number from the status file in a process's or a thread's /proc folder."""
    return int(re.search(rf"^{field}:\s+(\d+)", Path(task, "status").read_text(), re.M)[1])


def report_json(*arguments, **options):
    assert arguments or options, "there is no recording, and the default address is not ours to ask"
    return json.loads(run(REPORT, "--format", "json", *arguments, **options).stdout)


def calls_by_name(report):
    return {zone["name"]: zone["calls"] for zone in report["zones"]}


def compile_program(source, output, *flags, libraries=("iprof",), compiler=None):
    """Builds one C or C++ file against the static libraries. `flags` come last."""
    compiler = compiler or (CXX if str(source).endswith(".cpp") else CC)
    archives = [BUILD / "lib" / f"lib{name}.a" for name in libraries]
    common = ["-O1", "-g", "-pthread", *TEST_CFLAGS, *INCLUDES]
    run(compiler, *common, source, *archives, *flags, "-lm", "-o", output, timeout=300)
    return Path(output)
