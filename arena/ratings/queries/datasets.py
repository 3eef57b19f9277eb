"""An arena's votes and outputs as arrays. Call within one `Database.snapshot`."""

import asyncio
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from arena.arenas.dataset import NONE, Dataset, Filters, Outputs, Votes
from arena.arenas.queries import factors, outputs, snapshots
from arena.base.arrays import Ints
from arena.db.arrays import columns
from arena.db.connection import Connection
from arena.media.text.medium import TEXT
from arena.ratings.held_out import held_out
from arena.ratings.queries.own_votes import Withheld, shown_votes
from arena.ratings.structs import Standings

VOTE_COLUMNS = {
    "a": "variant_a::int",
    "b": "variant_b::int",
    "winner": "winner::int",
    "prompt": f"coalesce(prompt_id, {NONE})::int",
    "sample_a": "sample_a::int",
    "sample_b": "sample_b::int",
    "voter": f"coalesce(voter_id, {NONE})::int",
    "automatic": "automatic::bool",
    "derived": "derived::bool",
    "time": "date_part('epoch', at)::float8",
}


async def read(db: Connection, arena_id: int, criterion: str, filters: Filters, withheld: Withheld) -> Dataset:
    votes = await columns(
        db,
        VOTE_COLUMNS | {"id": "id::float8"},
        f"""
        FROM {shown_votes(7)}
        WHERE criterion_id = (SELECT id FROM criteria WHERE arena_id = $1 AND name = $2)
        AND ($3::text IS NULL OR prompt_id IN (SELECT id FROM prompts WHERE arena_id = $1 AND category = $3))
        AND ($4::text IS NULL OR voter_id IN (SELECT id FROM voter_names WHERE arena_id = $1 AND name = $4))
        AND ($5::date IS NULL OR at >= $5::date::timestamp AT TIME ZONE 'UTC')
        AND ($6::date IS NULL OR at < ($6::date + 1)::timestamp AT TIME ZONE 'UTC')
        """,
        *(arena_id, criterion, filters.category, filters.voter, filters.since, filters.until, *withheld),
    )
    order = await asyncio.to_thread(np.argsort, votes.pop("id"), kind="stable")
    dataset = Dataset(
        criterion=criterion,
        variants=await db.fetchval("SELECT ARRAY(SELECT name FROM variants WHERE arena_id = $1 ORDER BY id)", arena_id),
        votes=await asyncio.to_thread((await votes_from(db, arena_id, votes)).where, order),
        outputs=await _outputs(db, arena_id),
        factors=await factors.of_arena(db, arena_id),
        voter_cap=None if filters.voter else await db.fetchval("SELECT voter_cap FROM arenas WHERE id = $1", arena_id),
        open_prompts=await _prompt_ids(db, "prompts WHERE visibility = 'open' AND arena_id = $1", arena_id),
        leaked_prompts=await _prompt_ids(db, "leaked_prompts WHERE arena_id = $1", arena_id),
        taken=await snapshots.find(db, arena_id, filters.snapshot) if filters.snapshot else None,
    )
    return dataset if filters.all_prompts else await asyncio.to_thread(held_out, dataset)


async def votes_from(db: Connection, arena_id: int, found: dict[str, Any]) -> Votes:
    """From `VOTE_COLUMNS`, with the variants' ids turned into their positions."""
    ids = await _variant_ids(db, arena_id)
    return await asyncio.to_thread(lambda: Votes(**found | {side: np.searchsorted(ids, found[side]) for side in "ab"}))


async def _outputs(db: Connection, arena_id: int) -> Outputs:
    medium = await outputs.medium_of(db, arena_id) or TEXT
    found = await columns(
        db,
        {"variant": "variant_id::int", "prompt": "prompt_id::int", "sample": "sample::int"}
        | {term: f"style[{place}]::real" for place, term in enumerate(medium.style_names, start=1)},
        "FROM outputs WHERE variant_id IN (SELECT id FROM variants WHERE arena_id = $1) ORDER BY id",
        arena_id,
    )
    return Outputs(
        variant=np.searchsorted(await _variant_ids(db, arena_id), found["variant"]),
        prompt=found["prompt"],
        sample=found["sample"],
        style=np.column_stack([found[term] for term in medium.style_names]),
        medium=medium,
    )


async def _variant_ids(db: Connection, arena_id: int) -> Ints:
    ids = await db.fetchval("SELECT ARRAY(SELECT id FROM variants WHERE arena_id = $1 ORDER BY id)", arena_id)
    return np.array(ids, np.int64)


async def _prompt_ids(db: Connection, source: str, arena_id: int) -> frozenset[int]:
    return frozenset(await db.fetchval(f"SELECT ARRAY(SELECT id FROM {source})", arena_id))


async def last_reported(db: Connection, arena_id: int) -> Standings | None:
    """The standings in the latest report."""
    row = await db.fetchrow(
        "SELECT body -> 'standings', until FROM reports WHERE arena_id = $1 ORDER BY until DESC, id DESC LIMIT 1",
        arena_id,
    )
    return replace(msgspec.json.decode(row[0], type=Standings), stale_since=row[1]) if row else None
