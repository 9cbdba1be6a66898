"""Importing Chrome's trace event JSON."""

import json
import random
from collections import Counter, defaultdict

import pytest

from foreign import Loaded, own_and_total, refusal, run
from support import PROGRAMS


def event(phase, name, time, duration=None, tid=1, **more):
    duration = {} if duration is None else {"dur": duration}
    return {"ph": phase, "name": name, "ts": time, "pid": 1, "tid": tid, **duration, **more}


def named(tid, name):
    return {"ph": "M", "name": "thread_name", "pid": 1, "tid": tid, "args": {"name": name}}


def load(tmp_path, content):
    (tmp_path / "in").write_text(content if isinstance(content, str) else json.dumps(content))
    return Loaded(tmp_path / "in")


def spans(loaded):
    return sorted((s["name"], s["time"], s["duration"]) for s in loaded.of_kind("span"))


TRACE = [
    event("B", "frame", 10, args={"number": 7, "data": {"url": "a\nb"}}, cat="app"),
    event("X", "draw", 12, 3.5),
    event("i", "click", 13),
    event("s", "job", 14, id="0x1"),
    event("E", "", 20, args={"share": 0.5}),
    event("f", "job", 16, tid=2, id="0x1"),
    event("X", "work", 16, 2, tid=2),
    event("C", "memory", 11, args={"heap": 1.25, "stack": 4}),
    event("C", "time", 11, args={"value": 9}),
    named(1, "main"),
    named(2, "worker"),
]


def test_a_known_trace(tmp_path):
    loaded = load(tmp_path, {"otherData": {"a": [1]}, "traceEvents": TRACE, "unit": "ms"})
    assert spans(loaded) == [
        ("click", 13000, 0),
        ("draw", 12000, 3500),
        ("frame", 10000, 10000),
        ("work", 16000, 2000),
    ]
    attributes = {"category": "app", "number": 7, "url": "a\nb", "share": 0.5}
    assert loaded.of_kind("span")[0]["attributes"] == attributes
    assert loaded.sums("time", lambda fact: (fact["thread"], *fact["stack"])) == {
        ("main", "frame"): 6500,
        ("main", "frame", "draw"): 3500,
        ("worker", "work"): 2000,
    }
    (link,) = loaded.of_kind("link")
    assert (link["thread"], link["peer"], link["duration"]) == ("main", "worker", 2000)
    assert [counter["weights"] for counter in loaded.of_kind("counter")] == [
        {"memory.heap": 1.25},
        {"memory.stack": 4},
        {"time.value": 9},
    ]
    assert not loaded.notes


LINES = "[\n" + "".join(json.dumps(item) + ",\n" for item in TRACE)


@pytest.mark.parametrize(
    "text",
    [
        LINES,
        LINES[:-2],
        LINES + "]\n",
        LINES + "{}]",
        "\ufeff# saved\r\n" + LINES.replace("\n", "\r\n"),
    ],
    ids=["open", "open-no-comma", "last-comma", "empty-last", "windows"],
)
def test_a_bare_list_as_programs_log_it(tmp_path, text):
    assert vars(load(tmp_path, text)) == vars(load(tmp_path, TRACE))


def test_what_is_left_out_is_said(tmp_path):
    assert "cut short" in load(tmp_path, LINES + '{"ph": "X", "na').notes[0]
    assert "is number 2" in load(tmp_path, [TRACE[1], event("X", "a", "soon", 1)]).notes[0]
    assert "only their end" in load(tmp_path, [TRACE[1], event("E", "a", 1)]).notes[0]


def test_a_span_that_never_ends_lasts_as_long_as_the_trace(tmp_path):
    assert ("a", 1000, 14500) in spans(load(tmp_path, [event("B", "a", 1), TRACE[1]]))


def test_times_are_exact_and_may_be_negative(tmp_path):
    text = '[{"ph": "X", "name": "a", "ts": 1798881792612833.001, "dur": "2.5e1"}]'
    assert spans(load(tmp_path, text)) == [("a", 1798881792612833001, 25000)]
    early = [event("X", "a", -5, 2), event("X", "b", 0, 1)]
    assert spans(load(tmp_path, early)) == [("a", 0, 2000), ("b", 5000, 1000)]


def test_equal_spans_nest_as_the_file_lists_its_others(tmp_path):
    outer_first = [event("X", "a", 0, 9), event("X", "b", 1, 5), event("X", "c", 1, 5)]
    for events in (outer_first, outer_first[::-1]):
        assert load(tmp_path, events).stacks("time") == {("a",): 4000, ("a", "b", "c"): 5000}


def test_spans_that_overlap_count_no_time_twice(tmp_path):
    loaded = load(tmp_path, [event("X", "a", 0, 6), event("X", "b", 4, 6), event("X", "c", 12, 1)])
    assert loaded.total("time") == 11000


def test_asynchronous_spans_lie_side_by_side_and_cost_no_time(tmp_path):
    times = {1: (0, 5), 2: (2, 8), 3: (6, 9)}
    events = [
        event(p, "get", t, id=id) for id in times for p, t in zip("be", times[id], strict=True)
    ]
    loaded = load(tmp_path, events)
    first, second, third = (span["track"] for span in loaded.of_kind("span"))
    assert first == third != second
    assert not loaded.of_kind("sample")


@pytest.mark.parametrize("seed", range(5))
def test_own_times_of_random_trees_in_random_order(tmp_path, seed):
    chance = random.Random(seed)
    events, expected, open_spans = [], Counter(), []
    for time in range(600):
        if open_spans and (chance.random() < 0.5 or len(open_spans) >= 600 - time):
            name, start = open_spans.pop()
            halves = [event("B", name, start), event("E", name, time)]
            events += chance.choice([halves, [event("X", name, start, time - start)]])
        else:
            open_spans.append((chance.choice("abc"), time))
        if open_spans:
            expected[tuple(name for name, _ in open_spans)] += 1000
    chance.shuffle(events)
    assert load(tmp_path, events).stacks("time") == expected


def test_samples_with_stack_frames(tmp_path):
    trace = {
        "traceEvents": [event("P", "cpu", 1, sf="b")],
        "samples": [{"ts": 2, "tid": 1, "sf": 7, "weight": 3}, {"ts": 3, "tid": 1, "sf": "c"}],
        "stackFrames": {
            "b": {"name": "leaf", "parent": "7"},
            "7": {"name": "main"},
            "c": {"name": "orphan", "parent": "gone"},
        },
    }
    assert load(tmp_path, trace).stacks("samples") == {
        ("main", "leaf"): 1,
        ("main",): 3,
        ("[truncated]", "orphan"): 1,
    }


def test_refusals(sonde):
    assert "line 2" in refusal(sonde, '[{"ph": "X"},\n{"ph" "X"}]')
    assert "no trace event" in refusal(sonde, '{"traceEvents": []}')
    assert "limit of 256" in refusal(sonde, '{"traceEvents": ' + "[" * 10_000)
    loop = {"traceEvents": [event("P", "", 1, sf=1)], "stackFrames": {"1": {"parent": 1}}}
    assert "its own caller" in refusal(sonde, json.dumps(loop))
    deep = [event("B", "a", time) for time in range(100_002)]
    assert "limit of 100000" in refusal(sonde, json.dumps(deep))


def test_agrees_with_clangs_own_totals(tmp_path):
    flags = ["-O2", "-ftime-trace", "-ftime-trace-granularity=0", "-c", "-o", "out.o"]
    run("clang", *flags, PROGRAMS / "foreign.c", cwd=tmp_path)
    events = json.loads((tmp_path / "out.json").read_text())["traceEvents"]
    stated = {item["name"]: item.get("dur") for item in events}
    loaded = Loaded(tmp_path / "out.json")
    functions = own_and_total(loaded.stacks("time"))
    assert loaded.total("time") == pytest.approx(stated["Total ExecuteCompiler"] * 1000, abs=2000)
    for phase in ("Frontend", "Backend"):
        assert functions[phase][1] == pytest.approx(stated[f"Total {phase}"] * 1000, abs=5000)


def test_nodes_samples(tmp_path):
    script = "function spin() { let s = 0; for (let i = 0; i < 3e7; i++) s += i % 7; } spin()"
    categories = "node,disabled-by-default-v8.cpu_profiler"
    run("node", "--cpu-prof", "--trace-event-categories", categories, "-e", script, cwd=tmp_path)
    events = json.loads((tmp_path / "node_trace.1.log").read_text())["traceEvents"]
    names, profiles = {}, defaultdict(Counter)
    for item in (item for item in events if item["name"] == "ProfileChunk"):
        chunk = item["args"]["data"].get("cpuProfile", {})
        for node in chunk.get("nodes", []):
            names[item["id"], node["id"]] = node["callFrame"]["functionName"] or "(anonymous)"
        profiles[item["id"]].update(names[item["id"], node] for node in chunk.get("samples", []))
    own = max(profiles.values(), key=Counter.total)  # two profilers watch the one thread
    loaded = Loaded(tmp_path / "node_trace.1.log")
    assert loaded.sums("samples", lambda fact: fact["stack"][-1]) == own
    assert loaded.of_kind("span")
    assert own["spin"]
    assert {fact["thread"] for fact in loaded.of_kind("sample")} == {"JavaScriptMainThread"}
