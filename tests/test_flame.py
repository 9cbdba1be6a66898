"""The picture that `sonde flame` writes. test_flame_browser.py has what its script does."""

import random
import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import pytest

from support import weight

FLAMEGRAPH_PL = shutil.which("flamegraph.pl") or "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"
PALETTES = "hot mem io wakeup chain java js perl red green blue aqua yellow purple orange kind"
STACKS = "main;work;hot 600\nmain;work 200\nmain;idle 200\n"
CHANGES = "main;grew 100 400\nmain;shrank 400 200\nmain;same 400 400\nmain;gone;deep 250 0\n"


class Frame(NamedTuple):
    name: str
    figures: str
    x: float
    y: float
    width: float
    colour: tuple
    label: str


def frames_of(svg):
    frames = []
    for group in ElementTree.fromstring(svg).iterfind(".//{*}g[{*}title]"):
        name, _, figures = group.findtext("{*}title").rpartition(" (")
        rect = group.find("{*}rect").attrib
        box = (float(rect[key]) for key in ("x", "y", "width"))
        colour = tuple(map(int, re.findall(r"\d+", rect["fill"])))
        frames.append(Frame(name, figures[:-1], *box, colour, group.findtext("{*}text")))
    return frames


@pytest.fixture
def draw(sonde):
    return lambda text, *flags: sonde("flame", *flags, input=text).stdout


@pytest.fixture
def named(draw):
    return lambda text, *flags: {frame.name: frame for frame in frames_of(draw(text, *flags))}


def test_widths_follow_weights(named):
    frames = named(STACKS, "--width", "1020", "--height=20")
    assert {name: (frame.x, frame.width) for name, frame in frames.items()} == {
        "all": (10, 1000),
        "main": (10, 1000),
        "idle": (10, 200),
        "work": (210, 800),
        "hot": (410, 600),
    }
    assert frames["all"].y - frames["hot"].y == 60
    assert frames["all"].figures == "1,000 samples, 100%"


@pytest.mark.parametrize(
    "flags", [[], ["--reverse"], ["--inverted"], ["--total=40000"], ["--minwidth=9"]]
)
def test_frames_lie_where_flamegraph_pl_puts_them(draw, flags):
    if not Path(FLAMEGRAPH_PL).exists():
        pytest.skip("flamegraph.pl is not installed")
    chance = random.Random(2)
    stacks = {";".join(chance.choices("abcde", k=chance.randint(1, 6))) for _ in range(400)}
    text = "".join(f"{stack} {chance.randint(5, 99)}\n" for stack in sorted(stacks))
    perl = subprocess.check_output(["perl", FLAMEGRAPH_PL, *flags], input=text, text=True)

    def numbers(figures):
        return [float(number) for number in re.findall(r"[\d.]+", figures)]

    def arrange(svg):
        frames = frames_of(svg)
        base = next(frame.y for frame in frames if frame.name == "all")
        return sorted(
            (frame.y - base, frame.x, frame.width, frame.name, frame.figures) for frame in frames
        )

    for ours, theirs in zip(arrange(draw(text, *flags)), arrange(perl), strict=True):
        assert ours[:3] == pytest.approx(theirs[:3], abs=0.11)
        assert ours[3] == theirs[3]
        assert numbers(ours[4]) == pytest.approx(numbers(theirs[4]), abs=0.011)


def test_perf_text_gives_what_collapsing_it_first_does(sonde, draw):
    text = "x 1 1.0: 300 cycles:\n\t1 f(int) (/x)\n\t2 main (/x)\n\n"
    text += "x 1 1.1: 100 cycles:\n\t2 main (/x)\n"
    direct = frames_of(draw(text, "--countname=samples", "--color=hot"))
    assert direct == frames_of(draw(sonde("collapse", input=text).stdout))
    assert (direct[-1].name, direct[-1].figures) == ("f", "300 samples, 75.00%")


@pytest.mark.parametrize(
    ("text", "flags", "figures"),
    [
        ("f 1234.5\n", [], "1,234.5 samples, 100.00%"),
        ("f 1000\n", ["--factor", "2.5", "-countname", "ms"], "2,500 ms, 100.00%"),
        ("f 1000\n", ["--total", "4000"], "1,000 samples, 25.00%"),
        ("f 1000\n", ["--total", "10"], "1,000 samples, 100.00%"),
        ("x 1 1.0: 2500000 cpu-clock:\n\t1 f (/x)\n", [], "2.50 ms, 100.00%"),
    ],
)
def test_figures(named, text, flags, figures):
    assert named(text, *flags)["f"].figures == figures


def test_a_recording_is_drawn_by_default(sonde, compiled):
    recorded = sonde("record", "--", compiled("inlined_loop.c", "-O1", "-g"), status=None)
    if recorded.returncode:
        pytest.skip(f"cannot record here: {recorded.stderr}")
    stacks = sonde.stacks()
    assert any(
        stack[0] == "inlined_loop" and stack[-3:] == ("main", "outer", "inner") for stack in stacks
    )
    svg = sonde("flame", "--metric=samples").stdout
    inner = sum(
        int(frame.figures.split()[0].replace(",", ""))
        for frame in frames_of(svg)
        if frame.name == "inner"
    )
    assert inner == weight(stacks, "inner")
    assert "inlined_loop" in ElementTree.fromstring(svg).findtext("{*}text[@id='subtitle']")


def test_doubts_are_mentioned(sonde):
    said = sonde("flame", "--total=3", input="f 99\n").stderr
    assert "only 99 samples" in said and "--total 3 is ignored" in said
    assert not sonde("flame", input="f 100\n").stderr


def test_a_share_as_the_least_width(named):
    assert set(named(STACKS, "--minwidth", "21%")) == {"all", "main", "work", "hot"}


def test_a_chart_merges_only_neighbours(draw):
    svg = draw("m;b 100\nm;b 100\nm 100\nm;a 300\nm;b 400\n", "--flamechart", "--width=1020")
    assert [(frame.name, frame.x, frame.width) for frame in frames_of(svg)[1:]] == [
        ("m", 10, 1000),
        ("b", 10, 200),
        ("a", 310, 300),
        ("b", 610, 400),
    ]
    assert ">Flame Chart<" in svg


def test_a_chart_has_each_thread_in_the_order_of_time(draw):
    samples = [("x 1", 3, "late"), ("y 2", 2, "other"), ("x 1", 1, "early")]
    text = "".join(f"{who} {time}.0: cycles:\n\t1 {name} (/x)\n" for who, time, name in samples)
    names = [frame.name for frame in frames_of(draw(text, "--flamechart"))]
    assert names == ["all", "x", "early", "late", "y", "other"]


def leaning(frame):
    red, _, blue = frame.colour
    return "red" if red > blue else "blue" if blue > red else "neither"


def test_two_counts_give_a_differential_graph(named):
    frames = named(CHANGES, "--width=1020")
    assert [leaning(frames[name]) for name in ("grew", "shrank", "same")] == [
        "red",
        "blue",
        "neither",
    ]
    assert (frames["grew"].width, frames["grew"].figures) == (400, "400 samples, 40.00%; +30.00%")
    assert "gone" not in frames
    negated = named(CHANGES, "--negate")["grew"]
    assert leaning(negated) == "blue" and negated.figures.endswith("; -30.00%")


def test_what_vanished_is_drawn_beside_the_rest(named):
    frames = named(CHANGES, "--vanished", "--width=1270")
    assert [(frames[name].x, frames[name].width) for name in ("all", "vanished", "deep")] == [
        (10, 1000),
        (1010, 250),
        (1010, 250),
    ]
    assert leaning(frames["deep"]) == "blue"
    assert "a" in named("a 500 0\n")


def test_marks_steer_colours_and_are_hidden(named):
    frames = named("main;A::b;read_[k];-;run_[j] 500\n", "--colors", "java")
    assert frames["read"].label == "read"
    assert max(frames["run"].colour) == frames["run"].colour[1]
    assert leaning(frames["read"]) == "red"
    assert max(frames["-"].colour) - min(frames["-"].colour) < 16


@pytest.mark.parametrize("palette", PALETTES.split())
def test_every_palette_is_light_enough_for_its_labels(named, palette):
    for frame in named(
        "main;A::b;c_[k];d_[j];e_[i];f_[w];Perl_g;/h.js:1 500\n", "--colors", palette
    ).values():
        assert sum(part * luma for part, luma in zip(frame.colour, (3, 6, 1), strict=True)) > 1300


def test_colours_are_stable_unless_random(draw):
    assert draw(STACKS) == draw(STACKS) != draw(STACKS, "--hash")
    assert draw(STACKS, "--random") != draw(STACKS, "--random")


def test_colours_are_kept_in_a_file(sonde, named):
    (sonde.folder / "palette.map").write_bytes(b"hot->rgb(1,2,3)\r\nT::operator->->rgb(4,5,6)\r\n")
    first = named(STACKS, "--cp", "--random")
    assert first["hot"].colour == (1, 2, 3)
    assert named(STACKS, "--cp", "--colors=blue") == first
    assert "T::operator->->rgb(4,5,6)\n" in (sonde.folder / "palette.map").read_text()


def test_attributes_by_name(sonde, draw):
    (sonde.folder / "names").write_text(
        'hot\thref=hot.html?a&b\ttitle=<Hot>\tid=h\tg_extra=opacity="0.5"\n'
    )
    link = ElementTree.fromstring(draw(STACKS, "--nameattr", "names")).find(".//{*}a")
    assert link.attrib == {"href": "hot.html?a&b", "target": "_top"}
    assert link[0].attrib == {"id": "h", "opacity": "0.5"}
    assert link.findtext(".//{*}title") == "<Hot>"


@pytest.mark.parametrize(
    "field", ["href= JavaScript:go()", 'g_extra=onclick="go()"', "a_extra=><script>", "colour=red"]
)
def test_attributes_that_are_refused(sonde, field):
    (sonde.folder / "names").write_text(f"\nhot\t{field}\n")
    assert "names, line 2" in sonde("flame", "--nameattr=names", input=STACKS, status=1).stderr


@pytest.mark.parametrize("encoding", ["UTF-8", "ISO-8859-1"])
def test_text_stays_text(sonde, encoding):
    name = "</script>]]>--><img onerror='x'>&\"é😀"
    flags = [
        f"--{flag}={name}"
        for flag in ("title", "subtitle", "notes", "countname", "nametype", "fonttype")
    ]
    data = f"{name}\x1b".encode() + b"\xff 500\n"
    svg = sonde("flame", *flags, "--encoding", encoding, input=data, text=False).stdout
    assert ElementTree.fromstring(svg).findtext("{*}text[@id='title']") == name
    assert frames_of(svg)[1].name == name + r"\x1b\xff"
    assert svg.isascii() == (encoding != "UTF-8")


def test_a_label_is_cut_between_characters(named):
    assert (
        named("é" * 50 + " 500\n", "--width=100", "--fontsize=10", "--fontwidth=1")["é" * 50].label
        == "éééééé.."
    )


@pytest.mark.parametrize(
    "flag",
    [
        "--width=5",
        "--height=0",
        "--fontsize=-1",
        "--minwidth=wide",
        "--factor=0",
        "--bgcolors=#12",
        '--encoding="',
    ],
)
def test_bad_values(sonde, flag):
    result = sonde("flame", flag, input=STACKS, status=1)
    assert flag.split("=")[0] + " takes" in result.stderr and not result.stdout


@pytest.mark.parametrize("flags", [[], ["--reverse"], ["--flamechart"]])
def test_a_stack_ten_thousand_deep(draw, flags):
    assert len(frames_of(draw(";".join(f"f{i}" for i in range(10000)) + " 500\n", *flags))) == 10001
