"""Scoring of a stream's events against its labels."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import median

from kinact.events import Event
from kinact.skeleton import BACKGROUND_LABEL, Span

STRICT_SECONDS = 0.333
LOOSE_SECONDS = 1.0


def match_events(
    events: Sequence[Event], spans: Sequence[Span], tolerance: float
) -> list[tuple[Event, Span]]:
    """Return the hits: each labelled gesture takes the first unmatched event of its label in its time range.

    Parameters
    ----------
    events
        The events of one recording.
    spans
        Its labelled gestures.
    tolerance
        Seconds allowed on either side of an action point, or after the end of an interval.
    """
    unmatched = sorted(events, key=lambda event: event.time)
    hits = []
    for span in sorted(spans, key=lambda span: _compute_time_range(span, tolerance)[1]):
        earliest, latest = _compute_time_range(span, tolerance)
        for index, event in enumerate(unmatched):
            if event.label == span.label and earliest <= event.time <= latest:
                hits.append((unmatched.pop(index), span))
                break
    return hits


def _count_confusions(
    events: Sequence[Event], spans: Sequence[Span], hits: Sequence[tuple[Event, Span]]
) -> Counter[tuple[str, str]]:
    """Count (true label, event label) pairs, in which each of `events` and `spans` occurs once."""
    counts = Counter((span.label, event.label) for event, span in hits)
    hit_ids = {id(event) for event, _ in hits}
    false_events = sorted(
        (event for event in events if id(event) not in hit_ids), key=lambda event: event.time
    )
    missed_spans = (Counter(spans) - Counter(span for _, span in hits)).elements()
    for span in sorted(missed_spans, key=lambda span: _compute_time_range(span, LOOSE_SECONDS)[1]):
        earliest, latest = _compute_time_range(span, LOOSE_SECONDS)
        index = next((i for i, event in enumerate(false_events) if earliest <= event.time <= latest), None)
        counts[span.label, BACKGROUND_LABEL if index is None else false_events.pop(index).label] += 1
    counts.update((BACKGROUND_LABEL, event.label) for event in false_events)
    return counts


def _compute_time_range(span: Span, tolerance: float) -> tuple[float, float]:
    if span.start is None or span.end is None:
        return -math.inf, math.inf
    return span.start - tolerance * (span.start == span.end), span.end + tolerance


def _compute_f1(hit_count: int, gesture_count: int, event_count: int) -> float:
    return 2 * hit_count / max(gesture_count + event_count, 1)


@dataclass
class StreamScore:
    """Counts by label, accumulated over any number of recordings.

    Parameters
    ----------
    seconds
        The total duration.
    gestures, events
        The labelled gestures, and the events that fired.
    strict_hits, loose_hits
        The hits within `STRICT_SECONDS` and within `LOOSE_SECONDS`.
    delays
        Seconds from each loose hit's action point, or the end of its interval, to its event.
    confusions
        Counts of (true label, event label) within `LOOSE_SECONDS`. A missed gesture is paired with a false
        event in its time range if there is one. The others are paired with `BACKGROUND_LABEL`.
    """

    seconds: float = 0.0
    gestures: Counter[str] = field(default_factory=Counter)
    events: Counter[str] = field(default_factory=Counter)
    strict_hits: Counter[str] = field(default_factory=Counter)
    loose_hits: Counter[str] = field(default_factory=Counter)
    delays: list[float] = field(default_factory=list)
    confusions: Counter[tuple[str, str]] = field(default_factory=Counter)

    def add(self, events: Sequence[Event], spans: Iterable[Span], seconds: float) -> None:
        """Add the `events` and labelled `spans` of one recording, which lasts `seconds`."""
        gestures = [span for span in spans if span.label != BACKGROUND_LABEL]
        hits = match_events(events, gestures, LOOSE_SECONDS)
        self.seconds += seconds
        self.gestures.update(span.label for span in gestures)
        self.events.update(event.label for event in events)
        self.strict_hits.update(span.label for _, span in match_events(events, gestures, STRICT_SECONDS))
        self.loose_hits.update(span.label for _, span in hits)
        self.delays.extend(event.time - (seconds if span.end is None else span.end) for event, span in hits)
        self.confusions += _count_confusions(events, gestures, hits)

    def merge(self, other: StreamScore) -> None:
        """Add the counts of `other`."""
        self.seconds += other.seconds
        self.gestures += other.gestures
        self.events += other.events
        self.strict_hits += other.strict_hits
        self.loose_hits += other.loose_hits
        self.delays += other.delays
        self.confusions += other.confusions

    def compute_confusion_matrix(self) -> tuple[list[str], list[list[int]]]:
        """Return the sorted labels, then `BACKGROUND_LABEL`, and a row of `confusions` per true label."""
        labels = [*sorted(self.gestures.keys() | self.events.keys()), BACKGROUND_LABEL]
        return labels, [[self.confusions[true, fired] for fired in labels] for true in labels]

    def summary(self) -> dict[str, float | int | None]:
        """Return the overall figures, under the keys of `kinact evaluate --json`."""
        gesture_count, event_count, hit_count = (
            self.gestures.total(),
            self.events.total(),
            self.loose_hits.total(),
        )
        return {
            "f1_333ms": _compute_f1(self.strict_hits.total(), gesture_count, event_count),
            "f1_1s": _compute_f1(hit_count, gesture_count, event_count),
            "false_per_minute": 60 * (event_count - hit_count) / self.seconds if self.seconds else 0.0,
            "median_delay_ms": 1000 * median(self.delays) if self.delays else None,
            "gestures": gesture_count,
            "events": event_count,
            "minutes": self.seconds / 60,
        }

    def per_label(self) -> list[dict[str, str | float | int]]:
        """Return a row of figures for each label, in alphabetical order."""
        return [
            {
                "label": label,
                "gestures": self.gestures[label],
                "missed": self.gestures[label] - self.loose_hits[label],
                "false": self.events[label] - self.loose_hits[label],
                "f1_333ms": _compute_f1(self.strict_hits[label], self.gestures[label], self.events[label]),
                "f1_1s": _compute_f1(self.loose_hits[label], self.gestures[label], self.events[label]),
            }
            for label in sorted(self.gestures.keys() | self.events.keys())
        ]
