"""The evaluator's features of a recording. A new one is a function and a line in `SIGNALS`.

Those against the prompt's recording follow the ideas of STOI (Taal et al., 2011) and ViSQOL (Hines et al., 2015).
"""

from functools import cached_property, lru_cache
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import irfft, next_fast_len, rfft

from arena.base.arrays import Floats, Vectors
from arena.media.audio import samples
from arena.media.audio.samples import RATE
from arena.media.features import Feature

BANDS, ENVELOPE_SIZE = 32, 32
_MAX_SECONDS = 30
_WINDOW, _HOP = 1536, 480  # 32 and 10 ms.
_HERTZ = np.arange(_WINDOW // 2 + 1) * RATE / _WINDOW
_EDGES = 700 * (np.geomspace(1 + 60 / 700, 1 + 20_000 / 700, BANDS + 1) - 1)  # Even on the mel scale.
_IN_BAND = np.equal.outer(np.digitize(_HERTZ, _EDGES), np.arange(1, BANDS + 1)).astype(np.float64)
_FLOOR = 1e-6  # Of the mean power of a band: what is 60 dB down is not heard.
_ACTIVE = 1e-3  # Of the loudest frame's power.
_SEGMENT = 38  # Frames, or about two syllables.
_MAX_FRAMES_OF_DELAY = 50
_MIN_LIKENESS = 0.5  # Of their `changes`. Below it, the output is no rendering of the prompt's recording.


class Sound:
    """One channel, at a standard level."""

    def __init__(self, wave: Floats) -> None:
        self.wave = np.pad(wave, (0, max(_WINDOW + _SEGMENT * _HOP - len(wave), 0)))

    @classmethod
    def of(cls, content: bytes) -> Self:
        return cls(samples.decoded(content)[: _MAX_SECONDS * RATE].mean(axis=1, dtype=np.float64))

    @cached_property
    def power(self) -> Floats:
        """By frame and frequency."""
        power = np.abs(rfft(sliding_window_view(self.wave, _WINDOW)[::_HOP] * np.hanning(_WINDOW))) ** 2
        return np.asarray(power / (power.sum(axis=1).mean() / BANDS + 1e-12))

    @cached_property
    def bands(self) -> Floats:
        """By frame and band, in bels."""
        return np.log10(self.power @ _IN_BAND + _FLOOR)

    @cached_property
    def changes(self) -> Floats:
        """Of each band's loudness, about its mean."""
        loudness = 10 ** (0.3 * self.bands)
        return np.asarray(loudness - loudness.mean(axis=0))

    @cached_property
    def level(self) -> Floats:
        return np.asarray(np.log10(self.power.sum(axis=1) + _FLOOR))

    @cached_property
    def active(self) -> np.typing.NDArray[np.bool_]:
        return np.asarray(self.level >= self.level.max() + np.log10(_ACTIVE))

    @cached_property
    def fine(self) -> Floats:
        """The spectrum up to 4 kHz without its envelope, which leaves the harmonics."""
        spectrum = np.log10(self.power[:, _HERTZ < 4000] + _FLOOR)
        return np.asarray(spectrum[:, 4:-4] - sliding_window_view(spectrum, 9, axis=1).mean(axis=2))


class Clip:
    """An output, and the prompt's recording moved into step with it."""

    def __init__(self, own: Sound, original: Sound | None) -> None:
        self.own, self.original = own, original and _in_step(original, own)

    def likeness(self, low: float, high: float) -> float:
        """How well the level of each band follows the original's, over short stretches."""
        if not self.original:
            return 0
        among = (low <= _EDGES[:-1]) & (high > _EDGES[:-1])
        own, theirs = (
            sliding_window_view(each.bands[:, among], _SEGMENT, axis=0)[::4] for each in (self.own, self.original)
        )
        return _stretched(float(_correlation(own, theirs).mean()))

    def harmonic_likeness(self) -> float:
        if not self.original:
            return 0
        return _stretched(float(_correlation(self.own.fine, self.original.fine)[self.original.active].mean()))

    def spectral_likeness(self) -> float:
        if not self.original:
            return 0
        distance = np.sqrt(np.square(self.own.bands - self.original.bands)[self.original.active].mean())
        return float(np.log((2 + distance) / (0.1 + distance)))


def _in_step(original: Sound, own: Sound) -> Sound | None:
    """Codecs delay their input. The lag is that of the bands, and then of the waves within one frame of it."""
    lag = _HOP * _best_lag(own.changes, original.changes, 0, _MAX_FRAMES_OF_DELAY)
    lag = _best_lag(own.wave[:, None], original.wave[:, None], lag, _HOP)
    moved = Sound(np.pad(original.wave[max(-lag, 0) :], (max(lag, 0), len(own.wave)))[: len(own.wave)])
    return moved if _correlation(own.changes.ravel(), moved.changes.ravel()) >= _MIN_LIKENESS else None


def _best_lag(own: Floats, theirs: Floats, around: int, reach: int) -> int:
    """Each has a row for each moment."""
    size = next_fast_len(len(own) + len(theirs) + abs(around) + reach)
    lags, product = np.arange(around - reach, around + reach + 1), rfft(own.T, size) * rfft(theirs.T, size).conj()
    return int(lags[irfft(product.sum(axis=0), size)[lags].argmax()])


def _correlation(a: Floats, b: Floats) -> Floats:
    """Along the last axis."""
    a, b = (each - each.mean(axis=-1, keepdims=True) for each in (a, b))
    return np.asarray(np.vecdot(a, b) / np.sqrt(np.vecdot(a, a) * np.vecdot(b, b) + 1e-12))


def _stretched(correlation: float) -> float:
    """Listeners tell 0.95 from 0.99 as well as 0.5 from 0.8."""
    return float(np.arctanh(0.98 * correlation))


def _bandwidth(clip: Clip) -> float:
    heard = np.flatnonzero(np.log10((10**clip.own.bands).mean(axis=0)) > -4)
    return float(np.log(_EDGES[heard.max(initial=0) + 1] / 1000))


def _flatness(clip: Clip) -> float:
    power = clip.own.power[clip.own.active][:, _HERTZ < 8000] + _FLOOR
    return float(np.mean(np.log10(power).mean(axis=1) - np.log10(power.mean(axis=1))))


def _clipping(clip: Clip) -> float:
    size = np.abs(clip.own.wave)
    return float(np.log10(1 + 1000 * np.mean(size > 0.98 * size.max())))


SIGNALS: list[Feature[Clip]] = [
    Feature("bandwidth", "a wide band of frequencies", _bandwidth, expected=0.3),
    Feature(
        "brightness",
        "a bright tone",
        lambda c: np.log((c.own.power.sum(axis=0) @ _HERTZ + 1) / (c.own.power.sum() + 1e-3)),
    ),
    Feature(
        "background",
        "noise in the pauses",
        lambda c: np.subtract(*np.percentile(c.own.level, [5, 90])) / 2,
        expected=-0.1,
    ),
    Feature("flatness", "hiss", _flatness),
    Feature("harmonics", "clear harmonics", lambda c: 4 * c.own.fine[c.own.active].std()),
    Feature("flux", "quick changes of sound", lambda c: 4 * np.abs(np.diff(c.own.bands, axis=0)).mean()),
    Feature("pauses", "pauses", lambda c: 2 * (1 - c.own.active.mean())),
    Feature("clipping", "clipping", _clipping, expected=-0.1),
    Feature(
        "low_likeness",
        "likeness to the prompt's recording below 1 kHz",
        lambda c: c.likeness(0, 1000),
        "reference",
        0.3,
    ),
    Feature(
        "middle_likeness",
        "likeness to the prompt's recording from 1 to 4 kHz",
        lambda c: c.likeness(1000, 4000),
        "reference",
        0.3,
    ),
    Feature(
        "high_likeness",
        "likeness to the prompt's recording above 4 kHz",
        lambda c: c.likeness(4000, 12_000),
        "reference",
        0.3,
    ),
    Feature("harmonic_likeness", "keeping the recording's harmonics", Clip.harmonic_likeness, "reference", 0.3),
    Feature("spectral_likeness", "keeping the recording's spectrum", Clip.spectral_likeness, "reference", 0.3),
]
_original = lru_cache(maxsize=2)(Sound.of)


def describe(content: bytes, original: bytes | None) -> Vectors:
    """`SIGNALS`, then the mean spectrum, then the level over time."""
    clip = Clip(Sound.of(content), _original(original) if original else None)
    spectrum = clip.own.bands[clip.own.active].mean(axis=0)
    envelope = np.array([each.mean() for each in np.array_split(clip.own.level, ENVELOPE_SIZE)])
    parts = [signal.compute(clip) for signal in SIGNALS], spectrum - spectrum.mean(), envelope - envelope.mean()
    return np.concatenate(parts, dtype=np.float32)
