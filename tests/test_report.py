"""`sonde report` on profiles that are known by construction, and beside its peers."""

import contextlib
import fcntl
import os
import pty
import re
import shutil
import struct
import subprocess
import termios

import pytest

from constructed import Constructed
from support import BUILD

MS = 1_000_000

FOLDED = """\
main;a;leaf 50
main;a 10
main;b;leaf 20
main;b;b;b 19
main;tiny 1
"""

# ping and pong call each other, so the costs of their calls overlap.
CALLGRIND = """\
events: Ir
fn=main
1 10
cfn=work
calls=2 1
1 300
cfn=ping
calls=1 1
1 100
fn=work
1 200
cfn=work
calls=5 1
1 250
cfn=leaf
calls=7 1
1 100
fn=leaf
1 100
fn=ping
1 60
cfn=pong
calls=3 1
1 170
fn=pong
1 40
cfn=ping
calls=2 1
1 130
"""


@pytest.fixture
def folded(tmp_path):
    (tmp_path / "a.folded").write_text(FOLDED)
    return "a.folded"


@pytest.fixture
def known(tmp_path):
    """Leaves profile.sonde, as tools/known_profile.c describes it, and gives its summary."""
    tool = [BUILD / "tests" / "known_profile", tmp_path / "profile.sonde"]
    return subprocess.run(tool, check=True, capture_output=True, text=True).stdout


def costs(rows, metric="samples", key="name"):
    return {row[key]: (row["self"][metric], row["total"][metric]) for row in rows}


def totals(rows, metric="samples"):
    return {row["name"]: row["total"][metric] for row in rows}


def table(text):
    """The cells of the first table, titles first."""
    return [re.split(" {2,}", line.strip()) for line in text.split("\n\n")[1].splitlines()]


def on_terminal(sonde, *arguments, columns=80, **environment):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    process = sonde.start(*arguments, stdout=theirs, env={"NO_COLOR": "", **environment})
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError):  # how a terminal ends
        while chunk := os.read(ours, 65536):
            shown += chunk
    os.close(ours)
    assert process.wait() == 0
    return shown.decode()


def test_recursion_counts_once(sonde, folded):
    report = sonde.report(folded)
    assert report["totals"] == {"samples": 100}
    assert report["quality"] == {"truncated": 0, "unnamed": 0, "lost": 0}
    assert list(costs(report["functions"]).items()) == [
        ("leaf", (70, 70)),
        ("b", (19, 39)),
        ("a", (10, 60)),
        ("tiny", (1, 1)),
        ("main", (0, 100)),
    ]


def test_flags_of_perf_shape_the_table(sonde, folded):
    assert table(sonde("report", "--stdio", "--no-children", "-i", folded).stdout)[:2] == [
        ["Self", "samples", "Function"],
        ["70.0%", "70", "leaf"],
    ]
    rows = table(sonde("report", "--children", "--percent-limit", 60, "-g", "none", folded).stdout)
    assert [row[-1] for row in rows[1:]] == ["main", "leaf", "a", "and 2 more, with 20.0%"]


def test_trees_fork_and_fold_recursion(sonde, folded):
    assert sonde("report", "--tree", "--percent-limit", 2, folded).stdout.splitlines()[5:] == [
        "  100.0%             100  main",
        "   60.0%  10.0%       60  |- a",
        "   50.0%  50.0%       50  |  leaf",
        "   39.0%              39  `- b",
        "   20.0%  20.0%       20     |- leaf",
        "   19.0%  19.0%       19     `- 2 x b",
        "  Calls under 2% are left out; see --percent-limit",
    ]
    tree = sonde.report("--bottom-up", folded)["tree"]
    assert [(node["depth"], node["name"], node["total"]) for node in tree[:5]] == [
        (0, "leaf", 70),
        (1, "a", 50),
        (2, "main", 50),
        (1, "b", 20),
        (2, "main", 20),
    ]


def test_callers_and_callees(sonde, folded):
    (calls,) = sonde.report("--function", "b", folded)["calls"]
    assert totals(calls["callers"]) == {"main": 39, "b": 19}
    assert totals(calls["callees"]) == {"leaf": 20, "b": 19}
    text = sonde("report", "-f", "a", folded).stdout
    assert re.search(r"60.0% \(60\) in total.*Called by.*main.*Calls.*50 +leaf", text, re.DOTALL)


def test_files_without_stacks_have_totals_and_callers(sonde, tmp_path):
    (tmp_path / "calls").write_text(CALLGRIND)
    report = sonde.report("calls", "--function", "work")
    assert costs(report["functions"], report["metric"]) == {
        "main": (10, 410),
        "work": (200, 300),
        "leaf": (100, 100),
        "ping": (60, 100),
        "pong": (40, 100),
    }
    assert totals(report["functions"], "calls")["work"] == 7
    assert totals(report["calls"][0]["callers"], "calls") == {"main": 2, "work": 5}
    assert totals(report["calls"][0]["callees"], report["metric"])["leaf"] == 100
    for flags in ["--tree"], ["--focus", "work"]:
        assert "no stacks" in sonde("report", "calls", *flags, status=1).stderr


def test_it_opens_with_the_quality_and_its_remedies(sonde, known):
    report = sonde.report()
    assert report["quality"] == {"truncated": 0.1, "unnamed": 0.3, "lost": 0.25}
    assert (report["totals"]["cpu"], report["idle"]["cpu"]) == (100 * MS, 50 * MS)
    assert sonde.report("--thread", "app")["quality"] == {
        "truncated": 0,
        "unnamed": 0,
        "lost": 0.25,
    }
    heading = sonde("report").stdout.split("\n\n")[0]
    assert "10.0% truncated, 30.0% unnamed, 25.0% lost" in heading
    assert re.search("truncated: in libc.so.6 .*unwind-tables", heading)
    assert re.search("unnamed: in libz.so.1 .*--debuginfod", heading)
    assert "lost: 50 samples: overrun; enlarge it" in heading
    assert "note: the kernel is hidden; ask nicely" in heading
    assert "the kernel is hidden" in sonde("report", "--json").stderr


def test_unsampled_time_has_its_share(sonde):
    text = sonde("report", "-", input="[unsampled] 1\nmain 3\n").stdout
    assert re.search("25.0% unsampled\n  unsampled: .*sudo", text)


def test_the_summary_fits_a_screen(known):
    lines = known.splitlines()
    assert len(lines) <= 20
    assert max(map(len, lines)) <= 80
    assert table(known)[1][-1] == "peek"


def test_inlined_calls_and_lines(sonde, known):
    assert costs(sonde.report()["functions"])["parse(int)"] == (10, 60)
    lines = sonde.report("--lines", "--thread", 10)["groups"]
    assert costs(lines, key="line") == {3: (50, 50), 12: (10, 10), 10: (0, 50), 5: (0, 60)}
    assert table(sonde("report", "--lines").stdout)[1][-2:] == ["a.c:3", "peek"]
    assert costs(sonde.report("--hide", "peek")["functions"])["parse(int)"] == (60, 60)


@pytest.mark.parametrize(
    ("sort", "key", "expected"),
    [
        ("dso", "module", {"app": 60, "libz.so.1": 30, "libc.so.6": 10, "": 0}),
        ("comm", "thread", {"app": 60, "worker": 40}),
        ("thread", "tid", {10: 60, 11: 30, 20: 10}),
        ("overhead,process", "pid", {10: 90, 20: 10}),
    ],
)
def test_sort_keys(sonde, known, sort, key, expected):
    groups = sonde.report("--sort", sort)["groups"]
    assert {row[key]: row["self"]["samples"] for row in groups} == expected


@pytest.mark.parametrize(
    ("flags", "samples"),
    [
        ("--comms worker", 40),
        ("--tid 10,20", 70),
        ("--pid 10 --comms worker", 30),
        ("--process other", 10),
        ("--dsos libz.so.1,/lib/libc.so.6", 40),
        ("--time 55ms,80ms", 15),
        ("--time 100.055,100.080", 15),
        ("--focus pa(rse|ck) --ignore peek", 40),
        ("--focus [truncated]", 10),
        ("--focus libz.so.1+0x10", 30),
    ],
)
def test_filters(sonde, known, flags, samples):
    assert sonde.report(*flags.split())["totals"]["samples"] == samples


def test_waits_stand_beside_computing(sonde, known):
    text = sonde("report", "--metric", "time", "-s", "comm").stdout
    assert table(text)[:2] == [
        ["Self", "Computing", "Waiting", "Ready", "Thread"],
        ["64.7%", "40.0 ms", "60.0 ms", "10.0 ms", "worker"],
    ]
    assert sonde.report("--time", "50ms,65ms")["totals"]["blocked"] == 15 * MS
    assert sonde.report("--metric", "time")["functions"][0]["name"] == "futex_wait"
    assert sonde.report("--metric", "time", "--bottom-up")["tree"][0]["name"] == "schedule"
    wakeups = table(sonde("report", "--wakeups", "--thread", "11").stdout)
    assert wakeups[1] == ["60.0 ms", "1", "worker (11)", "take", "app (10)", "post"]


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        ("--metric heat", 1, "no metric 'heat'; the profile has samples, time"),
        ("--metric waiting --thread app", 1, "no sample has any 'waiting'"),
        ("--thread nobody", 1, "no thread 'nobody'; the profile has app, worker"),
        ("--focus absent", 1, "no function matches 'absent'"),
        ("--function absent", 1, "no function matches 'absent'"),
        ("--focus (", 1, "regular expression"),
        ("--focus pack --tid 10", 1, "nothing passes"),
        ("--time 5,6", 1, "after the recording"),
        ("--sort colour", 2, "not 'colour'"),
        ("--tree --bottom-up", 2, "only one of"),
        ("-i a b", 1, "two inputs"),
        ("-o /dev/full", 1, "No space left"),
    ],
)
def test_mistakes_are_explained(sonde, known, flags, status, words):
    result = sonde("report", *flags.split(), status=status)
    assert words in result.stderr
    assert not result.stdout


def test_output_never_replaces_an_input_or_a_recording(sonde, known, folded, tmp_path):
    (tmp_path / "link").symlink_to(folded)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert "is the input" in sonde("report", folded, "-o", "link", status=1).stderr
    assert "is a recording" in sonde("report", folded, "-o", "profile.sonde", status=1).stderr
    with (tmp_path / folded).open() as stdin:
        sonde("report", "-", "-o", folded, stdin=stdin, status=1)
    sonde("report", "--focus", "absent", "-o", folded, status=1)
    assert before == {path: path.read_bytes() for path in tmp_path.iterdir()}
    sonde("report", "-o", "out.txt")
    assert (tmp_path / "out.txt").read_text() == sonde("report").stdout


def test_fractions_are_kept(sonde):
    report = sonde("report", "--json", "-", input="a;b 0.25\na 1.5\n").stdout
    assert '"totals":{"samples":1.75}' in report


def test_names_stay_text_and_fit_a_terminal(sonde, tmp_path):
    long = b"ns::" + b"W<" * 60 + b"int" + b">" * 60 + b"::run(int)"
    (tmp_path / "a").write_bytes(b"main;\x1b]0,x\x07\xff 5\nmain;" + long + b" 7\n")
    piped = sonde("report", "a").stdout
    assert "\x1b" not in piped
    assert r"\x1b]0,x\x07\xff" in piped
    assert long.decode().removesuffix("(int)") in piped
    for view in [], ["--tree"], ["-f", "main"]:
        assert "\x1b[1m" in on_terminal(sonde, "report", "a", *view)
        plain = on_terminal(sonde, "report", "a", *view, columns=60, NO_COLOR="1")
        assert "\x1b" not in plain
        assert "ns::W<>::run" in plain
        assert max(map(len, plain.splitlines())) <= 60


def test_deep_stacks_take_a_small_call_stack(sonde, tmp_path):
    frames = [f"f{i}" for i in range(10_000)]
    (tmp_path / "deep").write_text(";".join(frames) + " 3\n" + ";".join(["r"] * 100_000) + " 1\n")
    for view in "--tree", "--bottom-up":
        text = sonde("report", view, "deep", prefix=["prlimit", "--stack=524288"]).stdout
        assert len(table(text)) == 1 + 10_000 + 1
        assert "100000 x r" in text
    assert costs(sonde.report("deep")["functions"])["r"] == (1, 1)


def test_counts_equal_those_of_perf_report(sonde, compiled, tmp_path):
    if not shutil.which("perf"):
        pytest.skip("perf is not installed")

    def perf(*arguments):
        return subprocess.run(
            ["perf", *arguments], cwd=tmp_path, capture_output=True, text=True, check=False
        )

    program = compiled("stages.c", "-O1", "-fno-omit-frame-pointer")
    if perf(
        "record", "-operf.data", "-N", "-e", "cpu-clock:u", "-g", "--", program, "150"
    ).returncode:
        pytest.skip("perf cannot record here")
    (tmp_path / "script").write_text(perf("script", "-iperf.data").stdout)
    theirs = perf("report", "-iperf.data", "--stdio", "-n", "-g", "none", "--sort", "sym").stdout
    report = sonde.report("script")
    ours = costs(report["functions"])
    for name in "parse", "check", "optimise", "emit":
        total, count = re.search(rf"([\d.]+)% +[\d.]+% +(\d+) +\[.\] {name}\b", theirs).groups()
        assert ours[name][0] == int(count)
        assert 100 * ours[name][1] / report["totals"]["samples"] == pytest.approx(
            float(total), abs=0.011
        )


def test_folded_text_keeps_its_truncated_share(sonde):
    folded = "app;main;work 7\napp;[truncated];inner;work 2\n[truncated];work 1\n"
    (sonde.folder / "folded").write_text(folded)
    assert sonde.report("folded")["quality"]["truncated"] == 0.3


def test_the_targets_errors_are_counted_by_kind_and_place(sonde, tmp_path):
    recording = Constructed().errors("leak", "main;load", 8).errors("leak", "main;parse", 1, 2)
    recording.errors("bad\x1b[2Jfree", "main;parse", 0, 0).errors("leak", "main;parse", 4)
    recording.write(tmp_path / "profile.sonde")

    def listed(*flags):
        text = sonde("report", *flags).stdout
        assert "no samples" not in text
        return [line.split() for line in text.partition("Error")[2].splitlines()[1:]]

    most, escaped = ["3", "leak", "parse"], ["2", r"bad\x1b[2Jfree", "parse"]
    assert listed() == [most, escaped, ["1", "leak", "load"]]
    assert listed("--top", 1) == [most, ["and", "2", "more"]]
    assert listed("--focus", "parse") == [most, escaped]
    first, *others = sonde.report()["errors"]
    assert (first["kind"], first["count"], first["total"]) == ("leak", 3, {"bytes": 7})
    assert [frame["name"] for frame in first["stack"]] == ["parse", "main"]
    assert [error["count"] for error in others] == [2, 1]
