"""The whole window, on a running sensor thread."""

# ruff: noqa: E402
from tests.support.qt_fixtures import require_qt

require_qt()

import csv
import threading
from dataclasses import replace

import numpy as np
import pytest
from PyQt5.QtGui import QColor
from PyQt5.QtWidgets import QApplication, QFileDialog, QLabel, QMessageBox, QWidget

from kinact.gui.drawing import theme
from kinact.outputs import KeyOutput
from kinact.recognition.model import Model
from kinact.recognition.recognizer import Recognizer
from kinact.sources.performer import create_demonstration, merge_recordings, perform_gestures, perform_idle
from kinact.sources.preview import Preview
from kinact.sources.replay import Replay
from tests.sources.helpers import TIMEOUT_SECONDS, ScriptedSource, list_kinact_threads
from tests.support.gui import click_at, get_pixels, press_keys
from tests.support.snapshots import create_frame


def record_events(window):
    events = []
    window.recognised.connect(lambda event: events.append((event.label, event.time)))
    return events


def recognise_frames(frames):
    recognizer = Recognizer.load()
    return [(event.label, event.time) for frame in frames for event in recognizer.push(frame)]


def test_skipped_paints_lose_no_events(open_window, wait_until):
    frames = list(perform_gestures(["duck", "kick", "lift-arms"])[0])
    window = open_window(source := ScriptedSource())
    events, painted_snapshots = record_events(window), []
    window.painted.connect(painted_snapshots.append)
    source.put(*frames)
    # This blocks the GUI thread.
    assert window.sensor_thread.wait_for(
        lambda snapshot: snapshot.frame_count == len(frames), TIMEOUT_SECONDS
    )
    wait_until(lambda: painted_snapshots)
    assert [snapshot.frame_count for snapshot in painted_snapshots] == [len(frames)]
    assert events == recognise_frames(frames) != []


@pytest.mark.parametrize(
    ("keys", "expected_time"),
    [
        ([".", ".", "."], 0.1),
        (["Right", ","], 5 - 1 / 30),
        (["Right", "Right", "Left"], 5),
        (["Right", "Home"], 0),
    ],
)
def test_keys_step_and_seek(paused_window, wait_until, keys, expected_time):
    for key in keys:
        frame_count = paused_window.snapshot.frame_count
        press_keys(paused_window, key)
        wait_until(lambda frame_count=frame_count: paused_window.snapshot.frame_count > frame_count)
    assert paused_window.snapshot.frame.time == pytest.approx(expected_time)


def test_keys_set_speed_loop_and_playing(paused_window, wait_until):
    for key in ("+", "+", "-", "L", "Space"):
        press_keys(paused_window, key)
    playback, transport = paused_window.replay.playback, paused_window.views.transport
    assert (playback.speed, playback.loop, playback.playing) == (2, False, True)
    assert (transport.speed_box.currentText()[0], transport.loop_button.isChecked()) == ("2", False)
    wait_until(lambda: paused_window.snapshot.frame_count > 3)


def test_click_on_seek_bar_seeks(qt, paused_window, wait_until):
    bar = paused_window.views.transport.seek_bar
    click_at(qt, bar, bar.width() / 2, bar.height() / 2)
    wait_until(lambda: paused_window.snapshot.frame.time == pytest.approx(10, abs=0.1))


def test_fullscreen_option_hides_menu_until_escape(open_window):
    window = open_window(ScriptedSource(), fullscreen=True)
    assert (window.isFullScreen(), window.menuBar().isVisible()) == (True, False)
    press_keys(window, "Esc")
    assert (window.isFullScreen(), window.menuBar().isVisible()) == (False, True)
    press_keys(window, "F11")
    assert window.isFullScreen()


def test_shortcuts_are_unique(paused_window):
    keys = [key.toString() for action in paused_window.actions() for key in action.shortcuts()]
    assert len(set(keys)) == len(keys) > 20


def test_long_notice_does_not_enlarge_small_window(paused_window):
    paused_window.show_notice("/a-very-long-path" * 40)
    paused_window.resize(800, 560)
    QApplication.processEvents()
    assert (paused_window.width(), paused_window.height()) == (800, 560)


def test_fonts_scale_with_window_and_back(paused_window):
    paused_window.add_side_widget(added_label := theme.create_plain_label("added"))
    views = paused_window.views
    widgets = (
        paused_window.menuBar(),
        paused_window.get_menu("File"),
        views.bars_title,
        views.notice,
        added_label,
    )
    sizes = []
    for size in ((1280, 720), (1920, 1080), (1280, 720)):
        paused_window.resize(*size)
        QApplication.processEvents()
        assert (paused_window.width(), paused_window.height()) == size
        for widget in widgets:
            widget.ensurePolished()
        sizes.append([*(widget.font().pixelSize() for widget in widgets), views.timeline.height()])
    np.testing.assert_allclose(np.divide(sizes[1], sizes[0]), 1.4, atol=0.05)
    assert sizes[2] == sizes[0]


def test_inspector_is_lazy_and_visible_at_rest(open_window, feed_frames):
    frames = list(perform_gestures(["lift-arms"], rest=3)[0])
    window = open_window(ScriptedSource())
    inspector = window.views.inspector
    feed_frames(window, frames[:30])
    assert (inspector.covariance_view, window.snapshot.inspections) == (None, {})
    press_keys(window, "I")
    feed_frames(window, frames[30:85])
    at_rest = [abs(image.image).max() for image in inspector.covariance_view.images]
    assert min(at_rest) > 0.15
    feed_frames(window, frames[85:120])
    spine, left_arm, right_arm, *legs = (abs(image.image).max() for image in inspector.covariance_view.images)
    assert min(left_arm, right_arm) > 0.2 + max(spine, *legs, *at_rest)
    assert len(inspector.modes_view.inspection.modes) == 3
    press_keys(window, "I")
    assert not window.sensor_thread.snapshot.inspections


def test_slider_follows_model_until_user_moves_it(open_window):
    model = Model.load()
    window = open_window(ScriptedSource(), model=replace(model, sensitivity=0.7))
    assert (window.sensitivity_slider.value(), window.views.sensitivity_label.text()) == (70, "0.70")
    window.set_model(replace(model, sensitivity=0.0))
    assert (window.sensor_thread.recognizer.sensitivity, window.views.sensitivity_label.text()) == (
        0.0,
        "0.00",
    )
    window.sensitivity_slider.setValue(80)
    window.set_model(model)
    assert (window.sensor_thread.recognizer.sensitivity, window.sensitivity_slider.value()) == (0.8, 80)


def test_guide_shows_examples_of_model_in_use(open_window):
    model = Model.load()
    window = open_window(
        ScriptedSource(), model=replace(model, examples={"kick": create_demonstration("wave")})
    )
    assert list(window.guide.cards.examples) == ["kick"]
    window.set_model(model)
    assert not window.guide.cards.examples


def test_click_on_bar_enlarges_its_card(qt, paused_window):
    click_at(qt, paused_window.views.bars, 20, 5)
    assert list(paused_window.guide.cards.boxes) == [paused_window.model.labels[0]]


def test_click_on_body_restricts_outputs_until_second_click(qt, open_window, feed_frames):
    performances = (
        perform_gestures(["lift-arms", "lift-arms"], body=body, position=(x, 2.5), rest=2)
        for body, x in ((1, -1), (2, 1))
    )
    (first, spans), (second, _) = performances
    frames, split = list(merge_recordings(first, second)), round(15 * (spans[0].start + spans[1].start))
    readings = []
    window = open_window(ScriptedSource(), [readings.append])
    feed_frames(window, frames[:5])
    for segment in (frames[5:split], frames[split:]):
        centre = window.stage.body_boxes[2].center()
        click_at(qt, window.stage, centre.x(), centre.y())
        feed_frames(window, segment)
    window.close()
    events = [(event.time > frames[split].time, event.body) for each in readings for event in each.events]
    assert sorted(events) == [(False, 2), (True, 1), (True, 2)]


def test_counter_and_saved_summary_agree(open_window, feed_frames, wait_until, tmp_path):
    window = open_window(ScriptedSource())
    press_keys(window, "Ctrl+S")
    assert "no summary" in window.views.notice.text()
    feed_frames(window, perform_gestures(["lift-arms"] * 3, rest=2)[0])
    assert (window.stage.counter.label, window.stage.counter.count) == ("lift-arms", 3)
    press_keys(window, "Backspace")
    assert window.stage.counter.count == 0
    wait_until(lambda: window.summary.collector.repetition_count == 3)
    press_keys(window, "Ctrl+S")
    dialog, path = window.findChild(QFileDialog), tmp_path / "A. Smith.csv"
    dialog.selectNameFilter(dialog.nameFilters()[1])
    dialog.fileSelected.emit(str(tmp_path / "A. Smith"))
    assert str(path) in window.views.notice.text()
    assert sum("lift-arms" in row for row in csv.reader(path.read_text("utf-8-sig").splitlines())) >= 3
    window.summary.save(tmp_path / "missing" / "summary.csv")
    assert "Saved" not in window.views.notice.text()


@pytest.mark.parametrize(("button", "expected_count"), [(QMessageBox.Cancel, 1), (QMessageBox.Discard, 0)])
def test_new_summary_needs_confirmation(open_window, feed_frames, wait_until, button, expected_count):
    window = open_window(ScriptedSource())
    feed_frames(window, perform_gestures(["lift-arms"], rest=2)[0])
    wait_until(lambda: window.summary.collector.repetition_count)
    window.get_menu("Counter").actions()[-1].trigger()
    window.findChild(QMessageBox).button(button).click()
    assert window.summary.collector.repetition_count == window.stage.counter.count == expected_count


def test_camera_picture_can_be_hidden_and_is_absent_from_screenshot(open_window, feed_frames):
    def count_green_pixels(pixmap):
        red, green, _ = np.moveaxis(get_pixels(pixmap), -1, 0)
        return np.count_nonzero((green > 120) & (red < 10))

    preview = Preview(np.full((48, 64, 3), QColor("lime").getRgb()[:3], np.uint8), np.full((1, 25, 2), 20.0))
    source = ScriptedSource()
    source.get_preview = lambda: preview
    window = open_window(source)
    feed_frames(window, perform_idle(0.2))
    assert count_green_pixels(window.grab_screenshot()) == 0
    assert count_green_pixels(window.grab()) > 50_000
    press_keys(window, "W")
    assert count_green_pixels(window.grab()) == 0


def test_kiosk_shows_only_guide_and_stage(open_window, wait_until, caplog):
    source = ScriptedSource()
    source.error_message = "No frames come from 10.0.0.7."
    window = open_window(source, kiosk=True)
    wait_until(lambda: window.snapshot.error_message)
    window.show_notice("The window failed")
    views = window.views
    hidden = (
        window.menuBar(),
        window.status_bar,
        views.timeline,
        views.transport,
        views.bars,
        views.panels.tabBar(),
    )
    assert not any(widget.isVisible() for widget in (*hidden, *window.findChildren(QLabel)))
    assert all(map(QWidget.isVisible, (window.stage, window.guide)))
    assert (window.stage.captions, window.stage.dial, window.stage.prompt.error_message) == (
        ((), ()),
        None,
        "",
    )
    assert window.stage.prompt.title.startswith("Step in")
    assert "The window failed" in caplog.text


def test_kiosk_ignores_input_except_quit(open_window):
    window = open_window(Replay(perform_idle(20)), kiosk=True)
    for keys in ("Esc", "F11", "G", "Space", "Ctrl+O"):
        press_keys(window, keys)
    assert window.isFullScreen()
    assert window.guide.isVisible()
    assert window.replay.playback.playing
    assert not window.findChild(QFileDialog)
    assert not window.acceptDrops()
    assert window.childAt(window.stage.mapTo(window, window.stage.rect().center())) is None
    press_keys(window, "Ctrl+Q")
    assert not window.isVisible()


@pytest.mark.parametrize("replaced", ["model", "source"])
def test_replacement_during_gesture_restarts_recognition(open_window, feed_frames, replaced):
    recording, (duck, *_) = perform_gestures(["duck", "kick", "lift-arms"])
    frames, split = list(recording), round(30 * (duck.start - 0.5))
    window = open_window(first_source := ScriptedSource())
    feed_frames(window, frames[:split])
    events = record_events(window)
    window.set_model(Model.load()) if replaced == "model" else window.set_source(ScriptedSource())
    feed_frames(window, frames[split:])
    assert events == recognise_frames(frames[split:]) != []
    assert replaced == "model" or first_source.closed.wait(TIMEOUT_SECONDS)


def test_standby_source_replaces_simulated_performer(open_window, wait_until):
    window = open_window(Replay(perform_idle(20), simulated=True))
    window.sensor_thread.set_standby_source(kinect := ScriptedSource())
    assert window.stage.captions[0][0].text == "Simulated performer"
    kinect.put(create_frame())
    wait_until(lambda: window.stage.captions[0][0].text == kinect.name)
    assert not window.views.transport.isVisible()


def test_source_exception_is_shown_until_recovery(open_window, wait_until):
    has_recovered = threading.Event()

    class FailingSource(ScriptedSource):
        def read(self, timeout):
            if not has_recovered.is_set():
                raise OSError("the cable is unplugged")
            return super().read(timeout)

    window = open_window(FailingSource())
    wait_until(lambda: "the cable is unplugged" in window.views.error_notice.text())
    assert window.views.error_notice.isVisible()
    has_recovered.set()
    wait_until(lambda: not window.views.error_notice.isVisible())


@pytest.mark.parametrize("keys", ["", "Space", "I", "F11", "Ctrl+O", "Ctrl+P"])
def test_close_leaks_no_thread(open_window, keys):
    window = open_window(Replay(perform_idle(20)))
    visibility_at_closing = []
    window.closing.connect(lambda: visibility_at_closing.append(window.isVisible()))
    press_keys(window, keys)
    window.close()
    window.close()
    assert visibility_at_closing == [True]
    assert not list_kinact_threads()


def test_close_unblocks_stalled_source(open_window):
    source, is_stalled = ScriptedSource(), threading.Event()

    def stall_until_closed():
        is_stalled.set()
        source.closed.wait(TIMEOUT_SECONDS)

    source.put(stall_until_closed)
    window = open_window(source)
    assert is_stalled.wait(TIMEOUT_SECONDS)
    window.close()
    assert source.closed.is_set()
    assert not list_kinact_threads()


def test_synthetic_key_press_is_ignored(open_window):
    class StubKeyOutput(KeyOutput):
        has_recent_press = True

        def __init__(self):
            pass

        def send(self, reading):
            pass

    replay, output = Replay(perform_idle(20)), StubKeyOutput()
    window = open_window(replay, [output])
    press_keys(window, "Space")
    assert replay.playback.playing
    output.has_recent_press = False
    press_keys(window, "Space")
    assert not replay.playback.playing
