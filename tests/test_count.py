"""`sonde count` runs programs as they run natively, and counts them exactly."""

import os
import platform
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support import weight

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="it needs x86-64")
WORK = 2002
SCENES = ("translated.c", "-O1", "-g", "-pthread")


@pytest.fixture
def scene(sonde, compiled):
    def run(name, *options, flags=(), **more):
        return sonde("count", *options, "--", compiled(*SCENES, *flags), name, **more)

    return run


def instructions(sonde):
    return sonde.stacks(metric="instructions")


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_equals_single_stepping(sonde, compiled, level):
    program = compiled("bare.c", "-nostdlib", level, "-static", "-fno-stack-protector")
    steps = subprocess.check_output([compiled("stepper.c"), program])
    sonde("count", "--", program)
    assert sum(instructions(sonde).values()) == int(steps) > 1000


def test_two_runs_agree(sonde):
    def run():
        sonde("count", "--", "sort", input="b\na\n")
        return instructions(sonde)

    assert run() == run()


def test_signals_disturb_no_count(sonde, scene):
    calls = int(scene("signals").stdout)
    in_work = sum(count for stack, count in instructions(sonde).items() if stack[-1] == "work")
    assert in_work == calls * WORK
    assert weight(sonde.stacks(metric="calls"), "signals", "work") >= calls
    assert weight(sonde.stacks(metric="calls"), "tick") >= 100


def test_paths_survive_longjmp_from_a_fault(sonde, scene):
    scene("faults")
    assert weight(instructions(sonde), "main", "faults", "work") == 10 * WORK


@pytest.mark.parametrize("flags", [(), ("-static",)])
def test_threads_run_in_parallel_and_children_count(sonde, scene, flags):
    scene("threads", flags=flags)
    assert weight(instructions(sonde), "work") == 3 * WORK
    assert weight(instructions(sonde), "answer", "work") == WORK


def test_coroutines_keep_their_paths(sonde, scene):
    scene("coroutines")
    assert weight(instructions(sonde), "main", "coroutines", "work") == 5 * WORK
    assert weight(instructions(sonde), "coroutine", "work") == 5 * WORK


@pytest.mark.parametrize("name", ["contexts", "vectors", "alignment", "libraries", "spawning"])
def test_behaves_as_it_does_natively(scene, compiled, name):
    if name == "vectors" and "avx512f" not in Path("/proc/cpuinfo").read_text():
        pytest.skip("this CPU has no AVX-512")
    assert scene(name).stdout == subprocess.check_output([compiled(*SCENES), name], text=True)


def test_libraries_at_one_address_keep_their_names(sonde, scene):
    scene("libraries")
    assert weight(sonde.stacks(metric="calls"), "libraries", "zlibCompileFlags") == 3


def test_exceptions_and_tail_calls(sonde, compiled, tmp_path):
    source = tmp_path / "unwinding.cc"
    source.write_text(
        """#define APART extern "C" __attribute__((noinline))
        volatile int sum;
        APART void leaf() { sum++; }
        APART void jumper() { sum++; leaf(); }
        APART void thrower(int depth) { if (!depth) throw 1; thrower(depth - 1); sum++; }
        int main() { for (int i = 0; i < 50; i++) try { thrower(i); } catch (int) { jumper(); } }"""
    )
    sonde("count", "--", compiled(source, "-O2"))
    calls = sonde.stacks(metric="calls")
    assert weight(calls, "main", "jumper", "leaf") == 50
    assert sum(n for stack, n in calls.items() if stack[-1] == "thrower") == sum(range(51))


def test_totals_survive_the_limit_of_paths(sonde, scene):
    scene("coroutines")
    whole = sum(instructions(sonde).values())
    assert "raise --max-paths" in scene("coroutines", "--max-paths", 10).stderr
    assert sum(instructions(sonde).values()) == whole
    report = sonde("report").stdout
    assert "  truncated: " in report
    assert "unwind-tables" not in report, "no way of building changes a count's paths"


def test_rewritten_code(scene):
    assert int(scene("generated").stdout) == sum(range(1000))


def test_requests_of_callgrind(sonde, scene):
    scene("requests")
    assert weight(instructions(sonde), "work") == 2 * WORK


@pytest.mark.parametrize(("option", "works"), [("--toggled-off", 1), ("--stopped", 0)])
def test_collection_can_start_off(sonde, scene, option, works):
    said = scene("requests", option).stderr
    assert ("never switched collection on" in said) == (not works)
    if works:
        assert weight(instructions(sonde), "work") == works * WORK


def test_a_diff_of_counts_fails_only_on_growth(sonde, scene):
    scene("requests", "-o", "less.sonde")
    scene("coroutines", "-o", "more.sonde")
    check = ("--function", "work", "--fail-above", 0)
    sonde("diff", "less.sonde", "less.sonde", *check)
    sonde("diff", "more.sonde", "less.sonde", *check)
    assert "grew" in sonde("diff", "less.sonde", "more.sonde", *check, status=1).stderr


def test_one_function(sonde, scene):
    scene("coroutines", "--function", "wor?")
    assert sum(instructions(sonde).values()) == 10 * WORK


def test_crash_keeps_counts(sonde, scene):
    scene("crash", status=128 + signal.SIGILL)
    assert weight(instructions(sonde), "work") == WORK


def test_what_cannot_be_carried_is_named(sonde, scene):
    assert "32-bit system call" in scene("old_call", status=125).stderr
    program = sonde.folder / "old"
    program.write_bytes(b"\x7fELF\x01" + bytes(200))
    program.chmod(0o755)
    assert "is a 32-bit program" in sonde("count", "--", program, status=125).stderr


def test_script_keeps_its_arguments_and_environment(sonde):
    script = sonde.folder / "script"
    script.write_text('#!/bin/sh -e\necho "$0" "$@"; env | sort; readlink /proc/self/exe; exit 3\n')
    script.chmod(0o755)
    options = {"env": {"PATH": os.environ["PATH"]}}
    native = subprocess.run(
        [script, "a b"], cwd=sonde.folder, capture_output=True, text=True, check=False, **options
    )
    assert sonde("count", "--", script, "a b", status=3, **options).stdout == native.stdout


@pytest.mark.parametrize(
    "command",
    [
        ["perl", "-e", "eval { die 'x' }; print $@, `echo child`"],
        ["go", "version"],
        ["git", "hash-object", "/bin/sh"],
    ],
    ids=lambda command: command[0],
)
def test_real_program(sonde, command):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    assert sonde("count", "--", *command).stdout == subprocess.check_output(command, text=True)
