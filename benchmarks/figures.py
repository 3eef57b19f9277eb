"""What a benchmark is given, and what it reports."""

import math
from pathlib import Path
from typing import NamedTuple, SupportsFloat


class Options(NamedTuple):
    data: Path | None
    seed: int


class Skipped(Exception):
    """The benchmark cannot run here. The message says why."""


class Figure(NamedTuple):
    case: str
    value: str
    target: str = ""
    met: bool | None = None


def figure(case: str, value: SupportsFloat, form: str, *, least: float = -math.inf, most: float = math.inf) -> Figure:
    """`form` is a format string, for the value and its bounds alike."""
    low, high = form.format(least), form.format(most)
    if math.isinf(least) and math.isinf(most):
        return Figure(case, form.format(value))
    target = f"≥ {low}" if math.isinf(most) else f"≤ {high}" if math.isinf(least) else f"{low} to {high}"
    return Figure(case, form.format(value), target, least <= float(value) <= most)
