"""A test of the evaluator itself: change a sample of outputs, and see how far their scores move."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from arena.base.arrays import Floats, Ints
from arena.base.kernels import Vectors
from arena.errors import InvalidInput
from arena.evaluator.measures import Measures, measures_of, outputs_of
from arena.evaluator.ratings import Scale
from arena.evaluator.scorer import Scorer
from arena.evaluator.structs import Altered, Corpus, Probe
from arena.media.image import features, pixels
from arena.media.text import style
from arena.media.text.alterations import IMAGE_ALTERATIONS, TEXT_ALTERATIONS
from arena.ratings.scale import POINTS_PER_LOG_ODDS
from arena.records import Medium

Embed = Callable[[Sequence[Any]], Vectors]  # Of texts, or of image files.

NOTICEABLE_POINTS = 10.0

_SAMPLE: dict[Medium, int] = {"text": 96, "image": 24}
_SHORTEST_TEXT = 20  # Below this there is too little to cut off or shuffle.


def with_probes(corpus: Corpus, read: Callable[[str], bytes] | None = None, embed: Embed | None = None) -> Corpus:
    """The corpus with the altered copies that `train` puts its evaluator to the test on.

    For images, `read` gives the file with a digest from `probed_images`. If the corpus has embeddings, `embed` is
    what made them. Texts without embeddings need neither, and `train` then makes the copies itself.
    """
    if corpus.embeddings is None:
        embed = None
    elif embed is None:
        raise InvalidInput("Altered copies need the same embeddings as the outputs.")
    rows = _sample(corpus)
    answers = [corpus.answers[row] for row in rows]
    if not answers:
        return corpus
    if outputs_of(corpus).medium == "text":
        return replace(corpus, altered=_altered_texts(rows, answers, embed))
    if read is None:
        raise InvalidInput("Altered copies of images need their files.")
    return replace(corpus, altered=_altered_images(rows, answers, read, embed))


def probed_images(corpus: Corpus) -> list[str]:
    """The digests that `with_probes` will read, for a caller who must fetch them first."""
    return [corpus.answers[row] for row in _sample(corpus)] if outputs_of(corpus).medium == "image" else []


def probes(corpus: Corpus, measures: Measures, scorer: Scorer) -> list[Probe]:
    """Empty where the copies need files or embeddings, and the caller has not made them."""
    if not corpus.altered and corpus.embeddings is None and measures.medium == "text":
        corpus = with_probes(corpus)
    return [_probe(copies, _shifts(corpus, measures, scorer, copies)) for copies in corpus.altered]


def _probe(copies: Altered, shifts: Floats) -> Probe:
    points = round(POINTS_PER_LOG_ODDS * float(shifts.mean()), 1) + 0.0
    passed = points <= -NOTICEABLE_POINTS if copies.harmful else abs(points) < NOTICEABLE_POINTS
    return Probe(change=copies.change, harmful=copies.harmful, points=points, passed=passed, outputs=len(shifts))


def _shifts(corpus: Corpus, measures: Measures, scorer: Scorer, copies: Altered) -> Floats:
    """The sample is scored as one new variant, before and after. Judges are not asked again."""
    outputs, rows = outputs_of(corpus), copies.rows
    together = np.zeros(len(rows), np.int64)
    sample = replace(outputs, variant=together, prompt=outputs.prompt[rows], sample=together, style=copies.style)
    changed = replace(
        corpus,
        snapshot=replace(corpus.snapshot, outputs=sample),
        answers=copies.answers,
        pictures=copies.pictures,
        embeddings=copies.embeddings,
        opinions={},
    )
    before = measures.where(rows)
    after = dataclasses.replace(measures_of(changed), opinions=before.opinions)
    if copies.harmful:  # It takes the original's place. As a rival, it would earn credit for being like it.
        after = dataclasses.replace(after, essence=before.essence)
    return scorer.scores(after, together) - scorer.scores(before, together)


def _sample(corpus: Corpus) -> Ints:
    """From the better half of the voted variants, since what is already bad may not get worse: blur hides noise.

    They are drawn by their content, so that the order of the files does not matter.
    """
    outputs = outputs_of(corpus)
    strength = Scale.of(corpus.snapshot, style=False).strengths[outputs.variant] if corpus.snapshot.votes else None
    if strength is None or np.isnan(strength).all():
        return np.arange(0)
    better = np.flatnonzero(strength >= np.nanmedian(strength)).tolist()
    rows = [row for row in better if len(corpus.answers[row].strip()) >= _SHORTEST_TEXT]
    rows.sort(key=lambda row: (corpus.answers[row], corpus.prompt_ids.get(int(outputs.prompt[row]), "")))
    return np.random.default_rng(0).permutation(np.array(rows, np.int64))[: _SAMPLE[outputs.medium]]


def _altered_texts(rows: Ints, answers: list[str], embed: Embed | None) -> list[Altered]:
    made = []
    for change, harmful, alter in TEXT_ALTERATIONS:
        texts = [alter(answer) for answer in answers]
        styles = np.array([style.measure(text) for text in texts], np.float64)
        made.append(Altered(change, harmful, rows, texts, styles, embeddings=embed(texts) if embed else None))
    return made


def _altered_images(rows: Ints, digests: list[str], read: Callable[[str], bytes], embed: Embed | None) -> list[Altered]:
    made = []
    for change, harmful, alter in IMAGE_ALTERATIONS:
        names, styles, pictures, embeddings = [], [], [], []
        for digest in digests:  # One at a time, as an image may be large.
            image = alter(pixels.decoded(read(digest)))
            names.append(pixels.pixel_fingerprint(image).hex())
            styles.append(pixels.measure(image))
            pictures.append(features.describe(image))
            if embed:
                embeddings.append(embed([pixels.encoded(image)])[0])
        vectors = np.stack(embeddings) if embed else None
        made.append(Altered(change, harmful, rows, names, np.array(styles), np.stack(pictures), vectors))
    return made
