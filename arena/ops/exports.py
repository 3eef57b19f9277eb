"""Records out: in the fields that an import reads, or as pairs for preference tuning."""

import tempfile
from collections.abc import AsyncIterator
from typing import Any, Literal, NamedTuple

from msgspec.structs import asdict

from arena.config import MB
from arena.content.answers import answer_of
from arena.db import criteria, exports, log
from arena.formats import writing
from arena.formats.fields import FIELDS
from arena.model.filters import Filters
from arena.model.standings import Standing
from arena.ops.access import arena_for
from arena.ops.analyses import criterion_of
from arena.ops.runtime import Caller
from arena.ops.standings import standings

Subject = Literal["votes", "outputs", "standings", "dpo"]
_ONLY_EXPORTED = ("prompt_tokens", "completion_tokens")


class Export(NamedTuple):
    chunks: AsyncIterator[bytes]
    held_back: int | None = None  # For `dpo`: the pairs on prompts that are not open.


async def export(caller: Caller, name: str, subject: Subject, format: writing.Format) -> Export:
    """Rights are checked here, before the first byte is asked for."""
    if subject == "standings":
        rows = (await standings(caller, name, Filters(), source="human", may_be_stale=False)).standings
        return Export(_written(format, Standing.__struct_fields__, _once([asdict(row) for row in rows])))

    arena = await arena_for(caller, name, "owner")
    async with caller.database.transaction() as db:
        await log.add(db, arena.id, caller.user, "exported", subject)
    if subject == "dpo":
        return await _preferences(caller, arena.id, format)

    async def records() -> exports.Records:
        async with caller.database.snapshot() as db:
            async for batch in (exports.votes if subject == "votes" else exports.outputs)(db, arena.id):
                yield batch

    left_out = {"escaped", "prompt"} if subject == "votes" else {"escaped"}
    fields = tuple(field for field in FIELDS[subject] if field not in left_out)
    return Export(_written(format, fields + (_ONLY_EXPORTED if subject == "outputs" else ()), records()))


async def _preferences(caller: Caller, arena_id: int, format: writing.Format) -> Export:
    async with caller.database.connection() as db:
        criterion_id = await criteria.id_of(db, arena_id, await criterion_of(db, arena_id, None))
        held_back = await exports.count_other_preferences(db, criterion_id)

    async def records() -> exports.Records:
        async with caller.database.snapshot() as db:
            async for batch in exports.open_preferences(db, criterion_id):
                yield [_for_tuning(preference) for preference in batch]

    return Export(_written(format, ("prompt", "chosen", "rejected"), records()), held_back)


def _for_tuning(preference: dict[str, Any]) -> dict[str, Any]:
    """Voters never saw the reasoning, so their choice says nothing about it."""
    answers = {side: answer_of(preference[side]).text for side in ("chosen", "rejected")}
    return {"prompt": preference["messages"] or preference["prompt"], **answers}


async def _written(format: writing.Format, fields: tuple[str, ...], records: exports.Records) -> AsyncIterator[bytes]:
    """By way of a temporary file, so that a slow reader holds no connection to the database."""
    with tempfile.SpooledTemporaryFile(MB) as spool:
        spool.write(writing.header(format, fields))
        async for batch in records:
            spool.write(writing.rows(format, fields, batch))
        spool.seek(0)
        while chunk := spool.read(MB):
            yield chunk


async def _once(batch: list[dict[str, object]]) -> exports.Records:
    yield batch
