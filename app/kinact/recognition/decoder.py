"""Turns a network's outputs into detections: progress, events and ends."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from kinact.features.streaming.stream import BodyTrack, PoseTicks
from kinact.recognition.detector import Detection, DetectionKind
from kinact.recognition.spans import OpenSpan, open_span
from kinact.recognition.spotter import Gesture, Spotter, TriggerState
from kinact.utils.arrays import FloatArray

START_ACTIVITY = 0.5
END_ACTIVITY = 0.25
_MAX_PROGRESS_BEFORE_EVENT = 0.99
_RESTART_PROGRESS = 0.5  # after the event, a lower estimate belongs to the next repetition
_MIN_RESTART_SECONDS = 0.3  # the activity of a gesture that has just ended may flicker


@dataclass(slots=True)
class _BodyState:
    trigger: TriggerState = field(default_factory=TriggerState)
    spans: dict[int, OpenSpan] = field(default_factory=dict)  # by gesture index
    last_end: float = -math.inf  # of a completed gesture


class ScoreDecoder:
    """Opens a span when a gesture becomes active, fires it, and keeps it open while its pose is held.

    Parameters
    ----------
    gestures
        The labels and firing rules, in the order of the outputs.
    """

    def __init__(self, gestures: Sequence[Gesture]) -> None:
        self.spotter = Spotter(gestures)
        self._labels = [gesture.label for gesture in gestures]
        self._bodies: list[_BodyState] = []

    def update_bodies(self, retained_indices: Sequence[int], new_body_count: int) -> None:
        """Retain the bodies at `retained_indices`, and append `new_body_count` bodies."""
        self._bodies = [self._bodies[index] for index in retained_indices]
        self._bodies += [_BodyState() for _ in range(new_body_count)]

    def decode(self, ticks: PoseTicks, outputs: FloatArray) -> list[Detection]:
        """Return the detections of some ticks.

        Parameters
        ----------
        ticks
            The poses.
        outputs
            Shape (ticks, bodies, 3 * gestures): each gesture's score, then the evidence that it is
            under way, then its progress if it is.
        """
        detections: list[Detection] = []
        times, count = ticks.times.tolist(), len(self._labels)
        for tick, rows in enumerate(outputs.tolist()):
            for index, row in enumerate(rows):
                body, track, time = self._bodies[index], ticks.tracks[index], times[tick]
                fired_index = self.spotter.find_firing(body.trigger, track, time, row[:count])
                activities = row[count : 2 * count]
                if body.spans or fired_index is not None or max(activities) >= START_ACTIVITY:
                    poses = ticks.history.get_window(len(times) - 1 - tick)[:, index]
                    detections += self._end_spans(body, track, time, poses[-1], row, fired_index)
                    _start_span(body, track, time, poses, activities, fired_index)
                    detections += self._advance_spans(body, track, time, poses[-1], row, fired_index)
        return detections

    def _end_spans(
        self,
        body: _BodyState,
        track: BodyTrack,
        time: float,
        pose: FloatArray,
        row: list[float],
        fired_index: int | None,
    ) -> list[Detection]:
        detections, count = [], len(self._labels)
        for index, span in list(body.spans.items()):
            is_active = row[count + index] >= END_ACTIVITY
            if span.event_time == math.inf:
                if index == fired_index or (is_active and fired_index is None):
                    continue
            else:
                is_continuing = is_active and row[2 * count + index] >= _RESTART_PROGRESS
                if fired_index is None and (span.update_hold(time, pose) or is_continuing):
                    continue
                body.last_end = time
            del body.spans[index]
            label = self._labels[index]
            detections.append(Detection(DetectionKind.END, time, track, label, span.start))
        return detections

    def _advance_spans(
        self,
        body: _BodyState,
        track: BodyTrack,
        time: float,
        pose: FloatArray,
        row: list[float],
        fired_index: int | None,
    ) -> list[Detection]:
        detections = []
        for index, span in body.spans.items():
            kind, progress = DetectionKind.PROGRESS, 1.0
            if index == fired_index:
                kind, span.event_time = DetectionKind.EVENT, time
                span.update_hold(time, pose)
            elif span.event_time == math.inf:
                progress = min(row[2 * len(self._labels) + index], _MAX_PROGRESS_BEFORE_EVENT)
            label = self._labels[index]
            detections.append(
                Detection(kind, time, track, label, span.start, progress, row[index], span.hold_seconds)
            )
        return detections


def _start_span(
    body: _BodyState,
    track: BodyTrack,
    time: float,
    poses: FloatArray,
    activities: list[float],
    fired_index: int | None,
) -> None:
    """Open a span for the gesture that fired, or else for the most active one, unless it has one."""
    index = fired_index
    if (
        index is None
        and (activity := max(activities)) >= START_ACTIVITY
        and time - body.last_end >= _MIN_RESTART_SECONDS
    ):
        index = activities.index(activity)
    if index is not None and index not in body.spans and track.can_gesture(time):
        body.spans[index] = open_span(time, poses, body.last_end)
