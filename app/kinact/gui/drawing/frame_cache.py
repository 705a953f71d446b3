"""Cached frames of an animation, because drawing a dozen figures would cost more than the stage."""

from PyQt5.QtCore import QPointF, QRectF, Qt
from PyQt5.QtGui import QPainter, QPixmap

from kinact.gui.drawing.animation import FRAME_MILLISECONDS, Animation

_BYTES_PER_PIXEL = 4


class FrameCache:
    """Draws an animation with its trails, starting at its key pose.

    Parameters
    ----------
    animation
        The figure.
    box
        Where it is drawn.
    pixel_ratio
        The screen's device pixel ratio.
    max_bytes
        The memory limit. Frames beyond it are drawn again each time.
    """

    def __init__(self, animation: Animation, box: QRectF, pixel_ratio: float, max_bytes: int) -> None:
        self.pixel_ratio = pixel_ratio
        self._animation, self._box, self._max_bytes = animation, box, max_bytes
        self._frame_box = animation.compute_bounds(box).toAlignedRect()
        self._frame_count = max(round(1000 * animation.duration / FRAME_MILLISECONDS), 1)
        self._pixmaps: dict[int, QPixmap] = {}

    @property
    def cached_bytes(self) -> int:
        """The memory that the cached frames occupy."""
        return sum(_BYTES_PER_PIXEL * pixmap.width() * pixmap.height() for pixmap in self._pixmaps.values())

    def draw(self, painter: QPainter, seconds: float) -> None:
        """Draw the frame `seconds` after the key pose with `painter`."""
        index = round(1000 * seconds / FRAME_MILLISECONDS) % self._frame_count
        if index not in self._pixmaps:
            size = self._frame_box.size() * self.pixel_ratio
            if size.isEmpty():
                return
            if self.cached_bytes + _BYTES_PER_PIXEL * size.width() * size.height() > self._max_bytes:
                self._render_frame(painter, index)
                return
            pixmap = self._pixmaps[index] = QPixmap(size)
            pixmap.setDevicePixelRatio(self.pixel_ratio)
            pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(pixmap) as pixmap_painter:
                pixmap_painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                pixmap_painter.translate(-QPointF(self._frame_box.topLeft()))
                self._render_frame(pixmap_painter, index)
        painter.drawPixmap(self._frame_box.topLeft(), self._pixmaps[index])

    def _render_frame(self, painter: QPainter, index: int) -> None:
        animation = self._animation
        animation.draw_trails(painter, self._box)
        animation.draw_pose(
            painter, self._box, animation.key_time + animation.duration * index / self._frame_count
        )
