"""The views of hand-made snapshots, without a model or a thread."""

# ruff: noqa: E402
from tests.support.qt_fixtures import require_qt

require_qt()

from dataclasses import replace

import numpy as np
import pytest
from PyQt5.QtCore import Qt

from kinact.events import Control
from kinact.formats import Dataset, Item, write_csv
from kinact.gui.drawing import theme
from kinact.gui.viewmodel.texts import Prompt, Tone
from kinact.gui.widgets.notices import StatusBar
from kinact.gui.widgets.views import Views
from kinact.skeleton import KINECT_V2, Frame, Span
from kinact.sources.performer import perform_idle
from kinact.sources.replay import Replay
from kinact.sources.snapshot import Snapshot
from tests.support.gui import LEFT_BUTTON, click_at, count_pixels, find_pixels, show_widget
from tests.support.snapshots import LABELS, MARKUP_LABEL, create_event, create_frame, create_snapshot

BAR_COLOUR = theme.mix_colours(theme.RAISED, theme.ACCENT, 0.5)


@pytest.fixture
def views(qt):
    return show_widget(qt, Views(), 1200, 700)


@pytest.fixture
def snapshot():
    return create_snapshot()


def list_caption_texts(views, side):
    return [line.text for line in views.stage.captions[side]]


def test_each_event_is_emitted_once_despite_skipped_snapshots(views, snapshot):
    emitted, events = [], (create_event("duck"), create_event("kick"), create_event("duck"))
    views.recognised.connect(emitted.append)
    for count in (0, 2, 2, 3):
        views.show_snapshot(replace(snapshot, events=events[:count]))
        views.refresh()
    assert tuple(emitted) == events
    assert [mark.text for mark in views.timeline.gestures.marks] == ["duck", "kick", "duck"]
    assert views.stage.counter.count == 2


def test_reset_button_zeroes_counter(qt, views, snapshot):
    views.show_snapshot(replace(snapshot, events=(create_event("duck"),)))
    assert views.stage.reset_button.isVisible()
    qt.mouseClick(views.stage.reset_button, LEFT_BUTTON)
    assert views.stage.counter.count == 0


def test_count_stays_visible_after_user_leaves(views, snapshot):
    empty = replace(snapshot, frame=Frame.empty(5.0, KINECT_V2), control=Control())
    views.show_snapshot(empty)
    assert views.stage.dial is None
    views.show_snapshot(replace(snapshot, events=(create_event("duck"),)))
    views.show_snapshot(empty)
    assert (views.stage.dial.label, views.stage.counter.count) == ("duck", 1)


@pytest.mark.parametrize(
    ("control", "expected_labels", "expected_title"),
    [
        (Control(frozenset({7, 8}), 7), {"duck", "kick"}, "Confidence: 2 people"),
        (Control(frozenset({8}), 8, is_manual=True), {"kick"}, "Confidence: person 2"),
    ],
)
def test_bars_follow_bodies_in_control(views, snapshot, control, expected_labels, expected_title):
    confidences = {7: np.array([0.8, 0.0]), 8: np.array([0.0, 0.8])}
    views.show_snapshot(replace(snapshot, frame=create_frame(7, 8), confidences=confidences, control=control))
    rows = set(find_pixels(views.bars, BAR_COLOUR)[1])
    assert {views.bars.find_label_at(int(y)) for y in rows} == expected_labels
    assert views.bars_title.text() == expected_title


def test_timeline_numbers_bodies_in_crowd(views, snapshot):
    views.show_snapshot(replace(snapshot, frame=create_frame(7, 8), events=(create_event("kick", 8),)))
    assert [mark.text for mark in views.timeline.gestures.marks] == ["2: kick"]


def test_silent_sensor_empties_stage_until_it_recovers(views, snapshot):
    views.show_snapshot(snapshot)
    error_message = snapshot.source.error_message = "No frames come from the Kinect."
    views.show_snapshot(replace(snapshot, frame_rate=0.0, error_message=error_message))
    assert views.stage.prompt == Prompt("Waiting for the sensor", error_message=error_message)
    assert not count_pixels(views.stage, theme.PART_COLOURS[1])
    assert not views.error_notice.isVisible()
    snapshot.source.error_message = None
    views.show_snapshot(replace(snapshot, frame=Frame.empty(5.0, KINECT_V2)))
    assert views.stage.prompt == Prompt("Step in front of the sensor")
    views.show_snapshot(replace(snapshot, frame=create_frame(time=6.0)))
    assert (views.stage.body_numbers, views.stage.prompt) == ({1: 1}, Prompt())


def test_error_notice_shows_plain_text_while_error_lasts(views, snapshot):
    views.show_snapshot(replace(snapshot, error_message=MARKUP_LABEL))
    notice = views.error_notice
    assert (notice.isVisible(), notice.text(), notice.textFormat()) == (
        True,
        MARKUP_LABEL,
        Qt.TextFormat.PlainText,
    )
    views.show_snapshot(snapshot)
    assert not notice.isVisible()


def test_live_sensor_has_no_transport_or_dataset_tab(views, snapshot):
    views.show_snapshot(snapshot)
    assert not views.transport.isVisible()
    assert not views.panels.isTabVisible(views.panels.indexOf(views.browser))


def test_status_bar_shows_source_median_latency_and_notes(qt):
    replay = Replay(replace(perform_idle(1), notes=("The units are <mm>.",)), name="take")
    status_bar = show_widget(qt, StatusBar(), 800, 30)
    status_bar.latencies.extend((0.004, 0.005, 0.3))
    status_bar.show_snapshot(
        Snapshot(replay, LABELS, playback=replay.playback, frame_rate=30), is_paused=False
    )
    assert status_bar.source_label.text() == "Source: take"
    assert status_bar.statistics_label.text().endswith(" 5 ms latency")
    assert "The units are &lt;mm&gt;." in status_bar.source_label.toolTip()


@pytest.fixture
def replay(views, tmp_path):
    """Display a dataset: subjects 2, 10 and 1, each with a duck and a kick."""
    write_csv(perform_idle(0.5), tmp_path / "clip.csv")
    items = tuple(
        Item(f"{label} by {subject}", tmp_path / "clip.csv", subject, (Span(label, None, None),))
        for subject in ("2", "10", "1")
        for label in LABELS
    )
    replay = Replay(Dataset("folder", tmp_path, items, (("broken.csv", "It is empty."),)))
    show_next_frame(views, replay)
    return replay


def show_next_frame(views, replay, *events, labels=LABELS):
    """Display the next frame of `replay`, and return the name of its recording."""
    frame = replay.read(5)
    views.show_snapshot(
        Snapshot(
            replay,
            labels,
            frame,
            replay.playback,
            discontinuity_count=replay.discontinuity_count,
            events=events,
        )
    )
    return replay.playback.title


def list_column(views, column):
    table = views.browser.view.model()
    return [table.index(row, column).data() for row in range(table.rowCount())]


@pytest.mark.usefixtures("replay")
def test_dataset_opens_browser_with_subjects_in_natural_order(views):
    box = views.browser.subject_box
    assert views.browser.isVisible()
    assert [box.itemData(index) for index in range(box.count())] == [None, "1", "2", "10"]
    assert views.browser.count_label.text() == "6 recordings, 1 skipped"
    assert not views.browser.view.verticalHeader().isVisible()


def test_filters_select_rows_and_playlist(views, replay):
    views.browser.label_box.setCurrentText("kick")
    assert list_column(views, 0) == ["kick by 2", "kick by 10", "kick by 1"]
    assert show_next_frame(views, replay) == "kick by 2"
    views.browser.skip_rows(-1)
    assert show_next_frame(views, replay) == "kick by 1"
    views.browser.subject_box.setCurrentText("Person 10")
    assert list_column(views, 0) == [show_next_frame(views, replay)] == ["kick by 10"]


def test_click_on_row_plays_it(qt, views, replay):
    view = views.browser.view
    click_at(qt, view.viewport(), 20, view.rowViewportPosition(3) + 5)
    assert show_next_frame(views, replay) == "kick by 10"
    assert list_caption_texts(views, 0)[1].endswith("person 10")


@pytest.mark.parametrize(
    ("predicted", "model_labels", "tone"),
    [("duck", LABELS, Tone.GOOD), ("kick", LABELS, Tone.DANGER), ("bow", ("bow",), Tone.NEUTRAL)],
    ids=["correct", "wrong", "not in the model"],
)
def test_caption_compares_prediction_with_true_label(views, replay, predicted, model_labels, tone):
    assert list_caption_texts(views, 1) == ["True: duck", "Recognised: none"]
    show_next_frame(views, replay, create_event(predicted), labels=model_labels)
    assert list_caption_texts(views, 1) == ["True: duck", f"Recognised: {predicted}"]
    assert views.stage.captions[1][1].tone == tone
    assert (list_column(views, 1)[0], list_column(views, 2)[:2]) == ("duck", [predicted, ""])
    assert views.browser.hint_label.isVisible() == (model_labels != LABELS)
