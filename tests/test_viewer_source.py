"""Source text and machine code in the page, of a real recording."""

import pytest

from browser import browser, chromium  # noqa: F401
from support import Sonde
from viewing import Page, reported, save, serving, wait_until

# ruff: noqa: F811


@pytest.fixture(scope="module")
def recording(compiled, tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    Sonde(folder)("record", "--", compiled("inlined_loop.c", "-O2", "-g"))
    return folder / "profile.sonde"


def open_source(page, name):
    page.open("Functions")
    page.click("#view .name", name)
    page.open("Source")


def check_listing(page, own):
    open_source(page, "inner")
    wait_until(lambda: len(page.all("#view .table")) == 2)
    lines, instructions = page.rows(0), page.rows(1)
    assert {"7": "counter++;"}.items() <= {row[2]: row[3].strip() for row in lines}.items()
    assert sum(row[0] for row in lines) == sum(row[0] for row in instructions) == own


def test_a_saved_page_has_source_only_when_asked(sonde, browser, recording):
    page = Page(browser, save(sonde, recording))
    open_source(page, "inner")
    assert "--with-source" in page.text("#view") and "counter" not in page.text("#view")
    assert len(page.all("#view .table")) == 1
    page = Page(browser, save(sonde, "--with-source", recording))
    check_listing(page, reported(sonde, "cpu", recording)["inner"][0])


def test_the_server_gives_source_and_costs_follow_the_range(sonde, browser, recording):
    with serving(sonde, recording) as server:
        page = Page(browser, server.url)
        whole = page.functions()["inner"][0]
        page.moment(0.4).click_and_hold().perform()
        page.moment(0.9).release().perform()
        part = page.functions()["inner"][0]
        assert part < whole
        check_listing(page, part)
