"""An arena's texts and embeddings, in the order of a snapshot's outputs."""

import asyncio

import numpy as np
from numpy.typing import NDArray

from arena.arenas.queries.prompts import conversation_of
from arena.arenas.snapshot import Snapshot
from arena.base.arrays import Ints
from arena.db.connection import Connection
from arena.evaluator.structs import Corpus
from arena.records import transcript

_OUTPUTS = "FROM outputs WHERE variant_id IN (SELECT id FROM variants WHERE arena_id = $1) ORDER BY id"


async def output_ids(db: Connection, arena_id: int) -> Ints:
    return np.array(await db.fetchval(f"SELECT ARRAY(SELECT id {_OUTPUTS})", arena_id), np.int64)


async def read(db: Connection, arena_id: int, snapshot: Snapshot) -> Corpus:
    texts = await db.fetch(
        f"SELECT later_turns, CASE WHEN file_id IS NULL THEN text ELSE encode(fingerprint, 'hex') END {_OUTPUTS}",
        arena_id,
    )
    prompts = await db.fetch("SELECT id, key, messages FROM prompts WHERE arena_id = $1", arena_id)
    series = await db.fetch("SELECT name, series FROM variants WHERE arena_id = $1 AND series IS NOT NULL", arena_id)
    return Corpus(
        snapshot=snapshot,
        answers=await asyncio.to_thread(
            lambda: [snapshot.medium.replies(conversation_of(row[0]), row[1]) for row in texts]
        ),
        prompt_texts={row["id"]: transcript(conversation_of(row["messages"]) or ()) for row in prompts},
        prompt_ids={row["id"]: row["key"] for row in prompts},
        series={row["name"]: row["series"] for row in series},
    )


async def embeddings(db: Connection, model: str, ids: list[int]) -> dict[int, NDArray[np.float32]]:
    rows = await db.fetch(
        "SELECT output_id, vector FROM embeddings WHERE model = $1 AND output_id = ANY($2)", model, ids
    )
    return {row[0]: np.frombuffer(row[1], "<f4") for row in rows}


async def add_embeddings(db: Connection, model: str, vectors: dict[int, NDArray[np.float32]]) -> None:
    await db.executemany(
        "INSERT INTO embeddings SELECT id, $2, $3 FROM outputs WHERE id = $1 ON CONFLICT DO NOTHING",
        [(output_id, model, vector.astype("<f4").tobytes()) for output_id, vector in vectors.items()],
    )
