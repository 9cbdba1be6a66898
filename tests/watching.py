"""Processes for `sonde top` to watch, in a PID namespace that holds nothing else."""

import json
import subprocess
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from support import SONDE

PRIVATE = ["unshare", "--pid", "--fork", "--mount-proc"]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
MIB = 2**20


class Obeying:
    """programs/obeys.c"""

    def __init__(self, process):
        self.process = process
        self.pid = self("pid")

    def __call__(self, order):
        print(order, file=self.process.stdin, flush=True)
        return int(self.process.stdout.readline())


class Refreshes:
    def __init__(self, process):
        self.process = process
        self.seen = []

    def __next__(self):
        refresh = json.loads(self.process.stdout.readline())
        refresh["by_pid"] = {p["pid"]: p for p in refresh["processes"] if "is_thread" not in p}
        self.seen.append(refresh)
        return refresh

    def fresh(self):
        """The processes of the first refresh that surely began after this call."""
        now = time.time() + 0.01
        while next(self)["time"] < now:
            pass
        return next(self)["by_pid"]


class Namespace:
    def __init__(self, stack, folder, compiled, sleepers):
        self.stack, self.folder, self.compiled = stack, folder, compiled
        first = stack.enter_context(
            subprocess.Popen([*PRIVATE, compiled("crowd.c"), str(sleepers)], **PIPES)
        )
        self.end = first.stdin.close
        if not first.stdout.readline():
            pytest.skip("this user may not make a PID namespace")
        pid = Path(f"/proc/{first.pid}/task/{first.pid}/children").read_text().strip()
        self.enter = ["nsenter", f"--target={pid}", "--pid", "--mount", f"--wd={folder}"]

    def run(self, *command):
        words = [*self.enter, *map(str, command)]
        return subprocess.run(words, check=True, capture_output=True, text=True).stdout

    def start(self, *command):
        words = [*self.enter, *map(str, command)]
        return self.stack.enter_context(subprocess.Popen(words, **PIPES))

    def obeying(self, *arguments):
        program = self.compiled("obeys.c", "-O1", "-pthread")
        return Obeying(self.start(program, *arguments))

    def refreshes(self, *arguments, prefix=()):
        refreshes = Refreshes(self.start(*prefix, SONDE, "top", "--json", "-d", 0.05, *arguments))
        next(refreshes)
        return refreshes

    def stat(self, pid, column):
        """As ps shows it; empty if there is no such process."""
        return self.run("sh", "-c", f"ps -o {column}= -p {pid}; true").strip()

    def give_next(self, pid, *command):
        """Starts a command with that PID, and returns when it runs."""
        script = 'echo $0 >/proc/sys/kernel/ns_last_pid; "$@" >&- 2>&- & echo $!'
        if not Path("/proc/sys/kernel/ns_last_pid").exists():
            pytest.skip("this kernel does not let a namespace choose its next PID")
        assert int(self.run("sh", "-c", script, pid - 1, *command)) == pid


@contextmanager
def namespace(folder, compiled, sleepers=0):
    with ExitStack() as stack:
        made = Namespace(stack, folder, compiled, sleepers)
        try:
            yield made
        finally:
            made.end()
