"""The question that an arena's sampler concentrates on."""

from typing import NamedTuple

from arena.db.connection import Connection
from arena.ratings.queries.own_votes import Withheld, shown_votes
from arena.voting.structs import Question


class Asked(NamedTuple):
    question: Question
    variant_ids: tuple[int, int] | None


async def find(db: Connection, arena_id: int) -> Asked | None:
    row = await db.fetchrow(
        """
        SELECT (SELECT name FROM variants WHERE id = candidate_id), (SELECT name FROM variants WHERE id = baseline_id),
               margin, category, votes_wanted, candidate_id, baseline_id
        FROM questions WHERE arena_id = $1
        """,
        arena_id,
    )
    if row is None:
        return None
    return Asked(Question(*row[:5]), (row["candidate_id"], row["baseline_id"]) if row["candidate_id"] else None)


async def save(db: Connection, arena_id: int, question: Question) -> None:
    await remove(db, arena_id)
    await db.execute(
        """
        INSERT INTO questions (arena_id, candidate_id, baseline_id, margin, category, votes_wanted)
        VALUES ($1, (SELECT id FROM variants WHERE arena_id = $1 AND name = $2),
                (SELECT id FROM variants WHERE arena_id = $1 AND name = $3), $4, $5, $6)
        """,
        *(arena_id, question.candidate, question.baseline, question.margin, question.category, question.votes_wanted),
    )


async def remove(db: Connection, arena_id: int) -> None:
    await db.execute("DELETE FROM questions WHERE arena_id = $1", arena_id)


async def votes_so_far(db: Connection, arena_id: int, withheld: Withheld) -> int:
    count: int = await db.fetchval(
        f"""
        SELECT count(*) FROM questions JOIN voters USING (arena_id) JOIN pairs ON voter_id = voters.id
        WHERE arena_id = $1 AND dealt_at >= asked_at AND reason = 'question'
        AND EXISTS (SELECT FROM {shown_votes(2)} WHERE pair_id = pairs.id AND NOT automatic)
        """,
        *(arena_id, *withheld),
    )
    return count
