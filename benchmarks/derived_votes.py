"""How often a 95% interval holds the true rating, where votes are derived from simulated star ratings."""

from collections.abc import Iterator

import numpy as np

import arena
from arena.base.arrays import Floats, Ints
from arena.ratings.bradley_terry import CENTRE, POINTS_PER_LOG_ODDS, Design, fit_raw
from benchmarks.figures import Figure, Options, figure

_INTERVALS = 2000  # In each case, at least.
# Variants, prompts and raters. With no prompt given, each rating is of another one.
_CASES = ((2, 30, 1), (4, 100, 2), (4, 5, 1), (8, 3, 3), (8, 10, 3), (8, 20, 1), (30, 5, 1), (30, 20, 2))
_WITHOUT_PROMPTS = ((2, 30, 1), (5, 40, 1), (8, 10, 3), (30, 20, 1))


def measure(options: Options) -> Iterator[Figure]:
    generator = np.random.default_rng(options.seed)
    for kind, cases in (("stars", _CASES), ("pass or fail", _CASES[1::2]), ("stars, no prompt", _WITHOUT_PROMPTS)):
        for variants, prompts, raters in cases:
            quality, held = np.linspace(-0.6, 0.6, variants), []
            truth = _truth(_ratings(generator, quality, 20_000, 1, kind)[:, 0])
            for _ in range(max(200, _INTERVALS // variants)):
                ratings = _ratings(generator, quality, prompts, raters, kind)
                prompt, voter, variant = np.indices(ratings.shape).reshape(3, -1)
                sheet = {"variant": variant, "voter": voter, "rating": ratings.ravel()}
                rows = arena.rank(sheet if "no prompt" in kind else sheet | {"prompt_id": prompt}).standings
                held += [row.low <= truth[int(row.variant)] <= row.high for row in rows]
            case = f"{kind}, {variants} variants, {prompts} prompts, {raters} raters"
            yield figure(case, np.mean(held), "{:.1%}", least=0.93)


def _ratings(generator: np.random.Generator, quality: Floats, prompts: int, raters: int, kind: str) -> Ints:
    """Prompts differ in difficulty and outputs in merit, which all raters see. Raters differ in severity, and err."""
    shape = (prompts, raters, len(quality))
    apart = "no prompt" in kind
    difficulty = generator.normal(0, 0.7, shape if apart else (prompts, 1, 1))
    merit = quality + generator.normal(0, 0.8, shape if apart else (prompts, 1, len(quality)))
    severity = generator.normal(0, 0.3, (raters, 1) if prompts < 1000 else (prompts, 1, 1))
    seen = difficulty + merit + severity + generator.normal(0, 0.5, shape)
    return np.digitize(seen, [0] if kind == "pass or fail" else [-1.5, -0.5, 0.5, 1.5]).astype(np.int64)


def _truth(ratings: Ints) -> Floats:
    """The fit to all pairs on very many prompts."""
    a, b = np.triu_indices(ratings.shape[1], 1)
    share = (np.sign(ratings[:, a] - ratings[:, b]).mean(axis=0) + 1) / 2
    strengths = fit_raw(Design(ratings.shape[1], a, b, np.empty((0, len(a))), np.full(len(a), 1e5)), share)
    truth: Floats = CENTRE + POINTS_PER_LOG_ODDS * (strengths - strengths.mean())
    return truth
