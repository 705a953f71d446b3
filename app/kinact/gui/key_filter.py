"""Suppression of the key presses that gestures send, which in this window would seek, record or delete."""

from collections.abc import Iterable

from PyQt5.QtCore import QCoreApplication, QEvent, QObject

from kinact.outputs import KeyOutput

_KEY_EVENT_TYPES = (QEvent.Type.ShortcutOverride, QEvent.Type.KeyPress)


class _SyntheticKeyFilter(QObject):
    def __init__(self, parent: QObject, output: KeyOutput) -> None:
        super().__init__(parent)
        self._output = output

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        if event is None or event.type() not in _KEY_EVENT_TYPES or not self._output.has_recent_press:
            return False
        event.accept()  # an accepted ShortcutOverride disables the shortcut
        return True


def ignore_synthetic_keys(window: QObject, listeners: Iterable[object]) -> None:
    """Discard key events that follow a press by a `KeyOutput` among `listeners`, while `window` exists."""
    for listener in listeners:
        if isinstance(listener, KeyOutput) and (application := QCoreApplication.instance()):
            application.installEventFilter(_SyntheticKeyFilter(window, listener))
