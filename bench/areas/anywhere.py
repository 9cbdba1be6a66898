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
SWITCHES = 50_000  # in a run, which should then take half a second


def weight_under(calls: str, metric: str) -> int:
    folded = subprocess.run(
        [SONDE, "collapse", "--metric", metric], capture_output=True, text=True, check=True
    ).stdout
    return sum(int(line.rsplit(" ", 1)[1]) for line in folded.splitlines() if f";{calls}" in line)


def shares(prefix: list[str]) -> Contender:
    def share() -> Figures:
        heavy = weight_under("calls_heavy;heavy", "samples")
        total = heavy + weight_under("calls_light;light", "samples")
        Path("profile.sonde").unlink()
        standard_error = (0.75 * 0.25 / total) ** 0.5
        return {"share": 100 * heavy / total, "off": abs(heavy / total - 0.75) / standard_error}

    program = built("tests/programs/shares.c")
    return Command([*prefix, SONDE, "record", "--", program, "2", "2"], then=share)


def three_phases(prefix: list[str]) -> Contender:
    def worst_error() -> Figures:
        phases = {"computes": "cpu", "sleeps": "blocked", "waits_on_lock": "blocked"}
        seconds = [weight_under(f"main;{name}", metric) / 1e9 for name, metric in phases.items()]
        Path("profile.sonde").unlink()
        return {"error": 100 * max(abs(each - 1) for each in seconds)}

    program = built("tests/programs/three_phases.c")
    return Command([*prefix, SONDE, "record", "--blocked", "--", program], then=worst_error)


class PingPong:
    """Two threads on one CPU, with work between their switches that makes 100,000 a second."""

    def __init__(self) -> None:
        self.program = built("tests/programs/ping_pong.c")
        self.turns = 10_000
        for _ in range(4):
            self.turns = int(self.turns * SWITCHES / 100_000 / self.seconds())

    def seconds(self, *recorder: Word) -> float:
        job = ["taskset", "-c", "0", self.program, str(SWITCHES // 2), str(self.turns)]
        Command([*recorder, *job], stdout="seconds.txt")()
        return float(Path("seconds.txt").read_text())

    def slowdown(self, prefix: list[str]) -> Contender:
        def contender() -> Figures:
            record: list[Word] = [*prefix, SONDE, "record", "-o", "/dev/null"]
            plain, alone = self.seconds(*record, "--"), self.seconds()
            blocked = self.seconds(*record, "--blocked", "--")
            return {
                "rate": SWITCHES / alone,
                "plain": 100 * (plain / alone - 1),
                "blocked": 100 * (blocked / alone - 1),
            }

        return contender


def crowd(prefix: list[str], job: list[Word]) -> Contender:
    def error() -> Figures:
        used = json.loads(Path("inner.json").read_text())["cpu"]
        unsampled = weight_under("[unsampled]", "cpu") / 1e9
        return {
            "error": 100 * abs(take_recording()["recorded"] / used - 1),
            "unsampled": 100 * unsampled / used,
        }

    return Command([*prefix, SONDE, "record", "--", stopwatch(), "inner.json", *job], then=error)


def measure_stacks(bench: Bench, way: str, prefix: list[str]) -> None:
    for name, job in shared_workloads().items():
        command = Command([*prefix, SONDE, "record", "--", *job], then=take_recording)
        race = bench.race(runs=1, warm_up=False, sonde=command)
        bench.compare(f"Whole stacks, {way}: {name}", race, WHOLE, at_least(99.5))


def measure_known_programs(bench: Bench, way: str, prefix: list[str]) -> None:
    race = bench.race(runs=1, warm_up=False, sonde=shares(prefix))
    bench.compare(f"Share of a function that takes 75 %, {way}", race, Figure("share", PERCENT))
    bench.compare("Standard errors from that", race, Figure("off"), at_most(3))
    race = bench.race(runs=1, warm_up=False, sonde=three_phases(prefix))
    bench.compare(f"Worst error of three 1 s phases, {way}", race, ERROR, at_most(5))


def measure_crowds(bench: Bench, way: str, prefix: list[str]) -> None:
    crowds: dict[str, list[Word]] = {
        "1,000 threads": [built("tests/programs/shares.c"), "0.003", "1000"],
        "10,000 processes": ["bash", "-c", "for i in {1..10000}; do /bin/true; done"],
    }
    for name, job in crowds.items():
        race = bench.race(runs=1, warm_up=False, sonde=crowd(prefix, job))
        bench.compare(f"Error in the CPU time of {name}, {way}", race, ERROR, at_most(5))
        bench.compare("Shown as `[unsampled]` there", race, Figure("unsampled", PERCENT))
        bench.compare("Peak memory there", race, MEMORY)


def run(bench: Bench) -> None:
    ways: dict[str, list[str]] = {
        "root": [],
        "ordinary user": UNPRIVILEGED,
        "perf events denied": [*UNPRIVILEGED, built("tests/programs/deny_perf.c")],
    }
    ping_pong = PingPong()
    for way, prefix in ways.items():
        race = bench.race(warm_up=False, sonde=ping_pong.slowdown(prefix))
        bench.compare(f"Context switches a second, {way}", race, Figure("rate", NUMBER))
        bench.compare("Slowdown there without `--blocked`", race, Figure("plain", PERCENT))
        bench.compare("Slowdown with it", race, Figure("blocked", PERCENT), at_most(10))
        measure_known_programs(bench, way, prefix)
        measure_crowds(bench, way, prefix)
    for way in "ordinary user", "perf events denied":
        measure_stacks(bench, way, ways[way])
