"""Time off the CPU."""

import os
import subprocess
from pathlib import Path

import pytest

from support import (
    as_root_and_as_user,
    needs_perf_events,
    needs_whole_cpus,
    share,
    wait_until,
    weight,
)

pytestmark = needs_perf_events


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@as_root_and_as_user
def test_computing_sleeping_and_waiting_on_a_lock(sonde, compiled, prefix, level):
    program = compiled("three_phases.c", level, "-pthread")
    result = sonde("record", "--blocked", "--", program, 0.6, prefix=prefix)
    computed, slept, waited = map(float, result.stdout.split())
    cpu, blocked = sonde.stacks(metric="cpu"), sonde.stacks(metric="blocked")
    # On a busy machine the kernel's share grows, and an ordinary user cannot sample it.
    sampled, unsampled = weight(cpu, "main", "computes"), weight(cpu, "[unsampled]")
    assert (sampled + unsampled) / 1e9 == pytest.approx(computed, rel=0.08)
    assert sampled > 3 * unsampled
    assert weight(blocked, "main", "sleeps") / 1e9 == pytest.approx(slept, rel=0.05)
    assert weight(blocked, "main", "waits_on_lock") / 1e9 == pytest.approx(waited, rel=0.05)
    assert weight(sonde.stacks(metric="waiting"), "computes") < 0.02e9
    totals = sonde.report()["totals"]
    assert totals["time"] == totals["cpu"] + totals["waiting"] + totals["ready"]


@as_root_and_as_user
def test_being_ready_is_not_waiting(sonde, compiled, prefix):
    one_cpu = ["taskset", "-c", min(os.sched_getaffinity(0))]
    sonde(
        "record",
        "--blocked",
        "--",
        *one_cpu,
        compiled("shares.c", "-O2", "-pthread"),
        0.2,
        3,
        prefix=prefix,
    )
    # Each of three threads stands by while the other two run.
    assert weight(sonde.stacks(metric="ready"), "work") / 1e9 > 0.9
    assert weight(sonde.stacks(metric="waiting"), "work") / 1e9 < 0.05


@needs_whole_cpus
def test_shows_who_woke_the_thread(sonde, compiled):
    def names_the_waker():
        sonde("record", "--blocked", "--", compiled("three_phases.c", "-O2", "-pthread"), 0.05)
        lines = sonde("report").stdout.splitlines()
        return any("waits_on_lock" in line and "holds_lock" in line for line in lines)

    # While the machine has thousands of wake-ups a second, only some get a stack.
    wait_until(names_the_waker)


@as_root_and_as_user
def test_many_short_waits_add_up(sonde, compiled, prefix):
    program = compiled("ping_pong.c", "-O2", "-pthread")
    result = sonde("record", "--blocked", "--", program, 3000, 100000, prefix=prefix)
    stacks = sonde.stacks(metric="time")
    assert sum(stacks.values()) / 1e9 == pytest.approx(2 * float(result.stdout), rel=0.1)
    assert share(stacks, "pings") == pytest.approx(0.5, abs=0.15)
    assert share(stacks, "pongs") == pytest.approx(0.5, abs=0.15)


@as_root_and_as_user
def test_a_flood_of_switches_is_sampled_and_costs_no_other_wait(sonde, compiled, prefix):
    flood = compiled("ping_pong.c", "-O2", "-pthread")
    phases = compiled("three_phases.c", "-O2", "-pthread")
    cpu = min(os.sched_getaffinity(0))
    script = f"taskset -c {cpu} {flood} 50000 2000 > seconds & {phases} 0.5; wait"
    result = sonde("record", "--blocked", "--", "sh", "-c", script, prefix=prefix)
    assert "their waits were sampled" in result.stderr
    _, slept, waited = map(float, result.stdout.split())
    blocked, time = sonde.stacks(metric="blocked"), sonde.stacks(metric="time")
    assert weight(blocked, "main", "sleeps") / 1e9 == pytest.approx(slept, rel=0.1)
    assert weight(blocked, "main", "waits_on_lock") / 1e9 == pytest.approx(waited, rel=0.1)
    lasted = float((sonde.folder / "seconds").read_text())
    in_kernel = weight(sonde.stacks(metric="cpu"), "[unsampled]")
    for function in "pings", "pongs":
        assert (weight(time, function) + in_kernel / 2) / 1e9 == pytest.approx(lasted, rel=0.2)


@needs_whole_cpus
def test_wake_ups_are_back_after_a_flood(sonde, compiled):
    flood = compiled("ping_pong.c", "-O2", "-pthread")
    phases = compiled("three_phases.c", "-O2", "-pthread")
    script = f"taskset -c {min(os.sched_getaffinity(0))} {flood} 30000 1000; {phases} 0.3"

    def names_the_waker():
        said = sonde("record", "--blocked", "--", "sh", "-c", script).stderr
        return "waits were sampled" in said and "holds_lock" in sonde("report", "--wakeups").stdout

    wait_until(names_the_waker)


@needs_whole_cpus
def test_a_process_that_was_already_asleep_is_readable_meanwhile(sonde):
    with subprocess.Popen(["sleep", "60"]) as process:
        wait_until(lambda: "nanosleep" in Path(f"/proc/{process.pid}/wchan").read_text())
        with sonde.start("record", "--blocked", "-p", process.pid) as recorder:
            wait_until(
                lambda: "nanosleep" in sonde("collapse", "--metric", "time", status=None).stdout
            )
            process.kill()
            assert recorder.wait(30) == 0
    assert "nanosleep" in sonde("collapse").stdout  # `time` is the default: it mostly waited
