"""Geometry for the charts, which templates draw as SVG."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: list[float]

    @classmethod
    def spanning(cls, values: Iterable[float], most_ticks: int = 6) -> Self:
        values = list(values) or [0.0]
        low, high = min(values), max(values)
        room = (high - low) * 0.06 or abs(high) * 0.05 or 1
        low, high = low - room, high + room
        rough = (high - low) / most_ticks
        magnitude = 10.0 ** math.floor(math.log10(rough))
        step = next(factor * magnitude for factor in (1, 2, 5, 10) if factor * magnitude >= rough)
        return cls(low, high, [tick * step for tick in range(math.ceil(low / step), math.floor(high / step) + 1)])

    @classmethod
    def around(cls, low: float, high: float) -> Self:
        room = (high - low) * 0.015 or 1
        return cls(low - room, high + room, [])

    @classmethod
    def of_slots(cls, count: int) -> Self:
        """For things in a row, numbered from 0."""
        return cls(-0.5, count - 0.5, [])

    def across(self, value: float) -> str:
        return f"{100 * (value - self.low) / (self.high - self.low):.2f}%"

    def down(self, value: float) -> str:
        """On a vertical axis, where the highest value is at the top."""
        return self.across(self.low + self.high - value)


PERCENT = Axis(-3, 103, [0, 25, 50, 75, 100])


def span(rows: Iterable[Any], *fields: str, also: Iterable[float] = ()) -> Axis:
    return Axis.spanning([*also, *(getattr(row, field) for row in rows for field in fields)])


def label_heights(axis: Axis, values: list[float], gap: float = 0.05) -> list[str]:
    """Where to put each value's label, so that none is nearer to another than `gap` of the axis."""
    step = min(gap, 1 / max(len(values), 1)) * (axis.high - axis.low)
    heights, ceiling = {}, axis.high
    for above, (place, value) in enumerate(sorted(enumerate(values), key=lambda label: -label[1]), start=1):
        heights[place] = max(min(value, ceiling), axis.low + step * (len(values) - above))
        ceiling = heights[place] - step
    return [axis.down(heights[place]) for place in range(len(values))]
