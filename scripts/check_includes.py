#!/usr/bin/python3
"""Checks that each given C file includes only what its folder may depend on."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A folder of src/ may include itself and those before it.
LAYERS = [
    "base",
    "wire",
    "unwind",
    "profile",
    "binary",
    "machine",
    "perf",
    "analyse",
    "formats",
    "collect",
    "present",
    "cli",
]
# These meet only in cli.
SIBLINGS = {"formats", "collect", "present"}
# Code inside the target must not allocate, so it gets these and no others.
SAFE_IN_TARGET = re.compile(r"(wire|unwind)/.*|base/(clock|compiler|cursor)\.h")
INCLUDE = re.compile(r'\s*#\s*include\s*["<](.*?)[">]')


def may_include(source: Path, header: str) -> bool:
    if source.parts[0] not in ("src", "runtime"):
        return True
    if ".." in Path(header).parts:
        return False
    theirs = header.partition("/")[0]
    if theirs not in LAYERS:
        return True
    if source.parts[0] == "runtime":
        return SAFE_IN_TARGET.fullmatch(header) is not None
    ours = source.parts[1]
    return theirs == ours or (
        LAYERS.index(theirs) < LAYERS.index(ours) and not {ours, theirs} <= SIBLINGS
    )


def faults(source: Path) -> Iterator[str]:
    if source.parts[0] == "src" and source.parts[1] not in LAYERS:
        yield f"{source}: its folder has no place in the order of scripts/check_includes.py"
        return
    for number, line in enumerate(source.read_text().splitlines(), 1):
        if (include := INCLUDE.match(line)) and not may_include(source, include[1]):
            yield f"{source}:{number}: this folder may not include {include[1]}"


if __name__ == "__main__":
    sys.exit("\n".join(fault for name in sys.argv[1:] for fault in faults(Path(name))) or None)
