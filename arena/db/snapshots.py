"""An arena's votes and outputs as arrays. Call within one `Database.snapshot`."""

from typing import Any

import numpy as np

from arena.content.style import TERMS
from arena.db.connection import Connection
from arena.model.filters import Filters
from arena.model.snapshot import NONE, Outputs, Snapshot, Votes

_COPY_HEADER_BYTES, _COPY_TRAILER_BYTES = 19, 2
_WIRE_TYPES = {"int": ">i4", "bool": "?", "float8": ">f8", "real": ">f4"}


async def read(db: Connection, arena_id: int, criterion: str, filters: Filters) -> Snapshot:
    variants = await db.fetch("SELECT id, name FROM variants WHERE arena_id = $1 ORDER BY id", arena_id)
    ids = np.array([variant["id"] for variant in variants], np.int64)

    votes = await _columns(
        db,
        {
            "a": "variant_a::int",
            "b": "variant_b::int",
            "winner": "winner::int",
            "prompt": f"coalesce(prompt_id, {NONE})::int",
            "sample_a": "sample_a::int",
            "sample_b": "sample_b::int",
            "voter": f"coalesce(voter_id, {NONE})::int",
            "automatic": "automatic::bool",
            "time": "date_part('epoch', at)::float8",
            "id": "id::float8",
        },
        """
        FROM counted_votes
        WHERE criterion_id = (SELECT id FROM criteria WHERE arena_id = $1 AND name = $2)
        AND ($3::text IS NULL OR prompt_id IN (SELECT id FROM prompts WHERE arena_id = $1 AND category = $3))
        AND ($4::text IS NULL OR voter_id IN (
            SELECT voters.id FROM voters LEFT JOIN users ON users.id = user_id
            WHERE arena_id = $1 AND coalesce(name, email) = $4
        ))
        AND ($5::date IS NULL OR at >= $5::date::timestamp AT TIME ZONE 'UTC')
        AND ($6::date IS NULL OR at < ($6::date + 1)::timestamp AT TIME ZONE 'UTC')
        """,
        *(arena_id, criterion, filters.category, filters.voter, filters.since, filters.until),
    )
    order = np.argsort(votes.pop("id"), kind="stable")
    votes["a"], votes["b"] = np.searchsorted(ids, votes["a"]), np.searchsorted(ids, votes["b"])

    outputs = await _columns(
        db,
        {"variant": "variant_id::int", "prompt": "prompt_id::int", "sample": "sample::int"}
        | {term: f"style[{place}]::real" for place, term in enumerate(TERMS, start=1)},
        "FROM outputs WHERE variant_id IN (SELECT id FROM variants WHERE arena_id = $1) ORDER BY id",
        arena_id,
    )
    return Snapshot(
        criterion=criterion,
        variants=[variant["name"] for variant in variants],
        votes=Votes(**votes).where(order),
        outputs=Outputs(
            variant=np.searchsorted(ids, outputs["variant"]),
            prompt=outputs["prompt"],
            sample=outputs["sample"],
            style=np.column_stack([outputs[term] for term in TERMS]),
        ),
    )


async def _columns(db: Connection, expressions: dict[str, str], source: str, *arguments: Any) -> dict[str, Any]:
    """Binary COPY straight into numpy. Each expression ends in a cast, and is never null."""
    layout: list[tuple[str, str]] = [("field count", ">i2")]
    for name, expression in expressions.items():
        layout += [(f"size of {name}", ">i4"), (name, _WIRE_TYPES[expression.rpartition("::")[2]])]
    received = bytearray()

    async def receive(chunk: bytes) -> None:
        received.extend(chunk)

    query = f"SELECT {', '.join(expressions.values())} {source}"
    await db.copy_from_query(query, *arguments, output=receive, format="binary")
    rows = np.frombuffer(memoryview(received)[_COPY_HEADER_BYTES:-_COPY_TRAILER_BYTES], layout)
    widest = {"i": np.int64, "f": np.float64, "b": np.bool_}
    return {name: rows[name].astype(widest[rows[name].dtype.kind]) for name in expressions}
