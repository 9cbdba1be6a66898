"""`sonde heap` on programs whose allocations are known."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support import contains, is_whole, needs, wait_until, weight, whole_share
from targets import keeping, require_containers

LIBRARIES = Path("/usr/lib/x86_64-linux-gnu")
PAGE = 4096
NO_LEAK_CHECK = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}
FLAGS = ("-O2", "-g", "-w", "-fno-builtin", "-rdynamic", "-pthread")
NO_TABLES = ["-g0", "-fno-asynchronous-unwind-tables"]


def allocator(name, file):
    absent = pytest.mark.skipif(not (LIBRARIES / file).exists(), reason=f"{name} is not installed")
    return pytest.param(LIBRARIES / file, marks=absent, id=name)


over_each_allocator = pytest.mark.parametrize(
    "behind",
    [
        pytest.param(None, id="glibc"),
        allocator("jemalloc", "libjemalloc.so.2"),
        allocator("tcmalloc", "libtcmalloc_minimal.so.4"),
    ],
)


class Heap:
    def __init__(self, sonde, program):
        self.sonde, self.program = sonde, program

    def __call__(self, *scenario, options=(), behind=None, program=None, **more):
        # Through a shell, so that the allocator is not sonde's own too.
        script = f'LD_PRELOAD="{behind}:$LD_PRELOAD" exec "$@"'
        shell = ["sh", "-c", script, "sh"] if behind else []
        command = [*shell, program or self.program, *scenario]
        return self.sonde("heap", *options, "--", *command, **more)

    def of(self, metric, *calls, options=()):
        if not self.sonde.report(*options)["totals"].get(metric):
            return 0
        return weight(self.sonde.stacks(*options, metric=metric), *calls)

    def selves(self, *options):
        return {row["name"]: row["self"] for row in self.sonde.report(*options)["functions"]}

    def figures(self, function, *metrics):
        own = self.selves()[function]
        return tuple(own.get(metric, 0) for metric in metrics)


@pytest.fixture
def heap(sonde, compiled):
    return Heap(sonde, compiled("allocates.c", *FLAGS))


def plugin(compiled, name, size):
    flags = ("-O2", "-shared", "-fPIC", f"-DNAME={name}", f"-DSIZE={size}")
    return compiled("allocating_plugin.c", *flags)


COUNT_BYTES_LIVE = ("alloc-count", "alloc-bytes", "live-bytes")


@over_each_allocator
def test_the_malloc_family(heap, behind):
    heap("family", behind=behind)
    assert heap.figures("family", *COUNT_BYTES_LIVE) == (9, 255, 0)


@over_each_allocator
def test_jemalloc_s_own_functions(heap, behind):
    heap("extended", behind=behind)
    assert heap.figures("extended", *COUNT_BYTES_LIVE) == (5, 25143, 20000)


@over_each_allocator
def test_realloc_moves_a_block_to_its_stack_unless_it_fails(heap, behind):
    heap("reallocs", behind=behind)
    assert heap.figures("first", *COUNT_BYTES_LIVE, "peak-bytes") == (1, 100, 0, 0)
    assert heap.figures("regrow", *COUNT_BYTES_LIVE, "peak-bytes") == (6, 11111007, 7, 10**7)
    assert heap.figures("second", *COUNT_BYTES_LIVE, "short-lived") == (1, 50, 50, 0)
    assert heap.figures("third", *COUNT_BYTES_LIVE) == (1, 30, 0)


@over_each_allocator
def test_every_new_and_delete(heap, compiled, behind):
    heap(program=compiled("news.cc", "-w"), behind=behind)
    assert heap.figures("forms", *COUNT_BYTES_LIVE) == (12, 16191, 0)


@pytest.mark.skipif(not (LIBRARIES / "libc++.so.1").exists(), reason="libc++ is not installed")
def test_new_and_delete_of_llvm_s_library(heap, compiled):
    libraries = ("-nostdlib++", "-Wl,--no-as-needed", "-l:libc++.so.1", "-l:libc++abi.so.1")
    heap(
        program=compiled(
            "news.cc", "-std=c++17", "-fsized-deallocation", "-w", *libraries, compiler="clang++"
        )
    )
    assert heap.figures("forms", *COUNT_BYTES_LIVE) == (12, 16191, 0)


def test_over_a_sanitizer_s_allocator(heap, compiled):
    heap("phases", program=compiled("allocates.c", *FLAGS, "-fsanitize=address"), env=NO_LEAK_CHECK)
    assert heap.figures("second", *COUNT_BYTES_LIVE) == (2, 6, 4)


def test_a_program_keeps_its_own_new(heap, compiled):
    heap(program=compiled("news.cc", "-w", "-DPOOL"))
    assert heap.of("alloc-bytes", "forms") == 16191 + 6 * 16
    assert heap.of("live-bytes", "forms") == 0


def test_new_in_a_library_that_a_c_program_opens(heap, compiled):
    heap("plugins", 1, compiled("news.cc", "-w", "-shared", "-fPIC"))
    assert heap.figures("forms", *COUNT_BYTES_LIVE) == (12, 16191, 0)


def test_the_peak_is_one_instant(heap, sonde):
    said = heap("peak").stderr
    peaks = {name: own["peak-bytes"] for name, own in heap.selves().items() if own["peak-bytes"]}
    assert peaks == {"first": 3000000, "second": 2000000, "third": 1000000}
    assert heap.figures("kept", "live-bytes", "live-count", "short-lived") == (100, 1, 0)
    assert heap.figures("brief", "alloc-count", "short-lived") == (200000, 200000)
    findings = {finding["id"]: finding for finding in sonde.report()["findings"]}
    assert set(findings) == {"heap-peak", "heap-churn"}
    assert findings["heap-peak"]["next"] == "sonde report --function first"
    assert findings["heap-churn"]["next"] == "sonde report --metric short-lived --function brief"
    assert "5.72 MiB at its peak, 50.0% from first < peak < main" in " ".join(said.split())
    assert re.search(r"16 B +>99.9% +200,000 +4.58 MiB", sonde("report").stdout)


@over_each_allocator
def test_blocks_that_other_threads_free(heap, behind):
    heap("threads", 4, 50000, behind=behind)
    selves = heap.selves()
    assert [selves[name]["alloc-count"] for name in ("first", "second", "regrow")] == [100000] * 3
    assert [selves[name]["live-bytes"] for name in ("first", "second", "regrow")] == [384, 0, 384]


def test_the_peak_follows_the_order_of_threads(heap):
    heap("turns")
    assert heap.figures("first", "peak-bytes", "live-bytes") == (200000, 100000)


def test_threads_are_ordered_without_the_cpu_s_counter(heap, sonde):
    require_containers()
    source = "/sys/devices/system/clocksource/clocksource0/current_clocksource"
    (sonde.folder / "source").write_text("hpet\n")
    script = f'mount --bind source {source} && exec "$@"'
    heap("turns", prefix=["unshare", "--mount", "sh", "-c", script, "sh"])
    assert heap.figures("first", "peak-bytes", "live-bytes") == (200000, 100000)


def test_brief_threads_keep_their_own_blocks(heap, sonde):
    heap("relay", 40)
    kept = sonde.stacks(metric="live-bytes")
    sizes = {stack[0]: size for stack, size in kept.items() if "kept" in stack}
    assert sizes == {f"keeper-{serial}": 10 for serial in range(80)}


def test_the_file_does_not_grow_with_a_thread_for_each_request(heap, sonde):
    assert "shown as one" in " ".join(heap("relay", 2500).stderr.split())
    kept = sonde.stacks(metric="live-bytes")
    sizes = {stack[0]: size for stack, size in kept.items() if "kept" in stack}
    assert sum(sizes.values()) == 50000
    assert sizes["keeper-*"] > 48000
    assert len(sonde.report("--sort", "thread")["groups"]) < 200


def test_a_thread_for_which_there_is_no_room_runs_on(heap):
    assert "1 thread is not recorded" in heap("cramped").stderr
    assert heap.figures("kept", "live-bytes") == (10,)


def test_children_with_and_without_exec(heap, sonde):
    """One is forked behind the C library's back, and one clears its environment."""
    heap("forks")
    assert heap.figures("first", *COUNT_BYTES_LIVE) == (1, 1000, 1000)
    assert heap.figures("second", *COUNT_BYTES_LIVE) == (4, 800, 800)
    assert heap.figures("kept", *COUNT_BYTES_LIVE) == (5000, 50000, 50000)
    assert whole_share(sonde.stacks(metric="alloc-count")) == 1
    assert "peaks of 6 processes" in " ".join(sonde("report").stdout.split())


@pytest.mark.parametrize(
    ("way", "status"), [("crash", 139), ("kill", 137), ("_exit", 3), ("close", 0)]
)
def test_an_abrupt_end_loses_nothing(heap, way, status):
    heap("end", way, status=status)
    assert heap.of("live-bytes", "main", "end") == 50001


def test_a_sandbox_is_not_set_off(heap):
    assert "seccomp filter" in heap("end", "sandbox").stderr
    assert heap.of("live-bytes", "end", "kept") == 50000


def test_libraries_that_take_each_other_s_place(heap, compiled):
    """Their frames differ in size, and their thread-local storage is allocated on first use."""
    heap("plugins", 20, plugin(compiled, "alpha", 1000), plugin(compiled, "omega", 3000))
    assert heap.of("live-bytes", "plugins", "use_plugin", "enter", "alpha") >= 10 * 1000
    assert heap.figures("alpha", *COUNT_BYTES_LIVE) == (10, 10000, 10000)
    assert heap.figures("omega", *COUNT_BYTES_LIVE) == (10, 30000, 30000)
    assert whole_share(heap.sonde.stacks(metric="alloc-count")) == 1


def test_no_deadlock_with_the_loader(heap, compiled):
    heap("racing_plugins", 200, plugin(compiled, "alpha", 1000), plugin(compiled, "omega", 3000))
    assert heap.figures("alpha", "alloc-bytes") == (200 * 1000,)
    assert heap.figures("omega", "alloc-bytes") == (200 * 3000,)
    assert heap.figures("brief", "alloc-count") == (300000,)


def test_a_very_long_name(heap, compiled):
    name = "long" * 20000
    heap("plugins", 1, plugin(compiled, name, 1000))
    assert heap.of("alloc-count", "enter", name) >= 1


@pytest.mark.parametrize(
    ("compiler", "flags"),
    [
        ("gcc", ["-fomit-frame-pointer"]),
        ("gcc", ["-O0"]),
        ("clang", ["-fomit-frame-pointer"]),
        ("gcc", NO_TABLES),
        ("gcc", ["-O0", *NO_TABLES]),
    ],
)
def test_every_stack_is_the_true_one(heap, sonde, compiled, compiler, flags):
    heap("maze", 7, program=compiled("allocates.c", *FLAGS, *flags, compiler=compiler))
    counts, sizes = sonde.stacks(metric="alloc-count"), sonde.stacks(metric="alloc-bytes")
    assert len(counts) > 3000
    for stack, count in counts.items():
        path = "".join(name[-1] for name in stack if name.startswith("turn_"))
        assert contains(stack, "main", "maze")
        assert sizes[stack] == count * int("1" + path, 3), stack


def test_stacks_through_signals_fibers_and_realigned_frames(heap, sonde):
    heap("odd_stacks")
    stacks = {stack[-1]: stack for stack in sonde.stacks(metric="alloc-count")}
    assert all(map(is_whole, stacks.values()))
    assert contains(stacks["first"], "main", "odd_stacks")
    assert stacks["first"][-2] == "on_signal"
    assert stacks["second"][2:] == ("in_fiber", "second")
    assert contains(stacks["third"], "main", "odd_stacks", "realigned", "third")


@pytest.mark.parametrize(("depth", "whole"), [(10000, True), (20000, False)])
def test_deep_stacks(heap, sonde, depth, whole):
    heap("deep", depth)
    stacks = {stack[-1]: stack for stack in sonde.stacks(metric="alloc-count")}
    assert is_whole(stacks["first"]) == whole
    assert stacks["first"].count("descend") >= min(depth + 1, 16000)
    assert contains(stacks["second"], "main", "deep", "second")


def test_threads_and_fibers_without_unwind_tables(heap, sonde, compiled):
    program = compiled("allocates.c", *FLAGS, *NO_TABLES)
    heap("threads", 4, 5000, program=program)
    assert heap.of("alloc-count", "start_thread", "trade", "second") == 10000
    heap("odd_stacks", program=program)
    stacks = {stack[-1]: stack for stack in sonde.stacks(metric="alloc-count")}
    assert contains(stacks["first"], "main", "odd_stacks")
    assert stacks["first"][-2] == "on_signal"
    assert stacks["second"][1:] == ("[truncated]", "second")


@needs("node")
def test_stacks_through_generated_code(sonde):
    """The size of a buffer tells who asked for it."""
    script = """function small() { return Buffer.allocUnsafeSlow(1000); }
        function large() { return Buffer.allocUnsafeSlow(3000); }
        for (let i = 0; i < 30000; i++) small(), large();
        console.log(process.pid);
        setTimeout(() => {}, 200);"""
    flags = ["--perf-basic-prof", "--interpreted-frames-native-stack", "--no-turbo-inlining"]
    pid = sonde("heap", "--", "node", *flags, "-e", script).stdout.strip()
    Path(f"/tmp/perf-{pid}.map").unlink()
    assert whole_share(sonde.stacks(metric="alloc-count")) > 0.98
    sizes = keeping(
        sonde.stacks(metric="alloc-bytes"),
        lambda name: (found := re.search(r"\b(small|large) ", name)) and found[1],
    )
    assert weight(sizes, "large") - weight(sizes, "small") == pytest.approx(6e7, rel=0.03)


@over_each_allocator
def test_mappings(heap, behind):
    heap("mappings", options=["--mmap"], behind=behind)
    assert heap.figures("mappings", *COUNT_BYTES_LIVE) == (2, 115 * PAGE, 85 * PAGE)
    assert heap.of("live-bytes", "main") == 85 * PAGE + 50000000


def test_mappings_are_left_out_by_default(heap):
    heap("mappings")
    assert "mappings" not in {name for name, own in heap.selves().items() if own["alloc-count"]}


def test_only_one_phase(heap):
    heap("phases", options=["--paused"])
    assert heap.sonde.report()["totals"]["alloc-bytes"] == 6
    assert heap.figures("second", "live-bytes") == (4,)


def test_sampling_is_unbiased_and_states_its_error(heap, sonde):
    said = heap("mixed", options=["--sample", "16K"]).stderr
    rows = {row["name"]: row for row in sonde.report()["functions"]}
    truths = {"brief": (10**6, 100), "kept": (10**5, 200), "first": (10**4, 40000)}
    for name, (count, size) in truths.items():
        own, error = rows[name]["self"], rows[name]["self_error"]
        for metric, truth in (("alloc-count", count), ("alloc-bytes", count * size)):
            assert abs(own[metric] - truth) <= 2.7 * error[metric] < 0.2 * truth
    assert rows["brief"]["self"]["live-bytes"] == rows["first"]["self"]["live-bytes"] == 0
    assert rows["brief"]["self"]["short-lived"] == rows["brief"]["self"]["alloc-count"]
    assert rows["kept"]["self"]["live-bytes"] == rows["kept"]["self"]["alloc-bytes"]
    assert rows["second"]["self"]["live-bytes"] == 50000000
    assert "±" in said


@pytest.mark.parametrize("period", [2048, 4096, 6144, 8192, 40960])
def test_sampling_falls_in_step_with_no_program(heap, period):
    heap("in_step", period, options=["--sample", "4K"])
    selves = heap.selves()
    counts = [selves[name]["alloc-count"] for name in ("first", "second")]
    assert counts == pytest.approx([200000] * 2, rel=0.04)


def test_a_sampled_total_is_closer_than_independent_picks_would_make_it(heap, sonde):
    """Those would be off by 5 % as a rule, and pass this about once in 40 times."""
    for _ in range(25):
        heap("hoard", 4000, 999, options=["-q", "--sample", "10000"])
        assert sonde.report()["totals"]["alloc-bytes"] == pytest.approx(3996000, rel=0.075)


def test_sampling_names_the_start_of_a_thread_without_its_lines(heap, sonde):
    heap("hoard", 1000, 10000, options=["--sample", "512K"])
    assert heap.of("live-bytes", "__libc_start_main")
    lines = sonde("report", "--sort", "line").stdout
    assert "allocates.c:" in lines
    assert "libc-start.c" not in lines


def test_sampling_follows_threads_and_libraries(heap, compiled):
    libraries = plugin(compiled, "alpha", 1000), plugin(compiled, "omega", 3000)
    heap("racing_plugins", 20, *libraries, options=["--sample", "20"])
    assert heap.figures("omega", *COUNT_BYTES_LIVE) == (20, 60000, 60000)
    assert heap.figures("brief", "live-bytes") == (0,)


def ask(service, request):
    service.stdin.write(request)
    service.stdin.flush()
    assert service.stdout.read(len(request)) == b"." * len(request)


def total_so_far(sonde, metric):
    result = sonde("report", "--json", status=None)
    found = re.search(rf'"totals":\s*{{[^}}]*"{metric}":\s*(\d+)', result.stdout)
    return int(found[1]) if found else 0


def moment_after(sonde, metric, total, before_start):
    """A time of the recording that is past, and at which it had that total."""
    after_start = time.monotonic()
    wait_until(lambda: total_so_far(sonde, metric) == total)
    moment = round(time.monotonic() - before_start + 0.001, 3)
    wait_until(lambda: time.monotonic() > after_start + moment)
    return moment


def serving(sonde, heap):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return sonde.start("heap", "-q", "--", heap.program, "serve", **pipes)


def test_a_running_service_shows_what_grew_between_two_moments(heap, sonde):
    before_start = time.monotonic()
    with serving(sonde, heap) as service:
        ask(service, b"1")
        moment = moment_after(sonde, "live-bytes", 10**6, before_start)
        ask(service, b"23")
        wait_until(lambda: total_so_far(sonde, "alloc-count") == 300000)
        grown = sonde.stacks("--time", f"{moment},", metric="growth-bytes")
        assert weight(grown, "second") == sum(grown.values()) == 2 * 10**6
        assert sum(sonde.stacks("--time", f",{moment}", metric="live-bytes").values()) == 10**6
    assert service.returncode == 0


def test_a_stack_that_shrank_has_no_growth(heap, sonde):
    before_start = time.monotonic()
    with serving(sonde, heap) as service:
        ask(service, b"4")
        moment = moment_after(sonde, "live-bytes", 4 * 10**6, before_start)
        ask(service, b"51")
    grown = sonde.stacks("--time", f"{moment},", metric="growth-bytes")
    assert weight(grown, "first") == sum(grown.values()) == 10**6
    assert "first" in sonde("flame", "--metric", "growth-bytes", "--time", f"{moment},").stdout


def test_the_file_does_not_grow_with_the_allocations(heap, sonde):
    heap("churn", 0, 1500000)
    assert sonde.report()["totals"]["alloc-count"] == 3000000
    assert (sonde.folder / "profile.sonde").stat().st_size < 20000


def test_a_killed_recorder_frees_the_target_and_leaves_a_file(heap, sonde):
    with serving(sonde, heap) as service:
        ask(service, b"1")
        wait_until(lambda: total_so_far(sonde, "live-bytes") == 10**6)
        service.send_signal(signal.SIGKILL)
        ask(service, b"3" * 20)
    assert heap.figures("first", "live-bytes") == (10**6,)


def test_steady_growth_is_told_from_a_large_start(heap, sonde):
    heap("leak")
    finding = sonde.report()["findings"][0]
    assert (finding["id"], finding["next"]) == (
        "heap-growth",
        "sonde report --metric live-bytes --function kept",
    )


@needs("valgrind")
@pytest.mark.parametrize(
    "command", [["ls", "-lR", "/usr/share/doc/bash"], ["sed", "s/a.*b/c/g", __file__]]
)
def test_totals_agree_with_valgrind(sonde, command):
    environment = {"PATH": os.environ["PATH"], "LC_ALL": "C"}
    checked = subprocess.run(
        ["valgrind", "--run-libc-freeres=no", "--undef-value-errors=no", *command],
        capture_output=True,
        errors="replace",
        env=environment,
        check=True,
    )
    said = checked.stderr.replace(",", "")
    live, count, size = re.search(
        r"exit: (\d+) .*?(\d+) allocs.*? (\d+) bytes", said, re.S
    ).groups()
    sonde("heap", "--", *command, env=environment)
    totals = sonde.report()["totals"]
    assert [totals[metric] for metric in COUNT_BYTES_LIVE] == [int(count), int(size), int(live)]


def test_a_static_program_is_refused(heap, sonde, compiled):
    program = compiled("own_malloc.c", "-static")
    assert "linked statically" in heap(program=program, status=125).stderr
    assert not (sonde.folder / "profile.sonde").exists()
    said = sonde("heap", "--", "sh", "-c", f"{program}; true").stderr
    assert "1 program is not recorded" in said


def test_a_static_child_of_system_is_counted(sonde, compiled):
    script = f"import os; os.system('{compiled('own_malloc.c', '-static')}')"
    assert "1 program is not recorded" in sonde("heap", sys.executable, "-Sc", script).stderr


def test_a_program_with_its_own_malloc_is_not_said_to_allocate_nothing(heap, sonde, compiled):
    assert "malloc() of its own" in heap(program=compiled("own_malloc.c"), status=125).stderr
    report = sonde("report").stdout
    assert "malloc() of its own" in report
    assert "0 B" not in report


@pytest.mark.skipif(os.geteuid() != 0, reason="it needs root")
def test_a_setuid_program_is_not_said_to_allocate_nothing(heap, sonde):
    program = Path(shutil.copy(heap.program, sonde.folder))
    if os.statvfs(program).f_flag & os.ST_NOSUID:
        pytest.skip("the folder's file system ignores setuid")
    os.chown(program, 65534, -1)
    program.chmod(0o4755)
    assert "did not load sonde's library" in heap("family", program=program, status=125).stderr


@pytest.mark.parametrize("size", ["0", "-1", "12X", "", "nan", "2000G", "1iB"])
def test_a_bad_interval(sonde, size):
    assert "--sample takes a size" in sonde("heap", "--sample", size, "true", status=125).stderr


def test_diff_and_exports(heap, sonde):
    heap("hoard", 1000, 10, options=["-o", "before.sonde"])
    heap("hoard", 1000, 11, options=["-o", "after.sonde"])
    assert (
        "kept" in sonde("diff", "--fail-above", 5, "before.sonde", "after.sonde", status=1).stdout
    )
    sonde("export", "-o", "heap.pb.gz", "after.sonde")
    assert sonde.report("heap.pb.gz")["totals"]["live-bytes"] == 11000
