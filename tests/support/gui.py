"""Mouse input and pixel inspection for tests of widgets. Call `require_qt` before importing this."""

import numpy as np
from PyQt5.QtCore import QEvent, QPoint, Qt
from PyQt5.QtGui import QImage, QKeySequence, QMouseEvent
from PyQt5.QtTest import QTest
from PyQt5.QtWidgets import QApplication

LEFT_BUTTON = Qt.MouseButton.LeftButton


def show_widget(qt, widget, width=800, height=600):
    qt.addWidget(widget)
    widget.resize(width, height)
    widget.show()
    QApplication.processEvents()
    return widget


def get_pixels(pixmap):
    """Return the red, green and blue of `pixmap`, shape (height, width, 3)."""
    image = pixmap.toImage().convertToFormat(QImage.Format.Format_RGBX8888)
    data = np.frombuffer(image.constBits().asstring(image.sizeInBytes()), np.uint8)
    return data.reshape(image.height(), image.width(), 4)[..., :3].astype(int)


def find_pixels(widget, colour):
    """Return the x and the y of each pixel that `widget` paints in exactly `colour`."""
    return np.nonzero((get_pixels(widget.grab()) == colour.getRgb()[:3]).all(axis=-1))[::-1]


def count_pixels(widget, colour):
    return len(find_pixels(widget, colour)[0])


def click_at(qt, widget, x, y):
    qt.mouseClick(widget, LEFT_BUTTON, pos=QPoint(round(x), round(y)))


def drag_mouse(qt, widget, start, end):
    start, end = (QPoint(round(x), round(y)) for x, y in (start, end))
    qt.mousePress(widget, LEFT_BUTTON, pos=start)
    move = QMouseEvent(
        QEvent.Type.MouseMove, end, Qt.MouseButton.NoButton, LEFT_BUTTON, Qt.KeyboardModifier.NoModifier
    )
    QApplication.sendEvent(widget, move)
    qt.mouseRelease(widget, LEFT_BUTTON, pos=end)


def press_keys(window, keys):
    QApplication.setActiveWindow(window)
    QTest.keySequence(window, QKeySequence(keys))
