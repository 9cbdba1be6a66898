"""Zones and frames in the page, saved, served and live."""

import subprocess
import urllib.request

import pytest

from browser import browser, chromium  # noqa: F401
from support import Sonde
from viewing import Page, save, serving, wait_until
from zoning import zones, zones_program


@pytest.fixture(scope="module")
def hitching(tmp_path_factory, compiled):
    """A sonde in a folder with 40 frames, of which the 25th is slow."""
    sonde = Sonde(tmp_path_factory.mktemp("frames"))
    sonde("record", "--", zones_program(compiled), "frames", 25)
    return sonde


def counted(page):
    page.open("Zones")
    return {row[6]: int(row[5].replace(",", "")) for row in page.rows()}


def tips_down(page, share):
    return [page.tooltip(page.moment(share, y)) or "" for y in range(5, 200, 15)]


def test_the_slow_frame_is_one_click_away(browser, hitching):  # noqa: F811
    page = Page(browser, save(hitching))
    assert "loading" in page.text(".card.slow")
    assert "hitch" in page.text(".card.slow")
    page.click(".card.slow button", "Frame 25")
    tips = tips_down(page, 0.8)
    assert all(any(tip.startswith(name) for tip in tips) for name in ("Frame 25", "loading"))
    assert counted(page) == {"update": 1, "usual": 1, "loading": 1, "step": 100, "[message]": 1}
    page.press("]")
    assert counted(page) == {"update": 1, "usual": 1, "step": 100}
    assert any(tip.startswith("Frame 26") for tip in tips_down(page, 0.5))


def test_the_pages_own_sums_are_the_reports(browser, hitching):  # noqa: F811
    path = save(hitching)
    page = Page(browser, path, view="zones")
    reported = page.rows()
    assert counted(page) == {name: zone["count"] for name, zone in zones(hitching).items()}
    assert Page(browser, path, view="zones", tracks="1").rows() == reported
    page.open("Messages")
    assert [text for _, _, text in page.rows()] == ["it loads"]


def test_crowds_spare_the_slow_frame_and_are_not_miscounted(browser, hitching):  # noqa: F811
    page = Page(browser, save(hitching, "--detail", 1500))
    assert "joins the shortest of 4" in page.text("#alerts")
    assert counted(page)["step"] == 4000
    page.open("Frames")
    page.click(".card.slow button", "Frame 25")
    assert counted(page)["step"] == 100
    assert not page.all(".caption.doubt")
    page = Page(browser, save(hitching, "--detail", 1500), view="zones", tracks="1")
    assert page.all(".caption.doubt")


def test_live_follows_a_program_and_ends_in_its_whole_recording(browser, sonde, compiled):  # noqa: F811
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([zones_program(compiled), "obey"], **pipes) as program:

        def mark(count):
            print(count, file=program.stdin, flush=True)
            return program.stdout.readline() == "1\n"

        program.stdout.readline()
        with serving(sonde, "--live", "-p", program.pid) as server:
            assert server.url.startswith("http://127.0.0.1:")
            page = Page(browser, server.url)
            wait_until(lambda: mark(0))
            wait_until(lambda: mark(12) and counted(page).get("step"))
            assert "Live" in page.text("header")
            page.open("Frames")
            wait_until(lambda: page.all(".frame-chart"))

            page.click("header button", "Pause")
            wait_until(lambda: "snapshot" in browser.current_url)
            page.wait()
            assert "Summary" in page.text("#tabs")
            page = Page(browser, server.url)
            program.stdin.close()
            wait_until(lambda: "snapshot" in browser.current_url)
            page.wait()
            assert counted(page) == {"step": zones(sonde)["step"]["count"]}


def test_live_takes_a_command_or_a_growing_file(sonde, compiled):
    with serving(sonde, "--live", "-o", "a.sonde", "--", zones_program(compiled), "details") as one:
        wait_until(lambda: "wrote a.sonde" in one.stderr.readline())
        with urllib.request.urlopen(one.url + "snapshot") as answer:
            assert answer.status == 200
    assert "described" in zones(sonde, "a.sonde")
    with serving(sonde, "--live", "a.sonde") as two, urllib.request.urlopen(two.url) as answer:
        assert b'id="profile"' in answer.read()
    for arguments, cause in [
        (["absent.sonde"], "cannot open absent.sonde"),
        (["--time", "1,2", "a.sonde"], "no filters"),
        (["-p", "1", "a.sonde"], "follows one thing"),
    ]:
        assert cause in sonde("view", "--live", *arguments, status=1).stderr
