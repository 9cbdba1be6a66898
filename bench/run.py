#!/usr/bin/python3
"""Measures sonde beside its peers, and prints the results as Markdown."""

import argparse
import importlib
import os
import platform
import re
import sys
import tempfile
from pathlib import Path

from harness import Bench, Peer, UnavailableError
from harness.bench import HEADER
from harness.command import CommandError

AREAS = sorted(path.stem for path in (Path(__file__).parent / "areas").glob("[!_]*.py"))


def hardware() -> str:
    cpuinfo = Path("/proc/cpuinfo").read_text()
    model = re.search(r"^model name\s*: (.*)", cpuinfo, re.MULTILINE)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return (
        f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} CPUs"
        f"{' (virtual)' if ' hypervisor' in cpuinfo else ''}, {memory / 2**30:.0f} GiB; "
        f"{platform.freedesktop_os_release()['PRETTY_NAME']}, Linux {platform.release()}"
    )


def run_area(name: str, bench: Bench) -> bool:
    """Returns whether every command in it succeeded."""
    area = importlib.import_module(f"areas.{name}")
    print(f"\n### {name}\n\n{area.__doc__ or ''}".rstrip() + f"\n\n{HEADER}", flush=True)
    with tempfile.TemporaryDirectory(prefix="sonde-bench-") as folder:
        os.chdir(folder)
        try:
            area.run(bench)
        except UnavailableError as error:
            print(f"\nNot measured: {error}.")
        except CommandError as error:
            print(f"\nFailed: {error}")
            return False
        finally:
            os.chdir("/")
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("areas", nargs="*", metavar="AREA", help=f"any of: {', '.join(AREAS)}")
    parser.add_argument("--runs", type=int, help="rounds of each race, in place of its own number")
    parser.add_argument("--install", action="store_true", help="install the peers that are missing")
    arguments = parser.parse_args()
    if unknown := set(arguments.areas) - set(AREAS):
        parser.error(f"there is no area '{min(unknown)}'; there are: {', '.join(AREAS)}")
    if arguments.runs is not None and arguments.runs < 1:
        parser.error("--runs takes 1 or more")
    Peer.may_install = arguments.install
    print(f"Hardware: {hardware()}.\n\nEach figure is a median, ± half the range of its runs.")
    succeeded = [run_area(name, Bench(arguments.runs)) for name in arguments.areas or AREAS]
    return 0 if all(succeeded) else 1


if __name__ == "__main__":
    sys.exit(main())
