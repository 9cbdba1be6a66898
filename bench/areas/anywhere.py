"""Recording without privileges, time off the CPU, and crowds of threads and processes."""

import json
import subprocess
from pathlib import Path

from harness import (
    MEMORY,
    NUMBER,
    PERCENT,
    SONDE,
    Bench,
    Command,
    Contender,
    Figure,
    Figures,
    at_least,
    at_most,
)
from harness.command import Word, stopwatch
from harness.sampling import UNPRIVILEGED, WHOLE, built, shared_workloads, take_recording

ERROR = Figure("error", PERCENT)
USERS: dict[str, list[str]] = {"root": [], "ordinary user": UNPRIVILEGED}


def three_phases(prefix: list[str]) -> Contender:
    def worst_error() -> Figures:
        folded = subprocess.check_output([SONDE, "collapse", "--metric", "time"], text=True)
        errors = []
        for phase in "computes", "sleeps", "waits_on_lock":
            lines = [line for line in folded.splitlines() if f";main;{phase}" in line]
            errors.append(abs(sum(int(line.rsplit(" ", 1)[1]) for line in lines) / 1e9 - 1))
        Path("profile.sonde").unlink()
        return {"error": 100 * max(errors)}

    program = built("tests/programs/three_phases.c")
    return Command([*prefix, SONDE, "record", "--blocked", "--", program], then=worst_error)


def switching(prefix: list[str]) -> Contender:
    """Two threads on one CPU, with work between their switches that makes 100,000 a second."""
    program = built("tests/programs/ping_pong.c")

    def seconds(turns: int, *recorder: Word) -> float:
        job = ["taskset", "-c", "0", program, "50000", str(turns)]
        Command([*prefix, *recorder, *job], stdout="seconds.txt")()
        return float(Path("seconds.txt").read_text())

    turns = 5000
    for _ in range(4):
        turns = int(turns / seconds(turns))

    def contender() -> Figures:
        alone = seconds(turns)
        recorded = seconds(turns, SONDE, "record", "--blocked", "-o", "/dev/null", "--")
        return {"slowdown": 100 * (recorded / alone - 1), "rate": 100_000 / alone}

    return contender


def crowd(prefix: list[str], job: list[Word]) -> Contender:
    def error() -> Figures:
        used = json.loads(Path("inner.json").read_text())["cpu"]
        return {"error": 100 * abs(take_recording()["recorded"] / used - 1)}

    return Command([*prefix, SONDE, "record", "--", stopwatch(), "inner.json", *job], then=error)


def run(bench: Bench) -> None:
    for name, job in shared_workloads().items():
        command = Command([*UNPRIVILEGED, SONDE, "record", "--", *job], then=take_recording)
        race = bench.race(runs=3, warm_up=False, sonde=command)
        bench.compare(f"Whole stacks, ordinary user: {name}", race, WHOLE, at_least(99.5))
    crowds: dict[str, list[Word]] = {
        "1,000 threads": [built("tests/programs/shares.c"), "0.003", "1000"],
        "10,000 processes": ["bash", "-c", "for i in {1..10000}; do /bin/true; done"],
    }
    for user, prefix in USERS.items():
        race = bench.race(runs=1, warm_up=False, sonde=three_phases(prefix))
        bench.compare(f"Worst error of three 1 s phases, {user}", race, ERROR, at_most(5))
        race = bench.race(sonde=switching(prefix))
        bench.compare(f"Context switches a second, {user}", race, Figure("rate", NUMBER))
        bench.compare(
            "Slowdown with `--blocked` there", race, Figure("slowdown", PERCENT), at_most(10)
        )
        for name, job in crowds.items():
            race = bench.race(runs=3, warm_up=False, sonde=crowd(prefix, job))
            bench.compare(f"Error in the CPU time of {name}, {user}", race, ERROR, at_most(5))
            bench.compare("Peak memory there", race, MEMORY)
