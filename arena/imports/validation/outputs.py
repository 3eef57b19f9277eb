"""A table's rows as checked records of outputs, or of prompts that come without any."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import cache, partial
from itertools import zip_longest
from typing import Any, NamedTuple

import msgspec
import numpy as np

from arena.base.names import checked_name
from arena.base.wording import listed, quoted
from arena.config import Limits
from arena.errors import InvalidInput
from arena.imports.fields import FACTOR, UnknownLayout, holds_outputs
from arena.imports.remarks import Remarks, labelled
from arena.imports.table import Batch, Reading, Table
from arena.imports.validation import cells, transcripts
from arena.imports.validation.columns import Coded, Columns, Records
from arena.imports.validation.files import FileSource, is_address, is_data_url, source_in
from arena.imports.validation.runs import Run, run_of, without_calls
from arena.media import MEDIA, attachment_fields, medium_of_file
from arena.media.medium import Content, Medium, fingerprint
from arena.media.text.answers import conversation_fingerprint
from arena.media.text.medium import TEXT
from arena.media.text.steps import with_steps
from arena.records import Conversation, Steps, as_messages

_FILES_IN_A_STEP = 16


class Attachment(NamedTuple):
    """A prompt's own file."""

    medium: Medium
    source: FileSource

    def checked_format(self, content: bytes, limits: Limits) -> str:
        with labelled(self.source.name):
            format = self.medium.check(content, self.source.claimed, limits)
            self.medium.measure(content)  # Only decoding finds all damage.
        return format


class Task(NamedTuple):
    """What a row says of its prompt, to find it by."""

    prompt_id: str | None
    conversation: Conversation | None
    attachment: Attachment | None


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


def tasks_in(
    columns: Columns, table: Table, reading: Reading, conversations: Iterable[Conversation | None] | None = None
) -> list[Task]:
    ids = columns.read("prompt_id", cells.name)
    if conversations is None:
        conversations = (as_messages(chat) if chat else text for text, chat in _asked(columns, reading.limits))
    files: list[Attachment | None] = [None] * len(columns.refused)
    for field, medium in attachment_fields().items():
        sources = list(columns.read(field, partial(source_in, reading.limits, table.locate)))
        has_two = np.array([bool(own and other) for own, other in zip(sources, files, strict=True)], bool)
        columns.refuse(has_two, "a prompt has an image or a recording, not both.")
        files = [Attachment(medium, own) if own else other for own, other in zip(sources, files, strict=True)]
    tasks = list(map(Task, ids, conversations, files))
    for place, task in enumerate(tasks):
        if task.attachment and not task.prompt_id:
            try:
                tasks[place] = task._replace(prompt_id=_key_of(task.conversation or (), task.attachment.source))
            except InvalidInput as error:
                columns.refuse(np.arange(len(tasks)) == place, error)
    return tasks


def _asked(columns: Columns, limits: Limits) -> Iterator[tuple[Conversation | None, Steps | None]]:
    texts = columns.read("prompt", partial(cells.prompt, limits))
    return zip(texts, columns.read("messages", partial(transcripts.read, limits)), strict=True)


def _runs(columns: Columns, limits: Limits, outputs: Iterable[str | None], files: Iterable[bool]) -> list[Run]:
    runs = []
    given = zip(_asked(columns, limits), columns.read("transcript", partial(transcripts.read, limits)), strict=True)
    for place, (((text, chat), transcript), output, is_file) in enumerate(zip(given, outputs, files, strict=True)):
        runs.append(Run(as_messages(chat) if chat else text, (), output))
        if (chat or transcript) and not is_file:
            try:
                runs[-1] = run_of(text, chat, transcript, output)
            except InvalidInput as error:
                columns.refuse(np.arange(len(columns.rows)) == place, error)
    return runs


def _key_of(conversation: Conversation, file: FileSource) -> str:
    """Many prompts may share one text, such as "Describe this", so the file is part of what tells them apart."""
    return f"p-{fingerprint(conversation_fingerprint(conversation) + file.content()).hex()[:16]}"


class OutputRecord(msgspec.Struct, frozen=True, kw_only=True):
    row: int
    prompt_id: str | None
    conversation: Conversation | None
    variant: str
    medium: Medium
    output: str | FileSource
    attachment: Attachment | None = None
    sample: int = 0
    sealed: bool | None = None
    leaked: bool | None = None  # Its prompt was found in training text.
    category: str | None = None
    reference: str | None = None
    contexts: tuple[str, ...] | None = None  # Retrieved passages.
    series: str | None = None
    factors: dict[str, str] = {}
    cost: float | None = None
    latency_ms: float | None = None
    cut_off: bool | None = None
    later_turns: Conversation | None = None  # Between the prompt and the output.
    steps: Steps = ()  # Of a transcript, whose final answer is the output.
    system_prompt: str | None = None  # The variant's own.
    # What releases before transcripts stored for this row, so that it adds nothing when it comes again.
    former_prompt: Conversation | None = None
    former_output: str | None = None

    def identities(self, content: Content) -> list[bytes]:
        """The fingerprint to store, and then any other that it may be stored with."""
        own = fingerprint(content)
        return [with_steps(own, self.steps), fingerprint(self.former_output or content)] if self.steps else [own]

    def content(self) -> Content:
        return self.output if isinstance(self.output, str) else self.output.content()

    def naming_its_file(self) -> AbstractContextManager[object]:
        """Puts a file's name before the errors that are raised within."""
        return nullcontext() if isinstance(self.output, str) else labelled(self.output.name)

    def checked_format(self, content: Content, limits: Limits) -> str:
        return self.medium.check(content, "" if isinstance(self.output, str) else self.output.claimed, limits)


def read_outputs(table: Table, reading: Reading) -> Iterator[Records[OutputRecord]]:
    """Bad rows are left out and reported to `reading.remarks`."""
    variant, file = reading.naming.variant, partial(source_in, reading.limits, table.locate)
    has_text = cache(lambda: any(map(cells.is_filled, table.cells("output"))))
    position = 0
    answers: dict[str, bool] = {}  # For each variant, whether any output is not blank.
    amount = cells.amounts(lambda: table.cells("cost", "latency_ms"), doubt_points=table.separator == ";")
    long_text = partial(cells.long_text, reading.limits)

    def output(cell: Any) -> str | None:
        # A data frame holds an empty cell as NaN. A null is a failure, which must not count as an answer.
        return None if cell is None else long_text(cell) or ""

    for batch in _without_name_clashes(table, reading.remarks):
        columns = Columns(table.label, batch, reading.remarks)
        variants = columns.read("variant", cells.name)
        texts = columns.read(TEXT.field, output)
        sources: list[tuple[Medium, Any]] = [(TEXT, text) for text in texts]
        for medium in MEDIA.values():
            if medium.field != TEXT.field and medium.field in batch.columns:
                found = _sources(columns, batch, medium, file if medium.is_file else long_text, beside_text=has_text())
                sources = [(medium, own) if own else other for own, other in zip(found, sources, strict=True)]
        # Another tool's reader gives a transcript whole, and as the output what it gave before there were any.
        answers_given = _unless_filled(texts, batch.columns.get("transcript", ()) if table.layout.tool else ())
        runs = _runs(columns, reading.limits, answers_given, (medium is not TEXT for medium, _ in sources))
        sources = [(TEXT, run.answer) if each[0] is TEXT else each for each, run in zip(sources, runs, strict=True)]
        if (
            not position
            and not holds_outputs(batch.columns)
            and not columns.refused.any()
            and all(run.answer is None for run in runs)
        ):
            raise UnknownLayout(table.label, table.layout.found)
        tasks = tasks_in(columns, table, reading, (run.conversation for run in runs))
        details: dict[str, Any] = {
            "system_prompt": columns.read("system_prompt", lambda cell: long_text(cell) or None),
            "sample": columns.read("sample", cells.sample),
            "sealed": columns.read("sealed", cells.flag),
            "leaked": columns.read("leaked", cells.flag),
            "category": columns.read("category", cells.name),
            "reference": columns.read("reference", lambda cell: long_text(cell) or None),
            "contexts": columns.read("contexts", partial(cells.passages, reading.limits)),
            "series": columns.read("series", cells.name),
            "cost": columns.read("cost", amount),
            "latency_ms": columns.read("latency_ms", amount),
            "cut_off": columns.read("cut_off", cells.flag),
            "later_turns": columns.read("later_turns", partial(cells.messages, reading.limits)),
        }
        factors, chats = _factors(columns, batch), batch.columns.get("messages")

        unnamed = variant or variant_of_file(table)
        columns.refuse(np.array([not any(task) for task in tasks]), "there is no prompt, messages or prompt_id.")
        field = next((each.field for each in MEDIA.values() if each.field in table.layout.headers), TEXT.field)
        columns.refuse(
            np.array([source is None for _, source in sources]),
            'output is missing. For a blank, give "".' if field == TEXT.field else f"{field} is empty.",
        )
        columns.refuse(~variants.array(bool, bool) & (unnamed is None), "variant is empty.")

        records = [
            OutputRecord(
                row=row,
                **tasks[place]._asdict(),
                medium=sources[place][0],
                output=sources[place][1],
                steps=runs[place].steps,
                former_prompt=without_calls(chats[place]) if chats and runs[place].steps and texts.at(place) else None,
                former_output=texts.at(place) if runs[place].steps else None,
                factors=factors[place],
                variant=reading.naming.rename(variants.at(place) or unnamed or ""),
                **{field: column.at(place) for field, column in details.items()},
            )
            for place, row in enumerate(batch.rows)
            if not columns.refused[place]
        ]
        for record in records:
            is_blank = isinstance(record.output, str) and not record.output.strip()
            answers[record.variant] = answers.get(record.variant, False) or not is_blank
        yield from _in_steps(records, position, position := batch.position)
    if silent := [quoted(name) for name, has_answered in answers.items() if not has_answered]:
        column = quoted(table.layout.headers.get("output", "output"))
        reading.remarks.warn(table.label, [], f"the column {column} is empty in every row of {listed(silent)}.")


def _unless_filled(texts: Iterable[str | None], others: Iterable[Any]) -> Iterator[str | None]:
    return (None if other else text for text, other in zip_longest(texts, others))


def _factors(columns: Columns, batch: Batch) -> list[dict[str, str]]:
    """From the field `factors`, and from a column for each."""
    own = {field: columns.read(field, cells.name) for field in batch.columns if field.startswith(FACTOR)}
    return [
        levels | {field.removeprefix(FACTOR): level for field, column in own.items() if (level := column.at(place))}
        for place, levels in enumerate(columns.read("factors", cells.factors))
    ]


def _in_steps(records: list[OutputRecord], start: int, end: int) -> Iterator[Records[OutputRecord]]:
    """A row with a file takes a thousand times as long, so progress is told every few of them."""
    if not any(record.medium.is_file or record.attachment for record in records):
        yield Records(records, end)
        return
    for done in range(0, len(records), _FILES_IN_A_STEP):
        some = records[done : done + _FILES_IN_A_STEP]
        yield Records(some, start + (end - start) * (done + len(some)) // len(records))


def _sources(
    columns: Columns, batch: Batch, medium: Medium, read: Callable[[Any], str | FileSource | None], *, beside_text: bool
) -> Coded[str | FileSource | None]:
    """Beside a text, such a column is likely to be the prompt's, or an address that means nothing here."""
    if not beside_text:
        return columns.read(medium.field, read)
    texts = batch.columns.get(TEXT.field, [None] * len(batch.rows))
    filled = np.array(list(map(cells.is_filled, batch.columns[medium.field])))
    both = filled & np.array([text is not None for text in texts])
    columns.warn(
        both, f"the output is text, so its {medium.field} is passed over. A prompt's own goes in prompt_{medium.field}."
    )
    return columns.read(medium.field, read, skip=both)


def variant_of_file(table: Table) -> str | None:
    """A gap in a variant column is a mistake, so the file's name serves only where there is no column."""
    if table.stem is None or "variant" in table.layout.headers:
        return None
    return checked_name(table.stem, "The file's name")


def _without_name_clashes(table: Table, remarks: Remarks) -> Iterator[Batch]:
    """The table's batches. A column that was mapped, or that is needed to tell the prompt, always stays."""
    headers = table.layout.headers
    may_do_without = "output" in headers and not headers.keys().isdisjoint(("prompt_id", "prompt", "messages"))

    @cache
    def is_name_clash(field: str) -> bool:
        what, fits = _FORMS[field]
        if fits(filter(cells.is_filled, table.cells(field))):
            return False
        column = quoted(headers.get(field, field))
        remarks.warn(table.label, [], f"the column {column} is passed over, as it does not hold {what}.")
        return True

    for batch in table.batches():
        doubtful = [field for field in _FORMS if may_do_without and field not in table.layout.mapped]
        if "transcript" not in (*doubtful, *table.layout.mapped) and holds_outputs(headers):  # Such as a recording's.
            doubtful.append("transcript")
        filled = [field for field in doubtful if any(map(cells.is_filled, batch.columns.get(field, ())))]
        dropped = set(filter(is_name_clash, filled))
        yield batch._replace(columns={field: each for field, each in batch.columns.items() if field not in dropped})


def _are_flags(column: Iterable[Any]) -> bool:
    """All of them, since counts begin with 0 and 1 too."""
    try:
        for cell in column:
            cells.flag(cell)
    except InvalidInput:
        return False
    return True


def _has_messages(column: Iterable[Any]) -> bool:
    return any(
        ("role" in cell.lower() or "_call" in cell) and cell.lstrip().startswith("[")
        if isinstance(cell, str)
        else _is_chat(cell)
        for cell in column
    )


def _is_chat(cell: Any) -> bool:
    return cells.is_list(cell) and any(isinstance(item, Mapping) for item in cell)


def _has_files(column: Iterable[Any]) -> bool:
    texts = (cell.strip() for cell in column if isinstance(cell, str))
    return any(is_data_url(text) or (medium_of_file(text) and not is_address(text)) for text in texts)


_FORMS: dict[str, tuple[str, Callable[[Iterable[Any]], bool]]] = {
    "cut_off": ("only true and false", _are_flags),
    "transcript": ("lists of messages", _has_messages),
    "later_turns": ("lists of messages", _has_messages),
    **{field: (f"paths of {each.many}, or data: URLs", _has_files) for field, each in attachment_fields().items()},
}
