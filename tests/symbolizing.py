"""Asking the symbolizer, and binutils for what it should say."""

import re
import shutil
import subprocess
from collections import namedtuple

import pytest

from support import BUILD, PROGRAMS

SYMBOLIZE = BUILD / "tests" / "symbolize"
Call = namedtuple("Call", "function declared file line")
Symbol = namedtuple("Symbol", "start size")


def tool(*command, **options):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    words = list(map(str, command))
    return subprocess.run(words, check=True, capture_output=True, text=True, **options).stdout


def symbolize(arguments, addresses, prefix=(), **options):
    """For each address a list of calls, outermost first; it is empty if there is no name."""
    text = "".join(f"{address:x}\n" for address in addresses)
    output = tool(*prefix, SYMBOLIZE, *arguments, input=text, timeout=60, **options)
    return [
        [] if row[0] == "?" else [parse_call(call) for call in row.split("\t")]
        for row in output.splitlines()
    ]


def parse_call(text):
    function, declared, file, line = text.rsplit("|", 3)
    return Call(function, declared, file, int(line))


def locate(program, address, *root, **options):
    return symbolize(["elf", program, *root], [address], **options)[0]


def names(calls):
    return [call.function for call in calls]


def symbols_of(program):
    rows = re.findall(r"^(\w+) (?:(\w+) )?[tTwW] (.*)$", tool("nm", "-S", program), re.MULTILINE)
    return {name: Symbol(int(start, 16), int(size or "0", 16)) for start, size, name in rows}


def addresses_in(program, word):
    """Every address of the functions whose symbols contain the word."""
    found = [symbol for name, symbol in symbols_of(program).items() if word in name]
    return [start + offset for start, size in found for offset in range(size)]


def build_id_of(program):
    return re.search(r"Build ID: (\w+)", tool("readelf", "-n", program))[1]


def marked_line(source, mark):
    lines = (PROGRAMS / source).read_text().splitlines()
    return next(i for i, line in enumerate(lines, 1) if line.endswith(f"// line: {mark}"))


def assert_fully_named(calls):
    """The calls at `mark_c` in names.c."""
    source = str(PROGRAMS / "names.c")
    assert calls == [
        Call(name, source, source, marked_line("names.c", name))
        for name in ("outer", "middle", "inner")
    ]
