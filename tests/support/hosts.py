"""The programs that play hosts of the client, each built once, and ways to drive them."""

import contextlib
import functools
import subprocess
import tempfile
from pathlib import Path

from support.programs import DEADLINE_S, LINK_SHARED, ROOT, compile_program, environment, run
from support.programs import status_field, wait_for
from support.reports import paths_in_folded

SOURCES = ROOT / "tests/e2e/programs"
FLAGS = {
    "allocator": ["-fno-builtin", "-Wl,--wrap=mmap,--wrap=mremap,--wrap=pthread_create"],
    "clock": ["-Wl,--wrap=clock_gettime,--wrap=poll"],
}


@functools.cache
def _folder():
    return tempfile.TemporaryDirectory(prefix="iprof-hosts-")


@functools.cache
def host(name):
    (source,) = SOURCES.glob(f"host_{name}.c*")
    output = Path(_folder().name) / name
    return compile_program(source, output, "-D_GNU_SOURCE", *FLAGS.get(name, ()))


def profile(collector, name, *arguments, env=None, **options):
    """Runs a host, which must print no error. Returns its output and its sessions' report."""
    done = run(host(name), *arguments, env={**collector.env, **(env or {})}, **options)
    assert done.stderr == ""
    return done.stdout, collector.json("--process", "all")


def fail_at(point, env):
    """Fails that one of the client's allocations. Returns whether it made so many."""
    done = run(host("allocator"), "meets_failures", point, env={**env, "FAIL_AT": point})
    assert "done\n" in done.stdout, f"at point {point}"
    return "failed\n" in done.stdout


def paths(collector, *options):
    return paths_in_folded(collector.report("--format", "folded", "--min-hier=0", *options).stdout)


class Running:
    """A host that goes on until its input ends, and must then exit with status 0."""

    def __init__(self, name, *arguments, env, stderr=subprocess.PIPE):
        self.process = subprocess.Popen(
            [host(name), *map(str, arguments)],
            env=environment(**env),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
        )
        self.errors = None

    def answer(self):
        line = self.process.stdout.readline()
        assert line, f"it ended with {self.process.wait()}: {self.process.communicate()[1]}"
        return line.strip()

    def thread(self, name):
        """The /proc folder of that thread. A new one has its name only once it has run."""

        def find():
            for task in Path(f"/proc/{self.process.pid}/task").iterdir():
                with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                    if (task / "comm").read_text().strip() == name:
                        return task
            return None

        return wait_for(find, f"the thread {name}")

    def wait_for_worker(self):
        """Returns once the client's worker has made a whole pass, between two sleeps."""
        task = self.thread("iprof-worker")
        sleeps = status_field(task, "voluntary_ctxt_switches")
        wait_for(lambda: status_field(task, "voluntary_ctxt_switches") > sleeps + 1, "the worker")

    def finish(self):
        if self.process.returncode is None:
            self.errors = self.process.communicate(timeout=DEADLINE_S)[1]
        assert self.process.returncode == 0, self.errors

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        try:
            if kind is None:
                self.finish()
        finally:
            self.process.kill()


class Game(Running):
    """Plays frames when it is told to, and knows what its totals must be."""

    def __init__(self, address, zones, stderr=subprocess.PIPE, **env):
        super().__init__("game", env={"IPROF_ADDR": address, **env}, stderr=stderr)
        self.zones, self.frames = zones, 0

    def _order(self, line):
        print(line, file=self.process.stdin, flush=True)
        return int(self.answer())

    def play(self, frames, pause_us=0):
        """Returns its peak resident size in KiB."""
        self.frames += frames
        return self._order(f"{frames} {self.zones} {pause_us}")

    def flush(self):
        return self._order("flush")

    def calls(self):
        return {f"zone {zone}": 2 * self.frames for zone in range(self.zones)}


def host_in_library(name, folder, *flags, linkage="shared"):
    """A program that does not link iprof, and has all of the host in a library that does."""
    libraries, linked = ((), LINK_SHARED) if linkage == "shared" else (("iprof",), [])
    as_library = ["-shared", "-fPIC", "-D_GNU_SOURCE", "-Dmain=host_main", *flags, *linked]
    source = SOURCES / f"host_{name}.c"
    library = compile_program(source, folder / "libhost.so", *as_library, libraries=libraries)
    main = folder / "main.c"
    main.write_text(
        "int host_main(int, char **);\nint main(int n, char **w) { return host_main(n, w); }\n"
    )
    # With the C library first, also a static client is passed by.
    order = ["-Wl,--no-as-needed", *(["-lc"] if linkage != "shared" else []), library]
    return compile_program(main, folder / name, *order, libraries=())
