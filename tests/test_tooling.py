"""The benchmark harness and the check of includes give the verdicts that they should."""

import subprocess
import sys

import pytest

from support import ROOT

sys.path.append(str(ROOT / "bench"))
from harness import MEMORY, Bench, Command, Figure, Peer, at_most, times_better
from harness.command import CommandError


def giving(*values):
    remaining = iter(values)
    return lambda: {"x": next(remaining)}


def test_sonde_is_compared_with_the_best_peer_after_a_warm_up(capsys):
    bench = Bench()
    race = bench.race(
        runs=3, sonde=giving(99, 1, 2, 3), good=giving(0, 3, 6, 9), bad=giving(0, 20, 20, 20)
    )
    bench.compare("a|b", race, Figure("x"), times_better(3))
    bench.compare("more", race, Figure("x", more_is_better=True), times_better(1))
    bench.compare("limit", race, Figure("x"), at_most(1.5))
    fewer, more, limit = capsys.readouterr().out.splitlines()
    assert fewer == "| a\\|b | 2.00 ±50% | good 6.00 ±50%; bad 20.0 | 3.00 | 3x | yes |"
    assert more.endswith("| 0.100 ±50% | 1x | **no** |")
    assert limit.endswith("| ≤ 1.50 | **no** |")


def test_a_missing_peer_is_named_and_meets_no_target(capsys):
    bench = Bench()
    race = bench.race(runs=1, sonde=giving(1, 1), peer=Command([Peer("absent-peer")]))
    bench.compare("t", race, Figure("x"), times_better(2))
    assert capsys.readouterr().out.endswith("| absent-peer is not installed |  | 2x | unknown |\n")


def test_a_command_is_measured_apart_from_its_parent_and_children(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert Command(["true"])()[MEMORY.name] < 5e6
    child = "import time\nheld = b'x' * 50_000_000\nwhile time.process_time() < 0.2: pass"
    figures = Command(["sh", "-c", '"$0" -c "$1"; true', sys.executable, child])()
    assert figures["own_cpu"] < 0.1 < 0.19 < figures["cpu"] <= figures["wall"] * 1.1
    assert figures["memory"] > 50e6
    with pytest.raises(CommandError, match="exited with 3:\nwhy"):
        Command(["sh", "-c", "echo why >&2; exit 3"])()


@pytest.mark.parametrize(
    ("source", "header", "is_allowed"),
    [
        ("src/profile/a.c", "base/error.h", True),
        ("src/base/a.c", "profile/profile.h", False),
        ("src/base/a.c", "../cli/help.h", False),
        ("src/collect/sample/a.c", "formats/format.h", False),
        ("src/present/a.c", "collect/target.h", False),
        ("src/cli/a.c", "collect/target.h", True),
        ("src/utils/a.c", "base/error.h", False),
        ("runtime/a.c", "base/cursor.h", True),
        ("runtime/a.c", "base/vector.h", False),
    ],
)
def test_the_order_of_includes(tmp_path, source, header, is_allowed):
    (tmp_path / source).parent.mkdir(parents=True)
    (tmp_path / source).write_text(f'#include "{header}"\n')
    command = [ROOT / "scripts" / "check_includes.py", source]
    assert subprocess.call(command, cwd=tmp_path) == (0 if is_allowed else 1)
