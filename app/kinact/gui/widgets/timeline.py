"""A scrolling strip of the recognised gestures, above the true labels where they are known."""

import math
from collections import deque
from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple

from PyQt5.QtCore import QEvent, QRectF, Qt, pyqtSignal
from PyQt5.QtGui import QColor, QFontMetricsF, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PyQt5.QtWidgets import QApplication, QWidget

from kinact.gui.drawing import theme
from kinact.gui.viewmodel.changes import SnapshotChanges
from kinact.gui.viewmodel.marks import MAX_MARKS, GestureMarks, Mark, TrueLabels, format_clock
from kinact.sources.seekable import Playback
from kinact.sources.snapshot import Snapshot

_MIN_VISIBLE_SECONDS, _DEFAULT_VISIBLE_SECONDS, _MAX_VISIBLE_SECONDS = 4.0, 20.0, 120.0
# In pixels at scale 1.
_STRIP_HEIGHT, _AXIS_HEIGHT, _TITLE_WIDTH = 56, 20, 104
_MAX_CAPTION_WIDTH = 400
_CROWD_ROWS = (1, 0, 2)  # by display number, if there are no true labels; the first body is in the middle
_LEFT_MIDDLE = int(Qt.AlignmentFlag.AlignVCenter) | int(Qt.TextFlag.TextDontClip)


class _Caption(NamedTuple):
    """A text, its width, and the x range of the marks that it names, in pixels."""

    text: str
    width: float
    left: int
    right: int


class Timeline(QWidget):
    """In a replay a click seeks, and if `is_selectable` a drag selects a range. The wheel zooms."""

    range_selected = pyqtSignal(float, float)  # start and end, in seconds of the replayed recording
    seek_requested = pyqtSignal(float)

    def __init__(self) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAccessibleName("Timeline of gestures")
        self.is_selectable = False
        self.selection: tuple[float, float] | None = None
        self.true_labels = TrueLabels()
        self.gestures = GestureMarks()
        self._past_true_marks: deque[Mark] = deque(maxlen=MAX_MARKS)  # of a dataset's earlier recordings
        self._visible_seconds = _DEFAULT_VISIBLE_SECONDS
        self._now = self._origin = 0.0  # in `Snapshot.elapsed`; the origin is the recording's start
        self._playback: Playback | None = None
        self._press: tuple[int, float] | None = None  # the mouse's x, and `_now` at that moment
        self._is_dragging = False
        self._update_scale()

    def clear(self) -> None:
        """Remove every mark and the selection."""
        self.gestures.clear()
        self._past_true_marks.clear()
        self.true_labels, self._playback = TrueLabels(), None
        self.clear_selection()

    def clear_selection(self) -> None:
        """Remove the selected range."""
        self.selection = None
        self.update()

    def show_snapshot(
        self, snapshot: Snapshot, changes: SnapshotChanges, body_numbers: Mapping[int, int]
    ) -> None:
        """Scroll to a snapshot's frame, and add its gestures.

        Parameters
        ----------
        snapshot
            The snapshot to display.
        changes
            What is new in it.
        body_numbers
            The display number of each visible body.
        """
        if snapshot.frame is None:
            return
        playback = snapshot.playback
        if playback is not None and (
            self._playback is None or playback.recording is not self._playback.recording
        ):
            self._start_recording(playback)
        elif playback is not None and changes.is_discontinuity:
            self.gestures.clear()
            self._past_true_marks.clear()
        position = snapshot.frame.time if playback is None else playback.position
        self._playback, self._now, self._origin = playback, snapshot.elapsed, snapshot.elapsed - position
        self.gestures.update(snapshot, changes, body_numbers)
        self.update()

    def compute_x(self, seconds: float) -> float:
        """Return the pixel x of a time of `seconds` in the current recording."""
        return self._map_to_x(self._origin + seconds)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        """Paint the axis, the selection, the playhead and a lane or two of marks."""
        lanes, scale = self._list_lanes(), self._scale
        lane_height = self._strip_height // len(lanes)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.PANEL)
            painter.setFont(theme.get_font(13 * scale))
            painter.setPen(theme.MUTED)
            for lane, (title, _, _) in enumerate(lanes):
                painter.drawText(QRectF(16, lane * lane_height, self._left, lane_height), _LEFT_MIDDLE, title)
            strip = QRectF(self._left, 0, self.width() - self._left - 16, self._strip_height)
            painter.setClipRect(strip.adjusted(0, 0, 0, self.height()))
            painter.fillRect(strip, theme.BACKGROUND)
            self._paint_axis(painter, strip)
            if self.selection is not None:
                left, right = map(self.compute_x, self.selection)
                painter.fillRect(
                    QRectF(left, 0, right - left, strip.height()), theme.fade_colour(theme.ACCENT, 0.35)
                )
            playhead = QRectF(round(self._map_to_x(self._now)) - 1, 0, 2, strip.height() + 4)
            painter.fillRect(playhead, theme.fade_colour(theme.ACCENT, 0.6))
            for lane, (_, colour, marks) in enumerate(lanes):
                is_crowd = len(lanes) == 1 and any(mark.body_number > 1 for mark in marks)
                rows = _CROWD_ROWS if is_crowd else (0,)
                row_height = min(lane_height // len(rows), round(0.6 * self._strip_height))
                top = lane * lane_height + (lane_height - len(rows) * row_height) // 2
                for index, row in enumerate(rows):
                    row_marks = [mark for mark in marks if (mark.body_number - 1) % len(rows) == index]
                    self._paint_marks(painter, row_marks, top + row * row_height, row_height, colour)

    def changeEvent(self, event: QEvent | None) -> None:
        """Scale with the window."""
        if event is not None and event.type() == QEvent.Type.FontChange:
            self._update_scale()

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        """Start a click or a drag."""
        if event is not None and self._playback is not None and event.x() >= self._left:
            self._press, self._is_dragging = (event.x(), self._now), False

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        """Extend the selection during a drag."""
        if event is None or self._press is None or not self.is_selectable:
            return
        if self._is_dragging or abs(event.x() - self._press[0]) >= QApplication.startDragDistance():
            start, end = sorted(map(self._map_to_position, (self._press[0], event.x())))
            self.selection, self._is_dragging = (start, end) if end > start else None, True
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        """Emit `seek_requested` after a click, or `range_selected` after a drag."""
        if event is None or self._press is None:
            return
        position, self._press = self._map_to_position(event.x()), None
        if not self._is_dragging:
            self.seek_requested.emit(position)
        elif self.selection is not None:
            self.range_selected.emit(*self.selection)
        self.update()

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        """Zoom."""
        if event is not None:
            seconds = self._visible_seconds / 1.002 ** event.angleDelta().y()
            self._visible_seconds = min(max(seconds, _MIN_VISIBLE_SECONDS), _MAX_VISIBLE_SECONDS)
            self.update()

    def _update_scale(self) -> None:
        self._scale = scale = theme.get_scale(self)
        self._strip_height, self._left = round(scale * _STRIP_HEIGHT), round(scale * _TITLE_WIDTH)
        self.setFixedHeight(self._strip_height + round(scale * _AXIS_HEIGHT))

    def _start_recording(self, playback: Playback) -> None:
        for mark in (each.shift(self._origin) for each in self.true_labels.marks):
            if mark.start <= self._now:
                self._past_true_marks.append(Mark(mark.start, min(mark.end, self._now), mark.text))
        self.true_labels, self.selection, self._press = (
            TrueLabels(playback.spans, playback.duration),
            None,
            None,
        )

    def _list_lanes(self) -> list[tuple[str, QColor, list[Mark]]]:
        """Return each lane's title, colour and visible marks."""
        start = self._map_to_time(self._left) - self._visible_seconds / 4
        end = self._map_to_time(self.width())
        recognised = sorted(
            (mark for mark in self.gestures.marks if mark.end >= start), key=attrgetter("start")
        )
        lanes = [("Recognised", theme.GOOD, recognised)]
        if self.true_labels.marks or self._past_true_marks:
            past = [mark for mark in self._past_true_marks if mark.end >= start]
            current = self.true_labels.find_overlapping(start - self._origin, end - self._origin)
            lanes.append(("True", theme.WARNING, [*past, *(mark.shift(self._origin) for mark in current)]))
        return lanes

    def _get_mapping(self) -> tuple[float, float, float]:
        """Return a time, its x, and the pixels per second. Scrolling stops while a mouse button is down."""
        width = max(self.width() - self._left, 1)
        anchor_time = self._now if self._press is None else self._press[1]
        anchor_x = self._left + width * (0.85 if self._playback is None else 0.7)
        return anchor_time, anchor_x, width / self._visible_seconds

    def _map_to_x(self, time: float) -> float:
        anchor_time, anchor_x, pixels_per_second = self._get_mapping()
        return min(max(anchor_x + (time - anchor_time) * pixels_per_second, -self.width()), 2 * self.width())

    def _map_to_time(self, x: float) -> float:
        anchor_time, anchor_x, pixels_per_second = self._get_mapping()
        return anchor_time + (x - anchor_x) / pixels_per_second

    def _map_to_position(self, x: int) -> float:
        duration = 0.0 if self._playback is None else self._playback.duration
        return min(max(self._map_to_time(x) - self._origin, 0.0), duration)

    def _paint_axis(self, painter: QPainter, strip: QRectF) -> None:
        pixels_per_second, half_width = self._get_mapping()[2], 40 * self._scale
        step = next((step for step in (1, 2, 5, 10) if step * pixels_per_second >= 70 * self._scale), 30)
        start = max(self._map_to_time(strip.left()) - self._origin, 0.0)
        end = self._map_to_time(strip.right()) - self._origin
        if self._playback is not None:
            end = min(end, self._playback.duration)
        painter.setFont(theme.get_font(12 * self._scale))
        for seconds in range(math.ceil(start / step) * step, math.floor(end) + 1, step):
            x = round(self.compute_x(seconds))
            painter.fillRect(x, 0, 1, round(strip.height()), theme.RAISED)
            if strip.left() + half_width / 2 <= x <= strip.right() - half_width / 2:
                box = QRectF(x - half_width, strip.height(), 2 * half_width, self.height() - strip.height())
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, format_clock(seconds))

    def _paint_marks(
        self, painter: QPainter, marks: Sequence[Mark], top: int, height: int, colour: QColor
    ) -> None:
        """Paint each span as a bar, under a caption that a run of equal repetitions may share."""
        scale, gap = self._scale, max(height // 14, 1)
        bar_height = max(height // 5, 3)
        bar_top, font = top + height - gap - bar_height, theme.get_font(min(14 * scale, 0.68 * height))
        metrics = QFontMetricsF(font)
        painter.setFont(font)
        painter.setPen(colour)
        captions: list[_Caption] = []
        previous_left = -math.inf
        for mark in marks:
            left, right = round(self._map_to_x(mark.start)), round(self._map_to_x(mark.end))
            # The gap separates repetitions that follow each other without a pause.
            bar = QRectF(left - 1, bar_top, max(right - left - 2, 0), bar_height)
            painter.fillRect(bar, theme.fade_colour(colour, 0.6))
            if mark.event_time is not None and right > left:
                x = round(self._map_to_x(mark.event_time))
                painter.fillRect(x - 1, bar_top, round(3 * scale), bar_height, theme.TEXT)
            text = " ".join(mark.text.split())
            width = min(metrics.horizontalAdvance(text) + 12 * scale, _MAX_CAPTION_WIDTH * scale)
            is_shared = bool(captions) and captions[-1].text == text and left - previous_left < width
            if is_shared:
                captions[-1] = captions[-1]._replace(right=right)
            else:
                captions.append(_Caption(text, width, left, right))
            tick_top = bar_top if is_shared else top + gap
            painter.fillRect(left - 1, tick_top, round(2 * scale), bar_top + bar_height - tick_top, colour)
            previous_left = left
        for caption, next_left in zip(
            captions, [*(each.left for each in captions[1:]), math.inf], strict=False
        ):
            # The caption of a span that scrolls out at the left stays in view.
            text_left = max(caption.left, min(self._left, caption.right - caption.width)) + 6 * scale
            if (width := min(next_left - text_left - 4, caption.width)) > 24 * scale:
                text = metrics.elidedText(caption.text, Qt.TextElideMode.ElideRight, width)
                painter.drawText(QRectF(text_left, top, width, bar_top - top), _LEFT_MIDDLE, text)
