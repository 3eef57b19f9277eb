"""Store batches of prompts that come without outputs."""

from arena.db import prompts
from arena.errors import InvalidInput
from arena.formats.prompts import PromptRecord
from arena.formats.remarks import Remarks
from arena.ops.importing.catalogue import Catalogue
from arena.ops.importing.images import add_prompt_images

CONTRADICTED = "sealed contradicts an earlier row of the same prompt."


async def add_prompts(catalogue: Catalogue, label: str, records: list[PromptRecord], remarks: Remarks) -> None:
    """A file fills in what a prompt lacks, and never overrules what is stored."""
    placed = []
    for record in records:
        try:
            placed.append((catalogue.book.find(record.task.prompt_id, record.task.conversation), record))
        except InvalidInput as error:
            remarks.refuse(label, [record.row], error)
    await catalogue.store_prompts()
    pictured = [(record.row, number, record.task.prompt_image) for number, record in placed if record.task.prompt_image]
    await add_prompt_images(catalogue, label, pictured, remarks)

    stored = await prompts.details(catalogue.db, list({catalogue.prompt_ids[number] for number, _ in placed}))
    merged = dict(stored)
    for number, record in placed:
        prompt_id, given = (
            catalogue.prompt_ids[number],
            prompts.Details(record.category, record.reference, record.sealed),
        )
        if stored[prompt_id].sealed is None and {merged[prompt_id].sealed, record.sealed} == {True, False}:
            remarks.refuse(label, [record.row], CONTRADICTED)
        merged[prompt_id] = filled_in(merged[prompt_id], given, label, record.row, remarks)
    if catalogue.options.open:
        merged |= {prompt_id: each._replace(sealed=False) for prompt_id, each in merged.items() if each.sealed is None}
    changed = {prompt_id: each for prompt_id, each in merged.items() if each != stored[prompt_id]}
    await prompts.set_details(catalogue.db, changed)
    catalogue.amended |= bool(changed)


def filled_in(
    known: prompts.Details, given: prompts.Details, label: str, row: int, remarks: Remarks
) -> prompts.Details:
    """What is known stays, as an owner may have set it. A row that says otherwise gets a warning."""
    for field, old, new in zip(known._fields, known, given, strict=True):
        if None not in (old, new) and old != new:
            remarks.warn(label, [row], f"the prompt keeps the value of {field} that it has.")
    return given._replace(**{field: old for field, old in known._asdict().items() if old is not None})
