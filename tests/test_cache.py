"""`sonde count --cache`, against what loops must miss and against Cachegrind."""

import re
import signal
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from simulating import needs_cpu, needs_x86_64, simulate
from support import PROGRAMS, needs

pytestmark = needs_x86_64

KIB = 1024
GEOMETRY = ["--I1=32K,8", "--D1=32K,8", "--L2=512K,8", "--LL=4M,16"]
SMALL_WALK = 10 * 256 * KIB // 64


@pytest.fixture(scope="module")
def strides(compiled):
    return compiled("strides.c", "-O1", "-g", "-pthread")


def line_of(comment):
    lines = (PROGRAMS / "strides.c").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(comment))


@pytest.mark.parametrize(
    ("size", "stride", "l1d", "l2", "ll"),
    [
        (16 * KIB, 8, 1, 1, 1),
        (256 * KIB, 8, 3, 1, 1),
        (256 * KIB, 64, 3, 1, 1),
        (2048 * KIB, 128, 3, 3, 1),
        (8192 * KIB, 64, 3, 3, 3),
        # Few lines, but all in one set.
        (32 * KIB, 4096, 1, 1, 1),
        (36 * KIB, 4096, 3, 1, 1),
    ],
)
def test_misses_follow_from_size_and_stride(sonde, strides, size, stride, l1d, l2, ll):
    """The last three say in how many of three passes each line misses."""
    simulate(sonde, *GEOMETRY, strides, "walk", size, stride, 3)
    rows = sonde.report("--lines")["groups"]
    walk = next(row["self"] for row in rows if row["line"] == line_of("the walk"))
    lines = size // max(stride, 64)
    assert (walk["reads"], walk["writes"]) == (3 * size // stride, 0)
    assert walk["l1d-misses"] == l1d * lines
    assert walk["l2-misses"] - walk["l1i-misses"] == l2 * lines
    assert walk["ll-misses"] - walk["l1i-misses"] == ll * lines
    assert walk["fetched-bytes"] == 64 * l1d * lines
    assert walk["unused-bytes"] == (56 * l1d * lines if stride >= 64 else 0)


@needs("valgrind")
@pytest.mark.parametrize(
    ("d1", "ll"), [("32768,8,64", "1048576,16,64"), ("12288,3,32", "65536,2,32")]
)
def test_misses_agree_with_cachegrind(sonde, strides, d1, ll):
    geometry = [f"--I1={d1}", f"--D1={d1}", f"--LL={ll}"]
    ours = simulate(sonde, *geometry, "--L2=none", strides, "matrix")
    peer = ["valgrind", "-q", "--tool=cachegrind", "--cache-sim=yes", "--cachegrind-out-file=cg"]
    subprocess.run([*peer, *geometry, strides, "matrix"], cwd=sonde.folder, check=True)
    theirs = {row["name"]: row["self"] for row in sonde.report("cg")["functions"]}
    for name in "by_rows", "by_columns", "search":
        assert "l2-misses" not in ours[name]
        for metric in "reads", "writes", "l1d-misses", "ll-misses":
            assert ours[name][metric] == pytest.approx(theirs[name][metric], rel=0.002, abs=1)


def test_only_branches_without_a_pattern_miss(sonde, strides):
    simulate(sonde, strides, "branches")
    totals = {row["name"]: row["total"] for row in sonde.report()["functions"]}
    assert totals["by_chance"]["branches"] == totals["by_turns"]["branches"] == 200_000
    assert totals["by_chance"]["branch-misses"] == pytest.approx(50_000, rel=0.05)
    assert totals["by_turns"]["branch-misses"] < 50


def test_reports_have_rates_and_name_the_wasteful_line(sonde, strides):
    simulate(sonde, *GEOMETRY, strides, "matrix")
    report = sonde.report()
    assert report["caches"]["L2"] == {"size": 512 * KIB, "ways": 8, "line": 64}
    rates = {row["name"]: row["miss_rates"]["l1d-misses"] for row in report["functions"]}
    assert (rates["by_rows"], rates["by_columns"]) == pytest.approx((1 / 8, 1), rel=0.001)
    (finding,) = report["findings"]
    assert (finding["id"], finding["function"]["name"]) == ("wasted-cache-lines", "by_columns")
    assert finding["figures"]["used"] == 1 / 8
    assert finding["figures"]["line"] == line_of("against the grain")

    text = sonde("report").stdout
    assert "L1d 32.0 KiB 8-way" in text
    assert re.search(r" 131k +12\.5% .* by_rows\n", text)
    source = sonde(*finding["next"].split()[1:]).stdout
    assert re.search(r" 1\.05M +1\.05M +100\.0% .* against the grain\n", source)
    code = sonde.report("--asm", "by_columns")["annotations"][0]["instructions"]
    assert max(row["counts"]["l1d-misses"] for row in code) == KIB * KIB

    simulate(sonde, *GEOMETRY, strides, "rows")
    assert not sonde.report()["findings"]


def test_the_geometry_is_this_machines_and_two_runs_agree(sonde, strides):
    assert simulate(sonde, strides, "matrix") == simulate(sonde, strides, "matrix")
    first = Path("/sys/devices/system/cpu/cpu0/cache/index0")
    if not first.exists():
        pytest.skip("the kernel does not describe the caches")
    ours = sonde.report()["caches"]["L1d"]
    assert f"{ours['size'] // KIB}K\n" == (first / "size").read_text()
    assert f"{ours['ways']}\n" == (first / "ways_of_associativity").read_text()


@pytest.mark.parametrize(
    ("mode", "walks", "last_levels", "status"),
    [
        ("threads", 4, 1, 0),
        ("forks", 4, 4, 0),
        ("crash", 1, 1, 128 + signal.SIGSEGV),
        ("killed", 1, 1, 128 + signal.SIGKILL),
    ],
)
def test_no_thread_or_ending_loses_an_access(sonde, strides, mode, walks, last_levels, status):
    walk = simulate(sonde, *GEOMETRY, strides, mode, status=status)["walk"]
    # Each walk also reads its return address, which is long gone from the first level.
    assert walk["l1d-misses"] == walk["reads"] == walks * (SMALL_WALK + 1)
    assert walk["ll-misses"] == pytest.approx(last_levels * SMALL_WALK // 10, abs=10)


def test_signals_leave_the_trace_whole(sonde, strides):
    walk = simulate(sonde, *GEOMETRY, strides, "ticked", 256 * KIB, 64, 1000)["walk"]
    assert walk["reads"] == 100 * SMALL_WALK + 1
    assert walk["l1d-misses"] == pytest.approx(walk["reads"], rel=0.005)


@pytest.mark.parametrize(
    ("flags", "witness"),
    [
        (["-fno-tree-vectorize"], "mulsd"),
        (["-mfpmath=387", "-fno-tree-vectorize"], "fmul"),
        ([], "mulpd"),
        pytest.param(["-mavx2"], r"vmulpd.*ymm", marks=needs_cpu("avx2")),
        pytest.param(["-mfma", "-fno-tree-vectorize"], r"vfmadd\d+sd", marks=needs_cpu("fma")),
        pytest.param(["-mavx2", "-mfma"], r"vfmadd\d+pd.*ymm", marks=needs_cpu("fma")),
        pytest.param(["-mavx512f"], r"vfmadd\d+pd.*zmm", marks=needs_cpu("avx512f")),
        pytest.param(
            ["-mavx512f", "-DREAL=float"], r"vfmadd\d+ps.*zmm", marks=needs_cpu("avx512f")
        ),
    ],
)
def test_the_flops_of_a_matrix_product_are_exact(sonde, compiled, flags, witness):
    product = simulate(sonde, compiled("flops.c", "-O3", *flags))["product"]
    assert re.search(witness, sonde("report", "--asm", "product").stdout)
    assert product["flops"] == 2 * 96**3
    assert product["single-flops"] == (product["flops"] if "-DREAL=float" in flags else 0)


# Reads, writes, bytes, lines missed and FLOPs; without the return and the loads of operands.
WORKS = {
    "plain": {
        "fill": (0, 512, 4096, 64, 0),
        "fill_nothing": (0, 0, 0, 0, 0),
        "copy": (1024, 1024, 2048, 32, 0),
        "copy_down": (128, 128, 2048, 32, 0),
        "seek": (100, 1, 101, 2, 0),
        "compare": (20, 1, 21, 2, 0),
        "hint": (0, 0, 0, 0, 0),
        "update": (3, 1, 32, 2, 0),
        "extended": (1, 1, 18, 1, 3),
    },
    "avx2": {"sign_masked": (1, 1, 32 + 24, 2, 0), "gather": (5, 0, 16 + 32, 5, 0)},
    "avx512bw": {
        "masked_load": (1, 0, 4, 1, 0),
        "masked_away": (0, 0, 0, 0, 0),
        "masked_double": (1, 0, 24, 1, 7),
        "masked_single": (1, 0, 4, 1, 11),
        "compress": (0, 1, 24, 1, 0),
        "scatter": (1, 6, 64 + 24, 7, 0),
    },
}


@pytest.mark.parametrize(
    "kind", [pytest.param(kind, marks=[] if kind == "plain" else needs_cpu(kind)) for kind in WORKS]
)
def test_masks_gathers_and_strings_count_what_they_did(sonde, compiled, kind):
    program = compiled("varying_work.c", "-O1")
    # One set of many ways, so that nothing pushes the stack out.
    costs = simulate(sonde, "--D1=16K,256", program, kind)
    metrics = "reads", "writes", "accessed-bytes", "l1d-misses", "flops"
    of_return = Counter({"reads": 1, "accessed-bytes": 8})
    found = {name: tuple((costs[name] - of_return)[m] for m in metrics) for name in WORKS[kind]}
    assert found == WORKS[kind]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--cache", "--D1=1000,8"], "--D1: 1000 bytes are no multiple"),
        (["--cache", "--LL=big"], "--LL big: give the size"),
        (["--D1=32K,8"], "--cache"),
    ],
)
def test_a_bad_geometry_is_refused_before_the_run(sonde, words, said):
    assert said in sonde("count", *words, "touch", "ran", status=125).stderr
    assert not list(sonde.folder.iterdir())
