"""How often `diff` reports a change that was not made, and names one that was, on real runs."""

import json
import random
import shutil
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from harness import SONDE, Bench, Command, Figure, Peer, at_least, at_most, workload
from harness.command import Word
from harness.places import ROOT

SQLITE = Peer("sqlite3", apt="sqlite3")
RATE = Figure("rate", "{:.0f} in 100".format)
RUNS = 12
TRIALS = 100


@dataclass
class Program:
    name: str
    command: list[Word]
    slowed: dict[str, list[str]] = field(default_factory=dict)  # the arguments, by function

    def record(self, number: int) -> None:
        for variant in "same", *self.slowed:
            arguments = self.slowed.get(variant, [])
            path = f"{self.name}.{variant}.{number}"
            Command([SONDE, "record", "-F", "9999", "-o", path, "--", *self.command, *arguments])()

    def verdict(self, variant: str, runs: int, seed: int) -> tuple[bool, str]:
        """Whether anything changed, and which function is named first as having grown."""
        numbers = random.Random(seed).sample(range(RUNS), 2 * runs)
        for side, kind, chosen in ("old", "same", numbers[:runs]), ("new", variant, numbers[runs:]):
            shutil.rmtree(side, ignore_errors=True)
            Path(side).mkdir()
            for number in chosen:
                Path(side, str(number)).hardlink_to(f"{self.name}.{kind}.{number}")
        Command([SONDE, "diff", "--json", "--top", "1", "old", "new"], stdout="diff.json")()
        difference = json.loads(Path("diff.json").read_text())
        (first,) = difference["functions"]
        return difference["changed"], first["name"] if first["verdict"] == "grew" else ""

    def false_alarms(self, runs: int) -> dict[str, float]:
        return {"rate": sum(self.verdict("same", runs, seed)[0] for seed in range(TRIALS))}

    def hits(self, function: str, runs: int) -> dict[str, float]:
        named = [self.verdict(function, runs, seed)[1] for seed in range(TRIALS)]
        return {"rate": named.count(function)}


def compiled(source: str) -> Path:
    program = Path(Path(source).stem).absolute()
    Command(["cc", "-O2", "-g", ROOT / source, "-o", program])()
    return program


def run(bench: Bench) -> None:
    programs = [
        Program("four loops", [compiled("tests/programs/stages.c"), "600"], {"check": ["1", "20"]}),
        Program("a pipeline", [compiled("bench/pipeline.c"), "1000"], {"checksum": ["checksum"]}),
        Program("SQLite", [SQLITE, ":memory:", f".read {workload('tables.sql')}"]),
    ]
    for number in range(RUNS):
        for program in programs:
            program.record(number)
    for program in programs:
        for runs, sides in (1, "one run each"), (5, "five runs each"):
            race = bench.race(runs=1, warm_up=False, sonde=partial(program.false_alarms, runs))
            bench.compare(f"False alarms: {program.name}, {sides}", race, RATE, at_most(5))
            for function in program.slowed:
                race = bench.race(
                    runs=1, warm_up=False, sonde=partial(program.hits, function, runs)
                )
                title = f"A function 20 % slower is named first: {program.name}, {sides}"
                bench.compare(title, race, RATE, at_least(90))
