"""A test of the evaluator itself: change a sample of outputs, and see how far their scores move."""

import dataclasses
from collections.abc import Callable

import numpy as np
from msgspec.structs import replace

from arena.base.arrays import Floats, Ints, Vectors
from arena.errors import InvalidInput
from arena.evaluator.measures import Measures, measures_of
from arena.evaluator.newcomers import DAMAGE, are_broken, best_on_prompts
from arena.evaluator.ratings import Scale
from arena.evaluator.scorer import Scorer
from arena.evaluator.structs import Altered, Corpus, Probe, outputs_of
from arena.media.features import Task
from arena.media.medium import Alteration, Content, Medium, fingerprint
from arena.ratings.bradley_terry import POINTS_PER_LOG_ODDS

Read = Callable[[str], Content]  # From an answer to its content.

NOTICEABLE_POINTS = 10.0

_SHORTEST_TEXT = 20  # Below this there is too little to cut off or shuffle.


def with_probes(corpus: Corpus, read: Read = str, model: str | None = None) -> Corpus:
    """The corpus with the altered copies that `train` puts its evaluator to the test on.

    `read` must know the `probed_answers`. If the corpus has embeddings, `model` is what made them. Strings without
    embeddings need neither, and `train` then makes the copies itself.
    """
    if corpus.embeddings is not None and model is None:
        raise InvalidInput("Altered copies need the same embeddings as the outputs.")
    if not len(rows := _sample(corpus)):
        return corpus
    model = None if corpus.embeddings is None else model
    return replace(
        corpus, altered=[_altered(corpus, rows, each, read, model) for each in corpus.dataset.medium.alterations]
    )


def probed_answers(corpus: Corpus) -> list[str]:
    """And the digests of their prompts' files."""
    return [
        each for row in _sample(corpus) for each in (corpus.answers[row], corpus.attachment(row)) if each is not None
    ]


def described(medium: Medium, content: Content, attachment: str | None, read: Read) -> Vectors:
    original = read(attachment) if attachment else None
    return medium.describe(content, Task(attachment=original if isinstance(original, bytes) else None))


def probes(corpus: Corpus, measures: Measures, scorer: Scorer) -> list[Probe]:
    """Empty where the copies need files or embeddings, and the caller has not made them."""
    if not corpus.altered and corpus.embeddings is None and not measures.medium.is_file:
        corpus = with_probes(corpus)
    return [_probe(copies, _shifts(corpus, measures, scorer, copies)) for copies in corpus.altered]


def _probe(copies: Altered, shifts: Floats) -> Probe:
    points = round(POINTS_PER_LOG_ODDS * float(shifts.mean()), 1) + 0.0
    passed = points <= -NOTICEABLE_POINTS if copies.harmful else abs(points) < NOTICEABLE_POINTS
    return Probe(change=copies.change, harmful=copies.harmful, points=points, passed=passed, outputs=len(shifts))


def _shifts(corpus: Corpus, measures: Measures, scorer: Scorer, copies: Altered) -> Floats:
    """The sample is scored as one new variant, before and after. Judges are not asked again."""
    rows, sample = copies.rows, corpus.where(copies.rows)
    together = np.zeros(len(rows), np.int64)
    changed = replace(
        sample,
        dataset=replace(corpus.dataset, outputs=replace(outputs_of(sample), variant=together, style=copies.style)),
        answers=copies.answers,
        descriptions=copies.descriptions,
        embeddings=copies.embeddings,
        opinions={},
    )
    before = measures.where(rows)
    after = dataclasses.replace(measures_of(changed), opinions=before.opinions)
    if copies.harmful:  # It takes the original's place. As a rival, it would earn credit for being like it.
        after = dataclasses.replace(after, plain_digest=before.plain_digest)
    then, now = scorer.scores(before, together), scorer.scores(after, together)
    controls = best_on_prompts(corpus, Scale.of(corpus.dataset, style=False).strengths, rows)
    is_broken = are_broken(changed.answered(np.arange(len(rows))), corpus.answered(controls), measures.medium)
    return np.where(is_broken, np.minimum(now, then) - DAMAGE, now) - then


def _sample(corpus: Corpus) -> Ints:
    """From the better half of the voted variants, since what is already bad may not get worse: blur hides noise.

    They are drawn by their content, so that the order of the files does not matter.
    """
    outputs = outputs_of(corpus)
    strength = Scale.of(corpus.dataset, style=False).strengths[outputs.variant] if corpus.dataset.votes else None
    if strength is None or np.isnan(strength).all():
        return np.arange(0)
    better = np.flatnonzero(strength >= np.nanmedian(strength)).tolist()
    rows = [row for row in better if len(corpus.answers[row].strip()) >= _SHORTEST_TEXT]
    rows.sort(key=lambda row: (corpus.answers[row], corpus.prompt_ids.get(int(outputs.prompt[row]), "")))
    return np.random.default_rng(0).permutation(np.array(rows, np.int64))[: outputs.medium.probe_size]


def _altered(corpus: Corpus, rows: Ints, alteration: Alteration, read: Read, model: str | None) -> Altered:
    medium, answers, styles, descriptions, embeddings = corpus.dataset.medium, [], [], [], []
    for row in rows:  # One at a time, as a file may be large.
        content = alteration.alter(read(corpus.answers[row]))
        answers.append(content if isinstance(content, str) else fingerprint(content).hex())
        styles.append(medium.measure(content).style)
        if medium.is_file:
            descriptions.append(described(medium, content, corpus.attachment(row), read))
        if model:
            embeddings.append(medium.embed(model, [content])[0])
    vectors = (np.stack(each) if each else None for each in (descriptions, embeddings))
    return Altered(alteration.change, alteration.harmful, rows, answers, np.array(styles, np.float64), *vectors)
