"""Drawing of a camera picture behind the skeleton."""

import numpy as np
from PyQt5.QtCore import QRectF
from PyQt5.QtGui import QImage, QPainter

from kinact.gui.drawing import theme
from kinact.sources.preview import Preview

_DIMMING = 0.4  # so that the skeleton and the text stand out


def create_mirrored_image(preview: Preview) -> QImage:
    """Return a dimmed, mirrored copy of the picture in `preview`."""
    pixels = np.ascontiguousarray(preview.image)
    height, width, _ = pixels.shape
    view = QImage(pixels.data, width, height, pixels.strides[0], QImage.Format.Format_RGB888)  # type: ignore[call-overload]
    image: QImage = view.convertToFormat(QImage.Format.Format_RGB32).mirrored(True, False)
    with QPainter(image) as painter:
        painter.fillRect(image.rect(), theme.fade_colour(theme.BACKGROUND, _DIMMING))
    return image


def draw_picture(painter: QPainter, image: QImage, box: QRectF) -> None:
    """Draw `image`, scaled to fill `box`, with `painter`."""
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    painter.drawImage(box.toRect(), image)
    painter.restore()
