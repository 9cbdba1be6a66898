"""Sampling through ptrace, where perf events are denied."""

import os
import signal
import subprocess
import time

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
from support import UNPRIVILEGED, assert_split, needs, wait_until, weight, whole_share

YAMA = "/proc/sys/kernel/yama/ptrace_scope"
needs_attaching = pytest.mark.skipif(
    subprocess.run(["grep", "-qs", "[123]", YAMA], check=False).returncode == 0,
    reason="Yama forbids attaching to a process that is no descendant",
)


@pytest.fixture
def denied(sonde, compiled):
    return Restricted(sonde, compiled)


def when_told(command):
    return ["sh", "-c", f"echo; read go; {command}"]


def record_to_end(denied, command, *options, user=()):
    """Attaches, and only then lets the command start. Returns what it printed."""
    with (
        denied.running(*user, *when_told(command)) as target,
        denied.attached("-p", target.pid, *options, user=user) as recorder,
    ):
        target.stdin.close()
        printed = target.stdout.read()
    assert (target.returncode, recorder.returncode) == (0, 0)
    return printed


@needs_attaching
@with_and_without_privilege
def test_shares_in_new_children_and_threads(sonde, denied, user):
    record_to_end(denied, f"{denied.program('shares')} 0.6 2; true", user=user)
    samples, cpu = sonde.stacks(), sonde.stacks(metric="cpu")
    assert whole_share(samples) > 0.99
    assert_split(samples, ("work", "calls_heavy", "heavy"), ("work", "calls_light", "light"), 0.75)
    assert seconds(cpu, "start_thread", "work") == pytest.approx(1.2, rel=0.05)
    assert {stack[0] for stack in samples if "work" in stack} == {"shares"}


@needs_attaching
def test_computing_sleeping_and_waiting_after_an_exec(sonde, denied):
    printed = record_to_end(denied, f"exec {denied.program('three_phases')} 0.7", "--blocked")
    assert_three_phases(sonde, printed)


@needs_attaching
def test_one_thread_alone(sonde, denied):
    with denied.running(*when_told(f"exec {denied.program('shares')} 60 2")) as target:
        target.stdin.close()
        wait_until(lambda: status(target.pid, "Threads") == "3")
        tid = max(set(os.listdir(f"/proc/{target.pid}/task")) - {str(target.pid)})
        denied("record", "-t", tid, "--duration", 0.3)
        target.kill()
    assert {stack[0].rpartition("/")[2] for stack in sonde.stacks("--tid")} == {tid}


@with_and_without_privilege
def test_a_static_program(sonde, denied, user):
    result = denied("record", "--", denied.program("shares", "-static"), 0.3, user=user)
    assert "so sonde used ptrace at up to 250 Hz" in result.stderr
    assert seconds(sonde.stacks(metric="cpu"), "main", "work") == pytest.approx(0.3, rel=0.1)


def test_deep_stacks_are_whole(denied):
    stacks = denied.record("--", denied.program("hard_stacks", "-static"), "in_recursion", 0.2)
    assert seconds(stacks, "in_recursion", *["recurse"] * 3001) > 0.15


@pytest.mark.parametrize(
    "case", ["waits", "takes_signals", "starts_children", "execs_often", "reads_much"]
)
def test_the_program_is_not_disturbed(denied, case):
    program = denied.program("manners", "-static")
    assert seconds(denied.record("-F", 4000, "--", program, case), "main") > 0


def test_a_write_that_returned_early_is_reported(denied):
    result = denied("record", "-F", 4000, "--", denied.program("manners", "-static"), "writes_much")
    assert ("return early" in result.stderr) == (int(result.stdout) > 0)


def test_the_command_can_still_be_suspended(denied):
    said = denied("record", "--", denied.program("manners", "-static"), "blocks_nothing").stderr
    assert "used ptrace" in said


@needs("musl-gcc")
def test_a_program_that_uses_musl(sonde, denied):
    program = denied.compiled("shares.c", "-O1", compiler="musl-gcc")
    assert "used ptrace" in denied("record", "--", program, 0.2).stderr
    assert weight(sonde.stacks(metric="cpu"), "main", "work") > 0.15 * SECOND
    # As a child it gets the timers' library, which must stay idle.
    said = denied("record", "--", "sh", "-c", f"{program} 0.1 2; exit $?").stderr
    assert "used CPU timers" in said
    assert seconds(sonde.stacks(metric="cpu"), "[unsampled]") > 0.19


@needs_attaching
def test_signals_choose_the_phase(denied):
    with (
        denied.running(*when_told(phases_by_signal(denied, "$go"))) as target,
        denied.attached("-p", target.pid, "--paused") as recorder,
    ):
        target.communicate(b"%d\n" % recorder.pid)
    assert_only_the_middle_phase(denied.sonde)


def test_the_exit_status_is_passed_on(denied):
    program = denied.program("manners", "-static")
    denied("record", "--", program, "crashes", status=128 + signal.SIGKILL)


@needs_attaching
def test_a_sleeping_thread_is_never_woken(denied):
    with denied.running(*when_told("true")) as target:
        wait_until(lambda: status(target.pid, "State") == "S")
        before = status(target.pid, "voluntary_ctxt_switches")
        denied("record", "-p", target.pid, "--blocked", "--duration", 0.2)
        assert status(target.pid, "voluntary_ctxt_switches") == before
    assert seconds(denied.sonde.stacks(metric="waiting"), "__libc_start_main") > 0.15


@needs_attaching
def test_job_control(denied):
    with (
        denied.running(denied.program("manners"), "serves") as target,
        denied.attached("-p", target.pid, "-F", 4000),
    ):
        for _ in range(10):
            target.send_signal(signal.SIGSTOP)
            assert os.WIFSTOPPED(os.waitpid(target.pid, os.WUNTRACED)[1])
            time.sleep(0.01)
            wait_until(lambda: status(target.pid, "State") == "T")
            target.send_signal(signal.SIGCONT)
            time.sleep(0.01)
        target.stdin.close()
    assert target.returncode == 0


@needs_attaching
def test_suspending_sonde_never_holds_the_target(denied):
    with denied.running(denied.program("manners"), "serves") as target:
        with denied.attached("-p", target.pid, "-F", 10000) as recorder:
            for _ in range(200):
                recorder.send_signal(signal.SIGTSTP)
                assert os.WIFSTOPPED(os.waitpid(recorder.pid, os.WUNTRACED)[1])
                assert status(target.pid, "TracerPid") == "0"
                recorder.send_signal(signal.SIGCONT)
                time.sleep(0.002)
            target.stdin.close()
        assert recorder.returncode == 0


@needs_attaching
def test_killing_sonde_leaves_the_target_running(denied):
    with denied.running(denied.program("manners"), "serves") as target:
        with denied.attached("-p", target.pid, "-F", 10000) as recorder:
            # At the worst moment: while it holds the target.
            for _ in range(10000):
                recorder.send_signal(signal.SIGSTOP)
                os.waitpid(recorder.pid, os.WUNTRACED)
                if status(target.pid, "TracerPid") != "0":
                    break
                recorder.send_signal(signal.SIGCONT)
                time.sleep(0.0003)
            wait_until(lambda: status(target.pid, "State") == "t")
            recorder.kill()
        target.stdin.close()
        assert target.wait(60) == 0


@pytest.mark.skipif(os.geteuid(), reason="only root can start a process as another user")
def test_another_users_process(denied):
    other = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    with denied.running(*other, *when_told("true")) as target:
        said = denied("record", "-p", target.pid, user=UNPRIVILEGED, status=125).stderr
    assert "denies perf_event_open" in said
    assert "it belongs to user 65534" in said


def test_a_filter_that_denies_ptrace_too(sonde, denied):
    # LeakSanitizer itself needs ptrace.
    stricter = [denied.compiled("deny_ptrace.c")]
    with denied.running(*when_told("true")) as target:
        said = denied("record", "-p", target.pid, user=stricter, status=125).stderr
    assert "a seccomp filter denies ptrace" in said
    said = denied("record", "--", denied.program("shares", "-static"), 0.1, user=stricter).stderr
    assert "has no samples, since it is linked statically" in said
    assert seconds(sonde.stacks(metric="cpu"), "[unsampled]") == pytest.approx(0.1, rel=0.2)
