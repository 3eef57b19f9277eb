"""Which text of a revised prompt a staged vote judged, where its row gives only the id.

Such a row has `any_text`, and the id of the present text.
"""

from typing import NamedTuple

from arena.db.connection import Connection
from arena.imports.structs import Judged


class Unsettled(NamedTuple):
    """Lines of the file."""

    on_two_texts: list[int]  # One side has answered only one text, and the other only another.
    on_either: list[int]


async def settle(
    db: Connection, arena_id: int, judge_id: int | None, judged: Judged | None, *, are_new: bool
) -> Unsettled:
    await db.execute("CREATE TEMPORARY TABLE texts (present_id int, id int, revised_at timestamptz) ON COMMIT DROP")
    await db.execute(
        """
        INSERT INTO texts SELECT present.id, text.id, text.revised_at FROM prompts AS present
        JOIN prompts AS text ON (text.arena_id, coalesce(text.revision_of, text.key)) = ($1, present.key)
        WHERE present.arena_id = $1 AND present.id IN (SELECT prompt_id FROM staged WHERE any_text)
        """,
        arena_id,
    )
    await db.execute("ANALYZE texts, staged")
    await _by_vote_id(db, judge_id)
    if not (judge_id or are_new):
        await _by_earlier_file(db, arena_id)
    unsettled = await _by_outputs(db, judged)
    await db.execute("DROP TABLE texts")
    return unsettled


async def _by_vote_id(db: Connection, judge_id: int | None) -> None:
    stored = "judgments WHERE judge_id = $1" if judge_id else "votes WHERE $1::int IS NULL"
    await db.execute(
        f"""
        UPDATE staged SET prompt_id = texts.id, any_text = false
        FROM texts JOIN (SELECT key, prompt_id FROM {stored}) AS stored ON stored.prompt_id = texts.id
        WHERE any_text AND present_id = staged.prompt_id AND stored.key = staged.key
        """,
        judge_id,
    )


async def _by_earlier_file(db: Connection, arena_id: int) -> None:
    """If the rows begin with all those of an earlier file, they judged what those did."""
    await db.execute(
        """
        WITH files AS (
            SELECT import_id, number, vote_files.votes FROM vote_files JOIN imports ON id = import_id
            WHERE arena_id = $1
        ), held AS (
            SELECT import_id, number, place, id FROM files JOIN votes USING (import_id) WHERE file_number = number
            UNION ALL
            SELECT import_id, number, place, record_id FROM files JOIN holdings USING (import_id)
            WHERE kind = 'vote' AND part = number
        ), equal AS (
            SELECT held.import_id, number, held.place, old.prompt_id
            FROM held JOIN votes AS old USING (id) JOIN staged AS new ON new.place = held.place
            WHERE (old.criterion_id, old.variant_a, old.variant_b, old.sample_a, old.sample_b, old.winner)
                = (new.criterion_id, new.variant_a, new.variant_b, new.sample_a, new.sample_b, new.winner)
            AND old.voter_id IS NOT DISTINCT FROM new.voter_id
            AND coalesce(new.at = old.at, true) AND coalesce(new.key = old.key, true)
            AND (old.prompt_id IS NOT DISTINCT FROM new.prompt_id
                 OR (new.prompt_id, old.prompt_id) IN (SELECT present_id, id FROM texts))
        ), longest AS (
            SELECT import_id, number FROM equal JOIN files USING (import_id, number) GROUP BY 1, 2, files.votes
            HAVING count(*) = files.votes ORDER BY files.votes DESC, 1 DESC LIMIT 1
        )
        UPDATE staged SET prompt_id = equal.prompt_id, any_text = false
        FROM equal JOIN longest USING (import_id, number) WHERE any_text AND equal.place = staged.place
        """,
        arena_id,
    )


async def _by_outputs(db: Connection, judged: Judged | None) -> Unsettled:
    """A side that has answered some of the texts was judged on one of those."""
    fits = " AND ".join(
        f"""(
            SELECT coalesce(bool_or(answered.id = texts.id), true) FROM texts AS answered JOIN outputs
            ON (outputs.variant_id, outputs.prompt_id, sample) = (variant_{side}, answered.id, sample_{side})
            WHERE answered.present_id = texts.present_id
        )"""
        for side in "ab"
    )
    rows = await db.fetch(
        f"""
        WITH possible AS (
            SELECT place, line, ARRAY(
                SELECT id FROM texts WHERE present_id = staged.prompt_id AND {fits} ORDER BY revised_at DESC NULLS FIRST
            ) AS ids
            FROM staged WHERE any_text
        ), chosen AS (
            SELECT *, ids[CASE WHEN cardinality(ids) = 1 THEN 1 ELSE $1::int END] AS id FROM possible
        ), settled AS (
            UPDATE staged SET prompt_id = id FROM chosen WHERE chosen.place = staged.place AND id IS NOT NULL
        )
        SELECT line, cardinality(ids) AS texts FROM chosen WHERE id IS NULL ORDER BY 1 LIMIT 1000
        """,
        {"latest": 1, "previous": 2, None: None}[judged],
    )
    return Unsettled([row["line"] for row in rows if not row["texts"]], [row["line"] for row in rows if row["texts"]])
