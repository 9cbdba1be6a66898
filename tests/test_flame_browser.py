"""What the script of a flame graph does in a browser."""

import pytest

from browser import browser, chromium  # noqa: F401

selenium = pytest.importorskip("selenium.webdriver")

STACKS = "main;work;hot;hot 60000\nmain;work 19999\nmain;work;rare;Hot 1\nmain;idle 20000\n"
SHOWN = """return [...document.querySelectorAll("#frames g:not(.hidden)")].map((g) =>
    [g.textContent, g.querySelector("rect"), g.classList.value])"""


class Page:
    def __init__(self, driver):
        self.driver = driver

    def frame(self, name):
        return next(rect for label, rect, _ in self.driver.execute_script(SHOWN) if label == name)

    def labels(self, style=""):
        return sorted(
            label for label, _, styles in self.driver.execute_script(SHOWN) if style in styles
        )

    def share(self, name):
        return round(self.frame(name).rect["width"] / self.frame("all").rect["width"], 2)

    def text(self, element):
        return self.driver.execute_script(
            "return document.getElementById(arguments[0]).textContent", element
        )

    def act(self):
        return selenium.ActionChains(self.driver, duration=0)

    def click(self, name):
        self.act().click(self.frame(name)).perform()

    def press(self, *keys):
        self.act().send_keys(*keys).perform()


@pytest.fixture
def show(sonde, browser):  # noqa: F811
    def open_page(text, *flags):
        sonde("flame", "-o", "graph.svg", *flags, input=text)
        browser.get((sonde.folder / "graph.svg").as_uri())
        return Page(browser)

    return open_page


def test_a_click_zooms_and_the_url_keeps_it(show):
    page = show(STACKS)
    assert page.share("hot") == 0.6
    page.click("work")
    page.driver.refresh()
    assert page.share("hot") == 0.75
    assert page.labels("ancestor") == ["all", "main"] and "idle" not in page.labels()
    page.act().click(page.driver.find_element("css selector", "#unzoom")).perform()
    assert page.share("idle") == 0.2 and "?" not in page.driver.current_url


def test_zooming_shows_frames_that_were_too_narrow(show):
    page = show("big 99900\nsmall;a 96\nsmall;" + "c;" * 30 + "b 4\n")
    assert len(page.labels()) == 4
    page.press("/", "small", selenium.Keys.ENTER, selenium.Keys.ENTER)
    assert page.share("b") == 0.04
    assert page.frame("b").rect["y"] > 40  # below the heading


def test_a_search_counts_each_sample_once(show):
    page = show(STACKS)
    page.press("/", "^(hot|idle)$")
    assert page.text("matched") == "Matched: 80.00%"
    assert page.labels("match") == ["hot", "hot", "idle"]
    page.driver.refresh()
    page.click("work")
    assert page.text("matched") == "Matched: 75.00% of the zoom"
    page.press(selenium.Keys.ESCAPE)
    assert not page.text("matched") and not page.labels("match")


def test_a_search_counts_narrow_frames_or_says_that_it_cannot(show):
    text = "".join(f"f{i};lock 1\n" for i in range(4000)) + "Lock 96000\n"
    page = show(text)
    page.press("/", "lock")
    assert page.text("matched") == "Matched: 4.00%"
    page.act().key_down(selenium.Keys.CONTROL).send_keys("i").key_up(
        selenium.Keys.CONTROL
    ).perform()
    assert page.text("matched") == "Matched: 100.00%"
    page = show(text, "--minwidth=1")
    page.press("/", "lock")
    assert page.text("matched") == "Matched: at least 0.00%"


def test_the_keyboard_moves_and_zooms(show):
    keys = selenium.Keys
    page = show(STACKS, "--nametype=Call:")
    page.press(keys.UP, keys.UP, keys.UP)
    assert page.text("details") == "Call: work (80,000 samples, 80.00%)"
    page.press(keys.LEFT, keys.ENTER)
    assert page.labels() == ["all", "idle", "main"]
    page.press("0")
    assert page.share("idle") == 0.2


def test_a_tooltip_shows_a_name_as_text(show):
    name = "</script><img src=x onerror=alert(1)> f("
    page = show(f"{name};a 300\n{name} 100\nb 400\n")
    page.act().move_to_element(page.frame(name)).perform()
    assert page.text("tooltip") == f"{name}Total400 samples50.00%Self100 samples12.50%"
    page.press("/", " f(")
    assert page.labels("match") == [name]


def test_a_tooltip_gives_the_change(show):
    page = show("a 100 300\nb 100 100\nc 200 0\n", "--vanished")
    page.act().move_to_element(page.frame("a")).perform()
    assert "Change in total+200 samples+50.00%" in page.text("tooltip")
    page.act().move_to_element(page.frame("c")).perform()
    assert page.text("tooltip") == "cVanished-200 samples-50.00%"


def test_a_deep_graph_opens_at_its_root(show):
    page = show(";".join(f"f{i}" for i in range(10000)) + " 500\n")
    bottom = page.driver.execute_script("""const root = document.querySelector("#frames rect");
        return root.getBoundingClientRect().bottom / innerHeight""")
    assert 0.8 < bottom < 1
