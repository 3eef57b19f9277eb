"""An arena's records, in the fields that an import reads, a batch at a time."""

from collections.abc import AsyncIterator
from typing import Any

from arena.arenas.queries import factors
from arena.arenas.queries.outputs import steps_of
from arena.arenas.queries.prompts import COPIES_OF_SEALED, conversation_of
from arena.arenas.queries.voters import EXPORTED_NAMES
from arena.db.connection import Connection
from arena.records import A_WINS, B_WINS, WINNERS, Message, is_plain, split_system

Records = AsyncIterator[list[dict[str, Any]]]

# People's decided votes, where there are two different answers to show for them.
_PREFERENCES = f"""
    FROM included_votes AS votes
    JOIN prompts ON prompts.id = votes.prompt_id
    JOIN outputs AS a ON (a.variant_id, a.prompt_id, a.sample) = (variant_a, prompts.id, sample_a)
    JOIN outputs AS b ON (b.variant_id, b.prompt_id, b.sample) = (variant_b, prompts.id, sample_b)
    WHERE criterion_id = $2 AND winner IN ({A_WINS}, {B_WINS}) AND NOT automatic
      AND a.answer_fingerprint <> b.answer_fingerprint AND NOT (a.cut_off OR b.cut_off)
      AND a.later_turns IS NULL AND b.later_turns IS NULL
"""
_IS_OPEN = f"(visibility = 'open' AND prompts.id NOT IN {COPIES_OF_SEALED})"


async def votes(db: Connection, arena_id: int, *, with_excluded: bool = False) -> Records:
    cursor = await db.cursor(
        f"""
        SELECT votes.key::text AS vote_id, prompts.key AS prompt_id, a.name AS variant_a, b.name AS variant_b,
               ($2::text[])[winner + 1] AS winner, sample_a, sample_b, voters.name AS voter,
               criteria.name AS criterion, at AS time, comment, nullif(automatic, false) AS automatic_tie,
               nullif(derived, false) AS derived
        FROM {"counted_votes" if with_excluded else "included_votes"} AS votes
        JOIN criteria ON criteria.id = criterion_id
        JOIN variants AS a ON a.id = variant_a
        JOIN variants AS b ON b.id = variant_b
        LEFT JOIN prompts ON prompts.id = prompt_id
        LEFT JOIN {EXPORTED_NAMES} AS voters ON voters.id = voter_id
        WHERE criteria.arena_id = $1 ORDER BY votes.id
        """,
        arena_id,
        WINNERS,
    )
    while rows := await cursor.fetch(5000):
        yield [dict(row) for row in rows]


async def count_excluded_votes(db: Connection, arena_id: int) -> int:
    of_arena = "WHERE criterion_id IN (SELECT id FROM criteria WHERE arena_id = $1)"
    count: int = await db.fetchval(
        f"SELECT (SELECT count(*) FROM counted_votes {of_arena}) - (SELECT count(*) FROM included_votes {of_arena})",
        arena_id,
    )
    return count


async def prompt_texts(db: Connection, arena_id: int) -> Records:
    """Files are given by their ids."""
    cursor = await db.cursor(
        "SELECT key AS prompt_id, messages, attachment_id FROM prompts WHERE arena_id = $1 ORDER BY id", arena_id
    )
    while rows := await cursor.fetch(100):
        yield [dict(row) | _prompt_fields(row["messages"]) for row in rows]


async def outputs(db: Connection, arena_id: int) -> Records:
    """Files are given by their ids."""
    levels = await factors.of_arena(db, arena_id)
    cursor = await db.cursor(
        """
        SELECT key AS prompt_id, messages, name AS variant, medium, text, file_id, sample,
               visibility <> 'open' AS sealed, category, reference, series, cost, latency_ms,
               nullif(cut_off, false) AS cut_off, later_turns, contexts, prompt_tokens, completion_tokens,
               attachment_id, steps, system_prompt,
               nullif(prompts.id IN (SELECT id FROM leaked_prompts), false) AS leaked
        FROM outputs JOIN variants ON variants.id = variant_id JOIN prompts ON prompts.id = prompt_id
        WHERE variants.arena_id = $1 ORDER BY outputs.id
        """,
        arena_id,
    )
    while rows := await cursor.fetch(100):
        yield [
            dict(row)
            | _prompt_fields(row["messages"], row["system_prompt"])
            | {"steps": steps_of(row["steps"])}
            | {"later_turns": conversation_of(row["later_turns"]), "factors": levels.get(row["variant"])}
            for row in rows
        ]


async def open_preferences(db: Connection, arena_id: int, criterion_id: int) -> Records:
    cursor = await db.cursor(
        f"""
        SELECT messages, CASE winner WHEN {A_WINS} THEN a.text ELSE b.text END AS chosen,
                         CASE winner WHEN {A_WINS} THEN b.text ELSE a.text END AS rejected,
               CASE winner WHEN {A_WINS} THEN a.file_id ELSE b.file_id END AS chosen_file,
               CASE winner WHEN {A_WINS} THEN b.file_id ELSE a.file_id END AS rejected_file,
               CASE winner WHEN {A_WINS} THEN a.steps ELSE b.steps END AS chosen_steps,
               CASE winner WHEN {A_WINS} THEN b.steps ELSE a.steps END AS rejected_steps,
               attachment_id, a.medium
        {_PREFERENCES} AND {_IS_OPEN} ORDER BY votes.id
        """,
        *(arena_id, criterion_id),
    )
    while rows := await cursor.fetch(100):
        yield [
            dict(row)
            | _prompt_fields(row["messages"])
            | {key: steps_of(row[key]) for key in ("chosen_steps", "rejected_steps")}
            for row in rows
        ]


async def count_other_preferences(db: Connection, arena_id: int, criterion_id: int) -> int:
    count: int = await db.fetchval(f"SELECT count(*) {_PREFERENCES} AND NOT {_IS_OPEN}", arena_id, criterion_id)
    return count


def _prompt_fields(stored: str | None, system_prompt: str | None = None) -> dict[str, Any]:
    conversation = conversation_of(stored) or ()
    if system_prompt and conversation and not split_system(conversation)[0]:
        conversation = (Message("system", system_prompt), *conversation)
    if is_plain(conversation):
        return {"prompt": conversation[0].content, "messages": None}
    return {"prompt": None, "messages": conversation or None}
