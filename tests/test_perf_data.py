"""Files of the real perf, checked against what perf itself makes of them."""

import gzip
import os
import re
import shutil
import subprocess
from collections import Counter

import pytest

from support import PROGRAMS, contains, share

FLAGS = "-O2", "-g", "-D_GNU_SOURCE", "-fno-omit-frame-pointer"
DWARF = "--call-graph", "dwarf"


class Perf:
    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *arguments, prefix=(), check=True):
        words = [*prefix, "perf", *map(str, arguments)]
        return subprocess.run(words, cwd=self.folder, capture_output=True, check=check)

    def record(self, *options, program, arguments=(10,), prefix=()):
        events = () if "-e" in options else ("-e", "cpu-clock")
        words = "record", *events, "-o", "perf.data", *options, "--", program, *arguments
        result = self(*words, prefix=prefix, check=False)
        if result.returncode:
            pytest.skip(f"perf cannot record this here: {result.stderr.decode()[:200]}")
        return result.stdout

    def chains(self):
        """{(thread, outermost, ..., innermost): samples}, as far as the program's own code goes."""
        text = self("script", "--no-inline", "-F", "comm,ip,sym").stdout.decode()
        samples = (sample.splitlines() for sample in text.strip("\n").split("\n\n"))
        stacks = ((lines[0].strip(), *[n.split()[-1] for n in lines[:0:-1]]) for lines in samples)
        return own_calls(Counter(stacks))

    def periods(self):
        periods = Counter()
        for line in self("script", "-G", "-F", "period,event").stdout.decode().splitlines():
            period, event = line.split()
            periods[event.removesuffix(":")] += int(period)
        return periods


def own_calls(stacks):
    calls = Counter()
    for (thread, *frames), count in stacks.items():
        own = [f for f in frames if f in {"main", "descend", "work", "leaf", "assist"}]
        # perf has a thread's name at each moment, and sonde its last.
        calls[(thread if own[-1:] == ["leaf"] else "", *own)] += count
    return calls


@pytest.fixture
def perf(tmp_path, monkeypatch):
    if not shutil.which("perf"):
        pytest.skip("perf is not installed")
    monkeypatch.setenv("HOME", str(tmp_path))
    return Perf(tmp_path)


@pytest.fixture
def program(compiled):
    return compiled("annotated.c", *FLAGS)


@pytest.mark.parametrize("options", [("-g",), DWARF, ("-z", *DWARF), ("-g", "--buildid-mmap")])
def test_call_chains_equal_perfs(sonde, perf, program, options):
    perf.record(*options, program=program)
    stacks = sonde.stacks("perf.data")
    ours, theirs = own_calls(stacks), perf.chains()
    assert ours.total() == theirs.total()
    # perf's unwinder may find none of the program's frames where sonde's does.
    assert set(theirs - ours) <= ({("",)} if "dwarf" in options else set())
    assert share(stacks, "main", *["descend"] * 4, "work", "churn") == pytest.approx(0.6, abs=0.15)
    assert sonde.report("perf.data")["quality"]["truncated"] < 0.1


def test_without_a_call_graph_symbols_equal_perf_reports(sonde, perf, program):
    perf.record(program=program)
    rows = perf("report", "--stdio", "-n", "--sort", "sym").stdout.decode()
    theirs = {name: int(n) for n, name in re.findall(r"(\d+) +\[\.\] (work|leaf)\b", rows)}
    report = sonde.report("perf.data")
    ours = {row["name"]: row["total"]["samples"] for row in report["functions"]}
    assert theirs == {name: ours[name] for name in ("work", "leaf")}
    assert report["quality"]["truncated"] == 0


@pytest.mark.parametrize("options", [DWARF, ("-z", *DWARF)])
def test_a_pipe_reads_from_a_file_from_standard_input_and_gzipped(sonde, perf, program, options):
    data = perf.record(*options, "-o", "-", program=program)
    (perf.folder / "perf.data").write_bytes(data)
    (perf.folder / "packed").write_bytes(gzip.compress(data, 1))
    stacks = sonde.stacks("perf.data")
    assert share(stacks, "descend", "work") > 0.6
    assert stacks.total() == len(perf("script", "-G", "-F", "tid").stdout.splitlines())
    assert sonde.stacks("packed") == stacks
    piped = sonde("collapse", input=data, text=False).stdout.decode()
    assert piped == sonde("collapse", "perf.data").stdout


@pytest.mark.parametrize("events", ["cpu-clock,page-faults/period=1/", "{cpu-clock,page-faults}:S"])
def test_each_event_is_a_metric_with_perfs_total(sonde, perf, program, events):
    perf.record("-g", "-e", events, program=program)
    totals, periods = sonde.report("perf.data")["totals"], perf.periods()
    assert len(periods) == 2
    assert {event: totals[event] for event in periods} == periods


@pytest.mark.parametrize("output", ["perf.data", "-"])
def test_tracepoints_count_their_hits(sonde, perf, output):
    mounted = "unshare", "-m", "sh", "-c", 'mount -t tracefs - /sys/kernel/tracing; "$@"', "sh"
    options = "-g", "-e", "sched:sched_process_exec", "-o", output
    script = "/bin/true; /bin/true; exec /bin/true"
    data = perf.record(*options, program="sh", arguments=("-c", script), prefix=mounted)
    if data:
        (perf.folder / "perf.data").write_bytes(data)
    threads = Counter(stack[0] for stack in sonde.stacks("perf.data").elements())
    assert threads == {"sh": 1, "true": 3}


def test_a_system_wide_recording_names_a_process_that_was_running(sonde, perf, program):
    with subprocess.Popen([program, "100000"]) as target:
        try:
            perf.record("-ag", "-N", "-B", "-F", 999, program="sleep", arguments=(0.5,))
        finally:
            target.kill()
    stacks = sonde.stacks("--process", target.pid, "perf.data")
    assert share(stacks, "churn") > 0.9
    lines = perf("script", "-G", "-F", "pid", "--pid", target.pid).stdout.splitlines()
    assert stacks.total() == len(lines)


def test_kernel_frames_have_perfs_names(sonde, perf):
    copying = "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=30"
    perf.record(program="dd", arguments=copying)
    rows = re.findall(r"(\d+) +\[k\] (\w+)", perf("report", "-n", "--sort", "sym").stdout.decode())
    if not rows or rows[0][1].startswith("0x"):
        pytest.skip("this user gets no kernel samples")
    hottest = sonde.report("perf.data")["functions"][0]
    assert (str(hottest["self"]["samples"]), hottest["name"]) == rows[0]


@pytest.mark.parametrize(
    ("options", "depth", "flags", "cause"),
    [
        (("-g",), 300, (), "deeper than the kernel follows"),
        (("--call-graph", "dwarf,1024"), 300, (), "deeper than what perf copied"),
        (("-g",), 3, ("-fomit-frame-pointer",), "keeps no frame pointer"),
    ],
)
def test_stacks_that_fall_short_are_marked(sonde, perf, compiled, options, depth, flags, cause):
    perf.record(*options, program=compiled("annotated.c", *FLAGS, *flags), arguments=(10, depth))
    stacks = sonde.stacks("--focus", "^work$", "perf.data")
    assert all(stack[1] == "[truncated]" for stack in stacks)
    assert cause in sonde("report", "perf.data").stdout


def rebuild(program):
    """Other code at the same addresses."""
    names = "-Dwork=wrong", "-Dleaf=false_leaf"
    subprocess.run(["gcc", PROGRAMS / "annotated.c", *FLAGS, *names, "-o", program], check=True)


@pytest.mark.parametrize("options", [(), ("-B",)], ids=["build IDs", "inodes"])
@pytest.mark.parametrize("in_place", [False, True])
def test_a_changed_binary_gives_no_names(sonde, perf, program, options, in_place):
    (perf.folder / "kept").mkdir()
    copy, kept = (shutil.copy(program, perf.folder / folder) for folder in (".", "kept"))
    perf.record("-N", *options, *DWARF, program=copy)
    named = sonde.stacks("perf.data")
    assert share(named, "work") > 0.6
    rebuild(perf.folder / "new" if in_place else copy)
    if in_place:
        shutil.copyfile(perf.folder / "new", copy)
    os.utime(perf.folder / "perf.data")
    result = sonde("collapse", "perf.data")
    assert not re.search("wrong|leaf|churn", result.stdout)
    assert "annotated is gone or not shown to be what ran" in result.stderr
    assert sonde.stacks("--binary", kept, "perf.data") == named
    if not options:
        assert sonde.stacks("--symbols", "kept", "perf.data") == named
        assert "wrong" not in sonde("collapse", "--binary", copy, "perf.data").stdout


def test_perfs_own_copy_stands_in_for_a_deleted_binary(sonde, perf, program):
    copy = shutil.copy(program, perf.folder)
    perf.record(*DWARF, program=copy)
    named = sonde.stacks("perf.data")
    os.remove(copy)
    assert sonde.stacks("perf.data") == named
    assert "imul" in sonde("report", "--asm", "work", "perf.data").stdout


@pytest.mark.parametrize("options", [DWARF, ("-z", "-m", 16, *DWARF)])
def test_a_file_that_is_cut_short_gives_its_start(sonde, perf, program, options):
    perf.record(*options, program=program, arguments=(30,))
    whole, path = sonde.stacks("perf.data").total(), perf.folder / "perf.data"
    data = path.read_bytes()
    path.write_bytes(data[: len(data) * 2 // 3])
    stacks = sonde.stacks("perf.data")
    assert 0 < stacks.total() < whole
    assert any(contains(stack, "descend", "work") for stack in stacks)
    assert "cut short" in sonde("report", "perf.data").stdout
