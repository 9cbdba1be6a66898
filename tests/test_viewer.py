"""The page, on a second whose every figure is known (tools/write_viewer_sample.c):

thread ui    0-100 ms    main:3 parse:11
             100-400     main:3 parse:12 lex:30 (inlined)
             400-900     main:4 solve:20 step:25 solve:21
             900-1000    main:4 solve:20 memcpy (in libc)
thread 8     0-800       work wait (blocked)
             800-1000    work HOSTILE
parse holds 4096 bytes from 50 ms on, and 1024 from 600 ms on.
"""

import re
import zlib
from base64 import b64decode, b64encode

import pytest

from browser import browser, chromium  # noqa: F401
from support import Sonde
from viewing import GUTTER, Page, save, wait_until, write_sample

Keys = pytest.importorskip("selenium.webdriver").Keys

MS = 1_000_000
HOSTILE = "</script><img src=x onerror=alert(1)>\"'&\\x1b[31m\\xff\\xe2\\x80\\xae\\xe2\\x80\\xac"


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    folder = tmp_path_factory.mktemp("known")
    return save(Sonde(folder), write_sample(folder / "known.sonde"))


@pytest.fixture
def page(browser, known):  # noqa: F811
    return Page(browser, known, view="flame")


def in_ms(page):
    """The functions with plain names."""
    costs = page.functions().items()
    return {name: (own / MS, total / MS) for name, (own, total) in costs if name.isalpha()}


def test_totals_count_inlined_calls_and_recursion_once(page):
    assert page.total == 1200 * MS
    assert in_ms(page) == {
        "main": (0, 1000),
        "parse": (100, 400),
        "lex": (300, 300),
        "solve": (500, 600),
        "step": (0, 500),
        "memcpy": (100, 100),
        "work": (0, 200),
    }
    page.click("[role=columnheader]", "Total")
    assert [row[2] for row in page.rows()[:3]] == ["main", "solve", "step"]


def test_flame_graph_selects_and_zooms(page):
    assert page.tooltip(page.box(0.4, 2)) == "solve app Total 600 ms (50.0%)"
    assert page.tooltip(page.box(0.6, 3)) == "lex app Total 300 ms (25.0%) Self 300 ms (25.0%)"
    assert page.tooltip(page.box(0.8, 3)) is None
    page.box(0.6, 2).double_click().perform()
    assert page.text("#details .title") == "parse(char const*)"
    assert page.tooltip(page.box(0.05, 3)).startswith("lex")
    assert page.tooltip(page.box(0.8, 3)) is None
    page.press(Keys.ESCAPE)
    assert page.tooltip(page.box(0.05, 3)).startswith("step")


def test_flame_graph_by_keyboard(page):
    page.press(Keys.DOWN, Keys.DOWN, Keys.RIGHT, Keys.DOWN)
    assert page.text("#details .title") == "lex"
    page.press(Keys.ENTER)
    assert page.tooltip(page.box(0.95, 3)).startswith("lex")
    page.press("0", "+")
    assert page.tooltip(page.box(0.55, 2)).startswith("parse")


def test_inverted_and_by_module(page):
    page.click("#options label", "Inverted")
    assert page.tooltip(page.box(0.2, 1)).startswith("solve app Total 500 ms")
    assert page.tooltip(page.box(0.2, 2)).startswith("step app Total 500 ms")
    page.press("i", "b")
    assert page.tooltip(page.box(0.05, 2)).startswith("/lib/libc.so.6")
    assert page.functions() == {"app": (1100 * MS, 1200 * MS), "libc.so.6": (100 * MS, 100 * MS)}


def test_folding_recursion_changes_trees_and_not_totals(page):
    page.press("r")
    assert page.tooltip(page.box(0.2, 2)).endswith("Self 500 ms (41.7%)")
    assert page.tooltip(page.box(0.2, 3)) is None
    assert in_ms(page)["step"] == (0, 500)


def test_call_tree_opens_on_the_hot_path(page):
    page.open("Call tree")
    names = lambda: [row[2] for row in page.rows()]  # noqa: E731
    assert names() == ["main", "solve", "step", "solve", "memcpy", "parse", "work"]
    page.click("#view .name", "parse")
    page.press(Keys.RIGHT)
    assert page.rows()[6][:3] == (300 * MS, 300 * MS, "lex")
    page.all(".twisty")[0].click()
    assert names() == ["main", "work"]


def test_callers_and_callees(page):
    page.open("Callers")
    assert page.neighbours("Called by") == {"main": 600 * MS, "step": 500 * MS}
    assert page.neighbours("Calls") == {"step": 500 * MS, "memcpy": 100 * MS}
    page.click("#details button", "memcpy")
    height = page.all("#view .scroller")[0].size["height"]
    assert page.tooltip(page.point_at("#view", 0.5, height - 27)).startswith("solve app Total 100")


def test_line_costs_need_no_source(page):
    page.box(0.6, 2).click().perform()
    page.press("s")
    assert page.rows() == [
        (0, 0, "", "app.c"),
        (100 * MS, 100 * MS, "11", ""),
        (0, 300 * MS, "12", ""),
    ]
    page.press("n", "n")
    assert page.text("#view [aria-selected=true]") == "100 ms 25.0% 100 ms 25.0% 11"


def test_search_counts_each_stack_once(page):
    page.press("/", "solve|STEP")
    assert page.text("#matched") == "50.0% · 600 ms"
    page.press(Keys.ESCAPE, "/", "parse(")
    assert page.text("#matched") == "33.3% · 400 ms"
    assert list(page.functions()) == ["parse"]


def test_focus_hide_and_drop(page):
    page.box(0.2, 3).click().perform()
    page.press("f")
    assert in_ms(page) == {"step": (0, 500), "solve": (500, 500)}
    page.click("#status button", "focus on step")
    page.click("#view .name", "lex")
    page.click("#details button", "Hide")
    page.click("#view .name", "step")
    page.press("d")
    assert page.total == 700 * MS
    assert in_ms(page)["parse"] == (400, 400)


def test_a_range_and_a_thread_filter_every_view(page):
    page.moment(0.2).click_and_hold().perform()
    page.moment(0.85).release().perform()
    assert page.total == pytest.approx(700 * MS, abs=4 * MS)
    page.click("#timeline button", "ui 7")
    assert page.total == pytest.approx(650 * MS, abs=3 * MS)
    assert page.tooltip(page.box(0.99, 1)).startswith("main")
    assert set(in_ms(page)) == {"main", "parse", "lex", "solve", "step"}


def test_spans_and_series(page):
    assert page.tooltip(page.moment(0.3, 60)) == "load At 0.0000 s Lasted 400 ms"
    assert page.tooltip(page.moment(0.55, 126)).endswith("Value 6.00 MiB")
    page.moment(0.15, 78).click().perform()
    assert in_ms(page) == {"main": (0, 100), "parse": (0, 100), "lex": (100, 100)}
    page.press("z")
    assert page.tooltip(page.moment(0.9, 78)).startswith(HOSTILE)


def test_a_link_joins_two_lanes_at_its_time(page):
    """It leaves ui at 790 ms and arrives at 800, across a level of spans that is empty by then."""
    script = """const canvas = document.querySelector("#timeline canvas"), [gutter, y] = arguments;
        const row = canvas.getContext("2d").getImageData(gutter, y, canvas.width - gutter, 1);
        return [...Array(row.width).keys()].filter(x => row.data[4 * x + 3])
            .map(x => x / row.width)"""
    painted = [x for x in page.browser.execute_script(script, GUTTER, 78) if x > 0.25]
    assert painted
    assert 0.79 < min(painted) <= max(painted) < 0.802


def test_flame_chart_is_in_the_order_of_time(page):
    page.open("Flame chart")
    seen = [page.tooltip(page.box(share, 2)) for share in (0.05, 0.2, 0.5, 0.95)]
    assert [text and text.split()[0] for text in seen] == [None, "lex", "step", "memcpy"]
    page.box(0.5, 2).double_click().perform()
    assert page.total == pytest.approx(600 * MS, abs=4 * MS)


@pytest.mark.parametrize(
    ("metric", "until", "total"),
    [
        ("blocked", 700, 200 * MS),
        ("time", 900, 800 * MS),
        ("live-bytes", 550, 4096),
        ("live-bytes", 601, 1024),
    ],
)
def test_waits_count_by_overlap_and_snapshots_at_the_end(browser, known, metric, until, total):  # noqa: F811
    assert Page(browser, known, metric=metric, range=f"{500 * MS}_{until * MS}").total == total


def test_state_is_in_the_url(page):
    page.browser.find_element("css selector", "option[value=samples]").click()
    page.box(0.2, 2).click().perform()
    wait_until(lambda: "selected" in page.browser.current_url)
    page.press("f", "t")
    wait_until(lambda: "theme" in page.browser.current_url)
    page.browser.refresh()
    page.wait()
    assert page.total == 600
    assert page.browser.find_element("css selector", "[data-theme=dark]")
    page.browser.back()
    wait_until(lambda: page.total == 1200)


@pytest.mark.parametrize(
    "state",
    [
        {"view": "x", "metric": "x", "range": "9_1", "tracks": "99_-1", "focus": 1e9, "zoom": "a"},
        {"of": "another recording", "range": "0_1000", "tracks": 2, "dropped": "4_5_6"},
    ],
)
def test_a_url_that_does_not_fit_filters_nothing(browser, known, state):  # noqa: F811
    assert Page(browser, known, **state).total == 1200 * MS


def test_summary_histograms_and_errors(page):
    assert "4.0% of the samples were lost" in page.text("#alerts")
    page.open("Summary")
    assert "blocked 800 ms" in page.text("[aria-label=Totals]")
    assert "50 samples: the buffer was full" in page.text("[aria-label=Quality]")
    assert "1 400 ms 300 ms 400 ms load" in page.text("[aria-label=Spans]")
    page.open("Histograms")
    assert page.text(".histogram") == "[1, 2) 20 [2, 4) 40 [4, 8) 80"
    page.open("Errors")
    assert page.text(".fault").startswith("use-after-free 3 times")
    assert page.text(".fault").endswith("parse app.c:11 main app.c:3 freed at main app.c:9")


def test_the_summary_follows_the_filters(browser, known):  # noqa: F811
    page = Page(browser, known, view="summary", range=f"{150 * MS}_{850 * MS}")
    totals, spans = "[aria-label='Selected totals']", "[aria-label='Selected spans']"
    assert "cpu 750 ms" in page.text(totals)
    assert "blocked 650 ms" in page.text(totals)
    assert "1 250 ms 200 ms 250 ms load" in page.text(spans)
    page.click("#timeline button", "8")
    assert "cpu 50.0 ms" in page.text(totals)
    assert not page.all(spans)
    page.press(Keys.ESCAPE, Keys.ESCAPE)
    assert not page.all(totals)


def test_findings_come_first(browser, known, tmp_path):  # noqa: F811
    start, data, end = re.split(r'(?<=id="profile">)([^<]*)', known.read_text())
    finding = b'"findings":[{"id":"cpu-bound","evidence":"all <b>busy","next":"sonde stat"}],'
    packet = zlib.decompress(b64decode(data), -15).replace(b'"findings":[],', finding)
    (tmp_path / "page.html").write_text(
        start + b64encode(zlib.compress(packet, wbits=-15)).decode() + end
    )
    page = Page(browser, tmp_path / "page.html")
    assert page.text("#alerts").startswith("cpu-bound all <b>busy")
    page.click("#alerts button", "Details")
    assert page.text("#view").startswith("Findings cpu-bound all <b>busy sonde stat")


def test_names_stay_text(page, known):
    assert b"onerror=alert" not in known.read_bytes()
    assert page.browser.title == f"app {HOSTILE} · sonde"
    assert page.tooltip(page.box(0.9, 2)).startswith(HOSTILE)
    page.box(0.9, 2).click().perform()
    for tab in page.all("#tabs button"):
        tab.click()
        assert page.text("#details .title") == HOSTILE
    assert not page.browser.find_elements("css selector", "img, body script")
    assert not set(page.text("body")) & {"\x1b", "\u202e", "\ufffd"}


def test_the_policy_refuses_markup_and_connections(page):
    script = """const done = arguments[0], refused = [];
        try { document.body.innerHTML = "<b>"; } catch { refused.push("markup"); }
        fetch("data:,").catch(() => refused.push("fetch")).then(() => done(refused));"""
    assert page.browser.execute_async_script(script) == ["markup", "fetch"]
    assert page.browser.get_log("browser")
