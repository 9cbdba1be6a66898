"""`sonde stat` and `sonde list` against perf's."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager

from harness import SONDE, WALL, Bench, Command, Contender, Figures, Peer, times_better

PERF = Peer("perf", apt="linux-perf")
# perf mounts tracefs when it needs it, so both sides then get a mount namespace of their own.
PRIVATE = ["unshare", "--mount"]


@contextmanager
def event_held_open() -> Iterator[None]:
    """The first event on a machine makes the kernel wait, whoever opens it."""
    holder = [
        str(SONDE),
        "stat",
        "-o",
        "/dev/null",
        "-e",
        "dummy",
        "--",
        "sh",
        "-c",
        "echo; exec cat",
    ]
    with subprocess.Popen(holder, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as held:
        assert held.stdout
        held.stdout.readline()
        yield


def after_idling(seconds: float, command: Command) -> Contender:
    def contender() -> Figures:
        time.sleep(seconds)
        return command()

    return contender


def run(bench: Bench) -> None:
    ours, theirs = Command([SONDE, "stat", "--", "true"]), Command([PERF, "stat", "--", "true"])
    with event_held_open():
        race = bench.race(runs=41, sonde=ours, perf=theirs)
        bench.compare("`stat -- true`", race, WALL, times_better(2))
        cases: list[tuple[list[str], list[str]]] = [
            (["stat", "-r", "100", "--", "true"], []),
            (["stat", "-a", "--", "true"], []),
            (["stat", "-e", "sched:sched_switch", "--", "true"], PRIVATE),
            (["list"], PRIVATE),
        ]
        for words, prefix in cases:
            # The pause keeps the closing of sonde's tracepoint out of perf's time.
            race = bench.race(
                sonde=after_idling(0.3, Command([*prefix, SONDE, *words])),
                perf=after_idling(0.3, Command([*prefix, PERF, *words])),
            )
            bench.compare(f"`{' '.join(words)}`", race, WALL)
    race = bench.race(warm_up=False, sonde=after_idling(1.2, ours), perf=after_idling(1.2, theirs))
    bench.compare("`stat -- true`, the first event after an idle second", race, WALL)
