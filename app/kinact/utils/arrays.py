"""Array type aliases, whose shapes are stated in docstrings, and helpers for many rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

type FloatArray = NDArray[np.floating[Any]]
type IntArray = NDArray[np.integer[Any]]
type BoolArray = NDArray[np.bool_]

CHUNK_ROWS = 2048


def iter_chunks(count: int) -> Iterator[slice]:
    """Yield consecutive slices of `CHUNK_ROWS` rows that cover `count` rows."""
    return (slice(start, start + CHUNK_ROWS) for start in range(0, count, CHUNK_ROWS))


def sample_balanced(codes: IntArray, count: int) -> IntArray:
    """Return the indices of a seeded sample that draws equally from every class.

    Parameters
    ----------
    codes
        The class of each row, shape (rows,).
    count
        The maximum number of indices.
    """
    shuffled = np.random.default_rng(0).permutation(len(codes))
    by_class = shuffled[np.argsort(codes[shuffled], kind="stable")]
    ranks = np.arange(len(codes)) - np.searchsorted(codes[by_class], codes[by_class])
    return by_class[np.argsort(ranks, kind="stable")[:count]]
