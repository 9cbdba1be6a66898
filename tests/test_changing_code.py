"""Names for files that change, vanish or lie in a container."""

import shutil

import pytest

from support import as_root_and_as_user, needs_perf_events, share, weight, whole_share
from symbolizing import build_id_of, tool
from targets import CONTAINER, recorded, require_containers, running

pytestmark = needs_perf_events


@pytest.fixture
def program(compiled, tmp_path):
    return shutil.copy(compiled("changing_code.c", "-O2"), tmp_path)


@pytest.fixture
def plugin(compiled, tmp_path):
    def build(name, *flags):
        library = compiled("named_function.c", "-O2", "-shared", "-fPIC", f"-DNAME={name}", *flags)
        return shutil.copy(library, tmp_path / f"{name}.so")

    return build


@as_root_and_as_user
@pytest.mark.parametrize("way", ["deleted", "replaced"])
@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_program_that_loses_its_file(sonde, compiled, tmp_path, prefix, way, build_id):
    program = shutil.copy(
        compiled("changing_code.c", "-O2", f"-Wl,--build-id={build_id}"), tmp_path
    )
    other = shutil.copy(compiled("stages.c", "-O2"), tmp_path)
    assert share(recorded(sonde, program, way, other, prefix=prefix), "main", "spin") > 0.9


@as_root_and_as_user
@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_library_overwritten_between_runs(sonde, program, plugin, prefix, build_id):
    one, two = (plugin(name, f"-Wl,--build-id={build_id}") for name in ("one", "two"))
    script = f"{program} in-turn {one} one; sleep 0.1; cp {two} {one}; {program} in-turn {one} two"
    stacks = recorded(sonde, "sh", "-c", script, prefix=prefix)
    assert min(share(stacks, "main", "call", name) for name in ("one", "two")) > 0.4


@as_root_and_as_user
@pytest.mark.parametrize("way", ["unlinked", "memfd"])
@pytest.mark.parametrize("hashes", ["gnu", "sysv"])
def test_a_library_with_no_path(sonde, program, plugin, prefix, way, hashes):
    library = plugin("one", f"-Wl,--hash-style={hashes}")
    assert share(recorded(sonde, program, way, library, prefix=prefix), "main", "call", "one") > 0.9


def test_another_library_at_the_same_address(sonde, program, plugin):
    result = sonde("record", program, "in-turn", plugin("one"), "one", plugin("two"), "two")
    assert len(set(result.stdout.split())) == 1
    assert min(share(sonde.stacks(), "main", "call", name) for name in ("one", "two")) > 0.4


def test_text_on_anonymous_pages(sonde, program):
    assert share(recorded(sonde, program, "moved"), "main", "spin") > 0.9
    with running(program, "moved", "serve") as pid:
        sonde("record", "-p", pid, "--duration", 0.3)
    assert share(sonde.stacks(), "serve", "spin") > 0.99


@pytest.fixture(params=["chroot", "namespaces"])
def contained(request, compiled, tmp_path):
    """The command for a stripped program whose debug file only it can see."""
    require_containers()
    whole = compiled("changing_code.c", "-O2", "-g", "-static", "-Wl,--build-id,--no-warnings")
    build_id = build_id_of(whole)
    debug = tmp_path / f"root/usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug"
    debug.parent.mkdir(parents=True)
    tool("objcopy", "--only-keep-debug", whole, debug)
    tool("objcopy", "--strip-all", whole, tmp_path / "root/inside")
    if request.param == "chroot":
        return ["chroot", tmp_path / "root", "/inside", "plain"]
    (tmp_path / "new").mkdir()
    (tmp_path / "root/old").mkdir()
    script = """mount -t tmpfs none new; cp -r root/* new; cd new
        pivot_root . old; exec /inside "$@" """
    return [*CONTAINER, "sh", "-ec", script, "sh", "plain"]


def test_starting_a_container(sonde, contained):
    assert share(recorded(sonde, *contained), "main", "spin") > 0.7


def test_attaching_to_a_container(sonde, contained, tmp_path):
    with running(*contained, "serve", cwd=tmp_path) as pid:
        sonde("record", "-p", pid, "--duration", 0.3)
    assert share(sonde.stacks(), "serve", "spin") > 0.99


def test_more_programs_than_descriptors(sonde, compiled, tmp_path):
    """Each is too large to be copied, so it is held open."""
    program = compiled("shares.c", "-O2", "-static", "-pthread")
    count = 600
    for i in range(count):
        (tmp_path / f"program-{i}").hardlink_to(program)
    script = "for program in ./program-*; do $program 0.003; done"
    stacks = recorded(sonde, "sh", "-c", script, prefix=["prlimit", "--nofile=256"])
    assert whole_share(stacks) > 0.99
    assert weight(stacks, "work") > count
    assert "unreadable" not in sonde("report").stdout
