"""Judges' judgments on pairs, and the pairs that a judge could be asked about."""

from typing import NamedTuple

import numpy as np

from arena.arenas.dataset import NONE, Votes
from arena.base.arrays import Ints
from arena.db.arrays import columns
from arena.db.connection import Connection
from arena.judges.structs import ABSTAINED
from arena.ratings.queries.datasets import VOTE_COLUMNS, votes_from
from arena.records import A_WINS, B_WINS, WINNERS, Winner


class Judgeable(NamedTuple):
    ids: Ints
    variant: Ints
    prompt: Ints
    superseded: Ints


async def read(db: Connection, arena_id: int, judge_id: int, criterion: str, category: str | None) -> Votes:
    """In the positions of a dataset's variants, abstentions included."""
    found = await columns(
        db,
        VOTE_COLUMNS
        | {
            "winner": f"coalesce(winner, {ABSTAINED})::int",
            "voter": f"({NONE})::int",
            "automatic": "false::bool",
            "derived": "false::bool",
            "time": "'NaN'::float8",
        },
        """
        FROM judgments WHERE judge_id = $1 AND criterion = $2
        AND ($3::text IS NULL OR prompt_id IN (SELECT id FROM prompts WHERE arena_id = $4 AND category = $3))
        ORDER BY key
        """,
        *(judge_id, criterion, category, arena_id),
    )
    return await votes_from(db, arena_id, found)


async def judgeable(db: Connection, arena_id: int) -> Judgeable:
    found = await columns(
        db,
        {
            "ids": "outputs.id::int",
            "variant": "variant_id::int",
            "prompt": "prompt_id::int",
            "superseded": "(variant_id IN (SELECT id FROM superseded_variants))::int",
        },
        """
        FROM outputs JOIN variants ON variants.id = variant_id
        WHERE arena_id = $1 AND later_turns IS NULL AND prompt_id NOT IN (SELECT id FROM resting_prompts)
        """,
        arena_id,
    )
    return Judgeable(**found)


async def voted_pairs(db: Connection, criterion_id: int) -> Ints:
    """The ids of each two outputs that people have decided between, in no order that favours a variant or a prompt."""
    found = await columns(
        db,
        {"first": "first::int", "second": "second::int"},
        f"""
        FROM (
            SELECT DISTINCT least(a.id, b.id) AS first, greatest(a.id, b.id) AS second FROM included_votes AS votes
            JOIN outputs AS a ON (a.variant_id, a.prompt_id, a.sample) = (variant_a, votes.prompt_id, sample_a)
            JOIN outputs AS b ON (b.variant_id, b.prompt_id, b.sample) = (variant_b, votes.prompt_id, sample_b)
            WHERE criterion_id = $1 AND winner IN ({A_WINS}, {B_WINS})
        ) AS pairs
        ORDER BY md5(first || ' ' || second)
        """,
        criterion_id,
    )
    return np.column_stack([found["first"], found["second"]])


async def asked(db: Connection, judge_id: int, run_id: int) -> set[tuple[int, int]]:
    """A call that failed is made again, though not in the same run."""
    rows = await db.fetch(
        "SELECT output_a, output_b FROM judgments WHERE judge_id = $1 AND coalesce(failed_in, $2) = $2",
        judge_id,
        run_id,
    )
    return {(row[0], row[1]) for row in rows}


async def save(
    db: Connection, judge_id: int, criterion: str, call: tuple[int, int], winner: Winner | None, failed_in: int | None
) -> None:
    await db.execute(
        """
        INSERT INTO judgments (judge_id, criterion, key, winner, failed_in,
                              prompt_id, variant_a, sample_a, output_a, variant_b, sample_b, output_b)
        SELECT $1, $2, md5(a.id || ' ' || b.id)::uuid, $5, $6,
               a.prompt_id, a.variant_id, a.sample, a.id, b.variant_id, b.sample, b.id
        FROM outputs AS a, outputs AS b WHERE a.id = $3 AND b.id = $4 AND EXISTS (SELECT FROM judges WHERE id = $1)
        ON CONFLICT (judge_id, criterion, key) DO UPDATE SET winner = $5, failed_in = $6
        """,
        *(judge_id, criterion, *call, WINNERS.index(winner) if winner else None, failed_in),
    )
