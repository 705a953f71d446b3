"""Takes that are cut from past frames: a selected range of a replay, or a false positive."""

from collections import deque
from dataclasses import dataclass, replace
from pathlib import Path

from kinact.errors import KinactError
from kinact.events import Event
from kinact.formats import Item
from kinact.skeleton import Frame, Recording, Span
from kinact.skeleton.identity import extract_person
from kinact.training.performer import select_performers
from kinact_recorder.capture.series import LEAD_SECONDS, TAIL_SECONDS, Capture, find_central_body
from kinact_recorder.library.library import MIN_TRIM_SECONDS

HISTORY_SECONDS = 30.0
MAX_EVENT_AGE_SECONDS = 20.0  # the keyboard may be across the room
BEFORE_EVENT_SECONDS = 4.0
AFTER_EVENT_SECONDS = 1.0


def extract_range(recording: Recording, start: float, end: float, body: int | None) -> Capture:
    """Return a take whose trim is a range of `recording`, with context before and after it.

    Parameters
    ----------
    recording
        The replayed recording.
    start, end
        The range, in seconds.
    body
        The performer's tracking id. If it is None or absent from the range, the only person who moves.
    """
    clip = recording.between(start, end)
    if not clip.bodies:
        raise KinactError("Nobody is in view in the selected range. Select another.")
    if clip.duration < MIN_TRIM_SECONDS:
        raise KinactError("The selected range is too short. Drag over the whole gesture.")
    first_time = float(recording.times[recording.times >= start - LEAD_SECONDS][0])
    context = recording.between(first_time, end + TAIL_SECONDS)
    trim = max(start - first_time, 0.0), min(end - first_time, context.duration)
    span = Span("selection", *trim, body if body in clip.bodies else None)
    try:
        tracks = select_performers(Item("", Path(), spans=(span,)), context).tracks
    except KinactError:
        tracks = ()
    if not tracks:
        raise KinactError("Several people are in the selected range. Click the performer, then add it again.")
    return Capture(tracks[0].recording, trim)


@dataclass(frozen=True)
class FalsePositive:
    """Movement that should fire nothing.

    Parameters
    ----------
    capture
        The background take.
    event
        The event that it fired, or None if there was no recent one.
    time
        The time of the event, or else of the latest frame.
    """

    capture: Capture
    event: Event | None
    time: float


class FrameHistory:
    """The frames and events of the last `HISTORY_SECONDS`."""

    def __init__(self) -> None:
        self._frames: deque[Frame] = deque()
        self._events: deque[Event] = deque()

    def append(self, frame: Frame, events: tuple[Event, ...], is_discontinuity: bool) -> None:
        """Add a frame.

        Parameters
        ----------
        frame
            The next frame. Times must not decrease.
        events
            The events that it fired.
        is_discontinuity
            Whether it follows a seek, which clears the history.
        """
        if is_discontinuity or (self._frames and frame.layout != self._frames[-1].layout):
            self._frames.clear()
            self._events.clear()
        self._frames.append(frame)
        self._events.extend(replace(event, time=frame.time) for event in events)
        while self._frames[0].time < frame.time - HISTORY_SECONDS:
            self._frames.popleft()
        while self._events and self._events[0].time < frame.time - HISTORY_SECONDS:
            self._events.popleft()

    def extract_false_positive(self, body: int | None) -> FalsePositive:
        """Return the seconds around the latest event or, without a recent one, the latest seconds.

        Parameters
        ----------
        body
            The tracking id to use if there is no recent event. None is the most central body.
        """
        if not self._frames:
            raise KinactError("No frame has arrived yet, so there is nothing to save.")
        time, event = self._frames[-1].time, None
        if self._events and self._events[-1].time > time - MAX_EVENT_AGE_SECONDS:
            event = self._events[-1]
            time, body = event.time, event.body
        elif body is None:
            body = find_central_body(self._frames[-1])
        # Earlier events were presumably intended, and must not become background.
        earlier_times = [each.time for each in self._events if each.body == body and each.time < time]
        start = max([time - BEFORE_EVENT_SECONDS, *earlier_times])
        frames = [frame for frame in self._frames if start <= frame.time <= time + AFTER_EVENT_SECONDS]
        if body is None or not any(body in frame.bodies for frame in frames):
            raise KinactError("Nobody was in view in the last seconds, so there is nothing to save.")
        return FalsePositive(Capture(extract_person(Recording.from_frames(frames), body), None), event, time)
