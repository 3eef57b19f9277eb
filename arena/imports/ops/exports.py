"""Records out: in the fields that an import reads, or as pairs for preference tuning."""

import tempfile
from collections.abc import AsyncIterator, Callable
from functools import partial
from typing import Literal, NamedTuple

from msgspec.structs import asdict

from arena.arenas.ops.access import arena_for
from arena.arenas.queries import arenas, criteria, files, log, outputs
from arena.arenas.snapshot import Filters
from arena.config import MB
from arena.db.connection import Connection
from arena.evaluator.ops.standings import standings
from arena.imports.fields import fields_of
from arena.imports.formats import writing
from arena.imports.queries import exports
from arena.media import MEDIA
from arena.media.text.medium import TEXT
from arena.ratings.ops.analyses import criterion_of
from arena.ratings.structs import Standing
from arena.runtime import Caller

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

    if subject == "votes":
        fields = tuple(field for field in fields_of(subject) if field not in ("escaped", "prompt"))
        return Export(_written(format, fields, _read(caller, exports.votes, arena.id)))
    async with caller.database.connection() as db:
        left_out = {"escaped", *await _unused_fields(db, arena.id)}
    fields = tuple(field for field in (*fields_of(subject), *_ONLY_EXPORTED, "canary") if field not in left_out)
    return Export(_written(format, fields, _read(caller, _outputs, arena.id)))


async def _preferences(caller: Caller, arena_id: int, format: writing.Format) -> Export:
    async with caller.database.connection() as db:
        criterion_id = await criteria.id_of(db, arena_id, await criterion_of(db, arena_id, None))
        held_back = await exports.count_other_preferences(db, arena_id, criterion_id)
        unused = await _unused_fields(db, arena_id)
    fields = tuple(field for field in ("prompt", "prompt_image", "chosen", "rejected") if field not in unused)
    return Export(_written(format, fields, _read(caller, partial(_for_tuning, criterion_id), arena_id)), held_back)


async def _unused_fields(db: Connection, arena_id: int) -> set[str]:
    medium = await outputs.medium_of(db, arena_id) or TEXT
    unused = {other.field for other in MEDIA.values() if other is not medium}
    if not medium.is_prose:
        unused |= {"cut_off", "later_turns", *_ONLY_EXPORTED}
    return unused if await files.any_of_prompts(db, arena_id) else unused | {"prompt_image"}


async def _read(caller: Caller, records: Callable[[Connection, int], exports.Records], key: int) -> exports.Records:
    async with caller.database.snapshot() as db:
        async for batch in records(db, key):
            yield batch


async def _outputs(db: Connection, arena_id: int) -> exports.Records:
    """A prompt's image is written with its first output only."""
    written, canary = set(), await arenas.canary(db, arena_id)
    async for batch in exports.outputs(db, arena_id):
        for record in batch:
            image_id = None if record["prompt_id"] in written else record["prompt_image"]
            written.add(record["prompt_id"])
            record["canary"] = canary if record["sealed"] else None
            content = await _data_url(db, record["file_id"]) or record["text"]
            yield [record | {MEDIA[record["medium"]].field: content, "prompt_image": await _data_url(db, image_id)}]


async def _for_tuning(criterion_id: int, db: Connection, arena_id: int) -> exports.Records:
    """Voters never saw the reasoning, so their choice says nothing about it."""
    async for batch in exports.open_preferences(db, arena_id, criterion_id):
        for each in batch:
            record = {
                "prompt": each["messages"] or each["prompt"],
                "prompt_image": await _data_url(db, each["prompt_image"]),
            }
            for side in ("chosen", "rejected"):
                record[side] = (
                    await _data_url(db, each[f"{side}_file"]) or MEDIA[each["medium"]].answer_in(each[side]).text
                )
            yield [record]


async def _data_url(db: Connection, file_id: int | None) -> str | None:
    file = await files.find(db, file_id)
    return file.medium.data_url(file.format, file.content) if file else None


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
