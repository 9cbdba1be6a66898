"""Running D scripts."""

import subprocess
from pathlib import Path

import pytest

from support import SONDE


def _may_trace():
    probe = [SONDE, "trace", "-n", "syscall::getppid:entry {} BEGIN { exit(0); }"]
    result = subprocess.run(probe, capture_output=True, text=True, check=False)
    return "CAP_BPF" not in result.stderr


needs_bpf = pytest.mark.skipif(not _may_trace(), reason="this user may not load BPF programs")
needs_kernel_types = pytest.mark.skipif(
    not Path("/sys/kernel/btf/vmlinux").exists(), reason="the kernel has no BTF"
)


def trace(sonde, script, *command, options=()):
    """What a quiet script prints. It may complain of nothing."""
    result = sonde("trace", "-q", *options, "-n", script, *(["--", *command] if command else []))
    assert result.stderr == ""
    return result.stdout


def begin(sonde, statements, **options):
    return trace(sonde, f"BEGIN {{ {statements}; exit(0); }}", **options)


def table(text):
    """{key: value} from an aggregation in the default layout; several keys make a tuple."""
    rows = [line.split() for line in text.splitlines() if line.strip()]
    return {(row[0] if len(row) == 2 else tuple(row[:-1])): int(row[-1]) for row in rows}


def stacks(text):
    """[(functions from the innermost on, value)] from an aggregation by one stack."""
    blocks = [block.split() for block in text.split("\n\n") if block.strip()]
    return [
        ([frame.rpartition("`")[2].partition("+0x")[0] for frame in block[:-1]], int(block[-1]))
        for block in blocks
    ]


def traced_program(compiled):
    return compiled("traced.c", "-O2", "-D_GNU_SOURCE", "-pthread", "-fomit-frame-pointer")
