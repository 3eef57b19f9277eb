"""A ranking rests on held-out prompts: those that are neither open for training nor found in training text."""

import numpy as np
from msgspec.structs import replace

from arena.arenas.snapshot import Snapshot, Votes
from arena.base.arrays import Bools, Ints
from arena.base.wording import counted, listed
from arena.ratings.structs import LeftOut


def held_out(snapshot: Snapshot) -> Snapshot:
    """Without the votes on open and leaked prompts, unless nobody has voted on any other."""
    votes = every_vote(snapshot)
    exposed = _is_exposed(snapshot, votes.prompt)
    if not exposed.any() or (exposed | votes.automatic).all():
        return replace(snapshot, votes=votes, left_out=Votes.none())
    return replace(snapshot, votes=votes.where(~exposed), left_out=votes.where(exposed))


def with_votes(snapshot: Snapshot, votes: Votes) -> Snapshot:
    """With other votes in place of all its own, under the same rule."""
    changed = replace(snapshot, votes=votes, left_out=None)
    return changed if snapshot.left_out is None else held_out(changed)


def every_vote(snapshot: Snapshot) -> Votes:
    return Votes.joined([snapshot.votes, snapshot.left_out]) if snapshot.left_out else snapshot.votes


def counts(snapshot: Snapshot, prompts: Ints) -> Bools:
    """Which of these prompts are of the kind that the snapshot's ratings rest on."""
    if snapshot.left_out is None or _is_exposed(snapshot, snapshot.votes.prompt).any():
        return np.ones(len(prompts), bool)
    return ~_is_exposed(snapshot, prompts)


def left_out_of(snapshot: Snapshot) -> LeftOut:
    if not (votes := snapshot.left_out):
        return LeftOut()
    prompts = set(np.unique(votes.prompt).tolist())
    leaked = len(prompts & snapshot.leaked_prompts)
    return LeftOut(votes=int((~votes.automatic).sum()), open_prompts=len(prompts) - leaked, leaked_prompts=leaked)


def prompt_caveats(snapshot: Snapshot) -> list[str]:
    """What was left out, or else what was counted although a variant may have been trained on it."""
    why = "which a variant may have been trained on"
    if (left_out := left_out_of(snapshot)).votes:
        kinds = {"open prompt": left_out.open_prompts, "leaked prompt": left_out.leaked_prompts}
        where = listed([counted(number, kind) for kind, number in kinds.items() if number])
        found = [f"Left out: {counted(left_out.votes, 'vote')} on {where}, {why}. Ask for all prompts to count them."]
        if names := only_left_out(snapshot):
            found.append(f"Voted on only there, so not rated by people: {listed(names)}.")
        return found
    cast = snapshot.votes.prompt[~snapshot.votes.automatic]
    if exposed := int(_is_exposed(snapshot, cast).sum()):
        return [f"Counted: {exposed:,} of {counted(len(cast), 'vote')} on open or leaked prompts, {why}."]
    return []


def only_left_out(snapshot: Snapshot) -> list[str]:
    """The variants that have votes, and none that counts."""
    if not snapshot.left_out:
        return []
    return sorted(snapshot.variants[each] for each in np.setdiff1d(snapshot.left_out.variants, snapshot.votes.variants))


def _is_exposed(snapshot: Snapshot, prompts: Ints) -> Bools:
    exposed = snapshot.open_prompts | snapshot.leaked_prompts
    return np.isin(prompts, list(exposed)) if exposed else np.zeros(len(prompts), bool)
