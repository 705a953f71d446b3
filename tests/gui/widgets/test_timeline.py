# ruff: noqa: E402
from tests.support.qt_fixtures import require_qt

require_qt()

from dataclasses import replace

import pytest

from kinact.gui.drawing import theme
from kinact.gui.viewmodel.changes import SnapshotChanges
from kinact.gui.widgets.timeline import Timeline
from kinact.skeleton import Span
from kinact.sources.performer import perform_idle
from kinact.sources.replay import Replay
from kinact.sources.snapshot import Snapshot
from tests.support.gui import click_at, drag_mouse, find_pixels, get_pixels, show_widget
from tests.support.snapshots import create_event, create_update


@pytest.fixture
def snapshot():
    """Ten seconds into a replay with a true kick at 8 s."""
    replay = Replay(perform_idle(12), (Span("kick", 8.0, 8.0),))
    replay.seek(10)
    return Snapshot(replay, (), replay.read(0), replay.playback, elapsed=100.0)


@pytest.fixture
def timeline(qt, snapshot):
    """With a kick recognised at 9 s."""
    timeline = show_widget(qt, Timeline(), 1000, 80)
    snapshot = replace(snapshot, open_gestures=(create_update("kick", 9.0, start=9.0, completed=True),))
    timeline.show_snapshot(snapshot, SnapshotChanges((create_event("kick", time=9.0),)), {1: 1})
    return timeline


def test_timeline_draws_events_above_true_labels(timeline):
    (event_x, event_y), (true_x, true_y) = (
        find_pixels(timeline, theme.GOOD),
        find_pixels(timeline, theme.WARNING),
    )
    assert (event_x.min(), true_x.min()) == pytest.approx(
        (timeline.compute_x(9), timeline.compute_x(8)), abs=2
    )
    assert event_y.max() < true_y.min()


def test_timeline_draws_span_of_completed_gesture(timeline, snapshot):
    before = get_pixels(timeline.grab())
    end = create_update("kick", 10.0, start=5.0, end=9.5)
    timeline.show_snapshot(snapshot, SnapshotChanges(completed_gestures=(end,)), {1: 1})
    # Row 22 crosses the bars of the first lane.
    (changed_x,) = (get_pixels(timeline.grab()) != before)[22].any(axis=-1).nonzero()
    assert (changed_x.min(), changed_x.max()) == pytest.approx(
        (timeline.compute_x(5), timeline.compute_x(9.5)), abs=4
    )


def test_click_seeks_within_recording(qt, timeline):
    positions = []
    timeline.seek_requested.connect(positions.append)
    for seconds in (4, 14):
        click_at(qt, timeline, timeline.compute_x(seconds), 20)
    assert positions == pytest.approx([4, 12], abs=0.05)


def test_leftward_drag_selects_range(qt, timeline):
    timeline.is_selectable = True
    with qt.waitSignal(timeline.range_selected) as signal, qt.assertNotEmitted(timeline.seek_requested):
        drag_mouse(qt, timeline, (timeline.compute_x(7), 20), (timeline.compute_x(5), 20))
    assert signal.args == pytest.approx([5, 7], abs=0.05)
