"""`arena.Evaluator`: an evaluator to take away."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Self, Unpack

import numpy as np

from arena.base.wording import counted
from arena.config import Settings
from arena.errors import InvalidInput
from arena.evaluator import standalone
from arena.evaluator.standalone import Standalone
from arena.evaluator.structs import StandaloneCard
from arena.imports.collection import ContentCollection
from arena.imports.fields import UnknownLayout
from arena.imports.table import Reading
from arena.imports.validation.outputs import OutputRecord, read_outputs
from arena.library import Data, ReadOptions, collected, corpus_of, tables_of
from arena.media.features import Task
from arena.media.medium import Answered
from arena.media.text.steps import visible
from arena.records import transcript


class Evaluator:
    """Scores outputs on any prompt, with no database, and holds no text of those that it learnt from."""

    def __init__(self, model: Standalone) -> None:
        self._model = model

    @classmethod
    def fit(
        cls,
        votes: Data,
        outputs: Data,
        criterion: str | None = None,
        *,
        all_prompts: bool = False,
        **options: Unpack[ReadOptions],
    ) -> Self:
        """The arguments are as for `arena.rank`."""
        with collected(ContentCollection, votes, outputs, options) as (collection, _):
            return cls(standalone.fit(corpus_of(collection, criterion, {}, all_prompts)))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        try:
            return cls.from_bytes(Path(path).read_bytes())
        except OSError as error:
            raise InvalidInput(f"{path}: cannot be read ({error.strerror}).") from None

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        return cls(Standalone.from_bytes(stored))

    def save(self, path: str | os.PathLike[str]) -> None:
        """One file of plain arrays and JSON."""
        Path(path).write_bytes(self._model.to_bytes())

    @property
    def card(self) -> StandaloneCard:
        return self._model.card

    def __repr__(self) -> str:
        card = self.card
        rule = f" “{card.simple_rule}” gets {card.simple_rule_accuracy:.0%}." if card.simple_rule_accuracy else ""
        return f"An evaluator of {card.criterion}, from {counted(card.votes, 'vote')}. {card.reason}{rule}"

    def score(self, outputs: Data) -> list[float]:
        """One number for each record, whatever the others are. On one prompt, a difference is the log-odds of a win.

        A record needs its own prompt, and its `reference` and `contexts` if the evaluator learnt with them.
        """
        reading = Reading(Settings.from_environment(), None, names_unread_columns=False)
        with reading.cleanup:
            try:
                tables = [replace(table, stem="any") for table in tables_of("outputs", outputs, reading)]
            except UnknownLayout as unknown:
                raise InvalidInput(
                    f"Each record needs `prompt` and `{self._model.medium.field}`. {unknown.found}"
                ) from None
            records = [each for table in tables for batch in read_outputs(table, reading) for each in batch.records]
            reading.remarks.raise_errors()
            return [self._score(record, reading) for record in records]

    def _score(self, record: OutputRecord, reading: Reading) -> float:
        medium, content, attached = self._model.medium, record.content(), record.attachment
        if record.medium.field != medium.field:
            raise InvalidInput(f"outputs, row {record.row}: this evaluator scores {medium.many}, and nothing else.")
        if not (record.conversation or attached):
            raise InvalidInput(f"outputs, row {record.row}: the prompt's text is needed, and not only its id.")
        with record.naming_its_file():
            record.checked_format(content, reading.limits)
            style = np.array(medium.measure(content, record.later_turns).style, np.float64)
        if isinstance(content, str):
            task = Task(
                transcript(record.conversation or ()),
                record.reference or "",
                record.contexts or (),
                steps=visible(record.steps),
            )
            answer = medium.replies(record.later_turns, content)
            is_cut = bool(record.cut_off) or medium.answer_in(content).cut_off
            return self._model.score(Answered(answer, task, style, is_cut), medium.describe(medium.plain(answer), task))
        is_read = attached and attached.medium is medium and medium.reads_attachment
        task = Task(attachment=attached.source.content() if attached and is_read else None)
        return self._model.score(Answered("", task, style, False), medium.describe(content, task))
