"""A table's rows as checked prompts, for files that hold questions and no answers."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from arena.errors import InvalidInput
from arena.imports.table import Reading, Table
from arena.imports.validation import cells
from arena.imports.validation.columns import Columns, Records
from arena.imports.validation.files import FileSource, source_in
from arena.media.medium import fingerprint
from arena.media.text.answers import conversation_fingerprint
from arena.records import Conversation


class Task(NamedTuple):
    """What a row says of its prompt, to find it by."""

    prompt_id: str | None
    conversation: Conversation | None
    prompt_image: FileSource | None


class PromptRecord(NamedTuple):
    row: int
    task: Task
    category: str | None
    reference: str | None
    sealed: bool | None


def read_prompts(table: Table, reading: Reading) -> Iterator[Records[PromptRecord]]:
    """Bad rows are left out and reported to `reading.remarks`."""
    for batch in table.batches():
        columns = Columns(table.label, batch, reading.remarks)
        tasks = tasks_in(columns, table, reading)
        columns.refuse(np.array([not any(task[1:]) for task in tasks]), "there is no prompt or messages.")
        records = map(
            PromptRecord,
            batch.rows,
            tasks,
            columns.read("category", cells.name),
            columns.read("reference", lambda cell: cells.long_text(reading.limits, cell) or None),
            columns.read("sealed", cells.flag),
        )
        yield Records([each for place, each in enumerate(records) if not columns.refused[place]], batch.position)


def tasks_in(columns: Columns, table: Table, reading: Reading) -> list[Task]:
    ids = columns.read("prompt_id", cells.name)
    texts = columns.read("prompt", partial(cells.prompt, reading.limits))
    chats = columns.read("messages", partial(cells.messages, reading.limits))
    images = columns.read("prompt_image", partial(source_in, reading.limits, table.locate))
    tasks = [Task(key, chat or text, image) for key, text, chat, image in zip(ids, texts, chats, images, strict=True)]
    for place, task in enumerate(tasks):
        if task.prompt_image and not task.prompt_id:
            try:
                tasks[place] = task._replace(prompt_id=_key_of(task.conversation or (), task.prompt_image))
            except InvalidInput as error:
                columns.refuse(np.arange(len(tasks)) == place, error)
    return tasks


def _key_of(conversation: Conversation, image: FileSource) -> str:
    """Many prompts may share one text, such as "Describe this", so the image is part of what tells them apart."""
    return f"p-{fingerprint(conversation_fingerprint(conversation) + image.content()).hex()[:16]}"
