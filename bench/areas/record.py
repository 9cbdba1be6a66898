"""`sonde record` and `sonde run` against samply and perf."""

import gzip
import json
import time
from functools import cache
from pathlib import Path
from typing import Any

from harness import (
    BYTES,
    OWN_CPU,
    PERCENT,
    SECONDS,
    SONDE,
    WALL,
    Bench,
    Command,
    Contender,
    Figure,
    Figures,
    Peer,
    at_least,
    at_most,
    times_better,
)
from harness.command import Word, stopwatch
from harness.sampling import (
    WHOLE,
    after_idling,
    built,
    compile_job,
    event_held_open,
    gzip_job,
    shared_workloads,
    take_recording,
)

SAMPLY = Peer("samply", conda="samply=0.13")
PERF = Peer("perf", apt="linux-perf")
FLAMEGRAPH = Peer("/usr/share/perl5/Devel/NYTProf/flamegraph.pl", apt="libdevel-nytprof-perl")
SIZE = Figure("size", BYTES)
ENTRIES = ("libc_start_main", "libc_start_call_main", "start_thread", "dl_start", "dl_init")


def whole_in_samply(profile: Any, symbols: Any) -> float:
    """Generously: a stack is whole if it gets as far as the C library's or the loader's start."""
    names = symbols["string_table"]
    entries = {
        (library["debug_name"], address)
        for library in symbols["data"]
        for address, index in library["known_addresses"]
        if any(entry in names[library["symbol_table"][index]["symbol"]] for entry in ENTRIES)
    }
    whole = count = 0
    for thread in profile["threads"]:
        frames, reached = thread["frameTable"], list[bool]()
        for parent, frame in zip(
            *(thread["stackTable"][key] for key in ("prefix", "frame")), strict=True
        ):
            resource = thread["funcTable"]["resource"][frames["func"][frame]]
            library = (
                profile["libs"][thread["resourceTable"]["lib"][resource]] if resource >= 0 else {}
            )
            is_entry = (library.get("debugName"), frames["address"][frame]) in entries
            reached.append(is_entry or (parent is not None and reached[parent]))
        stacks = [stack for stack in thread["samples"]["stack"] if stack is not None]
        whole += sum(reached[stack] for stack in stacks)
        count += len(stacks)
    return 100 * whole / max(count, 1)


def take_samplys() -> Figures:
    profile, symbols = Path("samply.json.gz"), Path("samply.json.syms.json")
    whole = whole_in_samply(
        json.loads(gzip.decompress(profile.read_bytes())), json.loads(symbols.read_text())
    )
    return {"size": profile.stat().st_size + symbols.stat().st_size, "whole": whole}


def samply(job: list[Word], rate: int = 999, then: Contender = take_samplys) -> Command:
    """With no hardware counters, samply starts only if perf_event_paranoid reads 1 or less."""
    Path("one").write_text("1\n")
    script = 'mount --bind one /proc/sys/kernel/perf_event_paranoid && exec "$@"'
    words: list[Word] = ["unshare", "--mount", "sh", "-c", script, "-", SAMPLY, "record"]
    words += ["-r", str(rate), "-s", "--unstable-presymbolicate", "-o", "samply.json.gz"]
    return Command([*words, "--", *job], then=then)


def sonde(job: list[Word], rate: int = 999, then: Contender = take_recording) -> Command:
    return Command([SONDE, "record", "-F", str(rate), "--", *job], then=then)


def perf(*words: Word, then: Contender = dict) -> Command:
    return Command([PERF, "record", "-F", "999", *words], env={"HOME": "."}, then=then)


def whole_stacks(bench: Bench) -> None:
    others: dict[str, list[Word]] = {
        "Perl": ["perl", "-e", "my %h; $h{$_ x 2} = sprintf('%x', $_) for 1..1500000"],
        "xz, two threads": [Peer("xz", apt="xz-utils"), "-T2", "-1", "-c", "cc1.part"],
        "OpenSSL": [
            Peer("openssl", apt="openssl"),
            "speed",
            "-seconds",
            "1",
            "-bytes",
            "4096",
            "sha512",
        ],
        "a shell loop": ["bash", "-c", "for i in {1..1000}; do /bin/true; x=$(echo $i); done"],
    }
    for name, job in (shared_workloads() | others).items():
        race = bench.race(runs=1, warm_up=False, sonde=sonde(job), samply=samply(job))
        bench.compare(f"Whole stacks: {name}", race, WHOLE, at_least(99.5))


def cost(bench: Bench) -> None:
    job = compile_job()
    for rate in 999, 9999:
        race = bench.race(runs=3, warm_up=False, sonde=sonde(job, rate), samply=samply(job, rate))
        bench.compare(f"Recorder's CPU on the compile, {rate} Hz", race, OWN_CPU, times_better(2))
        bench.compare(f"File with names, {rate} Hz", race, SIZE, times_better(2))


def start_up(bench: Bench) -> None:
    def forget() -> Figures:
        Path("profile.sonde").unlink()
        return {}

    ours, theirs = sonde(["true"], then=forget), samply(["true"], then=dict)
    with event_held_open():
        race = bench.race(runs=21, sonde=ours, samply=theirs)
    bench.compare("`record -- true`", race, WALL, times_better(10))
    race = bench.race(
        runs=3, warm_up=False, sonde=after_idling(1.2, ours), samply=after_idling(1.2, theirs)
    )
    bench.compare("`record -- true`, after an idle second", race, WALL)


def exit_to_flame_graph(bench: Bench) -> None:
    job: list[Word] = ["sh", "-c", '"$@"; : > ended', "-", *compile_job()]

    def since_exit() -> Figures:
        return {"wait": time.time() - Path("ended").stat().st_mtime}

    # No package has stackcollapse-perf.pl, so sonde does that step, in perf's favour.
    draw = Command(
        [
            "sh",
            "-c",
            '"$1" script | "$2" collapse | perl "$3" > perf.svg',
            "-",
            PERF,
            SONDE,
            FLAMEGRAPH,
        ],
        env={"HOME": "."},
        then=since_exit,
    )
    race = bench.race(
        runs=3,
        warm_up=False,
        sonde=Command([SONDE, "run", "--", *job], then=since_exit),
        perf=cache(perf("--call-graph", "dwarf", "--", *job, then=draw)),  # once: it is that slow
    )
    bench.compare(
        "From the compile's exit to a flame graph", race, Figure("wait", SECONDS), times_better(100)
    )


def slowdown(bench: Bench) -> None:
    """Against the interrupts alone: perf record with no stacks, at the same rate."""

    def inside(job: list[Word], output: str) -> list[Word]:
        return ["sh", "-c", f'"$@" > {output}', "-", *job]

    def stolen() -> Figures:
        return {"cost": float(Path("stolen.txt").read_text())}

    def elapsed() -> Figures:
        return {"cost": json.loads(Path("inner.json").read_text())["wall"]}

    def added(job: list[Word], read: Contender, relative: bool) -> Contender:
        def contender() -> Figures:
            base = perf("-B", "--", *job, then=read)()["cost"]
            ours = Command([SONDE, "record", "-o", "/dev/null", "--", *job], then=read)()["cost"]
            return {"points": 100 * (ours / base - 1) if relative else ours - base}

        return contender

    points = Figure("points", PERCENT)
    watcher = inside([built("bench/stolen_time.c")], "stolen.txt")
    race = bench.race(sonde=added(watcher, stolen, relative=False))
    bench.compare("Time taken from a busy loop, beyond the interrupts", race, points, at_most(1))
    timed = inside([stopwatch(), "inner.json", *gzip_job()], "/dev/null")
    race = bench.race(runs=15, sonde=added(timed, elapsed, relative=True))
    bench.compare("Slowdown of gzip, beyond the interrupts", race, points, at_most(1))


def run(bench: Bench) -> None:
    whole_stacks(bench)
    cost(bench)
    start_up(bench)
    exit_to_flame_graph(bench)
    slowdown(bench)
