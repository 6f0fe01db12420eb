"""Builds iprof from a copy of its sources, and programs against what that installs."""

import json
import os
import re
import shlex
from pathlib import Path

from support.collector import ReservedPort
from support.manual import block
from support.programs import ROOT, calls_by_name, run
from support.reports import calls_in_csv
from support.symbols import defined_symbols

VERSION = re.search(r"^VERSION := (.*)", (ROOT / "Makefile").read_text(), re.M)[1]
# What the make that runs these tests, or the user's shell, must not pass on.
INHERITED = """MAKEFLAGS MAKELEVEL MFLAGS BUILD CC CXX CFLAGS CXXFLAGS CPPFLAGS LDFLAGS PREFIX
    DESTDIR LD_LIBRARY_PATH PKG_CONFIG_PATH CMAKE_PREFIX_PATH CMAKE_GENERATOR"""
CLEAN = dict.fromkeys(INHERITED.split())
QUICK_AND_STRICT = ("CFLAGS=-O0", "WERROR=-Werror")


def build(*command, env=None, **options):
    return run(*command, env={**CLEAN, **(env or {})}, timeout=1200, **options)


def make(folder, *arguments, **options):
    return build("make", "--no-print-directory", "-C", folder, *arguments, **options)


def cmake(project, *definitions, **options):
    """Configures and builds, and returns the build folder."""
    build("cmake", "-S", project, "-B", project / "out", *definitions, **options)
    build("cmake", "--build", project / "out", "-j", os.cpu_count(), **options)
    return project / "out"


def unpack(tarball, folder):
    run("tar", "-xzf", tarball, "-C", folder)
    return folder / f"iprof-{VERSION}"


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


GAME = block("getting-started.md", "c")
GAME_CALLS = {"physics": 120, "collide": 6000, "vsync": 120}


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder


def needed_libraries(binary):
    return set(re.findall(r"\(NEEDED\).*\[(.*)\]", run("readelf", "-d", binary).stdout))


def own_report(program, *runner):
    """The calls in the report that iprof-local writes at exit."""
    saved = program.with_suffix(".csv")
    with ReservedPort() as nobody:
        build(*runner, program, env={"IPROF_REPORT": saved, "IPROF_ADDR": nobody.address})
    return calls_in_csv(saved.read_text())


class Installation:
    def __init__(self, source, prefix, *settings, goal="install", env=None):
        self.source, self.prefix, self._settings, self._env = source, prefix, settings, env
        self.env = {"PKG_CONFIG_PATH": prefix / "lib/pkgconfig", "CMAKE_PREFIX_PATH": prefix}
        self.log = self.make(goal, f"PREFIX={prefix}")

    def make(self, *arguments):
        return make(self.source, *self._settings, *arguments, env=self._env)

    def command(self, name):
        return self.prefix / "bin" / name

    def symbols(self):
        return defined_symbols(self.prefix / "lib/libiprof.so")

    def link(self, source, module="iprof", *, static=False, compiler="cc"):
        """Builds with nothing but what pkg-config gives."""
        query = ["--cflags", "--libs", *(["--static"] if static else [])]
        flags = shlex.split(build("pkg-config", *query, module, env=self.env).stdout)
        program = Path(source).with_suffix("")
        compiler = [compiler] if isinstance(compiler, str) else compiler
        build(*compiler, "-static" if static else "-Wl,--as-needed", source, *flags, "-o", program)
        return program

    def profile(self, *command):
        """The calls of each zone, as this installation's iprof-report counts them."""
        output = self.prefix.parent / "report.json"
        build(self.command("iprof-report"), "--format", "json", "-o", output, "--", *command)
        return calls_by_name(json.loads(output.read_text()))
