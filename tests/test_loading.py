"""Opening files of any format, and the folded, DTrace and bpftrace importers."""

import gzip
import re
import subprocess
import zlib

import pytest

from support import CORPUS, needs

DTRACE = """\
CPU     ID                    FUNCTION:NAME
  0  64091                        :tick-60s

  bash
              unix`copyout+0x20

              libc.so.1`read+0x15
              bash`main+0x2c
               42

              unix`0xfffffffffb800c91
                3
"""
BPFTRACE = """\
Attaching 1 probe...

@[
    vfs_read+34
    ksys_read+103
,
    read+20
    0x7f3a
, my app]: 5
@[, , idle]: 2
@[cat,
\tffffffff81000010 schedule+16 ([kernel])
]: 1
@bytes[
    malloc+0
]: 4096
"""
BCC = """\
Sampling at 49 Hertz of all threads by user + kernel stack... Hit Ctrl-C to end.
^C
    vfs_read
    main
    -                my app (77)
        9
"""
TEXTS = {
    "folded": ("main;b 2\nmain;a 1\nmain;b 3\n", "main;a 1\nmain;b 5\n"),
    "perf": ("x 1 1.0: 2 cycles:\n\t10 a (/x)\n\t20 main (/x)\n\n", "x;main;a 2\n"),
    "dtrace": (
        DTRACE,
        "bash;bash`main;libc.so.1`read;unix`copyout 42\nunix`0xfffffffffb800c91 3\n",
    ),
    "bpftrace": (BPFTRACE, "cat;schedule 1\nidle 2\nmy_app;0x7f3a;read;ksys_read;vfs_read 5\n"),
    "bcc": (BCC, "my_app;main;vfs_read 9\n"),
}
WAYS_TO_SAVE = {
    "clean": lambda data: data,
    "CRLF": lambda data: data.replace(b"\n", b"\r\n"),
    "BOM": lambda data: b"\xef\xbb\xbf" + data,
    "blank lines": lambda data: b"\n" + data.replace(b"\n", b"\n\n"),
    "comments": lambda data: b"# run 2\n#\n" + data,
    "header": lambda data: b"Profile of the server\n\n" + data,
    "no last newline": lambda data: data.rstrip(),
    "gzip": gzip.compress,
    "two gzips": lambda data: gzip.compress(data[:9]) + gzip.compress(data[9:]),
}


@pytest.mark.parametrize("way", WAYS_TO_SAVE)
@pytest.mark.parametrize("kind", TEXTS)
def test_a_file_as_people_save_it(sonde, kind, way):
    text, expected = TEXTS[kind]
    (sonde.folder / "in").write_bytes(WAYS_TO_SAVE[way](text.encode()))
    result = sonde("collapse", "in")
    assert result.stdout == expected
    assert ("not understood" in result.stderr) == (way == "header")


def test_each_bpftrace_map_is_a_metric(sonde):
    assert sonde("collapse", "--metric", "bytes", input=BPFTRACE).stdout == "malloc 4096\n"
    assert "--metric can choose from bytes" in sonde("collapse", input=BPFTRACE).stderr


def test_bare_addresses_count_as_unnamed(sonde):
    text = "@[\n    0x7f3a\n    main+3\n]: 1\n@[\n    main+9\n]: 3\n"
    assert "25.0% unnamed" in sonde("report", "-", input=text).stdout
    assert "main;0x7f3a 1" in sonde("collapse", "--addrs", input=text).stdout


@needs("bpftrace")
def test_what_the_real_bpftrace_prints(sonde, compiled):
    program = compiled("stages.c", "-O0", "-fno-omit-frame-pointer")
    with subprocess.Popen([program, "1000000"]) as target:
        script = f"""profile:hz:997 /pid == {target.pid} && comm == "{program.name[:15]}"/ {{
            @plain[kstack, ustack] = count(); @perf[comm, ustack(perf)] = count();
            @n++; if (@n >= 100) {{ exit(); }}
        }}"""
        try:
            traced = subprocess.run(
                ["bpftrace", "-e", script], capture_output=True, text=True, timeout=60, check=False
            )
        finally:
            target.kill()
    if traced.returncode:
        pytest.skip(f"bpftrace cannot run here: {traced.stderr}")
    for name in "plain", "perf":
        counts = re.findall(rf"^@{name}\[.*?\]: (\d+)$", traced.stdout, re.DOTALL | re.MULTILINE)
        lines = sonde("collapse", "--metric", name, input=traced.stdout).stdout.splitlines()
        assert sum(int(line.split()[-1]) for line in lines) == sum(map(int, counts))
        assert any("main;parse " in line for line in lines)


def test_a_stack_without_its_count_is_mentioned(sonde):
    result = sonde("collapse", input=DTRACE + "\n              unix`cut\n")
    assert result.stdout == TEXTS["dtrace"][1]
    assert "no count" in result.stderr


def test_real_dtrace_output(sonde):
    path = CORPUS / "dtrace-stacks.txt"
    if not path.exists():
        pytest.skip("the corpus is not here; set SONDE_CORPUS")
    counts = [int(line) for line in path.read_text().splitlines() if line.strip().isdigit()]
    assert sonde.stacks(path).total() == sum(counts)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a 1.5\nb 2\na 0.125\n", "a 1.625\nb 2\n"),
        ("a;worker 3 10\na;b 2\n", "a;b 2\na;worker 3 10\n"),
        ("a;b 2 0\na 1 3\na;b 1 0\n", "a 1 3\na;b 3 0\n"),
        ("f(int) const;g_[k]\t4\n", "f(int) const;g_[k] 4\n"),
        ("a;;b; 1\n", "a;b 1\n"),
        ("a;x\0y 1\n", "a;x\\x00y 1\n"),
        ("a 9007199254740993\n", "a 9007199254740993\n"),
    ],
)
def test_folded_stacks(sonde, text, expected):
    assert sonde("collapse", input=text).stdout == expected
    assert sonde("export", "--format", "folded", "-", input=text).stdout == expected


def test_a_comparison_with_a_line_of_one_count_is_mentioned(sonde):
    assert "two numbers" in sonde("collapse", input="Run 2\na 1 2\nb 3 4\n").stderr


def test_several_files_are_added_up(sonde):
    files = {"a": "f(int) 1.5\n", "b": "f(int) 2\ng 1\n", "pair": "f 1 2\n", "c": TEXTS["perf"][0]}
    for name, text in files.items():
        (sonde.folder / name).write_text(text)
    assert sonde("collapse", "a", "b").stdout == "f(int) 3.5\ng 1\n"
    assert sonde("collapse", "c", "c").stdout == "x;main;a 4\n"
    for other in ("pair", "c"):
        assert "cannot be added up" in sonde("collapse", "a", other, status=1).stderr


def test_rejected_lines_are_counted_and_the_first_is_shown(sonde):
    result = sonde("collapse", input="a;b 1\na;\x1bc many\na;d -2\na;e 2\n")
    assert result.stdout == "a;b 1\na;e 2\n"
    assert (
        r"2 lines were not understood and are left out; the first is 'a;\x1bc many'"
        in result.stderr
    )


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "in is empty; expected one of: a sonde recording"),
        (b"\n# nothing\n", "only blank lines and comments"),
        (b"Dear reader,\nsee page 4\nand others.\n", "it starts with 'Dear reader,'"),
        (b"a;b 1\ra;c 2\r", "end in CR alone"),
        ("a;b 1\n".encode("utf-16"), "UTF-16"),
        (gzip.compress(b"a;b 1\n" * 100)[:-6], "cut short"),
        (b"\x1f\x8b but not gzip", "cannot unpack in"),
        (b"a;b 0\n", "no samples"),
        (b"a 9223372036854775807\nb 1\n", "limit of 2^63"),
        (b"f;" * 100000 + b"f 1\n", "limit of 100000 frames"),
        (b"x 1 1.0: cycles:\n" + b"\t1 f (/x)\n" * 100001, "limit of 100000 frames"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_an_error_and_leaves_no_graph(sonde, data, words):
    (sonde.folder / "in").write_bytes(data)
    assert words in sonde("flame", "in", "-o", "out.svg", status=1).stderr
    assert [path.name for path in sonde.folder.iterdir()] == ["in"]


def test_a_missing_file_and_a_folder(sonde):
    assert "cannot open nothing" in sonde("collapse", "nothing", status=1).stderr
    assert "Is a directory" in sonde("collapse", ".", status=1).stderr


@pytest.mark.parametrize(
    ("start", "words"), [(b"", "500 times its size"), (b"a;b 1\n" * 9, "64 MiB")]
)
def test_a_small_file_that_unpacks_to_a_huge_one(sonde, start, words):
    member = zlib.compress(bytes(2**24), wbits=31)
    (sonde.folder / "in").write_bytes(gzip.compress(start) + member * 600)
    assert words in sonde("collapse", "in", status=1).stderr


def test_ten_million_samples_through_a_pipe(sonde):
    samples = b"x 1 1.0: cycles:\n\t1 f (/x)\nx 1 1.0: cycles:\n" * 50000
    with sonde.start("collapse", stdin=-1, stdout=-1) as process:
        for _ in range(100):
            process.stdin.write(samples)
        assert process.communicate()[0] == b"x 5000000\nx;f 5000000\n"
