"""Running a program once, and what that cost."""

import json
import os
import shlex
import subprocess
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from .places import BUILD, ROOT

Word = str | os.PathLike[str]
Figures = Mapping[str, float]
Contender = Callable[[], Figures]


class CommandError(Exception):
    """A run that failed says nothing about speed."""


@cache
def stopwatch() -> Path:
    program = BUILD / "stopwatch"
    subprocess.run(
        ["cc", "-O2", "-D_GNU_SOURCE", ROOT / "bench/stopwatch.c", "-o", program], check=True
    )
    return program


@dataclass
class Command:
    """Calling it runs the program, and gives the figures WALL, CPU, OWN_CPU and MEMORY.

    What it printed on standard error stays in stderr.txt until the next command runs.
    """

    words: Sequence[Word]
    stdin: Word = os.devnull
    stdout: Word = os.devnull
    env: Mapping[str, str] = field(default_factory=dict)
    status: int = 0
    then: Contender = dict  # more figures, from what the run left behind

    def __call__(self) -> Figures:
        words = [os.fspath(word) for word in self.words]
        result, errors = Path("stopwatch.json"), Path("stderr.txt")
        with (
            Path(self.stdin).open("rb") as stdin,
            Path(self.stdout).open("wb") as stdout,
            errors.open("wb") as stderr,
        ):
            status = subprocess.call(
                [stopwatch(), result, *words],
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                env={**os.environ, **self.env},
            )
        if status != self.status:
            said = errors.read_text(errors="replace")[-2000:]
            raise CommandError(f"`{shlex.join(words)}` exited with {status}:\n{said}")
        return {**json.loads(result.read_text()), **self.then()}
