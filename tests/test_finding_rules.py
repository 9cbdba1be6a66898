"""Each rule on either side of its threshold, on recordings that are known by construction."""

import json
import os
import random
import re
import subprocess
import zlib
from base64 import b64decode

import pytest

from constructed import SECOND, Constructed
from support import BUILD, ROOT

MIB = 1 << 20
COMPUTE = "main;compute"
SYSTEM_CALL = "main;copy;libc:read;kernel:read_zero"
INTERRUPT = "main;compute;kernel:handle_softirqs;kernel:net_rx_action"
ALLOCATE = "main;build;libc:malloc;libc:_int_malloc"
LOCK = "main;update;libc:pthread_mutex_lock;libc:futex_wait;kernel:schedule"
DISK = "main;load;libc:read;kernel:io_schedule"
SLEEP = "main;nap;libc:nanosleep;kernel:schedule"
POOL = "worker;libc:pthread_cond_wait;kernel:schedule"


def split(metric, frames, seconds):
    """Ten seconds of one thread, which computes for the rest."""
    return Constructed().spend(metric, seconds, frames).spend("cpu", 10 - seconds, COMPUTE)


def computing():
    return Constructed().spend("cpu", 10, COMPUTE)


def on_gpu(**series):
    recording = computing().series("target-gpu-memory", 4096 * MIB, device="GPU 0")
    for name, value in {"busy": 99, **series}.items():
        recording.series(f"gpu-{name}", value, device="GPU 0")
    return recording


def swapping(rate):
    return computing().series("machine-swap-in/s", rate).series("target-major-faults/s", 50)


def growing(step):
    return computing().series("target-memory", *range(MIB, MIB + 41 * step, step))


def lopsided(seconds):
    return Constructed().spend("cpu", 10, COMPUTE).spend("cpu", seconds, "worker", thread=1)


# {id: (how to make one, with the problem, just without it, who is to blame, some figures)}
RULES = {
    "cpu-bound": (lambda s: split("waiting", SLEEP, s), 4.5, 5.5, "compute", {"computing": 5.5e9}),
    "single-threaded": (lopsided, 1, 1.2, "compute", {"threads": 2, "thread_share": 10 / 11}),
    "kernel-heavy": (lambda s: split("cpu", SYSTEM_CALL, s), 3.1, 2.9, "copy", {"kernel": 0.31}),
    "interrupt-heavy": (lambda s: split("cpu", INTERRUPT, s), 1.6, 1.4, None, {"interrupts": 0.16}),
    "allocation-heavy": (
        lambda s: split("cpu", ALLOCATE, s),
        2.1,
        1.9,
        "build",
        {"allocator": 0.21},
    ),
    "lock-contention": (lambda s: split("waiting", LOCK, s), 2.1, 1.9, "update", {"locks": 2.1e9}),
    "io-bound": (lambda s: split("waiting", DISK, s), 3.1, 2.9, "load", {"waiting": 3.1e9}),
    "sleeping": (lambda s: split("waiting", SLEEP, s), 5.1, 4.9, "nap", {"idle": 5.1e9}),
    "cpu-starved": (lambda s: split("ready", COMPUTE, s), 2.6, 2.4, None, {"ready": 2.6e9}),
    "memory-growth": (growing, MIB, MIB // 2, None, {"last": 41 * MIB}),
    "swapping": (swapping, 2 * MIB, MIB // 2, None, {"swapped_in": 20 * MIB, "major_faults": 500}),
    "gpu-starved": (lambda busy: on_gpu(busy=busy), 79, 81, "compute", {"busy": 0.79}),
    "gpu-throttled": (lambda heat: on_gpu(temperature=heat), 86, 85, None, {"temperature": 86}),
    "gpu-memory-full": (lambda used: on_gpu(memory=used), 96, 94, None, {"held": 4096 * MIB}),
}


def findings(sonde, recording, *arguments):
    """By id, in their order."""
    recording.write(sonde.folder / "profile.sonde")
    return {finding["id"]: finding for finding in sonde.report(*arguments)["findings"]}


def run_in_shell(sonde, command):
    path = {"PATH": f"{BUILD}:{os.environ['PATH']}"}
    return subprocess.check_output(
        command, shell=True, cwd=sonde.folder, env={**os.environ, **path}, text=True
    )


@pytest.mark.parametrize("name", RULES)
def test_thresholds(sonde, name):
    make, troubled, well, function, figures = RULES[name]
    assert name not in findings(sonde, make(well))
    finding = findings(sonde, make(troubled))[name]
    assert finding.get("function", {}).get("name") == function
    assert {key: finding["figures"][key] for key in figures} == pytest.approx(figures)
    text = " ".join(sonde("report").stdout.split())
    assert f"{name}: {finding['evidence']} next: {finding['next']}" in text
    assert text.index(f"{name}: ") < text.index("Self")
    if finding["next"].startswith("sonde report"):
        assert (function or "main") in run_in_shell(sonde, finding["next"])


@pytest.mark.parametrize(
    ("frames", "is_gil"),
    [
        ("python:take_gil;libc:pthread_cond_timedwait;libc:__futex_abstimed_wait_common", True),
        ("python:python3.11+0x4f92c0;libc:pthread_cond_timedwait;kernel:schedule", True),
        ("python:PyThread_acquire_lock_timed;libc:sem_wait;kernel:schedule", False),
        ("pool_of_an_extension;libc:pthread_cond_wait;kernel:schedule", False),
    ],
)
def test_pythons_lock_is_known_without_its_symbols(sonde, frames, is_gil):
    recording = computing().spend("waiting", 10, f"python:_PyEval_EvalFrameDefault;{frames}", 1)
    finding = findings(sonde, recording).get("lock-contention")
    assert (finding and "Python's GIL" in finding["evidence"]) is (is_gil or None)


def test_the_collector_of_v8_is_an_allocator(sonde):
    scavenge = "v8::internal::Scavenger::Process"
    own = f"main;build;Builtins_CEntry;v8::internal::Heap::CollectGarbage;{scavenge}"
    helper = f"v8::platform::Worker;v8::internal::ScavengerCollector::JobTask::Run;{scavenge}"
    recording = split("cpu", own, 2).spend("cpu", 3, helper, thread=1)
    finding = findings(sonde, recording)["allocation-heavy"]
    assert finding["figures"]["allocator"] == pytest.approx(5 / 13)
    assert finding["function"]["name"] == "build"


def test_generated_code_without_names_is_not_blamed(sonde):
    finding = findings(sonde, split("cpu", "main;nameless:[generated]", 9))["cpu-bound"]
    assert "function" not in finding


def test_the_manual_has_every_rule():
    table = (ROOT / "src/analyse/findings/findings.c").read_text()
    manual = (ROOT / "docs/findings.md").read_text()
    rules = set(re.findall(r'\{"([a-z-]+)", find_', table))
    assert set(RULES) <= rules <= set(re.findall(r"^\| `([a-z-]+)` \|", manual, re.M))


@pytest.mark.parametrize("name", ["swapping", "gpu-starved", "gpu-throttled", "gpu-memory-full"])
def test_causes_come_before_their_effects(sonde, name):
    make, troubled, *_ = RULES[name]
    assert list(findings(sonde, make(troubled)))[:2] == [name, "cpu-bound"]


def test_idle_threads_change_nothing(sonde):
    generator = random.Random(5)
    for _ in range(10):
        frames = generator.choice([LOCK, DISK, SLEEP])
        recording = split("waiting", frames, generator.uniform(0.5, 9.5))
        alone = findings(sonde, recording)
        for thread in range(1, generator.randint(2, 30)):
            recording.spend("waiting", 10, POOL, thread)
        crowded = findings(sonde, recording)
        for found in alone, crowded:
            found.pop("single-threaded", None)
        assert alone
        assert crowded == alone


@pytest.mark.parametrize(("wait", "is_slow"), [(9_000_000, False), (11_000_000, True)])
def test_slow_disks_are_marked(sonde, wait, is_slow):
    recording = split("waiting", DISK, 8)
    recording.series("disk-wait", wait, device="sda").series("disk-requests/s", 100, device="sda")
    recording.series("disk-wait", SECOND // 10, device="sdb")
    recording.series("disk-requests/s", 1, device="sdb")
    finding = findings(sonde, recording)["io-bound"]
    assert (finding["figures"]["disk"], finding["figures"]["disk_wait"]) == ("sda", wait)
    assert ("is slow" in finding["evidence"]) == is_slow
    assert finding["next"].startswith("sonde io") == is_slow


def test_a_quota_is_named(sonde):
    recording = split("ready", COMPUTE, 6).series("cgroup-throttling", 90)
    first, *_ = findings(sonde, recording).values()
    assert (first["id"], first["figures"]["throttled"]) == ("cpu-starved", 0.9)


def test_a_program_that_hardly_ran_is_starved(sonde):
    assert list(findings(sonde, split("ready", COMPUTE, 9.95))) == ["cpu-starved"]


def test_threads_that_fill_the_machine_are_not_starved(sonde):
    recording = Constructed()
    for thread in range(16):
        recording.spend("cpu", 2.5, COMPUTE, thread).spend("ready", 7.5, COMPUTE, thread)
    assert list(findings(sonde, recording)) == ["cpu-bound"]


def test_the_troubles_of_others_are_not_the_programs(sonde):
    recording = on_gpu().series("machine-swap-in/s", 100 * MIB)
    for name, value in {"busy": 20, "memory": 99, "temperature": 95}.items():
        recording.series(f"gpu-{name}", value, device="GPU 1")
    assert list(findings(sonde, recording)) == ["cpu-bound", "single-threaded"]


def test_a_capped_gpu_is_throttled(sonde):
    found = findings(sonde, on_gpu(throttling=40, temperature=60))
    assert found["gpu-throttled"]["figures"] == {
        "gpu": "GPU 0",
        "throttled": 0.4,
        "temperature": 60,
    }


def test_memory_that_levels_off_does_not_grow(sonde):
    recording = computing().series("target-memory", *(min(i, 20) * 9 * MIB for i in range(40)))
    assert "memory-growth" not in findings(sonde, recording)


def test_without_waits_the_next_step_records_them(sonde):
    recording = Constructed(blocked=False, command="./app 'a b'").spend("cpu", 1, COMPUTE)
    finding = findings(sonde, recording)["sleeping"]
    assert finding["figures"]["idle"] == 9 * SECOND
    assert finding["next"] == "sonde run -- ./app 'a b'"


def test_time_with_no_function_makes_a_share_a_lower_bound(sonde):
    recording = Constructed().spend("waiting", 2, DISK).spend("waiting", 8, "kernel:io_schedule")
    assert "at least 20.0% of it in load" in findings(sonde, recording)["io-bound"]["evidence"]


def test_absurd_figures_still_give_a_report(sonde):
    generator = random.Random(7)
    names = re.findall(
        r'= \{"([a-z/-]+)", UNIT', (ROOT / "src/analyse/system/series.c").read_text()
    )
    values = [0, 1, -1, 100, 2**62, -(2**62)]
    seen = set()
    for _ in range(40):
        properties = {key: generator.choice(values) for key in ("cpus", "paused")}
        recording = Constructed(generator.choice([0, 10]), **generator.choice([{}, properties]))
        for frames in generator.sample([COMPUTE, SYSTEM_CALL, INTERRUPT, LOCK, DISK, SLEEP], 3):
            metric = generator.choice(["cpu", "waiting", "ready"])
            recording.spend(metric, generator.choice([-5, 5, 10**9]), frames)
        for name in names:
            device = "card" if re.search("disk|gpu", name) else None
            recording.series(name, *generator.choices(values, k=3), device=device)
        seen |= set(findings(sonde, recording))
    assert len(seen) > 5


def test_the_page_has_the_same_findings(sonde):
    split("waiting", DISK, 4).write(sonde.folder / "a b.sonde")
    sonde("view", "-o", "page.html", "a b.sonde")
    data = re.search(r'id="profile">([^<]*)', (sonde.folder / "page.html").read_text())[1]
    packet = zlib.decompress(b64decode(data), -15).decode(errors="replace")
    on_page, _ = json.JSONDecoder().raw_decode(packet.partition('"findings":')[2])
    assert len(on_page) == 2
    assert on_page == sonde.report("a b.sonde")["findings"]


def test_a_part_of_a_recording_has_none(sonde):
    assert findings(sonde, computing())
    assert not findings(sonde, computing(), "--focus", "compute")


@pytest.mark.parametrize(
    "function", ["it's $(touch run) {}", "operator*(int)", "ns::f<a[2]>(x)", "-x", "a\x1b[31m\nb"]
)
@pytest.mark.parametrize("path", ["my file's", "./-x"])
def test_next_commands_run_whatever_the_names(sonde, function, path):
    split("waiting", f"main;{function};libc:nanosleep", 7).write(sonde.folder / path)
    (finding,) = sonde.report(path)["findings"]
    assert "7.00 s" in run_in_shell(sonde, finding["next"])
    assert "\x1b" not in sonde("report", path).stdout
    assert not (sonde.folder / "run").exists()
