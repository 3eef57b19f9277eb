"""Geometry for the charts, which templates draw as SVG."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self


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

    def across(self, value: float) -> str:
        return f"{100 * (value - self.low) / (self.high - self.low):.2f}%"
