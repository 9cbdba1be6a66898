"""`sonde calls` against gprof and uftrace. A call's cost is what it adds to a plain build's."""

import shutil
import subprocess
from pathlib import Path

from harness import (
    BYTES,
    ROOT,
    SECONDS,
    SONDE,
    WALL,
    Bench,
    Command,
    Contender,
    Figure,
    Figures,
    Peer,
    times_better,
)
from harness.command import Word

GPROF = Peer("gprof", apt="binutils")
UFTRACE = Peer("uftrace", apt="uftrace")
CALL = Figure("call", SECONDS)
SIZE = Figure("size", BYTES)
COUNTED, TRACED = "50000000", "18000000"
OURS: list[Word] = [SONDE, "calls", "-q"]


def built(name: str, *flags: str) -> str:
    subprocess.run(["gcc", "-O2", *flags, ROOT / "bench/call_cost.c", "-o", name], check=True)
    return f"./{name}"


def time_of_call(*words: Word) -> float:
    Command(words, stdout="printed.txt")()
    seconds, calls = Path("printed.txt").read_text().split()
    return float(seconds) / int(calls)


def cost(words: list[Word], result: str) -> Contender:
    """The last two words are the shape and the number of calls."""

    def once() -> Figures:
        path = Path(result)
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
        added = time_of_call(*words) - time_of_call("./plain", *words[-2:])
        return {"call": added, "size": sum(f.stat().st_size for f in (path, *path.glob("*")))}

    return once


def counted(bench: Bench, program: str, flags: str, shape: str) -> None:
    words: list[Word] = [program, shape, COUNTED]
    race = bench.race(sonde=cost([*OURS, *words], "profile.sonde"), gprof=cost(words, "gmon.out"))
    bench.compare(f"A counted call, `{flags}`, {shape}", race, CALL, times_better(2))


def run(bench: Bench) -> None:
    built("plain")
    program = built("fentry", "-pg", "-mfentry")
    counted(bench, program, "-pg -mfentry", "recursion")
    program = built("pg", "-pg")
    for shape in "loop", "recursion", "callbacks", "tree":
        counted(bench, program, "-pg", shape)
    race = bench.race(
        runs=21,
        sonde=Command([SONDE, "report", program]),
        gprof=Command([GPROF, program]),
    )
    bench.compare("Reporting `gmon.out`", race, WALL)

    words: list[Word] = [built("paired", "-finstrument-functions"), "recursion", TRACED]
    race = bench.race(
        runs=3,
        sonde=cost([*OURS, "--trace", *words], "profile.sonde"),
        uftrace=cost([UFTRACE, "record", "--no-libcall", *words], "uftrace.data"),
    )
    bench.compare("A traced call", race, CALL, times_better(3))
    bench.compare("18 million traced calls on disk", race, SIZE)
    race = bench.race(
        runs=3,
        warm_up=False,
        sonde=Command([SONDE, "report"]),
        uftrace=Command([UFTRACE, "report"]),
    )
    bench.compare("Reporting 18 million traced calls", race, WALL, times_better(10))
    race = bench.race(
        runs=3,
        warm_up=False,
        sonde=Command([SONDE, "report", "--zones"]),
        uftrace=Command([UFTRACE, "report", "--avg-total"]),
    )
    bench.compare("The same with each function's longest call, which reads every span", race, WALL)
