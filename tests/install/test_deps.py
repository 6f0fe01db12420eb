"""`make deps` on a fresh machine, played by stand-ins for apt, dpkg, sudo and id."""

import shutil

import pytest

from install.installation import build, make, unpack
from support.programs import ROOT

REAL = "sh env tr xargs grep fold sed cat touch".split()
STAND_INS = {
    "id": "echo 1000",
    "sudo": 'AS=root exec "$@"',
    "apt-get": 'echo "${AS:-user} $*" >>"$MACHINE/log"; [ "$1" = update ] || touch "$MACHINE/done"',
    "apt-cache": 'case " $OFFERED " in *" $2 "*) echo "  Candidate: 1.0" ;; esac',
    "dpkg-query": 'case " $* " in *" present "*) echo "Status: install ok installed" ;; esac',
}


def add_script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


@pytest.fixture
def machine(tmp_path):
    folder = tmp_path / "machine"
    folder.mkdir()
    for name in REAL:
        (folder / name).symlink_to(shutil.which(name))
    for name, text in STAND_INS.items():
        add_script(folder / name, text)
    return folder


def install(machine, *packages, offered="", status=0):
    env = {"PATH": machine, "MACHINE": machine, "OFFERED": offered}
    return build(ROOT / ".ci/install-packages", *packages, env=env, status=status)


@pytest.mark.parametrize("offered, chosen", [("new old", "new"), ("old", "old")])
def test_it_updates_and_installs_what_is_missing_through_sudo(machine, offered, chosen):
    install(machine, "present", "absent", "new|old", "other|present", offered=offered)
    update, installation = (machine / "log").read_text().splitlines()
    assert update == "root update"
    words = [word for word in installation.split() if not word.startswith("-")]
    assert words == ["root", "install", "absent", chosen]


def test_with_nothing_missing_it_needs_no_root(machine):
    (machine / "sudo").unlink()
    install(machine, "present")
    assert not (machine / "log").exists()
    assert "as root, to install: absent" in install(machine, "absent", status=1).stderr


def test_elsewhere_it_names_the_packages(machine):
    (machine / "apt-get").unlink()
    assert "libuv1-dev tmux" in install(machine, "libuv1-dev", "tmux").stdout


@pytest.mark.parametrize("processor, crosses", [("x86_64", True), ("aarch64", False)])
def test_arm64_needs_no_cross_compiler(machine, processor, crosses):
    add_script(machine / "uname", f"echo {processor}")
    plan = make(ROOT, "--dry-run", "deps-packages", env={"PATH": f"{machine}:/usr/bin:/bin"}).stdout
    assert "'libuv1-dev'" in plan
    assert ("gcc-aarch64" in plan) == ("multilib" in plan) == crosses


def test_goals_after_deps_see_what_it_installed_and_run_in_parallel(machine, tarball, tmp_path):
    early = f'[ -e "$MACHINE/done" ] || touch "$MACHINE/early"\nexec {shutil.which("pkg-config")}'
    add_script(machine / "pkg-config", f'{early} "$@"')
    add_script(machine / "nproc", "echo 3")
    # Not the first on the PATH: ccache's would look there for the next one, and find this script.
    add_script(machine / "cc", 'echo "$MAKEFLAGS" >"$MACHINE/flags"\nexec /usr/bin/cc "$@"')
    env = {"PATH": f"{machine}:/usr/bin:/bin", "MACHINE": machine}
    make(unpack(tarball, tmp_path), "deps-build", "build/obj/protocol/encode.o", env=env)
    assert (machine / "done").exists() and not (machine / "early").exists()
    assert "-j3" in (machine / "flags").read_text()
