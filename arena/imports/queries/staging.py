"""An import's votes wait in a temporary table, until it is known which of them are new.

Call these with the lock on the arena's contents, so that nobody else adds the same votes.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from arena.arenas.dataset import NONE, Votes
from arena.base.arrays import Bools, Ints
from arena.db.arrays import columns
from arena.db.connection import Connection
from arena.judges.structs import ABSTAINED
from arena.ratings.queries.datasets import VOTE_COLUMNS
from arena.records import TIE

_COLUMNS = {
    "place": "int",
    "line": "bigint",
    **dict.fromkeys(("criterion_id", "prompt_id", "variant_a", "variant_b", "sample_a", "sample_b", "voter_id"), "int"),
    "winner": "smallint",
    **dict.fromkeys(("automatic", "derived"), "boolean"),
    "any_text": "boolean",  # Its prompt was revised, and the row does not say which text it judged.
    **dict.fromkeys(("key", "key_as_written"), "uuid"),
    "at": "timestamptz",
    "comment": "text",
}
_SIDES = "prompt_id, variant_a, variant_b, sample_a, sample_b"
_CONTENT = f"criterion_id, {_SIDES}, voter_id, winner, automatic, derived, comment"
_UNMATCHED = "staged WHERE NOT EXISTS (SELECT FROM repeated WHERE place = staged.place)"
_ROW_COLUMNS = VOTE_COLUMNS | {
    "time": "coalesce(date_part('epoch', at), 'NaN')::float8",
    "criterion": "criterion_id::int",
}
_JUDGMENTS = f"""(
    SELECT judgments.id, key, criteria.id AS criterion_id, {_SIDES}, coalesce(winner, {ABSTAINED}) AS winner,
           NULL::int AS voter_id, false AS automatic, false AS derived, NULL::timestamptz AS at
    FROM judgments JOIN judges ON judges.id = judge_id
    JOIN criteria ON (criteria.arena_id, criteria.name) = (judges.arena_id, criterion) WHERE judge_id = $1
)"""


class Rows(NamedTuple):
    ids: Ints  # Of staged rows, their places.
    criterion: Ints
    votes: Votes  # Variants are given by their ids.


class EarlierFile(NamedTuple):
    import_id: int
    labels: list[str]
    size: int
    rows: Rows


async def start(db: Connection) -> None:
    """`repeated` is for the staged rows that are stored already, or that correct a stored one."""
    definitions = ", ".join(f"{name} {kind}" for name, kind in _COLUMNS.items())
    await db.execute(
        f"""
        SET LOCAL work_mem = '64MB';
        CREATE TEMPORARY TABLE staged ({definitions}) ON COMMIT DROP;
        CREATE TEMPORARY TABLE repeated (place int, id bigint) ON COMMIT DROP
        """
    )


async def clear(db: Connection) -> None:
    await db.execute("DROP TABLE staged, repeated")


async def add(db: Connection, values: Mapping[str, Iterable[Any]]) -> None:
    await db.copy_records_to_table("staged", records=zip(*values.values(), strict=True), columns=list(values))


async def match_ids(db: Connection, judge_id: int | None, *, may_correct: bool) -> list[int]:
    """Finds the rows whose `vote_id` is known, and returns the lines where it stands for another vote.

    An imported vote's winner may be corrected by a row with its voter's name, or by any row if `may_correct`.
    """
    stored = _JUDGMENTS if judge_id else "(SELECT * FROM votes WHERE $1::int IS NULL)"
    await db.execute(
        f"""
        UPDATE staged SET key = key_as_written
        WHERE (criterion_id, key_as_written) IN (SELECT criterion_id, key FROM {stored} AS stored)
        """,
        judge_id,
    )
    twice = await db.fetch(
        f"""
        WITH later AS (
            SELECT place, line, content IS DISTINCT FROM first_value(content) OVER same_id AS differs,
                   row_number() OVER same_id AS number
            FROM (SELECT *, ROW({_SIDES}, voter_id, winner) AS content FROM staged WHERE key IS NOT NULL) AS named
            WINDOW same_id AS (PARTITION BY criterion_id, key ORDER BY place)
        ), dropped AS (
            DELETE FROM staged WHERE place IN (SELECT place FROM later WHERE number > 1)
        )
        SELECT line FROM later WHERE differs ORDER BY 1 LIMIT 1000
        """
    )
    # A member who voted here is exported under a name, which makes another voter.
    is_imported = "false" if judge_id else "stored.import_id IS NOT NULL"
    reused = await db.fetch(
        f"""
        WITH known AS (
            SELECT DISTINCT ON (staged.place) staged.place, line, stored.id,
                   {_row("staged")} IS DISTINCT FROM {_row("stored")}
                   OR ({is_imported} AND staged.voter_id <> stored.voter_id)
                   OR (staged.winner <> stored.winner
                       AND ({is_imported} AND ($2 OR staged.voter_id = stored.voter_id)) IS NOT TRUE) AS differs
            FROM staged JOIN {stored} AS stored USING (criterion_id, key)
            ORDER BY staged.place, staged.winner <> stored.winner, stored.id DESC
        ), noted AS (
            INSERT INTO repeated SELECT place, id FROM known
        )
        SELECT line FROM known WHERE differs ORDER BY 1 LIMIT 1000
        """,
        *(judge_id, may_correct),
    )
    return sorted(row[0] for row in (*twice, *reused))


async def unmatched(db: Connection) -> tuple[Rows, Bools]:
    """The rows that are not known by a `vote_id`, and which of them have one."""
    wanted = _ROW_COLUMNS | {"ids": "place::int", "has_id": "(key IS NOT NULL)::bool"}
    found = await columns(db, wanted, f"FROM {_UNMATCHED} ORDER BY place")
    has_id: Bools = found.pop("has_id")
    return _rows(found), has_id


async def earlier_files(db: Connection, arena_id: int) -> list[EarlierFile]:
    """Each with its votes on the outputs that the staged rows compare, in its own order."""
    files = await db.fetch(
        "SELECT import_id, number, labels, vote_files.votes FROM vote_files JOIN imports ON id = import_id"
        " WHERE arena_id = $1 ORDER BY 1 DESC, 2",
        arena_id,
    )
    if not files:
        return []
    comparison = "criterion_id, coalesce(prompt_id, 0), least(variant_a, variant_b)"
    await db.execute("ANALYZE staged")
    found = await columns(
        db,
        _ROW_COLUMNS | {"ids": "id::bigint", "import": "holder::int", "file": "number::int"},
        f"""
        FROM (
            WITH alike AS (
                SELECT votes.id, import_id, file_number, place, {_CONTENT}, nullif(at, created_at) AS at
                FROM votes JOIN imports ON imports.id = import_id
                WHERE arena_id = $1 AND ({comparison}) IN (SELECT {comparison} FROM {_UNMATCHED})
            )
            SELECT import_id AS holder, file_number AS number, place AS position, * FROM alike
            UNION ALL
            SELECT holdings.import_id, part, holdings.place, alike.*
            FROM alike JOIN holdings ON kind = 'vote' AND record_id = id
        ) AS held
        ORDER BY holder, number, position, id
        """,
        arena_id,
    )
    keys = found.pop("import") << 32 | found.pop("file")
    earlier = []
    for import_id, number, labels, size in files:
        start, end = np.searchsorted(keys, (import_id << 32 | number) + np.arange(2))
        if end > start:
            rows = _rows({name: column[start:end] for name, column in found.items()})
            earlier.append(EarlierFile(import_id, labels, size, rows))
    return earlier


async def judgments_of(db: Connection, judge_id: int) -> Rows:
    source = f"FROM {_JUDGMENTS} AS stored WHERE id NOT IN (SELECT id FROM repeated) ORDER BY id"
    return _rows(await columns(db, _ROW_COLUMNS | {"ids": "id::bigint"}, source, judge_id))


async def note_repeats(db: Connection, places: Ints, ids: Ints) -> None:
    """Where an id is `NONE`, the row is new."""
    await db.copy_records_to_table("repeated", records=np.column_stack([places, ids])[ids != NONE].tolist())


async def lines(db: Connection, places: Ints) -> list[int]:
    return [row[0] for row in await db.fetch("SELECT line FROM staged WHERE place = ANY($1)", places[:1000].tolist())]


class Stored(NamedTuple):
    new: int
    corrected: int
    outdated: int  # Rows that a later import has corrected. They change nothing.


async def store_votes(db: Connection, import_id: int, number: int, labels: Sequence[str]) -> Stored:
    """A row that differs from every version of its vote adds one, and undoes the last."""
    await db.execute("ANALYZE repeated")
    [(corrected, outdated)] = await db.fetch(
        f"""
        WITH rows AS (
            SELECT staged.*, old.key AS old_key, old.at AS old_at, old.comment AS old_comment, same.id AS same_id
            FROM repeated JOIN staged USING (place) JOIN votes AS old USING (id), LATERAL (
                SELECT CASE WHEN old.import_id IS NULL OR {_says_the_same("old")} THEN old.id ELSE (
                    SELECT max(id) FROM votes
                    WHERE (criterion_id, key) = (old.criterion_id, old.key) AND {_says_the_same("votes")}
                ) END AS id OFFSET 0
            ) AS same
        ), held AS (
            INSERT INTO holdings SELECT $1, 'vote', same_id, $2, place FROM rows WHERE same_id IS NOT NULL
            ON CONFLICT DO NOTHING
        ), undone AS (
            INSERT INTO undos SELECT id FROM votes
            WHERE (criterion_id, key) IN (SELECT criterion_id, old_key FROM rows WHERE same_id IS NULL)
            ON CONFLICT DO NOTHING
        ), corrections AS (
            INSERT INTO votes (import_id, file_number, place, key, at, {_CONTENT})
            SELECT $1, $2, place, old_key, old_at, criterion_id, {_SIDES}, voter_id, winner, automatic, derived,
                   coalesce(comment, old_comment)
            FROM rows WHERE same_id IS NULL ORDER BY place RETURNING id
        )
        SELECT (SELECT count(*) FROM corrections),
               (SELECT count(*) FROM rows JOIN undos ON vote_id = same_id JOIN votes ON id = vote_id
                WHERE import_id IS NOT NULL)
        """,
        *(import_id, number),
    )
    status = await db.execute(
        f"""
        INSERT INTO votes (import_id, file_number, place, key, at, {_CONTENT})
        SELECT $1, $2, place, coalesce(key, gen_random_uuid()), coalesce(at, now()), {_CONTENT}
        FROM staged WHERE NOT EXISTS (SELECT FROM repeated WHERE place = staged.place)
        """,
        *(import_id, number),
    )
    await db.execute("INSERT INTO vote_files SELECT $1, $2, $3, count(*) FROM staged", import_id, number, labels)
    return Stored(int(status.split()[-1]), corrected, outdated)


async def store_judgments(db: Connection, import_id: int, judge_id: int) -> int:
    status = await db.execute(
        f"""
        WITH held AS (INSERT INTO holdings SELECT $1, 'verdict', id FROM repeated ON CONFLICT DO NOTHING)
        INSERT INTO judgments (judge_id, import_id, key, criterion, {_SIDES}, winner)
        SELECT $2, $1, coalesce(key, gen_random_uuid()),
               (SELECT name FROM criteria WHERE id = criterion_id), {_SIDES}, nullif(winner, {ABSTAINED})
        FROM staged WHERE NOT EXISTS (SELECT FROM repeated WHERE place = staged.place) ORDER BY place
        """,
        *(import_id, judge_id),
    )
    return int(status.split()[-1])


def _row(table: str) -> str:
    return f"({', '.join(f'{table}.{column}' for column in _SIDES.split(', '))})"


def _says_the_same(vote: str) -> str:
    """The staged row may have its sides the other way round, and may leave the comment out."""
    sides = "((staged.variant_a, staged.sample_a), (staged.variant_b, staged.sample_b))"
    return f"""(
        {vote}.winner = CASE WHEN {vote}.variant_a = staged.variant_a OR staged.winner >= {TIE} THEN staged.winner
                             ELSE 1 - staged.winner END
        AND ({vote}.variant_a, {vote}.sample_a) IN {sides} AND ({vote}.variant_b, {vote}.sample_b) IN {sides}
        AND (staged.comment IS NULL OR staged.comment IS NOT DISTINCT FROM {vote}.comment)
    )"""


def _rows(found: dict[str, Any]) -> Rows:
    return Rows(found.pop("ids"), found.pop("criterion"), Votes(**found))
