"""The public vote sets, and how their variants are hidden."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from arena.library import read_corpus
from arena.model.arrays import Bools, Ints
from arena.model.evaluator import Corpus
from arena.outbound.embeddings import embed

Row = dict[str, str]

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


@dataclass(frozen=True)
class Split:
    hidden: Bools  # By variant.
    exam: Bools  # By vote: those that involve a hidden variant.
    training: Ints
    draw: int


def splits(corpus: Corpus, votes: int, draws: int) -> Iterator[Split]:
    """Sorted by name, every fifth variant is hidden, or one at a time if there are six or fewer."""
    by_name, all_votes = np.argsort(corpus.snapshot.variants), corpus.snapshot.votes
    folds = len(by_name) if len(by_name) <= 6 else 5
    for draw, fold in np.ndindex(draws, folds):
        hidden = np.isin(np.arange(len(by_name)), by_name[fold::folds])
        exam = hidden[all_votes.a] | hidden[all_votes.b]
        if not exam.all():  # In `tulu`, one variant is in every vote.
            yield Split(
                hidden, exam, np.random.default_rng([draw, fold]).permutation(np.flatnonzero(~exam))[:votes], draw
            )


def with_votes(corpus: Corpus, keep: Ints) -> Corpus:
    return replace(corpus, snapshot=replace(corpus.snapshot, votes=corpus.snapshot.votes.where(keep)))
