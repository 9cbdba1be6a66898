"""Processes that start and end in unusual ways."""

import os
import shutil
import signal
import subprocess

import pytest

from support import (
    SONDE,
    as_root_and_as_user,
    needs_perf_events,
    needs_whole_cpus,
    weight,
)

pytestmark = needs_perf_events
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="it needs root")


@pytest.fixture
def shares(compiled):
    return compiled("shares.c", "-O2", "-pthread")


@pytest.mark.parametrize("way", ["thread", "vfork"])
@as_root_and_as_user
def test_exec_from_a_thread_or_after_vfork(sonde, compiled, shares, prefix, way):
    program = compiled("lifetimes.c", "-O2", "-pthread")
    sonde("record", "--blocked", "--", program, way, shares, 0.15, prefix=prefix)
    cpu = sonde.stacks(metric="cpu")
    assert weight(cpu, "burn_and_exec", "burn") / 1e9 == pytest.approx(0.15, rel=0.2)
    assert weight(cpu, "main", "work") / 1e9 == pytest.approx(0.15, rel=0.2)
    if way == "vfork":
        assert weight(sonde.stacks(metric="waiting"), "main", "start_by_vfork", "vfork") > 0.1e9


@as_root_and_as_user
def test_says_when_a_child_outlives_the_command(sonde, prefix):
    script = "sleep 60 <&- >&- 2>&- & echo $!"
    result = sonde("record", "--", "sh", "-c", script, prefix=prefix)
    os.kill(int(result.stdout), signal.SIGKILL)
    assert f"attach to it with -p {int(result.stdout)}" in result.stderr
    assert "still ran" not in sonde("record", "--", "sh", "-c", "sleep 0; :", prefix=prefix).stderr


@needs_root
def test_says_why_a_privileged_program_has_no_samples(sonde, shares, tmp_path):
    program = shutil.copy(shares, tmp_path / "guarded")
    assert "set-group-ID" not in sonde("record", "--per-thread", "--", program, 0.01).stderr
    os.chown(program, -1, 65534)
    program.chmod(0o2750)
    if os.statvfs(program).f_flag & os.ST_NOSUID:
        pytest.skip("this file system ignores set-group-ID")
    assert "guarded is set-" in sonde("record", "--per-thread", "--", program, 0.01).stderr


@needs_root
@needs_whole_cpus
def test_the_next_owner_of_a_pid_stays_out(sonde, shares, tmp_path):
    (tmp_path / "bystander").symlink_to(shares)
    for name in "ended", "done":
        os.mkfifo(tmp_path / name)
    target = f"{shares} 0.05 2 & wait; echo $! >ended; read _ <done"
    script = f"""
        {SONDE} record -- sh -c '{target}' &
        read pid <ended
        echo $((pid - 1)) >/proc/sys/kernel/ns_last_pid
        ./bystander 0.2 &
        wait $!; [ $! = $pid ] && echo reused
        echo >done; wait
    """
    command = ["unshare", "--pid", "--fork", "--mount-proc", "sh", "-c", script]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    if not result.stdout:
        pytest.skip(f"a PID cannot be chosen here: {result.stderr}")
    threads = {stack[0] for stack in sonde.stacks()}
    assert "shares" in threads and "bystander" not in threads
