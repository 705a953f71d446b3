"""The live step of the sensor thread: from a frame to readings and a snapshot. It has no threads or locks."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from kinact.errors import format_error
from kinact.events import Event, GesturePhase, GestureUpdate, Origin, Reading
from kinact.features.streaming.window import Inspection
from kinact.skeleton import Frame
from kinact.sources.listeners import ErrorRecord
from kinact.sources.protocols import FrameRecognizer, UserSelector
from kinact.sources.readings import ReadingBuilder
from kinact.sources.seekable import Seekable
from kinact.sources.snapshot import Snapshot
from kinact.sources.source import Source

SILENCE_SECONDS = 1.0
MAX_RECENT_EVENTS = 200
RATE_WINDOW_FRAMES = 30


class FrameProcessor[R: FrameRecognizer]:
    """Recognises frames, sends their readings, and keeps `snapshot` current.

    Parameters
    ----------
    source
        The initial source, which this class never reads.
    recognizer
        The initial recognizer.
    selector
        Decides who is in control. With None, everybody is.
    send_reading
        Called with every reading, in order.
    """

    def __init__(
        self,
        source: Source,
        recognizer: R,
        selector: UserSelector | None,
        send_reading: Callable[[Reading], None],
    ) -> None:
        self.recognizer = recognizer
        self.last_error: ErrorRecord | None = None
        self.snapshot = Snapshot(source, tuple(recognizer.labels))
        self._selector, self._send_reading = selector, send_reading
        self._builder = ReadingBuilder(selector)
        self._arrivals: deque[float] = deque(maxlen=RATE_WINDOW_FRAMES)
        self._is_muted = self._is_inspecting = False
        self.set_source(source)

    def publish(self, **changes: Any) -> None:
        """Replace `snapshot` with a copy that has the fields in `changes`."""
        self.snapshot = replace(self.snapshot, **changes)

    def set_source(self, source: Source) -> None:
        """End the open gestures, and attribute the next frames to `source`."""
        self.end_open_gestures()
        self._seekable = source if isinstance(source, Seekable) else None
        self._arrivals.clear()
        last = self.snapshot
        self.snapshot = Snapshot(
            source,
            last.labels,
            frame_count=last.frame_count,
            elapsed=last.elapsed,
            discontinuity_count=last.discontinuity_count,
        )
        if self._selector is not None:
            self._selector.reset()
            self.select_body(None)

    def set_recognizer(self, recognizer: R) -> None:
        """End the open gestures, and use `recognizer` from the next frame."""
        self.recognizer, self.last_error = recognizer, None
        self.end_open_gestures()
        self.publish(labels=tuple(recognizer.labels), confidences={}, inspections={})

    def set_muted(self, is_muted: bool) -> None:
        """Suspend or resume recognition. Muting ends the open gestures."""
        if is_muted != self._is_muted:
            self._is_muted = is_muted
            self.end_open_gestures()

    def set_inspecting(self, is_inspecting: bool) -> None:
        """Set whether snapshots carry `inspections`."""
        self._is_inspecting = is_inspecting
        self.publish(inspections=self._inspect_bodies(self.snapshot.confidences))

    def select_body(self, body: int | None) -> None:
        """Pass a manual selection of `body` to the selector, if there is one."""
        if self._selector is not None:
            self._selector.select_body(body)
            self.publish(control=self._selector.control)

    def end_open_gestures(self) -> None:
        """Reset the recognizer, and send an end for every gesture that has started."""
        self.recognizer.reset()
        if reading := self._builder.end_open_gestures():
            self.publish(**self._apply_updates(reading.updates, self.snapshot.completed_gestures))
            self._send_reading(reading)

    def process_frame(self, frame: Frame, arrival: float, is_discontinuity: bool) -> None:
        """Recognise `frame`, which arrived at the clock time `arrival`."""
        if is_discontinuity:
            self.end_open_gestures()  # joining two movements could look like a gesture
        events: Sequence[Event] = ()
        updates: Sequence[GestureUpdate] = ()
        confidences, inspections = {}, {}
        try:
            if not self._is_muted:
                events, updates = self.recognizer.push(frame), self.recognizer.updates
                confidences = {body: values.copy() for body, values in self.recognizer.confidences().items()}
                inspections = self._inspect_bodies(confidences)
            playback = None if self._seekable is None else self._seekable.playback
            item = playback.title if playback and self._seekable and self._seekable.dataset else None
            last = self.snapshot
            reading = self._builder.build(
                Origin(last.source.name, item),
                frame,
                last.labels,
                events,
                updates,
                confidences,
                is_discontinuity=is_discontinuity,
            )
        except Exception as error:
            self.last_error = ErrorRecord(format_error("Recognition", error), arrival)
            self.end_open_gestures()
            self.publish(frame_count=self.snapshot.frame_count + 1)
            return
        self._send_reading(reading)
        self._arrivals.append(arrival)
        window_seconds = arrival - self._arrivals[0]
        self.publish(
            frame=frame,
            playback=playback,
            arrival=arrival,
            frame_count=last.frame_count + 1,
            elapsed=reading.elapsed,
            discontinuity_count=last.discontinuity_count + (is_discontinuity and last.frame_count > 0),
            confidences=confidences,
            events=reading.events
            if is_discontinuity
            else (last.events + reading.events)[-MAX_RECENT_EVENTS:],
            control=reading.control,
            original_ids=reading.original_ids,
            inspections=inspections,
            frame_rate=(len(self._arrivals) - 1) / window_seconds if window_seconds else 0.0,
            ended=False,
            **self._apply_updates(reading.updates, () if is_discontinuity else last.completed_gestures),
        )

    def process_silence(self, now: float, has_ended: bool) -> None:
        """Handle a read at the clock time `now` that timed out, or found the source's end."""
        last = self.snapshot
        if self._arrivals and now - last.arrival > SILENCE_SECONDS:
            self._arrivals.clear()
            self.publish(frame_rate=0.0)
            if self._seekable is None and last.frame is not None and not has_ended:
                self._remove_bodies(Frame.empty(last.frame.time, last.frame.layout))
        if has_ended != last.ended:
            if has_ended:
                self.end_open_gestures()
            self.publish(ended=has_ended)

    def _remove_bodies(self, empty_frame: Frame) -> None:
        """Report that everybody has left, so that a silent sensor holds no key down and nobody in control."""
        self.end_open_gestures()
        self.select_body(None)
        last = self.snapshot
        reading = self._builder.build(
            Origin(last.source.name), empty_frame, last.labels, is_discontinuity=True
        )
        self._send_reading(reading)
        self.publish(frame=empty_frame, control=reading.control, confidences={}, inspections={})

    def _apply_updates(
        self, updates: Sequence[GestureUpdate], completed_gestures: tuple[GestureUpdate, ...]
    ) -> dict[str, tuple[GestureUpdate, ...]]:
        """Return the snapshot's gesture fields after `updates`."""
        ends = tuple(update for update in updates if update.phase == GesturePhase.END and update.completed)
        return {
            "open_gestures": self._builder.open_gestures,
            "completed_gestures": (completed_gestures + ends)[-MAX_RECENT_EVENTS:],
        }

    def _inspect_bodies(self, bodies: Iterable[int]) -> dict[int, Inspection]:
        if not self._is_inspecting:
            return {}
        inspections = {body: self.recognizer.inspect(body) for body in bodies}
        return {body: inspection for body, inspection in inspections.items() if inspection is not None}
