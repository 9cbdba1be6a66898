"""Where things are."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("SONDE_BUILD", "build")
SONDE = BUILD / "sonde"
WORKLOADS = (ROOT / os.environ.get("SONDE_WORKLOADS", "../shared/workloads")).resolve()


class UnavailableError(Exception):
    """Something that a measurement needs is not on this machine."""


def workload(name: str) -> Path:
    path = WORKLOADS / name
    if not path.exists():
        raise UnavailableError(f"the workload {name} is missing: set SONDE_WORKLOADS to its folder")
    return path
