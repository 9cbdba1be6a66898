"""Recording programs that run in unusual surroundings."""

import contextlib
import os
import subprocess
from collections import Counter

import pytest

CONTAINER = ["unshare", "--mount", "--pid", "--fork", "--kill-child"]

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="it needs root")


def require_containers():
    if subprocess.run([*CONTAINER, "true"], capture_output=True, check=False).returncode:
        pytest.skip("this user may not make mount and PID namespaces")


def recorded(sonde, *command, **options):
    sonde("record", "--", *command, **options)
    return sonde.stacks()


def keeping(stacks, rename):
    """The stacks with only those frames for which `rename` gives a name."""
    kept = Counter()
    for (thread, *frames), value in stacks.items():
        kept[(thread, *filter(None, map(rename, frames)))] += value
    return kept


@contextlib.contextmanager
def running(*command, **options):
    """Gives the PID of the command's last descendant, once that has printed a line."""
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, **options) as process:
        try:
            assert process.stdout.readline()
            pid = process.pid
            while children := children_of(pid):
                pid = children[0]
            yield pid
        finally:
            process.kill()


def children_of(pid):
    listing = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, check=False)
    return list(map(int, listing.stdout.split()))
