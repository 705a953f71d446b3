"""Recognition of a stream of frames."""

import math
from collections.abc import Sequence
from os import PathLike
from typing import Self

import numpy as np

from kinact.errors import KinactError
from kinact.events import Event, GestureUpdate
from kinact.features.streaming.stream import BodyTrack, PoseStream, PoseTicks
from kinact.features.streaming.window import Inspection, compute_inspection
from kinact.recognition.lifecycle import GestureLifecycle
from kinact.recognition.model import Model
from kinact.skeleton import Frame, Recording
from kinact.utils.arrays import FloatArray


class Recognizer:
    """Recognises the gestures of every body in a stream of frames. Use each one from a single thread.

    Parameters
    ----------
    model
        The gestures to recognise.

    Attributes
    ----------
    labels
        The gesture names, in the order of `confidences`.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self.labels = model.labels
        self._sensitivity = model.sensitivity
        all_labels = [label for component in model.components for label in component.labels]
        self._score_columns = np.array([all_labels.index(label) for label in self.labels])
        self._component_indices = {
            label: index
            for index, component in reversed(list(enumerate(model.components)))
            for label in component.labels
        }
        self.reset()

    @classmethod
    def load(cls, path: str | PathLike[str] | None = None) -> Self:
        """Return a recognizer for a stored model.

        Parameters
        ----------
        path
            A model file, or the name of a shipped model: `"default"` or `"controls"`. None is the default.
        """
        return cls(Model.load(path))

    def reset(self) -> None:
        """Discard the state of every body, including its counts and open gestures."""
        self._detectors = [component.create_detector() for component in self.model.components]
        self._stream = PoseStream(self._update_bodies)
        self._lifecycle = GestureLifecycle()
        self._scored_tracks: Sequence[BodyTrack] = ()
        self._scores: FloatArray | None = None  # of `_scored_tracks`, computed on demand
        self.sensitivity = self._sensitivity

    @property
    def sensitivity(self) -> float:
        """From 0 (fewest false positives) to 1 (fewest misses). The model's thresholds apply at 0.5."""
        return self._sensitivity

    @sensitivity.setter
    def sensitivity(self, value: float) -> None:
        if not 0 <= value <= 1:
            raise KinactError(f"sensitivity is {value}; expected a value from 0 to 1.")
        self._sensitivity = value
        for detector in self._detectors:
            detector.set_sensitivity(value)

    @property
    def updates(self) -> Sequence[GestureUpdate]:
        """The starts, progress updates and ends of the last `push`, `run` or `finish`, in time order."""
        return self._lifecycle.updates

    def push(self, frame: Frame) -> list[Event]:
        """Process the next frame, and return the events that it fires.

        Parameters
        ----------
        frame
            Ignored if it is not later than the previous frame. A jump of more than 1 s restarts tracking.
        """
        self._lifecycle.updates = []
        ticks = self._stream.push(frame)
        return [] if ticks is None else self._detect(ticks)

    def run(self, recording: Recording) -> list[Event]:
        """Reset, and return the events that pushing every frame would fire, many times faster.

        Parameters
        ----------
        recording
            The frames. Gestures that are open at its last frame end there.
        """
        self.reset()
        events = [event for ticks in self._stream.iter_ticks(recording) for event in self._detect(ticks)]
        self._lifecycle.end_gestures(self._stream.time)
        return events

    def finish(self) -> None:
        """End the open gestures after the last `push`. Their ends are then in `updates`."""
        self._lifecycle.updates = []
        self._stream.remove_bodies()

    def confidences(self) -> dict[int, FloatArray]:
        """Return, for each body in view, the latest score from 0 to 1 of each of `labels`."""
        scores = dict(zip(self._scored_tracks, self._collect_scores(), strict=True))
        return {
            track.body: scores[track] if track in scores else np.zeros(len(self.labels), np.float32)
            for track in self._stream.tracks
            if track.last_seen == math.inf
        }

    def inspect(self, body: int) -> Inspection | None:
        """Return the covariances and PCA modes of the tracking id `body`, or None if it is not tracked."""
        for index, track in enumerate(self._stream.tracks):
            if track.body == body:
                return compute_inspection(self._stream.history.get_window(0)[:, index, :-1])
        return None

    def _collect_scores(self) -> FloatArray | tuple[()]:
        if self._scores is None and self._scored_tracks:
            scores = np.concatenate([detector.scores for detector in self._detectors], axis=1)
            self._scores = scores.take(self._score_columns, axis=1)
        return () if self._scores is None else self._scores

    def _update_bodies(self, retained_indices: Sequence[int], directions: FloatArray) -> None:
        self._collect_scores()  # while the detectors' rows still match `_scored_tracks`
        self._lifecycle.end_gestures(self._stream.time, self._stream.tracks)
        for detector in self._detectors:
            detector.update_bodies(retained_indices, directions)

    def _detect(self, ticks: PoseTicks) -> list[Event]:
        detections = [
            (index, detection)
            for index, detector in enumerate(self._detectors)
            for detection in detector.detect(ticks)
            if self._component_indices[detection.label] == index
        ]
        self._scored_tracks, self._scores = ticks.tracks, None
        if not detections:
            return []
        if len(detections) > 1:
            detections.sort(key=lambda pair: (pair[1].time, ticks.tracks.index(pair[1].track)))
        return self._lifecycle.apply(detections)
