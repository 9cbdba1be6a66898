"""`sonde calls --trace` keeps each call as a span."""

import json
import signal
import subprocess
import time
from collections import Counter

import pytest

from counting import PAIRED, PG, counts, instrumented
from restricted import status
from support import needs, wait_until
from targets import children_of


@pytest.fixture
def traced(sonde, compiled):
    def run(*arguments, source="calls.c", build=PAIRED, **options):
        program = instrumented(compiled, source, build)
        return sonde("calls", "--trace", "--", program, *arguments, **options)

    return run


def span_counts(sonde):
    return {
        zone["name"]: zone["count"]
        for zone in sonde.report().get("zones", [])
        if zone["name"] != "paused"
    }


def spans(sonde):
    """In the order of their starts, each with the names of those around it as its `path`."""
    events = json.loads(sonde("export", "--format", "chrome").stdout)["traceEvents"]
    found, around = [e for e in events if e["ph"] == "X" and e["tid"] == e["pid"]], []
    for span in found:
        span["start"], span["end"] = (
            round(span["ts"] * 1000),
            round((span["ts"] + span["dur"]) * 1000),
        )
    found.sort(key=lambda span: (span["start"], -span["end"]))
    for span in found:
        around = [*(outer for outer in around if outer["end"] > span["start"]), span]
        span["path"] = [outer["name"] for outer in around]
    return found


@pytest.mark.parametrize("build", [PAIRED, "clang -O1 -finstrument-functions -no-pie -fno-pie"])
def test_spans_follow_the_calls_through_longjmp_and_signals(sonde, traced, build):
    printed = traced(5, source="calls_at_random.c", build=build).stdout.split()
    assert ["".join(span["path"][1:]) for span in spans(sonde)] == ["", *printed]


@pytest.mark.parametrize(
    "scene", ["threads", "relay", "forks", "interruptions", "inlining", "detours", "phases"]
)
def test_every_counted_call_is_a_span(sonde, traced, scene):
    traced(scene)
    assert span_counts(sonde) == counts(sonde)


def test_spans_last_as_long_as_the_calls(sonde, traced):
    traced("uneven")
    zones = {zone["name"]: zone for zone in sonde.report()["zones"]}
    assert zones["main"]["total"] >= zones["uneven"]["total"] >= 0.4e9
    assert zones["work"]["total"] > 0.35e9


@pytest.mark.parametrize("scene", ["recursion", "threads", "inlining"])
def test_traced_time_is_that_of_the_spans(sonde, traced, scene):
    traced(scene)
    report = sonde.report()
    of_paths = {f["name"]: (f["self"]["traced"], f["total"]["traced"]) for f in report["functions"]}
    for zone in report["zones"]:
        assert of_paths[zone["name"]] == (zone["self"], zone["total"]), zone["name"]
    assert "Traced total" in sonde("report").stdout


def test_without_the_tsc(sonde, traced, distrusting_tsc):
    started = time.monotonic_ns()
    traced("recursion", prefix=distrusting_tsc)
    assert span_counts(sonde) == counts(sonde)
    [main] = [span for span in spans(sonde) if span["name"] == "main"]
    assert 0.01e9 < main["end"] - main["start"] < time.monotonic_ns() - started


def test_a_crash_leaves_the_open_calls_marked(sonde, traced):
    traced("crash", status=137)
    found = spans(sonde)
    assert Counter(span["name"] for span in found)["leaf"] == 1000
    assert [s["name"] for s in found if s.get("args", {}).get("unfinished")] == ["main", "crash"]


def test_a_stopped_recorder_costs_spans_but_no_counts(sonde, compiled):
    program = instrumented(compiled, "calls.c", PAIRED)
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with sonde.start("calls", "--trace", "--", program, "many", text=True, **pipes) as recorder:
        recorder.stdout.readline()
        [target] = children_of(recorder.pid)
        recorder.send_signal(signal.SIGSTOP)
        try:
            print(file=recorder.stdin, flush=True)
            wait_until(lambda: status(target, "State") == "Z")
        finally:
            recorder.send_signal(signal.SIGCONT)
        said = recorder.stderr.read()
    assert counts(sonde)["leaf"] == 400000
    assert f"{400000 - span_counts(sonde)['leaf']} calls are counted, but were dropped" in said


def test_a_build_without_exit_hooks_is_told_the_flag(sonde, traced):
    assert "-finstrument-functions" in traced("tail", build=PG).stderr
    assert counts(sonde)["leaf"] == 10


@needs("uftrace")
def test_uftrace_counts_the_same(sonde, compiled, traced):
    traced("recursion")
    program = instrumented(compiled, "calls.c", PAIRED)
    record = ["uftrace", "record", "--no-libcall", "--no-event", program, "recursion"]
    subprocess.run(record, cwd=sonde.folder, check=True)
    report = ["uftrace", "report", "-f", "call"]
    rows = subprocess.check_output(report, cwd=sonde.folder, text=True).splitlines()[2:]
    assert span_counts(sonde) == {name: int(count) for count, name in map(str.split, rows)}
