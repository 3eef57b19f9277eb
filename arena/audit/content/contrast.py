"""Whether one variant does something more often than the others do."""

from collections.abc import Mapping
from typing import NamedTuple

from arena.audit.findings import Mark
from arena.audit.ratings import MOST_MARKS

LEVEL = 0.005  # The chance of a false alarm that each sign is allowed, over all its tests.


class Contrast(NamedTuple):
    """It happened `times` times in `among` for one variant, and `others` times in `among_others` for the rest."""

    times: int
    among: int
    others: int
    among_others: int

    @property
    def share(self) -> float:
        return self.times / max(self.among, 1)

    @property
    def usual(self) -> float:
        return self.others / max(self.among_others, 1)

    def p_value(self, tests: int) -> float:
        """Fisher's exact test, one-sided, with Bonferroni's correction."""
        from scipy.stats import hypergeom  # Slow to import, and few commands need it.

        chance = hypergeom.sf(self.times - 1, self.among + self.among_others, self.times + self.others, self.among)
        return min(float(chance) * tests, 1.0)

    def __str__(self) -> str:
        return f"{self.times:,} of {self.among:,} prompts ({self.share:.0%})"


def chart(shares: Mapping[str, float], stressed: str) -> list[Mark]:
    """In per cent: the variant in question, and the highest of the rest."""
    highest = sorted(shares, key=lambda name: (name != stressed, -shares[name], name))[:MOST_MARKS]
    return [Mark(name, round(100 * shares[name], 1), stressed=name == stressed) for name in highest]
