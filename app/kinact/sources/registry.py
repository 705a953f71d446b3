"""Opening the source that a name, a URL or a path specifies."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from kinact.errors import KinactError
from kinact.formats import find_item, read_dataset
from kinact.formats.video import is_video_file
from kinact.formats.video.progress import redirect_progress
from kinact.sources.replay import Replay
from kinact.sources.source import Source
from kinact.utils.console import ProgressCallback
lazy from kinact.sources.camera.replay import VideoReplay
lazy from kinact.sources.camera.source import CameraSource
lazy from kinact.sources.kinect import KinectSource
lazy from kinact.sources.osc import OscSource
lazy from kinact.sources.performer import create_demo_source

KINECT_PROBE_TIMEOUT_SECONDS = 0.3  # sufficient for a running sensor; an idle one becomes the standby source
DEMO_NAME = "demo"

# The live sensors, by name or URL scheme. Each function takes the whole source text.
SOURCES: dict[str, Callable[[str], Source]] = {
    "kinect": lambda text: KinectSource(),
    "camera": lambda text: CameraSource(text),
    "osc://": lambda text: OscSource(text),
}


def _get_source_key(text: str) -> str:
    scheme, separator, _ = re.sub(r"(?is)^(camera):.*", r"\1", text).partition("://")
    return scheme.lower() + separator


def is_sensor_name(text: str) -> bool:
    """Return whether `text` names a live sensor."""
    return _get_source_key(text) in SOURCES


def is_named_source(text: str) -> bool:
    """Return whether `text` names a sensor or the demo, and not a path."""
    return is_sensor_name(text) or _get_source_key(text) == DEMO_NAME


def open_source(
    text: str,
    *,
    labels: Sequence[str] = (),
    report_progress: ProgressCallback | None = None,
    **read_options: Any,
) -> Source:
    """Open a source. For a video this estimates every pose first, unless the poses are cached.

    Parameters
    ----------
    text
        `kinect`, `camera`, `camera:N`, `osc://HOST:PORT`, `demo`, or the path of a recording, a video or
        a dataset directory.
    labels
        The gestures that `demo` performs. By default, those of the default model.
    report_progress
        Receives the progress of pose estimation and of the weights' download, and may raise to cancel.
        By default a terminal shows a progress bar.
    **read_options
        The options of `kinact.formats.read`, for a path.
    """
    key = _get_source_key(text)
    if key == DEMO_NAME:
        return create_demo_source(labels)
    with redirect_progress(report_progress):
        return SOURCES[key](text) if key in SOURCES else _open_replay(text, read_options)


def open_default_source(labels: Sequence[str] = ()) -> tuple[Source, Source | None]:
    """Open the Kinect, or else the demo. A camera is never opened by default.

    Parameters
    ----------
    labels
        The gestures that the demo performs.

    Returns
    -------
    tuple
        The initial source, and the standby source: a Kinect that has delivered no frame yet, or None.
    """
    try:
        kinect = open_source("kinect")
    except KinactError:
        return create_demo_source(labels), None
    if kinect.read(KINECT_PROBE_TIMEOUT_SECONDS):
        return kinect, None
    return create_demo_source(labels), kinect


def _open_replay(text: str, read_options: dict[str, Any]) -> Source:
    path = Path(text).expanduser()
    if not text or not path.exists():
        raise KinactError(
            f"There is no file or directory {text!r}. "
            "A source is kinect, demo, camera, osc://HOST:PORT, a recording, a video or a dataset directory."
        )
    if path.is_dir():
        dataset = read_dataset(path, **read_options)
        has_video = any(is_video_file(item.path) for item in dataset.items)
        return VideoReplay(dataset) if has_video else Replay(dataset)
    item = find_item(path)
    item = replace(item, options=item.options | read_options)
    return VideoReplay(item) if is_video_file(path) else Replay(item.load(), item.spans, name=path.name)
