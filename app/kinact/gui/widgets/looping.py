"""Widgets that animate on their own timer."""

import time

from PyQt5.QtCore import QRectF, QSize, Qt, QTimer
from PyQt5.QtGui import QHideEvent, QPainter, QPaintEvent, QShowEvent
from PyQt5.QtWidgets import QWidget

from kinact.gui.drawing.animation import FRAME_MILLISECONDS, Animation
from kinact.skeleton import Recording


class AnimatedWidget(QWidget):
    """Advances `seconds` and repaints 15 times per second, but only while it is visible and running."""

    def __init__(self) -> None:
        super().__init__()
        self.seconds = 0.0
        self._is_running = True
        self._last_tick_time = time.monotonic()
        self._timer = QTimer(self)
        self._timer.setTimerType(Qt.TimerType.PreciseTimer)
        self._timer.setInterval(FRAME_MILLISECONDS)
        self._timer.timeout.connect(self._advance_time)

    def set_running(self, is_running: bool) -> None:
        """Animate while `is_running`."""
        self._is_running = is_running
        if not (is_running and self.isVisible()):
            self._timer.stop()
        elif not self._timer.isActive():
            self._last_tick_time = time.monotonic()
            self._timer.start()

    def showEvent(self, event: QShowEvent | None) -> None:
        """Resume the timer."""
        self.set_running(self._is_running)

    def hideEvent(self, event: QHideEvent | None) -> None:
        """Suspend the timer."""
        self._timer.stop()

    def _advance_time(self) -> None:
        now = time.monotonic()
        self.seconds += now - self._last_tick_time
        self._last_tick_time = now
        self.update()


class LoopingFigure(AnimatedWidget):
    """Plays a recording in a loop at its true speed, scaled to fill the widget.

    Parameters
    ----------
    recording
        The movement, or None for an empty widget.
    """

    def __init__(self, recording: Recording | None = None) -> None:
        super().__init__()
        self.set_recording(recording)

    def set_recording(self, recording: Recording | None) -> None:
        """Play `recording` from its start; None empties the widget."""
        self._animation = None if recording is None else Animation(recording)
        self.seconds = 0.0
        self.freeze_at(None)

    def freeze_at(self, seconds: float | None) -> None:
        """Stop on the pose at `seconds`; None resumes from there."""
        if seconds is not None:
            self.seconds = seconds
        self.set_running(seconds is None and self._animation is not None)
        self.update()

    def sizeHint(self) -> QSize:
        """Return a portrait size."""
        return QSize(140, 160)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        """Paint the current pose."""
        if self._animation is not None:
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                self._animation.draw_pose(painter, QRectF(self.rect()), self.seconds)
