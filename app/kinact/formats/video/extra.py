"""The check for the optional libraries that cameras and video files need."""

from importlib.util import find_spec

from kinact.errors import KinactError

_REQUIRED_MODULES = ("av", "openvino", "pooch")


def find_missing_extra_message() -> str | None:
    """Return installation instructions if the `camera` extra is incomplete, or None. Imports nothing."""
    if missing_names := [name for name in _REQUIRED_MODULES if find_spec(name) is None]:
        return (
            f"Cameras and video files need the camera extra (missing: {', '.join(missing_names)}). "
            'In Kinact\'s directory, run: pip install ".[camera]"'
        )
    return None


def check_extra_installed() -> None:
    """Raise `KinactError` if the `camera` extra is incomplete."""
    if message := find_missing_extra_message():
        raise KinactError(message)
