"""The page on recordings of allocations."""

import re
import time

from browser import browser, chromium  # noqa: F401
from test_heap import ask, heap, moment_after, serving  # noqa: F401
from viewing import Page, save


def test_errors_and_sizes_are_those_of_the_report(browser, sonde, heap):  # noqa: F811
    heap("mixed", options=["--sample", "16K"])
    error = re.search(r"allocated in .*; [\d.]+ MiB (±[\d.]+%) at the peak", sonde("report").stdout)
    page = Page(browser, save(sonde), view="functions")
    assert page.text("#total").endswith(error[1])
    assert re.search(r"47.7 MiB ±3.5% .*second", page.text("#view"))
    page.open("Histograms")
    assert "[32.0 KiB, 64.0 KiB)" in page.text("#view")


def test_a_stack_that_shrank_has_no_growth(browser, sonde, heap):  # noqa: F811
    before_start = time.monotonic()
    with serving(sonde, heap) as service:
        ask(service, b"4")
        moment = moment_after(sonde, "live-bytes", 4 * 10**6, before_start)
        ask(service, b"51")
    chosen = {"metric": "growth-bytes", "range": f"{round(moment * 1e9)}_{10**12}"}
    page = Page(browser, save(sonde), **chosen)
    assert " from " in page.text("#status")
    assert page.total == 10**6
    assert "third" not in page.functions()
