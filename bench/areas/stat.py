"""`sonde stat` and `sonde list` against perf's."""

from harness import SONDE, WALL, Bench, Command, Peer, times_better
from harness.sampling import after_idling, event_held_open

PERF = Peer("perf", apt="linux-perf")
# perf mounts tracefs when it needs it, so both sides then get a mount namespace of their own.
PRIVATE = ["unshare", "--mount"]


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
