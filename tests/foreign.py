"""What sonde makes of other tools' files, and what those tools make of them."""

import json
import os
import re
import shutil
import subprocess
from collections import Counter

import pytest

from support import BUILD, ROOT


class Loaded:
    """A file as sonde loads it. A fact's `stack` is its functions, outermost first."""

    def __init__(self, path, binary=None):
        dump = json.loads(run(BUILD / "tests/dump_facts", path, *[binary] * bool(binary)))
        self.properties, self.notes, self.facts = dump["properties"], dump["notes"], dump["facts"]
        for fact in self.facts:
            fact["stack"] = tuple(frame[0] for frame in reversed(fact["frames"]))

    def of_kind(self, kind):
        return [fact for fact in self.facts if fact["kind"] == kind]

    def sums(self, metric, key, kind="sample"):
        sums = Counter()
        for fact in self.of_kind(kind):
            if metric in fact["weights"]:
                sums[key(fact)] += fact["weights"][metric]
        return sums

    def stacks(self, metric):
        return self.sums(metric, lambda fact: fact["stack"])

    def total(self, metric):
        return sum(self.stacks(metric).values())


def own_and_total(stacks):
    """{function: (own weight, weight with its callees)}"""
    own, total = Counter(), Counter()
    for stack, weight in stacks.items():
        own[stack[-1]] += weight
        total.update(dict.fromkeys(stack, weight))
    return {function: (own[function], total[function]) for function in total}


def run(program, *arguments, env=None, **options):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    result = subprocess.run(
        [program, *map(str, arguments)],
        env={**os.environ, **(env or {})},
        capture_output=True,
        text=True,
        check=False,
        **options,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


def node_package(name):
    path = ROOT / "node_modules" / name
    if not path.exists():
        pytest.skip(f"the npm package {name} is not installed")
    return path


def pprof(path, *flags):
    return run("go", "tool", "pprof", "-symbolize=none", *flags, path)


def pprof_functions(path, sample_type, unit):
    """As own_and_total(), but by pprof."""
    text = pprof(path, "-top", "-nodefraction=0", f"-sample_index={sample_type}", f"-unit={unit}")
    rows = re.findall(r"^ *(-?\d+)\w* +\S+% +\S+% +(-?\d+)\w* +\S+% +(.*)$", text, re.MULTILINE)
    return {
        re.sub(r" \((partial-)?inline\)$", "", name): (int(own), int(total))
        for own, total, name in rows
    }


def annotated(path, event, *flags):
    """{function: cost}, by callgrind_annotate."""
    text = run(
        "callgrind_annotate", f"--show={event}", "--threshold=100", "--auto=no", *flags, path
    )
    costs = Counter()
    for cost, name in re.findall(
        r"^ *([\d,]+) \(.*?%\)  .*?:(.*?)(?: \[[/?].*\])?$", text, re.MULTILINE
    ):
        costs[name] += int(cost.replace(",", ""))
    return costs


def refusal(sonde, content, *flags):
    """The message with which sonde refuses the content."""
    (sonde.folder / "bad").write_bytes(content if isinstance(content, bytes) else content.encode())
    return sonde("merge", *flags, "bad", status=1).stderr
