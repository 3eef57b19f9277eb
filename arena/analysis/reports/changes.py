"""Which votes entered or left since the last report, and why. It goes by their ids, never by their dates."""

from dataclasses import dataclass

import numpy as np

from arena.model.arrays import Bools, Ints
from arena.model.reports import ReportedVotes, StoredVotes, VoteChanges
from arena.model.wording import counted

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
