"""Runs sonde and its peers side by side. An area is a file of areas/ with a `run` function:

    PERF = Peer("perf", apt="linux-perf")

    def run(bench: Bench) -> None:
        race = bench.race(
            sonde=Command([SONDE, "stat", "--", "true"]),
            perf=Command([PERF, "stat", "--", "true"]),
        )
        bench.compare("`stat -- true`", race, WALL, times_better(2))

It runs in an empty folder, which is removed afterwards. A contender is a `Command`, or any
function that does the work once and returns figures by name.
"""

from .bench import Bench
from .command import Command, Contender, Figures
from .figures import (
    BYTES,
    CPU,
    MEMORY,
    NUMBER,
    OWN_CPU,
    PERCENT,
    SECONDS,
    WALL,
    Figure,
    at_least,
    at_most,
    times_better,
)
from .peers import Peer
from .places import BUILD, ROOT, SONDE, UnavailableError, workload

__all__ = [
    "BUILD",
    "BYTES",
    "CPU",
    "MEMORY",
    "NUMBER",
    "OWN_CPU",
    "PERCENT",
    "ROOT",
    "SECONDS",
    "SONDE",
    "WALL",
    "Bench",
    "Command",
    "Contender",
    "Figure",
    "Figures",
    "Peer",
    "UnavailableError",
    "at_least",
    "at_most",
    "times_better",
    "workload",
]
