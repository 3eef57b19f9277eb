"""One allowance for false alarms, shared out among all the tests of an audit.

Each family of tests has a fixed share, which it divides evenly among its tests (a weighted Bonferroni correction).
So the chance of any false alarm stays under the allowance however the tests depend on each other, and importing
a judge or adding a voter never hides a finding of another family. Faults that are hard to see get more.
"""

from typing import Literal

Family = Literal[
    "style",
    "overfit",
    "category",
    "arena",
    "benchmark",
    "proxy",
    "prompts",
    "team_side",
    "voter_side",
    "careless",
    "favourite",
    "own_variant",
    "lead",
]

SHARES: dict[Family, float] = {
    "style": 0.01,
    "overfit": 0.12,
    "category": 0.45,
    "arena": 0.05,
    "benchmark": 0.12,
    "proxy": 0.04,
    "prompts": 0.02,
    "team_side": 0.01,
    "voter_side": 0.05,
    "careless": 0.06,
    "favourite": 0.05,
    "own_variant": 0.01,
    "lead": 0.01,
}


class Budget:
    """That of one family, which makes so many tests."""

    def __init__(self, false_alarms: float, family: Family, tests: int) -> None:
        self._factor = max(tests, 1) / SHARES[family]
        self.level = false_alarms / self._factor  # A test's own p-value must be below this.

    def adjusted(self, p_value: float) -> float:
        """The smallest allowance for the whole audit under which this would be a finding."""
        return float(f"{min(p_value * self._factor, 1):.2g}")
