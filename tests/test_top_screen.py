"""`sonde top` in a terminal, worked by its keys."""

import re
import signal
import subprocess

import pytest

from support import SONDE, needs, needs_perf_events, needs_whole_cpus, wait_until, weight
from terminal import Terminal
from watching import namespace

pytestmark = needs("ps")


@pytest.fixture
def room(tmp_path, compiled):
    with namespace(tmp_path, compiled) as made:
        yield made


def top(room, *arguments, prefix=(), **size):
    words = [*room.enter, *prefix, SONDE, "top", "-d", "0.1", *arguments]
    terminal = room.stack.enter_context(Terminal(room.folder, *words, **size))
    terminal.shows("F10Quit")
    return terminal


def select(terminal, text):
    terminal.press("/", text).shows("following", "Search")
    terminal.press("Enter").shows("F10Quit")


def test_it_fits_any_size_and_restores_the_terminal(room):
    terminal = top(room)
    terminal.shows(r"^CPU .*%.*Load", "^Mem", "^Swap", "^Tasks 2,", "RES/s", "CPU%▼", "crowd 0")
    for columns, rows, title in ((200, 50, "PPID.*TIME"), (3, 2, ""), (40, 10, "PID.*Command")):
        terminal.tmux("resize-window", "-x", columns, "-y", rows)
        terminal.shows(title)
    terminal.press("F1").shows("hot functions")
    terminal.press("x", "q").shows("status 0", "same modes")


@pytest.mark.parametrize("name", ["TERM", "INT", "HUP", "SEGV", "PROF", "PWR", "RTMAX"])
def test_a_signal_restores_the_terminal(tmp_path, name):
    # The sanitizers would take a fault for themselves.
    with Terminal(tmp_path, "env", "ASAN_OPTIONS=handle_segv=0", SONDE, "top") as terminal:
        terminal.shows("F10Quit")
        terminal.tmux("run-shell", f"kill -{name} {terminal.pid}")
        terminal.shows("status", "same modes", without="F10Quit")


def test_sorting_by_menu_letter_and_mouse(room):
    small, large = room.obeying("small"), room.obeying("large")
    large("grow 40")
    small("compute 100")
    terminal = top(room, prefix=["env", "TERM=xterm"])  # for its way of reporting clicks
    terminal.press("M").shows("RES▼", "large", "small")
    terminal.press("I").shows("RES▲", "small", "large")
    terminal.press(">").shows("Sort by")
    terminal.press("gpu", "Down", "Enter").shows(r"TIME\+▼", "small", "large", without="Sort by")
    lines = terminal.shows("PID").splitlines()
    titles = next(row for row, line in enumerate(lines) if "PID" in line)
    terminal.click(3, titles).shows("PID▲", "small", "large")
    terminal.click(3, titles).shows("PID▼", "large", "small")
    terminal.click(lines[-1].index("Quit"), len(lines) - 1).shows("status 0")


def test_filter_tree_and_threads(room):
    parent = room.obeying("kin")
    child = parent("child 0")
    room.obeying("stranger")
    terminal = top(room)
    terminal.press("F4", "KIN", "Enter").shows(r"\[filter KIN", "obeys kin", without="stranger")
    terminal.press("F5").shows(rf"^ *{parent.pid} .* obeys kin", rf"^ *{child} .*└─ obeys kin")
    terminal.press("Home", "-").shows(r"\+ obeys kin", without="└─")
    parent("thread spinner")
    terminal.press("+", "H").shows("─ {spinner}")
    terminal.press("H", "Escape").shows("stranger", without="spinner")


@needs_whole_cpus
def test_the_functions_of_the_machine(tmp_path, compiled):
    with subprocess.Popen([compiled("shares.c", "-O2", "-g", "-pthread"), "60"]) as target:
        try:
            with Terminal(tmp_path, SONDE, "top", "--functions", "-d", "0.1") as terminal:
                terminal.shows("everything on", "wSave")
                terminal.press("F4", "heavy", "Enter").shows(r"shares +heavy$", without="light")
                terminal.press("q").shows("status 0", "same modes")
        finally:
            target.kill()


def test_users_text_stays_text(room):
    room.obeying("\x1b[2J\n漢字")
    top(room, columns=120).shows(re.escape(r"obeys \x1b[2J\x0a漢字"), "F10Quit")


def test_kill_and_renice_reach_the_selected_process(room):
    chosen, other = room.obeying("chosen"), room.obeying("other")
    chosen("thread spinner")
    terminal = top(room)
    select(terminal, "chosen")
    terminal.press("F8", "[", "[", "F7").shows(r" 2 .*obeys chosen")
    assert room.run("ps", "-L", "-o", "ni=", "-p", chosen.pid).split() == ["2", "2"]
    terminal.press("F9").shows(f"Signal {chosen.pid} obeys", "SIGTERM")
    terminal.press("Enter").shows("obeys other", without="chosen")
    assert room.stat(other.pid, "ni") == "0"


def test_a_signal_is_chosen_by_its_number(room):
    target = room.obeying("chosen")
    terminal = top(room)
    select(terminal, "chosen")
    terminal.press("k", "3", "1", "Down", "7", "1", "0", "Enter")
    assert target.process.wait(30) == -signal.SIGUSR1


def test_tagged_processes_are_signalled_together(room):
    targets = [room.obeying(name) for name in ("first", "second", "third")]
    terminal = top(room, "--filter", "obeys", "--sort", "pid")
    terminal.press("Space", "Space", "k").shows("Signal 2 tagged")
    terminal.press("Enter").shows("third", without="first|second")
    assert [room.stat(target.pid, "s") for target in targets] == ["", "", "S"]


@pytest.mark.parametrize(("before", "after"), [("k", "Enter"), ("Z", "F8"), ("Z", "Enter")])
def test_a_reused_pid_is_left_alone(room, before, after):
    victim = room.obeying("victim")
    terminal = top(room)
    select(terminal, "victim")
    terminal.press(before).shows("Signal|paused")
    victim.process.stdin.close()
    victim.process.wait()
    room.give_next(victim.pid, "sleep", 100)
    terminal.press(after).shows(f"process {victim.pid} has ended")
    wait_until(lambda: room.stat(victim.pid, "s") == "S")
    assert room.stat(victim.pid, "ni") == "0"


@pytest.mark.parametrize(
    "denies_perf", [pytest.param(False, marks=needs_perf_events), True], ids=["perf", "ptrace"]
)
def test_hot_functions_and_their_recording(room, sonde, compiled, denies_perf):
    room.start(compiled("shares.c", "-O2", "-g", "-pthread"), 60)
    terminal = top(room, prefix=[compiled("deny_perf.c")] * denies_perf)
    select(terminal, "shares 60")
    terminal.press("Enter").shows(r"\(shares\).* last [3-9] s", "Self%▼", " heavy$", " light$")
    terminal.press("F6").shows("Total%▼", " calls_heavy$", " light$")
    terminal.press("w").shows("Saved; `sonde view profile.sonde`")
    stacks = sonde.stacks(metric="cpu")
    heavy, light = weight(stacks, "calls_heavy", "heavy"), weight(stacks, "calls_light", "light")
    assert heavy / (heavy + light) == pytest.approx(0.75, abs=0.15)
    terminal.press("Escape").shows("F9Kill")
    terminal.press("Enter").shows(" heavy$")
    room.run("sh", "-c", "kill $(ps -C shares -o pid=)")
    terminal.shows(" heavy$", "It has ended")
    terminal.press("w").shows("Saved")
    terminal.press("w").shows("saved already")
    assert len(list(room.folder.glob("*.sonde"))) == 2
    terminal.press("F10").shows("status 0", "same modes")
