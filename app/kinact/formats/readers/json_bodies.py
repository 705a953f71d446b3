"""Accumulation of the bodies of a JSON export, in bounded memory."""

from collections.abc import Sequence
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from kinact.formats.limits import check_size
from kinact.formats.text.json_stream import count_records_if_many
from kinact.skeleton import TRACKED
from kinact.utils.arrays import FloatArray, IntArray
lazy from kinact.formats.text.json_points import Point, transpose_points


def _convert_points(points: list[Any]) -> FloatArray:
    if isinstance(points[0], Point):
        return np.stack(list(transpose_points(points).values()), axis=1, dtype=float)
    if isinstance(points[0], dict):
        points = list(map(itemgetter("x", "y", "z"), points))
    if set(map(len, points)) != {3}:
        raise ValueError("a point does not have 3 numbers")
    return np.fromiter(chain.from_iterable(points), float, 3 * len(points))


class BodyRows:
    """One row per body per frame, and one for a frame without bodies.

    Invalid values raise `ValueError`, `TypeError`, `LookupError` or `OverflowError`.

    Parameters
    ----------
    path
        The file, with a record per frame. It is refused at once if it has too many.
    """

    def __init__(self, path: Path) -> None:
        check_size(path.name, count_records_if_many(path), 0)
        self.times: list[float] = []
        self.frame_indices: list[int] = []
        self.ids: list[int] = []
        self.joint_count = 0
        self._name, self._frame_count = path.name, 0
        self._pending: list[tuple[int, Any, Any]] = []
        self._chunks: list[tuple[list[int], FloatArray, IntArray]] = []

    def add_frame(self, time: Any, bodies: Sequence[tuple[Any, Any, Any]]) -> None:
        """Append a frame.

        Parameters
        ----------
        time
            Its timestamp.
        bodies
            For each body: its id, its points as `[x, y, z]` or `{"x": ...}`, and its states or None.
        """
        for body, points, states in bodies or [(0, None, None)]:
            if points:
                self._pending.append((len(self.ids), points, states))
            self.times.append(float(time))
            self.frame_indices.append(self._frame_count)
            self.ids.append(int(body))
        self._frame_count += 1

    def finish_chunk(self) -> None:
        """Convert the points that were added since the last call to arrays."""
        if self._pending:
            self.joint_count = self.joint_count or len(self._pending[0][1])
        check_size(self._name, len(self.ids), self.joint_count)
        if not self._pending:
            return
        rows, skeletons, state_lists = zip(*self._pending, strict=True)
        points = list(chain.from_iterable(skeletons))
        if set(map(len, skeletons)) != {self.joint_count}:
            raise ValueError(f"a body does not have {self.joint_count} points")
        positions = _convert_points(points).reshape(len(rows), -1, 3)
        states = np.full(positions.shape[:2], TRACKED, np.uint8)
        if indices := [index for index, values in enumerate(state_lists) if values is not None]:
            values = np.array([state_lists[index] for index in indices], float)
            states[indices] = np.clip(np.nan_to_num(values), 0, TRACKED)
        self._chunks.append((list(rows), positions, states))
        self._pending = []

    def build_arrays(self, joint_count: int) -> tuple[FloatArray, IntArray]:
        """Return the positions, shape (row_count, joint_count, 3), and the states.

        Parameters
        ----------
        joint_count
            The expected number of points per body.
        """
        if self.joint_count not in (0, joint_count):
            raise ValueError(f"its bodies have {self.joint_count} joints; expected {joint_count}")
        check_size(self._name, len(self.ids), joint_count)
        positions = np.zeros((len(self.ids), joint_count, 3))
        states = np.zeros((len(self.ids), joint_count), np.uint8)
        while self._chunks:  # each chunk is freed as it is copied
            rows, positions[rows], states[rows] = self._chunks.pop()
        return positions, states
