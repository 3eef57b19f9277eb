"""A dataset under audit, with the fits and the one allowance for false alarms that its checks share."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from msgspec.structs import replace

from arena.arenas.dataset import NONE, Dataset
from arena.audit.findings import Evidence
from arena.audit.ratings import MIN_VOTES, Ratings, mark, shortlist
from arena.audit.regressions import Departure
from arena.audit.structs import AuditInputs, Thresholds
from arena.audit.voters import VoterResiduals
from arena.ratings.comparisons import Comparisons, comparisons_of
from arena.ratings.held_out import held_out, with_votes
from arena.ratings.leaderboard import Fit, fit_of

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
_MAX_CATEGORIES = 20  # Each costs two fits.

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


def gap_evidence(measure: str, names: list[str], found: Departure, budget: Budget, scale: float = 1) -> Evidence:
    """Everyone's gap, and the interval of the one that departs."""
    chart = shortlist(
        mark(name, scale * gap, scale * found.margin, stressed=True)
        if place == found.position
        else mark(name, scale * gap)
        for place, (name, gap) in enumerate(zip(names, found.gaps.tolist(), strict=True))
    )
    return Evidence(measure=measure, chart=chart, expected=0, p_value=budget.adjusted(found.p_value))


class CannotRun(Exception):
    """A check cannot run. The message says what it needs, in plain words."""


@dataclass(frozen=True)
class Case:
    inputs: AuditInputs
    thresholds: Thresholds

    @property
    def dataset(self) -> Dataset:
        return self.inputs.corpus.dataset

    @cached_property
    def ranking(self) -> "Case":
        """With only the votes that the standings count, for the checks on who ranks where."""
        if not (dataset := held_out(self.dataset)).left_out:
            return self
        judges = {name: with_votes(dataset, votes).votes for name, votes in self.inputs.judges.items()}
        corpus = replace(self.inputs.corpus, dataset=dataset)
        return Case(replace(self.inputs, corpus=corpus, judges=judges, seconds=None), self.thresholds)

    def budget(self, family: Family, tests: int) -> Budget:
        return Budget(self.thresholds.false_alarms, family, tests)

    @cached_property
    def comparisons(self) -> Comparisons:
        if (cast := int((~self.dataset.votes.automatic).sum())) < MIN_VOTES:
            raise CannotRun(f"It needs {MIN_VOTES} votes, and the arena has {cast or 'none'}.")
        return comparisons_of(self.dataset, style=True)

    @cached_property
    def fit(self) -> Fit:
        return fit_of(self.comparisons)

    @cached_property
    def ratings(self) -> Ratings:
        return Ratings.of_fit(self.fit)

    @cached_property
    def raw_ratings(self) -> Ratings:
        return Ratings.of_votes(self.dataset, self.dataset.votes) if self.comparisons.terms else self.ratings

    @cached_property
    def residuals(self) -> VoterResiduals:
        return VoterResiduals.of(self.dataset.votes, self.comparisons, self.fit, self.inputs.voter_names)

    @cached_property
    def prompts_by_category(self) -> dict[str, list[int]]:
        """Largest first."""
        prompts = defaultdict(list)
        for prompt, category in self.inputs.categories.items():
            prompts[category].append(prompt)
        return dict(sorted(prompts.items(), key=lambda item: (-len(item[1]), item[0])))

    @cached_property
    def category_ratings(self) -> dict[str, Ratings]:
        largest = list(self.prompts_by_category.items())[:_MAX_CATEGORIES]
        return {name: ratings for name, prompts in sorted(largest) if len(ratings := self.ratings_on(prompts)) > 1}

    def ratings_on(self, prompts: Collection[int], *, invert: bool = False) -> Ratings:
        """From the votes on these prompts, or on all others. A vote with no prompt is on neither side."""
        votes = self.dataset.votes
        chosen = np.isin(votes.prompt, list(prompts), invert=invert) & (votes.prompt != NONE)
        return Ratings.of_votes(self.dataset, votes.where(chosen))

    def prompt_id(self, prompt: int) -> str:
        return self.inputs.corpus.prompt_ids.get(prompt, str(prompt))
