"""The evaluator's features of an image. A new one is a function and a line in `SIGNALS` or `PEER_FEATURES`.
Signals are stored, so a change to `SIGNALS` also needs a new `version` in `medium.py`.

An image is looked at in one size, as voters see both sides in one box. Every measure has a floor at about the
faintest pattern that can be seen, so that what nobody would notice hardly moves it.
"""

import math

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.ndimage import gaussian_filter, uniform_filter

from arena.base.arrays import Floats, Vectors, squared_distances, unit_rows
from arena.media.features import Described, Feature, Peers
from arena.media.image.pixels import resized

Plane = NDArray[np.float32]

_SIDE = 384
_LAYOUT_SIDE, _COLOUR_LAYOUT_SIDE = 16, 4
_PALETTE_STEPS = 5
LAYOUT_SIZE = _LAYOUT_SIDE**2 + 3 * _COLOUR_LAYOUT_SIDE**2
PALETTE_SIZE = _PALETTE_STEPS**3
_SAME_LOOK = 0.25  # The squared distance, in signals and layout, within which two images pass for each other.
_LAYOUT_WEIGHT = 4.0

_FAINTEST = 0.7  # In grey levels out of 255, for one octave of detail.
_FAINTEST_SPECK = 2.0  # The same for grain and specks, which are harder to see and which encoders disturb.
_OPPONENTS = np.array([[0.299, 0.587, 0.114], [0.5, -0.5, 0], [0.25, 0.25, -0.5]], np.float32)


class Picture:
    """An image from `pixels.decoded`, filtered once for all signals."""

    def __init__(self, image: Image.Image) -> None:
        viewed = resized(image, _SIDE)
        if min(viewed.size) < _SIDE // 4:  # A sliver has no room for the coarser octaves.
            viewed = viewed.resize((4 * _SIDE, _SIDE // 4) if image.width > image.height else (_SIDE // 4, 4 * _SIDE))
        self.image, self.viewed, self.small = image, viewed, viewed.reduce(2)
        luma = np.asarray(viewed, np.float32) @ _OPPONENTS[0]
        self.lightness = float(luma.mean()) / 128
        self.tones = np.bincount((luma + 0.5).astype(np.uint8).ravel(), minlength=256) / luma.size

        _, self.red, self.yellow = _opponent_planes(self.small)
        # The eye resolves colour less finely than luma, and encoders rely on that.
        self.soft_colours = [gaussian_filter(plane, 2.5) for plane in (self.red, self.yellow)]

        blurs = [gaussian_filter(luma, 0.7)]
        blurs.append(gaussian_filter(blurs[0], 1.2))
        half = gaussian_filter(blurs[1], 1)[::2, ::2]
        self.blurs = blurs = [*blurs, *(gaussian_filter(half, radius) for radius in (1.2, 2.8, 5.6))]
        # The energy in each octave, and the steepest slopes, from fine to coarse. Signals set fine against coarse,
        # since natural scenes have about as much in each.
        octaves = blurs[0] - blurs[1], half - blurs[2], blurs[2] - blurs[3], blurs[3] - blurs[4]
        self.octaves = [np.square(octave) for octave in octaves]
        self.detail = [_visible(float(octave.mean())) for octave in self.octaves]
        self.slopes = [_visible(_strongest(np.square(_gradients(p)).sum(axis=0))) for p in (blurs[0], half, blurs[4])]


def _opponent_planes(image: Image.Image) -> Plane:
    """Luma, red against green, and yellow against blue."""
    return np.moveaxis(np.asarray(image, np.float32) @ _OPPONENTS.T, 2, 0)


def _tonal_range(picture: Picture) -> float:
    darkest, lightest = np.interp([0.02, 0.98], picture.tones.cumsum(), np.arange(256))
    return math.log(lightest - darkest + 16)


def _banding(picture: Picture) -> float:
    return float(np.abs(gaussian_filter(picture.tones, 2) - gaussian_filter(picture.tones, 8)).sum())


def _colour_noise(picture: Picture) -> float:
    energy = sum(np.square(plane - gaussian_filter(plane, 4)) for plane in picture.soft_colours)
    return _visible(_in_smooth_areas(np.asarray(energy)), _FAINTEST_SPECK / 2)


def _specks(picture: Picture) -> float:
    return _visible(_strongest(picture.octaves[0]), _FAINTEST_SPECK) - _everywhere(picture.octaves[0])


def _everywhere(energy: Plane) -> float:
    return _visible(float(np.sqrt(energy).mean()) ** 2)


def _visible(energy: float, faintest: float = _FAINTEST) -> float:
    """The log of a pattern's strength, which levels off where it can no longer be seen."""
    return math.log(energy + faintest**2) / 2


def _in_smooth_areas(energy: Plane) -> float:
    return float(np.quantile(uniform_filter(energy, 15)[::4, ::4], 0.15))


def _strongest(energy: Plane) -> float:
    """The mean of the top fiftieth."""
    count = energy.size // 50
    return float(np.partition(energy.ravel(), -count)[-count:].mean())


def _gradients(plane: Plane) -> Plane:
    """Down and across, each as one row."""
    return np.stack([(plane[2:, 1:-1] - plane[:-2, 1:-1]).ravel(), (plane[1:-1, 2:] - plane[1:-1, :-2]).ravel()])


def _streaks(picture: Picture) -> float:
    """How much stronger the gradients are in one direction than across it."""
    slopes = _gradients(picture.blurs[0] - picture.blurs[1])
    weak, strong = np.linalg.eigvalsh(slopes @ slopes.T / slopes.shape[1])
    return _visible(strong) - _visible(weak)


def _centre(picture: Picture) -> float:
    rows, columns = (slice(length // 4, -(length // 4)) for length in picture.octaves[2].shape)
    return _visible(float(picture.octaves[2][rows, columns].mean())) - picture.detail[2]


def _symmetry(picture: Picture) -> float:
    shapes = picture.blurs[3]
    return -float(np.abs(shapes - shapes[:, ::-1]).mean() / (shapes.std() + 8))


def _blocks(image: Image.Image) -> float:
    """How far the steps between pixels gather on a grid of eight, wherever it starts. Resizing would lose the grid."""
    if min(image.size) <= 16:
        return 0.0
    left, top = (max(length - 2 * _SIDE, 0) // 2 for length in image.size)
    luma = np.asarray(image.crop((left, top, image.width - left, image.height - top)).convert("L"), np.float32)
    excess = 0.0
    for plane in (luma, luma.T):
        steps = np.minimum(np.abs(np.diff(plane, axis=0)), 24).mean(axis=1)  # Real edges must not outweigh the seams.
        phases = steps[: len(steps) // 8 * 8].reshape(-1, 8).mean(axis=0)
        excess += float(phases.max() - np.median(phases)) / 2
    return math.log1p((excess / 2) ** 2) / 2


def _layout(image: Image.Image) -> Plane:
    """Where it is light and dark, and more coarsely where its colours lie."""
    luma = _opponent_planes(image.resize((_LAYOUT_SIDE,) * 2, Image.Resampling.BILINEAR))[0]
    colours = _opponent_planes(image.resize((_COLOUR_LAYOUT_SIDE,) * 2, Image.Resampling.BILINEAR))
    colours[0] = (colours[0] - 127.5) / 4  # Never zero, so that plain pictures differ by their shade.
    # Most photographs are light above and dark below. Without their broadest shading, they differ far more.
    layout = np.concatenate([(luma - 0.8 * gaussian_filter(luma, 2) - 0.2 * luma.mean()).ravel(), colours.ravel() / 2])
    return np.asarray(layout / (np.linalg.norm(layout) + 1e-9), np.float32)


def _palette(image: Image.Image) -> Plane:
    """The roots of a colour histogram. A pixel is shared between the nearest bins, so that none jumps a border."""
    pixels = np.asarray(image.resize((48, 48), Image.Resampling.BILINEAR), np.float32).reshape(-1, 3).T
    nearness = np.maximum(1 - np.abs(pixels[:, :, None] * (_PALETTE_STEPS - 1) / 255 - np.arange(_PALETTE_STEPS)), 0)
    red, green, blue = nearness
    shares = (red[:, :, None] * green[:, None]).reshape(len(red), -1).T @ blue / len(red)
    return np.asarray(np.sqrt(shares).ravel(), np.float32)


_DARKNESS = np.exp(-np.arange(256) / 8)  # Of each tone.

# In each, a step of 0.1 is about the least that shows.
SIGNALS: list[Feature[Picture]] = [
    Feature("lightness", "a light picture", lambda p: 2 * p.lightness),
    Feature("exposure", "a very dark or very light picture", lambda p: 2 * (p.lightness - 1) ** 2, expected=-0.1),
    Feature("range", "a wide range of tones", _tonal_range),
    Feature("shadows", "blocked shadows", lambda p: 2 * p.tones @ _DARKNESS),
    Feature("highlights", "burnt highlights", lambda p: 2 * p.tones @ _DARKNESS[::-1], expected=-0.15),
    Feature("banding", "few distinct tones", _banding, expected=-0.15),
    Feature("colour", "strong colours", lambda p: math.log(float(np.hypot(*p.soft_colours).mean()) + 4)),
    Feature("hues", "varied colours", lambda p: math.log(math.hypot(*map(np.std, p.soft_colours)) + 4)),
    Feature("warmth", "warm colours", lambda p: float(p.yellow.mean()) / 25),
    Feature("tint", "a magenta tint", lambda p: float(p.red.mean() - p.yellow.mean() / 2) / 25),
    Feature("fine", "fine detail", lambda p: p.detail[0] - p.detail[2]),
    Feature("medium", "medium detail", lambda p: 2 * (p.detail[1] - p.detail[2])),
    Feature("coarse", "coarse detail", lambda p: p.detail[2] - p.detail[3]),
    Feature("crispness", "crisp edges", lambda p: 2 * (p.slopes[0] - p.slopes[2])),
    Feature("definition", "well-defined shapes", lambda p: 4 * (p.slopes[1] - p.slopes[2])),
    Feature("grain", "grain in smooth areas", lambda p: _visible(_in_smooth_areas(p.octaves[0]), _FAINTEST_SPECK)),
    Feature("mottle", "blotches in smooth areas", lambda p: _visible(_in_smooth_areas(p.octaves[1]))),
    Feature("colour_noise", "colour noise", _colour_noise),
    Feature("specks", "isolated specks and lines", _specks, expected=-0.3),
    Feature("clutter", "a busy picture", lambda p: _everywhere(p.octaves[2])),
    Feature("streaks", "detail in one direction only", _streaks, expected=-0.1),
    Feature("blocks", "blocks and jagged edges", lambda p: _blocks(p.image)),
    Feature("centre", "a subject in the centre", _centre),
    Feature("symmetry", "symmetry", _symmetry),
    Feature("width", "a wide format", lambda p: math.log(p.viewed.width / p.viewed.height)),
]


def describe(image: Image.Image) -> Vectors:
    """`SIGNALS`, then the layout, then the palette."""
    picture = Picture(image)
    signals = [signal.compute(picture) for signal in SIGNALS]
    return np.concatenate([signals, _layout(picture.small), _palette(picture.small)], dtype=np.float32)


def thumbprints(descriptions: Vectors) -> Vectors:
    """Unit vectors. Their dot product is near 1 only for nearly the same picture, however it was encoded."""
    return descriptions[..., len(SIGNALS) : len(SIGNALS) + LAYOUT_SIZE]


def resemblance(first: Described, second: Described) -> Floats:
    layouts = squared_distances(unit_rows(first.pattern), unit_rows(second.pattern))
    return np.exp(-(squared_distances(first.signals, second.signals) + _LAYOUT_WEIGHT * layouts) / _SAME_LOOK)


def _distances(peers: Peers) -> Floats:
    return np.log1p(squared_distances(peers.described.signals, peers.described.signals[peers.places]))


def _beyond_best(peers: Peers, sign: int, *signals: str) -> Floats:
    """Straying from what good variants do is the only sign of a fault that no voted image had."""
    level = sign * np.array([peers.signal(name) for name in signals], np.float64).mean(axis=0)
    return np.asarray(np.maximum(level - np.matvec(peers.by_strength, level[peers.places]), 0.0))


PEER_FEATURES: list[Feature[Peers]] = [
    Feature("unlike_others", "a look unlike the other variants'", lambda p: np.vecdot(p.evenly, _distances(p))),
    Feature("blur", "blur", lambda p: _beyond_best(p, -1, "crispness", "definition"), group="faults"),
    Feature("noise", "noise", lambda p: _beyond_best(p, 1, "grain", "mottle", "colour_noise"), group="faults"),
    Feature("artefacts", "compression artefacts", lambda p: _beyond_best(p, 1, "blocks", "banding"), group="faults"),
    Feature(
        "unlike_best",
        "a look unlike the best variants'",
        lambda p: np.vecdot(p.by_strength, _distances(p)),
        group="faults",
    ),
]
