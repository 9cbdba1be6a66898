"""Names and stacks of code that is made at run time, by a program whose every step is known."""

from pathlib import Path

import pytest

from support import needs, needs_perf_events, share, weight, whole_share
from symbolizing import tool
from targets import CONTAINER, needs_root, recorded, require_containers, running

pytestmark = needs_perf_events
OLD = ("main", "enter", "old_one", "old_helper")
NEW = ("main", "enter", "new_one", "new_helper")
NAMELESS = ("main", "enter", "[generated]", "old_helper")
MISLEADING_MAP = "printf '10000000 40 wrong\\n' >/tmp/perf-$$.map"


@pytest.fixture
def jit(compiled):
    """Its callers keep frame pointers, so following the one that is left would skip enter()."""
    return compiled("small_jit.c", "-O2", "-fno-omit-frame-pointer")


def record_and_clean_up(sonde, *command):
    result = sonde("record", "--", *command)
    Path(f"/tmp/perf-{int(result.stdout)}.map").unlink(missing_ok=True)
    return sonde.stacks()


def assert_both_named(stacks):
    assert whole_share(stacks) > 0.99
    assert min(share(stacks, *OLD), share(stacks, *NEW)) > 0.4
    assert not weight(stacks, "old_one", "new_helper") + weight(stacks, "new_one", "old_helper")


@pytest.mark.parametrize("kind", ["map", "dump"])
def test_an_address_that_is_used_again_is_named_by_time(sonde, jit, kind):
    assert_both_named(record_and_clean_up(sonde, jit, kind))


def test_a_map_written_at_exit_names_only_the_code_that_was_left(sonde, jit):
    stacks = record_and_clean_up(sonde, jit, "late")
    assert min(share(stacks, *NAMELESS), share(stacks, *NEW)) > 0.4


def test_with_no_names_stacks_are_whole_and_a_note_says_what_to_do(sonde, jit):
    assert share(recorded(sonde, jit, "none"), *NAMELESS) > 0.4
    assert "generated code has no names; have its runtime write" in sonde("report").stdout


def test_the_map_of_an_earlier_program_names_nothing(sonde, jit):
    script = f"{MISLEADING_MAP}; sleep 0.1; exec {jit} none"
    assert share(record_and_clean_up(sonde, "sh", "-c", script), *NAMELESS) > 0.4


def test_lines_added_to_an_earlier_programs_map_count(sonde, jit):
    script = f"{MISLEADING_MAP}; sleep 0.1; exec {jit} map"
    assert_both_named(record_and_clean_up(sonde, "sh", "-c", script))


@needs_root
def test_another_users_map_is_refused(sonde, jit):
    script = f"{MISLEADING_MAP}; chown 12345 /tmp/perf-$$.map; exec {jit} none"
    assert share(record_and_clean_up(sonde, "sh", "-c", script), *NAMELESS) > 0.4
    assert "belongs to another user than its process" in sonde("report").stdout


@pytest.mark.parametrize("make", ["mkfifo", "echo 10000000 40 wrong >real; ln -s $PWD/real"])
def test_only_a_regular_file_is_a_map(sonde, jit, make):
    script = f"{make} /tmp/perf-$$.map; exec {jit} none"
    assert share(record_and_clean_up(sonde, "sh", "-c", script), *NAMELESS) > 0.4


def in_container(jit, *words):
    """It has a /tmp of its own, which ends with it."""
    require_containers()
    script = f"""exec 3<{jit}; mount -t tmpfs none /tmp; cd /tmp
        cat <&3 >jit; chmod +x jit; exec ./jit "$@" """
    return [*CONTAINER, "sh", "-ec", script, "sh", *words]


@pytest.mark.parametrize("kind", ["map", "dump"])
def test_in_a_container(sonde, jit, kind):
    assert_both_named(recorded(sonde, *in_container(jit, kind)))


def test_a_map_written_as_its_container_ends(sonde, jit):
    assert share(recorded(sonde, *in_container(jit, "late")), *NEW) > 0.4


def test_attaching_to_a_container(sonde, jit):
    with running(*in_container(jit, "map", "wait")) as pid:
        sonde("record", "-p", pid, "--duration", 0.5)
    assert share(sonde.stacks(), *OLD) > 0.99


@needs("perf")
@pytest.mark.parametrize("kind", ["map", "dump"])
def test_perfs_recording_is_named_from_the_files_that_are_left(sonde, jit, tmp_path, kind):
    options = ["-e", "cpu-clock", "-F999", "-k", "mono", "--call-graph=dwarf", "-N", "-operf.data"]
    pid = int(tool("perf", "record", *options, jit, kind, cwd=tmp_path))
    stacks = sonde.stacks("perf.data")
    Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)
    # A map has no times, so its last line wins.
    assert weight(stacks, "new_one") > 100
    assert (weight(stacks, "old_one") > 100) == (kind == "dump")
