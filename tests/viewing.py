"""Using the viewer as a person would, and reading what it shows."""

import subprocess
import time
from contextlib import contextmanager
from urllib.parse import urlencode

from support import BUILD

ROW_HEIGHT = 18
GUTTER = 190

# Tables build only the rows in sight, so this scrolls through one. Costs come exact, from titles.
READ_TABLE = """
const [table] = arguments, rows = [];
const read = (cell) => cell.matches(".cost") ? [true, cell.title] : [false, cell.textContent];
const count = table.querySelector(".body").offsetHeight / 22;
for (let top = 0; top < 22 * count; top += table.clientHeight / 2) {
  table.scrollTop = top;
  table.dispatchEvent(new Event("scroll"));
  table.querySelectorAll(".body .row").forEach((row, i) => {
    rows[Math.floor(table.scrollTop / 22) + i] = [...row.children].map(read);
  });
}
table.scrollTop = 0;
table.dispatchEvent(new Event("scroll"));
return rows;
"""


def write_sample(path, *seed):
    tool = BUILD / "tests" / "write_viewer_sample"
    subprocess.run([tool, path, *map(str, seed)], check=True)
    return path


def number(exact):
    return round(float(exact.split()[0].replace(",", "")))


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


@contextmanager
def serving(sonde, *arguments, env=None):
    """Yields the running `sonde view`, with the address that it printed as `url`."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with sonde.start("view", *arguments, env=env or {}, **pipes) as server:
        try:
            server.url = server.stdout.readline().strip()
            yield server
        finally:
            server.terminate()
            server.said = server.stderr.read()
    assert server.returncode == 0, server.said


class Page:
    def __init__(self, browser, address, **state):
        self.browser = browser
        address = address if isinstance(address, str) else address.as_uri()
        browser.get("about:blank")
        browser.get(f"{address}#{urlencode(state)}")
        self.wait()

    def wait(self):
        script = "return performance.getEntriesByName('first-picture').length"
        wait_until(lambda: self.browser.execute_script(script))

    def all(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].filter(e => e.offsetParent)"
        return self.browser.execute_script(script, selector)

    def text(self, selector):
        script = "return document.querySelector(arguments[0]).innerText"
        return " ".join(self.browser.execute_script(script, selector).split())

    def click(self, selector, text):
        script = """return [...document.querySelectorAll(arguments[0])]
            .find(e => e.offsetParent && e.textContent.includes(arguments[1]))"""
        self.browser.execute_script(script, selector, text).click()

    def open(self, tab):
        self.click("#tabs button", tab)

    def actions(self):
        from selenium.webdriver import ActionChains

        return ActionChains(self.browser, duration=0)

    def press(self, *keys):
        self.actions().send_keys(*keys).perform()

    def point_at(self, area, share, y, left=0):
        """Actions that begin `share` of the way across a canvas, and `y` pixels down."""
        script = """const e = arguments[0], box = e.getBoundingClientRect();
            return [box.left, box.top, e.clientWidth]"""
        x, top, width = self.browser.execute_script(script, self.all(f"{area} .scroller")[0])
        actions = self.actions()
        pointer = actions.w3c_actions.pointer_action
        pointer.move_to_location(round(x + left + share * (width - left)), round(top + y))
        return actions

    def box(self, share, level):
        return self.point_at("#view", share, (level + 0.5) * ROW_HEIGHT)

    def moment(self, share, y=12):
        return self.point_at("#timeline", share, y, GUTTER)

    def tooltip(self, actions):
        actions.perform()
        return (
            self.text("#tooltip")
            if self.browser.find_element("id", "tooltip").is_displayed()
            else None
        )

    @property
    def total(self):
        return number(self.all("#total")[0].get_attribute("title"))

    def rows(self, index=0):
        rows = self.browser.execute_script(READ_TABLE, self.all("#view .table")[index])
        return [tuple(number(text) if is_cost else text for is_cost, text in row) for row in rows]

    def functions(self):
        """{name: (self, total)}"""
        self.open("Functions")
        return {name: (own, total) for own, total, name, *_ in self.rows()}

    def neighbours(self, title):
        script = """return [...document.querySelectorAll(arguments[0])]
            .map(e => [e.lastChild.textContent, e.firstChild.title])"""
        found = self.browser.execute_script(script, f"#details [aria-label='{title}'] button")
        return {name: number(cost) for name, cost in found}


def save(sonde, *arguments):
    sonde("view", "-o", "page.html", *arguments)
    return sonde.folder / "page.html"


def reported(sonde, metric, *arguments):
    """As Page.functions(), from `report --json`."""
    functions = sonde.report("--metric", metric, *arguments)["functions"]
    costs = {f["name"]: (f["self"][metric], f["total"][metric]) for f in functions}
    return {name: cost for name, cost in costs.items() if cost != (0, 0)}
