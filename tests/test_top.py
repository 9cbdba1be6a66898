"""The figures of `sonde top`, through its JSON and text."""

import json
import os
import re
import subprocess
from itertools import pairwise

import pytest

import nvml
from support import (
    SONDE,
    UNPRIVILEGED,
    needs,
    needs_perf_events,
    needs_whole_cpus,
    wait_until,
)
from watching import MIB, NOBODY, namespace

pytestmark = needs("ps")


@pytest.fixture
def room(tmp_path, compiled):
    with namespace(tmp_path, compiled) as made:
        yield made


@pytest.fixture
def crowded(tmp_path, compiled):
    """So many that a sleeper is read only in one refresh of ten."""
    with namespace(tmp_path, compiled, sleepers=650) as made:
        yield made


def total(refreshes, pid, rate):
    """A rate summed over time."""
    return sum(
        after["by_pid"][pid][rate] * (after["time"] - before["time"])
        for before, after in pairwise(refreshes.seen)
        if pid in after["by_pid"]
    )


def test_figures_equal_those_of_ps(room):
    target = room.obeying("one", "two words")
    for order in ("grow 30", "compute 50", "child 0"):
        target(order)
    room.run("renice", 7, target.pid)
    ours = room.refreshes().fresh()[target.pid]
    columns = {"ppid": "ppid", "nice": "ni", "threads": "nlwp", "state": "s", "user": "user"}
    for key, column in {**columns, "command": "args", "name": "comm"}.items():
        assert str(ours[key]) == room.stat(target.pid, column)
    assert ours["resident"] == 1024 * int(room.stat(target.pid, "rss")) > 30 * MIB
    assert ours["virtual"] == 1024 * int(room.stat(target.pid, "vsz"))
    assert 0.05 <= ours["cpu_seconds"] < 0.3


def test_rates_add_up_to_what_was_done(room):
    target = room.obeying()
    refreshes = room.refreshes("-d", 0.3)
    for order in ("compute 200", "write 8"):
        target(order)
    refreshes.fresh()
    assert total(refreshes, target.pid, "cpu_percent") / 100 == pytest.approx(0.21, rel=0.25)
    if "\nwrite_bytes: 0\n" in room.run("cat", f"/proc/{target.pid}/io"):
        pytest.skip("the temporary folder is on no disk")
    assert total(refreshes, target.pid, "disk_write") == pytest.approx(8 * MIB, rel=0.25)


def test_growth_is_signed_and_sorts(room):
    steady, growing = room.obeying(), room.obeying()
    refreshes = room.refreshes("--sort", "growth")
    growing("grow 64")
    processes = refreshes.fresh()
    elapsed = refreshes.seen[-1]["time"] - refreshes.seen[0]["time"]
    assert 64 * MIB / (elapsed + 2) < processes[growing.pid]["growth"] < 65 * MIB / elapsed
    assert processes[steady.pid]["growth"] == 0
    assert next(iter(processes)) == growing.pid


def test_a_parent_does_not_repeat_the_io_of_a_child_that_it_reaps(room):
    parent = room.obeying()
    child = parent("child 16")
    written = room.folder / "written"
    wait_until(lambda: written.exists() and written.stat().st_size == 16 * MIB)
    refreshes = room.refreshes()
    room.run("kill", child)
    parent("reap")
    assert child not in refreshes.fresh()
    assert total(refreshes, parent.pid, "disk_write") < MIB


def test_what_is_done_to_sleepers_shows_at_once(crowded):
    parents = [crowded.obeying() for _ in range(3)]
    children = [parent("child 0") for parent in parents]
    refreshes = crowded.refreshes()
    refreshes.fresh()
    crowded.run("renice", 5, *range(10, 20))
    crowded.run("kill", "-STOP", *range(20, 30))
    crowded.run("kill", *range(30, 40), *(parent.pid for parent in parents))
    wait_until(
        lambda: crowded.run("ps", "-o", "s=", "-p", ",".join(map(str, range(20, 40)))) == "T\n" * 10
    )
    wait_until(lambda: all(crowded.stat(child, "ppid") == "1" for child in children))
    processes = refreshes.fresh()
    assert {processes[pid]["nice"] for pid in range(10, 20)} == {5}
    assert {processes[pid]["state"] for pid in range(20, 30)} == {"T"}
    assert not processes.keys() & range(30, 40)
    assert {processes[child]["ppid"] for child in children} == {1}


def test_memory_taken_from_sleepers_shows(crowded):
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    sizes = {"large": memory // 900, "small": 2 * MIB}
    sleepers = {name: crowded.obeying() for name in sizes}
    for name, size in sizes.items():
        (crowded.folder / name).touch()
        os.truncate(crowded.folder / name, size)
        sleepers[name](f"map {name}")
    refreshes = crowded.refreshes()
    before = refreshes.fresh()

    def has_shrunk(name, processes):
        pid = sleepers[name].pid
        return before[pid]["resident"] - processes[pid]["resident"] > sizes[name] / 2

    os.truncate(crowded.folder / "large", 0)
    assert has_shrunk("large", refreshes.fresh())
    os.truncate(crowded.folder / "small", 0)
    refreshes.fresh()
    assert any(has_shrunk("small", next(refreshes)["by_pid"]) for _ in range(11))


def test_newcomers_and_reused_pids_show_at_once(crowded):
    refreshes = crowded.refreshes()
    for _ in range(3):
        newcomer = crowded.obeying()
        assert refreshes.fresh()[newcomer.pid]["name"] == "obeys"
    crowded.run("kill", 50)
    wait_until(lambda: not crowded.stat(50, "s"))
    crowded.give_next(50, "sleep", 100)
    wait_until(lambda: crowded.stat(50, "comm") == "sleep")
    assert refreshes.fresh()[50]["command"] == "sleep 100"


def test_processes_that_vanish_while_they_are_read(room):
    room.start("sh", "-c", "for i in $(seq 400); do sleep 0.005 & true | true; done")
    refreshes = room.refreshes("-d", 0.01, "-H", "--tree")
    for _ in range(60):
        for process in next(refreshes)["processes"]:
            assert 0 <= (process["cpu_percent"] or 0) < 1000
            assert 0 <= (process["resident"] or 0) < 1024 * MIB
            assert process["name"]


@pytest.mark.parametrize("name", ["sleep (2) .sh", ") R 1 2|x (", "\x1b[2J\x07"])
def test_any_name_stays_text(room, name):
    target = room.obeying("\x1b]0;title\x07\nsecond")
    target(f"name {name}")
    ours = room.refreshes().fresh()[target.pid]
    assert (ours["name"], ours["state"], ours["ppid"]) == (name.replace("|", "\n"), "S", 0)
    text = room.run(SONDE, "top", "-b", "-n", 1, "-d", 0.01, "-p", target.pid)
    assert text.rstrip().endswith(r"obeys \x1b]0;title\x07\x0asecond")


def test_threads_have_their_own_figures(room):
    target = room.obeying()
    target("thread spinner")
    refreshes = room.refreshes("-H", "-p", target.pid, "-d", 0.3)
    tasks = {(t["name"], "is_thread" in t): t for t in next(refreshes)["processes"]}
    assert tasks.keys() == {("obeys", False), ("obeys", True), ("spinner", True)}
    assert tasks["obeys", True]["cpu_percent"] == 0
    whole, spinner = tasks["obeys", False], tasks["spinner", True]
    assert spinner["cpu_seconds"] == pytest.approx(whole["cpu_seconds"], abs=0.1)
    assert spinner["cpu_percent"] > 0
    assert spinner["ppid"] == target.pid


def test_what_a_user_may_not_read_is_unknown(room):
    if subprocess.run([*NOBODY, SONDE, "--version"], check=False).returncode:
        pytest.skip("another user cannot run this build")
    target = room.obeying()
    refreshes = room.refreshes(prefix=NOBODY)
    target("compute 50")
    ours = refreshes.fresh()[target.pid]
    assert ours["disk_read"] is ours["disk_write"] is ours["gpu_memory"] is None
    assert ours["cpu_seconds"] >= 0.05
    only = room.refreshes("-u", 65534, prefix=UNPRIVILEGED).fresh()
    assert [process["name"] for process in only.values()] == ["sonde"]


def test_the_proc_of_another_pid_namespace(room):
    target = room.obeying()
    refreshes = room.refreshes(prefix=["unshare", "--pid", "--fork"])
    target("compute 100")
    assert refreshes.fresh()[target.pid]["cpu_seconds"] == pytest.approx(0.1, abs=0.04)


def test_text_has_a_cell_under_each_title(room):
    parent = room.obeying()
    parent("grow 20")
    child = parent("child 0")
    text = room.run(
        SONDE, "top", "-bn2", "-d.01", "--tree", "--filter", "OBEYS|nothing", "-s", "pid"
    )
    assert len(re.findall(r"^CPU .*Load .*\nMem .*\nSwap .*Disk .*\nTasks .*Net ", text, re.M)) == 2
    titles, *lines = (line.split() for line in text.strip().split("\n\n")[-1].splitlines())
    rows = [dict(zip(titles, line, strict=False)) for line in lines]
    assert [int(row["PID"]) for row in rows[:2]] == [parent.pid, child]
    assert re.fullmatch(r"2[01]\.\dM", rows[0]["RES"])
    assert rows[1]["Command"] == "└─"


def test_it_ends_with_the_processes_that_it_was_given(room):
    target = room.obeying()
    refreshes = room.refreshes("-p", target.pid)
    target.process.stdin.close()
    assert json.loads(refreshes.process.stdout.readlines()[-1])["processes"] == []
    assert refreshes.process.wait() == 0


def test_the_limits_of_a_container(room):
    """Files of both versions cover every hierarchy, in the namespace's own mounts."""
    files = {
        ("memory.max", "memory.limit_in_bytes"): 512 * MIB,
        ("memory.current", "memory.usage_in_bytes"): 128 * MIB,
        ("memory.stat",): "inactive_file 0\ntotal_inactive_file 0",
        ("cpu.max",): "50000 100000",
        ("cpu.cfs_quota_us",): 50000,
        ("cpu.cfs_period_us", "cpuacct.usage"): 100000,
        ("cpu.stat",): "usage_usec 5\nnr_periods 1\nnr_throttled 0",
        ("cpuset.cpus.effective", "cpuset.effective_cpus"): 0,
    }
    for names, text in files.items():
        for name in names:
            (room.folder / name).write_text(f"{text}\n")
    mounts = room.run("cat", "/proc/self/mountinfo").splitlines()
    points = [line.split()[4] for line in mounts if " - cgroup" in line]
    if not points:
        pytest.skip("no cgroups are mounted")
    for point in points:
        room.run("mount", "--bind", room.folder, point)
    target = room.obeying()
    target("grow 64")
    refresh = next(room.refreshes())
    assert refresh["memory"] == {"total": 512 * MIB, "used": 128 * MIB, "limit": 512 * MIB}
    assert (refresh["cpu"]["count"], refresh["cpu"]["busy"], len(refresh["cpus"])) == (0.5, 0, 1)
    assert refresh["by_pid"][target.pid]["memory_percent"] == pytest.approx(12.5, abs=0.5)
    text = room.run(SONDE, "top", "-bn1")
    assert all(words in text for words in ("0% of 0.5", "128M/512M", "Limit 0.5 CPUs, 512M"))


def test_gpus_and_the_memory_that_processes_hold_there(sonde, compiled):
    env = {**nvml.stand_in(compiled), "STAND_IN_PID": str(os.getpid())}
    arguments = ("-n1", "-d.01", "-p", os.getpid())
    refresh = json.loads(sonde("top", "--json", *arguments, env=env).stdout)
    busy, _, closed = refresh["gpus"]
    assert (busy["busy"], busy["memory_used"], busy["celsius"]) == (97, 61000 * MIB, 83)
    assert closed["busy"] is closed["memory_used"] is None
    assert refresh["processes"][0]["gpu_memory"] == 60000 * MIB
    text = sonde("top", "-b", *arguments, env=env).stdout
    assert re.search(r"GPU0 +97% 83°C +VRAM +59.6G/79.6G\n(.*\n)+.* GPU .*\n.* 58.6G ", text)


@pytest.mark.parametrize(
    "whole",
    [pytest.param(False, marks=needs_perf_events), pytest.param(True, marks=needs_whole_cpus)],
)
def test_functions_have_their_true_shares(sonde, compiled, whole):
    program = compiled("shares.c", "-O2", "-g", "-pthread")
    with subprocess.Popen([program, "30"]) as target:
        scope = [] if whole else ["-p", target.pid]
        try:
            lines = sonde("top", "--functions", "--json", "-n2", "-d.7", *scope).stdout.splitlines()
        finally:
            target.kill()
    assert len(lines) == 2
    ours = [f for line in lines for f in json.loads(line)["functions"] if f["module"] == "shares"]
    heavy, light = (
        sum(f["self"]["cpu"] for f in ours if f["name"] == n) for n in ("heavy", "light")
    )
    assert heavy / (heavy + light) == pytest.approx(0.75, abs=0.15)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "add -b for text"),
        (["-b", "-d", "0"], "-d takes a time"),
        (["-b", "--sort", "size"], "not 'size'"),
        (["-b", "-o", "%MEM"], "to sort use --sort"),
        (["-b", "-p", "999999999"], "no running process 999999999"),
        (["-b", "-u", "no such user"], "there is no user"),
    ],
)
def test_mistakes_are_named(sonde, arguments, words):
    assert words in sonde("top", *arguments, status=1).stderr
