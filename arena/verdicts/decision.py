"""Is the candidate better than the baseline? The answer holds however often the question is asked."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from arena.arenas.snapshot import NONE, Snapshot
from arena.base.wording import listed, quoted
from arena.errors import InvalidInput
from arena.ratings.bradley_terry import POINTS_PER_LOG_ODDS
from arena.ratings.caveats import cap_caveats, style_caveats
from arena.ratings.comparisons import comparisons_of, output_rows
from arena.ratings.held_out import counts, left_out_of, only_left_out, prompt_caveats
from arena.ratings.leaderboard import fit_of
from arena.ratings.sequential import MIN_PROMPTS, Lead
from arena.ratings.structs import Source, Standing, Standings
from arena.verdicts.structs import Call, Verdict


class _Estimate(NamedTuple):
    """The candidate's lead in points, by one kind of evidence."""

    source: Source
    difference: float | None = None
    low: float | None = None
    high: float | None = None
    can_decide: bool = True
    warnings: Sequence[str] = ()
    lead: Lead | None = None  # From votes.


def verdict_of(
    snapshot: Snapshot,
    candidate: str,
    baseline: str,
    *,
    style: bool = True,
    margin: float = 0.0,
    source: Source | None = None,
    board: Standings | None = None,
) -> Verdict:
    """The one place where a verdict is decided. A deficit of under `margin` points is "better".

    People's votes decide where the candidate has any, else the predictions in `board`. `source` asks for one kind.
    """
    _check_comparison(snapshot.variants, candidate, baseline, margin)
    votes, pair = snapshot.votes, (snapshot.variants.index(candidate), snapshot.variants.index(baseline))
    cast = int((((votes.a == pair[0]) | (votes.b == pair[0])) & ~votes.automatic).sum())
    rows = {row.variant: row for row in board.standings if row.variant in (candidate, baseline)} if board else {}
    sources = {row.source for row in rows.values()}

    estimate, warnings = _from_votes(snapshot, pair, style), []
    if source == "combined" and "combined" in sources:
        estimate = _combined(estimate, rows.get(candidate), rows.get(baseline))
    elif source == "combined":
        warnings.append("No trusted prediction came before these votes, so they decide alone.")
    elif source == "predicted" or (source is None and not cast):
        if board and "predicted" in sources:
            estimate = _predicted(rows.get(candidate), rows.get(baseline), board.warnings)
        elif cast:
            warnings.append(f"{candidate} has votes, so they decide in place of a prediction.")
        else:
            warnings.append("There is no prediction for these votes. The evaluator's page says why.")

    call: Call = "undecided"
    if estimate.can_decide and estimate.low is not None and estimate.high is not None:
        call = "better" if estimate.low > -margin else "worse" if estimate.high < -margin else "undecided"
    more_votes, prompts = None, math.inf
    if call == "undecided" and estimate.lead:
        prompts = _prompts_in_reach(snapshot, pair)
        more_votes = estimate.lead.votes_to_clear(-margin / POINTS_PER_LOG_ODDS, prompts)
    return Verdict(
        verdict=call,
        candidate=candidate,
        baseline=baseline,
        criterion=snapshot.criterion,
        style_control=style and _has_style(snapshot),
        source=estimate.source,
        trusted=estimate.can_decide if estimate.source == "predicted" else None,
        margin=float(margin),
        difference=_rounded(estimate.difference),
        low=_rounded(estimate.low),
        high=_rounded(estimate.high),
        votes=cast,
        left_out=left_out_of(snapshot),
        more_votes=more_votes,
        needs_more_prompts=more_votes is None and prompts < math.inf,
        warnings=[*estimate.warnings, *warnings],
    )


def _from_votes(snapshot: Snapshot, pair: tuple[int, int], style: bool) -> _Estimate:
    """All votes count, those against other variants too."""
    votes, warnings, names = snapshot.votes, prompt_caveats(snapshot), [snapshot.variants[each] for each in pair]
    if unrated := [snapshot.variants[each] for each in pair if each not in votes.a and each not in votes.b]:
        which = "votes that count" if set(unrated) & set(only_left_out(snapshot)) else "votes"
        return _Estimate("human", warnings=[*warnings, f"There are no {which} on {listed(unrated, last='or')} yet."])

    comparisons = comparisons_of(snapshot, style=style)
    fit = fit_of(comparisons)
    first, second = map(fit.variants.index, names)
    if fit.island[first] != fit.island[second]:
        apart = f"{listed(names)} were never compared, directly or through other variants."
        return _Estimate("human", warnings=[*warnings, apart])

    lead = Lead(
        comparisons.design, comparisons.score, comparisons.cluster, fit.parameters, fit.uncertainty, first, second
    )
    if style and snapshot.outputs:
        warnings += style_caveats(comparisons, snapshot.outputs.medium)
    warnings += cap_caveats(comparisons)
    if lead.rests_on_few_prompts:
        warnings.append(f"The votes rest on fewer than {MIN_PROMPTS} prompts, which is too few to decide on.")
    difference, low, high = (each * POINTS_PER_LOG_ODDS for each in (lead.estimate, *lead.interval()))
    return _Estimate("human", difference, low, high, not lead.rests_on_few_prompts, warnings, lead)


def _combined(votes: _Estimate, candidate: Standing | None, baseline: Standing | None) -> _Estimate:
    """The votes' estimate, moved to the combined ratings. It keeps its width, and so holds at every look."""
    if not (candidate and baseline) or votes.difference is None or votes.low is None or votes.high is None:
        return votes
    shift = candidate.rating - baseline.rating - votes.difference
    return votes._replace(
        source="combined", difference=votes.difference + shift, low=votes.low + shift, high=votes.high + shift
    )


def _predicted(candidate: Standing | None, baseline: Standing | None, warnings: list[str]) -> _Estimate:
    """The two rows' errors are taken as independent."""
    trusted = any(row and row.trusted for row in (candidate, baseline))
    if not (candidate and baseline):
        return _Estimate("predicted", can_decide=trusted, warnings=warnings)
    lead, half_width = candidate.rating - baseline.rating, math.hypot(candidate.margin, baseline.margin)
    return _Estimate("predicted", lead, lead - half_width, lead + half_width, trusted, warnings)


def _has_style(snapshot: Snapshot) -> bool:
    """Whether the outputs of any vote are known. With no votes, whether there are outputs."""
    if not (snapshot.votes and snapshot.outputs):
        return bool(snapshot.outputs)
    return bool((np.minimum(*output_rows(snapshot.votes, snapshot.outputs)) != NONE).any())


def _rounded(points: float | None) -> float | None:
    return None if points is None else round(points, 1) + 0.0


def _check_comparison(variants: list[str], candidate: str, baseline: str, margin: float) -> None:
    for name in (candidate, baseline):
        if name not in variants:
            choices = f" Choose {listed(sorted(variants), 20, 'or')}." if variants else ""
            raise InvalidInput(f"There is no variant {quoted(name)}.{choices}")
    if candidate == baseline:
        raise InvalidInput(f"The candidate and the baseline are both {quoted(candidate)}. Choose two variants.")
    if not 0 <= margin < math.inf:
        raise InvalidInput(f"The margin must be a number of points, zero or more, not {margin:g}.")


def _prompts_in_reach(snapshot: Snapshot, pair: tuple[int, int]) -> float:
    """How many prompts the two could meet on. Votes that name no prompt set no bound."""
    votes, outputs = snapshot.votes, snapshot.outputs
    known = [votes.prompt[(votes.a == variant) | (votes.b == variant)] for variant in pair]
    if outputs:
        known = [
            np.append(voted, outputs.prompt[outputs.variant == variant])
            for voted, variant in zip(known, pair, strict=True)
        ]
    shared = np.intersect1d(*known)
    return math.inf if NONE in shared else int(counts(snapshot, shared).sum())
