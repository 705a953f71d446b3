"""Detection of whether a window can open, because Qt aborts the process when it cannot.

The checks run in this process: probing with a Qt application in a subprocess would slow every start.
"""

import os
import re
import sys
from ctypes import CDLL, c_void_p
from functools import cache
from importlib import import_module
from pathlib import Path

lazy from PyQt5.QtCore import QCoreApplication

from kinact.errors import KinactError
from kinact.runtime.config import RunConfig
from kinact.utils.console import print_stderr

DEBIAN_PACKAGES = (
    "libgl1 libglib2.0-0 libfontconfig1 libdbus-1-3 libsm6 libxext6 libx11-xcb1 libxkbcommon-x11-0 "
    "libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-randr0 libxcb-render-util0 libxcb-shape0 "
    "libxcb-sync1 libxcb-xfixes0 libxcb-xinerama0 libxcb-xinput0"
)
_HAS_NATIVE_PLATFORM = sys.platform in ("win32", "darwin")
_PLUGIN_NAMES = {"wayland": "wayland-generic"}


def select_window_platform(config: RunConfig) -> str | None:
    """Return the Qt platform for `config`, or raise `KinactError`. A timed snapshot needs no display."""
    error_message = get_display_error()
    if (
        error_message
        and config.snapshot
        and config.duration is not None
        and not get_display_error("offscreen")
    ):
        print_stderr(f"{error_message}\nDrawing the snapshot off screen.")
        return "offscreen"
    return select_platform()


def get_display_error(requested: str | None = None) -> str | None:
    """Return why no window can open on the `requested` platform and the remedy, or None if one can."""
    try:
        select_platform(requested)
    except KinactError as error:
        return str(error)
    return None


def select_platform(requested: str | None = None) -> str | None:
    """Return the first Qt platform that works, or None for Qt's default.

    Parameters
    ----------
    requested
        Platform names separated by semicolons. By default QT_QPA_PLATFORM, or else the desktop's.

    Raises
    ------
    KinactError
        If none works.
    """
    try:
        import_module("PyQt5.QtGui")
    except ImportError as error:
        raise _create_load_error(error) from error
    requested = requested or os.environ.get("QT_QPA_PLATFORM")
    if _HAS_NATIVE_PLATFORM:
        return requested or None
    desktop_platforms = [
        name for name, variable in (("xcb", "DISPLAY"), ("wayland", "WAYLAND_DISPLAY")) if os.getenv(variable)
    ]
    errors = []
    for platform in requested.split(";") if requested else desktop_platforms or ["xcb"]:
        try:
            _check_platform(platform.partition(":")[0].lower())
        except KinactError as error:
            errors.append(error)
        else:
            return platform
    raise errors[0]


def _check_platform(name: str) -> None:
    if name == "xcb" and not os.getenv("DISPLAY"):
        raise KinactError(
            "There is no display for the window. Run Kinact on a desktop, or connect with `ssh -X`."
        )
    filename = f"libq{_PLUGIN_NAMES.get(name, name)}.so"
    plugins = [
        path
        for directory in QCoreApplication.libraryPaths()
        if (path := Path(directory, "platforms", filename)).exists()
    ]
    if not plugins:
        raise KinactError(
            f"Qt has no plugin for the platform {name!r}. Unset QT_QPA_PLATFORM, or reinstall PyQt5."
        )
    try:
        CDLL(str(plugins[0]))
    except OSError as error:
        raise _create_load_error(error) from error
    if name == "xcb" and not _can_connect_to_x_server(os.environ["DISPLAY"]):
        raise KinactError(
            f"The display {os.environ['DISPLAY']} refuses the connection. "
            "Set DISPLAY to that of a running desktop, or connect with `ssh -X`."
        )
    if name.startswith("wayland"):
        socket = Path(os.getenv("XDG_RUNTIME_DIR", ""), os.getenv("WAYLAND_DISPLAY", "wayland-0"))
        if not socket.is_socket():
            raise KinactError(
                "No Wayland desktop is running. Run Kinact on a desktop, or unset QT_QPA_PLATFORM."
            )


@cache
def _can_connect_to_x_server(display: str) -> bool:
    # The connection stays open, because a server whose last client leaves resets, and would refuse Qt.
    xcb = CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = c_void_p
    connection = c_void_p(xcb.xcb_connect(os.fsencode(display), None))
    return not xcb.xcb_connection_has_error(connection)


def _create_load_error(error: Exception) -> KinactError:
    if missing := re.search(r"(lib[^\s:/]+\.so[.\d]*): cannot open", str(error)):
        return KinactError(
            f"The window needs the system library {missing[1]}, which is missing.\n"
            f"On Debian or Ubuntu: sudo apt install {DEBIAN_PACKAGES}"
        )
    return KinactError(f"Qt does not load ({error}). Try: pip install --force-reinstall PyQt5 PyQt5-Qt5")
