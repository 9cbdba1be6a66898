"""Running sonde and reading what it prints."""

import json
import os
import shutil
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / os.environ.get("SONDE_BUILD", "build")
SONDE = BUILD / "sonde"
CONDA = ROOT / "build" / "conda"  # filled by scripts/install-from-conda
PROGRAMS = ROOT / "tests" / "programs"
CORPUS = ROOT / os.environ.get("SONDE_CORPUS", "../shared/corpus")


# Root without its capabilities is an ordinary user to the kernel, but can still read the build.
UNPRIVILEGED = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
PARANOIA = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())


def _may_sample(*where):
    probe = [SONDE, "record", "-e", "cpu-clock", "-o", os.devnull, *where, "--", "true"]
    return subprocess.run(probe, capture_output=True, check=False).returncode == 0


needs_perf_events = pytest.mark.skipif(
    not _may_sample(), reason="perf events are denied to this user"
)
needs_whole_cpus = pytest.mark.skipif(
    not _may_sample("-a"), reason="this user may not sample whole CPUs"
)
needs_ordinary_user = pytest.mark.skipif(
    PARANOIA != 2, reason="perf_event_paranoid is not 2, which samples user space only"
)
as_root_and_as_user = pytest.mark.parametrize(
    "prefix",
    [
        pytest.param([], marks=needs_whole_cpus, id="root"),
        pytest.param(UNPRIVILEGED, marks=needs_ordinary_user, id="user"),
    ],
)


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


class Sonde:
    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *arguments, status=0, prefix=(), timeout=120, **options):
        """Runs a command and checks its exit status, unless that is None."""
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        if options.pop("text", True):
            options.update(encoding="utf-8", errors="surrogateescape")
        result = subprocess.run(
            [*map(str, prefix), SONDE, *map(str, arguments)],
            cwd=self.folder,
            capture_output=True,
            timeout=timeout,
            check=False,
            **options,
        )
        assert "Sanitizer" not in str(result.stderr), result.stderr
        assert "runtime error:" not in str(result.stderr), result.stderr
        assert status is None or result.returncode == status, result.stderr
        return result

    def start(self, *arguments, **options):
        options.setdefault("stdin", subprocess.DEVNULL)
        return subprocess.Popen([SONDE, *map(str, arguments)], cwd=self.folder, **options)

    def report(self, *arguments):
        return json.loads(self("report", "--json", *arguments).stdout)

    def stacks(self, *arguments, metric="samples"):
        """{(thread, outermost, ..., innermost): weight}"""
        stacks = Counter()
        for line in self("collapse", "--metric", metric, *arguments).stdout.splitlines():
            stack, weight = line.rsplit(" ", 1)
            stacks[tuple(stack.split(";"))] += int(weight)
        return stacks


def contains(stack, *calls):
    """Whether these functions follow one another directly somewhere in the stack."""
    return any(stack[i : i + len(calls)] == calls for i in range(1, len(stack)))


def weight(stacks, *calls):
    return sum(value for stack, value in stacks.items() if contains(stack, *calls))


def share(stacks, *calls):
    return weight(stacks, *calls) / sum(stacks.values())


def is_whole(stack):
    return stack[1] != "[truncated]"


def whole_share(stacks):
    return sum(value for stack, value in stacks.items() if is_whole(stack)) / sum(stacks.values())


def assert_split(stacks, part, rest, expected):
    """The two weigh as expected, within four and a half standard errors of the samples."""
    count = weight(stacks, *part) + weight(stacks, *rest)
    error = (expected * (1 - expected) / count) ** 0.5
    assert count > 100
    assert abs(weight(stacks, *part) / count - expected) < 4.5 * error, stacks


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
