"""Scheduling of repaints on the GUI thread, which skips the frames that it has no time for."""

import time

from PyQt5.QtCore import QObject, Qt, QTimer, pyqtSignal

from kinact.runtime.builder import RecognitionThread

MIN_INTERVAL_SECONDS = 0.022  # 120 Hz motion capture needs no 120 paints per second
_STATUS_INTERVAL_MILLISECONDS = 250


class RepaintScheduler(QObject):
    """Signals new frames at a limited rate.

    Parameters
    ----------
    parent
        The window.
    thread
        The sensor thread, to which a listener is added.
    """

    frame_ready = pyqtSignal()
    status_due = pyqtSignal()  # four times per second, for what changes without a frame
    _reading_received = pyqtSignal()

    def __init__(self, parent: QObject, thread: RecognitionThread) -> None:
        super().__init__(parent)
        self._is_pending = False
        self._next_paint_time = 0.0
        self._delay_timer, self._status_timer = QTimer(self), QTimer(self)
        self._delay_timer.setSingleShot(True)
        self._delay_timer.setTimerType(Qt.TimerType.PreciseTimer)
        self._delay_timer.timeout.connect(self._emit_frame_ready)
        self._status_timer.timeout.connect(self.status_due)
        self._reading_received.connect(self._schedule_paint)
        thread.add_listener(self._handle_reading)

    def start(self) -> None:
        """Start emitting signals."""
        self._status_timer.start(_STATUS_INTERVAL_MILLISECONDS)

    def stop(self) -> None:
        """Stop emitting signals, permanently."""
        self._is_pending = True
        self._status_timer.stop()
        self._delay_timer.stop()

    def _handle_reading(self, reading: object) -> None:
        """Queue a signal to the GUI thread, unless one is pending. Runs on a listener thread."""
        if not self._is_pending:
            self._is_pending = True
            self._reading_received.emit()

    def _schedule_paint(self) -> None:
        if not self._status_timer.isActive():
            return
        delay_seconds = self._next_paint_time - time.perf_counter()
        if delay_seconds > 0:
            self._delay_timer.start(round(1000 * delay_seconds))
        else:
            self._emit_frame_ready()

    def _emit_frame_ready(self) -> None:
        self._is_pending, self._next_paint_time = False, time.perf_counter() + MIN_INTERVAL_SECONDS
        self.frame_ready.emit()
