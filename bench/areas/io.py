"""`sonde io` against iostat, and its processes against pidstat."""

import subprocess
from pathlib import Path

from harness import CPU, SONDE, WALL, Bench, Command, Peer, times_better

IOSTAT = Peer("iostat", apt="sysstat")
PIDSTAT = Peer("pidstat", apt="sysstat")
DISKS = 1000
PROCESSES = 2000


def make_machine(root: Path) -> None:
    """What /proc and /sys say on a storage server."""
    (root / "proc").mkdir(parents=True)
    lines = []
    for number in range(DISKS):
        counters = " ".join(str((number + 1) * 7919 * column % 10**8) for column in range(1, 18))
        lines.append(f"259 {number} nvme{number}n1 {counters}\n")
        folder = root / f"sys/block/nvme{number}n1"
        (folder / "queue").mkdir(parents=True)
        (folder / "slaves").mkdir()
        (folder / "device").symlink_to(".")
        (folder / "queue/rotational").write_text("0\n")
        (folder / "stat").write_text(counters + "\n")
        (folder / "dev").write_text(f"259:{number}\n")
    (root / "proc/diskstats").write_text("".join(lines))
    for name in ("stat", "uptime"):
        (root / "proc" / name).symlink_to(f"/proc/{name}")


def among_sleepers(bench: Bench) -> None:
    sleepers = [subprocess.Popen(["sleep", "600"]) for _ in range(PROCESSES)]
    try:
        race = bench.race(
            runs=3,
            warm_up=False,
            sonde=Command([SONDE, "io", "-xy", "1", "4"]),
            pidstat=Command([PIDSTAT, "-d", "1", "4"]),
        )
    finally:
        for sleeper in sleepers:
            sleeper.kill()
            sleeper.wait()
    bench.compare(f"CPU for four reports on {PROCESSES:,} processes", race, CPU, times_better(2))


def run(bench: Bench) -> None:
    race = bench.race(runs=41, sonde=Command([SONDE, "io", "-x"]), iostat=Command([IOSTAT, "-x"]))
    bench.compare("`io -x`", race, WALL, times_better(2))
    make_machine(Path("machine"))
    race = bench.race(
        runs=11,
        sonde=Command([SONDE, "io", "-x", "--root", "machine"]),
        iostat=Command([IOSTAT, "-x", "-f", "machine/sys"]),
    )
    bench.compare(f"`io -x` with {DISKS:,} disks", race, WALL, times_better(2))
    among_sleepers(bench)
