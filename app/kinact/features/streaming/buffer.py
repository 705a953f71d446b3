"""The recent ticks of every body, in one array."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from kinact.utils.arrays import FloatArray

_MIN_SPARE_TICKS = 128  # makes the copy of the retained ticks a small constant cost per tick


class TickBuffer:
    """Keeps the ticks of the last `extend`, and a fixed number before them.

    Parameters
    ----------
    past_tick_count
        How many ticks stay available before each tick of the last `extend`.
    shape
        The shape of one body's value at one tick.
    dtype
        The type of the values.

    Attributes
    ----------
    values
        Shape (capacity, bodies, *shape). `extend` and `update_bodies` may replace it.
    stop
        The index in `values` after the newest tick.
    """

    __slots__ = ("_past_tick_count", "stop", "values")

    def __init__(self, past_tick_count: int, shape: tuple[int, ...], dtype: DTypeLike = np.float64) -> None:
        self._past_tick_count = past_tick_count
        self.stop = past_tick_count + 1
        self.values: FloatArray = np.empty((self.stop, 0, *shape), dtype)

    def update_bodies(self, retained_indices: Sequence[int], initial_values: FloatArray) -> None:
        """Retain the bodies at `retained_indices`, and append one body per row of `initial_values`.

        `initial_values` has shape (new_body_count, *shape). Each row is back-filled over the past.
        """
        retained = self.get_window(0).take(retained_indices, 1)
        self.stop, retained_count = retained.shape[:2]
        shape = (self.stop + _MIN_SPARE_TICKS, retained_count + len(initial_values), *retained.shape[2:])
        self.values = np.empty(shape, retained.dtype)
        self.values[: self.stop, :retained_count] = retained
        self.values[: self.stop, retained_count:] = initial_values

    def extend(self, values: FloatArray) -> None:
        """Append `values`, of shape (ticks, bodies, *shape)."""
        self.allocate(len(values))[...] = values

    def allocate(self, tick_count: int) -> FloatArray:
        """Append `tick_count` uninitialised ticks, and return them for the caller to fill."""
        start = self.stop
        if start + tick_count > len(self.values):
            retained = self.get_window(0)
            start = len(retained)
            if start + tick_count > len(self.values):
                self.values = np.empty((start + tick_count, *retained.shape[1:]), retained.dtype)
            self.values[:start] = retained
        self.stop = start + tick_count
        return self.values[start : self.stop]

    def get_rows(self, width: int) -> FloatArray:
        """Return a view of the values up to the newest tick, as rows of `width` numbers."""
        return self.values[: self.stop].reshape(-1, width)

    def get_window(self, age: int) -> FloatArray:
        """Return the tick `age` ticks before the newest, after its past: (past_tick_count + 1, bodies, ...).

        `age` must be less than the length of the last `extend`.
        """
        return self.values[self.stop - age - self._past_tick_count - 1 : self.stop - age]
