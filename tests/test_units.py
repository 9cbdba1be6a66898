"""Runs the cmocka programs of unit/."""

import subprocess

import pytest

from support import BUILD, ROOT

UNITS = sorted(path.stem for path in (ROOT / "tests" / "unit").glob("test_*.c"))


@pytest.mark.parametrize("name", UNITS)
def test_unit(name):
    result = subprocess.run(
        [BUILD / "tests" / name], capture_output=True, text=True, timeout=300, check=False
    )
    assert result.returncode == 0, result.stdout + result.stderr
