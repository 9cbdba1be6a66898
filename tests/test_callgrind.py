"""Importing the files of Callgrind and Cachegrind."""

import gzip
import re

import pytest

from foreign import Loaded, annotated, refusal, run

KNOWN = """\
# callgrind format
version: 1
creator: callgrind-3.19.0
cmd: ./app -x
positions: instr line
events: Ir D1mr D1mw Own
summary: 140

ob=(1) /bin/app
fl=(1) a.c
fn=(1) main
0x100 10 5 1 2
+4 +1 7
fi=(2) inline.h
+4 90 11 0 0 3
cfn=(2) helper
calls=2 0x200 95
* * 100 4
fe=(1)
jfi=(3) lib.c
jump=1 +80 3
* 12
cob=(2) /lib/libz.so
cfi=(3)
cfn=(3) (anonymous namespace)::pack(int)
calls=3 0x50 7
-8 -2 17

fl=(2)
fn=(2)
0x200 95 100 4

ob=(2)
fl=(3)
fn=(3)
0x50 7 17
totals: 140
"""


def load(tmp_path, content):
    (tmp_path / "in").write_bytes(content if isinstance(content, bytes) else content.encode())
    return Loaded(tmp_path / "in")


def test_costs_go_to_their_lines_and_calls(tmp_path):
    loaded = load(tmp_path, KNOWN)
    pack = ("(anonymous namespace)::pack(int)", "libz.so", "lib.c", 7)
    assert loaded.sums("instructions", lambda fact: tuple(fact["frames"][0])) == {
        ("main", "app", "a.c", 10): 5,
        ("main", "app", "a.c", 11): 7,
        ("main", "app", "inline.h", 90): 11,
        ("helper", "app", "inline.h", 95): 100,
        pack: 17,
    }
    assert (loaded.total("l1d-misses"), loaded.total("l1d-write-misses")) == (7, 2)
    assert loaded.total("Own") == 3
    arcs = [
        (arc["peer_frames"][0][2:], tuple(arc["frames"][0]), arc["weights"]["calls"])
        for arc in loaded.of_kind("arc")
    ]
    assert arcs == [
        (["inline.h", 90], ("helper", "app", "inline.h", 95), 2),
        (["a.c", 10], pack, 3),
    ]
    assert loaded.properties["command"] == "./app -x"
    assert not loaded.notes


@pytest.mark.parametrize(
    "saved",
    [
        KNOWN.replace("\n", "\r\n").encode(),
        b"\xef\xbb\xbf" + KNOWN.encode(),
        ("\n# a remark\n" + KNOWN.replace("\n", "\n\n").rstrip()).encode(),
        gzip.compress(KNOWN.encode()),
    ],
    ids=["crlf", "bom", "blank-lines", "gzip"],
)
def test_a_file_as_people_save_it(tmp_path, saved):
    assert vars(load(tmp_path, saved)) == vars(load(tmp_path, KNOWN))


def test_what_is_missing_is_said(tmp_path):
    assert "cut short" in load(tmp_path, KNOWN[: KNOWN.index("ob=(2)\n")]).notes[0]
    notes = load(tmp_path, KNOWN.replace("+4 +1 7", "+4 +1 seven")).notes
    assert "states a total of 140, but its costs add up to 133" in notes[0]
    assert "'+4 +1 seven'" in notes[1]


def test_the_cost_of_a_broken_call_is_not_taken_for_the_callers_own(tmp_path):
    loaded = load(tmp_path, KNOWN.replace("calls=2 0x200", "calls=x 0x200"))
    assert loaded.total("instructions") == 140


def test_refusals(sonde):
    assert "no `events:` line" in refusal(sonde, "# callgrind format\nversion: 1\n")
    events = " ".join(f"e{i}" for i in range(63))
    assert "limit of 62 events" in refusal(sonde, f"events: {events}\nfn=f\n")


def valgrind(compiled, tmp_path, tool, *flags):
    program = compiled("foreign.c", "-O1", "-g")
    run("valgrind", f"--tool={tool}", f"--{tool}-out-file=out", *flags, program, 999, cwd=tmp_path)
    return max(tmp_path.glob("out*"))


SIMULATE = ["--cache-sim=yes", "--branch-sim=yes", "--LL=1048576,8,64"]


@pytest.mark.parametrize(
    "flags",
    [
        [],
        [*SIMULATE, "--dump-instr=yes", "--collect-jumps=yes", "--separate-threads=yes"],
        ["--compress-strings=no", "--compress-pos=no"],
    ],
    ids=["plain", "everything", "uncompressed"],
)
def test_agrees_with_callgrind_annotate(compiled, tmp_path, flags):
    path = valgrind(compiled, tmp_path, "callgrind", *flags)
    loaded = Loaded(path)
    assert loaded.sums("instructions", lambda fact: fact["stack"][0]) == annotated(path, "Ir")
    assert not loaded.notes
    calls = loaded.sums("calls", lambda arc: (arc["peer_frames"][0][0], *arc["stack"]), "arc")
    assert (calls["main", "leaf"], calls["main", "allocate"]) == (1, 4)
    inclusive = loaded.sums("instructions", lambda arc: arc["stack"][0], "arc")
    assert inclusive["descend"] == annotated(path, "Ir", "--inclusive=yes")["descend"]


def test_agrees_with_cachegrinds_summary(compiled, tmp_path):
    path = valgrind(compiled, tmp_path, "cachegrind", *SIMULATE)
    events, totals = re.findall(r"^(?:events|summary): (.*)", path.read_text(), re.MULTILINE)
    stated = dict(zip(events.split(), map(int, totals.split()), strict=True))
    loaded = Loaded(path)
    for metric, parts in {
        "instructions": "Ir",
        "reads": "Dr",
        "writes": "Dw",
        "l1i-misses": "I1mr",
        "l1d-misses": "D1mr D1mw",
        "ll-misses": "ILmr DLmr DLmw",
        "branch-misses": "Bcm Bim",
    }.items():
        assert loaded.total(metric) == sum(stated[part] for part in parts.split())
    assert not loaded.notes
