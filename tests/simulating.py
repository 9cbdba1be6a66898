"""What the tests of `count --cache` and `roofline` share."""

import platform
from collections import Counter
from pathlib import Path

import pytest

CPU_FLAGS = set(Path("/proc/cpuinfo").read_text().split())

needs_x86_64 = pytest.mark.skipif(platform.machine() != "x86_64", reason="it needs x86-64")


def needs_cpu(flag):
    return pytest.mark.skipif(flag not in CPU_FLAGS, reason=f"this CPU lacks {flag}")


def simulate(sonde, *words, **options):
    """{function: {metric: its own cost}}"""
    sonde("count", "--cache", *words, **options)
    return {row["name"]: Counter(row["self"]) for row in sonde.report()["functions"]}
