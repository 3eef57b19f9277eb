"""What the eye takes from one image, as numbers that need no model.

An image is looked at in one size, as voters see both sides in one box. Every measure has a floor at about the
faintest pattern that can be seen, so that what nobody would notice hardly moves it.
"""

import math

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.ndimage import gaussian_filter, uniform_filter

from arena.media.image.pixels import resized

Plane = NDArray[np.float32]

# Rows are cached under this name. Change it with the recipe, and raise the evaluator's format too.
VERSION = "perception-3"

# Each signal's name, and the words for having more of it. In each, a step of 0.1 is about the least that shows.
SIGNALS = {
    "lightness": "a light picture",
    "exposure": "a very dark or very light picture",
    "range": "a wide range of tones",
    "shadows": "blocked shadows",
    "highlights": "burnt highlights",
    "banding": "few distinct tones",
    "colour": "strong colours",
    "hues": "varied colours",
    "warmth": "warm colours",
    "tint": "a magenta tint",
    "fine": "fine detail",
    "medium": "medium detail",
    "coarse": "coarse detail",
    "crispness": "crisp edges",
    "definition": "well-defined shapes",
    "grain": "grain in smooth areas",
    "mottle": "blotches in smooth areas",
    "colour_noise": "colour noise",
    "specks": "isolated specks and lines",
    "clutter": "a busy picture",
    "streaks": "detail in one direction only",
    "blocks": "blocks and jagged edges",
    "centre": "a subject in the centre",
    "symmetry": "symmetry",
    "width": "a wide format",
}

_SIDE = 384
_LAYOUT_SIDE, _COLOUR_LAYOUT_SIDE = 16, 4
_PALETTE_STEPS = 5
LAYOUT_SIZE = _LAYOUT_SIDE**2 + 3 * _COLOUR_LAYOUT_SIDE**2
PALETTE_SIZE = _PALETTE_STEPS**3
SIZE = len(SIGNALS) + LAYOUT_SIZE + PALETTE_SIZE

_FAINTEST = 0.7  # In grey levels out of 255, for one octave of detail.
_FAINTEST_SPECK = 2.0  # The same for grain and specks, which are harder to see and which encoders disturb.
_OPPONENTS = np.array([[0.299, 0.587, 0.114], [0.5, -0.5, 0], [0.25, 0.25, -0.5]], np.float32)


def describe(image: Image.Image) -> NDArray[np.float32]:
    """For an image from `images.decoded`: `SIGNALS`, then its layout, then its palette."""
    viewed = resized(image, _SIDE)
    if min(viewed.size) < _SIDE // 4:  # A sliver has no room for the coarser octaves.
        viewed = viewed.resize((4 * _SIDE, _SIDE // 4) if image.width > image.height else (_SIDE // 4, 4 * _SIDE))
    small = viewed.reduce(2)
    luma, (_, red, yellow) = np.asarray(viewed, np.float32) @ _OPPONENTS[0], _opponent_planes(small)
    found = {
        **_tones(luma),
        **_colours(red, yellow),
        **_detail(luma),
        "blocks": _blocks(image),
        "width": math.log(viewed.width / viewed.height),
    }
    return np.concatenate([[found[name] for name in SIGNALS], _layout(small), _palette(small)], dtype=np.float32)


def parts(pictures: NDArray[np.float32]) -> list[NDArray[np.float32]]:
    """The signals, the layouts and the palettes of rows from `describe`."""
    return np.split(pictures, [len(SIGNALS), len(SIGNALS) + LAYOUT_SIZE], axis=-1)


def thumbprints(pictures: NDArray[np.float32]) -> NDArray[np.float32]:
    """Unit vectors. Their dot product is near 1 only for nearly the same picture, however it was encoded."""
    return parts(pictures)[1]


def _opponent_planes(image: Image.Image) -> Plane:
    """Luma, red against green, and yellow against blue."""
    return np.moveaxis(np.asarray(image, np.float32) @ _OPPONENTS.T, 2, 0)


def _tones(luma: Plane) -> dict[str, float]:
    shares = np.bincount((luma + 0.5).astype(np.uint8).ravel(), minlength=256) / luma.size
    levels, mean = np.arange(256), float(luma.mean())
    darkest, lightest = np.interp([0.02, 0.98], shares.cumsum(), levels)
    return {
        "lightness": 2 * mean / 128,
        "exposure": 2 * (mean / 128 - 1) ** 2,
        "range": math.log(lightest - darkest + 16),
        "shadows": 2 * float(shares @ np.exp(-levels / 8)),
        "highlights": 2 * float(shares @ np.exp(-levels[::-1] / 8)),
        "banding": float(np.abs(gaussian_filter(shares, 2) - gaussian_filter(shares, 8)).sum()),
    }


def _colours(red: Plane, yellow: Plane) -> dict[str, float]:
    """The eye resolves colour less finely than luma, and encoders rely on that."""
    soft = [gaussian_filter(plane, 2.5) for plane in (red, yellow)]
    energy = sum(np.square(plane - gaussian_filter(plane, 4)) for plane in soft)
    return {
        "colour": math.log(float(np.hypot(*soft).mean()) + 4),
        "hues": math.log(math.hypot(soft[0].std(), soft[1].std()) + 4),
        "warmth": float(yellow.mean()) / 25,
        "tint": float(red.mean() - yellow.mean() / 2) / 25,
        "colour_noise": _visible(_in_smooth_areas(np.asarray(energy)), _FAINTEST_SPECK / 2),
    }


def _detail(luma: Plane) -> dict[str, float]:
    """Fine detail is set against coarse, since natural scenes have about as much in each."""
    blurs = [gaussian_filter(luma, 0.7)]
    blurs.append(gaussian_filter(blurs[0], 1.2))
    half = gaussian_filter(blurs[1], 1)[::2, ::2]
    blurs += [gaussian_filter(half, 1.2), gaussian_filter(half, 2.8), gaussian_filter(half, 5.6)]
    octaves = [np.square(each) for each in (blurs[0] - blurs[1], half - blurs[2], blurs[2] - blurs[3])]
    fine, medium, coarse = (_visible(float(octave.mean())) for octave in octaves)
    slopes = [_visible(_strongest(np.square(_gradients(plane)).sum(axis=0))) for plane in (blurs[0], half, blurs[4])]
    return {
        "fine": fine - coarse,
        "medium": 2 * (medium - coarse),
        "coarse": coarse - _visible(float(np.square(blurs[3] - blurs[4]).mean())),
        "crispness": 2 * (slopes[0] - slopes[2]),
        "definition": 4 * (slopes[1] - slopes[2]),
        "grain": _visible(_in_smooth_areas(octaves[0]), _FAINTEST_SPECK),
        "mottle": _visible(_in_smooth_areas(octaves[1])),
        "specks": _visible(_strongest(octaves[0]), _FAINTEST_SPECK) - _visible(float(np.sqrt(octaves[0]).mean()) ** 2),
        "clutter": _visible(float(np.sqrt(octaves[2]).mean()) ** 2),
        "streaks": _streaks(blurs[0] - blurs[1]),
        **_composition(blurs[3], octaves[2]),
    }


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


def _streaks(octave: Plane) -> float:
    """How much stronger the gradients are in one direction than across it."""
    slopes = _gradients(octave)
    weak, strong = np.linalg.eigvalsh(slopes @ slopes.T / slopes.shape[1])
    return _visible(strong) - _visible(weak)


def _composition(shapes: Plane, energy: Plane) -> dict[str, float]:
    rows, columns = (slice(length // 4, -(length // 4)) for length in energy.shape)
    return {
        "centre": _visible(float(energy[rows, columns].mean())) - _visible(float(energy.mean())),
        "symmetry": -float(np.abs(shapes - shapes[:, ::-1]).mean() / (shapes.std() + 8)),
    }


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
