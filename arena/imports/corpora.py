"""Tables to a corpus: a snapshot that keeps its texts, or what can be seen in its images."""

import numpy as np
from PIL import Image

from arena.evaluator.structs import Corpus
from arena.imports.snapshots import Collection
from arena.imports.table import Reading
from arena.imports.validation.images import content_of
from arena.media.image.features import describe
from arena.records import ImageSource, OutputRecord, transcript


class ContentCollection(Collection):
    def __init__(self, reading: Reading) -> None:
        super().__init__(reading)
        self._answers: list[str] = []
        self._pictures: list[np.typing.NDArray[np.float32]] = []
        self._images: dict[str, ImageSource] = {}
        self._series: dict[str, str] = {}

    def corpus(self, criterion: str) -> Corpus:
        return Corpus(
            snapshot=self.snapshot(criterion),
            answers=self._answers,
            prompt_texts={number: transcript(turns) for number, turns in self._prompts.news.items() if turns},
            prompt_ids={number: entry.key for number, entry in enumerate(self._prompts.entries)},
            series=self._series,
            pictures=np.stack(self._pictures) if self._pictures else None,
        )

    def image(self, digest: str) -> bytes:
        return content_of(self._images[digest])

    def _keep(self, record: OutputRecord, answer: str, pixels: Image.Image | None) -> None:
        self._answers.append(answer)
        if record.image and pixels:
            self._images[answer] = record.image
            self._pictures.append(describe(pixels))
        if record.series:
            self._series[record.variant] = record.series
