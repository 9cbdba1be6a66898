"""From perf.data with copies of stacks to named stacks. The peers are spared the folding."""

from pathlib import Path

from harness import SONDE, WALL, Bench, Command, Peer, times_better, workload
from harness.command import Word

PERF = Peer("perf", apt="linux-perf")
SAMPLY = Peer("samply", conda="samply=0.13")
SQLITE = Peer("sqlite3", apt="sqlite3")
GXX = Peer("g++", apt="g++")
PYTHON = Peer("/usr/bin/python3", apt="python3")


def compare(bench: Bench, title: str, *program: Word) -> None:
    record = "record", "-N", "--call-graph", "dwarf"
    Command([PERF, *record, "--", *program])()
    race = bench.race(
        runs=3,
        warm_up=True,
        sonde=Command([SONDE, "collapse", "perf.data"]),
        # Like samply, it is also spared the inlined calls that sonde shows.
        perf=Command([PERF, "script", "--no-inline"]),
        samply=Command(
            [SAMPLY, "import", "-s", "--unstable-presymbolicate", "-o", "out.json", "perf.data"]
        ),
    )
    megabytes = Path("perf.data").stat().st_size / 1e6
    bench.compare(f"perf.data to folded: {title}, {megabytes:.0f} MB", race, WALL, times_better(2))


def run(bench: Bench) -> None:
    compare(bench, "SQLite", SQLITE, ":memory:", f".read {workload('tables.sql')}")
    compare(bench, "Python", PYTHON, workload("json_churn.py"))
    compare(bench, "g++", GXX, "-O2", "-c", workload("templates.cc"), "-o", "/dev/null")
