"""`sonde count --cache` against Cachegrind, both with caches and branches.

Cachegrind takes so long that each program runs once. sonde is timed with an L2, which Cachegrind
lacks, and runs again without one for the misses.
"""

import json
import subprocess

from harness import CPU, PERCENT, SONDE, WALL, Bench, Command, Figure, Peer, at_most, times_better
from harness.command import Word
from harness.sampling import shared_workloads

VALGRIND = Peer("valgrind", conda="valgrind=3.27")
GEOMETRY = ["--I1=32768,8,64", "--D1=32768,8,64", "--LL=8388608,16,64"]
OURS: list[Word] = [SONDE, "count", "-q", "--cache", *GEOMETRY]
THEIRS: list[Word] = [VALGRIND, "-q", "--tool=cachegrind", "--cachegrind-out-file=cachegrind.out"]
THEIRS += ["--cache-sim=yes", "--branch-sim=yes", *GEOMETRY]
DEVIATION = Figure("deviation", PERCENT)
# Python otherwise hashes differently in each run.
ENVIRONMENT = {"PYTHONHASHSEED": "0"}


def totals(path: str) -> dict[str, int]:
    report = json.loads(subprocess.check_output([SONDE, "report", "--json", "--top", "1", path]))
    return dict(report["totals"])


def compare_misses(bench: Bench, name: str, job: list[Word]) -> None:
    Command([*OURS, "--L2=none", "--", *job], env=ENVIRONMENT)()
    ours, theirs = totals("profile.sonde"), totals("cachegrind.out")
    for metric in "l1i-misses", "l1d-misses", "ll-misses":
        figures = {"deviation": 100 * abs(ours[metric] / theirs[metric] - 1)}
        race = bench.race(runs=1, warm_up=False, sonde=figures.copy)
        bench.compare(
            f"{name}: `{metric}` differ from Cachegrind's by", race, DEVIATION, at_most(2)
        )


def run(bench: Bench) -> None:
    jobs = shared_workloads()
    for name in "sqlite3", "Python", "gzip":
        race = bench.race(
            runs=1,
            warm_up=False,
            sonde=Command([*OURS, "--", *jobs[name]], env=ENVIRONMENT),
            Cachegrind=Command([*THEIRS, *jobs[name]], env=ENVIRONMENT),
        )
        bench.compare(f"`count --cache`, {name}", race, WALL, times_better(2))
        bench.compare(f"`count --cache`, {name}: CPU time", race, CPU)
        if not race.absent:
            compare_misses(bench, name, jobs[name])
    race = bench.race(sonde=Command([*OURS, "true"]), Cachegrind=Command([*THEIRS, "true"]))
    bench.compare("`count --cache`, start to exit of `true`", race, WALL, times_better(2))
