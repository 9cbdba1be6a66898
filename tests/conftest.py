"""Fixtures for the end-to-end tests. SONDE_BUILD names the build folder under test."""

import hashlib
import shutil
import subprocess

import pytest

from support import PROGRAMS, Sonde
from targets import require_containers

CLOCKSOURCE = "/sys/devices/system/clocksource/clocksource0/current_clocksource"


@pytest.fixture
def sonde(tmp_path):
    """Runs sonde in an empty folder."""
    return Sonde(tmp_path)


@pytest.fixture(scope="session")
def compiled(tmp_path_factory):
    """compiled("shares.c", "-O2", compiler="clang") builds a file of programs/, once."""
    folder = tmp_path_factory.mktemp("programs")

    def build(source, *flags, compiler=None):
        source = PROGRAMS / source
        compiler = compiler or {".cc": "g++", ".rs": "rustc"}.get(source.suffix, "gcc")
        if not shutil.which(compiler):
            pytest.skip(f"{compiler} is not installed")
        key = hashlib.sha256(repr((source, flags, compiler)).encode()).hexdigest()[:12]
        program = folder / key / source.stem
        if not program.exists():
            program.parent.mkdir(exist_ok=True)
            subprocess.run([compiler, source, *map(str, flags), "-o", program], check=True)
        return program

    return build


@pytest.fixture
def distrusting_tsc(tmp_path):
    """A prefix under which the kernel seems to keep time by another clock."""
    require_containers()
    (tmp_path / "source").write_text("kvm-clock\n")
    return ["unshare", "-m", "sh", "-c", f'mount --bind source {CLOCKSOURCE} && exec "$@"', "-"]
