"""Simulated image arenas, whose pictures are random crops of scikit-image's photographs."""

import io

import numpy as np
from msgspec.structs import replace
from PIL import Image, ImageDraw
from skimage import data

from arena.evaluator.structs import Corpus
from arena.media.image.medium import IMAGE
from testbed.audit.content_faults import Arena, Generator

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
    dataset = replace(corpus.dataset, outputs=replace(corpus.dataset.outputs, medium=IMAGE))
    return replace(corpus, dataset=dataset, descriptions=pictures.reshape(variants * prompts, -1))
