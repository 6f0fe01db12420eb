"""Programs that are built against an installation, with pkg-config and with CMake."""

import shutil

import pytest

from install.installation import (
    GAME_CALLS,
    VERSION,
    build,
    cmake,
    needed_libraries,
    own_report,
    write_files,
)
from support.collector import Collector
from support.manual import block
from support.reports import calls_in_csv
from support.terminal import Terminal

FIND_PACKAGE = block("getting-started.md", "cmake", "find_package")


def test_the_main_job(installed, game, tmp_path):
    program = installed.link(game)
    assert "libiprof.so.0" in needed_libraries(program)
    with Collector(program=installed.command("iprof-server")) as collector:
        with Terminal(cwd=tmp_path, env=collector.env) as terminal:
            terminal.start(installed.command("iprof-top"))
            build(program, env=collector.env)
            terminal.wait_for("ended", *GAME_CALLS)
            terminal.keys("s")
            terminal.wait_for("Save as")
            terminal.type("saved.csv")
            terminal.keys("Enter")
            terminal.wait_for("Saved")
    assert calls_in_csv((tmp_path / "saved.csv").read_text()) == GAME_CALLS


def test_pkg_config_links_statically(installed, game):
    program = installed.link(game, static=True)
    assert not needed_libraries(program)
    assert installed.profile(program) == GAME_CALLS


@pytest.mark.parametrize("static", [False, True])
def test_cmake_finds_the_package(installed, game, tmp_path, static):
    project = write_files(tmp_path, {"CMakeLists.txt": FIND_PACKAGE})
    program = cmake(project, f"-Diprof_USE_STATIC_LIBS={static}", env=installed.env) / "game"
    assert ("libiprof.so.0" in needed_libraries(program)) != static
    assert installed.profile(program) == GAME_CALLS


@pytest.mark.parametrize("static", [False, True])
def test_linking_local_is_enough_for_a_report(installed, game, tmp_path, static):
    assert own_report(installed.link(game, "iprof-local", static=static)) == GAME_CALLS
    write_files(tmp_path, {"CMakeLists.txt": FIND_PACKAGE.replace("iprof::iprof", "iprof::local")})
    definitions = (f"-Diprof_USE_STATIC_LIBS={static}", "-DCMAKE_EXE_LINKER_FLAGS=-Wl,--as-needed")
    assert own_report(cmake(tmp_path, *definitions, env=installed.env) / "game") == GAME_CALLS


@pytest.mark.parametrize("target", ["PkgConfig::LOCAL", "${LOCAL_LDFLAGS}"])
def test_cmakes_pkg_check_modules_keeps_local_linked(from_tarball, game, tmp_path, target):
    lists = f"""
        cmake_minimum_required(VERSION 3.18)
        project(game C)
        find_package(PkgConfig REQUIRED)
        pkg_check_modules(LOCAL REQUIRED IMPORTED_TARGET iprof-local)
        add_executable(game game.c)
        target_include_directories(game PRIVATE ${{LOCAL_INCLUDE_DIRS}})
        target_link_libraries(game PRIVATE {target})
        """
    write_files(tmp_path, {"CMakeLists.txt": lists})
    out = cmake(tmp_path, "-DCMAKE_EXE_LINKER_FLAGS=-Wl,--as-needed", env=from_tarball.env)
    assert own_report(out / "game") == GAME_CALLS


def test_local_finds_the_client_for_a_program_that_calls_neither(from_tarball, tmp_path):
    source = write_files(tmp_path, {"empty.c": "int main(void) { return 0; }\n"}) / "empty.c"
    program = from_tarball.link(source, "iprof-local")
    assert "libiprof.so.0" not in needed_libraries(program)
    assert f"{from_tarball.prefix}/lib/libiprof.so.0" in build("ldd", program).stdout


def test_the_cmake_package_can_be_moved(from_tarball, game, tmp_path):
    moved = shutil.copytree(from_tarball.prefix, tmp_path / "moved", symlinks=True)
    project = write_files(tmp_path, {"CMakeLists.txt": FIND_PACKAGE})
    program = cmake(project, f"-DCMAKE_PREFIX_PATH={moved}") / "game"
    assert f"{moved}/lib/libiprof.so.0" in build("ldd", program).stdout


@pytest.mark.parametrize(
    "request_, found",
    [
        (f"{VERSION} EXACT", True),
        ("0.0.1", True),
        ("0.0.1...99", True),
        ("0.0.1 EXACT", False),
        (f"0.0.1...<{VERSION}", False),
        ("99", False),
        ("COMPONENTS iprof", True),
        ("COMPONENTS nonesuch", False),
    ],
)
def test_cmake_checks_versions_and_components(from_tarball, tmp_path, request_, found):
    find = f"find_package(iprof {request_} REQUIRED PATHS {from_tarball.prefix} NO_DEFAULT_PATH)\n"
    text = f"cmake_minimum_required(VERSION 3.19)\nproject(probe NONE)\n{find}{find}"
    write_files(tmp_path, {"CMakeLists.txt": text})
    build("cmake", "-S", tmp_path, "-B", tmp_path / "out", status=0 if found else 1)
