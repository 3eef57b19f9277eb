"""The sound demo: tunes made by code, passed through made-up codecs with one flaw each, and simulated votes on them."""

import math
import random
from collections.abc import Callable

import numpy as np

from arena.base.arrays import Vectors
from arena.demo.simulation import Record
from arena.media.audio import samples
from arena.media.audio.medium import AUDIO

BASELINE = "thrush"

_RATE = 16_000
_TUNES, _NOTES, _VOTES = 8, 6, 150
_SCALE = 220 * 2 ** (np.array([0, 2, 4, 7, 9, 12]) / 12)


def _narrowed(rate: int) -> Callable[[Vectors], Vectors]:
    return lambda tune: samples.resampled(samples.resampled(tune, _RATE, rate), rate, _RATE)


def _coarse(levels: int) -> Callable[[Vectors], Vectors]:
    return lambda tune: (np.rint(tune * levels) / levels).astype(np.float32)


# Each variant's flaw, and how well the simulated voters like it, in log-odds.
_VARIANTS = {
    "nightingale": (_coarse(512), 1.5),
    "thrush": (_narrowed(6000), 0.3),
    "bittern": (_narrowed(2000), -0.8),
    "corncrake": (_coarse(8), -1.2),
}


def tune(number: int) -> Vectors:
    """Plucked notes."""
    time, overtones = np.arange(_RATE // 3) / _RATE, np.arange(1, 17)[:, None]
    pitches = np.random.default_rng(number).choice(_SCALE, _NOTES)
    notes = [
        (np.sin(2 * np.pi * overtones * pitch * time) / overtones).sum(axis=0) * np.exp(-9 * time) for pitch in pitches
    ]
    return np.asarray(np.concatenate(notes) / 4, np.float32)


def outputs() -> list[Record]:
    def url(sound: Vectors) -> str:
        return AUDIO.data_url("flac", samples.encoded(sound, rate=_RATE))

    return [
        {"prompt_id": f"tune-{number}", "prompt": "Encode and decode this tune.", "prompt_audio": url(original)}
        | {"variant": name, "audio": url(flaw(original))}
        for number, original in enumerate(map(tune, range(_TUNES)))
        for name, (flaw, _) in _VARIANTS.items()
    ]


def votes() -> list[Record]:
    chance = random.Random(0)
    return [
        {"prompt_id": f"tune-{number % _TUNES}", "variant_a": a, "variant_b": b, "voter": f"simulated-{number % 3 + 1}"}
        | {"winner": "a" if chance.random() < 1 / (1 + math.exp(_VARIANTS[b][1] - _VARIANTS[a][1])) else "b"}
        for number, (a, b) in enumerate(chance.sample(list(_VARIANTS), 2) for _ in range(_VOTES))
    ]
