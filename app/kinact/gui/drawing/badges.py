"""The rounded labels above and below the bodies on the stage."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Self

from PyQt5.QtCore import QPointF, QRectF, Qt
from PyQt5.QtGui import QColor, QFont, QPainter

from kinact.gui.drawing import theme
from kinact.gui.drawing.text import fit_line

BADGE_HEIGHT_EMS = 1.45
_PADDING_EMS = 1.1
_SIDEWAYS_COST, _DOWNWARD_COST = 1.5, 3.0  # per pixel, relative to moving up; down covers the body


@dataclass
class Badge:
    """One line of text on a rounded rectangle.

    Parameters
    ----------
    text, font
        What is written.
    box
        The rectangle, in pixels.
    fill_colour, text_colour
        The colours.
    pointer_target
        The end of a line from the badge to its body, or None.
    """

    text: str
    font: QFont
    box: QRectF
    fill_colour: QColor
    text_colour: QColor
    pointer_target: QPointF | None = None

    @classmethod
    def create(
        cls, text: str, pixels: float, max_width: float, fill_colour: QColor, text_colour: QColor
    ) -> Self:
        """Return a badge at the origin, with a font size of at most `pixels` and at most `max_width` wide."""
        line = fit_line(text, pixels, max_width - _PADDING_EMS * pixels, bold=True, min_ratio=0.45)
        box = QRectF(0, 0, line.width + _PADDING_EMS * pixels, BADGE_HEIGHT_EMS * pixels)
        return cls(line.text, line.font, box, fill_colour, text_colour)

    def move_near(self, anchor: QPointF, obstacles: Sequence[QRectF], bounds: QRectF) -> bool:
        """Move the badge to the free position nearest to a point, and return whether one exists.

        Parameters
        ----------
        anchor
            The preferred position of the middle of its bottom edge.
        obstacles
            The rectangles that it must not overlap.
        bounds
            The rectangle that it must stay in.
        """
        box, gap = self.box, 0.12 * self.box.height()
        preferred_left = max(min(anchor.x() - box.width() / 2, bounds.right() - box.width()), bounds.left())
        preferred_top = max(min(anchor.y(), bounds.bottom()) - box.height(), bounds.top())
        box.moveTo(preferred_left, preferred_top)
        collisions = [obstacle for obstacle in obstacles if box.intersects(obstacle)]
        if not collisions:
            return True
        lefts = {preferred_left}
        for obstacle in collisions:
            lefts |= {obstacle.left() - gap - box.width(), obstacle.right() + gap}
        tops = {preferred_top}
        for obstacle in obstacles:
            tops |= {obstacle.top() - gap - box.height(), obstacle.bottom() + gap}

        def compute_cost(position: tuple[float, float]) -> float:
            rise = preferred_top - position[1]
            return _SIDEWAYS_COST * abs(position[0] - preferred_left) + max(rise, -_DOWNWARD_COST * rise)

        positions = product(
            [left for left in lefts if bounds.left() <= left <= bounds.right() - box.width() + 1],
            [top for top in tops if bounds.top() <= top <= bounds.bottom() - box.height() + 1],
        )
        for left, top in sorted(positions, key=compute_cost):
            box.moveTo(left, top)
            if not any(map(box.intersects, obstacles)):
                return True
        box.moveTo(preferred_left, preferred_top)
        return False

    def draw_pointer(self, painter: QPainter) -> None:
        """Draw the line to `pointer_target` with `painter`, if that lies below the badge."""
        if (target := self.pointer_target) is not None and target.y() > self.box.bottom():
            radius = self.box.height() / 2
            x = min(max(target.x(), self.box.left() + radius), self.box.right() - radius)
            painter.setPen(theme.create_round_pen(self.fill_colour, radius / 8))
            painter.drawLine(QPointF(x, self.box.bottom()), target)

    def draw(self, painter: QPainter) -> None:
        """Draw the badge with `painter`."""
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(self.fill_colour)
        painter.drawRoundedRect(self.box, self.box.height() / 2, self.box.height() / 2)
        painter.setPen(self.text_colour)
        painter.setFont(self.font)
        painter.drawText(self.box, Qt.AlignmentFlag.AlignCenter, self.text)
