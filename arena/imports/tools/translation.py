"""Turn tables in other tools' layouts, record by record, into tables of prompts, outputs and votes."""

from collections import defaultdict
from collections.abc import Container, Generator, Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from arena.base.wording import quoted
from arena.errors import InvalidInput
from arena.imports.fields import Kind, Layout, fields_of, plain
from arena.imports.remarks import IgnoredRemarks, Remarks
from arena.imports.table import Batch, Reading, Table, chunks
from arena.imports.tools import chats, tool
from arena.imports.tools.recognition import DETAILS, TOOLS
from arena.imports.tools.sheets import OF_RATER
from arena.imports.tools.tool import Answer, Battle, Fields, Note, Question, Skipped, Tool
from arena.imports.validation import cells, transcripts
from arena.imports.validation.cells import storable
from arena.media.text.answers import fingerprint

Found = Question | Answer | Battle
Row = tuple[Kind, dict[str, Any]]


class Items:
    def __init__(self, table: Table, sides: tuple[str, str] | None) -> None:
        self.table, self.tool, self._sides = table, TOOLS[table.layout.tool or ""], sides
        own = set(map(plain, self.tool.headers))
        self._details = [field for field in DETAILS if plain(field) not in own and field != "escaped"]

    def read(self, remarks: Remarks) -> Iterator[tuple[int, Found, int]]:
        """Each item with its row and its position. Records that give none are reported to `remarks`."""
        label = self.table.label
        for row, record, position in self._records():
            try:
                items = list(self._of_record({**record, **self._facts}))
            except Skipped as cause:
                remarks.warn(label, [row], f"left out, as {cause}")
            except InvalidInput as error:
                remarks.refuse(label, [row], error)
            except RecursionError:
                remarks.refuse(label, [row], "a value is nested too deeply.")
            else:
                for item in items:
                    if isinstance(item, Note):
                        remarks.warn(label, [row], item.cause)
                    else:
                        yield row, item, position

    @cached_property
    def _facts(self) -> Fields:
        return self.tool.survey(record for _, record, _ in self._records()) if self.tool.survey else {}

    def _records(self) -> Iterator[tuple[int, dict[str, Any], int]]:
        for batch in self.table.batches():
            columns = {name: batch.unescaped(name) for name in batch.columns}
            for place, row in enumerate(batch.rows):
                record = dict.fromkeys(self.table.layout.headers)
                record.update((name, _as_in_a_file(column[place])) for name, column in columns.items())
                yield row, record, batch.position

    def _of_record(self, record: Fields) -> Iterator[Found | Note]:
        given = {field: record[field] for field in self._details if record.get(field) not in (None, "")}
        for item in self.tool.read(record):
            if isinstance(item, Battle):
                yield from self._with_sides(replace(item, details={**item.details, **given}))
            else:
                yield item if isinstance(item, Note) else replace(item, details={**item.details, **given})

    def _with_sides(self, battle: Battle) -> Iterator[Battle | Note]:
        a, b = (tool.name(variant, "the variant") for variant in battle.variants)
        if a and b:
            if self._sides and self._sides != (a, b):
                yield Note("votes that name their variants keep them.")
        elif a or b:
            raise InvalidInput("only one of the two variants is named.")
        elif self._sides:
            a, b = self._sides
        elif self.tool.unnamed_sides:
            a, b = self.tool.unnamed_sides
            yield Note(f"no variants are named, so they are called {a!r} and {b!r}.")
        else:
            raise InvalidInput(
                "the two variants are not named. Give the left one as side A (--variant-a) and the right one as "
                "side B (--variant-b). The upload page has both under more options."
            )
        if a == b:
            raise Skipped("a variant is compared against itself.")
        yield replace(battle, variants=(a, b))


def _as_in_a_file(cell: Any) -> Any:
    """A data frame holds an empty cell as NaN, and a list as an array."""
    if isinstance(cell, np.ndarray):
        return list(map(_as_in_a_file, cell.tolist()))
    if isinstance(cell, dict) and any(isinstance(value, np.ndarray | dict) for value in cell.values()):
        return {key: _as_in_a_file(value) for key, value in cell.items()}
    return "" if cell is not None and cells.is_missing(cell) else cell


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
        for row, found, _ in source.read(IgnoredRemarks()):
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
        for _, (kind, values), _ in self._rows(remarks):
            fields[kind].update(values)
        table, tool = self._source.table, self._source.tool
        if tool.local_ids and fields and not self._questions:
            cause = "its input file was not given, so each id is taken as that of a prompt in the arena."
            remarks.warn(table.label, [], cause)
        numbering = object() if {"outputs", "votes"} <= fields.keys() else None
        layouts = [
            Layout(kind, {field: field for field in _fields(kind, present) if field in present}, tool=tool.name)
            for kind, present in fields.items()
        ]
        return [
            replace(table, layout=layout, batches=partial(self._batches, layout), numbering=numbering)
            for layout in layouts
        ]

    def _batches(self, layout: Layout) -> Iterator[Batch]:
        rows = self._rows(IgnoredRemarks())
        for chunk in chunks((row, values, position) for row, (kind, values), position in rows if kind == layout.kind):
            columns = {field: [values.get(field) for _, values, _ in chunk] for field in layout.headers}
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
        sides = zip("ab", battle.variants, battle.texts or (), battle.steps, battle.system_prompts, strict=False)
        for side, variant, text, steps, system in sides:
            answer = Answer(text, variant, battle.prompt, None, details | {"system_prompt": system or None}, steps)
            vote[f"sample_{side}"] = yield from self._output(answer)
        yield _row("votes", battle, **vote)

    def _output(self, answer: Answer) -> Generator[Row, None, int]:
        """Returns the sample. An answer that has come before gives no second row, except for a rating."""
        kind, values = _row("outputs", answer, prompt_id=answer.prompt_id, variant=answer.variant, output=answer.text)
        if answer.steps:
            values["transcript"] = transcripts.written(answer.steps, answer.text)
        if "sample" not in values:
            turns = (f"{message.role}\0{message.content.strip()}" for message in answer.prompt)
            place = _digest("\0".join([str(values.get("variant")), str(values.get("prompt_id")), *turns]))
            known, text = self._samples.setdefault(place, {}), _digest(f"{answer.text}{answer.steps or ''}")
            if text in known and "rating" not in values:
                return known[text]
            values["sample"] = known.setdefault(text, len(known))
        yield kind, values
        return int(values["sample"])


def _row(kind: Kind, item: Question | Answer | Battle, **values: Any) -> Row:
    values |= {"prompt": chats.as_cell(item.prompt)} | {
        key: cell for key, cell in item.details.items() if cell is not None
    }
    return kind, {field: values[field] for field in _fields(kind, values) if values.get(field) is not None}


def _fields(kind: Kind, present: Container[str]) -> tuple[str, ...]:
    return (*fields_of(kind), "rating", *OF_RATER) if "rating" in present else fields_of(kind)


def _digest(text: str) -> bytes:
    return fingerprint(storable(text))
