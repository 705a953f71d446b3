"""The state of the confidence bars."""

from collections.abc import Iterable, Sequence

import numpy as np

from kinact.utils.arrays import FloatArray

_GLOW_SECONDS = 1.2
_MIN_VISIBLE_CONFIDENCE = 0.02
_MIN_ACTIVE_CONFIDENCE = 0.15
_QUANTISATION_STEPS = 200


class ConfidenceRows:
    """Assigns labels to rows. If not all fit, an active label replaces the least recently active one.

    Parameters
    ----------
    labels
        The model's labels.
    """

    def __init__(self, labels: Sequence[str] = ()) -> None:
        self.labels = tuple(labels)
        self.label_indices = list(range(len(labels)))  # of each row
        self._last_active_times = np.full(len(labels), -np.inf)
        self._last_event_times = np.full(len(labels), -np.inf)
        self._levels = np.zeros((len(labels), 2), int)  # the confidence and the glow, quantised

    def set_row_count(self, row_count: int) -> None:
        """Display the first `row_count` labels."""
        self.label_indices = list(range(row_count))

    def get_row(self, row: int) -> tuple[str, float, float]:
        """Return the label at index `row`, its confidence, and its glow, which decays from 1 at an event."""
        index = self.label_indices[row]
        confidence, glow = (self._levels[index] / _QUANTISATION_STEPS).tolist()
        return self.labels[index], confidence, glow

    def update(self, confidences: FloatArray | None, fired_labels: Iterable[str], now: float) -> set[int]:
        """Apply one frame's scores, and return the rows that changed.

        Parameters
        ----------
        confidences
            From 0 to 1, shape (labels,); None if nobody is in view.
        fired_labels
            The labels of the new events.
        now
            A time in seconds that never decreases.
        """
        values = np.zeros(len(self.labels)) if confidences is None else np.nan_to_num(confidences).clip(0, 1)
        values[values < _MIN_VISIBLE_CONFIDENCE] = 0
        self._last_event_times[
            [self.labels.index(label) for label in fired_labels if label in self.labels]
        ] = now
        glows = (1 - (now - self._last_event_times) / _GLOW_SECONDS).clip(0, 1)
        strengths = np.maximum(values, glows)
        is_active = strengths > _MIN_ACTIVE_CONFIDENCE
        self._last_active_times[is_active] = now + strengths[is_active] / 1000  # the stronger wins a tie
        rows, changed_rows = self.label_indices, set()
        for index in np.flatnonzero(is_active).tolist():
            if index not in rows:
                row = len(rows) - 1 - int(np.argmin(self._last_active_times[rows[::-1]]))
                if self._last_active_times[rows[row]] < self._last_active_times[index]:
                    rows[row] = index
                    changed_rows.add(row)
        levels = (np.stack([values, glows], axis=-1) * _QUANTISATION_STEPS).astype(int)
        changed_rows.update(np.flatnonzero((levels != self._levels).any(axis=1)[rows]).tolist())
        self._levels = levels
        return changed_rows
