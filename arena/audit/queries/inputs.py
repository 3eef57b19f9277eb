"""What an audit reads beyond the votes and the outputs."""

from typing import NamedTuple

import numpy as np

from arena.base.arrays import Floats
from arena.db.arrays import columns
from arena.db.connection import Connection
from arena.ratings.queries.own_votes import Withheld, shown_votes

_MIN_SHARED_VARIANTS = 3


class PromptFacts(NamedTuple):
    id: int
    is_resting: bool
    category: str | None
    dealt: int


async def prompts(db: Connection, arena_id: int) -> list[PromptFacts]:
    rows = await db.fetch(
        """
        SELECT id, id IN (SELECT id FROM resting_prompts), category, coalesce(dealt, 0)
        FROM prompts LEFT JOIN (
            SELECT prompt_id AS id, count(*) AS dealt
            FROM pairs JOIN voters ON voters.id = voter_id JOIN outputs ON outputs.id = output_a
            WHERE arena_id = $1 AND state <> 'identical' GROUP BY 1
        ) AS shown USING (id)
        WHERE arena_id = $1
        """,
        arena_id,
    )
    return [PromptFacts(*row) for row in rows]


async def seconds(db: Connection, criterion_id: int, withheld: Withheld) -> Floats:
    """From deal to vote, in the order of a dataset's votes. A live battle becomes a pair only with its vote."""
    found = await columns(
        db,
        {"seconds": "coalesce(date_part('epoch', at - dealt_at), 'NaN')::float8"},
        f"""
        FROM {shown_votes(2)} LEFT JOIN pairs ON pairs.id = pair_id AND reason <> 'live' AND NOT automatic
        WHERE criterion_id = $1 ORDER BY votes.id
        """,
        *(criterion_id, *withheld),
    )
    return np.asarray(found["seconds"], np.float64)


async def authors(db: Connection, arena_id: int) -> dict[str, str]:
    rows = await db.fetch("SELECT name, author FROM variants WHERE arena_id = $1 AND author IS NOT NULL", arena_id)
    return {row[0]: row[1] for row in rows}


async def related_arenas(db: Connection, arena_id: int) -> dict[str, int]:
    """The revision of each arena that has some of these variants, and whose standings all owners here may read."""
    rows = await db.fetch(
        """
        SELECT name, (SELECT coalesce(sum(changes), 0)::bigint FROM revisions WHERE arena_id = other.id)
        FROM arenas AS other
        WHERE id <> $1 AND (
            SELECT count(*) FROM variants AS ours JOIN variants AS theirs USING (name)
            WHERE ours.arena_id = $1 AND theirs.arena_id = other.id
        ) >= $2
        AND NOT EXISTS (
            SELECT FROM members AS here JOIN users ON users.id = user_id
            WHERE arena_id = $1 AND role = 'owner' AND NOT is_admin AND NOT EXISTS (
                SELECT FROM members
                WHERE (arena_id, user_id) = (other.id, here.user_id) AND (role <> 'voter' OR other.live_standings)
            )
        )
        ORDER BY name
        """,
        arena_id,
        _MIN_SHARED_VARIANTS,
    )
    return {row[0]: row[1] for row in rows}
