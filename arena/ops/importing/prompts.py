"""Store batches of prompts that come without outputs."""

from arena.db import prompts
from arena.errors import InvalidInput
from arena.formats.prompts import PromptRecord
from arena.formats.remarks import Remarks
from arena.ops.importing.catalogue import Catalogue
from arena.ops.importing.images import add_prompt_images


async def add_prompts(catalogue: Catalogue, label: str, records: list[PromptRecord], remarks: Remarks) -> None:
    """A file fills in what a prompt lacks, and never overrules what is stored."""
    placed, pictured = {}, []
    for record in records:
        try:
            placed[number := catalogue.book.find(record.task.prompt_id, record.task.conversation)] = record
            pictured += [(record.row, number, record.task.prompt_image)] if record.task.prompt_image else []
        except InvalidInput as error:
            remarks.refuse(label, [record.row], error)
    await catalogue.store_prompts()
    await add_prompt_images(catalogue, label, pictured, remarks)

    by_id = {catalogue.prompt_ids[number]: record for number, record in placed.items()}
    changed = {}
    for prompt_id, known in (await prompts.details(catalogue.db, list(by_id))).items():
        record = by_id[prompt_id]
        filled = known._replace(
            category=known.category or record.category, reference=known.reference or record.reference
        )
        if known.sealed is None and (record.sealed is False or (catalogue.options.open and record.sealed is None)):
            filled = filled._replace(sealed=False)
        if filled != known:
            changed[prompt_id] = filled
    await prompts.set_details(catalogue.db, changed)
    catalogue.amended |= bool(changed)
