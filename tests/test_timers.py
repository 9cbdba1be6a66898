"""Sampling a command with CPU timers, where perf events are denied."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from restricted import (
    SECOND,
    Restricted,
    assert_only_the_middle_phase,
    assert_three_phases,
    phases_by_signal,
    seconds,
    status,
    with_and_without_privilege,
)
from support import (
    PROGRAMS,
    SONDE,
    assert_split,
    contains,
    needs,
    wait_until,
    weight,
    whole_share,
)


@pytest.fixture
def denied(sonde, compiled):
    return Restricted(sonde, compiled)


def total(stacks):
    return sum(stacks.values()) / SECOND


@with_and_without_privilege
def test_shares_across_threads(sonde, denied, user):
    said = denied("record", "--", denied.program("shares"), 0.3, 4, user=user).stderr
    assert "a seccomp filter denies perf_event_open, so sonde used CPU timers at" in said
    samples = sonde.stacks()
    assert whole_share(samples) == 1
    assert_split(samples, ("work", "calls_heavy", "heavy"), ("work", "calls_light", "light"), 0.75)
    cpu = sonde.stacks(metric="cpu")
    assert total(cpu) == pytest.approx(1.2, rel=0.03)
    assert seconds(cpu, "start_thread", "work") > 0.9


def test_the_stated_rate_is_the_real_one(sonde, denied):
    said = denied("record", "-F", 50, "--", denied.program("shares"), 0.6).stderr
    assert "CPU timers at 50 Hz" in said
    assert 20 <= sum(sonde.stacks().values()) <= 31
    assert "9999" not in denied("record", "-F", 9999, "--", "true").stderr


@pytest.mark.parametrize(
    ("case", "calls"),
    [
        ("in_signal", ("repeat", "in_signal")),
        ("in_vdso", ("repeat", "in_vdso")),
        ("in_fiber", ("fiber", "leaf")),
        ("in_hollow_frame", ("repeat", "in_hollow_frame", "leaf")),
        ("in_huge_frame", ("repeat", "in_huge_frame", "huge_frame")),
        ("in_recursion", ("in_recursion", *["recurse"] * 3001)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("where", [[], ["thread"]], ids=["main", "thread"])
def test_hard_stacks_are_whole(denied, case, calls, where):
    stacks = denied.record("--", denied.program("hard_stacks"), case, 0.15, *where)
    assert whole_share(stacks) == 1
    assert seconds(stacks, *calls) > 0.08


@pytest.mark.parametrize(
    "case",
    [
        "blocks_all",
        "resets_handlers",
        "profiles_itself",
        "keeps_errno",
        "sets_uid_and_cancels",
        "c11_thread",
        "small_stack",
        "signal_stacks",
    ],
)
def test_the_program_is_sampled_and_not_disturbed(denied, case):
    stacks = denied.record("--", denied.program("manners", "-Wl,-z,now"), case)
    assert seconds(stacks, "work") > 0.25


def test_no_call_is_interrupted(denied):
    assert seconds(denied.record("--blocked", "--", denied.program("manners"), "waits"), "waits")


def test_no_signal_outlives_an_exec(denied):
    assert total(denied.record("--", denied.program("manners"), "execs_often")) > 0.15


def test_a_very_deep_stack_keeps_its_share(denied):
    stacks = denied.record("--", denied.program("manners"), "very_deep")
    assert seconds(stacks, "main", "very_deep", "huge_frame") == pytest.approx(0.4, abs=0.06)
    assert seconds(stacks, "very_deep", "work") == pytest.approx(0.1, abs=0.06)


def test_a_killed_program_loses_nothing(denied):
    stacks = denied.record("--", denied.program("manners"), "crashes", status=128 + signal.SIGKILL)
    assert seconds(stacks, "crashes", "work") > 0.25


@with_and_without_privilege
def test_children_with_no_environment_or_descriptors(denied, user):
    stacks = denied.record("--", denied.program("manners"), "starts_children", user=user)
    assert seconds(stacks, "starts_children", "work") > 0.06
    assert seconds(stacks, "main", "child", "work") == pytest.approx(0.3, abs=0.04)


def test_libraries_that_take_turns_at_one_address(denied):
    libraries = [denied.program("plugin", "-shared", "-fPIC", f"-DNAME={n}") for n in ("a", "b")]
    stacks = denied.record("--", denied.program("manners"), "loads_libraries", *libraries)
    assert whole_share(stacks) > 0.97
    assert seconds(stacks, "enter", "a", "work") == pytest.approx(0.3, abs=0.06)
    assert seconds(stacks, "enter", "b", "work") == pytest.approx(0.1, abs=0.06)


def test_short_and_static_children_are_accounted_for(denied):
    static = denied.program("shares", "-static")
    script = f"for i in $(seq 300); do /bin/true; done; {static} 0.2; times"
    printed = denied("record", "--", "bash", "-c", script).stdout
    used = sum(float(word.removeprefix("0m").removesuffix("s")) for word in printed.split())
    stacks = denied.sonde.stacks(metric="cpu")
    assert total(stacks) == pytest.approx(used, rel=0.05)
    assert seconds(stacks, "[unsampled]") > 0.2


def test_a_thousand_threads_are_accounted_for(denied):
    stacks = denied.record("--", denied.program("shares"), 0.001, 1000)
    assert total(stacks) > 1
    assert whole_share(stacks) > 0.99


@with_and_without_privilege
def test_computing_sleeping_and_waiting(sonde, denied, user):
    result = denied("run", "--", denied.program("three_phases"), 0.7, user=user)
    assert_three_phases(sonde, result.stdout)


def test_a_stop_is_not_blamed_on_a_later_sleep(sonde, denied):
    script = f"echo; exec {denied.program('three_phases')} 0.4"
    command = ["setsid", denied.filter, SONDE, "record", "--blocked", "--", "sh", "-c", script]
    with denied.running(*command) as recorder:
        time.sleep(0.1)
        os.killpg(recorder.pid, signal.SIGSTOP)
        time.sleep(0.5)
        os.killpg(recorder.pid, signal.SIGCONT)
        slept = float(recorder.stdout.read().split()[1])
    assert seconds(sonde.stacks(metric="blocked"), "sleeps") == pytest.approx(slept, rel=0.15)


def test_waits_shorter_than_the_looks_add_up(sonde, denied):
    denied("record", "--blocked", "--", denied.program("manners"), "naps")
    waiting = sonde.stacks(metric="waiting")
    assert total(waiting) > 0.35
    assert seconds(waiting, "naps") > 0.8 * total(waiting)


def test_waits_shorter_than_a_look_are_not_lost(sonde, denied):
    one_cpu = ["taskset", "-c", min(os.sched_getaffinity(0))]
    command = [*one_cpu, denied.program("ping_pong"), 30000, 2000]
    lasted = float(denied("record", "--blocked", "--", *command).stdout)
    assert total(sonde.stacks(metric="time")) == pytest.approx(2 * lasted, rel=0.1)


def test_the_program_chooses_its_phase(denied):
    stacks = denied.record("--paused", "--blocked", "--", denied.program("phases"))
    assert seconds(stacks, "during") == pytest.approx(0.2, abs=0.03)
    assert weight(stacks, "before") == weight(stacks, "after") == 0


def test_signals_choose_the_phase(denied):
    denied("record", "--paused", "--", "sh", "-c", phases_by_signal(denied, "$PPID"))
    assert_only_the_middle_phase(denied.sonde)


@pytest.mark.parametrize("verdict", ["kills", "fails"])
def test_a_program_with_a_sandbox_of_its_own(sonde, denied, verdict):
    said = denied("record", "--", denied.program("sandboxed"), verdict, "true").stderr
    stacks = sonde.stacks(metric="cpu")
    assert total(stacks) == pytest.approx(0.3, abs=0.03)
    assert seconds(stacks, "main", "outside") > 0.07
    assert (seconds(stacks, "main", "inside") > 0.07) == (verdict == "fails")
    assert ("installed a seccomp filter" in said) == (verdict == "kills")


def test_an_existing_preload_is_kept(denied):
    theirs = denied.program("plugin", "-shared", "-fPIC")
    script = f"LD_PRELOAD={theirs} cat /proc/self/maps; echo $LD_PRELOAD"
    environment = {**os.environ, "LD_PRELOAD": "libm.so.6"}
    environment["ASAN_OPTIONS"] = "verify_asan_link_order=0"  # for a sanitized sonde
    printed = denied("record", "--", "sh", "-c", script, env=environment).stdout.splitlines()
    assert printed[-1].startswith("libm.so.6:")
    assert {"plugin", "libsonde-timers.so"} <= {Path(line).name for line in printed[:-1]}


@pytest.mark.parametrize("sanitizer", ["address", "undefined"])
def test_a_sanitized_program(denied, sanitizer):
    stacks = denied.record("--", denied.program("shares", f"-fsanitize={sanitizer}"), 0.15, 2)
    assert seconds(stacks, "work") > 0.25


PYTHON = """
import signal, threading, time
def spin():
    while time.thread_time() < 0.2: sum(range(999))
signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
threading.Thread(target=spin).start()
"""
JAVASCRIPT = "let x = 0; while (process.cpuUsage().user < 3e5) for (let i = 0; i < 1e5; i++) x += i"


@pytest.mark.parametrize(
    ("command", "function"),
    [
        (["/usr/bin/python3", "-c", PYTHON], "_PyEval_EvalFrameDefault"),
        pytest.param(["node", "-e", JAVASCRIPT], "node::Start", marks=needs("node")),
        pytest.param(["java", "-Xshare:off", "-version"], "start_thread", marks=needs("java")),
    ],
    ids=["python", "node", "java"],
)
def test_language_runtimes(denied, command, function):
    stacks = denied.record("--", *command)
    assert weight(stacks, function) / SECOND > 0.5 * total(stacks)


@needs("go")
def test_go_with_cgo(denied, tmp_path):
    program = tmp_path / "with_cgo"
    subprocess.run(["go", "build", "-o", program, PROGRAMS / "with_cgo.go"], check=True)
    assert "CPU timers" in denied("record", "--", program).stderr
    stacks = denied.sonde.stacks(metric="cpu")
    assert seconds(stacks, "main.spin") > 0.6 * total(stacks)


def test_the_program_outlives_a_killed_recorder(denied):
    program = denied.program("manners")
    script = f"{program} serves; {program} starts_children; echo $?"
    with denied.running(denied.filter, SONDE, "record", "--", "sh", "-c", script) as recorder:
        recorder.kill()
        recorder.wait()
        recorder.stdin.close()
        assert recorder.stdout.read() == b"0\n"


def test_a_stalled_recorder_counts_what_it_loses(sonde, denied):
    script = f"echo; read go; {denied.program('shares')} 0 600; {denied.program('shares')} 0.2"
    command = [denied.filter, SONDE, "record", "--", "sh", "-c", f"{script}; echo"]
    with denied.running(*command) as recorder:
        recorder.send_signal(signal.SIGSTOP)
        wait_until(lambda: status(recorder.pid, "State") == "T")
        recorder.stdin.close()
        recorder.stdout.readline()
        recorder.send_signal(signal.SIGCONT)
    assert recorder.returncode == 0
    assert sonde.report()["quality"]["lost"] > 0
    assert seconds(sonde.stacks(metric="cpu"), "[unsampled]") > 0.19


def test_a_program_that_scribbles_on_the_shared_memory(sonde, denied):
    denied("record", "--blocked", "--", denied.program("scribbles"))
    assert any(contains(stack, "[truncated]") for stack in sonde.stacks())


@pytest.mark.parametrize("option", [["-a"], ["-e", "page-faults"]])
def test_what_needs_perf_events_says_so(sonde, denied, option):
    said = denied("record", *option, "--", "true", status=125).stderr
    assert "perf events, but a seccomp filter denies perf_event_open" in said
    assert not list(sonde.folder.iterdir())


def test_a_copy_of_sonde_without_its_library_uses_ptrace(denied, tmp_path):
    command = [denied.filter, shutil.copy(SONDE, tmp_path), "record", "--", "true"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "used ptrace" in result.stderr
