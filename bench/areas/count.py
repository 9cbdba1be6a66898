"""`sonde count` against Callgrind, from start to finished file."""

from harness import SONDE, WALL, Bench, Command, Peer, times_better
from harness.command import Word
from harness.sampling import shared_workloads

VALGRIND = Peer("valgrind", conda="valgrind=3.27")


def compare(bench: Bench, title: str, job: list[Word], runs: int) -> None:
    race = bench.race(
        runs=runs,
        warm_up=runs > 1,
        sonde=Command([SONDE, "count", "-q", "--", *job]),
        Callgrind=Command([VALGRIND, "--tool=callgrind", "--callgrind-out-file=peer.out", *job]),
    )
    bench.compare(title, race, WALL, times_better(4))


def run(bench: Bench) -> None:
    compare(bench, "Counting `true`, start to exit", ["true"], runs=7)
    jobs = shared_workloads()
    for name in "sqlite3", "Python", "gzip":
        compare(bench, f"Counting {name}", jobs[name], runs=1)
