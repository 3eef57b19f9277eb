"""People's standings, sharpened with what judges think of every output, voted on or not.

Only how an output stands out from its own variant is used. How a judge ranks the variants never enters, so its
bias toward one of them cannot move a rating.
"""

import dataclasses
from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace

from arena.arenas.snapshot import NONE, Outputs, Snapshot
from arena.base.arrays import Floats
from arena.judges.judgments import centred
from arena.ratings.comparisons import Comparisons, comparisons_of, output_rows
from arena.ratings.leaderboard import Fit, board_of, rows_by
from arena.ratings.prediction_powered import MIN_PROMPTS, explained_by_luck, luck_of_pairs
from arena.ratings.structs import Standings

_FURTHEST = 3.0  # Standard deviations. A program's number may have wild outliers.


def combined_with_judges(
    snapshot: Snapshot, opinions: Mapping[str, Floats], *, style: bool = True, baseline: str | None = None
) -> Standings:
    """`opinions` are as in a corpus. Where they are too few to use, these are people's standings as they stand."""
    board, outputs = board_of(snapshot, style=style, baseline=baseline), snapshot.outputs
    if board.fit is None or not outputs:
        return board.standings
    known = np.flatnonzero(np.minimum(*output_rows(snapshot.votes, outputs)) != NONE)
    voted_prompts = snapshot.votes.prompt[known]
    useful = [
        opinion
        for _, opinion in sorted(opinions.items())
        if len(np.intersect1d(outputs.prompt[np.isfinite(opinion)], voted_prompts)) >= MIN_PROMPTS
    ]
    if not useful:
        return board.standings

    fit = _sharpened(snapshot, outputs, useful, board.fit, style)
    raw = _sharpened(snapshot, outputs, useful, board_of(snapshot, style=False).fit or fit, False) if style else fit
    rows = rows_by(dataclasses.replace(fit, raw_strengths=raw.strengths), board.standings)
    return replace(board.standings, standings=[replace(row, source="combined") for row in rows])


def _sharpened(snapshot: Snapshot, outputs: Outputs, opinions: list[Floats], fit: Fit, style: bool) -> Fit:
    """One Newton step from people's fit, with the luck of the deal taken out of the gradient."""
    comparisons, size = comparisons_of(snapshot, style=style), len(fit.variants)
    chance, weighed = comparisons.design.win_chance(fit.parameters), comparisons.design.weighed
    gradient = _gradient_by_prompt(snapshot, outputs, comparisons, weighed(comparisons.score - chance))
    merits = [_merit(outputs, opinion, style) for opinion in opinions]
    luck = _luck(snapshot, outputs, fit, merits, weighed(chance * (1 - chance)))

    model = fit.uncertainty.model
    to_ratings = model[:, :size] - model[:, :size].mean(axis=1, keepdims=True)
    to_ratings /= np.sqrt(np.abs(to_ratings.diagonal())) + 1e-9  # So that no thinly voted variant sets the weights.
    weights = explained_by_luck(gradient @ to_ratings, luck @ to_ratings[:size])
    lucky = np.zeros_like(gradient)
    lucky[:, :size] = np.einsum("pj,jpv->pv", weights, luck)

    left = gradient - lucky
    clustered = fit.uncertainty.clustered + model @ (left.T @ left - gradient.T @ gradient) @ model
    return dataclasses.replace(
        fit,
        strengths=fit.strengths - model[:size] @ lucky.sum(axis=0),
        uncertainty=dataclasses.replace(fit.uncertainty, clustered=clustered),
    )


def _gradient_by_prompt(snapshot: Snapshot, outputs: Outputs, comparisons: Comparisons, residual: Floats) -> Floats:
    """The prompts that have outputs, by the fit's parameters."""
    prompts, design = np.unique(outputs.prompt), comparisons.design
    kept = np.isin(snapshot.votes.prompt, prompts)
    prompt = np.searchsorted(prompts, snapshot.votes.prompt[kept])
    gradient = np.zeros((len(prompts), design.parameters))
    np.add.at(gradient, (prompt, design.a[kept]), residual[kept])
    np.add.at(gradient, (prompt, design.b[kept]), -residual[kept])
    np.add.at(gradient[:, design.variants :], prompt, (design.style * residual).T[kept])
    return gradient


def _merit(outputs: Outputs, opinion: Floats, style: bool) -> Floats:
    """How far each output is above its variant's usual, in the judge's eyes. Zero where the judge has not seen it."""
    known = np.isfinite(opinion)

    def unusual(values: Floats) -> Floats:
        within_prompt = centred(np.where(known, values, np.nan), outputs.prompt, known)
        return np.nan_to_num(centred(within_prompt, outputs.variant, known))

    merit = unusual(opinion)
    if style:  # The fit already allows for a lucky draw of style.
        measures = outputs.style.T[: len(outputs.medium.style_terms)]
        terms = np.column_stack([unusual(term) for term in np.log1p(measures)])
        merit = merit - terms @ np.linalg.lstsq(terms, merit)[0]
    return np.clip(merit / (float(merit[known].std()) + 1e-9), -_FURTHEST, _FURTHEST)


def _luck(snapshot: Snapshot, outputs: Outputs, fit: Fit, merits: list[Floats], information: Floats) -> Floats:
    """Judges by prompts by the fit's variants."""
    position = {name: place for place, name in enumerate(fit.variants)}
    variant = np.array([position.get(name, NONE) for name in snapshot.variants])[outputs.variant]
    prompt = np.unique(outputs.prompt, return_inverse=True)[1]
    a, b = output_rows(snapshot.votes, outputs)
    known = (a != NONE) & (b != NONE)
    shape = int(prompt.max()) + 1, len(position)
    return np.stack(
        [luck_of_pairs(merit, prompt, variant, shape, a[known], b[known], information[known]) for merit in merits]
    )
