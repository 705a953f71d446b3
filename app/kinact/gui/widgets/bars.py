"""A live confidence bar for each gesture."""

import math
from collections.abc import Iterable, Sequence

from PyQt5.QtCore import QEvent, QRectF, Qt, pyqtSignal
from PyQt5.QtGui import QFontMetricsF, QHelpEvent, QMouseEvent, QPainter, QPaintEvent
from PyQt5.QtWidgets import QToolTip, QWidget

from kinact.gui.drawing import theme
from kinact.gui.drawing.text import LINE_SPACING, fit_labels
from kinact.gui.viewmodel.confidences import ConfidenceRows
from kinact.utils.arrays import FloatArray

# In pixels at scale 1.
_MIN_ROW_HEIGHT, _PREFERRED_ROW_HEIGHT, _MAX_ROW_HEIGHT = 20, 56, 90
_MIN_FONT_SIZE, _MAX_FONT_SIZE = 12, 20
_PERCENT_FONT_SIZE = 13
_PADDING = 9
_TEXT_FRACTION = 0.82  # of a row's height
_MIN_PRINTED_CONFIDENCE = 0.05
_LEFT_MIDDLE = int(Qt.AlignmentFlag.AlignVCenter) | int(Qt.TextFlag.TextDontClip)


class ConfidenceBars(QWidget):
    """All rows share one font, in which long labels wrap."""

    label_clicked = pyqtSignal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(150, 3 * _MIN_ROW_HEIGHT)
        self.setAccessibleName("Confidence in each gesture")
        self.set_labels(())

    def set_labels(self, labels: Sequence[str]) -> None:
        """Display a row for each of `labels`, as far as they fit."""
        self.rows = ConfidenceRows(labels)
        self._update_layout()

    def show_confidences(
        self, confidences: FloatArray | None, fired_labels: Iterable[str], now: float
    ) -> None:
        """Pass `confidences`, `fired_labels` and `now` to `ConfidenceRows.update`, and repaint."""
        for row in self.rows.update(confidences, fired_labels, now):
            self.update(0, row * self._row_height, self.width(), self._row_height)

    def find_label_at(self, y: int) -> str | None:
        """Return the label of the row at pixel `y`, if there is one."""
        row = y // self._row_height
        return self.rows.get_row(row)[0] if 0 <= row < len(self.rows.label_indices) else None

    def event(self, event: QEvent | None) -> bool:
        """Show a row's whole label as its tooltip, and follow changes of size and scale."""
        if isinstance(event, QHelpEvent) and (label := self.find_label_at(event.y())):
            QToolTip.showText(event.globalPos(), theme.escape_tooltip(label), self)
            return True
        if event is not None and event.type() in (QEvent.Type.Resize, QEvent.Type.FontChange):
            self._update_layout()
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        """Emit `label_clicked`."""
        if event is not None and (label := self.find_label_at(event.y())):
            self.label_clicked.emit(label)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        """Paint the rows that changed."""
        row_count = len(self.rows.label_indices)
        with QPainter(self) as painter:
            painter.fillRect(self.rect() if event is None else event.rect(), theme.PANEL)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for row in range(row_count):
                box = QRectF(0, row * self._row_height, self.width(), self._row_height)
                if event is None or event.region().intersects(box.toRect()):
                    self._paint_row(painter, box, *self.rows.get_row(row))
            if hidden_count := len(self.rows.labels) - row_count:
                painter.setFont(self._percent_font)
                painter.setPen(theme.MUTED)
                footer = QRectF(0, row_count * self._row_height, self.width(), self._row_height)
                painter.drawText(footer, Qt.AlignmentFlag.AlignCenter, f"and {hidden_count} more")

    def _update_layout(self) -> None:
        scale, labels = theme.get_scale(self), self.rows.labels
        self._padding, self._percent_font = scale * _PADDING, theme.get_font(scale * _PERCENT_FONT_SIZE)
        percent_width = QFontMetricsF(self._percent_font).horizontalAdvance("100%")
        text_width, min_pixels = self.width() - 2 * self._padding - percent_width, scale * _MIN_FONT_SIZE
        # Rows are two lines high if a label needs that even in the smallest font.
        smallest = fit_labels(labels, text_width, 2.1 * LINE_SPACING * min_pixels, (min_pixels, min_pixels))
        min_height = math.ceil(max(scale * _MIN_ROW_HEIGHT, smallest.height / _TEXT_FRACTION))
        max_row_count = max(self.height() // min_height, 2)
        self.rows.set_row_count(len(labels) if len(labels) <= max_row_count else max_row_count - 1)
        max_height = min(max(self.height() // max(len(labels), 1), min_height), scale * _MAX_ROW_HEIGHT)
        max_pixels = min(0.5 * max_height, scale * _MAX_FONT_SIZE)
        self.fitted_labels = fit_labels(
            labels, text_width, _TEXT_FRACTION * max_height, (min_pixels, max_pixels)
        )
        preferred_height = max(scale * _PREFERRED_ROW_HEIGHT, self.fitted_labels.height / 0.7)
        self._row_height = int(min(preferred_height, max_height))
        self.update()

    def _paint_row(self, painter: QPainter, row: QRectF, label: str, confidence: float, glow: float) -> None:
        gap, radius = max(round(0.06 * row.height()), 1), 0.55 * self._padding
        box = row.adjusted(0, gap, 0, -gap)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.mix_colours(theme.RAISED, theme.GOOD, 0.3 * glow))
        painter.drawRoundedRect(box, radius, radius)
        if confidence:
            painter.save()
            painter.setClipRect(QRectF(0, row.top(), round(row.width() * confidence), row.height()))
            colour = theme.mix_colours(theme.ACCENT, theme.GOOD, min(3 * glow, 1))
            painter.setBrush(theme.mix_colours(theme.RAISED, colour, 0.5))
            painter.drawRoundedRect(box, radius, radius)
            painter.restore()
        box.adjust(self._padding, 0, -self._padding, 0)
        painter.setFont(self.fitted_labels.font)
        painter.setPen(theme.mix_colours(theme.MUTED, theme.TEXT, min(0.45 + 2 * max(confidence, glow), 1)))
        painter.drawText(box, _LEFT_MIDDLE, self.fitted_labels.texts[label])
        if confidence >= _MIN_PRINTED_CONFIDENCE:
            painter.setFont(self._percent_font)
            painter.drawText(box, _LEFT_MIDDLE | int(Qt.AlignmentFlag.AlignRight), f"{confidence:.0%}")
