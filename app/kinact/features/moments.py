"""Means and covariances of windows, as differences of running sums.

Arrays are (ticks, bodies, ...) throughout, so that live use is a batch of one tick.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from kinact.utils.arrays import FloatArray, IntArray


class Products:
    """The second moments of some groups of variables: the groups' upper triangles, concatenated.

    Parameters
    ----------
    groups
        The variable indices of each group.

    Attributes
    ----------
    matrix_indices
        For each group of d variables, the pair index of each entry of its (d, d) matrix.
    """

    def __init__(self, groups: Sequence[Sequence[int]]) -> None:
        left: list[int] = []
        right: list[int] = []
        self.matrix_indices: list[IntArray] = []
        for group in groups:
            rows, columns = np.triu_indices(len(group))
            indices = np.zeros((len(group), len(group)), np.intp)
            indices[rows, columns] = indices[columns, rows] = len(left) + np.arange(len(rows))
            self.matrix_indices.append(indices)
            left.extend(np.take(group, rows))
            right.extend(np.take(group, columns))
        self._left, self._right = np.array(left, np.intp), np.array(right, np.intp)

    def __len__(self) -> int:
        return len(self._left)

    def compute_terms(self, values: FloatArray) -> FloatArray:
        """Return the summands of a covariance: the products, then `values`, (..., pairs + variables)."""
        return np.concatenate((self._multiply_pairs(values), values), axis=-1)

    def compute_covariance(self, mean_terms: FloatArray) -> FloatArray:
        """Return E[z_i z_j] - E[z_i] E[z_j] for every pair, shape (..., pairs).

        Parameters
        ----------
        mean_terms
            A window's mean of `compute_terms`. Multiply the result by n / (n - 1) for the sample
            covariance of n frames.
        """
        pair_count = len(self._left)
        return mean_terms[..., :pair_count] - self._multiply_pairs(mean_terms[..., pair_count:])

    def _multiply_pairs(self, values: FloatArray) -> FloatArray:
        # "clip" only avoids the bounds check, which costs more than the copy.
        products = values.take(self._left, axis=-1, mode="clip")
        products *= values.take(self._right, axis=-1, mode="clip")
        return products


@lru_cache(maxsize=64)
def _get_differences(windows: tuple[tuple[int, int], ...]) -> tuple[IntArray, FloatArray]:
    """Return the lags of the sums that `windows` need, and the matrix (windows, lags) that gives means."""
    lags = np.unique(windows)
    return lags, np.array(
        [((lags == newest) * 1.0 - (lags == oldest)) / (oldest - newest) for newest, oldest in windows]
    )


class RunningMeans:
    """Means over trailing windows, at a cost per tick that does not depend on their length.

    Parameters
    ----------
    windows
        Each (newest, oldest) covers the ticks from `newest` up to, but excluding, `oldest` ticks ago.
    width
        The number of values per body and tick.
    """

    def __init__(self, windows: Sequence[tuple[int, int]], width: int) -> None:
        self._lags, self._differences = _get_differences(tuple(windows))
        self._max_lag = int(self._lags[-1])
        self._sums: FloatArray = np.zeros((self._max_lag + 1, 0, width))
        self._head = self._max_lag

    def update_bodies(self, retained_indices: Sequence[int], initial_values: FloatArray) -> None:
        """Retain the bodies at `retained_indices`, and append one body per row of `initial_values`.

        `initial_values` has shape (new_body_count, width). Each row is back-filled over the longest window.
        """
        past = np.arange(-self._max_lag, 1.0)[:, None, None] * initial_values
        self._sums = np.concatenate((self._compute_relative_sums()[:, list(retained_indices)], past), axis=1)
        self._head = self._max_lag

    def extend(self, values: FloatArray) -> None:
        """Append `values`, of shape (ticks, bodies, width)."""
        if self._head + len(values) >= len(self._sums):
            self._rebase_sums(len(values))
        sums, head = self._sums, self._head
        for tick in range(len(values)):
            np.add(sums[head + tick], values[tick], out=sums[head + tick + 1])
        self._head += len(values)

    def compute_means(self, ages: IntArray) -> FloatArray:
        """Return the means `ages` ticks ago, within the last `extend`: (ages, bodies, windows, width)."""
        rows = (self._head - self._lags) - ages[:, None]
        means: FloatArray = self._differences @ self._sums.take(rows, axis=0).swapaxes(1, 2)
        return means

    def _compute_relative_sums(self) -> FloatArray:
        """Return the sums that the windows still cover, minus the newest, which bounds their magnitude."""
        sums: FloatArray = self._sums[self._head - self._max_lag : self._head + 1] - self._sums[self._head]
        return sums

    def _rebase_sums(self, new_tick_count: int) -> None:
        sums = self._compute_relative_sums()
        # Spare capacity in proportion to the longest window makes the copy a constant cost per tick.
        capacity = self._max_lag + 1 + max(new_tick_count, 4 * self._max_lag)
        if capacity > len(self._sums):
            self._sums = np.empty((capacity, *sums.shape[1:]))
        self._sums[: len(sums)] = sums
        self._head = self._max_lag


def compute_window_means(values: FloatArray, starts: IntArray, stops: IntArray) -> FloatArray:
    """Return the means of a clip's windows, shape (windows, ...).

    Parameters
    ----------
    values
        Shape (frames, ...).
    starts, stops
        Each window's first frame, and the frame after its last; shape (windows,).
    """
    sums = np.concatenate((np.zeros_like(values[:1]), np.cumsum(values, axis=0)))
    counts = (stops - starts).reshape(-1, *[1] * (values.ndim - 1))
    means: FloatArray = (sums[stops] - sums[starts]) / counts
    return means
