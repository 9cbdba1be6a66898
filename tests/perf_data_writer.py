"""Writes perf.data by hand, for what the perf and the CPU at hand cannot produce."""

import struct

MMAP, LOST, COMM, FORK, SAMPLE, MMAP2, LOST_SAMPLES = 1, 2, 3, 7, 9, 10, 13
ATTRIBUTES, FINISHED_ROUND, AUXTRACE, FEATURE, COMPRESSED, COMPRESSED_PADDED = (
    64,
    68,
    71,
    80,
    81,
    83,
)
KERNEL, USER, GUEST_USER = 1, 2, 5
IP, TID, TIME, CALLCHAIN, PERIOD, BRANCH_STACK, IDENTIFIER = 1, 2, 4, 32, 256, 2048, 65536
CONTEXT_KERNEL, CONTEXT_USER = 2**64 - 128, 2**64 - 512
BUILD_IDS, EVENT_NAMES, DIRECTORY = 2, 12, 24
ATTRIBUTES_SIZE = 128


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def padded(text):
    data = text.encode() + b"\0"
    return data + b"\0" * (-len(data) % 8)


def record(kind, body=b"", misc=0):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def build_id(path, digits, misc=USER):
    identity = bytes.fromhex(digits)
    body = struct.pack("<i20sI", -1, identity, len(identity)) + padded(path)
    return record(0, body, misc | 1 << 15)


def zstd_frame(data):
    """With one block that is stored as it is."""
    return b"\x28\xb5\x2f\xfd\0\x58" + (len(data) << 3 | 1).to_bytes(3, "little") + data


class Event:
    def __init__(self, name="cycles", number=1, extra=0, branches=0):
        self.name, self.number = name, number
        sample_id_all = 1 << 18
        fields = IDENTIFIER | IP | TID | TIME | PERIOD | extra
        head = struct.pack("<II", 0, ATTRIBUTES_SIZE) + words(0, 1, fields, 0, sample_id_all)
        self.attributes = (head + words(0, 0, 0, branches)).ljust(ATTRIBUTES_SIZE, b"\0")

    def sample(self, time, pid=7, ip=0x1000, period=1, more=b"", misc=USER):
        task = struct.pack("<ii", pid, pid)
        return record(SAMPLE, words(self.number, ip) + task + words(time, period) + more, misc)

    def other(self, kind, time, body, pid=7, misc=USER):
        return record(kind, body + struct.pack("<ii", pid, pid) + words(time, self.number), misc)

    def comm(self, time, name, pid=7):
        is_exec = 1 << 13
        return self.other(COMM, time, struct.pack("<ii", pid, pid) + padded(name), pid, is_exec)

    def mapping(self, time, path, start=0x1000, size=0x1000, offset=0, pid=7, misc=USER):
        body = struct.pack("<ii", pid, pid) + words(start, size, offset) + padded(path)
        return self.other(MMAP, time, body, pid, misc)


def event_names(events):
    data = struct.pack("<II", len(events), ATTRIBUTES_SIZE)
    for event in events:
        name = padded(event.name)
        data += event.attributes + struct.pack("<II", 1, len(name)) + name + words(event.number)
    return data


def as_file(events, records, features=None):
    features = dict(sorted({EVENT_NAMES: event_names(events), **(features or {})}.items()))
    header_size, data = 104, b"".join(records)
    ids = words(*(event.number for event in events))
    listed = b"".join(e.attributes + words(header_size + 8 * i, 8) for i, e in enumerate(events))
    start = header_size + len(ids)
    header = b"PERFILE2" + words(header_size, ATTRIBUTES_SIZE + 16, start, len(listed))
    header += words(start + len(listed), len(data), 0, 0)
    header += sum(1 << feature for feature in features).to_bytes(32, "little")
    whole = header + ids + listed + data
    offset = len(whole) + 16 * len(features)
    for body in features.values():
        whole += words(offset, len(body))
        offset += len(body)
    return whole + b"".join(features.values())


def as_pipe(events, records):
    start = [record(ATTRIBUTES, event.attributes + words(event.number)) for event in events]
    names = record(FEATURE, words(EVENT_NAMES) + event_names(events))
    return b"".join([b"PERFILE2", words(16), *start, names, *records])
