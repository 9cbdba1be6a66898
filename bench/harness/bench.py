"""Races between sonde and its peers, and their table."""

import math
from dataclasses import dataclass, field
from statistics import median

from .command import Contender, Figures
from .figures import Figure, Target, Unit, three_digits
from .places import UnavailableError

HEADER = "| Measure | sonde | Peers | Times better | Target | Met |\n|---|--:|---|--:|--:|---|"
VERDICTS = {True: "yes", False: "**no**", None: "unknown"}


@dataclass
class Race:
    rounds: dict[str, list[Figures]]
    absent: list[str] = field(default_factory=list)  # why each missing peer did not run

    def values(self, figure: Figure) -> dict[str, list[float]]:
        """By contender, for those that have this figure."""
        return {
            name: [figures[figure.name] for figures in rounds]
            for name, rounds in self.rounds.items()
            if figure.name in rounds[0]
        }


def median_and_spread(values: list[float], unit: Unit) -> str:
    """The spread is half of the range, as a share of the median."""
    middle = median(values)
    if not middle or not math.isfinite(max(values)) or min(values) == max(values):
        return unit(middle)
    return f"{unit(middle)} ±{(max(values) - min(values)) / 2 / abs(middle):.0%}"


def advantage(ours: float, theirs: float, figure: Figure) -> float:
    larger, smaller = (ours, theirs) if figure.more_is_better else (theirs, ours)
    if smaller <= 0:
        return math.inf if larger > 0 else 1
    return larger / smaller


class Bench:
    def __init__(self, runs: int | None = None) -> None:
        self.forced_runs = runs

    def race(self, *, runs: int = 5, warm_up: bool = True, **contenders: Contender) -> Race:
        """Runs the contenders in turn, so that a drift of the machine hits them all alike.

        The one named `sonde` is compared with the others.
        """
        race = Race({name: [] for name in contenders})
        for round_number in range(-warm_up, self.forced_runs or runs):
            for name in list(race.rounds):
                try:
                    figures = contenders[name]()
                except UnavailableError as error:
                    if name == "sonde":
                        raise
                    del race.rounds[name]
                    race.absent.append(str(error))
                else:
                    race.rounds[name] += [figures] * (round_number >= 0)
        return race

    def compare(self, title: str, race: Race, figure: Figure, target: Target | None = None) -> None:
        """Prints a row. Its ratio is to the peer with the best median, taken round by round."""
        peers = race.values(figure)
        ours = peers.pop("sonde")
        ratios = []
        if peers:
            best = (max if figure.more_is_better else min)(peers.values(), key=median)
            ratios = [advantage(*pair, figure) for pair in zip(ours, best, strict=True)]
        ratio = median(ratios) if ratios else None
        cells = [
            title,
            median_and_spread(ours, figure.unit),
            "; ".join(
                [f"{name} {median_and_spread(peers[name], figure.unit)}" for name in peers]
                + race.absent
            ),
            median_and_spread(ratios, three_digits) if ratios else "",
            target.spell(figure.unit) if target else "",
            VERDICTS[target.is_met(median(ours), ratio)] if target else "",
        ]
        print("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |", flush=True)
