import contextlib
import os

import pytest

from support.collector import Collector
from support.programs import run


@pytest.fixture
def collector():
    with Collector() as running:
        yield running


@pytest.fixture(scope="session")
def decimal_comma(tmp_path_factory):
    """The environment of a user whose locale has one."""
    folder = tmp_path_factory.mktemp("locale")
    run("localedef", "-i", "de_DE", "-f", "ISO-8859-1", folder / "comma")
    return {"LOCPATH": folder, "LC_ALL": "comma"}


@pytest.fixture
def full_pipe():
    """Its reading and its writing end. A write would block."""
    reader, writer = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    with contextlib.suppress(BlockingIOError):
        while True:
            os.write(writer, bytes(4096))
    os.set_blocking(writer, True)
    with open(reader) as reading, open(writer, "w") as writing:
        yield reading, writing
