"""What `make install`, `uninstall` and `dist` put where."""

import os
import shlex

from install.installation import (
    GAME_CALLS,
    VERSION,
    Installation,
    build,
    files_under,
    unpack,
)
from support.programs import ROOT, run

COMMANDS = ("iprof-server", "iprof-top", "iprof-report")
SHARED = ("iprof", "iprof-local", "iprof-alloc", "iprof-locks", "iprof-tracy")
LIBRARIES = (*SHARED, "iprof-auto")
HEADERS = ("iprof", "gl", "local", "overlay")


def expected_files(lib):
    endings = ("so", "so.0", f"so.{VERSION}")
    return {
        *(f"bin/{name}" for name in (*COMMANDS, "iprof-demo")),
        *(f"include/iprof/{name}.h" for name in HEADERS),
        "include/iprof/coroutine.hpp",
        *(f"include/iprof-tracy/tracy/Tracy{name}" for name in (".hpp", "C.h")),
        *(f"include/iprof-tracy/tracy/Tracy{name}.hpp" for name in ("OpenGL", "Lua")),
        *(f"include/iprof-tracy/common/Tracy{name}.hpp" for name in ("Color", "System")),
        *(f"{lib}/lib{name}.a" for name in LIBRARIES),
        *(f"{lib}/lib{name}.{ending}" for name in SHARED for ending in endings),
        *(f"{lib}/pkgconfig/{name}.pc" for name in LIBRARIES),
        *(f"{lib}/cmake/iprof/{name}.cmake" for name in LIBRARIES[1:]),
        *(f"{lib}/cmake/iprof/iprof-config{part}.cmake" for part in ("", "-version")),
        *(f"{lib}/libiprof-ondemand{ending}" for ending in (".a", "-stubs.a")),
        *(f"{lib}/libiprof-ondemand.{ending}" for ending in endings),
        *(f"{lib}/pkgconfig/iprof-ondemand-{compiler}.pc" for compiler in ("gcc", "clang")),
        f"{lib}/cmake/iprof/iprof-ondemand.cmake",
        *(f"share/bash-completion/completions/{name}" for name in COMMANDS),
        *(f"share/man/man1/{name}.1" for name in COMMANDS),
        "share/man/man3/iprof.3",
    }


def test_a_packager_stages_and_removes_it(from_tarball, tmp_path):
    lib = "lib/x86_64-linux-gnu"
    places = (f"DESTDIR={tmp_path}", "PREFIX=/usr", f"LIBDIR=/usr/{lib}")
    umask = os.umask(0o077)
    try:
        from_tarball.make("install", *places)
    finally:
        os.umask(umask)
    assert files_under(tmp_path) == {f"usr/{name}" for name in expected_files(lib)}
    for path in tmp_path.rglob("*"):
        assert path.stat().st_mode & 0o777 in (0o644, 0o755), path
        assert path.is_dir() or os.fsencode(tmp_path) not in path.read_bytes(), path
    assert "rpath" not in (tmp_path / "usr" / lib / "pkgconfig/iprof.pc").read_text()

    (tmp_path / "usr/bin/other").touch()
    from_tarball.make("uninstall", *places)
    assert files_under(tmp_path) == {"usr/bin/other"}
    assert not list(tmp_path.rglob("iprof"))


def test_installing_again_changes_nothing_in_the_sources(from_tarball):
    """Or `sudo make install` would leave files of root's there."""

    def stamps():
        return {path: path.lstat().st_mtime_ns for path in from_tarball.source.rglob("*")}

    before = stamps()
    from_tarball.make("install", f"PREFIX={from_tarball.prefix}")
    assert stamps() == before
    assert files_under(from_tarball.prefix) == expected_files("lib")


def test_a_prefix_may_have_spaces(from_tarball, game, tmp_path):
    spaced = Installation(from_tarball.source, tmp_path / "my tools")
    assert spaced.profile(spaced.link(game)) == GAME_CALLS
    spaced.make("uninstall", f"PREFIX={spaced.prefix}")
    assert not files_under(spaced.prefix)


def test_the_compiler_and_its_flags_are_honoured(from_tarball, from_clone):
    for name in ("bin/iprof-top", *(f"lib/lib{library}.so" for library in SHARED)):
        assert "1badcafe" in run("readelf", "-n", from_tarball.prefix / name).stdout
        assert "clang" in run("readelf", "-p", ".comment", from_clone.prefix / name).stdout
        assert ".debug_line" not in run("readelf", "-S", from_clone.prefix / name).stdout


def test_there_are_no_warnings(installed):
    assert installed.log.stderr == ""


def test_everything_names_one_version(from_tarball):
    for name in COMMANDS:
        assert run(from_tarball.command(name), "--version").stdout == f"{name} {VERSION}\n"
    versions = build("pkg-config", "--modversion", *LIBRARIES, env=from_tarball.env).stdout
    assert set(versions.split()) == {VERSION}


def test_completion_loads_under_each_name(from_tarball):
    for name in COMMANDS:
        script = shlex.quote(str(from_tarball.prefix / "share/bash-completion/completions" / name))
        assert name in run("bash", "-c", f". {script}; complete -p {name}").stdout


def test_a_built_tarball_makes_the_same_tarball(tarball, from_tarball, tmp_path):
    def contents(archive, folder):
        folder.mkdir()
        return files_under(unpack(archive, folder))

    from_tarball.make("dist")
    first = contents(tarball, tmp_path / "first")
    assert contents(from_tarball.source / "build" / tarball.name, tmp_path / "second") == first
    assert {"LICENSE", ".ci/install-packages"} <= first
    assert not [name for name in first if name.startswith((".git/", "build/"))]
    assert all((ROOT / name).exists() for name in first)
