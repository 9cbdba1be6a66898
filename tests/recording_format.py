"""A reader and a writer of recordings, which share no code with sonde.

They take the tables' and facts' columns from docs/format.md itself.
"""

import ctypes
import re
import struct
from collections import defaultdict
from io import BytesIO
from pathlib import Path

SPECIFICATION = (Path(__file__).parent.parent / "docs" / "format.md").read_text()
# {number: (name, [(column, the table that it refers to or "")])}
TABLES = {
    int(number): (name, re.findall(r"`(\w+)→?(\w*)`", columns))
    for number, name, columns in re.findall(r"^\| (\d+) \| `(\w+)` \|(.*)", SPECIFICATION, re.M)
}
FACT_COLUMNS = re.findall(r"^\| `(\w+)` \| `[us]leb` \|", SPECIFICATION, re.M)
OPTIONAL_BITS = {
    column: 1 << int(bit)
    for column, bit in re.findall(r"^\| `(\w+)` \| `sleb` \|[^|]*bit (\d+)", SPECIFICATION, re.M)
}
FOLLOWS, RECALLS = 1 << 18, 1 << 19
HEADER = b"\x89SONDE\r\n" + struct.pack("<I", 1)
ROWS, FACTS, END = 1, 2, 3

zstd, xxhash = ctypes.CDLL("libzstd.so.1"), ctypes.CDLL("libxxhash.so.0")
xxhash.XXH3_64bits.restype = ctypes.c_uint64


def checksum(data):
    return struct.pack("<Q", xxhash.XXH3_64bits(data, ctypes.c_size_t(len(data))))


def through_zstd(function, data, room, *level):
    out = ctypes.create_string_buffer(room)
    size = function(out, ctypes.c_size_t(room), data, ctypes.c_size_t(len(data)), *level)
    assert size >= 0
    return out.raw[:size]


class Stream(BytesIO):
    def leb(self, signed=False):
        value = shift = 0
        while True:
            (byte,) = self.read(1)
            value |= (byte & 0x7F) << shift
            shift += 7
            if byte < 0x80:
                return value - (1 << shift) if signed and byte & 0x40 else value

    def part(self):
        return Stream(self.read(self.leb()))

    def has_more(self):
        return self.tell() < len(self.getbuffer())


def read_rows(body, tables):
    while body.has_more():
        (name, columns), count, section = TABLES[body.leb()], body.leb(), body.part()
        if name == "strings":
            tables[name] += [section.part().read().decode() for _ in range(count)]
            continue
        rows = [{} for _ in range(count)]
        for column, _ in columns:
            value = 0
            for row in rows:
                row[column] = value = (value + section.leb(signed=True)) % 2**64
        tables[name] += rows


def read_facts(summary, body):
    clock, count, kinds, first, last = (summary.leb() for _ in range(5))
    listed = summary.part()
    tracks = [listed.leb() for _ in iter(listed.has_more, False)]
    columns = {name: body.part() for name in FACT_COLUMNS}
    time = duration = stack = last_name = 0
    recalled = defaultdict(int)
    for _ in range(count):
        shape = columns["shape"].leb()
        fact = {
            name: columns[name].leb(signed=True) if shape & bit else 0
            for name, bit in OPTIONAL_BITS.items()
        }
        if shape & RECALLS:
            fact["name"] = last_name = last_name + fact["name"]
            for column in ("duration", "attributes"):
                fact[column] += recalled[column, last_name % 1024]
                recalled[column, last_name % 1024] = fact[column]
        time, duration = time + (duration if shape & FOLLOWS else 0), fact["duration"]
        time, stack = time + columns["time"].leb(signed=True), stack + fact["stack"]
        fact.update(kind=shape & 15, clock=clock, time=time, stack=stack)
        fact["track"] = columns["track"].leb()
        fact["weights"] = {
            columns["metric"].leb(): columns["value"].leb(signed=True)
            for _ in range(shape >> 4 & 63)
        }
        assert kinds >> fact["kind"] & 1 and fact["track"] in tracks
        assert first <= time <= time + fact["duration"] <= last
        yield fact


def read(data):
    """The tables by name, and the facts."""
    assert data.startswith(HEADER)
    file = BytesIO(data[len(HEADER) :])
    tables, facts = {name: [None] for name, _ in TABLES.values()}, []
    while True:
        expected, header = file.read(8), file.read(16)
        kind, summary_size, packed_size, size = struct.unpack("<4I", header)
        summary, packed = file.read(summary_size), file.read(packed_size)
        assert checksum(header + summary + packed) == expected
        body = Stream(through_zstd(zstd.ZSTD_decompress, packed, size))
        if kind == ROWS:
            read_rows(body, tables)
        elif kind == FACTS:
            facts += read_facts(Stream(summary), body)
        elif kind == END:
            break
    for naming in tables["frame_namings"][1:]:
        tables["frames"][naming["frame"]]["site"] = naming["site"]
    for naming in tables["track_namings"][1:]:
        tables["tracks"][naming["track"]]["name"] = naming["name"]
    return tables, facts


def resolve(tables, table, index):
    """A row with the rows that it refers to in place of their IDs, and without its zeros."""
    row = tables[table][index]
    if not isinstance(row, dict):
        return row
    return {
        column: resolve(tables, target, row[column]) if target else row[column]
        for column, target in dict(TABLES.values())[table]
        if row[column]
    }


def leb(value, signed=False):
    if (-0x40 <= value < 0x40) if signed else value < 0x80:
        return bytes([value & 0x7F])
    return bytes([value & 0x7F | 0x80]) + leb(value >> 7, signed)


def sized(data):
    return leb(len(data)) + data


def differences(values):
    return b"".join(leb(b - a, signed=True) for a, b in zip([0, *values], values, strict=False))


def chunk(kind, summary=b"", body=b""):
    packed = body and through_zstd(zstd.ZSTD_compress, body, 2 * len(body) + 100, 1)
    rest = struct.pack("<4I", kind, len(summary), len(packed), len(body)) + summary + packed
    return checksum(rest) + rest


def rows_chunk(**tables):
    """Rows are strings, or dicts of their cells that are not 0."""
    body = b""
    for number, (name, columns) in TABLES.items():
        if rows := tables.get(name):
            cells = [differences([row.get(column, 0) for row in rows]) for column, _ in columns]
            section = b"".join(cells or [sized(text.encode()) for text in rows])
            body += leb(number) + leb(len(rows)) + sized(section)
    return chunk(ROWS, body=body)


def samples_chunk(samples, track, metric, clock=0, kind=0, name=0):
    """From a list of (time, stack, value). Other kinds of fact have the same shape."""
    times, stacks, values = zip(*samples, strict=True)
    columns = {
        "shape": leb(kind | 1 << 4 | OPTIONAL_BITS["stack"] | OPTIONAL_BITS["name"]) * len(samples),
        "time": differences(times),
        "track": leb(track) * len(samples),
        "metric": leb(metric) * len(samples),
        "value": b"".join(leb(value, signed=True) for value in values),
        "stack": differences(stacks),
        "name": leb(name, signed=True) * len(samples),
    }
    summary = b"".join(map(leb, [clock, len(samples), 1 << kind, min(times), max(times)]))
    body = b"".join(sized(columns.get(column, b"")) for column in FACT_COLUMNS)
    return chunk(FACTS, summary + sized(leb(track)), body)
