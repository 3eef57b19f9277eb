"""What voters wrote."""

from arena.arenas.dataset import NONE, Filters, VoteComment
from arena.db.connection import Connection
from arena.ratings.structs import Comment
from arena.records import WINNERS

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


async def on_either(
    db: Connection, arena_id: int, criterion: str, two: tuple[str, str], filters: Filters, reader_id: int
) -> list[VoteComment]:
    """Without the reader's own, as above. Which prompts count is left to the caller."""
    rows = await db.fetch(
        f"""
        SELECT a.name, b.name, winner, coalesce(prompt_id, {NONE}), coalesce(voter_id, {NONE}), comment
        FROM included_votes AS votes
        JOIN variants AS a ON a.id = variant_a JOIN variants AS b ON b.id = variant_b
        LEFT JOIN voters ON voters.id = voter_id
        WHERE criterion_id = (SELECT id FROM criteria WHERE arena_id = $1 AND name = $2)
        AND (a.name = ANY($3) OR b.name = ANY($3)) AND comment IS NOT NULL AND user_id IS DISTINCT FROM $4
        AND ($5::text IS NULL OR voter_id IN (SELECT id FROM voter_names WHERE arena_id = $1 AND name = $5))
        AND ($6::date IS NULL OR at >= $6::date::timestamp AT TIME ZONE 'UTC')
        AND ($7::date IS NULL OR at < ($7::date + 1)::timestamp AT TIME ZONE 'UTC')
        ORDER BY votes.id
        """,
        *(arena_id, criterion, two, reader_id, filters.voter, filters.since, filters.until),
    )
    return [VoteComment(a, b, WINNERS[winner], *rest) for a, b, winner, *rest in rows]
