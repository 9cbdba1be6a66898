"""Zones against Tracy's client, from one source file; ten million on disk and in the page.

Tracy has no viewer attached, so it only queues its zones, while sonde also stores them and samples.
"""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

from harness import (
    BUILD,
    BYTES,
    CPU,
    MEMORY,
    NUMBER,
    ROOT,
    SECONDS,
    SONDE,
    WALL,
    Bench,
    Command,
    Contender,
    Figure,
    Figures,
    Peer,
    at_most,
    times_better,
)

from .page import PICTURE, open_page, start_browser

TRACY = Peer("lib/libTracyClient.so", conda="tracy-profiler-client=0.13")
COUNT = 10_000_000

ZONE = Figure("zone", SECONDS)
BEYOND_CLOCKS = Figure("beyond_clocks", SECONDS)
SIZE = Figure("size", BYTES)
DROPPED = Figure("dropped", NUMBER)
STEP = Figure("step", SECONDS)

# In and out again by a factor of 20,000: the slowest step, from the event until it is painted.
TIME_ZOOMING = """
const scroller = document.querySelector("#timeline .scroller");
const frame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
let worst = 0;
for (let step = 0; step < 50; step++) {
  await frame();
  const start = performance.now();
  const deltaY = step < 25 ? -40 : 40;
  scroller.dispatchEvent(new WheelEvent("wheel", { ctrlKey: true, deltaY, clientX: 700 }));
  await frame();
  worst = Math.max(worst, (performance.now() - start) / 1000);
}
return worst;
"""


def build(compiler: str, source: str, product: str, *flags: str) -> Path:
    subprocess.run([compiler, "-O2", "-g", ROOT / source, *flags, "-o", product], check=True)
    return Path(product).resolve()


def sonde_flags() -> list[str]:
    environment = {**os.environ, "PKG_CONFIG_PATH": str(BUILD / "lib/pkgconfig")}
    command = ["pkg-config", "--cflags", "--libs", "sonde-tracy"]
    return subprocess.check_output(command, env=environment, text=True).split()


def zone_figures() -> Figures:
    zone, clocks = (float(word) / 1e9 for word in Path("cost.txt").read_text().split())
    return {"zone": zone, "beyond_clocks": zone - clocks}


def marking(*command: str | Path) -> Command:
    return Command([*command, str(COUNT)], stdout="cost.txt", then=zone_figures)


def tracy() -> Figures:
    program = Path("with_tracy").resolve()
    if not program.exists():
        prefix = Path(TRACY).parent.parent
        flags = ["-DTRACY_ENABLE", f"-I{prefix}/include/tracy", f"-Wl,-rpath,{prefix}/lib"]
        build("g++", "bench/zone_cost.cc", program.name, *flags, os.fspath(TRACY), "-pthread")
    # It would listen on every address and, as root, trace the whole machine.
    return marking("unshare", "-rn", "env", "TRACY_NO_SYS_TRACE=1", program)()


def stored(program: Path) -> Contender:
    def figures() -> Figures:
        report = json.loads(subprocess.check_output([SONDE, "report", "--json", "many.sonde"]))
        count = sum(zone["count"] for zone in report["zones"] if zone["name"][0] != "[")
        return {"size": Path("many.sonde").stat().st_size / COUNT, "dropped": COUNT - count}

    return Command(
        [SONDE, "record", "-o", "many.sonde", "--", program, "many", str(COUNT)], then=figures
    )


def uneven_zones() -> Figures:
    subprocess.run([BUILD / "tests" / "write_zones", "uneven.sonde", str(COUNT)], check=True)
    return {"size": Path("uneven.sonde").stat().st_size / COUNT}


def use_page(driver: Any) -> Figures:
    figures = open_page(driver, Path("many.html").resolve().as_uri())
    return {**figures, "step": driver.execute_script(TIME_ZOOMING)}


def run(bench: Bench) -> None:
    program = build("g++", "bench/zone_cost.cc", "with_sonde", *sonde_flags())
    recorded = marking(SONDE, "record", "-o", os.devnull, "--", program)
    race = bench.race(sonde=recorded, tracy=tracy)
    bench.compare("A recorded zone", race, ZONE, times_better(2))
    bench.compare("The same, beyond two readings of the clock", race, BEYOND_CLOCKS, at_most(3e-9))
    race = bench.race(sonde=marking(program), tracy=tracy, runs=3)
    bench.compare("A zone with no recorder", race, ZONE, at_most(1e-9))
    bench.compare("The process, after ten million of those", race, MEMORY, times_better(2))

    game = build("cc", "tests/programs/zones.c", "game", "-D_GNU_SOURCE", *sonde_flags())
    race = bench.race(sonde=stored(game), runs=3, warm_up=False)
    bench.compare("Ten million nested zones: each on disk", race, SIZE, at_most(4))
    bench.compare("Dropped", race, DROPPED, at_most(0))
    race = bench.race(sonde=uneven_zones, runs=1, warm_up=False)
    bench.compare("Each on disk, of simulated zones from 0.2 to 100 µs", race, SIZE, at_most(4))
    race = bench.race(sonde=Command([SONDE, "report", "many.sonde"]), runs=3)
    bench.compare("Their report", race, WALL)
    race = bench.race(sonde=Command([SONDE, "view", "-o", "many.html", "many.sonde"]), runs=3)
    bench.compare("Writing their page, CPU", race, CPU)
    driver = start_browser()
    try:
        race = bench.race(sonde=lambda: use_page(driver), runs=3, warm_up=False)
    finally:
        driver.quit()
    bench.compare("To its first picture", race, PICTURE)
    bench.compare("Zooming its timeline, slowest of 50 steps", race, STEP, at_most(0.05))
