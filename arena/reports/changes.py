"""What changed since the last report. Votes are told apart by their ids, never by their dates."""

import statistics
from dataclasses import dataclass

import numpy as np

from arena.base.arrays import Bools, Ints
from arena.base.wording import counted
from arena.ratings.structs import Standing, Standings
from arena.reports.structs import Movement, ReportedVotes, StoredVotes, VoteChanges

_ABSENT, _COUNTED, _EXCLUDED, _LEFT_OUT, _UNDONE = range(5)


@dataclass(frozen=True)
class Difference:
    new: Bools  # For each stored vote.
    changes: VoteChanges
    reported: ReportedVotes  # For the next report to start from.


def difference(before: ReportedVotes, votes: StoredVotes, on_counted_prompt: Bools, unseen: Bools) -> Difference:
    """The `unseen` votes stay as they were in the last report."""
    then = np.select([np.isin(votes.id, ids) for ids in before], [_COUNTED, _EXCLUDED, _LEFT_OUT], _ABSENT)
    now = np.select(
        [unseen | votes.automatic, votes.undone, votes.excluded, on_counted_prompt],
        [then, _UNDONE, _EXCLUDED, _COUNTED],
        _LEFT_OUT,
    )

    def moved(old: int, new: int) -> int:
        return int(((then == old) & (now == new)).sum())

    def ids(state: int) -> Ints:
        return np.compress(now == state, votes.id)

    changes = VoteChanges(
        excluded=moved(_COUNTED, _EXCLUDED),
        no_longer_excluded=moved(_EXCLUDED, _COUNTED),
        deleted=len(before.counted) - int((then == _COUNTED).sum()),
        undone=moved(_COUNTED, _UNDONE),
        left_out=moved(_COUNTED, _LEFT_OUT),
        no_longer_left_out=moved(_LEFT_OUT, _COUNTED),
        new_but_left_out=moved(_ABSENT, _LEFT_OUT),
    )
    new = (then == _ABSENT) & np.isin(now, (_COUNTED, _LEFT_OUT))
    return Difference(new, changes, ReportedVotes(ids(_COUNTED), ids(_EXCLUDED), ids(_LEFT_OUT)))


def causes(new_votes: int, changes: VoteChanges) -> list[str]:
    """Each can follow "After"."""
    of_them = f" ({changes.new_but_left_out:,} on prompts that are left out)" if changes.new_but_left_out else ""
    others = [
        (changes.excluded, "the exclusion of {}"),
        (changes.no_longer_excluded, "lifting the exclusion of {}"),
        (changes.deleted, "the rollback or purge of {}"),
        (changes.undone, "the undoing or correction of {}"),
        (changes.left_out, "leaving out {} on open or leaked prompts"),
        (changes.no_longer_left_out, "the return of {} on prompts that were left out"),
    ]
    new = [counted(new_votes, "new vote") + of_them] if new_votes else []
    return new + [words.format(counted(votes, "vote")) for votes, words in others if votes]


def voted_rows(board: Standings) -> dict[str, Standing]:
    return {row.variant: row for row in board.standings if row.source != "predicted"}


def is_comparable(before: Standings, now: Standings) -> bool:
    return (before.criterion, before.style_control) == (now.criterion, now.style_control)


def movements(before: Standings, now: Standings) -> list[Movement]:
    """A newcomer or a new baseline shifts every rating at once. That is taken out, as it is nobody's doing."""
    earlier = voted_rows(before)
    both = [(earlier[name], row) for name, row in voted_rows(now).items() if name in earlier]
    if not both or not is_comparable(before, now):
        return []
    pinned = now.baseline is not None and now.baseline == before.baseline
    # The median, so that one variant's leap is not shared out among the others.
    shift = 0 if pinned else statistics.median(row.rating - then.rating for then, row in both)
    raw_shift = 0 if pinned else statistics.median(row.raw_rating - then.raw_rating for then, row in both)
    same_anchor = now.baseline == before.baseline
    return [
        Movement(
            variant=row.variant,
            change=round(row.rating - then.rating - shift, 1) + 0.0,
            raw_change=round(row.raw_rating - then.raw_rating - raw_shift, 1) + 0.0,
            beyond_noise=same_anchor and not then.low <= row.rating - shift <= then.high,
        )
        for then, row in both
    ]
