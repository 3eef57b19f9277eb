"""What a voter's last round of votes changed. A round is one of the batches in which their votes reach the figures."""

from collections.abc import Callable

from msgspec.structs import replace

from arena.arenas.dataset import Dataset, Filters
from arena.arenas.ops.access import reading, sees_live_standings
from arena.arenas.queries import criteria, voters
from arena.arenas.structs import Arena
from arena.db.connection import Connection
from arena.ratings.leaderboard import board_of
from arena.ratings.ops.analyses import dataset_of, planned
from arena.ratings.queries import own_votes
from arena.ratings.queries.own_votes import Withheld
from arena.runtime import Caller
from arena.voting.queries import rounds
from arena.voting.structs import Certainty, Round


async def current(caller: Caller, name: str) -> Round:
    """It names no variant, and rests only on figures that the caller may read."""
    async with reading(caller, name, "voter") as (db, arena):
        own = await rounds.of_voter(db, await voters.find(db, arena.id, caller.user.id))
        asked = await criteria.asked(db, arena.id)
    progress = Round(votes=own.waiting, rounds=own.completed)
    if not (own.last_votes and sees_live_standings(arena)):
        return progress
    filters = Filters(criterion=asked[0].criterion.name)

    async def plan(db: Connection, now: Arena, dataset: Dataset) -> Callable[[], tuple[Certainty, Certainty]]:
        withheld = await own_votes.of_user(db, now.id, caller.user.id)
        without = Withheld([*withheld.cast, *own.last_votes], [*set(withheld.undone) - set(own.last_votes)])
        before = await dataset_of(db, now.id, filters, without)
        return lambda: (_certainty(before), _certainty(dataset))

    before, after = (await planned(caller, name, filters, ("round", own.completed), plan, may_be_stale=False)).value
    return replace(progress, without_last_round=before, with_last_round=after)


def _certainty(dataset: Dataset) -> Certainty:
    rows = board_of(dataset, style=True, baseline=None).standings.standings
    return Certainty(
        rated=len(rows),
        contenders=sum(row.rank_best == 1 for row in rows),
        clear_gaps=sum(row.rank_best - 1 for row in rows),
        widest_margin=round(max(row.margin for row in rows)) if rows else None,
    )
