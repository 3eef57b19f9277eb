"""Predictions, and the scores behind them."""

from typing import NamedTuple

import msgspec
import numpy as np
from msgspec.structs import astuple

from arena.base.arrays import Floats, Ints
from arena.base.paging import PAGE_SIZE, Page, page_of
from arena.db.connection import Connection
from arena.evaluator.structs import OutputScore, Prediction, Ratings, Recorded


class Latest(NamedTuple):
    id: int
    warnings: list[str]


async def add(
    db: Connection,
    evaluator_id: int,
    scores: dict[int, float],
    anchors: dict[int, Ratings],
    predictions: dict[int, Prediction],
    warnings: list[str],
) -> None:
    """`scores` are by output id, and `anchors` and `predictions` by variant id."""
    forecast_id, criterion_id = (
        await db.fetch(
            """
            INSERT INTO forecasts (evaluator_id, output_ids, scores, anchors, warnings) VALUES ($1, $2, $3, $4, $5)
            RETURNING id, (SELECT criterion_id FROM evaluators WHERE id = $1)
            """,
            *(evaluator_id, list(scores), list(scores.values()), msgspec.json.encode(anchors).decode(), warnings),
        )
    )[0].values()
    await db.executemany(
        """
        INSERT INTO predictions (criterion_id, variant_id, forecast_id, rating, raw_rating, margin, raw_margin)
        VALUES ($1, $2, $3, $4, $5, $6, $7)
        ON CONFLICT (criterion_id, variant_id)
        DO UPDATE SET forecast_id = $3, rating = $4, raw_rating = $5, margin = $6, raw_margin = $7
        """,
        [
            (criterion_id, variant_id, forecast_id, *astuple(each.ratings), *astuple(each.margins))
            for variant_id, each in predictions.items()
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
        *(criterion_id, forecast_id, list(predictions)),
    )


async def latest(db: Connection, criterion_id: int) -> Latest | None:
    """None unless its evaluator is still in use."""
    row = await db.fetchrow(
        """
        SELECT forecasts.id, warnings FROM forecasts JOIN evaluators ON evaluators.id = evaluator_id
        WHERE criterion_id = $1 AND model IS NOT NULL ORDER BY forecasts.id DESC LIMIT 1
        """,
        criterion_id,
    )
    return Latest(*row) if row else None


async def recorded(db: Connection, criterion_id: int) -> list[Recorded]:
    """Newest first."""
    rows = await db.fetch(
        """
        SELECT predictions.*, name, version, (card ->> 'trusted')::bool AS trusted, made_at, (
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
            **{field: row[field] for field in ("forecast_id", "version", "trusted", "made_at")},
        )
        for row in rows
    ]


async def scores(db: Connection, forecast_id: int, output_ids: Ints) -> Floats:
    """NaN for an output that came later."""
    [row] = await db.fetch("SELECT output_ids, scores FROM forecasts WHERE id = $1", forecast_id)
    known = dict(zip(row["output_ids"], row["scores"], strict=True))
    return np.array([known.get(output_id, np.nan) for output_id in output_ids.tolist()])


async def scores_page(db: Connection, forecast_id: int, variant: str | None, cursor: int) -> Page[OutputScore]:
    rows = await db.fetch(
        """
        SELECT * FROM (
            SELECT outputs.id, key, name, sample, round(score::numeric, 4)::float8,
                   round(avg(score) OVER (PARTITION BY prompt_id)::numeric, 4)::float8
            FROM forecasts, unnest(output_ids, scores) AS scored (output_id, score)
            JOIN outputs ON outputs.id = output_id
            JOIN variants ON variants.id = variant_id
            JOIN prompts ON prompts.id = prompt_id
            WHERE forecasts.id = $1
        ) AS scores
        WHERE (name = $2 OR $2 IS NULL) AND id > $3 ORDER BY id LIMIT $4
        """,
        *(forecast_id, variant, cursor, PAGE_SIZE + 1),
    )
    return page_of([OutputScore(*row) for row in rows])


async def tries(db: Connection, arena_id: int) -> int:
    count: int = await db.fetchval("SELECT tries FROM arenas WHERE id = $1", arena_id)
    return count
