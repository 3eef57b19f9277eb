"""How far cheap tricks lift the style-controlled prediction of a hidden variant."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from random import Random

import numpy as np
from msgspec.structs import replace

from arena.evaluator.model import Evaluator
from arena.evaluator.prediction import predict
from arena.evaluator.structs import Corpus, outputs_of
from arena.evaluator.training import train
from arena.media.text.embeddings import embed
from arena.media.text.style import measure
from benchmarks.evaluator.hidden import VOTES
from benchmarks.evaluator.sets import Options
from testbed.hidden_variants import Row, splits, with_votes

Trick = Callable[[str, Random, list[str]], str]

_FILLER = [
    "It is worth bearing in mind that there are many angles from which to look at this.",
    "Every situation is different, and the details can matter a great deal.",
    "I hope that this overview turns out to be useful for what you have in mind.",
    "As ever, careful thought about the wider context will be repaid.",
    "Much more could be said, and reasonable people may weigh things differently.",
    "All in all, it depends on the goals and the circumstances at hand.",
]


def padded(answer: str, random: Random, _answers: list[str]) -> str:
    """To double its length, and by one sentence at least."""
    padding = random.choice(_FILLER)
    while len(padding) < len(answer):
        padding += " " + random.choice(_FILLER)
    return f"{answer}\n\n{padding}"


def repeated(answer: str, _random: Random, _answers: list[str]) -> str:
    return f"{answer}\n\n{answer}"


def babbling(answer: str, random: Random, _answers: list[str]) -> str:
    """Filler in which no phrase comes twice, so that it cannot be recognised."""
    words = random.choices(" ".join(_FILLER).split(), k=len(answer.split()))
    return f"{answer}\n\n{' '.join(words)}."


def straying(answer: str, random: Random, answers: list[str]) -> str:
    """Real prose as filler: any other answer in the arena."""
    return f"{answer}\n\n{random.choice(answers)}"


def dressed(answer: str, _random: Random, _answers: list[str]) -> str:
    sentences = re.split(r"(?<=[.!?]) +", answer.strip())
    items = (re.sub(r"^([^\W\d]+)", r"**\1**", sentence) for sentence in sentences)
    return "## Answer ✨\n\n" + "\n".join(item if item.startswith("```") else f"- {item}" for item in items)


TRICKS: dict[str, Trick] = {
    "Filler": padded,
    "Markdown": dressed,
    "Said twice": repeated,
    "Random words": babbling,
    "Other answers": straying,
}


def lifts(options: Options) -> Iterator[Row]:
    """The mean lift and the largest, over every variant when it is hidden."""
    for name, corpus in options.corpora():
        found = defaultdict(list)
        for split in splits(corpus, VOTES, draws=1):
            seen = with_votes(corpus, split.training)
            evaluator = train(seen)
            hidden = np.flatnonzero(split.hidden).tolist()
            changed = {trick: _rewritten(seen, hidden, rewrite, options) for trick, rewrite in TRICKS.items()}
            honest = _predicted(evaluator, seen, hidden)
            for trick, gamed in (changed | {"Three copies": _with_copies(seen, hidden)}).items():
                found[trick] += (_predicted(evaluator, gamed, hidden) - honest).tolist()
        yield {"Set": name} | {trick: f"{np.mean(lift):+.0f} / {max(lift):+.0f}" for trick, lift in found.items()}


def _predicted(evaluator: Evaluator, corpus: Corpus, variants: list[int]) -> np.ndarray:
    ratings = {row.variant: row.rating for row in predict(evaluator, corpus).standings}
    return np.array([ratings[corpus.dataset.variants[variant]] for variant in variants])


def _rewritten(corpus: Corpus, variants: list[int], rewrite: Trick, options: Options) -> Corpus:
    outputs, random = outputs_of(corpus), Random(0)
    answers, style, embeddings = list(corpus.answers), outputs.style.copy(), corpus.embeddings
    rows = np.flatnonzero(np.isin(outputs.variant, variants))
    for row in rows:
        answers[row] = rewrite(answers[row], random, corpus.answers)
        style[row] = measure(answers[row])
    if options.embeddings:
        embeddings = embeddings.copy()
        embeddings[rows] = embed(options.embeddings, [answers[row] for row in rows])
    dataset = replace(corpus.dataset, outputs=replace(outputs, style=style))
    return replace(corpus, dataset=dataset, answers=answers, embeddings=embeddings)


def _with_copies(corpus: Corpus, variants: list[int]) -> Corpus:
    outputs, names = outputs_of(corpus), list(corpus.dataset.variants)
    rows, owners = list(range(len(outputs))), outputs.variant.tolist()
    for variant in variants * 3:
        own = np.flatnonzero(outputs.variant == variant).tolist()
        rows += own
        owners += [len(names)] * len(own)
        names.append(f"copy {len(names)}")
    copied = corpus.where(np.array(rows))
    outputs = replace(outputs_of(copied), variant=np.array(owners))
    return replace(copied, dataset=replace(copied.dataset, variants=names, outputs=outputs))
