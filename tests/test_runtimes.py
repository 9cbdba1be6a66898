"""Whole stacks and right names in other languages. Each program spends 75 % of its working time
under first() and 25 % under second()."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import CONDA, PROGRAMS, is_whole, needs_perf_events, share, weight, whole_share
from symbolizing import tool
from targets import keeping, recorded

pytestmark = needs_perf_events
JAVA_MAP = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit"]


@pytest.fixture
def record_runtime(sonde):
    """Records a runtime, and removes the perf maps that it leaves."""

    def record(runtime, *words):
        if not shutil.which(runtime):
            pytest.skip(f"{runtime} is not installed")
        stacks = recorded(sonde, runtime, *words)
        for thread in sonde.report("--sort", "thread")["groups"]:
            Path(f"/tmp/perf-{thread['tid']}.map").unlink(missing_ok=True)
        return stacks

    return record


def matching(stacks, pattern):
    return keeping(stacks, lambda name: (found := re.search(pattern, name)) and found[1])


def assert_shares(stacks, *callers):
    """No caller is ever skipped, and the shares are right."""
    first, second = (weight(stacks, *callers, name, "spin") for name in ("first", "second"))
    assert first + second >= 0.98 * weight(stacks, "spin") > 100
    assert first / (first + second) == pytest.approx(0.75, abs=0.1)


@pytest.mark.parametrize("flag", ["--perf-basic-prof", "--perf-prof"])
def test_node(record_runtime, flag):
    options = ["--interpreted-frames-native-stack", "--no-turbo-inlining"]
    stacks = record_runtime("node", flag, *options, PROGRAMS / "stages.js")
    assert whole_share(stacks) > 0.98
    assert_shares(matching(stacks, r"\b(rounds|first|second|spin) .*stages.js"), "rounds")


def test_node_with_no_flag(sonde, record_runtime):
    stacks = record_runtime("node", PROGRAMS / "stages.js")
    assert whole_share(stacks) > 0.98
    assert share(stacks, "[generated]") > 0.5
    assert "--perf-basic-prof" in sonde("report").stdout


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("classes")
    tool("javac", "-d", folder, PROGRAMS / "Stages.java")
    return folder


@pytest.mark.parametrize("sign", "+-")
def test_java_with_and_without_frame_pointers(record_runtime, classes, sign):
    options = [f"-XX:{sign}PreserveFramePointer", "-XX:-Inline", "-Xbatch", "-cp", classes]
    stacks = record_runtime("java", *JAVA_MAP, *options, "Stages")
    assert whole_share(stacks) > 0.98
    # Whether it is compiled or not, each of main(), round() and its callee has one frame.
    whole = {stack: samples for stack, samples in stacks.items() if is_whole(stack)}
    methods = matching(whole, r"(^Interpreter$|(?<=Stages\.)\w+)")
    depths = {len(stack) - 1 for stack in methods if stack[-1] == "spin"}
    assert depths == {4}
    first, second = weight(methods, "first", "spin"), weight(methods, "second", "spin")
    assert first / (first + second) == pytest.approx(0.75, abs=0.1)


def test_java_with_no_flag(sonde, record_runtime, classes):
    assert whole_share(record_runtime("java", "-cp", classes, "Stages")) > 0.98
    assert "-XX:+DumpPerfMapAtExit" in sonde("report").stdout


def test_python_and_its_forked_child(record_runtime):
    python = shutil.which("python3", path=CONDA / "bin") or sys.executable
    trial = [python, "-c", "import sys; sys.activate_stack_trampoline"]
    if subprocess.run(trial, capture_output=True, check=False).returncode:
        pytest.skip("it needs CPython 3.12 or later")
    stacks = record_runtime(python, "-X", "perf", PROGRAMS / "stages.py")
    assert whole_share(stacks) > 0.99
    assert share(stacks, "[generated]") < 0.01
    assert_shares(matching(stacks, r"^py::([\w<>]+):.*stages.py"), "<module>", "rounds")


GO_BUILDS = pytest.mark.parametrize(
    "flags", [[], ["-ldflags=-s -w", "-buildmode=pie"]], ids=["plain", "stripped"]
)


@GO_BUILDS
def test_go_while_it_preempts_and_collects(sonde, tmp_path, flags):
    tool("go", "build", *flags, "-o", tmp_path / "stages", PROGRAMS / "stages.go")
    stacks = recorded(sonde, "./stages", "busy")
    assert whole_share(stacks) > 0.98
    assert share(stacks, "runtime.goexit", "runtime.main", "main.main") > 0.2
    assert_shares(matching(stacks, r"^main\.(\w+)$"), "main")
    assert "system stack" in sonde("report").stdout


@GO_BUILDS
def test_go_with_c(sonde, tmp_path, flags):
    tool("go", "build", *flags, "-o", tmp_path / "with_c", PROGRAMS / "with_c.go")
    stacks = recorded(sonde, "./with_c")
    assert whole_share(stacks) > 0.98
    assert weight(stacks, "runtime.asmcgocall") > 5
    assert weight(matching(stacks, r"(cgocallback|main.spin)$"), "cgocallback", "main.spin") > 5


@pytest.mark.parametrize("mangling", [[], ["-Csymbol-mangling-version=v0"]], ids=["usual", "v0"])
def test_rust(sonde, compiled, mangling):
    stacks = recorded(sonde, compiled("stages.rs", "-O", *mangling))
    assert whole_share(stacks) > 0.99
    assert_shares(
        matching(stacks, r"^(?:stages::)?(start_thread|first|second|spin)$"), "start_thread"
    )
