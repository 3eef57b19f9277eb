"""An import's votes wait in a temporary table, so that one statement can add those that are new."""

from collections.abc import Iterable, Mapping
from typing import Any

from arena.db.arrays import literal
from arena.db.connection import Connection
from arena.model.judges import ABSTAINED

_NUMBERS = {
    "place": "bigint",
    "source": "int",
    "line": "bigint",
    **dict.fromkeys(("criterion_id", "prompt_id", "variant_a", "variant_b", "sample_a", "sample_b", "voter_id"), "int"),
    "winner": "smallint",
    "automatic": "boolean",
}
_OTHERS = {"key": "uuid", "at": "timestamptz", "comment": "text"}
# A vote with no id is known by its content and by its number among the equal rows of its file, which fills this.
# The recipe is part of the stored format: with another, old files would import a second time.
_MADE_UP_KEY = """md5(
    ROW(criterion_id, prompt_id, variant_a, variant_b, sample_a, sample_b, voter_id, winner,
        automatic, extract(epoch FROM at), md5(comment))::text || {}
)::uuid"""
# The rows that share their identity with another. Most files have few, and only they need sorting.
_TWINS = "staged WHERE identity IN (SELECT identity FROM staged GROUP BY 1 HAVING count(*) > 1)"


async def start(db: Connection) -> None:
    columns = ", ".join(f"{name} {kind}" for name, kind in (_NUMBERS | _OTHERS).items())
    await db.execute("SET LOCAL work_mem = '64MB'")
    await db.execute(f"CREATE TEMPORARY TABLE staged (identity uuid, {columns}) ON COMMIT DROP")


async def add(db: Connection, columns: Mapping[str, Iterable[Any]]) -> None:
    """Each row is taken for the first of its kind, so that the keys are made while the next batch is read."""
    kinds = {name: f"text::{kind}" for name, kind in _NUMBERS.items()} | _OTHERS
    batch = ", ".join(f"unnest(${n}::{kind}[]) AS {name}" for n, (name, kind) in enumerate(kinds.items(), start=1))
    await db.execute(
        f"INSERT INTO staged SELECT coalesce(key, {_MADE_UP_KEY.format(1)}), * FROM (SELECT {batch}) AS batch",
        *(literal(list(columns[name])) for name in _NUMBERS),
        *(list(columns[name]) if any(columns[name]) else [] for name in _OTHERS),  # `unnest` fills up with nulls.
    )


async def number_repeats(db: Connection) -> None:
    """Gives each further one of a file's equal rows its own identity."""
    await db.execute(
        f"""
        UPDATE staged SET identity = {_MADE_UP_KEY.format("number")} FROM (
            SELECT place, row_number() OVER (PARTITION BY identity, source ORDER BY place) AS number
            FROM {_TWINS} AND key IS NULL
        ) AS twins
        WHERE staged.place = twins.place AND number > 1
        """
    )


async def pass_over_copies(db: Connection) -> None:
    """Only the first row for a vote keeps its identity. Others come from a second file, or repeat an id."""
    await db.execute(
        f"""
        UPDATE staged SET identity = NULL FROM (
            SELECT place, row_number() OVER (PARTITION BY identity, criterion_id ORDER BY place) AS number FROM {_TWINS}
        ) AS twins
        WHERE staged.place = twins.place AND number > 1
        """
    )


async def store_votes(db: Connection, import_id: int) -> int:
    """Add those that are new, and return their number.

    Call with the lock on the arena's contents. Nobody else can then add these keys, which spares the far slower
    ON CONFLICT.
    """
    status = await db.execute(
        """
        INSERT INTO votes (key, at, import_id, criterion_id, prompt_id, variant_a, variant_b,
                           sample_a, sample_b, voter_id, winner, automatic, comment)
        SELECT identity, coalesce(at, now()), $1, criterion_id, prompt_id,
               variant_a, variant_b, sample_a, sample_b, voter_id, winner, automatic, comment
        FROM staged WHERE identity IS NOT NULL
        AND NOT EXISTS (SELECT FROM votes WHERE criterion_id = staged.criterion_id AND key = identity)
        ORDER BY place
        """,
        import_id,
    )
    return int(status.split()[-1])


async def store_verdicts(db: Connection, import_id: int, judge_id: int) -> int:
    status = await db.execute(
        f"""
        INSERT INTO verdicts (judge_id, import_id, key, criterion, prompt_id, variant_a, variant_b,
                              sample_a, sample_b, winner)
        SELECT $2, $1, identity, (SELECT name FROM criteria WHERE id = criterion_id), prompt_id, variant_a, variant_b,
               sample_a, sample_b, nullif(winner, {ABSTAINED})
        FROM staged WHERE identity IS NOT NULL ORDER BY place
        ON CONFLICT DO NOTHING
        """,
        import_id,
        judge_id,
    )
    return int(status.split()[-1])


async def with_reused_ids(db: Connection, judge_id: int | None) -> list[tuple[int, int]]:
    """The source and line of rows whose id belongs to a different stored vote, or verdict of this judge."""
    verdicts = f"""(
        SELECT key, prompt_id, variant_a, variant_b, sample_a, sample_b, coalesce(winner, {ABSTAINED}) AS winner,
               criteria.id AS criterion_id
        FROM verdicts JOIN criteria ON name = criterion WHERE judge_id = {judge_id or 0:d}
    )"""
    rows = await db.fetch(
        f"""
        SELECT source, line FROM staged JOIN {verdicts if judge_id else "votes"} AS votes USING (criterion_id, key)
        WHERE staged.key IS NOT NULL AND
              (staged.prompt_id, staged.variant_a, staged.variant_b, staged.sample_a, staged.sample_b, staged.winner)
              IS DISTINCT FROM
              (votes.prompt_id, votes.variant_a, votes.variant_b, votes.sample_a, votes.sample_b, votes.winner)
        ORDER BY 1, 2 LIMIT 1000
        """
    )
    return [(row[0], row[1]) for row in rows]
