"""A ranking rests on held-out prompts: those that are neither open for training nor found in training text."""

import numpy as np
from msgspec.structs import replace

from arena.arenas.dataset import Dataset, Votes
from arena.base.arrays import Bools, Ints
from arena.base.wording import counted, listed
from arena.ratings.structs import LeftOut


def held_out(dataset: Dataset) -> Dataset:
    """Without the votes on open and leaked prompts, unless nobody has voted on any other."""
    votes = every_vote(dataset)
    exposed = _is_exposed(dataset, votes.prompt)
    if not exposed.any() or (exposed | votes.automatic).all():
        return replace(dataset, votes=votes, left_out=Votes.none())
    return replace(dataset, votes=votes.where(~exposed), left_out=votes.where(exposed))


def with_votes(dataset: Dataset, votes: Votes) -> Dataset:
    """With other votes in place of all its own, under the same rule."""
    changed = replace(dataset, votes=votes, left_out=None)
    return changed if dataset.left_out is None else held_out(changed)


def every_vote(dataset: Dataset) -> Votes:
    return Votes.joined([dataset.votes, dataset.left_out]) if dataset.left_out else dataset.votes


def counts(dataset: Dataset, prompts: Ints) -> Bools:
    """Which of these prompts are of the kind that the dataset's ratings rest on."""
    if dataset.left_out is None or _is_exposed(dataset, dataset.votes.prompt).any():
        return np.ones(len(prompts), bool)
    return ~_is_exposed(dataset, prompts)


def left_out_of(dataset: Dataset) -> LeftOut:
    if not (votes := dataset.left_out):
        return LeftOut()
    prompts = set(np.unique(votes.prompt).tolist())
    leaked = len(prompts & dataset.leaked_prompts)
    return LeftOut(votes=int((~votes.automatic).sum()), open_prompts=len(prompts) - leaked, leaked_prompts=leaked)


def prompt_caveats(dataset: Dataset) -> list[str]:
    """What was left out, or else what was counted although a variant may have been trained on it."""
    why = "which a variant may have been trained on"
    if (left_out := left_out_of(dataset)).votes:
        kinds = {"open prompt": left_out.open_prompts, "leaked prompt": left_out.leaked_prompts}
        where = listed([counted(number, kind) for kind, number in kinds.items() if number])
        found = [f"Left out: {counted(left_out.votes, 'vote')} on {where}, {why}. Ask for all prompts to count them."]
        if names := only_left_out(dataset):
            found.append(f"Voted on only there, so not rated by people: {listed(names)}.")
        return found
    cast = dataset.votes.prompt[~dataset.votes.automatic]
    if exposed := int(_is_exposed(dataset, cast).sum()):
        return [f"Counted: {exposed:,} of {counted(len(cast), 'vote')} on open or leaked prompts, {why}."]
    return []


def only_left_out(dataset: Dataset) -> list[str]:
    """The variants that have votes, and none that counts."""
    if not dataset.left_out:
        return []
    return sorted(dataset.variants[each] for each in np.setdiff1d(dataset.left_out.variants, dataset.votes.variants))


def _is_exposed(dataset: Dataset, prompts: Ints) -> Bools:
    exposed = dataset.open_prompts | dataset.leaked_prompts
    return np.isin(prompts, list(exposed)) if exposed else np.zeros(len(prompts), bool)
