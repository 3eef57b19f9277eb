"""Records out: in the fields that an import reads, as a whole arena, or as pairs for preference tuning."""

import tempfile
from collections.abc import AsyncIterator, Iterable
from contextlib import ExitStack
from typing import IO, Any, Literal, NamedTuple

import msgspec
from msgspec.structs import asdict

from arena.arenas.dataset import Filters
from arena.arenas.ops.access import arena_for, as_of
from arena.arenas.queries import arenas, criteria, files, log, outputs
from arena.config import MB
from arena.db.connection import Connection
from arena.errors import InvalidInput
from arena.evaluator.ops.standings import standings
from arena.imports import whole
from arena.imports.fields import fields_of
from arena.imports.formats import writing
from arena.imports.queries import exports, setup
from arena.imports.validation import transcripts
from arena.media import MEDIA, attachment_fields
from arena.media.text.medium import TEXT
from arena.media.text.steps import visible
from arena.ratings.ops.analyses import criterion_of
from arena.ratings.structs import Standing
from arena.runtime import Caller

Subject = Literal["all", "votes", "outputs", "standings", "dpo"]
_ONLY_EXPORTED = ("prompt_tokens", "completion_tokens")
_VOTE_FIELDS = tuple(field for field in fields_of("votes") if field not in ("escaped", "prompt"))
# In a whole export, these are in the lines of prompts and of variants.
_SAID_ONCE = {
    "prompt",
    "messages",
    *attachment_fields(),
    "sealed",
    "category",
    "reference",
    "leaked",
    "series",
    "factors",
}


class Export(NamedTuple):
    chunks: AsyncIterator[bytes]
    held_back: int | None = None  # For `dpo`, the pairs on prompts that are not open. For `votes`, the excluded ones.


async def export(
    caller: Caller, name: str, subject: Subject, format: writing.Format, snapshot: str | None = None
) -> Export:
    """By way of a temporary file, so that a slow reader holds no connection to the database."""
    if subject == "standings":
        rows = (await standings(caller, name, Filters(snapshot=snapshot), source="human", may_be_stale=False)).standings
        return Export(_written(format, Standing.__struct_fields__, _once([asdict(row) for row in rows])))

    arena = await arena_for(caller, name, "owner")
    if subject == "all" and format != "jsonl":
        raise InvalidInput("A whole export is JSON Lines. For CSV, export the votes and the outputs.")
    async with caller.database.transaction() as db:
        await log.add(
            db, arena.id, caller.user, "exported", f"{subject} of the snapshot {snapshot}" if snapshot else subject
        )
    with ExitStack() as on_failure:
        spool = on_failure.enter_context(tempfile.SpooledTemporaryFile(MB))
        async with as_of(caller, name, snapshot) as db:
            chunks, held_back = await _read(db, arena.id, subject, format)
            async for chunk in chunks:
                spool.write(chunk)
        on_failure.pop_all()
    return Export(_from_start(spool), held_back)


async def _read(db: Connection, arena_id: int, subject: Subject, format: writing.Format) -> Export:
    if subject == "votes":
        excluded = await exports.count_excluded_votes(db, arena_id)
        return Export(_written(format, _VOTE_FIELDS, exports.votes(db, arena_id)), excluded or None)
    unused = {"escaped", *await _unused_fields(db, arena_id)}
    if subject == "dpo":
        criterion_id = await criteria.id_of(db, arena_id, await criterion_of(db, arena_id, None))
        held_back = await exports.count_other_preferences(db, arena_id, criterion_id)
        fields = _without(unused, ("prompt", *attachment_fields(), "chosen", "rejected"))
        return Export(_written(format, fields, _for_tuning(db, arena_id, criterion_id)), held_back)
    if subject == "all":
        return Export(_with_end(_whole(db, arena_id, _without(unused | _SAID_ONCE, (*fields_of("outputs"), "canary")))))
    fields = _without(unused, (*fields_of("outputs"), *_ONLY_EXPORTED, "canary"))
    return Export(_written(format, fields, _outputs(db, arena_id)))


def _without(unused: set[str], fields: Iterable[str]) -> tuple[str, ...]:
    return tuple(field for field in fields if field not in unused)


async def _whole(db: Connection, arena_id: int, output_fields: tuple[str, ...]) -> exports.Records:
    found = await setup.read(db, arena_id)
    yield msgspec.to_builtins([found.arena, *found.criteria, *found.variants, *found.voters, *found.exclusions])
    states = {each.prompt_id: msgspec.to_builtins(each) for each in found.prompts}
    async for batch in exports.prompt_texts(db, arena_id):
        for each in batch:
            each |= await _attachment(db, each["attachment_id"])
            yield [states[each["prompt_id"]] | _line("prompt", ("prompt", "messages", *attachment_fields()), each)]
    async for batch in _outputs(db, arena_id):
        yield [_line("output", output_fields, each) for each in batch]
    async for batch in exports.votes(db, arena_id, with_excluded=True):
        yield [_line("vote", _VOTE_FIELDS, each) for each in batch]


def _line(kind: str, fields: tuple[str, ...], record: dict[str, Any]) -> dict[str, Any]:
    return {whole.KIND: kind} | {field: record[field] for field in fields if record[field] is not None}


async def _with_end(records: exports.Records) -> AsyncIterator[bytes]:
    """The last line counts them all, so that an import can tell a file that was cut short."""
    lines = 1
    async for batch in records:
        lines += len(batch)
        yield writing.json_lines(batch)
    yield writing.json_lines([{whole.KIND: "end", "lines": lines}])


async def _unused_fields(db: Connection, arena_id: int) -> set[str]:
    medium = await outputs.medium_of(db, arena_id) or TEXT
    unused = {other.field for other in MEDIA.values() if other.field != medium.field}
    if not medium.is_prose:
        unused |= {"cut_off", "later_turns", *_ONLY_EXPORTED}
    if not await outputs.have_steps(db, arena_id):
        unused.add("transcript")
    attached = await files.media_of_prompts(db, arena_id)
    return unused | {field for field, each in attachment_fields().items() if each.name not in attached}


async def _outputs(db: Connection, arena_id: int) -> exports.Records:
    """A prompt's file is written with its first output only."""
    written, canary = set(), await arenas.canary(db, arena_id)
    async for batch in exports.outputs(db, arena_id):
        for record in batch:
            attachment_id = None if record["prompt_id"] in written else record["attachment_id"]
            written.add(record["prompt_id"])
            record["canary"] = canary if record["sealed"] else None
            content = await _data_url(db, record["file_id"]) or record["text"]
            record["transcript"] = transcripts.written(record["steps"], content) if record["steps"] else None
            content = None if record["steps"] else content
            yield [record | {MEDIA[record["medium"]].field: content} | await _attachment(db, attachment_id)]


async def _for_tuning(db: Connection, arena_id: int, criterion_id: int) -> exports.Records:
    """Voters never saw the reasoning, so their choice says nothing about it."""
    async for batch in exports.open_preferences(db, arena_id, criterion_id):
        for each in batch:
            record = {
                "prompt": each["messages"] or each["prompt"],
                **await _attachment(db, each["attachment_id"]),
            }
            for side in ("chosen", "rejected"):
                record[side] = (
                    await _data_url(db, each[f"{side}_file"]) or MEDIA[each["medium"]].answer_in(each[side]).text
                )
                if each["chosen_steps"] or each["rejected_steps"]:
                    record[side] = transcripts.written(visible(each[f"{side}_steps"]), record[side])
            yield [record]


async def _attachment(db: Connection, file_id: int | None) -> dict[str, str | None]:
    file = await files.find(db, file_id)
    return {
        field: medium.data_url(file.format, file.content) if file and file.medium is medium else None
        for field, medium in attachment_fields().items()
    }


async def _data_url(db: Connection, file_id: int | None) -> str | None:
    file = await files.find(db, file_id)
    return file.medium.data_url(file.format, file.content) if file else None


async def _written(format: writing.Format, fields: tuple[str, ...], records: exports.Records) -> AsyncIterator[bytes]:
    yield writing.header(format, fields)
    async for batch in records:
        yield writing.rows(format, fields, batch)


async def _from_start(spool: IO[bytes]) -> AsyncIterator[bytes]:
    with spool:
        spool.seek(0)
        while chunk := spool.read(MB):
            yield chunk


async def _once(batch: list[dict[str, object]]) -> exports.Records:
    yield batch
