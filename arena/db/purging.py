"""The only queries that delete outputs or votes."""

from arena.db import images
from arena.db.connection import Connection
from arena.model.arenas import Target

# Conditions on the outputs and on the votes that go with each target. $1 is the arena, $2 the target.
_OUTPUTS = {
    "arena": "$2::int = $1",
    "import": "import_id = $2",
    "variant": "variant_id = $2",
    "prompt": "prompt_id = $2",
    "judge": "$2::int IS NULL",
}
_VOTES = {
    "arena": "$2::int = $1",
    "import": """(import_id = $2 OR pair_id IN (
        SELECT pairs.id FROM pairs JOIN outputs ON outputs.id IN (output_a, output_b) WHERE import_id = $2
    ))""",
    "variant": "$2 IN (variant_a, variant_b)",
    "prompt": "prompt_id = $2",
    "judge": "$2::int IS NULL",
}
# Rulings on any other target go with it by themselves.
_RULINGS = {"import": "import_id = $2", "judge": "judge_id = $2"}
_OF_JUDGES = "judge_id IN (SELECT id FROM judges WHERE arena_id = $1)"
_OF_VARIANTS = "variant_id IN (SELECT id FROM variants WHERE arena_id = $1)"
_OF_CRITERIA = "criterion_id IN (SELECT id FROM criteria WHERE arena_id = $1)"


async def count(db: Connection, arena_id: int, target: Target, target_id: int) -> tuple[int, int, int, int]:
    """The outputs, the votes, the votes among them that were cast here, and a judge's rulings."""
    rulings = f"WHERE {_OF_JUDGES} AND {_RULINGS.get(target, 'false')}"
    [row] = await db.fetch(
        f"""
        SELECT (SELECT count(*) FROM outputs WHERE {_OF_VARIANTS} AND {_OUTPUTS[target]}),
               count(*), count(pair_id),
               (SELECT count(*) FROM verdicts {rulings}) + (SELECT count(*) FROM results {rulings})
        FROM counted_votes WHERE {_OF_CRITERIA} AND NOT automatic AND {_VOTES[target]}
        """,
        arena_id,
        target_id,
    )
    return row[0], row[1], row[2], row[3]


async def purge(db: Connection, arena_id: int, target: Target, target_id: int) -> None:
    occupied = await _occupied_variants(db, arena_id)
    await db.execute(f"DELETE FROM votes WHERE {_OF_CRITERIA} AND {_VOTES[target]}", arena_id, target_id)
    await db.execute(f"DELETE FROM outputs WHERE {_OF_VARIANTS} AND {_OUTPUTS[target]}", arena_id, target_id)
    if target == "import":
        await db.execute("DELETE FROM benchmark_scores WHERE import_id = $1", target_id)
        for table in ("verdicts", "results"):
            await db.execute(f"DELETE FROM {table} WHERE {_OF_JUDGES} AND import_id = $2", arena_id, target_id)
        emptied = set(occupied) - set(await _occupied_variants(db, arena_id))
        await db.execute(
            "DELETE FROM variants WHERE id = ANY($1) AND id NOT IN (SELECT variant_id FROM recipes)", list(emptied)
        )
        await _tidy_after_import(db, arena_id, target_id)
    else:
        await db.execute(f"DELETE FROM {target}s WHERE id = $1", target_id)
    await images.drop_unused(db, arena_id)


async def _occupied_variants(db: Connection, arena_id: int) -> list[int]:
    rows = await db.fetch(
        f"""
        SELECT id FROM variants WHERE arena_id = $1 AND EXISTS (SELECT FROM outputs WHERE variant_id = variants.id)
        UNION SELECT unnest(ARRAY[variant_a, variant_b]) FROM tallies WHERE {_OF_CRITERIA} AND votes > 0
        UNION SELECT unnest(ARRAY[variant_a, variant_b]) FROM verdicts WHERE {_OF_JUDGES}
        """,
        arena_id,
    )
    return [row[0] for row in rows]


async def _tidy_after_import(db: Connection, arena_id: int, import_id: int) -> None:
    """Remove what it brought and nothing needs now, and bring back the checkpoints that it retired."""
    await db.execute(
        f"""
        DELETE FROM prompts WHERE arena_id = $1
        AND (import_id = $2 OR import_id IN (SELECT id FROM imports WHERE rolled_back_at IS NOT NULL))
        AND NOT EXISTS (SELECT FROM outputs WHERE prompt_id = prompts.id)
        AND NOT EXISTS (SELECT FROM votes WHERE {_OF_CRITERIA} AND prompt_id = prompts.id)
        AND NOT EXISTS (SELECT FROM verdicts WHERE prompt_id = prompts.id)
        """,
        arena_id,
        import_id,
    )
    await db.execute(
        f"""
        DELETE FROM voters WHERE arena_id = $1 AND name IS NOT NULL
        AND NOT EXISTS (SELECT FROM votes WHERE {_OF_CRITERIA} AND voter_id = voters.id)
        AND NOT EXISTS (SELECT FROM exclusions WHERE voter_id = voters.id)
        AND NOT EXISTS (SELECT FROM pairs WHERE voter_id = voters.id)
        """,
        arena_id,
    )
    await db.execute(
        """
        WITH blanked AS (
            UPDATE prompts
            SET messages = NULL, fingerprint = NULL, category = NULL, reference = NULL, image_id = NULL,
                visibility = 'sealed', said_sealed = false
            WHERE arena_id = $1 AND import_id = $2
            AND NOT EXISTS (SELECT FROM outputs WHERE prompt_id = prompts.id)
        ), restored AS (
            UPDATE variants SET status = 'active'
            WHERE status = 'retired' AND id IN (SELECT unnest(retired) FROM imports WHERE id = $2)
        ), dropped AS (
            DELETE FROM criteria WHERE arena_id = $1 AND import_id IS NOT NULL
            AND NOT EXISTS (SELECT FROM votes WHERE criterion_id = criteria.id)
            AND NOT EXISTS (SELECT FROM judges WHERE (arena_id, rule ->> 'criterion') = ($1, criteria.name))
            AND NOT EXISTS (SELECT FROM verdicts JOIN judges ON id = judge_id
                            WHERE (arena_id, criterion) = ($1, criteria.name))
        ), silent AS (
            DELETE FROM judges WHERE arena_id = $1 AND rule ->> 'kind' IN ('verdicts', 'results')
            AND NOT EXISTS (SELECT FROM verdicts WHERE judge_id = judges.id)
            AND NOT EXISTS (SELECT FROM results WHERE judge_id = judges.id)
        )
        UPDATE imports SET rolled_back_at = now() WHERE id = $2
        """,
        arena_id,
        import_id,
    )
