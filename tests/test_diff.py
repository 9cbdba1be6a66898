"""`sonde diff`. Its statistics are tested on simulated runs in unit/test_difference.c."""

import json
import re
from xml.etree import ElementTree

import pytest

STEADY = {"main;parse": 8000, "main;check": 6000, "main;emit;write": 4000, "main;old": 300}


@pytest.fixture
def write(tmp_path):
    def folded(name, stacks):
        (tmp_path / name).write_text("".join(f"{key} {value}\n" for key, value in stacks.items()))
        return name

    return folded


@pytest.fixture
def pair(write):
    changed = {**STEADY, "main;parse": 8090, "main;emit;write": 8000, "main;new": 200}
    del changed["main;old"]
    return write("a", STEADY), write("b", changed)


def diff(sonde, *arguments):
    return json.loads(sonde("diff", "--json", *arguments).stdout)


def verdicts(difference):
    return {row["name"]: row["verdict"] for row in difference["functions"]}


def scaled(factor):
    return {stack: round(count * factor) for stack, count in STEADY.items()}


def test_each_kind_of_change_is_named(sonde, pair):
    difference = diff(sonde, *pair)
    assert verdicts(difference) == {
        "write": "grew",
        "emit": "grew",
        "main": "grew",
        "old": "vanished",
        "new": "appeared",
        "parse": "same",
        "check": "same",
    }
    first = difference["functions"][0]
    assert (first["name"], first["self"]["before"], first["self"]["change"]) == (
        "write",
        4000,
        4000,
    )
    text = sonde("diff", *pair).stdout
    assert "Total samples grew: 18,300 to 22,290 (+21.8%)" in text
    assert "parse" not in text
    assert "parse" in sonde("diff", "--all", *pair).stdout


def test_a_name_in_one_profile_is_no_pattern_in_the_other(sonde, write):
    files = write("a", {"renew": 100}), write("b", {"renew": 900, "new": 1})
    assert list(verdicts(diff(sonde, *files, "--function", "new"))) == ["new"]


def test_the_page_is_written(sonde, pair, tmp_path):
    sonde("diff", *pair, "-o", "diff.html")
    assert (tmp_path / "diff.html").read_text().lower().startswith("<!doctype html>")


def test_real_runs_differ_where_the_work_did(sonde, compiled):
    program = compiled("stages.c", "-O2")
    sonde("record", "-F", 4000, "-o", "a", program, 400)
    sonde("record", "-F", 4000, "-o", "b", program, 400, 1, 200)
    first = diff(sonde, "a", "b")["functions"][0]
    assert (first["name"], first["verdict"]) == ("check", "grew")


def test_a_slower_machine_is_not_a_change(sonde, write):
    files = write("a", STEADY), write("b", scaled(1.09))
    assert not diff(sonde, *files)["changed"]
    assert "Most functions changed alike, by +9%" in sonde("diff", *files).stdout
    sonde("diff", *files, "--fail-above", 0, "--drift", 10)


def test_an_even_slowdown_fails_the_check(sonde, write):
    files = write("a", STEADY), write("b", scaled(1.15))
    sonde("diff", *files, "--fail-above", 5, status=1)
    sonde("diff", *files, "--fail-above", 16)


@pytest.fixture
def folder(write, tmp_path):
    def of_runs(name, *runs):
        (tmp_path / name).mkdir()
        for number, stacks in enumerate(runs):
            write(f"{name}/{number}", stacks)
        (tmp_path / name / "0.html").write_text("<!doctype html>")
        return name

    return of_runs


def test_repeated_runs_show_how_steady_the_machine_is(sonde, folder):
    def growth(name, speeds):
        runs = [[scaled(speed * factor) for speed in speeds] for factor in (1, 1.12)]
        return diff(sonde, folder(f"{name}1", *runs[0]), folder(f"{name}2", *runs[1]))["total"]

    assert growth("steady", [1, 1.01, 0.99])["verdict"] == "grew"
    assert growth("busy", [1, 1.3, 0.8])["verdict"] == "same"


def test_a_second_run_hides_no_large_change(sonde, folder, write):
    before = folder("a", STEADY, scaled(1.02))
    assert diff(sonde, before, write("b", scaled(1.5)))["total"]["verdict"] == "grew"


def test_runs_are_of_one_kind(sonde, folder, tmp_path):
    folder("a", STEADY)
    (tmp_path / "a/1").write_text("events: Ir\nfn=f\n1 5\n")
    assert "differ in format" in sonde("diff", "a", "a/0", status=1).stderr


def test_repeated_runs_show_which_function_is_unsteady(sonde, folder):
    def runs(checks, write):
        return [{**STEADY, "main;check": check, "main;emit;write": write} for check in checks]

    sides = folder("a", *runs([3000, 9000, 6000], 4000)), folder("b", *runs([6000, 12000], 4800))
    difference = diff(sonde, *sides)
    first = difference["functions"][0]
    assert (first["name"], first["verdict"]) == ("write", "grew")
    assert (first["self"]["before"], first["self"]["after"]) == (8000, 9600)
    assert verdicts(difference)["check"] == "same"
    assert "Before a, 3 runs" in sonde("diff", *sides).stdout
    assert verdicts(diff(sonde, "a", "b/1"))["check"] == "same"
    assert "is the input" in sonde("diff", *sides, "-o", "a/1", status=1).stderr
    assert "holds no profiles" in sonde("diff", "a", folder("none"), status=1).stderr


def test_a_change_of_everything_is_one(sonde, write):
    files = write("a", STEADY), write("b", scaled(3))
    assert set(verdicts(diff(sonde, *files)).values()) == {"grew"}
    assert not diff(sonde, "--normalize", *files)["changed"]


def test_nanoseconds_in_folded_stacks_are_not_taken_for_samples(sonde, write):
    period = 1_001_001
    before = write("a", {"main;f": 101 * period, "main;g": 10 * period})
    after = write("b", {"main;f": 96 * period, "main;g": 17 * period})
    assert not diff(sonde, before, after)["changed"]


def test_counted_metrics_have_no_noise(sonde, tmp_path):
    for name, count in ("a", 1_000_000), ("b", 1_000_001):
        (tmp_path / name).write_text(f"events: Ir\nob={name}\nfn=f\n1 {count}\nfn=g\n1 5\n")
    difference = diff(sonde, "a", "b")
    assert difference["exact"]
    assert verdicts(difference) == {"f": "grew", "g": "same"}
    sonde("diff", "a", "b", "--fail-above", 0, status=1)
    sonde("diff", "a", "a", "--fail-above", 0)


@pytest.mark.parametrize(
    ("flags", "culprit"),
    [
        ("--fail-above 20", "the total"),
        ("--fail-above 25%", None),
        ("--fail-above 90 --function emit", "emit"),
        ("--fail-above 100 --function emit", None),
        ("--fail-above 0 --function parse|check|old", None),
        ("--fail-above 1000 --function new", "new"),
    ],
)
def test_fail_above(sonde, pair, flags, culprit):
    result = sonde("diff", *pair, *flags.split(), status=1 if culprit else 0)
    assert result.stdout
    assert re.findall("sonde: (.*) grew by more than", result.stderr) == [culprit] * bool(culprit)


def test_the_flame_graph_keeps_what_vanished(sonde, pair, tmp_path):
    sonde("diff", *pair, "-o", "diff.svg")
    text = " ".join(ElementTree.parse(tmp_path / "diff.svg").getroot().itertext())
    assert "From a to b: 18,300 to 22,290" in text
    assert "old (" in text


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("a", 2, "two files"),
        ("a missing", 1, "missing"),
        ("a b --fail-above -5", 2, "takes a percentage"),
        ("a b --fail-above 5 --normalize", 2, "needs --function"),
        ("a b --fail-above 5 --function typo", 1, "no function in either"),
        ("a b --metric cpu", 1, "no metric 'cpu'"),
        ("a counted", 1, "no metric in common"),
        ("a b -o a", 1, "is the input"),
    ],
)
def test_mistakes_are_explained(sonde, pair, tmp_path, arguments, status, words):
    (tmp_path / "counted").write_text("events: Ir\nfn=f\n1 5\n")
    assert words in sonde("diff", *arguments.split(), status=status).stderr
