"""Listing and opening cameras through FFmpeg's capture backend for the platform."""

import errno
import logging
import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

lazy import av

from kinact.errors import KinactError
from kinact.formats.video import find_missing_extra_message
from kinact.utils.names import get_natural_sort_key

OPEN_TIMEOUT_SECONDS = 15.0
READ_TIMEOUT_SECONDS = 3.0
# Tried in order. DirectShow and AVFoundation refuse a mode that the camera lacks.
CAPTURE_MODES = (
    frozendict(video_size="640x480", framerate="30"),
    frozendict(video_size="1280x720", framerate="30"),
    frozendict(framerate="30"),
    frozendict[str, str](),
)
DEVICE_DIRECTORY = Path("/dev")
V4L2_SYSFS_DIRECTORY = Path("/sys/class/video4linux")

_logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Backend:
    format_name: str
    url_prefix: str
    permission_hint: str


_BACKENDS = frozendict(
    win32=_Backend(
        "dshow", "video=", "Allow desktop apps to use the camera in Settings > Privacy & security > Camera."
    ),
    darwin=_Backend(
        "avfoundation", "", "Allow your terminal to use it in System Settings > Privacy & Security > Camera."
    ),
    linux=_Backend("v4l2", "", "Add your user to the group `video`, and log in again."),
)


@dataclass(frozen=True)
class CameraInfo:
    """A camera that is connected.

    Parameters
    ----------
    source_name
        The name that `open_source` takes, such as "camera:0".
    description
        The name that the device reports.
    device_name
        The operating system's identifier.
    """

    source_name: str
    description: str
    device_name: str


def list_cameras() -> list[CameraInfo]:
    """Return the connected cameras without starting any; an empty list if the `camera` extra is missing."""
    if find_missing_extra_message():
        return []
    try:
        devices = av.enumerate_input_devices(_get_backend().format_name)
    except av.FFmpegError, ValueError:
        _logger.debug("Listing the cameras failed", exc_info=True)
        return []
    cameras = list(filter(_is_camera, devices))
    if _get_backend().format_name == "v4l2":  # which lists in arbitrary order
        cameras.sort(key=lambda device: get_natural_sort_key(device.name))
    return [
        CameraInfo(f"camera:{index}", device.description or device.name, device.name)
        for index, device in enumerate(cameras)
    ]


def find_camera(source_name: str) -> CameraInfo:
    """Return the camera that `source_name`, "camera" or "camera:N", selects, or raise `KinactError`."""
    match = re.fullmatch(r"camera(?::\s*([0-9]{1,6}))?", source_name, re.IGNORECASE)
    if match is None:
        raise KinactError(
            f"{source_name!r} is not a valid camera name. Use camera, or camera:N with a number that "
            "`kinact doctor` lists."
        )
    cameras, index = list_cameras(), int(match[1] or 0)
    if index < len(cameras):
        return cameras[index]
    if cameras:
        listing = ", ".join(f"{camera.source_name} ({camera.description})" for camera in cameras)
        raise KinactError(f"There is no camera:{index}. The cameras are: {listing}.")
    # FFmpeg's list omits the Linux devices that it has no permission to open.
    for path in DEVICE_DIRECTORY.glob("video*"):
        if not os.access(path, os.R_OK | os.W_OK):
            raise KinactError(_format_permission_message(str(path)))
    raise KinactError("No camera was found. Plug one in, or give a video file as the source.")


def open_camera(camera: CameraInfo) -> av.container.InputContainer:
    """Start capturing from `camera`, or raise `KinactError` with the cause."""
    backend, errors = _get_backend(), []
    for mode in CAPTURE_MODES:
        try:
            return av.open(
                backend.url_prefix + camera.device_name,
                format=backend.format_name,
                options=dict(mode),
                timeout=(OPEN_TIMEOUT_SECONDS, READ_TIMEOUT_SECONDS),
            )
        except (av.FFmpegError, OSError) as error:
            errors.append(error)
            if isinstance(error, av.ExitError):  # a timeout, which another mode would repeat
                break
    raise KinactError(format_camera_error(camera, errors[-1])) from errors[-1]


def format_camera_error(camera: CameraInfo, error: Exception) -> str:
    """Return the message for an `error` from opening or reading `camera`."""
    title = f"{camera.source_name} ({camera.description})"
    match getattr(error, "errno", None):
        case errno.EBUSY:
            return f"{title} is busy. Close the other program that is using it."
        case errno.EACCES | errno.EPERM:
            return _format_permission_message(title)
        case errno.ENODEV | errno.ENOENT | errno.ENXIO:
            return f"{title} is unplugged. Plug it in again."
    # DirectShow and AVFoundation report all three causes as an I/O error.
    return (
        f"{title} delivers no pictures ({getattr(error, 'strerror', None) or error}). It may be unplugged, "
        f"busy in another program, or lack permission. {_get_backend().permission_hint}"
    )


def _get_backend() -> _Backend:
    return _BACKENDS.get(sys.platform, _BACKENDS["linux"])


def _format_permission_message(title: str) -> str:
    return f"Permission to use {title} was refused. {_get_backend().permission_hint}"


def _is_camera(device: av.DeviceInfo) -> bool:
    """Exclude microphones, macOS's screen capture, and the metadata node that each Linux webcam also has."""
    if (device.media_types and "video" not in device.media_types) or re.match(
        "Capture screen", device.description or ""
    ):
        return False
    try:
        return (V4L2_SYSFS_DIRECTORY / Path(device.name).name / "index").read_text().strip() == "0"
    except OSError:
        return True
