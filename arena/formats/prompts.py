"""A table's rows as checked prompts, for files that hold questions and no answers."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from arena.formats import cells
from arena.formats.columns import Columns
from arena.formats.table import Reading, Table
from arena.model.records import Conversation


class PromptRecord(NamedTuple):
    row: int
    prompt_id: str | None
    conversation: Conversation | None
    category: str | None
    reference: str | None
    sealed: bool | None


class PromptBatch(NamedTuple):
    records: list[PromptRecord]
    position: int


def read_prompts(table: Table, reading: Reading) -> Iterator[PromptBatch]:
    """Bad rows are left out and reported to `reading.remarks`."""
    for batch in table.batches():
        columns = Columns(table.label, batch, reading.remarks)
        texts = columns.read("prompt", partial(cells.prompt, reading.limits))
        chats = columns.read("messages", partial(cells.messages, reading.limits))
        columns.refuse(~(texts.array(bool, bool) | chats.array(bool, bool)), "there is no prompt or messages.")
        records = map(
            PromptRecord,
            batch.rows,
            columns.read("prompt_id", cells.name),
            (chat or text for chat, text in zip(chats, texts, strict=True)),
            columns.read("category", cells.name),
            columns.read("reference", lambda cell: cells.long_text(reading.limits, cell) or None),
            columns.read("sealed", cells.flag),
        )
        yield PromptBatch([each for place, each in enumerate(records) if not columns.refused[place]], batch.position)
