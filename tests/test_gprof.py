"""gprof's two tables, and its gmon.out, beside the real gprof."""

import random
import re
import subprocess

import pytest

from counting import FENTRY, PG, call_graph, counts, instrumented
from support import needs

ARCS = {
    ("main", "recursion"): 1,
    ("recursion", "fibonacci"): 1,
    ("fibonacci", "fibonacci"): 21890,
    ("recursion", "even"): 100,
    ("even", "odd"): 300,
    ("odd", "even"): 300,
    ("odd", "repeat"): 300,
    ("repeat", "leaf"): 600,
}


@pytest.fixture
def gmon(sonde, compiled):
    """Runs a scene alone, and gives the arguments that read what it wrote."""

    def run(scene, build=PG):
        program = instrumented(compiled, "calls.c", build)
        subprocess.run([program, scene], cwd=sonde.folder, check=True)
        return "gmon.out", "--binary", program

    return run


def entries(table):
    """{name: the words of its own line}, from gprof's call graph or from sonde's."""
    lines = re.findall(
        r"^ *\[\d+\] +(.*?)  +(<cycle.*|[a-z].*) \[\d+\]$", table.replace(",", ""), re.M
    )
    return {name: figures.split() for figures, name in lines}


def gprof(sonde, program):
    command = ["gprof", "--brief", "--graph", program, "gmon.out"]
    return subprocess.check_output(command, cwd=sonde.folder, text=True)


@pytest.mark.parametrize(
    "build", [PG, FENTRY, "gcc -O0 -pg -no-pie -fno-pie", "gcc -Os -pg -mfentry", "clang -O2 -pg"]
)
def test_gmon_out_has_the_arcs(sonde, gmon, build):
    nodes, edges = call_graph(sonde, *gmon("recursion", build))
    assert {ends: edge["calls"] for ends, edge in edges.items()} == ARCS
    assert nodes["even"]["cycle"] == nodes["odd"]["cycle"] == 1
    assert nodes[1]["self"] >= nodes["even"]["self"] > 0
    assert nodes["main"]["total"] == pytest.approx(
        sum(n["self"] for n in nodes.values() if "name" in n), abs=10
    )


@needs("gprof")
@pytest.mark.parametrize("scene", ["recursion", "uneven"])
def test_gprof_gives_the_same_times(sonde, gmon, scene):
    arguments = gmon(scene)
    nodes, _ = call_graph(sonde, *arguments)
    theirs = entries(gprof(sonde, arguments[-1]))
    assert len(theirs) > 4
    for name, (_, own, children, *_) in theirs.items():
        node = nodes[1 if name.startswith("<") else name.split()[0]]
        assert node["self"] / 1e9 == pytest.approx(float(own), abs=0.016)
        assert (node["total"] - node["self"]) / 1e9 == pytest.approx(float(children), abs=0.016)


def test_the_tables_of_a_recording(sonde, compiled):
    sonde("calls", "--", instrumented(compiled, "calls.c", PG), "recursion")
    nodes, edges = call_graph(sonde)
    assert {ends: edge["calls"] for ends, edge in edges.items() if ends in ARCS} == ARCS
    assert nodes[1]["total"] == edges["recursion", "even"]["total"] > 0
    flat, graph = sonde("report").stdout.split("Flat profile")[1].split("Call graph")
    assert re.search(r" 21,891 .* fibonacci\n", flat)
    assert re.search(r" 600 .* leaf\n", flat)
    assert re.search(r" 100/400 +even <cycle 1> \[\d+\]\n", graph)
    called = {name: figures[-1] for name, figures in entries(graph).items()}
    assert called["fibonacci"] == "1+21890"
    assert called["<cycle 1 as a whole>"] == "100+600"
    assert "Call graph" not in sonde("report", "--flat").stdout
    assert "Flat profile" not in sonde("report", "--graph").stdout
    assert re.search(
        r" 300 .* odd\n", sonde("report", "--function", "even").stdout.split("Calls\n")[1]
    )


def test_a_recording_without_counts_has_no_tables(sonde):
    sonde("record", "true")
    assert "sonde calls" in sonde("report", "--graph", status=1).stderr


def test_gmon_out_needs_its_own_program(sonde, compiled, gmon):
    gmon("recursion")
    assert "--binary PROGRAM" in sonde("report", "gmon.out", status=1).stderr
    other = instrumented(compiled, "calls.c", "gcc -O0 -pg -no-pie -fno-pie")
    for program in other, instrumented(compiled, "calls.c", FENTRY):
        said = sonde("report", "gmon.out", "--binary", program, status=1).stderr
        assert "not written by this build" in said


def test_the_program_may_be_given_as_to_gprof(sonde, compiled, gmon):
    assert "no gmon.out" in sonde("report", instrumented(compiled, "calls.c", PG), status=2).stderr
    *_, program = arguments = gmon("recursion")
    expected = counts(sonde, *arguments)
    assert counts(sonde, program) == counts(sonde, program, "gmon.out") == expected
    assert "is no program" in sonde("report", "gmon.out", program, status=2).stderr
    assert "two programs" in sonde("report", program, "--binary", program, status=2).stderr
    (sonde.folder / "a.out").symlink_to(program)
    assert counts(sonde, "gmon.out") == expected


def test_damaged_gmon_out(sonde, gmon):
    arguments = gmon("recursion")
    path = sonde.folder / "gmon.out"
    whole = path.read_bytes()
    path.write_bytes(whole[:-5])
    assert "cut short" in sonde("report", *arguments).stdout
    assert 0 < sum(counts(sonde, *arguments).values()) < sum(ARCS.values())
    chance = random.Random(7)
    for _ in range(30):
        damaged = bytearray(whole)
        damaged[chance.choice([chance.randrange(20, 61), -chance.randrange(1, 200)])] = (
            chance.randrange(256)
        )
        path.write_bytes(damaged)
        assert sonde("report", *arguments, status=None).returncode in (0, 1)
