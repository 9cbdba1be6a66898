"""`sonde export`, checked by each format's real reader and by reading the result back."""

import base64
import csv
import io
import json
import os
import pty
import random
import re
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import contextmanager

import pytest

from browser import chromium  # noqa: F401
from foreign import Loaded, annotated, node_package, own_and_total, pprof, pprof_functions, run
from support import wait_until
from test_chrome_trace import TRACE, event

FORMATS = ["pprof", "speedscope", "firefox", "chrome", "callgrind", "perf-script", "csv"]
MILLISECOND = 1_000_000


@pytest.fixture
def stacks(sonde):
    """Writes the file `in`: perf's text of two threads' samples, with recursion, of 1 ms each."""
    chance = random.Random(1)
    stacks, text = Counter(), ""
    for number in range(400):
        thread, tid = chance.choice([("app", 10), ("worker 2", 11)])
        stack = ("main", *chance.choices(["parse", "ns::eval", "emit"], k=chance.randrange(5)))
        stacks[stack] += MILLISECOND
        text += f"{thread} 10/{tid} {5 + number / 1000:.6f}: {MILLISECOND} cpu-clock:\n"
        text += "".join(f"\t{len(name):x} {name} (/bin/app)\n" for name in reversed(stack)) + "\n"
    (sonde.folder / "in").write_text(text)
    return stacks


def export(sonde, name, *flags):
    sonde("export", "-o", name, *flags, "in")
    return sonde.folder / name


def by_thread(loaded, metric):
    return loaded.sums(metric, lambda fact: (fact["thread"], *fact["stack"]))


@pytest.mark.parametrize(
    ("name", "metric"), [("a.pb.gz", "cpu"), ("a.perf", "cpu"), ("a.trace.json", "time")]
)
def test_stacks_and_threads_come_back(sonde, stacks, name, metric):
    back = Loaded(export(sonde, name))
    assert back.stacks(metric) == stacks
    assert by_thread(back, metric) == by_thread(Loaded(sonde.folder / "in"), "cpu")


@pytest.mark.parametrize("name", ["a.perf", "a.pb.gz", "a.callgrind"])
def test_a_time_comes_back_as_a_time(sonde, name):
    (sonde.folder / "in").write_text('[{"ph":"X","name":"f","ts":0,"dur":5000,"pid":1,"tid":1}]')
    assert "5.00 ms of time" in sonde("report", export(sonde, name)).stdout


def test_spans_links_and_counters_come_back(sonde):
    waiting = [event("b", "wait", 11, id=1), event("e", "wait", 19, id=1)]
    (sonde.folder / "in").write_text(json.dumps(TRACE + waiting))

    def facts(path):
        return sorted(
            json.dumps({**fact, "track": 0}, sort_keys=True) for fact in Loaded(path).facts
        )

    assert facts(export(sonde, "a.trace.json")) == facts(sonde.folder / "in")


@pytest.mark.parametrize("name", ["a.pb.gz", "a.perf"])
def test_functions_without_names_stay_apart(sonde, name):
    (sonde.folder / "in").write_text("app+0x10;app+0x20 3\n")
    stacks = Loaded(export(sonde, name)).stacks("samples")
    assert list(stacks) == [("app+0x10", "app+0x20")]


def test_unnamed_functions_come_back_unnamed(sonde, compiled):
    sonde("record", "-o", "in", compiled("stages.c", "-O2", "-s"), 100)
    before, after = (sonde.report(path) for path in ("in", export(sonde, "a.perf")))
    assert after["quality"]["unnamed"] == pytest.approx(before["quality"]["unnamed"])
    assert after["quality"]["unnamed"] > 0.5


def test_pprof_reads_it(sonde, stacks):
    path = export(sonde, "a.pb.gz")
    assert pprof_functions(path, "cpu", "ns") == own_and_total(stacks)
    assert "worker 2" in pprof(path, "-tags")


def test_callgrind_annotate_reads_it(sonde, stacks):
    path, expected = export(sonde, "callgrind.out.1"), own_and_total(stacks)
    assert annotated(path, "cpu") == {name: own for name, (own, _) in expected.items()}
    inclusive = annotated(path, "cpu", "--inclusive=yes")
    assert inclusive == {name: total for name, (_, total) in expected.items()}


def test_callgrinds_own_file_keeps_its_calls(sonde, compiled):
    program = compiled("foreign.c", "-O1", "-g")
    run("valgrind", "--tool=callgrind", "--callgrind-out-file=in", program, cwd=sonde.folder)
    before, after = Loaded(sonde.folder / "in"), Loaded(export(sonde, "callgrind.out.1"))
    for kind, metric in [("sample", "instructions"), ("arc", "instructions"), ("arc", "calls")]:
        sums = [
            loaded.sums(metric, lambda fact: str((fact["stack"], fact["peer_frames"])), kind)
            for loaded in (before, after)
        ]
        assert sums[0] == sums[1]


def test_speedscopes_stacks(sonde, stacks):
    document = json.loads(export(sonde, "a.speedscope.json").read_text())
    names = [frame["name"] for frame in document["shared"]["frames"]]
    found = Counter()
    for thread in document["profiles"]:
        assert thread["endValue"] == sum(thread["weights"])
        for frames, weight in zip(thread["samples"], thread["weights"], strict=True):
            found[tuple(names[frame] for frame in frames)] += weight
    assert found == stacks


def test_speedscope_reads_it(sonde, stacks, chromium):  # noqa: F811
    from selenium.webdriver.support.ui import WebDriverWait

    page = node_package("speedscope") / "dist/release/index.html"
    data = base64.b64encode(export(sonde, "a.speedscope.json", "--thread", "app").read_bytes())
    script = sonde.folder / "load.js"
    script.write_text(f"speedscope.loadFileFromBase64('a.speedscope.json', '{data.decode()}')")
    chromium.get(f"{page.as_uri()}#localProfilePath={script}&view=sandwich")
    WebDriverWait(chromium, 60).until(lambda _: "ns::eval" in chromium.page_source)
    table = chromium.execute_script("return document.body.innerText")
    rows = re.findall(r"([\d.]+)ms \(.*?\)\s+([\d.]+)ms \(.*?\)\s+(\S+)", table)
    threads = by_thread(Loaded(sonde.folder / "in"), "cpu")
    assert {name: (float(own) * 1e6, float(total) * 1e6) for total, own, name in rows} == (
        own_and_total({stack[1:]: cpu for stack, cpu in threads.items() if stack[0] == "app"})
    )


@contextmanager
def firefox_profiler(path):
    """Gives a function that puts a query. `load` would allow the daemon only 0.5 s to start."""
    program = node_package("@firefox-devtools/profiler-cli") / "dist/profiler-cli.js"
    with tempfile.TemporaryDirectory() as sessions:  # short enough for a socket's name
        env = {
            **os.environ,
            "PROFILER_CLI_SESSION_DIR": sessions,
            "PROFILER_CLI_NO_SYMBOLICATE": "1",
        }
        daemon = subprocess.Popen(["node", program, "--daemon", path, "--session", "s"], env=env)

        def query(*words):
            command = ["node", program, *words, "--session", "s"]
            for _ in range(50):
                result = subprocess.run(
                    command, env=env, capture_output=True, text=True, check=False
                )
                if result.returncode == 0:
                    return result.stdout
                time.sleep(0.2)
            pytest.fail(result.stderr)

        try:
            # A query removes a session that is only half set up.
            wait_until(lambda: any(name.startswith("current") for name in os.listdir(sessions)))
            yield query
        finally:
            daemon.terminate()
            daemon.wait()


def test_the_firefox_profiler_reads_it(sonde, stacks):
    (sonde.folder / "spans").write_text(json.dumps(TRACE))
    sonde("merge", "-o", "in", "in", "spans")
    found = Counter()
    with firefox_profiler(export(sonde, "a.firefox.json")) as query:
        for thread in ("t-0", "t-1"):
            listed = json.loads(query("thread", "functions", "--json", "--thread", thread))
            for row in listed["functions"]:
                found[row["name"], 0] += row["selfSamples"] * MILLISECOND
                found[row["name"], 1] += row["totalSamples"] * MILLISECOND
        assert "draw" in query("thread", "markers", "--thread", "t-2")
    assert {name: (found[name, 0], found[name, 1]) for name, _ in found} == own_and_total(stacks)


READ_WITH_DEVTOOLS = """
const {analyzeEvents} = await import(process.argv[2]);
const {readFileSync} = await import("node:fs");
const events = JSON.parse(readFileSync(process.argv[1])).traceEvents;
const {data} = (await analyzeEvents(events)).parsedTrace;
const own = {};
for (const [entry, node] of data.Renderer.entryToNode)
  own[entry.name] = (own[entry.name] ?? 0) + node.selfTime * 1000;
console.log(JSON.stringify(own));
"""


def test_chromes_devtools_read_it(sonde, stacks):
    engine = node_package("@paulirish/trace_engine") / "analyze-trace.mjs"
    path = export(sonde, "a.trace.json")
    own = json.loads(run("node", "--input-type=module", "-e", READ_WITH_DEVTOOLS, path, engine))
    assert own == {name: own for name, (own, _) in own_and_total(stacks).items()}


def test_csv_has_each_functions_costs(sonde, stacks):
    rows = csv.DictReader(io.StringIO(export(sonde, "a.csv").read_text()))
    found = {
        row["function"]: (int(row["self cpu (ns)"]), int(row["total cpu (ns)"])) for row in rows
    }
    assert found == own_and_total(stacks)


def test_no_cell_is_a_formula(sonde):
    names = ["=1+1", "+a", "-a", "@SUM(A1)", " =a", "\t=a", '"=a', "a,=b", "a;=b", "a\n=b"]
    events = [{"ph": "X", "name": name, "ts": i, "dur": 1} for i, name in enumerate(names)]
    (sonde.folder / "in").write_text(json.dumps(events))
    text = export(sonde, "a.csv").read_text()
    assert len(text.splitlines()) == len(names) + 1
    for delimiter in ",;":
        cells = [cell for row in csv.reader(io.StringIO(text), delimiter=delimiter) for cell in row]
        assert not [cell for cell in cells if re.match(r"\s*[=+@-]", cell)]


@pytest.mark.parametrize("name", FORMATS)
def test_names_stay_text(sonde, name):
    trace = b'[{"ph": "X", "ts": 1, "dur": 1, "tid": "#t\\n", "name": "a\\nfn=b\\u001b[2J\xff\\""}]'
    (sonde.folder / "in").write_bytes(trace)
    path = export(sonde, "out", "--format", name)
    if name in {"pprof", "chrome", "callgrind", "perf-script"}:
        ((function,),) = Loaded(path).stacks("time")
        assert re.fullmatch(r'a(\n|\\x0a)fn=b(\x1b|\\x1b)\[2J\\xff"', function)
    elif name != "csv":
        assert "fn=b" in str(json.loads(path.read_text()))
    assert name == "pprof" or "\x1b" not in path.read_text()


@pytest.mark.parametrize("name", FORMATS)
def test_filters_leave_no_trace_of_what_they_drop(sonde, stacks, name):
    path = export(sonde, "out", "--format", name, "--hide", "emit")
    text = pprof(path, "-raw") if name == "pprof" else path.read_text()
    assert "parse" in text
    assert "emit" not in text


@pytest.mark.parametrize("name", FORMATS)
def test_a_deep_stack(sonde, name):
    (sonde.folder / "in").write_text(";".join(f"f{i % 7}" for i in range(50_000)) + " 1\n")
    assert export(sonde, "out", "--format", name).stat().st_size > 100


def test_fractions_are_kept(sonde):
    (sonde.folder / "in").write_text("a 0.25\nb 1\n")
    assert Loaded(export(sonde, "a.pb.gz")).stacks("samples/100") == {("a",): 25, ("b",): 100}
    document = json.loads(export(sonde, "a.speedscope.json").read_text())
    assert document["profiles"][0]["weights"] == [0.25, 1]


def test_refusals(sonde, stacks):
    assert "--format: one of" in sonde("export", "-o", "a.json", "in", status=2).stderr
    assert "cannot export as 'svg'" in sonde("export", "-f", "svg", "in", status=2).stderr
    (sonde.folder / "in").write_text('[{"ph": "i", "ts": 1}]')
    assert "no samples" in sonde("export", "-o", "a.csv", "in", status=1).stderr
    assert [path.name for path in sonde.folder.iterdir()] == ["in"]


def test_pprof_is_not_written_to_a_terminal(sonde, stacks):
    ours, theirs = pty.openpty()
    process = sonde.start("export", "-f", "pprof", "in", stdout=theirs, stderr=subprocess.PIPE)
    assert b"name a file with -o" in process.communicate()[1]
    os.close(ours)
    os.close(theirs)
