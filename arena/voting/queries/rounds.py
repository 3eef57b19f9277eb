"""A voter's votes, in rounds."""

from typing import NamedTuple
from uuid import UUID

import numpy as np

from arena.db.arrays import columns
from arena.db.connection import Connection
from arena.ratings.own_votes import batches_of


class Rounds(NamedTuple):
    completed: int
    waiting: int  # Votes in the round under way.
    last_votes: list[int]  # The ids of those in the last complete round.


async def of_voter(db: Connection, voter_id: int | None) -> Rounds:
    found = await columns(
        db,
        {
            "id": "votes.id::float8",
            "pair": "(min(votes.id) OVER (PARTITION BY pair_id))::float8",
            "cast_at": "date_part('epoch', votes.at)::float8",
            "undone_at": "coalesce(date_part('epoch', undos.at), 'Infinity')::float8",
        },
        """
        FROM pairs JOIN votes ON pair_id = pairs.id LEFT JOIN undos ON vote_id = votes.id
        WHERE pairs.voter_id = $1 AND pairs.reason <> 'live' AND NOT automatic
        """,
        voter_id,
    )
    batches = batches_of(found["pair"].astype(np.int64), found["cast_at"], found["undone_at"])
    last_votes = found["id"][np.isin(found["pair"], list(batches.last))].astype(np.int64).tolist()
    return Rounds(batches.completed, batches.waiting, last_votes)


async def has_vote_on(db: Connection, vote_ids: list[int], pair_id: UUID | None) -> bool:
    return bool(await db.fetchval("SELECT true FROM votes WHERE id = ANY($1) AND pair_id = $2", vote_ids, pair_id))
