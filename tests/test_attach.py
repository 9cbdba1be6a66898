"""`record` on running tasks, CPUs and cgroups. A system-wide test looks only at its own work."""

import os
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from support import (
    UNPRIVILEGED,
    as_root_and_as_user,
    assert_split,
    needs_ordinary_user,
    needs_perf_events,
    needs_whole_cpus,
    wait_until,
    weight,
    whole_share,
)

pytestmark = needs_perf_events


@contextmanager
def running(*command, threads=1, **options):
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            wait_until(
                lambda: len(threads_of(process)) >= threads and "setpriv" not in name_of(process)
            )
            yield process
        finally:
            process.kill()


def threads_of(process):
    return sorted(map(int, os.listdir(f"/proc/{process.pid}/task")))


def name_of(process):
    return Path(f"/proc/{process.pid}/comm").read_text()


@pytest.fixture
def shares(compiled, tmp_path):
    """Under a name of its own, to tell it from other tests' copies."""
    link = tmp_path / f"s{os.getpid()}"
    link.symlink_to(compiled("shares.c", "-O2", "-pthread"))
    return link


def own(stacks, program):
    return {stack: value for stack, value in stacks.items() if stack[0] == program.name}


def assert_right(stacks):
    assert_split(stacks, ("calls_heavy", "heavy"), ("calls_light", "light"), 0.75)
    assert whole_share(stacks) > 0.99


@as_root_and_as_user
def test_a_process_for_a_while(sonde, shares, prefix):
    with running(*prefix, shares, 60, 2, threads=3) as process:
        sonde("record", "-F", 2000, "-p", process.pid, "--duration", 0.5, prefix=prefix)
        assert process.poll() is None
    assert_right(sonde.stacks())


@as_root_and_as_user
def test_one_thread_for_the_length_of_a_command(sonde, shares, prefix):
    with running(*prefix, shares, 60, 2, threads=3) as process:
        _, chosen, other = threads_of(process)
        sonde("record", "-F", 4000, "-t", chosen, "--", "sleep", 0.5, prefix=prefix)
    assert_right(sonde.stacks("--thread", chosen))
    assert sonde("report", "--thread", other, status=None).returncode != 0


@pytest.mark.parametrize("command", [[], ["--", "sleep", "100"]])
def test_ends_with_the_process(sonde, shares, command):
    with running(shares, 0.6) as process:
        sonde("record", "-p", process.pid, *command, timeout=30)
    assert weight(sonde.stacks(), "heavy")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_ending_sonde_leaves_the_process_running(sonde, shares, number):
    with running(shares, 60) as process:
        with sonde.start("record", "-p", process.pid) as recorder:
            wait_until(lambda: "heavy" in sonde("report", status=None).stdout)
            recorder.send_signal(number)
            assert recorder.wait(30) == (0 if number == signal.SIGINT else -number)
        assert "State:\tR" in Path(f"/proc/{process.pid}/status").read_text()


@as_root_and_as_user
def test_threads_started_during_the_attach_count_once(sonde, compiled, prefix):
    program = compiled("thread_relay.c", "-O2", "-pthread")
    with running(*prefix, program, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        # The command starts once sonde has attached.
        go = f"echo >&{process.stdin.fileno()}; sleep 100"
        sonde(
            "record",
            "-p",
            process.pid,
            "--",
            "bash",
            "-c",
            go,
            prefix=prefix,
            pass_fds=[process.stdin.fileno()],
        )
    assert weight(sonde.stacks(metric="cpu"), "late_work") / 1e9 == pytest.approx(0.4, rel=0.15)


@needs_whole_cpus
def test_the_whole_machine_as_with_perf(sonde, shares):
    with running(shares, 60):
        # In place of `sleep`: it lasts longer when the machine is busy.
        sonde("record", "-F", 1999, "-ag", "--", shares.resolve(), 0.4)
    assert_right(own(sonde.stacks(), shares))
    assert "heavy" in sonde("report", "-n", "--stdio").stdout


@needs_whole_cpus
def test_chosen_cpus(sonde, shares):
    first, *others = sorted(os.sched_getaffinity(0))
    if not others:
        pytest.skip("there is only one CPU")
    for cpu, expected in (first, True), (others[0], False):
        with running("taskset", "-c", first, shares, 60) as process:
            wait_until(lambda: shares.name in name_of(process))
            sonde("record", "-C", cpu, "--duration", 0.3)
        assert bool(own(sonde.stacks(), shares)) == expected


@needs_whole_cpus
def test_a_cgroup(sonde, shares, tmp_path):
    roots = [Path("/sys/fs/cgroup", name) for name in ("perf_event", "unified", "")]
    root = next((root for root in roots if os.access(root / "cgroup.procs", os.W_OK)), None)
    if not root:
        pytest.skip("no cgroup can be made here")
    group = root / f"sonde-test-{os.getpid()}"
    outsider = tmp_path / "outsider"
    outsider.symlink_to(shares)
    group.mkdir()
    try:
        with running(shares, 60) as process, running(outsider, 60):
            (group / "cgroup.procs").write_text(str(process.pid))
            sonde("record", "-F", 4000, "-G", group.name, "--duration", 0.5)
    finally:
        group.rmdir()
    stacks = sonde.stacks()
    assert {stack[0] for stack in stacks} == {shares.name}
    assert_right(stacks)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "nothing to observe"),
        (["-p", "2147483647"], "there is no running process 2147483647"),
        (["-p", "firefox"], "not a list of process IDs"),
        (["-C", "60000"], "CPU 60000 is not online"),
        (["-G", "no-such-group"], "there is no cgroup no-such-group"),
        (["-a", "-p", "1"], "only one"),
    ],
)
def test_bad_subjects(sonde, tmp_path, arguments, words):
    assert words in sonde("record", *arguments, status=125).stderr
    assert not list(tmp_path.iterdir())


@needs_ordinary_user
def test_what_an_ordinary_user_may_not_do(sonde):
    result = sonde("record", "-a", "--duration", 0.1, prefix=UNPRIVILEGED, status=125)
    assert "sysctl kernel.perf_event_paranoid=0" in result.stderr
    if os.geteuid() != 0:
        pytest.skip("only root can start a process as someone else")
    with running("setpriv", "--reuid=65534", "sleep", 60) as process:
        result = sonde("record", "-p", process.pid, prefix=UNPRIVILEGED, status=125)
    assert "belongs to user 65534" in result.stderr


def test_too_few_descriptors(sonde, shares):
    with running(shares, 60, 40, threads=41) as process:
        prefix = ["prlimit", "--nofile=40:40"]
        result = sonde("record", "--per-thread", "-p", process.pid, prefix=prefix, status=125)
    assert "ulimit -n" in result.stderr
