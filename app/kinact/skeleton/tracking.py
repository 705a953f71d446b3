"""Assignment of tracking ids to bodies that have none, by position."""

import math
from collections.abc import Sequence
from itertools import count


class BodyTracker:
    """Gives each body the id of the nearest body seen recently.

    Parameters
    ----------
    max_distance
        The largest distance, in the units of the positions, that a body moves between two observations.
        A body that is further from every track gets a new id.
    max_track_count
        The number of tracks to retain. The least recently seen is dropped first.
    """

    def __init__(self, max_distance: float, max_track_count: int = 8) -> None:
        self._max_distance, self._max_track_count = max_distance, max_track_count
        self._last_positions: dict[int, Sequence[float]] = {}  # most recently seen last
        self._new_ids = count(1)

    def update(self, positions: Sequence[Sequence[float]]) -> list[int]:
        """Return a distinct id, counted from 1, for each body of one frame.

        Parameters
        ----------
        positions
            One point per body, shape (body_count, dimension_count).
        """
        pairs = sorted(
            (math.dist(position, last_position), index, body)
            for index, position in enumerate(positions)
            for body, last_position in self._last_positions.items()
        )
        matches: dict[int, int] = {}
        for distance, index, body in pairs:
            if distance <= self._max_distance and index not in matches and body not in matches.values():
                matches[index] = body
        ids = [matches.get(index) or next(self._new_ids) for index in range(len(positions))]
        for body, position in zip(ids, positions, strict=True):
            self._last_positions.pop(body, None)
            self._last_positions[body] = tuple(position)
        while len(self._last_positions) > max(self._max_track_count, len(ids)):
            del self._last_positions[next(iter(self._last_positions))]
        return ids
