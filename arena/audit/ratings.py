"""Ratings in the form that the checks compare: in points, with variances, on one scale."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from msgspec.structs import replace

from arena.arenas.dataset import Dataset, Votes
from arena.audit.findings import Mark
from arena.audit.regressions import Measured
from arena.ratings.bradley_terry import CENTRE, POINTS_PER_LOG_ODDS
from arena.ratings.comparisons import comparisons_of
from arena.ratings.intervals import Z_95
from arena.ratings.leaderboard import Fit, fit_of
from arena.ratings.sequential import MIN_PROMPTS
from arena.ratings.structs import Standings

MIN_VOTES = 20
MAX_MARKS = 12


@dataclass(frozen=True)
class Ratings:
    names: list[str]
    points: Measured

    @classmethod
    def of_fit(cls, fit: Fit) -> Self:
        """The largest group that votes link, less those seen on too few prompts to say anything about."""
        linked = np.flatnonzero(fit.island == np.bincount(fit.island).argmax())
        first, second = np.meshgrid(linked, linked, indexing="ij")
        of_gaps = fit.uncertainty.between(first, second).variance
        # From the variances of all gaps to that of each rating, as if the ratings were independent.
        size = len(linked)
        from_mean = np.maximum(of_gaps.mean(axis=1) - of_gaps.mean() / 2, of_gaps.mean(axis=1) / size**2)
        variance = POINTS_PER_LOG_ODDS**2 * from_mean * size / (size - 1)
        value = CENTRE + POINTS_PER_LOG_ODDS * (fit.strengths - fit.strengths.mean())[linked]
        prompts = fit.uncertainty.prompts[linked]
        seen = prompts.round() >= MIN_PROMPTS
        return cls([fit.variants[each] for each in linked[seen]], Measured(value, variance, prompts - 1).where(seen))

    @classmethod
    def of_votes(cls, dataset: Dataset, votes: Votes) -> Self:
        """Raw, since a style effect that is learnt anew from a part of the votes would add noise of its own."""
        if len(votes) < MIN_VOTES:
            return cls.of_scores({})
        return cls.of_fit(fit_of(comparisons_of(replace(dataset, votes=votes), style=False)))

    @classmethod
    def of_standings(cls, standings: Standings) -> Self:
        rows = [row for row in standings.standings if row.source == "human"]
        margin = np.array([row.margin for row in rows])
        if margin.any():  # A pinned baseline shows no interval, but is no surer than the others.
            margin[margin == 0] = margin[margin > 0].min()
        points = Measured.exact(np.array([row.rating for row in rows]))._replace(variance=(margin / Z_95) ** 2)
        return cls([row.variant for row in rows], points)

    @classmethod
    def of_scores(cls, scores: Mapping[str, float]) -> Self:
        known = {name: score for name, score in scores.items() if np.isfinite(score)}
        return cls(list(known), Measured.exact(np.array(list(known.values()), np.float64)))

    def __len__(self) -> int:
        return len(self.names)

    def among(self, names: Iterable[str]) -> Self:
        """Those of these names that it has, in the order of the names' spelling."""
        position = {name: place for place, name in enumerate(self.names)}
        shared = sorted(position.keys() & set(names))
        places = np.array([position[name] for name in shared], np.int64)
        return type(self)(shared, Measured(*(column[places] for column in self.points)))

    def rank(self, name: str) -> int:
        return 1 + int((self.points.value > self.points.value[self.names.index(name)]).sum())

    def mark(self, name: str, *, stressed: bool = False) -> Mark:
        place = self.names.index(name)
        return mark(name, self.points.value[place], self.points.margin()[place], stressed=stressed)


def paired(first: Ratings, second: Ratings) -> tuple[Ratings, Ratings]:
    return first.among(second.names), second.among(first.names)


def mark(label: str, value: float, margin: float | None = None, *, stressed: bool = False) -> Mark:
    low, high = (None, None) if margin is None else (round(float(value + way * margin), 1) for way in (-1, 1))
    return Mark(label, round(float(value), 1), low, high, bool(stressed))


def share_mark(label: str, share: float, margin: float, *, stressed: bool = False) -> Mark:
    """In per cent."""
    value, low, high = (round(100 * float(np.clip(share + way * margin, 0, 1)), 1) for way in (0, -1, 1))
    return Mark(label, value, low, high, bool(stressed))


def shortlist(marks: Iterable[Mark]) -> list[Mark]:
    """Highest first, and no more than a chart can show: the stressed ones, and an even sample of the rest."""
    ordered = sorted(marks, key=lambda each: (-each.value, each.label))
    stressed, rest = [each for each in ordered if each.stressed], [each for each in ordered if not each.stressed]
    room = min(max(MAX_MARKS - len(stressed), 0), len(rest))
    sample = [rest[place] for place in np.linspace(0, len(rest) - 1, room).round().astype(int)]
    return sorted(stressed[:MAX_MARKS] + sample, key=lambda each: (-each.value, each.label))
