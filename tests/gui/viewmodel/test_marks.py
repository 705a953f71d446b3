import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinact.gui.viewmodel.changes import SnapshotChanges
from kinact.gui.viewmodel.marks import GestureMarks, Mark, TrueLabels, format_clock
from kinact.skeleton import BACKGROUND_LABEL, Span
from tests.support.snapshots import create_event, create_frame, create_snapshot, create_update

INTERVALS = st.tuples(*[st.integers(0, 30).map(float)] * 2).map(sorted)


@pytest.mark.parametrize(
    ("seconds", "expected"), [(0, "0:00"), (59.9, "0:59"), (61, "1:01"), (3725, "1:02:05")]
)
def test_format_clock(seconds, expected):
    assert format_clock(seconds) == expected


@given(st.lists(INTERVALS), INTERVALS)
def test_find_overlapping_matches_linear_search(intervals, query):
    labels = TrueLabels([Span(BACKGROUND_LABEL, 0, 30), *(Span("wave", *each) for each in intervals)], 30)
    found = sorted([mark.start, mark.end] for mark in labels.find_overlapping(*query))
    assert found == sorted([start, end] for start, end in intervals if end >= query[0] and start <= query[1])


def update_marks(gestures, time, events=(), completed=(), open_gestures=()):
    snapshot = create_snapshot(frame=create_frame(time=time), elapsed=100 + time, open_gestures=open_gestures)
    gestures.update(snapshot, SnapshotChanges(events, completed), {1: 1})
    return gestures.marks


def test_event_mark_grows_into_span():
    gestures = GestureMarks()
    fired = create_update("duck", 2, start=1, completed=True)
    marks = update_marks(gestures, 2, [create_event("duck", time=2)], open_gestures=[fired])
    assert marks == [Mark(101, 102, "duck", 1, 102)]
    holding = create_update("duck", 5, start=1, completed=True, hold_seconds=3)
    assert update_marks(gestures, 5, open_gestures=[holding]) == [Mark(101, 105, "3.0 s · duck", 1, 102)]
    ended = create_update("duck", 7, start=1, end=6.5, hold_seconds=4)
    assert update_marks(gestures, 7, completed=[ended]) == [Mark(101, 106.5, "4.0 s · duck", 1, 102)]


def test_repetition_ended_by_next_event_keeps_own_span():
    events = [create_event("kick", time=1), create_event("kick", time=3)]
    ends = [create_update("kick", 3, start=0, end=2), create_update("kick", 4, start=2, end=4)]
    marks = update_marks(GestureMarks(), 4, events, ends)
    assert [(mark.start, mark.end) for mark in marks] == [(100, 102), (102, 104)]
