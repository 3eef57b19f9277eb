"""What voters wrote."""

from arena.db.connection import Connection
from arena.ratings.structs import Comment

_MOST = 100


async def on_variant(db: Connection, arena_id: int, variant_id: int, reader_id: int) -> list[Comment]:
    """Newest first. A comment on a pair is stored with each criterion's vote, and listed with the first.

    The reader's own are left out: beside a name, they would unmask the pair that they were written on.
    """
    rows = await db.fetch(
        """
        SELECT * FROM (
            SELECT DISTINCT ON (coalesce(pair_id, key))
                   at, coalesce(voters.name, email), criteria.name, opponent.name,
                   CASE WHEN winner = 2 THEN 'tie' WHEN winner = 3 THEN 'both_bad'
                        WHEN (winner = 0) = (variant_a = $2) THEN 'won' ELSE 'lost' END,
                   comment
            FROM counted_votes
            JOIN criteria ON criteria.id = criterion_id
            JOIN variants AS opponent ON opponent.id = CASE variant_a WHEN $2 THEN variant_b ELSE variant_a END
            LEFT JOIN voters ON voters.id = voter_id
            LEFT JOIN users ON users.id = user_id
            WHERE criteria.arena_id = $1 AND $2 IN (variant_a, variant_b) AND comment IS NOT NULL
            AND user_id IS DISTINCT FROM $4
            ORDER BY coalesce(pair_id, key), position
        ) AS comments
        ORDER BY at DESC LIMIT $3
        """,
        *(arena_id, variant_id, _MOST, reader_id),
    )
    return [Comment(*row) for row in rows]
