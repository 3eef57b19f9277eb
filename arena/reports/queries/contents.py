"""An arena's votes, prompts and variants, as a report counts them."""

from collections.abc import Sequence
from datetime import datetime

import numpy as np

from arena.arenas.structs import Arena
from arena.db.arrays import columns
from arena.db.connection import Connection
from arena.ratings.queries.datasets import VOTE_COLUMNS
from arena.ratings.queries.own_votes import Withheld
from arena.reports.structs import Lineup, PromptSet, StoredVotes


async def stored_votes(db: Connection, criterion_id: int, withheld: Withheld) -> StoredVotes:
    in_force = "SELECT {0} FROM exclusions WHERE lifted_at IS NULL AND {0} IS NOT NULL"
    excluded = " OR ".join(f"{column} IN ({in_force.format(column)})" for column in ("voter_id", "prompt_id"))
    found = await columns(
        db,
        {name: VOTE_COLUMNS[name] for name in ("voter", "prompt", "automatic")}
        | {
            "id": "id::float8",
            "undone": "(id IN (SELECT vote_id FROM undos) AND id <> ALL($3::bigint[]))::bool",
            "excluded": f"coalesce({excluded}, false)::bool",
        },
        "FROM votes WHERE criterion_id = $1 AND id NOT IN (SELECT unnest($2::bigint[]))",
        *(criterion_id, *withheld),
    )
    return StoredVotes(**found | {"id": found["id"].astype(np.int64)})


async def unreported_after(db: Connection, arena_id: int, moment: datetime) -> list[int]:
    rows = await db.fetch(
        """
        SELECT id FROM votes WHERE criterion_id IN (SELECT id FROM criteria WHERE arena_id = $1) AND at > $2
        EXCEPT SELECT unnest(counted || excluded || left_out) FROM reported_votes WHERE arena_id = $1
        """,
        *(arena_id, moment),
    )
    return [row[0] for row in rows]


async def people_cast(db: Connection, criterion_id: int, vote_ids: Sequence[int]) -> int:
    """How many of these would count."""
    number: int = await db.fetchval(
        "SELECT count(*) FROM included_votes WHERE criterion_id = $1 AND id = ANY($2::bigint[]) AND NOT automatic",
        *(criterion_id, vote_ids),
    )
    return number


async def lineup(db: Connection, arena: Arena) -> Lineup:
    rows = await db.fetch("SELECT name, status FROM variants WHERE arena_id = $1 ORDER BY id DESC", arena.id)
    by_status = ([row["name"] for row in rows if row["status"] == status] for status in Lineup._fields[1:])
    return Lineup(arena.baseline, *by_status)


async def prompt_set(db: Connection, arena_id: int, before: PromptSet | None) -> PromptSet:
    before = before or PromptSet(0, 0, None, 0, 0, 0)
    [(in_use, last_id, last_revised_at, added, revised)] = await db.fetch(
        """
        SELECT count(*) FILTER (WHERE in_use), coalesce(max(id), 0), max(revised_at),
               count(*) FILTER (WHERE in_use AND id > $2 AND NOT revised), count(*) FILTER (WHERE in_use AND revised)
        FROM prompts, LATERAL (
            SELECT visibility <> 'live' AND NOT retired AND revision_of IS NULL
                AND id NOT IN (SELECT prompt_id FROM exclusions WHERE lifted_at IS NULL AND prompt_id IS NOT NULL),
            key IN (
                SELECT revision_of FROM prompts
                WHERE arena_id = $1 AND id <= $2 AND revised_at > coalesce($3::timestamptz, '-infinity')
            )
        ) AS state (in_use, revised)
        WHERE arena_id = $1
        """,
        *(arena_id, before.last_id, before.last_revised_at),
    )
    return PromptSet(in_use, last_id, last_revised_at, added, revised, before.in_use + added - in_use)
