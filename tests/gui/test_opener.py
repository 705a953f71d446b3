"""Opening sources and models from the window."""

# ruff: noqa: E402
from tests.support.qt_fixtures import require_qt

require_qt()

import threading
from concurrent.futures import CancelledError

import numpy as np
import pytest
from PyQt5.QtCore import QMimeData, QPoint, Qt, QUrl
from PyQt5.QtGui import QDragEnterEvent, QDropEvent
from PyQt5.QtWidgets import QApplication, QFileDialog

from kinact.formats import write_csv
from kinact.gui import menus, opener
from kinact.gui.jobs import JobRunner
from kinact.recognition.model import SHIPPED_MODEL_NAMES, Model
from kinact.sources import registry
from kinact.sources.performer import CONTROL_GESTURES, GESTURES, create_demo_source, perform_idle
from tests.sources.helpers import TIMEOUT_SECONDS, ScriptedSource, write_dataset
from tests.support.gui import LEFT_BUTTON, press_keys


def drop_path(window, path):
    """Drop `path` as a file manager that proposes a move does, and return the accepted action."""
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path))])
    for event_type in (QDragEnterEvent, QDropEvent):
        event = event_type(
            QPoint(500, 300), Qt.MoveAction | Qt.CopyAction, data, LEFT_BUTTON, Qt.ShiftModifier
        )
        QApplication.sendEvent(window, event)
    return event.dropAction()


def list_menu_actions(window, title):
    menu = window.get_menu(title)
    menu.aboutToShow.emit()
    return menu.actions()


def test_drop_opens_recording_dataset_and_model_without_moving(paused_window, wait_until, tmp_path):
    write_dataset(tmp_path, ["kick"])
    model = paused_window.model
    model.save(tmp_path / "MINE.JOBLIB")
    assert drop_path(paused_window, tmp_path / "kick.csv") == Qt.CopyAction
    wait_until(lambda: paused_window.status_bar.source_label.text() == "Source: kick.csv")
    wait_until(lambda: [mark.text for mark in paused_window.timeline.true_labels.marks] == ["kick"])
    drop_path(paused_window, tmp_path)
    wait_until(paused_window.views.browser.isVisible)
    drop_path(paused_window, tmp_path / "MINE.JOBLIB")
    wait_until(lambda: paused_window.model is not model)


def test_file_menu_opens_recording_with_read_options(open_window, wait_until, tmp_path):
    recording = perform_idle(1, position=(1.0, 2.5))
    write_csv(recording, path := tmp_path / "prise d'été.csv")
    window = open_window(ScriptedSource(), read_options={"mirror": True})
    press_keys(window, "Ctrl+O")
    window.findChild(QFileDialog).fileSelected.emit(str(path))
    wait_until(lambda: window.replay)
    assert window.replay.name == path.name
    assert np.mean(window.replay.playback.recording.positions[..., 0]) == pytest.approx(-1, abs=0.1)


@pytest.mark.parametrize(
    "name", ["notes.csv", "photo.png", "model.joblib", "missing.csv", "missing.joblib", "empty"]
)
def test_unreadable_path_shows_notice_and_keeps_source(paused_window, wait_until, tmp_path, name):
    (tmp_path / "notes.csv").write_text("milk,eggs\n1,2\n")
    (tmp_path / "empty").mkdir()
    for filename in ("photo.png", "model.joblib"):
        (tmp_path / filename).write_bytes(bytes(range(256)))
    model, notice = paused_window.model, paused_window.views.notice
    drop_path(paused_window, tmp_path / name)
    wait_until(notice.isVisible)
    assert name in notice.text()
    assert notice.text().count("\n") <= 1
    assert (paused_window.isVisible(), paused_window.replay.name) == (True, "first")
    assert paused_window.model is model
    press_keys(paused_window, "Esc")
    assert not notice.isVisible()


def test_model_menu_lists_every_shipped_model():
    assert tuple(menus.SHIPPED_MODELS) == SHIPPED_MODEL_NAMES
    assert all(
        set(Model.load(name).labels) == set(labels) for name, (_, labels) in menus.SHIPPED_MODELS.items()
    )


def test_model_menu_switches_guide_and_fallback_performer(open_window, wait_until):
    window = open_window(create_demo_source(GESTURES), source=None)
    for keys, labels, expected_checks in (("Ctrl+2", CONTROL_GESTURES, [0, 1]), ("Ctrl+1", GESTURES, [1, 0])):
        press_keys(window, keys)
        wait_until(lambda labels=labels: set(window.guide.cards.boxes) == set(labels))
        assert {span.label for span in window.replay.playback.spans} == set(labels)
        assert "no Kinect" in window.stage.captions[0][1].text
        assert [action.isChecked() for action in list_menu_actions(window, "Model")[:2]] == expected_checks


def test_model_switch_keeps_real_source_and_later_demo_follows_model(paused_window, wait_until):
    paused_window.set_model(Model.load("controls"))
    assert paused_window.replay.name == "first"
    press_keys(paused_window, "Ctrl+P")
    wait_until(lambda: paused_window.sensor_thread.source.simulated)
    assert {span.label for span in paused_window.replay.playback.spans} == set(CONTROL_GESTURES)


def test_source_menu_lists_cameras_without_opening_them(paused_window, wait_until, monkeypatch):
    camera_support = pytest.importorskip("tests.support.camera")
    camera, opened_names = camera_support.MockCamera(description="R&D\t<b>cam</b>"), []
    monkeypatch.setitem(
        registry.SOURCES, "camera", lambda text: opened_names.append(text) or ScriptedSource()
    )
    with camera_support.mock_cameras() as cameras:
        assert list_menu_actions(paused_window, "Source")[-1].text() == "Camera (none found)"
        cameras.append(camera)
        separator, action = list_menu_actions(paused_window, "Source")[-2:]
    assert separator.isSeparator()
    assert action.text().startswith("R&&D <b>cam</b>")
    assert not camera.open_calls
    action.trigger()
    wait_until(lambda: paused_window.replay is None)
    assert [f"({name})" for name in opened_names] == action.text().split()[-1:]


def test_dropped_video_plays_with_its_picture(paused_window, wait_until, pose_weights, clip_path):
    drop_path(paused_window, clip_path)
    wait_until(
        lambda: paused_window.snapshot.source.name == clip_path.name and paused_window.stage.body_boxes
    )
    (box,), stage = paused_window.stage.body_boxes.values(), paused_window.stage
    assert stage._preview.image.shape == (480, 640, 3)
    assert box.center().x() == pytest.approx(stage.width() / 2, abs=0.15 * stage.width())


def test_opening_shows_progress_and_escape_cancels(paused_window, wait_until, monkeypatch):
    can_continue, was_cancelled = threading.Event(), threading.Event()

    def open_slowly(text, report_progress, **options):
        report_progress(1, 4)
        can_continue.wait(TIMEOUT_SECONDS)
        try:
            report_progress(2, 4)
        except CancelledError:
            was_cancelled.set()
            raise

    monkeypatch.setattr(opener, "open_source", open_slowly)
    paused_window.opener.open_source("clip.mp4")
    notice = paused_window.views.progress_notice
    wait_until(lambda: notice.text().startswith("Opening clip.mp4… 25%"))
    press_keys(paused_window, "Esc")
    can_continue.set()
    assert was_cancelled.wait(TIMEOUT_SECONDS)
    QApplication.processEvents()
    assert not notice.isVisible()
    assert not paused_window.views.notice.isVisible()


def test_source_opened_after_close_is_closed(paused_window, monkeypatch):
    source, can_open = ScriptedSource(), threading.Event()
    monkeypatch.setitem(registry.SOURCES, "kinect", lambda text: can_open.wait(TIMEOUT_SECONDS) and source)
    press_keys(paused_window, "Ctrl+K")
    paused_window.close()
    can_open.set()
    assert source.closed.wait(TIMEOUT_SECONDS)


def test_job_runner_discards_superseded_result(qt, wait_until):
    results, discarded, can_finish = [], [], threading.Event()
    runner = JobRunner(None, discarded.append)
    runner.succeeded.connect(results.append)
    runner.start("slow", lambda report_progress: can_finish.wait(TIMEOUT_SECONDS) and "slow")
    runner.start("fast", lambda report_progress: "fast")
    wait_until(lambda: results)
    can_finish.set()
    wait_until(lambda: discarded)
    QApplication.processEvents()
    assert (results, discarded) == (["fast"], ["slow"])
