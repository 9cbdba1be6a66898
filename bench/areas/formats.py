"""Reading and writing other tools' files. Both sides list the hottest functions, or convert."""

import random
import struct
import subprocess
from pathlib import Path

from harness import BUILD, CPU, SONDE, WALL, Bench, Command, Peer, times_better, workload
from harness.command import Word

GO = Peer("go", apt="golang-go")
VALGRIND = Peer("valgrind", apt="valgrind")
CALLGRIND_ANNOTATE = Peer("callgrind_annotate", apt="valgrind")
CG_ANNOTATE = Peer("cg_annotate", apt="valgrind")
CLANG = Peer("clang++", apt="clang")
NODE = Peer("node", apt="nodejs")
PERF = Peer("perf", apt="linux-perf")
SAMPLY = Peer("samply", conda="samply=0.13")
DEVTOOLS = Peer(
    "node_modules/@paulirish/trace_engine/analyze-trace.mjs", npm="@paulirish/trace_engine"
)

MILLION = 1_000_000
SIZES = 1000, MILLION
TARGET = times_better(2)


def make(*words: Word, stdout: str = "/dev/null") -> None:
    Command(words, stdout=stdout)()


def pprof(*words: Word) -> Command:
    """The program itself, without the start-up of `go tool`."""
    program = subprocess.check_output([GO, "tool", "-n", "pprof"], text=True).strip()
    return Command([program, "-symbolize=none", *words])


def export(name: str, file: str) -> Command:
    return Command([SONDE, "export", "--format", name, file])


def compare(bench: Bench, title: str, file: str, sonde: Command, **peers: Command) -> None:
    race = bench.race(runs=3, warm_up=True, sonde=sonde, **peers)
    bench.compare(f"{title}, {Path(file).stat().st_size / 1e3:,.0f} kB", race, WALL, TARGET)


def compare_reports(bench: Bench, title: str, file: str, **peers: Command) -> None:
    compare(bench, f"Read {title}", file, Command([SONDE, "report", file]), **peers)


def write_gperftools_profiles(stacks: int) -> None:
    chance = random.Random(1)
    paths = [[0x400000]]
    while len(paths) < stacks:
        paths.append([0x400000 + 16 * chance.randrange(5000), *chance.choice(paths)])
    maps = "00400000-00500000 r-xp 00000000 00:00 1 /app\n"
    words = [0, 3, 0, 10000, 0]
    for path in paths:
        words += [10, len(path), *path]
    Path("cpu").write_bytes(struct.pack(f"<{len(words) + 3}Q", *words, 0, 1, 0) + maps.encode())
    lines = [f"1: 64 [2: 128] @ {' '.join(map(hex, path))}\n" for path in paths]
    header = f"heap profile: {stacks}: {stacks * 64} [{stacks * 2}: {stacks * 128}] @ heapprofile\n"
    Path("heap").write_text(f"{header}{''.join(lines)}\nMAPPED_LIBRARIES:\n{maps}")


def run_pprof(bench: Bench) -> None:
    for samples in SIZES:
        make(BUILD / "tests/many_samples", "write", f"{samples}.sonde", str(samples))
        make(SONDE, "export", "-o", "in.pb.gz", f"{samples}.sonde")
        compare_reports(bench, "pprof", "in.pb.gz", pprof=pprof("-top", "in.pb.gz"))
        for name, flag in ("pprof", "-proto"), ("callgrind", "-callgrind"):
            peer = pprof(flag, "in.pb.gz")
            compare(bench, f"pprof to {name}", "in.pb.gz", export(name, "in.pb.gz"), pprof=peer)
        write_gperftools_profiles(samples // 10)
        for file in "cpu", "heap":
            compare_reports(bench, f"gperftools {file}", file, pprof=pprof("-top", file))


def run_valgrind(bench: Bench) -> None:
    for program in ["true"], ["/usr/bin/python3", "-c", "import json, decimal, sqlite3, ssl"]:
        flags = ["--dump-instr=yes", "--separate-callers=2", "--callgrind-out-file=calls"]
        make(VALGRIND, "--tool=callgrind", *flags, *program)
        peer = Command([CALLGRIND_ANNOTATE, "--auto=no", "calls"])
        compare_reports(bench, "Callgrind", "calls", callgrind_annotate=peer)
    make(VALGRIND, "--tool=cachegrind", "--cache-sim=yes", "--cachegrind-out-file=cache", *program)
    peer = Command([CG_ANNOTATE, "--auto=no", "cache"])
    compare_reports(bench, "Cachegrind", "cache", cg_annotate=peer)


def run_chrome(bench: Bench) -> None:
    analyse = "await (await import(process.argv[2])).analyzeTrace(process.argv[1])"
    for granularity in "500", "0":
        flags = [
            "-std=c++17",
            "-O1",
            "-ftime-trace",
            f"-ftime-trace-granularity={granularity}",
            "-o",
            "trace.o",
        ]
        make(CLANG, *flags, "-c", workload("templates.cc"))
        peer = Command([NODE, "--input-type=module", "-e", analyse, "trace.json", DEVTOOLS])
        compare_reports(bench, "Clang's Chrome trace", "trace.json", devtools=peer)


def run_perf(bench: Bench) -> None:
    """Each tool starts from its own recording of the same samples."""
    make(PERF, "record", "-g", "-F", "10000", "/usr/bin/python3", workload("json_churn.py"))
    make(PERF, "script", stdout="script")
    make(SONDE, "merge", "-o", "perf.sonde", "script")
    ours = export("perf-script", "perf.sonde")
    compare(bench, "Write perf script", "script", ours, perf=Command([PERF, "script"]))
    peer = Command([SAMPLY, "import", "--save-only", "-o", "samply.json", "perf.data"])
    make(SONDE, "export", "-o", "out.firefox.json", "perf.sonde")
    compare(
        bench, "Write Firefox", "out.firefox.json", export("firefox", "perf.sonde"), samply=peer
    )


def run_exports(bench: Bench) -> None:
    for name in "pprof", "speedscope", "firefox", "chrome", "callgrind", "perf-script", "csv":
        race = bench.race(runs=3, warm_up=False, sonde=export(name, f"{MILLION}.sonde"))
        bench.compare(f"Write a million samples as {name}, CPU", race, CPU)


def run(bench: Bench) -> None:
    for part in run_pprof, run_exports, run_valgrind, run_chrome, run_perf:
        part(bench)
