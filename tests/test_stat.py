"""`sonde stat` and `sonde list` on the real kernel."""

import csv
import json
import os
import re
import shutil
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from support import SONDE

GETPPID = "syscalls:sys_enter_getppid"
PARANOID = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
IS_ROOT = os.geteuid() == 0
UNPRIVILEGED = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if IS_ROOT else []
needs_paranoid_2 = pytest.mark.skipif(PARANOID != 2, reason="perf_event_paranoid is not 2")


def needs(event):
    trial = subprocess.run(
        [SONDE, "stat", "-x,", "-e", event, "true"], capture_output=True, check=False
    )
    return pytest.mark.skipif(
        b",counted" not in trial.stderr or not IS_ROOT, reason=f"it needs root and {event}"
    )


needs_kernel, needs_tracepoints = needs("cpu-migrations"), needs(GETPPID)


@pytest.fixture
def known(compiled):
    return compiled("known_counts.c", "-O1", "-pthread", "-no-pie")


def lines_of(text):
    return [json.loads(line) for line in text.splitlines() if line.startswith("{")]


def counts(sonde, *arguments, **options):
    lines = lines_of(sonde("stat", "--json", *arguments, **options).stderr)
    return {line["event"]: line["counter-value"] for line in lines}


@contextmanager
def waiting(known, rounds, threads):
    with subprocess.Popen(
        [known, str(rounds), str(threads)], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        yield process


def count_attached(sonde, target, *arguments):
    """Lets the target work once the first interval shows that sonde is counting."""
    with sonde.start("stat", "-jI10", *arguments, stderr=subprocess.PIPE, text=True) as stat:
        first = stat.stderr.readline()
        target.stdin.close()
        total = sum(line["counter-value"] for line in lines_of(first + stat.stderr.read()))
    assert stat.returncode == 0
    return total


@needs_kernel
def test_the_table_has_perfs_layout(sonde):
    result = sonde("stat", "-B", "--", "sh", "-c", "echo hello; exit 3", status=3)
    assert result.stdout == "hello\n"
    lines = result.stderr.splitlines()
    assert lines[1] == " Performance counter stats for 'sh -c echo hello; exit 3':"
    assert re.fullmatch(r"[ \d]{15}\.\d\d msec task-clock {23}# +\d\.\d{3} CPUs utilized", lines[3])
    names = [line[24:].split()[0] for line in lines[4:8]]
    assert names == ["context-switches", "cpu-migrations", "page-faults", "cycles"]
    assert re.search(r"seconds time elapsed\n\n.* seconds user\n.* seconds sys\n", result.stderr)


@needs_tracepoints
def test_counts_are_exact_across_threads_and_children(sonde, known):
    script = f"{known} 3000 4 </dev/null; {known} 500"
    found = counts(sonde, "-e", f"{{{GETPPID},faults}}", "sh", "-c", script)
    shell = counts(sonde, "-e", GETPPID, "sh", "-c", ":")[GETPPID]
    assert found[GETPPID] == 12500 + shell
    assert 12500 < found["faults"] < 13000
    assert f" 1,234      {GETPPID}" in sonde("stat", "-Be", GETPPID, known, 1234).stderr


@needs_tracepoints
@pytest.mark.skipif(not shutil.which("perf"), reason="perf is not installed")
def test_counts_agree_with_perf(sonde, known):
    events = f"raw_syscalls:sys_enter,{GETPPID},sched:sched_process_exec,faults:u,faults:k"
    # perf mounts tracefs, so it gets a namespace of its own.
    perf = ["unshare", "-m", "perf", "stat", "-x,", "-e", events, known, "2000"]
    theirs = subprocess.run(perf, capture_output=True, text=True, check=True).stderr
    ours = sonde("stat", "-x,", "-e", events, known, 2000).stderr
    assert len(ours.splitlines()) == 5
    for mine, peer in zip(
        csv.reader(ours.splitlines()), csv.reader(theirs.splitlines()), strict=True
    ):
        assert (mine[1], mine[2], mine[4]) == (peer[1], peer[2], peer[4])
        assert abs(int(mine[0]) - int(peer[0])) <= (8 if "faults" in mine[2] else 0)


@needs("mem:0x1000")
def test_a_breakpoint_counts_writes(sonde, known):
    symbols = subprocess.check_output(["nm", known], text=True)
    event = "mem:0x" + re.search(r"(\w+) B watched", symbols)[1] + ":w:u"
    assert counts(sonde, "-e", event, known, 777) == {event: 777}
    assert "aligned" in sonde("stat", "-e", "mem:0x1001/4", "true", status=125).stderr
    many = ",".join(["mem:0x1000"] * 20)
    assert "breakpoint" in sonde("stat", "-e", many, "true", status=125).stderr


@needs_tracepoints
def test_repeats_give_the_mean_and_its_error(sonde, known):
    script = f"echo >>runs; exec {known} $(($(wc -l <runs) * 1000))"
    shell = counts(sonde, "-e", GETPPID, "sh", "-c", ":")[GETPPID]
    (line,) = lines_of(sonde("stat", "-jr3", "-e", GETPPID, "sh", "-c", script).stderr)
    assert line["counter-value"] == 2000 + shell
    assert line["variance"] == pytest.approx(100 * 1000 / 3**0.5 / (2000 + shell))
    text = sonde("stat", "-r2", "true").stderr
    assert "(2 runs)" in text
    assert re.search(r"\+- [\d.]+ seconds time elapsed  \( \+-", text)


@needs_kernel
def test_repeats_stop_at_a_failure(sonde):
    script = "echo >>runs; test $(wc -l <runs) -lt 3"
    result = sonde("stat", "-r5", "sh", "-c", script, status=1)
    assert "(2 runs)" in result.stderr
    assert "run 3 of 5" in result.stderr


@needs_tracepoints
def test_intervals_add_up_and_an_idle_one_is_zero(sonde, known):
    script = f"{known} 700; sleep 0.3; {known} 300"
    shell = counts(sonde, "-e", GETPPID, "sh", "-c", ":")[GETPPID]
    lines = lines_of(sonde("stat", "-jI20", "-e", GETPPID, "sh", "-c", script).stderr)
    assert sum(line["counter-value"] for line in lines) == 1000 + shell
    assert {line["status"] for line in lines} == {"counted"}
    assert any(line["event-runtime"] == 0 for line in lines)


@needs_tracepoints
def test_attaching_counts_every_thread_or_one(sonde, known):
    with waiting(known, 50, 200) as target:
        assert count_attached(sonde, target, "-e", GETPPID, "-p", target.pid) == 10000
    with waiting(known, 50, 3) as target:
        thread = next(
            t.name for t in Path(f"/proc/{target.pid}/task").iterdir() if int(t.name) != target.pid
        )
        assert count_attached(sonde, target, "-e", GETPPID, "-t", thread) == 50


@needs_kernel
def test_ctrl_c_ends_an_attach_and_spares_the_process(sonde, known):
    with waiting(known, 1, 1) as target:
        with sonde.start("stat", "-I10", "-p", target.pid, stderr=subprocess.PIPE) as stat:
            stat.stderr.readline()
            stat.send_signal(signal.SIGINT)
            assert b"task-clock" in stat.stderr.read()
        assert stat.returncode == 0
        assert target.poll() is None


@needs_tracepoints
def test_cpus_are_counted_together_or_apart(sonde, known):
    cpu = max(os.sched_getaffinity(0))
    work = ["taskset", "-c", cpu, known, 5000]
    assert counts(sonde, "-ae", GETPPID, *work)[GETPPID] >= 5000
    lines = lines_of(sonde("stat", "-jaA", "-e", GETPPID, *work).stderr)
    assert len(lines) == os.cpu_count()
    assert next(line for line in lines if line["cpu"] == cpu)["counter-value"] >= 5000
    clock = lines_of(sonde("stat", "-j", "-C", cpu, "sleep", 0.3).stderr)[0]
    assert clock["event"] == "cpu-clock"
    assert clock["metric-value"] == pytest.approx(1, abs=0.3)


@needs_tracepoints
def test_a_cgroup_is_counted(sonde, known):
    cgroups = Path("/proc/self/cgroup").read_text()
    own = re.search(r"perf_event.*:(.*)", cgroups) or re.search(r"^0::(.*)", cgroups, re.MULTILINE)
    if not own:
        pytest.skip("there is no cgroup for perf events")
    assert counts(sonde, "-G", own[1], "-e", GETPPID, known, 5000)[GETPPID] >= 5000


def test_a_report_that_cannot_be_written_spares_the_command(sonde):
    script = "sleep 0.1; touch finished"
    result = sonde("stat", "-I10", "-o", "/dev/full", "sh", "-c", script, status=125)
    assert "No space left" in result.stderr
    assert (sonde.folder / "finished").exists()


def test_a_duration_ends_the_command(sonde):
    found = counts(sonde, "--duration", "50ms", "-e", "duration_time", "sleep", 1000)
    assert found["duration_time"] >= 5e7


@needs_paranoid_2
def test_an_ordinary_user_gets_no_false_zeros(sonde, known):
    script = f"{known} 2000; sleep 0.01"
    result = sonde("stat", "--json", "sh", "-c", script, prefix=UNPRIVILEGED)
    lines = {line["event"]: line for line in lines_of(result.stderr)}
    assert lines["page-faults:u"]["counter-value"] > 2000
    assert lines["task-clock"]["counter-value"] > 0
    assert lines["context-switches"]["counter-value"] >= 2
    assert lines["cpu-migrations"]["status"] == "not permitted"
    assert "perf_event_paranoid" in result.stderr
    for arguments in (["-a"], ["-e", "faults:k"]):
        refusal = sonde("stat", *arguments, "touch", "ran", prefix=UNPRIVILEGED, status=125)
        assert "perf_event_paranoid" in refusal.stderr
    assert not (sonde.folder / "ran").exists()


def test_without_perf_events_the_kernels_accounts_remain(sonde, known, compiled):
    denied = [compiled("deny_perf.c")]
    result = sonde("stat", "--json", known, 2000, prefix=denied)
    lines = {line["event"]: line for line in lines_of(result.stderr)}
    assert 2000 < lines["page-faults"]["counter-value"] < 2500
    assert lines["task-clock"]["counter-value"] > 0
    assert lines["cycles"]["status"] == "not permitted"
    assert "getrusage" in result.stderr
    assert "seccomp" in result.stderr


@needs_kernel
def test_a_setuid_program_gets_no_false_counts(sonde, compiled, tmp_path):
    if os.statvfs(tmp_path).f_flag & os.ST_NOSUID:
        pytest.skip("the temporary folder ignores setuid")
    program = Path(shutil.copy(compiled("shares.c", "-O1"), tmp_path))
    shutil.chown(program, 65534)
    program.chmod(0o4755)
    result = sonde("stat", "--json", program, 0.2)
    lines = {line["event"]: line for line in lines_of(result.stderr)}
    assert lines["task-clock"]["counter-value"] == pytest.approx(200, rel=0.1)
    assert lines["cpu-migrations"]["status"] == "not permitted"
    assert "setuid" in result.stderr


def test_times_are_events_too(sonde):
    found = counts(sonde, "-e", "duration_time,user_time,system_time", "sleep", 0.05)
    assert found["duration_time"] >= 5e7 > found["user_time"] + found["system_time"] > 0


@needs_kernel
def test_names_stay_text_and_a_file_takes_the_output(sonde):
    event = "faults/name='a,\"b\x1b'/"
    assert sonde("stat", "-x,", "-o", "out", "-e", event, "true").stderr == ""
    sonde("stat", "-x,", "-o", "out", "--append", "-e", "cs", "true")
    rows = list(csv.reader((sonde.folder / "out").read_text().splitlines()))
    assert [row[2] for row in rows] == ['a,"b\\x1b', "cs"]
    assert "\x1b" not in sonde("stat", "-e", event, "true", "\x1b[2J").stderr
    sonde("stat", "-o", "out", "./missing", status=127)
    assert "cs" in (sonde.folder / "out").read_text()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "command"),
        (["-e", "page-fualts", "true"], "did you mean page-faults"),
        (["-r0", "true"], "at least 1"),
        (["-r2", "-I100", "true"], "-r and -I"),
        (["-r2", "-a"], "needs a command"),
        (["-I0", "true"], "at least 1"),
        (["-x,", "--json", "true"], "-x and --json"),
        (["-x", "", "true"], "separator"),
        (["-A", "true"], "-a or -C"),
        (["-p", "4194303"], "4194303"),
        (["-o", "no/folder", "true"], "no/folder"),
    ],
)
def test_a_mistake_is_named(sonde, arguments, words):
    assert words in sonde("stat", *arguments, status=125).stderr


@needs_kernel
def test_too_few_descriptors_are_named(sonde, known):
    with waiting(known, 1, 50) as target:
        result = sonde("stat", "-p", target.pid, prefix=["prlimit", "--nofile=64"], status=125)
    assert "ulimit" in result.stderr


@needs_tracepoints
def test_what_list_shows_can_be_counted(sonde):
    names = [entry["name"] for entry in json.loads(sonde("list", "--json", "sw").stdout)]
    assert {"task-clock", "page-faults"} < set(names)
    assert None not in counts(sonde, "-e", ",".join(names), "true").values()
    assert sonde("list", "enter_getpp").stdout == f"Tracepoints:\n  {GETPPID}\n"
    assert "no event matches" in sonde("list", "zzzz", status=1).stderr
