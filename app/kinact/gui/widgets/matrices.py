"""The five covariance matrices as heat maps."""

import numpy as np
import pyqtgraph
from PyQt5.QtCore import QRectF, Qt
from PyQt5.QtGui import QColor, QResizeEvent

from kinact.gui.drawing import theme
from kinact.skeleton import PARTS
from kinact.utils.arrays import FloatArray

_MAX_SQUARE_METRES = 0.05
_LINEAR_SQUARE_METRES = 3e-7  # the scale is logarithmic above this
_GAP, _TITLE_HEIGHT = 0.1, 0.28  # in widths of a matrix
# Column and row. As on the stage, the body's left is on the left.
_GRID_CELLS = dict(zip(PARTS, ((1, 0), (0, 0), (2, 0), (0, 1), (2, 1)), strict=True))


class CovarianceView(pyqtgraph.GraphicsView):  # type: ignore[misc]
    """All matrices share one fixed, symmetric logarithmic scale, which shows both rest and movement."""

    def __init__(self) -> None:
        self._text_items: list[pyqtgraph.TextItem] = []
        super().__init__(background=theme.PANEL)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMinimumHeight(100)
        self._view = pyqtgraph.ViewBox(lockAspect=True, invertY=True, enableMouse=False, enableMenu=False)
        self.setCentralItem(self._view)
        colours = [theme.TEXT, theme.ACCENT, theme.LINE, theme.PART_COLOURS[2], theme.TEXT]
        colour_map = pyqtgraph.ColorMap([-0.12, 0.14, 0.5, 0.86, 1.12], colours)
        self._lookup_table = colour_map.getLookupTable(0.0, 1.0, 256)
        self.images = []
        for part, colour in zip(PARTS, theme.PART_COLOURS, strict=True):
            column, row = _GRID_CELLS[part]
            x, y = column * (1 + _GAP), row * (1 + _TITLE_HEIGHT + _GAP / 2)
            self.images.append(self._add_image(np.zeros((9, 9)), QRectF(x, y, 1, 1)))
            self._add_text(part, colour, x + 0.5, y)
        x, y = 1 + _GAP, 1 + _TITLE_HEIGHT + _GAP / 2
        self._add_image(np.linspace(-1, 1, 64)[None], QRectF(x + 0.08, y + 0.42, 0.84, 0.12))
        self._add_text(f"±{_MAX_SQUARE_METRES:g} m²", theme.MUTED, x + 0.5, y + 0.42)
        self._add_text("log scale", theme.MUTED, x + 0.5, y + 0.8)
        self._view.setRange(
            QRectF(0, -_TITLE_HEIGHT, 3 + 2 * _GAP, 2 + 2 * _TITLE_HEIGHT + _GAP / 2), padding=0
        )

    def show_covariances(self, covariances: FloatArray | None) -> None:
        """Display `covariances`, in square metres with shape (parts, n, n); None displays zeros."""
        values = np.zeros((len(PARTS), 9, 9)) if covariances is None else np.nan_to_num(covariances)
        levels = np.arcsinh(values / _LINEAR_SQUARE_METRES) / np.arcsinh(
            _MAX_SQUARE_METRES / _LINEAR_SQUARE_METRES
        )
        for image, part_levels in zip(self.images, levels, strict=True):
            image.setImage(part_levels, autoLevels=False)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        """Scale the titles with the window."""
        super().resizeEvent(event)
        for item in self._text_items:
            item.setFont(theme.get_font(13 * theme.get_scale(self)))

    def _add_image(self, values: FloatArray, box: QRectF) -> pyqtgraph.ImageItem:
        image = pyqtgraph.ImageItem(values, axisOrder="row-major", levels=(-1, 1), lut=self._lookup_table)
        image.setRect(box)
        self._view.addItem(image)
        return image

    def _add_text(self, text: str, colour: QColor, x: float, y: float) -> None:
        item = pyqtgraph.TextItem(text, colour, anchor=(0.5, 1))
        item.setPos(x, y)
        self._view.addItem(item)
        self._text_items.append(item)
