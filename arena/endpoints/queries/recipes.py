"""How variants are generated, and which of their outputs are missing."""

import msgspec

from arena.db.connection import Connection
from arena.endpoints.structs import Recipe

_ASKABLE = "num_nonnulls(messages, attachment_id) > 0"  # Of a prompt that only votes mention, just the id is known.


async def find(db: Connection, variant_id: int) -> Recipe | None:
    row = await db.fetchrow(
        """
        SELECT variants.name AS variant, endpoints.name AS endpoint, model, system_prompt, sampling, live
        FROM recipes JOIN variants ON variants.id = variant_id LEFT JOIN endpoints ON endpoints.id = endpoint_id
        WHERE variant_id = $1
        """,
        variant_id,
    )
    return msgspec.convert(dict(row) | {"sampling": msgspec.json.decode(row["sampling"])}, Recipe) if row else None


async def save(db: Connection, variant_id: int, recipe: Recipe) -> None:
    await db.execute(
        """
        INSERT INTO recipes VALUES ($1, (SELECT id FROM endpoints WHERE name = $2), $3, $4, $5, $6)
        ON CONFLICT (variant_id) DO UPDATE SET endpoint_id = excluded.endpoint_id, live = $6
        """,
        *(variant_id, recipe.endpoint, recipe.model, recipe.system_prompt),
        *(msgspec.json.encode(recipe.sampling).decode(), recipe.live),
    )


async def in_battles(db: Connection, arena_id: int) -> list[int]:
    rows = await db.fetch(
        """
        SELECT id FROM variants JOIN recipes ON variant_id = id
        WHERE arena_id = $1 AND status = 'active' AND live AND endpoint_id IS NOT NULL
        """,
        arena_id,
    )
    return [row[0] for row in rows]


async def missing(db: Connection, variant_id: int, samples: int, run_id: int = 0) -> list[tuple[int, int]]:
    """The prompts and samples that the variant lacks, unless they have failed in this run."""
    rows = await db.fetch(
        f"""
        SELECT prompts.id, wanted FROM prompts, generate_series(0, $2 - 1) AS wanted
        WHERE arena_id = (SELECT arena_id FROM variants WHERE id = $1) AND {_ASKABLE}
        AND prompts.id NOT IN (SELECT id FROM resting_prompts)
        AND NOT EXISTS (SELECT FROM outputs WHERE (variant_id, prompt_id, sample) = ($1, prompts.id, wanted))
        AND NOT EXISTS (SELECT FROM failures WHERE (run_id, prompt_id, sample) = ($3, prompts.id, wanted))
        ORDER BY wanted, prompts.id
        """,
        *(variant_id, samples, run_id),
    )
    return [(row[0], row[1]) for row in rows]


async def has_prompts(db: Connection, arena_id: int) -> bool:
    return bool(await db.fetchval(f"SELECT true FROM prompts WHERE arena_id = $1 AND {_ASKABLE}", arena_id))
