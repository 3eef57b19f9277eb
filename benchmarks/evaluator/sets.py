"""The public vote sets, and how their variants are hidden."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from arena.evaluator.structs import Corpus
from arena.media.text.embeddings import embed
from testbed.reading import read_corpus

# Each name's folder and criterion.
SETS = {
    "llmfao": ("llmfao", None),
    "mtbench": ("mtbench", None),
    "summeval-coherence": ("summeval", "coherence"),
    "wmt23-zhen": ("wmt23-zhen", None),
    "summeval-relevance": ("summeval", "relevance"),
    "tulu": ("tulu", None),
}


@dataclass(frozen=True)
class Options:
    data: Path | None
    sets: list[str]
    draws: int
    embeddings: str | None
    vision: str | None = None

    def corpora(self) -> Iterator[tuple[str, Corpus]]:
        if self.data is None:
            print("Skipped: give the public sets' folder with --data or SHARED_DATA.", file=sys.stderr)
            return
        for name in self.sets:
            folder, criterion = SETS[name]
            corpus, _ = read_corpus(self.data / folder / "votes.jsonl", self.data / folder / "outputs.jsonl", criterion)
            if self.embeddings:
                corpus = replace(corpus, embeddings=embed(self.embeddings, corpus.answers))
            yield name, corpus
