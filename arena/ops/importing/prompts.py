"""Store batches of prompts that come without outputs, and what any row says about its prompt."""

from collections.abc import Sequence

from arena.db import prompts
from arena.errors import InvalidInput
from arena.formats.prompts import PromptRecord
from arena.formats.remarks import Remarks
from arena.model.records import OutputRecord
from arena.ops.importing.catalogue import Catalogue
from arena.ops.importing.images import add_prompt_images


class PromptImport:
    def __init__(self, catalogue: Catalogue, remarks: Remarks) -> None:
        self._catalogue, self._remarks = catalogue, remarks
        self._details = PromptDetails(catalogue, remarks, sealed_by_default=None)

    async def add(self, label: str, records: list[PromptRecord]) -> None:
        catalogue, placed = self._catalogue, []
        for record in records:
            try:
                placed.append((catalogue.book.find(record.task.prompt_id, record.task.conversation), record))
            except InvalidInput as error:
                self._remarks.refuse(label, [record.row], error)
        await catalogue.store_prompts()
        pictured = [(each.row, number, each.task.prompt_image) for number, each in placed if each.task.prompt_image]
        await add_prompt_images(catalogue, label, pictured, self._remarks)
        await self._details.add(label, [(catalogue.prompt_ids[number], record) for number, record in placed])


class PromptDetails:
    """A file fills in what a prompt lacks. It never overrules what is stored, which an owner may have set."""

    def __init__(self, catalogue: Catalogue, remarks: Remarks, *, sealed_by_default: bool | None) -> None:
        """With no default, it is left to the import of a prompt's first outputs."""
        self._catalogue, self._remarks = catalogue, remarks
        self._sealed_by_default = False if catalogue.options.open else sealed_by_default
        self._sealed_as_given: dict[int, bool] = {}

    async def add(self, label: str, rows: Sequence[tuple[int, PromptRecord | OutputRecord]]) -> None:
        """Each row comes with the id of its prompt."""
        stored = await prompts.details(self._catalogue.db, list({prompt_id for prompt_id, _ in rows}))
        # A default that this import has applied gives way to a row that comes in a later batch or file.
        defaulted = self._catalogue.defaulted_prompts
        merged = {id: known._replace(sealed=None) if id in defaulted else known for id, known in stored.items()}
        for prompt_id, record in rows:
            merged[prompt_id] = self._merged(label, prompt_id, merged[prompt_id], record)
        for prompt_id, details in merged.items():
            defaulted.discard(prompt_id)
            if details.sealed is None:
                defaulted.add(prompt_id)
                merged[prompt_id] = details._replace(sealed=self._sealed_by_default)
        changed = {prompt_id: details for prompt_id, details in merged.items() if details != stored[prompt_id]}
        await prompts.set_details(self._catalogue.db, changed)
        self._catalogue.amended |= bool(changed)

    def _merged(
        self, label: str, prompt_id: int, known: prompts.Details, record: PromptRecord | OutputRecord
    ) -> prompts.Details:
        if record.sealed is not None and self._sealed_as_given.setdefault(prompt_id, record.sealed) != record.sealed:
            self._remarks.refuse(label, [record.row], "sealed contradicts an earlier row of the same prompt.")
        asked_open = record.sealed is None and self._catalogue.options.open and known.sealed is not None
        given = prompts.Details(record.category, record.reference, False if asked_open else record.sealed)
        for field, old, new in zip(known._fields, known, given, strict=True):
            if None not in (old, new) and old != new:
                self._remarks.warn(label, [record.row], f"the prompt keeps the value of {field} that it has.")
        return given._replace(**{field: old for field, old in known._asdict().items() if old is not None})
