"""`sonde count --cache` against Cachegrind, both with caches and branches.

Cachegrind takes so long that each program runs once. It has no L2, so sonde simulates none either.
"""

import json
import subprocess

from harness import CPU, PERCENT, SONDE, WALL, Bench, Command, Figure, Peer, at_most, times_better
from harness.command import Word
from harness.sampling import shared_workloads

VALGRIND = Peer("valgrind", conda="valgrind=3.27")
GEOMETRY = ["--I1=32768,8,64", "--D1=32768,8,64", "--LL=8388608,16,64"]
OURS: list[Word] = [SONDE, "count", "-q", "--cache", "--L2=none", *GEOMETRY]
THEIRS: list[Word] = [VALGRIND, "-q", "--tool=cachegrind", "--cachegrind-out-file=cachegrind.out"]
THEIRS += ["--cache-sim=yes", "--branch-sim=yes", *GEOMETRY]
DEVIATION = Figure("deviation", PERCENT)
# Both must run the same code: Valgrind hides AVX-512 from glibc, and Python's hashes are random.
ENVIRONMENT = {
    "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX512F,-AVX512VL,-AVX512BW,-AVX512DQ,-AVX512CD",
    "PYTHONHASHSEED": "0",
}


def totals(path: str) -> dict[str, int]:
    report = json.loads(subprocess.check_output([SONDE, "report", "--json", "--top", "1", path]))
    return dict(report["totals"])


def compare_misses(bench: Bench, name: str) -> None:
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
            compare_misses(bench, name)
    race = bench.race(sonde=Command([*OURS, "true"]), Cachegrind=Command([*THEIRS, "true"]))
    bench.compare("`count --cache`, start to exit of `true`", race, WALL, times_better(2))
