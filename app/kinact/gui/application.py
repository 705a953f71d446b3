"""The Qt application: it exits cleanly on a signal, and survives exceptions in slots."""

import os
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import TracebackType

from PyQt5.QtCore import QBuffer, QMessageLogContext, Qt, QTimer, QtMsgType, qInstallMessageHandler
from PyQt5.QtGui import QPixmap
from PyQt5.QtWidgets import QApplication

from kinact.errors import KinactError, format_error
from kinact.gui import display
from kinact.gui.drawing import theme
from kinact.gui.window import LiveWindow
from kinact.utils.files import atomic_write
from kinact.utils.signals import handle_termination_signals

_MAX_TIMER_SECONDS = 2_000_000  # Qt counts milliseconds in 32 bits


@cache
def start_qt(platform: str | None = None) -> QApplication:
    """Return the themed QApplication, on the Qt `platform` or by default the desktop's."""
    if not isinstance(application := QApplication.instance(), QApplication):
        if selected_platform := display.select_platform(platform):
            os.environ["QT_QPA_PLATFORM"] = selected_platform
        QApplication.setAttribute(Qt.ApplicationAttribute.AA_EnableHighDpiScaling)
        QApplication.setAttribute(Qt.ApplicationAttribute.AA_UseHighDpiPixmaps)
        # Windows users choose 125% or 150%. X11 reports arbitrary densities, which would blur.
        policies = Qt.HighDpiScaleFactorRoundingPolicy
        QApplication.setHighDpiScaleFactorRoundingPolicy(
            policies.PassThrough if sys.platform == "win32" else policies.RoundPreferFloor
        )
        # Nothing here uses OpenGL, and probing for a driver is slow and can crash.
        os.environ.setdefault("QT_XCB_GL_INTEGRATION", "none")
        previous_handler = qInstallMessageHandler(_exit_on_fatal_message)
        application = QApplication(["kinact"])
        qInstallMessageHandler(previous_handler)
        application.setApplicationName("Kinact")
    theme.apply_theme(application)
    return application


def run_window(
    create_window: Callable[[], LiveWindow],
    *,
    duration: float | None = None,
    snapshot: Path | None = None,
    platform: str | None = None,
) -> None:
    """Show a window until it is closed, a signal arrives or a duration has passed.

    Call `display.get_display_error` before importing this module.

    Parameters
    ----------
    create_window
        Called once the application exists.
    duration
        In seconds; None for no limit.
    snapshot
        A PNG file for a screenshot of the window as it closes.
    platform
        The Qt platform; by default the desktop's.
    """
    if snapshot is not None and (snapshot.suffix.lower() != ".png" or not snapshot.parent.is_dir()):
        raise KinactError(
            f"Cannot save a snapshot as {snapshot}. Expected a .png file in an existing directory."
        )
    application = start_qt(platform)
    screenshots: list[QPixmap] = []
    with handle_termination_signals(_queue_quit):
        window = create_window()
        if snapshot is not None:
            window.closing.connect(lambda: screenshots.append(window.grab_screenshot()))
        with _report_exceptions(window):
            try:
                window.show()
                if duration is not None and duration < _MAX_TIMER_SECONDS:
                    QTimer.singleShot(round(1000 * duration), Qt.TimerType.PreciseTimer, application.quit)
                application.exec()
            finally:
                window.close()
    if snapshot is not None:
        _save_png(screenshots[0], snapshot)


def _save_png(screenshot: QPixmap, path: Path) -> None:
    buffer = QBuffer()
    screenshot.save(buffer, "PNG")
    with atomic_write(path) as file:
        file.write(buffer.data().data())


def _exit_on_fatal_message(message_type: QtMsgType, context: QMessageLogContext, message: str | None) -> None:
    """Report an error that `display.get_display_error` did not detect. Qt aborts if this returns."""
    if message_type == QtMsgType.QtFatalMsg:
        cause = (message or "").partition("\n")[0]
        print(
            f"The window cannot open: {cause}\n`kinact detect` works without one.",
            file=sys.stderr,
            flush=True,
        )
        os._exit(1)


def _queue_quit(*_: object) -> None:
    # Python runs a signal handler at the window's next timer tick. A queued quit also works before `exec`.
    QTimer.singleShot(0, QApplication.quit)


@contextmanager
def _report_exceptions(window: LiveWindow) -> Iterator[None]:
    """Display exceptions from slots in `window`. Without a hook, PyQt aborts the process."""
    reported_locations: set[tuple[str, int | None]] = set()

    def report_exception(
        error_type: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        if isinstance(error, KinactError):
            window.show_notice(str(error))
            return
        # Once per location, because an error in painting recurs with every frame.
        location = next(
            ((step.filename, step.lineno) for step in reversed(traceback.extract_tb(trace))), ("", None)
        )
        if location not in reported_locations and isinstance(error, Exception):
            reported_locations.add(location)
            traceback.print_exception(error)
            window.show_notice(format_error("The window", error))

    previous_hook, sys.excepthook = sys.excepthook, report_exception
    try:
        yield
    finally:
        sys.excepthook = previous_hook
