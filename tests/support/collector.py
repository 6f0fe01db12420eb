"""A real iprof-server on a loopback port of its own."""

import os
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager

from support.programs import DEADLINE_S, REPORT, SERVER, environment, report_json, run


class Collector:
    def __init__(self, *options, listen="127.0.0.1:0", env=None, program=SERVER, **popen):
        self._log = tempfile.NamedTemporaryFile("a")
        self.process = subprocess.Popen(
            [program, "--listen", listen, *map(str, options)],
            env=environment(**(env or {})),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
            **popen,
        )
        self.address = self._announced("listening on ")
        self.metrics = self._announced("metrics on ") if "--metrics" in options else None
        # What a program needs in order to report here.
        self.env = {"IPROF_ADDR": self.address, "IPROF_TOKEN": (env or {}).get("IPROF_TOKEN")}

    def _announced(self, prefix):
        line = self.process.stdout.readline()
        assert line.startswith(prefix), f"{line!r}\n{self.log()}"
        return line[len(prefix) :].strip()

    def log(self):
        with open(self._log.name, errors="backslashreplace") as file:
            return file.read()

    def report(self, *options, status=0):
        return run(REPORT, *options, env=self.env, status=status)

    def json(self, *options):
        return report_json(*options, env=self.env)

    @contextmanager
    def stopped(self):
        """It does nothing meanwhile, as if it were stuck."""
        self.process.send_signal(signal.SIGSTOP)
        os.waitpid(self.process.pid, os.WUNTRACED)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def stop(self):
        """Ends it as a service manager would, and returns its exit status."""
        self.process.terminate()
        try:
            return self.process.wait(DEADLINE_S)
        finally:
            self.process.kill()
            self.process.stdout.close()

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        ended_by_test = self.process.returncode is not None
        status = self.stop()
        assert kind or ended_by_test or status == 0, f"collector exit {status}\n{self.log()}"


class ReservedPort:
    """A loopback port that is ours and refuses connections, until a Collector listens on it."""

    def __init__(self):
        self._socket = socket.socket()
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._socket.bind(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._socket.getsockname()[1]}"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._socket.close()
