"""Running sonde and reading what it prints."""

import json
import os
import subprocess
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / os.environ.get("SONDE_BUILD", "build")
SONDE = BUILD / "sonde"
PROGRAMS = ROOT / "tests" / "programs"
CORPUS = ROOT / os.environ.get("SONDE_CORPUS", "../shared/corpus")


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
