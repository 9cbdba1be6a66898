"""The counter series of a recording."""

from collections import defaultdict
from itertools import pairwise

from foreign import Loaded


class Series:
    def __init__(self, path):
        loaded = Loaded(path)
        self.start, self.end = loaded.properties["start"], loaded.properties["end"]
        self.points = defaultdict(list)
        for fact in loaded.of_kind("counter"):
            for name, value in fact["weights"].items():
                self.points[name, fact["thread"] if fact["track"] else ""].append(
                    (fact["time"], value)
                )

    def values(self, name, device=""):
        return [value for _, value in sorted(self.points.get((name, device), []))]

    def integral(self, name, device=""):
        """Over seconds."""
        points = [*sorted(self.points.get((name, device), [])), (self.end, 0)]
        return sum(value * (until - time) / 1e9 for (time, value), (until, _) in pairwise(points))
