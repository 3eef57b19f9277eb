"""What the choice of a pair reads: wins between variants, and the outputs that a voter can still be dealt."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from arena.base.arrays import Bools, Floats, Ints
from arena.db.connection import Connection
from arena.records import TIE


class Tallies(NamedTuple):
    """An arena's variants, in the order of their ids."""

    ids: Ints
    active: Bools  # And with an output.
    wins: Floats


class Candidate(NamedTuple):
    """Two outputs."""

    first: int
    second: int
    identical: bool
    alternatives: int  # Pairs that were as likely, this one included.


_IDENTICAL = "(x.answer_fingerprint = y.answer_fingerprint AND x.contexts IS NOT DISTINCT FROM y.contexts)"
# Whether the voter $1 can be dealt the outputs x and y. $2 allows identical ones.
_DEALABLE = f"""
    (NOT {_IDENTICAL} OR $2)
    AND x.later_turns IS NULL AND y.later_turns IS NULL AND x.prompt_id NOT IN (SELECT id FROM resting_prompts)
    AND x.id NOT IN (SELECT output_id FROM sightings WHERE voter_id = $1)
    AND y.id NOT IN (SELECT output_id FROM sightings WHERE voter_id = $1)
    AND (least(x.id, y.id), greatest(x.id, y.id))
        NOT IN (SELECT least(output_a, output_b), greatest(output_a, output_b) FROM pairs WHERE voter_id = $1)
"""
_CANDIDATE = f"x.id, y.id, {_IDENTICAL}"


async def tallies(db: Connection, arena_id: int, criterion_id: int, uncounted_prompts: Sequence[int] = ()) -> Tallies:
    """From the running totals, less the votes on the uncounted prompts. Call with a voter's lock held."""
    totals, arguments = "SELECT variant_a, variant_b, votes, wins_a FROM tallies WHERE criterion_id = $1", []
    if uncounted_prompts:
        arguments.append(uncounted_prompts)
        totals += f"""
            UNION ALL SELECT variant_a, variant_b, -count(*),
                             -sum(CASE WHEN winner = 0 THEN 1 WHEN winner >= {TIE} THEN 0.5::float8 ELSE 0 END)
            FROM votes WHERE criterion_id = $1 AND prompt_id IN (SELECT unnest($2::int[])) GROUP BY 1, 2
        """
    [columns] = await db.fetch(
        f"SELECT array_agg(variant_a), array_agg(variant_b), array_agg(votes), array_agg(wins_a) FROM ({totals}) AS t",
        *(criterion_id, *arguments),
    )
    variants = await db.fetch(  # Read last, so that it has every variant of the totals.
        """
        SELECT id, status = 'active' AND (SELECT min(prompt_id) FROM outputs WHERE variant_id = variants.id) IS NOT NULL
        FROM variants WHERE arena_id = $1 ORDER BY id
        """,
        arena_id,
    )
    ids, active = np.array([row[0] for row in variants], np.int64), np.array([row[1] for row in variants], bool)
    a, b, votes, wins_a = (np.array(column or []) for column in columns)
    a, b = np.searchsorted(ids, a), np.searchsorted(ids, b)
    wins = np.zeros((len(ids), len(ids)))
    np.add.at(wins, (a, b), wins_a)
    np.add.at(wins, (b, a), votes - wins_a)
    return Tallies(ids, active, wins)


async def has_held_out_prompts(db: Connection, arena_id: int) -> bool:
    """Whether two active variants can meet on a prompt that is neither open nor leaked."""
    return bool(
        await db.fetchval(
            """
            SELECT true FROM outputs JOIN variants ON variants.id = variant_id
            WHERE arena_id = $1 AND status = 'active' AND prompt_id NOT IN (SELECT id FROM resting_prompts)
            AND prompt_id NOT IN (SELECT id FROM exposed_prompts WHERE arena_id = $1)
            GROUP BY prompt_id HAVING min(variant_id) < max(variant_id) LIMIT 1
            """,
            arena_id,
        )
    )


async def least_seen(
    db: Connection,
    voter_id: int,
    may_tie: bool,
    variants: tuple[int, int],
    avoided_prompts: list[int],
    category: str | None = None,
) -> Candidate | None:
    """Of two variants' outputs, one of the pairs with the fewest votes. The avoided prompts come after all others."""
    row = await db.fetchrow(
        f"""
        SELECT first, second, identical, count(*) OVER (PARTITION BY avoided, seen) FROM (
            SELECT {_CANDIDATE}, x.prompt_id IN (SELECT unnest($5::int[])),
                   coalesce((SELECT votes FROM exposures WHERE output_id = x.id), 0)
                   + coalesce((SELECT votes FROM exposures WHERE output_id = y.id), 0)
            FROM outputs AS x JOIN outputs AS y USING (prompt_id)
            WHERE x.variant_id = $3 AND y.variant_id = $4 AND {_DEALABLE}
            AND ($6::text IS NULL OR x.prompt_id IN (SELECT id FROM prompts WHERE category = $6))
        ) AS dealable (first, second, identical, avoided, seen)
        ORDER BY avoided, seen, random() LIMIT 1
        """,
        *(voter_id, may_tie, *variants, avoided_prompts, category),
    )
    return Candidate(*row) if row else None


async def voted_once(db: Connection, voter_id: int, variant_ids: list[int]) -> Candidate | None:
    """One of the pairs that a colleague has lately voted on, and that nobody else was dealt."""
    row = await db.fetchrow(
        f"""
        SELECT {_CANDIDATE}, count(*) OVER () FROM voters AS colleague, LATERAL (
            SELECT * FROM pairs WHERE voter_id = colleague.id AND state = 'voted' ORDER BY acted_at DESC LIMIT 20
        ) AS latest
        JOIN outputs AS x ON x.id = output_a JOIN outputs AS y ON y.id = output_b
        WHERE arena_id = (SELECT arena_id FROM voters WHERE id = $1) AND user_id IS NOT NULL AND colleague.id <> $1
        AND x.variant_id = ANY($3) AND y.variant_id = ANY($3) AND {_DEALABLE}
        AND NOT EXISTS (
            SELECT FROM pairs WHERE output_a IN (x.id, y.id) AND output_b IN (x.id, y.id) AND id <> latest.id
        )
        ORDER BY random() LIMIT 1
        """,
        *(voter_id, False, variant_ids),
    )
    return Candidate(*row) if row else None


async def leftover(db: Connection, voter_id: int, may_tie: bool, variant_ids: list[int]) -> Candidate | None:
    """Any pair that the voter can still be dealt. The search stops at the first few."""
    row = await db.fetchrow(
        f"""
        SELECT *, count(*) OVER () FROM (
            SELECT {_CANDIDATE}
            FROM outputs AS x JOIN outputs AS y ON y.prompt_id = x.prompt_id AND y.variant_id > x.variant_id
            WHERE x.variant_id = ANY($3) AND y.variant_id = ANY($3) AND {_DEALABLE} LIMIT 200
        ) AS dealable
        ORDER BY random() LIMIT 1
        """,
        *(voter_id, may_tie, variant_ids),
    )
    return Candidate(*row) if row else None
