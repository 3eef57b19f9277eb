"""What members have done since their last complete batch of votes, which their figures must not show yet."""

import asyncio
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from arena.base.arrays import rows_by_label
from arena.db.arrays import columns
from arena.db.connection import Connection
from arena.ratings.own_votes import batches_of

_COLUMNS = """
    id, at, criterion_id, prompt_id, variant_a, variant_b, sample_a, sample_b, voter_id, winner, automatic, derived,
    pair_id
"""


class Withheld(NamedTuple):
    """Ids of votes. These two are the arguments of `shown_votes`."""

    cast: Sequence[int] = ()  # Not counted yet.
    undone: Sequence[int] = ()  # Still counted.


def shown_votes(first: int) -> str:
    """In place of `included_votes`, in a query whose arguments from number `first` on are a `Withheld`."""
    return f"""(
        SELECT {_COLUMNS} FROM included_votes WHERE id NOT IN (SELECT unnest(${first}::bigint[]))
        UNION ALL
        SELECT {_COLUMNS} FROM votes WHERE id = ANY(${first + 1}::bigint[]) AND NOT EXISTS (
            SELECT FROM exclusions WHERE lifted_at IS NULL
            AND (voter_id = votes.voter_id OR prompt_id = votes.prompt_id)
        )
    ) AS votes"""


async def of_user(db: Connection, arena_id: int, user_id: int | None) -> Withheld:
    """For a result that only this user reads. The operator, who is no user, has no votes."""
    return await _withheld(db, arena_id, user_id) if user_id else Withheld()


async def of_everyone(db: Connection, arena_id: int) -> Withheld:
    """For a result that is stored or shared, which any member may come to read."""
    return await _withheld(db, arena_id, None)


async def _withheld(db: Connection, arena_id: int, user_id: int | None) -> Withheld:
    """A vote that revealed its names, as a live battle's does, has nothing left to give away."""
    found = await columns(
        db,
        {
            "id": "votes.id::float8",
            "voter": "voters.id::int",
            "pair": "(min(votes.id) OVER (PARTITION BY pair_id))::float8",
            "automatic": "automatic::bool",
            "cast_at": "date_part('epoch', votes.at)::float8",
            "undone_at": "coalesce(date_part('epoch', undos.at), 'Infinity')::float8",
        },
        """
        FROM voters
        JOIN arenas ON arenas.id = arena_id
        JOIN pairs ON pairs.voter_id = voters.id
        JOIN votes ON pair_id = pairs.id
        LEFT JOIN undos ON vote_id = votes.id
        WHERE arena_id = $1 AND user_id = coalesce($2::int, user_id) AND pairs.reason <> 'live'
        AND NOT (automatic AND reveal) AND NOT EXISTS (
            SELECT FROM sightings WHERE (voter_id, output_id) = (voters.id, output_a) AND at <= votes.at
        )
        """,
        *(arena_id, user_id),
    )
    return await asyncio.to_thread(_after_last_batch, found) if len(found["id"]) else Withheld()


def _after_last_batch(found: dict[str, Any]) -> Withheld:
    ids, pair, cast_at, undone_at = found["id"].astype(np.int64), found["pair"], found["cast_at"], found["undone_at"]
    until = np.empty(len(ids))
    for rows in rows_by_label(found["voter"]).values():
        own = rows[~found["automatic"][rows]]
        until[rows] = batches_of(pair[own].astype(np.int64), cast_at[own], undone_at[own]).completed_at
    undone_since = (cast_at <= until) & (undone_at > until) & np.isfinite(undone_at)
    return Withheld(ids[cast_at > until].tolist(), ids[undone_since].tolist())
