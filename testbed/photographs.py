"""An image arena: crops of real photographs, variants that damage them by degrees, and simulated voters."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np
from msgspec.structs import replace
from PIL import Image, ImageChops, ImageEnhance
from scipy.ndimage import map_coordinates, uniform_filter1d
from scipy.special import expit

from arena.arenas.dataset import Dataset, Outputs, Votes
from arena.base.arrays import Floats
from arena.evaluator.structs import Corpus
from arena.media.image import features, pixels
from arena.media.image.alterations import as_jpeg, blurred, noisy
from arena.media.image.embeddings import embed_images
from arena.media.image.medium import IMAGE

# Files that ship inside scikit-image.
PHOTOGRAPHS = ("astronaut.png", "coffee.png", "chelsea.png", "rocket.jpg", "camera.png")
OTHER_PHOTOGRAPHS = ("motorcycle_left.png", "ihc.png", "hubble_deep_field.jpg", "coins.png", "brick.png", "grass.png")

_WORST_COST = 4.0  # In log-odds, of damage with a severity of 1.
_OWN_MERIT = 0.5  # The deviation of what voters like in one picture, which nothing in its pixels tells.


def _pixelated(image: Image.Image, severity: float) -> Image.Image:
    small = pixels.resized(image, image.width / (1 + 7 * severity))
    return small.resize(image.size, Image.Resampling.NEAREST)


def _shaken(image: Image.Image, severity: float) -> Image.Image:
    return Image.fromarray(uniform_filter1d(np.asarray(image), 1 + round(severity * image.width / 16), axis=1))


def _warped(image: Image.Image, severity: float) -> Image.Image:
    down, across = np.indices((image.height, image.width))
    places = [down + 5 * severity * np.sin(across / 4), across + 5 * severity * np.sin(down / 5)]
    planes = [map_coordinates(np.asarray(plane), places, order=1, mode="nearest") for plane in image.split()]
    return Image.fromarray(np.dstack(planes))


Damage = Callable[[Image.Image, float], Image.Image]

DAMAGE: dict[str, Damage] = {
    "blur": lambda image, severity: blurred(image, 0.012 * severity),
    "noise": lambda image, severity: noisy(image, 40 * severity),
    "jpeg": lambda image, severity: as_jpeg(image, max(round(50 * 0.08**severity), 1)),
}
OTHER_DAMAGE: dict[str, Damage] = {
    "pixels": _pixelated,
    "shake": _shaken,
    "warp": _warped,
    "haze": lambda image, severity: ImageEnhance.Contrast(image).enhance(1 - 0.7 * severity),
    "ghost": lambda image, severity: Image.blend(image, ImageChops.offset(image, 9, 6), severity / 2),
}


@dataclass(frozen=True)
class Entry:
    """A variant's picture for each prompt, and what voters make of each."""

    pictures: list[Image.Image]
    merit: Floats

    def altered(self, alter: Callable[[Image.Image], Image.Image]) -> "Entry":
        return Entry([alter(picture) for picture in self.pictures], self.merit)


def entries(
    photographs: Sequence[str],
    damage: Mapping[str, Damage],
    severities: Sequence[float],
    *,
    prompts: int,
    same_crop: bool,
    side: int = 256,
    seed: int = 0,
) -> dict[str, Entry]:
    """One clean variant, and one for each kind of damage and severity.

    Restorers and upscalers give the `same_crop`. Generators each draw a picture of their own, here another crop.
    """
    random = np.random.default_rng(seed)

    def crops() -> list[Image.Image]:
        return [_crop(photographs[prompt % len(photographs)], side, random) for prompt in range(prompts)]

    shared = crops()
    made = {"clean": Entry(shared, random.normal(0, _OWN_MERIT, prompts))}
    for kind, (name, harm) in enumerate(damage.items()):
        for usual in severities:
            severity = (usual - 0.12 * kind / len(damage)) * random.uniform(0.8, 1.2, prompts)  # No two variants tie.
            pictures = list(map(harm, shared if same_crop else crops(), severity.tolist()))
            made[f"{name}-{usual:.2f}"] = Entry(pictures, random.normal(-_WORST_COST * severity, _OWN_MERIT))
    return made


def corpus_of(made: Mapping[str, Entry], voted: Sequence[str], votes: int, model: str | None = None) -> Corpus:
    pictures = [picture for entry in made.values() for picture in entry.pictures]
    merit = np.array([entry.merit for entry in made.values()])
    variant, prompt = np.indices(merit.shape).reshape(2, -1)
    style = np.array([pixels.measure(picture) for picture in pictures])
    outputs = Outputs(variant=variant, prompt=prompt, sample=0 * prompt, style=style, medium=IMAGE)
    cast = _votes(merit, np.flatnonzero(np.isin(list(made), voted)), votes)
    corpus = Corpus(
        dataset=Dataset(criterion="overall", variants=list(made), votes=cast, outputs=outputs),
        answers=[pixels.pixel_fingerprint(picture).hex() for picture in pictures],
        prompt_texts={},
        prompt_ids={number: f"crop-{number}" for number in range(merit.shape[1])},
        descriptions=np.stack([features.describe(picture) for picture in pictures]),
    )
    if model is None:
        return corpus
    return replace(corpus, embeddings=np.vstack([embed_images(model, [pixels.encoded(each)]) for each in pictures]))


def reader(made: Mapping[str, Entry]) -> Callable[[str], bytes]:
    by_digest = {pixels.pixel_fingerprint(each).hex(): each for entry in made.values() for each in entry.pictures}
    return lambda digest: pixels.encoded(by_digest[digest])


@cache
def photograph(name: str) -> Image.Image:
    return pixels.decoded((files("skimage") / "data" / name).read_bytes())


def _crop(name: str, side: int, random: np.random.Generator) -> Image.Image:
    whole = photograph(name)
    size = round(min(whole.size) * random.uniform(0.6, 0.9))
    left, top = (int(random.integers(length - size)) for length in whole.size)
    return whole.resize((side, side), Image.Resampling.LANCZOS, (left, top, left + size, top + size))


def _votes(merit: Floats, voted: np.ndarray, count: int) -> Votes:
    random = np.random.default_rng(0)
    first = random.integers(len(voted), size=count)
    a, b = voted[first], voted[(first + random.integers(1, len(voted), count)) % len(voted)]
    prompt, zeros = random.integers(merit.shape[1], size=count), np.zeros(count, np.int64)
    return Votes(
        a=a,
        b=b,
        winner=(random.random(count) > expit(merit[a, prompt] - merit[b, prompt])).astype(np.int64),
        prompt=prompt,
        sample_a=zeros,
        sample_b=zeros,
        voter=random.integers(8, size=count),
        automatic=zeros.astype(bool),
        derived=zeros.astype(bool),
        time=zeros.astype(float),
    )
