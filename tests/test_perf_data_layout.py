"""perf.data whose answers are known by construction."""

import random
import resource
import struct
from pathlib import Path

import pytest

import perf_data_writer as w
from support import SONDE

EVENT = w.Event()
CHAINED = w.Event(extra=w.CALLCHAIN)
ROUND = w.record(w.FINISHED_ROUND)
START = [EVENT.comm(1, "app"), EVENT.mapping(2, "/missing/a.so")]


@pytest.fixture(params=[w.as_file, w.as_pipe], ids=["file", "pipe"])
def written(request, tmp_path):
    def write(records, events=(EVENT,)):
        (tmp_path / "perf.data").write_bytes(request.param(events, records))
        return "perf.data"

    return write


def test_samples_meet_the_mappings_of_their_time_in_any_order_that_rounds_allow(sonde, written):
    chance = random.Random(1)
    rounds, expected = [[] for _ in range(22)], {}
    for step in range(200):
        count = expected[("app", f"[{step}.so]")] = chance.randrange(1, 9)
        time = 100 + step * 10
        records = [EVENT.mapping(time, f"/missing/{step}.so")]
        for record in records + [EVENT.sample(time + 1 + i) for i in range(count)]:
            rounds[step // 10 + chance.randrange(2)].append(record)
    for records in rounds:
        chance.shuffle(records)
    assert sonde.stacks(written(START + [r for one in rounds for r in [*one, ROUND]])) == expected


def test_the_cores_of_a_hybrid_cpu_are_one_event(sonde, written):
    atom, core = w.Event("cpu_atom/cycles/", 1), w.Event("cpu_core/cycles/", 2)
    file = written([*START, core.sample(5, period=700), atom.sample(6, period=30)], [atom, core])
    assert sonde("collapse", file).stdout == "app;[a.so] 730\n"
    assert sonde.report(file)["totals"]["samples"] == 2
    assert sonde.stacks(file, metric="cpu_atom/cycles/") == {("app", "[a.so]"): 30}


def test_the_default_is_the_first_event_that_has_samples(sonde, written):
    first, second = w.Event("first", 1), w.Event("second", 2)
    samples = [*START, second.sample(5, period=7)]
    assert sonde("collapse", written(samples, [first, second])).stdout == "app;[a.so] 7\n"
    both = written([*samples, first.sample(6, period=3)], [first, second])
    assert sonde("collapse", both).stdout == "app;[a.so] 3\n"


def test_unknown_records_and_traces_are_passed_over(sonde, written):
    trace = w.record(w.AUXTRACE, w.words(3_000_000, 0, 0, 0, 0)) + b"\xff" * 3_000_000
    strangers = [w.record(40, b"\x09" * 32), trace, w.record(200, b"\x09" * 4000)]
    result = sonde("collapse", written([*START, EVENT.sample(3), *strangers, EVENT.sample(4)]))
    assert result.stdout == "app;[a.so] 2\n"
    assert "hardware trace is not read" in result.stderr


def test_branch_records_are_passed_over_with_a_note(sonde, written):
    user_call_stack = 1 | 1 << 11
    event = w.Event(extra=w.BRANCH_STACK, branches=user_call_stack)
    result = sonde(
        "collapse", written([*START, event.sample(3, more=w.words(2, *range(6)))], [event])
    )
    assert result.stdout == "app;[a.so] 1\n"
    assert "LBR" in result.stderr


@pytest.mark.parametrize("kind", [w.COMPRESSED, w.COMPRESSED_PADDED])
def test_records_may_straddle_compressed_pieces(sonde, written, kind):
    frame = w.zstd_frame(b"".join(EVENT.sample(time) for time in range(3, 103)))
    pieces = [frame[at : at + 61] for at in range(0, len(frame), 61)]
    if kind == w.COMPRESSED_PADDED:
        pieces = [w.words(len(piece)) + piece.ljust(64, b"\1") for piece in pieces]
    file = written(START + [w.record(kind, piece) for piece in pieces])
    assert sonde.stacks(file) == {("app", "[a.so]"): 100}


@pytest.mark.parametrize(("by_perf", "lost"), [(0, 10), (10, 10), (30, 30)])
def test_lost_samples_count_once(sonde, written, by_perf, lost):
    samples = [EVENT.sample(time) for time in range(3, 103 - lost)]
    losses = [EVENT.other(w.LOST, 50, w.words(1, 10))]
    losses.append(EVENT.other(w.LOST_SAMPLES, 0, w.words(by_perf)))
    report = sonde.report(written(START + samples + losses))
    assert report["quality"]["lost"] == pytest.approx(lost / 100)


def test_a_guests_addresses_are_not_looked_up_in_its_host(sonde, written):
    file = written([*START, EVENT.sample(3, misc=w.GUEST_USER)])
    assert sonde.stacks(file) == {("app", "[guest]"): 1}


def test_a_chain_is_truncated_at_the_kernels_limit(sonde, written):
    chains = [w.words(depth + 1, w.CONTEXT_USER, *[0x1008] * depth) for depth in (126, 127)]
    file = written(START + [CHAINED.sample(3, more=chain) for chain in chains], [CHAINED])
    frames = ("[a.so]",) * 126
    assert sonde.stacks(file) == {("app", *frames): 1, ("app", "[truncated]", "[a.so]", *frames): 1}


def running_kernel():
    notes = Path("/sys/kernel/notes")
    data = notes.read_bytes() if notes.exists() else b""
    start = data.find(struct.pack("<III", 4, 20, 3) + b"GNU\0")
    lines = (line.split() for line in Path("/proc/kallsyms").read_text().splitlines())
    symbols = {fields[2]: int(fields[0], 16) for fields in lines}
    if start < 0 or not symbols.get("_text"):
        pytest.skip("the kernel hides its build ID or its symbols")
    return data[start + 16 : start + 36].hex(), symbols


@pytest.mark.parametrize("build", ["same", "other", "unknown"])
def test_kernel_frames_are_named_only_from_the_same_build(sonde, tmp_path, build):
    identity, symbols = running_kernel()
    text, function = (symbols[name] + 0x1200000 for name in ("_text", "do_exit"))
    kernel = EVENT.mapping(0, "[kernel.kallsyms]_text", text, 1 << 25, text, -1, w.KERNEL)
    digits = identity if build == "same" else "ab" * 20
    ids = b"" if build == "unknown" else w.build_id("[kernel.kallsyms]", digits, w.KERNEL)
    records = [kernel, *START, EVENT.sample(3, ip=function + 4, misc=w.KERNEL)]
    (tmp_path / "in").write_bytes(w.as_file([EVENT], records, {w.BUILD_IDS: ids}))
    result = sonde("collapse", "in")
    assert result.stdout == ("app;do_exit 1\n" if build == "same" else "app;[kernel] 1\n")
    assert ("kernel frames have no names" in result.stderr) == (build != "same")


def test_a_damaged_record_ends_the_reading_with_a_note(sonde, written):
    result = sonde("collapse", written([*START, EVENT.sample(3), bytes(8), EVENT.sample(4)]))
    assert result.stdout == "app;[a.so] 1\n"
    assert "is damaged" in result.stderr


def test_a_record_that_cannot_be_decoded_is_counted(sonde, written):
    result = sonde("collapse", written([*START, w.record(w.SAMPLE, bytes(8)), EVENT.sample(4)]))
    assert result.stdout == "app;[a.so] 1\n"
    assert "1 of its records" in result.stderr


def bomb(gibibytes):
    """Records of a type that means nothing, in blocks that each repeat one byte."""
    block = (128 << 10 << 3 | 1 << 1).to_bytes(3, "little") + b"\x28"
    return [w.record(w.COMPRESSED, b"\x28\xb5\x2f\xfd\0\x58")] + [
        w.record(w.COMPRESSED, block * 8192)
    ] * gibibytes


def forks():
    mappings = [EVENT.mapping(2, "//anon", 0x1000 * i) for i in range(1, 10_000)]
    bodies = (struct.pack("<4iQ", pid, 7, pid, 7, 3) for pid in range(8, 100_000))
    return mappings + [EVENT.other(w.FORK, 3, body) for body in bodies]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: w.as_file([EVENT], START), "holds no samples"),
        (lambda: w.as_pipe([], [EVENT.sample(3)]), "no sample that sonde can decode"),
        (lambda: w.as_file([EVENT], START)[:50], "cut short inside its header"),
        (lambda: w.as_file([EVENT], START)[:150], "list of events is damaged or cut short"),
        (lambda: w.as_file([EVENT], START)[:270], "cut short before its first sample"),
        (lambda: b"2ELIFREP" + bytes(200), "big-endian"),
        (lambda: w.as_file([EVENT], START, {w.DIRECTORY: w.words(1)}), "--threads"),
        (lambda: w.as_file([EVENT], bomb(100)), "unpacks to more than the limit"),
        (lambda: w.as_file([EVENT], forks()), "more than the limit of 8000000 mappings"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(sonde, tmp_path, make, cause):
    (tmp_path / "in").write_bytes(make())
    result = sonde("report", "in", status=1)
    assert cause in result.stderr
    assert not result.stdout


def test_a_pipe_need_not_fit_into_memory(sonde):
    if b"__asan" in SONDE.read_bytes():
        pytest.skip("the sanitizer needs a vast address space")
    records = list(START)
    for time in range(3, 2503):
        records += [EVENT.sample(time, more=bytes(60_000))] + [ROUND] * (time % 20 == 0)
    result = sonde(
        "collapse",
        input=w.as_pipe([EVENT], records),
        text=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (64 << 20,) * 2),
    )
    assert result.stdout == b"app;[a.so] 2500\n"
