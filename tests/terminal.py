"""Runs a command in a tmux of its own, and works it by keys."""

import re
import shlex
import shutil
import subprocess
import tempfile
import time

import pytest


class Terminal:
    """When the command ends, the screen says its status and whether the modes are as before."""

    def __init__(self, folder, *words, columns=80, rows=24):
        if not shutil.which("tmux"):
            pytest.skip("tmux is not installed")
        self.place = tempfile.TemporaryDirectory()
        self.pid_file = folder / "terminal.pid"
        command = shlex.join(
            ["sh", "-c", 'echo $$ >terminal.pid; exec "$@"', "sh", *map(str, words)]
        )
        script = (
            f'trap : INT; ulimit -c 0; modes=$(stty -g); {command}; echo "status $?";'
            '[ "$modes" = "$(stty -g)" ] && echo same modes; echo ended; read -r line'
        )
        self.tmux("new", "-d", "-x", columns, "-y", rows, "-c", folder, "sh", "-c", script)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.tmux("kill-server")
        self.place.cleanup()

    def tmux(self, *words):
        start = "tmux", "-u", "-f", "/dev/null", "-S", f"{self.place.name}/socket"
        return subprocess.check_output([*start, *map(str, words)], encoding="utf-8")

    @property
    def pid(self):
        return int(self.pid_file.read_text())

    def press(self, *keys):
        self.tmux("send-keys", *keys)
        return self

    def click(self, column, row, button=0):
        place = f"\x1b[<{button};{column + 1};{row + 1}"
        return self.press("-l", f"{place}M" + f"{place}m" * (button == 0))

    def shows(self, *patterns, without=None):
        """Waits for a screen that has these, in this order, and returns it."""
        deadline = time.monotonic() + 30
        while True:
            screen = self.tmux("capture-pane", "-p")
            is_clear = not without or not re.search(without, screen)
            if is_clear and re.search(r"[\s\S]*".join(patterns), screen, re.MULTILINE):
                return screen
            assert time.monotonic() < deadline, screen
            time.sleep(0.02)
