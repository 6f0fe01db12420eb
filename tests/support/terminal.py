"""A real terminal: a tmux server of our own, with a shell in its one pane."""

import shlex
import shutil
import tempfile

from support.programs import run, wait_for


class Terminal:
    def __init__(self, columns=120, rows=40, cwd=".", env=None):
        # Not under the test's folder, as a socket's path must be short.
        self._folder = tempfile.mkdtemp(prefix="iprof-tmux-")
        self.socket = f"{self._folder}/socket"
        self._env = {"PS1": "$ ", "SHELL": "/bin/sh", **(env or {})}
        size = ("-x", columns, "-y", rows)
        self.tmux("-f", "/dev/null", "-u", "new-session", "-d", *size, "-c", cwd, "sh -i")
        self.wait_for("$")

    def tmux(self, *arguments, status=0):
        return run("tmux", "-S", self.socket, *arguments, env=self._env, status=status).stdout

    def start(self, *command):
        """Types a command at the shell's prompt."""
        self.type(shlex.join(map(str, command)))
        self.keys("Enter")

    def keys(self, *names):
        """Presses keys by their tmux names, such as "Enter", "C-c" and "q"."""
        self.tmux("send-keys", *names)

    def type(self, text):
        self.tmux("send-keys", "-l", "--", text)

    def resize(self, columns, rows):
        self.tmux("resize-window", "-x", columns, "-y", rows)

    def screen(self, colors=False):
        return self.tmux("capture-pane", "-p", *(["-e"] if colors else []))

    def wait_for(self, *wanted):
        """Returns the screen once it holds every text, and every function of it is true."""

        def ready():
            screen = self.screen()
            return all(w(screen) if callable(w) else w in screen for w in wanted) and screen

        return wait_for(ready, lambda: f"{wanted} on:\n{self.screen()}", deadline_s=30)

    def describe(self, template):
        return self.tmux("display-message", "-p", template).strip()

    def is_cooked(self):
        """Whether the terminal edits and echoes lines, as the shell left it."""
        settings = run("stty", "-a", "-F", self.describe("#{pane_tty}")).stdout
        return {"icanon", "echo"} <= set(settings.split())

    def wait_for_shell(self):
        wait_for(lambda: self.describe("#{pane_current_command}") == "sh", "the command to end")

    def close(self):
        self.tmux("kill-server", status=None)
        shutil.rmtree(self._folder, ignore_errors=True)

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        """Lets the command end first: LeakSanitizer can spin for ever after a hang-up."""
        try:
            if kind is None:
                if not self.is_cooked():
                    self.keys("C-c")
                self.wait_for_shell()
                assert "Sanitizer" not in self.screen(), self.screen()
        finally:
            self.close()
