"""Sampling with perf events denied, against gperftools' CPU profiler."""

import json
import os
import signal
import subprocess
from pathlib import Path

from harness import (
    OWN_CPU,
    PERCENT,
    ROOT,
    SECONDS,
    SONDE,
    Bench,
    Command,
    Contender,
    Figure,
    Figures,
    Peer,
    at_least,
    times_better,
    workload,
)

PROFILER = Peer("/usr/lib/x86_64-linux-gnu/libprofiler.so.0", apt="google-perftools")
SQLITE = Peer("sqlite3", apt="sqlite3")
# Not a wrapper on the path: gperftools' timer outlives an exec, and kills the next program.
GXX = Peer("/usr/bin/g++", apt="g++")
SONDE_SIGNAL = 33
RATE = 250

HANDLER = Figure("handler", SECONDS)
RECORDER = Figure("recorder", SECONDS)
WHOLE = Figure("whole", PERCENT, more_is_better=True)


def build(source: str, product: str, *flags: str) -> Path:
    subprocess.run(["cc", "-O2", *flags, ROOT / source, "-o", product], check=True)
    return Path(product).resolve()


def handler_figures() -> Figures:
    """Over all the processes of the last run."""
    times = Path("handler.txt")
    numbers = [int(word) for word in times.read_text().split()]
    times.unlink()
    return {"handler": sum(numbers[1::2]) / sum(numbers[::2]) / 1e9}


def sonde_timers(deny_perf: Path, clock: Path, command: list[str]) -> Contender:
    record = Command(
        [deny_perf, SONDE, "record", "-F", str(RATE), "--", *command],
        env={"LD_PRELOAD": str(clock), "TIMED_SIGNAL": str(SONDE_SIGNAL)},
        then=handler_figures,
    )

    def contender() -> Figures:
        figures = record()
        printed = subprocess.run([SONDE, "report", "--json"], capture_output=True, check=True)
        report = json.loads(printed.stdout)
        Path("profile.sonde").unlink()
        return {
            **figures,
            "recorder": figures[OWN_CPU.name] / report["totals"]["samples"],
            "whole": 100 * (1 - report["quality"]["truncated"]),
        }

    return contender


def gperftools(clock: Path, command: list[str]) -> Contender:
    def contender() -> Figures:
        environment = {
            "LD_PRELOAD": f"{clock}:{os.fspath(PROFILER)}",
            "TIMED_SIGNAL": str(signal.SIGPROF.value),
            "CPUPROFILE": "gperftools.prof",
            "CPUPROFILE_FREQUENCY": str(RATE),
        }
        # Through env, so that the stopwatch itself is not profiled.
        settings = [f"{name}={value}" for name, value in environment.items()]
        return Command(["env", *settings, *command], then=handler_figures)()

    return contender


def run(bench: Bench) -> None:
    deny_perf = build("tests/programs/deny_perf.c", "deny_perf")
    clock = build("bench/handler_clock.c", "handler_clock.so", "-shared", "-fPIC")
    commands = {
        "sqlite3": [os.fspath(SQLITE), ":memory:", f".read {workload('tables.sql')}"],
        "g++": [os.fspath(GXX), "-O2", "-c", str(workload("templates.cc")), "-o", os.devnull],
        "python3": ["/usr/bin/python3", str(workload("json_churn.py"))],
    }
    for name, command in commands.items():
        race = bench.race(
            runs=3,
            warm_up=False,
            sonde=sonde_timers(deny_perf, clock, command),
            gperftools=gperftools(clock, command),
        )
        bench.compare(f"{name}: a sample, in the program", race, HANDLER, times_better(2))
        bench.compare(f"{name}: a sample, in the recorder, with names and lines", race, RECORDER)
        bench.compare(f"{name}: whole stacks", race, WHOLE, at_least(99.5))
