"""Turns each body's stream of scores into one event per gesture."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import truediv
from typing import Any, Self

import numpy as np

from kinact.features.streaming.stream import BodyTrack
from kinact.recognition.detector import DEFAULT_SENSITIVITY, scale_thresholds
from kinact.recognition.schema import MAX_GESTURES, Field


@dataclass(frozen=True)
class Gesture:
    """A label and its firing rule.

    Parameters
    ----------
    label
        Name of the gesture.
    threshold
        The score at which it fires, between 0 and 1.
    release, release_seconds
        It can fire again once its score has been below `release * threshold` for `release_seconds`.
    peak_timeout_seconds
        How long to wait for the score to peak, in case another gesture's overtakes it.
    refractory_seconds
        How long the body fires nothing after this gesture.
    """

    label: str
    threshold: float = 0.5
    release: float = 0.5
    release_seconds: float = 0.0
    peak_timeout_seconds: float = 0.0
    refractory_seconds: float = 1.0

    def to_data(self) -> dict[str, Any]:
        """Return the stored form."""
        return {
            "label": str(self.label),
            "threshold": float(self.threshold),
            "release": float(self.release),
            "release_seconds": float(self.release_seconds),
            "patience_seconds": float(self.peak_timeout_seconds),
            "rest_seconds": float(self.refractory_seconds),
        }

    @classmethod
    def from_data(cls, stored: Field) -> Self:
        """Validate `stored`, and rebuild the gesture."""
        if not 0 < (threshold := stored["threshold"].as_float()) < 1:
            stored["threshold"].reject("a value between 0 and 1")
        keys = ("release", "release_seconds", "patience_seconds", "rest_seconds")
        return cls(stored["label"].as_text(), threshold, *(stored[key].as_float(0) for key in keys))


def parse_gestures(stored: Field, labels: set[str]) -> tuple[Gesture, ...]:
    """Validate a stored list of gestures.

    Parameters
    ----------
    stored
        The list.
    labels
        The labels already in use, to which the new ones are added.
    """
    gestures = []
    for item in stored.as_list(1, MAX_GESTURES - len(labels)):
        gestures.append(Gesture.from_data(item))
        if gestures[-1].label in labels:
            item["label"].reject("a label that no other gesture has")
        labels.add(gestures[-1].label)
    return tuple(gestures)


@dataclass(slots=True)
class TriggerState:
    """What a `Spotter` remembers of one body."""

    refractory_end: float = -math.inf
    latched: dict[int, float] = field(default_factory=dict)  # by gesture index: when its score was last high
    rise_time: float = math.inf
    best_margin: float = 0.0


class Spotter:
    """Applies the gestures' firing rules to their scores.

    Parameters
    ----------
    gestures
        The labels and rules, in the order of the scores.

    Attributes
    ----------
    thresholds
        The threshold of each gesture at the current sensitivity.
    """

    def __init__(self, gestures: Sequence[Gesture]) -> None:
        self._gestures = gestures
        self.set_sensitivity(DEFAULT_SENSITIVITY)

    def set_sensitivity(self, sensitivity: float) -> None:
        """Scale the thresholds for a `sensitivity` from 0 to 1."""
        thresholds = scale_thresholds(
            np.array([gesture.threshold for gesture in self._gestures]), sensitivity
        )
        self.thresholds: list[float] = thresholds.tolist()
        self._min_threshold = min(self.thresholds)

    def find_firing(
        self, state: TriggerState, track: BodyTrack, time: float, scores: list[float]
    ) -> int | None:
        """Advance one body by one tick, and return the index of the gesture that fires, if any.

        Parameters
        ----------
        state, track
            The body.
        time
            The tick's time, in seconds.
        scores
            One for each gesture.
        """
        if not state.latched and state.rise_time == math.inf and max(scores) < self._min_threshold:
            return None
        margins = list(map(truediv, scores, self.thresholds, strict=True))
        can_gesture = track.can_gesture(time)
        for index, last_high_time in list(state.latched.items()):
            gesture = self._gestures[index]
            if margins[index] >= gesture.release:
                state.latched[index] = time
            elif time - last_high_time >= gesture.release_seconds:
                del state.latched[index]
        is_rising = state.rise_time < math.inf
        margin = max(margins)
        best = margins.index(margin)
        if not can_gesture and margin >= 1:
            # A pose in which a body arrives, or is occluded, must not fire later either.
            state.latched[best] = time
        if (
            best in state.latched
            or not can_gesture
            or time < state.refractory_end
            or (margin < 1 and not is_rising)
        ):
            state.rise_time, state.best_margin = math.inf, 0.0
            return None
        gesture = self._gestures[best]
        state.rise_time = min(state.rise_time, time)
        if margin > state.best_margin and time - state.rise_time < gesture.peak_timeout_seconds:
            state.best_margin = margin
            return None
        state.rise_time, state.best_margin = math.inf, 0.0
        state.latched[best] = time
        state.refractory_end = time + gesture.refractory_seconds
        return best
