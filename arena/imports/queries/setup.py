"""All that a whole export holds besides texts and votes: out of one arena, and into another."""

import msgspec

from arena.arenas.queries import arenas, factors
from arena.arenas.queries.voters import EXPORTED_NAMES
from arena.db.connection import Connection
from arena.imports import whole


async def read(db: Connection, arena_id: int) -> whole.Setup:
    [settings] = await db.fetch(
        """
        SELECT guidelines, reveal, live_standings, simulated, variants.name AS baseline, voter_cap, reasons,
               show_reference
        FROM arenas LEFT JOIN variants ON variants.id = baseline_id WHERE arenas.id = $1
        """,
        arena_id,
    )
    criteria = await db.fetch(
        "SELECT name, question, asked, rule_margin FROM criteria WHERE arena_id = $1 ORDER BY position, id", arena_id
    )
    variants = await db.fetch(
        """
        SELECT name, status, created_at, series, author, aliases, former_names, accepted_breakages
        FROM variants WHERE arena_id = $1 ORDER BY id
        """,
        arena_id,
    )
    voters = await db.fetch(
        f"""
        SELECT name FROM {EXPORTED_NAMES} AS names
        WHERE id IN (SELECT voter_id FROM counted_votes JOIN criteria ON criteria.id = criterion_id WHERE arena_id = $1)
        OR id IN (SELECT voter_id FROM exclusions WHERE lifted_at IS NULL) ORDER BY id
        """,
        arena_id,
    )
    prompts = await db.fetch(
        """
        SELECT key AS prompt_id, visibility, category, reference, retired, revision_of, revised_at,
               CASE WHEN certain THEN 'certain' WHEN NOT certain THEN 'paraphrase' END AS leak
        FROM prompts LEFT JOIN leaks ON prompt_id = id WHERE arena_id = $1 ORDER BY id
        """,
        arena_id,
    )
    exclusions = await db.fetch(
        f"""
        SELECT reason, actor, at, name AS voter, key AS prompt_id FROM exclusions
        LEFT JOIN {EXPORTED_NAMES} AS names ON names.id = voter_id LEFT JOIN prompts ON prompts.id = prompt_id
        WHERE exclusions.arena_id = $1 AND lifted_at IS NULL ORDER BY exclusions.id
        """,
        arena_id,
    )
    levels = await factors.of_arena(db, arena_id)
    return whole.Setup(
        whole.ArenaLine(whole.VERSION, **settings, canary=await arenas.canary(db, arena_id)),
        [whole.CriterionLine(**row) for row in criteria],
        [whole.VariantLine(**row, factors=levels.get(row["name"], {})) for row in variants],
        [whole.VoterLine(**row) for row in voters],
        [whole.PromptLine(**row) for row in prompts],
        [whole.ExclusionLine(**row) for row in exclusions],
    )


async def is_empty(db: Connection, arena_id: int) -> bool:
    empty: bool = await db.fetchval(
        """
        SELECT NOT EXISTS (SELECT FROM prompts WHERE arena_id = $1) AND NOT EXISTS (
            SELECT FROM votes WHERE criterion_id IN (SELECT id FROM criteria WHERE arena_id = $1)
        )
        """,
        arena_id,
    )
    return empty


async def add_names(db: Connection, arena_id: int, import_id: int, setup: whole.Setup) -> None:
    """Before the records, so that everything keeps its order. A rollback may have left some of the names."""
    await db.execute("DELETE FROM criteria WHERE arena_id = $1", arena_id)
    await db.executemany(
        """
        INSERT INTO criteria (arena_id, position, name, question, asked, rule_margin)
        VALUES ($1, $2, $3, $4, $5, $6)
        """,
        [(arena_id, place, *msgspec.structs.astuple(each)) for place, each in enumerate(setup.criteria)],
    )
    for variant in setup.variants:
        variant_id = await db.fetchval(
            """
            INSERT INTO variants
                (arena_id, name, status, created_at, series, author, aliases, former_names, accepted_breakages)
            VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT (arena_id, name) DO UPDATE
            SET (status, created_at, series, author, aliases, former_names, accepted_breakages)
                = ($3, $4, $5, $6, $7, $8, $9)
            RETURNING id
            """,
            *(arena_id, variant.name, variant.status, variant.created_at, variant.series, variant.author),
            *(variant.aliases, variant.former_names, variant.accepted_breakages),
        )
        await factors.replace(db, variant_id, variant.factors)
    await db.execute(
        "INSERT INTO voters (arena_id, name) SELECT $1, unnest($2::text[]) ON CONFLICT DO NOTHING",
        *(arena_id, [each.name for each in setup.voters]),
    )
    await db.execute(
        "INSERT INTO prompts (arena_id, import_id, key) SELECT $1, $2, unnest($3::text[])",
        *(arena_id, import_id, [each.prompt_id for each in setup.prompts]),
    )


async def add_settings(db: Connection, arena_id: int, setup: whole.Setup) -> None:
    """After the records, so that no default of an import stays."""
    arena = setup.arena
    await db.execute(
        """
        UPDATE arenas SET guidelines = $2, reveal = $3, live_standings = $4, simulated = $5, voter_cap = $6,
            reasons = $9, show_reference = $10,
            canary = right($7, 36)::uuid, baseline_id = (SELECT id FROM variants WHERE arena_id = $1 AND name = $8)
        WHERE id = $1
        """,
        *(arena_id, arena.guidelines, arena.reveal, arena.live_standings, arena.simulated, arena.voter_cap),
        *(arena.canary, arena.baseline, arena.reasons, arena.show_reference),
    )
    await db.executemany(
        """
        WITH changed AS (
            UPDATE prompts SET visibility = $3, category = $4, reference = $5, retired = $6,
                revision_of = $8, revised_at = $9
            WHERE arena_id = $1 AND key = $2 RETURNING id
        )
        INSERT INTO leaks SELECT id, $7::text = 'certain' FROM changed WHERE $7 IS NOT NULL ON CONFLICT DO NOTHING
        """,
        [(arena_id, *msgspec.structs.astuple(each)) for each in setup.prompts],
    )
    await db.executemany(
        """
        INSERT INTO exclusions (arena_id, reason, actor, at, voter_id, prompt_id)
        VALUES ($1, $2, $3, $4, (SELECT id FROM voters WHERE arena_id = $1 AND name = $5),
                (SELECT id FROM prompts WHERE arena_id = $1 AND key = $6 AND $5 IS NULL))
        ON CONFLICT DO NOTHING
        """,
        [(arena_id, *msgspec.structs.astuple(each)) for each in setup.exclusions],
    )
