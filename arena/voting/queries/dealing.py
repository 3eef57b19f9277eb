"""What the dealer reads. Only `exposed_wins` looks at the votes themselves."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from arena.base.arrays import Bools, Floats, Ints
from arena.db.arrays import each, literal
from arena.db.pool import Connection
from arena.records import TIE


class Field(NamedTuple):
    """An arena's variants, in the order of their ids."""

    ids: Ints
    dealable: Bools
    wins: Floats


class Exposure(NamedTuple):
    """For each prompt that a variant can be dealt on, in the order of ids, the votes on its least seen output."""

    prompt_ids: Ints
    votes: Ints


class Shortlist(NamedTuple):
    voter_id: int
    ties: bool
    variants: tuple[int, int]
    prompt_ids: list[int]


class Candidate(NamedTuple):
    first: int
    second: int
    prompt_id: int
    identical: bool
    alternatives: int


_MOST_RECENT, _MOST_CHECKED = 150, 12

# Of outputs x and y, for the row `wanted`: its `voter_id`, and in `ties` whether identical outputs may be drawn.
_FRESH = """
    (x.answer_fingerprint <> y.answer_fingerprint OR wanted.ties)
    AND x.later_turns IS NULL AND y.later_turns IS NULL AND x.prompt_id NOT IN (SELECT id FROM resting_prompts)
    AND NOT EXISTS (SELECT FROM sightings WHERE voter_id = wanted.voter_id AND output_id = x.id)
    AND NOT EXISTS (SELECT FROM sightings WHERE voter_id = wanted.voter_id AND output_id = y.id)
    AND NOT EXISTS (
        SELECT FROM pairs WHERE voter_id = wanted.voter_id
        AND least(output_a, output_b) = least(x.id, y.id) AND greatest(output_a, output_b) = greatest(x.id, y.id)
        OFFSET 0  -- One look-up for each pair, and never a scan of all that the voter was dealt.
    )
"""
_WANTED = "(SELECT $1::int, $2::bool) AS wanted (voter_id, ties)"
# To be filled with a source of outputs x and y, up to and with its WHERE.
_LEAST_SEEN = f"""
    SELECT first, second, prompt_id, identical, count(*) OVER (PARTITION BY seen) FROM (
        SELECT x.id AS first, y.id AS second, x.prompt_id, x.answer_fingerprint = y.answer_fingerprint AS identical,
               coalesce((SELECT votes FROM exposures WHERE output_id = x.id), 0)
               + coalesce((SELECT votes FROM exposures WHERE output_id = y.id), 0) AS seen
        FROM {{}} AND {_FRESH}
    ) AS fresh
    ORDER BY seen, random() LIMIT 1
"""


async def field(db: Connection, arena_id: int, criterion_id: int) -> Field:
    [row] = await db.fetch(
        """
        SELECT * FROM (
            SELECT array_agg(id ORDER BY id) AS ids, array_agg(
                status = 'active' AND EXISTS (SELECT FROM outputs WHERE variant_id = variants.id) ORDER BY id
            ) AS dealable
            FROM variants WHERE arena_id = $1
        ) AS variants, (
            SELECT array_agg(variant_a) AS a, array_agg(variant_b) AS b,
                   array_agg(votes) AS votes, array_agg(wins_a) AS wins_a
            FROM tallies WHERE criterion_id = $2
        ) AS tallies
        """,
        arena_id,
        criterion_id,
    )
    ids, dealable, a, b, votes, wins_a = (np.array(column or []) for column in row.values())
    a, b = np.searchsorted(ids, a), np.searchsorted(ids, b)
    wins = np.zeros((len(ids), len(ids)))
    wins[a, b] += wins_a
    wins[b, a] += votes - wins_a
    return Field(ids, dealable.astype(bool), wins)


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


async def exposed_wins(db: Connection, criterion_id: int, prompt_ids: list[int]) -> dict[tuple[int, int], float]:
    """The part of the tallies that is on these prompts: wins, by the ids of the winner and the loser."""
    rows = await db.fetch(
        f"""
        SELECT one, other, sum(CASE WHEN winner = side THEN 1 WHEN winner >= {TIE} THEN 0.5 ELSE 0 END)::float8
        FROM votes, LATERAL (VALUES (variant_a, variant_b, 0), (variant_b, variant_a, 1)) AS sides (one, other, side)
        WHERE criterion_id = $1 AND prompt_id IN (SELECT unnest($2::int[])) GROUP BY 1, 2
        """,
        *(criterion_id, prompt_ids),
    )
    return {(row[0], row[1]): row[2] for row in rows}


async def exposures(db: Connection, variant_ids: list[int]) -> list[Exposure]:
    rows = await db.fetch(
        """
        SELECT variant_id, array_agg(prompt_id ORDER BY prompt_id), array_agg(seen ORDER BY prompt_id) FROM (
            SELECT variant_id, prompt_id, min(coalesce((SELECT votes FROM exposures WHERE output_id = outputs.id), 0))
            FROM outputs
            WHERE variant_id = ANY($1) AND later_turns IS NULL AND prompt_id NOT IN (SELECT id FROM resting_prompts)
            GROUP BY 1, 2
        ) AS by_prompt (variant_id, prompt_id, seen) GROUP BY 1
        """,
        variant_ids,
    )
    found = {variant_id: columns for variant_id, *columns in rows}
    return [Exposure(*np.array(found.get(id, [[], []]), np.int64)) for id in variant_ids]


async def least_seen(
    db: Connection,
    voter_id: int,
    variants: tuple[int, int],
    *,
    ties: bool,
    category: str | None = None,
    avoided: Sequence[int] = (),
) -> Candidate | None:
    """Of two variants' outputs that this voter can still be dealt, one of the pairs with the fewest votes.

    The `avoided` prompts come after all others.
    """
    shared = f"""
        {_WANTED}, outputs AS x JOIN outputs AS y USING (prompt_id) WHERE x.variant_id = $3 AND y.variant_id = $4
        AND ($5::text IS NULL OR EXISTS (SELECT FROM prompts WHERE id = x.prompt_id AND category = $5))
        AND x.prompt_id NOT IN (SELECT unnest($6::int[]))
    """
    query = _LEAST_SEEN.format(shared)
    row = await db.fetchrow(query, voter_id, ties, *variants, category, avoided)
    if avoided and not row:
        row = await db.fetchrow(query, voter_id, ties, *variants, category, [])
    return Candidate(*row) if row else None


async def least_seen_among(db: Connection, shortlists: list[Shortlist]) -> list[Candidate | None]:
    """The same on a few prompts, at a cost that does not grow with the arena."""
    # OFFSET keeps the planner from reading all of a variant's outputs.
    listed = """
        unnest(prompt_ids::int[]) AS listed (id),
        LATERAL (SELECT * FROM outputs WHERE variant_id = one AND prompt_id = listed.id OFFSET 0) AS x,
        LATERAL (SELECT * FROM outputs WHERE variant_id = other AND prompt_id = listed.id OFFSET 0) AS y
        WHERE true
    """
    as_text = [(voter_id, ties, *variants, literal(ids)) for voter_id, ties, variants, ids in shortlists]
    rows = await db.fetch(
        f"""
        SELECT chosen.* FROM {each(voter_id="int", ties="bool", one="int", other="int", prompt_ids="text")}
        LEFT JOIN LATERAL ({_LEAST_SEEN.format(listed)}) AS chosen ON true ORDER BY place
        """,
        *zip(*as_text, strict=True),
    )
    return [Candidate(*row) if row[0] else None for row in rows]


async def voted_once(db: Connection, voter_id: int, variant_ids: list[int]) -> Candidate | None:
    """One of the pairs that a colleague has lately voted on, and that nobody else was dealt.

    A large team has too many to check them all, so a few are taken by lot, and stand for the rest in the count.
    """
    row = await db.fetchrow(
        f"""
        SELECT x.id, y.id, x.prompt_id, false, count(*) OVER () * lately / least(lately, {_MOST_CHECKED}) FROM (
            SELECT latest.*, count(*) OVER () AS lately FROM (
                SELECT id, count(*) OVER () AS colleagues FROM voters
                WHERE arena_id = (SELECT arena_id FROM voters WHERE id = $1) AND user_id IS NOT NULL AND id <> $1
            ) AS colleague, LATERAL (
                SELECT id, output_a, output_b FROM pairs WHERE voter_id = colleague.id AND state = 'voted'
                ORDER BY acted_at DESC LIMIT least(20, 1 + {_MOST_RECENT} / colleagues)
            ) AS latest
            ORDER BY random() LIMIT {_MOST_CHECKED}
        ) AS first, {_WANTED},
        LATERAL (SELECT * FROM outputs WHERE id = first.output_a OFFSET 0) AS x,
        LATERAL (SELECT * FROM outputs WHERE id = first.output_b OFFSET 0) AS y
        WHERE ARRAY[x.variant_id, y.variant_id] <@ (SELECT $3::int[]) AND {_FRESH}
        AND NOT EXISTS (
            SELECT FROM pairs WHERE output_a IN (x.id, y.id) AND output_b IN (x.id, y.id) AND id <> first.id OFFSET 0
        )
        ORDER BY random() LIMIT 1
        """,
        *(voter_id, False, variant_ids),
    )
    return Candidate(*row) if row else None


async def leftover(db: Connection, voter_id: int, variant_ids: list[int], *, ties: bool) -> Candidate | None:
    """Any pair that the voter can still be dealt. The search stops at the first few."""
    row = await db.fetchrow(
        f"""
        SELECT *, count(*) OVER () FROM (
            SELECT x.id, y.id, x.prompt_id, x.answer_fingerprint = y.answer_fingerprint
            FROM {_WANTED}, outputs AS x JOIN outputs AS y ON y.prompt_id = x.prompt_id AND y.variant_id > x.variant_id
            WHERE x.variant_id = ANY($3) AND y.variant_id = ANY($3) AND {_FRESH}
            LIMIT 200
        ) AS fresh
        ORDER BY random() LIMIT 1
        """,
        *(voter_id, ties, variant_ids),
    )
    return Candidate(*row) if row else None
