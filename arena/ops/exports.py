"""Records out, in the fields that an import reads."""

from collections.abc import AsyncIterator
from typing import Literal

from msgspec.structs import asdict

from arena.db import exports, log
from arena.formats import writing
from arena.formats.fields import FIELDS
from arena.model.filters import Filters
from arena.model.standings import Standing
from arena.ops.access import arena_for
from arena.ops.runtime import Caller
from arena.ops.standings import standings

Subject = Literal["votes", "outputs", "standings"]


async def export(caller: Caller, name: str, subject: Subject, format: writing.Format) -> AsyncIterator[bytes]:
    """Rights are checked here, before the first byte is asked for."""
    if subject == "standings":
        rows = (await standings(caller, name, Filters(), source="human")).standings
        return _written(format, Standing.__struct_fields__, _once([asdict(row) for row in rows]))

    arena = await arena_for(caller, name, "owner")
    async with caller.database.transaction() as db:
        await log.add(db, arena.id, caller.user, "exported", subject)

    async def records() -> exports.Records:
        async with caller.database.snapshot() as db:
            async for batch in (exports.votes if subject == "votes" else exports.outputs)(db, arena.id):
                yield batch

    left_out = {"escaped", "prompt"} if subject == "votes" else {"escaped"}
    return _written(format, tuple(field for field in FIELDS[subject] if field not in left_out), records())


async def _written(format: writing.Format, fields: tuple[str, ...], records: exports.Records) -> AsyncIterator[bytes]:
    yield writing.header(format, fields)
    async for batch in records:
        yield writing.rows(format, fields, batch)


async def _once(batch: list[dict[str, object]]) -> exports.Records:
    yield batch
