"""Recording under a seccomp filter that denies perf events."""

import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from support import ROOT, SONDE, UNPRIVILEGED, contains, wait_until, weight

SECOND = 1e9
FLAGS = ("-O1", "-g", "-D_GNU_SOURCE", "-pthread", "-I", ROOT / "include", "-I", ROOT / "src")

with_and_without_privilege = pytest.mark.parametrize(
    "user",
    [
        pytest.param([], marks=pytest.mark.skipif(os.geteuid(), reason="not root"), id="root"),
        pytest.param(UNPRIVILEGED, id="user"),
    ],
)


class Restricted:
    def __init__(self, sonde, compiled):
        self.sonde = sonde
        self.compiled = compiled
        self.filter = compiled("deny_perf.c")

    def program(self, name, *flags):
        return self.compiled(f"{name}.c", *FLAGS, *flags)

    def __call__(self, *arguments, user=(), **options):
        return self.sonde(*arguments, prefix=[*user, self.filter], **options)

    def record(self, *arguments, **options):
        """The CPU time of each stack."""
        self("record", *arguments, **options)
        return self.sonde.stacks(metric="cpu")

    @contextmanager
    def running(self, *command):
        """A program that has printed its first line, and ends when its input does."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([*map(str, command)], cwd=self.sonde.folder, **pipes) as process:
            try:
                process.stdout.readline()
                yield process
            except BaseException:
                process.kill()
                raise

    @contextmanager
    def attached(self, *arguments, user=()):
        """A recorder that has begun its recording."""
        recording = self.sonde.folder / "profile.sonde"
        recording.unlink(missing_ok=True)
        command = [*user, self.filter, SONDE, "record", "-q", *arguments]
        # SIGTSTP does nothing to an orphaned process group, which this one cannot be.
        where = {"cwd": self.sonde.folder, "process_group": 0}
        with subprocess.Popen([*map(str, command)], **where) as recorder:
            try:
                wait_until(lambda: "ptrace" in self.sonde("report", status=None).stdout)
                yield recorder
            except BaseException:
                recorder.kill()
                raise


def seconds(stacks, *calls):
    """In whole stacks only."""
    whole = {stack: value for stack, value in stacks.items() if not contains(stack, "[truncated]")}
    return weight(whole, *calls) / SECOND


def status(pid, field):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(line.split()[1] for line in lines if line.startswith(f"{field}:"))


def assert_three_phases(sonde, printed):
    computed, slept, locked = map(float, printed.split())
    cpu, blocked = sonde.stacks(metric="cpu"), sonde.stacks(metric="blocked")
    assert seconds(cpu, "main", "computes") == pytest.approx(computed, rel=0.05)
    assert seconds(blocked, "main", "sleeps") == pytest.approx(slept, rel=0.05)
    assert seconds(blocked, "main", "waits_on_lock") == pytest.approx(locked, rel=0.05)
    assert seconds(sonde.stacks(metric="waiting"), "computes") < 0.05 * computed


def phases_by_signal(denied, recorder):
    """A script that has that process record only the second of three programs."""
    for name in "before", "during", "after":
        (denied.sonde.folder / name).symlink_to(denied.program("shares"))
    resume, pause = (f"sleep 0.2; kill -{name} {recorder}; sleep 0.2" for name in ("USR2", "USR1"))
    return f"./before 0.2; {resume}; ./during 0.3; {pause}; ./after 0.2; true"


def assert_only_the_middle_phase(sonde):
    stacks = sonde.stacks(metric="cpu")
    assert {"before", "during", "after"} & {stack[0] for stack in stacks} == {"during"}
    assert sum(stacks.values()) / SECOND == pytest.approx(0.3, abs=0.05)
