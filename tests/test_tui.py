"""report --tui, worked by keys in a real terminal."""

import os
import signal

import pytest

from support import SONDE
from terminal import Terminal

# Of 100. `walk` calls itself.
STACKS = """\
main;parse;read 40
main;parse 5
main;walk;walk;walk;read 20
main;walk 10
main;draw 25
"""


@pytest.fixture
def browse(tmp_path):
    def start(text=STACKS):
        (tmp_path / "stacks").write_text(text, errors="surrogateescape")
        return Terminal(tmp_path, "env", "TERM=xterm", SONDE, "report", "--tui", "stacks")

    return start


def test_callers_open_and_close(browse):
    with browse() as terminal:
        terminal.shows(
            "100 samples", "60.0% +60.0% +60 +▸ read", "25.0%.*draw", "10.0% +30.0%.*walk"
        )
        terminal.press("Enter").shows("▾ read", "40.0% +40 +▸ parse", "20.0% +20 +▸ walk", "draw")
        terminal.press("e").shows("▾ read", "▾ parse", "40.0% +40 +main", "▸ walk")
        terminal.press("Left", "Left", "Left", "Left").shows("▸ read", without="▾")


def test_a_recursive_chain_of_callees_counts_each_stack_once(browse):
    with browse() as terminal:
        terminal.shows("read")
        terminal.press("2", "/", "WAL", "Enter", "Right")
        terminal.shows("30 +▾ walk", " 20.0% +20 +▸ walk", without="draw")
        terminal.shows("▾ walk", " 20.0% +20 +read")
        terminal.press("Escape").shows("100.0% +100 +▸ main", "read", "parse", "walk", "draw")


def test_a_search_opens_the_tree_and_a_zoom_keeps_the_stacks_through_a_function(browse):
    with browse() as terminal:
        terminal.shows("read")
        terminal.press("3", "/", "read", "Enter").shows("▾ main", "▾ parse", "40 +read", "▸ walk")
        terminal.press("z", "1").shows("60 samples +stacks › read", "33.3%.*walk", without="draw")
        terminal.press("BSpace").shows("100 samples", "draw", without="›")


def test_the_mouse_and_a_new_size_work(browse):
    many = "".join(f"main;function_{n:03} {1000 - n}\n" for n in range(200))
    with browse(many) as terminal:
        terminal.shows("function_019", without="function_020")
        terminal.click(40, 10, button=65).shows("function_022", without="function_002")
        terminal.click(40, 5).click(40, 5).shows("▾ function_005", "main")
        terminal.click(24, 1).shows("Call tree", "▸ main")
        terminal.press("Right").tmux("resize-window", "-x", 160, "-y", 50)
        terminal.shows("░{10}.*main", "function_044", "help")
        terminal.tmux("resize-window", "-x", 3, "-y", 2)
        terminal.press("End", "?", "Down", "x", "i", "x").tmux("resize-window", "-x", 80, "-y", 24)
        terminal.shows("function_199", "help")


def test_names_stay_text_and_keep_to_their_cells(browse):
    with browse("a\x1b[2J\udcffb 2\n" + "語" * 200 + " 1\n") as terminal:
        terminal.shows(r"a\\x1b\[2J\\xffb", "語…語", r"\? help")


def test_help_and_refusals_show(browse):
    with browse() as terminal:
        terminal.shows("read")
        terminal.press("?").shows("Keys", "zoom into")
        terminal.press("q", "m").shows("no other metric")
        terminal.press("s").shows("no line of this function")
        terminal.press("/", "zzz").shows("Nothing matches")


def test_a_recording_zooms_switches_metric_and_annotates(sonde, compiled, tmp_path):
    sonde("record", "--", compiled("annotated.c", "-O2", "-g", "-D_GNU_SOURCE"))
    with Terminal(tmp_path, SONDE, "report", "--tui") as terminal:
        terminal.shows("churn")
        terminal.press("t", "/", "assistant", "Enter", "Enter")
        terminal.shows("› assistant", "leaf", without="descend")
        terminal.press("BSpace", "m").shows(r"\A [\d,]+ samples", without="›")
        terminal.press("5", "Enter").shows("› annotated")
        terminal.press("/", "work", "Enter", "s").shows("work:", r"\d% +\d+ +sink = churn", "sink")
        terminal.press("a").shows(r"\(in churn\)", "imul")
        terminal.press("/", "ret", "Enter").shows(r" ret$")
        terminal.press("q").shows("Callers")


def test_calls_without_stacks_open_too(browse):
    with browse("events: Ir\nfn=main\n1 10\ncfn=f\ncalls=1 1\n1 90\nfn=f\n1 90\n") as terminal:
        terminal.shows("90.0%.*f")
        terminal.press("Enter").shows("▾ f", "90.0%.*main")
        terminal.press("3").shows("no tree")


def assert_restored(terminal, status):
    terminal.shows(f"status {status}$", "same modes", "ended")
    state = "#{alternate_on} #{cursor_flag} #{mouse_any_flag} #{keypad_cursor_flag}"
    assert terminal.tmux("display", "-p", state).split() == ["0", "1", "0", "0"]


@pytest.mark.parametrize(("key", "status"), [("q", 0), ("C-c", 130)])
def test_the_terminal_is_restored_after_a_key(browse, key, status):
    with browse() as terminal:
        terminal.shows("read")
        assert_restored(terminal.press(key), status)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGABRT])
def test_the_terminal_is_restored_after_a_signal(browse, number):
    with browse() as terminal:
        terminal.shows("read")
        os.kill(terminal.pid, number)
        assert_restored(terminal, 128 + number)


def test_the_profile_may_come_from_a_pipe(tmp_path):
    with Terminal(tmp_path, "sh", "-c", 'echo "a;b 1" | "$0" report --tui -', SONDE) as terminal:
        terminal.shows("standard input", "▸ b")
        assert_restored(terminal.press("q"), 0)


def test_without_a_usable_terminal_it_says_so(sonde, tmp_path):
    (tmp_path / "stacks").write_text(STACKS)
    assert "needs a terminal" in sonde("report", "--tui", "stacks", status=1).stderr
    for name in ("dumb", "no-such-type"):
        with Terminal(
            tmp_path, "env", f"TERM={name}", SONDE, "report", "--tui", "stacks"
        ) as terminal:
            terminal.shows(f"type '{name}'")
            assert_restored(terminal, 1)
