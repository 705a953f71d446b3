# ruff: noqa: E402
import errno
import os
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from tests.support.qt_fixtures import require_qt

require_qt()

from PyQt5.QtCore import QEvent, QPoint, QPointF, Qt
from PyQt5.QtGui import QMouseEvent
from PyQt5.QtWidgets import QApplication, QLabel

from kinact.recognition.model import Model
from kinact.skeleton import BACKGROUND_LABEL
from kinact.sources.performer import GESTURES, merge_recordings, perform_gestures, perform_idle
from kinact.sources.replay import Replay
from kinact_recorder.capture import checks
from kinact_recorder.gui.take_list import EITHER_SIDE_COLUMN, NAME_COLUMN
from kinact_recorder.library.library import Library
from kinact_recorder.training.messages import Failed, Reviewed, Trained
from kinact_recorder.training.trainer import Trainer
from tests.recorder.takes import add_takes
from tests.recorder.window_driver import TIMEOUT_SECONDS, MockTrainer, TeachWindowDriver

Key, CONTROL = Qt.Key, Qt.KeyboardModifier.ControlModifier
RECORD_UNTIL_KILLED = """
import sys, pathlib
from kinact.gui.application import start_qt
from kinact_recorder.library.library import Library
from kinact_recorder.training.trainer import Trainer
from tests.recorder.window_driver import TeachWindowDriver

start_qt("offscreen")
library = Library(pathlib.Path(sys.argv[1]))
driver = TeachWindowDriver(library, Trainer(library.directory))
driver.window.trainer.start()
driver.start_recording("clap", 3)
driver.step_until(lambda: driver.banner_titles.count("Go!") == 2)
for _ in range(6):
    driver.step()
print(driver.banner_titles[-1], flush=True)
sys.stdin.read()
"""


@pytest.fixture
def open_window(qt, library):
    with ExitStack() as stack:

        def open_driver(source=None, trains=False):
            trainer = stack.enter_context(closing(Trainer(library.directory))) if trains else MockTrainer()
            driver = TeachWindowDriver(library, trainer, source)
            stack.callback(driver.window.deleteLater)
            stack.callback(driver.window.close)
            return driver

        yield open_driver


@pytest.fixture
def wait_until(qt):
    return lambda condition: qt.waitUntil(lambda: bool(condition()), timeout=1000 * TIMEOUT_SECONDS)


def drag_mouse(widget, start, end):
    left, none = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton
    for event_type, point, button, pressed in (
        (QEvent.MouseButtonPress, start, left, left),
        (QEvent.MouseMove, end, none, left),
        (QEvent.MouseButtonRelease, end, left, none),
    ):
        event = QMouseEvent(event_type, QPointF(point), button, pressed, Qt.KeyboardModifier.NoModifier)
        QApplication.sendEvent(widget, event)
    QApplication.processEvents()


def test_recorded_gesture_is_trained_and_recognised(open_window, library, wait_until):
    driver = open_window(trains=True)
    window, model_path = driver.window, library.model_file.path
    driver.enter_name("<b>hello")
    driver.press_key(Key.Key_Return)
    driver.step_until(lambda: not window.session.is_recording)
    titles = [title for title in driver.banner_titles if title != "Ready?"]
    assert titles[-13:] == ["3", "2", "1", "Go!"] * 3 + ["Done"]
    assert driver.take_counts == {"<b>hello": 3}

    wait_until(lambda: window.model.labels == ("<b>hello",))
    driver.step_until(lambda: len(driver.event_labels) == 2)
    assert driver.event_labels == ["<b>hello"] * 2
    wait_until(lambda: "<b>hello" in window.results.review.toPlainText())
    assert Model.load(model_path).labels == ("<b>hello",)
    window.sensitivity_slider.setValue(70)
    wait_until(lambda: Model.load(model_path).sensitivity == 0.7)

    assert not window.results.shipped_checkbox.isChecked()
    window.results.shipped_checkbox.click()
    wait_until(lambda: window.model.labels == ("<b>hello", *Model.load().labels))
    window.library_box.take_list.select_row("<b>hello")
    driver.click_button(window.library_box.delete_button)
    wait_until(lambda: set(window.model.labels) == set(GESTURES) and not model_path.exists())


def test_recognition_is_muted_only_while_recording(open_window):
    driver = open_window()
    driver.start_recording("kick", 1)
    driver.step_until(lambda: not driver.window.session.is_recording)
    assert driver.event_labels == []
    driver.step_until(lambda: driver.event_labels)
    assert driver.event_labels == ["kick"]


def test_empty_library_shows_shipped_gestures_as_enabled(open_window, library):
    window = open_window().window
    checkbox, combo = window.results.shipped_checkbox, window.results.shipped_combo
    assert (checkbox.isChecked(), checkbox.isEnabled()) == (True, False)
    combo.setCurrentIndex(combo.findData("controls"))
    assert window.model.labels == Model.load("controls").labels
    settings = Library(library.directory).settings
    assert (settings.shipped_model, settings.beside_shipped) == ("controls", False)


def test_kill_during_take_preserves_saved_takes(open_window, library):
    earlier_takes = add_takes(library, "wave", count=2)
    command, pipe = [sys.executable, "-c", RECORD_UNTIL_KILLED, library.directory], subprocess.PIPE
    with subprocess.Popen(
        command, cwd=Path(__file__).parents[2], stdin=pipe, stdout=pipe, text=True
    ) as child:
        banner_title = child.stdout.readline()
        child.kill()
        # The pipe closes only after the training process, which shares it, has exited too.
        child.communicate(timeout=TIMEOUT_SECONDS)
    assert banner_title == "Go!\n"
    library.refresh()
    assert library.gestures["wave"] == earlier_takes
    assert all(library.load_take(take).track.duration > take.end for take in library.takes)
    assert len(list((library.directory / "takes").iterdir())) == 3

    driver = open_window()
    assert driver.take_counts == {"clap": 1, "wave": 2}
    driver.start_recording("clap", 1)
    driver.step_until(lambda: driver.take_counts["clap"] == 2)


def test_names_are_shown_as_plain_text(open_window, library):
    names = ["../x", "CON", "=1+1", "<b>", "R&D", "挥手", "👋🏽", "<img src=x>"]
    for name in names:
        library.add_take(name, perform_idle(0.5))
    driver = open_window()
    box = driver.window.library_box
    assert set(driver.take_counts) == set(names)
    box.move_menu.aboutToShow.emit()
    assert {action.iconText() for action in box.move_menu.actions()} >= set(names)
    assert "&lt;img" in box.undo_button.toolTip()
    driver.start_recording("<B>", 1)
    assert "“<B>” differs from “<b>”" in driver.notice
    assert not driver.window.session.is_recording
    driver.start_recording("<b>", 1)
    driver.step_until(lambda: driver.window.stage.banner.detail.endswith("<b>"))
    labels = [label for label in driver.window.findChildren(QLabel) if "<" in label.text()]
    assert all(label.textFormat() == Qt.TextFormat.PlainText for label in labels)


def test_list_at_720p_shows_twelve_rows_and_wraps_long_names(open_window, library):
    for name in ("a", "Shoulder abduction, seated, with the left arm", "x" * 60):
        library.add_take(name, perform_idle(0.5))
    window = open_window().window
    window.resize(1280, 720)
    tree = window.library_box.take_list
    tree.select_row("a")  # which opens the editor below the list
    QApplication.processEvents()
    short, long, unbroken = (tree.visualItemRect(tree.topLevelItem(index)).height() for index in range(3))
    assert window.height() == 720
    assert tree.viewport().height() // short >= 12
    assert min(long, unbroken) > 1.5 * short
    assert tree.topLevelItem(2).text(NAME_COLUMN) == "x" * 60


def test_list_edits_are_saved_trained_and_undone(open_window, library, wait_until):
    first_take, _ = add_takes(library, "wave", count=2)
    add_takes(library, "clap", count=1)
    initial_takes = library.takes
    driver = open_window()
    box, requests = driver.window.library_box, driver.window.trainer.requests
    wait_until(lambda: requests)

    box.take_list.select_row("wave")
    driver.press_key(Key.Key_F2)
    QApplication.focusWidget().setText("hello")
    driver.press_key(Key.Key_Return)
    wait_until(lambda: "hello" in library.labels)
    assert driver.take_counts == {"clap": 1, "hello": 2}
    box.take_list.topLevelItem(1).setCheckState(EITHER_SIDE_COLUMN, Qt.CheckState.Checked)
    wait_until(lambda: library.is_either_side("hello"))
    box.take_list.select_row(library.gestures["hello"][0])
    box.editor.region.setRegion((0.5, 2.0))
    wait_until(lambda: library.gestures["hello"][0].start == 0.5)
    box.move_menu.aboutToShow.emit()
    box.move_menu.actions()[0].trigger()
    assert driver.take_counts == {"clap": 2, "hello": 1}
    driver.press_key(Key.Key_Delete)
    assert driver.take_counts == {"hello": 1}
    assert (library.directory / "trash" / first_take.file).exists()
    assert [request.has_changed for request in requests] == [False] + [True] * 5

    for _ in range(5):
        driver.press_key(Key.Key_Z, CONTROL)
    assert Library(library.directory).takes == initial_takes
    assert driver.take_counts == {"clap": 1, "wave": 2}
    driver.press_key(Key.Key_Y, CONTROL)
    assert driver.take_counts == {"clap": 1, "hello": 2}


def test_timeline_range_becomes_take(open_window, library, wait_until):
    recording, spans = perform_gestures(["clap", "wave"], intervals=True, rest=1)
    replay = Replay(recording, spans)
    replay.pause()
    replay.seek(5)
    driver = open_window(replay)
    window, box, span = driver.window, driver.window.record_box, spans[1]
    wait_until(lambda: window.snapshot and window.snapshot.frame)
    assert (box.range_hint.isVisible(), box.add_range_button.isVisible()) == (True, False)
    start, end = (QPoint(round(window.timeline.compute_x(time)), 10) for time in (span.start, span.end))
    drag_mouse(window.timeline, start, end)
    assert (box.range_hint.isVisible(), box.add_range_button.isVisible()) == (False, True)
    assert box.name_field.text() == "wave"
    driver.press_key(Key.Key_Return)
    (take,) = library.takes
    assert take.label == "wave"
    assert take.end - take.start == pytest.approx(span.end - span.start, abs=0.05)
    assert window.timeline.selection is None
    assert window.library_box.editor.isVisible()


def test_key_saves_false_positive(open_window, library):
    add_takes(library, "wave", count=1)
    driver = open_window()
    driver.source.frames = iter(perform_gestures(GESTURES)[0])
    driver.step_until(lambda: driver.event_labels and driver.window.sensor_thread.snapshot.elapsed > 5)
    driver.press_key(Key.Key_N)
    assert f"“{driver.event_labels[-1]}”" in driver.notice
    assert driver.take_counts["Not a gesture"] == 1
    driver.press_key(Key.Key_N)
    assert "already saved" in driver.notice
    driver.press_key(Key.Key_Z, CONTROL)
    driver.press_key(Key.Key_N)
    (take,) = library.gestures[BACKGROUND_LABEL]
    assert library.load_take(take).track.duration > 2


def test_click_selects_recorded_person_in_crowd(open_window, library):
    driver = open_window()
    stage = driver.window.stage
    waving, _ = perform_gestures(["wave"], rest=6, body=8, position=(1.2, 2.6))
    driver.source.frames = iter(merge_recordings(perform_idle(waving.duration), waving))
    driver.step_until(lambda: stage.highlighted_body == 1)
    assert "To be recorded" in [badge.text for badge in stage.badges]
    centre = stage.body_boxes[8].center().toPoint()
    drag_mouse(stage, centre, centre)
    driver.start_recording("wave", 1)
    driver.step_until(lambda: "Go!" in driver.banner_titles)
    assert stage.highlighted_body == 8
    assert "Recording" in [badge.text for badge in stage.badges]
    driver.step_until(lambda: library.takes)
    assert library.takes[0].body == 8


def test_outlier_is_shown_in_banner_and_editor(open_window, library):
    add_takes(library, "hello", "kick", count=2)
    driver = open_window()
    driver.start_recording("hello", 2)
    driver.step_until(lambda: len(library.takes) == 3)
    assert checks.OUTLIER_WARNING.startswith(driver.window.stage.banner.detail)
    assert driver.window.library_box.editor.note.text() == checks.OUTLIER_WARNING
    driver.press_key(Key.Key_Escape)
    assert (driver.window.stage.banner, len(library.takes)) == (None, 3)


def test_full_disk_stops_series_with_notice(open_window, library, monkeypatch):
    def raise_disk_full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    earlier_takes = add_takes(library, "clap", count=1)
    driver = open_window()
    monkeypatch.setattr(os, "fsync", raise_disk_full)
    driver.start_recording("wave", 3)
    driver.step_until(lambda: not driver.window.session.is_recording)
    assert os.strerror(errno.ENOSPC) in driver.notice
    assert driver.window.record_box.record_button.text() == "Record"
    assert Library(library.directory).takes == earlier_takes


@pytest.mark.parametrize("is_failure", [True, False], ids=["failed", "gesture refused"])
def test_unlearnt_gesture_shows_reason_and_no_try_it_banner(open_window, is_failure):
    driver, reason = open_window(), "“wave” has no tracked arm."
    driver.start_recording("wave", 1)
    driver.step_until(lambda: not driver.window.session.is_recording)
    for message in [Failed(reason)] if is_failure else [Trained(Model.load(), 1, [reason]), Reviewed([])]:
        driver.window.trainer.listener(message)
    assert driver.window.stage.banner is None
    assert driver.window.results.review.toPlainText() == reason


def test_other_process_takes_appear_and_sensitivity_is_saved(open_window, library, wait_until):
    driver = open_window()
    add_takes(Library(library.directory), "clap", count=2)
    wait_until(lambda: driver.take_counts == {"clap": 2} and driver.window.trainer.requests)
    driver.window.sensitivity_slider.setValue(80)
    driver.window.close()
    assert Library(library.directory).settings.sensitivity == 0.8
    assert driver.window.trainer.requests[-1].settings.sensitivity == 0.8
