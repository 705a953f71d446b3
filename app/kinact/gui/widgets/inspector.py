"""The Inspector: the five covariance matrices and the first three PCA modes."""

import math

import numpy as np
from PyQt5.QtCore import QRectF, Qt, pyqtSignal
from PyQt5.QtGui import QHideEvent, QPainter, QPaintEvent, QShowEvent
from PyQt5.QtWidgets import QVBoxLayout, QWidget

from kinact.features.streaming.window import Inspection
from kinact.gui.drawing import theme
from kinact.gui.drawing.animation import OBLIQUE_YAW_RADIANS
from kinact.gui.drawing.figure import draw_figure
from kinact.gui.viewmodel.projection import Projection
from kinact.skeleton import TRACKED
from kinact.skeleton.standard import STANDARD
lazy from kinact.gui.widgets.matrices import CovarianceView

_REDRAW_SECONDS = 0.09
_STANDARD_DEVIATIONS = 2.0
_CAPTION_HEIGHT = 22  # in pixels at scale 1
_PROJECTION = Projection(np.array([0.0, 0.1, 0.0]), 5.0, OBLIQUE_YAW_RADIANS)
_HALF_SIZE_METRES = np.array([0.62, 1.05])
_ALL_TRACKED = np.full(len(STANDARD), TRACKED)


class ModesView(QWidget):
    """For each PCA mode, the mean shape between the shapes at plus and minus two standard deviations."""

    inspection: Inspection | None = None

    def paintEvent(self, event: QPaintEvent | None) -> None:
        """Paint a card per mode."""
        if (inspection := self.inspection) is None:
            return
        scale, deviations = theme.get_scale(self), np.sqrt(np.maximum(inspection.variances, 0))
        width, caption_height = self.width() / len(deviations), scale * _CAPTION_HEIGHT
        height = min(self.height() - caption_height, 2 * width)
        projection = _PROJECTION.fit_viewport(_HALF_SIZE_METRES, width, height)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(theme.get_font(13 * scale))
            for number, (mode, deviation) in enumerate(zip(inspection.modes, deviations, strict=True), 1):
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(theme.BACKGROUND)
                card = QRectF(3 * scale, 0, width - 6 * scale, height + caption_height)
                painter.drawRoundedRect(card, 8 * scale, 8 * scale)
                for sign, brightness in ((-1, 0.4), (1, 0.4), (0, 1.0)):
                    shape = inspection.mean_shape + sign * _STANDARD_DEVIATIONS * deviation * mode
                    draw_figure(painter, STANDARD, projection.project(shape), _ALL_TRACKED, 1.0, brightness)
                painter.setPen(theme.MUTED)
                caption_box = QRectF(0, height - 2, width, caption_height)
                painter.drawText(
                    caption_box, Qt.AlignmentFlag.AlignCenter, f"{number}: ±{100 * deviation:.0f} cm"
                )
                painter.translate(width, 0)


class Inspector(QWidget):
    """Imports pyqtgraph only when it is first shown."""

    visibility_changed = pyqtSignal(bool)

    def __init__(self) -> None:
        super().__init__()
        self.covariance_view: CovarianceView | None = None
        self.modes_view = ModesView()
        self._last_draw_time = -math.inf
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(14, 10, 6, 2)
        self._layout.addWidget(theme.create_plain_label("Covariance of each part's joints", "muted"))
        self._layout.addWidget(theme.create_plain_label("Main modes of movement (PCA)", "muted"))
        self._layout.addWidget(self.modes_view, 4)

    def show_inspection(self, inspection: Inspection | None, now: float, is_forced: bool) -> None:
        """Display one body's features, at most about ten times per second.

        Parameters
        ----------
        inspection
            The features; None clears the display.
        now
            A time in seconds that never decreases.
        is_forced
            Whether to ignore the rate limit.
        """
        current = self.modes_view.inspection
        is_due = is_forced or now - self._last_draw_time >= _REDRAW_SECONDS or current is None
        if self.covariance_view is not None and is_due and inspection is not current:
            self._last_draw_time, self.modes_view.inspection = now, inspection
            self.covariance_view.show_covariances(None if inspection is None else inspection.covariances)
            self.modes_view.update()

    def showEvent(self, event: QShowEvent | None) -> None:
        """Create the covariance view if necessary, and emit `visibility_changed`."""
        if self.covariance_view is None:
            self.covariance_view = CovarianceView()
            self._layout.insertWidget(1, self.covariance_view, 5)
        self.visibility_changed.emit(True)

    def hideEvent(self, event: QHideEvent | None) -> None:
        """Emit `visibility_changed`."""
        self.visibility_changed.emit(False)
