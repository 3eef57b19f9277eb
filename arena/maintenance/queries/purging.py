"""The only queries that delete outputs or votes."""

from typing import NamedTuple

from arena.arenas.queries import files, revisions, snapshots
from arena.arenas.queries.holdings import Detail, Record
from arena.arenas.structs import Target
from arena.db.connection import Connection
from arena.ratings.queries.own_votes import Withheld

# $1 is always the arena, and $2 the target.
_OF_JUDGES = "judge_id IN (SELECT id FROM judges WHERE arena_id = $1)"
_OF_VARIANTS = "variant_id IN (SELECT id FROM variants WHERE arena_id = $1)"
_OF_CRITERIA = "criterion_id IN (SELECT id FROM criteria WHERE arena_id = $1)"
_VOTES = {"arena": "$2::int = $1", "variant": "$2 IN (variant_a, variant_b)", "prompt": "prompt_id = $2"}
_ROLLED_BACK = "(SELECT id FROM imports WHERE arena_id = $1 AND rolled_back_at IS NOT NULL)"
_WITHOUT_DETAIL: dict[Detail, str] = {
    "category": "prompts SET category = NULL",
    "reference": "prompts SET reference = NULL",
    "open": "prompts SET visibility = 'sealed', said_sealed = false",
    "attachment": "prompts SET attachment_id = NULL",
    "series": "variants SET series = NULL",
    "retired": "prompts SET retired = false",
}


class Inventory(NamedTuple):
    """What an arena has. The difference that a purge makes is what it deletes."""

    outputs: int
    votes: int
    cast_votes: int
    corrected_votes: list[int]
    verdicts: int
    prompts: int
    references: int
    categories: int
    scores: int
    reports: int
    variants: list[str]
    judges: list[str]


async def inventory(db: Connection, arena_id: int) -> Inventory:
    [row] = await db.fetch(
        f"""
        SELECT (SELECT count(*) FROM outputs WHERE {_OF_VARIANTS}), votes.*,
               ARRAY(SELECT id FROM undos JOIN votes ON id = vote_id WHERE {_OF_CRITERIA} AND import_id IS NOT NULL),
               (SELECT count(*) FROM judgments WHERE {_OF_JUDGES}) + (SELECT count(*) FROM results WHERE {_OF_JUDGES}),
               prompts.*,
               (SELECT count(DISTINCT (benchmark, variant)) FROM benchmark_scores JOIN imports ON id = import_id
                WHERE arena_id = $1),
               (SELECT count(*) FROM reports WHERE arena_id = $1),
               ARRAY(SELECT name FROM variants WHERE arena_id = $1 ORDER BY id),
               ARRAY(SELECT name FROM judges WHERE arena_id = $1 ORDER BY id)
        FROM (SELECT count(*), count(pair_id) FROM counted_votes WHERE {_OF_CRITERIA} AND NOT automatic) AS votes,
             (SELECT count(*), count(reference), count(category) FROM prompts WHERE arena_id = $1) AS prompts
        """,
        arena_id,
    )
    return Inventory(*row)


async def count_standing(db: Connection, vote_ids: list[int]) -> int:
    """How many of these votes are stored and not undone."""
    count: int = await db.fetchval("SELECT count(*) FROM counted_votes WHERE id = ANY($1)", vote_ids)
    return count


async def revert(db: Connection, withheld: Withheld) -> None:
    """Only for a transaction that will be rolled back."""
    await db.execute("DELETE FROM undos WHERE vote_id = ANY($1)", withheld.undone)
    await db.execute("DELETE FROM votes WHERE id = ANY($1)", withheld.cast)


async def purge(db: Connection, arena_id: int, target: Target, target_id: int) -> None:
    if target == "import":
        await _roll_back(db, arena_id, target_id)
    else:
        if target in _VOTES:
            await db.execute(f"DELETE FROM votes WHERE {_OF_CRITERIA} AND {_VOTES[target]}", arena_id, target_id)
        if target == "arena":  # Before their files.
            await db.execute(f"DELETE FROM outputs WHERE {_OF_VARIANTS}", arena_id)
        await db.execute(f"DELETE FROM {target}s WHERE id = $1", target_id)
    await snapshots.drop_unused_rows(db, arena_id)
    await revisions.restore_last_texts(db, arena_id)
    await files.drop_unused(db, arena_id)


async def outputs_kept_for_votes(db: Connection, arena_id: int, import_id: int) -> int:
    """After a rollback, those of its outputs that stay only because members have voted on them."""
    kept: int = await db.fetchval(
        f"SELECT count(*) FROM outputs WHERE {_OF_VARIANTS} AND import_id = $2 AND {_unheld('output')}",
        *(arena_id, import_id),
    )
    return kept


def _unheld(kind: Record, record: str = "id", part: str = "part") -> str:
    """It came with an import that is rolled back, and no other holds it."""
    return f"""import_id IN {_ROLLED_BACK} AND NOT EXISTS (
        SELECT FROM holdings WHERE (kind, record_id, part) = ('{kind}', {record}, {part})
    )"""


async def _roll_back(db: Connection, arena_id: int, import_id: int) -> None:
    occupied = await _occupied_variants(db, arena_id)
    await _take_back_details(db, import_id)
    for table in ("holdings", "vote_files", "benchmark_scores", "factors"):
        await db.execute(f"DELETE FROM {table} WHERE import_id = $1", import_id)
    await db.execute("UPDATE imports SET rolled_back_at = now() WHERE id = $1", import_id)
    await _delete_unheld_records(db, arena_id)
    emptied = set(occupied) - set(await _occupied_variants(db, arena_id))
    await db.execute(
        "DELETE FROM variants WHERE id = ANY($1) AND id NOT IN (SELECT variant_id FROM recipes)", list(emptied)
    )
    await _tidy_after_import(db, arena_id, import_id)


async def _take_back_details(db: Connection, import_id: int) -> None:
    given = """(
        SELECT record_id FROM holdings AS own WHERE (import_id, kind) = ($1, $2)
        AND NOT EXISTS (SELECT FROM holdings WHERE (kind, record_id) = (own.kind, own.record_id) AND import_id <> $1)
    )"""
    # As after an owner's edit, a language model is asked again.
    asked_here = f"DELETE FROM judgments WHERE output_a IS NOT NULL AND prompt_id IN {given}"
    await db.execute(asked_here, import_id, "reference")
    for detail, change in _WITHOUT_DETAIL.items():
        await db.execute(f"UPDATE {change} WHERE id IN {given}", import_id, detail)


async def _delete_unheld_records(db: Connection, arena_id: int) -> None:
    unvoted_outputs = f"""(
        SELECT id FROM outputs WHERE {_OF_VARIANTS} AND {_unheld("output")} AND id NOT IN (
            SELECT unnest(ARRAY[output_a, output_b]) FROM pairs JOIN counted_votes ON pair_id = pairs.id
            WHERE {_OF_CRITERIA} AND NOT automatic
        )
    )"""
    unvoted_pairs = f"output_a IN {unvoted_outputs} OR output_b IN {unvoted_outputs}"
    await _withdraw(db, arena_id, "votes", f"{_OF_CRITERIA} AND {_unheld('vote')}")
    # A vote counts again once its corrections are gone.
    await db.execute(
        f"""
        DELETE FROM undos USING votes WHERE id = vote_id AND {_OF_CRITERIA} AND import_id IS NOT NULL AND NOT EXISTS (
            SELECT FROM votes AS later WHERE (criterion_id, key) = (votes.criterion_id, votes.key) AND id > votes.id
        )
        """,
        arena_id,
    )
    # Automatic ties, and votes that were undone.
    await _withdraw(db, arena_id, "votes", f"pair_id IN (SELECT id FROM pairs WHERE {unvoted_pairs})")
    await _withdraw(db, arena_id, "pairs", unvoted_pairs)
    await _withdraw(db, arena_id, "outputs", f"id IN {unvoted_outputs}")
    await db.execute(f"DELETE FROM judgments WHERE {_OF_JUDGES} AND {_unheld('verdict')}", arena_id)
    await db.execute(
        f"DELETE FROM results WHERE {_OF_JUDGES} AND {_unheld('result', 'output_id', 'judge_id')}", arena_id
    )


async def _withdraw(db: Connection, arena_id: int, table: str, condition: str) -> None:
    """Deletes the rows from the present. Snapshots keep them."""
    await snapshots.keep(db, table, condition, arena_id)
    await db.execute(f"DELETE FROM {table} WHERE {condition}", arena_id)


async def _occupied_variants(db: Connection, arena_id: int) -> list[int]:
    rows = await db.fetch(
        f"""
        SELECT id FROM variants WHERE arena_id = $1 AND EXISTS (SELECT FROM outputs WHERE variant_id = variants.id)
        UNION SELECT unnest(ARRAY[variant_a, variant_b]) FROM tallies WHERE {_OF_CRITERIA} AND votes > 0
        UNION SELECT unnest(ARRAY[variant_a, variant_b]) FROM judgments WHERE {_OF_JUDGES}
        """,
        arena_id,
    )
    return [row[0] for row in rows]


async def _tidy_after_import(db: Connection, arena_id: int, import_id: int) -> None:
    """Remove what it brought and nothing needs now, and bring back the checkpoints that it retired."""
    await db.execute(
        f"""
        DELETE FROM prompts WHERE arena_id = $1 AND {_unheld("prompt")}
        AND NOT EXISTS (SELECT FROM outputs WHERE prompt_id = prompts.id)
        AND NOT EXISTS (SELECT FROM votes WHERE {_OF_CRITERIA} AND prompt_id = prompts.id)
        AND NOT EXISTS (SELECT FROM judgments WHERE prompt_id = prompts.id)
        """,
        arena_id,
    )
    idle_voters = f"""
        arena_id = $1 AND name IS NOT NULL
        AND NOT EXISTS (SELECT FROM votes WHERE {_OF_CRITERIA} AND voter_id = voters.id)
        AND NOT EXISTS (SELECT FROM exclusions WHERE voter_id = voters.id)
        AND NOT EXISTS (SELECT FROM pairs WHERE voter_id = voters.id)
    """
    await _withdraw(db, arena_id, "voters", idle_voters)
    await db.execute(
        f"""
        WITH blanked AS (
            UPDATE prompts
            SET messages = NULL, fingerprint = NULL, category = NULL, reference = NULL, attachment_id = NULL,
                visibility = 'sealed', said_sealed = false
            WHERE arena_id = $1 AND {_unheld("prompt")} AND num_nonnulls(messages, attachment_id) > 0
            AND NOT EXISTS (SELECT FROM outputs WHERE prompt_id = prompts.id)
        ), restored AS (
            UPDATE variants SET status = 'active'
            WHERE status = 'retired' AND id IN (SELECT unnest(retired) FROM imports WHERE id = $2)
        ), dropped AS (
            DELETE FROM criteria WHERE arena_id = $1 AND import_id IS NOT NULL
            AND NOT EXISTS (SELECT FROM votes WHERE criterion_id = criteria.id)
            AND NOT EXISTS (SELECT FROM judges WHERE (arena_id, rule ->> 'criterion') = ($1, criteria.name))
            AND NOT EXISTS (SELECT FROM judgments JOIN judges ON judges.id = judge_id
                            WHERE (arena_id, criterion) = ($1, criteria.name))
        )
        DELETE FROM judges WHERE arena_id = $1 AND rule ->> 'kind' IN ('verdicts', 'results')
        AND NOT EXISTS (SELECT FROM judgments WHERE judge_id = judges.id)
        AND NOT EXISTS (SELECT FROM results WHERE judge_id = judges.id)
        """,
        arena_id,
        import_id,
    )
