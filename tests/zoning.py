"""Building programs with zones, and reading what was recorded of them."""

import os
import subprocess

import recording_format
from support import BUILD, PROGRAMS

SPAN, COUNTER, LOSS = 1, 4, 7


def flags_of(package, prefix=BUILD):
    environment = {**os.environ, "PKG_CONFIG_PATH": str(prefix / "lib" / "pkgconfig")}
    command = ["pkg-config", "--cflags", "--libs", package]
    return subprocess.check_output(command, env=environment, text=True).split()


def zones_program(compiled, *flags):
    usual = ("-O2", "-g", "-D_GNU_SOURCE", "-I", PROGRAMS)
    return compiled("zones.c", *usual, *flags_of("sonde-zones"), *flags)


def zones(sonde, *arguments):
    return {zone["name"]: zone for zone in sonde.report(*arguments).get("zones", [])}


def counts(sonde, *arguments):
    found = zones(sonde, *arguments)
    return {name: zone["count"] for name, zone in found.items() if name != "[waiting for sonde]"}


class Recorded:
    """The file itself, as the independent reader sees it."""

    def __init__(self, sonde):
        data = (sonde.folder / "profile.sonde").read_bytes()
        self.tables, self.facts = recording_format.read(data)

    def text(self, string):
        return self.tables["strings"][string] or ""

    def weights(self, fact):
        metrics = self.tables["metrics"]
        return {
            self.text(metrics[metric]["name"]): value / 10 ** metrics[metric]["decimals"]
            for metric, value in fact["weights"].items()
        }

    def attributes(self, fact):
        found, row = {}, self.tables["attributes"][fact["attributes"]]
        while row:
            found.setdefault(self.text(row["key"]), self.text(row["string"]) or row["number"])
            row = self.tables["attributes"][row["next"]]
        return found

    def spans(self, name):
        return [
            {
                **fact,
                **self.attributes(fact),
                **self.weights(fact),
                "thread": self.text(self.tables["tracks"][fact["track"]]["name"]),
            }
            for fact in self.facts
            if fact["kind"] == SPAN and self.text(fact["name"]) == name
        ]

    def series(self, name):
        points = sorted((f for f in self.facts if f["kind"] == COUNTER), key=lambda f: f["time"])
        return [weights[name] for weights in map(self.weights, points) if name in weights]

    def lost(self, metric):
        return sum(self.weights(f).get(metric, 0) for f in self.facts if f["kind"] == LOSS)
