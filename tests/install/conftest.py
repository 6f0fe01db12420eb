import os

import pytest

from install.installation import (
    GAME,
    QUICK_AND_STRICT,
    VERSION,
    Installation,
    make,
    unpack,
    write_files,
)
from support.programs import BUILD, ROOT, run


@pytest.fixture(scope="session")
def tarball(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    make(ROOT, "dist", f"BUILD={folder}")
    return folder / f"iprof-{VERSION}.tar.gz"


@pytest.fixture(scope="session")
def repository(tarball, tmp_path_factory):
    """This checkout, or where the tests run from a tarball, a repository of its files."""
    if (ROOT / ".git").exists():
        return ROOT
    source = unpack(tarball, tmp_path_factory.mktemp("repository"))
    author = ("-c", "user.name=iprof", "-c", "user.email=iprof@localhost")
    for command in (("init",), ("add", "."), (*author, "commit", "-m", "Import")):
        run("git", "-C", source, *command)
    return source


@pytest.fixture(scope="session")
def from_tarball(tarball, tmp_path_factory):
    """Built by gcc, with a git that fails."""
    folder = tmp_path_factory.mktemp("tarball")
    (folder / "git").symlink_to("/bin/false")
    settings = ("CC=gcc", *QUICK_AND_STRICT, "LDFLAGS=-Wl,--build-id=0x1badcafe")
    env = {"PATH": f"{folder}:{os.environ['PATH']}"}
    return Installation(unpack(tarball, folder), folder / "prefix", *settings, env=env)


@pytest.fixture(scope="session")
def from_clone(repository, tmp_path_factory):
    """Built by clang, with msgpack-c 6 and protobuf-c 1.5."""
    newer = BUILD / "tools/newer"
    assert (newer / "bin/protoc-gen-c").exists(), "put micromamba on the PATH, and run `make deps`"
    env = {"PKG_CONFIG_PATH": newer / "lib/pkgconfig", "PATH": f"{newer}/bin:{os.environ['PATH']}"}
    settings = ("CC=clang", *QUICK_AND_STRICT, f"LDFLAGS=-Wl,-rpath,{newer}/lib")
    # The dependency files then name system headers too.
    settings += ("CPPFLAGS=-Xclang -sys-header-deps",)
    folder = tmp_path_factory.mktemp("clone")
    run("git", "clone", repository, folder / "iprof")
    return Installation(folder / "iprof", folder / "prefix", *settings, env=env)


@pytest.fixture(params=["from_tarball", "from_clone"])
def installed(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def game(tmp_path):
    """The source of the manual's first program."""
    return write_files(tmp_path, {"game.c": GAME}) / "game.c"
