"""Counting allocations, through the installed iprof-alloc."""

import json
import shutil

import pytest

from install.installation import build, cmake, write_files
from support.manual import block
from support.reports import zone_named

SOURCE = """
#include <iprof/iprof.h>
#include <string.h>
int main(int count, char **words)
{
    IPROF_ZONE("copy");
    return !strdup(words[count - 1]);
}
"""


def live_bytes(prefix, *words):
    report = build(prefix / "bin/iprof-report", "--format", "json", *words, "12345").stdout
    return zone_named(json.loads(report), "copy")["live_bytes"]


@pytest.fixture
def source(tmp_path):
    return write_files(tmp_path, {"game.c": SOURCE}) / "game.c"


@pytest.mark.parametrize("modules", ["iprof-alloc iprof-local", "iprof-auto iprof-alloc"])
def test_pkg_config_keeps_it_in_a_program_that_calls_no_malloc(installed, source, modules):
    assert live_bytes(installed.prefix, "--", installed.link(source, modules)) == 6


@pytest.mark.parametrize("static", [False, True])
def test_so_does_cmake(installed, source, static):
    lists = block("getting-started.md", "cmake", "find_package")
    write_files(source.parent, {"CMakeLists.txt": lists.replace("iprof::iprof", "iprof::alloc")})
    definitions = (f"-Diprof_USE_STATIC_LIBS={static}", "-DCMAKE_EXE_LINKER_FLAGS=-Wl,--as-needed")
    program = cmake(source.parent, *definitions, env=installed.env) / "game"
    assert live_bytes(installed.prefix, "--", program) == 6


def test_allocs_finds_the_library_of_an_installation_that_has_moved(installed, source, tmp_path):
    moved = shutil.copytree(installed.prefix, tmp_path / "my [tools]", symlinks=True)
    (moved / "lib").rename(tmp_path / "lib")
    missing = build(moved / "bin/iprof-report", "--allocs", "--", "true", status=1)
    assert "libiprof-alloc.so" in missing.stderr
    (moved / "lib").mkdir()
    (tmp_path / "lib").rename(moved / "lib/x86_64-linux-gnu")
    assert live_bytes(moved, "--allocs", "--", installed.link(source)) == 6
