"""An arena's texts and embeddings, in the order of a dataset's outputs."""

import asyncio
from collections.abc import Collection

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from arena.arenas.dataset import Dataset
from arena.arenas.queries.outputs import have_steps, steps_of
from arena.arenas.queries.prompts import conversation_of
from arena.base.arrays import Ints
from arena.db.connection import Connection
from arena.evaluator.structs import Corpus
from arena.media.text.medium import TRANSCRIPTS
from arena.media.text.steps import visible
from arena.records import transcript

_OUTPUTS = """
    FROM outputs
    WHERE variant_id IN (SELECT id FROM variants WHERE arena_id = $1 AND (name = ANY($2) OR $2 IS NULL)) ORDER BY id
"""


async def output_ids(db: Connection, arena_id: int, variants: Collection[str] | None = None) -> Ints:
    return np.array(await db.fetchval(f"SELECT ARRAY(SELECT id {_OUTPUTS})", arena_id, _listed(variants)), np.int64)


async def read(db: Connection, arena_id: int, dataset: Dataset, variants: Collection[str] | None = None) -> Corpus:
    """With the outputs of these variants only, or of all. `output_ids` gives theirs."""
    rows = await db.fetch(
        f"""
        SELECT later_turns, CASE WHEN file_id IS NULL THEN text ELSE encode(fingerprint, 'hex') END, contexts, cut_off,
               steps
        {_OUTPUTS}
        """,
        *(arena_id, _listed(variants)),
    )
    prompts = await db.fetch("SELECT id, key, messages, reference, category FROM prompts WHERE arena_id = $1", arena_id)
    series = await db.fetch("SELECT name, series FROM variants WHERE arena_id = $1 AND series IS NOT NULL", arena_id)
    attachments = await db.fetch(
        """
        SELECT prompts.id, encode(digest, 'hex') FROM prompts JOIN files ON files.id = attachment_id
        WHERE prompts.arena_id = $1 AND medium = $2 AND $3
        """,
        *(arena_id, dataset.medium.name, dataset.medium.reads_attachment),
    )
    if variants is not None and dataset.outputs:
        dataset = replace(dataset, outputs=dataset.outputs.where(dataset.rows_of(variants)))
    corpus = Corpus(
        dataset=dataset,
        answers=await asyncio.to_thread(
            lambda: [dataset.medium.replies(conversation_of(row[0]), row[1]) for row in rows]
        ),
        prompt_texts={row["id"]: transcript(conversation_of(row["messages"]) or ()) for row in prompts},
        prompt_ids={row["id"]: row["key"] for row in prompts},
        references={row["id"]: row["reference"] for row in prompts if row["reference"]},
        attachments={row[0]: row[1] for row in attachments},
        categories={row["id"]: row["category"] for row in prompts if row["category"]},
        contexts=[tuple(row["contexts"] or ()) for row in rows],
        steps=await asyncio.to_thread(lambda: [visible(steps_of(row["steps"])) for row in rows]),
        cut_off=np.array([row["cut_off"] for row in rows], bool),
        series={row["name"]: row["series"] for row in series},
    )
    return corpus.read_as(TRANSCRIPTS) if dataset.outputs and await have_steps(db, arena_id) else corpus


def _listed(variants: Collection[str] | None) -> list[str] | None:
    return None if variants is None else list(variants)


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
