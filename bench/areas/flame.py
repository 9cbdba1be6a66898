"""Collapsing `perf script` text, and drawing flame graphs.

stackcollapse-perf.pl is in no package: put FlameGraph's folder on PATH to race it. Otherwise
`wc -l` is the yardstick, of which collapsing may take five times as long.
"""

import random
import shutil
from collections.abc import Callable, Iterator
from itertools import accumulate
from pathlib import Path

from harness import (
    MEMORY,
    SONDE,
    WALL,
    Bench,
    Command,
    Figure,
    Figures,
    Peer,
    at_least,
    times_better,
    workload,
)

COLLAPSE_PL = Peer("stackcollapse-perf.pl")
FLAMEGRAPH_PL = Peer(
    shutil.which("flamegraph.pl") or "/usr/share/perl5/Devel/NYTProf/flamegraph.pl",
    apt="libdevel-nytprof-perl",
)
SPEED = Figure("speed", "{:.0f} MiB/s".format, more_is_better=True)

WORDS = """alloc append buffer cache check commit decode entry find flush frame hash index insert
    lock lookup merge node page parse queue read record request scan sort table update value
    write"""
LAYERS = 24
THREADS = ["server", "io worker", "compactor", "gc"]


class Program:
    """A made-up server of 12,000 functions in layers. Each calls a few of the layers below it,
    some far more often than others, and is interrupted at any of its instructions."""

    def __init__(self) -> None:
        self.random = random.Random(1)
        self.names = [self.make_name(index // 500) for index in range(500 * LAYERS)]
        self.callees = [self.pick_callees(index // 500) for index in range(500 * LAYERS)]
        self.odds = list(accumulate(1 / rank**2.5 for rank in range(1, 7)))

    def make_name(self, layer: int) -> str:
        first, second, third, fourth = self.random.sample(WORDS.split(), 4)
        if layer >= 16 or self.random.random() < 0.3:
            return f"{first}_{second}_{third}"
        arguments = self.random.choice(["", "", f"<std::vector<{fourth}, std::allocator<char> > >"])
        return f"db::{first}::{second.title()}{arguments}::{third}_{fourth}"

    def pick_callees(self, layer: int) -> list[int]:
        return [self.random.randrange(500 * layer + 500, 500 * layer + 1200) for _ in range(6)]

    def stack(self, thread: int) -> Iterator[tuple[int, int]]:
        """Functions, outermost first, each with the offset that it had reached."""
        function = thread
        while True:
            (site,) = self.random.choices(range(6), cum_weights=self.odds)
            callee = self.callees[function][site]
            if callee >= len(self.names) or self.random.random() < 0.03:
                yield function, 3 * int(self.random.expovariate(1 / 15))
                return
            yield function, 20 + 40 * site
            function = callee

    def frame(self, function: int, offset: int) -> str:
        base, module = 0x10000, "/opt/db/bin/server"
        if function >= 500 * 18:
            base, module = 0xFFFFFFFF81000000, "[kernel.kallsyms]"
        elif function >= 500 * 16:
            module = "/usr/lib/x86_64-linux-gnu/libc.so.6"
        address = base + 0x400 * function + offset
        return f"\t{address:16x} {self.names[function]}+{offset:#x} ({module})\n"


def write_script(path: Path, size: int) -> None:
    program, time = Program(), 5000.0
    with path.open("w") as text:
        while size > 0:
            tid = program.random.randrange(16)
            time += 0.000126
            frames = [program.frame(*frame) for frame in program.stack(tid % len(THREADS))]
            size -= text.write(
                f"{THREADS[tid % len(THREADS)]} {4100 + tid} [{program.random.randrange(8):03}] "
                f"{time:12.6f}: {program.random.randrange(2000000, 4000000):10} cycles:P: \n"
                f"{''.join(reversed(frames))}\n"
            )


def write_folded(path: Path, count: int) -> None:
    program = Program()
    stacks: dict[str, int] = {}
    while len(stacks) < count:
        calls = program.stack(program.random.randrange(len(THREADS)))
        stack = ";".join(program.names[function] for function, _ in calls)
        stacks[stack] = stacks.get(stack, 0) + 1
    path.write_text("".join(f"{stack} {stacks[stack]}\n" for stack in sorted(stacks)))


def piped(path: Path, *words: str | Path | Peer) -> Command:
    return Command(["sh", "-c", 'cat "$0" | "$@"', path, *words])


def write_compile(path: Path, size: int) -> None:
    """The stacks of real compiles. perf would take many minutes to print as many."""
    compiler: list[str | Path] = ["g++", "-O2", "-c", workload("templates.cc"), "-o", "/dev/null"]
    with path.open("wb") as text:
        while text.tell() < size:
            Command([SONDE, "record", "-F", "9999", "--", *compiler])()
            Command([SONDE, "export", "--format", "perf-script"], stdout="part.txt")()
            part = Path("part.txt").read_bytes()
            text.write(part[: part.find(b"\n\n", min(size - text.tell(), len(part) - 2)) + 2])


def collapse(bench: Bench, write: Callable[[Path, int], None], source: str) -> None:
    text = Path("perf.txt")
    write(text, 200_000_000)
    title = f"Collapsing 200 MB of `perf script` text: {source}"
    ours = Command([SONDE, "collapse", text])
    race = bench.race(runs=3, sonde=ours, perl=Command(["perl", COLLAPSE_PL, text]))
    bench.compare(title, race, WALL, times_better(45))
    race = bench.race(runs=9, sonde=ours, wc=Command(["wc", "-l", text]))
    bench.compare("The same, against `wc -l`", race, WALL, times_better(1 / 5))
    race = bench.race(runs=9, sonde=piped(text, SONDE, "collapse"), wc=piped(text, "wc", "-l"))
    bench.compare("The same, both from a pipe", race, WALL, times_better(1 / 5))


def draw(bench: Bench) -> None:
    folded = Path("stacks.folded")
    write_folded(folded, 100_000)

    def with_speed(command: Command) -> Figures:
        figures = command()
        return {**figures, "speed": folded.stat().st_size / 2**20 / figures["wall"]}

    race = bench.race(
        runs=3,
        sonde=lambda: with_speed(Command([SONDE, "flame", folded])),
        perl=lambda: with_speed(Command(["perl", FLAMEGRAPH_PL, folded])),
    )
    bench.compare("Drawing 100,000 stacks", race, SPEED, at_least(100))
    bench.compare("Its memory", race, MEMORY, times_better(2))


def run(bench: Bench) -> None:
    draw(bench)
    collapse(bench, write_script, "a made-up server, with few stacks alike")
    collapse(bench, write_compile, "a compile")
