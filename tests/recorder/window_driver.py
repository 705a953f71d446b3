"""Drives the Teach window on a source that delivers frames only on request."""

from threading import Semaphore

from PyQt5.QtCore import Qt
from PyQt5.QtTest import QTest
from PyQt5.QtWidgets import QApplication

from kinact.recognition.recognizer import Recognizer
from kinact.sources.thread import SensorThread
from kinact_recorder.capture.cued_performer import CuedPerformer
from kinact_recorder.gui.take_list import NAME_COLUMN
from kinact_recorder.gui.window import TeachWindow
from tests.sources.helpers import ManualClock

TIMEOUT_SECONDS = 90  # only a failing test waits this long
FRAMES_PER_STEP = 5


class SteppedPerformer(CuedPerformer):
    """Delivers a frame per permit: from `frames` while it has any, and else the performer's own."""

    def __init__(self):
        super().__init__(ManualClock(), seed=0)
        self.permits = Semaphore(0)
        self.frames = iter(())

    def read(self, timeout):
        if not self.permits.acquire(timeout=timeout):
            return None
        return next(self.frames, None) or super().read(1)


class MockTrainer:
    """Records the requests, and trains nothing."""

    def __init__(self):
        self.requests = []

    def start(self):
        pass

    def submit(self, request):
        self.requests.append(request)


class TeachWindowDriver:
    def __init__(self, library, trainer, source=None):
        self.source = source or SteppedPerformer()
        self.window = window = TeachWindow(SensorThread(self.source, Recognizer.load()), library, trainer)
        self.event_labels, self.banner_titles = [], []
        self._delivered = Semaphore(0)
        self._last_frame = None
        window.sensor_thread.add_listener(self._count_frame)
        window.recognised.connect(lambda event: self.event_labels.append(event.label))
        window.show()
        QApplication.setActiveWindow(window)

    @property
    def notice(self):
        return self.window.views.notice.text()

    @property
    def take_counts(self):
        tree = self.window.library_box.take_list
        rows = map(tree.topLevelItem, range(tree.topLevelItemCount()))
        return {row.text(NAME_COLUMN): row.childCount() for row in rows}

    def step_until(self, condition):
        for _ in range(1000):
            if condition():
                return
            self.step()
        raise AssertionError(f"The condition was not met. The banners were {self.banner_titles}.")

    def step(self):
        self.source.permits.release(FRAMES_PER_STEP)
        for _ in range(FRAMES_PER_STEP):
            assert self._delivered.acquire(timeout=TIMEOUT_SECONDS)
        self.window.refresh()
        banner = self.window.stage.banner
        if banner and [banner.title] != self.banner_titles[-1:]:
            self.banner_titles.append(banner.title)

    def enter_name(self, text):
        """Insert `text` as an input method would, because QTest simulates only ASCII keys."""
        field = self.window.record_box.name_field
        field.setFocus()
        field.selectAll()
        field.insert(text)

    def press_key(self, key, modifier=Qt.KeyboardModifier.NoModifier):
        QTest.keyClick(QApplication.focusWidget() or self.window, key, modifier)
        QApplication.processEvents()

    def click_button(self, button):
        QTest.mouseClick(button, Qt.MouseButton.LeftButton)
        QApplication.processEvents()

    def start_recording(self, label, take_count):
        box = self.window.record_box
        self.enter_name(label)
        box.take_count_combo.setCurrentIndex(box.take_count_combo.findData(take_count))
        self.click_button(box.record_button)

    def _count_frame(self, reading):
        if reading.frame is not self._last_frame:  # muting repeats the last frame to end open gestures
            self._last_frame = reading.frame
            self._delivered.release()
