"""Checks for the known faults of a Kinect v2 installation on Windows. The registry is only read."""

import re
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from itertools import count
from typing import Any

from kinact.errors import KinactError
from kinact.sources.kinect.source import (
    FRAME_TIMEOUT_SECONDS,
    NO_FRAMES_MESSAGE,
    STARTUP_TIMEOUT_SECONDS,
    KinectSource,
)
from kinact.utils.clock import Clock

MIN_DRIVER_VERSION = (2, 2, 1811)  # earlier drivers are unreliable from Windows 10 version 1809 on
OBSERVATION_SECONDS = 10.0  # a sensor in a restart loop runs for a few seconds at a time
DEVICE_CLASSES_KEY = r"SYSTEM\CurrentControlSet\Control\Class"
MICROPHONE_CONSENT_KEY = (
    r"SOFTWARE\Microsoft\Windows\CurrentVersion\CapabilityAccessManager\ConsentStore\microphone"
)

DRIVER_REMEDY = (
    "Update WDF KinectSensor Interface 0 in Device Manager, or install Kinect for Windows Runtime 2.2 from "
    "https://www.microsoft.com/download/details.aspx?id=100067"
)
MICROPHONE_REMEDY = "Allow microphone access for desktop apps in Windows' privacy settings."
KNOWN_CAUSES = f"""Known causes:
- No power, or no USB 3 connection. Plug the sensor directly into a USB 3 port, without a hub.
- A driver older than 2.2.1811, on Windows 10 version 1809 or later. {DRIVER_REMEDY}
- A blocked or disabled Kinect microphone, which makes the sensor restart in a loop. {MICROPHONE_REMEDY}
- Overheating, if the sensor's fan never starts.
- Windows has resumed from sleep. Restart it, and turn sleep off on an unattended computer.
- On some Intel processors, event-based reading, which Kinact uses, causes disconnects. See whether \
Kinect Studio keeps the sensor running.
Microsoft's Kinect Configuration Verifier, in the SDK Browser, tests the USB controller."""


def check_driver() -> str:
    """Return the driver's version as a sentence, or raise `KinactError` if it is missing or too old."""
    versions = list(_find_driver_versions())
    if not versions:
        raise KinactError("Windows lists no Kinect v2 driver. It installs one when the sensor is plugged in.")
    version_text = ".".join(map(str, max(versions)))
    if max(versions) < MIN_DRIVER_VERSION:
        raise KinactError(
            f"The Kinect's driver is version {version_text}. Windows 10 version 1809 and later need "
            f"2.2.1811 or newer. {DRIVER_REMEDY}"
        )
    return f"Version {version_text}."


def check_microphone_access() -> str:
    """Return a sentence, or raise `KinactError` if the privacy settings block the sensor's microphone."""
    for root in ("HKEY_LOCAL_MACHINE", "HKEY_CURRENT_USER"):
        for path in (MICROPHONE_CONSENT_KEY, rf"{MICROPHONE_CONSENT_KEY}\NonPackaged"):
            if _read_registry_value(root, path, "Value") == "Deny":
                raise KinactError(
                    "Microphone access is off, which makes a Kinect restart in a loop. "
                    f"{MICROPHONE_REMEDY} Kinact records no sound."
                )
    return "Access is allowed."


def check_frames(clock: Clock | None = None) -> str:
    """Read the sensor for `OBSERVATION_SECONDS`, and return its frame rate and body count as a sentence.

    Raises `KinactError` if frames never arrive, or stop.

    Parameters
    ----------
    clock
        The clock for timeouts.
    """
    with KinectSource(clock=clock) as source:
        if (frame := source.read(STARTUP_TIMEOUT_SECONDS)) is None:
            is_silent = source.error_message in (None, NO_FRAMES_MESSAGE)
            summary = "No frames are arriving from the Kinect." if is_silent else source.error_message
            raise KinactError(f"{summary}\n{KNOWN_CAUSES}")
        times = [frame.time]
        while times[-1] < OBSERVATION_SECONDS:
            frame = source.read(FRAME_TIMEOUT_SECONDS)
            if frame is None or source.error_message:
                raise KinactError(f"Frames arrived, but stopped after {times[-1]:.0f} s.\n{KNOWN_CAUSES}")
            times.append(frame.time)
    frame_rate = (len(times) - 1) / times[-1]
    return f"{frame_rate:.0f} frames per second. People in view: {len(frame.bodies)}."


def _find_driver_versions() -> Iterator[tuple[int, ...]]:
    for class_path in _list_registry_subkeys(DEVICE_CLASSES_KEY):
        for path in _list_registry_subkeys(class_path):
            if "KinectSensor" in _read_registry_value("HKEY_LOCAL_MACHINE", path, "DriverDesc"):
                version = _read_registry_value("HKEY_LOCAL_MACHINE", path, "DriverVersion")
                yield tuple(map(int, re.findall(r"\d+", version)))


def _list_registry_subkeys(path: str) -> list[str]:
    """Return the paths of the subkeys of `path` in HKEY_LOCAL_MACHINE; none if it cannot be read."""
    paths = []
    with suppress(ImportError, OSError):  # EnumKey raises OSError after the last subkey
        winreg: Any = import_module("winreg")
        with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, path) as key:
            for index in count():
                paths.append(rf"{path}\{winreg.EnumKey(key, index)}")
    return paths


def _read_registry_value(root: str, path: str, name: str) -> str:
    """Return the value as text; empty if it cannot be read."""
    with suppress(ImportError, OSError):
        winreg: Any = import_module("winreg")
        with winreg.OpenKey(getattr(winreg, root), path) as key:
            return str(winreg.QueryValueEx(key, name)[0])
    return ""
