"""Every function as a zone, through the installed iprof-auto."""

import shutil

import pytest

from install.installation import cmake, make, own_report, write_files
from support.manual import block
from support.programs import ROOT

SOURCE = ROOT / "tests/install/programs/no_zones.c"
CALLS = {"main": 1, "add": 70}


@pytest.mark.parametrize("compiler, static", [("gcc", False), ("clang", False), ("gcc", True)])
def test_pkg_config_gives_all_that_is_needed(installed, tmp_path, compiler, static):
    source = shutil.copy(SOURCE, tmp_path)
    program = installed.link(source, "iprof-auto", compiler=compiler, static=static)
    assert installed.profile(program) == CALLS


@pytest.mark.parametrize("static", [False, True])
def test_the_cmake_target_gives_all_that_is_needed(installed, tmp_path, static):
    lists = block("auto.md", "cmake").replace("iprof::ondemand", "iprof::auto")
    write_files(tmp_path, {"CMakeLists.txt": lists, "game.c": SOURCE.read_text()})
    definitions = (f"-Diprof_USE_STATIC_LIBS={static}", "-DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON")
    assert installed.profile(cmake(tmp_path, *definitions, env=installed.env) / "game") == CALLS


def test_the_manuals_makefile(installed, tmp_path):
    makefile = block("auto.md", "make").replace("iprof-ondemand-gcc", "iprof-auto")
    write_files(tmp_path, {"Makefile": makefile, "game.c": SOURCE.read_text()})
    make(tmp_path, env=installed.env)
    assert installed.profile(tmp_path / "game") == CALLS


@pytest.mark.parametrize("modules", ["iprof-auto iprof-local", "iprof-local iprof-auto"])
def test_with_local_it_needs_no_collector(installed, tmp_path, modules):
    assert own_report(installed.link(shutil.copy(SOURCE, tmp_path), modules)) == CALLS
