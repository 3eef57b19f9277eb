"""Store batches of prompts that come without outputs, and what any row says about its prompt."""

import asyncio
from collections.abc import Sequence

from arena.arenas.queries import files, holdings, outputs, prompts
from arena.base.wording import listed, quoted
from arena.errors import InvalidInput
from arena.imports.ops.context import ImportContext
from arena.imports.validation.outputs import Attachment, OutputRecord, PromptRecord
from arena.media.medium import fingerprint
from arena.records import Conversation, split_system

_Record = PromptRecord | OutputRecord
_Stored = dict[int, prompts.Details]


class PromptImport:
    def __init__(self, context: ImportContext) -> None:
        self._context, self._remarks = context, context.remarks
        self._details = PromptDetails(context, sealed_by_default=None)

    async def add(self, label: str, records: list[PromptRecord]) -> None:
        context, placed = self._context, []
        for record in records:
            try:
                placed.append((await self._find(record.task.prompt_id, record.task.conversation), record))
            except InvalidInput as error:
                self._remarks.refuse(label, [record.row], error)
        await context.store_prompts()
        context.listed_prompts.update(number for number, _ in placed)
        attached = [(each.row, number, each.task.attachment) for number, each in placed if each.task.attachment]
        await add_attachments(context, label, attached)
        rows = [(context.prompt_ids[number], record) for number, record in placed]
        await holdings.add(context.db, context.import_id, "prompt", (prompt_id for prompt_id, _ in rows))
        await self._details.add(label, rows)

    async def _find(self, key: str | None, conversation: Conversation | None) -> int:
        """A stored prompt is still the same one after it has handed its system message to its outputs."""
        context, index = self._context, self._context.prompt_index
        system, rest = split_system(conversation or ())
        number = index.known(key, rest) if system and index.has_text(key, rest) else None
        if number is not None and number < len(context.prompt_ids) and not index.may_revise:
            uses = await outputs.system_prompts(context.db, [context.prompt_ids[number]])
            if any(own == system for _, _, own in uses):
                conversation = rest
        return index.find(key, conversation)


class PromptDetails:
    """A file fills in what a prompt lacks. It never overrules what is stored, which an owner may have set, except
    that it can seal."""

    def __init__(self, context: ImportContext, *, sealed_by_default: bool | None) -> None:
        """With no default, it is left to the import of a prompt's first outputs."""
        self._context, self._remarks = context, context.remarks
        self._sealed_by_default = False if context.options.open else sealed_by_default
        self._sealed_as_given: dict[int, bool] = {}

    async def add(self, label: str, rows: Sequence[tuple[int, _Record]]) -> None:
        """Each row comes with the id of its prompt."""
        stored = await prompts.details(self._context.db, list({prompt_id for prompt_id, _ in rows}))
        # A default that this import has applied gives way to a row that comes in a later batch or file.
        defaulted = self._context.defaulted_prompts
        merged = {id: known._replace(sealed=None) if id in defaulted else known for id, known in stored.items()}
        for prompt_id, record in rows:
            merged[prompt_id] = self._merged(label, prompt_id, merged[prompt_id], record)
        for prompt_id, details in merged.items():
            defaulted.discard(prompt_id)
            if details.sealed is None:
                defaulted.add(prompt_id)
                merged[prompt_id] = details._replace(sealed=self._sealed_by_default)
        changed = {prompt_id: details for prompt_id, details in merged.items() if details != stored[prompt_id]}
        await prompts.set_details(self._context.db, changed)
        self._context.amended |= bool(changed)
        await self._hold(rows, stored, merged)

    async def _hold(self, rows: Sequence[tuple[int, _Record]], before: _Stored, after: _Stored) -> None:
        db, import_id = self._context.db, self._context.import_id
        given: dict[holdings.Detail, set[int]] = {
            "category": {id for id, row in rows if row.category and row.category == after[id].category},
            "reference": {id for id, row in rows if row.reference and row.reference == after[id].reference},
            "open": {id for id, row in rows if after[id].sealed is False and self._asks_open(row)},
        }
        for detail, ids in given.items():
            filled = {id for id in ids if getattr(before[id], "sealed" if detail == "open" else detail) is None}
            await holdings.add(db, import_id, detail, filled)
            await holdings.share(db, import_id, detail, ids - filled)

    def _asks_open(self, record: _Record) -> bool:
        return self._context.options.open if record.sealed is None else not record.sealed

    def _merged(self, label: str, prompt_id: int, known: prompts.Details, record: _Record) -> prompts.Details:
        if record.sealed is not None and self._sealed_as_given.setdefault(prompt_id, record.sealed) != record.sealed:
            self._remarks.refuse(label, [record.row], "sealed contradicts an earlier row of the same prompt.")
        asked_open = record.sealed is None and self._context.options.open and known.sealed is not None
        given = prompts.Details(record.category, record.reference, False if asked_open else record.sealed)
        if record.sealed and known.sealed is False:
            self._remarks.warn(label, [record.row], "the prompt was open, and is now sealed.")
            known = known._replace(sealed=True)
        for field, old, new in zip(known._fields, known, given, strict=True):
            if None not in (old, new) and old != new:
                self._remarks.warn(label, [record.row], f"the prompt keeps the value of {field} that it has.")
        return given._replace(**{field: old for field, old in known._asdict().items() if old is not None})


async def seal_copies(context: ImportContext) -> None:
    if keys := await prompts.seal_copies(context.db, context.arena_id):
        context.amended = True
        sealed = listed([quoted(key) for key in keys])
        context.summary.warnings.append(f"These hold the text of a sealed prompt, and so are sealed too: {sealed}.")


async def add_attachments(context: ImportContext, label: str, rows: list[tuple[int, int, Attachment]]) -> None:
    """Each is a row, its prompt's number in the index, and its file. A prompt's file never changes."""
    if not rows:
        return
    rows = [(row, context.prompt_ids[number], source) for row, number, source in rows]
    known = await files.of_prompts(context.db, [prompt_id for _, prompt_id, _ in rows])
    for (prompt_id, attachment), row in {(prompt, file): row for row, prompt, file in reversed(rows)}.items():
        medium, source = attachment
        try:
            digest = fingerprint(content := await asyncio.to_thread(source.content))
            if prompt_id not in known:
                format = await asyncio.to_thread(attachment.checked_format, content, context.limits)
                attachment_id = await files.add(context.db, context.arena_id, files.File(medium, format, content))
                await files.give_to_prompt(context.db, prompt_id, attachment_id)
                await holdings.add(context.db, context.import_id, "attachment", [prompt_id])
                known[prompt_id], context.amended = digest, True
            elif known[prompt_id] == digest:
                await holdings.share(context.db, context.import_id, "attachment", [prompt_id])
            else:
                raise InvalidInput(f"{source.name}: the prompt has a different file. A changed prompt needs a new id.")
        except InvalidInput as error:
            context.remarks.refuse(label, [row], error)
