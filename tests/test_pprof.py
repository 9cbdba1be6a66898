"""Importing pprof profiles."""

import gzip

import pytest

from foreign import Loaded, own_and_total, pprof_functions, refusal, run
from support import PROGRAMS


def varint(number):
    number &= (1 << 64) - 1
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields):
    return b"".join(
        varint(number << 3) + varint(value)
        if isinstance(value, int)
        else varint(number << 3 | 2) + varint(len(value)) + value
        for number, value in fields
    )


STRINGS = b"|wall|milliseconds|inuse_space|bytes|main|outer|inner|a.c|job|sort|/bin/app|abcd".split(
    b"|"
)
index = STRINGS.index


def sample(locations, *values):
    label = message((1, index(b"job")), (2, index(b"sort")))
    return 2, message(*[(1, id) for id in locations], *[(2, value) for value in values], (3, label))


def profile(*samples):
    """Its IDs are neither dense nor in order, and its lists of numbers are not packed."""
    return message(
        (1, message((1, index(b"wall")), (2, index(b"milliseconds")))),
        (1, message((1, index(b"inuse_space")), (2, index(b"bytes")))),
        *samples,
        (3, message((1, 8), (2, 0x400000), (3, 0x500000), (5, 11), (6, 12))),
        (4, message((1, 70), (2, 8), (4, message((1, 9), (2, 3))))),
        (4, message((1, 1), (2, 8), (4, message((1, 1), (2, 21))), (4, message((1, 5), (2, 12))))),
        (4, message((1, 1 << 40), (2, 8), (3, 0x400123))),
        *[
            (5, message((1, id), (2, index(name)), (4, index(b"a.c"))))
            for id, name in [(9, b"main"), (5, b"outer"), (1, b"inner")]
        ],
        *[(6, string) for string in STRINGS],
    )


def test_a_known_profile(sonde, tmp_path):
    samples = [sample([1, 70], 2, 100), sample([1, 70], 3, 50), sample([1 << 40, 70], -1, 0)]
    (tmp_path / "in").write_bytes(gzip.compress(profile(*samples)))
    loaded = Loaded(tmp_path / "in")
    assert loaded.stacks("wall") == {
        ("main", "outer", "inner"): 5_000_000,
        ("main", "app+0x400123"): -1_000_000,
    }
    assert [frame[3] for frame in loaded.facts[0]["frames"]] == [21, 12, 3]
    assert loaded.facts[0]["attributes"] == {"job": "sort"}
    # One fact, since a second value of a snapshot would replace the first.
    assert [fact["weights"] for fact in loaded.facts[3:]] == [{"live-bytes": 150}]
    assert loaded.properties["default-metric"] == "live-bytes"


def test_refusals(sonde, compiled):
    good = profile(sample([70], 1, 1))
    assert "location 2," in refusal(sonde, profile(sample([2], 1, 1)))
    assert "sample is damaged" in refusal(sonde, profile(sample([70], 1)))
    assert "cut short" in refusal(sonde, good[:-3])
    assert "cut short" in refusal(sonde, profile(*[sample([70], 1, 1)] * 500)[:4000])
    assert "deeper than the limit" in refusal(sonde, profile(sample([70] * 100_001, 1, 1)))
    other = compiled("foreign.c", "-O0", "-Wl,--build-id")
    assert "not the build that was profiled" in refusal(sonde, good, "--binary", other)


@pytest.fixture(scope="module")
def go_profiles(tmp_path_factory):
    folder = tmp_path_factory.mktemp("go")
    run("go", "build", "-o", "app", PROGRAMS / "profiled.go", cwd=folder)
    run(folder / "app", cwd=folder)
    return folder


@pytest.mark.parametrize(
    ("name", "sample_type", "unit", "metric"),
    [
        ("cpu.pb.gz", "cpu", "ns", "cpu"),
        ("cpu.pb.gz", "samples", "count", "samples"),
        ("heap.pb.gz", "inuse_space", "B", "live-bytes"),
        ("heap.pb.gz", "alloc_objects", "count", "alloc-count"),
    ],
)
def test_agrees_with_pprof_on_gos_profiles(go_profiles, name, sample_type, unit, metric):
    ours = own_and_total(Loaded(go_profiles / name).stacks(metric))
    assert ours == pprof_functions(go_profiles / name, sample_type, unit)
    assert "main.main" in ours


def test_gos_text_heap_profile_agrees_with_its_binary_one(go_profiles):
    text = own_and_total(Loaded(go_profiles / "heap.txt", go_profiles / "app").stacks("live-bytes"))
    binary = own_and_total(Loaded(go_profiles / "heap.pb.gz").stacks("live-bytes"))
    assert text["main.keep"][1] == pytest.approx(binary["main.keep"][1], abs=20)
