"""What is measured, how it is written, and what is aimed at."""

from collections.abc import Callable
from dataclasses import dataclass

Unit = Callable[[float], str]


def three_digits(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:#.3g}"


def scaled(*steps: tuple[float, str]) -> Unit:
    def spell(value: float) -> str:
        size, name = next((step for step in steps if abs(value) >= step[0]), steps[-1])
        return f"{three_digits(value / size)} {name}".rstrip()

    return spell


SECONDS = scaled((1, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns"))
BYTES = scaled((1e9, "GB"), (1e6, "MB"), (1e3, "KB"), (1, "B"))
NUMBER = scaled((1, ""))
PERCENT: Unit = "{:.2f} %".format  # of a figure from 0 to 100


@dataclass(frozen=True)
class Figure:
    name: str  # its key in what a contender returns
    unit: Unit = NUMBER
    more_is_better: bool = False


WALL = Figure("wall", SECONDS)
CPU = Figure("cpu", SECONDS)  # with the children that it waited for
OWN_CPU = Figure("own_cpu", SECONDS)  # without them: a recorder's, less its target's
MEMORY = Figure("memory", BYTES)  # the peak of the largest process


@dataclass(frozen=True)
class Target:
    spell: Callable[[Unit], str]
    # From sonde's median, and how many times better it is than the best peer. None: unknown.
    is_met: Callable[[float, float | None], bool | None]


def times_better(factor: float) -> Target:
    return Target(
        lambda _: f"{factor:g}x", lambda _, ratio: None if ratio is None else ratio >= factor
    )


def at_most(limit: float) -> Target:
    return Target(lambda unit: f"≤ {unit(limit)}", lambda value, _: value <= limit)


def at_least(limit: float) -> Target:
    return Target(lambda unit: f"≥ {unit(limit)}", lambda value, _: value >= limit)
