"""docs/format.md is enough to read what sonde writes, and to write what it reads."""

import struct
import subprocess

import pytest

import recording_format as spec
from support import BUILD

MANY_SAMPLES = BUILD / "tests" / "many_samples"


@pytest.fixture
def specimen(tmp_path):
    subprocess.run([BUILD / "tests" / "write_specimen", tmp_path / "a.sonde"], check=True)
    return spec.read((tmp_path / "a.sonde").read_bytes())


def test_every_table_is_as_specified(specimen):
    tables, _ = specimen

    def last(table):
        return spec.resolve(tables, table, -1)

    module = {"path": "/bin/app", "build_id": "c0ffee", "kind": 2}
    outer = {"name": "outer", "module": module, "file": "outer.h"}
    site = {
        "caller": {"function": outer, "file": "a.c", "line": 7},
        "function": {"name": "inner", "flags": 1},
        "line": 9,
    }
    stack = {
        "caller": {"frame": {"site": {"function": {"name": "[truncated]", "flags": 2}}}},
        "frame": {"address": 0xFFFFFFFF81000010, "module": module, "site": site},
    }
    assert last("stacks") == stack
    process = {"kind": 3, "number": 40}
    assert last("tracks") == {"parent": process, "kind": 4, "number": 41, "name": "worker"}
    power = {"name": "power", "unit": 4, "unit_name": "W", "kind": 1, "decimals": 3}
    assert last("metrics") == {**power, "part_of": {"name": "time", "unit": 1}}
    assert last("properties")["attribute"] == {"key": "command", "type": 2, "string": "app --fast"}
    assert last("notes") == {"text": "a limit", "remedy": "its remedy"}
    assert last("clock_points") == {"clock": 2, "local": 100, "reference": 5000}
    (half,) = struct.unpack("<Q", struct.pack("<d", 0.5))
    integer = {"key": "integer", "number": 2**64 - 3}
    real = {"next": integer, "key": "real", "type": 1, "number": half}
    head = {"next": real, "key": "stack", "type": 3, "stack": stack}
    assert spec.resolve(tables, "attributes", 3) == head


def test_every_column_of_facts_is_as_specified(specimen):
    tables, facts = specimen
    shared = {
        "clock": 2,
        "track": 2,
        "duration": 30,
        "stack": 2,
        "name": tables["strings"].index("name"),
        "attributes": 3,
        "peer_track": 1,
        "peer_stack": 1,
        "weights": {2: -1500},
        "low": -8,
        "high": 16,
    }
    assert facts == [{**shared, "kind": kind, "time": 200 - kind} for kind in range(8)]


def test_sonde_reads_a_file_written_from_the_specification(sonde, tmp_path):
    chunks = [
        spec.rows_chunk(
            strings=["samples", "main", "work"],
            functions=[{"name": 2}, {"name": 3}],
            sites=[{"function": 1}, {"function": 2}],
            frames=[{"site": 1}, {"address": 0x1234}],
            stacks=[{"frame": 1}, {"caller": 1, "frame": 2}],
            tracks=[{"kind": 4, "number": 7}],
            metrics=[{"name": 1}],
        ),
        spec.samples_chunk([(30, 2, 70), (10, 1, 25), (20, 2, 5)], track=1, metric=1),
        spec.rows_chunk(
            strings=["app"],
            frame_namings=[{"frame": 2, "site": 2}],
            track_namings=[{"track": 1, "name": 4}],
        ),
        spec.chunk(spec.END),
    ]
    (tmp_path / "a.sonde").write_bytes(spec.HEADER + b"".join(chunks))
    assert sonde.stacks("a.sonde") == {("app", "main"): 25, ("app", "main", "work"): 75}


def on_a_small_disk(folder, script):
    """Runs the script in a tmpfs of 1 MiB, which only it can see. $0 is many_samples."""
    private = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]
    mount = "mount -t tmpfs -o size=1m none disk; cd disk"
    (folder / "disk").mkdir()
    if subprocess.run([*private, mount], cwd=folder, capture_output=True, check=False).returncode:
        pytest.skip("a private mount namespace is not permitted")
    command = [*private, f"{mount}; {script}", MANY_SAMPLES]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)


def test_a_disk_that_fills_up_keeps_the_whole_chunks(tmp_path):
    result = on_a_small_disk(tmp_path, '"$0" write a.sonde 300000 || "$0" scan a.sonde')
    assert "cannot write a.sonde: No space left on device" in result.stderr
    count, weight = map(int, result.stdout.split())
    assert count in (65536, 2 * 65536) and weight == count * 10**6


def test_a_disk_that_is_full_already_leaves_the_earlier_file(tmp_path):
    script = 'echo earlier >a.sonde; ! cat /dev/zero >rest; "$0" write a.sonde 1 || cat a.sonde; ls'
    result = on_a_small_disk(tmp_path, script)
    assert "cannot write a.sonde: No space left on device" in result.stderr
    assert result.stdout.split() == ["earlier", "a.sonde", "rest"]
