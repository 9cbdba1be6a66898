"""`sonde io` on made-up machines, alone and beside iostat, and on a real workload."""

import json
import random
import shutil
import signal
import subprocess

import pytest

from machine_tree import Reporter, Tree
from support import SONDE

COUNTERS = [
    "reads",
    "read_merges",
    "read_sectors",
    "read_ms",
    "writes",
    "write_merges",
    "write_sectors",
    "write_ms",
    "in_flight",
    "busy_ms",
    "queue_ms",
    "discards",
    "discard_merges",
    "discard_sectors",
    "discard_ms",
    "flushes",
    "flush_ms",
]


def disk(**counters):
    return [counters.get(name, 0) for name in COUNTERS]


@pytest.fixture
def tree(tmp_path):
    return Tree(tmp_path / "machine")


@pytest.fixture
def iostat(tree):
    tree.set(1, {})
    if not shutil.which("iostat"):
        pytest.skip("iostat is not installed")
    if subprocess.call(tree.entered("true")):
        pytest.skip("a private mount namespace is not permitted")
    return tree.entered("iostat")


def reports(tree, before, after, *commands):
    tree.set(*before)
    reporters = [Reporter(command) for command in commands]
    for reporter in reporters:
        reporter.await_first()
    tree.set(*after)
    return [reporter.finish() for reporter in reporters]


def ours(tree, *words):
    return [SONDE, "io", "--root", tree.root, *words]


def interval(tree, before, after, *words):
    """The report of the ten seconds between the two."""
    (text,) = reports(tree, (100, *before), (110, *after), ours(tree, "--json", *words))
    return json.loads(text.splitlines()[1])


def row(tree, before, after, *words):
    return interval(tree, [{"sda": before}], [{"sda": after}], "-x", *words)["disk"][0]


def random_machine(seed):
    chance = random.Random(seed)
    names = ["sda", "sda/sda1", "sda/sda2", "sdb", "sdb/sdb1", "sdc", "nvme0n1", "dm-0"]
    before = {
        name: [chance.randrange(10 ** chance.randint(1, 9)) for _ in COUNTERS] for name in names
    }
    after = {
        name: [count + chance.randrange(10 ** chance.randint(0, 6)) for count in counters]
        for name, counters in before.items()
    }
    busy = COUNTERS.index("busy_ms")
    for name in names:
        before[name][busy] = chance.randrange(10**6)
        after[name][busy] = before[name][busy] + chance.randrange(7000)
    after["sdc"] = before["sdc"]
    before["sdd"] = after["sdd"] = disk()
    cpu = [chance.randrange(10**7) for _ in range(8)]
    later = [ticks + chance.randrange(1000) for ticks in cpu]
    uptime = chance.randrange(10**5, 10**8) / 100
    return (uptime, before, [*cpu, 0, 0]), (uptime + 7.31, after, [*later, 0, 0])


def without_date(text):
    return [line for line in text.splitlines() if not line.startswith("Linux ")]


FORMS = [
    "-k",
    "-x",
    "-d",
    "-c",
    "-m",
    "-xm",
    "-s",
    "-sm",
    "-xs",
    "-xsm",
    "-dz",
    "-xz",
    "-p",
    "-x -p ALL",
    "-p sda",
    "-p sda,sdb",
    "ALL",
    "sda sdd",
    "-c -x",
    "-c sda",
    "--dec=0 -x",
    "--dec=1",
    "-h",
    "-xh",
    "-xh --compact",
    "--human -xs",
    "--pretty -x",
    "-N -d",
]


@pytest.mark.parametrize("seed", range(2))
def test_the_text_is_iostats(tree, iostat, seed):
    tree.write("sys/block/dm-0/dm/name", "dm-0\n")
    commands = [
        command
        for form in FORMS
        for command in (ours(tree, "--plain", *form.split()), [*iostat, *form.split()])
    ]
    texts = reports(tree, *random_machine(seed), *commands)
    for form, our, their in zip(FORMS, texts[::2], texts[1::2], strict=True):
        # The two list devices in different orders.
        assert sorted(without_date(our)) == sorted(without_date(their)), form


@pytest.mark.parametrize("form", ["-k", "-xm", "-s", "-xs"])
def test_the_json_is_iostats(tree, iostat, form):
    words = [form, "-o", "JSON"]
    texts = reports(tree, *random_machine(9), ours(tree, "--plain", *words), [*iostat, *words])
    our, their = (json.loads(text)["sysstat"]["hosts"][0] for text in texts)
    assert our.keys() == their.keys()
    for our_report, their_report in zip(our["statistics"], their["statistics"], strict=True):
        assert our_report["avg-cpu"] == pytest.approx(their_report["avg-cpu"], abs=0.0051)
        their_rows = {row["disk_device"]: row for row in their_report["disk"]}
        assert len(their_rows) == len(our_report["disk"]) == 5
        for our_row in our_report["disk"]:
            assert our_row == pytest.approx(their_rows[our_row["disk_device"]], abs=0.0051)


def test_a_time_that_wraps(tree):
    before = disk(writes=5, write_ms=4294617635, queue_ms=4294617635, busy_ms=2**32 - 1000)
    after = disk(writes=7, write_ms=1024485, queue_ms=1024485, busy_ms=4000)
    wrapped = row(tree, before, after)
    assert wrapped["w_await"] == 1374146 / 2
    assert (wrapped["aqu-sz"], wrapped["util"]) == pytest.approx((137.4146, 50))


def test_a_device_that_is_made_again_counts_from_zero(tree):
    before = disk(reads=9000, read_sectors=90000, read_ms=800, writes=70, write_sectors=900)
    again = row(tree, before, disk(reads=50, read_sectors=400, read_ms=100))
    assert (again["r/s"], again["rkB/s"], again["r_await"], again["w/s"]) == (5, 20, 2, 0)


def test_a_counter_that_falls_is_unknown(tree):
    before = disk(reads=100, read_sectors=800, read_ms=500, busy_ms=900, writes=1)
    fallen = row(tree, before, disk(reads=110, read_sectors=8, read_ms=400, busy_ms=1, writes=11))
    assert [fallen[name] for name in ("r/s", "w/s")] == [1, 1]
    assert [fallen[name] for name in ("rkB/s", "r_await", "rareq-sz", "util")] == [None] * 4


def test_devices_come_and_go(tree):
    before = {"sda": disk(reads=10), "sdb": disk(reads=500)}
    after = {"sdb": disk(reads=600), "cciss!c0d0": disk(reads=30)}
    rows = interval(tree, [before], [after])["disk"]
    assert [(row["disk_device"], row["tps"]) for row in rows] == [("sdb", 10), ("cciss/c0d0", 3)]


def test_a_partition_by_name(tree):
    disks = {"sda": disk(reads=10), "sda/sda1": disk(reads=4), "sda/sda2": disk(reads=6)}
    rows = interval(tree, [disks], [disks], "/dev/sda2")["disk"]
    assert [row["disk_device"] for row in rows] == ["sda2"]


def test_an_old_kernel_knows_no_discards(tree, sonde):
    old = row(tree, disk(reads=1)[:11], disk(reads=21)[:11])
    assert (old["r/s"], old["d/s"], old["f_await"]) == (2, None, None)
    line = sonde("io", "--root", tree.root, "-d").stdout.splitlines()[3]
    assert line.split() == ["sda", "0.19", "0.00", "0.00", "?", "0", "0", "?"]


def test_guests_count_once_and_iowait_may_fall(tree):
    before, after = (100, 0, 100, 100, 50, 0, 0, 0, 50, 0), (160, 0, 110, 120, 49, 5, 5, 0, 100, 0)
    shares = interval(tree, [{}, before], [{}, after], "-c")["avg-cpu"]
    assert shares == pytest.approx(
        {"user": 60, "nice": 0, "system": 20, "iowait": 0, "steal": 0, "idle": 20}
    )


@pytest.mark.parametrize(
    ("rotates", "counters", "marks"),
    [
        (0, {"reads": 10**6, "read_ms": 10**5, "busy_ms": 10**4, "queue_ms": 10**5}, []),
        (0, {"writes": 10, "write_ms": 2, "busy_ms": 8000}, []),
        (0, {"reads": 100, "read_ms": 1000}, []),
        (0, {"reads": 100, "read_ms": 1001}, ["slow"]),
        (0, {"reads": 10**6, "queue_ms": 400_000}, ["long-queue"]),
        (1, {"reads": 1000, "busy_ms": 9500, "queue_ms": 30_000}, ["long-queue", "saturated"]),
    ],
)
def test_marks(tree, rotates, counters, marks):
    tree.write("sys/block/sda/queue/rotational", f"{rotates}\n")
    assert row(tree, disk(), disk(**counters))["marks"] == marks


def test_marks_in_words_and_utilisation_over_100(tree, sonde):
    tree.write("sys/block/dm-1/queue/rotational", "1\n")
    tree.write("sys/block/dm-1/dm/name", "vg-\033[2J\n")
    tree.set(10, {"dm-1": disk(writes=100, write_ms=2500, busy_ms=12000)})
    lines = sonde("io", "--root", tree.root, "-dxsN").stdout.splitlines()
    assert lines[3].split()[-1] == "100.00"
    assert lines[5:7] == [
        r"! vg-\x1b[2J is slow: writes take 25.0 ms",
        r"! vg-\x1b[2J is saturated: it rotates, and is busy 100% of the time",
    ]


@pytest.mark.parametrize(
    ("words", "status", "complaint"),
    [
        ("sdq", 1, "there is no device 'sdq'; try sda, or ALL"),
        ("0", 2, "at least 10ms"),
        ("1 0", 2, "above 0"),
        ("1 1 1", 2, "one number too many"),
        ("-o XML", 2, "takes JSON"),
        ("-k -m", 2, "two units"),
        ("--root /nonexistent", 1, "cannot read /nonexistent/proc/stat"),
    ],
)
def test_bad_arguments(tree, sonde, words, status, complaint):
    tree.set(10, {"sda": disk(reads=1)})
    assert complaint in sonde("io", "--root", tree.root, *words.split(), status=status).stderr


def test_an_interruption_leaves_a_whole_document(tree):
    tree.set(10, {"sda": disk(reads=1)})
    reporter = Reporter(ours(tree, "-o", "JSON", "/dev/sda"))
    reporter.await_first()
    reporter.process.send_signal(signal.SIGTERM)
    assert (
        len(json.loads(reporter.process.communicate()[0])["sysstat"]["hosts"][0]["statistics"]) == 1
    )


def test_the_process_behind_the_io(compiled, tmp_path):
    load = compiled("system_load.c", "-O1", "-pthread")
    reporters = [Reporter([SONDE, "io", *words]) for words in (["--json"], ["-d"])]
    for reporter in reporters:
        reporter.await_first()
    script = f"{load} write=64; grep ^read_bytes /proc/$$/io; read -r line"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["sh", "-c", script], cwd=tmp_path, **pipes) as shell:
        was_read = int(shell.stdout.readline().split()[1])
        lines, text = (reporter.finish() for reporter in reporters)
    if was_read < 64 << 20:
        pytest.skip("the temporary folder is not on a disk")
    first, second = map(json.loads, lines.splitlines())
    assert "processes" not in first
    (own,) = (process for process in second["processes"] if process["pid"] == shell.pid)
    assert own["read_bytes/s"] == pytest.approx(own["written_bytes/s"], rel=0.05)
    assert sum(row["kB_wrtn/s"] for row in second["disk"]) * 1024 > 0.9 * own["written_bytes/s"] > 0
    assert any(line.split()[:1] == [str(shell.pid)] for line in text.splitlines())
