"""`record` and `run` on a command: what is followed, how they end, and what goes wrong."""

import os
import pty
import re
import resource
import signal
import stat
import subprocess
import time
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest

from support import (
    ROOT,
    SONDE,
    as_root_and_as_user,
    needs_perf_events,
    needs_whole_cpus,
    share,
    wait_until,
    weight,
    whole_share,
)

pytestmark = needs_perf_events


@pytest.fixture
def shares(compiled):
    return compiled("shares.c", "-O2", "-pthread")


def samples_so_far(sonde):
    result = sonde("collapse", "--metric", "samples", status=None)
    return sum(int(line.rsplit(" ", 1)[1]) for line in result.stdout.splitlines())


@pytest.mark.parametrize("mode", [[], ["--per-thread"]])
def test_threads_children_and_execs_keep_their_names_and_time(sonde, shares, tmp_path, mode):
    for name in "child", "last":
        (tmp_path / name).symlink_to(shares)
    sonde("record", *mode, "--", "sh", "-c", "./child 0.1 3 & ./child 0.1; wait; exec ./last 0.2")
    stacks = sonde.stacks(metric="cpu")
    for name, seconds in ("child", 0.4), ("last", 0.2):
        used = sum(value for stack, value in stacks.items() if stack[0] == name)
        assert used / 1e9 == pytest.approx(seconds, rel=0.15)
    assert whole_share(stacks) > 0.99


@pytest.mark.parametrize("mode", [[], ["--per-thread"]])
def test_each_sample_goes_to_the_program_of_its_time(sonde, tmp_path, mode):
    """Two shells exec one another every millisecond or so, on whichever CPU."""
    (tmp_path / "relay").write_text("[ $1 -gt 0 ] && exec $2 relay $(($1 - 1)) $3 $2; :")
    sonde("record", "-F", 5000, *mode, "--", "bash", "relay", 300, "dash", "bash")
    stacks = sonde.stacks()
    assert whole_share(stacks) > 0.97
    assert {stack[0] for stack in sonde.stacks("--module", "dash")} == {"dash"}


def test_other_processes_stay_out(sonde, shares):
    with subprocess.Popen([shares, "20"]) as bystander:
        sonde("record", "--blocked", "--", "sleep", "0.3")
        bystander.kill()
    assert {stack[0] for stack in sonde.stacks(metric="time")} <= {"sleep", "[all_threads]"}


@pytest.mark.parametrize("frequency", [99, 5000])
def test_perfs_flags(sonde, shares, frequency):
    sonde("record", "-F", frequency, "-g", "--call-graph", "dwarf,8192", shares, 0.5)
    report = sonde.report()
    assert report["totals"]["samples"] == pytest.approx(frequency / 2, rel=0.15)
    assert report["totals"]["cpu"] == pytest.approx(0.5e9, rel=0.15)


def children_cpu_seconds(times):
    minutes_and_seconds = re.findall(r"(\d+)m([\d.]+)s", times)
    return sum(60 * int(minutes) + float(seconds) for minutes, seconds in minutes_and_seconds)


@as_root_and_as_user
def test_short_processes_account_for_their_time(sonde, prefix):
    script = "for i in {1..1500}; do /bin/true; done; times"
    used = children_cpu_seconds(sonde("record", "--", "bash", "-c", script, prefix=prefix).stdout)
    stacks = sonde.stacks(metric="cpu")
    assert sum(stacks.values()) / 1e9 == pytest.approx(used, rel=0.12)
    assert (share(stacks, "[unsampled]") > 0.3) == bool(prefix)


@as_root_and_as_user
def test_a_thousand_threads_account_for_their_time(sonde, shares, prefix):
    script = f"{shares} 0.001 1000; times"
    used = children_cpu_seconds(sonde("record", "--", "bash", "-c", script, prefix=prefix).stdout)
    assert sonde.report()["totals"]["cpu"] / 1e9 == pytest.approx(used, rel=0.12)


@needs_whole_cpus
def test_kernel_frames_are_named_but_their_addresses_are_not_kept(sonde):
    sonde("record", "--", "dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=60")
    assert share(sonde.stacks(), "vfs_read") > 0.5
    assert not re.search(
        r"\bffffffff[0-9a-f]{8}\b", sonde("export", "--format", "perf-script").stdout
    )


def test_memory_follows_the_stacks_and_not_the_length(sonde, shares):
    def peak_kib(seconds):
        script = f"{shares} {seconds}; grep VmHWM /proc/$PPID/status"
        result = sonde("record", "-F", 20000, "-e", "cpu-clock:u", "--", "sh", "-c", script)
        return int(result.stdout.split()[1])

    if os.environ.get("SONDE_BUILD", "").endswith("asan"):
        pytest.skip("the sanitizer holds freed memory back")
    assert peak_kib(4) - peak_kib(1.2) < 1200


def test_the_target_is_left_as_it_was(sonde):
    # These two variables are how a program with zones finds the recorder.
    script = "cat; echo said >&2; ulimit -n; nice; env -u SONDE_ZONES -u NVTX_INJECTION64_PATH; "
    script += "grep ^Sig[BI] /proc/self/status; ls /proc/self/fd"
    command = ["sh", "-c", script]
    limited = ["prlimit", "--nofile=500:"]
    alone = subprocess.run(
        [*limited, *command],
        input="in\n",
        capture_output=True,
        text=True,
        cwd=sonde.folder,
        check=True,
    )
    recorded = sonde("record", "-q", "--", *command, input="in\n", prefix=limited)
    assert (recorded.stdout, recorded.stderr) == (alone.stdout, alone.stderr)


@pytest.mark.parametrize(("script", "status"), [("exit 7", 7), ("kill -SEGV $$", 139)])
@pytest.mark.parametrize("command", ["record", "run"])
def test_exits_as_the_target_does(sonde, command, script, status):
    sonde(command, "--", "sh", "-c", script, status=status)
    assert "cut short" not in sonde("report", status=None).stderr


@pytest.mark.parametrize(
    ("contents", "mode", "status", "words"),
    [
        (None, 0, 127, "No such file"),
        (b"#!/bin/sh\n", 0o644, 126, "chmod +x"),
        (b"\x01\x02 no program", 0o755, 126, "neither a program"),
        (b"#!/bin/sh\r\ntrue\r\n", 0o755, 127, "CRLF"),
    ],
)
def test_a_program_that_cannot_run(sonde, tmp_path, contents, mode, status, words):
    (tmp_path / "profile.sonde").write_text("earlier")
    if contents:
        (tmp_path / "program").write_bytes(contents)
        (tmp_path / "program").chmod(mode)
    assert words in sonde("record", "--", "./program", status=status).stderr
    assert [path.read_text() for path in tmp_path.glob("profile*")] == ["earlier"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["-o", "missing/x.sonde"], "No such file or directory"),
        (["-o", "."], "is a directory"),
        (["-o", "/dev/full"], "No space left"),
        (["-o", "-"], "standard output"),
        (["-F", "0"], "-F takes a number"),
        (["-F", "99999999"], "at most"),
        (["-e", "page-fualts"], "page-faults"),
        (["-e", "duration_time"], "not sampled"),
        (["--duration", "soon"], "takes a time"),
    ],
)
def test_fails_before_the_target_starts(sonde, tmp_path, arguments, words):
    assert words in sonde("record", *arguments, "--", "touch", "ran", status=125).stderr
    assert not list(tmp_path.iterdir())


def test_a_file_that_cannot_grow_leaves_the_target_running(sonde, shares):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))

    result = sonde(
        "record", "--", "sh", "-c", f"{shares} 0.8; echo done", status=125, preexec_fn=limit
    )
    assert result.stdout == "done\n"
    assert "cannot write profile.sonde: File too large" in result.stderr


def test_the_file_is_private_and_replaces_nothing(sonde, tmp_path, shares):
    sonde("run", "--", shares, 0.05)
    first = {path.suffix: path.read_bytes() for path in tmp_path.iterdir()}
    assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()} == {0o600}
    assert "the earlier profile.sonde is now profile-2" in sonde("run", "--", shares, 0.05).stderr
    assert {path.suffix: path.read_bytes() for path in tmp_path.glob("profile-*")} == first


def test_two_at_once_on_one_name_each_show_their_own(sonde, shares, tmp_path):
    script = f"{shares} 0.1; echo; read _"
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with sonde.start("run", "--", "sh", "-c", script, text=True, **pipes) as first:
        first.stdout.readline()
        sonde("run", "--", "sleep", 0.01)
        said = first.communicate("\n")[1]
    (moved,) = tmp_path.glob("profile-*.sonde")
    assert "heavy" in said and f"wrote {moved}," in said
    assert "heavy" in moved.with_suffix(".svg").read_text()
    assert sonde("report").stdout.startswith("sleep")


def test_a_recording_that_the_target_deletes_is_written_again(sonde, shares, tmp_path):
    sonde("run", "--", "sh", "-c", f"{shares} 0.7; rm profile.sonde")
    assert weight(sonde.stacks(metric="cpu"), "work") / 1e9 == pytest.approx(0.7, rel=0.15)
    (tmp_path / "gone").mkdir()
    result = sonde("record", "-o", "gone/x", "--", "rm", "-r", "gone", status=125)
    assert "was deleted" in result.stderr


def test_a_signal_ends_the_wait_for_a_pipes_reader(sonde, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    sonde("record", "-o", "pipe", "--", "true", prefix=["timeout", "-k", 10, 0.5], status=124)


def test_holds_nothing_of_the_targets_memory_or_environment(sonde, tmp_path):
    environment = {**os.environ, "SECRET": "hunter2hunter2"}
    sonde("record", "--", "bash", "-c", "for i in {1..50000}; do x=$SECRET; done", env=environment)
    unpacked = b"".join(chunk for chunk in unpacked_chunks(tmp_path / "profile.sonde"))
    assert b"SECRET; done" in unpacked and b"hunter2" not in unpacked


def unpacked_chunks(path):
    for frame in path.read_bytes().split(b"\x28\xb5\x2f\xfd")[1:]:
        command = ["zstd", "-dcq"]
        yield subprocess.run(
            command, input=b"\x28\xb5\x2f\xfd" + frame, capture_output=True, check=False
        ).stdout


@pytest.mark.parametrize("ignores", [False, True])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_target_and_finishes_the_file(sonde, shares, number, ignores):
    script = ("trap '' INT; " if ignores else "") + f"exec {shares} 60"
    with sonde.start("record", "--", "sh", "-c", script) as recorder:
        wait_until(lambda: samples_so_far(sonde) > 0)
        recorder.send_signal(number)
        assert recorder.wait(30) == 128 + (signal.SIGTERM if ignores else number)
    assert "cut short" not in sonde("report").stdout
    assert weight(sonde.stacks(), "heavy")


def test_ctrl_c_on_a_terminal_reaches_the_target_once(sonde, shares):
    script = f"trap 'echo tidied; exit 3' INT; {shares} 60"
    pid, terminal = pty.fork()
    if pid == 0:
        os.chdir(sonde.folder)
        os.execv(SONDE, [SONDE, "record", "--", "sh", "-c", script])
    wait_until(lambda: samples_so_far(sonde) > 0)
    os.write(terminal, b"\x03")
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == 3
    assert os.read(terminal, 4096).count(b"tidied") == 1
    os.close(terminal)


def test_all_but_the_last_second_outlasts_sigkill(sonde, shares):
    with sonde.start(
        "record", "--", "sh", "-c", f"echo $$; exec {shares} 60", stdout=subprocess.PIPE
    ) as recorder:
        target = int(recorder.stdout.readline())

        def cpu_seconds():
            with open(f"/proc/{target}/schedstat") as file:
                return int(file.read().split()[0]) / 1e9

        wait_until(lambda: cpu_seconds() > 1.5)
        recorder.kill()
        used = cpu_seconds()
        wait_until(lambda: cpu_seconds() > used + 0.05)  # it runs on
        os.kill(target, signal.SIGKILL)
    assert "cut short" in sonde("report").stdout
    assert weight(sonde.stacks(metric="cpu"), "work") / 1e9 > used - 1


def test_lost_samples_are_counted(sonde, shares):
    script = f"kill -STOP $PPID; {shares} 0.5; kill -CONT $PPID; {shares} 0.2"
    result = sonde("record", "--per-thread", "--", "sh", "-c", script)
    assert 0.3 < sonde.report()["quality"]["lost"] < 0.7
    assert "lost" in result.stderr


@needs_whole_cpus
def test_other_programs_samples_do_not_count_as_lost(sonde, shares):
    script = f"sleep 0.5; kill -STOP $PPID; sleep 0.5; kill -CONT $PPID; {shares} 0.1"
    with subprocess.Popen([shares, "60"]) as bystander:
        try:
            sonde("record", "--", "sh", "-c", script)
        finally:
            bystander.kill()
    assert sonde.report()["quality"]["lost"] < 0.3


@pytest.mark.parametrize("mode", [[], ["--blocked"]])
def test_samples_lost_at_the_very_end_are_counted(sonde, shares, mode):
    script = f"echo $$; kill -STOP $PPID; exec {shares} 0.5"
    arguments = ["record", "--per-thread", *mode, "--", "sh", "-c", script]
    with sonde.start(*arguments, stdout=subprocess.PIPE) as recorder:
        state = Path(f"/proc/{int(recorder.stdout.readline())}/stat")
        wait_until(lambda: state.read_text().split()[2] == "Z")
        recorder.send_signal(signal.SIGCONT)
    report = sonde.report()
    assert report["totals"]["samples"] / (1 - report["quality"]["lost"]) == pytest.approx(
        500, rel=0.15
    )
    assert report["totals"]["cpu"] == pytest.approx(0.5e9, rel=0.15)


def test_the_program_chooses_its_phase(sonde, compiled):
    program = compiled("phases.c", "-O2", "-I", ROOT / "include")
    sonde("record", "--paused", "--", program)
    stacks = sonde.stacks(metric="cpu")
    assert weight(stacks, "during") / 1e9 == pytest.approx(0.2, rel=0.15)
    assert weight(stacks, "before") == weight(stacks, "after") == 0
    assert {stack[0] for stack in stacks} <= {"phases", "[all_threads]"}


def test_signals_choose_the_phase(sonde, shares, tmp_path):
    for name in "before", "during", "after":
        (tmp_path / name).symlink_to(shares)
    script = (
        "./before 0.1; kill -USR2 $PPID; ./during 0.2; kill -USR1 $PPID; sleep 0.3; ./after 0.1"
    )
    sonde("record", "--paused", "--", "sh", "-c", script)
    assert {"before", "during", "after"} & {stack[0] for stack in sonde.stacks()} == {"during"}


def test_delay_and_duration_leave_the_command_to_its_end(sonde):
    start = time.monotonic()
    result = sonde(
        "record",
        "--blocked",
        "--delay",
        "200ms",
        "--duration",
        0.4,
        "--",
        "sh",
        "-c",
        "sleep 1.2; exit 4",
        status=4,
    )
    assert time.monotonic() - start > 1.2
    assert "goes on without being recorded" in result.stderr
    asleep = sum(n for stack, n in sonde.stacks(metric="time").items() if stack[0] == "sleep")
    assert asleep / 1e9 == pytest.approx(0.4, abs=0.1)


def test_events(sonde):
    touch = "x = bytearray(4000 * 4096); x[::4096] = bytes(4000)"
    no_huge_pages = "import ctypes; ctypes.CDLL(None).prctl(41, 1, 0, 0, 0); "

    def faults(program):
        sonde(
            "record",
            "-e",
            "page-faults:u",
            "-c",
            10,
            "--",
            "/usr/bin/python3",
            "-c",
            no_huge_pages + program,
        )
        assert sonde.report()["quality"]["lost"] < 0.5
        return sonde.report()["totals"]["page-faults:u"] / (1 - sonde.report()["quality"]["lost"])

    assert faults(touch) - faults("pass") == pytest.approx(4000, rel=0.1)


@needs_whole_cpus
def test_every_hit_of_a_tracepoint_beside_the_clock(sonde):
    event = "sched:sched_process_fork"
    sonde(
        "record",
        "-e",
        f"cpu-clock,{event}",
        "--",
        "sh",
        "-c",
        "for i in 1 2 3 4 5 6 7; do /bin/true; done; :",
    )
    stacks = sonde.stacks(metric=event)
    assert sum(stacks.values()) == 7 and whole_share(stacks) == 1


def test_run_shows_one_screen_and_writes_the_views(sonde, shares, tmp_path):
    result = sonde("run", "-o", "job.sonde", "--", shares, 0.3)
    lines = result.stderr.splitlines()
    assert result.stdout == "" and len(lines) <= 24
    assert "truncated" in result.stderr and result.stderr.index("heavy") < result.stderr.index(
        "light"
    )
    assert "calls_heavy" in "".join(ET.parse(tmp_path / "job.svg").getroot().itertext())
    assert (tmp_path / "job.html").read_text().lower().startswith("<!doctype html>")


def test_run_without_a_sample_keeps_the_exit_status(sonde, shares, tmp_path):
    sonde("run", "--", shares, 0.05)
    assert "no samples" in sonde("run", "--paused", "--", "true").stderr
    assert {path.suffix for path in tmp_path.glob("profile.*")} == {".sonde", ".html"}


def test_run_with_closed_streams_writes_the_views(sonde, shares, tmp_path):
    sonde("run", "--", shares, 0.05, prefix=["sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh"])
    assert {path.suffix for path in tmp_path.iterdir()} == {".sonde", ".svg", ".html"}
