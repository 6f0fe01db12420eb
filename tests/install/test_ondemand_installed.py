"""Functions on demand, through the installed iprof-ondemand."""

import shutil

import pytest

from install.installation import cmake, make, own_report, write_files
from support.manual import block
from support.programs import ROOT

SOURCE = ROOT / "tests/install/programs/no_zones.c"
CALLS = {"main": 1, "add": 70}
# Only a function that the compiler has not inlined can be switched.
TEXT = SOURCE.read_text().replace("static void", "__attribute__((noinline)) static void")


@pytest.mark.parametrize("compiler, static", [("gcc", False), ("clang", False), ("gcc", True)])
def test_pkg_config_gives_all_that_is_needed(installed, tmp_path, compiler, static):
    source = shutil.copy(SOURCE, tmp_path)
    program = installed.link(source, f"iprof-ondemand-{compiler}", compiler=compiler, static=static)
    assert installed.profile(program) == CALLS


@pytest.mark.parametrize("compiler, static", [("gcc", False), ("clang", True)])
def test_the_cmake_target_gives_all_that_is_needed(installed, tmp_path, compiler, static):
    lists = block("auto.md", "cmake", "iprof::ondemand")
    write_files(tmp_path, {"CMakeLists.txt": lists, "game.c": TEXT})
    definitions = (f"-Diprof_USE_STATIC_LIBS={static}", "-DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON")
    built = cmake(tmp_path, *definitions, env={**installed.env, "CC": compiler})
    assert installed.profile(built / "game") == CALLS


def test_the_manuals_makefile(installed, tmp_path):
    write_files(tmp_path, {"Makefile": block("auto.md", "make"), "game.c": TEXT})
    make(tmp_path, env=installed.env)
    assert installed.profile(tmp_path / "game") == CALLS


def test_with_local_it_needs_no_collector(installed, tmp_path):
    program = installed.link(shutil.copy(SOURCE, tmp_path), "iprof-ondemand-gcc iprof-local")
    assert own_report(program) == CALLS
