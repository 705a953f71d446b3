"""The contents of the timeline: recognised gestures and true labels."""

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import accumulate

from kinact.events import Event, GestureUpdate
from kinact.gui.viewmodel.changes import SnapshotChanges
from kinact.gui.viewmodel.counter import MIN_HOLD_SECONDS, format_hold
from kinact.skeleton import BACKGROUND_LABEL, Span
from kinact.sources.snapshot import Snapshot

MAX_MARKS = 400


@dataclass(frozen=True, slots=True)
class Mark:
    """A labelled instant or interval.

    Parameters
    ----------
    start, end
        In seconds; equal for an instant.
    text
        The caption.
    body_number
        The performer's display number, which selects the row.
    event_time
        When the gesture's event fired, in seconds; None for a true label.
    """

    start: float
    end: float
    text: str
    body_number: int = 1
    event_time: float | None = None

    def shift(self, seconds: float) -> Mark:
        """Return a true label's mark, later by `seconds`."""
        return replace(self, start=self.start + seconds, end=self.end + seconds)


def format_clock(seconds: float) -> str:
    """Return `seconds` as `M:SS`, or from one hour as `H:MM:SS`."""
    minutes, second = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}" if minutes >= 60 else f"{minutes}:{second:02}"


class TrueLabels:
    """A recording's true labels, indexed by time.

    Parameters
    ----------
    spans
        The labels. Background spans are omitted.
    duration
        The recording's length in seconds, at which open-ended spans end.
    """

    def __init__(self, spans: Iterable[Span] = (), duration: float = 0.0) -> None:
        marks = (
            Mark(span.start or 0.0, duration if span.end is None else span.end, span.label)
            for span in spans
            if span.label != BACKGROUND_LABEL
        )
        self.marks = sorted(marks, key=lambda mark: mark.start)
        self._starts = [mark.start for mark in self.marks]
        self._max_ends = list(accumulate((mark.end for mark in self.marks), max))

    def find_overlapping(self, start: float, end: float) -> list[Mark]:
        """Return the marks that overlap the interval from `start` to `end` seconds, in order."""
        candidates = self.marks[bisect_left(self._max_ends, start) : bisect_right(self._starts, end)]
        return [mark for mark in candidates if mark.end >= start]


@dataclass(slots=True, eq=False)
class _GestureEntry:
    event: Event
    offset: float  # from stream time to `Snapshot.elapsed`
    caption: str
    mark: Mark


class GestureMarks:
    """One mark per event, in seconds of `Snapshot.elapsed`, which grows into the gesture's span."""

    def __init__(self) -> None:
        self._entries: deque[_GestureEntry] = deque(maxlen=MAX_MARKS)
        self._open_entries: list[_GestureEntry] = []  # whose gesture has not ended, oldest first

    @property
    def marks(self) -> list[Mark]:
        """The marks, in the order of their events."""
        return [entry.mark for entry in self._entries]

    def clear(self) -> None:
        """Remove every mark."""
        self._entries.clear()
        self._open_entries.clear()

    def update(self, snapshot: Snapshot, changes: SnapshotChanges, body_numbers: Mapping[int, int]) -> None:
        """Add the new events, and extend the marks of the gestures that continued or ended.

        Parameters
        ----------
        snapshot
            The snapshot to display.
        changes
            What is new in it.
        body_numbers
            The display number of each visible body.
        """
        if snapshot.frame is None:
            return
        for event in changes.events:
            time = snapshot.elapsed - max(snapshot.frame.time - event.time, 0.0)
            number = body_numbers.get(event.body, 1)
            caption = f"{number}: {event.label}" if len(body_numbers) > 1 else event.label
            mark = Mark(time, time, caption, number, time)
            self._entries.append(_GestureEntry(event, time - event.time, caption, mark))
            self._open_entries.append(self._entries[-1])
        for update in (*changes.completed_gestures, *snapshot.open_gestures):
            if update.completed:
                self._extend_mark(update)
        open_keys = {(update.body, update.label) for update in snapshot.open_gestures}
        self._open_entries = [
            each for each in self._open_entries if (each.event.body, each.event.label) in open_keys
        ]

    def _extend_mark(self, update: GestureUpdate) -> None:
        for entry in self._open_entries:
            event = entry.event
            if (event.body, event.label) == (update.body, update.label):
                is_hold = update.hold_seconds >= MIN_HOLD_SECONDS
                entry.mark = replace(
                    entry.mark,
                    start=update.start + entry.offset,
                    end=(update.time if update.end is None else update.end) + entry.offset,
                    text=f"{format_hold(update.hold_seconds)} · {entry.caption}"
                    if is_hold
                    else entry.caption,
                )
                if update.end is not None:
                    self._open_entries.remove(entry)
                return
