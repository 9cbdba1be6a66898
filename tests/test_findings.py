"""Programs that are built to have one problem each, and the summary that `run` prints of them.

Other processes may starve any of these of the CPU, which is then a true finding too.
"""

import os
import re
import shlex
import subprocess

import pytest

from restricted import FLAGS
from support import UNPRIVILEGED, needs_ordinary_user, needs_perf_events, needs_whole_cpus

needs_two_cpus = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="there is one CPU")
pytestmark = needs_perf_events


@pytest.fixture
def troubles(compiled):
    return compiled("troubles.c", *FLAGS)


def diagnose(sonde, *command, **options):
    """The findings but for `cpu-starved`, and the summary."""
    summary = sonde("run", *command, **options).stderr
    return [found for found in sonde.report()["findings"] if found["id"] != "cpu-starved"], summary


def ids(findings):
    return [finding["id"] for finding in findings]


def assert_first(sonde, findings, name, function):
    assert ids(findings)[:1] == [name], findings
    assert findings[0].get("function", {}).get("name") == function
    program, *words = shlex.split(findings[0]["next"])
    assert program == "sonde"
    if words[0] == "report":
        assert (function or "main") in sonde(*words).stdout


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("cpu-bound", "cpu_bound"),
        pytest.param("kernel-heavy", "kernel_heavy", marks=needs_whole_cpus),
        pytest.param("interrupt-heavy", None, marks=needs_whole_cpus),
        ("allocation-heavy", "allocation_heavy"),
        pytest.param("single-threaded", "single_threaded", marks=needs_two_cpus),
        ("lock-contention", "lock_contention"),
        ("sleeping", "sleeping"),
        ("memory-growth", None),
    ],
)
def test_a_program_gets_its_finding_first(sonde, troubles, name, function):
    findings, summary = diagnose(sonde, troubles, name)
    assert_first(sonde, findings, name, function)
    assert re.search(rf"^(also )?{name}\b", summary, re.M)
    screen = [line for line in summary.splitlines() if not line.startswith(("sonde:", "  next:"))]
    assert len(summary.splitlines()) <= 23
    assert max(map(len, screen[2:])) <= 80
    assert not [line for line in screen if re.match(r" +<?0\.[0-4]%", line)]


def test_waiting_for_a_disk(sonde, troubles):
    kind = subprocess.check_output(["stat", "-fc", "%T", sonde.folder], text=True)
    if kind.strip() in ("tmpfs", "ramfs"):
        pytest.skip("the temporary folder is not on a disk")
    findings, _ = diagnose(sonde, troubles, "io-bound")
    totals = sonde.report()["totals"]
    if totals.get("waiting", 0) < max(totals["cpu"] / 2, 1e8):
        pytest.skip("the disk is too fast, or the CPUs too busy, for it to wait much")
    assert_first(sonde, findings, "io-bound", "io_bound")


def test_waiting_for_a_pipe(sonde, troubles):
    assert_first(sonde, diagnose(sonde, troubles, "piped")[0], "io-bound", "piped")


@needs_two_cpus
def test_a_starved_program_is_still_shown_by_its_computing(sonde, troubles):
    sonde("run", "-q", troubles, "cpu-starved")
    report = sonde.report()
    assert report["findings"][0]["id"] == "cpu-starved"
    assert report["findings"][0]["figures"]["ready"] > report["totals"]["cpu"]
    assert report["metric"] == "cpu"


def test_a_program_that_mostly_waits_is_shown_by_its_time(sonde):
    summary = sonde("run", "sh", "-c", "exec sleep 0.7").stderr
    assert sonde.report()["metric"] == "time"
    assert "threads" not in summary


@needs_whole_cpus
def test_a_timer_wakes_as_an_interrupt(sonde, troubles):
    sonde("run", "-q", troubles, "sleeping")
    wakeups = sonde.report().get("wakeups") or pytest.skip("wake-ups are not recorded here")
    wakers = {w["waker"]["thread"] for w in wakeups if w["woken"].get("name") == "sleeping"}
    assert "[interrupt]" in wakers


def test_a_pause_is_not_sleep(sonde, troubles):
    findings, _ = diagnose(sonde, "--delay", 0.9, "sh", "-c", f"sleep 1; {troubles} cpu-bound")
    assert ids(findings) == ["cpu-bound"]


def test_a_healthy_program_raises_no_alarm(sonde, troubles):
    assert ids(diagnose(sonde, troubles, "healthy")[0]) == ["cpu-bound"]


def test_memory_that_is_taken_once_does_not_grow(sonde, troubles):
    assert ids(diagnose(sonde, troubles, "steady-memory")[0]) == ["sleeping"]


@needs_ordinary_user
@pytest.mark.parametrize(
    ("name", "function"), [("kernel-heavy", None), ("lock-contention", "lock_contention")]
)
def test_as_an_ordinary_user(sonde, troubles, name, function):
    assert_first(sonde, diagnose(sonde, troubles, name, prefix=UNPRIVILEGED)[0], name, function)


def test_under_seccomp(sonde, troubles, compiled):
    findings, _ = diagnose(sonde, troubles, "kernel-heavy", prefix=[compiled("deny_perf.c")])
    assert_first(sonde, findings, "kernel-heavy", "kernel_heavy")


def test_under_seccomp_sudo_is_no_remedy(sonde, compiled):
    script = "for i in $(seq 200); do /bin/true; done"
    summary = sonde("run", "sh", "-c", script, prefix=[compiled("deny_perf.c")]).stderr
    assert "unsampled: " in summary
    assert "sudo" not in summary


def test_a_program_that_does_nothing(sonde):
    summary = sonde("run", "-F", "1", "--no-blocked", "true").stderr
    assert "There are no samples" in summary
    assert sonde.report()["findings"] == []
