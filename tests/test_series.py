"""The series that `record` stores, of programs whose use of memory, disks and CPUs is known."""

import subprocess
import time

import pytest

from series import Series

MIB = 1 << 20


@pytest.fixture
def load(compiled):
    return compiled("system_load.c", "-O1", "-pthread")


@pytest.fixture
def disk(load, tmp_path):
    """Skips where the folder has no disk behind it."""
    script = f"{load} write=1 && grep ^read_bytes /proc/$$/io"
    said = subprocess.run(["sh", "-c", script], cwd=tmp_path, capture_output=True, check=False)
    if said.returncode or int(said.stdout.split()[1]) < MIB:
        pytest.skip("the temporary folder is not on a disk")


def record(sonde, *words):
    sonde("record", *words)
    return Series(sonde.folder / "profile.sonde")


def stored(series, name):
    """In MiB."""
    return series.integral(name) / MIB


def test_memory_is_summed_over_processes(sonde, load):
    series = record(
        sonde, "sh", "-c", f"{load} hold=40 sleep=1200 & {load} hold=60 sleep=1200; wait"
    )
    assert 100 <= max(series.values("target-memory")) / MIB < 110


def test_children_that_no_tick_saw_and_those_it_did_count_once(sonde, load, disk):
    inner = f"{load} child=2 child=2 write=3 sleep=600 write=1"
    series = record(sonde, "sh", "-c", f"{inner}; {inner}; sleep 0.7")
    assert stored(series, "target-writes/s") == pytest.approx(16, abs=0.5)
    assert stored(series, "target-reads/s") == pytest.approx(16, abs=0.5)


def test_an_orphan_takes_nothing_away_when_it_ends(sonde, load, disk):
    orphan = f"({load} write=8 sleep=700 &)"
    series = record(sonde, "sh", "-c", f"{orphan}; sleep 0.75; {load} write=4 sleep=700")
    assert stored(series, "target-writes/s") == pytest.approx(12, abs=0.5)


def test_the_last_moment_counts(sonde, load, disk):
    series = record(sonde, load, "sleep=300", "write=4")
    assert stored(series, "target-writes/s") == pytest.approx(4, abs=0.2)


def test_an_attached_process_counts_from_then(sonde, load, disk, tmp_path):
    steps = ["write=8", "sleep=1500", "write=2", "sleep=600"]
    with subprocess.Popen([load, *steps], cwd=tmp_path) as target:
        while (
            not (tmp_path / "written").exists() or (tmp_path / "written").stat().st_size < 8 * MIB
        ):
            time.sleep(0.02)
        time.sleep(0.1)
        series = record(sonde, "-p", target.pid)
    assert stored(series, "target-writes/s") == pytest.approx(2, abs=0.5)


def test_threads_on_one_cpu_wait_for_it(sonde, load):
    series = record(sonde, load, "crowd=5")
    # Four wait while one runs, or five while something else does.
    assert 2.5 < series.integral("target-run-queue") < 5.2 * (series.end - series.start) / 1e9
    assert max(series.values("machine-runnable")) >= 5
    assert max(series.values("machine-user")) > 0


def test_the_disk_shows_at_least_what_the_target_did(sonde, load, disk):
    series = record(sonde, load, "sleep=300", "write=16", "sleep=300")
    disks = [device for name, device in series.points if name == "disk-writes/s"]
    if not disks:
        pytest.skip("the temporary folder's disk is not in /proc/diskstats")
    assert sum(series.integral("disk-writes/s", device) for device in disks) > 15.5 * MIB


def test_series_stay_out_of_the_report(sonde, load):
    assert record(sonde, load, "hold=8", "crowd=1").values("target-memory")
    report = sonde.report()
    assert not [name for name in report["totals"] if name.startswith(("target-", "machine-"))]
    assert "target-" not in sonde("report").stdout.split("Self")[1].splitlines()[0]
    assert "target-" not in sonde("report", "--metric", "none", status=1).stderr


def test_nothing_is_stored_while_paused(sonde, load):
    series = record(sonde, "--delay", "10", load, "hold=8", "sleep=400")
    assert not series.points
