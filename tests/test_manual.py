"""--help, the man pages and Tab completion, for every command."""

import os
import re
import shutil
import subprocess
import time

import pytest

from support import BUILD


def commands(sonde):
    names = re.findall(r"^  (\w+) +\w", sonde("--help").stdout, re.MULTILINE)
    assert {"manual", "completion"} <= set(names)
    return names


def long_options(help_text):
    return set(re.findall(r"^  (?:-\w, |    )(--[\w-]+)", help_text, re.MULTILINE))


def need(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")


def test_every_command_has_help_with_examples(sonde):
    for name in commands(sonde):
        text = sonde(name, "--help").stdout
        assert text.startswith(f"Usage: sonde {name} ")
        assert f"sonde {name}" in text.partition("\nExamples:\n")[2]
        assert "(null)" not in text
        assert sonde("help", name).stdout == text


def test_man_pages_render_without_warnings_and_say_all_that_help_says(sonde, tmp_path):
    need("man")
    sonde("manual", "-o", ".")

    def render(page):
        result = subprocess.run(
            ["man", "--warnings=w", "--local-file", tmp_path / page],
            env={**os.environ, "LC_ALL": "C.UTF-8", "MANWIDTH": "80"},
            capture_output=True,
            text=True,
            check=True,
        )
        assert result.stderr == "", page
        return "".join(result.stdout.split())

    overview = render("sonde.1")
    for name in commands(sonde):
        assert f"sonde-{name}(1)" in overview
        assert sonde("manual", name).stdout == (tmp_path / f"sonde-{name}.1").read_text()
        page = render(f"sonde-{name}.1")
        for line in sonde(name, "--help").stdout.splitlines()[1:]:
            is_heading = line.endswith(":")
            assert is_heading or "".join(line.split()) in page


def test_wrong_names_are_refused(sonde):
    assert "no command 'nope'" in sonde("manual", "nope", status=2).stderr
    assert "cannot write absent/" in sonde("manual", "-o", "absent", status=1).stderr
    assert "bash, zsh or fish" in sonde("completion", "csh", status=2).stderr
    assert "bash, zsh or fish" in sonde("completion", status=2).stderr


def suggestions(sonde, *words):
    lines = sonde("completion", "--suggest", "--", *words).stdout.splitlines()
    return [line.partition("\t")[0] for line in lines]


def test_every_option_in_help_is_suggested(sonde):
    for name in commands(sonde):
        options = long_options(sonde(name, "--help").stdout)
        assert set(suggestions(sonde, name, "--")) == {"words", "--help", *options}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("record -F ", ["words"]),
        ("record -gF 99 ", ["programs"]),
        ("record -gF99 -o ", ["files"]),
        ("record --output=", ["files"]),
        ("record -- -", ["programs"]),
        ("record ls -", ["files"]),
        ("report ", ["files"]),
        ("manual manual ", ["words"]),
        ("help manu", ["words", "manual"]),
        ("nope ", ["words"]),
    ],
)
def test_suggestions_follow_the_grammar(sonde, line, expected):
    assert suggestions(sonde, *line.split(" ")) == expected


SHELLS = {
    "bash": (["bash", "--norc"], "source <(sonde completion bash)"),
    "zsh": (["zsh", "-f"], "autoload compinit; compinit -uD; source <(sonde completion zsh)"),
    "fish": (["fish", "--no-config"], "sonde completion fish | source"),
}
TABS = {
    "sonde manu": "sonde manual",
    "sonde manual --ou": "sonde manual --output",
    "sonde completion z": "sonde completion zsh",
    "sonde manual -o uniq": "sonde manual -o unique-file",
    "sonde manual --output=uniq": "sonde manual --output=unique-file",
    "sonde flame --colors aq": "sonde flame --colors aqua",
    "sonde flame --colors=aq": "sonde flame --colors=aqua",
    "sonde stat -e sched:x sha512s": "sonde stat -e sched:x sha512sum",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_in_a_real_shell(tmp_path, shell):
    need("tmux")
    need(shell)
    (tmp_path / "unique-file").touch()
    environment = {"PATH": f"{BUILD}:/usr/bin:/bin", "HOME": str(tmp_path), "LC_ALL": "C.UTF-8"}

    def tmux(*arguments):
        command = ["tmux", "-S", "socket", *arguments]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    def await_text(text):
        deadline = time.monotonic() + 60
        while text not in (screen := tmux("capture-pane", "-p")):
            assert time.monotonic() < deadline, screen
            time.sleep(0.05)

    command, set_up = SHELLS[shell]
    tmux("new-session", "-d", "-x", "200", *command)
    try:
        tmux("send-keys", f"{set_up}; printf '%s\\n' rea''dy", "Enter")
        await_text("ready")
        for number, (typed, completed) in enumerate(TABS.items()):
            # The mark tells a finished word from fish's grey preview of it.
            tmux("send-keys", "C-u", typed, "Tab", f"mark{number}")
            await_text(f"{completed} mark{number}")
    finally:
        tmux("kill-server")
