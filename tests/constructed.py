"""Recordings of one process, whose samples and series are given outright."""

import recording_format as spec

SECOND = 10**9
START = SECOND
PROCESS, THREAD, DEVICE = 3, 4, 6
SAMPLE, COUNTER, ERROR = 0, 4, 6
# {prefix: (path, kind)}
MODULES = {
    "libc:": ("/lib/libc.so.6", 0),
    "python:": ("/bin/python3.11", 0),
    "kernel:": ("[kernel]", 1),
    "nameless:": ("[generated]", 2),
}
# {name: (unit, what it is a part of)}
TIMES = {
    "time": (1, None),
    "cpu": (1, "time"),
    "blocked": (1, "time"),
    "waiting": (1, "blocked"),
    "ready": (1, "blocked"),
}


class Constructed:
    """`seconds` of a command on four CPUs. A frame is `name`, or has a prefix of MODULES."""

    def __init__(self, seconds=10, blocked=True, **properties):
        self.seconds = seconds
        self.tables = {}
        self.facts = []
        self.metrics = {}
        for name, (unit, whole) in TIMES.items() if blocked else [("cpu", (1, None))]:
            self.metric(name, unit=unit, part_of=self.metrics.get(whole, 0))
        usual = {"command": "./app", "default-metric": "cpu", "cpus": 4, "exit-status": 0}
        span = {"start": START, "end": START + seconds * SECOND}
        for key, value in {**usual, **span, **properties}.items():
            is_text = isinstance(value, str)
            cells = {"type": 2, "string": self.text(value)} if is_text else {"number": value}
            self.row("properties", attribute=self.row("attributes", key=self.text(key), **cells))
        self.process = self.row("tracks", kind=PROCESS, number=70, name=self.text("app"))
        self.series("target-memory", 1 << 20)

    def intern(self, table, row):
        rows = self.tables.setdefault(table, [])
        if row not in rows:
            rows.append(row)
        return rows.index(row) + 1

    def text(self, text):
        return self.intern("strings", text)

    def row(self, table, **cells):
        return self.intern(table, cells)

    def metric(self, name, **cells):
        if name not in self.metrics:
            self.metrics[name] = self.row("metrics", name=self.text(name), **cells)
        return self.metrics[name]

    def stack(self, frames):
        stack = 0
        for frame in frames.split(";"):
            place = next((prefix for prefix in MODULES if frame.startswith(prefix)), "")
            path, kind = MODULES.get(place, ("/app", 0))
            module = self.row("modules", path=self.text(path), kind=kind)
            name = self.text(frame.removeprefix(place))
            flags = int(place == "nameless:")
            function = self.row("functions", name=name, module=module, flags=flags)
            site = self.row("sites", function=function)
            row = self.row("frames", address=site, module=module, site=site)
            stack = self.row("stacks", caller=stack, frame=row)
        return stack

    def spend(self, metric, seconds, frames, thread=0):
        name = self.text(f"thread{thread}")
        track = self.row("tracks", parent=self.process, kind=THREAD, number=70 + thread, name=name)
        sample = START, self.stack(frames), round(seconds * SECOND)
        self.facts.append(spec.samples_chunk([sample], track, self.metrics[metric], kind=SAMPLE))
        return self

    def errors(self, kind, frames, *sizes):
        """One error for each size, which is in bytes."""
        errors = [(START, self.stack(frames), size) for size in sizes]
        metric, name = self.metric("bytes", unit=2), self.text(kind)
        self.facts.append(spec.samples_chunk(errors, self.process, metric, kind=ERROR, name=name))
        return self

    def series(self, name, *values, device=None):
        """The values are evenly spaced from the start, and the last stands until the end."""
        track = self.row("tracks", kind=DEVICE, name=self.text(device)) if device else 0
        step = self.seconds * SECOND // len(values)
        points = [(START + i * step, 0, value) for i, value in enumerate(values)]
        metric = self.metric(name, kind=1)
        self.facts.append(spec.samples_chunk(points, track, metric, kind=COUNTER))
        return self

    def write(self, path):
        chunks = [spec.rows_chunk(**self.tables), *self.facts, spec.chunk(spec.END)]
        path.write_bytes(spec.HEADER + b"".join(chunks))
