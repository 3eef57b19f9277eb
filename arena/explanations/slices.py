"""Where the gap is: by category and, for prompts that have none, by groups found from their text."""

from dataclasses import replace
from typing import NamedTuple

import msgspec
import numpy as np
from scipy.special import ndtri

from arena.arenas.dataset import Dataset
from arena.base.arrays import Ints
from arena.evaluator.structs import Corpus, PairForecast, outputs_of
from arena.explanations.structs import Gap, Kind
from arena.explanations.topics import topics_of
from arena.ratings.bradley_terry import POINTS_PER_LOG_ODDS, fit_with_style
from arena.ratings.comparisons import comparisons_of
from arena.ratings.intervals import ERROR_RATE, Z_95, estimate, islands
from arena.verdicts.pairs import Pair
from arena.verdicts.structs import Evidence

_MIN_PROMPTS = 3
_PROMPTS_PER_GROUP, _MAX_GROUPS = 20, 8


class PromptSet(NamedTuple):
    kind: Kind
    name: str
    prompts: Ints


def prompt_sets(corpus: Corpus, prompts: Ints, *, quotes: bool) -> list[PromptSet]:
    """Without `quotes`, a group has a number in place of its words."""
    by_category: dict[str, list[int]] = {}
    for prompt in sorted(prompts.tolist(), key=corpus.prompt_ids.__getitem__):
        by_category.setdefault(corpus.categories.get(prompt, ""), []).append(prompt)
    others = np.array(by_category.pop("", []), np.int64)
    found = [PromptSet("category", name, np.array(members)) for name, members in sorted(by_category.items())]
    texts = [corpus.prompt_texts.get(prompt, "") for prompt in others.tolist()]
    for number, topic in enumerate(topics_of(texts, min(len(texts) // _PROMPTS_PER_GROUP, _MAX_GROUPS)), start=1):
        found.append(PromptSet("group", ", ".join(topic.words) if quotes else f"group {number}", others[topic.members]))
    return [each for each in found if _MIN_PROMPTS <= len(each.prompts) < len(prompts)]


def z_among(looks: float, error_rate: float = ERROR_RATE) -> float:
    """For intervals that all hold together (Bonferroni)."""
    return -float(ndtri(error_rate / 2 / looks))


def voted_gap(dataset: Dataset, two: tuple[str, str], prompts: Ints, z: float) -> Gap | None:
    """From all votes on these prompts, those against other variants too."""
    if not (votes := dataset.votes.where(np.isin(dataset.votes.prompt, prompts))):
        return None
    comparisons = comparisons_of(msgspec.structs.replace(dataset, votes=votes), style=False)
    if not set(two) <= set(comparisons.variants):
        return None
    design, (first, second) = comparisons.design, map(comparisons.variants.index, two)
    if len(set(islands(design)[[first, second]])) > 1:
        return None
    strengths = fit_with_style(design, comparisons.score, np.zeros(design.variants))
    uncertainty = estimate(design, comparisons.score, comparisons.cluster, strengths)
    margin = uncertainty.between(np.array([first]), np.array([second])).margin(z)[0]
    return _gap(POINTS_PER_LOG_ODDS * (strengths[first] - strengths[second]), POINTS_PER_LOG_ODDS * margin, "human")


def predicted_gap(pair: Pair, forecast: PairForecast, two: tuple[str, str], prompts: Ints, z: float) -> Gap | None:
    places = np.flatnonzero(np.isin([outputs_of(pair.corpus).prompt[rows[0]] for rows in pair.own], prompts))
    part = replace(pair, own=[pair.own[each] for each in places], theirs=[pair.theirs[each] for each in places])
    interval = part.predicted(forecast, two, style=False)
    return _gap(interval.estimate, (interval.high - interval.estimate) * z / Z_95, "predicted") if interval else None


def _gap(points: float, margin: float, source: Evidence) -> Gap:
    middle, low, high = (round(float(points + shift), 1) + 0.0 for shift in (0, -margin, margin))
    return Gap(middle, low, high, source)
