"""`sonde merge`."""

import json

from foreign import Loaded

HEAP = "heap profile: 1: 8 [1: 8] @ heapprofile\n1: 8 [1: 8] @ 0x11\n"


def merged(sonde, **files):
    for name, text in files.items():
        (sonde.folder / name).write_text(text)
    sonde("merge", *files)
    return Loaded(sonde.folder / "merged.sonde")


def test_costs_add_up_whatever_their_decimals(sonde):
    loaded = merged(sonde, a="main;f 2\nmain;g 1\n", b="main;f 0.25\nother 4\n")
    assert loaded.stacks("samples") == {("main", "f"): 2.25, ("main", "g"): 1, ("other",): 4}


def test_snapshots_add_up_too(sonde):
    merged(sonde, a=HEAP, b=HEAP)
    assert "\ntotals: 16 2 16 2\n" in sonde("export", "-f", "callgrind", "merged.sonde").stdout


def test_threads_of_one_number_stay_apart_even_in_an_export(sonde):
    trace = json.dumps([{"ph": "X", "name": "f", "pid": 5, "tid": 5, "ts": 1, "dur": 2}])
    assert len({span["track"] for span in merged(sonde, a=trace, b=trace).of_kind("span")}) == 2
    events = json.loads(sonde("export", "-f", "chrome", "merged.sonde").stdout)["traceEvents"]
    assert len({(event["pid"], event["tid"]) for event in events}) == 2


def test_an_input_that_is_also_the_output_is_kept(sonde):
    merged(sonde, a="f 1\n")
    assert "the earlier merged.sonde is now" in sonde("merge", "merged.sonde", "a").stderr
    totals = [Loaded(path).total("samples") for path in sonde.folder.glob("merged*.sonde")]
    assert sorted(totals) == [1, 2]


def test_a_bad_input_leaves_no_output(sonde):
    (sonde.folder / "a").write_text("f 1\n")
    assert "gone" in sonde("merge", "a", "gone", status=1).stderr
    assert "name the files" in sonde("merge", status=2).stderr
    assert not list(sonde.folder.glob("*.sonde"))


def test_in_a_pipe(sonde):
    recording = sonde("merge", "-o", "-", "-", input=b"main;f 3\n", text=False).stdout
    assert (
        b"totals: 3" in sonde("export", "-f", "callgrind", "-", input=recording, text=False).stdout
    )
