"""The question that an arena's sampler concentrates on."""

from typing import NamedTuple

from arena.db.connection import Connection
from arena.ratings.queries.own_votes import Withheld, shown_votes
from arena.voting.structs import Question


class Asked(NamedTuple):
    question: Question
    variant_ids: tuple[int, int] | None
    can_be_dealt: bool  # Neither of the two is retired.
    settled: bool


async def find(db: Connection, arena_id: int) -> Asked | None:
    row = await db.fetchrow(
        """
        SELECT (SELECT name FROM variants WHERE id = candidate_id), (SELECT name FROM variants WHERE id = baseline_id),
               margin, category, votes_wanted, candidate_id, baseline_id, settled,
               NOT EXISTS (SELECT FROM variants WHERE id IN (candidate_id, baseline_id) AND status = 'retired') AS dealt
        FROM questions WHERE arena_id = $1
        """,
        arena_id,
    )
    if row is None:
        return None
    two = (row["candidate_id"], row["baseline_id"]) if row["candidate_id"] else None
    return Asked(Question(*row[:5]), two, row["dealt"], row["settled"])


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


async def settle(db: Connection, arena_id: int, asked: Asked) -> None:
    """Unless another question has taken its place."""
    await db.execute(
        "UPDATE questions SET settled = true WHERE (arena_id, candidate_id, baseline_id, margin) = ($1, $2, $3, $4)",
        *(arena_id, *(asked.variant_ids or (None, None)), asked.question.margin),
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
