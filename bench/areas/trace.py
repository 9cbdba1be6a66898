"""`sonde trace` against bpftrace, and against a BPF program that does nothing."""

import re
import subprocess
from collections.abc import Callable
from pathlib import Path

from harness import (
    MEMORY,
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
    at_least,
    times_better,
    workload,
)
from harness.command import Word

BPFTRACE = Peer("bpftrace", apt="bpftrace")
# bpftrace needs tracefs mounted, so it gets a mount namespace of its own.
PRIVATE = [
    "unshare",
    "--mount",
    "sh",
    "-c",
    'mount -t tracefs - /sys/kernel/tracing; exec "$@"',
    "",
]

EVENT = Figure("event", SECONDS)
RATE = Figure("rate", more_is_better=True)
WHOLE = Figure("whole", PERCENT, more_is_better=True)
PRINTED = Path("printed.txt")

Tracer = Callable[[str, str, Contender], Command]


def build(name: str) -> str:
    subprocess.run(["cc", "-O2", "-no-pie", ROOT / f"bench/{name}.c", "-o", name], check=True)
    return str(Path(name).resolve())


def time_of_event() -> Figures:
    return {EVENT.name: float(Path("loop.txt").read_text())}


def ours(script: str, command: str, then: Contender = dict) -> Command:
    return Command([SONDE, "trace", "-qn", script, "-c", command], stdout=PRINTED, then=then)


def theirs(script: str, command: str, then: Contender = dict) -> Command:
    words: list[Word] = [*PRIVATE, BPFTRACE, "-q", "-e", script, "-c", command]
    return Command(words, stdout=PRINTED, then=then)


def compare_start(bench: Bench, title: str, sonde: Command, bpftrace: Command) -> None:
    race = bench.race(sonde=sonde, bpftrace=bpftrace)
    bench.compare(f"Start to exit: {title}", race, WALL, times_better(10))
    bench.compare(f"Memory: {title}", race, MEMORY, times_better(10))


def start_on_running_process(bench: Bench) -> None:
    """Both end at the first call."""
    program = "import time\nwhile True: time.sleep(0.001); bytearray(9999)"
    our_script = 'pid$target::malloc:entry { printf("%d bytes", arg0); ustack(); exit(0); }'
    their_script = 'uprobe:libc:malloc { printf("%d bytes%s", arg0, ustack); exit(); }'
    with subprocess.Popen(["/usr/bin/python3", "-c", program]) as process:
        target = ["-p", str(process.pid)]
        try:
            compare_start(
                bench,
                "`ustack()` at malloc in a running process",
                Command([SONDE, "trace", "-n", our_script, *target]),
                Command([*PRIVATE, BPFTRACE, "-e", their_script, *target]),
            )
        finally:
            process.kill()


def start_up(bench: Bench, loop: str) -> None:
    for title, our_script, their_script in [
        (
            "system calls by program",
            "syscall:::entry { @[execname] = count(); }",
            "tracepoint:raw_syscalls:sys_enter { @[comm] = count(); }",
        ),
        (
            "calls of a function",
            "pid$target:a.out:probed:entry { @ = count(); }",
            f"uprobe:{loop}:probed {{ @ = count(); }}",
        ),
        (
            "writes by file",
            "syscall::write:entry /pid == $target/ { @[fds[arg0].fi_name] = count(); }",
            "tracepoint:syscalls:sys_enter_write /pid == cpid/ {"
            " $file = *(curtask->files->fdt->fd + args->fd);"
            " @[str($file->f_path.dentry->d_name.name)] = count(); }",
        ),
        (
            "a tracepoint",
            "tracepoint:sched::sched_process_exit { @ = count(); }",
            "tracepoint:sched:sched_process_exit { @ = count(); }",
        ),
    ]:
        command = f"{loop} call 1"
        compare_start(bench, title, ours(our_script, command), theirs(their_script, command))


def offset_of_probed(loop: str) -> str:
    listing = subprocess.check_output(["objdump", "-dF", "--disassemble=probed", loop], text=True)
    return str(re.findall(r"<probed> \(File Offset: (\w+)\)", listing)[0])


def event_costs(bench: Bench, loop: str) -> None:
    empty = build("empty_probe")
    for title, events, place, our_script, their_script in [
        (
            "A system call, counted by name",
            "syscall 2000000",
            "",
            "syscall:::entry { @[probefunc] = count(); }",
            "tracepoint:raw_syscalls:sys_enter { @[args->id] = count(); }",
        ),
        (
            "A function's call, counted",
            "call 400000",
            f"{loop} {offset_of_probed(loop)}",
            "pid$target:a.out:probed:entry { @ = count(); }",
            f"uprobe:{loop}:probed {{ @ = count(); }}",
        ),
    ]:
        command = f"{loop} {events}"
        sonde = ours(our_script, command, time_of_event)
        race = bench.race(
            runs=3, sonde=sonde, bpftrace=theirs(their_script, command, time_of_event)
        )
        bench.compare(title, race, EVENT)
        # Most of an event's time is the kernel's own, so the target is to add at most a tenth.
        floor = Command([empty, *place.split(), "--", *command.split()], then=time_of_event)
        race = bench.race(runs=7, sonde=sonde, empty=floor)
        bench.compare(f"{title}, beside an empty program", race, EVENT, times_better(0.91))


def printing(bench: Bench, loop: str) -> None:
    scripts: dict[Tracer, str] = {
        ours: 'syscall::getppid:entry { printf("= %d %s\\n", pid, execname); }',
        theirs: 'tracepoint:syscalls:sys_enter_getppid { printf("= %d %s\\n", pid, comm); }',
    }

    def highest_rate(tracer: Tracer) -> Figures:
        """Doubles the rate until a line is lost, or the loop can go no faster."""
        rate, reached = 125_000, 0.0
        while True:
            count = rate // 2
            each = tracer(scripts[tracer], f"{loop} syscall {count} {rate}", time_of_event)()
            if PRINTED.read_bytes().count(b" probed_loop\n") < count:
                return {RATE.name: reached}
            reached = 1 / each[EVENT.name]
            if reached < 0.9 * rate:
                return {RATE.name: reached}
            rate *= 2

    burst = f"{loop} syscall 2000"
    race = bench.race(
        sonde=ours(scripts[ours], burst, time_of_event),
        bpftrace=theirs(scripts[theirs], burst, time_of_event),
    )
    bench.compare("A system call, printed", race, EVENT, times_better(2))
    race = bench.race(
        runs=3,
        warm_up=False,
        sonde=lambda: highest_rate(ours),
        bpftrace=lambda: highest_rate(theirs),
    )
    bench.compare("Lines a second with none lost", race, RATE, times_better(2))


def whole_share() -> Figures:
    blocks = [block.split() for block in PRINTED.read_text().split("\n\n") if "`" in block]
    whole = sum(int(block[-1]) for block in blocks if "[truncated]" not in block)
    return {WHOLE.name: 100 * whole / sum(int(block[-1]) for block in blocks)}


def stacks(bench: Bench) -> None:
    script = "pid$target::malloc:entry /rand() % 20 == 0/ { @[ustack()] = count(); }"
    for name, command in [
        ("sqlite3", f"sqlite3 :memory: '.read {ROOT}/examples/orders.sql'"),
        ("python3", f"/usr/bin/python3 {workload('json_churn.py')}"),
    ]:
        race = bench.race(runs=1, warm_up=False, sonde=ours(script, command, whole_share))
        bench.compare(f"Whole `ustack()` at malloc in {name}", race, WHOLE, at_least(99))


def run(bench: Bench) -> None:
    loop = build("probed_loop")
    start_up(bench, loop)
    start_on_running_process(bench)
    event_costs(bench, loop)
    printing(bench, loop)
    stacks(bench)
