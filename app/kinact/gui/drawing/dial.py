"""The repetition counter's dial: a progress ring around the count, above the label and the hold timer."""

from PyQt5.QtCore import QRectF, Qt
from PyQt5.QtGui import QPainter, QPen

from kinact.gui.drawing import theme
from kinact.gui.drawing.text import fit_labels, fit_line
from kinact.gui.viewmodel.counter import CounterState, format_hold

# In ring diameters.
_RING_WIDTH = 0.085
_COUNT_FONT_SIZE = 0.58
_HOLD_FONT_SIZE = 0.3
_LABEL_FONT_RANGE = (0.085, 0.15)
_LABEL_HEIGHT = 0.42
_MARGIN = 0.09
_FULL_CIRCLE = 360 * 16  # Qt's unit of angle is 1/16 degree
_CENTRED = int(Qt.AlignmentFlag.AlignCenter) | int(Qt.TextFlag.TextDontClip)


class Dial:
    """The layout of the counter at the right edge of a stage.

    Parameters
    ----------
    stage
        The stage's rectangle.
    label
        The gesture that is being counted, or empty.
    """

    def __init__(self, stage: QRectF, label: str) -> None:
        self.label = label
        diameter = round(min(0.35 * stage.height(), 0.29 * stage.width()))
        self.column_width = (1 + 2 * _MARGIN) * diameter
        left = round(stage.right() - (1 + _MARGIN) * diameter)
        self.ring_box = QRectF(left, round(0.24 * stage.height()), diameter, diameter)
        self.count_pixels, self.hold_pixels = _COUNT_FONT_SIZE * diameter, _HOLD_FONT_SIZE * diameter
        text = label or "Repetitions"
        min_pixels, max_pixels = (size * diameter for size in _LABEL_FONT_RANGE)
        label_range = (min_pixels, max_pixels if label else 1.2 * min_pixels)
        fitted = fit_labels([text], 1.08 * diameter, _LABEL_HEIGHT * diameter, label_range)
        self._label_font, self.label_text = fitted.font, fitted.texts[text]
        self._label_box = QRectF(left, self.ring_box.bottom() + 0.05 * diameter, diameter, fitted.height)
        self._hold_box = QRectF(left, self._label_box.bottom(), diameter, 1.25 * self.hold_pixels)
        margin = 0.06 * diameter
        self.box = self.ring_box.united(self._hold_box).adjusted(-margin, -margin, margin, 0)

    def draw_backing(self, painter: QPainter, has_hold: bool) -> None:
        """Darken the picture behind the dial with `painter`, including the hold timer if `has_hold`."""
        radius, box = 0.12 * self.ring_box.width(), QRectF(self.box)
        if not has_hold:
            box.setBottom(self._label_box.bottom() + radius / 2)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.fade_colour(theme.BACKGROUND, 0.65))
        painter.drawRoundedRect(box, radius, radius)

    def draw_static_parts(self, painter: QPainter) -> None:
        """Draw the empty ring and the label with `painter`."""
        painter.setPen(QPen(theme.mix_colours(theme.RAISED, theme.LINE, 0.6), self._get_ring_width()))
        painter.setBrush(theme.fade_colour(theme.BACKGROUND, 0.6))
        painter.drawEllipse(self._get_arc_box())
        painter.setFont(self._label_font)
        painter.setPen(theme.TEXT if self.label else theme.MUTED)
        painter.drawText(self._label_box, _CENTRED, self.label_text)

    def draw_values(self, painter: QPainter, state: CounterState) -> None:
        """Draw the progress, the count and the hold timer of `state` with `painter`."""
        if state.progress:
            colour = theme.GOOD if state.is_counted else theme.ACCENT
            if state.is_other_gesture:
                colour = theme.mix_colours(theme.LINE, theme.ACCENT, 0.45)
            painter.setPen(theme.create_round_pen(colour, self._get_ring_width()))
            painter.drawArc(self._get_arc_box(), _FULL_CIRCLE // 4, -round(_FULL_CIRCLE * state.progress))
        count = fit_line(str(state.count), self.count_pixels, 0.66 * self.ring_box.width(), True, 0.2)
        painter.setFont(count.font)
        painter.setPen(theme.TEXT if state.count else theme.MUTED)
        painter.drawText(self.ring_box, _CENTRED, count.text)
        if state.hold_seconds:
            # Sized for the widest text, so that the font does not change while the timer runs.
            painter.setFont(fit_line("00.0 s", self.hold_pixels, 1.08 * self._hold_box.width(), True).font)
            painter.setPen(theme.GOOD if state.is_holding else theme.MUTED)
            painter.drawText(self._hold_box, _CENTRED, format_hold(state.hold_seconds))

    def _get_ring_width(self) -> float:
        return _RING_WIDTH * self.ring_box.width()

    def _get_arc_box(self) -> QRectF:
        inset = self._get_ring_width() / 2
        return self.ring_box.adjusted(inset, inset, -inset, -inset)
