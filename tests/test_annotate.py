"""report --source and --asm, on a program whose lines have known shares."""

import gzip
import json
import os
import re
import shutil
import subprocess
import time

import pytest

from support import PROGRAMS, Sonde

FLAGS = "-O2", "-g", "-D_GNU_SOURCE"
SOURCE = (PROGRAMS / "annotated.c").read_text()
LINES = SOURCE.splitlines()


def line_of(comment):
    return next(n for n, line in enumerate(LINES, 1) if line.endswith(f"// {comment}"))


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A folder with the program and its recording. It says that its source is in src/ here."""
    folder = tmp_path_factory.mktemp("annotated")
    shutil.copy(PROGRAMS / "annotated.c", folder)
    as_relative = f"-fdebug-prefix-map={folder}=src"
    subprocess.run(["gcc", *FLAGS, as_relative, "annotated.c", "-o", "app"], cwd=folder, check=True)
    Sonde(folder)("record", "--", "./app", 80)
    return folder


@pytest.fixture
def source(original, tmp_path):
    shutil.copy(original / "profile.sonde", tmp_path)
    (tmp_path / "src").mkdir()
    return shutil.copy2(PROGRAMS / "annotated.c", tmp_path / "src" / "annotated.c")


def annotation(sonde, view, function, *options):
    (found,) = sonde.report(view, function, "--metric", "samples", *options)["annotations"]
    return found


def texts(sonde, *options):
    return [line.get("text") for line in annotation(sonde, "--source", "work", *options)["lines"]]


def test_lines_have_their_text_and_their_shares(sonde, source):
    work = annotation(sonde, "--source", "work")
    shares = {line["line"]: line["total"] / work["total"] for line in work["lines"]}
    assert shares[line_of("three parts")] == pytest.approx(0.75, abs=0.1)
    assert shares[line_of("one part")] == pytest.approx(0.25, abs=0.1)
    assert shares[line_of("nothing")] < 0.02
    assert all(line["text"] == LINES[line["line"] - 1] for line in work["lines"])
    assert not work["remarks"]
    text = sonde("report", "--source", "work").stdout
    assert re.search(rf"\d\.\d% +{line_of('three parts')} +sink = churn", text)


def test_costs_agree_with_the_table_also_under_recursion(sonde, source):
    table = {row["name"]: row for row in sonde.report()["functions"]}
    for name in ("churn", "descend", "work"):
        found = annotation(sonde, "--source", name)
        assert found["total"] == table[name]["total"]["samples"]
        assert sum(line["self"] for line in found["lines"]) == table[name]["self"].get("samples", 0)
    descend = annotation(sonde, "--source", "descend")
    totals = {line["line"]: line["total"] for line in descend["lines"]}
    assert totals[line_of("recursion")] == totals[line_of("bottom")] == descend["total"]


@pytest.mark.parametrize("function", ["main", "work", "descend"])
def test_instructions_and_their_targets_equal_objdumps(sonde, source, original, function):
    words = ["objdump", f"--disassemble={function}", "--no-show-raw-insn", original / "app"]
    rows = re.findall(r"^ +(\w+):\t(.*)$", subprocess.check_output(words, text=True), re.MULTILINE)
    targets = ((at, re.match(r"(?:call|j\w+) +\w+ <(.*)>", text)) for at, text in rows)
    found = annotation(sonde, "--asm", function)
    ours = [(row["address"], row.get("target_name")) for row in found["instructions"]]
    assert ours == [(f"0x{at}", target and target[1]) for at, target in targets]


def test_the_cost_lies_in_the_loop_and_on_the_call(sonde, source):
    work = annotation(sonde, "--asm", "work")
    rows = work["instructions"]
    assert sum(row["total"] for row in rows) == work["total"]
    in_loop = sum(row["self"] for row in rows if row.get("inlined") == "churn")
    (call,) = (row for row in rows if row.get("target_name") == "leaf")
    assert in_loop / work["total"] == pytest.approx(0.75, abs=0.1)
    assert (call["line"], call["total"] > 0) == (line_of("one part"), True)
    text = sonde("report", "--asm", "work", "--intel").stdout
    assert re.search(r"leaf\(rounds\); .*\n(.*\n)*.*call +0x\w+ <leaf>\n", text)
    assert "%r" not in text


def test_an_inlined_function_has_its_instructions_in_each_caller(sonde, source):
    rows = annotation(sonde, "--asm", "churn")["instructions"]
    assert [row["line"] for row in rows if "imul" in row["text"]] == [line_of("churning")] * 2
    assert not any("call" in row["text"] or "ret" in row["text"] for row in rows)


def test_sources_that_have_moved_can_be_found(sonde, source, tmp_path):
    whole = texts(sonde)
    (tmp_path / "src").rename(tmp_path / "moved")
    assert set(texts(sonde)) == {None}
    assert "--source-map" in sonde("report", "--source", "work").stdout
    assert texts(sonde, "--source-map", "src=moved") == whole
    assert texts(sonde, "--source-dir", "moved") == whole
    assert set(texts(sonde, "--source-map", "sr=moved")) == {None}
    assert "OLD=NEW" in sonde("report", "--source", "work", "--source-map", "x", status=1).stderr
    assert "nowhere" in sonde("report", "--asm", "work", "--source-dir", "nowhere", status=1).stderr


def test_a_source_newer_than_the_recording_is_flagged(sonde, source):
    os.utime(source, (time.time() + 5,) * 2)
    for view in ("--source", "--asm"):
        assert "newer than the recording" in sonde("report", view, "work").stdout


def test_source_stays_text_however_it_was_saved(sonde, source):
    whole = texts(sonde)
    source.write_bytes(("\ufeff" + SOURCE.replace("\n", "\r\n").rstrip()).encode())
    assert texts(sonde) == whole
    source.write_bytes(SOURCE.encode().replace(b"three parts", b"\x1b[2J\xff"))
    assert r"// \x1b[2J\xff" in sonde("report", "--source", "work").stdout


def test_a_fifo_in_the_sources_place_is_not_opened(sonde, source):
    source.unlink()
    os.mkfifo(source)
    assert "not a regular file" in sonde("report", "--source", "work", timeout=20).stdout


def test_a_changed_binary_gives_neither_code_nor_source(sonde, tmp_path):
    build = ["gcc", *FLAGS, PROGRAMS / "annotated.c", "-o", tmp_path / "app"]
    subprocess.run(build, check=True)
    sonde("record", "--", "./app", 10)
    (tmp_path / "kept").mkdir()
    shutil.copy(tmp_path / "app", tmp_path / "kept" / "old")
    before = annotation(sonde, "--asm", "work")
    subprocess.run([*build, "-O0"], check=True)
    for options in ((), ("--binary", "app")):
        assert "has changed" in sonde("report", "--asm", "work", *options, status=1).stderr
    assert set(texts(sonde)) == {None}
    assert annotation(sonde, "--asm", "work", "--binary", "kept/old") == before
    assert annotation(sonde, "--asm", "work", "--symbols", "kept") == before


def shown_by_foreign_file(sonde, path, *options):
    (sonde.folder / "foreign").write_text(f"events: Ir\nob=/bin/sh\nfl={path}\nfn=f\n1 5\n")
    return sonde("report", "--source", "f", "foreign", *options).stdout


def test_a_foreign_file_gets_only_sources_in_the_users_directories(sonde, tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src" / "a.c").write_text("meant to be shown\n")
    (tmp_path / "private").write_text("kept back\n")
    (tmp_path / "src" / "link").symlink_to(tmp_path / "private")
    assert "meant to be" not in shown_by_foreign_file(sonde, tmp_path / "src/a.c")
    for options in (("--source-dir", "src"), ("--source-map", "/built=src")):
        assert "meant to be" in shown_by_foreign_file(sonde, "/built/a.c", *options)
        for path in (tmp_path / "private", "private", "/built/../private", "/built/link"):
            assert "kept back" not in shown_by_foreign_file(sonde, path, *options)


def test_a_true_binary_vouches_for_no_path_that_it_does_not_name(sonde, source, tmp_path):
    sonde("export", "-o", "true.pb.gz")
    data = gzip.decompress((tmp_path / "true.pb.gz").read_bytes())
    (tmp_path / "true").write_bytes(data)
    (tmp_path / "false").write_bytes(data.replace(b"src/annotated.c", b"src/unrelated.c"))
    (tmp_path / "src" / "unrelated.c").write_text("kept back\n" * 99)
    assert "three parts" in sonde("report", "--source", "work", "true").stdout
    report = json.dumps(sonde.report("--source", "work", "false"))
    assert "unrelated.c was not read" in report
    assert "kept back" not in report


def test_cost_with_no_line_is_accounted_for(sonde, tmp_path):
    (tmp_path / "calls").write_text("events: Ir\nfl=a.c\nfn=f\n1 3\n0 1\n")
    assert (
        "25.0% of its total belongs to no row" in sonde("report", "--source", "f", "calls").stdout
    )


def test_what_cannot_be_annotated_says_why(sonde, tmp_path):
    (tmp_path / "folded").write_text("main;f 3\n")
    assert "build it with -g" in sonde("report", "--source", "f", "folded", status=1).stderr
    assert "no addresses" in sonde("report", "--asm", "f", "folded", status=1).stderr
    assert "no function matches" in sonde("report", "--asm", "g", "folded", status=1).stderr
