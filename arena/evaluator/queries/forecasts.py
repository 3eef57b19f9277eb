"""Predictions, and the scores behind them."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import astuple

from arena.base.arrays import Floats, Ints
from arena.base.paging import PAGE_SIZE, Page, page_of
from arena.db.connection import Connection
from arena.evaluator.prediction import Newcomers
from arena.evaluator.queries import evaluators
from arena.evaluator.structs import Card, OnRecord, OutputScore, Ratings, Recorded, Scored

# The forecasts that hold the scores of the variants on the board, for the criterion $1.
_CURRENT = """
    SELECT forecasts.* FROM forecasts JOIN evaluators ON evaluators.id = evaluator_id
    WHERE criterion_id = $1 AND model IS NOT NULL AND (
        forecasts.id = (SELECT max(forecasts.id) FROM forecasts JOIN evaluators ON evaluators.id = evaluator_id
                        WHERE criterion_id = $1)
        OR forecasts.id IN (
            SELECT forecast_id FROM predictions JOIN variants ON variants.id = variant_id
            WHERE criterion_id = $1 AND (name = $2 OR variant_id NOT IN (SELECT id FROM superseded_variants))
        )
    )
"""


async def add(
    db: Connection,
    evaluator_id: int,
    found: Newcomers,
    output_ids: list[int],
    variant_ids: dict[str, int],
    inputs: dict[str, int],
) -> None:
    def by_id(by_name: Mapping[str, object]) -> str:
        return msgspec.json.encode({variant_ids[name]: each for name, each in by_name.items()}).decode()

    [(forecast_id, criterion_id)] = await db.fetch(
        """
        INSERT INTO forecasts (evaluator_id, output_ids, scores, controlled_scores, draws, anchors, warnings)
        VALUES ($1, $2, $3, $4, $5, $6, $7) RETURNING id, (SELECT criterion_id FROM evaluators WHERE id = $1)
        """,
        *(evaluator_id, output_ids, found.scored.raw.tolist(), found.scored.controlled.tolist()),
        *(by_id(found.scored.draws), by_id(found.anchors), found.warnings),
    )
    await db.executemany(
        """
        INSERT INTO predictions
            (criterion_id, variant_id, forecast_id, rating, raw_rating, margin, raw_margin, warnings, inputs)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT (criterion_id, variant_id) DO UPDATE
        SET forecast_id = $3, rating = $4, raw_rating = $5, margin = $6, raw_margin = $7, warnings = $8, inputs = $9
        """,
        [
            (
                *(criterion_id, variant_ids[each.variant], forecast_id, *astuple(each.ratings), *astuple(each.margins)),
                *(each.warnings, inputs[each.variant]),
            )
            for each in found.predictions
        ],
    )
    await db.execute(
        """
        WITH superseded AS (
            DELETE FROM forecasts
            WHERE id < $2 AND evaluator_id IN (SELECT id FROM evaluators WHERE criterion_id = $1)
            AND id NOT IN (SELECT forecast_id FROM predictions WHERE criterion_id = $1)
        ), first_tries AS (
            UPDATE variants SET tried = true WHERE id = ANY($3) AND NOT tried RETURNING arena_id
        )
        UPDATE arenas SET tries = tries + (SELECT count(*) FROM first_tries)
        WHERE id IN (SELECT arena_id FROM first_tries)
        """,
        *(criterion_id, forecast_id, [variant_ids[each.variant] for each in found.predictions]),
    )


async def on_record(db: Connection, criterion_id: int) -> OnRecord:
    warnings = await db.fetchval(
        f"SELECT warnings FROM ({_CURRENT}) AS current ORDER BY id DESC LIMIT 1", criterion_id, None
    )
    evaluator = await evaluators.current(db, criterion_id)
    return OnRecord(await recorded(db, criterion_id), warnings or [], evaluator.card if evaluator else None)


async def recorded(db: Connection, criterion_id: int) -> list[Recorded]:
    """Newest first."""
    rows = await db.fetch(
        """
        SELECT predictions.*, name, version, (card ->> 'trusted')::bool AS trusted, made_at,
               model IS NOT NULL AS in_use, variant_id IN (SELECT id FROM superseded_variants) AS superseded, (
            SELECT coalesce(jsonb_object_agg(anchor.name, value), '{}')
            FROM jsonb_each(anchors) JOIN variants AS anchor ON anchor.id = key::int
        ) AS anchors
        FROM predictions
        JOIN variants ON variants.id = variant_id
        JOIN forecasts ON forecasts.id = forecast_id
        JOIN evaluators ON evaluators.id = evaluator_id
        WHERE predictions.criterion_id = $1 ORDER BY made_at DESC, variant_id DESC
        """,
        criterion_id,
    )
    return [
        Recorded(
            variant=row["name"],
            ratings=Ratings(row["rating"], row["raw_rating"]),
            margins=Ratings(row["margin"], row["raw_margin"]),
            anchors=msgspec.json.decode(row["anchors"], type=dict[str, Ratings]),
            **{field: row[field] for field in ("forecast_id", "version", "trusted", "made_at", "warnings")},
            **{field: row[field] for field in ("inputs", "in_use", "superseded")},
        )
        for row in rows
    ]


async def scores(db: Connection, criterion_id: int, output_ids: Ints) -> Floats | None:
    """The latest raw ones. NaN for an output that has none, or only in an earlier checkpoint's forecast."""
    rows = await db.fetch(f"SELECT output_ids, scores FROM ({_CURRENT}) AS current ORDER BY id", criterion_id, None)
    return _looked_up(rows, "scores", output_ids) if rows else None


async def scored(db: Connection, forecast_ids: list[int], output_ids: Ints) -> tuple[Scored, Card] | None:
    """From these forecasts, of which a later one overrules. The card is the last one's."""
    rows = await db.fetch(
        """
        SELECT output_ids, scores, controlled_scores, card, (
            SELECT coalesce(jsonb_object_agg(name, value), '{}') FROM jsonb_each(draws) JOIN variants ON id = key::int
        ) AS draws
        FROM forecasts JOIN evaluators ON evaluators.id = evaluator_id
        WHERE forecasts.id = ANY($1) AND model IS NOT NULL AND controlled_scores IS NOT NULL
        ORDER BY array_position($1, forecasts.id)
        """,
        forecast_ids,
    )
    if len(rows) < len(set(forecast_ids)):
        return None
    raw, controlled = (_looked_up(rows, column, output_ids) for column in ("scores", "controlled_scores"))
    draws = {name: each for row in rows for name, each in msgspec.json.decode(row["draws"]).items()}
    return Scored(raw=raw, controlled=controlled, draws=draws), msgspec.json.decode(rows[-1]["card"], type=Card)


def _looked_up(rows: Sequence[Any], column: str, output_ids: Ints) -> Floats:
    known = {id: score for row in rows for id, score in zip(row["output_ids"], row[column], strict=True)}
    return np.array([known.get(output_id, np.nan) for output_id in output_ids.tolist()])


async def scores_page(db: Connection, criterion_id: int, variant: str | None, cursor: int) -> Page[OutputScore]:
    rows = await db.fetch(
        f"""
        SELECT * FROM (
            SELECT outputs.id, key, name, sample, round(score::numeric, 4)::float8,
                   round(avg(score) OVER (PARTITION BY prompt_id)::numeric, 4)::float8
            FROM (
                SELECT DISTINCT ON (output_id) output_id, score
                FROM ({_CURRENT}) AS current, unnest(output_ids, scores) AS scored (output_id, score)
                ORDER BY output_id, id DESC
            ) AS latest
            JOIN outputs ON outputs.id = output_id
            JOIN variants ON variants.id = variant_id
            JOIN prompts ON prompts.id = prompt_id
        ) AS scores
        WHERE (name = $2 OR $2 IS NULL) AND id > $3 ORDER BY id LIMIT $4
        """,
        *(criterion_id, variant, cursor, PAGE_SIZE + 1),
    )
    return page_of([OutputScore(*row) for row in rows])


async def tries(db: Connection, arena_id: int) -> int:
    count: int = await db.fetchval("SELECT tries FROM arenas WHERE id = $1", arena_id)
    return count
