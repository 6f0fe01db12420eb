"""What iprof-report shows while it loads a long recording."""

import os
import pty
import re
import subprocess
from contextlib import suppress

import pytest

from support import recordings
from support.peer import Peer
from support.programs import CC, DEADLINE_S, REPORT, environment, run
from support.recorded import PROGRAMS

# A sanitizer's runtime must be the first library, and here a preloaded clock is.
pytestmark = pytest.mark.unsanitized


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    peer = Peer()
    for _ in range(150):
        peer.frame(16, {"main;step": 1}, messages=[("main", 0, "x" * 1000)] * 64)
    return recordings.saved(peer, tmp_path_factory.mktemp("progress") / "long.iprof")


def clock_that_steps(seconds, folder):
    library = folder / "clock.so"
    run(CC, "-shared", "-fPIC", f"-DSTEP_S={seconds}", PROGRAMS / "stepping_clock.c", "-o", library)
    return {"LD_PRELOAD": library}


def load_on_a_terminal(recording, env):
    """Returns what went to stderr, which alone is a terminal."""
    ours, theirs = pty.openpty()
    command = [REPORT, recording, "--format", "folded"]
    report = subprocess.check_output(
        command, stderr=theirs, env=environment(**env), timeout=DEADLINE_S
    )
    os.close(theirs)
    assert report == b"main;step 150000000\n"
    shown = b""
    with open(ours, "rb", buffering=0) as terminal, suppress(OSError):  # Its end reads as EIO.
        while chunk := terminal.read(4096):
            shown += chunk
    return shown.decode()


def test_a_slow_load_counts_up_and_then_clears_its_line(recording, tmp_path):
    shown = load_on_a_terminal(recording, clock_that_steps(1, tmp_path))
    assert re.fullmatch(r"(\rLoading +\d+%)+\r {12}\r", shown)
    percents = [int(digits) for digits in re.findall(r"\d+", shown)]
    assert len(percents) >= 2 and percents == sorted(set(percents))
    assert 0 < percents[0] < 50 < percents[-1] <= 100


def test_a_quick_load_shows_nothing(recording, tmp_path):
    assert load_on_a_terminal(recording, clock_that_steps(0, tmp_path)) == ""


def test_a_log_gets_no_progress(recording, tmp_path):
    assert run(REPORT, recording, env=clock_that_steps(1, tmp_path)).stderr == ""
