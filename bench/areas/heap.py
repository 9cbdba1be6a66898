"""Recording allocations, against heaptrack and jemalloc's own profiler."""

import json
import os
import re
import subprocess
from pathlib import Path

from harness import (
    BYTES,
    CPU,
    PERCENT,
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
    at_most,
    times_better,
    workload,
)

HEAPTRACK = Peer("heaptrack", apt="heaptrack")
HEAPTRACK_PRINT = Peer("heaptrack_print", apt="heaptrack")
JEMALLOC = Peer("/usr/lib/x86_64-linux-gnu/libjemalloc.so.2", apt="libjemalloc2")
VALGRIND = Peer("valgrind", apt="valgrind")
SQLITE = Peer("sqlite3", apt="sqlite3")
ENVIRONMENT = {"PYTHONMALLOC": "malloc", "PYTHONHASHSEED": "0"}

EACH = Figure("each", SECONDS)
ADDED = Figure("added", SECONDS)
SLOWDOWN = Figure("slowdown", PERCENT)
DEVIATION = Figure("deviation", PERCENT)
FOR_A_BLOCK = Figure("for_a_block", BYTES)

Words = list[str | os.PathLike[str]]


def totals() -> dict[str, int]:
    printed = subprocess.run([SONDE, "report", "--json"], capture_output=True, check=True)
    return dict(json.loads(printed.stdout)["totals"])


def sonde_heap(command: Words, *options: str) -> Command:
    return Command([SONDE, "heap", "-q", *options, "--", *command], env=ENVIRONMENT)


def adding_to(alone: Contender, profiled: Contender, allocations: float = 1) -> Contender:
    """The CPU time of all the tool's processes, less that of a plain run just before."""

    def contender() -> Figures:
        base = alone()[CPU.name]
        added = profiled()[CPU.name] - base
        return {"added": added, "each": added / allocations, "slowdown": 100 * added / base}

    return contender


def exact(bench: Bench, name: str, command: Words, runs: int) -> dict[str, int]:
    sonde_heap(command)()
    figures = totals()
    alone = Command(command, env=ENVIRONMENT)
    peer = Command([HEAPTRACK, "-o", "tracked", *command], env=ENVIRONMENT)
    race = bench.race(
        runs=runs,
        warm_up=False,
        sonde=adding_to(alone, sonde_heap(command), figures["alloc-count"]),
        heaptrack=adding_to(alone, peer, figures["alloc-count"]),
    )
    bench.compare(f"{name}: CPU added for an allocation", race, EACH, times_better(4))
    bench.compare(f"{name}: CPU added in all", race, ADDED, times_better(4))
    return figures


def reporting(bench: Bench, name: str) -> None:
    """Of the last recordings."""
    tracked = max(Path().glob("tracked.*"), default=Path("tracked"))
    race = bench.race(
        runs=2,
        warm_up=False,
        sonde=Command([SONDE, "report"]),
        heaptrack_print=Command([HEAPTRACK_PRINT, tracked]),
    )
    bench.compare(f"{name}: the report", race, WALL, times_better(10))


def sampled(bench: Bench, name: str, command: Words, truth: dict[str, int]) -> None:
    """Each is set against its own allocator with no profiler."""

    def jemalloc(settings: str) -> Command:
        return Command(
            ["env", f"LD_PRELOAD={os.fspath(JEMALLOC)}", settings, *command], env=ENVIRONMENT
        )

    def with_jemalloc() -> Figures:
        profiled = jemalloc(
            "MALLOC_CONF=prof:true,lg_prof_sample:19,prof_accum:true,prof_final:true"
        )
        return adding_to(jemalloc("MALLOC_CONF="), profiled)()

    def with_sonde() -> Figures:
        alone = Command(command, env=ENVIRONMENT)
        figures = adding_to(alone, sonde_heap(command, "--sample", "512K"))()
        return {
            **figures,
            "deviation": 100 * abs(totals()["alloc-bytes"] / truth["alloc-bytes"] - 1),
        }

    race = bench.race(runs=11, warm_up=False, sonde=with_sonde, jemalloc=with_jemalloc)
    bench.compare(f"{name}, sampled at 512 KiB: CPU added", race, SLOWDOWN, at_most(2))
    bench.compare(f"{name}, sampled at 512 KiB: bytes off by", race, DEVIATION, at_most(5))


def beside_valgrind(bench: Bench, name: str, command: Words) -> None:
    def deviation() -> Figures:
        sonde_heap(command)()
        ours = totals()
        Command([VALGRIND, "--undef-value-errors=no", *command], env=ENVIRONMENT)()
        said = Path("stderr.txt").read_text().replace(",", "")
        count, size = re.findall(r"(\d+) allocs.* (\d+) bytes", said)[0]
        ratios = (ours["alloc-count"] / int(count), ours["alloc-bytes"] / int(size))
        return {"deviation": 100 * max(abs(ratio - 1) for ratio in ratios)}

    race = bench.race(runs=1, warm_up=False, sonde=deviation)
    bench.compare(f"{name}: totals differ from Valgrind's by", race, DEVIATION, at_most(0.1))


def scaling(bench: Bench) -> None:
    source, program = ROOT / "tests/programs/allocates.c", Path("allocates").resolve()
    flags = ["-O2", "-w", "-fno-builtin", "-rdynamic", "-pthread"]
    subprocess.run(["cc", *flags, source, "-o", program], check=True)
    allocations = 4_000_000
    for threads in (1, 4, 32):
        command: Words = [program, "churn", str(threads), str(allocations // 2 // threads)]
        race = bench.race(
            runs=3, sonde=adding_to(Command(command), sonde_heap(command), allocations)
        )
        bench.compare(f"a loop, threads: {threads}; CPU added for an allocation", race, EACH)

    brief: Words = [program, "hoard", "1", "10000000"]
    race = bench.race(sonde=adding_to(Command(brief), sonde_heap(brief, "--sample", "512K")))
    bench.compare("one allocation: CPU added to start, and for names and lines", race, ADDED)

    def memory() -> Figures:
        """That of the recorder, which is the program's parent."""
        blocks = 10_000_000
        script = f"{program} hoard {blocks} 24; sleep 0.2; grep VmHWM /proc/$PPID/status >&2"
        sonde_heap(["sh", "-c", script])()
        return {"for_a_block": int(Path("stderr.txt").read_text().split()[-2]) * 1024 / blocks}

    race = bench.race(runs=1, warm_up=False, sonde=memory)
    bench.compare("ten million live blocks: memory for each", race, FOR_A_BLOCK, at_most(32))


def run(bench: Bench) -> None:
    python: Words = ["/usr/bin/python3", workload("json_churn.py")]
    sqlite: Words = [SQLITE, ":memory:", f".read {workload('tables.sql')}"]
    for name, command, runs in (("python3", python, 2), ("sqlite3", sqlite, 3)):
        truth = exact(bench, name, command, runs)
        reporting(bench, name)
        sampled(bench, name, command, truth)
    beside_valgrind(bench, "python3 -c 'import json'", ["/usr/bin/python3", "-c", "import json"])
    scaling(bench)
