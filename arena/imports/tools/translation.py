"""Turn tables in other tools' layouts into tables of prompts, outputs and votes."""

from collections import defaultdict
from collections.abc import Generator, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from arena.base.wording import quoted
from arena.imports.fields import Kind, Layout, fields_of
from arena.imports.remarks import Remarks, Unheard
from arena.imports.table import Batch, Reading, Table, chunks
from arena.imports.tools.items import Items
from arena.imports.tools.tool import Answer, Battle, Question, Tool
from arena.imports.validation.cells import storable
from arena.media.text.answers import fingerprint
from arena.records import Conversation, is_plain

Row = tuple[Kind, dict[str, Any]]


def translated(tables: list[Table], reading: Reading) -> list[Table]:
    """Answers find their questions in any of the tables."""
    sources = [Items(table, reading.naming.sides) for table in tables]
    tools = {source.tool for source in sources}
    questions = {tool: _questions(tool.questions, sources, reading.remarks) for tool in tools if tool.questions}
    # Once they are joined, requests have served their purpose, and their ids should not outlive them.
    used_up = {tool.questions for tool in tools if tool.local_ids}
    translations = [
        _Translation(source, questions.get(source.tool, {})) for source in sources if source.tool not in used_up
    ]
    for source in sources:
        if source.tool in used_up:
            _report_unanswered(source, sources, reading.remarks)
    found = [table for translation in translations for table in translation.tables(reading.remarks)]
    reading.remarks.raise_errors()
    return found


def _questions(tool: Tool, sources: list[Items], remarks: Remarks) -> dict[str, Question]:
    questions: dict[str, Question] = {}
    for source in (source for source in sources if source.tool is tool):
        for row, found, _ in source.read(Unheard()):
            if isinstance(found, Question) and questions.setdefault(found.prompt_id, found).prompt != found.prompt:
                cause = f"the id {quoted(found.prompt_id)} stands for two prompts. Import each with its own answers."
                remarks.refuse(source.table.label, [row], cause)
    return questions


def _report_unanswered(requests: Items, sources: list[Items], remarks: Remarks) -> None:
    answers = (source.table for source in sources if source.tool.questions is requests.tool)
    answered = {str(cell).strip() for table in answers for cell in table.cells(requests.tool.needs[0])}
    for row, found, _ in requests.read(remarks):
        if isinstance(found, Question) and found.prompt_id not in answered:
            remarks.warn(requests.table.label, [row], "left out, as the request has no response.")


class _Translation:
    def __init__(self, source: Items, questions: dict[str, Question]) -> None:
        self._source, self._questions = source, questions

    def tables(self, remarks: Remarks) -> list[Table]:
        """Reads the file once, to learn what it holds and to make every remark about it."""
        fields: defaultdict[Kind, set[str]] = defaultdict(set)
        for _, (kind, cells), _ in self._rows(remarks):
            fields[kind].update(cells)
        table, tool = self._source.table, self._source.tool
        if tool.local_ids and fields and not self._questions:
            cause = "its input file was not given, so each id is taken as that of a prompt in the arena."
            remarks.warn(table.label, [], cause)
        numbering = object() if {"outputs", "votes"} <= fields.keys() else None
        layouts = [
            Layout(kind, {field: field for field in fields_of(kind) if field in present}, tool=tool.name)
            for kind, present in fields.items()
        ]
        return [
            replace(table, layout=layout, batches=partial(self._batches, layout), numbering=numbering)
            for layout in layouts
        ]

    def _batches(self, layout: Layout) -> Iterator[Batch]:
        rows = self._rows(Unheard())
        for chunk in chunks((row, cells, position) for row, (kind, cells), position in rows if kind == layout.kind):
            columns = {field: [cells.get(field) for _, cells, _ in chunk] for field in layout.headers}
            yield Batch([row for row, _, _ in chunk], columns, chunk[-1][2])

    def _rows(self, remarks: Remarks) -> Iterator[tuple[int, Row, int]]:
        rows = Rows()
        for number, found, position in self._source.read(remarks):
            if isinstance(found, Answer) and not found.prompt and self._questions:
                if question := self._questions.get(found.prompt_id or ""):
                    prompt_id = None if self._source.tool.local_ids else found.prompt_id
                    found = replace(found, prompt=question.prompt, prompt_id=prompt_id)
                elif self._source.tool.local_ids:
                    remarks.refuse(self._source.table.label, [number], "no request in the input file has this id.")
            for row in rows.of(found):
                yield number, row, position


class Rows:
    """For one pass over a file. Every pass numbers samples alike, so one pass's votes fit another's outputs."""

    def __init__(self) -> None:
        self._samples: dict[bytes, dict[bytes, int]] = {}

    def of(self, item: Question | Answer | Battle) -> Iterator[Row]:
        if isinstance(item, Question):
            yield _row("prompts", item, prompt_id=item.prompt_id)
        elif isinstance(item, Answer):
            yield from self._output(item)
        else:
            yield from self._battle(item)

    def _battle(self, battle: Battle) -> Iterator[Row]:
        vote = {"variant_a": battle.variants[0], "variant_b": battle.variants[1], "winner": battle.winner}
        details = {field: cell for field, cell in battle.details.items() if field != "variant"}
        for side, variant, text in zip("ab", battle.variants, battle.texts or (), strict=False):
            answer = Answer(text, variant, battle.prompt, details=details)
            vote[f"sample_{side}"] = yield from self._output(answer)
        yield _row("votes", battle, **vote)

    def _output(self, answer: Answer) -> Generator[Row, None, int]:
        """Returns the sample. An answer that has come before gives no second row."""
        kind, cells = _row("outputs", answer, prompt_id=answer.prompt_id, variant=answer.variant, output=answer.text)
        if "sample" not in cells:
            turns = (f"{message.role}\0{message.content.strip()}" for message in answer.prompt)
            place = _digest("\0".join([str(cells.get("variant")), str(cells.get("prompt_id")), *turns]))
            known, text = self._samples.setdefault(place, {}), _digest(answer.text)
            if text in known:
                return known[text]
            cells["sample"] = known[text] = len(known)
        yield kind, cells
        return int(cells["sample"])


def _row(kind: Kind, item: Question | Answer | Battle, **cells: Any) -> Row:
    cells |= {"prompt": _prompt(item.prompt)} | {key: cell for key, cell in item.details.items() if cell is not None}
    return kind, {field: cells[field] for field in fields_of(kind) if cells.get(field) is not None}


def _prompt(conversation: Conversation) -> str | list[dict[str, str]] | None:
    if is_plain(conversation):
        return conversation[0].content
    return [{"role": message.role, "content": message.content} for message in conversation] or None


def _digest(text: str) -> bytes:
    return fingerprint(storable(text))
