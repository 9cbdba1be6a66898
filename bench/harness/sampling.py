"""What the areas that run a sampler share."""

import json
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .command import Contender, Figures, Word
from .figures import PERCENT, Figure
from .peers import Peer
from .places import ROOT, SONDE, workload

WHOLE = Figure("whole", PERCENT, more_is_better=True)
SQLITE = Peer("sqlite3", apt="sqlite3")
UNPRIVILEGED = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]


def compile_job() -> list[Word]:
    return [Peer("g++", apt="g++"), "-O2", "-c", workload("templates.cc"), "-o", "/dev/null"]


def gzip_job() -> list[Word]:
    compiler = subprocess.check_output(["gcc", "-print-prog-name=cc1"], text=True).strip()
    Path("cc1.part").write_bytes(Path(compiler).read_bytes()[:12_000_000])
    return ["gzip", "-c", "cc1.part"]


def shared_workloads() -> dict[str, list[Word]]:
    return {
        "sqlite3": [SQLITE, ":memory:", f".read {workload('tables.sql')}"],
        "g++": compile_job(),
        "Python": ["/usr/bin/python3", workload("json_churn.py")],
        "gzip": gzip_job(),
    }


def built(source: str) -> str:
    """Builds a C file of the repository into the present folder."""
    program = f"./{Path(source).stem}"
    subprocess.run(["cc", "-O2", "-pthread", ROOT / source, "-o", program], check=True)
    return program


def take_recording() -> Figures:
    """The size, CPU time and whole stacks of profile.sonde, which is then removed."""
    report = json.loads(subprocess.check_output([SONDE, "report", "--json", "--metric", "samples"]))
    path = Path("profile.sonde")
    size = path.stat().st_size
    path.unlink()
    whole = 100 * (1 - report["quality"]["truncated"])
    return {"size": size, "whole": whole, "recorded": report["totals"]["cpu"] / 1e9}


@contextmanager
def event_held_open() -> Iterator[None]:
    """The first event on a machine makes the kernel wait, whoever opens it."""
    holder: list[Word] = [SONDE, "stat", "-o", "/dev/null", "-e", "dummy", "sh", "-c", "echo; cat"]
    with subprocess.Popen(holder, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as held:
        assert held.stdout
        held.stdout.readline()
        yield


def after_idling(seconds: float, command: Contender) -> Contender:
    def contender() -> Figures:
        time.sleep(seconds)
        return command()

    return contender
