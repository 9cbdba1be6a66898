"""`sonde collapse` on the text of `perf script`."""

import json
import random
import shutil
import subprocess
from collections import Counter

import pytest

from support import CORPUS

EXPECTED = sorted((CORPUS / "perf-script").glob("*.folded"))


def sample(*frames, heading="app 7 1.000001: 1 cycles:"):
    """Frames are innermost first; one that is only a name lies in /bin/app."""
    lines = (
        frame if frame.endswith(")") and " (" in frame else f"{frame} (/bin/app)"
        for frame in frames
    )
    return heading + " \n" + "".join(f"\t    4005d0 {line}\n" for line in lines) + "\n"


@pytest.fixture
def collapse(sonde):
    return lambda text, *flags: sonde("collapse", *flags, input=text).stdout


@pytest.mark.parametrize("expected", EXPECTED or [None], ids=lambda path: path and path.stem)
def test_output_is_that_of_the_perl_script(sonde, expected):
    if not expected:
        pytest.skip("the corpus is not here; set SONDE_CORPUS")
    name, *flags, _ = expected.name.split(".")
    result = sonde(
        "collapse", *(f"--{flag}" for flag in flags), expected.with_name(f"{name}.txt"), text=False
    )
    assert result.stdout == expected.read_bytes()
    assert b"not understood" not in result.stderr


ONE_LINE = (
    "  app 7 1.5: 3 cycles:  4005d0 f+0x10 (/bin/app)\n   dd 8 1.6: 4 cycles:  123456 g (/bin/dd)\n"
)
HYBRID = sample("f", heading="app 7 1.1: 2 cpu_atom/cycles/:") + sample(
    "f", heading="app 7 1.2: 3 cpu_core/cycles/:"
)
BUGS_OF_THE_SCRIPT = {
    "drops a frame in an anonymous namespace": (
        sample("(anonymous namespace)::f(int)", "main"),
        "app;main;(anonymous namespace)::f 1\n",
    ),
    "loses the last sample": (sample("f") + sample("g").rstrip(), "app;f 1\napp;g 1\n"),
    "prints nothing without call chains": (ONE_LINE, "app;f 3\ndd;g 4\n"),
    "keeps one half of a hybrid CPU": (HYBRID, "app;f 5\n"),
    "garbles a deleted module": (sample("f+0x1a (/bin/app (deleted))"), "app;f 1\n"),
    "merges operators": (
        sample("T::operator()(int)") + sample("T::operator->()"),
        "app;T::operator() 1\napp;T::operator-> 1\n",
    ),
    "cuts a name inside its template": (sample("f<(E)0>::g(int)"), "app;f<(E)0>::g 1\n"),
    "merges a lambda with its function": (
        sample("f(int)::{lambda()#1}::operator()() const"),
        "app;f::{lambda#1}::operator() 1\n",
    ),
    "takes a thread's number for its ID": (
        sample("f", heading="Worker 3 77 1.1: 1 cycles:")
        + sample("f", heading="Worker 4 78 cycles:"),
        "Worker_3;f 1\nWorker_4;f 1\n",
    ),
    "garbles a one-letter thread": (sample("f", heading="a    77 1.1: 1 cycles:"), "a;f 1\n"),
    "splits a thread at a semicolon": (sample("f", heading="a;b 7 1.1: 1 cycles:"), "a:b;f 1\n"),
    "prints nothing for CRLF": (sample("f", "main").replace("\n", "\r\n"), "app;main;f 1\n"),
    "adds tracepoints to cycles": (
        sample("f") + sample("g", heading="app 7 1.2: sched:sched_switch: prev_pid=7"),
        "app;f 1\n",
    ),
}


@pytest.mark.parametrize("bug", BUGS_OF_THE_SCRIPT)
def test_right_where_the_script(collapse, bug):
    text, expected = BUGS_OF_THE_SCRIPT[bug]
    assert collapse(text) == expected


@pytest.mark.parametrize(
    ("frame", "flags", "expected"),
    [
        ("[unknown] (/lib/libc.so.6)", [], "[libc.so.6]"),
        ("[unknown] ([vdso])", ["--kernel"], "[[vdso]]_[k]"),
        ("[unknown] ([unknown])", ["--all"], "[unknown]"),
        ("[unknown] (/lib/libc.so.6)", ["--addrs"], "[libc.so.6 <4005d0>]"),
        ("f (/lib/modules/6.1/xfs.ko)", ["--kernel"], "f"),
        ("f (inlined)", ["--all"], "f"),
        ("f+0x8 (/opt/my app (x86)/bin)", [], "f"),
        ("a->b->c (/tmp/perf-7.map)", [], "a;b_[i];c_[i]"),
        ("a->b (/tmp/perf-7.map)", ["-jit"], "a_[j];b_[i]"),
        ("net/http.(*Client).Do", [], "net/http.(*Client).Do"),
        ("f(int) [clone .cold]", [], "f"),
        ('say "it\'s";', [], "say its:"),
        ("\x1b[2J\udcff", [], r"\x1b[2J\xff"),
    ],
)
def test_names(collapse, frame, flags, expected):
    assert collapse(sample(frame), *flags) == f"app;{expected} 1\n"


@pytest.mark.parametrize(
    ("heading", "expected"),
    [
        ("app 7/8 [003] 1.5: 250 cycles:u:", "app-7/8;f 250"),
        ("app 8 [003] K 1.123456789: cycles:", "app-?/8;f 1"),
        ("app 8 1.5: 0 cycles:", "app-?/8;f 1"),
        ("app     8        250 cycles:", "app-?/8;f 250"),
        ("app 7/8 250 cycles:", "app-7/8;f 250"),
        ("app 8 1.5:", "app-?/8;f 1"),
        ("app 8", "app-?/8;f 1"),
        (":-1 -1/-1 [000] 1.5: cycles:", ":-1--1/-1;f 1"),
        ("#1 8 1.5: cycles:", r"\x231-?/8;f 1"),
        ("pool: io 8 1.5: cycles:", "pool:_io-?/8;f 1"),
        ("app 8 1.5: 9 sched:sched_stat_runtime: comm=app runtime=9 [ns]", "app-?/8;f 1"),
    ],
)
def test_headings(collapse, heading, expected):
    assert collapse(sample("f", heading=heading), "--tid") == expected + "\n"


def test_a_sample_without_frames_is_its_thread(collapse):
    assert collapse(sample() + sample("f")) == "app 1\napp;f 1\n"


def test_the_first_event_is_shown_unless_another_is_chosen(sonde, collapse):
    text = sample("f", heading="app 7 1.1: 2 cycles:u:") + sample(
        "g", heading="app 7 1.2: 5 faults:"
    )
    first = sonde("collapse", input=text)
    assert first.stdout == "app;f 2\n"
    assert "showing only cycles:u" in first.stderr and "faults" in first.stderr
    assert collapse(text, "--metric", "samples") == "app;f 1\n"
    assert collapse(text, "--event-filter=faults") == "app;g 5\n"
    assert "cycles:u" in sonde("collapse", "--event", "cycles", input=text, status=1).stderr


def test_source_lines(collapse):
    text = (
        "app 7 1.1: cycles:\n\t10 f (/bin/app)\n  src/a.c:12\n\t20 g (/lib/c.so)\n  c.so[20]\n"
        "\t30 h ([kernel.kallsyms])\n  [kernel.kallsyms][30]\n"
    )
    assert collapse(text) == "app;h;g;f 1\n"
    assert collapse(text, "--srcline") == "app;h;g:c.so;f:src/a.c:12 1\n"


def test_frames_of_a_damaged_heading_join_no_other_sample(sonde):
    result = sonde(
        "collapse", input=sample("f") + sample("g", heading="what is this") + sample("h")
    )
    assert result.stdout == "app;f 1\napp;h 1\n"
    assert "2 lines were not understood" in result.stderr and "'what is this'" in result.stderr


def test_lost_samples_are_counted(sonde):
    report = sonde(
        "report", "--json", "-", input=sample("f") + "app 7 [0] 1.2: PERF_RECORD_LOST lost 3\n"
    )
    assert json.loads(report.stdout)["quality"]["lost"] == 0.75


def test_random_samples_are_summed_and_sorted(collapse):
    chance = random.Random(4)
    names = ["a", "a.b", "a b", "ab", "a<b>", "b"]
    text, expected = [], Counter()
    for _ in range(20000):  # several times what is read at once
        frames = chance.choices(names, k=chance.choice([1, 2, 3, 4, 40]))
        thread, period = chance.choice(names).replace(" ", "_"), chance.randrange(1, 1000)
        text.append(sample(*reversed(frames), heading=f"{thread} 7 1.5: {period} cycles:"))
        expected[";".join([thread, *frames])] += period
    assert collapse("".join(text)) == "".join(f"{s} {expected[s]}\n" for s in sorted(expected))


@pytest.fixture(scope="module")
def perf_script(compiled, tmp_path_factory):
    """Gives perf's text for one recording of a program whose hot loop is inlined."""
    if not shutil.which("perf"):
        pytest.skip("perf is not installed")
    program = compiled("inlined_loop.c", "-O1", "-g", "-fno-omit-frame-pointer")
    data = tmp_path_factory.mktemp("perf") / "perf.data"
    record = ["perf", "record", "-N", "-g", "-e", "cpu-clock:u", "-o", data, program]
    if subprocess.run(record, capture_output=True, check=False).returncode:
        pytest.skip("perf may not record here")
    return lambda *flags: subprocess.check_output(["perf", "script", "-i", data, *flags], text=True)


@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["-G"],
        ["--ns", "-F+pid,+misc"],
        ["--show-task-events", "--header"],
        ["-F-time"],
        ["-G", "-F-dso"],
        ["-Fcomm,tid,ip,sym"],
        ["-G", "-F-event,-period"],
    ],
)
def test_real_text_gives_perfs_own_count(sonde, perf_script, flags):
    leaves = Counter(perf_script("-G", "-F", "ip,sym").split()[1::2])
    result = sonde("collapse", "--metric", "samples", input=perf_script(*flags))
    lines = [line.rsplit(" ", 1) for line in result.stdout.splitlines()]
    assert (
        sum(int(count) for stack, count in lines if stack.endswith(";outer")) == leaves["outer"] > 0
    )
    assert sum(int(count) for _, count in lines) == leaves.total()
    assert not result.stderr


def test_inlined_calls_are_found_in_the_program(collapse, perf_script):
    text = perf_script("--no-inline")
    assert ";inner" not in collapse(text)
    assert ";main;outer;inner " in collapse(text, "--inline")
    assert ";main:inlined_loop.c:19;outer:inlined_loop.c:14;inner:inlined_loop.c:" in collapse(
        text, "--inline", "--context"
    )
    rebuilt = text.replace(" outer+", " other+")
    assert collapse(rebuilt, "--inline").count(";other ") == 1
