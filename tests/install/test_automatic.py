"""Every function as a zone, through the installed iprof-auto."""

import shutil

import pytest

from install.installation import block, cmake, make, write_files
from support.programs import ROOT

SOURCE = ROOT / "tests/install/programs/no_zones.c"


def assert_profiled(installation, program):
    assert installation.profile("env", "IPROF_MIN_SIZE=0", program) == {"main": 1, "add": 70}


@pytest.mark.parametrize("compiler, static", [("gcc", False), ("clang", False), ("gcc", True)])
def test_pkg_config_gives_all_that_is_needed(installed, tmp_path, compiler, static):
    source = shutil.copy(SOURCE, tmp_path)
    program = installed.link(source, "iprof-auto", compiler=compiler, static=static)
    assert_profiled(installed, program)


@pytest.mark.parametrize("static", [False, True])
def test_the_cmake_target_gives_all_that_is_needed(installed, tmp_path, static):
    lists = block("getting-started.md", "cmake", "find_package").replace("::iprof", "::auto")
    write_files(tmp_path, {"CMakeLists.txt": lists, "game.c": SOURCE.read_text()})
    definitions = (f"-Diprof_USE_STATIC_LIBS={static}", "-DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON")
    assert_profiled(installed, cmake(tmp_path, *definitions, env=installed.env) / "game")
