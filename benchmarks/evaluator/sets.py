"""The public vote sets, and how their variants are hidden."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from arena.evaluator.structs import Corpus
from arena.media.image.medium import IMAGE
from arena.media.text.embeddings import embed
from testbed.planted import records
from testbed.reading import read_corpus

# Each name's folder and criterion.
SETS = {
    "llmfao": ("llmfao", None),
    "mtbench": ("mtbench", None),
    "summeval-coherence": ("summeval", "coherence"),
    "wmt23-zhen": ("wmt23-zhen", None),
    "summeval-relevance": ("summeval", "relevance"),
    "tulu": ("tulu", None),
    "conala": ("conala", None),
    "evouna-nq": ("evouna-nq", None),
    "faithbench": ("faithbench", None),
    "mtrag-overall": ("mtrag", "overall"),
    "mtrag-faithfulness": ("mtrag", "faithfulness"),
    "basse-es-5w1h": ("basse-es", "5w1h"),
    "basse-es-relevance": ("basse-es", "relevance"),
    "avt-images-appeal": ("avt-images", "appeal"),
    "avt-images-realism": ("avt-images", "realism"),
    "speech-codecs": ("speech-codecs", None),
}


@dataclass(frozen=True)
class Options:
    data: Path | None
    sets: list[str]
    draws: int
    embeddings: str | None
    vision: str | None = None

    def folder(self, name: str) -> Path:
        return Path(self.data or "", SETS[name][0])

    def corpora(self) -> Iterator[tuple[str, Corpus]]:
        if self.data is None:
            print("Skipped: give the public sets' folder with --data or SHARED_DATA.", file=sys.stderr)
            return
        for name in self.sets:
            folder, criterion = SETS[name]
            corpus, _ = read_corpus(self.data / folder / "votes.jsonl", self.data / folder / "outputs.jsonl", criterion)
            if self.embeddings:
                corpus = replace(corpus, embeddings=embed(self.embeddings, corpus.answers))
            if self.vision and corpus.dataset.medium is IMAGE:
                images = (self.data / folder / each["image"] for each in records(self.data / folder / "outputs.jsonl"))
                corpus = replace(corpus, embeddings=IMAGE.embed(self.vision, map(Path.read_bytes, images)))
            yield name, corpus
