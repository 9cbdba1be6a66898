"""Importing the CPU and heap profiles of gperftools, and naming their addresses."""

import re
import struct
from ctypes.util import find_library

import pytest

from foreign import Loaded, own_and_total, pprof, refusal, run
from support import CORPUS

MAP = "7f0000001000-7f0000003000 r-xp 00001000 00:00 1 /nowhere/app\n"
BASE = 0x7F0000000000


def cpu_profile(records, word="Q", tail=MAP):
    words = [0, 3, 0, 2500, 0]
    for count, addresses in records:
        words += [count, len(addresses), *addresses]
    return struct.pack(f"<{len(words) + 3}{word}", *words, 0, 1, 0) + tail.encode()


def preloaded(library, program, *arguments, **env):
    run(
        program,
        *arguments,
        env={
            "LD_PRELOAD": find_library(library) or pytest.skip(f"lib{library} is not installed"),
            **env,
        },
    )


def test_callers_step_back_into_their_calls(tmp_path):
    leaf, caller = BASE + 0x1100, BASE + 0x2005
    (tmp_path / "in").write_bytes(cpu_profile([(3, [leaf, caller]), (1, [leaf, leaf, caller, 9])]))
    loaded = Loaded(tmp_path / "in")
    assert loaded.stacks("cpu") == {
        ("app+0x2004", "app+0x1100"): 7_500_000,
        ("[unknown]", "app+0x2004", "app+0x1100"): 2_500_000,
    }
    assert "without names" in loaded.notes[0]


def test_a_32_bit_profile(tmp_path):
    tail = "08048000-08049000 r-xp 00000000 00:00 1 /nowhere/app\n"
    (tmp_path / "in").write_bytes(cpu_profile([(2, [0x8048010])], "I", tail))
    assert Loaded(tmp_path / "in").stacks("samples") == {("app+0x8048010",): 2}


def test_a_profile_that_is_cut_short_gives_its_whole_records(tmp_path):
    (tmp_path / "in").write_bytes(cpu_profile([(2, [1]), (5, [1, 2, 3])], tail="")[:-30])
    loaded = Loaded(tmp_path / "in")
    assert loaded.total("samples") == 2
    assert "cut short" in loaded.notes[0]


def test_a_stack_past_the_limit_is_refused(sonde):
    assert "deeper than the limit" in refusal(sonde, cpu_profile([(1, range(1, 100_002))]))


@pytest.mark.parametrize("flags", [["-pie"], ["-no-pie"], ["-fuse-ld=lld"]], ids=lambda f: f[0])
def test_cpu_agrees_with_gperftools_own_pprof(compiled, tmp_path, flags):
    program, path = compiled("foreign.c", "-O1", "-g", *flags), tmp_path / "cpu"
    preloaded("profiler", program, 60_000_000, CPUPROFILE=path, CPUPROFILE_FREQUENCY="250")
    stacks = Loaded(path, program).stacks("samples")
    functions = own_and_total(stacks)
    total = int(re.search(r"Total: (\d+)", run("google-pprof", "--text", program, path))[1])
    assert sum(stacks.values()) == total
    assert functions["inlined"][0] >= 0.8 * total
    assert functions["__libc_start_main"][1] >= 0.8 * total
    assert any(stack[-4:] == ("main", "descend", "leaf", "inlined") for stack in stacks)
    assert any(stack[-3:] == ("main", "leaf", "inlined") for stack in stacks)


@pytest.fixture
def heap(compiled, tmp_path):
    program = compiled("foreign.c", "-O1", "-g")
    preloaded("tcmalloc", program, HEAPPROFILE=tmp_path / "app")
    return tmp_path / "app.0001.heap", program


def test_heap_of_known_blocks(heap):
    loaded = Loaded(*heap)
    expected = {"live-bytes": 5000, "live-count": 1, "alloc-bytes": 8000, "alloc-count": 4}
    for metric, value in expected.items():
        assert loaded.sums(metric, lambda fact: fact["stack"][-2:])["main", "allocate"] == value


def test_heap_as_people_save_it(heap, tmp_path):
    text = heap[0].read_text().replace("\n", "\r\n\r\n")
    (tmp_path / "saved").write_text("\ufeffFrom the server:\n" + text.rstrip())
    assert vars(Loaded(tmp_path / "saved", heap[1])) == vars(Loaded(*heap))


def test_no_file_is_opened_on_a_profiles_word(heap, compiled):
    path, program = heap
    assert all("+0x" in name for name in own_and_total(Loaded(path).stacks("alloc-count")))
    # The profile's program now poses as a library beside the one that the user gives.
    other = compiled("foreign.c", "-O0", "-no-pie")
    text = path.read_text().replace(f" {program}", f" /usr/lib/../..{program}.so")
    program.with_suffix(".so").hardlink_to(program)
    path.write_text(text + f"00400000-00500000 r-xp 00000000 00:00 1 {other}\n")
    names = own_and_total(Loaded(path, other).stacks("alloc-count"))
    assert "__libc_start_main" in names
    assert "allocate" not in names


def test_a_library_of_another_machine_is_not_named_from_ours(heap):
    path, program = heap
    path.write_text(re.sub(r"\d+( +\S*/libc\.so)", r"1\1", path.read_text()))
    names = own_and_total(Loaded(path, program).stacks("alloc-count"))
    assert "allocate" in names
    assert "__libc_start_main" not in names


def test_a_program_that_cannot_be_read_is_an_error(sonde):
    assert "cannot open gone" in refusal(sonde, cpu_profile([(1, [1])]), "--binary", "gone")


def corpus_file(name):
    if not (CORPUS / "gperftools").exists():
        pytest.skip(f"{CORPUS} is not there")
    return CORPUS / "gperftools" / name


@pytest.mark.parametrize(
    ("name", "metrics"),
    [
        ("cppbench.cpu", ["samples", "cpu"]),
        ("cppbench.heap", ["live-count", "live-bytes"]),
        ("cppbench.growth", ["alloc-count", "alloc-bytes"]),
    ],
)
def test_corpus_totals_agree_with_pprof(name, metrics):
    path = corpus_file(name)
    rows = re.findall(r"^ +(\d+) +(\d+): ", pprof(path, "-raw"), re.MULTILINE)
    loaded = Loaded(path)
    for column, metric in enumerate(metrics):
        assert loaded.total(metric) == sum(int(row[column]) for row in rows)


def test_the_signal_handlers_frame_of_early_releases_is_dropped():
    stacks = Loaded(corpus_file("cppbench.cpu")).stacks("samples")
    assert not any("libpthread-2.15.so+0xf5af" in stack for stack in stacks)
