"""Turns detections into events and gesture updates, and guarantees an end for every start."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace

from kinact.events import Event, GesturePhase, GestureUpdate
from kinact.features.streaming.stream import BodyTrack
from kinact.recognition.detector import Detection, DetectionKind

# One movement can resemble both a taught and a shipped gesture; the first event suppresses the other.
RIVAL_REFRACTORY_SECONDS = 0.7
# An earlier component's gesture that is under way with this score also suppresses it: taught gestures win.
MIN_PRECEDENCE_SCORE = 0.5
MAX_COUNTED_BODIES = 256  # the counts of the least recently active are discarded

type _GestureKey = tuple[BodyTrack, str]


class GestureLifecycle:
    """The open gestures and repetition counts of one stream.

    Every method appends to `updates`, which the caller replaces after reading it.
    """

    def __init__(self) -> None:
        self.updates: list[GestureUpdate] = []
        self._open_gestures: dict[_GestureKey, GestureUpdate] = {}  # the latest update of each
        self._counts: dict[int, Counter[str]] = {}
        self._last_events: dict[BodyTrack, tuple[int, float]] = {}  # component index and time
        self._component_indices: dict[str, int] = {}  # by label
        self._suppressed: set[_GestureKey] = set()

    def apply(self, detections: Iterable[tuple[int, Detection]]) -> list[Event]:
        """Return the events of `detections`: pairs of a component index and a detection, in time order."""
        events = []
        for component_index, detection in detections:
            kind, time, track, label = detection[:4]
            key, self._component_indices[label] = (track, label), component_index
            if kind is DetectionKind.END:
                self._suppressed.discard(key)
                self._end_gesture(key, time, detection)
            elif not track.can_gesture(time):
                continue
            elif kind is DetectionKind.PROGRESS:
                if key not in self._suppressed:
                    self._advance_gesture(key, detection)
            elif self._is_preempted(component_index, detection):
                self._suppressed.add(key)
                self._end_gesture(key, time)
            else:
                events.append(self._complete_gesture(key, detection))
                self._last_events[track] = component_index, time
        return events

    def end_gestures(self, time: float, retained_tracks: Collection[BodyTrack] = ()) -> None:
        """End, at `time` seconds, the open gestures of every body that is not in `retained_tracks`."""
        for key in [key for key in self._open_gestures if key[0] not in retained_tracks]:
            self._end_gesture(key, time)
        self._suppressed = {key for key in self._suppressed if key[0] in retained_tracks}
        self._last_events = {
            track: event for track, event in self._last_events.items() if track in retained_tracks
        }

    def _is_preempted(self, component_index: int, detection: Detection) -> bool:
        last_index, last_time = self._last_events.get(detection.track, (component_index, 0.0))
        if last_index != component_index and detection.time - last_time < RIVAL_REFRACTORY_SECONDS:
            return True
        return any(
            track is detection.track
            and self._component_indices[label] < component_index
            and not update.completed
            and update.confidence >= MIN_PRECEDENCE_SCORE
            for (track, label), update in self._open_gestures.items()
        )

    def _complete_gesture(self, key: _GestureKey, detection: Detection) -> Event:
        track, label = key
        self._suppressed.discard(key)
        if (previous := self._open_gestures.get(key)) and previous.completed:
            self._end_gesture(key, detection.time, end=detection.start)
        if key not in self._open_gestures:
            self._advance_gesture(key, detection)
        counts = self._counts[track.body] = self._counts.pop(track.body, Counter())
        counts[label] += 1
        if len(self._counts) > MAX_COUNTED_BODIES:
            del self._counts[next(iter(self._counts))]
        self._open_gestures[key] = replace(
            self._open_gestures[key], completed=True, count=counts[label], confidence=detection.confidence
        )
        self._advance_gesture(key, detection)
        return Event(track.body, label, detection.confidence, detection.time)

    def _advance_gesture(self, key: _GestureKey, detection: Detection) -> None:
        track, label = key
        previous = self._open_gestures.get(key)
        is_completed = previous is not None and previous.completed
        update = self._open_gestures[key] = GestureUpdate(
            track.body,
            label,
            GesturePhase.PROGRESS if previous else GesturePhase.START,
            detection.time,
            min(max(detection.start, track.arrival_time), detection.time),
            min(max(detection.progress, previous.progress if previous else 0.0), 1.0),
            previous.confidence if previous and is_completed else detection.confidence,
            is_completed,
            None,
            previous.count if previous else self._counts.get(track.body, Counter())[label],
            detection.hold_seconds,
        )
        self.updates.append(update)

    def _end_gesture(
        self, key: _GestureKey, time: float, detection: Detection | None = None, end: float | None = None
    ) -> None:
        if (previous := self._open_gestures.pop(key, None)) is None:
            return
        start, hold_seconds = previous.start, previous.hold_seconds
        if detection is not None:
            start = min(max(detection.start, key[0].arrival_time), time)
            end, hold_seconds = detection.end, detection.hold_seconds or hold_seconds
        self.updates.append(
            replace(
                previous,
                phase=GesturePhase.END,
                time=time,
                start=start,
                progress=1.0 if previous.completed else previous.progress,
                end=max(start, min(time if end is None else end, time, key[0].last_seen)),
                hold_seconds=hold_seconds,
            )
        )
