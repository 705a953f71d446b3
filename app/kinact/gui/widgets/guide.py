"""The Guide: a small looping figure for each gesture of the model."""

import math
from collections.abc import Iterable, Mapping, Sequence

from PyQt5.QtCore import QEvent, QRectF, Qt
from PyQt5.QtGui import QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PyQt5.QtWidgets import QScrollArea, QToolTip

from kinact.gui.drawing import theme
from kinact.gui.drawing.animation import Animation
from kinact.gui.drawing.frame_cache import FrameCache
from kinact.gui.drawing.text import LINE_SPACING, FittedLabels, fit_labels
from kinact.gui.viewmodel.instructions import INSTRUCTIONS
from kinact.gui.widgets.looping import AnimatedWidget
from kinact.skeleton import Recording
from kinact.sources.performer import create_demonstration

# In pixels at scale 1.
_MIN_CARD_WIDTH, _MIN_CARD_HEIGHT = 80, 104
_MIN_FONT_SIZE, _MAX_FONT_SIZE = 11, 24
_CARD_ASPECT_RATIO = 0.75  # width over height
_GLOW_SECONDS = 1.5
_MAX_CACHE_BYTES = 50_000_000  # for all cards together
_CENTRED = int(Qt.AlignmentFlag.AlignCenter) | int(Qt.TextFlag.TextDontClip)
_WRAPPED = int(Qt.AlignmentFlag.AlignCenter) | int(Qt.TextFlag.TextWordWrap)


class CardGrid(AnimatedWidget):
    """One card per gesture, as large as fits, or one enlarged card with its instruction."""

    def __init__(self) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.labels: tuple[str, ...] = ()
        self.examples: dict[str, Recording] = {}
        self.enlarged_label: str | None = None
        self.boxes: dict[str, QRectF] = {}
        self.fitted_labels = fit_labels((), 0, 0, (1, 1))
        self.animations: dict[str, Animation] = {}
        self.glow_end_times: dict[str, float] = {}
        self.is_frozen = False  # every figure stands in its key pose
        self._caches: dict[str, FrameCache] = {}

    def arrange_cards(self, width: int, height: int, can_scroll: bool) -> None:
        """Lay the cards out.

        Parameters
        ----------
        width, height
            The visible area, in pixels.
        can_scroll
            Whether the grid may grow beyond `height` to keep the cards at their minimum size.
        """
        scale = theme.get_scale(self)
        labels = (self.enlarged_label,) if self.enlarged_label in self.labels else self.labels
        count = max(len(labels), 1)
        max_column_count = max(int(width / (scale * _MIN_CARD_WIDTH)), 1) if can_scroll else count
        column_count = max(
            range(1, max_column_count + 1),
            key=lambda each: min(width / each, _CARD_ASPECT_RATIO * height / math.ceil(count / each)),
        )
        self.fitted_labels = _fit_card_labels(labels, width // column_count, scale)
        while self.fitted_labels.is_elided and can_scroll and column_count > 2:
            column_count -= 1
            self.fitted_labels = _fit_card_labels(labels, width // column_count, scale)
        card_width = width // column_count
        row_count = math.ceil(count / column_count)
        card_height = min(height // row_count, round(1.5 * card_width))
        if can_scroll:
            card_height = max(card_height, round(scale * _MIN_CARD_HEIGHT))
        top, gap = 0 if can_scroll else (height - row_count * card_height) // 2, round(3 * scale)
        self.boxes, self._caches = {}, {}
        for index, label in enumerate(labels):
            row, column = divmod(index, column_count)
            # Without scrolling the grid is a poster, whose last row is centred.
            indent = 0 if can_scroll else max((row + 1) * column_count - count, 0) * card_width // 2
            box = QRectF(indent + column * card_width, top + row * card_height, card_width, card_height)
            self.boxes[label] = box.adjusted(gap, gap, -gap, -gap)
        self.resize(width, max(row_count * card_height, height))
        self.update()

    def get_instruction(self, label: str) -> str:
        """Return how `label` is performed. A taught gesture has no instruction, even with a shipped name."""
        return "" if label in self.examples else INSTRUCTIONS.get(label, "")

    def find_label_at(self, x: int, y: int) -> str | None:
        """Return the label of the card at pixel (`x`, `y`), if there is one."""
        return next((label for label, box in self.boxes.items() if box.contains(x, y)), None)

    def event(self, event: QEvent | None) -> bool:
        """Show a card's instruction or label as its tooltip."""
        if isinstance(event, QHelpEvent) and (label := self.find_label_at(event.x(), event.y())):
            text = self.get_instruction(label) or label
            QToolTip.showText(event.globalPos(), theme.escape_tooltip(text), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        """Paint the visible cards. Each paint prepares one new figure, so that the first frame is early."""
        dirty_box = QRectF(self.rect() if event is None else event.rect())
        visible_labels = [label for label, box in self.boxes.items() if box.intersects(dirty_box)]
        pending_labels = [
            each for each in visible_labels if each not in self.animations and self._has_figure(each)
        ]
        for label in pending_labels[:1]:
            recording = self.examples[label] if label in self.examples else create_demonstration(label)
            self.animations[label] = Animation(recording)
        if len(pending_labels) > 1 and self.is_frozen:  # else the timer repaints
            self.update()
        with QPainter(self) as painter:
            painter.fillRect(dirty_box, theme.PANEL)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for label in visible_labels:
                self._paint_card(painter, label, self.boxes[label])

    def _has_figure(self, label: str) -> bool:
        return label in self.examples or label in INSTRUCTIONS

    def _paint_card(self, painter: QPainter, label: str, box: QRectF) -> None:
        scale = theme.get_scale(self)
        glow = min(max(2 * (self.glow_end_times.get(label, 0.0) - self.seconds) / _GLOW_SECONDS, 0.0), 1.0)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.mix_colours(theme.BACKGROUND, theme.GOOD, 0.28 * glow))
        painter.drawRoundedRect(box, 8 * scale, 8 * scale)
        if label == self.enlarged_label:
            box = self._paint_instruction(painter, label, box, scale)
        name_height = self.fitted_labels.height + 0.5 * self.fitted_labels.font.pixelSize()
        figure_box = box.adjusted(4 * scale, 4 * scale, -4 * scale, -name_height)
        if label in self.animations:
            self._get_cache(label, figure_box).draw(painter, 0.0 if self.is_frozen else self.seconds)
        elif not self._has_figure(label):
            painter.setFont(theme.get_font(12 * scale))
            painter.setPen(theme.MUTED)
            painter.drawText(figure_box, _WRAPPED, "No example")
        painter.setFont(self.fitted_labels.font)
        painter.setPen(theme.TEXT)
        name_box = QRectF(box.left(), figure_box.bottom(), box.width(), name_height - 2 * scale)
        painter.drawText(name_box, _CENTRED, self.fitted_labels.texts[label])

    def _paint_instruction(self, painter: QPainter, label: str, box: QRectF, scale: float) -> QRectF:
        """Paint the back link at the top and the instruction at the bottom, and return the space between."""
        margin, header_height = 12 * scale, 28 * scale
        painter.setPen(theme.MUTED)
        painter.setFont(theme.get_font(13 * scale))
        back_link = "\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK} All gestures"
        painter.drawText(box.adjusted(margin, margin, 0, 0), 0, back_link)
        painter.setFont(theme.get_font(17 * scale))
        text_box, text = box.adjusted(margin, 0, -margin, -margin), self.get_instruction(label)
        text_box.setTop(text_box.bottom() - painter.boundingRect(text_box, _WRAPPED, text).height())
        painter.drawText(text_box, _WRAPPED, text)
        return box.adjusted(0, header_height, 0, text_box.top() - box.bottom())

    def _get_cache(self, label: str, box: QRectF) -> FrameCache:
        ratio = self.devicePixelRatioF()  # changes when the window moves to another screen
        if label not in self._caches or self._caches[label].pixel_ratio != ratio:
            max_bytes = _MAX_CACHE_BYTES // len(self.boxes)
            self._caches[label] = FrameCache(self.animations[label], box, ratio, max_bytes)
        return self._caches[label]


class Guide(QScrollArea):
    """Demonstrates shipped gestures with the simulated performer, and taught ones with their examples.

    Parameters
    ----------
    can_scroll
        With False, the cards shrink until all are visible.
    """

    def __init__(self, can_scroll: bool = True) -> None:
        super().__init__()
        self.cards = CardGrid()
        self._can_scroll = can_scroll
        self._is_paused = False
        self.setWidget(self.cards)
        self.setViewportMargins(*((10, 6, 4, 0) if can_scroll else (12, 12, 12, 12)))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAccessibleName("Gesture guide")

    def set_labels(self, labels: Sequence[str]) -> None:
        """Display a card for each of `labels`."""
        self.cards.labels = tuple(labels)
        self._arrange_cards()

    def set_examples(self, examples: Mapping[str, Recording]) -> None:
        """Replace the `examples`: one repetition of each taught gesture, by label."""
        cards = self.cards
        cards.animations = {
            label: animation
            for label, animation in cards.animations.items()
            if examples.get(label) is cards.examples.get(label)
        }
        cards.examples = dict(examples)
        self._arrange_cards()

    def enlarge_card(self, label: str | None) -> None:
        """Display only the card of `label`; None displays all."""
        self.cards.enlarged_label = label
        self._arrange_cards()
        self.set_paused(self._is_paused)

    def set_paused(self, is_paused: bool) -> None:
        """Freeze the figures while `is_paused`, except an enlarged one."""
        self._is_paused, cards = is_paused, self.cards
        is_frozen = is_paused and cards.enlarged_label not in cards.boxes
        if is_frozen != cards.is_frozen:
            cards.is_frozen = is_frozen
            cards.set_running(not is_frozen)
            cards.update()

    def highlight_cards(self, labels: Iterable[str]) -> None:
        """Make the cards of `labels` glow briefly."""
        for label in labels:
            self.cards.glow_end_times[label] = self.cards.seconds + _GLOW_SECONDS

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        """Enlarge the clicked card, or return to all cards."""
        if event is not None:
            point, is_enlarged = (
                self.cards.mapFromGlobal(event.globalPos()),
                self.cards.enlarged_label in self.cards.boxes,
            )
            self.enlarge_card(None if is_enlarged else self.cards.find_label_at(point.x(), point.y()))

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        """Lay the cards out again."""
        super().resizeEvent(event)
        self._arrange_cards()

    def _arrange_cards(self) -> None:
        if viewport := self.viewport():
            self.cards.arrange_cards(viewport.width(), viewport.height(), self._can_scroll)


def _fit_card_labels(labels: Sequence[str], card_width: int, scale: float) -> FittedLabels:
    """Fit `labels` on one line if that shrinks them only slightly, and otherwise on several."""
    max_pixels = min(max(card_width / 8, scale * 13), scale * _MAX_FONT_SIZE)
    width = card_width - 8 * scale
    single_line = fit_labels(labels, width, 0, (0.85 * max_pixels, max_pixels))
    if not single_line.is_elided:
        return single_line
    height = max(2.05 * LINE_SPACING * scale * 13, 0.36 * card_width)
    return fit_labels(labels, width, height, (scale * _MIN_FONT_SIZE, max_pixels))
