"""Building instrumented programs, and reading their counts."""

from collections import Counter

import pytest

from targets import keeping

PG, FENTRY, PAIRED = "gcc -O2 -pg", "gcc -O2 -pg -mfentry", "gcc -O2 -finstrument-functions"
CLANG_PAIRED = "clang -O2 -finstrument-functions"
BUILDS = [
    PG,
    FENTRY,
    PAIRED,
    "gcc -O0 -pg -no-pie -fno-pie",
    "clang -O2 -pg",
    "clang -O2 -pg -mfentry -fomit-frame-pointer",
    "clang -O1 -finstrument-functions -no-pie -fno-pie",
]

in_all_builds = pytest.mark.parametrize("build", BUILDS)
with_each_hook = pytest.mark.parametrize("build", [PG, FENTRY, PAIRED])


def instrumented(compiled, source, build, *more):
    compiler, *flags = build.split()
    if source.endswith(".cc"):
        compiler = {"gcc": "g++", "clang": "clang++"}[compiler]
    return compiled(source, "-g", "-pthread", *flags, *more, compiler=compiler)


def paths(sonde, *names, metric="calls"):
    """{"main;f": count} of the stacks that end in one of the names, with only those frames."""
    stacks = {s: n for s, n in sonde.stacks(metric=metric).items() if s[-1] in names}
    found = Counter()
    for stack, count in keeping(stacks, lambda name: name in names and name).items():
        found[";".join(stack[1:])] += count
    return dict(found)


def counts(sonde, *arguments):
    """{function: calls}"""
    functions = sonde.report(*arguments)["functions"]
    return {f["name"]: f["self"]["calls"] for f in functions if f["self"]["calls"]}


def call_graph(sonde, *arguments):
    """{name: node} and {(caller, callee): edge}; a cycle is named by its number."""
    graph = sonde.report("--graph", *arguments)["call_graph"]
    names = [node.get("name") or node["cycle"] for node in graph["nodes"]]
    edges = {(names[edge["caller"]], names[edge["callee"]]): edge for edge in graph["edges"]}
    return dict(zip(names, graph["nodes"], strict=True)), edges
