"""What excluding some votes, or capping voters, would do to the standings."""

from collections.abc import Collection

import numpy as np
from msgspec.structs import replace

from arena.arenas.dataset import Dataset
from arena.audit.structs import Change, Move
from arena.base.wording import counted, listed
from arena.ratings.held_out import every_vote, with_votes
from arena.ratings.leaderboard import board_of


def what_would_change(
    dataset: Dataset,
    *,
    voters: Collection[int] = (),
    prompts: Collection[int] = (),
    cap: float | None = None,
    baseline: str | None = None,
    style: bool = True,
) -> Change:
    """Without the votes of these voters and on these prompts. The cap stays as it is unless given, and 1 lifts it."""
    votes = every_vote(dataset)
    kept = ~np.isin(votes.voter, list(voters)) & ~np.isin(votes.prompt, list(prompts))
    remedied = with_votes(replace(dataset, voter_cap=cap or dataset.voter_cap), votes.where(kept))
    before, after = (board_of(each, style=style, baseline=baseline).standings for each in (dataset, remedied))
    was, would_be = ({row.variant: row for row in board.standings} for board in (before, after))
    moves = [Move(name, was.get(name), would_be.get(name)) for name in would_be | was]
    return Change(
        criterion=before.criterion,
        style_control=before.style_control,
        votes_before=before.votes,
        votes_after=after.votes,
        summary=" ".join(_sentences(moves)) if after.standings else "No votes would be left, so nothing is rated.",
        moves=moves,
        warnings=[warning for warning in after.warnings if warning not in before.warnings],
    )


def _sentences(moves: list[Move]) -> list[str]:
    both = [(move.before, move.after) for move in moves if move.before and move.after]
    leader = moves[0].variant
    former = next((move.variant for move in moves if move.before and move.before.rank == 1), leader)
    sentences = [f"{leader} would still lead." if leader == former else f"{leader} would lead instead of {former}."]

    reranked = sum(before.rank != after.rank for before, after in both)
    sentences.append(f"{counted(reranked, 'variant')} would change rank." if reranked else "No rank would change.")
    shifts = {before.variant: round(after.rating - before.rating) for before, after in both}
    if any(shifts.values()):
        name = max(shifts, key=lambda each: abs(shifts[each]))
        way = "up" if shifts[name] > 0 else "down"
        sentences.append(f"{name} would move most, {way} by {counted(abs(shifts[name]), 'point')}.")
    if lost := [move.variant for move in moves if move.after is None]:
        sentences.append(f"{listed(lost)} would have no votes left.")
    return sentences
