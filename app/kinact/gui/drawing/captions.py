"""Text on the stage: the corner captions, the prompt and the banner."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from PyQt5.QtCore import QRectF, Qt
from PyQt5.QtGui import QColor, QPainter

from kinact.gui.drawing import theme
from kinact.gui.drawing.text import fit_line
from kinact.gui.viewmodel.texts import CaptionLine, Prompt

_EMPHASIS_RATIO = 1.25
_CENTRED = int(Qt.AlignmentFlag.AlignCenter) | int(Qt.TextFlag.TextDontClip)


def draw_captions(
    painter: QPainter, left: Sequence[CaptionLine], right: Sequence[CaptionLine], stage: QRectF
) -> None:
    """Draw the captions of the two bottom corners.

    Parameters
    ----------
    painter
        An active painter.
    left, right
        The lines of each corner, from top to bottom.
    stage
        The stage's rectangle.
    """
    _draw_corner(painter, left, stage, Qt.AlignmentFlag.AlignLeft, 0.48 if right else 1.0)
    _draw_corner(painter, right, stage, Qt.AlignmentFlag.AlignRight, 0.48)


def _draw_corner(
    painter: QPainter,
    lines: Sequence[CaptionLine],
    stage: QRectF,
    side: Qt.AlignmentFlag,
    max_fraction: float,
) -> None:
    """Shrink `lines` together to clear a body's feet, and elide them at `max_fraction` of the width."""
    pixels = max(stage.height() / 38, 14)
    box = stage.adjusted(pixels, 0, -pixels, -0.7 * pixels)
    free_width = box.width() / 2 - 0.2 * min(stage.height(), 1.4 * stage.width())
    ratios = [_EMPHASIS_RATIO if line.is_emphasised else 1.0 for line in lines]
    widths = (
        fit_line(line.text, pixels * ratio, math.inf, line.is_emphasised).width
        for line, ratio in zip(lines, ratios, strict=True)
    )
    pixels = max(pixels * min(free_width / max((1.0, *widths)), 1), 0.75 * pixels, 12)
    for line, ratio in zip(reversed(lines), reversed(ratios), strict=True):
        text, font, _ = fit_line(
            line.text, pixels * ratio, max_fraction * box.width(), line.is_emphasised, 0.9
        )
        painter.setFont(font)
        painter.setPen(theme.TONE_COLOURS[line.tone])
        painter.drawText(box, int(side) | int(Qt.AlignmentFlag.AlignBottom), text)
        box.setBottom(box.bottom() - 1.3 * pixels * ratio)


def draw_prompt(painter: QPainter, prompt: Prompt, box: QRectF, pixels: float) -> None:
    """Draw a prompt from the top of a box downwards.

    Parameters
    ----------
    painter
        An active painter.
    prompt
        The text.
    box
        The available space.
    pixels
        The title's preferred font size.
    """
    top = box.top()
    for text, size, colour, bold in (
        (prompt.title, pixels, theme.TEXT, True),
        (prompt.detail, 0.6 * pixels, theme.ACCENT, False),
    ):
        if text:
            line = fit_line(text, size, 0.92 * box.width(), bold)
            height = 1.3 * line.font.pixelSize()
            painter.setFont(line.font)
            painter.setPen(colour)
            painter.drawText(QRectF(box.left(), top, box.width(), height), _CENTRED, line.text)
            top += height
    painter.setFont(theme.get_font(max(0.42 * pixels, 14)))
    painter.setPen(theme.WARNING)
    error_box = box.adjusted(0.08 * box.width(), top - box.top() + 0.4 * pixels, -0.08 * box.width(), 0)
    flags = int(Qt.AlignmentFlag.AlignHCenter) | int(Qt.TextFlag.TextWordWrap)
    painter.drawText(error_box, flags, prompt.error_message)


@dataclass(frozen=True)
class Banner:
    """Very large text across the top of the stage, such as a countdown.

    Parameters
    ----------
    title, detail
        The first line, and a smaller second one.
    progress
        From 0 to 1, for a bar along the bottom edge; None for no bar.
    colour
        Of the title and the bar.
    """

    title: str
    detail: str
    progress: float | None
    colour: QColor

    @staticmethod
    def get_box(stage: QRectF) -> QRectF:
        """Return the part of the rectangle `stage` that a banner covers."""
        return QRectF(0, 0, stage.width(), 0.25 * stage.height())

    def draw(self, painter: QPainter, stage: QRectF) -> None:
        """Draw the banner on the rectangle `stage` with `painter`."""
        box = self.get_box(stage)
        painter.fillRect(box, theme.fade_colour(theme.BACKGROUND, 0.72))
        split = 0.68 if self.detail else 1.0
        for text, colour, bold, top, bottom, font_ratio in (
            (self.title, self.colour, True, 0.03, split, 0.56),
            (self.detail, theme.TEXT, False, split - 0.04, 0.94, 0.19),
        ):
            line = fit_line(text, font_ratio * box.height(), 0.94 * box.width(), bold)
            painter.setFont(line.font)
            painter.setPen(colour)
            row = QRectF(0, top * box.height(), box.width(), (bottom - top) * box.height())
            painter.drawText(row, _CENTRED, line.text)
        if self.progress is not None:
            bar = QRectF(0, 0.95 * box.height(), box.width(), 0.05 * box.height())
            painter.fillRect(bar, theme.fade_colour(self.colour, 0.2))
            bar.setWidth(box.width() * min(max(self.progress, 0.0), 1.0))
            painter.fillRect(bar, self.colour)
