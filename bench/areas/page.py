"""The web page against speedscope, in headless Chromium, on a million samples.

Each viewer opens a file that was written beforehand, the way its own command would have it.
The browser has no GPU, so speedscope's WebGL and sonde's canvas are both drawn in software.
"""

import base64
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from harness import (
    BUILD,
    CPU,
    ROOT,
    SECONDS,
    SONDE,
    WALL,
    Bench,
    Command,
    Figure,
    Figures,
    Peer,
    UnavailableError,
    at_most,
    times_better,
    workload,
)

SPEEDSCOPE = Peer("node_modules/speedscope/dist/release/index.html", npm="speedscope")
PICTURE = Figure("picture", SECONDS)
ZOOM = Figure("zoom", SECONDS)
SEARCH = Figure("search", SECONDS)

# Both viewers name the document after the profile just before they draw it.
WATCH_FOR_PICTURE = """
window.picture = new Promise((resolve) => new MutationObserver(() => {
  if (/ [-·] (speedscope|sonde)$/.test(document.title))
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now() / 1000)));
}).observe(document, { childList: true, subtree: true, characterData: true }));
"""

# The slowest of several, each from the event until its frame has been painted.
TIME_ACTIONS = """
const scroller = document.querySelector("#view .scroller"), box = scroller.getBoundingClientRect();
const search = document.getElementById("search");
const frame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
async function slowest(values, act) {
  let worst = 0;
  for (const value of values) {
    await frame();
    const start = performance.now();
    act(value);
    await frame();
    worst = Math.max(worst, (performance.now() - start) / 1000);
  }
  return worst;
}
const zoom = await slowest([1, 2, 3, 0], (level) => scroller.dispatchEvent(
  new MouseEvent("dblclick", { clientX: box.left + 5, clientY: box.top + 18 * level + 9 })));
const typed = await slowest(["f", "function_1", "_12", "_12[0-4]$"], (query) => {
  search.value = query;
  search.dispatchEvent(new Event("input"));
});
return { zoom, search: typed };
"""


def start_browser() -> Any:
    sys.path.append(str(ROOT / "tests"))
    try:
        browser = __import__("browser")
        if not all(browser.find_programs()):
            raise UnavailableError("chromium and chromedriver are not installed")
        driver = browser.start_chromium(Path("chromium").resolve())
    except ImportError as error:
        raise UnavailableError(f"{error.name} is not installed") from error
    driver.set_script_timeout(300)
    driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": WATCH_FOR_PICTURE})
    return driver


def open_page(driver: Any, url: str, interacts: bool = False) -> Figures:
    driver.get("about:blank")
    driver.get(url)
    figures: Figures = {"picture": driver.execute_script("return window.picture")}
    return {**figures, **driver.execute_script(TIME_ACTIONS)} if interacts else figures


def make_recording(samples: int) -> Path:
    recording = Path(f"{samples}.sonde").resolve()
    tool = BUILD / "tests" / "many_samples"
    subprocess.run([tool, "write", recording, str(samples)], check=True)
    return recording


def time_writing(bench: Bench, title: str, recording: Path, runs: int = 5) -> str:
    page = recording.with_suffix(".html")
    race = bench.race(sonde=Command([SONDE, "view", "-o", page, recording]), runs=runs)
    bench.compare(f"Write the page of {title}", race, WALL if runs > 1 else CPU)
    return page.as_uri()


def wrap_for_speedscope(recording: Path) -> Path:
    export: list[str | Path] = [SONDE, "export", "--format", "speedscope", recording]
    text = base64.b64encode(subprocess.check_output(export)).decode()
    script = recording.with_suffix(".js")
    script.write_text(f'speedscope.loadFileFromBase64("a.speedscope.json", {json.dumps(text)})')
    return script


def race_speedscope(bench: Bench, driver: Any) -> None:
    recording = make_recording(1_000_000)
    page = time_writing(bench, "a million samples", recording)
    script = wrap_for_speedscope(recording)
    race = bench.race(
        sonde=lambda: open_page(driver, page, interacts=True),
        speedscope=lambda: open_page(
            driver, f"{Path(SPEEDSCOPE).as_uri()}#localProfilePath={script}"
        ),
        runs=3,
    )
    bench.compare("A million samples, to the first picture", race, PICTURE, times_better(2))
    bench.compare("Zoom, slowest of 4", race, ZOOM, at_most(0.05))
    bench.compare("Search, slowest of 4", race, SEARCH, at_most(0.05))


def run(bench: Bench) -> None:
    driver = start_browser()
    try:
        race_speedscope(bench, driver)
        page = time_writing(bench, "ten million samples, CPU", make_recording(10_000_000), runs=1)
        race = bench.race(sonde=lambda: open_page(driver, page), runs=3)
        bench.compare("Ten million samples, to the first picture", race, PICTURE)
    finally:
        driver.quit()
    compiling: list[str | Path] = ["g++", "-O2", "-c", workload("templates.cc"), "-o", "/dev/null"]
    Command([SONDE, "record", "-o", "compiler.sonde", "--", *compiling])()
    time_writing(bench, "a run of g++", Path("compiler.sonde").resolve())
