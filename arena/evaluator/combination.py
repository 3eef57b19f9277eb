"""Standings in which people's votes on a newcomer are combined with what was predicted before them."""

from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace
from scipy.special import expit

from arena.arenas.snapshot import Outputs, Snapshot
from arena.base.arrays import Floats, Ints
from arena.evaluator.ratings import Opponents, Scale
from arena.evaluator.scorer import TrainingVotes
from arena.ratings.bradley_terry import POINTS_PER_LOG_ODDS
from arena.ratings.held_out import counts
from arena.ratings.intervals import Z_95
from arena.ratings.leaderboard import board_of, ranked
from arena.ratings.prediction_powered import Correction, correction
from arena.ratings.structs import Standing, Standings

_NO_CORRECTION = Correction(0.0, 0.0)


def combined(
    snapshot: Snapshot, prior_scores: Mapping[str, Floats], *, style: bool = True, baseline: str | None = None
) -> Standings:
    """`prior_scores` holds, for each newcomer, the scores of all outputs from before its first vote, or NaN."""
    standings = board_of(snapshot, style=style, baseline=baseline).standings
    if not snapshot.votes or not snapshot.outputs or not prior_scores:
        return standings
    outputs, training_votes = snapshot.outputs, TrainingVotes.of(snapshot.votes, snapshot.outputs)
    scales = Scale.of(snapshot, style=False), Scale.of(snapshot, style=style)
    counted = counts(snapshot, outputs.prompt)

    def corrected(row: Standing) -> Standing:
        if row.variant not in prior_scores or row.variant == standings.baseline:
            return row
        variant, scores = snapshot.variants.index(row.variant), np.where(counted, prior_scores[row.variant], np.nan)
        raw, shown = (_correction(outputs, training_votes, scale, variant, scores) for scale in scales)
        rating, margin = row.rating + POINTS_PER_LOG_ODDS * shown.shift, row.margin
        saved = (Z_95 * POINTS_PER_LOG_ODDS) ** 2 * shown.saved_variance
        margin = float(np.sqrt(max(margin**2 - saved, margin**2 / 4)))
        return replace(
            row,
            rating=round(rating, 1),
            low=round(rating - margin, 1),
            high=round(rating + margin, 1),
            raw_rating=round(row.raw_rating + POINTS_PER_LOG_ODDS * raw.shift, 1),
            source="combined",
        )

    return replace(standings, standings=ranked([corrected(row) for row in standings.standings]))


def _correction(
    outputs: Outputs, training_votes: TrainingVotes, scale: Scale, variant: int, scores: Floats
) -> Correction:
    own, theirs, won = _seen_from(variant, outputs, training_votes)
    rows = np.flatnonzero((outputs.variant == variant) & np.isfinite(scores))
    field = Opponents(outputs, scores, scale, without=variant)
    if not field.meets(rows) or not len(own):
        return _NO_CORRECTION
    predicted = field.strength(rows, scores[rows], outputs.style[rows])

    def chance(strength: float, own: Ints, theirs: Ints) -> Floats:
        lead = scale.style_lead(outputs.style[own], outputs.style[theirs]) - scale.strengths[outputs.variant[theirs]]
        chances: Floats = expit(strength + lead)
        return chances

    def surprise(own: Ints, theirs: Ints) -> Floats:
        """What the scores say of these very outputs, beyond what they say of the variant."""
        beyond: Floats = expit(scores[own] - scores[theirs]) - chance(predicted, own, theirs)
        return beyond

    # The sampler chooses opponents as it likes, and prompts evenly. So each opponent is a stratum, in which the
    # pairs that could have been dealt weigh as much as the votes that were.
    positions, pool_theirs = field.meetings(rows)
    pool_own, count = rows[positions], len(scale.strengths)
    pool_rival, rival = outputs.variant[pool_theirs], outputs.variant[theirs]
    pool_size = np.bincount(pool_rival, minlength=count)
    scored = np.isfinite(scores[own] + scores[theirs]) & (pool_size[rival] > 0)
    pool_surprise = surprise(pool_own, pool_theirs)
    usual = np.bincount(pool_rival, pool_surprise, count) / np.maximum(pool_size, 1)
    pool_weight = np.bincount(rival[scored], minlength=count)[pool_rival] / pool_size[pool_rival]

    prompts, prompt = np.unique(outputs.prompt, return_inverse=True)
    expected = chance(scale.strengths[variant], own, theirs)
    information = (expected * (1 - expected)).sum() + 1
    influence = np.bincount(prompt[own], won - expected, len(prompts))
    dealt = np.bincount(prompt[own], np.where(scored, surprise(own, theirs) - usual[rival], 0), len(prompts))
    possible = np.bincount(prompt[pool_own], pool_weight * (pool_surprise - usual[pool_rival]), len(prompts))
    return correction(influence / information, (dealt - possible) / information, len(np.unique(prompt[own[scored]])))


def _seen_from(variant: int, outputs: Outputs, training_votes: TrainingVotes) -> tuple[Ints, Ints, Floats]:
    """For each vote on the variant: its output, the opponent's, and its share of the win."""
    as_a, as_b = (
        training_votes.where(outputs.variant[side] == variant) for side in (training_votes.a, training_votes.b)
    )
    return np.append(as_a.a, as_b.b), np.append(as_a.b, as_b.a), np.append(as_a.share, 1 - as_b.share)
