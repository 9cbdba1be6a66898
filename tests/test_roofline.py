"""`sonde roofline`, on functions whose work is known."""

import re
import xml.etree.ElementTree as ET

import pytest

from browser import browser, chromium  # noqa: F401
from simulating import needs_x86_64
from support import Sonde
from viewing import Page

pytestmark = needs_x86_64

STREAMED = 3 * (24 << 20)
TITLE = "</text><script>&amp;"


@pytest.fixture(scope="module")
def kernels(compiled, tmp_path_factory):
    sonde = Sonde(tmp_path_factory.mktemp("roofline"))
    program = compiled("flops.c", "-O3", "-g")
    sonde.result = sonde("roofline", "-F", 4000, program, "kernels", TITLE)
    sonde.roofline = sonde.report()["roofline"]
    sonde.points = {point["name"]: point for point in sonde.roofline["functions"]}
    return sonde


def test_each_function_has_its_work_its_native_time_and_its_roof(kernels):
    stream, chain = kernels.points["stream"], kernels.points["chain"]
    assert "twice" not in kernels.points, "it was inlined"
    assert (stream["flops"], chain["flops"]) == (STREAMED, 60_000_000)
    assert stream["bytes"]["L1"] == pytest.approx(16 * STREAMED, rel=1e-6)
    assert stream["bytes"]["L2"] == pytest.approx(8 * STREAMED, rel=1e-3)
    assert chain["roof"] == "compute"
    if kernels.report()["caches"]["LL"]["size"] < 128 << 20:
        assert (stream["roof"], stream["intensity"]) == ("memory", pytest.approx(1 / 8, rel=1e-3))
    native, _ = (float(line.split()[0]) for line in kernels.result.stdout.splitlines())
    assert chain["time"] == pytest.approx(native * 1e9, rel=0.3)
    peak = kernels.roofline["roofs"]["compute"]
    assert chain["reached"] == pytest.approx(chain["flops_per_second"] / peak)


def test_the_roofs_are_above_what_was_reached(kernels):
    roofs = kernels.roofline["roofs"]
    assert roofs["L1"] > 2 * roofs["memory"]
    assert roofs["compute"] > roofs["scalar"] > kernels.points["chain"]["flops_per_second"]
    assert roofs["compute"] < 1e12
    assert 0.02 < kernels.points["stream"]["reached"] < 3


def test_it_says_what_it_does_and_what_it_found(kernels):
    assert "runs twice" in kernels.result.stderr
    for text in kernels.result.stderr, kernels("report").stdout:
        assert re.search(r" compute +[\d.]+% +[\d.]+x +chain\n", text)
    files = sorted(path.name for path in kernels.folder.iterdir())
    assert files == ["profile.html", "profile.roofline.svg", "profile.sonde"]


def test_the_heading_does_not_add_up_the_two_runs(kernels):
    amounts = kernels("report").stdout.splitlines()[1]
    assert " of cpu, " in amounts
    assert "threads" not in amounts


def test_the_plot_has_the_functions_and_keeps_text_text(kernels):
    plot = ET.parse(kernels.folder / "profile.roofline.svg")
    texts = [element.text for element in plot.findall(".//{*}text")]
    assert {"stream", "chain"} <= set(texts)
    assert any(TITLE in text for text in texts)
    groups = {g.findtext("{*}title"): g.find("{*}circle") for g in plot.findall("{*}g")}
    assert float(groups["stream"].get("cx")) < float(groups["chain"].get("cx"))


def test_the_page_opens_on_the_plot_and_selects_from_it(kernels, browser):  # noqa: F811
    page = Page(browser, kernels.folder / "profile.html")
    assert "compute" in page.text("#view table")
    (picture,) = page.all(".roofline img")
    assert picture.get_property("naturalWidth") > 0
    (mark,) = page.all(".roofline button[title=chain]")
    mark.click()
    assert "chain" in page.text("#details .title")


@pytest.mark.parametrize("through", ["pipe", "file"])
def test_both_runs_get_the_same_input(sonde, through):
    text = "".join(f"{number}\n" for number in range(50_000))
    (sonde.folder / "input").write_text(text)
    with (sonde.folder / "input").open() as file:
        source = {"input": text} if through == "pipe" else {"stdin": file}
        result = sonde("roofline", "cat", **source)
    assert result.stdout == 2 * text


def test_runs_that_differ_give_no_result_and_lose_nothing(sonde):
    (sonde.folder / "profile.sonde").write_text("earlier")
    assert "did not do the same work" in sonde("roofline", "mkdir", "once", status=125).stderr
    assert (sonde.folder / "profile.sonde").read_text() == "earlier"
    assert "no-such-program" in sonde("roofline", "no-such-program", status=127).stderr
    assert "No function has enough samples" in sonde("roofline", "false", status=1).stderr
