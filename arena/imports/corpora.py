"""Tables to a corpus: a snapshot that keeps its answers, and the descriptions of its files."""

import numpy as np

from arena.base.kernels import Vectors
from arena.evaluator.structs import Corpus
from arena.imports.snapshots import Collection
from arena.imports.table import Reading
from arena.imports.validation.outputs import OutputRecord
from arena.media.medium import Content, fingerprint
from arena.records import transcript


class ContentCollection(Collection):
    def __init__(self, reading: Reading) -> None:
        super().__init__(reading)
        self._answers: list[str] = []
        self._descriptions: list[Vectors] = []
        self._by_digest: dict[str, OutputRecord] = {}
        self._series: dict[str, str] = {}

    def corpus(self, criterion: str) -> Corpus:
        return Corpus(
            snapshot=self.snapshot(criterion),
            answers=self._answers,
            prompt_texts={number: transcript(turns) for number, turns in self._prompts.news.items() if turns},
            prompt_ids={number: entry.key for number, entry in enumerate(self._prompts.entries)},
            series=self._series,
            descriptions=np.stack(self._descriptions) if self._descriptions else None,
        )

    def content(self, answer: str) -> Content:
        return self._by_digest[answer].content() if self._by_digest else answer

    def _keep(self, record: OutputRecord, content: Content) -> None:
        if isinstance(content, str):
            self._answers.append(record.medium.replies(record.later_turns, content))
        else:
            self._answers.append(digest := fingerprint(content).hex())
            self._by_digest[digest] = record
            self._descriptions.append(record.medium.describe(content, ""))
        if record.series:
            self._series[record.variant] = record.series
