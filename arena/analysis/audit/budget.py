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
    "outside",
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
    "style": 0.02,
    "overfit": 0.2,
    "category": 0.28,
    "outside": 0.08,
    "proxy": 0.08,
    "prompts": 0.04,
    "team_side": 0.01,
    "voter_side": 0.08,
    "careless": 0.06,
    "favourite": 0.1,
    "own_variant": 0.02,
    "lead": 0.03,
}


class Budget:
    """That of one family, which makes so many tests."""

    def __init__(self, false_alarms: float, family: Family, tests: int) -> None:
        self._factor = max(tests, 1) / SHARES[family]
        self.level = false_alarms / self._factor  # A test's own p-value must be below this.

    def adjusted(self, p_value: float) -> float:
        """The smallest allowance for the whole audit under which this would be a finding."""
        return float(f"{min(p_value * self._factor, 1):.2g}")
