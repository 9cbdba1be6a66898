"""Stacks are whole and right, on programs whose stacks are known and beside libunwind."""

import shutil
import subprocess

import pytest

from support import (
    BUILD,
    ROOT,
    UNPRIVILEGED,
    assert_split,
    contains,
    is_whole,
    needs,
    needs_ordinary_user,
    needs_perf_events,
    share,
    weight,
    whole_share,
)

pytestmark = needs_perf_events

ORDERS = f".read {ROOT / 'examples' / 'orders.sql'}"
BUILDS = [(compiler, f"-O{level}") for compiler in ("gcc", "clang") for level in range(4)] + [
    ("gcc", "-O2 -static"),
    ("gcc", "-O2 -static-pie"),
    ("gcc", "-O2 -no-pie"),
    ("gcc", "-O2 -fuse-ld=lld"),
    ("gcc", "-O2 -fuse-ld=mold"),
    ("gcc", "-O2 -Wl,-z,max-page-size=0x200000,-z,noseparate-code"),
    ("gcc", "-O2 -g -fno-asynchronous-unwind-tables"),
    ("gcc", "-O2 -fno-asynchronous-unwind-tables"),
]


def assert_shares(stacks):
    heavy, light = ("work", "calls_heavy", "heavy"), ("work", "calls_light", "light")
    assert_split(stacks, heavy, light, 0.75)
    assert weight(stacks, "heavy") == weight(stacks, *heavy)
    assert weight(stacks, "light") == weight(stacks, *light)
    assert whole_share(stacks) >= 0.995


@pytest.mark.parametrize(("compiler", "flags"), BUILDS)
def test_shares_and_callers(sonde, compiled, compiler, flags):
    linker = flags.partition("-fuse-ld=")[2]
    if linker and not shutil.which(f"ld.{linker}"):
        pytest.skip(f"{linker} is not installed")
    program = compiled("shares.c", *flags.split(), "-pthread", compiler=compiler)
    sonde("record", "-F", 4000, "--", program, 0.3)
    stacks = sonde.stacks()
    assert_shares(stacks)
    assert all(stack[1] == "_start" for stack in stacks if contains(stack, "heavy"))
    assert weight(stacks, "main", "work") == weight(stacks, "work")


@needs_ordinary_user
@pytest.mark.parametrize("locked_memory", [8 << 20, 64 << 10])
def test_as_an_ordinary_user(sonde, compiled, locked_memory):
    prefix = ["prlimit", f"--memlock={locked_memory}", *UNPRIVILEGED]
    program = compiled("shares.c", "-O2", "-pthread")
    result = sonde("record", "--", program, 0.3, 2, prefix=prefix, status=None)
    if result.returncode and locked_memory < 1 << 20:
        assert "ulimit -l" in result.stderr
        pytest.skip("other profilers hold this user's locked memory")
    assert "cpu-clock at 999 Hz, user space only" in result.stderr
    assert_shares(sonde.stacks())


HARD_CASES = {
    "in_signal": ("__restore_rt", "handler", "leaf"),
    "in_vdso": ("in_vdso", "clock_gettime"),
    "in_plt": ("repeat", "in_plt"),
    "in_callback": ("compare", "leaf"),
    "in_aligned_frame": ("repeat", "in_aligned_frame", "leaf"),
    "no_tables": ("repeat", "no_tables", "leaf"),
    "wrong_tables": ("repeat", "wrong_tables", "leaf"),
    "computed_frame": ("repeat", "computed_frame", "leaf"),
    "scratch_base": ("repeat", "scratch_base", "spares_rax"),
    "in_red_zone": ("repeat", "in_red_zone", "wanders"),
    "ends_in_call": ("repeat", "ends_in_call", "never_returns", "leaf"),
}


def record_hard(sonde, compiled, case, *more, level="-O2", seconds=0.2, prefix=()):
    program = compiled("hard_stacks.c", level, "-pthread")
    sonde("record", "-F", 2000, "--", program, case, seconds, *more, prefix=prefix)
    return sonde.stacks()


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("case", HARD_CASES)
def test_hard_stack(sonde, compiled, case, level):
    stacks = record_hard(sonde, compiled, case, level=level)
    assert share(stacks, *HARD_CASES[case]) > 0.3
    assert share(stacks, "main", "repeat", case) > 0.9
    assert whole_share(stacks) >= 0.99
    assert (
        weight(stacks, "leaf") == weight(stacks, *HARD_CASES[case])
        or "leaf" not in HARD_CASES[case]
    )


def test_a_register_that_the_callee_borrowed_is_not_trusted(sonde, compiled):
    stacks = record_hard(sonde, compiled, "lost_base")
    assert share(stacks, "lost_base", "borrows_rax") > 0.5
    assert weight(stacks, "lost_base", "lost_base") == 0


def test_a_fiber_ends_at_its_first_frame(sonde, compiled):
    stacks = record_hard(sonde, compiled, "in_fiber")
    in_fiber = [stack for stack in stacks if contains(stack, "fiber", "leaf")]
    assert in_fiber and all(is_whole(stack) and stack[2] == "fiber" for stack in in_fiber)


@pytest.mark.parametrize("prefix", [[], UNPRIVILEGED], ids=["root", "user"])
@pytest.mark.parametrize("on_thread", [[], ["thread"]], ids=["main", "thread"])
@pytest.mark.parametrize(
    ("case", "level", "calls"),
    [
        ("in_hollow_frame", "-O2", ["in_hollow_frame"]),
        ("in_huge_frame", "-O2", ["in_huge_frame", "huge_frame"]),
        ("in_huge_frame", "-O0", ["in_huge_frame", "huge_frame"]),
        ("in_recursion", "-O2", ["in_recursion", *["recurse"] * 3001]),
    ],
    ids=["hollow", "huge", "huge-O0", "recursion"],
)
def test_beyond_the_kernels_copy(sonde, compiled, case, level, calls, on_thread, prefix):
    if case != "in_hollow_frame" and sonde("stat", "-e", "mem:0x1000:w", "true").stderr.count(
        "not supported"
    ):
        pytest.skip("this machine has no hardware watchpoints")
    stacks = record_hard(sonde, compiled, case, *on_thread, level=level, seconds=0.4, prefix=prefix)
    right = weight(stacks, "repeat", *calls, "leaf")
    assert right == sum(n for stack, n in stacks.items() if is_whole(stack) and "leaf" in stack)
    assert right > 0.8 * weight(stacks, "leaf")


def test_frames_that_no_longer_stand_are_never_used(sonde, compiled):
    stacks = record_hard(sonde, compiled, "in_turns", seconds=1)
    for caller, other in [("first", "second"), ("second", "first")]:
        assert weight(stacks, f"for_{caller}") > 100
        assert weight(stacks, other, "shared_huge_frame", f"for_{caller}") == 0
    assert 0 < sonde.report()["quality"]["truncated"] < 1


REAL_PROGRAMS = {
    "sqlite3": ["sqlite3", ":memory:", ORDERS],
    "python3": [
        "/usr/bin/python3",
        "-c",
        "import json; [json.dumps([n] * 9) for n in range(10**5)]",
    ],
    "perl": ["perl", "-e", "my %h; $h{$_ x 2} = sprintf('%x', $_) for 1..500000"],
    "openssl-gcm": ["openssl", "speed", "-seconds", "1", "-bytes", "4096", "-evp", "aes-128-gcm"],
    "openssl-sha": ["openssl", "speed", "-seconds", "1", "-bytes", "4096", "-evp", "sha512"],
    "bash": ["bash", "-c", "for i in {1..400}; do /bin/true; x=$(echo $i); done"],
    "g++": ["g++", "-O2", "-c", ROOT / "tests" / "programs" / "names.cc", "-o", "/dev/null"],
}


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=needs(words[0])) for name, words in REAL_PROGRAMS.items()]
)
def test_real_programs_have_whole_stacks(sonde, name):
    sonde("record", "-F", 2000, "--", *REAL_PROGRAMS[name])
    stacks = sonde.stacks()
    assert sum(stacks.values()) > 100
    assert whole_share(stacks) >= 0.95
    # While the kernel handles a fault on the stack's top page, it copies no stack at all.
    copied = {stack: n for stack, n in stacks.items() if "asm_exc_page_fault" not in stack[:4]}
    assert whole_share(copied) >= 0.99, [stack for stack in copied if not is_whole(stack)]


def beside_libunwind(*command):
    tool = BUILD / "tests" / "beside_libunwind"
    if not tool.exists():
        pytest.skip("libunwind-dev is not installed")
    result = subprocess.run([tool, "800", *command], capture_output=True, text=True, check=True)
    stops, whole, agreed = map(int, result.stdout.split())
    assert stops > 300
    assert whole == agreed == stops, result.stderr


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=needs(name)) for name in ("sqlite3", "python3", "perl")]
)
def test_real_programs_beside_libunwind(name):
    beside_libunwind(*REAL_PROGRAMS[name])


@pytest.mark.parametrize("case", ["in_signal", "in_plt", "in_aligned_frame", "computed_frame"])
def test_hard_stacks_beside_libunwind(compiled, case):
    beside_libunwind(compiled("hard_stacks.c", "-O2", "-pthread"), case, "5")


def test_derived_rules_agree_with_the_compilers():
    libc = subprocess.check_output(["gcc", "-print-file-name=libc.so.6"], text=True).strip()
    tool = BUILD / "tests" / "derive_beside_tables"
    result = subprocess.run([tool, libc, "10"], capture_output=True, text=True, check=True)
    places, derived, wrong = map(int, result.stdout.split())
    assert derived > 0.9 * places > 10000
    assert wrong < 0.0005 * derived, result.stderr
