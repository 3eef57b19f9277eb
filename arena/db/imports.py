"""The record of imports, their progress, and the staging of their votes."""

from collections.abc import Iterable, Mapping
from typing import Any

from arena.db.connection import Connection
from arena.model.imports import Import, ImportSummary, Progress
from arena.model.judges import ABSTAINED
from arena.model.paging import PAGE_SIZE, Page, page_of

_IMPORTS = (
    "SELECT id, files, actor, created_at, outputs, votes, rolled_back_at, verdicts FROM imports WHERE arena_id = $1"
)

# A vote with no id is known by its content and by how many equal rows came before it in its file.
# That recipe is part of the stored format: with another, old files would import a second time.
# The hash and `place` only make the sorts quick, which they are when their first key is a number that rarely ties.
_IDENTIFIED = """(
    SELECT *, (source::bigint << 40) + line AS place,
           coalesce(key, md5(content || row_number() OVER equals)::uuid) AS identity
    FROM (
        SELECT *, ROW(criterion_id, prompt_id, variant_a, variant_b, sample_a, sample_b, voter_id, winner,
                      automatic, extract(epoch FROM at), md5(comment))::text COLLATE "C" AS content
        FROM staged OFFSET 0
    ) AS described
    WINDOW equals AS (PARTITION BY hashtext(content), content, source, key ORDER BY line)
) AS identified"""


async def add(db: Connection, arena_id: int, files: list[str], actor: str) -> int:
    import_id: int = await db.fetchval(
        "INSERT INTO imports (arena_id, files, actor) VALUES ($1, $2, $3) RETURNING id", arena_id, files, actor
    )
    return import_id


async def set_outcome(db: Connection, summary: ImportSummary, retired: list[int]) -> None:
    await db.execute(
        "UPDATE imports SET outputs = $2, votes = $3, verdicts = $4, retired = $5 WHERE id = $1",
        *(summary.id, summary.outputs, summary.votes, summary.verdicts, retired),
    )


async def page(db: Connection, arena_id: int, cursor: int) -> Page[Import]:
    """Newest first."""
    rows = await db.fetch(
        f"{_IMPORTS} AND (id < $2 OR $2 = 0) ORDER BY id DESC LIMIT $3", arena_id, cursor, PAGE_SIZE + 1
    )
    return page_of([Import(*row) for row in rows])


async def find(db: Connection, arena_id: int, import_id: int) -> Import | None:
    row = await db.fetchrow(f"{_IMPORTS} AND id = $2", arena_id, import_id)
    return Import(*row) if row else None


async def announce(db: Connection, arena_id: int, progress: Progress) -> None:
    """A connection's name is visible to every server before the commit, and vanishes if the import dies."""
    name = f"arena-import {arena_id} {progress.rows} {progress.percent}"
    await db.execute("SELECT set_config('application_name', $1, true)", name)


async def running(db: Connection, arena_id: int) -> Progress | None:
    name = await db.fetchval(
        "SELECT application_name FROM pg_stat_activity WHERE datname = current_database() AND"
        " starts_with(application_name, $1)",
        f"arena-import {arena_id} ",
    )
    return Progress(*map(int, name.split()[2:])) if name else None


async def start_staging(db: Connection) -> None:
    await db.execute(
        """
        SET LOCAL work_mem = '64MB';
        CREATE TEMPORARY TABLE staged (
            source int, line bigint, key uuid, at timestamptz, criterion_id int, prompt_id int,
            variant_a int, variant_b int, sample_a int, sample_b int, voter_id int,
            winner smallint, automatic boolean, comment text
        ) ON COMMIT DROP
        """
    )


async def stage(db: Connection, columns: Mapping[str, Iterable[Any]]) -> None:
    await db.copy_records_to_table("staged", records=zip(*columns.values(), strict=True), columns=list(columns))


async def store_staged(db: Connection, import_id: int) -> int:
    """Add the votes that are new, and return their number.

    Call with the lock on the arena's contents. Nobody else can then add these keys, which spares the far slower
    ON CONFLICT.
    """
    status = await db.execute(
        f"""
        INSERT INTO votes (key, at, import_id, criterion_id, prompt_id, variant_a, variant_b,
                           sample_a, sample_b, voter_id, winner, automatic, comment)
        SELECT identity, coalesce(at, now()), $1, criterion_id, prompt_id,
               variant_a, variant_b, sample_a, sample_b, voter_id, winner, automatic, comment
        FROM (
            SELECT DISTINCT ON (identity, criterion_id) * FROM {_IDENTIFIED} ORDER BY identity, criterion_id, place
        ) AS firsts
        WHERE NOT EXISTS (SELECT FROM votes WHERE criterion_id = firsts.criterion_id AND key = identity)
        ORDER BY place
        """,
        import_id,
    )
    return int(status.split()[-1])


async def store_staged_verdicts(db: Connection, import_id: int, judge_id: int) -> int:
    status = await db.execute(
        f"""
        INSERT INTO verdicts (judge_id, import_id, key, criterion, prompt_id, variant_a, variant_b,
                              sample_a, sample_b, winner)
        SELECT $2, $1, identity, (SELECT name FROM criteria WHERE id = criterion_id), prompt_id, variant_a, variant_b,
               sample_a, sample_b, nullif(winner, {ABSTAINED})
        FROM {_IDENTIFIED}
        ON CONFLICT DO NOTHING
        """,
        import_id,
        judge_id,
    )
    return int(status.split()[-1])


async def staged_with_reused_ids(db: Connection, judge_id: int | None) -> list[tuple[int, int]]:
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


async def refresh_statistics(db: Connection) -> None:
    """After a large import, the dealer should not have to wait for autovacuum to get good plans."""
    await db.execute("ANALYZE (SKIP_LOCKED) prompts, outputs, votes, tallies, exposures")
