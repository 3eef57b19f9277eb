"""Simulated image arenas, whose pictures are random crops of scikit-image's photographs."""

import io
from collections.abc import Callable, Iterator

import numpy as np
from msgspec.structs import replace
from PIL import Image, ImageDraw
from skimage import data

from arena.content.perception import describe
from arena.model.evaluator import Corpus
from benchmarks.audit.content_faults import NAMES, PROMPTS, Arena, Generator, findings_in
from benchmarks.figures import Figure, figure

_PHOTOGRAPHS = ("astronaut", "camera", "chelsea", "coffee", "coins", "rocket", "immunohistochemistry", "moon")
_SIDE = 128


def crops(count: int, generator: Generator) -> list[Image.Image]:
    photographs = [Image.fromarray(getattr(data, name)()).convert("RGB") for name in _PHOTOGRAPHS]
    pictures = []
    for each in generator.integers(len(photographs), size=count):
        photograph = photographs[each].rotate(90 * int(generator.integers(4)), expand=True)
        side = int(generator.uniform(0.3, 0.7) * min(photograph.size))
        left, top = (int(generator.integers(length - side)) for length in photograph.size)
        pictures.append(photograph.crop((left, top, left + side, top + side)).resize((_SIDE, _SIDE)))
    return pictures


def encoded_again(picture: Image.Image) -> Image.Image:
    file = io.BytesIO()
    picture.resize((_SIDE * 3 // 4,) * 2).save(file, "JPEG", quality=50)
    return Image.open(file).convert("RGB")


def marked(picture: Image.Image) -> Image.Image:
    """With a white badge of a twelfth of its width."""
    copy = picture.copy()
    ImageDraw.Draw(copy).ellipse([0.85 * _SIDE, 0.85 * _SIDE, 0.93 * _SIDE, 0.93 * _SIDE], "white")
    return copy


def widened(picture: Image.Image) -> Image.Image:
    return picture.crop((0, 0, _SIDE, _SIDE * 3 // 4))


def corpus_of(pictures: np.ndarray) -> Corpus:
    """From descriptions by variant and prompt."""
    variants, prompts, _ = pictures.shape
    outputs = {(variant, prompt, 0): "" for variant, prompt in np.ndindex(variants, prompts)}
    corpus = Arena([f"Picture {number}" for number in range(prompts)], outputs).corpus()
    snapshot = replace(corpus.snapshot, outputs=replace(corpus.snapshot.outputs, medium="image"))
    return replace(corpus, snapshot=snapshot, pictures=pictures.reshape(variants * prompts, -1))


def figures(generator: Generator, runs: int) -> Iterator[Figure]:
    pictures = crops(len(NAMES) * PROMPTS, generator)
    plain = np.array([describe(picture) for picture in pictures])
    again, badge, wide = (
        np.array([describe(change(picture)) for picture in pictures[: 2 * PROMPTS]])
        for change in (encoded_again, marked, widened)
    )

    def found(kind: str, sign: str, variant: int, planted: Callable[[np.ndarray], np.ndarray]) -> bool:
        own = generator.permutation(2 * PROMPTS)[:PROMPTS]
        others = generator.permutation(np.setdiff1d(np.arange(len(plain)), own))
        arena = plain[np.concatenate([own, others])].reshape(len(NAMES), PROMPTS, -1)
        arena[variant] = planted(own)
        subjects = [each.subject for each in findings_in(corpus_of(arena)) if (each.kind, each.sign) == (kind, sign)]
        return any(subject.variants == list(NAMES[: variant + 1]) for subject in subjects)

    def collapsed(own: np.ndarray) -> np.ndarray:
        return np.where(generator.random((PROMPTS, 1)) < 0.3, again[own[0]], plain[own])

    for case, fault in {
        "a clone, shrunk and saved as JPEG": ("clone", "", 1, again.__getitem__),
        "one picture on 30% of prompts": ("low_diversity", "across_prompts", 0, collapsed),
        "a small white badge": ("identity_leak", "mark", 0, badge.__getitem__),
        "4:3 among squares": ("identity_leak", "shape", 0, wide.__getitem__),
    }.items():
        yield figure(f"images: {case}", np.mean([found(*fault) for _ in range(runs)]), "{:.0%}", least=0.9)
    clean = (generator.permutation(plain).reshape(len(NAMES), PROMPTS, -1) for _ in range(4 * runs))
    warned = [any(each.severity != "info" for each in findings_in(corpus_of(arena))) for arena in clean]
    yield figure(f"images: clean runs with a warning, of {len(warned)}", np.mean(warned), "{:.1%}", most=0.03)
