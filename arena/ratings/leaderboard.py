"""Fit a dataset, and lay the result out as standings."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from arena.arenas.dataset import NONE, Dataset
from arena.base.arrays import Floats, Ints
from arena.ratings.bradley_terry import CENTRE, POINTS_PER_LOG_ODDS, fit_raw, fit_with_style
from arena.ratings.caveats import caveats
from arena.ratings.comparisons import Comparisons, comparisons_of
from arena.ratings.held_out import left_out_of
from arena.ratings.intervals import Uncertainty, estimate, islands, rank_ranges
from arena.ratings.provenance import provenance_of, snapshot_caveats
from arena.ratings.sequential import Lead
from arena.ratings.structs import Standing, Standings, StyleEffect

_MAX_VOTES_FOR_EXACT_TEST = 20_000  # On more, the likelihood is so nearly normal that the two tests agree.


@dataclass(frozen=True)
class Fit:
    """The fitted model. Its size does not grow with the votes, so it can be kept."""

    variants: list[str]
    strengths: Floats
    raw_strengths: Floats
    effects: Floats
    uncertainty: Uncertainty
    island: Ints

    @property
    def parameters(self) -> Floats:
        return np.concatenate([self.strengths, self.effects])


@dataclass(frozen=True)
class Board:
    standings: Standings
    fit: Fit | None  # None without votes.


def board_of(dataset: Dataset, *, style: bool = True, baseline: str | None = None) -> Board:
    if not dataset.votes:
        return Board(_no_standings(dataset, style), None)

    comparisons = comparisons_of(dataset, style=style)
    fit = fit_of(comparisons)
    votes, design = dataset.votes, comparisons.design
    by_people = ~votes.automatic
    vote_counts = design.table(by_people.astype(np.float64))
    pinned = baseline if baseline in fit.variants else None
    warnings = caveats(dataset, comparisons, fit.island, fit.uncertainty, style=style)
    if baseline and not pinned:
        warnings.append(f"The baseline {baseline} has no votes here, so the mean rating is 1000 instead.")

    def leader_beats(rival: int) -> bool:
        return lead_of(comparisons, fit, int(fit.strengths.argmax()), rival).is_surely_positive()

    standings = Standings(
        criterion=dataset.criterion,
        style_control=style and comparisons.without_outputs < len(votes),
        votes=int(by_people.sum()),
        automatic_ties=int(votes.automatic.sum()),
        derived_votes=int(votes.derived.sum()),
        prompts=comparisons.prompts,
        voters=int(np.count_nonzero(np.bincount(votes.voter[by_people] - NONE)[1:])),
        left_out=left_out_of(dataset),
        baseline=pinned,
        standings=rows_of(
            fit,
            vote_counts.sum(axis=0) + vote_counts.sum(axis=1),
            pinned,
            leader_beats if len(votes) <= _MAX_VOTES_FOR_EXACT_TEST else None,
        ),
        style=_style_effects(fit, comparisons.terms),
        unrated=sorted(set(dataset.variants) - set(fit.variants)),
        warnings=warnings,
        provenance=provenance_of(dataset),
    )
    return Board(standings, fit)


def fit_of(comparisons: Comparisons) -> Fit:
    design, score = comparisons.design, comparisons.score
    raw = fit_raw(design, score)
    parameters = fit_with_style(design, score, raw) if comparisons.terms else raw
    return Fit(
        variants=comparisons.variants,
        strengths=parameters[: design.variants],
        raw_strengths=raw,
        effects=parameters[design.variants :],
        uncertainty=estimate(design, score, comparisons.cluster, parameters),
        island=islands(design),
    )


def lead_of(comparisons: Comparisons, fit: Fit, first: int, second: int) -> Lead:
    design, score, prompt = comparisons.design, comparisons.score, comparisons.cluster
    return Lead(design, score, prompt, fit.parameters, fit.uncertainty, first, second)


def ranked(rows: list[Standing]) -> list[Standing]:
    """Best first and numbered, each with a range of ranks that holds its own."""
    return [
        replace(row, rank=rank, rank_best=min(row.rank_best, rank), rank_worst=max(row.rank_worst, rank))
        for rank, row in enumerate(sorted(rows, key=lambda row: (-row.rating, row.variant)), start=1)
    ]


def rows_by(fit: Fit, standings: Standings) -> list[Standing]:
    """The rows of these standings, by another fit of the same votes."""
    votes = {row.variant: row.votes for row in standings.standings}
    return rows_of(fit, np.array([votes[name] for name in fit.variants]), standings.baseline)


def rows_of(
    fit: Fit, votes: Floats, baseline: str | None, leader_beats: Callable[[int], bool] | None = None
) -> list[Standing]:
    everyone = np.arange(len(fit.variants))
    if baseline is None:
        anchor, spread = everyone, fit.uncertainty.from_mean()
    else:
        anchor = np.full_like(everyone, fit.variants.index(baseline))
        spread = fit.uncertainty.between(everyone, anchor)

    def ratings(strengths: Floats, shift: Floats | float = 0) -> list[float]:
        points = CENTRE + POINTS_PER_LOG_ODDS * (strengths - strengths[anchor].mean() + shift)
        rounded: list[float] = points.round(1).tolist()
        return rounded

    margin = spread.margin()
    rating, raw = ratings(fit.strengths), ratings(fit.raw_strengths)
    low, high = ratings(fit.strengths, -margin), ratings(fit.strengths, margin)
    best, worst = rank_ranges(fit.strengths, fit.uncertainty, fit.island, leader_beats)
    rows = [
        Standing(
            variant=name,
            rank=0,
            rank_best=int(best[variant]),
            rank_worst=int(worst[variant]),
            rating=rating[variant],
            low=low[variant],
            high=high[variant],
            raw_rating=raw[variant],
            votes=int(votes[variant]),
        )
        for variant, name in enumerate(fit.variants)
    ]
    return ranked(rows)


def _style_effects(fit: Fit, terms: list[str]) -> dict[str, StyleEffect]:
    margins = fit.uncertainty.of_effects().margin()
    return {
        term: StyleEffect(*(round(float(effect + shift), 3) + 0.0 for shift in (0, -margin, margin)))
        for term, effect, margin in zip(terms, fit.effects, margins, strict=True)
    }


def _no_standings(dataset: Dataset, style: bool) -> Standings:
    return Standings(
        criterion=dataset.criterion,
        style_control=style and bool(dataset.outputs),
        votes=0,
        automatic_ties=0,
        prompts=0,
        voters=0,
        standings=[],
        style={},
        unrated=sorted(dataset.variants),
        warnings=["There are no votes yet, so nothing is rated.", *snapshot_caveats(dataset)],
        provenance=provenance_of(dataset),
    )
