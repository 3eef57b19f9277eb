"""Names for numpy's array types, and low-rank forms of kernels: a few columns whose dot products come close to one."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Vectors = NDArray[np.float32]
_MAX_ROWS = 2000  # Enough to find the main directions.


def unit_rows(vectors: NDArray[np.int8] | Vectors) -> Vectors:
    """Rows of length one, or zero."""
    rows = vectors.astype(np.float32)
    rows /= np.maximum(np.sqrt(np.vecdot(rows, rows)), 1e-12)[..., None]
    return rows


def main_directions(rows: Vectors, rank: int) -> Vectors:
    """`rank` columns that span most of `rows`, by a randomised range finder (Halko, Martinsson and Tropp, 2011)."""
    rows = rows[:: -(-len(rows) // _MAX_ROWS)]
    directions = np.random.default_rng(0).standard_normal((rows.shape[1], rank), np.float32)
    for _ in range(2):
        spanning = (rows.T @ (rows @ directions)).astype(np.float64)
        directions = (spanning @ whitening(spanning.T @ spanning, rank, 1e-10)).astype(np.float32)
    return np.pad(directions, ((0, 0), (0, rank - directions.shape[1])))


def whitening(gram: Floats, rank: int, smallest: float = 1e-4) -> Floats:
    """Turns likenesses to the points behind `gram` into at most `rank` features (Williams and Seeger, 2001)."""
    values, vectors = np.linalg.eigh(gram)
    keep = np.flatnonzero(values > max(smallest * values.max(initial=0), 1e-20))[-rank:]
    scaled: Floats = vectors[:, keep] / np.sqrt(values[keep])
    return scaled


def squared_distances(first: Floats | Vectors, second: Floats | Vectors) -> Floats:
    distances = np.vecdot(first, first)[..., None] + np.vecdot(second, second)[..., None, :] - 2 * (first @ second.mT)
    return np.asarray(np.maximum(distances, 0), np.float64)


def random_frequencies(inputs: int, count: int) -> Floats:
    return np.random.default_rng(0).normal(0, inputs**-0.5, (inputs, count))


def fourier_features(values: Floats, frequencies: Floats) -> Floats:
    """Random features of a Gaussian kernel on standardised `values` (Rahimi and Recht, 2007)."""
    angles = (values @ frequencies).astype(np.float32)
    features: Floats = np.hstack([np.cos(angles), np.sin(angles)]) / np.sqrt(frequencies.shape[1])
    return features


def rows_by_label(labels: Ints) -> dict[int, Ints]:
    """The positions that hold each label, in order."""
    order = np.argsort(labels, kind="stable")
    distinct, starts = np.unique(labels[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(order, starts[1:]), strict=False))
