"""`sonde report` and `diff` against perf's, each on its own recordings of one program."""

from pathlib import Path

from harness import (
    BUILD,
    CPU,
    MEMORY,
    SONDE,
    WALL,
    Bench,
    Command,
    Peer,
    times_better,
    workload,
)

PERF = Peer("perf", apt="linux-perf")
SQLITE = Peer("sqlite3", apt="sqlite3")


def run(bench: Bench) -> None:
    many = Path("many.sonde")
    Command([BUILD / "tests" / "many_samples", "write", many, "10000000"])()
    race = bench.race(sonde=Command([SONDE, "report", many]), runs=3)
    bench.compare("Ten million samples of 100,000 stacks, CPU", race, CPU)
    bench.compare("The same, peak memory", race, MEMORY)

    script = f".read {workload('tables.sql')}"
    for name in "a", "b":
        Command([SONDE, "record", "-o", f"{name}.sonde", SQLITE, ":memory:", script])()
        # Frame pointers: with `dwarf`, perf would unwind now what sonde did while recording.
        record = ["record", "-N", "-F", "999", "-g", "-o", f"{name}.data"]
        Command([PERF, *record, SQLITE, ":memory:", script])()
    race = bench.race(
        sonde=Command([SONDE, "report", "a.sonde"]),
        perf=Command([PERF, "report", "--stdio", "-g", "none", "-i", "a.data"]),
    )
    bench.compare("`report` of sqlite3", race, WALL, times_better(2))
    race = bench.race(
        sonde=Command([SONDE, "diff", "a.sonde", "b.sonde"]),
        perf=Command([PERF, "diff", "a.data", "b.data"]),
    )
    bench.compare("`diff` of two such runs", race, WALL, times_better(2))
