"""The message bands above the stage, and the status bar."""

import time
from collections import deque
from statistics import median

from PyQt5.QtCore import QRectF, Qt, QTimer
from PyQt5.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PyQt5.QtWidgets import QLabel, QSizePolicy, QStatusBar

from kinact.gui.drawing import theme
from kinact.gui.viewmodel.texts import format_status
from kinact.sources.snapshot import Snapshot

_MAX_CHARACTERS = 500
_LATENCY_WINDOW_PAINTS = 60


class Notice(QLabel):
    """A coloured band of plain text, which is visible only while it has a message.

    Parameters
    ----------
    colour
        The background.
    timeout_seconds
        If given, a message disappears after this long, or when it is clicked.
    """

    def __init__(self, colour: QColor, timeout_seconds: float | None = None) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", "notice")
        self.setWordWrap(True)
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setMinimumWidth(1)  # else a long path widens the window
        self.progress: float | None = None
        self._colour, self._timeout_seconds = colour, timeout_seconds
        self._timer = QTimer(self)
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(lambda: self.show_message(None))
        self.hide()

    def show_message(self, text: str | None, progress: float | None = None) -> None:
        """Display `text`, or hide the band if it is empty. A `progress` from 0 to 1 partly fills it."""
        text = text or ""
        if progress != self.progress:
            self.progress = progress
            self.update()
        self.setText(text if len(text) <= _MAX_CHARACTERS else text[:_MAX_CHARACTERS] + "…")
        self.setVisible(bool(text))
        if text and self._timeout_seconds is not None:
            self._timer.start(round(1000 * self._timeout_seconds))

    def paintEvent(self, event: QPaintEvent | None) -> None:
        """Paint the band and its progress under the text."""
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.mix_colours(self._colour, theme.TEXT, 0.65))
            fraction = 1.0 if self.progress is None else self.progress
            painter.fillRect(QRectF(0, 0, fraction * self.width(), self.height()), self._colour)
        super().paintEvent(event)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        """Dismiss a message that has a timeout."""
        if self._timeout_seconds is not None:
            self.show_message(None)


class StatusBar(QStatusBar):
    """The source, the frame rate, and the latency from a frame's arrival to the end of its paint."""

    def __init__(self) -> None:
        super().__init__()
        self.setSizeGripEnabled(False)
        self.setContentsMargins(14, 0, 14, 2)
        self.latencies: deque[float] = deque(maxlen=_LATENCY_WINDOW_PAINTS)  # in seconds
        self.source_label = theme.create_plain_label(role="muted")
        self.source_label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.statistics_label = theme.create_plain_label(role="muted")
        self.addWidget(self.source_label, 1)
        self.addPermanentWidget(self.statistics_label)

    def record_paint(self, arrival: float) -> None:
        """Record the latency of a frame that was just painted, and arrived at the clock time `arrival`."""
        self.latencies.append(time.perf_counter() - arrival)

    def show_snapshot(self, snapshot: Snapshot, is_paused: bool) -> None:
        """Describe `snapshot`, whose replay is paused if `is_paused`."""
        self.source_label.setText(" ".join(f"Source: {snapshot.source.name}".split()))
        notes = "\n".join(snapshot.playback.recording.notes) if snapshot.playback else ""
        self.source_label.setToolTip(notes and theme.escape_tooltip(notes))
        latency_seconds = median(self.latencies) if self.latencies else None
        self.statistics_label.setText(format_status(snapshot, is_paused, latency_seconds))
