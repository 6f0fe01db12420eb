"""The client without the rest: built by make, and vendored into a CMake project."""

import re
import shutil

import pytest

from install.installation import (
    GAME,
    GAME_CALLS,
    QUICK_AND_STRICT,
    Installation,
    build,
    cmake,
    files_under,
    make,
    unpack,
    write_files,
)
from support.manual import block
from support.programs import run
from support.symbols import defined_symbols

OTHER_HEADERS = "uv.h curses.h ncurses.h elfutils/libdwfl.h microhttpd.h uthash.h zlib.h GL/gl.h"


@pytest.fixture
def bare_machine(tmp_path):
    """An environment where pkg-config knows msgpack-c alone, and other headers are errors."""
    folder = tmp_path / "bare"
    for header in OTHER_HEADERS.split():
        (folder / header).parent.mkdir(parents=True, exist_ok=True)
        (folder / header).write_text("#error not on this machine\n")
    for module in ("msgpack", "msgpack-c"):
        for path in build("pkg-config", "--path", module, status=None).stdout.splitlines():
            (folder / f"{module}.pc").symlink_to(path)
    return {"PKG_CONFIG_LIBDIR": folder, "CPPFLAGS": f"-I{folder}", "CFLAGS": f"-I{folder}"}


@pytest.fixture
def trimmed(tarball, tmp_path):
    """The part of the sources that the manual says is enough."""
    source = unpack(tarball, tmp_path)
    for folder in ("server", "viewer", "tests", "docs"):
        shutil.rmtree(source / folder)
    return source


def test_a_trimmed_copy_has_rules_for_the_client(trimmed):
    assert "libiprof.a" in make(trimmed, "--dry-run", "client").stdout


def test_the_client_installs_alone(tarball, from_tarball, bare_machine, game, tmp_path):
    source = unpack(tarball, tmp_path)
    make(source, "client", *QUICK_AND_STRICT, env=bare_machine)
    client = Installation(source, tmp_path / "prefix", goal="install-client", env=bare_machine)
    assert not [name for name in files_under(client.prefix) if re.search("bin/|auto|local", name)]
    assert from_tarball.profile(client.link(game)) == GAME_CALLS
    write_files(tmp_path, {"CMakeLists.txt": block("getting-started.md", "cmake", "find_package")})
    assert from_tarball.profile(cmake(tmp_path, env=client.env) / "game") == GAME_CALLS

    assert "make deps" in make(source, "build/bin/iprof-server", env=bare_machine, status=2).stderr
    make(source, "uninstall", f"PREFIX={client.prefix}", env=bare_machine)
    assert not files_under(client.prefix)


def test_fetch_content_leaks_no_symbol(tarball, from_tarball, bare_machine, tmp_path):
    # The program defines functions under names that the client uses inside.
    own = "".join(f"void {name}(void) {{}}\n" for name in ("buffer_free", "address_parse"))
    lists = block("getting-started.md", "cmake", "FetchContent")
    write_files(tmp_path, {"game.c": GAME + own, "CMakeLists.txt": lists})
    (tmp_path / "vendor").mkdir()
    (tmp_path / "vendor" / tarball.name).symlink_to(tarball)
    out = cmake(tmp_path, env=bare_machine)
    assert from_tarball.profile(out / "game") == GAME_CALLS
    (archive,) = out.rglob("libiprof.a")
    assert defined_symbols(archive) == from_tarball.symbols()


DEMANDING_HOST = """
cmake_minimum_required(VERSION 3.18)
project(game CXX)
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_C_STANDARD 99)
add_compile_options(-Wall -Wextra -Werror -flto -finstrument-functions)
add_link_options(-flto)
add_compile_definitions(_GNU_SOURCE IPROF_ENABLE=1)
add_subdirectory({source}/client iprof)
add_executable(game game.cpp)
target_link_libraries(game PRIVATE iprof::iprof)
"""


def test_a_subdirectory_withstands_its_hosts_settings(trimmed, from_tarball, tmp_path):
    lists = DEMANDING_HOST.format(source=trimmed)
    write_files(tmp_path, {"game.cpp": GAME, "CMakeLists.txt": lists})
    out = cmake(tmp_path, "-DBUILD_SHARED_LIBS=ON", "-DCMAKE_C_FLAGS=-finstrument-functions")
    assert from_tarball.profile(out / "game") == GAME_CALLS
    library = out / "iprof/libiprof.so"
    assert defined_symbols(library) == from_tarball.symbols()
    assert "__cyg_profile" not in run("nm", "-u", library).stdout
