"""A refresh of `sonde top` against top's and htop's, among a crowd of processes."""

import os
import pty
import select
import signal
import subprocess
import termios
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from harness import (
    BUILD,
    CPU,
    MEMORY,
    ROOT,
    SONDE,
    Bench,
    Contender,
    Figure,
    Figures,
    Peer,
    UnavailableError,
    at_most,
    times_better,
)
from harness.command import Word

TOP = Peer("top", apt="procps")
HTOP = Peer("htop", apt="htop")
PRIVATE = ["unshare", "--pid", "--fork", "--mount-proc"]
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
# A rest this long ends a refresh. Each program rests for 0.2 s between two.
REST = 0.06
WARM_UP = 2
# sonde does some of its work only in one refresh of 32. The peers do the same in each.
OUR_REFRESHES, THEIR_REFRESHES = 32, 6
# The rest of the resident memory is code, which other processes share.
PRIVATE_MEMORY = Figure("private", MEMORY.unit)
GROWTH = Figure("growth")


def child_of(pid: int) -> int:
    while not (children := Path(f"/proc/{pid}/task/{pid}/children").read_text().split()):
        time.sleep(0.01)
    return int(children[0])


@contextmanager
def crowd(count: int, awake: int, user: Sequence[str] = ()) -> Iterator[list[str]]:
    """Gives the words that run a command among it. 20 more processes come and go each second."""
    program = BUILD / "crowd"
    subprocess.run(["cc", "-O2", ROOT / "tests/programs/crowd.c", "-o", program], check=True)
    command = [*PRIVATE, *user, str(program), str(count), str(awake), "20"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout
        if not process.stdout.readline():
            raise UnavailableError(f"cannot make {count} processes in a PID namespace")
        yield ["nsenter", f"--target={child_of(process.pid)}", "--pid", "--mount", *user]


def refresh_ends(pid: int, output: int) -> Iterator[float]:
    """The program's CPU time after each burst of work."""
    seen, counted, changed_at = 0, 0, time.monotonic()
    while True:
        if select.select([output], [], [], 0.02)[0]:
            os.read(output, 1 << 20)
            changed_at = time.monotonic()
            continue
        used = int(Path(f"/proc/{pid}/schedstat").read_text().split()[0])
        if used != seen or Path(f"/proc/{pid}/stat").read_text().split()[2] != "S":
            seen, changed_at = used, time.monotonic()
        elif used != counted and time.monotonic() - changed_at > REST:
            counted = used
            yield used / 1e9


def size_in_status(pid: int, name: str) -> int:
    return 1024 * int(Path(f"/proc/{pid}/status").read_text().split(f"{name}:")[1].split()[0])


def refreshing(
    words: Sequence[Word], *, on_screen: bool, count: int = THEIR_REFRESHES
) -> Contender:
    """The mean CPU time of a refresh, and the peak of memory."""

    def contender() -> Figures:
        command = [os.fspath(word) for word in words]
        ours, theirs = pty.openpty() if on_screen else os.pipe()
        if on_screen:
            termios.tcsetwinsize(ours, (50, 160))
            command = ["setsid", "--ctty", *command]
        env = {"PATH": os.environ["PATH"], "TERM": "xterm", "HOME": "/nonexistent"}
        stdin = theirs if on_screen else subprocess.DEVNULL
        with subprocess.Popen(command, stdin=stdin, stdout=theirs, env=env) as entrance:
            os.close(theirs)
            pid = child_of(entrance.pid)
            ends = refresh_ends(pid, ours)
            times = [next(ends) for _ in range(WARM_UP + count)]
            peak, private = size_in_status(pid, "VmHWM"), size_in_status(pid, "RssAnon")
            os.kill(pid, signal.SIGKILL)
        os.close(ours)
        cpu = (times[-1] - times[WARM_UP - 1]) / count
        return {"cpu": cpu, "memory": peak, "private": private}

    return contender


def our_top(among: list[str], *, on_screen: bool) -> Contender:
    batch = [] if on_screen else ["-b"]
    command: list[Word] = [*among, SONDE, "top", *batch, "-d", "0.2"]
    return refreshing(command, on_screen=on_screen, count=OUR_REFRESHES)


def race_on_screen(
    bench: Bench, title: str, among: list[str], *, runs: int = 1, has_target: bool = True
) -> None:
    race = bench.race(
        runs=runs,
        warm_up=False,
        sonde=our_top(among, on_screen=True),
        top=refreshing([*among, TOP, "-d", "0.2"], on_screen=True),
        htop=refreshing([*among, HTOP, "-d", "2"], on_screen=True),
    )
    bench.compare(f"A refresh, {title}", race, CPU, times_better(4) if has_target else None)
    bench.compare(f"Memory, {title}", race, MEMORY, times_better(2) if has_target else None)
    bench.compare("Of that, its own and not shared", race, PRIVATE_MEMORY)


def race_in_batch(bench: Bench, among: list[str]) -> None:
    race = bench.race(
        runs=1,
        warm_up=False,
        sonde=our_top(among, on_screen=False),
        top=refreshing([*among, TOP, "-b", "-d", "0.2"], on_screen=False),
    )
    bench.compare("A refresh with `-b`, 2,000 processes", race, CPU, times_better(4))
    bench.compare("Memory with `-b`", race, MEMORY)


def race_tenfold(bench: Bench) -> None:
    def among(count: int) -> Figures:
        with crowd(count, awake=count // 50) as words:
            return our_top(words, on_screen=True)()

    def growth() -> Figures:
        small, large = among(2000), among(20000)
        return {**large, "growth": large["cpu"] / small["cpu"]}

    race = bench.race(runs=1, warm_up=False, sonde=growth)
    bench.compare("A refresh, 20,000 processes", race, CPU)
    bench.compare("The same, in times the cost of 2,000", race, GROWTH, at_most(10))
    bench.compare("Memory, 20,000 processes", race, MEMORY)


def run(bench: Bench) -> None:
    with crowd(2000, awake=40) as among:
        race_on_screen(bench, "2,000 processes of which 40 run", among, runs=3)
        race_in_batch(bench, among)
    with crowd(2000, awake=40, user=NOBODY) as among:
        race_on_screen(bench, "the same as an ordinary user", among)
    with crowd(2000, awake=2000) as among:
        race_on_screen(bench, "2,000 processes that all run", among, has_target=False)
    race_tenfold(bench)
