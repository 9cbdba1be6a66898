"""A stand-in for NVIDIA's management library."""

import os
from pathlib import Path

import pytest

from support import CONDA


def header():
    for folder in *CONDA.glob("targets/*/include"), "/usr/local/cuda/include", "/usr/include":
        if (Path(folder) / "nvml.h").exists():
            return Path(folder) / "nvml.h"
    return pytest.skip("nvml.h is not installed; conda-forge has it in cuda-nvml-dev")


def stand_in(compiled, *flags):
    """The environment in which sonde loads it."""
    built = compiled(
        "nvml_stand_in.c",
        *("-shared", "-fPIC", "-Werror=missing-prototypes", "-Wno-deprecated-declarations"),
        *("-I", header().parent, "-I", Path(__file__).parent.parent / "src", *flags),
    )
    library = built.with_name("libnvidia-ml.so.1")
    if not library.exists():
        library.write_bytes(built.read_bytes())
    return {**os.environ, "LD_LIBRARY_PATH": str(built.parent)}
