"""The prompts on which the candidate does worst and best against the baseline."""

import numpy as np
from scipy.special import expit

from arena.arenas.dataset import NONE, Dataset
from arena.base.arrays import rows_by_label
from arena.evaluator.structs import PairForecast, outputs_of
from arena.explanations.structs import PromptGap
from arena.verdicts.pairs import Pair

_SHOWN = 10
_EXCERPT = 140
_MIN_PREDICTED_LEAD = 0.05


def worst_and_best(
    dataset: Dataset, two: tuple[str, str], pair: Pair, forecast: PairForecast | None, *, quotes: bool
) -> tuple[list[PromptGap], list[PromptGap]]:
    """By the votes between the two where a prompt has any, and else by the prediction."""
    found = (_predicted(pair, forecast) if forecast else {}) | _voted(dataset, two)
    corpus = pair.corpus

    def evidence(prompt: int) -> float:
        win_rate, votes = found[prompt]
        return (win_rate - 0.5) * (votes / (votes + 1) if votes else 0.5)  # A prediction is worth less than one vote.

    def listed(sign: int) -> list[PromptGap]:
        prompts = [prompt for prompt in found if sign * evidence(prompt) > 0]
        prompts.sort(key=lambda prompt: (-sign * evidence(prompt), corpus.prompt_ids[prompt]))
        return [
            PromptGap(
                prompt_id=corpus.prompt_ids[prompt],
                win_rate=round(found[prompt][0], 3),
                source="human" if found[prompt][1] else "predicted",
                votes=found[prompt][1],
                excerpt=_excerpt(corpus.prompt_texts.get(prompt, "")) if quotes else None,
            )
            for prompt in prompts[:_SHOWN]
        ]

    return listed(-1), listed(1)


def _excerpt(prompt: str) -> str:
    """Of a conversation, the last question."""
    return " ".join(prompt.rpartition("\n\nuser: ")[2].split())[:_EXCERPT]


def _voted(dataset: Dataset, two: tuple[str, str]) -> dict[int, tuple[float, int]]:
    """For each prompt, the candidate's win rate and the number of votes."""
    votes, numbers = dataset.votes, [dataset.variants.index(each) for each in two]
    votes = votes.where(np.isin(votes.a, numbers) & np.isin(votes.b, numbers) & (votes.prompt != NONE))
    won = np.where(votes.a == numbers[0], votes.score, 1 - votes.score)
    return {prompt: (float(won[rows].mean()), len(rows)) for prompt, rows in rows_by_label(votes.prompt).items()}


def _predicted(pair: Pair, forecast: PairForecast) -> dict[int, tuple[float, int]]:
    scores, prompt = forecast.scored.raw, outputs_of(pair.corpus).prompt
    win_rates = {
        int(prompt[own[0]]): float(expit(scores[own][:, None] - scores[theirs]).mean())
        for own, theirs, changed in zip(pair.own, pair.theirs, pair.changed, strict=True)
        if changed
    }
    return {each: (rate, 0) for each, rate in win_rates.items() if abs(rate - 0.5) >= _MIN_PREDICTED_LEAD}
