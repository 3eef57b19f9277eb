"""Tables to a corpus: a snapshot that keeps its texts."""

from collections.abc import Iterable
from dataclasses import replace

from arena.content.answers import replies
from arena.errors import InvalidInput
from arena.formats.outputs import read_outputs
from arena.formats.remarks import Remarks
from arena.formats.snapshots import Collection
from arena.formats.table import Reading, Table
from arena.model.evaluator import Corpus
from arena.model.records import transcript


class TextCollection(Collection):
    def __init__(self, reading: Reading) -> None:
        super().__init__(reading)
        self._answers: dict[tuple[int, int, int], str] = {}
        self._series: dict[str, str] = {}

    def add_outputs(self, tables: Iterable[Table]) -> None:
        tables = list(tables)
        super().add_outputs(tables)
        again = replace(self._reading, remarks=Remarks())  # The first reading has made every remark.
        for record in (record for table in tables for batch in read_outputs(table, again) for record in batch.records):
            try:
                prompt = self._prompts.find(record.prompt_id, record.conversation)
            except InvalidInput:
                continue
            self._answers[self._variants[record.variant], prompt, record.sample] = replies(
                record.later_turns, record.output
            )
            if record.series:
                self._series[record.variant] = record.series

    def corpus(self, criterion: str) -> Corpus:
        return Corpus(
            snapshot=self.snapshot(criterion),
            answers=[self._answers[key] for key in self._outputs],
            prompt_texts={number: transcript(turns) for number, turns in self._prompts.news.items() if turns},
            prompt_ids={number: entry.key for number, entry in enumerate(self._prompts.entries)},
            series=self._series,
        )
