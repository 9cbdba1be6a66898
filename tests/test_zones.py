"""Recording zones, and what `report` says of them."""

import json
import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from support import BUILD, ROOT, SONDE, UNPRIVILEGED, needs_whole_cpus, wait_until, weight
from targets import CONTAINER, require_containers
from zoning import SPAN, Recorded, counts, flags_of, zones, zones_program

MS = 10**6


@pytest.fixture
def program(compiled):
    return zones_program(compiled)


@pytest.fixture
def denying_perf(compiled):
    return [compiled("deny_perf.c")]


@pytest.fixture
def unprivileged():
    return UNPRIVILEGED


class Obedient:
    """The program in its mode `obey`."""

    def __init__(self, process):
        self.process = process
        process.stdout.readline()

    def mark(self, count):
        """Whether it is being recorded, after it has marked so many zones."""
        print(count, file=self.process.stdin, flush=True)
        return self.process.stdout.readline() == "1\n"


@contextmanager
def obeying(*command, **options):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*map(str, command), "obey"], **pipes, **options) as process:
        try:
            yield Obedient(process)
            process.communicate(timeout=60)
        finally:
            process.kill()


@contextmanager
def attached(sonde, target, pid, prefix=()):
    command = [*prefix, SONDE, "record", "-q", "-p", str(pid)]
    with subprocess.Popen(command, cwd=sonde.folder) as recorder:
        try:
            wait_until(lambda: target.mark(0))
            yield recorder
        finally:
            recorder.terminate()


@pytest.mark.parametrize("surroundings", ["unprivileged", "denying_perf", "distrusting_tsc"])
def test_zones_and_samples_share_a_clock_and_a_thread(sonde, program, surroundings, request):
    printed = sonde("record", "--", program, "timed", prefix=request.getfixturevalue(surroundings))
    before, inside, still_inside, after = map(int, printed.stdout.split())
    recorded = Recorded(sonde)
    [both] = recorded.spans("both")
    slack = 20_000
    assert before - slack < both["time"] < inside + slack
    assert still_inside - slack < both["time"] + both["duration"] < after + slack
    assert sum(f["kind"] == 0 and f["track"] == both["track"] for f in recorded.facts) > 20

    found = zones(sonde)
    assert found["both"]["self"] == both["duration"] - sum(
        found[half]["total"] for half in ("first_half", "second_half")
    )
    start = found["second_half"]["longest_start"]
    stacks = sonde.stacks("--time", f",{start / 1e9:.9f}")
    assert weight(stacks, "first_half") > 10
    assert weight(stacks, "second_half") <= 1


def test_everything_that_can_be_marked(sonde, program):
    sonde("record", "--", program, "details")
    recorded = Recorded(sonde)
    [zone] = recorded.spans("described")
    assert (zone["text"], zone["zone-value"], zone["colour"]) == ("one; two", 42, 0x123456)
    file, line = zone["source"].rsplit(":", 1)
    assert '"described"' in Path(file).read_text().splitlines()[int(line) - 1]
    assert recorded.spans("renamed")[0]["colour"] == 0xFF0000
    assert recorded.spans("[message]")[0]["text"] == "<b>hello"
    assert recorded.spans("elsewhere")[0]["thread"] == "a thread with quite a long name"
    assert recorded.spans("[waiting for the door]")[0]["duration"] >= MS
    assert recorded.series("plot: load") == [12.5]
    assert recorded.series("plot: cpu") == [-3]
    assert recorded.series("pool: textures") == [1000, 1024, 24, 0]
    assert [(set_["name"], set_["count"]) for set_ in sonde.report()["frames"]] == [("audio", 1)]


def test_ten_million_zones_take_a_fixed_buffer_and_little_disk(sonde, program):
    faults = int(sonde("record", "--", program, "many", 10**7).stdout)
    assert faults * resource.getpagesize() < 8 << 20
    assert (sonde.folder / "profile.sonde").stat().st_size < 4 * 10**7
    assert sum(counts(sonde).values()) == 10**7


def test_zones_of_uneven_lengths_take_four_bytes_at_most(sonde):
    recording = sonde.folder / "profile.sonde"
    subprocess.run([BUILD / "tests" / "write_zones", recording, "200000"], check=True)
    assert sum(counts(sonde).values()) >= 200_000 > recording.stat().st_size / 4


def test_frames_and_zones_outlast_a_merge_and_an_export(sonde, program):
    sonde("record", "-o", "one.sonde", "--", program, "frames")
    expected = sonde.report("one.sonde")
    sonde("merge", "-o", "merged.sonde", "one.sonde", "one.sonde")
    assert [set_["count"] for set_ in sonde.report("merged.sonde")["frames"]] == [40, 40]
    sonde("export", "--format", "chrome", "-o", "trace.json", "one.sonde")
    exported = zones(sonde, "trace.json")
    assert exported["usual"]["count"] == 40
    assert all(exported[zone["name"]]["self"] == zone["self"] for zone in expected["zones"])


def test_with_no_recorder_there_is_no_memory_thread_or_socket(program):
    with obeying(program) as target:
        process = Path(f"/proc/{target.process.pid}")
        maps = (process / "maps").read_text()
        assert not target.mark(10**7)
        assert (process / "maps").read_text() == maps
        assert len(list((process / "task").iterdir())) == 1
        assert not any("socket" in os.readlink(fd) for fd in (process / "fd").iterdir())


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_disabled_zones_are_nothing(compiled, compiler):
    flags = ("-D_GNU_SOURCE", "-DSONDE_NO_ZONES", "-I", ROOT / "include", "-pthread")
    built = compiled("zones.c", *flags, compiler=compiler)
    subprocess.run([built, "details"], check=True)
    assert b"described" not in built.read_bytes()


def test_more_sites_than_any_table_has_room_for(sonde, program):
    sonde("record", "--", program, "many_sites")
    assert counts(sonde) == {str(site): 3 for site in range(40000)}


def test_what_does_not_match_is_counted_and_recording_goes_on(sonde, program):
    sonde("record", "--", program, "unmatched")
    found = zones(sonde)
    assert counts(sonde) == {"outer": 1, "twice": 1, "left": 1, "moved": 1, "step": 10}
    assert {name for name in found if "unfinished" in found[name]} == {"left", "moved"}
    report = sonde("report").stdout
    assert "2 zone-ends: they matched nothing" in report
    assert "they matched no recorded allocation" in report


@pytest.mark.parametrize("ending", [signal.SIGSEGV, signal.SIGKILL])
def test_a_crash_keeps_the_zones_and_marks_the_open_ones(sonde, program, ending):
    sonde("record", "--", program, "crash", ending.value, status=128 + ending)
    found = {name: (zone["count"], zone.get("unfinished")) for name, zone in zones(sonde).items()}
    assert found == {"outer": (1, 1), "step": (1000, None), "fatal": (1, 1)}
    assert "Unfinished" in sonde("report", "--zones").stdout


@pytest.mark.parametrize("surroundings", ["unprivileged", "denying_perf"])
def test_threads_forks_and_closed_descriptors(sonde, program, surroundings, request):
    script = f"{program} family; exec {program} family"
    sonde("record", "--", "sh", "-c", script, prefix=request.getfixturevalue(surroundings))
    assert counts(sonde) == {"parent": 2, "child": 2, "step": 2 * 30800}
    assert not any("unfinished" in zone for zone in zones(sonde).values())
    assert not Recorded(sonde).lost("zone-ends")


def test_a_program_with_no_environment_is_found_too(sonde, program):
    with obeying(SONDE, "record", "-q", "--", "env", "-i", program, cwd=sonde.folder) as target:
        wait_until(lambda: target.mark(0))
        target.mark(7)
    assert counts(sonde) == {"step": 7}


def test_a_signal_handler_loses_no_zone_uncounted(sonde, program):
    marked = int(sonde("record", "--", program, "signals").stdout)
    lost = dropped_zones(sonde)
    assert sum(counts(sonde).values()) + lost == marked
    assert lost <= 1000


def test_pauses_hold_for_zones_at_once_and_spoil_no_frame(sonde, program):
    sonde("record", "--paused", "--", program, "phases")
    assert counts(sonde)["step"] == 30
    assert sonde.report()["frames"][0]["count"] == 3


@pytest.mark.parametrize("surroundings", ["unprivileged", "denying_perf"])
def test_a_running_program_is_picked_up_again_and_again(sonde, program, surroundings, request):
    prefix = request.getfixturevalue(surroundings)
    with obeying(*prefix, program) as target:
        for count in (5, 70):
            assert not target.mark(1000)
            with attached(sonde, target, target.process.pid, prefix):
                target.mark(count)
            assert counts(sonde) == {"step": count}
            assert Recorded(sonde).spans("step")[0]["thread"] == "named before the recording"


def test_threads_of_a_container_keep_their_tracks(sonde, program):
    require_containers()
    with obeying(SONDE, "record", "-q", "--", *CONTAINER, program, cwd=sonde.folder) as target:
        target.mark(1)
        wait_until(lambda: "step" in counts(sonde))
    recorded = Recorded(sonde)
    thread = recorded.tables["tracks"][recorded.spans("step")[0]["track"]]
    assert thread["number"] == recorded.tables["tracks"][thread["parent"]]["number"] != 1


@contextmanager
def stopped(recorder):
    recorder.send_signal(signal.SIGSTOP)
    try:
        os.waitid(os.P_PID, recorder.pid, os.WSTOPPED)
        yield
    finally:
        recorder.send_signal(signal.SIGCONT)


def dropped_zones(sonde):
    losses = sonde.report().get("losses", [])
    return sum(loss["amount"] for loss in losses if loss["metric"] == "zones")


def test_a_game_never_waits_and_gets_no_false_slow_frame(sonde, program):
    with obeying(program) as target, attached(sonde, target, target.process.pid) as recorder:
        with stopped(recorder):
            for _ in range(150):
                time.sleep(0.002)  # a million zones a second, at most
                target.mark(2000)
            time.sleep(0.1)
            target.mark(0)
            before_gap = time.monotonic_ns()
        wait_until(lambda: target.mark(0) and dropped_zones(sonde))
        target.mark(0)
    assert "[waiting for sonde]" not in zones(sonde)
    assert counts(sonde) == {"step": 300_000 - dropped_zones(sonde)}
    frames = [(f["time"], f["time"] + f["duration"]) for f in Recorded(sonde).spans("frames")]
    assert not any(start < before_gap < end for start, end in frames)
    assert any(start > before_gap for start, _ in frames)


def test_a_flood_waits_once_and_then_its_drops_are_counted(sonde, program):
    with obeying(program) as target, attached(sonde, target, target.process.pid) as recorder:
        with stopped(recorder):
            assert target.mark(10**6)
        wait_until(lambda: dropped_zones(sonde))
    lost = dropped_zones(sonde)
    assert lost > 700_000
    assert counts(sonde) == {"step": 10**6 - lost}
    assert zones(sonde)["[waiting for sonde]"]["count"] == 1
    assert f"{lost:,} zones: sonde fell behind" in sonde("report").stdout


def test_a_program_outlives_a_recorder_that_is_killed(sonde, program):
    with obeying(program) as target:
        with attached(sonde, target, target.process.pid) as recorder:
            recorder.kill()
        assert not target.mark(10**6)
        with attached(sonde, target, target.process.pid):
            target.mark(3)
    assert counts(sonde) == {"step": 3}


def test_a_second_recorder_says_why_it_has_no_zones(sonde, program):
    with obeying(program) as target, attached(sonde, target, target.process.pid):
        second = sonde("record", "-o", "second", "--duration", "0.1", "-p", target.process.pid)
        assert "another sonde is taking the zones" in second.stderr
        assert target.mark(1)


@pytest.mark.parametrize("seed", [1, 2])
def test_a_program_that_overwrites_its_ring_spoils_only_its_zones(sonde, program, seed):
    sonde("record", "--", program, "scribble", seed)
    assert "the program overwrote them" in sonde("report").stdout


@pytest.mark.parametrize("seed", [1, 2])
def test_records_and_a_page_of_nonsense_leave_a_sound_recording(sonde, compiled, seed):
    inner = ("-D_GNU_SOURCE", "-I", ROOT / "runtime", "-I", ROOT / "src")
    before = time.monotonic_ns()
    sonde("record", "--", compiled("zone_damage.c", *inner, *flags_of("sonde-zones")), seed)
    recorded = Recorded(sonde)
    spans = [fact for fact in recorded.facts if fact["kind"] == SPAN]
    assert len(spans) > 1000
    assert before < min(span["time"] for span in spans)
    assert max(span["time"] + span["duration"] for span in spans) < time.monotonic_ns()
    assert recorded.lost("zone-buffers") and not recorded.lost("zone-events")
    sonde("report")
    sonde("view", "-o", "page.html")


# Hands the recorder memory that looks like a program's. It prints whether that was taken up.
KNOCKING = """
import fcntl, mmap, os, socket, struct, sys
name, secret = os.environ["SONDE_ZONES"].split(":")[:2]
memory = os.memfd_create(sys.argv[1], os.MFD_ALLOW_SEALING)
os.ftruncate(memory, 4096)
fcntl.fcntl(memory, fcntl.F_ADD_SEALS, fcntl.F_SEAL_SHRINK)
os.pwrite(memory, b"\\x53\\x89zones1", 8)
before = os.pread(memory, 4096, 0)
door = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
door.connect("\\0" + name)
socket.send_fds(door, [struct.pack("Q", int(secret) ^ int(sys.argv[2]))], [memory])
door.recv(1)
print(os.pread(memory, 4096, 0) != before)
"""


@needs_whole_cpus
@pytest.mark.parametrize(
    ("name", "error", "is_taken"),
    [("sonde-zones", 0, True), ("sonde-zones", 1, False), ("other", 0, False)],
)
def test_only_zones_memory_with_the_secret_is_taken(sonde, name, error, is_taken):
    # On whole CPUs, sonde does not also search the process's descriptors.
    cpu = min(os.sched_getaffinity(0))
    command = [sys.executable, "-c", KNOCKING, name, error]
    assert sonde("record", "-C", cpu, "-F", 10, "--", *command).stdout == f"{is_taken}\n"


@needs_whole_cpus
def test_a_command_on_whole_cpus_has_its_zones(sonde, program):
    sonde("record", "-a", "-F", 10, "--", program, "family")
    assert counts(sonde) == {"parent": 1, "child": 1, "step": 30800}


def test_single_threads_have_no_zones_and_a_note_says_so(sonde, program):
    with obeying(program) as target:
        said = sonde("record", "--duration", "0.1", "-t", target.process.pid).stderr
    assert "the program has zones, which -t leaves out" in said


def test_sonde_keeps_off_the_cpu_of_many_zones_for_as_long_as_they_come(sonde, program):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("there is only one CPU")
    crowd = []
    with sonde.start("record", "-q", "--", program, "crowding") as recorder:
        while recorder.poll() is None:
            crowd.append(int(Path("/proc/loadavg").read_text().split()[3].split("/")[0]))
            time.sleep(0.02)
    if recorder.returncode and max(crowd) > 2 * os.cpu_count():
        pytest.skip("the machine has no CPU to spare")
    assert recorder.returncode == 0


def test_the_main_set_comes_first_and_tiny_frames_blame_no_other_thread(sonde, program):
    sonde("record", "--", program, "two_sets")
    main, audio = sonde.report()["frames"]
    assert (main["name"], audio["name"]) == ("frames", "audio")
    assert len(audio["slowest"]) >= 2
    assert all(zone["tid"] == slow["tid"] for slow in audio["slowest"] for zone in slow["zones"])


def test_a_reloaded_library_gets_its_own_names(sonde, compiled):
    flags = ("-O2", *flags_of("sonde-zones"))
    plugins = [compiled("zone_plugin.c", "-shared", "-fPIC", f'-DNAME="{n}"', *flags) for n in "ab"]
    for exports in ([], ["-rdynamic"]):
        sonde("record", "--", compiled("zone_plugin.c", *exports, *flags), *plugins)
        assert counts(sonde) == {"host": 1, "a": 1, "b": 1}


def test_the_slow_frame_is_found_and_explained(sonde, program):
    summary = sonde("run", "--no-blocked", "--", program, "frames", 25).stderr
    assert "slow-frames" in summary
    report = sonde.report()
    [frames] = report["frames"]
    durations = sorted(frames["durations"])
    assert frames["count"] == len(durations) == sum(b["count"] for b in frames["histogram"]) == 40
    assert (frames["median"], frames["longest"]) == (durations[19], frames["durations"][24])
    for bucket in frames["histogram"]:
        assert bucket["count"] == sum(bucket["low"] <= time < bucket["high"] for time in durations)
    slowest = frames["slowest"][0]
    assert (slowest["number"], slowest["zones"][0]["name"]) == (25, "loading")
    assert slowest["zones"][0]["time"] >= 300 * MS > slowest["zones"][0]["typical"] == 0
    assert slowest["functions"][0]["name"] == "hitch"
    assert not any("_start" in function["name"] for function in slowest["functions"])
    [finding] = [finding for finding in report["findings"] if finding["id"] == "slow-frames"]
    assert all(word in str(finding["evidence"]) for word in ("frame 25", "loading", "hitch"))

    text = sonde(*finding["next"].split()[1:]).stdout
    option, value = text.split("Frame 25 took")[1].split("(")[1].split(")")[0].split()
    assert counts(sonde, option, value)["loading"] == 1


def test_a_chrome_trace_gets_the_same_figures(sonde):
    events = [
        {"ph": "X", "name": "task", "pid": 1, "tid": 1, "ts": 1000 * i, "dur": i}
        for i in range(1, 201)
    ]
    (sonde.folder / "trace.json").write_text(json.dumps(events))
    task = zones(sonde, "trace.json")["task"]
    assert [task[key] for key in ("median", "p99", "longest")] == [100_000, 198_000, 200_000]


def test_a_program_with_no_zones_gets_the_flags_to_add(sonde):
    sonde("record", "--", "true")
    assert "pkg-config --cflags --libs sonde-tracy" in sonde("report", "--zones", status=1).stderr
