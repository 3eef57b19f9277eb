"""For the audit: which images are nearly the same, and the shapes and marks that a voter could notice."""

import math

import numpy as np
from scipy.ndimage import median_filter

from arena.base.arrays import Bools, Ints, Vectors
from arena.media.image.features import SIGNALS, thumbprints
from arena.media.inspection import VOTERS_KNOW, Inspection, Markers, numbers_of

_SHAPE_STEP = 0.05  # In the log of width over height.
_GRID = 16  # A thumbprint begins with a square of so many cells a side.
_SPOT = 2.0  # How far a cell stands out from its neighbours, in its own image's standard deviations.
_THIRDS = ("top left", "top", "top right", "left", "centre", "right", "bottom left", "bottom", "bottom right")


class ImageInspection(Inspection):
    descriptions: Vectors

    def alike(self, rows: Ints, likeness: float) -> Bools:
        prints = thumbprints(self.descriptions[rows])
        return prints @ prints.T >= likeness - 1e-5  # Rounding must not part equal pictures at a likeness of 1.

    def markers(self) -> list[Markers]:
        width = [signal.name for signal in SIGNALS].index("width")
        return [_shapes(self.descriptions[:, width]), _spots(thumbprints(self.descriptions))]


def _shapes(widths: Vectors) -> Markers:
    steps = np.round(widths / _SHAPE_STEP).astype(np.int64)
    known, shapes = np.unique(steps, return_inverse=True)

    def describe(shape: int) -> str:
        return f"the shape of its images, about {math.exp(known[shape] * _SHAPE_STEP):.1f} times as wide as high"

    advice = f"{VOTERS_KNOW} Make every variant's images in the same shape."
    return Markers("shape", list(shapes.astype(np.uint64)[:, None]), describe, advice)


def _spots(layouts: Vectors) -> Markers:
    cells = layouts[:, : _GRID**2].reshape(-1, _GRID, _GRID)
    relief = (cells - median_filter(cells, (1, 5, 5), mode="mirror")).reshape(len(cells), -1)
    least = _SPOT * relief.std(axis=1, keepdims=True) + 1e-3  # A plain picture has no spots.

    def describe(spot: int) -> str:
        is_dark, row, column = np.unravel_index(spot, (2, _GRID, _GRID))
        place = _THIRDS[3 * (3 * row // _GRID) + 3 * column // _GRID]
        return f"a {'dark' if is_dark else 'light'} mark at the {place} of its images"

    advice = f"{VOTERS_KNOW} Look for a watermark or a border, and turn it off or crop every variant's images alike."
    return Markers("mark", numbers_of(np.hstack([relief > least, relief < -least])), describe, advice)
