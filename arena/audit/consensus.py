"""How much the team agrees, on the pairs of outputs that more than one person voted on."""

from collections.abc import Mapping

import numpy as np

from arena.arenas.dataset import NONE, Dataset
from arena.audit.structs import Agreement, AgreementEstimate, Estimate
from arena.base.arrays import Floats, Ints
from arena.base.wording import counted
from arena.ratings.agreement import concord

_MIN_PAIRS = 10
_MIN_PROMPTS = 2
_ENOUGH_PAIRS = 100


def agreement(dataset: Dataset, categories: Mapping[int, str]) -> Agreement:
    """`categories` gives each prompt's, by its number in the dataset."""
    answers, prompt = _answers(dataset)
    category = np.array([categories.get(each) for each in prompt.tolist()], dtype=object)
    overall = _agreement(None, answers, prompt)
    return Agreement(
        criterion=dataset.criterion,
        overall=overall,
        categories=[
            _agreement(name, answers[category == name], prompt[category == name])
            for name in sorted(set(categories.values()))
        ],
        warnings=_warnings(overall),
    )


def _answers(dataset: Dataset) -> tuple[Floats, Ints]:
    """For each pair with several voters: how many said loss, tie and win for its first output; and its prompt.

    The first output is that of the variant whose name sorts first. A voter's last vote on a pair counts.
    """
    votes = dataset.votes
    votes = votes.where(votes.named & (votes.prompt != NONE))
    votes = votes.where(np.argsort(votes.time, kind="stable")[::-1])
    by_name = np.argsort(np.argsort(dataset.variants))
    side_a, side_b = np.array([by_name[votes.a], votes.sample_a]), np.array([by_name[votes.b], votes.sample_b])
    in_order = side_a[0] < side_b[0]
    keys = np.vstack([votes.prompt, np.where(in_order, side_a, side_b), np.where(in_order, side_b, side_a)])
    pairs, pair = np.unique(keys.T, axis=0, return_inverse=True)
    last = np.unique(np.column_stack([pair, votes.voter]), axis=0, return_index=True)[1]

    answer = (2 * np.where(in_order, votes.score, 1 - votes.score)).astype(np.int64)
    answers = np.zeros((len(pairs), 3))
    np.add.at(answers, (pair[last], answer[last]), 1)
    shared = answers.sum(axis=1) > 1
    return answers[shared], pairs[shared, 0]


def _agreement(category: str | None, answers: Floats, prompt: Ints) -> AgreementEstimate:
    pairs, prompts = len(answers), len(np.unique(prompt))
    plain, alpha = concord(answers, prompt) if pairs >= _MIN_PAIRS and prompts >= _MIN_PROMPTS else (None, None)
    return AgreementEstimate(
        category=category,
        pairs=pairs,
        prompts=prompts,
        alpha=alpha and Estimate(*alpha),
        plain=plain and Estimate(*plain),
    )


def _warnings(overall: AgreementEstimate) -> list[str]:
    so_far = f"{counted(overall.pairs, 'pair')} on {counted(overall.prompts, 'prompt')}"
    if overall.plain is None:
        return [
            f"Agreement needs {_MIN_PAIRS} pairs, on {_MIN_PROMPTS} prompts or more, that two people have "
            f"both voted on. So far that is true of {so_far}."
        ]
    if overall.alpha is None:
        return ["Every answer is the same, so agreement cannot be told from chance."]
    return [f"These figures are rough, since they rest on {so_far}."] if overall.pairs < _ENOUGH_PAIRS else []
