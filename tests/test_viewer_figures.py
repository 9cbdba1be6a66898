"""The page's figures against `report --json`, on every shape and size of profile."""

import json
import re

import pytest

from browser import browser, chromium  # noqa: F401
from viewing import Page, reported, save, serving, wait_until, write_sample

# ruff: noqa: F811

METRICS = ["cpu", "time", "live-bytes"]

CALLGRIND = """\
# callgrind format
events: Ir
fl=a.c
fn=main
1 10
cfn=even
calls=1 5
2 90
fn=even
5 30
cfn=odd
calls=3 9
6 150
fn=odd
9 40
cfn=even
calls=2 5
10 100
cfn=leaf
calls=4 20
11 20
fn=leaf
20 20
"""


@pytest.fixture
def random(tmp_path):
    return write_sample(tmp_path / "random.sonde", 1)


def during(start, end):
    return ["--time", f"{start}ns,{end}ns"]


@pytest.mark.parametrize("metric", METRICS)
def test_ranges_and_threads(sonde, browser, random, metric):
    saved = save(sonde, random)
    assert Page(browser, saved, metric=metric).functions() == reported(sonde, metric, random)
    page = Page(browser, saved, metric=metric, range="123456789_654321987", tracks="1_3")
    filters = [*during(123456789, 654321987), "--thread", "1,3"]
    assert page.functions() == reported(sonde, metric, *filters, random)


@pytest.mark.parametrize("metric", METRICS)
def test_filters_of_the_command_line(sonde, browser, random, metric):
    filters = ["--time", "0.3,0.7", "--thread", "2", "--hide", "^f1$", "--ignore", "^f2$"]
    page = Page(browser, save(sonde, "--metric", metric, *filters, random))
    assert page.functions() == reported(sonde, metric, *filters, random)


def test_callers_and_callees(sonde, browser, random):
    page = Page(browser, save(sonde, random), view="callers")
    [calls] = sonde.report("--function", page.text("#details .title"), random)["calls"]
    for title, key in (("Called by", "callers"), ("Calls", "callees")):
        shown = page.neighbours(title)
        assert len(shown) > 5
        assert shown.items() <= {(f["name"], f["total"]["cpu"]) for f in calls[key]}


@pytest.mark.parametrize("metric", METRICS)
def test_slices_are_exact_at_their_edges(sonde, browser, random, metric):
    later = ["--time", "0.0123,"]
    saved = save(sonde, "--detail", 12000, *later, random)
    page = Page(browser, saved, metric=metric)
    assert "added up in slices" in page.text("#alerts")
    assert page.functions() == reported(sonde, metric, *later, random)
    page.moment(0.3).click_and_hold().perform()
    page.moment(0.5).release().perform()
    edges = wait_until(lambda: re.search(r"range=(\d+)_(\d+)", browser.current_url)).groups()
    assert int(edges[0]) > 0
    assert page.functions() == reported(sonde, metric, *during(*edges), random)


@pytest.mark.parametrize("metric", METRICS)
def test_the_server_gives_the_detail(sonde, browser, random, metric):
    with serving(sonde, "--detail", 3000, random) as server:
        page = Page(browser, server.url, metric=metric, range="400000007_420000009")
        wait_until(lambda: "Estimated" not in page.text("#status"))
        assert page.functions() == reported(sonde, metric, *during(400000007, 420000009), random)


def test_too_many_stacks_keep_their_own_costs(sonde, browser, random):
    page = Page(browser, save(sonde, "--detail", 100, random))
    assert "too many stacks" in page.text("#alerts")
    shown, right = page.functions(), reported(sonde, "cpu", random)
    assert shown.pop("[omitted]")[0] == 0
    assert {name: own for name, (own, _) in shown.items()} == {
        name: own for name, (own, _) in right.items()
    }
    assert all(shown[name][1] <= total for name, (_, total) in right.items())


def test_arcs(sonde, browser, tmp_path):
    (tmp_path / "callgrind.out").write_text(CALLGRIND)
    page = Page(browser, save(sonde, "callgrind.out"))
    assert "Flame graph" not in page.text("#tabs")
    costs = {"main": (10, 100), "even": (30, 90), "odd": (40, 90), "leaf": (20, 20)}
    assert page.functions() == costs == reported(sonde, "instructions", "callgrind.out")
    page.open("Callers")
    assert [page.rows(1), page.rows(2)] == [[(150, "even")], [(100, "even"), (20, "leaf")]]
    page.press("m")
    assert page.functions() == reported(sonde, "calls", "callgrind.out")


def test_a_file_with_no_times_and_a_stack_10000_deep(sonde, browser, tmp_path):
    deep = ";".join(f"f{depth}" for depth in range(10000))
    (tmp_path / "deep.folded").write_text(f"{deep} 3\nf0;other 1\n")
    page = Page(browser, save(sonde, "deep.folded"))
    assert not page.all("#timeline") and "Flame chart" not in page.text("#tabs")
    scroller = page.all("#view .scroller")[0]
    browser.execute_script("arguments[0].scrollTop = 1e9", scroller)
    bottom = scroller.size["height"] - 9
    wait_until(lambda: "f9999" in (page.tooltip(page.point_at("#view", 0.5, bottom)) or ""))
    page.press("i", "r")
    assert page.tooltip(page.box(0.5, 2)).startswith("f9998")
    page.press("i", "/", "f9999")
    for tab in page.all("#tabs button"):
        tab.click()
    assert page.text("#matched") == "75.0% · 3"


def test_a_trace_with_only_a_counter(sonde, browser, tmp_path):
    events = [{"ph": "C", "name": "n", "pid": 1, "ts": t, "args": {"v": t / 4}} for t in (1, 9, 20)]
    (tmp_path / "trace.json").write_text(json.dumps(events))
    page = Page(browser, save(sonde, "trace.json"))
    assert page.text("#tabs") == "Summary"
    assert page.tooltip(page.moment(0.7)).endswith("Value 2.25")
    page.press("fhdcsibrumz")


def test_a_difference(sonde, browser, tmp_path):
    (tmp_path / "a.folded").write_text("main;same 10000\nmain;slower 10000\nmain;gone 5000\n")
    (tmp_path / "b.folded").write_text("main;same 10020\nmain;slower 20000\nmain;new 4000\n")
    sonde("diff", "-o", "diff.html", "a.folded", "b.folded")
    page = Page(browser, tmp_path / "diff.html")
    assert page.text("#title") == "a.folded → b.folded"
    assert "4 functions changed by more than noise" in page.text("#alerts")
    assert page.tooltip(page.box(0.2, 2)) == "slower Total 10,000 → 20,000 (+100.0%)"
    assert page.tooltip(page.box(0.9, 2)) == "gone Total 5,000 → 0 (vanished)"
    assert page.text('[aria-label="Changes in total"]').split()[3:] == ["+9,020", "main"]
    page.open("Functions")
    assert page.rows()[0][5] == "slower"
    assert {row[5]: row[:3] for row in page.rows()} == {
        "slower": (10000, "grew", 10000),
        "gone": (-5000, "vanished", -5000),
        "new": (4000, "appeared", 4000),
        "main": (0, "grew", 9020),
        "same": (20, "within noise", 20),
    }
    for tab in page.all("#tabs button"):
        tab.click()


def test_spans_are_joined_the_peaks_stay_and_the_server_has_the_rest(sonde, browser, tmp_path):
    thread = {"pid": 1, "tid": 1}
    events = [
        {"ph": "X", "name": f"s{i}", "ts": 100 * i, "dur": 50 + 40 * (i == 900), **thread}
        for i in range(1000)
    ]
    events += [
        {"ph": "C", "name": "n", "ts": 100 * i, "args": {"v": 777 if i == 333 else i % 7}, **thread}
        for i in range(1000)
    ]
    (tmp_path / "trace.json").write_text(json.dumps(events))
    with serving(sonde, "--detail", 200, "trace.json") as server:
        whole = Page(browser, server.url, window="33300000_33400000")
        assert whole.tooltip(whole.moment(0.5, 58)).endswith("Value 777")
        wait_until(lambda: whole.tooltip(whole.moment(0.2, 35)).startswith("s333"))
    saved = save(sonde, "--detail", 200, "trace.json")
    page = Page(browser, saved, view="summary", window="90000000_90100000")
    assert "joins the shortest of 1000 spans" in page.text("#view")
    assert "various zones" in page.tooltip(page.moment(0.2, 35))
    assert "Longest 90.0 µs" in page.tooltip(page.moment(0.2, 35))
